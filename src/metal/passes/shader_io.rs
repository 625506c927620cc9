//! Wraps the entry point in one that has Metal's shape: inputs with locations in one struct,
//! built-in inputs as parameters, and all outputs in one struct.

use std::sync::Arc;

use base::trace::{Context, Pass, PassResult};

use crate::ir::io::InterfaceVariable;
use crate::ir::{
    Attributes, Builder, Function, Member, Module, NameSet, Op, Parameter, Type, Value, Values,
};

pub const SHADER_IO: Pass<Module> = Pass::required(
    "shader_io",
    "Wraps the entry point in one that takes a [[stage_in]] struct and returns a struct.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let (inner_id, inner) = (module.entry_id(), module.entry().clone());
    let inputs: Vec<_> = inner.parameters.iter().map(|it| module.inputs_of(it)).collect();
    let outputs = module.outputs();
    strip_attributes(module);
    module.functions[inner_id].name = format!("{}_inner", inner.name).into();

    let (body, origin) = (module.new_block(), context.origins.made_from(inner.origin));
    let mut wrapper = Wrapper {
        builder: Builder { module, origins: &mut context.origins, block: body, origin },
        parameters: Vec::new(),
        stage_in: None,
        next_member: 0,
    };
    let located = inputs.iter().flatten().filter(|input| input.attributes.location.is_some());
    if let Some(ty) = wrapper.declare(format!("{}_inputs", inner.name), located) {
        let value = wrapper.builder.module.define(ty, Some("inputs".into()), origin);
        wrapper.parameters.push(Parameter { value, attributes: Attributes::default() });
        wrapper.stage_in = Some(value);
    }
    let argument = |(parameter, inputs): (&Parameter, &Vec<InterfaceVariable>)| {
        wrapper.argument(parameter, inputs)
    };
    let arguments: Values = inner.parameters.iter().zip(&inputs).map(argument).collect();
    wrapper.builder.origin = origin;
    let returned = wrapper.builder.emit(Op::Call(inner_id), &arguments, inner.result);
    wrapper.builder.named(returned, (inner.result != Type::Void).then(|| "result".into()));
    let result = wrapper.return_outputs(format!("{}_outputs", inner.name), returned, &outputs);

    let (parameters, result_attributes) = (wrapper.parameters, Attributes::default());
    let entry = Function { name: inner.name, parameters, result, result_attributes, body, origin };
    module.order.push(module.functions.push(entry));
    Ok(true)
}

fn strip_attributes(module: &mut Module) {
    for id in module.structs_in_use() {
        module.types[id].members.iter_mut().for_each(|it| it.attributes = Attributes::default());
    }
    let entry = module.entry_id();
    let entry = &mut module.functions[entry];
    entry.parameters.iter_mut().for_each(|it| it.attributes = Attributes::default());
    entry.result_attributes = Attributes::default();
}

struct Wrapper<'a> {
    builder: Builder<'a>,
    parameters: Vec<Parameter>,
    stage_in: Option<Value>,
    next_member: u32,
}

impl Wrapper<'_> {
    /// Declares a struct of these variables, unless there are none.
    fn declare<'t>(
        &mut self,
        name: String,
        io_variables: impl Iterator<Item = &'t InterfaceVariable>,
    ) -> Option<Type> {
        let mut names = NameSet::default();
        let member = |io_variable: &InterfaceVariable| {
            let origin = io_variable.origin.map(|origin| self.builder.origins.made_from(origin));
            let member = Member::new(names.claim(&io_variable.name), io_variable.ty, origin);
            Member { attributes: io_variable.attributes, ..member }
        };
        let members: Vec<_> = io_variables.map(member).collect();
        (!members.is_empty()).then(|| self.builder.module.types.declare_in_order(name, members))
    }

    fn argument(&mut self, parameter: &Parameter, inputs: &[InterfaceVariable]) -> Value {
        let parts: Values = inputs.iter().map(|input| self.receive(input)).collect();
        match self.builder.ty(parameter.value) {
            ty @ Type::Struct(_) => self.builder.emit(Op::Construct, &parts, ty),
            _ => parts[0],
        }
    }

    fn receive(&mut self, input: &InterfaceVariable) -> Value {
        self.builder.origin = input.origin.unwrap_or(self.builder.origin);
        if input.attributes.location.is_some()
            && let Some(stage_in) = self.stage_in
        {
            self.next_member += 1;
            return self.builder.part(stage_in, self.next_member - 1);
        }
        let origin = self.builder.origins.made_from(self.builder.origin);
        let value = self.builder.module.define(input.ty, Some(Arc::clone(&input.name)), origin);
        self.parameters.push(Parameter { value, attributes: input.attributes });
        value
    }

    fn return_outputs(
        &mut self,
        name: String,
        returned: Value,
        outputs: &[InterfaceVariable],
    ) -> Type {
        let Some(ty) = self.declare(name, outputs.iter()) else {
            self.builder.effect(Op::Return, &[]);
            return Type::Void;
        };
        let part = |output: &InterfaceVariable| {
            output.member.map_or(returned, |it| self.builder.part(returned, it))
        };
        let parts: Values = outputs.iter().map(part).collect();
        let outputs = self.builder.emit(Op::Construct, &parts, ty);
        self.builder.effect(Op::Return, &[outputs]);
        ty
    }
}

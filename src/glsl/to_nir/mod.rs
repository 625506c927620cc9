//! Translates a linked stage from GLSL IR to NIR.

mod exact;
mod expressions;
mod places;
mod statements;
mod window;

use base::machine::Scalar;
use base::source::{Diagnostic, Span, limits};
use base::trace::Origins;
use cranelift_entity::SecondaryMap;
use nir::{Builder, Mode, Op, Shader, Src, TypeId, Value, Var};
use rustc_hash::FxHashMap;

use self::statements::Breakable;
use super::builtins::Vectors;
use super::builtins::variables::is_compact;
use super::ir::{Code, ConstantId, FunctionId, Module, Storage, VariableId};
use super::link::LinkedStage;
use super::types::Type;

/// The place at which the shader grew past its limit.
struct TooLarge(Span);

type Translated<T> = Result<T, TooLarge>;

pub fn translate(stage: &LinkedStage, origins: &mut Origins) -> Result<Shader, Diagnostic> {
    let module = &stage.module;
    let mut shader = Shader::new(stage.interface.clone());
    shader.insts.reserve(4 * module.expressions.len());
    origins.reserve(8 * module.expressions.len());
    let origin = origins.source(module.functions[stage.main].span);
    let mut translator = Translator {
        b: Builder::new(&mut shader, origins, origin),
        module,
        variables: SecondaryMap::new(),
        by_reference: SecondaryMap::new(),
        functions: SecondaryMap::new(),
        types: FxHashMap::default(),
        tables: FxHashMap::default(),
        table_stores: Vec::new(),
        result: None,
        in_entry_point: false,
        breakables: Vec::new(),
        exact_variables: Vec::new(),
    };
    translator.run(stage).map_err(|TooLarge(span)| {
        let message =
            format!("this shader passes the limit of {} instructions here", limits::INSTRUCTIONS);
        Diagnostic::error(span, message).with_help("copy and compare fewer large arrays")
    })?;
    let exact_variables = translator.exact_variables;
    exact::mark(&mut shader, exact_variables);
    Ok(shader)
}

struct Translator<'a> {
    b: Builder<'a>,
    module: &'a Module,
    variables: SecondaryMap<VariableId, Option<Var>>,
    /// The derefs passed for parameters that hold samplers.
    by_reference: SecondaryMap<VariableId, Option<Src>>,
    /// The NIR function for each function, and the variable in which it leaves its result.
    functions: SecondaryMap<FunctionId, Option<(nir::FunctionId, Option<Var>)>>,
    /// The NIR type of each struct translated so far, keyed by the struct's address.
    types: FxHashMap<usize, TypeId>,
    /// The variables that hold constants which are indexed at run time.
    tables: FxHashMap<(ConstantId, TypeId), Var>,
    table_stores: Vec<Value>,
    result: Option<Var>,
    in_entry_point: bool,
    breakables: Vec<Breakable<'a>>,
    exact_variables: Vec<Var>,
}

impl<'a> Translator<'a> {
    fn run(&mut self, stage: &'a LinkedStage) -> Translated<()> {
        for &function in &stage.callees {
            self.function(function)?;
        }
        (self.in_entry_point, self.result) = (true, None);
        for code in
            std::iter::once(&self.module.prologue).chain(&self.module.functions[stage.main].code)
        {
            self.statements(&code.statements)?;
        }
        self.table_stores.append(&mut self.b.body);
        self.b.shader.body = std::mem::take(&mut self.table_stores);
        Ok(())
    }

    fn function(&mut self, id: FunctionId) -> Translated<()> {
        let function = &self.module.functions[id];
        self.at(function.span);
        self.result = (function.result != Type::Void)
            .then(|| self.temporary("return_value", &function.result));
        if let Some(result) = self.result {
            self.reset_variable(result, &function.result);
        }
        let mut parameters = 0;
        for &parameter in &function.parameters {
            self.load_parameter(parameter, &mut parameters);
            self.check_size(function.span)?;
        }
        self.statements(function.code.as_ref().map_or(&[], |code: &Code| &code.statements))?;
        let (name, body) = (function.name.to_string(), std::mem::take(&mut self.b.body));
        self.functions[id] = Some((
            self.b.shader.functions.push(nir::Function { name, parameters, body }),
            self.result,
        ));
        Ok(())
    }

    /// Sets up a parameter from the call's sources, of which `count` have been used so far.
    fn load_parameter(&mut self, id: VariableId, count: &mut u32) {
        let parameter = &self.module.variables[id];
        if parameter.ty.is_separate() {
            return;
        }
        self.at(parameter.span);
        let mut next = |b: &mut Builder, pointee, scalar, width| {
            *count += 1;
            b.emit(Op::LoadParam { index: *count - 1, pointee }, &[], scalar, width)
        };
        if parameter.ty.has_sampler() {
            let pointee = self.nir_type(&parameter.ty);
            self.by_reference[id] = Some(next(&mut self.b, Some(pointee), Scalar::Uint, 1));
            return;
        }
        let variable = self.variable(id);
        if !matches!(parameter.storage, Storage::Parameter { copied_in: true, .. }) {
            return self.reset_variable(variable, &parameter.ty);
        }
        let mut vectors = Vectors::new();
        parameter.ty.for_each_vector(&mut |scalar, width| {
            vectors.push(next(&mut self.b, None, scalar, width))
        });
        self.store_variable(variable, &vectors);
    }

    /// Makes a variable undefined, or zero in a dialect that promises that, so that nothing is
    /// carried over from an earlier call or iteration.
    fn reset_variable(&mut self, variable: Var, ty: &Type) {
        let zeroes = self.module.language.zeroes_variables();
        if zeroes || !ty.summary().has_array {
            let mut vectors = Vectors::new();
            ty.for_each_vector(&mut |scalar, width| {
                vectors.push(match zeroes {
                    true => self.b.constant(scalar, &[0; 4][..width.into()]),
                    false => self.b.undef(scalar, width),
                })
            });
            self.store_variable(variable, &vectors);
        }
    }

    /// Makes `span` the origin of the instructions that follow.
    fn at(&mut self, span: Span) {
        self.b.origin = self.b.origins.source(span);
    }

    fn check_size(&self, span: Span) -> Translated<()> {
        if self.b.shader.insts.len() > limits::INSTRUCTIONS { Err(TooLarge(span)) } else { Ok(()) }
    }

    fn temporary(&mut self, name: &str, ty: &Type) -> Var {
        let ty = self.nir_type(ty);
        self.b.shader.variables.push(nir::Variable::new(name, ty, Mode::Temporary))
    }

    fn variable(&mut self, id: VariableId) -> Var {
        if let Some(known) = self.variables[id] {
            return known;
        }
        let variable = &self.module.variables[id];
        let (decorations, ty) = (variable.decorations, self.nir_type(&variable.ty));
        let mode = match variable.storage {
            Storage::Input => Mode::Input,
            Storage::Output => Mode::Output,
            Storage::Uniform => Mode::Uniform,
            _ => Mode::Temporary,
        };
        let translated = self.b.shader.variables.push(nir::Variable {
            location: variable.placement.position,
            first_sampler: variable.placement.first_sampler,
            interpolation: decorations
                .interpolation
                .unwrap_or_default()
                .with_centroid(decorations.centroid),
            precision: decorations.precision,
            per_vertex: variable.per_vertex,
            compact: is_compact(&variable.name),
            invariant: decorations.invariant && mode == Mode::Output,
            ..nir::Variable::new(self.module.full_name(id), ty, mode)
        });
        if decorations.precise || (decorations.invariant && mode == Mode::Output) {
            self.exact_variables.push(translated);
        }
        *self.variables[id].insert(translated)
    }

    fn nir_type(&mut self, ty: &Type) -> TypeId {
        let translated = match ty {
            Type::Numeric(shape) => {
                let column = self.b.shader.types.vector(shape.scalar, shape.rows);
                if !shape.is_matrix() {
                    return column;
                }
                nir::Type::Matrix { column, columns: shape.columns.into() }
            }
            &Type::Sampler(sampler) => nir::Type::Sampler(sampler),
            Type::Array(array) => nir::Type::Array {
                element: self.nir_type(&array.element),
                length: array.length.unwrap_or(1),
            },
            Type::Struct(structure) => {
                let address = std::sync::Arc::as_ptr(structure).addr();
                if let Some(&known) = self.types.get(&address) {
                    return known;
                }
                let members = structure.members.iter();
                let members = members
                    .map(|it| nir::Member { name: it.name.to_string(), ty: self.nir_type(&it.ty) })
                    .collect();
                let translated = self
                    .b
                    .shader
                    .types
                    .intern(nir::Type::Struct { name: structure.name.to_string(), members });
                self.types.insert(address, translated);
                return translated;
            }
            Type::Void | Type::Separate(_) => {
                nir::Type::Struct { name: "void".into(), members: Vec::new() }
            }
        };
        self.b.shader.types.intern(translated)
    }
}

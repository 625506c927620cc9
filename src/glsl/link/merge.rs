//! Joins two units of one stage into one module.

use std::sync::Arc;

use base::machine::SystemValue;
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::agreement::{check_per_vertex, disagree, match_blocks, reconcile};
use crate::ir::*;
use crate::report::{Checked, Report};

/// Maps the ids of the later unit to their ids in the joined module.
struct Renumbering {
    variables: PrimaryMap<VariableId, VariableId>,
    functions: PrimaryMap<FunctionId, FunctionId>,
    first_expression: usize,
    first_constant: ConstantId,
}

pub fn merge(module: &mut Module, mut unit: Module, report: &mut Report) -> Checked<()> {
    check_frag_coord(module, &unit, report)?;
    for storage in [Storage::Input, Storage::Output] {
        check_per_vertex([(module, storage), (&unit, storage)], report)?;
    }
    if let Err(setting) = module.layout.merge(&unit.layout) {
        let message =
            format!("the {setting} differs between the {} shaders", unit.language.stage.name());
        return Err(report.error(unit.span, message, "make their layouts agree"));
    }
    if unit.language.version.number > module.language.version.number {
        module.language = unit.language;
    }
    let mut renumbering = Renumbering {
        variables: PrimaryMap::new(),
        functions: PrimaryMap::new(),
        first_expression: module.expressions.len(),
        first_constant: module.constants.len() as ConstantId,
    };
    module.constants.extend_from_slice(&unit.constants);
    merge_variables(module, &unit, &mut renumbering, report)?;
    merge_functions(module, &mut unit, &mut renumbering, report)?;
    for (_, mut expression) in unit.expressions {
        renumbering.expression(&mut expression.kind);
        module.expressions.push(expression);
    }
    renumbering.code(&mut unit.prologue);
    module.prologue.statements.append(&mut unit.prologue.statements);
    module.prologue.calls.append(&mut unit.prologue.calls);
    Ok(())
}

fn check_frag_coord(first: &Module, later: &Module, report: &mut Report) -> Checked<()> {
    for (this, other) in [(first, later), (later, first)] {
        let is_read = |variable: &&Variable| {
            variable.used && variable.storage == Storage::System(SystemValue::FragCoord)
        };
        if let (None, Some(_), Some(read)) =
            (this.layout.frag_coord, other.layout.frag_coord, this.variables.values().find(is_read))
        {
            let message =
                "another fragment shader redeclares `gl_FragCoord`, but this one does not";
            return Err(report.error(read.span, message, "copy the redeclaration here"));
        }
    }
    Ok(())
}

/// The key by which globals are matched across units. The members of a block with an instance name
/// have a namespace of their own.
fn identity(module: &Module, id: VariableId) -> (Arc<str>, Option<Storage>) {
    let variable = &module.variables[id];
    let in_instance = variable.block.is_some_and(|block| module.blocks[block].instance.is_some());
    (module.full_name(id), in_instance.then_some(variable.storage))
}

fn merge_variables(
    module: &mut Module,
    unit: &Module,
    renumbering: &mut Renumbering,
    report: &mut Report,
) -> Checked<()> {
    let (mut blocks, first_new_block) =
        (PrimaryMap::<BlockId, BlockId>::new(), module.blocks.len());
    for block in unit.blocks.values() {
        let same =
            |(_, other): &(_, &Block)| other.name == block.name && other.storage == block.storage;
        blocks.push(match module.blocks.iter().take(first_new_block).find(same) {
            Some((id, other)) if other.declared && block.declared => {
                match_blocks((module, other), (unit, block), report).map(|()| id)?
            }
            Some((id, _)) => id,
            None => module.blocks.push(Block { members: Vec::new(), ..block.clone() }),
        });
    }
    let globals = module.variables.iter().filter(|(_, variable)| variable.is_global());
    let known: FxHashMap<_, _> = globals.map(|(id, _)| (identity(module, id), id)).collect();
    for (id, original) in &unit.variables {
        let mut variable =
            Variable { block: original.block.map(|block| blocks[block]), ..original.clone() };
        if let Some(Initializer::Constant(constant)) = &mut variable.initializer {
            *constant += renumbering.first_constant;
        }
        let earlier = if variable.is_global() { known.get(&identity(unit, id)) } else { None };
        let Some(&earlier) = earlier else {
            let id = module.variables.next_key();
            if let Some(block) = variable.block {
                module.blocks[block].members.push(id);
            }
            renumbering.variables.push(module.variables.push(variable));
            continue;
        };
        let mut joined = module.variables[earlier].clone();
        if joined.block != variable.block && !variable.is_built_in() {
            return Err(disagree(report, variable.span, &variable.name, "another block around it"));
        }
        let initials = [module.initial(&module.variables[earlier]), unit.initial(original)];
        reconcile(&mut joined, &variable, initials, &module.language, report)?;
        module.variables[earlier] = joined;
        renumbering.variables.push(earlier);
    }
    Ok(())
}

fn merge_functions(
    module: &mut Module,
    unit: &mut Module,
    renumbering: &mut Renumbering,
    report: &mut Report,
) -> Checked<()> {
    let mut by_name = FxHashMap::<Arc<str>, Vec<FunctionId>>::default();
    for (id, function) in &module.functions {
        by_name.entry(function.name.clone()).or_default().push(id);
    }
    for function in unit.functions.values() {
        let same = |&&id: &&FunctionId| {
            module.parameter_types(&module.functions[id]).eq(unit.parameter_types(function))
        };
        let earlier = by_name.get(&function.name).and_then(|ids| ids.iter().find(same)).copied();
        let parameters =
            function.parameters.iter().map(|&parameter| renumbering.variables[parameter]).collect();
        let header = Function {
            name: function.name.clone(),
            result: function.result.clone(),
            parameters,
            code: None,
            ..*function
        };
        let Some(id) = earlier else {
            renumbering.functions.push(module.functions.push(header));
            continue;
        };
        let (earlier, direction) =
            (&module.functions[id], |&id: &VariableId| module.variables[id].storage);
        if earlier.code.is_some() && function.code.is_some() {
            let message = format!("`{}` is defined in two shaders of this stage", function.name);
            return Err(report.error(
                function.span,
                message,
                "keep one definition, and a prototype in the other",
            ));
        }
        if earlier.result != header.result
            || !earlier.parameters.iter().map(direction).eq(header.parameters.iter().map(direction))
        {
            return Err(disagree(
                report,
                function.span,
                &function.name,
                "another result type or other qualifiers",
            ));
        }
        if function.code.is_some() {
            module.functions[id] = header;
        }
        renumbering.functions.push(id);
    }
    for (id, function) in &mut unit.functions {
        if let Some(mut code) = function.code.take() {
            renumbering.code(&mut code);
            module.functions[renumbering.functions[id]].code = Some(code);
        }
    }
    Ok(())
}

impl Renumbering {
    fn reference(&self, expr: &mut ExprId) {
        *expr = ExprId::new(expr.index() + self.first_expression);
    }

    fn expression(&self, kind: &mut ExprKind) {
        kind.operands_mut().iter_mut().for_each(|operand| self.reference(operand));
        match kind {
            ExprKind::Constant(constant) => *constant += self.first_constant,
            ExprKind::Variable(variable) => *variable = self.variables[*variable],
            ExprKind::Call(function, _) => *function = self.functions[*function],
            _ => {}
        }
    }

    fn code(&self, code: &mut Code) {
        code.calls.iter_mut().for_each(|(function, _)| *function = self.functions[*function]);
        self.statements(&mut code.statements);
    }

    fn statements(&self, statements: &mut [Statement]) {
        for statement in statements {
            match &mut statement.kind {
                StatementKind::Declare(variable, value) => {
                    *variable = self.variables[*variable];
                    value.iter_mut().for_each(|value| self.reference(value));
                }
                StatementKind::Evaluate(value) | StatementKind::Return(Some(value)) => {
                    self.reference(value)
                }
                StatementKind::If { arms, otherwise } => {
                    for (condition, body) in arms {
                        self.reference(condition);
                        self.statements(body);
                    }
                    self.statements(otherwise);
                }
                StatementKind::Loop { body, step, .. } => {
                    [body, step].into_iter().for_each(|part| self.statements(part))
                }
                StatementKind::Switch { selector, cases, .. } => {
                    self.reference(selector);
                    cases.iter_mut().for_each(|case| self.statements(&mut case.body));
                }
                StatementKind::Break
                | StatementKind::Continue
                | StatementKind::Return(None)
                | StatementKind::Discard => {}
            }
        }
    }
}

//! The invariants of the IR:
//!
//! - The root block holds only variables. Every other block ends in one terminator.
//! - A value is defined once, and used only later in its block or in one nested there. A continuing
//!   block also sees what the body defines before its first `continue`.
//! - An exit leaves only `if`s on its way, and `continue` also `switch`es. Each supplies values of
//!   the types that its target declares.
//! - Every instruction's operands and results have the types that it asks for.
//! - The entry point's parameters and results say where they come from and go.

mod typing;

use base::machine::{Direction, Scalar};
use base::trace::Origin;
use cranelift_entity::EntitySet;

use super::{
    Attributes, BlockId, BuiltIn, Function, Inst, Module, Op, Space, Type, Value, ValueKind,
};

/// A broken invariant.
pub struct ValidationError {
    pub origin: Origin,
    /// The instruction, function or parameter at fault.
    pub entity: String,
    /// The rest of the sentence that starts with the entity.
    pub problem: String,
}

impl ValidationError {
    pub fn new(origin: Origin, entity: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { origin, entity: entity.into(), problem: problem.into() }
    }

    pub fn at(inst: &Inst, problem: impl Into<String>) -> Self {
        Self::new(inst.origin, format!("`{}`", inst.op.name_and_help().0), problem)
    }
}

pub fn validate(module: &Module) -> Result<(), ValidationError> {
    let mut validator = Validator {
        module,
        scope: Vec::new(),
        visible: EntitySet::new(),
        regions: Vec::new(),
        result: Type::Void,
    };
    for inst in &module[module.root].insts {
        let checked = match inst.op {
            Op::Var(_) => validator.operands(inst).and_then(|()| typing::check(module, inst, true)),
            _ => Err("may not stand in the root block".to_owned()),
        };
        checked
            .and_then(|()| validator.define(&inst.results))
            .map_err(|why| ValidationError::at(inst, why))?;
    }
    module
        .order
        .iter()
        .try_for_each(|&function| validator.function(&module.functions[function]))?;
    check_entry_point(module)
}

/// A block that is being checked, and the instruction that owns it.
struct Region<'a> {
    owner: &'a Inst,
    block: BlockId,
    /// The length of `scope` before the block's current instruction.
    scope_before_inst: usize,
    /// The length of `scope` before the instruction that contains the first `continue`.
    scope_at_continue: Option<usize>,
}

struct Validator<'a> {
    module: &'a Module,
    scope: Vec<Value>,
    visible: EntitySet<Value>,
    regions: Vec<Region<'a>>,
    result: Type,
}

impl<'a> Validator<'a> {
    fn define(&mut self, values: &[Value]) -> Result<(), String> {
        self.scope.extend(values);
        match values.iter().find(|&&value| !self.visible.insert(value)) {
            Some(value) => Err(format!("defines {value} again")),
            None => Ok(()),
        }
    }

    fn leave_scope(&mut self, length: usize) {
        for value in self.scope.drain(length..) {
            self.visible.remove(value);
        }
    }

    fn operands(&self, inst: &Inst) -> Result<(), String> {
        let is_hidden = |&operand: &Value| {
            self.module[operand].kind == ValueKind::Defined && !self.visible.contains(operand)
        };
        match inst.operands.iter().position(is_hidden) {
            Some(index) => Err(format!("cannot see its operand {} from here", index + 1)),
            None => Ok(()),
        }
    }

    fn function(&mut self, function: &'a Function) -> Result<(), ValidationError> {
        let outer = self.scope.len();
        let parameters: Vec<_> = function.parameters.iter().map(|it| it.value).collect();
        let fail = |why: &str| ValidationError::new(function.origin, "this function", why);
        self.define(&parameters).map_err(|why| fail(&why))?;
        if !self.module[function.body].parameters.is_empty() {
            return Err(fail("has parameters on its first block"));
        }
        if function.result != Type::Void && !typing::is_data(self.module, function.result) {
            return Err(fail("returns a pointer or a handle"));
        }
        let mut types = parameters.iter().map(|&parameter| self.module.ty(parameter));
        if let Some(ty) = types.find(|ty| matches!(ty, Type::Void | Type::Combined(_))) {
            let name = self.module.types.name(ty);
            return Err(fail(&format!("cannot have a parameter of type `{name}`")));
        }
        self.result = function.result;
        self.block(function.body, function.origin)?;
        self.leave_scope(outer);
        Ok(())
    }

    /// Checks a block, and leaves its values in scope.
    fn block(&mut self, block: BlockId, owner: Origin) -> Result<(), ValidationError> {
        let module = self.module;
        self.define(&module[block].parameters)
            .map_err(|why| ValidationError::new(owner, "a block here", why))?;
        let insts = &module[block].insts;
        for (position, inst) in insts.iter().enumerate() {
            if let Some(region) = self.regions.last_mut() {
                region.scope_before_inst = self.scope.len();
            }
            self.inst(inst, position + 1 == insts.len())
                .map_err(|why| ValidationError::at(inst, why))?;
            self.children(inst)?;
            self.define(&inst.results).map_err(|why| ValidationError::at(inst, why))?;
        }
        match insts.last() {
            Some(last) if last.op.is_terminator() => Ok(()),
            Some(last) => Err(ValidationError::at(last, "ends its block, but is no terminator")),
            None => Err(ValidationError::new(owner, "a block here", "is empty")),
        }
    }

    fn inst(&mut self, inst: &Inst, is_last: bool) -> Result<(), String> {
        self.operands(inst)?;
        if !inst.op.is_terminator() {
            return typing::check(self.module, inst, false);
        }
        if !is_last || !inst.results.is_empty() {
            return Err("must end its block, and has no result".to_owned());
        }
        let wanted = self.supplied_types(&inst.op).ok_or("cannot leave this block")?;
        let may_be_absent = |index: usize| match inst.op {
            Op::Return => false,
            Op::BreakIf { .. } => index > 0,
            _ => true,
        };
        let fits = |(index, (&value, &ty)): (usize, (&Value, &Type))| {
            self.module.ty(value) == ty || (self.module.is_absent(value) && may_be_absent(index))
        };
        if inst.operands.len() == wanted.len()
            && inst.operands.iter().zip(&wanted).enumerate().all(fits)
        {
            return Ok(());
        }
        Err(format!("must supply ({})", typing::names(self.module, wanted)))
    }

    fn children(&mut self, inst: &'a Inst) -> Result<(), ValidationError> {
        let outer = self.scope.len();
        for block in inst.op.blocks() {
            let may_have_parameters =
                matches!(inst.op, Op::Loop { initializer, .. } if initializer != Some(block));
            if !may_have_parameters && !self.module[block].parameters.is_empty() {
                return Err(ValidationError::at(inst, "has parameters on a block that takes none"));
            }
            let region =
                Region { owner: inst, block, scope_before_inst: 0, scope_at_continue: None };
            self.regions.push(region);
            self.block(block, inst.origin)?;
            let at_continue = self.regions.pop().and_then(|region| region.scope_at_continue);
            match inst.op {
                Op::Loop { .. } => self.leave_scope(at_continue.unwrap_or(self.scope.len())),
                _ => self.leave_scope(outer),
            }
        }
        self.leave_scope(outer);
        Ok(())
    }

    /// The types that a terminator must supply, or `None` if it is not allowed here.
    fn supplied_types(&mut self, op: &Op) -> Option<Vec<Type>> {
        let module = self.module;
        let types = |values: &[Value]| values.iter().map(|&it| module.ty(it)).collect::<Vec<_>>();
        let passes_through = |region: &Region| match (op, &region.owner.op) {
            (Op::Return, &Op::Loop { body, .. }) => region.block == body,
            (Op::Return, _) | (Op::Continue, Op::Switch(_)) => true,
            (Op::ExitLoop | Op::ExitSwitch | Op::Continue, Op::If { .. }) => true,
            _ => false,
        };
        let region = self.regions.iter_mut().rfind(|region| !passes_through(region));
        let region = match (op, region) {
            (Op::Unreachable, _) => return Some(Vec::new()),
            (Op::Return, None) => {
                return Some([self.result].into_iter().filter(|&ty| ty != Type::Void).collect());
            }
            (_, region) => region?,
        };
        let results = types(&region.owner.results);
        let Op::Loop { body, continuing, .. } = region.owner.op else {
            let matches = matches!(
                (op, &region.owner.op),
                (Op::ExitIf, Op::If { .. }) | (Op::ExitSwitch, Op::Switch(_))
            );
            return matches.then_some(results);
        };
        let carried_types = types(&module[body].parameters);
        match *op {
            Op::ExitLoop if region.block == body => Some(results),
            Op::Continue if region.block == body => {
                region.scope_at_continue.get_or_insert(region.scope_before_inst);
                Some(types(&module[continuing.unwrap_or(body)].parameters))
            }
            Op::NextIteration if region.block != body => Some(carried_types),
            Op::BreakIf { carried }
                if Some(region.block) == continuing && carried == carried_types.len() =>
            {
                Some([vec![Type::BOOL], carried_types, results].concat())
            }
            _ => None,
        }
    }
}

fn check_entry_point(module: &Module) -> Result<(), ValidationError> {
    let inputs = module.inputs().map(|input| (input, Direction::Input));
    let outputs = module.outputs().into_iter().map(|output| (output, Direction::Output));
    let mut seen = Vec::new();
    for (io_variable, direction) in inputs.chain(outputs) {
        let (ty, attributes) = (io_variable.ty, io_variable.attributes);
        let has_place = attributes.place(&module.interface, direction).is_some();
        let Attributes { location, built_in, binding, .. } = attributes;
        let sources = [location.is_some(), built_in.is_some(), binding.is_some()];
        let fits = match (built_in, binding) {
            _ if sources.into_iter().filter(|&is_given| is_given).count() > 1 => false,
            (_, Some(_)) => {
                let is_resource = ty.is_handle() || matches!(ty, Type::Pointer(Space::Uniform, _));
                is_resource && io_variable.member.is_none()
            }
            (Some(BuiltIn::ClipDistances), _) => {
                let is_floats = matches!(ty, Type::Array { length: ..=8, .. })
                    && module.types.part(ty, 0) == Some(Type::F32);
                has_place && is_floats
            }
            (Some(built_in), _) => has_place && ty == built_in.ty(),
            (None, _) => has_place && ty.scalar().is_some_and(|scalar| scalar != Scalar::Bool),
        };
        let key = (direction, location, built_in);
        let why = if !fits {
            "needs a @location or @builtin that suits its type and stage"
        } else if has_place && seen.contains(&key) {
            "has the @location or @builtin of another"
        } else {
            seen.push(key);
            continue;
        };
        let origin = io_variable.origin.unwrap_or(module.entry().origin);
        return Err(ValidationError::new(
            origin,
            format!("the entry point's `{}`", io_variable.name),
            why,
        ));
    }
    Ok(())
}

//! Names, indices, members and swizzles, and which of them may be written.

use base::machine::{Scalar, SystemValue};
use base::source::{Span, Stage, limits};
use nir::Swizzle;
use smallvec::SmallVec;

use super::Checker;
use super::expressions::ARRAY_VALUES;
use super::scopes::{Binding, suggest};
use crate::ast::{BinaryOp, Identifier, NodeId, NodeKind};
use crate::builtins::variables::length_limit;
use crate::ir::{BlockId, Expr, ExprId, ExprKind, Initializer, Storage, Variable, VariableId};
use crate::language::{NEVER, Since, since};
use crate::names::Name;
use crate::report::{Checked, Report, Reported};
use crate::types::{Shape, Type};

impl Checker<'_, '_> {
    pub(super) fn name(&mut self, name: Name, span: Span) -> Checked<ExprId> {
        let spelling = self.spelling(name);
        if self.scopes.get(name).is_none() && !self.overloads[name].is_empty() {
            return self.fail(
                span,
                format!("`{spelling}` is a function"),
                format!("call it: `{spelling}(...)`"),
            );
        }
        match self.look_up(Identifier { name, span })? {
            Binding::Variable(variable) => Ok(self.reference(variable, span)),
            Binding::Type(_) => self.fail(
                span,
                format!("`{spelling}` is a type"),
                format!("construct a value: `{spelling}(...)`"),
            ),
            _ => self.fail(
                span,
                format!("`{spelling}` is a block, not a value"),
                "name one of its members",
            ),
        }
    }

    pub(super) fn reference(&mut self, id: VariableId, span: Span) -> ExprId {
        let variable = &mut self.module.variables[id];
        variable.used = true;
        let kind = match variable.initializer {
            Some(Initializer::Constant(constant)) if variable.is_const => {
                ExprKind::Constant(constant)
            }
            _ => ExprKind::Variable(id),
        };
        let ty = variable.ty.clone();
        self.push(kind, ty, span)
    }

    pub(super) fn index(&mut self, base: NodeId, index: NodeId, span: Span) -> Checked<ExprId> {
        let (base, index) = (self.expression(base), self.value(index));
        self.element(base?, index?, span)
    }

    pub(super) fn element(&mut self, base: ExprId, index: ExprId, span: Span) -> Checked<ExprId> {
        let Some((element, length)) = self.ty(base).elements() else {
            let message = format!("`{}` cannot be indexed", self.ty(base));
            return self.fail(span, message, "only arrays, vectors and matrices can");
        };
        if !self.ty(index).shape().is_some_and(|shape| shape.is_integer() && shape.is_scalar()) {
            let message = format!("an index must be an integer, not `{}`", self.ty(index));
            return self.fail(self.span(index), message, "convert it with `int(...)`");
        }
        let Some(position) = self.integer_constant(index) else {
            self.check_run_time_index(base, self.span(index))?;
            return Ok(self.push(ExprKind::Index([base, index]), element, span));
        };
        let declared = self.declared_dimension(base);
        let built_in_limit = declared.and_then(|(variable, depth)| {
            let variable = &self.module.variables[variable];
            let is_own_dimension = depth == usize::from(variable.per_vertex);
            if is_own_dimension { length_limit(&variable.name) } else { None }
        });
        let max_length = limits::VARIABLE_SCALARS as u32 / element.summary().scalars.max(1);
        let end = length.or(built_in_limit).unwrap_or(max_length);
        if !(0..end.into()).contains(&position) {
            let message = format!("index {position} is outside `{}`", self.ty(base));
            return self.fail(
                self.span(index),
                message,
                format!("use an index from 0 to {}", end.max(1) - 1),
            );
        }
        if let (None, Some((variable, depth))) = (length, declared) {
            self.record_used_length(variable, depth, position as u32 + 1);
        }
        let kind = match self.constant_id(base) {
            Some(constant) => {
                ExprKind::Constant(constant + position as u32 * element.summary().scalars)
            }
            None => ExprKind::Index([base, index]),
        };
        Ok(self.push(kind, element, span))
    }

    /// If `array` is a variable or an element of one, returns the variable and which of its
    /// dimensions (0 or 1) an index into `array` selects.
    fn declared_dimension(&self, array: ExprId) -> Option<(VariableId, usize)> {
        let (whole, depth) = match self.module.expressions[array].kind {
            ExprKind::Index([outer, _]) => (outer, 1),
            _ => (array, 0),
        };
        if let ExprKind::Variable(variable) = self.module.expressions[whole].kind {
            Some((variable, depth))
        } else {
            None
        }
    }

    fn record_used_length(&mut self, variable: VariableId, depth: usize, length: u32) {
        let block = self.module.variables[variable].block.map(|block| &self.module.blocks[block]);
        let sharing =
            block.filter(|block| block.is_array && depth == 0).map(|block| &block.members[..]);
        for &variable in sharing.unwrap_or(&[variable]) {
            let used = &mut self.module.variables[variable].used_lengths[depth];
            *used = length.max(*used);
        }
    }

    fn check_run_time_index(&mut self, base: ExprId, span: Span) -> Checked<()> {
        let Some(array) = self.ty(base).as_array() else { return Ok(()) };
        let whole = self.declared_dimension(base).filter(|&(_, depth)| depth == 0);
        let variable = whole.map(|(variable, _)| &self.module.variables[variable]);
        let is = |test: &dyn Fn(&Variable) -> bool| variable.is_some_and(test);
        let (stage, lacks_gpu_shader_5) =
            (self.language.stage, !self.language.has(Since::LATE_GPU_SHADER_5));
        let in_block_array = |variable: &Variable| {
            variable.block.is_some_and(|block| self.module.blocks[block].is_array)
        };
        let (what, help) = if array.length.is_none()
            && !is(&|variable| variable.per_vertex && stage == Stage::TessControl)
        {
            (
                "an array without a size",
                "declare its size, or the layout that gives it, before this",
            )
        } else if lacks_gpu_shader_5
            && self.language.has(Since::MODERN)
            && matches!(array.element.innermost(), Type::Sampler(_))
        {
            ("an array of samplers", "choose among the lookups with `if`")
        } else if lacks_gpu_shader_5
            && is(&|variable| variable.storage == Storage::Uniform && in_block_array(variable))
        {
            ("an array of uniform blocks", "put the array inside one block")
        } else if stage == Stage::Fragment
            && self.language.has(since(NEVER, 300))
            && is(&|variable| variable.storage == Storage::Output)
        {
            ("an array of fragment outputs", "write each output by its number")
        } else {
            return Ok(());
        };
        self.fail(
            span,
            format!("the index of {what} must be constant in {}", self.language.version),
            help,
        )
    }

    /// The block that a node names by its instance name.
    fn instance(&mut self, node: NodeId) -> Option<BlockId> {
        let NodeKind::Name(name) = self.ast.nodes[node].kind else { return None };
        if self.scopes.get(name).is_none() && !self.spelling(name).starts_with("gl_") {
            return None;
        }
        match self.look_up(Identifier { name, span: self.ast.nodes[node].span }) {
            Ok(Binding::Instance(block)) => Some(block),
            _ => None,
        }
    }

    pub(super) fn field(&mut self, base: NodeId, field: Identifier, span: Span) -> Checked<ExprId> {
        if let Some((block, index)) = self.block_element(base)? {
            let member = self.block_member(block, field)?;
            return self.member_of_element(member, index, span);
        }
        let base = self.value(base)?;
        let (ty, name) = (self.ty(base).clone(), self.spelling(field.name));
        if let Some(shape) = ty.shape().filter(|shape| !shape.is_matrix()) {
            return self.swizzle(base, shape, field, span);
        }
        let Some(position) = ty.members().iter().position(|member| &*member.name == name) else {
            let members = ty.members().iter().map(|member| &*member.name).collect::<Vec<_>>();
            return Err(no_member(self.report, &ty.to_string(), &members, name, field.span));
        };
        let kind = match self.constant_id(base) {
            Some(constant) => ExprKind::Constant(
                constant + ty.before_member(position as u32, |size| size.scalars),
            ),
            None => ExprKind::Member(base, position as u32),
        };
        Ok(self.push(kind, ty.members()[position].ty.clone(), span))
    }

    /// If a node names one block, returns that block and, in an array of blocks, its index.
    fn block_element(&mut self, node: NodeId) -> Checked<Option<(BlockId, Option<ExprId>)>> {
        let (whole, index) = match self.ast.nodes[node].kind {
            NodeKind::Index(whole, index) => (whole, Some(index)),
            _ => (node, None),
        };
        let (Some(block), span) = (self.instance(whole), self.ast.nodes[node].span) else {
            return Ok(None);
        };
        match (self.module.blocks[block].is_array, index) {
            (true, None) => {
                self.fail(span, "this is an array of blocks", "choose one with an index")
            }
            (false, Some(_)) => self.fail(span, "this block is not an array", "remove the index"),
            _ => Ok(Some((block, index.map(|index| self.value(index)).transpose()?))),
        }
    }

    fn block_member(&mut self, block: BlockId, field: Identifier) -> Checked<VariableId> {
        let (block, name) = (&self.module.blocks[block], self.spelling(field.name));
        let name_of = |&member: &VariableId| &*self.module.variables[member].name;
        block.members.iter().copied().find(|member| name_of(member) == name).ok_or_else(|| {
            let members = block.members.iter().map(name_of).collect::<Vec<_>>();
            no_member(self.report, &block.name, &members, name, field.span)
        })
    }

    fn member_of_element(
        &mut self,
        member: VariableId,
        index: Option<ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        let whole = self.reference(member, span);
        index.map_or(Ok(whole), |index| self.element(whole, index, span))
    }

    /// Checks `block = block`, which becomes an assignment of each member. Returns `None` if the
    /// target is not a block.
    pub(super) fn copy_block(
        &mut self,
        target: NodeId,
        source: NodeId,
        span: Span,
    ) -> Checked<Option<ExprId>> {
        let Some((target, target_index)) = self.block_element(target)? else { return Ok(None) };
        let source = self.block_element(source)?;
        let (blocks, module) = (&self.module.blocks, &self.module);
        let names =
            |block: BlockId| blocks[block].members.iter().map(|&it| &module.variables[it].name);
        let is_plain = |index: Option<ExprId>| {
            index.is_none_or(|it| module.expressions[it].cost < Expr::GUARDED)
        };
        let Some((source, source_index)) = source.filter(|&(source, index)| {
            blocks[source].name == blocks[target].name
                && names(source).eq(names(target))
                && is_plain(index)
                && is_plain(target_index)
        }) else {
            let message = "a block can be assigned only from one like it, with simple indices";
            return self.fail(span, message, "assign its members one by one");
        };
        let mut copies = None;
        for (to, from) in
            blocks[target].members.clone().into_iter().zip(blocks[source].members.clone())
        {
            let (to, from) = (
                self.member_of_element(to, target_index, span)?,
                self.member_of_element(from, source_index, span)?,
            );
            if self.ty(to).is_unsized() || self.ty(from).is_unsized() {
                return self.fail(
                    span,
                    "this block has an array without a size",
                    "assign its members one by one",
                );
            }
            let copy = self.assign(None, to, from, span)?;
            copies =
                Some(copies.map_or(Ok(copy), |earlier| {
                    self.binary(BinaryOp::Comma, [earlier, copy], span)
                })?);
        }
        Ok(copies)
    }

    fn swizzle(
        &mut self,
        base: ExprId,
        shape: Shape,
        field: Identifier,
        span: Span,
    ) -> Checked<ExprId> {
        if shape.is_scalar() && !self.language.has(since(420, NEVER)) {
            let message = format!("a `{shape}` has no components in {}", self.language.version);
            return self.fail(
                field.span,
                message,
                "use it as it is, or repeat it with a constructor such as `vec3(x)`",
            );
        }
        let letters = self.spelling(field.name);
        let lanes_in = |set: &[u8; 4]| -> Option<SmallVec<[u8; 4]>> {
            let set = &set[..shape.rows.into()];
            letters
                .bytes()
                .map(|letter| Some(set.iter().position(|&other| other == letter)? as u8))
                .collect()
        };
        let Some(lanes) = [b"xyzw", b"rgba", b"stpq"]
            .into_iter()
            .find_map(lanes_in)
            .filter(|lanes| lanes.len() <= 4)
        else {
            let [a, b, c] = ["xyzw", "rgba", "stpq"].map(|set| &set[..shape.rows.into()]);
            let help = format!("use up to four letters, all from `{a}`, from `{b}` or from `{c}`");
            return self.fail(field.span, format!("`{shape}` has no components `{letters}`"), help);
        };
        let kind = match self.module.constant(base) {
            Some(scalars) => {
                let picked: SmallVec<[u32; 4]> =
                    lanes.iter().map(|&lane| scalars[usize::from(lane)]).collect();
                ExprKind::Constant(self.store_constant(&picked))
            }
            None => ExprKind::Swizzle(base, Swizzle::new(lanes.iter().copied())),
        };
        Ok(self.push(kind, Type::vector(shape.scalar, lanes.len() as u8), span))
    }

    pub(super) fn length(&mut self, base: NodeId, span: Span) -> Checked<ExprId> {
        self.require(ARRAY_VALUES, span, "`length()` method")?;
        let (ty, operand) = match self.instance(base).map(|block| &self.module.blocks[block]) {
            Some(block) if block.is_array => {
                (self.module.variables[block.members[0]].ty.clone(), None)
            }
            _ => self.expression(base).map(|base| (self.ty(base).clone(), Some(base)))?,
        };
        match ty.elements() {
            Some((_, Some(length))) if ty.is_array() || self.language.has(since(420, 310)) => {
                let length = self.literal(Scalar::Int, length, span);
                match operand.filter(|&operand| self.has_side_effects(operand)) {
                    Some(operand) => self.binary(BinaryOp::Comma, [operand, length], span),
                    None => Ok(length),
                }
            }
            Some((_, None)) => self.fail(
                span,
                "this array has no size yet",
                "declare its size, or the layout that gives it, before this",
            ),
            _ => self.fail(
                span,
                format!("`{ty}` has no `length()` method"),
                "for a vector's magnitude, write `length(v)`",
            ),
        }
    }

    /// Whether an expression assigns to anything or calls a function that might.
    pub(super) fn has_side_effects(&self, expr: ExprId) -> bool {
        let mut pending = vec![expr];
        while let Some(kind) = pending.pop().map(|it| &self.module.expressions[it].kind) {
            if kind.has_effect() {
                return true;
            }
            pending.extend(kind.operands());
        }
        false
    }

    /// Checks that `target` may be assigned, and marks its variable as written.
    pub(super) fn write_to(&mut self, target: ExprId) -> Checked<()> {
        let span = self.span(target);

        let (mut part, mut first_index) = (target, None);
        let id = loop {
            (part, first_index) = match self.module.expressions[part].kind {
                ExprKind::Variable(variable) => break variable,
                ExprKind::Index([base, index]) => (base, Some(index)),
                ExprKind::Member(base, _) => (base, None),
                ExprKind::Swizzle(base, swizzle) => {
                    let lanes = swizzle.lanes().fold(0u8, |mask, lane| mask | 1 << lane);
                    if lanes.count_ones() != u32::from(swizzle.width()) {
                        return self.fail(
                            span,
                            "this writes a component twice",
                            "name each component once",
                        );
                    }
                    (base, None)
                }
                ExprKind::Constant(_) => {
                    return self.fail(span, "a constant cannot be written", COPY_IT);
                }
                _ => {
                    return self.fail(
                        span,
                        "this is a value, not a variable, so it cannot be written",
                        COPY_IT,
                    );
                }
            };
        };
        let variable = &self.module.variables[id];
        let what = match variable.storage {
            Storage::Uniform => "a uniform",
            Storage::Input | Storage::System(_) => "an input",
            _ if variable.is_const => "`const`",
            _ if variable.ty.has_sampler() => "or holds a sampler",
            _ if variable.per_vertex
                && !first_index.is_some_and(|index| self.is_invocation_id(index)) =>
            {
                let message = "a tessellation control shader may write only its own vertex";
                return self.fail(span, message, "index the output with `gl_InvocationID`");
            }
            _ => {
                self.module.variables[id].written = true;
                return Ok(());
            }
        };
        self.fail(span, format!("`{}` is {what}, so it cannot be written", variable.name), COPY_IT)
    }

    fn is_invocation_id(&self, expr: ExprId) -> bool {
        matches!(self.module.expressions[expr].kind, ExprKind::Variable(variable)
            if self.module.variables[variable].storage == Storage::System(SystemValue::InvocationId))
    }
}

const COPY_IT: &str = "copy it into a local variable, and change that";

fn no_member(
    report: &mut Report,
    owner: &str,
    members: &[&str],
    name: &str,
    span: Span,
) -> Reported {
    let help = suggest(name, members.iter().copied()).unwrap_or_else(|| match members {
        [] => "only structs, blocks and vectors have members; index arrays and matrices".into(),
        _ => format!("it has `{}`", members.join("`, `")),
    });
    report.error(span, format!("`{owner}` has no member `{name}`"), help)
}

//! Constructors, and initialisers in braces.

use base::source::Span;

use super::Checker;
use super::expressions::ARRAY_VALUES;
use crate::ast::{NodeId, NodeKind};
use crate::builtins::Operation;
use crate::ir::{ExprId, ExprList};
use crate::language::{NEVER, since};
use crate::report::Checked;
use crate::types::{Shape, Type};

impl Checker<'_, '_> {
    pub(super) fn construct(
        &mut self,
        ty: Type,
        arguments: ExprList,
        span: Span,
    ) -> Checked<ExprId> {
        if let (Type::Sampler(sampler), true) = (&ty, self.language.is_vulkan()) {
            return self.construct_sampler(*sampler, &arguments, span);
        }
        if ty == Type::Void || ty.has_sampler() {
            return self.fail(
                span,
                format!("`{ty}` cannot be constructed"),
                "declare samplers as uniforms",
            );
        }
        if ty.is_array() {
            self.require(ARRAY_VALUES, span, "array constructors")?;
        }
        match ty.shape() {
            Some(shape) => {
                self.check_components(shape, &arguments, span)?;
                Ok(self.apply(Operation::Construct, &arguments, ty, span))
            }
            None => self.construct_from_parts(ty, arguments, span),
        }
    }

    fn check_components(&mut self, shape: Shape, arguments: &[ExprId], span: Span) -> Checked<()> {
        let (wanted, mut given) = (shape.components(), 0);
        for &argument in arguments {
            let Some(part) = self.ty(argument).shape() else {
                let message = format!("`{shape}` cannot be made from `{}`", self.ty(argument));
                return self.fail(
                    self.span(argument),
                    message,
                    "pass scalars, vectors or matrices",
                );
            };
            if given >= wanted {
                let message =
                    format!("`{shape}` has all its {wanted} components before this argument");
                return self.fail(self.span(argument), message, "remove it");
            }
            if shape.is_matrix() && part.is_matrix() {
                self.require(since(120, 100), span, "construction of a matrix from a matrix")?;
                if arguments.len() > 1 {
                    return self.fail(
                        span,
                        "a matrix made from a matrix takes no other arguments",
                        "pass its columns",
                    );
                }
                return Ok(());
            }
            given += part.components();
        }
        if given != 1 && given < wanted {
            let message = format!("`{shape}` needs {wanted} components, but is given {given}");
            return self.fail(span, message, format!("add {} more", wanted - given));
        }
        Ok(())
    }

    /// Constructs a value from one argument for each element, member or column.
    fn construct_from_parts(
        &mut self,
        mut ty: Type,
        mut parts: ExprList,
        span: Span,
    ) -> Checked<ExprId> {
        if let (Some(array), Some(&first)) = (ty.as_array(), parts.first())
            && ty.is_unsized()
        {
            let element = sized_like(&array.element, self.ty(first));
            ty = Type::array(element, array.length.or(Some(parts.len() as u32)));
            self.check_size(&ty, span)?;
        }
        let count =
            ty.elements().map_or(ty.members().len(), |(_, length)| length.unwrap_or(1) as usize);
        if parts.len() != count {
            let message = format!("`{ty}` needs {count} values, but is given {}", parts.len());
            return self.fail(span, message, "pass one for each member or element");
        }
        for (position, part) in parts.iter_mut().enumerate() {
            *part = self.convert(*part, &part_type(&ty, position))?;
        }
        Ok(self.apply(Operation::Construct, &parts, ty, span))
    }

    /// Checks the initialiser of a variable of type `ty`, whose array lengths may be missing.
    pub(super) fn initializer(&mut self, node: NodeId, ty: &Type) -> Checked<ExprId> {
        let span = self.ast.nodes[node].span;
        let NodeKind::List(items) = &self.ast.nodes[node].kind else {
            let value = self.value(node)?;
            let sized = sized_like(ty, self.ty(value));
            return self.convert(value, &sized);
        };
        if !self.language.has(since(420, NEVER)) {
            let message = format!("{} has no initialisers in braces", self.language.version);
            return self.fail(span, message, format!("use a constructor: `{ty}(...)`"));
        }
        let parts =
            items.iter().enumerate().map(|(position, &item)| match part_type(ty, position) {
                Type::Void => self.fail(span, format!("too many values for `{ty}`"), "remove some"),
                part => self.initializer(item, &part),
            });
        let parts = parts.collect::<Checked<_>>()?;
        self.construct_from_parts(ty.clone(), parts, span)
    }
}

/// Gives each dimension of `ty` that has no length the length that it has in `model`.
fn sized_like(ty: &Type, model: &Type) -> Type {
    let lengths = ty.dimensions().zip(model.dimensions()).enumerate();
    lengths.fold(ty.clone(), |ty, (depth, lengths)| match lengths {
        (None, Some(length)) => ty.with_length(depth, length),
        _ => ty,
    })
}

/// The type of the element, member or column at `position`, or `Void` if there is none.
fn part_type(ty: &Type, position: usize) -> Type {
    let member = || ty.members().get(position).map_or(Type::Void, |member| member.ty.clone());
    ty.elements().map_or_else(member, |(element, _)| element)
}

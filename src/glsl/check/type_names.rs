//! Types as they are written: names, array sizes, struct definitions and default precisions.

use base::source::{Span, limits};
use rustc_hash::FxHashSet;

use super::Checker;
use super::expressions::ARRAY_VALUES;
use super::scopes::{Binding, precision_class};
use crate::ast::{BinaryOp, Dimensions, FullType, NodeKind, Qualifier, StructDefinition, TypeName};
use crate::language::{Version, since};
use crate::report::Checked;
use crate::types::{Member, Type};

impl Checker<'_, '_> {
    pub(super) fn type_name(&mut self, name: &TypeName, span: Span) -> Checked<Type> {
        match name {
            TypeName::BuiltIn(ty) => Ok(ty.clone()),
            TypeName::Named(name) => match self.look_up(*name)? {
                Binding::Type(ty) => Ok(ty),
                _ => {
                    let message = format!("`{}` is not a type here", self.spelling(name.name));
                    self.fail(name.span, message, "name a built-in type or a struct")
                }
            },
            TypeName::Struct(definition) => {
                let ty = self.structure(definition, span);
                match (definition.name, &ty) {
                    (Some(name), Ok(ty)) => self.declare(name, Binding::Type(ty.clone()))?,
                    (Some(name), &Err(reported)) => self.declare_broken(name, reported),
                    (None, _) => {}
                }
                ty
            }
        }
    }

    pub(super) fn full_type(&mut self, ty: &FullType) -> Checked<Type> {
        let base = self.type_name(&ty.name, ty.span)?;
        self.with_type_dimensions(base, &ty.dimensions, ty.span)
    }

    /// Applies the brackets that follow a type, as opposed to those after a variable's name.
    pub(super) fn with_type_dimensions(
        &mut self,
        base: Type,
        dimensions: &Dimensions,
        span: Span,
    ) -> Checked<Type> {
        if !dimensions.is_empty() {
            self.require(since(120, 100), span, "array types")?;
        }
        self.with_dimensions(base, dimensions, span)
    }

    pub(super) fn with_dimensions(
        &mut self,
        mut ty: Type,
        dimensions: &Dimensions,
        span: Span,
    ) -> Checked<Type> {
        for &size in dimensions.iter().rev() {
            if ty == Type::Void {
                return self.fail(span, "there are no arrays of `void`", "remove the brackets");
            }
            if ty.is_array() {
                self.require(since(430, 310), span, "arrays of arrays")?;
            }
            if let Some(node) = size.map(|size| &self.ast.nodes[size])
                && matches!(node.kind, NodeKind::Binary(BinaryOp::Comma, ..))
                && self.language.has(ARRAY_VALUES)
            {
                return self.fail(
                    node.span,
                    "an array's size cannot be a sequence",
                    "keep only the last value",
                );
            }
            let length =
                size.map(|size| self.constant_integer(size, "an array's size")).transpose()?;
            if let (Some(size), Some(..=0)) = (size, length) {
                return self.fail(
                    self.ast.nodes[size].span,
                    "an array's size must be positive",
                    "use 1 or more",
                );
            }
            ty = Type::array(ty, length.map(|length| length as u32));
            self.check_size(&ty, span)?;
        }
        Ok(ty)
    }

    pub(super) fn check_size(&mut self, ty: &Type, span: Span) -> Checked<()> {
        let summary = ty.summary();
        if summary.scalars.saturating_add(summary.samplers) as usize > limits::VARIABLE_SCALARS {
            let message =
                format!("`{ty}` is larger than the limit of {} scalars", limits::VARIABLE_SCALARS);
            return self.fail(span, message, "make it smaller, or keep the data in a texture");
        }
        if summary.depth as usize > limits::NESTING {
            let message = format!("this type nests past the limit of {} levels", limits::NESTING);
            return self.fail(span, message, "flatten it");
        }
        Ok(())
    }

    /// Refuses the types that no variable can have: `void`, and arrays without a size. `what` names
    /// the variable at the start of the message.
    pub(super) fn check_complete(&mut self, ty: &Type, span: Span, what: &str) -> Checked<()> {
        if *ty == Type::Void {
            return self.fail(
                span,
                format!("{what} cannot be `void`"),
                "give it a type such as `float`",
            );
        }
        if ty.is_unsized() {
            return self.fail(
                span,
                format!("{what} needs an array size"),
                "put the size between the brackets",
            );
        }
        Ok(())
    }

    fn structure(&mut self, definition: &StructDefinition, span: Span) -> Checked<Type> {
        let (mut members, mut taken) = (Vec::new(), FxHashSet::default());
        for declaration in &definition.members {
            let written = &declaration.ty;
            if matches!(written.name, TypeName::Struct(_))
                && self.language.version != Version::DESKTOP_110
            {
                return self.fail(
                    written.span,
                    "a struct cannot be defined inside another",
                    "define it before this one",
                );
            }
            let qualified = self.qualifiers(&written.qualifiers, "a struct member", |it| {
                matches!(it, Qualifier::Precision(_))
            })?;
            let base = self.full_type(written)?;
            let precision = self.precision(qualified.decorations.precision, &base, written.span)?;
            for declarator in &declaration.declarators {
                let name = declarator.name;
                let ty = self.with_dimensions(base.clone(), &declarator.dimensions, name.span)?;
                self.check_complete(&ty, name.span, "a struct member")?;
                self.check_spelling(name)?;
                if !taken.insert(name.name) {
                    return Err(self.already_declared(name));
                }
                self.check_count(members.len(), name.span, "members")?;
                members.push(Member { name: self.spelling(name.name).into(), ty, precision });
            }
        }
        let name = definition.name.map_or("#anonymous", |name| self.spelling(name.name));
        let ty = Type::structure(name.into(), members);
        self.check_size(&ty, definition.name.map_or(span, |name| name.span))?;
        Ok(ty)
    }

    pub(super) fn default_precision(&mut self, written: &FullType) -> Checked<()> {
        let place = "a precision statement";
        let qualified = self
            .qualifiers(&written.qualifiers, place, |it| matches!(it, Qualifier::Precision(_)))?;
        let ty = self.full_type(written)?;
        let takes_default =
            matches!(ty, Type::Separate(_)) || precision_class(&ty).as_ref() == Some(&ty);
        match qualified.decorations.precision {
            Some(precision) if takes_default => {
                self.scopes.set_precision(ty, precision);
                Ok(())
            }
            _ => {
                let message = "a default precision is `lowp`, `mediump` or `highp`, for `float`, `int` or a sampler type";
                self.fail(written.span, message, "write, for example, `precision mediump float;`")
            }
        }
    }
}

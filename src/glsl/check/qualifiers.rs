//! Reads a list of qualifiers: their order, repetition, and where each may stand.

use base::source::Span;
use nir::Precision;

use super::Checker;
use super::layout::Layout;
use super::scopes::precision_class;
use crate::ast::{Qualifier, Qualifiers};
use crate::language::since;
use crate::report::Checked;
use crate::types::{Decorations, Type};

/// What a list of qualifiers says.
#[derive(Default)]
pub struct Qualified {
    pub is_const: bool,
    /// The storage qualifier: `attribute`, `varying`, `uniform`, `in`, `out` or `inout`.
    pub storage: Option<Qualifier>,
    pub decorations: Decorations,
    pub layout: Layout,
}

/// The place of a qualifier in the order that GLSL demands before 4.20.
fn rank(qualifier: Qualifier) -> u8 {
    match qualifier {
        Qualifier::Precise => 0,
        Qualifier::Invariant => 1,
        Qualifier::Interpolation(_) | Qualifier::Layout => 2,
        Qualifier::Centroid | Qualifier::Patch => 3,
        Qualifier::Const => 4,
        Qualifier::Precision(_) => 6,
        _ => 5,
    }
}

impl Checker<'_, '_> {
    /// Checks a list of qualifiers. `place` completes the message "not allowed on ...".
    pub(super) fn qualifiers(
        &mut self,
        qualifiers: &Qualifiers,
        place: &str,
        allowed: impl Fn(Qualifier) -> bool,
    ) -> Checked<Qualified> {
        let mut result = Qualified::default();
        let any_order = self.language.has(since(420, 310));
        let (mut seen, mut has_layout) = (0u8, false);
        for &(qualifier, span) in &qualifiers.list {
            if !allowed(qualifier) {
                return self.fail(
                    span,
                    format!("this qualifier is not allowed on {place}"),
                    "remove it",
                );
            }
            let is_layout = qualifier == Qualifier::Layout;
            let is_repeated =
                if is_layout { has_layout && !any_order } else { seen >> rank(qualifier) & 1 != 0 };
            if is_repeated {
                return self.fail(
                    span,
                    "there is already a qualifier of this kind",
                    "keep one of them",
                );
            }
            if seen >> rank(qualifier) > 1 && !any_order {
                let help = "the order is `invariant`, `layout` or interpolation, `centroid`, `const`, storage, precision";
                return self.fail(span, "this qualifier comes too late", help);
            }
            has_layout |= is_layout;
            seen |= u8::from(!is_layout) << rank(qualifier);
            let decorations = &mut result.decorations;
            match qualifier {
                Qualifier::Const => result.is_const = true,
                Qualifier::Centroid => decorations.centroid = true,
                Qualifier::Patch => decorations.patch = true,
                Qualifier::Invariant => decorations.invariant = true,
                Qualifier::Precise => decorations.precise = true,
                Qualifier::Interpolation(mode) => decorations.interpolation = Some(mode),
                Qualifier::Precision(precision) => decorations.precision = Some(precision),
                Qualifier::Layout => {}
                storage => result.storage = Some(storage),
            }
        }
        if has_layout {
            result.layout = self.layout(&qualifiers.layout, result.storage)?;
        }
        Ok(result)
    }

    /// The precision in effect for a declaration. Desktop GLSL gives it no meaning.
    pub(super) fn precision(
        &mut self,
        written: Option<Precision>,
        ty: &Type,
        span: Span,
    ) -> Checked<Option<Precision>> {
        if written.is_none() && !self.language.es() {
            return Ok(None);
        }
        let Some(class) = precision_class(ty) else {
            return match written {
                Some(_) => self.fail(
                    span,
                    format!("`{ty}` cannot have a precision"),
                    "remove the qualifier",
                ),
                None => Ok(None),
            };
        };
        // A separate texture or sampler may have a default of its own.
        let own = if ty.is_separate() { self.scopes.precision(ty.innermost()) } else { None };
        let precision = written.or(own).or_else(|| self.scopes.precision(&class));
        if precision.is_none() {
            let help = format!("put `precision mediump {class};` at the top of the shader");
            self.error(span, format!("`{class}` has no default precision here"), help);
            // Assuming a precision keeps later declarations from repeating the message.
            self.scopes.assume_precision(class);
        }
        Ok(if self.language.es() { precision } else { None })
    }
}

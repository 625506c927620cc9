//! The GLSL front end.

use crate::source::{Diagnostic, Sources, Span, Stage};
use crate::trace::Origins;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u16,
    pub es: bool,
}

pub struct Unit {
    pub stage: Stage,
    pub span: Span,
    pub default_version: Option<Version>,
    pub defines: Vec<(String, String)>,
}

pub enum Module {}
pub enum Program {}

pub fn compile(unit: &Unit, _: &Sources, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    diagnostics.push(Diagnostic::error(unit.span, "this build has no GLSL front end"));
    None
}

pub fn link(_: Vec<Module>, _: &mut Vec<Diagnostic>) -> Option<Program> {
    None
}

impl Program {
    pub fn listing(&self, _: Stage, _: &mut Origins) -> slotscope_view::Listing {
        match *self {}
    }

    pub fn to_nir(&self, _: Stage, _: &mut Origins) -> Result<crate::nir::Shader, Diagnostic> {
        match *self {}
    }
}

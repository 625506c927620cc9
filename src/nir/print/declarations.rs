//! The header and the `decl_var` lines.

use std::collections::BTreeSet;

use slotscope_view::TokenKind;

use super::Printer;
use crate::machine::{Direction, Interpolation, Location, Port};
use crate::nir::types::vector_name;
use crate::nir::{Mode, Op, Precision, Value, Variable};
use crate::source::Stage;

impl Printer<'_> {
    pub(super) fn header(&mut self) {
        let interface = &self.shader.interface;
        let stage = ["VERTEX", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "FRAGMENT"];
        self.key("shader", format!("MESA_SHADER_{}", stage[interface.stage as usize]));
        self.key("name", "GLSL0");
        if let Some(geometry) = interface.geometry {
            self.key("vertices_in", geometry.input.vertices());
            self.key("vertices_out", geometry.max_vertices);
            self.key("invocations", geometry.invocations);
        }
        if interface.stage == Stage::TessControl {
            self.key("tcs_vertices_out", interface.tessellation.vertices);
        }
        if let Some(domain) = interface.tessellation.domain {
            self.key("primitive_mode", domain as u32 + 1);
        }
        for variable in self.shader.variables.values().filter(|it| it.mode != Mode::Temporary) {
            self.variable(variable);
        }
        self.ports(Direction::Input, &interface.inputs);
        self.ports(Direction::Output, &interface.outputs);
    }

    fn key(&mut self, key: &str, value: impl std::fmt::Display) {
        self.out.token(TokenKind::Comment, format_args!("{key}: {value}")).end_line(None);
    }

    pub(super) fn temporaries(&mut self, body: &[Value]) {
        let shader = self.shader;
        let named = body.iter().filter_map(|&value| match shader[value].op {
            Op::DerefVar(var) if shader.variables[var].mode == Mode::Temporary => Some(var),
            _ => None,
        });
        for var in named.collect::<BTreeSet<_>>() {
            self.indent();
            self.variable(&shader.variables[var]);
        }
    }

    fn variable(&mut self, variable: &Variable) {
        let mode = if variable.mode == Mode::Temporary { "" } else { mode_name(variable.mode) };
        let ty = self.shader.types.name(variable.ty);
        self.declaration(mode, variable.interpolation, variable.precision, &ty, &variable.name);
        let width = self.shader.types.shape(variable.ty).map_or(4, |(_, width)| width);
        let location = Location(variable.location as u16);
        let lanes = &"xyzw"[..width.into()];
        match variable.mode {
            Mode::Temporary => {}
            Mode::Input => self.slot(Direction::Input, location, lanes),
            Mode::Output => self.slot(Direction::Output, location, lanes),
            Mode::Uniform => {
                let opaque = self.shader.types.slots(variable.ty) == 0;
                let slot = if opaque { variable.first_sampler } else { variable.location };
                self.out.plain(format_args!(" (~0, {slot}, 0)"));
            }
        }
        self.out.end_line(None);
    }

    /// After I/O lowering: a line for each run of scalars with one name in one slot.
    fn ports(&mut self, direction: Direction, ports: &[Port]) {
        let mode =
            mode_name(if direction == Direction::Input { Mode::Input } else { Mode::Output });
        for run in ports.chunk_by(|a, b| a.name == b.name && a.location == b.location) {
            let ty = vector_name(run[0].scalar, run.len() as u8);
            self.declaration(mode, run[0].interpolation, None, &ty, &run[0].name);
            let lanes = super::instruction::letters(run.iter().map(|port| port.component));
            self.slot(direction, run[0].location, &lanes);
            self.out.end_line(None);
        }
    }

    fn declaration(
        &mut self,
        mode: &str,
        interpolation: Interpolation,
        precision: Option<Precision>,
        ty: &str,
        name: &str,
    ) {
        let interpolation = ["NONE", "NOPERSPECTIVE", "FLAT"][interpolation as usize];
        let precision = precision.map_or("", |it| ["lowp ", "mediump ", "highp "][it as usize]);
        self.out.token(TokenKind::Keyword, format_args!("decl_var {mode}"));
        self.out.token(TokenKind::Comment, format_args!(" INTERP_MODE_{interpolation} none "));
        self.out.token(TokenKind::Type, format_args!("{precision}{ty} "));
        self.out.token(TokenKind::Name, name);
    }

    fn slot(&mut self, direction: Direction, location: Location, lanes: &str) {
        let name = location.name(self.shader.stage(), direction);
        self.out.plain(format_args!(" ({name}.{lanes}, {}, 0)", location.0));
    }
}

pub(super) fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Temporary => "function_temp",
        Mode::Input => "shader_in",
        Mode::Output => "shader_out",
        Mode::Uniform => "uniform",
    }
}

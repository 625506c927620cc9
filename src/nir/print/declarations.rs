//! The header and the `decl_var` lines.

use std::fmt::Display;

use base::machine::{Direction, Interpolation, Location, Port, Scalar, Uniform};
use base::source::Stage;
use view::TokenKind;

use super::Printer;
use super::names::mentioned_in;
use crate::notation::{
    INTERPOLATIONS, LIKE_MESA, PRECISIONS, PRIMITIVES, SPACINGS, STAGES, TYPED_VALUES,
    has_vertex_arrays, is_table_entry, name_of,
};
use crate::types::vector_name;
use crate::{Mode, Value, Var, letters};

impl Printer<'_> {
    pub(super) fn header(&mut self) {
        let (shader, names) = (self.shader, self.names);
        let interface = &shader.interface;
        self.keys();
        for &ty in &names.structs {
            let members = shader.types.members(ty).iter();
            let members: String = members
                .map(|it| format!(" {} {};", names.of_type(&shader.types, it.ty), it.name))
                .collect();
            self.key("struct", format!("{} {{{members} }}", names.of_type(&shader.types, ty)));
        }
        interface.uniforms.uniforms.iter().for_each(|uniform| self.uniform(uniform));
        for (number, sampler) in interface.uniforms.samplers.iter().enumerate() {
            self.declaration("uniform", Interpolation::Smooth, &sampler.ty.name(), &sampler.name);
            self.out.plain(format_args!(" (~0, 0, {number})")).end_line(None);
        }
        for &var in &names.mentioned {
            match shader.variables[var].mode {
                Mode::Temporary => {}
                Mode::Uniform
                    if interface.is_like_mesa()
                        || is_table_entry(&shader.types, shader.variables[var].ty) => {}
                _ => self.variable(var),
            }
        }
        self.ports(Direction::Input, &interface.inputs);
        self.ports(Direction::Output, &interface.outputs);
    }

    fn keys(&mut self) {
        let interface = &self.shader.interface;
        let stage_name = |stage: Stage| format!("MESA_SHADER_{}", STAGES[stage as usize]);
        self.key("shader", stage_name(interface.stage));
        self.key("name", "GLSL0");
        self.key(TYPED_VALUES, true);
        if let Some(layout) = &interface.mesa_layout {
            self.key(LIKE_MESA, true);
            self.key("uniforms", layout.uniform_slots.len());
        }
        if let Some(next) = interface.next_stage.filter(|&next| next != Stage::Fragment) {
            self.key("next_stage", stage_name(next));
        }
        if interface.window_space_position {
            self.key("window_space_position", true);
        }
        if !interface.times_w.is_empty() {
            let locations = Vec::from_iter(interface.times_w.iter().map(|it| it.0.to_string()));
            self.key("times_w", locations.join(","));
        }
        if let Some(geometry) = interface.geometry {
            self.key("input_primitive", name_of(PRIMITIVES, geometry.input));
            self.key("output_primitive", name_of(PRIMITIVES, geometry.output));
            self.key("vertices_in", geometry.input.vertices());
            self.key("vertices_out", geometry.max_vertices);
            self.key("invocations", geometry.invocations);
        }
        let tessellation = interface.tessellation;
        if interface.stage == Stage::TessControl {
            self.key("tcs_vertices_out", tessellation.vertices);
        }
        if let Some(domain) = tessellation.domain {
            self.key("primitive_mode", domain as u32 + 1);
        }
        if interface.stage == Stage::TessEval {
            let spacing = SPACINGS.iter().take_while(|&&it| it != tessellation.spacing).count();
            self.key("spacing", spacing + 1);
            self.key("ccw", !tessellation.clockwise);
            self.key("point_mode", tessellation.point_mode);
        }
    }

    fn key(&mut self, key: &str, value: impl Display) {
        self.out.token(TokenKind::Comment, format_args!("{key}: {value}")).end_line(None);
    }

    /// Declares a uniform. A plain one is given with its slot, and a member of a block with its
    /// byte offset and the block's number.
    fn uniform(&mut self, uniform: &Uniform) {
        let mut ty = match (uniform.columns, uniform.rows) {
            (1, rows) => vector_name(uniform.scalar, rows),
            (columns, rows) if columns == rows => format!("mat{columns}"),
            (columns, rows) => format!("mat{columns}x{rows}"),
        };
        ty.extend(uniform.elements.map(|elements| format!("[{elements}]")));
        let (mode, place) = match uniform.buffer {
            0 => match self.shader.interface.driver_uniform_slot(uniform.offset / 4) {
                Some(slot) => ("uniform", slot),
                None => return,
            },
            _ if uniform.columns > 1 && uniform.row_stride > 1 => {
                ("row_major ubo", uniform.offset * 4)
            }
            _ => ("ubo", uniform.offset * 4),
        };
        self.declaration(mode, Interpolation::Smooth, &ty, &uniform.name);
        self.out.plain(format_args!(" (~0, {place}, {})", uniform.buffer));
        if !uniform.initial.is_empty() {
            self.out.plain(" = ").token(TokenKind::Number, initialiser(uniform));
        }
        self.out.end_line(None);
    }

    pub(super) fn temporaries(&mut self, body: &[Value]) {
        for var in mentioned_in(self.shader, body.iter().copied()) {
            if self.shader.variables[var].mode == Mode::Temporary {
                self.indent();
                self.variable(var);
            }
        }
    }

    fn variable(&mut self, var: Var) {
        let (shader, names) = (self.shader, self.names);
        let variable = &shader.variables[var];
        let direction =
            if variable.mode == Mode::Input { Direction::Input } else { Direction::Output };
        let is_patch = matches!(variable.mode, Mode::Input | Mode::Output)
            && has_vertex_arrays(shader.stage(), direction)
            && !variable.per_vertex;
        let mode = format!(
            "{}{}{}",
            if is_patch { "patch " } else { "" },
            if variable.invariant { "invariant " } else { "" },
            if variable.mode == Mode::Temporary { "" } else { mode_name(variable.mode) }
        );
        let mut ty = names.of_type(&shader.types, variable.ty);
        if variable.mode != Mode::Uniform
            && let Some(precision) = variable.precision
        {
            ty = format!("{} {ty}", PRECISIONS[precision as usize]);
        }
        self.declaration(&mode, variable.interpolation, &ty, &names.variables[var]);
        let width = shader.types.shape(variable.ty).map_or(4, |(_, width)| width);
        match variable.mode {
            Mode::Temporary => {}
            Mode::Input | Mode::Output => {
                self.slot(direction, Location(variable.location as u16), &"xyzw"[..width.into()]);
                self.out.plain(if variable.compact { " compact" } else { "" });
            }
            Mode::Uniform => {
                self.out.plain(format_args!(
                    " (~0, {}, {})",
                    variable.location, variable.first_sampler
                ));
            }
        }
        self.out.end_line(None);
    }

    /// Declares lowered inputs or outputs, with one line for each run of scalars that share a name
    /// and a slot.
    fn ports(&mut self, direction: Direction, ports: &[Port]) {
        let mode =
            mode_name(if direction == Direction::Input { Mode::Input } else { Mode::Output });
        for run in ports.chunk_by(|a, b| a.name == b.name && a.location == b.location) {
            let ty = vector_name(run[0].scalar, run.len() as u8);
            let lanes = letters(run.iter().map(|port| port.lane));
            let name = match "xyzw".starts_with(&lanes) {
                true => run[0].name.to_string(),
                false => format!("part:{}.{lanes}", run[0].name),
            };
            self.declaration(mode, run[0].interpolation, &ty, &name);
            self.slot(direction, run[0].location, &letters(run.iter().map(|port| port.component)));
            self.out.end_line(None);
        }
    }

    fn declaration(&mut self, mode: &str, interpolation: Interpolation, ty: &str, name: &str) {
        let centroid = if interpolation.is_centroid() { "centroid " } else { "" };
        let interpolation = INTERPOLATIONS[interpolation.at_centre() as usize];
        self.out.token(TokenKind::Keyword, format_args!("decl_var {centroid}{mode}"));
        self.out.token(TokenKind::Comment, format_args!(" INTERP_MODE_{interpolation} none "));
        self.out.token(TokenKind::Type, format_args!("{ty} "));
        self.out.token(TokenKind::Name, name);
    }

    fn slot(&mut self, direction: Direction, location: Location, lanes: &str) {
        let name = location.name(self.shader.stage(), direction);
        let number = self.shader.interface.driver_location(direction, location);
        self.out.plain(format_args!(" ({name}.{lanes}, {number}, 0)"));
    }
}

/// Spells a uniform's initialiser. Unlike Mesa's text, this is exact: a float gets more than six
/// decimals if it needs them.
fn initialiser(uniform: &Uniform) -> String {
    let spell = |&bits: &u32| {
        let float = f32::from_bits(bits);
        let short = format!("{float:.6}");
        match uniform.scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::Float if float.is_finite() && short.parse() == Ok(float) => short,
            Scalar::Float if float.is_finite() => format!("{float:?}"),
            _ => format!("{bits:#010x}"),
        }
    };
    let braced = |items: Vec<String>| format!("{{ {} }}", items.join(", "));
    let elements = uniform.initial.chunks(usize::from(uniform.rows * uniform.columns));
    let elements: Vec<_> = elements.map(|it| braced(it.iter().map(spell).collect())).collect();
    if uniform.elements.is_some() { braced(elements) } else { elements.concat() }
}

pub(super) fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Temporary => "function_temp",
        Mode::Input => "shader_in",
        Mode::Output => "shader_out",
        Mode::Uniform => "uniform",
    }
}

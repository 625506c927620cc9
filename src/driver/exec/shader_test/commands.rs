//! Carries out the commands of a `[test]` section.

use base::machine::{Environment, Interface, Scalar};

use super::Requirements;
use super::attributes::VertexData;
use super::probe::Probe;
use super::textures::TextureUnits;
use crate::exec::draw::{DrawCall, FixedState, Frame, MAX_VERTICES, Program, Topology};
use crate::exec::group::Resources;
use crate::exec::uniforms::{self, Projection};
use crate::exec::words::{bits, named, number, numbers};

const TOPOLOGIES: &[(&str, Topology)] = &[
    ("GL_POINTS", Topology::Points),
    ("GL_LINES", Topology::Lines),
    ("GL_LINE_STRIP", Topology::LineStrip),
    ("GL_LINE_LOOP", Topology::LineLoop),
    ("GL_LINES_ADJACENCY", Topology::LinesAdjacency),
    ("GL_LINE_STRIP_ADJACENCY", Topology::LineStripAdjacency),
    ("GL_TRIANGLES", Topology::Triangles),
    ("GL_TRIANGLE_STRIP", Topology::TriangleStrip),
    ("GL_TRIANGLE_FAN", Topology::TriangleFan),
    ("GL_TRIANGLES_ADJACENCY", Topology::TrianglesAdjacency),
    ("GL_PATCHES", Topology::Patches),
];
const MAX_PATCH_VERTICES: u32 = 32;

/// The state of OpenGL while a test runs.
pub struct Context<'a> {
    requirements: Requirements,
    /// The interface of the program's first stage.
    interface: &'a Interface,
    vertex_data: VertexData,
    pub frame: Frame<'a>,
    pub environment: Environment,
    /// The texture unit of each sampler.
    sampler_units: Vec<u32>,
    textures: TextureUnits,
    state: FixedState,
    projection: Projection,
    clear_colour: Option<[f32; 4]>,
    tolerance: [f32; 4],
}

impl<'a> Context<'a> {
    pub fn new(
        program: &'a Program<'a>,
        requirements: Requirements,
        vertex_data: VertexData,
    ) -> Option<Self> {
        let interface = program.0.first()?.interface();
        Some(Self {
            requirements,
            interface,
            vertex_data,
            frame: Frame::new(program),
            environment: Environment::new(&interface.uniforms),
            sampler_units: interface.uniforms.samplers.iter().map(|it| it.unit as _).collect(),
            textures: TextureUnits::default(),
            state: FixedState::default(),
            projection: Projection::IDENTITY,
            clear_colour: None,
            tolerance: [0.01; 4],
        })
    }

    pub fn execute(&mut self, words: &[&str]) -> Result<(), String> {
        let frame_size = self.requirements.frame_size;
        match words {
            ["link", "success"] => {}
            ["uniform", ty, name, values @ ..] => self.set_uniform(ty, name, values)?,
            ["clear", "color", colour @ ..] => self.clear_colour = Some(numbers(colour)?),
            ["clear"] => self.clear_colour.into_iter().for_each(|colour| self.frame.clear(colour)),
            ["ortho"] => {
                let [width, height] = frame_size.map(|pixels| pixels as f32);
                self.projection = Projection::ortho([0.0, width, 0.0, height]);
            }
            ["ortho", sides @ ..] => self.projection = Projection::ortho(numbers(sides)?),
            ["draw", rest @ ..] => self.draw(rest)?,
            ["patch", "parameter", rest @ ..] => self.set_patch_parameter(rest)?,
            [switch @ ("enable" | "disable"), name] => *self.switch(name)? = *switch == "enable",
            ["tolerance", values @ ..] => self.tolerance = numbers(values)?,
            ["probe" | "relative", ..] => {
                Probe::parse(words, frame_size)?.check(&self.frame, self.tolerance)?;
            }
            ["texture", kind, unit, rest @ ..] => {
                self.textures.create(kind, unit, rest, self.requirements.is_es)?;
            }
            ["texparameter", target, name, value] => {
                self.textures.set_parameter(target, name, value)?
            }
            _ => return Err(format!("unknown command `{}`", words.join(" "))),
        }
        Ok(())
    }

    fn switch(&mut self, name: &str) -> Result<&mut bool, String> {
        if name == "GL_PROGRAM_POINT_SIZE" {
            return Ok(&mut self.state.program_point_size);
        }
        let plane = name.strip_prefix("GL_CLIP_PLANE").or(name.strip_prefix("GL_CLIP_DISTANCE"));
        let plane = plane.and_then(|digits| digits.parse::<usize>().ok());
        let switch = plane.and_then(|plane| self.state.clip_planes.get_mut(plane));
        switch.ok_or_else(|| format!("cannot switch `{name}`"))
    }

    fn set_patch_parameter(&mut self, words: &[&str]) -> Result<(), String> {
        match words {
            ["vertices", count] => match number(count)? {
                count @ 1..=MAX_PATCH_VERTICES => self.state.patch_vertices = count,
                _ => return Err(format!("a patch has 1 to {MAX_PATCH_VERTICES} vertices")),
            },
            ["default", "level", "outer", rest @ ..] => {
                self.state.default_levels.outer = numbers(rest)?
            }
            ["default", "level", "inner", rest @ ..] => {
                self.state.default_levels.inner = numbers(rest)?
            }
            _ => return Err(format!("unknown patch parameter `{}`", words.join(" "))),
        }
        Ok(())
    }

    fn set_uniform(&mut self, ty: &str, name: &str, words: &[&str]) -> Result<(), String> {
        let table = &self.interface.uniforms;
        let is_named = |sampler: &str| sampler == name || sampler.strip_suffix("[0]") == Some(name);
        if let Some(number) = table.samplers.iter().position(|sampler| is_named(&sampler.name)) {
            [self.sampler_units[number]] = numbers(words)?;
            return Ok(());
        }
        let (uniform, element) =
            uniforms::find(table, name).ok_or_else(|| format!("there is no uniform `{name}`"))?;
        let (scalar, columns, rows) =
            parse_type(ty).ok_or_else(|| format!("unknown type `{ty}`"))?;
        let is_bool = uniform.scalar == Scalar::Bool;
        let has_shape = (columns, rows) == (uniform.columns, uniform.rows);
        // A block is plain memory, so OpenGL checks no types there.
        if uniform.buffer == 0 && !(has_shape && (scalar == uniform.scalar || is_bool)) {
            return Err(format!("the uniform `{name}` is not of type {ty}"));
        }
        // As in piglit, values that are left out are zero.
        let words = words.iter().copied().chain(std::iter::repeat("0"));
        let values = words.take(usize::from(uniform.columns * uniform.rows)).map(|word| {
            let bits = bits(word, scalar)?;
            Ok(if is_bool { u32::from(scalar.to_float(bits) != 0.0) } else { bits })
        });
        let values = values.collect::<Result<Vec<_>, String>>()?;
        uniforms::store(&mut self.environment, uniform, element, values);
        Ok(())
    }

    fn draw(&mut self, words: &[&str]) -> Result<(), String> {
        let call = match words {
            ["arrays", "instanced", mode, rest @ ..] => {
                self.call(&self.vertex_data, named(TOPOLOGIES, mode)?, numbers(rest)?)?
            }
            ["arrays", mode, rest @ ..] => {
                let [first, count] = numbers(rest)?;
                self.call(&self.vertex_data, named(TOPOLOGIES, mode)?, [first, count, 1])?
            }
            _ => self.rectangle_call(words)?,
        };
        self.frame.draw(call).map_err(|error| error.to_string())
    }

    fn rectangle_call(&self, words: &[&str]) -> Result<DrawCall, String> {
        let is_option =
            |word: &&&str| ["instanced", "rect", "ortho", "patch", "tex"].contains(word);
        let (options, mut rest) = words.split_at(words.iter().take_while(is_option).count());
        if !options.contains(&"rect") {
            return Err(format!("unknown command `draw {}`", words.join(" ")));
        }
        let mut instances = 1;
        if options.contains(&"instanced") {
            [instances] = numbers(rest)?;
            rest = &rest[1..];
        }
        let mut position: [f32; 4] = numbers(rest)?;
        if options.contains(&"ortho") {
            let [width, height] = self.requirements.frame_size.map(|pixels| pixels as f32);
            let [x, y, w, h] = position;
            position = [
                2.0 * (x / width) - 1.0,
                2.0 * (y / height) - 1.0,
                2.0 * (w / width),
                2.0 * (h / height),
            ];
        }
        let texture = options.contains(&"tex").then(|| numbers(&rest[4..])).transpose()?;
        let corners = VertexData::rectangle(self.interface, position, texture);
        let topology =
            if options.contains(&"patch") { Topology::Patches } else { Topology::TriangleStrip };
        let mut call = self.call(&corners, topology, [0, 4, instances])?;
        call.state.patch_vertices = 4;
        Ok(call)
    }

    fn call(
        &self,
        data: &VertexData,
        topology: Topology,
        [first_vertex, count, instances]: [u32; 3],
    ) -> Result<DrawCall, String> {
        let end = u64::from(first_vertex) + u64::from(count);
        if end > i32::MAX as u64
            || u64::from(count.max(1)) * u64::from(instances.max(1)) > MAX_VERTICES as u64
        {
            return Err(format!("a draw takes at most {MAX_VERTICES} vertices"));
        }
        let vertices = (first_vertex..end as u32).map(|index| data.fetch(self.interface, index));
        let vertices = vertices.collect::<Result<_, _>>()?;
        let table = &self.interface.uniforms;
        let mut environment = self.environment.clone();
        uniforms::set_built_ins(
            &mut environment,
            table,
            self.requirements.frame_size,
            self.projection,
        );
        let units = table.samplers.iter().zip(&self.sampler_units);
        let textures = units
            .map(|(sampler, &unit)| {
                self.textures.bound(unit, sampler.ty, self.requirements.glsl_version)
            })
            .collect();
        let resources = Resources { environment, textures };
        Ok(DrawCall { topology, vertices, first_vertex, instances, state: self.state, resources })
    }
}

/// The scalar type, columns and rows of a GLSL type.
fn parse_type(name: &str) -> Option<(Scalar, u8, u8)> {
    let size = |digit: &str| digit.parse().ok().filter(|size| (2..=4).contains(size));
    if let Some(shape) = name.strip_prefix("mat") {
        let (columns, rows) = shape.split_once('x').unwrap_or((shape, shape));
        return Some((Scalar::Float, size(columns)?, size(rows)?));
    }
    let families = [
        ("float", "vec", Scalar::Float),
        ("int", "ivec", Scalar::Int),
        ("uint", "uvec", Scalar::Uint),
    ];
    families.into_iter().find_map(|(single, vector, scalar)| {
        let rows = if name == single { 1 } else { size(name.strip_prefix(vector)?)? };
        Some((scalar, 1, rows))
    })
}

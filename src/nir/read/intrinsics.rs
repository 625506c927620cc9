//! Intrinsics: loads, stores and the other instructions that reach outside the ALU.

use base::machine::local_memory::PatchParameter;
use base::machine::{Axis, Direction, Interpolation, Location, Port, Scalar, SystemValue};
use base::source::Stage;
use smallvec::SmallVec;

use super::declarations::{ALL_SCALARS, LOCATIONS, interpolation, location, rasteriser_input};
use super::header::MAX_SLOTS;
use super::operands::{Sources, starts_source};
use super::{Dialect, Reader};
use crate::notation::{PATCH_PARAMETERS, SCALARS, SYSTEM_VALUES, has_vertex_arrays, named};
use crate::{AluOp, Io, Mode, Op, Src};
use base::source::cursor::{Cursor, Parsed, at_most, integer, items, mask, require};

/// `r600_indirect_vertex_at_index` gives a vertex's index shifted left by this much. Any spacing of
/// the vertices in the ring would do.
const RING_VERTEX_SHIFT: i32 = 12;

/// Parses a type's name, such as `float32`, or its number in the older syntax.
pub fn scalar_type(text: &str) -> Scalar {
    let by_number = integer(text).map(|number| match number & 0x86 {
        2 => Scalar::Int,
        4 => Scalar::Uint,
        6 => Scalar::Bool,
        _ => Scalar::Float,
    });
    let by_name = SCALARS.iter().position(|name| text.starts_with(name)).map(|it| ALL_SCALARS[it]);
    by_number.or(by_name).unwrap_or(Scalar::Float)
}

/// The names of an intrinsic's constant arguments, which the older syntax gives by position.
fn positional_keys(intrinsic: &str) -> &'static [&'static str] {
    match intrinsic {
        "load_uniform" => &["base", "range", "dest_type"],
        "store_output" | "store_per_vertex_output" => {
            &["base", "wrmask", "component", "src_type", "io"]
        }
        "store_local_shared_r600" | "store_deref" => &["wrmask"],
        "emit_vertex" | "end_primitive" => &["stream_id"],
        "load_ubo_vec4" => &["access", "base", "component"],
        _ if intrinsic.starts_with("load_barycentric") => &["interp_mode"],
        _ => &["base", "component", "dest_type", "io"],
    }
}

pub struct Intrinsic<'a> {
    name: &'a str,
    srcs: Sources,
    indices: SmallVec<[(&'a str, &'a str); 8]>,
    /// The number of lanes in the result.
    width: u8,
}

impl Intrinsic<'_> {
    fn index(&self, key: &str) -> Option<&str> {
        self.indices.iter().find(|index| index.0 == key).map(|index| index.1)
    }

    fn number(&self, key: &str) -> Parsed<u32> {
        let text = self.index(key).unwrap_or("0");
        integer(text).ok_or_else(|| format!("`{key}` must be a number, not `{text:.40}`"))
    }

    fn scalar(&self) -> Scalar {
        self.index("dest_type").map_or(Scalar::Float, scalar_type)
    }

    fn mask(&self, value: Src) -> Parsed<u8> {
        let text = self.index("wrmask").ok_or("this store needs a `wrmask`")?;
        let mask = integer(text).map_or_else(|| mask(text).map(u32::from), Ok)?;
        require(mask != 0 && mask >> value.width() == 0, || {
            "`wrmask` names a missing lane".into()
        })?;
        Ok(mask as u8)
    }

    fn component(&self, width: u8) -> Parsed<u8> {
        Ok(at_most((4 - width).into(), "`component`", self.number("component")?)? as u8)
    }

    fn io(&self, width: u8) -> Parsed<Io> {
        let (location, slots) = match self.index("location") {
            Some(name) => (location(name)?, self.number("slots")?),
            None if self.index("io").is_none() => return Err("this needs `io location=...`".into()),
            None => (Location(self.number("io")? as u16 & 127), self.number("io")? >> 7 & 63),
        };
        let slots = at_most((LOCATIONS - location.0).into(), "`slots`", slots)?.max(1) as u16;
        Ok(Io { location, component: self.component(width)?, slots })
    }

    fn sources<const COUNT: usize>(&self) -> Parsed<[Src; COUNT]> {
        let (name, found) = (self.name, self.srcs.len());
        self.srcs[..].try_into().map_err(|_| format!("`{name}` takes {COUNT} sources, not {found}"))
    }
}

impl Reader<'_> {
    /// Parses an intrinsic. `width` is 0 if the text names no result.
    pub(super) fn intrinsic<'t>(
        &mut self,
        mut cursor: Cursor<'t>,
        width: u8,
    ) -> Parsed<Intrinsic<'t>> {
        let name = cursor.word();
        let mut intrinsic =
            Intrinsic { name, srcs: Sources::new(), indices: SmallVec::new(), width };
        while let Some(group) = cursor.group()? {
            if starts_source(Cursor(group)) {
                intrinsic.srcs = self.sources(group)?;
            } else if group.contains('=') {
                let words = group.split([',', ' ']);
                intrinsic.indices.extend(words.filter_map(|word| word.split_once('=')));
            } else {
                intrinsic.indices.extend(positional_keys(name).iter().copied().zip(items(group)));
            }
        }
        cursor.expect_end().map(|()| intrinsic)
    }

    fn only_in(&self, stages: &[Stage]) -> Parsed<()> {
        let stage = self.stage();
        require(stages.contains(&stage), || format!("a {} shader cannot do this", stage.name()))
    }

    fn scalars<const COUNT: usize>(&self, intrinsic: &Intrinsic) -> Parsed<[Src; COUNT]> {
        intrinsic.srcs.iter().try_for_each(|&src| self.scalar(src).map(drop))?;
        intrinsic.sources()
    }

    /// Emits an intrinsic that has a result.
    pub(super) fn load(&mut self, intrinsic: &Intrinsic) -> Parsed<Src> {
        let (name, width) = (intrinsic.name, intrinsic.width);
        if let Some(value) = named(SYSTEM_VALUES, name) {
            return self.system_value(value, 0, width);
        }
        if let Some(which) = named(PATCH_PARAMETERS, name) {
            let is_factors = which == PatchParameter::FactorBase;
            let stages = [Stage::TessControl, Stage::Vertex, Stage::TessEval];
            self.only_in(&stages[..if is_factors { 1 } else { 3 }])?;
            let is_scalar = is_factors || which == PatchParameter::Number;
            let width = if is_scalar { 1 } else { width };
            return Ok(self.builder.emit(Op::LoadPatchParameter(which), &[], Scalar::Int, width));
        }
        match name {
            "load_vertex_id_zero_base" => self.system_value(SystemValue::VertexId, 0, width),
            "load_tess_coord_xy" | "load_tess_coord_r600" => {
                self.system_value(SystemValue::TessCoord, 0, width)
            }
            "load_first_vertex" => Ok(self.builder.int(0)),
            "load_viewport_scale" | "load_viewport_offset" => {
                self.only_in(&[Stage::Vertex])?;
                self.builder.shader.interface.window_space_position |=
                    self.dialect != Dialect::Typed;
                let op = if name.ends_with("scale") {
                    Op::LoadViewportScale
                } else {
                    Op::LoadViewportOffset
                };
                Ok(self.builder.emit(op, &[], Scalar::Float, width.min(3)))
            }
            "ddx" | "ddx_coarse" | "ddx_fine" => {
                self.derivative(Axis::X, intrinsic.sources::<1>()?[0])
            }
            "ddy" | "ddy_coarse" | "ddy_fine" => {
                self.derivative(Axis::Y, intrinsic.sources::<1>()?[0])
            }
            "load_param" => self.load_param(intrinsic),
            "load_deref" => self.load_deref(intrinsic.sources::<1>()?[0]),
            "load_uniform" => self.load_uniform(intrinsic),
            "load_ubo_vec4" | "load_ubo_r600" => self.load_buffer(intrinsic),
            "load_local_shared_r600" => {
                self.only_in(&[Stage::TessControl, Stage::TessEval])?;
                let addresses = self.data(intrinsic.sources::<1>()?[0])?;
                let loaded = self.builder.emit(
                    Op::LoadShared,
                    &[addresses],
                    Scalar::Float,
                    addresses.width(),
                );
                self.untyped.insert(loaded.value);
                Ok(loaded)
            }
            "decl_reg" => self.declare_register(
                intrinsic.number("num_components")?,
                intrinsic.number("num_array_elems")?,
            ),
            "load_reg" | "load_reg_indirect" | "load_scratch" => {
                let address = self.register_address(intrinsic, &intrinsic.srcs)?;
                let loaded =
                    self.load_register(&self.element_at(intrinsic.number("base")?, &address))?;
                Ok(loaded.pick(0..width.min(loaded.width())))
            }
            _ => self.load_io(intrinsic),
        }
    }

    /// Emits an intrinsic that has no result.
    pub(super) fn effect(&mut self, intrinsic: &Intrinsic) -> Parsed<()> {
        let stored = || {
            intrinsic
                .srcs
                .first()
                .ok_or("this store needs a value".to_owned())
                .and_then(|&it| self.data(it))
        };
        let (op, srcs, stages): (_, Sources, &[Stage]) = match intrinsic.name {
            "terminate" | "discard" => (Op::Terminate, Sources::new(), &[Stage::Fragment]),
            "terminate_if" | "discard_if" => {
                (Op::TerminateIf, self.scalars::<1>(intrinsic)?[..].into(), &[Stage::Fragment])
            }
            name @ ("emit_vertex" | "end_primitive") => {
                at_most(0, "the stream", intrinsic.number("stream_id")?)?;
                let op = if name == "emit_vertex" { Op::EmitVertex } else { Op::EndPrimitive };
                (op, Sources::new(), &[Stage::Geometry])
            }
            "barrier" | "control_barrier" | "scoped_barrier" => {
                (Op::Barrier, Sources::new(), &[Stage::TessControl])
            }
            "store_deref" => return self.store_deref(intrinsic),
            "store_reg" | "store_reg_indirect" | "store_scratch" => {
                let value = stored()?;
                let address = self.register_address(intrinsic, &intrinsic.srcs[1..])?;
                let element = self.element_at(intrinsic.number("base")?, &address);
                return self.store_register(&element, value, intrinsic.mask(value)?);
            }
            "store_output" => {
                let (value, [_, offset]) = (stored()?, intrinsic.sources()?);
                let op = Op::StoreOutput {
                    io: intrinsic.io(value.width())?,
                    mask: intrinsic.mask(value)?,
                };
                (op, [value, self.scalar(offset)?][..].into(), &Stage::ALL)
            }
            "store_per_vertex_output" => {
                let (value, [_, vertex, offset]) = (stored()?, intrinsic.sources()?);
                let op = Op::StorePerVertexOutput {
                    io: intrinsic.io(value.width())?,
                    mask: intrinsic.mask(value)?,
                };
                (
                    op,
                    [value, self.scalar(vertex)?, self.scalar(offset)?][..].into(),
                    &[Stage::TessControl],
                )
            }
            "store_local_shared_r600" => {
                let (value, [_, address]) = (stored()?, intrinsic.sources()?);
                let mask = intrinsic.mask(value)?;
                require(matches!(mask >> mask.trailing_zeros(), 1 | 3), || {
                    "`wrmask` must have one lane, or two adjacent ones".into()
                })?;
                (
                    Op::StoreShared { mask },
                    [value, self.scalar(address)?][..].into(),
                    &[Stage::Vertex, Stage::TessControl],
                )
            }
            "store_tf_r600" => return self.store_factors(stored()?),
            name => {
                return Err(format!(
                    "`{name:.40}` is not an intrinsic without a result that Slotscope has"
                ));
            }
        };
        self.only_in(stages)?;
        self.builder.effect(op, &srcs);
        Ok(())
    }

    fn store_factors(&mut self, pairs: Src) -> Parsed<()> {
        self.only_in(&[Stage::TessControl])?;
        require(matches!(pairs.width(), 2 | 4), || {
            "expected one or two (address, level) pairs".into()
        })?;
        for first in (0..pairs.width()).step_by(2) {
            self.builder.effect(Op::StoreTessFactor, &[pairs.pick([first, first + 1])]);
        }
        Ok(())
    }

    /// The address of a register access: the register, and perhaps an index. Scratch memory is
    /// treated as one more array register.
    fn register_address(&self, intrinsic: &Intrinsic, srcs: &[Src]) -> Parsed<Sources> {
        let mut address = Sources::from_slice(srcs);
        if intrinsic.name.ends_with("scratch") {
            address.insert(0, self.function.scratch.ok_or("the header gives no `scratch` size")?);
        }
        let count = if intrinsic.name.ends_with("reg") { 1 } else { 2 };
        require(address.len() == count, || {
            format!("`{}` has the wrong number of sources", intrinsic.name)
        })?;
        Ok(address)
    }

    pub(super) fn derivative(&mut self, axis: Axis, src: Src) -> Parsed<Src> {
        self.only_in(&[Stage::Fragment])?;
        Ok(self.builder.emit(Op::Derivative(axis), &[self.data(src)?], Scalar::Float, src.width()))
    }

    fn load_param(&mut self, intrinsic: &Intrinsic) -> Parsed<Src> {
        let index = intrinsic.number("param_idx")?;
        require(index < self.parameters(), || format!("the function has no parameter {index}"))?;
        let pointee = intrinsic.index("pointee").map(|ty| self.known_type(ty)).transpose()?;
        let op = Op::LoadParam { index, pointee: pointee.map(|(ty, _)| ty) };
        let (scalar, width) =
            if pointee.is_some() { (Scalar::Uint, 1) } else { (Scalar::Float, intrinsic.width) };
        Ok(self.builder.emit(op, &[], scalar, width))
    }

    /// The width of what a deref refers to.
    fn deref_width(&self, deref: Src) -> Parsed<u8> {
        let shader = &*self.builder.shader;
        let shape = shader.pointee(deref.value).and_then(|ty| shader.types.shape(ty));
        Ok(shape.ok_or("expected the deref of a scalar or a vector")?.1)
    }

    fn load_deref(&mut self, deref: Src) -> Parsed<Src> {
        let width = self.deref_width(deref)?;
        let shader = &*self.builder.shader;
        let variable = shader.root_variable(deref.value).map(|var| &shader.variables[var]);
        let input = variable.filter(|variable| variable.mode == Mode::Input);
        match input.and_then(|it| rasteriser_input(shader.stage(), Location(it.location as u16))) {
            Some(value) => self.plain_system_value(value, 0, width),
            None => Ok(self.builder.load(deref)),
        }
    }

    fn store_deref(&mut self, intrinsic: &Intrinsic) -> Parsed<()> {
        let [deref, value] = intrinsic.sources()?;
        let width = self.deref_width(deref)?;
        require(self.data(value)?.width() == width, || {
            format!("the value must have {width} lanes")
        })?;
        let shader = &*self.builder.shader;
        let mode = shader.root_variable(deref.value).map(|var| shader.variables[var].mode);
        require(!matches!(mode, Some(Mode::Input | Mode::Uniform)), || {
            "this variable is read-only".into()
        })?;
        self.builder.store_masked(deref, value, intrinsic.mask(value)?);
        Ok(())
    }

    fn plain_system_value(&mut self, value: SystemValue, first: u8, width: u8) -> Parsed<Src> {
        self.only_in(match value {
            SystemValue::FragCoord
            | SystemValue::FrontFacing
            | SystemValue::PointCoord
            | SystemValue::LastColor => &[Stage::Fragment],
            SystemValue::VertexId | SystemValue::InstanceId => &[Stage::Vertex],
            SystemValue::PrimitiveId => &[Stage::TessControl, Stage::TessEval, Stage::Geometry],
            SystemValue::InvocationId => &[Stage::TessControl, Stage::Geometry],
            SystemValue::TessCoord => &[Stage::TessEval],
            SystemValue::PatchVerticesIn => &[Stage::TessControl, Stage::TessEval],
        })?;
        let (scalar, lanes) = value.shape();
        at_most(lanes.into(), "the number of lanes", (first + width).into())?;
        let lanes = if self.dialect == Dialect::Typed { first + width } else { lanes };
        let scalar = if self.dialect == Dialect::Floats { Scalar::Float } else { scalar };
        Ok(self
            .builder
            .emit(Op::LoadSystemValue(value), &[], scalar, lanes)
            .pick(first..first + width))
    }

    /// Loads a system value of lowered NIR. In Mesa's, the last lane of the fragment's position is
    /// clip w, and not its reciprocal.
    fn system_value(&mut self, value: SystemValue, first: u8, width: u8) -> Parsed<Src> {
        let loaded = self.plain_system_value(value, first, width)?;
        if value != SystemValue::FragCoord || self.dialect == Dialect::Typed || first + width < 4 {
            return Ok(loaded);
        }
        let mut lanes: Sources = (0..width - 1).map(|lane| loaded.lane(lane)).collect();
        lanes.push(self.builder.alu(AluOp::Frcp, &[loaded.lane(width - 1)]));
        Ok(self.builder.vector(&lanes))
    }

    fn load_io(&mut self, intrinsic: &Intrinsic) -> Parsed<Src> {
        let (name, width) = (intrinsic.name, intrinsic.width);
        let io = || intrinsic.io(width);
        let (op, srcs): (_, Sources) = match name {
            "load_input" => {
                return self.load_input(intrinsic, self.scalars::<1>(intrinsic)?[0], None);
            }
            "load_interpolated_input" => {
                let [pair, offset] = intrinsic.sources()?;
                let mode = self.function.barycentrics.get(&pair.value).copied();
                let mode = mode.ok_or("expected the result of `load_barycentric_pixel`")?;
                return self.load_input(intrinsic, self.scalar(offset)?, Some(mode));
            }
            name @ ("load_barycentric_pixel"
            | "load_barycentric_centroid"
            | "load_barycentric_sample") => {
                let mode = match intrinsic.index("interp_mode") {
                    Some("3") => Interpolation::NoPerspective,
                    Some(name) => interpolation(name),
                    None => Interpolation::Smooth,
                };
                let pair = self.builder.undef(Scalar::Float, 2);
                self.function
                    .barycentrics
                    .insert(pair.value, mode.with_centroid(name.ends_with("centroid")));
                return Ok(pair);
            }
            "r600_indirect_vertex_at_index" => {
                let ([vertex], shift) =
                    (self.scalars(intrinsic)?, self.builder.int(RING_VERTEX_SHIFT));
                return Ok(self.builder.alu(AluOp::Ishl, &[vertex, shift]));
            }
            "load_r600_per_vertex_input" => (
                Op::LoadPerVertexInput(io()?),
                self.ring_place(self.scalars::<1>(intrinsic)?[0], io()?),
            ),
            "load_per_vertex_input" => {
                (Op::LoadPerVertexInput(io()?), self.scalars::<2>(intrinsic)?[..].into())
            }
            "load_per_vertex_output" => {
                self.only_in(&[Stage::TessControl])?;
                (Op::LoadPerVertexOutput(io()?), self.scalars::<2>(intrinsic)?[..].into())
            }
            "load_output" => (Op::LoadOutput(io()?), self.scalars::<1>(intrinsic)?[..].into()),
            _ => {
                return Err(format!(
                    "`{name:.40}` is not an intrinsic with a result that Slotscope has"
                ));
            }
        };
        if !has_vertex_arrays(self.stage(), Direction::Input) && name != "load_output" {
            self.only_in(&[])?;
        }
        let loaded = self.builder.emit(op, &srcs, intrinsic.scalar(), width);
        // Mesa's linker labels everything that passes through a ring as a float, so the type is
        // inferred.
        if name == "load_r600_per_vertex_input" {
            self.untyped.insert(loaded.value);
        }
        Ok(loaded)
    }

    /// The vertex and the offset in slots that an address in the geometry ring stands for.
    fn ring_place(&mut self, address: Src, io: Io) -> Sources {
        let builder = &mut self.builder;
        let shift = builder.int(RING_VERTEX_SHIFT);
        let vertex = builder.alu(AluOp::Ushr, &[address, shift]);
        if io.slots == 1 {
            return [vertex, builder.int(0)][..].into();
        }
        let (mask, two) = (builder.int((1 << RING_VERTEX_SHIFT) - 1), builder.int(2));
        let words = builder.alu(AluOp::Iand, &[address, mask]);
        [vertex, builder.alu(AluOp::Ushr, &[words, two])][..].into()
    }

    fn load_input(
        &mut self,
        intrinsic: &Intrinsic,
        offset: Src,
        mode: Option<Interpolation>,
    ) -> Parsed<Src> {
        self.only_in(&[Stage::Vertex, Stage::TessEval, Stage::Fragment])?;
        let (stage, width) = (self.stage(), intrinsic.width);
        let mut io = intrinsic.io(width)?;
        // Lima finds a varying by `base`, so some of Mesa's passes leave its location at 0
        // unnoticed.
        if self.dialect == Dialect::Floats && stage == Stage::Fragment && io.location == Location(0)
        {
            let base = Some(intrinsic.number("base")?);
            let mut inputs = self.declared.list.iter().filter(|it| it.variable.mode == Mode::Input);
            let declared = inputs.find(|declaration| declaration.base == base);
            io.location = declared.map_or(io.location, |it| Location(it.variable.location as u16));
        }
        if let Some(value) = rasteriser_input(stage, io.location) {
            return self.system_value(value, io.component, width);
        }
        // NIR for r600 declares no inputs, so the kind of load says how an input is interpolated.
        let is_declared = self.declared.has_inputs;
        if stage == Stage::Fragment && self.dialect == Dialect::Integers && !is_declared {
            let interpolation = mode.unwrap_or(Interpolation::Flat);
            for location in (0..io.slots).map(|slot| io.location.plus(slot.into())) {
                let ports = (io.component..io.component + width).map(|lane| {
                    Port::unnamed(stage, Direction::Input, (location, lane), intrinsic.scalar())
                });
                self.builder
                    .shader
                    .interface
                    .inputs
                    .extend(ports.map(|it| Port { interpolation, ..it }));
            }
        }
        Ok(self.builder.emit(Op::LoadInput(io), &[offset], intrinsic.scalar(), width))
    }

    fn known_index(&self, src: Src) -> Option<u32> {
        let bits = self.builder.shader.constant(src)?;
        Some(if self.dialect == Dialect::Floats { f32::from_bits(bits) as u32 } else { bits })
    }

    /// The number of slots from `base` to the end of buffer 0. It is at least one.
    fn slots_from(&self, base: u32) -> u32 {
        self.builder.shader.interface.uniforms.buffer_slots[0].saturating_sub(base).max(1)
    }

    /// Loads lanes of slot `base + offset` of buffer 0. They have the type of the uniform there, if
    /// one is declared.
    fn emit_uniform(
        &mut self,
        slots: (u32, u32),
        offset: Src,
        (component, width): (u8, u8),
    ) -> Parsed<Src> {
        let (mut base, mut range, mut offset) = (slots.0, slots.1, offset);
        if let Some(known) = self.known_index(offset) {
            (base, range, offset) = (base.saturating_add(known), 1, self.builder.int(0));
        }
        self.extend_buffer(0, base.saturating_add(range))?;
        let uniforms = self.builder.shader.interface.uniforms.uniforms.iter();
        let slots = |it: &&base::machine::Uniform| it.elements.unwrap_or(1) * u32::from(it.columns);
        let mut covering = uniforms
            .filter(|it| it.offset / 4 <= base && base + range <= it.offset / 4 + slots(it));
        let declared = covering.next().map(|uniform| uniform.scalar);
        let stored = declared.unwrap_or(Scalar::Float);
        let scalar = if self.dialect == Dialect::Floats { Scalar::Float } else { stored };
        let loaded = self.builder.emit(
            Op::LoadUniform { base, range, component, stored },
            &[offset],
            scalar,
            width,
        );
        if declared.is_none() {
            self.untyped.insert(loaded.value);
        }
        Ok(loaded)
    }

    fn load_uniform(&mut self, intrinsic: &Intrinsic) -> Parsed<Src> {
        let ([offset], width) = (self.scalars(intrinsic)?, intrinsic.width);
        let base = at_most(4 * MAX_SLOTS, "`base`", intrinsic.number("base")?)?;
        let (range, component) = (intrinsic.number("range")?, intrinsic.component(width)?);
        if self.dialect == Dialect::Typed {
            self.extend_buffer(0, base.saturating_add(range.max(1)))?;
            let (stored, range) = (intrinsic.scalar(), range.max(1));
            return Ok(self.builder.emit(
                Op::LoadUniform { base, range, component, stored },
                &[offset],
                stored,
                width,
            ));
        }
        if self.dialect == Dialect::Floats && self.stage() == Stage::Vertex {
            return self.load_scalar_uniform(base, offset);
        }
        let range = if (1..=self.slots_from(base)).contains(&range) {
            range
        } else {
            self.slots_from(base)
        };
        self.emit_uniform((base, range), offset, (component, width))
    }

    /// Loads a uniform in a Lima vertex shader, where `base` and `offset` count scalars and not
    /// slots.
    fn load_scalar_uniform(&mut self, base: u32, offset: Src) -> Parsed<Src> {
        if let Some(known) = self.known_index(offset) {
            let (scalar, zero) = (base.saturating_add(known), self.builder.float(0.0));
            return self.emit_uniform((scalar / 4, 1), zero, (scalar as u8 % 4, 1));
        }
        let builder = &mut self.builder;
        let (first, quarter) = (builder.float((base % 4) as f32), builder.float(0.25));
        let scalars = builder.alu(AluOp::Fadd, &[offset, first]);
        let slots = builder.alu(AluOp::Fmul, &[scalars, quarter]);
        let (slot, fraction) =
            (builder.alu(AluOp::Ffloor, &[slots]), builder.alu(AluOp::Ffract, &[slots]));
        let vector = self.emit_uniform((base / 4, self.slots_from(base / 4)), slot, (0, 4))?;
        Ok((1..4).fold(vector.lane(0), |chosen, lane| {
            let threshold = self.builder.float(f32::from(lane) / 4.0);
            let reached = self.builder.alu(AluOp::Sge, &[fraction, threshold]);
            self.builder.alu(AluOp::Fcsel, &[reached, vector.lane(lane), chosen])
        }))
    }

    fn load_buffer(&mut self, intrinsic: &Intrinsic) -> Parsed<Src> {
        /// Mesa's text does not say how large a block is.
        const ASSUMED_BLOCK_SLOTS: u32 = 64;
        let ([buffer, slot], width) = (self.scalars(intrinsic)?, intrinsic.width);
        let (component, stored) = (intrinsic.component(width)?, intrinsic.scalar());
        at_most(0, "`base`", intrinsic.number("base")?)?;
        if self.dialect != Dialect::Typed {
            let slots =
                self.known_index(slot).map_or(ASSUMED_BLOCK_SLOTS, |it| it.saturating_add(1));
            match self.known_index(buffer) {
                Some(0) => {
                    return self.emit_uniform((0, self.slots_from(0)), slot, (component, width));
                }
                Some(buffer) => self.extend_buffer(buffer, slots)?,
                None => (1..self.header.buffers)
                    .try_for_each(|buffer| self.extend_buffer(buffer, slots))?,
            }
        }
        let loaded = self.builder.emit(
            Op::LoadUbo { component, stored, bounds: None },
            &[buffer, slot],
            stored,
            width,
        );
        self.untyped.insert(loaded.value);
        Ok(loaded)
    }
}

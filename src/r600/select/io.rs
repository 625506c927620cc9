//! Inputs and outputs of the vertex and fragment stages: preloads, interpolation and exports.

use std::collections::BTreeMap;

use base::machine::{
    Binding, Interpolation, Location, Scalar, SystemValue, fragment_result, varying,
};
use base::source::{Failure, Stage};
use base::trace::Origin;
use nir::{Op, Src, mask_lanes};
use rustc_hash::FxHashMap;

use super::primitives::RingCursor;
use super::{Lanes, Selector, each_lane, nesting_change};
use crate::ir::{Export, Inst, Kind, Operand, Source, Vector};
use crate::isa::{ExportKind, INTERPOLATION_SWIZZLE, Opcode, PARAMETERS};
use crate::sim::world::{Preload, fixed_preloads, state};

const ATTRIBUTES: usize = 32;
/// The number of the first attribute's register.
const FIRST_ATTRIBUTE: u32 = 1;
const RENDER_TARGETS: u32 = 8;

/// The value of each lane that is written, and the origin of the first store.
pub type Output = ([Option<Source>; 4], Origin);

#[derive(Default)]
pub struct Io {
    /// The inputs that are read, in order: a fragment shader's parameters, or the attributes.
    inputs: Vec<(Location, Interpolation)>,
    /// The values that have been interpolated, by parameter and half.
    interpolated: FxHashMap<(u8, u8), Lanes>,
    pub outputs: BTreeMap<Location, Output>,
    /// The position in the ring, if the outputs go to one.
    pub ring: Option<RingCursor>,
}

impl Selector<'_> {
    /// Numbers the inputs, and settles which registers the rasteriser fills.
    pub(super) fn bind_inputs(&mut self) -> Result<(), Failure> {
        if !matches!(self.shader.stage(), Stage::Vertex | Stage::Fragment) {
            return Ok(());
        }
        let ports = &self.shader.interface.inputs;
        self.io.inputs.extend(ports.iter().map(|port| (port.location, port.interpolation)));
        self.io.inputs.dedup_by_key(|input| input.0);
        let count = self.io.inputs.len();
        if self.shader.stage() == Stage::Vertex {
            self.program.numbers = self.program.numbers.max(FIRST_ATTRIBUTE + count as u32);
            return self.check_count(count, ATTRIBUTES, "attributes");
        }
        let reads = |value| self.shader.iter().any(|(_, it)| it.op == Op::LoadSystemValue(value));
        let (sprite, position, face) = (
            reads(SystemValue::PointCoord),
            reads(SystemValue::FragCoord),
            reads(SystemValue::FrontFacing),
        );
        let sprite_index = self.input_index(varying::POINT_COORD);
        if sprite {
            self.io
                .inputs
                .insert(sprite_index.into(), (varying::POINT_COORD, Interpolation::Smooth));
        }
        for port in ports {
            let (location, component, scalar) = (port.location, port.component, port.scalar);
            let slot = self.input_index(location).into();
            let binding = Binding { location, component, slot, lane: component, scalar };
            self.program.bindings.inputs.push(binding);
        }
        let modes = state::PAIRS
            .into_iter()
            .filter(|&(_, mode)| self.io.inputs.iter().any(|input| input.1 == mode));
        let modes: Vec<_> = modes.map(|(key, _)| key.to_owned()).zip(0..).collect();
        let pairs = modes.len().div_ceil(2) as u32;
        self.program.bindings.state.extend(modes);
        let settings = [
            (state::POINT_PARAMETER, sprite, sprite_index.into()),
            (state::POSITION_REGISTER, position, pairs),
            (state::FACE_REGISTER, face, pairs + u32::from(position)),
        ];
        for (key, _, value) in settings.into_iter().filter(|&(_, is_used, _)| is_used) {
            self.program.bindings.state.insert(key.into(), value);
        }
        self.check_count(count + usize::from(sprite), PARAMETERS as usize, "varyings")
    }

    fn check_count(&self, count: usize, limit: usize, what: &str) -> Result<(), Failure> {
        if count <= limit {
            return Ok(());
        }
        let message = format!("the shader has {count} vec4 of {what}; the chip allows {limit}");
        Err(self.refuse(message, "use fewer, or pack several into one vector"))
    }

    fn input_index(&self, location: Location) -> u8 {
        self.io.inputs.partition_point(|input| input.0 < location) as u8
    }

    fn state(&self, key: &str) -> u8 {
        self.program.bindings.state.get(key).map_or(0, |&value| value as u8)
    }

    /// Declares a preloaded value. Its register and channel are fixed by the hardware, unless it is
    /// an attribute, which the fetch shader can put anywhere. Mesa's always puts it in `number`.
    pub(super) fn preload(&mut self, preload: Preload, number: u32, channel: u8) -> Source {
        if let Some(&(value, ..)) = self.program.preloads.iter().find(|it| it.1 == preload) {
            return value.into();
        }
        let (value, origin) = (self.program.new_member(number, channel), self.new_origin());
        let info = &mut self.program[value];
        info.kind = Kind::Preloaded;
        if !matches!(preload, Preload::Attribute(..)) || self.shader.interface.is_like_mesa() {
            (info.pinned, info.register) = (true, Some(number as u8));
        }
        self.program.preloads.push((value, preload, origin));
        value.into()
    }

    /// A value that the hardware always puts in the same channel of R0 or R1 for this stage.
    pub(super) fn hardware_value(&mut self, preload: Preload) -> Source {
        let position = fixed_preloads(self.shader.stage()).iter().position(|&it| it == preload);
        position.map_or(Source::ZERO, |it| self.preload(preload, it as u32 / 4, it as u8 % 4))
    }

    pub(super) fn reaches_rasteriser_or_frame(&self) -> bool {
        let feeds_patches =
            matches!(self.shader.interface.next_stage, Some(Stage::TessControl | Stage::TessEval));
        !feeds_patches && self.shader.stage() != Stage::TessControl
    }

    pub(super) fn load_input(&mut self, io: nir::Io, width: u8) -> Lanes {
        let index = self.input_index(io.location);
        let Some(&(_, mode)) =
            self.io.inputs.get(usize::from(index)).filter(|it| it.0 == io.location)
        else {
            return [Source::ZERO; 4];
        };
        each_lane(width, |lane| {
            let channel = io.component + lane;
            if self.shader.stage() == Stage::Vertex {
                let number = FIRST_ATTRIBUTE + u32::from(index);
                self.preload(Preload::Attribute(io.location, channel), number, channel)
            } else if mode == Interpolation::Flat {
                self.emit(Opcode::InterpLoadP0, &[Operand::Parameter { index, channel }.into()])
            } else {
                self.interpolate(index, channel, mode)
            }
        })
    }

    fn interpolate(&mut self, index: u8, channel: u8, mode: Interpolation) -> Source {
        let half = channel / 2;
        if !self.io.interpolated.contains_key(&(index, half)) {
            let (key, _) =
                state::PAIRS.into_iter().find(|it| it.1 == mode).expect("the input is not flat");
            let pair = self.state(key);
            let [i, j] = [0, 1].map(|it| {
                self.preload(Preload::Barycentric(mode, it), (pair / 2).into(), 2 * (pair % 2) + it)
            });
            let sources = [0, 1, 2, 3].map(|channel| {
                [if channel % 2 == 0 { j } else { i }, Operand::Parameter { index, channel }.into()]
            });
            let op = if half == 0 { Opcode::InterpXy } else { Opcode::InterpZw };
            let lanes = self.emit_joined(op, sources, 0b11 << (2 * half));
            for alu in self.program.insts.last_mut().into_iter().flat_map(Inst::alus_mut) {
                alu.bank_swizzle = INTERPOLATION_SWIZZLE;
            }
            self.io.interpolated.insert((index, half), lanes);
        }
        self.io.interpolated[&(index, half)][usize::from(channel)]
    }

    /// Interpolates, ahead of the branch or loop at `start`, what is read inside it. All lanes of a
    /// quad then have the values, as derivatives need, and each is computed once.
    pub(super) fn interpolate_for_region(&mut self, start: usize) {
        let (shader, mut depth) = (self.shader, 0);
        for inst in shader.body[start..].iter().map(|&value| &shader[value]) {
            self.origin = inst.origin;
            match inst.op {
                Op::LoadInput(io) => _ = self.load_input(io, inst.width),
                Op::LoadSystemValue(SystemValue::PointCoord) => _ = self.point_coord(inst.width),
                op => depth += nesting_change(op),
            }
            if depth == 0 {
                break;
            }
        }
    }

    fn point_coord(&mut self, width: u8) -> Lanes {
        let index = self.state(state::POINT_PARAMETER);
        each_lane(width, |lane| self.interpolate(index, lane, Interpolation::Smooth))
    }

    pub(super) fn load_system_value(
        &mut self,
        value: SystemValue,
        width: u8,
    ) -> Result<Lanes, Failure> {
        Ok(match value {
            SystemValue::PointCoord => self.point_coord(width),
            SystemValue::FragCoord => each_lane(width, |lane| {
                let register = self.state(state::POSITION_REGISTER).into();
                let value = self.preload(Preload::Position(lane), register, lane);
                if lane == 3 { self.emit(Opcode::RecipIeee, &[value]) } else { value }
            }),
            SystemValue::FrontFacing => {
                let face = self.preload(Preload::Face, self.state(state::FACE_REGISTER).into(), 0);
                [self.emit(Opcode::SetGtDx10, &[face, Source::ZERO]); 4]
            }
            SystemValue::TessCoord => self.tess_coord(width),
            SystemValue::LastColor => {
                return Err(self.refuse(
                    "the chip has no framebuffer fetch",
                    "use blending, or sample a copy of the frame",
                ));
            }
            SystemValue::PatchVerticesIn => {
                return Err(Failure::internal("tessellation is not lowered"));
            }
            _ => [self.hardware_value(Preload::System(value)); 4],
        })
    }

    pub(super) fn store_output(&mut self, io: nir::Io, mask: u8, src: Src) {
        for lane in mask_lanes(mask) {
            if self.shader[self.shader.chase(src, lane).value].op != Op::Undef {
                let source = self.lane(src, lane);
                let output = self.io.outputs.entry(io.location).or_insert(([None; 4], self.origin));
                output.0[usize::from(io.component + lane)] = Some(source);
            }
        }
    }

    pub(super) fn export_outputs(&mut self) -> Result<(), Failure> {
        let mut targets: BTreeMap<(ExportKind, u32), Output> = BTreeMap::new();
        let outputs = std::mem::take(&mut self.io.outputs);
        let locations: Vec<_> = outputs.keys().copied().collect();
        let places = export_targets(self.shader.stage(), &locations);
        for ((&location, &(sources, origin)), &(kind, slot, first_lane)) in
            outputs.iter().zip(&places)
        {
            self.origin = origin;
            let target = targets.entry((kind, slot)).or_insert(([None; 4], origin));
            for component in (0..4 - first_lane).filter(|&it| sources[usize::from(it)].is_some()) {
                let (lane, mut ports) =
                    (first_lane + component, self.shader.interface.outputs.iter());
                let port =
                    ports.find(|port| (port.location, port.component) == (location, component));
                let scalar = port.map_or(Scalar::Float, |port| port.scalar);
                self.program.bindings.outputs.push(Binding {
                    location,
                    component,
                    slot,
                    lane,
                    scalar,
                });
                target.0[usize::from(lane)] = sources[usize::from(component)];
            }
            if kind == ExportKind::Pixel && slot != ExportKind::DEPTH_TARGET {
                self.check_count(slot as usize + 1, RENDER_TARGETS as usize, "colour outputs")?;
            }
        }
        let mut parameters = places.iter().filter(|place| place.0 == ExportKind::Parameter).count();
        // A position export never reaches the interpolator, so clip distances are parameters too.
        if self.shader.stage() != Stage::Fragment {
            for (_, &output) in
                outputs.iter().filter(|(it, _)| varying::interpolated_copy(**it).is_some())
            {
                targets.insert((ExportKind::Parameter, parameters as u32), output);
                parameters += 1;
            }
        }
        self.check_count(parameters, PARAMETERS as usize, "varyings")?;
        // The hardware waits for an export of each kind that its stage has. Depth is no colour.
        let has_colour = targets.keys().any(|&(_, target)| target < RENDER_TARGETS);
        let required: &[_] = match self.shader.stage() {
            Stage::Fragment if !has_colour => &[(ExportKind::Pixel, 0)],
            Stage::Fragment => &[],
            _ => &[(ExportKind::Position, ExportKind::POSITION_BASE), (ExportKind::Parameter, 0)],
        };
        for &key in required {
            targets.entry(key).or_insert_with(|| ([None; 4], self.context.origins.synthetic()));
        }
        for ((kind, target), (sources, origin)) in targets {
            self.origin = origin;
            let (source, origin): (Vector, _) = (self.gather(sources), self.new_origin());
            self.program.insts.push(Inst::Export(Export { kind, target, source, origin }));
        }
        Ok(())
    }
}

/// The kind, the target and the first lane of each of these outputs' exports.
pub fn export_targets(stage: Stage, locations: &[Location]) -> Vec<(ExportKind, u32, u8)> {
    let position = ExportKind::POSITION_BASE + 1 + u32::from(locations.iter().any(is_point_state));
    let mut free = Targets { parameter: 0, position };
    locations.iter().map(|&location| free.take(stage, location)).collect()
}

/// Whether the output goes in the second position vector.
fn is_point_state(location: &Location) -> bool {
    [varying::POINT_SIZE, varying::LAYER].contains(location)
}

/// The next export targets that are free.
struct Targets {
    parameter: u32,
    position: u32,
}

impl Targets {
    /// The target of an output, and the lane of its first component.
    fn take(&mut self, stage: Stage, location: Location) -> (ExportKind, u32, u8) {
        let next = |counter: &mut u32| std::mem::replace(counter, *counter + 1);
        if stage == Stage::Fragment {
            let target = match location {
                fragment_result::DEPTH => ExportKind::DEPTH_TARGET,
                _ => location.0.saturating_sub(fragment_result::DATA.0).into(),
            };
            return (ExportKind::Pixel, target, 0);
        }
        let clips = [varying::CLIP_DISTANCE, varying::CLIP_DISTANCE.plus(1)].contains(&location);
        match location {
            varying::POSITION => (ExportKind::Position, ExportKind::POSITION_BASE, 0),
            varying::POINT_SIZE => (ExportKind::Position, ExportKind::POSITION_BASE + 1, 0),
            varying::LAYER => (ExportKind::Position, ExportKind::POSITION_BASE + 1, 2),
            _ if clips => (ExportKind::Position, next(&mut self.position), 0),
            _ => (ExportKind::Parameter, next(&mut self.parameter), 0),
        }
    }
}

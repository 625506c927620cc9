//! Declares the entry point, which has a parameter for each input and returns a struct of the
//! outputs.

use std::sync::Arc;

use base::machine::{Direction, Interpolation, Location, Scalar, SystemValue, varying};
use base::source::Stage;
use base::trace::Origin;
use nir::Inst;
use view::Sort;

use super::{Translated, Translator, add_use, identifier, storable};
use crate::ir::io::Place;
use crate::ir::{
    Attributes, BuiltIn, Function, Member, NameSet, Op, Parameter, Space, Type, Value, Values,
};

/// A slot or system value that the shader touches.
struct Used {
    place: Place,
    scalar: Scalar,
    width: u8,
    origin: Origin,
}

/// The first of the eight clip distances that a slot holds, if it holds some.
fn first_clip_distance(location: Location) -> Option<u32> {
    location
        .0
        .checked_sub(varying::CLIP_DISTANCE.0)
        .filter(|&slot| slot < 2)
        .map(|it| 4 * u32::from(it))
}

impl Translator<'_> {
    fn places(&mut self, direction: Direction) -> Translated<Vec<Used>> {
        let mut places: Vec<Used> = Vec::new();
        for (_, inst) in self.shader.iter() {
            let (place, scalar, width) = match (inst.op, direction) {
                (nir::Op::LoadInput(io), Direction::Input) => {
                    (Place::Slot(io.location), inst.scalar, io.component + inst.width)
                }
                (nir::Op::LoadSystemValue(value), Direction::Input) => {
                    (Place::System(value), inst.scalar, inst.width)
                }
                (nir::Op::StoreOutput { io, mask }, Direction::Output) => {
                    let lanes = (u8::BITS - mask.leading_zeros()) as u8;
                    (
                        Place::Slot(io.location),
                        self.shader.scalar(inst.srcs[0]),
                        io.component + lanes,
                    )
                }
                _ => continue,
            };
            self.builder.origin = inst.origin;
            if inst.op.io().is_some_and(|(io, _)| io.slots > 1) {
                return Err(self.unsupported("a run-time index into inputs or outputs"));
            }
            match places.iter_mut().find(|used| used.place == place) {
                Some(used) => {
                    used.width = used.width.max(width);
                    used.origin = add_use(self.builder.origins, Some(used.origin), inst.origin);
                }
                None => places.push(Used { place, scalar, width, origin: inst.origin }),
            }
        }
        places.order_by_key(|used| match used.place {
            Place::Slot(location) => location.0,
            Place::System(_) => u16::MAX,
        });
        Ok(places)
    }

    /// The name, type and attributes of an input or output.
    fn describe(&mut self, used: &Used, direction: Direction) -> Translated<Member> {
        self.builder.origin = used.origin;
        let (interface, stage) = (&self.shader.interface, self.shader.stage());
        let mut attributes = Attributes::of(used.place, stage, direction)
            .filter(|it| it.place(interface, direction) == Some(used.place))
            .ok_or_else(|| self.unsupported("this input or output"))?;
        let ports =
            if direction == Direction::Input { &interface.inputs } else { &interface.outputs };
        let port = ports.iter().find(|port| Place::Slot(port.location) == used.place);
        let name = match (used.place, port) {
            (_, Some(port)) => identifier(&port.name),
            (Place::Slot(varying::POSITION), _) if stage == Stage::Vertex => "gl_Position".into(),
            (Place::Slot(location), _) => {
                identifier(&location.name(stage, direction).to_ascii_lowercase())
            }
            (Place::System(SystemValue::VertexId), _) => "gl_VertexID".into(),
            (Place::System(SystemValue::InstanceId), _) => "gl_InstanceID".into(),
            (Place::System(value), _) => format!("gl_{value:?}").into(),
        };
        let scalar = storable(port.map_or(used.scalar, |port| port.scalar));
        let is_varying = (stage == Stage::Vertex) == (direction == Direction::Output);
        if is_varying && attributes.location.is_some() {
            let declared = port.map_or(Interpolation::Smooth, |port| port.interpolation);
            attributes.interpolation =
                if scalar == Scalar::Float { declared } else { Interpolation::Flat };
        }
        attributes.invariant = attributes.built_in == Some(BuiltIn::Position)
            && stage == Stage::Vertex
            && self.shader.iter().any(|(_, inst)| inst.exact);
        let width = if is_varying || direction == Direction::Input { used.width.max(1) } else { 4 };
        let ty = attributes.built_in.map_or(Type::Vector(scalar, width), BuiltIn::ty);
        let origin = self.builder.origins.made_from(used.origin);
        Ok(Member { attributes, ..Member::new(name, ty, Some(origin)) })
    }

    /// Declares the entry point, and leaves the builder in its body.
    pub(super) fn declare_entry_point(&mut self, origin: Origin) -> Translated {
        let mut parameters = Vec::new();
        for used in self.places(Direction::Input)? {
            let input = self.describe(&used, Direction::Input)?;
            let value = self.builder.module.define(
                input.ty,
                Some(input.name),
                input.origin.unwrap_or(origin),
            );
            self.inputs.insert(used.place, value);
            parameters.push(Parameter { value, attributes: input.attributes });
        }
        let stage = self.shader.stage().name();
        let members = self.declare_outputs(origin)?;
        let module = &mut *self.builder.module;
        let result = match members.len() {
            0 => Type::Void,
            _ => module.types.declare_in_order(format!("{stage}_result"), members),
        };
        let (name, body) = (format!("{stage}_main").into(), module.new_block());
        let result_attributes = Attributes::default();
        let entry = Function { name, parameters, result, result_attributes, body, origin };
        module.order.push(module.functions.push(entry));
        self.builder.block = body;
        Ok(())
    }

    fn declare_outputs(&mut self, origin: Origin) -> Translated<Vec<Member>> {
        let mut places = self.places(Direction::Output)?;
        let position = Place::Slot(varying::POSITION);
        // Metal wants a position from every vertex function that gives anything.
        if self.shader.stage() == Stage::Vertex && places.iter().all(|used| used.place != position)
        {
            places.insert(0, Used { place: position, scalar: Scalar::Float, width: 4, origin });
        }
        let (mut members, mut names, mut clip_distances) = (Vec::new(), NameSet::default(), 0);
        for used in places {
            let Place::Slot(location) = used.place else { continue };
            let mut member = self.describe(&used, Direction::Output)?;
            member.name = names.claim(&member.name);
            let variable = self.builder.variable(Space::Private, member.ty, None);
            self.outputs.push((location, self.builder.named(variable, Some(member.name.clone()))));
            members.push(member);
            if let Some(first) = first_clip_distance(location) {
                clip_distances = first + u32::from(used.width);
            }
        }
        // A fragment function cannot read the built-in distances, so they are also varyings.
        if clip_distances > 0 && self.shader.stage() == Stage::Vertex {
            let ty = self.builder.module.types.array(Type::F32, clip_distances, None);
            let attributes =
                Attributes { built_in: Some(BuiltIn::ClipDistances), ..Attributes::default() };
            members.push(Member {
                attributes,
                ..Member::new(names.claim(&Arc::from("gl_ClipDistance")), ty, None)
            });
        }
        Ok(members)
    }

    pub(super) fn load_input(&mut self, place: Place, first: u8, inst: &Inst) -> Value {
        self.pick(self.inputs[&place], first..first + inst.width)
    }

    pub(super) fn return_outputs(&mut self) {
        let result = self.builder.module.entry().result;
        if result == Type::Void {
            return self.builder.effect(Op::Return, &[]);
        }
        let mut parts: Values = self.outputs.iter().map(|it| self.builder.load(it.1)).collect();
        if let Some(ty) = self.builder.module.types.part(result, parts.len() as u32) {
            let count = self.builder.module.types.parts(ty);
            let distance = |index: u32| {
                let holds = |it: &(Location, Value)| first_clip_distance(it.0) == Some(index & !3);
                match self.outputs.iter().position(holds) {
                    Some(slot) => self.pick(parts[slot], [index as u8 & 3].into_iter()),
                    None => self.builder.splat(Type::F32, 0),
                }
            };
            let distances: Values = (0..count).map(distance).collect();
            parts.push(self.builder.emit(Op::Construct, &distances, ty));
        }
        let outputs = self.builder.emit(Op::Construct, &parts, result);
        self.builder.effect(Op::Return, &[outputs]);
    }
}

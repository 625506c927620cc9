//! The attributes of an entry point's parameters and results, and the slots that they stand for.

use std::sync::Arc;

use base::machine::{
    Direction, Interface, Interpolation, Location, Scalar, SystemValue, attribute, fragment_result,
    varying,
};
use base::source::Stage;
use base::trace::Origin;

use super::{Module, Type, Types};

/// Attribute locations 0 to 15 are the shader's own, and those of the fixed function follow.
const ATTRIBUTE_LOCATIONS: u32 = 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub location: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub interpolation: Interpolation,
    pub invariant: bool,
    pub binding: Option<Binding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub group: u32,
    pub number: u32,
    /// The buffer's or sampler's number in the uniform table.
    pub resource: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Position,
    PointSize,
    ClipDistances,
    FragDepth,
    FrontFacing,
    PointCoord,
    PrimitiveIndex,
    VertexIndex,
    InstanceIndex,
    LastColor,
}

/// Each with its name in the IR and its attribute in Metal.
const BUILT_INS: [(BuiltIn, &str, &str); 10] = [
    (BuiltIn::Position, "position", "position"),
    (BuiltIn::PointSize, "__point_size", "point_size"),
    (BuiltIn::ClipDistances, "clip_distances", "clip_distance"),
    (BuiltIn::FragDepth, "frag_depth", "depth(any)"),
    (BuiltIn::FrontFacing, "front_facing", "front_facing"),
    (BuiltIn::PointCoord, "__point_coord", "point_coord"),
    (BuiltIn::PrimitiveIndex, "primitive_index", "primitive_id"),
    (BuiltIn::VertexIndex, "vertex_index", "vertex_id"),
    (BuiltIn::InstanceIndex, "instance_index", "instance_id"),
    (BuiltIn::LastColor, "__last_color", "color(0)"),
];

impl BuiltIn {
    pub fn name(self) -> &'static str {
        BUILT_INS[self as usize].1
    }

    pub fn metal_name(self) -> &'static str {
        BUILT_INS[self as usize].2
    }

    pub fn all() -> impl Iterator<Item = BuiltIn> {
        BUILT_INS.iter().map(|row| row.0)
    }

    pub fn from_name(name: &str) -> Option<BuiltIn> {
        Self::all().find(|built_in| built_in.name() == name)
    }

    /// Its type. For the clip distances, this is the type of one element.
    pub fn ty(self) -> Type {
        match self {
            BuiltIn::Position | BuiltIn::LastColor => Type::Vector(Scalar::Float, 4),
            BuiltIn::PointCoord => Type::Vector(Scalar::Float, 2),
            BuiltIn::PointSize | BuiltIn::ClipDistances | BuiltIn::FragDepth => Type::F32,
            BuiltIn::FrontFacing => Type::BOOL,
            BuiltIn::PrimitiveIndex | BuiltIn::VertexIndex | BuiltIn::InstanceIndex => Type::U32,
        }
    }

    /// Where a thread holds the built-in, or `None` if the stage has no such input or output.
    pub fn place(self, stage: Stage, direction: Direction) -> Option<Place> {
        use Direction::*;
        use Place::*;
        use Stage::*;
        Some(match (self, stage, direction) {
            (BuiltIn::VertexIndex, Vertex, Input) => System(SystemValue::VertexId),
            (BuiltIn::InstanceIndex, Vertex, Input) => System(SystemValue::InstanceId),
            (BuiltIn::Position, Vertex, Output) => Slot(varying::POSITION),
            (BuiltIn::PointSize, Vertex, Output) => Slot(varying::POINT_SIZE),
            (BuiltIn::ClipDistances, Vertex, Output) => Slot(varying::CLIP_DISTANCE),
            (BuiltIn::Position, Fragment, Input) => System(SystemValue::FragCoord),
            (BuiltIn::FrontFacing, Fragment, Input) => System(SystemValue::FrontFacing),
            (BuiltIn::PointCoord, Fragment, Input) => System(SystemValue::PointCoord),
            (BuiltIn::PrimitiveIndex, Fragment, Input) => Slot(varying::PRIMITIVE_ID),
            (BuiltIn::LastColor, Fragment, Input) => System(SystemValue::LastColor),
            (BuiltIn::FragDepth, Fragment, Output) => Slot(fragment_result::DEPTH),
            _ => return None,
        })
    }
}

/// Where a thread holds an input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Slot(Location),
    System(SystemValue),
}

/// Returns the first slot for user-defined variables, and the number of `@location`s. The
/// fixed-function slots below the first wrap around to the highest locations.
fn numbering(stage: Stage, direction: Direction) -> (u32, u32) {
    match (stage, direction) {
        (Stage::Vertex, Direction::Input) => (attribute::GENERIC.0.into(), ATTRIBUTE_LOCATIONS),
        (Stage::Fragment, Direction::Output) => (fragment_result::DATA.0.into(), 12),
        _ => (varying::GENERIC.0.into(), varying::PATCH.0.into()),
    }
}

impl Attributes {
    pub fn of(place: Place, stage: Stage, direction: Direction) -> Option<Attributes> {
        let built_in = BuiltIn::all()
            .find(|&it| it != BuiltIn::ClipDistances && it.place(stage, direction) == Some(place));
        let (first, count) = numbering(stage, direction);
        let location = match place {
            _ if built_in.is_some() => None,
            Place::Slot(fragment_result::COLOR)
                if (stage, direction) == (Stage::Fragment, Direction::Output) =>
            {
                Some(0)
            }
            Place::Slot(Location(slot)) if u32::from(slot) < count => {
                Some((u32::from(slot) + count - first) % count)
            }
            _ => return None,
        };
        Some(Attributes { location, built_in, ..Attributes::default() })
    }

    pub fn place(&self, interface: &Interface, direction: Direction) -> Option<Place> {
        let stage = interface.stage;
        if let Some(built_in) = self.built_in {
            return built_in.place(stage, direction);
        }
        let (first, count) = numbering(stage, direction);
        let is_colour = (stage, direction) == (Stage::Fragment, Direction::Output);
        let limit = if is_colour { count - first } else { count };
        let location = self.location.filter(|&location| location < limit)?;
        if is_colour && interface.outputs.iter().any(|it| it.location == fragment_result::COLOR) {
            return Some(Place::Slot(fragment_result::COLOR));
        }
        Some(Place::Slot(Location(((location + first) % count) as u16)))
    }
}

/// One input, output or resource of the entry point: a parameter, the result, or a member of either.
#[derive(Clone, Debug)]
pub struct InterfaceVariable {
    pub name: Arc<str>,
    pub ty: Type,
    pub attributes: Attributes,
    pub origin: Option<Origin>,
    /// Its index in the struct that holds it, if one does.
    pub member: Option<u32>,
}

impl InterfaceVariable {
    /// Expands a struct into its members. Anything else stands for itself.
    fn flatten(self, types: &Types) -> Vec<InterfaceVariable> {
        if !matches!(self.ty, Type::Struct(_) | Type::Void) {
            return vec![self];
        }
        let members = types.members(self.ty).iter().zip(0..);
        let io_variable = |(member, index): (&super::Member, u32)| InterfaceVariable {
            name: member.name.clone(),
            ty: member.ty,
            attributes: member.attributes,
            origin: member.origin,
            member: Some(index),
        };
        members.map(io_variable).collect()
    }
}

impl Module {
    /// What one parameter of the entry point receives.
    pub fn inputs_of(&self, parameter: &super::Parameter) -> Vec<InterfaceVariable> {
        let super::ValueData { ty, ref name, origin, .. } = self[parameter.value];
        let name = name.clone().unwrap_or_else(|| format!("in{}", parameter.value.as_u32()).into());
        InterfaceVariable { name, ty, attributes: parameter.attributes, origin, member: None }
            .flatten(&self.types)
    }

    pub fn inputs(&self) -> impl Iterator<Item = InterfaceVariable> + '_ {
        self.entry().parameters.iter().flat_map(|parameter| self.inputs_of(parameter))
    }

    pub fn outputs(&self) -> Vec<InterfaceVariable> {
        let entry = self.entry();
        let (ty, attributes, origin) = (entry.result, entry.result_attributes, Some(entry.origin));
        InterfaceVariable { name: "result".into(), ty, attributes, origin, member: None }
            .flatten(&self.types)
    }
}

//! Types, and the `decl_var` lines.

use std::sync::OnceLock;

use base::machine::{
    Direction, Interpolation, Location, SamplerType, Scalar, SystemValue, TRUE, varying,
};
use base::source::{Stage, limits};
use rustc_hash::FxHashMap;

use super::header::MAX_SLOTS;
use super::{Dialect, Reader};
use crate::notation::{INTERPOLATIONS, PRECISIONS, has_vertex_arrays};
use crate::types::vector_name;
use crate::{Member, Mode, Precision, Type, TypeId, Var, Variable};
use base::source::cursor::{Cursor, Parsed, at_most, integer, items, lanes, require};

pub const ALL_SCALARS: [Scalar; 4] = [Scalar::Float, Scalar::Int, Scalar::Uint, Scalar::Bool];
/// One more than the highest location.
pub const LOCATIONS: u16 = 1024;
/// The location from which Mesa's fragment shaders read `gl_FrontFacing`.
pub const FACE: Location = Location(24);

pub struct Declaration {
    pub variable: Variable,
    /// The variable in the shader, which is created when an instruction first names it.
    pub var: Option<Var>,
    /// The variable's type is a struct that the text names but does not define, as in Mesa's dumps.
    pub is_opaque: bool,
    /// The variable is a member of a uniform block. Its `location` then counts bytes, and its
    /// `first_sampler` is the block's number.
    pub in_block: bool,
    pub row_major: bool,
    /// The components of its slot that an input or output occupies.
    pub components: Vec<u8>,
    /// The driver's number for an input or output.
    pub base: Option<u32>,
    pub initial: Option<Vec<u32>>,
    /// The text has not given the variable a slot.
    pub is_unplaced: bool,
}

#[derive(Default)]
pub struct Declared {
    pub list: Vec<Declaration>,
    pub has_inputs: bool,
    by_name: FxHashMap<String, usize>,
    /// The structs by name, each with the depth to which it nests.
    structs: FxHashMap<String, (TypeId, usize)>,
    /// The samplers that texture instructions name by number.
    pub samplers: Vec<Option<SamplerType>>,
    /// The number of slots that loads can address in each buffer.
    pub buffer_slots: Vec<u32>,
    /// The total slots of all variables and registers.
    slots: u32,
}

impl Declared {
    /// Counts memory that an invocation needs, and refuses it past the limit.
    pub fn reserve(&mut self, slots: u32) -> Parsed<()> {
        self.slots += at_most(MAX_SLOTS, "the number of vectors", slots)?;
        at_most(16 * MAX_SLOTS, "the number of vectors in all variables", self.slots).map(drop)
    }
}

/// Parses a location, which is a name such as `VARYING_SLOT_VAR0` or a number.
pub fn location(name: &str) -> Parsed<Location> {
    static NAMES: OnceLock<FxHashMap<String, Location>> = OnceLock::new();
    let names = NAMES.get_or_init(|| {
        let families = [
            (Stage::Vertex, Direction::Input),
            (Stage::Vertex, Direction::Output),
            (Stage::Fragment, Direction::Output),
        ];
        let named = (0..LOCATIONS).map(Location).flat_map(|location| {
            families.map(|(stage, direction)| (location.name(stage, direction), location))
        });
        let others = [("VARYING_SLOT_FACE", FACE), ("VARYING_SLOT_PNTC", varying::POINT_COORD)];
        named.chain(others.map(|(name, location)| (name.to_owned(), location))).collect()
    });
    let numbered = || name.parse().ok().filter(|&number| number < LOCATIONS).map(Location);
    let found = names.get(name).copied().or_else(numbered);
    found.ok_or_else(|| format!("`{name:.40}` is not a location that Slotscope has"))
}

/// The system value that Mesa reads as an input at this location, although no earlier stage writes
/// it.
pub fn rasteriser_input(stage: Stage, location: Location) -> Option<SystemValue> {
    match location {
        _ if stage != Stage::Fragment => None,
        varying::POSITION => Some(SystemValue::FragCoord),
        FACE => Some(SystemValue::FrontFacing),
        varying::POINT_COORD => Some(SystemValue::PointCoord),
        _ => None,
    }
}

pub fn interpolation(name: &str) -> Interpolation {
    let modes = [Interpolation::Smooth, Interpolation::NoPerspective, Interpolation::Flat];
    let mode = INTERPOLATIONS.iter().position(|it| name.strip_prefix("INTERP_MODE_") == Some(it));
    modes[mode.unwrap_or(0)]
}

fn initial_values(text: &str, scalar: Scalar) -> Parsed<Vec<u32>> {
    let words = text.split(['{', '}', ',']).map(str::trim).filter(|it| !matches!(*it, "" | "null"));
    let value = |word: &str| match word {
        "true" => Some(TRUE),
        "false" => Some(0),
        _ if scalar == Scalar::Float && !word.starts_with("0x") => {
            word.parse().ok().map(f32::to_bits)
        }
        _ => integer(word),
    };
    words.map(|word| value(word).ok_or_else(|| Cursor(word).expected("a number"))).collect()
}

impl Reader<'_> {
    /// Parses a type, and returns it with the depth to which it nests. Returns `None` for a struct
    /// that the text does not define.
    fn optional_type(&mut self, text: &str) -> Parsed<Option<(TypeId, usize)>> {
        let mut parts = text.split('[');
        let Some((mut ty, mut depth)) = self.element_type(parts.next().unwrap_or(text)) else {
            return Ok(None);
        };
        let types = &mut self.builder.shader.types;
        for length in parts.rev() {
            let length = Cursor(length).number().unwrap_or(1).max(1);
            (ty, depth) = (types.intern(Type::Array { element: ty, length }), depth + 1);
            at_most(limits::NESTING as u32, "the depth of this type", depth as u32)?;
            let size = types.slots(ty).saturating_add(types.samplers(ty));
            at_most(MAX_SLOTS, "the size of this type in vectors", size)?;
        }
        Ok(Some((ty, depth)))
    }

    pub(super) fn known_type(&mut self, text: &str) -> Parsed<(TypeId, usize)> {
        self.optional_type(text)?.ok_or_else(|| format!("the type `{text:.40}` is not defined"))
    }

    fn element_type(&mut self, name: &str) -> Option<(TypeId, usize)> {
        if let Some(&known) = self.declared.structs.get(name) {
            return Some(known);
        }
        let types = &mut self.builder.shader.types;
        let size = |digit: &str| digit.parse::<u8>().ok().filter(|it| (2..=4).contains(it));
        let ty = if let Some(sampler) = SamplerType::from_name(name) {
            Type::Sampler(sampler)
        } else if let Some(shape) = name.strip_prefix("mat") {
            let (columns, rows) = shape.split_once('x').unwrap_or((shape, shape));
            let column = types.vector(Scalar::Float, size(rows)?);
            Type::Matrix { column, columns: size(columns)?.into() }
        } else {
            let width = name.split_once("vec").map_or(Some(1), |(_, digit)| size(digit))?;
            let scalar = ALL_SCALARS.into_iter().find(|&it| vector_name(it, width) == name)?;
            Type::Vector { scalar, width }
        };
        Some((types.intern(ty), 0))
    }

    /// Reads the definition of a struct: `Name { type member; ... }`.
    pub(super) fn declare_struct(&mut self, mut cursor: Cursor) -> Parsed<()> {
        let name = cursor.name().to_owned();
        cursor.expect("{")?;
        let (mut members, mut depth) = (Vec::new(), 0);
        while !cursor.eat("}") {
            let (ty, member_depth) = self.known_type(cursor.name())?;
            members.push(Member { name: cursor.word().to_owned(), ty });
            cursor.expect(";")?;
            depth = depth.max(member_depth + 1);
        }
        require(!members.is_empty(), || "a struct needs a member".into())?;
        at_most(limits::NESTING as u32, "the depth of this type", depth as u32)?;
        let types = &mut self.builder.shader.types;
        let ty = types.intern(Type::Struct { name: name.clone(), members });
        let size = types.slots(ty).saturating_add(types.samplers(ty));
        at_most(MAX_SLOTS, "the size of this type in vectors", size)?;
        self.declared.structs.insert(name, (ty, depth));
        Ok(())
    }

    pub(super) fn declare_variable(&mut self, cursor: Cursor) -> Parsed<()> {
        let (text, initial) = match cursor.rest().split_once(" = ") {
            Some((text, initial)) => (text, Some(initial)),
            None => (cursor.rest(), None),
        };
        let (text, place) = text.split_once(" (").map_or((text, None), |(a, b)| (a, Some(b)));
        let words: Vec<_> = text.split_whitespace().collect();
        let [qualifiers @ .., type_name, name] = &words[..] else {
            return Err("expected a type and a name".into());
        };
        let has = |qualifier| qualifiers.contains(&qualifier);
        let mode = if has("shader_in") {
            Mode::Input
        } else if has("shader_out") {
            Mode::Output
        } else if has("uniform") || has("ubo") || has("constant") {
            Mode::Uniform
        } else {
            Mode::Temporary
        };
        let ty = self.optional_type(type_name)?.map(|(ty, _)| ty);
        let (stage, types) = (self.stage(), &mut self.builder.shader.types);
        let mut variable = Variable::new(*name, ty.unwrap_or(types.vector(Scalar::Float, 4)), mode);
        let precisions = [Precision::Low, Precision::Medium, Precision::High];
        variable.precision = PRECISIONS.into_iter().position(has).map(|it| precisions[it]);
        variable.interpolation =
            qualifiers.iter().map(|it| interpolation(it)).max().unwrap_or(Interpolation::Smooth);
        variable.interpolation = variable.interpolation.with_centroid(has("centroid"));
        variable.invariant = has("invariant");
        let element = types.elements(variable.ty).map(|(element, _)| element);
        let direction = if mode == Mode::Input { Direction::Input } else { Direction::Output };
        variable.per_vertex = matches!(mode, Mode::Input | Mode::Output)
            && has_vertex_arrays(stage, direction)
            && matches!(types[variable.ty], Type::Array { .. })
            && !has("patch");
        let scalar = types.shape(element.unwrap_or(variable.ty)).map_or(Scalar::Float, |it| it.0);
        let mut declaration = Declaration {
            variable,
            var: None,
            is_opaque: ty.is_none(),
            in_block: has("ubo"),
            row_major: has("row_major"),
            components: Vec::new(),
            base: None,
            initial: initial.map(|text| initial_values(text, scalar)).transpose()?,
            is_unplaced: true,
        };
        if let Some(place) = place {
            self.place(&mut declaration, place)?;
        }
        self.add_declaration(declaration)
    }

    /// Reads the end of a declaration: `location, slot, binding)`, and perhaps `compact`.
    fn place(&self, declaration: &mut Declaration, text: &str) -> Parsed<()> {
        let (inside, after) = text.split_once(')').ok_or("a `(` is never closed")?;
        let [name, slot, binding] = items(inside).collect::<Vec<_>>()[..] else {
            return Err("expected (location, slot, binding)".into());
        };
        let variable = &mut declaration.variable;
        if matches!(variable.mode, Mode::Uniform | Mode::Temporary) {
            variable.location = at_most(16 * MAX_SLOTS, "the slot", Cursor(slot).number()?)?;
            variable.first_sampler =
                at_most(LOCATIONS.into(), "the binding", Cursor(binding).number()?)?;
            declaration.is_unplaced = name == "~0" && self.dialect != Dialect::Typed;
            return Ok(());
        }
        let (name, letters) = name.split_once('.').unwrap_or((name, "xyzw"));
        declaration.components = lanes(letters)?;
        declaration.base = integer(slot);
        declaration.is_unplaced = matches!(name, "UNKNOWN" | "~0");
        if !declaration.is_unplaced {
            variable.location = location(name)?.0.into();
        }
        let types = &self.builder.shader.types;
        variable.compact = after.contains("compact") && types.elements(variable.ty).is_some();
        let mut innermost = variable.ty;
        while let Some((element, _)) = types.elements(innermost) {
            innermost = element;
        }
        require(!variable.compact || matches!(types.shape(innermost), Some((_, 1))), || {
            "only an array of scalars can be `compact`".into()
        })
    }

    fn add_declaration(&mut self, declaration: Declaration) -> Parsed<()> {
        let (variable, declared) = (&declaration.variable, &mut self.declared);
        let types = &self.builder.shader.types;
        let earlier = declared.by_name.get(&*variable.name).map(|&it| &declared.list[it].variable);
        // A global is declared again in each function that uses it.
        if variable.mode == Mode::Temporary && earlier == Some(variable) {
            return Ok(());
        }
        if matches!(variable.mode, Mode::Input | Mode::Output) {
            let slots = types.slots(variable.type_of_one_vertex(types));
            at_most(LOCATIONS.into(), "the last location", variable.location + slots)?;
        }
        require(variable.mode == Mode::Uniform || types.samplers(variable.ty) == 0, || {
            "only a uniform can hold a sampler".into()
        })?;
        declared.has_inputs |= variable.mode == Mode::Input;
        declared.reserve(types.slots(variable.ty) + types.samplers(variable.ty))?;
        if !declaration.in_block {
            declared.by_name.insert(variable.name.to_string(), declared.list.len());
        }
        declared.list.push(declaration);
        Ok(())
    }

    /// The variable that a `deref_var` names.
    pub(super) fn variable(&mut self, name: &str) -> Parsed<Var> {
        let index = self.declared.by_name.get(name);
        let index = *index.ok_or_else(|| format!("no `decl_var` declares `{name:.40}`"))?;
        let declaration = &mut self.declared.list[index];
        require(!declaration.is_opaque, || {
            format!(
                "the type of `{name}` is not defined; add `struct: Name {{ type member; }}` above"
            )
        })?;
        let variable = &declaration.variable;
        require(variable.mode == Mode::Uniform || declaration.initial.is_none(), || {
            format!("`{name}` has an initialiser; write it with `store_deref` instead")
        })?;
        let variables = &mut self.builder.shader.variables;
        Ok(*declaration.var.get_or_insert_with(|| variables.push(variable.clone())))
    }
}

//! Translates optimised NIR to one entry point, whose uniforms, samplers and outputs are
//! module-scope variables.
//!
//! NIR's values are bits, while the IR's have types. Each value keeps the type in which it was
//! computed, and [`Translator::typed`] reinterprets it where a use asks for another.

mod alu;
mod control;
mod entry_point;
mod texture;
mod uniforms;

use std::sync::Arc;

use base::machine::{Axis, Location, Scalar, TRUE};
use base::source::{Diagnostic, Failure};
use base::trace::{Context, Origin, Origins, PassInfo};
use cranelift_entity::SecondaryMap;
use nir::{Src, Structure, Swizzle, follows_jump, mask_lanes};
use rustc_hash::FxHashMap;

use crate::ir::io::Place;
use crate::ir::{Builder, Module, Op, Operation, Space, Type, Value};

pub const NIR_TO_TINT: PassInfo = PassInfo::required(
    "nir_to_tint",
    "Translates NIR to a Tint-style IR, with typed values and module-scope variables.",
);

type Translated<T = ()> = Result<T, Diagnostic>;

pub fn translate(shader: &nir::Shader, context: &mut Context) -> Result<Module, Failure> {
    let mut module = Module::new(shader.interface.clone());
    let (origin, block) = (context.origins.synthetic(), module.root);
    let mut translator = Translator {
        shader,
        structure: Structure::new(shader, &shader.body),
        builder: Builder { module: &mut module, origins: &mut context.origins, block, origin },
        values: SecondaryMap::new(),
        regions: Vec::new(),
        buffers: Vec::new(),
        samplers: FxHashMap::default(),
        inputs: FxHashMap::default(),
        outputs: Vec::new(),
    };
    translator.declare_buffers()?;
    translator.declare_samplers();
    translator.declare_entry_point(origin)?;
    (0..shader.body.len()).try_for_each(|position| translator.instruction(position))?;
    if !follows_jump(shader, &shader.body, shader.body.len()) {
        translator.builder.origin = origin;
        translator.return_outputs();
    }
    Ok(module)
}

struct Translator<'a> {
    shader: &'a nir::Shader,
    structure: Structure,
    builder: Builder<'a>,
    values: SecondaryMap<nir::Value, Option<Value>>,
    regions: Vec<control::Region>,
    /// The buffers, indexed by their number in the uniform table.
    buffers: Vec<Option<uniforms::Buffer>>,
    samplers: FxHashMap<u32, Value>,
    inputs: FxHashMap<Place, Value>,
    /// The variable of each output, in the order of the result's members.
    outputs: Vec<(Location, Value)>,
}

/// Turns a GLSL path such as `lights[1].colour` into one identifier, `lights_1_colour`.
fn identifier(path: &str) -> Arc<str> {
    let words = path.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.starts_with(|letter: char| !letter.is_ascii_digit()) {
        name
    } else {
        format!("v{name}")
    }
    .into()
}

/// Booleans are stored as integers.
fn storable(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Uint } else { scalar }
}

/// Merges one more use into a declaration's origin, so that selecting either highlights the other.
fn add_use(origins: &mut Origins, declaration: Option<Origin>, user: Origin) -> Origin {
    declaration.map_or(user, |declaration| origins.merge(declaration, user))
}

impl Translator<'_> {
    fn unsupported(&self, what: impl std::fmt::Display) -> Diagnostic {
        let span = self.builder.origins.span(self.builder.origin);
        Diagnostic::error(span, format!("the Metal target cannot express {what}"))
    }

    /// Merges into `uses` the GLSL declarations of a uniform, and of the variable that contains it.
    fn with_declarations(&mut self, path: &str, uses: Origin) -> Origin {
        let declarations = &self.shader.interface.uniforms.declarations;
        let ends = path.match_indices(['.', '[']).map(|(end, _)| end).chain([path.len()]);
        let spans = ends.filter_map(|end| declarations.get(&path[..end])).flatten();
        spans.fold(uses, |uses, &span| {
            let declaration = self.builder.origins.source(span);
            self.builder.origins.merge(declaration, uses)
        })
    }

    /// A source in the type in which it was computed.
    fn as_computed(&mut self, src: Src) -> Value {
        let inst = &self.shader[src.value];
        let value = match (self.values[src.value], inst.op) {
            (Some(value), _) => value,
            // A negation is emitted at each use, so that a sum can become a subtraction instead.
            (None, nir::Op::Alu(_)) => {
                let operand = self.typed(inst.srcs[0].through(src.swizzle), Scalar::Float);
                let user = std::mem::replace(&mut self.builder.origin, inst.origin);
                let negated = self.builder.compute(Operation::Negation, &[operand]);
                self.builder.origin = user;
                return negated;
            }
            (None, nir::Op::Const(bits)) => self.builder.vector(inst.scalar, &bits),
            (None, _) => self.builder.vector(inst.scalar, &[0; 4]),
        };
        self.pick(value, src.swizzle.lanes())
    }

    /// Picks lanes of a value. A lane beyond its width is never used, so the last lane stands in
    /// for it.
    fn pick(&mut self, value: Value, lanes: impl Iterator<Item = u8>) -> Value {
        let last = self.builder.ty(value).width().saturating_sub(1);
        self.builder.swizzle(value, Swizzle::new(lanes.map(|lane| lane.min(last))))
    }

    fn typed(&mut self, src: Src, scalar: Scalar) -> Value {
        let value = self.as_computed(src);
        self.reinterpret(value, scalar)
    }

    fn reinterpret(&mut self, value: Value, scalar: Scalar) -> Value {
        let builder = &mut self.builder;
        let ty = builder.ty(value);
        let is_literal = builder.module.lanes(value).is_some();
        match (ty.scalar().unwrap_or(scalar), scalar) {
            (from, to) if from == to => value,
            _ if is_literal => builder.bitcast(value, scalar),
            (Scalar::Bool, _) => {
                let [zeros, ones] =
                    [0, TRUE].map(|it| builder.splat(ty.with_scalar(Scalar::Uint), it));
                let mask = builder.compute(Operation::Select, &[zeros, ones, value]);
                self.reinterpret(mask, scalar)
            }
            (Scalar::Float, Scalar::Bool) => {
                let bits = builder.bitcast(value, Scalar::Uint);
                builder.convert(bits, scalar)
            }
            (Scalar::Float, _) | (_, Scalar::Float) => builder.bitcast(value, scalar),
            _ => builder.convert(value, scalar),
        }
    }

    /// `base` plus a run-time offset.
    fn index(&mut self, base: u32, offset: Option<Src>) -> Value {
        let constant = offset.map_or(Some(0), |offset| self.shader.constant(offset));
        match (offset, constant) {
            (Some(offset), None) => {
                let offset = self.typed(offset, Scalar::Uint);
                let addend = self.builder.index(base);
                if base == 0 {
                    offset
                } else {
                    self.builder.compute(Operation::Add, &[offset, addend])
                }
            }
            _ => self.builder.index(base.wrapping_add(constant.unwrap_or(0))),
        }
    }

    /// A pointer to an element of an array or a column of a matrix. Any other pointer is returned
    /// unchanged.
    fn element(&mut self, pointer: Value, base: u32, offset: Option<Src>) -> Value {
        let types = &self.builder.module.types;
        let whole = types.pointee(self.builder.ty(pointer)).map(|(_, ty)| ty);
        let Some(length) = whole.filter(|ty| ty.width() == 0).map(|ty| types.parts(ty)) else {
            return pointer;
        };
        let mut index = self.index(base, offset);
        if self.builder.module.constant(index).is_some_and(|index| index >= length) {
            index = self.builder.index(length - 1);
        }
        self.builder.access(pointer, &[index])
    }

    /// Lane `j` of `stored` goes to lane `first + j` of the vector, if the mask has it.
    fn store_lanes(&mut self, pointer: Value, stored: Src, first: u8, mask: u8) {
        let pointee = self.builder.module.types.pointee(self.builder.ty(pointer));
        let Some((_, Type::Vector(scalar, width))) = pointee else { return };
        // NIR text may write lanes that a scalar output lacks.
        let every_lane = (1 << width) - 1;
        let mask = mask & every_lane >> first;
        if mask << first == every_lane {
            let value = self.typed(stored.pick(0..width), scalar);
            return self.builder.effect(Op::Store, &[pointer, value]);
        }
        for lane in mask_lanes(mask) {
            let value = self.typed(stored.lane(lane), scalar);
            let index = self.builder.index((first + lane).into());
            self.builder.effect(Op::StoreVectorElement, &[pointer, index, value]);
        }
    }

    fn register(&mut self, base: u32, address: &[Src]) -> Translated<Value> {
        let variable =
            self.values[address[0].value].ok_or_else(|| self.unsupported("this register"))?;
        Ok(self.element(variable, base, address.get(1).copied()))
    }

    fn instruction(&mut self, position: usize) -> Translated {
        let value = self.shader.body[position];
        let inst = &self.shader[value];
        self.builder.origin = inst.origin;
        let result = match inst.op {
            nir::Op::Const(_) | nir::Op::Undef | nir::Op::Phi => return Ok(()),
            nir::Op::Alu(nir::AluOp::Fneg) if self.values[inst.srcs[0].value].is_some() => {
                return Ok(());
            }
            nir::Op::Alu(op) => self.alu(op, inst)?,
            nir::Op::Tex(tex) => self.texture(tex, inst)?,
            nir::Op::LoadUniform { .. } | nir::Op::LoadUbo { .. } => self.load_uniform(inst)?,
            nir::Op::LoadInput(io) => self.load_input(Place::Slot(io.location), io.component, inst),
            nir::Op::LoadSystemValue(value) => self.load_input(Place::System(value), 0, inst),
            nir::Op::Derivative(axis) => {
                let operand = self.typed(inst.srcs[0], Scalar::Float);
                let operation = if axis == Axis::X { Operation::Dpdx } else { Operation::Dpdy };
                self.builder.compute(operation, &[operand])
            }
            nir::Op::DeclReg { lanes, elements } => {
                // An array of structs keeps members of every type in one register.
                let element = Type::Vector(storable(inst.scalar), lanes);
                let ty = self.builder.module.types.array(element, elements.max(1), None);
                self.builder.variable(Space::Function, ty, None)
            }
            nir::Op::LoadReg { base } => {
                let pointer = self.register(base, &inst.srcs)?;
                self.builder.load(pointer)
            }
            _ => return self.effect(inst, position),
        };
        self.values[value] = Some(result);
        Ok(())
    }

    fn effect(&mut self, inst: &nir::Inst, position: usize) -> Translated {
        match inst.op {
            nir::Op::StoreOutput { io, mask } => {
                if let Some(&(_, pointer)) = self.outputs.iter().find(|it| it.0 == io.location) {
                    self.store_lanes(pointer, inst.srcs[0], io.component, mask);
                }
            }
            nir::Op::StoreReg { base, mask } => {
                let pointer = self.register(base, &inst.srcs[1..])?;
                self.store_lanes(pointer, inst.srcs[0], 0, mask);
            }
            _ => return self.control(inst, position),
        }
        Ok(())
    }
}

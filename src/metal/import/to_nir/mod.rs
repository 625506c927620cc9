//! Translates the IR to NIR with variables, as a front end would emit it.
//!
//! Calls are inlined on the way, and composites are taken apart, so what each pointer and handle
//! refers to is known at every use.

mod control;
mod entry_point;
mod memory;
mod texture;

use std::sync::Arc;

use base::machine::Scalar;
use base::source::{Diagnostic, Failure};
use base::trace::{Context, PassInfo};
use cranelift_entity::SecondaryMap;
use nir::{AluOp, Mode, Src, Swizzle, Var, Variable};
use smallvec::SmallVec;

use crate::ir::meaning::{self, AluBuilder};
use crate::ir::{Inst, Module, Op, Operation, Type, Value, ValueKind};
use crate::passes::VALUES_TO_VARIABLES;

pub const TINT_TO_NIR: PassInfo =
    PassInfo::required("tint_to_nir", "Translates Tint's IR to NIR, and inlines its calls.");

pub fn to_nir(module: &Module, context: &mut Context) -> Result<nir::Shader, Failure> {
    let mut module = module.clone();
    (VALUES_TO_VARIABLES.run)(&mut module, context)?;
    let mut interface = module.interface.clone();
    (interface.inputs, interface.outputs) = (Vec::new(), Vec::new());
    let mut shader = nir::Shader::new(interface);
    let code = shader.types.vector(Scalar::Int, 1);
    let pending_jump = shader.variables.push(Variable::new("jump", code, Mode::Temporary));
    let mut translator = Translator {
        module: &module,
        builder: nir::Builder::new(&mut shader, &mut context.origins, module.entry().origin),
        items: SecondaryMap::new(),
        regions: Vec::new(),
        pending_jump,
        depth: 0,
        steps: 0,
    };
    translator.entry_point()?;
    translator.builder.finish();
    Ok(shader)
}

type Translated<T = ()> = Result<T, Diagnostic>;

/// The translation of one value.
#[derive(Clone, Default)]
enum Item {
    #[default]
    Nothing,
    Vector(Src),
    Composite(Arc<[Item]>),
    /// The deref of a temporary.
    Memory(Src),
    /// An address in a buffer: `offset` bytes, plus the run-time value `added` times `grain` bytes.
    Buffer {
        number: u32,
        offset: u32,
        added: Option<Src>,
        grain: u32,
    },
    Texture(Var),
}

struct Translator<'a> {
    module: &'a Module,
    builder: nir::Builder<'a>,
    items: SecondaryMap<Value, Item>,
    regions: Vec<control::Region>,
    /// The variable that records which jump is in progress while inner loops are being left.
    pending_jump: Var,
    depth: usize,
    steps: usize,
}

impl AluBuilder for nir::Builder<'_> {
    type Vector = Src;

    fn alu(&mut self, op: AluOp, operands: &[Src]) -> Src {
        nir::Builder::alu(self, op, operands)
    }

    fn constant(&mut self, scalar: Scalar, bits: u32) -> Src {
        nir::Builder::constant(self, scalar, &[bits])
    }

    fn pick(&mut self, vector: Src, lanes: Swizzle) -> Src {
        vector.through(lanes)
    }
}

impl Item {
    fn composite(parts: impl IntoIterator<Item = Item>) -> Item {
        Item::Composite(parts.into_iter().collect())
    }

    /// A vector by itself, or the columns of a matrix.
    fn columns(&self) -> SmallVec<[Src; 4]> {
        match self {
            Item::Vector(vector) => [*vector].into_iter().collect(),
            Item::Composite(parts) => parts.iter().flat_map(Item::columns).collect(),
            _ => SmallVec::new(),
        }
    }
}

impl Translator<'_> {
    fn unsupported(&self, what: impl std::fmt::Display) -> Diagnostic {
        let span = self.builder.origins.span(self.builder.origin);
        Diagnostic::error(span, format!("{what} cannot be translated to NIR"))
    }

    fn item(&mut self, value: Value) -> Item {
        let (module, ty) = (self.module, self.module.ty(value));
        match (&module[value].kind, ty) {
            (ValueKind::Lanes(lanes), Type::Vector(scalar, width)) => {
                Item::Vector(self.builder.constant(scalar, &lanes[..usize::from(width)]))
            }
            (ValueKind::Composite(parts), _) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.item(part)).collect();
                Item::composite(parts.into_iter().cycle().take(module.types.parts(ty) as usize))
            }
            _ => self.items[value].clone(),
        }
    }

    /// A value that is a scalar or a vector.
    fn vector(&mut self, value: Value) -> Src {
        let ty = self.module.ty(value);
        match self.item(value) {
            Item::Vector(vector) => vector,
            _ => self.builder.undef(ty.scalar().unwrap_or(Scalar::Uint), ty.width()),
        }
    }

    fn zero(&mut self, ty: Type) -> Item {
        let types = &self.module.types;
        match ty {
            Type::Vector(scalar, _) | Type::Packed(scalar) => {
                Item::Vector(self.builder.constant(scalar, &[0; 4][..usize::from(ty.width())]))
            }
            Type::Array { element, length, .. } => {
                Item::composite(std::iter::repeat_n(self.zero(types[element]), length as usize))
            }
            Type::Matrix { .. } | Type::Struct(_) => {
                Item::composite(types.part_types(ty).map(|part| self.zero(part)))
            }
            _ => Item::Nothing,
        }
    }

    /// Translates any instruction that has a result, except a call.
    fn evaluate(&mut self, inst: &Inst) -> Translated<Item> {
        let (module, operands) = (self.module, inst.operands.as_slice());
        let ty = module.ty(inst.results[0]);
        let vector = match inst.op {
            Op::Let => return Ok(self.item(operands[0])),
            Op::Var(binding) => {
                return Ok(self.variable(inst.results[0], binding, operands.first()));
            }
            Op::Access => return Ok(self.access(operands[0], &operands[1..])),
            Op::Load => return Ok(self.load(operands[0])),
            Op::Compute(operation) => return Ok(self.compute(operation, operands, ty)),
            Op::Construct => return Ok(self.construct(operands, ty)),
            Op::LoadVectorElement => {
                let (loaded, index) = (self.load(operands[0]), self.vector(operands[1]));
                return Ok(self.choose(&loaded, index));
            }
            Op::Texture(call) => {
                self.texture(call, operands, ty).ok_or_else(|| self.unsupported("this texture"))?
            }
            Op::Swizzle(swizzle) => self.vector(operands[0]).through(swizzle),
            Op::Bitcast => {
                let operand = self.vector(operands[0]);
                self.builder.bitcast(operand, ty.scalar().unwrap_or(Scalar::Uint))
            }
            _ => {
                let operand = self.vector(operands[0]);
                meaning::convert(&mut self.builder, operand, module.ty(operands[0]), ty)
            }
        };
        Ok(Item::Vector(vector))
    }

    fn construct(&mut self, parts: &[Value], ty: Type) -> Item {
        if parts.is_empty() {
            return self.zero(ty);
        }
        if ty.width() == 0 {
            let module = self.module;
            return Item::composite(parts.iter().zip(module.types.part_types(ty)).map(
                |(&part, ty)| {
                    if module.is_absent(part) { self.zero(ty) } else { self.item(part) }
                },
            ));
        }
        let vectors = parts.iter().map(|&part| self.vector(part));
        let lanes: Vec<_> =
            vectors.flat_map(|it| (0..it.width()).map(move |lane| it.lane(lane))).collect();
        Item::Vector(self.builder.vector(&lanes).broadcast(ty.width()))
    }

    fn compute(&mut self, operation: Operation, operands: &[Value], ty: Type) -> Item {
        let module = self.module;
        if operands.iter().all(|&operand| module.ty(operand).width() > 0) {
            let vectors: SmallVec<[Src; 3]> = operands.iter().map(|&it| self.vector(it)).collect();
            return Item::Vector(match operation.derivative_axis() {
                Some(axis) => self.builder.emit(
                    nir::Op::Derivative(axis),
                    &vectors,
                    Scalar::Float,
                    ty.width(),
                ),
                None => {
                    meaning::compute(&mut self.builder, operation, module.ty(operands[0]), &vectors)
                }
            });
        }
        let matrices: Vec<_> =
            operands.iter().map(|&it| (module.ty(it), self.item(it).columns())).collect();
        let columns = meaning::compute_matrices(&mut self.builder, operation, &matrices);
        match ty {
            Type::Matrix { .. } => Item::composite(columns.into_iter().map(Item::Vector)),
            _ => Item::Vector(columns[0]),
        }
    }
}

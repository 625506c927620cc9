//! Appends instructions to a block, and rebuilds a module instruction by instruction.

use std::sync::Arc;

use base::machine::Scalar;
use base::trace::{Origin, Origins};
use nir::Swizzle;
use smallvec::SmallVec;

use super::{BlockId, Inst, Module, Op, Operation, Space, Type, Value, ValueKind, Values};

pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub origins: &'a mut Origins,
    pub block: BlockId,
    /// Each new instruction gets an origin of its own, made from this one.
    pub origin: Origin,
}

/// Offers each instruction to `replace`, which either emits what takes its place and returns true,
/// or leaves it. Returns whether any was replaced.
pub fn rewrite(
    module: &mut Module,
    origins: &mut Origins,
    mut replace: impl FnMut(&mut Builder, &Inst) -> bool,
) -> bool {
    let mut changed = false;
    for block in module.all_blocks() {
        let insts = std::mem::take(&mut module[block].insts);
        module[block].insts.reserve(insts.len());
        for inst in insts {
            if replace(&mut Builder { module, origins, block, origin: inst.origin }, &inst) {
                changed = true;
            } else {
                module[block].insts.push(inst);
            }
        }
    }
    changed
}

impl Builder<'_> {
    pub fn ty(&self, value: Value) -> Type {
        self.module.ty(value)
    }

    pub fn push(&mut self, inst: Inst) {
        self.module[self.block].insts.push(inst);
    }

    /// Emits an instruction that defines existing values, so that their uses need not change.
    pub fn emit_into(&mut self, op: Op, operands: &[Value], results: &[Value]) {
        let origin = self.origins.made_from(self.origin);
        for &result in results {
            self.module[result].origin = Some(origin);
        }
        let (operands, results) = (Values::from_slice(operands), Values::from_slice(results));
        self.push(Inst { op, operands, results, origin });
    }

    pub fn effect(&mut self, op: Op, operands: &[Value]) {
        self.emit_into(op, operands, &[]);
    }

    pub fn emit(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        let result = self.module.define(ty, None, self.origin);
        self.emit_into(op, operands, &[result]);
        result
    }

    /// Makes the last instruction define `result` in place of its own.
    pub fn finish_as(&mut self, result: Value) {
        if let Some(inst) = self.module.blocks[self.block].insts.last_mut() {
            inst.results[0] = result;
            self.module.values[result].origin = Some(inst.origin);
        }
    }

    pub fn named(&mut self, value: Value, name: Option<Arc<str>>) -> Value {
        self.module[value].name = name;
        value
    }

    /// Emits an operation. Operands that do not suit it give a `void` result, which the validator
    /// reports.
    pub fn compute(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let types: SmallVec<[Type; 3]> = operands.iter().map(|&it| self.ty(it)).collect();
        let ty = operation.result_type(&types).unwrap_or(Type::Void);
        self.emit(Op::Compute(operation), operands, ty)
    }

    pub fn vector(&mut self, scalar: Scalar, lanes: &[u32]) -> Value {
        let mut bits = [0; 4];
        bits[..lanes.len()].copy_from_slice(lanes);
        self.module.literal(Type::Vector(scalar, lanes.len() as u8), ValueKind::Lanes(bits))
    }

    /// A literal scalar or vector with the same bits in every lane.
    pub fn splat(&mut self, ty: Type, bits: u32) -> Value {
        self.vector(ty.scalar().unwrap_or(Scalar::Uint), &[bits; 4][..usize::from(ty.width())])
    }

    pub fn index(&mut self, index: u32) -> Value {
        self.splat(Type::U32, index)
    }

    /// Repeats a scalar to `width` lanes. A vector is returned unchanged.
    pub fn widen(&mut self, value: Value, width: u8) -> Value {
        match (self.ty(value), self.module.constant(value)) {
            (Type::Vector(scalar, 1), Some(bits)) => self.splat(Type::Vector(scalar, width), bits),
            (Type::Vector(scalar, 1), None) if width > 1 => {
                self.emit(Op::Construct, &[value], Type::Vector(scalar, width))
            }
            _ => value,
        }
    }

    pub fn swizzle(&mut self, value: Value, swizzle: Swizzle) -> Value {
        let ty = self.ty(value);
        let scalar = ty.scalar().unwrap_or(Scalar::Float);
        if let Some(lanes) = self.module.lanes(value) {
            let lanes: SmallVec<[u32; 4]> =
                swizzle.lanes().map(|it| lanes[usize::from(it)]).collect();
            self.vector(scalar, &lanes)
        } else if swizzle == Swizzle::identity(ty.width()) {
            value
        } else if ty.width() == 1 {
            self.widen(value, swizzle.width())
        } else {
            self.emit(Op::Swizzle(swizzle), &[value], Type::Vector(scalar, swizzle.width()))
        }
    }

    /// The same bits with lanes of another numeric type.
    pub fn bitcast(&mut self, value: Value, scalar: Scalar) -> Value {
        let ty = self.ty(value).with_scalar(scalar);
        match self.module[value].kind {
            _ if ty == self.ty(value) => value,
            ValueKind::Lanes(lanes) => self.module.literal(ty, ValueKind::Lanes(lanes)),
            _ => self.emit(Op::Bitcast, &[value], ty),
        }
    }

    pub fn convert(&mut self, value: Value, scalar: Scalar) -> Value {
        let ty = self.ty(value).with_scalar(scalar);
        if ty == self.ty(value) { value } else { self.emit(Op::Convert, &[value], ty) }
    }

    pub fn variable(&mut self, space: Space, ty: Type, initial: Option<Value>) -> Value {
        let pointer = self.module.types.pointer(space, ty);
        self.emit(Op::Var(None), initial.as_slice(), pointer)
    }

    /// A part of a composite, or a pointer to a part of what a pointer refers to.
    pub fn access(&mut self, base: Value, indices: &[Value]) -> Value {
        let pointee = self.module.types.pointee(self.ty(base));
        let whole = pointee.map_or(self.ty(base), |(_, ty)| ty);
        let part = indices.iter().try_fold(whole, |ty, &index| self.module.indexed_type(ty, index));
        let part = part.unwrap_or(Type::Void);
        let ty = pointee.map_or(part, |(space, _)| self.module.types.pointer(space, part));
        let operands: Values = [base].into_iter().chain(indices.iter().copied()).collect();
        self.emit(Op::Access, &operands, ty)
    }

    pub fn part(&mut self, base: Value, index: u32) -> Value {
        let index = self.index(index);
        self.access(base, &[index])
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        let ty = self.module.types.pointee(self.ty(pointer)).map_or(Type::Void, |(_, ty)| ty);
        self.emit(Op::Load, &[pointer], ty)
    }
}

//! Executes the instructions that move and compute data.
//!
//! A pointer is a buffer's number and a byte in it, or for a variable the index of a slot. One that
//! is out of range is poison: it loads poison, and a store through it is dropped. The perturbed model
//! reports such a store instead, since WGSL allows several outcomes.

use base::machine::{Environment, Fault, NumberModel, POISON, Scalar, Vec4};
use nir::{AluOp, Swizzle};
use smallvec::SmallVec;

use super::Machine;
use crate::ir::meaning::{self, AluBuilder, Columns};
use crate::ir::{Binding, Inst, Op, Operation, Space, Type, Value};

const ZERO: Vec4 = [Some(0); 4];

pub fn pointer(buffer: u32, offset: u32) -> Vec4 {
    [Some(buffer), Some(offset), None, None]
}

/// A pointer to the start of a buffer, or a handle.
pub fn resource(binding: Option<Binding>) -> Vec4 {
    binding.map_or(POISON, |binding| pointer(binding.resource, 0))
}

/// Evaluates operations directly. A vector is its lanes and its width.
struct Evaluator<'a> {
    model: NumberModel,
    environment: &'a Environment,
}

/// A pointer or an index is poison, or out of range.
struct BadAddress;

impl AluBuilder for Evaluator<'_> {
    type Vector = (Vec4, u8);

    fn alu(&mut self, op: AluOp, operands: &[Self::Vector]) -> Self::Vector {
        let mut sources = [POISON; 4];
        let mut width = 1;
        for (source, &(lanes, count)) in sources.iter_mut().zip(operands) {
            *source = if count == 1 { [lanes[0]; 4] } else { lanes };
            width = width.max(count);
        }
        let width = op.output_width().unwrap_or(width);
        (
            op.evaluate_legally(&sources[..operands.len()], width, self.model, self.environment),
            width,
        )
    }

    fn constant(&mut self, _: Scalar, bits: u32) -> Self::Vector {
        ([Some(bits); 4], 1)
    }

    fn pick(&mut self, (lanes, _): Self::Vector, swizzle: Swizzle) -> Self::Vector {
        ([0, 1, 2, 3].map(|index| lanes[usize::from(swizzle.lane(index))]), swizzle.width())
    }
}

impl<'a> Machine<'a> {
    fn evaluator(&self) -> Evaluator<'a> {
        Evaluator { model: self.program.model, environment: self.environment }
    }

    fn is_perturbed(&self) -> bool {
        matches!(self.program.model, NumberModel::Perturbed { .. })
    }

    fn vector(&self, value: Value) -> (Vec4, u8) {
        (self.get(value), self.program.module.ty(value).width())
    }

    pub(super) fn move_or_compute(&mut self, inst: &Inst) -> Result<(), Fault> {
        let (module, operands) = (self.program.module, inst.operands.as_slice());
        let Some(&result) = inst.results.first() else { return self.store(inst) };
        let destination = self.program.slots(result);
        match inst.op {
            Op::Var(None) => self.initialise(result, operands.first().copied()),
            Op::Let | Op::Bitcast => self.copy(operands[0], destination.start),
            Op::Compute(operation) => self.compute(operation, operands, destination.start),
            Op::Construct => self.construct(operands, result),
            Op::Swizzle(swizzle) => {
                self.set(result, self.evaluator().pick(self.vector(operands[0]), swizzle).0);
            }
            Op::Convert => {
                let (from, to) = (module.ty(operands[0]), module.ty(result));
                self.set(
                    result,
                    meaning::convert(&mut self.evaluator(), self.vector(operands[0]), from, to).0,
                );
            }
            Op::Access if self.access(operands, result).is_err() => {
                self.slots[destination].fill(POISON)
            }
            Op::Load if self.load(operands[0], destination.start).is_err() => {
                self.slots[destination].fill(POISON)
            }
            Op::LoadVectorElement => {
                let lanes =
                    self.load(operands[0], destination.start).ok().map(|()| self.get(result));
                let lane = self.lane_index(operands[0], operands[1]);
                self.set(result, [lanes.zip(lane).and_then(|(lanes, lane)| lanes[lane]); 4]);
            }
            _ => {}
        }
        if self.is_perturbed()
            && let Type::Vector(scalar, _) = module.ty(result)
        {
            self.set(result, self.environment.held_exactly(scalar, self.get(result)));
        }
        Ok(())
    }

    fn initialise(&mut self, pointer: Value, initial: Option<Value>) {
        let types = &self.program.module.types;
        let pointee = types.pointee(self.program.module.ty(pointer));
        let (Some(start), Some((_, ty))) = (self.get(pointer)[1], pointee) else { return };
        match initial {
            Some(initial) => self.copy(initial, start as usize),
            None => self.slots[start as usize..][..types.slots(ty) as usize].fill(ZERO),
        }
    }

    fn compute(&mut self, operation: Operation, operands: &[Value], destination: usize) {
        let module = self.program.module;
        let mut vectors = [(POISON, 0); 3];
        vectors.iter_mut().zip(operands).for_each(|(vector, &value)| *vector = self.vector(value));
        let vectors = &vectors[..operands.len()];
        if vectors.iter().all(|&(_, width)| width > 0) {
            let ty = module.ty(operands[0]);
            self.slots[destination] =
                meaning::compute(&mut self.evaluator(), operation, ty, vectors).0;
            return;
        }
        let columns = |&value: &Value| -> (Type, Columns<Evaluator>) {
            let ty = module.ty(value);
            let rows = if let Type::Matrix { rows, .. } = ty { rows } else { ty.width() };
            (ty, self.slots[self.program.slots(value)].iter().map(|&it| (it, rows)).collect())
        };
        let matrices: SmallVec<[_; 2]> = operands.iter().map(columns).collect();
        let result = meaning::compute_matrices(&mut self.evaluator(), operation, &matrices);
        self.slots[destination..]
            .iter_mut()
            .zip(result)
            .for_each(|(slot, (lanes, _))| *slot = lanes);
    }

    fn construct(&mut self, parts: &[Value], result: Value) {
        let (module, destination) = (self.program.module, self.program.slots(result));
        let ty = module.ty(result);
        if parts.is_empty() {
            self.slots[destination].fill(ZERO);
        } else if ty.width() > 0 {
            let vectors = parts.iter().map(|&part| self.vector(part));
            let mut lanes =
                vectors.flat_map(|(it, width)| it.into_iter().take(width.into())).cycle();
            let lanes = [(); 4].map(|()| lanes.next().flatten());
            self.set(result, lanes);
        } else {
            for (&part, index) in parts.iter().zip(0..) {
                self.copy(part, destination.start + module.types.slot_of(ty, index) as usize);
            }
        }
    }

    fn access(&mut self, operands: &[Value], result: Value) -> Result<(), BadAddress> {
        let (module, base) = (self.program.module, operands[0]);
        let (types, destination) = (&module.types, self.program.slots(result));
        let memory = types.pointee(module.ty(base));
        let in_bytes = matches!(memory, Some((Space::Uniform, _)));
        let mut ty = memory.map_or(module.ty(base), |(_, ty)| ty);
        let mut offset = if memory.is_some() {
            self.get(base)[1].ok_or(BadAddress)?
        } else {
            self.program.slots(base).start as u32
        };
        for &index in &operands[1..] {
            let index = self.get(index)[0].ok_or(BadAddress)?;
            let part = types.part(ty, index).ok_or(BadAddress)?;
            if ty.width() > 0 {
                self.set(result, [self.slots[offset as usize][index as usize]; 4]);
                return Ok(());
            }
            offset += if in_bytes { types.offset_of(ty, index) } else { types.slot_of(ty, index) };
            ty = part;
        }
        match memory {
            Some(_) => self.set(result, pointer(self.get(base)[0].ok_or(BadAddress)?, offset)),
            None => self.slots.copy_within(
                offset as usize..offset as usize + destination.len(),
                destination.start,
            ),
        }
        Ok(())
    }

    /// Copies what `pointer` refers to into the slots from `destination`.
    fn load(&mut self, pointer: Value, destination: usize) -> Result<(), BadAddress> {
        let types = &self.program.module.types;
        let (space, ty) = types.pointee(self.program.module.ty(pointer)).ok_or(BadAddress)?;
        let [buffer, offset, ..] = self.get(pointer);
        match space {
            Space::Handle => self.copy(pointer, destination),
            Space::Uniform => self.read_buffer(
                buffer.ok_or(BadAddress)?,
                offset.ok_or(BadAddress)?,
                ty,
                destination,
            ),
            Space::Function | Space::Private => {
                let start = offset.ok_or(BadAddress)? as usize;
                self.slots.copy_within(start..start + types.slots(ty) as usize, destination);
            }
        }
        Ok(())
    }

    fn read_buffer(&mut self, buffer: u32, offset: u32, ty: Type, destination: usize) {
        let types = &self.program.module.types;
        if ty.width() > 0 {
            self.slots[destination] =
                [0, 1, 2, 3].map(|it| self.environment.scalar(buffer, offset / 4 + it));
            return;
        }
        for (part, index) in types.part_types(ty).zip(0..) {
            let part_destination = destination + types.slot_of(ty, index) as usize;
            self.read_buffer(buffer, offset + types.offset_of(ty, index), part, part_destination);
        }
    }

    fn lane_index(&self, pointer: Value, index: Value) -> Option<usize> {
        let (_, vector) = self.program.module.types.pointee(self.program.module.ty(pointer))?;
        self.get(index)[0].filter(|&lane| lane < vector.width().into()).map(|lane| lane as usize)
    }

    fn store(&mut self, inst: &Inst) -> Result<(), Fault> {
        let out_of_range = match self.is_perturbed() {
            true => Err(Fault::PoisonAddress { at: inst.operands[0].as_u32() }),
            false => Ok(()),
        };
        let Some(slot) = self.get(inst.operands[0])[1] else { return out_of_range };
        match inst.operands[..] {
            [pointer, index, value] => {
                self.get(index)[0].ok_or(Fault::PoisonAddress { at: index.as_u32() })?;
                let Some(lane) = self.lane_index(pointer, index) else { return out_of_range };
                self.slots[slot as usize][lane] = self.get(value)[0];
            }
            _ => self.copy(inst.operands[1], slot as usize),
        }
        Ok(())
    }
}

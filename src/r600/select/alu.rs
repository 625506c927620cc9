//! Selects opcodes for NIR's ALU operations.

use base::source::Failure;
use nir::{AluOp, Src};

use super::{Lanes, Selector, each_lane};
use crate::ir::Source;
use crate::isa::Opcode;

/// The opcode that takes the same operands in the same order.
fn direct(op: AluOp) -> Option<Opcode> {
    Some(match op {
        AluOp::Ffloor => Opcode::Floor,
        AluOp::Fceil => Opcode::Ceil,
        AluOp::Ftrunc => Opcode::Trunc,
        AluOp::FroundEven => Opcode::Rndne,
        AluOp::Ffract => Opcode::Fract,
        AluOp::Frcp => Opcode::RecipIeee,
        AluOp::Fsqrt => Opcode::SqrtIeee,
        AluOp::Frsq => Opcode::RecipSqrtIeee,
        AluOp::Fexp2 => Opcode::ExpIeee,
        AluOp::Flog2 => Opcode::LogIeee,
        AluOp::Fadd => Opcode::Add,
        AluOp::Fmul => Opcode::MulIeee,
        AluOp::Fmulz => Opcode::Mul,
        AluOp::Fmin => Opcode::MinDx10,
        AluOp::Fmax => Opcode::MaxDx10,
        AluOp::Ffma => Opcode::MulAddIeee,
        AluOp::Sge => Opcode::SetGe,
        AluOp::Seq => Opcode::SetE,
        AluOp::Sne => Opcode::SetNe,
        AluOp::Fge => Opcode::SetGeDx10,
        AluOp::Feq => Opcode::SetEDx10,
        AluOp::Fneu => Opcode::SetNeDx10,
        AluOp::Ige => Opcode::SetGeInt,
        AluOp::Ieq => Opcode::SetEInt,
        AluOp::Ine => Opcode::SetNeInt,
        AluOp::Uge => Opcode::SetGeUint,
        AluOp::FcselGt => Opcode::CndGt,
        AluOp::FcselGe => Opcode::CndGe,
        AluOp::IcselGt => Opcode::CndGtInt,
        AluOp::IcselGe => Opcode::CndGeInt,
        AluOp::Iadd => Opcode::AddInt,
        AluOp::Isub => Opcode::SubInt,
        AluOp::UmulHigh => Opcode::MulhiUint,
        AluOp::Umul24 => Opcode::MulUint24,
        AluOp::Umad24 => Opcode::MulAddUint24,
        AluOp::Imin => Opcode::MinInt,
        AluOp::Imax => Opcode::MaxInt,
        AluOp::Umin => Opcode::MinUint,
        AluOp::Umax => Opcode::MaxUint,
        AluOp::Iand => Opcode::AndInt,
        AluOp::Ior => Opcode::OrInt,
        AluOp::Ixor => Opcode::XorInt,
        AluOp::Inot => Opcode::NotInt,
        AluOp::BitfieldSelect => Opcode::BfiInt,
        AluOp::Bfm => Opcode::BfmInt,
        AluOp::Ubfe => Opcode::BfeUint,
        AluOp::Ibfe => Opcode::BfeInt,
        AluOp::BitfieldReverse => Opcode::BfrevInt,
        AluOp::BitCount => Opcode::BcntInt,
        AluOp::FindLsb => Opcode::FfblInt,
        AluOp::UfindMsbRev => Opcode::FfbhUint,
        AluOp::IfindMsbRev => Opcode::FfbhInt,
        AluOp::ImulHigh => Opcode::MulhiInt,
        AluOp::UaddCarry => Opcode::AddcUint,
        AluOp::UsubBorrow => Opcode::SubbUint,
        AluOp::Ishl => Opcode::LshlInt,
        AluOp::Ishr => Opcode::AshrInt,
        AluOp::Ushr => Opcode::LshrInt,
        AluOp::I2f => Opcode::IntToFlt,
        AluOp::U2f => Opcode::UintToFlt,
        AluOp::UnpackHalfLow => Opcode::Flt16ToFlt32,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn alu(&mut self, op: AluOp, inst: &nir::Inst) -> Result<Lanes, Failure> {
        if op.is_vec() {
            return Ok(each_lane(inst.width, |lane| self.lane(inst.srcs[usize::from(lane)], 0)));
        }
        if op == AluOp::Cube {
            return Ok(self.cube(inst.srcs[0]));
        }
        let mut lanes = [Source::ZERO; 4];
        for lane in 0..inst.width {
            lanes[usize::from(lane)] = self.alu_lane(op, inst, lane).ok_or_else(|| {
                Failure::internal(format!("{} should have been lowered", op.name()))
            })?;
        }
        Ok(lanes)
    }

    pub(super) fn cube(&mut self, direction: Src) -> Lanes {
        let [x, y, z] = [0, 1, 2].map(|lane| self.lane(direction, lane));
        self.emit_joined(Opcode::Cube, [[z, y], [z, x], [x, z], [y, z]], 0b1111)
    }

    fn alu_lane(&mut self, op: AluOp, inst: &nir::Inst, lane: u8) -> Option<Source> {
        let operand =
            |index| inst.srcs.get(index).map_or(Source::ZERO, |&src| self.lane(src, lane));
        let [a, b, c] = [0usize, 1, 2].map(operand);
        Some(match op {
            AluOp::Mov | AluOp::Bitcast => a,
            AluOp::Fneg => self.emit(Opcode::Mov, &[a.negated()]),
            AluOp::Fabs => self.emit(Opcode::Mov, &[a.magnitude()]),
            AluOp::Fsat => {
                let result = self.emit(Opcode::Mov, &[a]);
                self.last_alu().clamp = true;
                result
            }
            AluOp::Fsign => {
                let capped = self.emit(Opcode::SetGt, &[a, Source::ZERO]);
                self.emit(Opcode::CndGt, &[a.negated(), Source::ONE.negated(), capped])
            }
            AluOp::Flog2 if self.shader.interface.is_like_mesa() => {
                self.emit(Opcode::LogClamped, &[a])
            }
            AluOp::FsinTurns | AluOp::FcosTurns => {
                let turn = self.part_of_turn(a);
                self.emit(if op == AluOp::FsinTurns { Opcode::Sin } else { Opcode::Cos }, &[turn])
            }
            AluOp::Slt => self.emit(Opcode::SetGt, &[b, a]),
            AluOp::Flt => self.emit(Opcode::SetGtDx10, &[b, a]),
            AluOp::Ilt => self.emit(Opcode::SetGtInt, &[b, a]),
            AluOp::Ult => self.emit(Opcode::SetGtUint, &[b, a]),
            // A true boolean is a NaN when read as a float, so `CNDE` must not test it.
            AluOp::Bcsel => self.emit(Opcode::CndEInt, &[a, c, b]),
            AluOp::Fcsel => self.emit(Opcode::CndE, &[a, c, b]),
            AluOp::Imul => self.multiply(a, b),
            AluOp::B2f => self.emit(Opcode::CndEInt, &[a, Source::ZERO, Source::ONE]),
            AluOp::B2i => self.emit(Opcode::AndInt, &[a, Source::bits(1)]),
            AluOp::F2i | AluOp::F2u => {
                let whole = self.truncate(inst.srcs[0].lane(lane));
                self.emit(
                    if op == AluOp::F2i { Opcode::FltToInt } else { Opcode::FltToUint },
                    &[whole],
                )
            }
            AluOp::PackHalf => {
                let [low, high] = [a, b].map(|it| self.emit(Opcode::Flt32ToFlt16, &[it]));
                self.emit(Opcode::MulAddUint24, &[high, Source::bits(1 << 16), low])
            }
            AluOp::UnpackHalfHigh => {
                let high = self.emit(Opcode::LshrInt, &[a, Source::bits(16)]);
                self.emit(Opcode::Flt16ToFlt32, &[high])
            }
            _ => self.emit(direct(op)?, &[a, b, c][..op.sources()]),
        })
    }

    /// Takes the whole turns out of an angle. Mesa keeps it within half a turn of zero.
    fn part_of_turn(&mut self, angle: Source) -> Source {
        if !self.shader.interface.is_like_mesa() {
            return self.emit(Opcode::Fract, &[angle]);
        }
        let shifted = self.emit(Opcode::Add, &[angle, Source::float(0.5)]);
        let fraction = self.emit(Opcode::Fract, &[shifted]);
        self.emit(Opcode::Add, &[fraction, Source::float(0.5).negated()])
    }

    fn multiply(&mut self, a: Source, b: Source) -> Source {
        let power = |source: Source| source.known_bits().filter(|bits| bits.is_power_of_two());
        match (power(a), power(b)) {
            (_, Some(factor)) => self.emit(Opcode::LshlInt, &[a, Source::bits(factor.ilog2())]),
            (Some(factor), _) => self.emit(Opcode::LshlInt, &[b, Source::bits(factor.ilog2())]),
            _ => self.emit(Opcode::MulloInt, &[a, b]),
        }
    }

    /// Truncates a float, if the chip's conversion to an integer would otherwise round it.
    fn truncate(&mut self, src: Src) -> Source {
        use AluOp::*;
        let producer = self.shader[self.shader.chase(src, 0).value].alu_op();
        let is_whole = matches!(producer, Some(Ffloor | Fceil | Ftrunc | FroundEven | B2f | Fsign));
        let value = self.lane(src, 0);
        if is_whole || !self.program.chip.conversion_rounds {
            return value;
        }
        self.emit(Opcode::Trunc, &[value])
    }
}

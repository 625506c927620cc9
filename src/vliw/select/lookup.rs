//! Selects texture lookups, one for each channel.

use nir::{Src, Tex, TexOp, TexRole, Value};

use super::Selector;
use crate::isa::{Address, Lookup, Opcode, Operand};

impl Selector<'_> {
    pub(super) fn lookup(&mut self, value: Value, tex: Tex, srcs: &[Src]) {
        let (axes, is_sampled) = (tex.ty.dimension.coordinates(), !tex.op.is_query());
        let is_indexed = tex.source(srcs, TexRole::SamplerOffset).is_some();
        let has_level = matches!(tex.op, TexOp::SampleLevel | TexOp::Fetch | TexOp::Size);
        let roles = [
            (TexRole::Coord, axes + u8::from(tex.ty.array), is_sampled),
            (TexRole::Comparator, 1, tex.op.may_compare() && tex.ty.shadow),
            (TexRole::Bias, 1, tex.op == TexOp::SampleBias),
            (TexRole::Lod, 1, has_level),
            (TexRole::Ddx, axes, tex.op == TexOp::SampleGradients),
            (TexRole::Ddy, axes, tex.op == TexOp::SampleGradients),
            (TexRole::SamplerOffset, 1, is_indexed),
        ];
        let mut operands = Vec::new();
        for (role, lanes, _) in roles.into_iter().filter(|it| it.2) {
            let operand = |lane| tex.source(srcs, role).map(|src| self.operand(src.lane(lane)));
            operands.extend((0..lanes).map(|lane| operand(lane).unwrap_or(Operand::ZERO)));
        }
        let (first, rest) = operands.split_at(operands.len().min(3));
        for (index, &operand) in (0..).zip(rest) {
            self.emit(Opcode::Store(Address::of_argument(index)), None, &[Operand::ZERO, operand]);
        }
        let (Tex { op, sampler, texel_offset, .. }, more) = (tex, rest.len() as u8);
        self.define(value, |it, channel| {
            it.compute(
                Opcode::Lookup(Lookup { op, sampler, channel, texel_offset, is_indexed, more }),
                first,
            )
        });
    }
}

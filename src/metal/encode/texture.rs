//! Writes texture calls as member functions of Metal's textures.

use base::machine::Dimension;
use view::TokenKind;

use super::Writer;
use super::expression::{LOOSEST, POSTFIX};
use crate::ir::{Inst, TextureCall, TextureOp, Value};

impl Writer<'_> {
    pub(super) fn texture_call(&mut self, call: TextureCall, inst: &Inst) {
        let Some((ty, operands)) = call.parse(self.module, &inst.operands) else { return };
        let method = match call.op {
            TextureOp::Dimensions => return self.dimensions(inst, operands.level),
            TextureOp::NumLayers => "get_array_size",
            TextureOp::NumLevels => "get_num_mip_levels",
            TextureOp::QueryLod => return self.query_lod(inst),
            TextureOp::Gather if call.compare => "gather_compare",
            TextureOp::Gather => "gather",
            TextureOp::Load => "read",
            _ if call.compare => "sample_compare",
            _ => "sample",
        };
        let option = match (call.op, ty.dimension) {
            (TextureOp::SampleBias, _) => "bias",
            (TextureOp::SampleLevel, _) => "level",
            (TextureOp::SampleGrad, Dimension::Cube) => "gradientcube",
            (TextureOp::SampleGrad, Dimension::D3) => "gradient3d",
            (TextureOp::SampleGrad, _) => "gradient2d",
            _ => "",
        };
        self.method(operands.texture, method, call.op);
        self.out.plain("(");
        let leading = [operands.sampler, operands.coordinate, operands.layer, operands.reference];
        let level = if option.is_empty() { operands.level } else { None };
        let leading = leading.into_iter().flatten().chain(level);
        self.separated(leading, |writer, value| writer.expression(value, LOOSEST));
        if !option.is_empty() {
            self.out.plain(", ").token(TokenKind::Opcode, option);
            match (operands.gradients, operands.level) {
                (Some(gradients), _) => self.arguments(&gradients),
                (_, Some(level)) => self.arguments(&[level]),
                _ => _ = self.out.plain("(0.0f)"),
            }
        }
        if let Some(offset) = operands.offset {
            self.out.plain(", ");
            self.expression(offset, LOOSEST);
        }
        if let Some(&[component]) = operands.component.and_then(|it| self.module.lanes(it)) {
            // The offset comes before the component, so it cannot be left out.
            let lacks_offset = operands.offset.is_none() && ty.dimension != Dimension::Cube;
            let name = ["x", "y", "z", "w"][component as usize];
            self.out.plain(format_args!(
                "{}, component::{name}",
                if lacks_offset { ", int2(0)" } else { "" }
            ));
        }
        self.out.plain(")");
    }

    fn query_lod(&mut self, inst: &Inst) {
        self.ty(self.module.ty(inst.results[0]));
        self.out.plain("(");
        self.separated(["calculate_clamped_lod", "calculate_unclamped_lod"], |writer, name| {
            writer.method(inst.operands[0], name, TextureOp::QueryLod);
            writer.arguments(&inst.operands[1..]);
        });
        self.out.plain(")");
    }

    fn method(&mut self, texture: Value, name: &str, op: TextureOp) {
        self.expression(texture, POSTFIX);
        self.out.plain(".").token(TokenKind::Opcode, name).help(op.help());
    }

    fn dimensions(&mut self, inst: &Inst, level: Option<Value>) {
        let ty = self.module.ty(inst.results[0]);
        self.ty(ty);
        self.out.plain("(");
        let getters = &["get_width", "get_height", "get_depth"][..usize::from(ty.width())];
        self.separated(getters, |writer, getter| {
            writer.method(inst.operands[0], getter, TextureOp::Dimensions);
            writer.arguments(level.as_slice());
        });
        self.out.plain(")");
    }
}

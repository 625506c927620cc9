//! Translates texture instructions to calls on combined samplers.

use std::collections::BTreeMap;
use std::ops::Range;

use base::machine::{Dimension, Scalar};
use base::source::Stage;
use nir::{Inst, Tex, TexOp, TexRole};

use super::{Translated, Translator, add_use, identifier};
use crate::ir::{
    Binding, Op, Operation, Space, TextureCall, TextureOp, TextureOperands, Type, Value,
};

const TEXTURE_GROUP: u32 = 1;

impl Translator<'_> {
    /// The numbers of the samplers that an instruction may use.
    fn candidates(&self, tex: Tex) -> Range<u32> {
        let samplers = &self.shader.interface.uniforms.samplers;
        let following = samplers.get(tex.sampler as usize..).unwrap_or_default();
        let array = |index: usize| following[index].name.split('[').next();
        let is_indexed = tex.roles().any(|role| role == TexRole::SamplerOffset);
        let count =
            (0..following.len()).take_while(|&it| it == 0 || (is_indexed && array(it) == array(0)));
        tex.sampler..tex.sampler + count.count() as u32
    }

    pub(super) fn declare_samplers(&mut self) {
        let mut users = BTreeMap::new();
        for (_, inst) in self.shader.iter() {
            let nir::Op::Tex(tex) = inst.op else { continue };
            for number in self.candidates(tex) {
                let earlier = users.get(&number).copied();
                users.insert(number, add_use(self.builder.origins, earlier, inst.origin));
            }
        }
        for (number, origin) in users {
            let sampler = &self.shader.interface.uniforms.samplers[number as usize];
            let ty = self.builder.module.types.pointer(Space::Handle, Type::Combined(sampler.ty));
            let binding = Binding { group: TEXTURE_GROUP, number, resource: number };
            self.builder.origin = self.with_declarations(&sampler.name, origin);
            let variable = self.builder.emit(Op::Var(Some(binding)), &[], ty);
            self.samplers
                .insert(number, self.builder.named(variable, Some(identifier(&sampler.name))));
        }
    }

    /// With a run-time index, every candidate is sampled and one result is chosen.
    pub(super) fn texture(&mut self, tex: Tex, inst: &Inst) -> Translated<Value> {
        let samplers = &self.shader.interface.uniforms.samplers;
        let mut result = None;
        for number in self.candidates(tex).filter(|&number| samplers[number as usize].ty == tex.ty)
        {
            let handle = self.builder.load(self.samplers[&number]);
            let texel = match tex.op {
                TexOp::Size => self.texture_size(tex, inst, handle),
                TexOp::Levels => self.call(tex, TextureOp::NumLevels, TextureOperands::of(handle)),
                _ => self.texel(tex, inst, handle)?,
            };
            result = Some(match result.zip(tex.source(&inst.srcs, TexRole::SamplerOffset)) {
                Some((earlier, offset)) => {
                    let pair = [
                        self.typed(offset, Scalar::Uint),
                        self.builder.index(number - tex.sampler),
                    ];
                    let is_chosen = self.builder.compute(Operation::Eq, &pair);
                    self.builder.compute(Operation::Select, &[earlier, texel, is_chosen])
                }
                None => texel,
            });
        }
        result.ok_or_else(|| self.unsupported("a sampler that is not declared"))
    }

    fn call(&mut self, tex: Tex, op: TextureOp, operands: TextureOperands) -> Value {
        let call = TextureCall { op, compare: operands.reference.is_some() };
        self.builder.emit(Op::Texture(call), &operands.to_values(), call.result_type(tex.ty))
    }

    /// The integer level or sample index, if the texture has levels or samples.
    fn integer_level(&mut self, tex: Tex, inst: &Inst) -> Option<Value> {
        let has_levels = tex.ty.dimension != Dimension::Buffer
            && !(tex.ty.dimension == Dimension::Multisample && tex.op == TexOp::Size);
        if !has_levels {
            return None;
        }
        let level = tex.source(&inst.srcs, TexRole::Lod)?;
        Some(self.typed(level, Scalar::Uint))
    }

    fn texture_size(&mut self, tex: Tex, inst: &Inst, handle: Value) -> Value {
        let bare = TextureOperands::of(handle);
        let level = self.integer_level(tex, inst);
        let size = self.call(tex, TextureOp::Dimensions, TextureOperands { level, ..bare });
        if !tex.ty.array {
            return size;
        }
        let layers = self.call(tex, TextureOp::NumLayers, bare);
        let ty = Type::Vector(Scalar::Uint, self.builder.ty(size).width() + 1);
        self.builder.emit(Op::Construct, &[size, layers], ty)
    }

    fn texel(&mut self, tex: Tex, inst: &Inst, handle: Value) -> Translated<Value> {
        let source = |role| tex.source(&inst.srcs, role);
        let lanes = tex.ty.dimension.coordinates();
        let address =
            source(TexRole::Coord).filter(|it| it.width() >= lanes + u8::from(tex.ty.array));
        let address = address.ok_or_else(|| self.unsupported("a lookup that lacks coordinates"))?;
        let scalar = if tex.op == TexOp::Fetch { Scalar::Int } else { Scalar::Float };
        let mut coordinate = self.typed(address.pick(0..lanes), scalar);
        let offsets = &tex.texel_offset.map(|offset| offset as u32)[..usize::from(lanes)];
        let offset =
            (tex.texel_offset != [0; 3]).then(|| self.builder.vector(Scalar::Int, offsets));
        let mut operands = TextureOperands::of(handle);
        operands.layer = (tex.ty.array && tex.op != TexOp::LevelOfDetail).then(|| {
            let layer = self.typed(address.lane(lanes), scalar);
            if scalar == Scalar::Int { layer } else { self.nearest_layer(layer) }
        });
        if tex.op == TexOp::Fetch {
            if let Some(offset) = offset {
                coordinate = self.builder.compute(Operation::Add, &[coordinate, offset]);
            }
            (operands.coordinate, operands.level) =
                (Some(coordinate), self.integer_level(tex, inst));
            return Ok(self.call(tex, TextureOp::Load, operands));
        }
        let mut floats = |role| source(role).map(|src| self.typed(src, Scalar::Float));
        (operands.coordinate, operands.offset) = (Some(coordinate), offset);
        operands.reference = floats(TexRole::Comparator);
        operands.level = floats(TexRole::Bias).or(floats(TexRole::Lod));
        operands.gradients = floats(TexRole::Ddx).zip(floats(TexRole::Ddy)).map(<[Value; 2]>::from);
        let op = match tex.op {
            TexOp::Gather(component) => {
                operands.component = (!tex.ty.shadow).then(|| self.builder.index(component.into()));
                return Ok(self.call(tex, TextureOp::Gather, operands));
            }
            TexOp::LevelOfDetail => return Ok(self.call(tex, TextureOp::QueryLod, operands)),
            TexOp::SampleGradients => TextureOp::SampleGrad,
            TexOp::Sample if self.shader.stage() == Stage::Fragment => TextureOp::Sample,
            TexOp::SampleBias => TextureOp::SampleBias,
            _ => {
                operands.level = operands.level.or(Some(self.builder.splat(Type::F32, 0)));
                TextureOp::SampleLevel
            }
        };
        let texel = self.call(tex, op, operands);
        Ok(if tex.ty.shadow && inst.width > 1 { self.as_luminance(texel) } else { texel })
    }

    fn nearest_layer(&mut self, layer: Value) -> Value {
        let half = self.builder.splat(Type::F32, 0.5f32.to_bits());
        let raised = self.builder.compute(Operation::Add, &[layer, half]);
        self.builder.convert(raised, Scalar::Uint)
    }

    /// Metal has no depth texture modes, so `shadow2D` and the like get OpenGL's default,
    /// luminance.
    fn as_luminance(&mut self, depth: Value) -> Value {
        let one = self.builder.splat(Type::F32, 1f32.to_bits());
        self.builder.emit(
            Op::Construct,
            &[depth, depth, depth, one],
            Type::Vector(Scalar::Float, 4),
        )
    }
}

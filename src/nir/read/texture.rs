//! Texture instructions, with Lima's and r600's packed sources taken apart again.

use base::machine::{Dimension, SamplerType, Scalar};
use smallvec::SmallVec;

use super::declarations::LOCATIONS;
use super::intrinsics::scalar_type;
use super::{Dialect, Reader};
use crate::notation::{SHAPES, TEX_OPS, TEX_ROLES, named};
use crate::{AluOp, Op, Src, Tex, TexOp, TexRole, Type};
use base::source::cursor::{Cursor, Parsed, at_most, integer, items, require};

/// The operands as the text gives them, before the sampler's type is known.
#[derive(Default)]
struct Operands {
    sources: SmallVec<[(TexRole, Src); 6]>,
    backend: [Option<Src>; 2],
    texel_offset: [i8; 3],
    sampler: u32,
    component: u8,
    shape: Option<Dimension>,
}

impl Operands {
    fn get(&self, role: TexRole) -> Option<Src> {
        self.sources.iter().find(|source| source.0 == role).map(|source| source.1)
    }
}

fn level_role(op: TexOp) -> Option<TexRole> {
    match op {
        TexOp::SampleBias => Some(TexRole::Bias),
        TexOp::SampleLevel | TexOp::Fetch => Some(TexRole::Lod),
        _ => None,
    }
}

impl Reader<'_> {
    pub(super) fn texture(&mut self, mut cursor: Cursor, result: &str, width: u8) -> Parsed<Src> {
        let name = cursor.word();
        let op = named(TEX_OPS, if name == "txf_ms" { "txf" } else { name });
        let op = op
            .ok_or_else(|| format!("`{name:.40}` is not a texture operation that Slotscope has"))?;
        let mut operands = Operands::default();
        items(cursor.rest()).try_for_each(|item| self.texture_operand(item, &mut operands))?;
        let op = if let TexOp::Gather(_) = op { TexOp::Gather(operands.component) } else { op };
        let scalar = scalar_type(result);
        let mut ty = self.sampler_type(&operands, op, scalar)?;
        match operands.backend {
            [Some(packed), Some(flags)] => {
                self.unpack_r600(&mut operands, op, &mut ty, (packed, flags))?
            }
            [Some(packed), None] => {
                let lanes = ty.dimension.coordinates().min(packed.width());
                let divisor = packed.lane(packed.width() - 1);
                operands.sources.extend([
                    (TexRole::Coord, packed.pick(0..lanes)),
                    (TexRole::Projector, divisor),
                ]);
            }
            _ => {}
        }
        ty.shadow |= operands.get(TexRole::Comparator).is_some();
        check_sources(&operands, op, ty)?;
        if operands.get(TexRole::Deref).is_none() {
            self.use_sampler(operands.sampler, ty);
        }
        let mut tex = Tex::new(op, ty);
        (tex.sampler, tex.texel_offset) = (operands.sampler, operands.texel_offset);
        Ok(self.builder.tex(tex, &operands.sources, scalar, width))
    }

    /// Reads one operand. Its role is in the last pair of parentheses.
    fn texture_operand(&mut self, item: &str, operands: &mut Operands) -> Parsed<()> {
        let Some((text, role)) = item.strip_suffix(')').and_then(|item| item.rsplit_once('('))
        else {
            operands.shape = named(SHAPES, item);
            return require(operands.shape.is_some(), || {
                Cursor(item).expected("a source and its role")
            });
        };
        match role {
            "sampler" | "sampler_deref" | "sampler_offset" => {}
            "texture" => {
                operands.sampler = at_most(LOCATIONS.into(), "the texture", Cursor(text).number()?)?
            }
            "gather_component" => {
                operands.component = at_most(3, "the component", Cursor(text).number()?)? as u8
            }
            "offset" => {
                let offsets: Option<Vec<u32>> = match Cursor(text).group()? {
                    Some(numbers) => items(numbers).map(integer).collect(),
                    None => {
                        let src = self.whole_item(text)?;
                        (0..src.width())
                            .map(|lane| self.builder.shader.constant_lane(src, lane))
                            .collect()
                    }
                };
                for (axis, offset) in operands
                    .texel_offset
                    .iter_mut()
                    .zip(offsets.ok_or("a texel offset must be constant")?)
                {
                    *axis = i8::try_from(offset as i32)
                        .map_err(|_| "this texel offset is too large")?;
                }
            }
            "backend1" | "backend2" => {
                let src = self.whole_item(text)?;
                operands.backend[usize::from(role == "backend2")] = Some(self.data(src)?);
            }
            _ => {
                let known = TEX_ROLES
                    .iter()
                    .position(|&it| it == if role == "ms_index" { "lod" } else { role });
                let role =
                    TexRole::ALL[known.ok_or_else(|| format!("`{role:.40}` is not a role"))?];
                let src = self.whole_item(text)?;
                operands
                    .sources
                    .push((role, if role == TexRole::Deref { src } else { self.data(src)? }));
            }
        }
        Ok(())
    }

    /// The sampler's declared type if that fits the instruction, and otherwise the type that the
    /// operands suggest.
    fn sampler_type(&self, operands: &Operands, op: TexOp, scalar: Scalar) -> Parsed<SamplerType> {
        let shader = &*self.builder.shader;
        if let Some(deref) = operands.get(TexRole::Deref) {
            return match shader.pointee(deref.value).map(|ty| &shader.types[ty]) {
                Some(&Type::Sampler(ty)) => Ok(ty),
                _ => Err("expected the deref of a sampler".into()),
            };
        }
        let fits = |ty: &SamplerType| {
            let is_lowered_cube =
                ty.dimension == Dimension::Cube && self.dialect == Dialect::Integers;
            operands.shape.is_none_or(|shape| {
                shape == ty.dimension || is_lowered_cube && shape == Dimension::D2
            })
        };
        let declared = self.declared.samplers.get(operands.sampler as usize).copied().flatten();
        Ok(declared.filter(fits).unwrap_or_else(|| {
            let lanes = operands.get(TexRole::Coord).map_or(0, Src::width);
            let guess = [Dimension::D2, Dimension::D1, Dimension::D2, Dimension::D3, Dimension::D3];
            let dimension = operands.shape.unwrap_or(guess[usize::from(lanes)]);
            let scalar = if op.is_query() { Scalar::Float } else { scalar };
            SamplerType { dimension, array: lanes > dimension.coordinates(), shadow: false, scalar }
        }))
    }

    /// Takes r600's packed sources apart. `packed` is the hardware's source vector, and `flags`
    /// says which of its lanes are in use.
    fn unpack_r600(
        &mut self,
        operands: &mut Operands,
        op: TexOp,
        ty: &mut SamplerType,
        (packed, flags): (Src, Src),
    ) -> Parsed<()> {
        let shader = &*self.builder.shader;
        let flag =
            |lane| if lane < flags.width() { shader.constant_lane(flags, lane) } else { None };
        let (used, in_texels) =
            flag(0).zip(flag(1)).ok_or("`backend2` must be a constant vector")?;
        let lane = |lane: u8| {
            require(lane < packed.width(), || {
                "`backend1` lacks a lane that this fetch needs".into()
            })?;
            Ok::<_, String>(packed.lane(lane))
        };
        let (level, has_z) = (level_role(op), used & 4 != 0);
        let is_flat = ty.dimension.coordinates() < 3;
        let z_is_reference =
            has_z && is_flat && in_texels & 4 == 0 && level.is_some() && op != TexOp::Fetch;
        ty.array = has_z && is_flat && !z_is_reference;
        let coordinates = if ty.dimension == Dimension::Cube {
            let mut cube = &shader[shader.chase(lane(2)?, 0).value];
            // Up to Mesa 25.0, the face is rounded like the layer of an array.
            if cube.op == Op::Alu(AluOp::FroundEven) {
                cube = &shader[shader.chase(cube.srcs[0], 0).value];
            }
            require(cube.op == Op::Alu(AluOp::Cube), || {
                "expected the face that `cube_amd` gives".into()
            })?;
            cube.srcs[0]
        } else {
            lane(if ty.array { 2 } else { ty.dimension.coordinates() - 1 })?;
            packed.pick((0..ty.dimension.coordinates()).chain(ty.array.then_some(2)))
        };
        operands.sources.push((TexRole::Coord, coordinates));
        if z_is_reference {
            operands.sources.push((TexRole::Comparator, lane(2)?));
        }
        if used & 8 != 0 {
            operands.sources.push((level.unwrap_or(TexRole::Comparator), lane(3)?));
        }
        Ok(())
    }
}

fn check_sources(operands: &Operands, op: TexOp, ty: SamplerType) -> Parsed<()> {
    for (role, name) in TexRole::ALL.into_iter().zip(TEX_ROLES) {
        let (is_needed, is_allowed, lanes) = match role {
            TexRole::Coord => {
                (!op.is_query(), !op.is_query(), ty.dimension.coordinates() + u8::from(ty.array))
            }
            TexRole::Ddx | TexRole::Ddy => (
                op == TexOp::SampleGradients,
                op == TexOp::SampleGradients,
                ty.dimension.coordinates(),
            ),
            TexRole::Bias => (op == TexOp::SampleBias, op == TexOp::SampleBias, 1),
            TexRole::Lod => (
                op == TexOp::SampleLevel,
                matches!(op, TexOp::SampleLevel | TexOp::Fetch | TexOp::Size),
                1,
            ),
            TexRole::Projector | TexRole::Comparator => {
                (false, op.may_compare() && op != TexOp::Fetch, 1)
            }
            TexRole::Deref | TexRole::SamplerOffset => (false, true, 1),
        };
        let mut given = operands.sources.iter().filter(|source| source.0 == role);
        match (given.next(), given.next()) {
            (None, _) => require(!is_needed, || format!("this fetch needs a `{name}` source"))?,
            (Some((_, src)), None) if is_allowed => {
                require(src.width() == lanes, || {
                    format!("`{name}` must have {lanes} lanes for a {}", ty.name())
                })?;
            }
            _ => return Err(format!("this fetch has a `{name}` source too many")),
        }
    }
    Ok(())
}

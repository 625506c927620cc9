//! Reads types, struct declarations and attributes.

use base::machine::{Dimension, Interpolation, SamplerType, Scalar};
use base::source::limits;

use super::lexer::LINE_END;
use super::{Read, Reader};
use crate::ir::types::{scalar_name, texture_name};
use crate::ir::{Attributes, Binding, BuiltIn, Member, Space, Struct, Type};

const SCALARS: [Scalar; 4] = [Scalar::Float, Scalar::Int, Scalar::Uint, Scalar::Bool];
const TYPE_NESTING: usize = 32;
/// The size limit of a type allows a 16-byte slot for each scalar of the largest variable.
const TYPE_BYTES: u32 = 16 * limits::VARIABLE_SCALARS as u32;

fn sampler_types() -> impl Iterator<Item = SamplerType> {
    use Dimension::*;
    [D1, D2, D3, Cube, Rect, Buffer, Multisample].into_iter().flat_map(|dimension| {
        (0..12).map(move |index| SamplerType {
            dimension,
            array: index & 1 != 0,
            shadow: index & 2 != 0,
            scalar: SCALARS[index / 4],
        })
    })
}

fn digit(text: &str) -> Option<u8> {
    text.parse().ok().filter(|count| (2..=4).contains(count))
}

impl Reader<'_> {
    /// Reads a lane type in angle brackets, such as `<f32>`.
    fn lane_type(&mut self, allowed: &[Scalar]) -> Read<Scalar> {
        self.expect("<")?;
        let names: Vec<_> = allowed.iter().map(|&scalar| scalar_name(scalar)).collect();
        let position = |text| names.iter().position(|&name| name == text);
        let index = self.parsed(&names.join(" or "), position)?;
        self.expect(">")?;
        Ok(allowed[index])
    }

    pub(super) fn ty(&mut self) -> Read<Type> {
        let stride = if self.accept("@stride") { Some(self.bytes()?) } else { None };
        let name = self.word("a type")?;
        if let Some(&ty) = self.structs.get(name) {
            return Ok(ty);
        }
        if let Some(scalar) = SCALARS.into_iter().find(|&scalar| scalar_name(scalar) == name) {
            return Ok(Type::Vector(scalar, 1));
        }
        if let Some(width) = name.strip_prefix("vec").and_then(digit) {
            return Ok(Type::Vector(self.lane_type(&SCALARS)?, width));
        }
        let shape = name.strip_prefix("mat").and_then(|shape| shape.split_once('x'));
        if let Some((Some(columns), Some(rows))) = shape.map(|it| (digit(it.0), digit(it.1))) {
            self.lane_type(&[Scalar::Float])?;
            return Ok(Type::Matrix { columns, rows });
        }
        match name {
            "void" => Ok(Type::Void),
            "__packed_vec3" => Ok(Type::Packed(self.lane_type(&SCALARS[..3])?)),
            "sampler" | "sampler_comparison" => Ok(Type::Sampler { comparison: name != "sampler" }),
            "array" => self.nested(|reader| reader.array(stride)),
            "ptr" => self.nested(Self::pointer),
            "f16" => Err(self.error("`f16` is not supported").with_help("use `f32`")),
            _ => self.texture(name),
        }
    }

    fn texture(&mut self, name: &str) -> Read<Type> {
        if let Some(ty) = sampler_types().find(|it| name.strip_prefix("glsl.") == Some(&it.name()))
        {
            return Ok(Type::Combined(ty));
        }
        match sampler_types().find(|&ty| texture_name(ty) == name) {
            Some(ty) if ty.shadow => Ok(Type::Texture(ty)),
            Some(ty) => {
                Ok(Type::Texture(SamplerType { scalar: self.lane_type(&SCALARS[..3])?, ..ty }))
            }
            None => Err(self.error(format!("there is no type `{name}`"))),
        }
    }

    fn array(&mut self, stride: Option<u32>) -> Read<Type> {
        self.expect("<")?;
        let element = self.ty()?;
        self.expect(",")?;
        let length = self.parsed("a length", |text| text.parse().ok().filter(|&it| it > 0))?;
        self.expect(">")?;
        let types = &self.module.types;
        if stride.is_some_and(|it| it < types.size(element) || it % types.align(element) != 0) {
            return Err(self.error("this stride does not suit the elements"));
        }
        let ty = self.module.types.array(element, length, stride);
        self.check_composite(ty, &[element])
    }

    fn pointer(&mut self) -> Read<Type> {
        self.expect("<")?;
        let named = |text| Space::ALL.into_iter().find(|space| space.name() == text);
        let space = self.parsed("`function`, `private`, `uniform` or `handle`", named)?;
        self.expect(",")?;
        let pointee = self.ty()?;
        if matches!(pointee, Type::Void | Type::Pointer(..)) {
            return Err(self.error("no pointer can refer to this type"));
        }
        if self.accept(",") {
            self.word("an access mode")?;
        }
        self.expect(">")?;
        Ok(self.module.types.pointer(space, pointee))
    }

    fn check_composite(&mut self, ty: Type, parts: &[Type]) -> Read<Type> {
        let depth_of = |part: &Type| {
            let inner = self.module.types.without_pointer(*part);
            self.type_depths.get(&inner).copied().unwrap_or(0)
        };
        let depth = 1 + parts.iter().map(depth_of).max().unwrap_or(0);
        self.type_depths.insert(ty, depth);
        if parts.is_empty() || parts.contains(&Type::Void) {
            Err(self.error("this type holds nothing"))
        } else if depth > TYPE_NESTING {
            Err(self.error(format!("this type nests more than {TYPE_NESTING} deep")))
        } else if self.module.types.size(ty) > TYPE_BYTES {
            Err(self.error(format!("this type is over the limit of {TYPE_BYTES} bytes")))
        } else {
            Ok(ty)
        }
    }

    fn argument(&mut self) -> Read<u32> {
        self.expect("(")?;
        let number = self.number()?;
        self.expect(")").map(|()| number)
    }

    fn bytes(&mut self) -> Read<u32> {
        let bytes = self.argument()?;
        if bytes % 4 == 0 { Ok(bytes) } else { Err(self.error("this must be a multiple of 4")) }
    }

    pub(super) fn structure(&mut self) -> Read {
        let name = self.word("a struct, a block or a function")?;
        self.expect_all(&["=", "struct", "@align"])?;
        let align = self.bytes()?;
        if !align.is_power_of_two() {
            return Err(self.error("an alignment must be a power of two"));
        }
        while self.accept(",") {
            self.with_sigil('@', "an attribute")?;
        }
        self.expect_all(&["{", LINE_END])?;
        let mut members: Vec<Member> = Vec::new();
        while !self.accept("}") {
            let member = self.member()?;
            let types = &self.module.types;
            let fits = member.offset >= members.last().map_or(0, |last| types.end_of(last))
                && member.offset % types.align(member.ty) == 0
                && align >= types.align(member.ty)
                && member.size.is_none_or(|size| size >= types.size(member.ty));
            if !fits {
                return Err(self.error("this member is misaligned, or overlaps another"));
            }
            members.push(member);
            self.expect(LINE_END)?;
        }
        let parts: Vec<_> = members.iter().map(|member| member.ty).collect();
        let ty = self.module.types.declare(Struct { name: name.into(), align, members });
        self.structs.insert(name, ty);
        self.check_composite(ty, &parts)?;
        self.expect(LINE_END)
    }

    fn member(&mut self) -> Read<Member> {
        let (first, name) = (self.next, self.word("a member")?);
        self.expect(":")?;
        let mut member = Member::new(name, self.ty()?, None);
        self.expect("@offset")?;
        member.offset = self.bytes()?;
        while self.accept(",") || self.peek().starts_with('@') {
            if self.accept("@size") {
                member.size = Some(self.bytes()?);
            } else {
                self.attribute(&mut member.attributes)?;
            }
        }
        Ok(Member { origin: Some(self.origin_from(first)), ..member })
    }

    pub(super) fn bracketed_attributes(&mut self) -> Read<Attributes> {
        let mut attributes = Attributes::default();
        if self.accept("[") {
            self.list("]", |reader| reader.attribute(&mut attributes))?;
        }
        Ok(attributes)
    }

    pub(super) fn attribute(&mut self, attributes: &mut Attributes) -> Read {
        match self.with_sigil('@', "an attribute")? {
            "@invariant" => attributes.invariant = true,
            "@location" => attributes.location = Some(self.argument()?),
            "@builtin" => {
                self.expect("(")?;
                attributes.built_in =
                    Some(self.parsed("a supported built-in", BuiltIn::from_name)?);
                self.expect(")")?;
            }
            "@interpolate" => {
                self.expect("(")?;
                attributes.interpolation = match self.list(")", |it| it.word("an interpolation"))?[..]
                {
                    ["flat", ..] => Interpolation::Flat,
                    [_, "sample"] => return Err(self.error("per-sample shading is not supported")),
                    ["linear", "centroid"] => Interpolation::NoPerspectiveCentroid,
                    ["perspective", "centroid"] => Interpolation::Centroid,
                    ["linear", ..] => Interpolation::NoPerspective,
                    ["perspective", ..] => Interpolation::Smooth,
                    _ => return Err(self.error("expected `perspective`, `linear` or `flat`")),
                };
            }
            "@binding_point" => {
                self.expect("(")?;
                let [group, number] = self.list(")", Self::number)?[..] else {
                    return Err(self.error("a binding point is a group and a number"));
                };
                attributes.binding = Some(Binding { group, number, resource: 0 });
            }
            // On a parameter, Tint writes a built-in by itself.
            name => {
                let unknown = || self.error(format!("`{name}` is not supported"));
                attributes.built_in = Some(BuiltIn::from_name(&name[1..]).ok_or_else(unknown)?);
            }
        }
        Ok(())
    }
}

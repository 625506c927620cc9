//! Writes types, structs, signatures and local declarations.

use base::machine::{Dimension, Interpolation, SamplerType, Scalar};
use base::source::Stage;
use view::TokenKind;

use super::expression::LOOSEST;
use super::{INDENT, Writer};
use crate::ir::{Attributes, BuiltIn, Function, Inst, Op, Space, StructId, Type, Types, Value};

fn type_name(types: &Types, ty: Type) -> String {
    let scalar_name = |scalar: Scalar| ["float", "int", "uint", "bool"][scalar as usize];
    match ty {
        Type::Void => "void".to_owned(),
        Type::Vector(scalar, 1) => scalar_name(scalar).to_owned(),
        Type::Vector(scalar, width) => format!("{}{width}", scalar_name(scalar)),
        Type::Packed(scalar) => format!("packed_{}3", scalar_name(scalar)),
        Type::Matrix { columns, rows } => format!("float{columns}x{rows}"),
        Type::Array { element, length, .. } => {
            format!("array<{}, {length}>", type_name(types, types[element]))
        }
        Type::Struct(id) => types[id].name.to_string(),
        Type::Pointer(space, pointee) => {
            let space = if space == Space::Uniform { "constant" } else { "thread" };
            format!("{space} {}*", type_name(types, types[pointee]))
        }
        Type::Combined(texture) | Type::Texture(texture) => {
            format!("{}<{}>", texture_name(texture), scalar_name(texture.scalar))
        }
        Type::Sampler { .. } => "sampler".to_owned(),
    }
}

fn texture_name(texture: SamplerType) -> String {
    let dimension = match texture.dimension {
        Dimension::D1 => "1d",
        Dimension::D2 | Dimension::Rect => "2d",
        Dimension::D3 => "3d",
        Dimension::Cube => "cube",
        Dimension::Buffer => "_buffer",
        Dimension::Multisample => "2d_ms",
    };
    let kind = if texture.shadow { "depth" } else { "texture" };
    format!("{kind}{dimension}{}", if texture.array { "_array" } else { "" })
}

impl Writer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        self.out.token(TokenKind::Type, type_name(&self.module.types, ty));
    }

    pub(super) fn preamble(&mut self) {
        self.keyword("#include").plain(" <metal_stdlib>").end_line(None);
        self.keyword("using namespace").plain(" metal;").end_line(None);
    }

    pub(super) fn structure(&mut self, id: StructId) {
        let declaration = &self.module.types[id];
        let is_result = self.module.entry().result == Type::Struct(id);
        self.out.end_line(None);
        self.keyword("struct").plain(" ").token(TokenKind::Type, &declaration.name);
        self.out.plain(" {").end_line(None);
        for member in &declaration.members {
            // Metal wants its clip distances in a C array.
            let is_c_array = member.attributes.built_in == Some(BuiltIn::ClipDistances);
            self.out.pad_to(INDENT);
            self.ty(if is_c_array { Type::F32 } else { member.ty });
            self.out.plain(" ").token(TokenKind::Name, &member.name);
            self.attributes(member.attributes, member.ty, is_result);
            if is_c_array {
                self.out.plain(format_args!(" [{}]", self.module.types.parts(member.ty)));
            }
            self.out.plain(";").end_line(member.origin);
        }
        self.out.plain("};").end_line(None);
    }

    fn attributes(&mut self, attributes: Attributes, ty: Type, is_output: bool) {
        let is_vertex = self.module.interface.stage == Stage::Vertex;
        let location = attributes.location.map(|location| match (is_vertex, is_output) {
            (true, false) => format!("attribute({location})"),
            (false, true) if self.module.interface.is_dual_source => {
                format!("color(0), index({location})")
            }
            (false, true) => format!("color({location})"),
            _ => format!("user(locn{location})"),
        });
        let interpolation = match attributes.interpolation {
            Interpolation::Smooth => None,
            Interpolation::NoPerspective => Some("center_no_perspective"),
            Interpolation::Flat => Some("flat"),
            Interpolation::Centroid => Some("centroid_perspective"),
            Interpolation::NoPerspectiveCentroid => Some("centroid_no_perspective"),
        };
        let texts = [
            location,
            attributes.built_in.map(|built_in| built_in.metal_name().to_owned()),
            attributes.binding.map(|binding| format!("{}({})", ty.resource_kind(), binding.number)),
            if is_vertex || is_output { None } else { interpolation.map(str::to_owned) },
            (attributes.invariant && is_vertex).then(|| "invariant".to_owned()),
        ];
        for text in texts.into_iter().flatten() {
            self.out.plain(" ").token(TokenKind::Keyword, format_args!("[[{text}]]"));
        }
    }

    /// Writes a signature. If there are several parameters, each gets a line.
    pub(super) fn signature(&mut self, function: &Function) {
        let is_entry = function.body == self.module.entry().body;
        self.out.end_line(None);
        if is_entry {
            self.keyword(self.module.interface.stage.name()).plain(" ");
        }
        self.ty(function.result);
        self.out.plain(" ").token(TokenKind::Name, &function.name).plain("(");
        let mut origin = Some(function.origin);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let ty = self.module.ty(parameter.value);
            if function.parameters.len() > 1 {
                self.out.plain(if index > 0 { "," } else { "" }).end_line(origin);
                self.out.pad_to(INDENT);
                origin = self.module[parameter.value].origin;
            }
            self.ty(ty);
            self.out.plain(" ");
            self.name(parameter.value);
            self.attributes(parameter.attributes, ty, false);
            if is_entry && matches!(ty, Type::Struct(_)) {
                self.out.plain(" ").token(TokenKind::Keyword, "[[stage_in]]");
            }
        }
        self.out.plain(") {").end_line(origin);
    }

    pub(super) fn name(&mut self, value: Value) {
        let data = &self.module[value];
        self.out.linked(data.origin, |out| {
            match &data.name {
                Some(name) => out.token(TokenKind::Name, name),
                None => out.token(TokenKind::Value, format_args!("_{}", value.as_u32())),
            };
        });
    }

    pub(super) fn declaration(&mut self, inst: &Inst, initial: Option<Value>) {
        let ty = self.module.ty(inst.results[0]);
        let pointee = self.module.types.pointee(ty).map(|(_, ty)| ty);
        self.start_line();
        if pointee.is_none() {
            self.out.token(TokenKind::Keyword, "const").plain(" ");
        }
        self.ty(if inst.op == Op::Let { ty } else { pointee.unwrap_or(ty) });
        self.out.plain(" ");
        self.name(inst.results[0]);
        self.out.written();
        self.out.plain(" = ");
        match initial {
            Some(initial) => self.expression(initial, LOOSEST),
            None => _ = self.out.plain("{}"),
        }
    }
}

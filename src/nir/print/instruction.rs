//! One instruction as a line of text.

use base::machine::{Axis, Direction, Scalar};
use view::TokenKind;

use super::declarations::mode_name;
use super::{Blocks, Printer};
use crate::notation::{
    PATCH_PARAMETERS, SCALARS, SHAPES, SYSTEM_VALUES, TEX_ROLES, implied_scalar, name_of, same_kind,
};
use crate::{AluOp, Inst, Io, Mode, Op, Src, Tex, TexOp, Value, letters, mask_lanes};

/// Values are right-aligned in this many digits; a longer number only shifts its own line.
const NUMBER_DIGITS: usize = 4;

fn type_name(scalar: Scalar) -> &'static str {
    ["float32", "int32", "uint32", "bool32"][scalar as usize]
}

fn spell(scalar: Scalar, bits: u32) -> String {
    match scalar {
        Scalar::Float if f32::from_bits(bits).is_nan() => "nan".to_owned(),
        Scalar::Float => format!("{:.6}", f32::from_bits(bits)),
        Scalar::Int | Scalar::Uint => format!("{bits:#x}"),
        Scalar::Bool => (bits != 0).to_string(),
    }
}

fn joined(lanes: &[u32], spell: impl Fn(u32) -> String) -> String {
    lanes.iter().map(|&bits| spell(bits)).collect::<Vec<_>>().join(", ")
}

impl Printer<'_> {
    pub(super) fn opcode_column(&self) -> usize {
        "32x4 %".len() + NUMBER_DIGITS + " = ".len()
    }

    pub(super) fn instruction(&mut self, value: Value, blocks: &Blocks, position: usize) {
        let inst = &self.shader[value];
        self.definition(value, inst);
        match inst.op {
            Op::Alu(op) => self.alu(op, inst),
            Op::Const(bits) => self.constant(inst.scalar, &bits[..inst.width.into()]),
            Op::Undef => self.opcode("undefined", "Any bits: the source never set this value."),
            Op::Phi => {
                self.opcode("phi", "The source labelled with the block that control just left.");
                for (index, (block, src)) in blocks.phi_sources(position).enumerate() {
                    self.out.plain(if index == 0 { " " } else { ", " });
                    self.out.token(TokenKind::Label, format_args!("b{block}: "));
                    self.source(src);
                }
            }
            Op::Break => self.keyword("break"),
            Op::Continue => self.keyword("continue"),
            Op::Return => self.keyword("return"),
            Op::Call(function) => {
                self.keyword("call ");
                self.out.token(TokenKind::Name, &self.names.functions[function]).plain(" ");
                self.sources(&inst.srcs);
            }
            Op::DerefVar(_) | Op::DerefArray(_) | Op::DerefStruct { .. } => self.deref(value),
            Op::Tex(tex) => self.tex(tex, inst),
            _ => self.intrinsic(inst),
        }
        self.remarks(inst);
        self.out.end_line(inst.origin);
    }

    /// Prints the comment that ends a line. It names the variable that is accessed, and adds what
    /// Mesa's syntax has no place for.
    fn remarks(&mut self, inst: &Inst) {
        let mut lead = "  // ";
        if let Some(name) = self.variable_behind(inst) {
            self.out.token(TokenKind::Comment, lead).token(TokenKind::Name, name);
            lead = ", ";
        }
        if inst.exact && inst.alu_op().is_some() {
            self.out.token(TokenKind::Comment, format_args!("{lead}exact"));
            lead = ", ";
        }
        let is_stated = inst.width == 0 || self.is_one_bit(inst);
        if !is_stated && !same_kind(inst.scalar, implied_scalar(self.shader, inst)) {
            let scalar = if inst.scalar == Scalar::Uint { Scalar::Int } else { inst.scalar };
            self.out
                .token(TokenKind::Comment, format_args!("{lead}as {}", SCALARS[scalar as usize]));
            self.out.help("How the result's bits are meant, where the operation does not say.");
        }
    }

    fn is_one_bit(&self, inst: &Inst) -> bool {
        let is_name = matches!(inst.op, Op::DeclReg { .. });
        inst.scalar == Scalar::Bool && !self.shader.wide_booleans && !is_name
    }

    fn definition(&mut self, value: Value, inst: &Inst) {
        let opcode_column = self.margin() + self.opcode_column();
        if inst.width > 0 {
            let bits = if self.is_one_bit(inst) { 1 } else { 32 };
            let lanes = ["", "x2", "x3", "x4"][usize::from(inst.width) - 1];
            self.indent().token(TokenKind::Type, format_args!("{:<5}", format!("{bits}{lanes}")));
            let name = value.to_string();
            self.out.pad_to(opcode_column.saturating_sub(name.len() + " = ".len()));
            self.out.token(TokenKind::Value, name).written().plain(" = ");
        } else {
            self.out.pad_to(opcode_column);
        }
    }

    fn opcode(&mut self, name: impl std::fmt::Display, help: &'static str) {
        self.out.token(TokenKind::Opcode, name).help(help);
    }

    fn keyword(&mut self, word: &str) {
        self.out.token(TokenKind::Keyword, word);
    }

    pub(super) fn source(&mut self, src: Src) {
        let producer = &self.shader[src.value];
        let whole = self.shader.is_whole(src);
        self.out.linked(producer.origin, |out| {
            out.token(TokenKind::Value, src.value);
            if let Op::Const(bits) = producer.op {
                let lanes = joined(&bits[..producer.width.into()], |it| spell(producer.scalar, it));
                out.token(TokenKind::Number, format_args!(" ({lanes})"));
            }
            if !whole {
                out.token(TokenKind::Value, format_args!(".{}", letters(src.swizzle.lanes())));
            }
        });
    }

    fn sources(&mut self, srcs: &[Src]) {
        for (index, &src) in srcs.iter().enumerate() {
            if index > 0 {
                self.out.plain(", ");
            }
            self.source(src);
        }
    }

    fn alu(&mut self, op: AluOp, inst: &Inst) {
        use AluOp::*;
        let wide = self.shader.wide_booleans;
        let compares = matches!(op, Flt | Fge | Feq | Fneu | Ilt | Ige | Ieq | Ine | Ult | Uge);
        match op {
            Bitcast => self.opcode(Mov.name(), op.help()),
            Bcsel if wide => self.opcode("b32csel", op.help()),
            _ if wide && compares => self.opcode(format_args!("{}32", op.name()), op.help()),
            _ => self.opcode(op.name(), op.help()),
        }
        self.out.plain(" ");
        self.sources(&inst.srcs);
    }

    fn constant(&mut self, scalar: Scalar, lanes: &[u32]) {
        self.opcode("load_const", "A constant, as bits and as a number.");
        let hex = joined(lanes, |bits| format!("{bits:#010x}"));
        let numbers = joined(lanes, |bits| match scalar {
            Scalar::Float => spell(scalar, bits),
            Scalar::Bool if !self.shader.wide_booleans => spell(scalar, bits),
            Scalar::Int | Scalar::Bool => (bits as i32).to_string(),
            Scalar::Uint => bits.to_string(),
        });
        let text = match (scalar, lanes) {
            (Scalar::Bool, _) if !self.shader.wide_booleans => format!(" ({numbers})"),
            (Scalar::Int | Scalar::Uint | Scalar::Bool, [0]) => format!(" ({hex})"),
            (_, [_]) => format!(" ({hex} = {numbers})"),
            _ => format!(" ({hex}) = ({numbers})"),
        };
        self.out.token(TokenKind::Number, text);
    }

    fn deref(&mut self, value: Value) {
        let shader = self.shader;
        let inst = &shader[value];
        match inst.op {
            Op::DerefVar(var) => {
                self.opcode("deref_var", "A reference to a variable.");
                self.out.plain(" &").token(TokenKind::Name, &self.names.variables[var]);
            }
            Op::DerefStruct { member, .. } => {
                self.opcode("deref_struct", "A reference to a member of a struct.");
                self.out.plain(" &");
                self.source(inst.srcs[0]);
                let members = shader.pointee(inst.srcs[0].value).map(|ty| shader.types.members(ty));
                let member = members.and_then(|members| members.get(member as usize));
                self.out.plain("->").token(TokenKind::Name, member.map_or("?", |it| &it.name));
            }
            _ => {
                self.opcode("deref_array", "A reference to an element or a matrix column.");
                self.out.plain(" &(*");
                self.source(inst.srcs[0]);
                self.out.plain(")[");
                self.source(inst.srcs[1]);
                self.out.plain("]");
            }
        }
        let mode =
            shader.root_variable(value).map_or(Mode::Temporary, |it| shader.variables[it].mode);
        let pointee = shader.pointee(value).expect("a deref refers to a type");
        let ty = self.names.of_type(&shader.types, pointee);
        self.out.token(TokenKind::Type, format_args!(" ({} {ty})", mode_name(mode)));
    }

    fn tex(&mut self, tex: Tex, inst: &Inst) {
        let help = match tex.op {
            TexOp::Sample => "A filtered sample; the quad's differences choose the level.",
            TexOp::SampleBias => "A filtered sample with a bias added to the level.",
            TexOp::SampleLevel => "A filtered sample at a given level.",
            TexOp::SampleGradients => "A filtered sample with given gradients.",
            TexOp::Fetch => "One texel, by integer coordinates.",
            TexOp::Size => "The size of a level.",
            TexOp::Gather(_) => "One component of each of the four nearest texels.",
            TexOp::Levels => "The number of levels.",
            TexOp::LevelOfDetail => "The level that a sample would read, and its level of detail.",
        };
        let name = tex.op.name();
        self.out.token(TokenKind::Type, format_args!("({})", type_name(inst.scalar)));
        self.opcode(name, help);
        let mut by_number = true;
        for (index, (role, &src)) in tex.roles().zip(&inst.srcs).enumerate() {
            self.out.plain(if index == 0 { " " } else { ", " });
            self.source(src);
            self.out.plain(format_args!(" ({})", TEX_ROLES[role as usize]));
            if role == crate::TexRole::Deref {
                by_number = false;
                self.out.plain(", ");
                self.source(src);
                self.out.plain(" (sampler_deref)");
            }
        }
        if tex.texel_offset != [0; 3] {
            let [x, y, z] = tex.texel_offset;
            self.out.plain(format_args!(", ({x}, {y}, {z}) (offset)"));
        }
        if let TexOp::Gather(component) = tex.op {
            self.out.plain(format_args!(", {component} (gather_component)"));
        }
        if by_number {
            let separator = if inst.srcs.is_empty() { "" } else { "," };
            self.out.plain(format_args!("{separator} {0} (texture), {0} (sampler)", tex.sampler));
        }
        let shape = name_of(SHAPES, tex.ty.dimension);
        self.out.plain(format_args!(", {shape}"));
    }

    fn intrinsic(&mut self, inst: &Inst) {
        let (name, help) = intrinsic_name(inst);
        self.opcode(format_args!("@{name}"), help);
        if !inst.srcs.is_empty() {
            self.out.plain(" (");
            self.sources(&inst.srcs);
            self.out.plain(")");
        }
        if let Some(indices) = self.indices(inst) {
            self.out.token(TokenKind::Comment, format_args!(" ({indices})"));
        }
    }

    fn indices(&self, inst: &Inst) -> Option<String> {
        let mask_letters = |mask| letters(mask_lanes(mask));
        let io_indices = |io: Io, direction, middle: String, ty: String| {
            let (Io { location, component, slots }, stage) = (io, self.shader.stage());
            let (base, name) = (
                self.shader.interface.driver_location(direction, location),
                location.name(stage, direction),
            );
            format!(
                "base={base}, range={slots}, {middle}component={component}, {ty}, \
                 io location={name} slots={slots}"
            )
        };
        let dest_type = |scalar| format!("dest_type={}", type_name(scalar));
        Some(match inst.op {
            Op::LoadParam { index, pointee: None } => format!("param_idx={index}"),
            Op::LoadParam { index, pointee: Some(ty) } => {
                format!("param_idx={index}, pointee={}", self.names.of_type(&self.shader.types, ty))
            }
            Op::StoreShared { mask } => format!("wrmask={}", mask_letters(mask)),
            Op::LoadDeref => "access=none".to_owned(),
            Op::StoreDeref { mask } => format!("wrmask={}, access=none", mask_letters(mask)),
            Op::LoadInput(io) | Op::LoadPerVertexInput(io) => {
                io_indices(io, Direction::Input, String::new(), dest_type(inst.scalar))
            }
            Op::LoadOutput(io) | Op::LoadPerVertexOutput(io) => {
                io_indices(io, Direction::Output, String::new(), dest_type(inst.scalar))
            }
            Op::StoreOutput { io, mask } | Op::StorePerVertexOutput { io, mask } => {
                let scalar = self.shader.scalar(inst.srcs[0]);
                let scalar = if scalar == Scalar::Uint { Scalar::Int } else { scalar };
                let ty = format!("src_type={}", type_name(scalar));
                io_indices(io, Direction::Output, format!("wrmask={}, ", mask_letters(mask)), ty)
            }
            Op::LoadUniform { base, range, component, stored } => {
                let base = self.shader.interface.driver_uniform_slot(base).unwrap_or(base);
                let component =
                    if component == 0 { String::new() } else { format!("component={component}, ") };
                format!("base={base}, range={range}, {component}{}", dest_type(stored))
            }
            Op::LoadUbo { component, stored, .. } => {
                format!("access=none, base=0, component={component}, {}", dest_type(stored))
            }
            Op::EmitVertex | Op::EndPrimitive => "stream_id=0".to_owned(),
            Op::DeclReg { lanes, elements } => {
                format!(
                    "num_components={lanes}, num_array_elems={elements}, bit_size=32, divergent=1"
                )
            }
            Op::LoadReg { base } => format!("base={base}, legacy_fabs=0, legacy_fneg=0"),
            Op::StoreReg { base, mask } => {
                format!("base={base}, wrmask={}, legacy_fsat=0", mask_letters(mask))
            }
            _ => return None,
        })
    }

    /// The name in the source of the variable that a lowered load or store accesses.
    fn variable_behind(&self, inst: &Inst) -> Option<String> {
        let interface = &self.shader.interface;
        let (io, ports) = match inst.op {
            Op::LoadUniform { base, .. } => {
                let uniforms = interface.uniforms.uniforms.iter();
                let candidates = uniforms.filter(|it| it.buffer == 0 && it.offset <= base * 4);
                return candidates.max_by_key(|it| it.offset).map(|it| it.name.clone());
            }
            op => match op.io()? {
                (io, Direction::Input) => (io, &interface.inputs),
                (io, Direction::Output) => (io, &interface.outputs),
            },
        };
        let port =
            ports.iter().find(|it| it.location == io.location && it.component >= io.component);
        port.map(|port| port.name.to_string())
    }
}

impl Inst {
    /// A word for what it does. It must not be a constant, a phi, a deref or the end of a region.
    pub(crate) fn short_name(&self) -> &'static str {
        match self.op {
            Op::Alu(op) => op.name(),
            Op::Tex(_) => "tex",
            Op::If => "if",
            Op::Loop => "loop",
            Op::Break => "break",
            Op::Continue => "continue",
            _ => intrinsic_name(self).0.split('_').next().expect("a split has a first part"),
        }
    }
}

fn intrinsic_name(inst: &Inst) -> (&'static str, &'static str) {
    match (inst.op, inst.srcs.len()) {
        (Op::LoadParam { .. }, _) => ("load_param", "An argument of the call."),
        (Op::LoadDeref, _) => ("load_deref", "Reads a variable."),
        (Op::StoreDeref { .. }, _) => ("store_deref", "Writes the masked lanes of a variable."),
        (Op::LoadInput(_), _) => ("load_input", "Reads an attribute or an interpolated varying."),
        (Op::LoadPerVertexInput(_), _) => ("load_per_vertex_input", "Reads an input vertex."),
        (Op::LoadOutput(_), _) => ("load_output", "Reads back an output of the patch."),
        (Op::LoadPerVertexOutput(_), _) => {
            ("load_per_vertex_output", "Reads back an output vertex.")
        }
        (Op::StoreOutput { .. }, _) => ("store_output", "Writes the masked lanes of an output."),
        (Op::StorePerVertexOutput { .. }, _) => {
            ("store_per_vertex_output", "Writes an output vertex.")
        }
        (Op::LoadUniform { .. }, _) => ("load_uniform", "Reads the uniform slot base + offset."),
        (Op::LoadUbo { .. }, _) => ("load_ubo_vec4", "Reads one slot of a uniform block."),
        (Op::LoadSystemValue(value), _) => {
            (name_of(SYSTEM_VALUES, value), "An input that the hardware makes.")
        }
        (Op::LoadViewportScale, _) => ("load_viewport_scale", "Half the size of the viewport."),
        (Op::LoadViewportOffset, _) => ("load_viewport_offset", "The centre of the viewport."),
        (Op::Derivative(Axis::X), _) => ("ddx", "The difference across the quad, left to right."),
        (Op::Derivative(Axis::Y), _) => ("ddy", "The difference across the quad, bottom to top."),
        (Op::Terminate, _) => ("terminate", "Discards the fragment."),
        (Op::TerminateIf, _) => ("terminate_if", "Discards the fragment if the condition holds."),
        (Op::EmitVertex, _) => ("emit_vertex", "Adds the outputs to the strip as a vertex."),
        (Op::EndPrimitive, _) => ("end_primitive", "Ends the strip."),
        (Op::Barrier, _) => ("barrier", "Waits for the patch's other invocations."),
        (Op::LoadPatchParameter(which), _) => {
            (name_of(PATCH_PARAMETERS, which), "Says where the patch is in local memory.")
        }
        (Op::LoadShared, _) => {
            ("load_local_shared_r600", "Reads local memory at each lane's address.")
        }
        (Op::StoreShared { .. }, _) => {
            ("store_local_shared_r600", "Writes one or two adjacent words of local memory.")
        }
        (Op::StoreTessFactor, _) => {
            ("store_tf_r600", "Writes the level y to address x of the factors.")
        }
        (Op::DeclReg { .. }, _) => {
            ("decl_reg", "Names a register, which can be assigned many times.")
        }
        (Op::LoadReg { .. }, 1) => ("load_reg", "A copy of a register."),
        (Op::LoadReg { .. }, _) => {
            ("load_reg_indirect", "A copy of an element of a register array.")
        }
        (Op::StoreReg { .. }, 2) => ("store_reg", "Writes the masked lanes of a register."),
        _ => ("store_reg_indirect", "Writes an element of a register array."),
    }
}

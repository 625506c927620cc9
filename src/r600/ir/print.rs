//! sfn as text, in the syntax of Mesa's r600 back end.

use base::machine::{Binding, Interpolation, Location, UniformWord};
use base::source::Stage;
use base::trace::{ListingWriter, Origin};
use cranelift_entity::EntityRef;
use view::{Listing, Sort, TokenKind};

use super::{
    Alu, Export, Fetch, Flow, Inst, Kind, Operand, Phase, Program, Sink, Source, Store, Value,
    Vector,
};
use crate::isa::{
    ExportKind, FIRST_TEXTURE, FetchOp, Format, INTERPOLATION_SWIZZLE, Inline, Opcode, SELECT_NONE,
    SLOT_NAMES, TRANS, Units, channel_name,
};
use crate::sim::world::{Preload, hardware_preloads, state};
use crate::views::glossary::GLOSSARY;

const PIN_HELP: &str = "What the allocator may not change: @free nothing, @chan the channel, \
    @group sharing a register with the same number, @chgr both, @fully register and channel.";

struct Printer<'a> {
    program: &'a Program,
    out: ListingWriter,
    makers: Vec<Option<Origin>>,
    depth: usize,
    in_block: bool,
}

pub fn listing(program: &Program) -> Listing {
    let mut printer = Printer::new(program);
    printer.header();
    let last_export = |kind| {
        program.insts.iter().rposition(|inst| matches!(inst, Inst::Export(it) if it.kind == kind))
    };
    let last_exports = ExportKind::ALL.map(last_export);
    for (position, inst) in program.insts.iter().enumerate() {
        printer.inst(inst, last_exports.contains(&Some(position)));
    }
    printer.end_block();
    printer.out.finish_with(GLOSSARY)
}

/// One instruction on one line, for messages.
pub fn text(program: &Program, inst: &Inst) -> String {
    let mut printer = Printer::new(program);
    printer.inst(inst, false);
    view::single_spaced(&printer.out.finish().to_string())
}

/// The locations of some bindings, each with its slot and its channel mask.
fn by_location(bindings: &[Binding]) -> impl Iterator<Item = (Location, u32, u8)> {
    bindings.chunk_by(|a, b| a.location == b.location).map(|run| {
        (run[0].location, run[0].slot, run.iter().fold(0, |mask, it| mask | 1 << it.lane))
    })
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program) -> Self {
        let (out, makers) = (ListingWriter::default(), program.makers());
        Self { program, out, makers, depth: 0, in_block: false }
    }

    fn start(&mut self, keyword: &str) -> &mut ListingWriter {
        let indent = 2 * self.depth;
        self.out.plain(format_args!("{:indent$}", "")).token(TokenKind::Keyword, keyword)
    }

    fn line(&mut self, keyword: &str, rest: std::fmt::Arguments) {
        self.start(keyword).plain(rest).end_line(None);
    }

    fn header(&mut self) {
        let program = self.program;
        let stage = program.interface.stage;
        self.start(&stage.short_name().to_ascii_uppercase()).end_line(None);
        self.line("CHIPCLASS", format_args!(" {}", program.chip.name));
        if stage == Stage::Fragment {
            self.colour_properties();
        }
        for (key, value) in super::properties::of(program) {
            self.line("PROP", format_args!(" {}:{value}", key.to_ascii_uppercase()));
        }
        self.resources();
        self.attributes();
        for (location, slot, _) in by_location(&program.bindings.inputs) {
            let port = program.interface.inputs.iter().find(|port| port.location == location);
            let mode = match port.map(|port| port.interpolation) {
                Some(Interpolation::Smooth) => " INTERP:2",
                Some(Interpolation::NoPerspective) => " INTERP:1",
                Some(Interpolation::Centroid) => " INTERP:2 ILOC:1",
                Some(Interpolation::NoPerspectiveCentroid) => " INTERP:1 ILOC:1",
                _ => "",
            };
            self.line("INPUT", format_args!(" LOC:{slot} VARYING_SLOT:{}{mode}", location.0));
        }
        let key = if stage == Stage::Fragment { "FRAG_RESULT" } else { "VARYING_SLOT" };
        let has_ring = program.bindings.state.contains_key(state::RING_VERTEX);
        for (index, (location, slot, mask)) in (0..).zip(by_location(&program.bindings.outputs)) {
            let index = if has_ring { slot } else { index };
            self.line("OUTPUT", format_args!(" LOC:{index} {key}:{} MASK:{mask}", location.0));
        }
        self.system_values();
        self.arrays();
        self.start("SHADER").end_line(None);
    }

    /// The sizes of the API's buffers, what buffer 0 holds once it is arranged, and the textures' types.
    fn resources(&mut self) {
        let (table, arranged) = (&self.program.interface.uniforms, &self.program.bindings.uniforms);
        if table.buffer_slots.iter().any(|&slots| slots > 0) {
            let sizes: String =
                table.buffer_slots.iter().map(|slots| format!(" {slots}")).collect();
            self.line("BUFFERS", format_args!("{sizes}"));
        }
        if !arranged.is_empty() {
            let scalar = |word: &UniformWord| match word {
                UniformWord::Copy { index, .. } => format!(" {index}"),
                UniformWord::Constant(bits) => format!(" {bits:#x}"),
                _ => " _".to_owned(),
            };
            self.line(
                "UNIFORMS",
                format_args!("{}", String::from_iter(arranged.iter().map(scalar))),
            );
        }
        for (number, sampler) in table.samplers.iter().enumerate() {
            self.line("SAMPLER", format_args!(" {number} {}", sampler.ty.name()));
        }
    }

    fn colour_properties(&mut self) {
        let outputs = by_location(&self.program.bindings.outputs);
        let colours: Vec<_> = outputs.filter(|&(_, target, _)| target < 8).collect();
        let mask = colours.iter().fold(0u32, |all, &(_, target, _)| all | 15 << (4 * target));
        self.line("PROP", format_args!(" MAX_COLOR_EXPORTS:{}", colours.len().max(1)));
        self.line("PROP", format_args!(" COLOR_EXPORTS:{}", colours.len()));
        self.line("PROP", format_args!(" COLOR_EXPORT_MASK:{mask}"));
        if colours.iter().any(|&(location, ..)| location == base::machine::fragment_result::COLOR) {
            self.line("PROP", format_args!(" WRITE_ALL_COLORS:1"));
        }
    }

    /// Each attribute, with the channels in which the fetch shader leaves its components.
    fn attributes(&mut self) {
        let mut attributes: Vec<(Location, Vector, Origin)> = Vec::new();
        for &(value, preload, origin) in &self.program.preloads {
            let Preload::Attribute(location, component) = preload else { continue };
            let known = attributes.iter().position(|it| it.0 == location).unwrap_or_else(|| {
                attributes.push((location, Vector::MASKED, origin));
                attributes.len() - 1
            });
            attributes[known].1.0[usize::from(component)] = super::Component::Value(value);
        }
        attributes.order_by_key(|it| it.0);
        for (index, (location, vector, origin)) in attributes.into_iter().enumerate() {
            self.start("INPUT").plain(format_args!(" LOC:{index} ATTRIB:{} ", location.0));
            self.vector(vector);
            self.out.end_line(origin);
        }
    }

    fn system_values(&mut self) {
        let mut registers = [[SELECT_NONE; 4]; 4];
        let (stage, layout) = (self.program.interface.stage, &self.program.bindings);
        for (register, channel, _) in hardware_preloads(stage, layout) {
            registers[register as usize][usize::from(channel)] = channel;
        }
        let used = registers.iter().enumerate().filter(|(_, it)| **it != [SELECT_NONE; 4]);
        let names: String = used
            .map(|(index, it)| format!(" R{index}.{}", String::from_iter(it.map(channel_name))))
            .collect();
        if !names.is_empty() {
            self.line("SYSVALUES", format_args!("{names}"));
        }
    }

    fn arrays(&mut self) {
        let program = self.program;
        let describe = |array: &super::Array| {
            let channel = |lane| channel_name(program[array.element(0, lane)].channel);
            let channels: String = (0..array.lanes).map(channel).collect();
            format!(" A{}[{}].{channels}", self.number(array.first), array.length)
        };
        let names: String = program.arrays.values().map(describe).collect();
        if !names.is_empty() {
            self.line("ARRAYS", format_args!("{names}"));
        }
    }

    fn number(&self, value: Value) -> u32 {
        self.program.allocated(value).map_or(self.program[value].number, u32::from)
    }

    fn end_block(&mut self) {
        if std::mem::take(&mut self.in_block) {
            self.start("BLOCK_END").end_line(None);
        }
    }

    fn inst(&mut self, inst: &Inst, is_last_export: bool) {
        if !matches!(inst, Inst::Group(_) | Inst::Fetch(_)) {
            self.end_block();
        }
        match inst {
            Inst::Alu(alu) if alu.is_predicate() => {
                self.start("IF").plain(" (( ");
                self.alu(alu, None, true);
                self.out.plain(" PUSH_BEFORE ))").end_line(alu.origin);
            }
            Inst::Alu(alu) => {
                self.start("");
                self.alu(alu, None, true);
                self.out.end_line(alu.origin);
            }
            Inst::Group(alus) => self.group(alus),
            Inst::Fetch(fetch) => fetch.steps().for_each(|step| self.fetch(fetch, step)),
            Inst::Export(export) => self.export(export, is_last_export),
            Inst::Store(store) => self.store(store),
            Inst::Flow(flow, origin) => self.flow(*flow, *origin),
            Inst::Clause => {
                self.start("BLOCK_START").end_line(None);
                self.in_block = true;
            }
        }
    }

    fn flow(&mut self, flow: Flow, origin: Origin) {
        let closes = matches!(flow, Flow::Else | Flow::EndIf | Flow::EndLoop);
        self.depth = self.depth.saturating_sub(closes.into());
        if flow != Flow::If || self.program.phase > Phase::Selected {
            self.start(flow.name()).end_line(origin);
        }
        self.depth += usize::from(matches!(flow, Flow::If | Flow::Else | Flow::Loop));
    }

    fn group(&mut self, alus: &[Alu]) {
        self.start("ALU_GROUP_BEGIN").end_line(None);
        for (index, alu) in alus.iter().enumerate() {
            self.start("").plain("  ");
            if self.program.phase > Phase::Selected {
                let slot = SLOT_NAMES[usize::from(alu.slot)];
                self.out.token(TokenKind::Label, format_args!("{slot}: "));
            }
            self.alu(alu, Some(self.program.channel_of(alu)), index + 1 == alus.len());
            self.out.end_line(alu.origin);
        }
        self.start("ALU_GROUP_END").end_line(None);
    }

    /// Prints an ALU operation. `channel` is known only inside a group.
    fn alu(&mut self, alu: &Alu, channel: Option<u8>, is_last: bool) {
        let name = if alu.op == Opcode::PredSetEInt { "PREDE_INT" } else { alu.op.name() };
        let name = name.replace("LDS_", "LDS ");
        self.out
            .token(TokenKind::Keyword, "ALU ")
            .token(TokenKind::Opcode, name)
            .help(alu.op.help());
        self.out.plain([" ", " M2 ", " M4 ", " D2 "][usize::from(alu.scale)]);
        if alu.clamp {
            self.out.token(TokenKind::Keyword, "CLAMP ").help("Clamps the result to 0..1.");
        }
        let dest = alu.written();
        let first = self.out.tokens_in_line();
        match (dest, channel) {
            (Some(dest), _) => self.value(dest, alu.dest_indexed.then_some(alu.index)),
            _ if alu.op == Opcode::MovaInt => _ = self.out.token(TokenKind::Value, "AR"),
            (None, Some(channel)) => {
                _ = self.out.plain(format_args!("__.{}@chan", channel_name(channel)))
            }
            (None, None) => _ = self.out.plain("__.x@free"),
        }
        self.out.written_from(first).plain(" :");
        let copies = match alu.op.units(self.program.chip) {
            Units::Replicated(copies) if channel.is_none() => copies,
            _ => 1,
        };
        for copy in 0..copies {
            self.out.plain(if copy == 0 { "" } else { " +" });
            alu.sources().iter().for_each(|&source| self.source(source, alu.index));
        }
        let flags = [(dest.is_some(), "W"), (is_last, "L"), (alu.is_predicate(), "EP")];
        let flags: String =
            flags.into_iter().filter_map(|(is_set, it)| is_set.then_some(it)).collect();
        self.out.token(TokenKind::Comment, format_args!(" {{{flags}}}"));
        self.out.help("W writes the destination, L ends a group, E and P update the active mask.");
        if alu.op.interpolates() && alu.bank_swizzle == INTERPOLATION_SWIZZLE {
            self.out.token(TokenKind::Comment, " VEC_210").help("The bank swizzle is fixed.");
        }
    }

    fn source(&mut self, source: Source, index: Option<Operand>) {
        let bar = if source.absolute { "|" } else { "" };
        self.out.plain(format_args!(" {}{bar}", if source.negate { "-" } else { "" }));
        match (source.forwarded, source.value()) {
            (Some(slot), value) if self.program.phase == Phase::Allocated => {
                let name = match slot {
                    TRANS => "I[PS]".into(),
                    _ => format!("I[PV].{}", channel_name(slot)),
                };
                let maker = value.and_then(|value| self.makers[value.index()]);
                self.out.linked(maker, |out| _ = out.token(TokenKind::Value, name));
            }
            _ => self.operand(source.operand, index),
        }
        self.out.plain(bar);
    }

    fn operand(&mut self, operand: Operand, index: Option<Operand>) {
        let (kind, text) = match operand {
            Operand::Value(value) => return self.value(value, None),
            Operand::Indexed(value) => return self.value(value, Some(index)),
            Operand::Constant { buffer, index } => {
                let channel = channel_name(index as u8 % 4);
                (TokenKind::Name, format!("KC{buffer}[{}].{channel}", index / 4))
            }
            Operand::Bits(bits) => match Inline::from_bits(bits) {
                Some(inline) => (TokenKind::Number, format!("I[{}]", inline.name())),
                None => (TokenKind::Number, format!("L[{bits:#x}]")),
            },
            Operand::Parameter { index, channel } => {
                (TokenKind::Name, format!("Param{index}.{}", channel_name(channel)))
            }
            Operand::Queue => (TokenKind::Value, "I[LDS_OQ_A_POP]".into()),
        };
        self.out.token(kind, text);
    }

    fn linked_value(&mut self, value: Value, text: String) {
        self.out.linked(self.makers[value.index()], |out| _ = out.token(TokenKind::Value, text));
    }

    fn register(&self, value: Value) -> String {
        match self.program.allocated(value) {
            Some(register) => format!("R{register}"),
            None => self.program.virtual_register(value),
        }
    }

    /// Prints a value. For an indexed access `index` is `Some`, and holds `None` if the address
    /// register has the index.
    fn value(&mut self, value: Value, index: Option<Option<Operand>>) {
        let info = self.program[value];
        let channel = channel_name(info.channel);
        if let Some(array) = self.program.array_of(value) {
            let element = array.position(value).0;
            self.linked_value(value, format!("A{}[", self.number(array.first)));
            match index {
                None => _ = self.out.token(TokenKind::Number, element),
                Some(_) if element > 0 => _ = self.out.plain(format_args!("{element}+")),
                Some(_) => {}
            }
            match index {
                Some(Some(operand)) => self.operand(operand, None),
                Some(None) => _ = self.out.token(TokenKind::Value, "AR"),
                None => {}
            }
            return self.linked_value(value, format!("].{channel}"));
        }
        self.linked_value(value, format!("{}.{channel}", self.register(value)));
        if self.program.phase < Phase::Allocated {
            let pin = match (info.pinned, info.grouped) {
                _ if info.kind == Kind::Preloaded && info.register.is_some() => "@fully",
                (false, false) => "@free",
                (true, false) => "@chan",
                (false, true) => "@group",
                (true, true) => "@chgr",
            };
            self.out.token(TokenKind::Type, pin).help(PIN_HELP);
        }
    }

    fn selected(&mut self, (value, selectors): (Option<Value>, [u8; 4])) {
        let selectors = String::from_iter(selectors.map(channel_name));
        match value {
            Some(value) => {
                self.linked_value(value, format!("{}.{selectors}", self.register(value)))
            }
            None => _ = self.out.token(TokenKind::Value, format_args!("R0.{selectors}")),
        }
    }

    fn vector(&mut self, vector: Vector) {
        self.selected(self.program.selectors(vector));
    }

    fn fetch(&mut self, fetch: &Fetch, (op, source): (FetchOp, Vector)) {
        let is_texture = op.format() == Format::Texture;
        let name = if op == FetchOp::Vertex { "LOAD_BUF" } else { op.name() };
        self.start(if is_texture { "TEX " } else { "" });
        self.out.token(TokenKind::Opcode, name).help(op.help()).plain(" ");
        let results = self.program.result_selectors(fetch);
        self.selected(if op == fetch.op { results } else { (None, [SELECT_NONE; 4]) });
        self.out.written().plain(" : ");
        match source.values().next() {
            _ if is_texture => self.vector(source),
            Some(index) => self.value(index, None),
            None => _ = self.out.token(TokenKind::Number, "I[0]"),
        }
        if fetch.base != 0 {
            self.out.token(TokenKind::Number, format_args!(" + {}b", 16 * fetch.base));
        }
        if op != FetchOp::ReadScratch {
            self.out.plain(format_args!(" RID:{}", fetch.resource));
        }
        if is_texture {
            self.texture_state(fetch);
        }
        self.out.end_line(fetch.origin);
    }

    fn texture_state(&mut self, fetch: &Fetch) {
        self.out.plain(format_args!(" SID:{}", fetch.resource - FIRST_TEXTURE));
        for (axis, offset) in ['X', 'Y', 'Z'].into_iter().zip(fetch.texel_offset) {
            if offset != 0 {
                self.out.plain(format_args!(" O{axis}:{}", 2 * i32::from(offset)));
            }
        }
        if fetch.modifier != 0 {
            self.out.plain(format_args!(" MODE:{}", fetch.modifier));
        }
        let units = fetch.normalized.map(|is_normalized| if is_normalized { 'N' } else { 'U' });
        self.out.plain(format_args!(" {}", String::from_iter(units)));
    }

    fn export(&mut self, export: &Export, is_last: bool) {
        let first = if export.kind == ExportKind::Position { ExportKind::POSITION_BASE } else { 0 };
        self.start(if is_last { "EXPORT_DONE" } else { "EXPORT" }).plain(format_args!(
            " {} {} ",
            export.kind.name(),
            export.target - first
        ));
        self.vector(export.source);
        self.out.end_line(export.origin);
    }

    fn store(&mut self, store: &Store) {
        let indexed = if store.index().is_some() { "_IDX" } else { "" };
        match store.sink {
            Sink::Scratch => self.start("WRITE_SCRATCH").plain(format_args!(" {} ", store.base)),
            Sink::Ring => {
                self.start("MEM_RING").plain(format_args!(" 0 WRITE{indexed} {} ", 4 * store.base))
            }
            Sink::Factor => self.start("WRITE_TF").plain(" "),
            Sink::EmitVertex => {
                return self.start("EMIT_VERTEX").plain(" @0").end_line(store.origin);
            }
            Sink::CutVertex => {
                return self.start("EMIT_CUT_VERTEX").plain(" @0").end_line(store.origin);
            }
        };
        self.vector(store.sources[0]);
        if let Some(index) = store.index() {
            self.out.plain(" @");
            self.value(index, None);
        }
        self.out.plain(if store.sink == Sink::Ring { " ES:4" } else { "" }).end_line(store.origin);
    }
}

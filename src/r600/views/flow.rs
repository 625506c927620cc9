//! What each group, fetch and export reads and writes, for one lane of a wavefront.

use backend::flow::{Effect, Flow, FlowInstruction, Place, Reads, Sink};
use base::source::Stage;
use nir::mask_lanes;
use view::TransferKind;

use crate::code::MachineCode;
use crate::isa::disassemble::lane_name;
use crate::isa::fields::{control, export};
use crate::isa::{
    Control, ControlOp, FIRST_TEMPORARY, Fetch, FetchOp, Group, Instruction, Opcode, Outcome,
    SELECT_NONE, Select, TRANS, channel_name,
};
use crate::sim::world::{hardware_preloads, state};

/// Places are numbered in this order: register lanes, PV and PS, AR, and one place for all memory
/// and fetch state.
const PREVIOUS: u32 = 4 * 128;
const ADDRESS: u32 = PREVIOUS + 5;
const MEMORY: u32 = ADDRESS + 1;

fn place(register: u32, channel: u8) -> Place {
    Place::from_u32(4 * register.min(127) + u32::from(channel))
}

fn previous(slot: u8) -> Place {
    Place::from_u32(PREVIOUS + u32::from(slot))
}

fn place_name(place: Place) -> String {
    match place.as_u32() {
        lane @ ..PREVIOUS => lane_name((lane / 4) as u8, lane as u8 % 4),
        ADDRESS => "AR".to_owned(),
        MEMORY => "memory".to_owned(),
        slot if slot == PREVIOUS + u32::from(TRANS) => "PS".to_owned(),
        slot => format!("PV.{}", channel_name((slot - PREVIOUS) as u8)),
    }
}

pub fn flow(code: &MachineCode) -> Flow {
    let controls = &code.binary.controls;
    let mut builder = Builder { code, instructions: Vec::new(), groups: 0 };
    let mut firsts = Vec::new();
    for (at, control) in (0..).step_by(2).zip(controls) {
        firsts.push(builder.instructions.len());
        builder.control(at, control);
    }
    let mut instructions = builder.instructions;
    // Which way a jump goes depends on the other lanes too, so both ways count.
    for (control, &first) in controls.iter().zip(&firsts).filter(|(it, _)| it.op.jumps()) {
        instructions[first]
            .next
            .extend(firsts.get(control.word.get(control::ADDR) as usize).copied());
    }
    let (stage, layout) = (code.interface().stage, &code.layout);
    let preloads = hardware_preloads(stage, layout).into_iter().map(|it| place(it.0, it.1));
    let attributes = if stage == Stage::Vertex { &layout.inputs[..] } else { &[] };
    let attributes =
        attributes.iter().flat_map(|input| (0..4).map(|channel| place(input.slot, channel)));
    let unknown = (0..4 * possibly_filled(code)).chain([MEMORY]).map(Place::from_u32);
    let given = preloads.chain(attributes).chain(unknown).collect();
    Flow { instructions, register_lanes: 4 * u32::from(FIRST_TEMPORARY), given, place_name }
}

/// Whether these are bare words, which declare neither inputs nor outputs.
fn is_bare(code: &MachineCode) -> bool {
    code.interface().inputs.is_empty() && code.interface().outputs.is_empty()
}

/// For bare words, the number of registers that attributes or the rasteriser might have filled.
fn possibly_filled(code: &MachineCode) -> u32 {
    let mut controls = code.binary.controls.iter();
    match controls.any(|control| control.op == ControlOp::CallFetchShader) {
        _ if !is_bare(code) => 0,
        true => 17,
        false => 5,
    }
}

struct Builder<'a> {
    code: &'a MachineCode,
    instructions: Vec<FlowInstruction>,
    groups: u32,
}

impl Builder<'_> {
    fn start_instruction(&mut self, at: u32, label: String, title: String) {
        let next = [self.instructions.len() + 1].into_iter().collect();
        self.instructions.push(FlowInstruction { at, label, title, next, effects: Vec::new() });
    }

    fn start_named_instruction(&mut self, at: u32, name: &str) {
        self.start_instruction(at, name.to_ascii_lowercase(), format!("the {name} at {at:04}"));
    }

    /// Adds an effect of the operation at dword `at` to the last instruction.
    fn add(&mut self, (at, column): (u32, u8), reads: Reads, sink: Sink) -> Option<&mut Effect> {
        let origin = self.code.provenance.at(at)?;
        let effects = &mut self.instructions.last_mut()?.effects;
        effects.push(Effect::new((0, column), origin, reads, sink));
        effects.last_mut()
    }

    /// The registers that an index can reach from `first`.
    fn array(&self, first: u8, channel: u8) -> impl Iterator<Item = Place> + use<> {
        let end = self.code.state(state::REGISTERS).min(FIRST_TEMPORARY.into());
        (u32::from(first)..end).map(move |register| place(register, channel))
    }

    fn control(&mut self, at: u32, control: &Control) {
        let has_clause = !control.groups().is_empty() || !control.fetches().is_empty();
        if !has_clause {
            self.start_named_instruction(at, control.op.name());
        }
        control.groups().iter().for_each(|group| self.group(group));
        control.fetches().iter().for_each(|fetch| self.fetch(fetch));
        match control.op {
            ControlOp::Export | ControlOp::ExportDone => self.export(at, control),
            _ => self.write_memory(at, control),
        }
    }

    fn export(&mut self, at: u32, control: &Control) {
        let selectors = control.word.selectors(export::SELECTORS);
        let targets = control.word.get(export::ARRAY_BASE)..;
        for (target, register) in targets.zip(control.sent_registers()) {
            if is_bare(self.code) {
                let channels = selectors.into_iter().filter(|&selector| selector < 4);
                self.add((at, 0), channels.map(|it| place(register, it)).collect(), Sink::Memory);
            }
            for output in self.code.layout.outputs.iter().filter(|it| it.slot == target) {
                let selector = Some(selectors[usize::from(output.lane & 3)]).filter(|&it| it < 4);
                let reads = selector.map(|channel| place(register, channel)).into_iter().collect();
                self.add((at, 0), reads, Sink::Output(output.location, output.component));
            }
        }
    }

    fn write_memory(&mut self, at: u32, control: &Control) {
        let word = control.word;
        for register in control.sent_registers() {
            if word.get(export::WRITE_TYPE) & export::INDEXED != 0 {
                let index = place(word.get(export::INDEX_GPR), 0);
                self.add((at, 0), Reads::from_slice(&[index]), Sink::Address);
            }
            // A ring is written a whole vector at a time, whatever lanes the output has.
            let lanes = mask_lanes(word.get(export::COMP_MASK) as u8);
            let is_scratch = control.op == ControlOp::Scratch;
            let sink =
                if is_scratch { Sink::MayWrite(Place::from_u32(MEMORY)) } else { Sink::Memory };
            if let Some(effect) = self.add((at, 0), Reads::new(), sink) {
                effect.indexed_reads = lanes.map(|channel| place(register, channel)).collect();
                effect.transfer = is_scratch.then_some(TransferKind::Spill);
            }
        }
    }

    fn fetch(&mut self, fetch: &Fetch) {
        self.start_named_instruction(fetch.at, fetch.op.name());
        let (source, selectors) = fetch.source();
        let channels = selectors.into_iter().filter(|&selector| selector < 4);
        // The words do not give the texture's dimension, so only the first coordinate is certain to
        // be read.
        let mut channels = channels.map(|channel| place(source, channel));
        let reads: Reads = channels.next().into_iter().collect();
        let others: Vec<_> = channels.chain([Place::from_u32(MEMORY)]).collect();
        let (destination, selectors) = fetch.destination();
        let written = (0..4).filter(|&channel| selectors[usize::from(channel)] != SELECT_NONE);
        let kept = match fetch.op {
            FetchOp::WriteFactor => Some(Sink::Memory),
            FetchOp::SetGradientsH | FetchOp::SetGradientsV | FetchOp::SetOffsets => {
                Some(Sink::MayWrite(Place::from_u32(MEMORY)))
            }
            _ => None,
        };
        for sink in written.map(|channel| Sink::Write(place(destination, channel))).chain(kept) {
            if let Some(effect) = self.add((fetch.at, 0), reads.clone(), sink) {
                effect.indexed_reads.clone_from(&others);
                effect.transfer = (fetch.op == FetchOp::ReadScratch).then_some(TransferKind::Fill);
            }
        }
    }

    fn group(&mut self, group: &Group) {
        self.groups += 1;
        self.start_instruction(group.at, self.groups.to_string(), format!("group {}", self.groups));
        for (at, &(slot, ref inst)) in (group.at..).step_by(2).zip(&group.insts) {
            let (reads, indexed_reads) = self.operands(group, slot, inst);
            for sink in self.sinks(slot, inst) {
                if let Some(effect) = self.add((at, slot), reads.clone(), sink) {
                    effect.indexed_reads.clone_from(&indexed_reads);
                }
            }
        }
    }

    fn operands(&self, group: &Group, slot: u8, inst: &Instruction) -> (Reads, Vec<Place>) {
        let is_partner = |other: u8, partner: &Instruction| match inst.op {
            _ if other == slot => true,
            _ if other == TRANS => false,
            op if op.is_chain_link() => other == slot + 1,
            op => partner.op == op && (op.is_reduction() || op == Opcode::Cube),
        };
        let partners = group.insts.iter().filter(|(other, partner)| is_partner(*other, partner));
        let (mut reads, mut indexed_reads) = (Reads::new(), Vec::new());
        for source in partners.flat_map(|(_, partner)| partner.sources()) {
            match source.select {
                Select::Register(first) if source.relative => {
                    indexed_reads.extend(self.array(first, source.channel));
                }
                Select::Register(register) => reads.push(place(register.into(), source.channel)),
                Select::PreviousVector => reads.push(previous(source.channel)),
                Select::PreviousScalar => reads.push(previous(TRANS)),
                Select::Queue { .. } => reads.push(Place::from_u32(MEMORY)),
                _ => {}
            }
        }
        reads.extend(inst.is_relative().then_some(Place::from_u32(ADDRESS)));
        (reads, indexed_reads)
    }

    fn sinks(&self, slot: u8, inst: &Instruction) -> Vec<Sink> {
        let mut sinks = vec![Sink::Write(previous(slot))];
        let register = place(inst.register.into(), inst.channel);
        match (inst.writes, inst.relative, inst.predicate) {
            (false, ..) => {}
            (_, true, _) => {
                sinks.extend(self.array(inst.register, inst.channel).map(Sink::MayWrite))
            }
            (_, _, Some(_)) => sinks.push(Sink::MayWrite(register)),
            _ => sinks.push(Sink::Write(register)),
        }
        let steers = inst.op.has_outcome(Outcome::Predicate) || inst.op.has_outcome(Outcome::Kill);
        sinks.extend(match inst.op {
            Opcode::MovaInt if inst.register == 0 => Some(Sink::Write(Place::from_u32(ADDRESS))),
            Opcode::LdsReadRet => Some(Sink::MayWrite(Place::from_u32(MEMORY))),
            op if op.is_lds() => Some(Sink::Memory),
            _ => steers.then_some(Sink::Condition),
        });
        sinks
    }
}

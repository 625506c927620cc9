//! Reads the instructions, which follow `SHADER`.

use base::source::Stage;
use base::trace::Origins;
use view::Sort;

use super::operands::{channel, parts};
use super::{Parsed, Reader, expected, issuable, number, option};
use crate::ir::{
    Alu, Component, Export, Fetch, Flow, Inst, Operand, Phase, Sink, Source, Store, Vector,
};
use crate::isa::{
    BUFFER_CONSTANTS, ExportKind, FIRST_TEXTURE, FetchOp, Format, INTERPOLATION_SWIZZLE, Opcode,
    Outcome, SCRATCH_LIMIT, SLOT_NAMES, TRANS, Units, rules,
};

fn is_option(word: &&str) -> bool {
    word.starts_with('{')
        || word.starts_with("VEC_")
        || word.starts_with("SCL_")
        || *word == "PUSH_BEFORE"
}

impl Reader {
    pub(super) fn instruction(&mut self, words: &[&str], origins: &mut Origins) -> Parsed<()> {
        let slot = SLOT_NAMES.iter().position(|name| words[0].strip_prefix(*name) == Some(":"));
        let inst = match words[usize::from(slot.is_some())..] {
            ["ALU", ref rest @ ..] => return self.alu(rest, slot, origins),
            ["ALU_GROUP_END"] => return self.end_group(),
            _ if self.group.is_some() => {
                return Err(expected("`ALU` or `ALU_GROUP_END`", words[0]));
            }
            ["ALU_GROUP_BEGIN"] => {
                self.group = Some(Vec::new());
                return Ok(());
            }
            ["BLOCK_START", ..] | ["BLOCK", "START", ..]
                if self.program.phase > Phase::Selected =>
            {
                Inst::Clause
            }
            ["BLOCK_START" | "BLOCK_END" | "BLOCK", ..] => return Ok(()),
            ["IF", "((", "ALU", ref rest @ .., "))"] => {
                self.alu(rest, None, origins)?;
                Inst::Flow(Flow::If, origins.made_from(self.origin))
            }
            ["LDS", name, dest, "[", address, "]", ":", ref data @ ..] => {
                return self.alu(
                    &[&["LDS", name, dest, ":", address], data].concat(),
                    None,
                    origins,
                );
            }
            ["LDS_READ", "[", ref rest @ .., "]"] => return self.gather_local(rest, origins),
            ["TEX", name, ref rest @ ..] => return self.fetch(name, rest),
            ["LOAD_BUF", ref rest @ ..] => return self.fetch(FetchOp::Vertex.name(), rest),
            [name @ ("READ_SCRATCH" | "GET_BUFFER_RESINFO"), ref rest @ ..] => {
                return self.fetch(name, rest);
            }
            ["EXPORT" | "EXPORT_DONE", kind, target, vector] => {
                self.export(kind, target, vector)?
            }
            ["MEM_RING", "0", "WRITE" | "WRITE_IDX", base, ref rest @ ..] => {
                self.only_in(&[Stage::Vertex, Stage::TessEval, Stage::Geometry])?;
                self.store(Sink::Ring, number(base, 8191)? / 4, rest)?
            }
            ["WRITE_SCRATCH", base, ref rest @ ..] => {
                self.store(Sink::Scratch, number(base, SCRATCH_LIMIT - 1)?, rest)?
            }
            ["WRITE_TF", ref rest @ ..] => {
                self.only_in(&[Stage::TessControl])?;
                self.store(Sink::Factor, 0, rest)?
            }
            [name @ ("EMIT_VERTEX" | "EMIT_CUT_VERTEX"), "@0"] => {
                self.only_in(&[Stage::Geometry])?;
                self.store(
                    if name == "EMIT_VERTEX" { Sink::EmitVertex } else { Sink::CutVertex },
                    0,
                    &["R0.____"],
                )?
            }
            _ => match Flow::ALL.into_iter().find(|flow| [flow.name()] == words) {
                Some(flow) => Inst::Flow(flow, self.origin),
                None => return Err(expected("an instruction and its operands", &words.join(" "))),
            },
        };
        self.program.insts.push(inst);
        Ok(())
    }

    fn only_in(&self, stages: &[Stage]) -> Parsed<()> {
        let stage = self.program.interface.stage;
        if stages.contains(&stage) {
            Ok(())
        } else {
            Err(format!("a {} shader cannot do this", stage.name()))
        }
    }

    /// Reads an `LDS_READ` after its first bracket, so `words` has the form `results ] : [
    /// addresses`.
    fn gather_local(&mut self, words: &[&str], origins: &mut Origins) -> Parsed<()> {
        let count = words.len().saturating_sub(3) / 2;
        let Some(addresses) =
            words[count..].strip_prefix(&["]", ":", "["]).filter(|it| it.len() == count)
        else {
            return Err(
                "expected `[ results ] : [ addresses ]`, with an address for each result".into()
            );
        };
        let line = self.origin;
        for (dest, address) in words.iter().zip(addresses) {
            for step in [
                &["LDS", "READ_RET", "__.x", ":", address][..],
                &["MOV", dest, ":", "I[LDS_OQ_A_POP]"],
            ] {
                self.origin = origins.made_from(line);
                self.alu(step, None, origins)?;
            }
        }
        Ok(())
    }

    fn opcode(&self, words: &[&str]) -> Parsed<(Opcode, usize)> {
        let (name, length) = match *words {
            ["LDS", name, ..] => (format!("LDS_{}", name.trim_start_matches("LDS_")), 2),
            ["PREDE_INT", ..] => (Opcode::PredSetEInt.name().to_owned(), 1),
            _ => (words.first().copied().unwrap_or_default().to_owned(), 1),
        };
        let op = Opcode::from_name(&name).filter(|op| op.units(self.program.chip) != Units::Absent);
        let op = op.ok_or_else(|| expected("an opcode that this chip has", &name))?;
        if op == Opcode::LdsRead2Ret && !self.is_logged {
            return Err(format!("{name} is not supported; use `LDS READ_RET` twice"));
        }
        if op.is_lds() || op == Opcode::GroupBarrier {
            self.only_in(&[Stage::Vertex, Stage::TessControl, Stage::TessEval])?;
        } else if op.interpolates() || op.has_outcome(Outcome::Kill) {
            self.only_in(&[Stage::Fragment])?;
        }
        Ok((op, length))
    }

    fn alu(&mut self, words: &[&str], slot: Option<usize>, origins: &mut Origins) -> Parsed<()> {
        let (op, length) = self.opcode(words)?;
        let colon = words.iter().position(|&word| word == ":").filter(|&it| it > length);
        let (before, after) =
            words[length..].split_at(colon.ok_or("expected a destination and `:`")? - length);
        let mut alu = Alu::new(op, None, &[], self.origin);
        alu.clamp = before.contains(&"CLAMP");
        alu.scale = ["M2", "M4", "D2"]
            .iter()
            .position(|it| before.contains(it))
            .map_or(0, |it| it as u8 + 1);
        alu.bank_swizzle = if op.interpolates() { INTERPOLATION_SWIZZLE } else { 0 };
        let dest = before[before.len() - 1];
        let is_unwritten = dest.starts_with(['_', '('])
            || after.iter().any(|it| it.starts_with('{') && !it.contains('W') && !op.is_op3());
        let named_channel = parts(dest).and_then(|(_, letter, _)| channel(letter)).unwrap_or(0);
        if dest != "AR"
            && !is_unwritten
            && !alu.is_predicate()
            && !alu.is_kill()
            && !alu.orders_local_memory()
        {
            let place = self.place(dest, &mut alu.index)?;
            if let Operand::Value(value) | Operand::Indexed(value) = place {
                (alu.dest, alu.dest_indexed) = (Some(value), place != Operand::Value(value));
            }
        }
        // Slot t names a channel even when its result is only forwarded.
        if is_unwritten
            && slot == Some(TRANS.into())
            && self.program.phase == Phase::Allocated
            && named_channel != 0
        {
            (alu.dest, alu.writes) = (Some(self.named("R127", named_channel)?), false);
        }
        let operands: Vec<_> = after[1..].iter().copied().filter(|word| !is_option(word)).collect();
        let mut copies = Vec::new();
        for words in operands.split(|&word| word == "+") {
            if words.len() != op.operands() {
                return Err(format!(
                    "{} takes {} operands, not {}",
                    op.name(),
                    op.operands(),
                    words.len()
                ));
            }
            let mut copy = alu;
            for (position, word) in words.iter().enumerate() {
                copy.operands[position] = self.source(word, &mut copy.index)?;
            }
            if self.program.phase != Phase::Selected && !self.is_logged {
                copy.index = None;
            }
            copies.push(copy);
        }
        if op == Opcode::MovaInt {
            self.address = Some(copies[0].operands[0].operand);
        }
        self.add_alu(copies, (slot.map(|it| it as u8), named_channel), origins)
    }

    /// Adds an operation. `copies` has one entry for each slot that the operation spans.
    fn add_alu(
        &mut self,
        mut copies: Vec<Alu>,
        (slot, channel): (Option<u8>, u8),
        origins: &mut Origins,
    ) -> Parsed<()> {
        let (first, chip) = (copies[0], self.program.chip);
        let units = first.op.units(chip);
        if let Some(group) = &mut self.group {
            let is_taken = |slot| group.iter().any(|alu| alu.slot == slot);
            let slot = slot.unwrap_or(if units == Units::Trans || is_taken(channel) {
                TRANS
            } else {
                channel
            });
            if is_taken(slot) || usize::from(slot) >= chip.slots() || copies.len() > 1 {
                return Err("the group has no slot for this operation".into());
            }
            group.push(Alu { slot, ..first });
            return Ok(());
        }
        // Mesa's short dot product is one operation until it is scheduled.
        if first.op.is_chain_link() && self.is_logged {
            copies.resize(4, Alu { operands: [Source::ZERO; 3], ..first });
            let op = if first.op == Opcode::DotIeee { Opcode::Dot4Ieee } else { Opcode::Dot4 };
            copies.iter_mut().for_each(|copy| copy.op = op);
        }
        if copies[0].op.is_reduction() && copies.len() == 4 {
            for (slot, copy) in (0..).zip(&mut copies) {
                copy.slot = slot;
                if slot != channel {
                    (copy.dest, copy.dest_indexed, copy.origin) =
                        (None, false, origins.made_from(copy.origin));
                    if !copy.is_indexed() {
                        copy.index = None;
                    }
                }
            }
            self.group = Some(copies);
        } else if matches!(units, Units::Joined(_)) || first.op.is_chain_link() {
            return Err(format!(
                "{} spans several slots, so it must be in a group",
                first.op.name()
            ));
        } else if self.program.phase == Phase::Selected {
            issuable::check(&[first])?;
            self.program.insts.push(Inst::Alu(first));
            return Ok(());
        } else {
            self.group = Some(vec![Alu { slot: channel, ..first }]);
        }
        self.end_group()
    }

    fn end_group(&mut self) -> Parsed<()> {
        let mut group = self
            .group
            .take()
            .filter(|it| !it.is_empty())
            .ok_or("expected `ALU_GROUP_BEGIN` and an operation first")?;
        group.order_by_key(|alu| alu.slot);
        for alu in &group {
            let partner = |slot| group.iter().find(|other| other.slot == slot);
            let is_whole = match alu.op.units(self.program.chip) {
                Units::Joined(slots) => {
                    (0..4).all(|slot| {
                        slots >> slot & 1 == 0 || partner(slot).is_some_and(|it| it.op == alu.op)
                    }) && slots >> alu.slot & 1 != 0
                }
                _ => !alu.op.is_chain_link() || alu.slot < 3 && partner(alu.slot + 1).is_some(),
            };
            if !is_whole {
                return Err(format!("{} lacks one of the slots that it spans", alu.op.name()));
            }
            let next = partner(alu.slot + 1).filter(|_| alu.op.is_chain_link());
            if next.is_some_and(|next| !alu.op.chains_to(next.op)) {
                return Err(issuable::broken(rules::DOT_CHAIN));
            }
            let is_joined = matches!(alu.op.units(self.program.chip), Units::Joined(_));
            let stays = |other: &&Alu| {
                other.slot == alu.slot || is_joined && !alu.op.is_reduction() && other.op == alu.op
            };
            if !self.is_logged {
                issuable::check(&Vec::from_iter(group.iter().filter(stays).copied()))?;
            }
            alu.dest.into_iter().for_each(|dest| self.program[dest].pinned = true);
        }
        self.program.insts.push(Inst::Group(group));
        Ok(())
    }

    fn fetch(&mut self, name: &str, words: &[&str]) -> Parsed<()> {
        let op = FetchOp::from_name(name).filter(|op| op.format() != Format::Factor);
        let op = op.ok_or_else(|| expected("a fetch operation", name))?;
        if matches!(op, FetchOp::GatherOffset | FetchOp::GatherCompareOffset) && !self.is_logged {
            return Err(format!("{name} is not supported; use a gather with constant offsets"));
        }
        let [results, ":", source, ref options @ ..] = *words else {
            return Err("expected a destination, `:` and a source".into());
        };
        let source = match op.format() {
            Format::Texture => self.vector(source)?,
            _ if source == "I[0]" => Vector::MASKED,
            _ => self.index_vector(source)?,
        };
        if let FetchOp::SetGradientsH | FetchOp::SetGradientsV = op {
            self.gradients[usize::from(op == FetchOp::SetGradientsV)] = source;
            return Ok(());
        }
        let mut fetch =
            Fetch { results: self.results(results)?, ..Fetch::new(op, source, self.origin) };
        if op.needs_gradients() {
            fetch.sources[1..].copy_from_slice(&self.gradients);
        }
        if let ["+", bytes, ..] = options {
            fetch.base = number(bytes.trim_end_matches('b'), 16 * (BUFFER_CONSTANTS - 1))? / 16;
        }
        let [resource, sampler] =
            ["RID", "SID"].map(|key| option(options, key, FIRST_TEXTURE + 31));
        // Scratch is no resource, whatever the line says.
        if op != FetchOp::ReadScratch {
            fetch.resource = resource.clone()?.unwrap_or(fetch.resource);
        }
        if op.format() == Format::Texture {
            // Some of Mesa's own examples have the two numbers swapped.
            let (resource, sampler) = (resource?, sampler?);
            fetch.resource = fetch.resource.max(sampler.unwrap_or(0)).max(FIRST_TEXTURE);
            let own = fetch.resource - FIRST_TEXTURE;
            if op.is_lookup() && resource.zip(sampler).is_some_and(|(a, b)| a.min(b) != own) {
                return Err(format!(
                    "a texture goes with its own sampler, as in `RID:{} SID:{own}`",
                    fetch.resource
                ));
            }
            texture_state(&mut fetch, options)?;
        }
        self.header.note_fetch(&fetch);
        self.program.insts.push(Inst::Fetch(Box::new(fetch)));
        Ok(())
    }

    fn index_vector(&mut self, word: &str) -> Parsed<Vector> {
        let index = self.register(word)?;
        self.program[index].grouped = true;
        Ok(Vector([
            Component::Value(index),
            Component::Masked,
            Component::Masked,
            Component::Masked,
        ]))
    }

    fn export(&mut self, kind: &str, target: &str, vector: &str) -> Parsed<Inst> {
        let found = ExportKind::ALL.into_iter().find(|it| it.name() == kind);
        let kind = found.ok_or_else(|| expected("PIXEL, POS or PARAM", kind))?;
        self.only_in(if kind == ExportKind::Pixel {
            &[Stage::Fragment]
        } else {
            &[Stage::Vertex, Stage::TessEval]
        })?;
        let target = match kind {
            ExportKind::Position => ExportKind::POSITION_BASE + number(target, 3)?,
            _ => number(target, ExportKind::DEPTH_TARGET)?,
        };
        Ok(Inst::Export(Export { kind, target, source: self.vector(vector)?, origin: self.origin }))
    }

    /// Reads a store. `words` starts with the data, which `@index` may follow.
    fn store(&mut self, sink: Sink, base: u32, words: &[&str]) -> Parsed<Inst> {
        let data = self.vector(words.first().ok_or("expected the data to write")?)?;
        let index = words.get(1).and_then(|word| word.strip_prefix('@'));
        let index = index.map_or(Ok(Vector::MASKED), |word| self.index_vector(word))?;
        if sink == Sink::Factor && data.0[..2].contains(&Component::Masked) {
            return Err("expected an address and a level".into());
        }
        self.header.scratch =
            self.header.scratch.max(if sink == Sink::Scratch { base + 1 } else { 0 });
        Ok(Inst::Store(Box::new(Store {
            sink,
            sources: [data, index],
            base,
            range: 0,
            is_spill: false,
            origin: self.origin,
        })))
    }
}

fn texture_state(fetch: &mut Fetch, options: &[&str]) -> Parsed<()> {
    for (offset, key) in fetch.texel_offset.iter_mut().zip(["OX:", "OY:", "OZ:"]) {
        if let Some(text) = options.iter().find_map(|word| word.strip_prefix(key)) {
            let halves = text.parse::<i8>().ok().filter(|it| (-16..16).contains(it));
            *offset = halves.ok_or_else(|| expected("an offset from -16 to 15", text))? / 2;
        }
    }
    fetch.modifier = option(options, "MODE", 3)?.unwrap_or(0) as u8;
    if let Some(units) =
        options.last().filter(|it| it.len() == 4 && it.chars().all(|it| "NU".contains(it)))
    {
        fetch.normalized = std::array::from_fn(|axis| units.as_bytes()[axis] == b'N');
    }
    Ok(())
}

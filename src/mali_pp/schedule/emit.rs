//! Writes a schedule back into the program, with the loads, copies and spills that it called for.

use base::trace::{Context, Origin};
use cranelift_entity::PrimaryMap;
use view::Decision;

use super::graph::{Graph, PartId, Use, ValueId};
use super::list::Eviction;
use super::word::{self, Entry, Route, Spill, Stacked, Work};
use crate::ir::{
    Immediate, ImmediatePorts, Node, NodeId, Op, Operand, Place, Program, Reg, Register, Row,
    Source, Target, Word,
};
use crate::isa::{IDENTITY, Opcode, Unit};

pub struct Emitter<'a> {
    program: &'a mut Program,
    context: &'a mut Context,
    graph: &'a Graph,
    /// The evictions that have not been reported to the observer yet.
    evictions: &'a [Eviction],
    /// The register that each value is in now, and the node that last computed it.
    names: PrimaryMap<ValueId, (Reg, Option<Origin>)>,
    number: u32,
    word: Word,
    /// What the word's operands really read of its immediates.
    rows: [Row; 3],
}

impl<'a> Emitter<'a> {
    pub fn new(
        program: &'a mut Program,
        context: &'a mut Context,
        graph: &'a Graph,
        evictions: &'a [Eviction],
    ) -> Self {
        let names = graph.values.values().map(|value| (value.register, None)).collect();
        Self {
            program,
            context,
            graph,
            evictions,
            names,
            number: 0,
            word: Word::default(),
            rows: Default::default(),
        }
    }

    pub fn word(&mut self, draft: &word::Word) -> Word {
        self.report_evictions();
        for entry in &draft.entries {
            if let (Some(write), Some((place, _))) = (entry.write, entry.allocated) {
                self.rename(write.value, place);
            }
        }
        for entry in &draft.entries {
            let Some(unit) = entry.unit else { continue };
            let id = self.entry(draft, entry, unit);
            if unit == Unit::Combine {
                self.copy_as_multiply(draft, id);
            }
            if let Some((place, lanes)) = entry.allocated {
                let value = self.program.nodes[id].origin.id();
                self.context
                    .observer
                    .report(|| Decision::Assigned { value, place: place.name(lanes) });
            }
        }
        if let Some(spill) = draft.spill {
            self.spill(spill);
        }
        for (unit, row) in ImmediatePorts::UNITS.into_iter().zip(std::mem::take(&mut self.rows)) {
            if row != Row::default()
                && let Some(id) = self.word[unit as usize]
            {
                self.program.nodes[id].op = Op::Immediate(row);
            }
        }
        self.number += 1;
        std::mem::take(&mut self.word)
    }

    fn report_evictions(&mut self) {
        while let Some((eviction, rest)) = self.evictions.split_first()
            && eviction.word <= self.number
        {
            let values =
                eviction.competitors.iter().filter_map(|&it| self.maker(it)).map(Origin::id);
            let values = values.collect();
            if let Some(value) = self.maker(eviction.value).map(Origin::id) {
                self.context.observer.report(|| Decision::Crowded { values });
                let rule = eviction.next_uses.reason();
                self.context.observer.report(|| Decision::Spilled { value, rule });
            }
            self.evictions = rest;
        }
    }

    /// A register has one place, so a value that comes back elsewhere needs a new one.
    fn rename(&mut self, value: ValueId, place: Place) {
        let original = self.graph.values[value].register;
        let register = self.program.registers[original];
        self.names[value].0 = if register.place.is_none_or(|known| known == place) {
            self.program.registers[original].place = Some(place);
            original
        } else {
            self.program.registers.push(Register { place: Some(place), ..register })
        };
    }

    /// Adds a node that the scheduler made up.
    fn add(&mut self, unit: Unit, node: Node) -> NodeId {
        let (id, word) = (self.program.add(node, &mut self.context.origins), self.number);
        let node = self.program.nodes[id].origin.id();
        self.context.observer.report(|| Decision::Placed { node, word, slot: unit as u32 });
        self.word[unit as usize] = Some(id);
        id
    }

    /// The node that last computed the value, or else the first to use it.
    fn maker(&self, value: ValueId) -> Option<Origin> {
        let first_part = || {
            self.graph.operations[*self.graph.values[value].operations.first()?].parts().next_back()
        };
        let first_use = || Some(self.program.nodes[self.graph.parts[first_part()?].node].origin);
        let load = || Some(self.program.nodes[self.graph.values[value].reload?].origin);
        self.names[value].1.or_else(load).or_else(first_use)
    }

    fn origin(&mut self, value: ValueId) -> Origin {
        self.maker(value).unwrap_or_else(|| self.context.origins.synthetic())
    }

    fn entry(&mut self, draft: &word::Word, entry: &Entry, unit: Unit) -> NodeId {
        let lanes = entry.write.map_or(0, |write| write.lanes);
        let node = match entry.work {
            Work::Part(part) => return self.part(draft, entry, part, unit),
            Work::Save(value, from) => Node::mov(
                self.names[value].0,
                lanes,
                Operand::whole(Source::Pipeline(from)),
                self.origin(value),
            ),
            Work::Reload(value) => {
                let load = self.graph.values[value].reload.expect("only varyings are reloaded");
                let target = Target::Register(self.names[value].0);
                Node { target, mask: lanes, ..self.program.nodes[load].clone() }
            }
            Work::Fill(value, stacked) => {
                let origin = self.origin(value);
                Node::mov(self.names[value].0, lanes, self.load_spill(stacked, origin), origin)
            }
        };
        self.add(unit, node)
    }

    fn spill(&mut self, Spill { slot, lanes, .. }: Spill) {
        let Some(&first) = lanes.iter().flatten().next() else { return };
        let operands = lanes.map(|it| it.unwrap_or(first)).map(|(value, lane)| {
            Operand::whole(Source::Register(self.names[value].0)).broadcast(lane)
        });
        let mask = lanes.iter().rfold(0, |mask, lane| mask << 1 | u8::from(lane.is_some()));
        let (store, origin) = (Op::Spill { slot }, self.origin(first.0));
        self.add(Unit::Store, Node::new(store, Target::None, mask, operands, origin));
    }

    /// The operand that reads a spilled value through the load unit.
    fn load_spill(&mut self, Stacked { slot, lanes }: Stacked, origin: Origin) -> Operand {
        if self.word[Unit::Load as usize].is_none() {
            let target = Target::Pipeline(Unit::Load);
            self.add(
                Unit::Load,
                Node::new(Op::LoadStack { slot, array: slot }, target, 15, [], origin),
            );
        }
        Operand { selectors: lanes, ..Operand::whole(Source::Pipeline(Unit::Load)) }
    }

    /// The operand that reads `values` from one of the word's rows.
    fn immediate(
        &mut self,
        draft: &word::Word,
        port: usize,
        values: Row,
        origin: Origin,
    ) -> Operand {
        let (unit, row) = (ImmediatePorts::UNITS[port], draft.immediates.row(port));
        if self.word[unit as usize].is_none() {
            self.add(unit, Node::new(Op::Immediate(row), Target::Pipeline(unit), 15, [], origin));
        }
        let used = values.into_iter().find(|&value| value != Immediate::Unused).unwrap_or_default();
        let selectors = values.map(|value| {
            let value = if value == Immediate::Unused { used } else { value };
            let lane = row.iter().position(|&other| other == value).unwrap_or(0);
            self.rows[port][lane] = value;
            lane as u8
        });
        Operand { selectors, ..Operand::whole(Source::Pipeline(unit)) }
    }

    fn part(&mut self, draft: &word::Word, entry: &Entry, part: PartId, unit: Unit) -> NodeId {
        let part = &self.graph.parts[part];
        let mut node = self.program.nodes[part.node].clone();
        for index in 0..node.operands.len() {
            let old = node.operands[index];
            node.operands[index] = match entry.routes[index] {
                Route::Register(Use { value, .. }) => {
                    let forwarder = draft.entries.iter().find(|it| it.forwards && it.writes(value));
                    let forwarded = forwarder.and_then(|it| it.unit).map(Source::Pipeline);
                    Operand {
                        source: forwarded.unwrap_or(Source::Register(self.names[value].0)),
                        ..old
                    }
                }
                Route::Pipeline(from) => Operand { source: Source::Pipeline(from), ..old },
                Route::Stack(stacked) => old.through(self.load_spill(stacked, node.origin)),
                Route::Immediate(port) => {
                    let values = self.program.immediate_row(&old, node.positions(index));
                    let packed = self.immediate(
                        draft,
                        port.into(),
                        values.expect("an operand in no register is an immediate"),
                        node.origin,
                    );
                    Operand { selectors: IDENTITY, ..old }.through(packed)
                }
                Route::Absent => old,
            };
        }
        let is_product = |it: &Operand| matches!(it.source, Source::Pipeline(from) if Some(from) == unit.forwarder());
        if node.operands.get(1).is_some_and(is_product) {
            node.operands.swap(0, 1);
        }
        if let Some(Use { value, .. }) = part.write {
            self.names[value].1 = Some(node.origin);
            let in_pipeline = entry.forwards || part.pipeline.is_some();
            node.target = if in_pipeline {
                Target::Pipeline(unit)
            } else {
                Target::Register(self.names[value].0)
            };
        }
        self.program.nodes[part.node] = node;
        self.word[unit as usize] = Some(part.node);
        part.node
    }

    /// The combiner copies by multiplying by one.
    fn copy_as_multiply(&mut self, draft: &word::Word, id: NodeId) {
        let ones = [Immediate::ONE; 4];
        if self.program.nodes[id].op == Op::MOV
            && let Some(port) = draft.immediates.clone().claim(&ones)
        {
            let one = self.immediate(draft, port, ones, self.program.nodes[id].origin);
            let node = &mut self.program.nodes[id];
            node.op = Op::alu(Opcode::Mul);
            node.operands.insert(0, one);
        }
    }
}

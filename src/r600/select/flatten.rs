//! Converts sfn that was read from text, in any phase, to the form that instruction selection
//! produces.
//!
//! Groups are split up, and registers become SSA values within each block. Only a register that
//! carries a value from one block to another stays a variable.

use std::collections::{BTreeMap, VecDeque};

use base::source::Failure;
use base::trace::{Context, PassInfo};
use cranelift_entity::{EntitySet, SecondaryMap};
use nir::Shader;

use super::Selector;
use crate::ir::{
    Alu, Array, ArrayId, Component, Export, Fetch, Flow, Inst, Kind, Operand, Program, Sink,
    Source, Store, Value, Vector,
};
use crate::isa::{Opcode, Units};
use crate::sim::world::Preload;

pub const FLATTEN: PassInfo = PassInfo::required(
    "flatten_sfn",
    "Takes the groups of sfn text apart and renames its registers, so that it can be optimised and scheduled.",
);

struct Flattener<'a> {
    old: &'a Program,
    selector: Selector<'a>,
    /// The new source for each old SSA value.
    ssa_values: SecondaryMap<Value, Option<Source>>,
    /// What each other value holds in the current block, and whether the block has written it.
    block_values: BTreeMap<Value, (Source, bool)>,
    /// The variable of each register that some block reads before writing it.
    variables: SecondaryMap<Value, Option<Value>>,
    arrays: SecondaryMap<ArrayId, Option<Array>>,
    previous: [Source; 5],
    address: Source,
    queue: VecDeque<Source>,
    /// The predicate instruction, which is held back until the branch that it belongs to.
    predicate: Option<Alu>,
}

pub fn flatten(old: &Program, context: &mut Context) -> Result<Program, Failure> {
    let shader = Shader::new(old.interface.clone());
    let mut selector = Selector::new(old.chip, &shader, context);
    selector.program.bindings = old.bindings.clone();
    selector.program.scratch = old.scratch;
    let mut flattener = Flattener {
        old,
        selector,
        ssa_values: SecondaryMap::new(),
        block_values: BTreeMap::new(),
        variables: SecondaryMap::new(),
        arrays: SecondaryMap::new(),
        previous: [Source::ZERO; 5],
        address: Source::ZERO,
        queue: VecDeque::new(),
        predicate: None,
    };
    flattener.declare()?;
    for inst in &old.insts {
        flattener.selector.origin = inst.origin().unwrap_or(flattener.selector.origin);
        flattener.instruction(inst);
    }
    Ok(flattener.selector.program)
}

/// The registers that a block after the first reads before it writes them.
fn carried_registers(program: &Program) -> EntitySet<Value> {
    let mut carried = EntitySet::new();
    let mut written_in = SecondaryMap::<Value, usize>::new();
    for (block, insts) in program.insts.split(|inst| matches!(inst, Inst::Flow(..))).enumerate() {
        for inst in insts {
            inst.for_each_read(|value, _| {
                if program[value].kind == Kind::Variable && written_in[value] != block {
                    carried.insert(value);
                }
            });
            inst.for_each_write(|value, _| written_in[value] = block);
        }
    }
    carried
}

impl Flattener<'_> {
    fn declare(&mut self) -> Result<(), Failure> {
        let (old, selector) = (self.old, &mut self.selector);
        for (id, array) in &old.arrays {
            let placed = selector.register_array(array.lanes, array.length);
            let refusal =
                || selector.refuse("the arrays take too many registers", "use smaller arrays");
            self.arrays[id] = Some(placed.ok_or_else(refusal)?);
        }
        let carried = carried_registers(old);
        for value in old.values.keys().filter(|&value| carried.contains(value)) {
            self.variables[value] = Some(selector.program.new_value(Kind::Variable));
        }
        let mut attributes = BTreeMap::new();
        for &(value, preload, origin) in &old.preloads {
            let (number, channel) = match preload {
                Preload::Attribute(location, component) => (
                    *attributes
                        .entry(location)
                        .or_insert_with(|| self.selector.program.new_number()),
                    component,
                ),
                _ => (old[value].number, old[value].channel),
            };
            self.selector.origin = origin;
            let source = self.selector.preload(preload, number, channel);
            self.assign(value, source);
        }
        Ok(())
    }

    fn assign(&mut self, value: Value, source: Source) {
        if self.old[value].is_constant() {
            self.ssa_values[value] = Some(source);
        } else {
            self.block_values.insert(value, (source, true));
        }
    }

    fn element(&self, value: Value) -> Option<Value> {
        let Kind::Element(id) = self.old[value].kind else { return None };
        let (index, lane) = self.old.arrays[id].position(value);
        Some(self.arrays[id]?.element(index, lane))
    }

    /// What a register holds now. One that was never written reads as zero.
    fn value(&mut self, value: Value) -> Source {
        if let Some(element) = self.element(value) {
            return self.selector.emit(Opcode::Mov, &[element.into()]);
        }
        let known = self.ssa_values[value].or(self.block_values.get(&value).map(|it| it.0));
        known.unwrap_or_else(|| {
            let copy = self
                .selector
                .emit(Opcode::Mov, &[self.variables[value].map_or(Source::ZERO, Source::from)]);
            self.block_values.insert(value, (copy, false));
            copy
        })
    }

    fn operand(&mut self, operand: Operand, index: Source) -> Source {
        match operand {
            Operand::Value(value) => self.value(value),
            Operand::Indexed(value) => {
                let element = self.element(value).unwrap_or(value);
                let copy = self.selector.emit(Opcode::Mov, &[Operand::Indexed(element).into()]);
                self.selector.last_alu().index = Some(index.operand);
                copy
            }
            Operand::Constant { .. } => self.selector.emit(Opcode::Mov, &[operand.into()]),
            Operand::Queue => self.queue.pop_front().unwrap_or(Source::ZERO),
            Operand::Bits(_) | Operand::Parameter { .. } => operand.into(),
        }
    }

    /// Rewrites an operation's sources as SSA values. It keeps its index, which an indexed
    /// destination needs.
    fn with_new_sources(&mut self, mut alu: Alu) -> Alu {
        self.selector.origin = alu.origin;
        let index = alu.index.map_or(self.address, |index| self.operand(index, Source::ZERO));
        for source in alu.sources_mut() {
            let forwarded = source.forwarded.map(|slot| self.previous[usize::from(slot)]);
            *source =
                source.around(forwarded.unwrap_or_else(|| self.operand(source.operand, index)));
        }
        Alu { index: Some(index.operand), ..alu }
    }

    fn instruction(&mut self, inst: &Inst) {
        let origin = self.selector.new_origin();
        let inst = match inst {
            Inst::Alu(_) | Inst::Group(_) => return self.group(inst.alus()),
            Inst::Clause => return,
            Inst::Fetch(fetch) => return self.fetch(fetch),
            Inst::Export(export) => {
                let source = self.components(export.source);
                Inst::Export(Export {
                    source: self.selector.gather(source),
                    origin,
                    ..export.clone()
                })
            }
            Inst::Store(store) => {
                let [data, index] = store.sources.map(|vector| self.components(vector));
                let in_place =
                    (store.sink == Sink::Ring).then(|| self.selector.in_place(data)).flatten();
                let data = in_place.unwrap_or_else(|| self.selector.gather_pinned(data));
                let sources = [data, self.selector.gather_pinned(index)];
                Inst::Store(Box::new(Store { sources, origin, ..**store }))
            }
            &Inst::Flow(flow, _) => {
                self.end_block(flow);
                Inst::Flow(flow, origin)
            }
        };
        self.selector.program.insts.push(inst);
    }

    fn end_block(&mut self, flow: Flow) {
        for (value, (source, is_new)) in std::mem::take(&mut self.block_values) {
            if is_new && let Some(variable) = self.variables[value] {
                self.selector.push(Opcode::Mov, Some(variable), &[source]);
            }
        }
        if let Some(predicate) = self.predicate.take()
            && flow == Flow::If
        {
            self.selector.origin = predicate.origin;
            self.selector.effect(predicate.op, predicate.sources());
        }
    }

    fn components(&mut self, vector: Vector) -> [Option<Source>; 4] {
        vector.0.map(|component| match component {
            Component::Value(value) => Some(self.value(value)),
            Component::Zero => Some(Source::ZERO),
            Component::One => Some(Source::ONE),
            Component::Masked => None,
        })
    }

    fn fetch(&mut self, fetch: &Fetch) {
        let sources = fetch.sources.map(|vector| {
            let components = self.components(vector);
            self.selector.gather(components)
        });
        let copy =
            Fetch { sources, results: [None; 4], origin: self.selector.new_origin(), ..*fetch };
        let lanes = self.selector.emit_fetch(copy, 0, 4);
        for (result, lane) in fetch.results.into_iter().zip(lanes) {
            result.into_iter().for_each(|value| self.assign(value, lane));
        }
    }

    /// Flattens a group, in which all reads come before all writes.
    fn group(&mut self, alus: &[Alu]) {
        let alus: Vec<Alu> = alus.iter().map(|&alu| self.with_new_sources(alu)).collect();
        let mut results = [None; 5];
        for alu in &alus {
            self.selector.origin = alu.origin;
            if results[usize::from(alu.slot)].is_none() {
                self.compute(alu, &alus, &mut results);
            }
        }
        self.previous = results.map(|result| result.unwrap_or(Source::ZERO));
        for alu in &alus {
            let (Some(dest), result) = (alu.written(), self.previous[usize::from(alu.slot)]) else {
                continue;
            };
            let Some(element) = self.element(dest) else {
                self.assign(dest, result);
                continue;
            };
            self.selector.origin = alu.origin;
            self.selector.push(Opcode::Mov, Some(element), &[result]);
            let copy = self.selector.last_alu();
            (copy.dest_indexed, copy.index) =
                (alu.dest_indexed, if alu.dest_indexed { alu.index } else { None });
        }
    }

    /// Fills in the result of this slot, and of those that are joined to it.
    fn compute(&mut self, alu: &Alu, group: &[Alu], results: &mut [Option<Source>; 5]) {
        let selector = &mut self.selector;
        let partners = || group.iter().filter(|other| other.op == alu.op && other.slot < 4);
        match alu.op {
            Opcode::Nop => return,
            Opcode::MovaInt => return self.address = alu.operands[0],
            Opcode::LdsReadRet => {
                selector.effect(alu.op, alu.sources());
                return self.queue.push_back(selector.emit(Opcode::Mov, &[Operand::Queue.into()]));
            }
            _ if alu.is_predicate() => return self.predicate = Some(*alu),
            _ if alu.is_kill() || alu.orders_local_memory() => {
                return selector.effect(alu.op, alu.sources());
            }
            Opcode::Max4 => {
                let lanes: Vec<_> = partners().map(|other| other.operands[0]).collect();
                let halves: Vec<_> =
                    lanes.chunks(2).map(|pair| selector.emit(Opcode::MaxDx10, pair)).collect();
                results[usize::from(alu.slot)] = Some(selector.emit(Opcode::MaxDx10, &halves));
            }
            op if op.is_reduction() => {
                results[usize::from(alu.slot)] = Some(self.sum(partners().rev()))
            }
            op if op.is_chain_link() => {
                let above = || group.iter().filter(|other| other.slot >= alu.slot);
                let links = above().take_while(|other| other.op.is_chain_link()).count();
                results[usize::from(alu.slot)] =
                    Some(self.sum(above().take(links + 1).collect::<Vec<_>>().into_iter().rev()));
            }
            op if matches!(op.units(self.old.chip), Units::Joined(_)) => {
                return self.joined(partners().collect(), results);
            }
            op => results[usize::from(alu.slot)] = Some(selector.emit(op, alu.sources())),
        }
        // A three-operand opcode cannot scale its result.
        if alu.scale != 0 && self.selector.last_alu().op.is_op3() {
            let result = &mut results[usize::from(alu.slot)];
            *result = result.map(|sum| self.selector.emit(Opcode::Mov, &[sum]));
        }
        let last = self.selector.last_alu();
        (last.clamp, last.scale) = (alu.clamp, alu.scale);
    }

    /// Emits a sum of products as separate multiplies and additions, which later passes may fuse
    /// again. The terms come in the hardware's order, from the highest slot down.
    fn sum<'t>(&mut self, terms: impl Iterator<Item = &'t Alu>) -> Source {
        let mut sum = None;
        for term in terms {
            let multiply = match term.op {
                Opcode::MulIeee | Opcode::DotIeee | Opcode::Dot4Ieee => Opcode::MulIeee,
                _ => Opcode::Mul,
            };
            let product = self.selector.emit(multiply, &term.operands[..2]);
            sum = Some(sum.map_or(product, |sum| self.selector.emit(Opcode::Add, &[sum, product])));
        }
        sum.expect("a sum has the slot that asks for it")
    }

    /// Interpolation and `CUBE` keep their slots.
    fn joined(&mut self, parts: Vec<&Alu>, results: &mut [Option<Source>; 5]) {
        let mut group = Vec::new();
        for &part in &parts {
            let yields = part.op.yields_in(part.slot);
            let dest = yields.then(|| self.selector.program.new_value(Kind::Ssa));
            if let Some(dest) = dest {
                let info = &mut self.selector.program[dest];
                (info.channel, info.pinned) = (part.slot, true);
            }
            results[usize::from(part.slot)] = Some(dest.map_or(Source::ZERO, Source::from));
            let origin = self.selector.context.origins.made_from(part.origin);
            group.push(Alu { dest, dest_indexed: false, index: None, origin, ..*part });
        }
        self.selector.program.insts.push(Inst::Group(group));
    }
}

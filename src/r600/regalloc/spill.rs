//! Moves values to scratch when the registers do not suffice: a write after each definition, and a
//! read before each use.

use std::collections::BTreeSet;

use base::trace::{Context, Observer, Origin, PassInfo};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use view::{Decision, Rule, Sort};

use super::Lifetime;
use crate::ir::{
    Alu, Component, Fetch, Inst, Kind, Operand, Program, Sink, Store, Value, ValueInfo, Vector,
};
use crate::isa::{FetchOp, Opcode};

pub const SPILL: PassInfo = PassInfo::required(
    "spill",
    "Moves the values that wait longest to scratch memory, if the registers do not suffice.",
);

const REGISTER_LIMIT: Rule = Rule::new(
    "register-limit",
    "More values were live than the registers hold. Of those that can be spilled, this one is needed until latest, so spilling it frees a lane for longest.",
);

pub struct Victim {
    pub value: Value,
    /// The other values that were live when it was chosen. They are kept only for an observer.
    interfering: Vec<Value>,
}

/// Wherever more than `capacity` values are live, chooses the values whose intervals end last.
pub fn choose_victims(
    lifetimes: &[Option<Lifetime>],
    capacity: usize,
    may_spill: impl Fn(Value) -> bool,
    observer: &Observer,
) -> Vec<Victim> {
    let live = lifetimes
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some(((*it)?.interval, Value::new(index))));
    let mut by_start: Vec<_> = live.collect();
    by_start.order();
    let (mut active, mut victims) = (BTreeSet::<(u32, Value)>::new(), Vec::new());
    for (interval, value) in by_start {
        while active.first().is_some_and(|&(end, _)| end < interval.start) {
            active.pop_first();
        }
        active.insert((interval.end, value));
        if active.len() > capacity
            && let Some(&victim) = active.iter().rfind(|&&(_, value)| may_spill(value))
        {
            active.remove(&victim);
            let interfering = if observer.is_attached() {
                active.iter().map(|it| it.1).collect()
            } else {
                Vec::new()
            };
            victims.push(Victim { value: victim.1, interfering });
        }
    }
    victims
}

struct Spiller<'a> {
    program: &'a mut Program,
    context: &'a mut Context,
    /// The vec4 of scratch and the channel of each victim.
    spill_slots: FxHashMap<Value, (u32, u8)>,
    out: Vec<Inst>,
}

/// Inserts the spills and fills of the victims into a program that is not yet scheduled.
pub fn spill(program: &mut Program, context: &mut Context, victims: &[Victim]) {
    let (makers, first) = (program.makers(), program.scratch);
    let maker = |value: &Value| makers[value.index()].map(Origin::id);
    for Victim { value, interfering } in victims {
        let Some(value) = maker(value) else { continue };
        let values = || interfering.iter().filter_map(maker).collect();
        context.observer.report(|| Decision::Crowded { values: values() });
        context.observer.report(|| Decision::Spilled { value, rule: REGISTER_LIMIT });
    }
    program.scratch += victims.len().div_ceil(4) as u32;
    let spill_slots = (0..)
        .zip(victims)
        .map(|(index, it)| (it.value, (first + index / 4, index as u8 % 4)))
        .collect();
    let (insts, preloads) = (std::mem::take(&mut program.insts), program.preloads.clone());
    let mut spiller =
        Spiller { program, context, spill_slots, out: Vec::with_capacity(insts.len()) };
    preloads.into_iter().for_each(|(value, _, origin)| spiller.store(value, value, origin));
    insts.into_iter().for_each(|inst| spiller.rewrite(inst));
    spiller.program.insts = spiller.out;
}

impl Spiller<'_> {
    fn rewrite(&mut self, mut inst: Inst) {
        let Some(origin) = inst.origin() else { return };
        let mut fills: FxHashMap<Value, Value> = FxHashMap::default();
        inst.for_each_read(|value, _| {
            if self.spill_slots.contains_key(&value) && !fills.contains_key(&value) {
                fills.insert(value, self.fill(value, origin));
            }
        });
        let filled = |value: Value| fills.get(&value).copied().unwrap_or(value);
        let mut written = Vec::new();
        inst.for_each_write(|value, _| written.push((value, value)));
        for alu in inst.alus_mut() {
            let operands = alu.operands.iter_mut().map(|source| &mut source.operand);
            for operand in operands.chain(&mut alu.index) {
                if let Operand::Value(value) = operand {
                    *value = filled(*value);
                }
            }
            // Each write of a variable gets a short-lived value of its own.
            if alu.dest.is_some_and(|it| {
                self.spill_slots.contains_key(&it) && !self.program[it].is_constant()
            }) {
                written[0].1 = self.program.new_value(Kind::Ssa);
                alu.dest = Some(written[0].1);
            }
        }
        let keeps_channels = matches!(inst, Inst::Store(_));
        for vector in
            inst.vectors_mut().iter_mut().filter(|it| it.values().any(|it| fills.contains_key(&it)))
        {
            *vector =
                self.gather(vector.0.map(|it| map_component(it, filled)), keeps_channels, origin);
        }
        self.out.push(inst);
        written.into_iter().for_each(|(victim, value)| self.store(victim, value, origin));
    }

    /// Moves the components into a new register.
    fn gather(&mut self, components: [Component; 4], pinned: bool, origin: Origin) -> Vector {
        let (number, mut channel) = (self.program.new_number(), 0);
        Vector(components.map(|component| {
            channel += 1;
            map_component(component, |value| {
                let (member, origin) = (
                    self.program.new_member(number, channel - 1),
                    self.context.origins.made_from(origin),
                );
                self.program[member].pinned = pinned;
                self.out.push(Inst::Alu(Alu::new(
                    Opcode::Mov,
                    Some(member),
                    &[value.into()],
                    origin,
                )));
                member
            })
        }))
    }

    fn fill(&mut self, victim: Value, origin: Origin) -> Value {
        let (base, channel) = self.spill_slots[&victim];
        let number = self.program.new_number();
        // Interpolation reads I and J in one cycle, so they must come back in their own channels.
        let ValueInfo { channel: own_channel, pinned, .. } = self.program[victim];
        let value = self.program.new_member(number, own_channel);
        self.program[value].pinned = pinned;
        let fetch = Fetch::new(
            FetchOp::ReadScratch,
            Vector::MASKED,
            self.context.origins.made_from(origin),
        );
        let mut fetch = Fetch { base, range: 1, is_fill: true, ..fetch };
        fetch.results[usize::from(channel)] = Some(value);
        self.out.push(Inst::Fetch(Box::new(fetch)));
        value
    }

    fn store(&mut self, victim: Value, value: Value, origin: Origin) {
        let Some(&(base, channel)) = self.spill_slots.get(&victim) else { return };
        let mut data = Vector::MASKED;
        data.0[usize::from(channel)] = Component::Value(value);
        let sources = [self.gather(data.0, true, origin), Vector::MASKED];
        let origin = self.context.origins.made_from(origin);
        self.out.push(Inst::Store(Box::new(Store {
            sink: Sink::Scratch,
            sources,
            base,
            range: 1,
            is_spill: true,
            origin,
        })));
    }
}

fn map_component(component: Component, map: impl FnOnce(Value) -> Value) -> Component {
    match component {
        Component::Value(value) => Component::Value(map(value)),
        other => other,
    }
}

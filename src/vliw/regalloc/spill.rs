//! Spilling, before scheduling. Where too many values are live, the one that is next read furthest
//! ahead goes to memory (Belady's rule). It is stored after each write and loaded before each read.

use base::trace::{Context, PassInfo};
use cranelift_entity::{EntitySet, SecondaryMap};
use view::{Decision, Rule, Sort};

use crate::ir::{Inst, Lifetimes, Program};
use crate::isa::{Address, Opcode, Operand, Operation, Register, Space};

pub const SPILL: PassInfo = PassInfo::required(
    "spill",
    "Keeps values in memory, or loads them again, where more are live than there are registers.",
);

static FURTHEST: Rule = Rule::new(
    "furthest-use",
    "Of the values that could make way, it is the one that is next read furthest ahead.",
);
static RELOADED: Rule = Rule::new(
    "reloaded",
    "It is a constant, an input or a uniform, so it can be fetched again without being stored first.",
);

pub fn first_writers(program: &Program) -> SecondaryMap<Register, Option<Inst>> {
    let mut writers = SecondaryMap::<Register, Option<Inst>>::new();
    for inst in program.insts() {
        inst.operation.dest.into_iter().for_each(|dest| _ = writers[dest].get_or_insert(*inst));
    }
    writers
}

/// Where a spilled value is found.
#[derive(Clone, Copy)]
enum Home {
    Memory(Address),
    /// This instruction computes it from nothing, and is repeated for each reader.
    Repeated(Inst),
}

/// Spills until at most `limit` values are live, or none is left that can be spilled. Returns
/// whether any was.
pub fn spill(program: &mut Program, context: &mut Context, limit: u32) -> bool {
    let mut candidates = EntitySet::new();
    candidates.extend((0..program.registers).map(Register::from_u32));
    // The words of a pipelined loop are fixed, and have no room for loads and stores.
    for inst in program.blocks.iter().filter(|it| it.length.is_some()).flat_map(|it| &it.insts) {
        inst.operation.reads().chain(inst.operation.dest).for_each(|it| _ = candidates.remove(it));
    }
    let (mut slots, mut changed) = (0, false);
    // The loads and stores need registers too, so one round may call for another.
    loop {
        let repeatable = repeatable(program);
        let victims = choose_victims(program, context, limit, (&mut candidates, &repeatable));
        if victims.is_empty() {
            return changed;
        }
        let mut homes = SecondaryMap::new();
        for victim in victims {
            homes[victim] = Some(repeatable[victim].map(Home::Repeated).unwrap_or_else(|| {
                slots += 1;
                Home::Memory(Address { space: Space::Spill, offset: slots - 1, lane: 0 })
            }));
        }
        rewrite(program, context, &homes);
        changed = true;
    }
}

/// For each value that is only ever computed from nothing, the instruction that does so.
fn repeatable(program: &Program) -> SecondaryMap<Register, Option<Inst>> {
    let mut writers = first_writers(program);
    for Inst { operation, .. } in program.insts() {
        if let Some(dest) = operation.dest {
            let is_cheap =
                matches!(operation.opcode, Opcode::Load(_) | Opcode::Alu(nir::AluOp::Mov));
            let is_free =
                is_cheap && operation.opcode.is_pure() && operation.reads().next().is_none();
            writers[dest].take_if(|first| !is_free || first.operation != *operation);
        }
    }
    writers
}

fn choose_victims(
    program: &Program,
    context: &mut Context,
    limit: u32,
    (candidates, repeatable): (&mut EntitySet<Register>, &SecondaryMap<Register, Option<Inst>>),
) -> Vec<Register> {
    let (lifetimes, writers) = (Lifetimes::new(program), first_writers(program));
    let ranges =
        lifetimes.ranges.iter().flat_map(|(value, all)| all.iter().map(move |it| (value, it)));
    let mut ranges: Vec<_> = ranges.collect();
    ranges.order_by_key(|it| it.1.start);
    let (mut live, mut victims, mut is_victim) = (Vec::new(), Vec::new(), EntitySet::new());
    for starting in ranges.chunk_by(|a, b| a.1.start == b.1.start) {
        let now = starting[0].1.start;
        live.extend(
            starting.iter().filter(|it| !is_victim.contains(it.0)).map(|it| (it.0, it.1.end)),
        );
        live.retain(|it| it.1 > now);
        while live.len() > limit as usize {
            let rank = |&(value, end): &(Register, u32)| {
                let reads = &lifetimes.reads[value];
                let next =
                    reads.get(reads.partition_point(|&it| it < now)).map_or(end, |&it| it.min(end));
                // Nothing is gained by loading a value again for the very next instruction.
                (repeatable[value].is_some() && next > now + 1, next)
            };
            let ranked =
                live.iter().filter(|it| candidates.contains(it.0)).map(|it| (rank(it), it.0));
            let Some(((is_reloaded, _), victim)) = ranked.max() else { break };
            live.retain(|it| it.0 != victim);
            let id = |value: Register| Some(writers[value]?.origin.id());
            if let Some(value) = id(victim) {
                let rule = if is_reloaded { &RELOADED } else { &FURTHEST };
                let values = || live.iter().filter_map(|it| id(it.0)).collect();
                context.observer.report(|| Decision::Crowded { values: values() });
                context.observer.report(|| Decision::Spilled { value, rule: rule.clone() });
            }
            candidates.remove(victim);
            is_victim.insert(victim);
            victims.push(victim);
        }
    }
    victims
}

fn rewrite(
    program: &mut Program,
    context: &mut Context,
    homes: &SecondaryMap<Register, Option<Home>>,
) {
    for position in 0..program.blocks.len() {
        let mut insts = Vec::new();
        for mut inst in std::mem::take(&mut program.blocks[position].insts) {
            let home = inst.operation.dest.and_then(|dest| homes[dest]);
            let mut filled = Vec::<(Register, Register)>::new();
            inst.operation.rename_reads(|value| {
                let Some(home) = homes[value] else { return value };
                filled.iter().find(|it| it.0 == value).map(|it| it.1).unwrap_or_else(|| {
                    let dest = program.new_register();
                    let (operation, parent) = match home {
                        Home::Memory(address) => {
                            (Operation::new(Opcode::Load(address), None, &[]), inst.origin)
                        }
                        Home::Repeated(writer) => (writer.operation, writer.origin),
                    };
                    let operation = Operation { dest: Some(dest), ..operation };
                    insts.push(Inst::new(operation, context.origins.made_from(parent)));
                    filled.push((value, dest));
                    dest
                })
            });
            match home {
                None => insts.push(inst),
                Some(Home::Repeated(_)) => {}
                Some(Home::Memory(address)) => {
                    let result = program.new_register();
                    let mut store = Operation::new(
                        Opcode::Store(address),
                        None,
                        &[Operand::ZERO, Operand::Register(result)],
                    );
                    // The guard moves to the store, since the new register has no old value to keep.
                    (inst.operation.dest, store.guard) =
                        (Some(result), inst.operation.guard.take());
                    insts.extend([inst, Inst::new(store, context.origins.made_from(inst.origin))]);
                }
            }
        }
        program.blocks[position].insts = insts;
    }
}

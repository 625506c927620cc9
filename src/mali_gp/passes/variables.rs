//! Gives each variable a register component for all blocks in which it is live, or else a place in
//! memory. The scheduler has the other components for values that stay inside a block.

use base::trace::{Context, Origin, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use view::Decision;

use crate::ir::{Form, Op, Program, Variable};
use crate::isa::{component_name, rules};
use crate::limits::{cannot_spill, out_of_memory, register_lanes};

pub const PASS: Pass<Program> = Pass::required(
    "gp_allocate_variables",
    "Gives each variable a register component, or a temporary in memory when none is left.",
    allocate,
);

/// The blocks that access one variable. Each list is sorted.
#[derive(Clone, Default)]
struct Accesses {
    /// The blocks that load it before any store of their own.
    exposed: Vec<usize>,
    stored: Vec<usize>,
    origin: Option<Origin>,
}

fn allocate(program: &mut Program, context: &mut Context) -> PassResult {
    program.form = Form::Allocated;
    if program.variables.is_empty() {
        return Ok(false);
    }
    let mut liveness = Liveness::new(program);
    // A quarter of the components is kept for the scheduler.
    let allowed = register_lanes(&context.settings) * 3 / 4;
    let mut temporaries = SecondaryMap::<Variable, Option<(u16, u8)>>::new();
    let mut spilled = 0;
    for (variable, accesses) in accesses(program).iter() {
        let Some(origin) = accesses.origin else { continue };
        let (blocks, is_live_at_entry) = liveness.blocks(accesses);
        let taken = blocks.iter().fold(0, |lanes, &it| lanes | program.blocks[it].reserved_lanes);
        let lane = taken.trailing_ones() as u8;
        if usize::from(lane) < allowed {
            program.variables[variable] = Some(lane);
            blocks.iter().for_each(|&block| program.blocks[block].reserved_lanes |= 1 << lane);
            context
                .observer
                .report(|| Decision::Assigned { value: origin.id(), place: component_name(lane) });
            if is_live_at_entry {
                initialize(program, variable, origin, context);
            }
        } else {
            if program.interface.is_like_mesa() {
                return Err(cannot_spill(context.origins.span(origin)).into());
            }
            if spilled % 4 == 0 && program.reserve_temporaries(1).is_none() {
                return Err(out_of_memory(context.origins.span(origin)).into());
            }
            temporaries[variable] = Some((program.first_temporary as u16, (spilled % 4) as u8));
            spilled += 1;
            let rule = rules::REGISTERS_FULL.with_detail(
                "Values that outlive their blocks get registers in turn, and those before it took all that they may have.",
            );
            context.observer.report(|| Decision::Spilled { value: origin.id(), rule });
        }
    }
    move_to_memory(program, &temporaries, context);
    Ok(true)
}

/// A register must be written on every path to its fetch, even where the source leaves it undefined.
fn initialize(program: &mut Program, variable: Variable, origin: Origin, context: &mut Context) {
    let zero = program.invariant(Op::Const(0), || context.origins.made_from(origin));
    let store =
        program.add(Op::StoreVariable(variable), &[zero], context.origins.made_from(origin));
    program.blocks[0].nodes.insert(0, store);
}

fn accesses(program: &Program) -> SecondaryMap<Variable, Accesses> {
    let mut all = SecondaryMap::<Variable, Accesses>::new();
    for (block, contents) in program.blocks.iter().enumerate() {
        for node in contents.nodes.iter().map(|&node| &program[node]) {
            let (Op::LoadVariable(variable) | Op::StoreVariable(variable)) = node.op else {
                continue;
            };
            let accesses = &mut all[variable];
            accesses.origin.get_or_insert(node.origin);
            if accesses.stored.last() != Some(&block) {
                let is_load = node.op.has_result();
                (if is_load { &mut accesses.exposed } else { &mut accesses.stored }).push(block);
            }
        }
    }
    all
}

struct Liveness {
    predecessors: Vec<smallvec::SmallVec<[usize; 2]>>,
    /// Scratch space for one variable's search. It is all false between searches.
    is_live_in: Vec<bool>,
}

impl Liveness {
    fn new(program: &Program) -> Self {
        Self { predecessors: program.predecessors(), is_live_in: vec![false; program.blocks.len()] }
    }

    /// The blocks in which a variable is stored or live, and whether it is live at the very start.
    fn blocks(&mut self, accesses: &Accesses) -> (Vec<usize>, bool) {
        let (mut blocks, mut pending) = (Vec::new(), accesses.exposed.clone());
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut self.is_live_in[block], true) {
                blocks.push(block);
                let passes_through = |block: &&usize| accesses.stored.binary_search(block).is_err();
                pending.extend(self.predecessors[block].iter().filter(passes_through));
            }
        }
        let is_live_at_entry = self.is_live_in[0];
        blocks.iter().for_each(|&block| self.is_live_in[block] = false);
        blocks.extend(&accesses.stored);
        (blocks, is_live_at_entry)
    }
}

fn move_to_memory(
    program: &mut Program,
    temporaries: &SecondaryMap<Variable, Option<(u16, u8)>>,
    context: &mut Context,
) {
    for node in program.placed().collect::<Vec<_>>() {
        let (Op::LoadVariable(variable) | Op::StoreVariable(variable)) = program[node].op else {
            continue;
        };
        let Some((slot, lane)) = temporaries[variable] else { continue };
        if program[node].op.has_result() {
            program[node].op = Op::LoadTemporary { array: slot, slot, lane };
        } else {
            let (address, origin) = (Op::Const(f32::from(slot).to_bits()), program[node].origin);
            let address = program.invariant(address, || context.origins.made_from(origin));
            program[node].op = Op::StoreTemporary { array: slot, lane };
            program[node].operands.push(address);
        }
    }
}

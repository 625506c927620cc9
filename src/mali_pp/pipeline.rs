//! The back end's passes, in order.

use backend::schedule::Recorder;
use base::source::Failure;
use base::trace::{PassInfo, Runner, Step, pass_infos};
use nir::Shader;

use crate::code::PixelCode;
use crate::ir::Program;
use crate::isa::Limit;
use crate::regalloc::{ALLOCATE_GLOBALS, ASSIGN_REGISTERS, allocate_globals};
use crate::schedule::{REMATERIALIZE, SCHEDULE, Schedules, rematerialize, schedule};
use crate::{isa, nir_passes, passes, select};

const NIR_PASSES: &[Step<Shader>] = &[
    Step::Once(nir_passes::CHECK_CONSTANTS),
    Step::Once(nir::passes::LOWER_SAMPLER_STATE),
    Step::Once(nir::passes::varyings::LOWER_NOPERSPECTIVE),
    Step::Once(nir::passes::INT_TO_FLOAT),
    Step::Once(nir::passes::BOOL_TO_FLOAT),
    Step::Once(nir::passes::LOWER_ALU),
    Step::Repeat(nir::passes::CLEANUP),
    Step::Once(nir_passes::TRANSPOSE_SUMS),
    Step::Once(nir_passes::SPLIT_LANES),
    Step::Repeat(nir::passes::CLEANUP),
    Step::Once(nir_passes::IDIOMS),
    Step::Once(nir_passes::JOIN_LANES),
    Step::Repeat(nir::passes::TIDY),
    Step::Once(nir_passes::VECTORIZE),
    Step::Repeat(nir::passes::TIDY),
    Step::Once(nir::passes::KEEP_ZERO_SIGNS),
    Step::Once(nir::passes::FROM_SSA),
];

const SELECT: PassInfo = PassInfo::required(
    "to_ppir",
    "Selects the pixel processor's operations, folding swizzles, negations, constants and uniforms into operands.",
);

/// Fusing and folding move reads to other nodes, so they run before coalescing, while each value
/// still has a register of its own.
const PPIR_PASSES: &[Step<Program>] = &[
    Step::Once(passes::REMOVE_DEAD_LANES),
    Step::Once(passes::SIMPLIFY_BRANCHES),
    Step::Once(passes::FOLD_MODIFIERS),
    Step::Once(passes::FUSE_CONDITIONS),
    Step::Once(passes::REMOVE_DEAD_LANES),
    Step::Once(passes::FORWARD_COPIES),
    Step::Once(passes::COALESCE),
    Step::Once(passes::SIMPLIFY_BRANCHES),
    Step::Once(passes::LEGALIZE),
];

pub fn passes() -> Vec<PassInfo> {
    let last = [ALLOCATE_GLOBALS, REMATERIALIZE, SCHEDULE, ASSIGN_REGISTERS.info];
    pass_infos(NIR_PASSES).chain([SELECT]).chain(pass_infos(PPIR_PASSES)).chain(last).collect()
}

pub fn compile(mut shader: Shader, runner: &mut Runner) -> Result<PixelCode, Failure> {
    runner.run_steps(&mut shader, NIR_PASSES)?;
    let mut program = runner.translate(SELECT, |context| select::select(&shader, context))?;
    runner.run_steps(&mut program, PPIR_PASSES)?;
    Recorder::run(program, runner, finish)
}

/// Takes a program that is ready for scheduling to machine code.
fn finish(
    mut program: Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
) -> Result<PixelCode, Failure> {
    let unscheduled = runner.context.settings.record.then(|| program.clone());
    allocate_and_schedule(&mut program, runner, recorder)?;
    runner.run(&mut program, &ASSIGN_REGISTERS)?;
    let last_origin = program.iter().next_back().map(|(_, id)| program.nodes[id].origin);
    let stack_slots = program.stack_slots;
    let code =
        PixelCode { unscheduled, schedulers: recorder.take_blocks(), ..PixelCode::new(program)? };
    if let Some(origin) = last_origin {
        let context = &mut runner.context;
        Limit::INSTRUCTIONS.check(code.instructions.len() as u32, origin, context);
        Limit::UNIFORMS.check(code.layout.uniforms.len() as u32 / 4, origin, context);
        Limit::STACK.check(stack_slots, origin, context);
    }
    Ok(code)
}

/// Values that live across blocks can leave a block too few lanes to be scheduled. Each retry keeps
/// one more register free of them, which sends more of them to the stack.
fn allocate_and_schedule(
    program: &mut Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
) -> Result<(), Failure> {
    let unallocated = (program.blocks.len() > 1).then(|| program.clone());
    let mut spare = 1;
    loop {
        runner.run_with(program, ALLOCATE_GLOBALS, |it, context| {
            allocate_globals(it, context, spare)
        })?;
        let (mut is_stuck, mut schedules) = (false, Schedules::default());
        let outcome = runner.run_with(program, REMATERIALIZE, |it, context| {
            rematerialize(it, context, &mut schedules).inspect_err(|_| is_stuck = true)
        });
        let outcome = outcome.and_then(|_| {
            runner.run_with(program, SCHEDULE, |it, context| {
                schedule(it, context, recorder, &mut schedules).inspect_err(|_| is_stuck = true)
            })
        });
        match &unallocated {
            Some(start) if is_stuck && spare < isa::REGISTERS - 1 => program.clone_from(start),
            _ => return outcome.map(drop),
        }
        runner.discard_decisions();
        spare += 1;
    }
}

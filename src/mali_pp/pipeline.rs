//! The back end's passes, in order.

use base::source::Failure;
use base::trace::{Context, PassInfo, Runner, Step, pass_infos};
use nir::Shader;

use crate::code::PixelCode;
use crate::ir::Program;
use crate::isa::Limit;
use crate::regalloc::{ALLOCATE_GLOBALS, ASSIGN_REGISTERS, allocate_globals};
use crate::schedule::SCHEDULE;
use crate::{encode, isa, nir_passes, passes, select};

const NIR_PASSES: &[Step<Shader>] = &[
    Step::Once(nir::passes::LOWER_SAMPLER_STATE),
    Step::Once(nir::passes::varyings::LOWER_NOPERSPECTIVE),
    Step::Once(nir::passes::INT_TO_FLOAT),
    Step::Once(nir::passes::BOOL_TO_FLOAT),
    Step::Once(nir::passes::LOWER_ALU),
    Step::Repeat(nir::passes::CLEANUP),
    Step::Once(nir_passes::IDIOMS),
    Step::Once(nir_passes::VECTORIZE),
    Step::Repeat(nir::passes::TIDY),
    Step::Once(nir::passes::FROM_SSA),
];

const SELECT: PassInfo = PassInfo::required(
    "to_ppir",
    "Selects the pixel processor's operations, folding swizzles, negations, constants and uniforms into operands.",
);

/// Fusing and folding move reads, so they come while each value still has a register of its own.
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
    let last = [ALLOCATE_GLOBALS, SCHEDULE.info, ASSIGN_REGISTERS.info];
    pass_infos(NIR_PASSES).chain([SELECT]).chain(pass_infos(PPIR_PASSES)).chain(last).collect()
}

pub fn compile(mut shader: Shader, runner: &mut Runner) -> Result<PixelCode, Failure> {
    runner.run_steps(&mut shader, NIR_PASSES)?;
    let mut program = runner.translate(SELECT, |context| select::select(&shader, context))?;
    runner.run_steps(&mut program, PPIR_PASSES)?;
    allocate_and_schedule(&mut program, runner)?;
    runner.run(&mut program, &ASSIGN_REGISTERS)?;
    let (dwords, mut layout) = encode::encode(&program);
    layout.report_emulation(&program.interface);
    if let Some(violation) = isa::violations(&dwords).into_iter().next() {
        return Err(violation.into());
    }
    let code = PixelCode { dwords, layout, program };
    check_limits(&code, &mut runner.context);
    Ok(code)
}

/// Values that cross blocks can leave one too few lanes to work in. Then more of them go to the stack.
fn allocate_and_schedule(program: &mut Program, runner: &mut Runner) -> Result<(), Failure> {
    let unallocated = (program.blocks.len() > 1).then(|| program.clone());
    let mut spare = 1;
    loop {
        runner.run_with(program, ALLOCATE_GLOBALS, |it, context| {
            allocate_globals(it, context, spare)
        })?;
        let mut is_stuck = false;
        let outcome = runner.run_with(program, SCHEDULE.info, |it, context| {
            (SCHEDULE.run)(it, context).inspect_err(|_| is_stuck = true)
        });
        match &unallocated {
            Some(start) if is_stuck && spare < isa::REGISTERS - 1 => program.clone_from(start),
            _ => return outcome.map(drop),
        }
        runner.discard_decisions();
        spare += 1;
    }
}

fn check_limits(code: &PixelCode, context: &mut Context) {
    let Some((_, last)) = code.program.iter().next_back() else { return };
    for (limit, needed) in [
        (Limit::INSTRUCTIONS, code.words().count() as u32),
        (Limit::UNIFORMS, code.layout.uniforms.len() as u32 / 4),
        (Limit::STACK, code.program.stack_slots),
    ] {
        limit.check(needed, code.program.nodes[last].origin, context);
    }
}

//! The back end's passes, in order.

use backend::schedule::Recorder;
use backend::schedule::modulo::HandTable;
use base::source::{Diagnostic, Failure};
use base::trace::{Context, PassInfo, Runner, Settings, Step, pass_infos};
use nir::{Shader, passes};

use crate::code::MachineCode;
use crate::ir::Program;
use crate::isa::MAX_WORDS;
use crate::machine::{MIN_REGISTERS, Machine};
use crate::modulo::{PIPELINE, pipeline};
use crate::passes::OPTIMIZE;
use crate::regalloc::{ALLOCATE, Allocation, SPILL, spill};
use crate::schedule::{SCHEDULE, schedule};
use crate::select::{SELECT, select};

const LATE_NIR: &[Step<Shader>] = &[
    Step::Once(passes::LOWER_PROJECTION),
    Step::Once(passes::LOWER_ALU),
    Step::Once(passes::SCALARIZE),
    Step::Repeat(passes::CLEANUP),
    Step::Once(passes::BOOL_TO_INT32),
    Step::Once(passes::FROM_SSA),
];

pub fn passes() -> Vec<PassInfo> {
    let early = pass_infos(LATE_NIR).chain([SELECT]).chain(pass_infos(OPTIMIZE));
    early.chain([PIPELINE, SPILL, SCHEDULE, ALLOCATE]).collect()
}

pub fn compile(
    machine: Machine,
    mut shader: Shader,
    runner: &mut Runner,
) -> Result<MachineCode, Failure> {
    runner.run_steps(&mut shader, LATE_NIR)?;
    let mut program = runner.translate(SELECT, |context| select(machine, &shader, context))?;
    runner.run_steps(&mut program, OPTIMIZE)?;
    Recorder::run(program, runner, finish)
}

fn finish(
    mut program: Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
) -> Result<MachineCode, Failure> {
    let (plan, mut loops) = (plan(&program, runner, recorder.hand_table())?, Vec::new());
    runner.run_with(&mut program, PIPELINE, |it, context| {
        loops = pipeline(it, context, plan.in_pipelines, recorder.hand_table());
        Ok(!it.innermost_loops().is_empty())
    })?;
    let source = runner.context.settings.record.then(|| program.clone());
    runner.run_with(&mut program, SPILL, |it, context| Ok(spill(it, context, plan.live)))?;
    let program = schedule_and_allocate(&program, runner, recorder, plan)?;
    let (schedulers, loops) = (recorder.take_blocks(), recorder.loop_schedulers(loops));
    Ok(MachineCode { source, schedulers, loops, ..MachineCode::new(&program)? })
}

/// How the registers are shared out.
#[derive(Clone, Copy)]
struct Plan {
    registers: u32,
    /// The most values that a pipelined loop may keep live.
    in_pipelines: u32,
    /// The most values that spilling and scheduling may leave live.
    live: u32,
}

/// Values do not always fit in as many registers as are live at once. So the remaining passes are
/// tried on a copy, with a growing margin. The last plan pipelines nothing and spills everything.
fn plan(program: &Program, runner: &Runner, hand: Option<&HandTable>) -> Result<Plan, Failure> {
    let (limit, all) = (runner.context.settings.register_limit, program.machine.registers);
    let registers = limit.map_or(all, |it| it.clamp(MIN_REGISTERS, all));
    let margins = [0].into_iter().chain((0..registers.ilog2()).map(|power| 1 << power));
    let pipelined = margins.clone().map(|margin| (registers - margin, registers - margin));
    let plain = margins
        .map(|margin| (0, registers - margin))
        .filter(|_| !program.innermost_loops().is_empty());
    for (in_pipelines, live) in pipelined.chain(plain) {
        let settings = Settings { observe: false, ..runner.context.settings.clone() };
        let mut context =
            Context { origins: runner.context.origins.clone(), ..Context::new(settings) };
        let (mut trial, plan) = (program.clone(), Plan { registers, in_pipelines, live });
        if runner.is_enabled(PIPELINE) {
            pipeline(&mut trial, &mut context, plan.in_pipelines, hand);
        }
        spill(&mut trial, &mut context, plan.live);
        schedule_within_limit(&mut trial, &mut context, &mut Recorder::default(), plan)?;
        if Allocation::new(&trial, registers).is_some() {
            return Ok(plan);
        }
    }
    Ok(Plan { registers, in_pipelines: 0, live: 0 })
}

fn schedule_within_limit(
    program: &mut Program,
    context: &mut Context,
    recorder: &mut Recorder,
    plan: Plan,
) -> Result<(), Failure> {
    schedule(program, context, recorder, plan.live)?;
    match program.starts()[program.blocks.len()] {
        ..=MAX_WORDS => Ok(()),
        words => {
            let message =
                format!("the shader takes {words} words, which is over the limit of {MAX_WORDS}");
            Err(Diagnostic::error(None, message)
                .with_help("use a machine with shorter latencies, or more slots or registers")
                .over_limit()
                .into())
        }
    }
}

fn schedule_and_allocate(
    unscheduled: &Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
    plan: Plan,
) -> Result<Program, Failure> {
    let mut attempt = |recorder: &mut Recorder| -> Result<_, Failure> {
        let mut program = unscheduled.clone();
        runner.run_with(&mut program, SCHEDULE, |it, context| {
            schedule_within_limit(it, context, recorder, plan).map(|()| true)
        })?;
        Ok(Allocation::new(&program, plan.registers).map(|allocation| (program, allocation)))
    };
    let mut allocated = attempt(recorder)?;
    // A schedule that was made by hand may need too many registers. The compiler's own replaces it.
    if allocated.is_none() {
        recorder.start_over();
        allocated = attempt(&mut Recorder::default())?;
    }
    let (mut program, allocation) =
        allocated.ok_or_else(|| Failure::internal("the values do not fit in the registers"))?;
    runner.run_with(&mut program, ALLOCATE, |program, context| {
        allocation.apply(program, context);
        Ok(true)
    })?;
    Ok(program)
}

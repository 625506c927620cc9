//! The back end's passes, in order.

use backend::schedule::Recorder;
use base::source::{Diagnostic, Failure, Span, Stage};
use base::trace::{PassInfo, Runner, Settings, Step, pass_infos};
use nir::{Shader, passes};

use crate::code::MachineCode;
use crate::import::text::{check_flattened, read};
use crate::ir::{Kind, Phase, Program, Value};
use crate::isa::{Chip, SCRATCH_LIMIT};
use crate::nir_passes::{LOWER_TESSELLATION, NARROW_INDICES};
use crate::passes::OPTIMIZE;
use crate::passes::pack_uniforms::{self, PACK_UNIFORMS};
use crate::regalloc::spill::{self, SPILL};
use crate::regalloc::{ALLOCATE, Allocation, REGISTERS};
use crate::schedule::{SCHEDULE, schedule};
use crate::select::{FLATTEN, SELECT, copy_shader, flatten, select};

const LATE_NIR: &[Step<Shader>] = &[
    Step::Once(LOWER_TESSELLATION),
    Step::Once(passes::LOWER_PROJECTION),
    Step::Once(passes::LOWER_CUBE_LAYERS),
    Step::Once(passes::LOWER_ALU),
    Step::Once(passes::SCALARIZE),
    // Selection works lane by lane, so vectors need not be narrowed.
    Step::Repeat(&[
        passes::COPY_PROP,
        passes::CONSTANT_FOLD,
        passes::CSE,
        passes::DEAD_CODE,
        passes::ALGEBRAIC,
    ]),
    Step::Once(NARROW_INDICES),
    Step::Once(passes::KEEP_ZERO_SIGNS),
    Step::Once(passes::BOOL_TO_INT32),
    Step::Once(passes::FROM_SSA),
];

const READ: PassInfo = PassInfo::required("read_sfn", "Reads sfn text as it is written.");

/// Each round of spilling aims for lower register pressure than the one before.
const SPILL_ROUNDS: u32 = 8;

pub fn passes() -> Vec<PassInfo> {
    let early = pass_infos(LATE_NIR).chain([SELECT]).chain(pass_infos(OPTIMIZE));
    early.chain([SCHEDULE, SPILL, ALLOCATE, PACK_UNIFORMS.info, READ, FLATTEN]).collect()
}

pub fn compile(
    chip: Chip,
    mut shader: Shader,
    runner: &mut Runner,
) -> Result<MachineCode, Failure> {
    runner.run_steps(&mut shader, LATE_NIR)?;
    let program = runner.translate(SELECT, |context| select(chip, &shader, context))?;
    compile_stage(program, runner)
}

pub fn compile_text(
    chip: Chip,
    text: &str,
    span: Span,
    runner: &mut Runner,
) -> Result<MachineCode, Failure> {
    let written =
        runner.translate(READ, |context| Ok(read(text, span, chip, &mut context.origins)?))?;
    if written.chip != chip {
        let start = text.find("CHIPCLASS").unwrap_or(0);
        let line = Span::new(span.file, start..start + "CHIPCLASS".len());
        let error = Diagnostic::error(line, format!("this sfn is for {}", written.chip.name));
        return Err(error
            .with_help(format!("choose the target {}", written.chip.name.to_ascii_lowercase()))
            .into());
    }
    let program = runner.translate(FLATTEN, |context| flatten(&written, context))?;
    check_flattened(&program, &runner.context)?;
    compile_stage(program, runner)
}

fn compile_stage(program: Program, runner: &mut Runner) -> Result<MachineCode, Failure> {
    let copy = compile_copy_shader(&program, runner)?;
    compile_sfn(program, copy, runner)
}

/// Compiles a geometry shader's copy shader. That is not the stage's own program, so its passes
/// leave no records.
fn compile_copy_shader(
    program: &Program,
    runner: &mut Runner,
) -> Result<Option<MachineCode>, Failure> {
    if program.interface.stage != Stage::Geometry {
        return Ok(None);
    }
    let Settings { validate, record, .. } = runner.context.settings;
    let settings = Settings { validate, record, ..Settings::default() };
    let mut quiet = Runner::new(settings, Stage::Geometry);
    std::mem::swap(&mut quiet.context.origins, &mut runner.context.origins);
    let code = copy_shader(program, &mut quiet.context)
        .and_then(|copy| compile_sfn(copy, None, &mut quiet));
    runner.context.origins = quiet.context.origins;
    code.map(Some)
}

/// Takes sfn that is not yet scheduled to machine code.
fn compile_sfn(
    mut program: Program,
    copy: Option<MachineCode>,
    runner: &mut Runner,
) -> Result<MachineCode, Failure> {
    program.uniforms_float = runner.is_enabled(PACK_UNIFORMS.info)
        && !runner.context.settings.like_mesa
        && pack_uniforms::may_pack(&program);
    runner.run_steps(&mut program, OPTIMIZE)?;
    Recorder::run((program, copy), runner, |(program, copy), runner, recorder| {
        Ok(finish(program, runner, recorder)?.with_copy_shader(copy))
    })
}

/// Takes a program that is ready for scheduling to machine code.
fn finish(
    mut program: Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
) -> Result<MachineCode, Failure> {
    let limit =
        runner.context.settings.register_limit.map_or(REGISTERS, |it| it.clamp(1, REGISTERS));
    let unscheduled = runner.context.settings.record.then(|| Box::new(program.clone()));
    let allocation = schedule_within(&mut program, runner, recorder, limit)?;
    if allocation.count > REGISTERS {
        let message = format!("the shader needs more than the {limit} registers that it may use");
        return Err(Diagnostic::error(None, message)
            .with_help("keep fewer values live at once")
            .into());
    }
    runner.run_with(&mut program, ALLOCATE, |program, context| {
        allocation.apply(program, context);
        Ok(true)
    })?;
    runner.run(&mut program, &PACK_UNIFORMS)?;
    let schedulers = recorder.take_blocks();
    Ok(MachineCode { unscheduled, schedulers, ..MachineCode::new(program, limit)? })
}

/// Schedules for code size first. If that needs too many registers, it schedules for register
/// pressure, and then spills until the program fits.
fn schedule_within(
    program: &mut Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
    limit: u32,
) -> Result<Allocation, Failure> {
    let mut may_spill: Vec<bool> =
        program.values.values().map(|it| !matches!(it.kind, Kind::Element(_))).collect();
    let mut round = 0;
    loop {
        let (values, mut insts) = (program.values.clone(), Vec::new());
        runner.run_with(program, SCHEDULE, |program, context| {
            insts = schedule(program, context, recorder, (round > 0).then(|| 2 * limit / round))?;
            Ok(true)
        })?;
        let most = if round > SPILL_ROUNDS { u32::MAX } else { limit };
        let allocation = Allocation::new(program, &runner.context.settings, most);
        if allocation.count <= most {
            return Ok(allocation);
        }
        (program.insts, program.values, program.phase) = (insts, values, Phase::Selected);
        if round > 0 {
            let capacity = 4 * limit * (SPILL_ROUNDS - round) / SPILL_ROUNDS;
            let is_candidate = |value: Value| may_spill.get(value.as_u32() as usize) == Some(&true);
            let mut victims = spill::choose_victims(
                &allocation.lifetimes,
                capacity as usize,
                is_candidate,
                &runner.context.observer,
            );
            victims.truncate(4 * (SCRATCH_LIMIT - program.scratch) as usize);
            victims.iter().for_each(|victim| may_spill[victim.value.as_u32() as usize] = false);
            runner.run_with(program, SPILL, |program, context| {
                spill::spill(program, context, &victims);
                Ok(!victims.is_empty())
            })?;
        }
        round += 1;
    }
}

//! The NIR passes that every target runs.

use backend::Backend;
use base::source::{Failure, Stage};
use base::trace::{PassInfo, Runner, Settings, Step, pass_infos};
use nir::passes::varyings::{
    FORWARD_VARYINGS, MATCH_INTERPOLATION, PACK_VARYINGS, PRUNE_INTERFACE, Packing,
    REMOVE_UNUSED_OUTPUTS, forward_varyings, match_interpolation, remove_unused_outputs,
};
use nir::{Op, Options, Shader, passes};

use super::{Target, readers};

pub const FROM_GLSL: PassInfo = PassInfo::required(
    "from_glsl",
    "Translates the linked GLSL IR to NIR with variables and calls.",
);

/// The passes that need to know nothing about the neighbouring stages.
const BEFORE_LINKING: &[Step<Shader>] = &[
    Step::Once(passes::LOWER_RETURNS),
    Step::Once(passes::INLINE),
    Step::Once(passes::OUTPUTS_TO_TEMPORARIES),
    Step::Once(passes::LOWER_IO),
];

/// The passes that follow linking. Indirect indexing is lowered only now, so that unrolling can
/// first make indices constant. Division and `pow` are lowered only now, so that constant ones are
/// first folded exactly.
const AFTER_LINKING: &[Step<Shader>] = &[
    Step::Once(passes::LOWER_INDIRECT),
    Step::Once(passes::LOWER_ALU),
    Step::Repeat(passes::OPTIMIZE),
];

fn options(target: Target, stage: Stage, settings: &Settings) -> Options {
    target.backend(stage).map_or(Options::DEFAULT, |backend| backend.nir_options(settings))
}

/// Lists every pass that any stage of a target runs, in the order of their first runs. The passes
/// that only non-GLSL input needs come last.
pub fn passes(target: Target) -> Vec<PassInfo> {
    let backends = Stage::ALL.into_iter().filter_map(|stage| target.backend(stage));
    let compiling = shared_passes(target).chain(backends.flat_map(Backend::passes));
    let mut passes: Vec<PassInfo> = Vec::new();
    for pass in compiling.chain(readers::passes(target)) {
        if passes.iter().all(|earlier| earlier.name != pass.name) {
            passes.push(pass);
        }
    }
    passes
}

fn shared_passes(target: Target) -> impl Iterator<Item = PassInfo> {
    let matching = options(target, Stage::Fragment, &Settings::default())
        .always_perspective
        .then_some(MATCH_INTERPOLATION);
    let linking = [passes::CLAMP_COLORS.info].into_iter().chain(matching);
    let linking = linking.chain([FORWARD_VARYINGS, REMOVE_UNUSED_OUTPUTS]);
    let before = [FROM_GLSL].into_iter().chain(pass_infos(BEFORE_LINKING));
    let before = before.chain(passes::OPTIMIZE.iter().map(|pass| pass.info));
    let last = [passes::PARTIAL_UNROLL.info, PRUNE_INTERFACE.info, PACK_VARYINGS]
        .into_iter()
        .chain(target.has_mesa_driver().then_some(passes::MESA_LAYOUT));
    before.chain(linking).chain(pass_infos(AFTER_LINKING)).chain(last)
}

/// Optimises the NIR of each stage, and links the varyings between them.
pub fn linked_nir(
    mut shaders: Vec<Shader>,
    target: Target,
    runner: &mut Runner,
) -> Result<Vec<Shader>, Failure> {
    let stages: Vec<_> = shaders.iter().map(Shader::stage).collect();
    for (index, shader) in shaders.iter_mut().enumerate() {
        let stage = stages[index];
        runner.stage = stage;
        shader.interface.next_stage =
            stages.get(index + 1).copied().or(shader.interface.next_stage);
        shader.options = options(target, stage, &runner.context.settings);
        runner.run_steps(shader, BEFORE_LINKING)?;
        optimize_before_linking(shader, runner)?;
    }
    if let (Some(producer), fragment) = around_rasteriser(&mut shaders) {
        runner.stage = producer.stage();
        if runner.run(producer, &passes::CLAMP_COLORS)? {
            runner.run(producer, &passes::CONSTANT_FOLD)?;
        }
        if let Some(fragment) = fragment {
            runner.stage = Stage::Fragment;
            if fragment.options.always_perspective {
                runner.run_with(fragment, MATCH_INTERPOLATION, |it, _| {
                    Ok(match_interpolation(it, producer))
                })?;
            }
            runner.run_with(fragment, FORWARD_VARYINGS, |it, context| {
                forward_varyings(it, producer, context)
            })?;
        }
    }
    // The last stage goes first, since an input that it stops reading need not be computed by the
    // stage before it.
    let mut consumer: Option<&Shader> = None;
    for shader in shaders.iter_mut().rev() {
        runner.stage = shader.stage();
        if let Some(consumer) = consumer {
            runner.run_with(shader, REMOVE_UNUSED_OUTPUTS, |it, context| {
                remove_unused_outputs(it, consumer, context)
            })?;
        }
        runner.run_steps(shader, AFTER_LINKING)?;
        if runner.run(shader, &passes::PARTIAL_UNROLL)? {
            runner.repeat(shader, passes::OPTIMIZE)?;
        }
        runner.run(shader, &PRUNE_INTERFACE)?;
        consumer = Some(shader);
    }
    if let (producer, Some(fragment)) = around_rasteriser(&mut shaders) {
        pack_varyings(producer, fragment, runner)?;
    }
    if runner.context.settings.like_mesa && target.has_mesa_driver() {
        lay_out_like_mesa(&mut shaders, runner)?;
    }
    Ok(shaders)
}

/// One round folds all the constants of straight-line code, and the rounds after linking do the
/// rest. Control flow and indexed variables can hide constants for several rounds.
fn optimize_before_linking(shader: &mut Shader, runner: &mut Runner) -> Result<(), Failure> {
    if !shader.iter().any(|(_, inst)| inst.op.is_control()) {
        passes::OPTIMIZE.iter().try_for_each(|pass| runner.run(shader, pass).map(drop))?;
        if !shader.iter().any(|(_, inst)| matches!(inst.op, Op::DerefVar(_))) {
            return Ok(());
        }
    }
    runner.repeat(shader, passes::OPTIMIZE)
}

fn lay_out_like_mesa(shaders: &mut [Shader], runner: &mut Runner) -> Result<(), Failure> {
    let mut consumer = None;
    for shader in shaders.iter_mut().rev() {
        runner.stage = shader.stage();
        runner.run_with(shader, passes::MESA_LAYOUT, |it, _| {
            passes::mesa_layout(it, consumer);
            Ok(true)
        })?;
        consumer = Some(&shader.interface);
    }
    Ok(())
}

/// The last stage that makes vertices, and the fragment stage.
fn around_rasteriser(shaders: &mut [Shader]) -> (Option<&mut Shader>, Option<&mut Shader>) {
    let vertex_stages = shaders.partition_point(|shader| shader.stage() != Stage::Fragment);
    let (before, after) = shaders.split_at_mut(vertex_stages);
    (before.last_mut(), after.first_mut())
}

fn pack_varyings(
    producer: Option<&mut Shader>,
    fragment: &mut Shader,
    runner: &mut Runner,
) -> Result<(), Failure> {
    let packing = Packing::of(fragment);
    runner.stage = Stage::Fragment;
    if runner.run_with(fragment, PACK_VARYINGS, |it, context| packing.move_inputs(it, context))? {
        runner.repeat(fragment, passes::TIDY)?;
    }
    if let Some(producer) = producer {
        runner.stage = producer.stage();
        if runner
            .run_with(producer, PACK_VARYINGS, |it, context| packing.move_outputs(it, context))?
        {
            runner.repeat(producer, passes::TIDY)?;
        }
    }
    Ok(())
}

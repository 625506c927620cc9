//! `slotscope run`.

pub mod picture;

use std::path::PathBuf;

use base::source::Stage;
use driver::exec::invoke::{
    Assignment, Assignments, NamedExecutor, Outputs, StageRun, Values, format_values, run_in_turn,
};
use driver::exec::{cycles, preview};
use driver::{Compilation, CompiledStage, Target};

use self::picture::PictureOptions;
use super::assignments::{check_names, with_varying_names};
use super::options::{CompilerOptions, TargetOption, find_pass, record_after};
use super::{Error, Outcome, Status, files, output, shaders};

/// Run one invocation of each stage, and print its outputs; or draw a picture
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope run tint.frag -t mali400 --set colour=1,0.5,0,1 --set strength=0.25
  slotscope run tint.frag -t mali400 --set colour=1,0.5,0,1 --after from_glsl
  slotscope run sum.frag -t vliw --set n=64 --cycles-by width
  slotscope run clouds.glsl -t mali400 --set iTime=5 --png clouds.png")]
pub struct Arguments {
    /// Shaders to link as one program; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOption,
    /// Give a value to a uniform, an attribute or a varying
    #[arg(long, value_name = "NAME=V,V...")]
    set: Vec<Assignment>,
    /// Run the IR as it is after this pass, not the machine code
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// For the target vliw: print the cycles on machines that differ in `width`, or in the latency
    /// of a class such as `load`
    #[arg(long, value_name = "AXIS", conflicts_with_all = ["after", "png"])]
    cycles_by: Option<String>,
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    picture: PictureOptions,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments {
        paths,
        target: TargetOption { target },
        set,
        after,
        cycles_by,
        options,
        picture,
    } = arguments;
    options.check(target)?;
    after.as_deref().map(|pass| find_pass(target, pass)).transpose()?;
    cycles_by.as_deref().map(|axis| check_axis(target, axis)).transpose()?;
    picture.protect_inputs(&paths)?;
    let mut request = options.request(&paths, target)?;
    picture.protect_inputs(&Vec::from_iter(files::included(&request).map(PathBuf::from)))?;
    request.settings.record = true;
    let compilation = if picture.is_wanted() {
        preview::compile(request.clone())
    } else {
        driver::compile(&request)
    };
    output::remark(&output::diagnostics(&compilation));
    if !compilation.succeeded() {
        return Ok(output::status_of(&compilation));
    }
    options.check_selection(compilation.stages.iter().map(|compiled| compiled.stage))?;
    output::remark(&shaders::notes(&compilation, &options));
    let set = with_varying_names(&compilation, &set);
    let assignments = Assignments(&set);
    check_names(&compilation, assignments)?;

    if picture.is_wanted() {
        return picture.draw(&compilation, set).map(|()| Status::Done);
    }

    let selected = || compilation.stages.iter().filter(|it| options.selects(it.stage));
    let heading = |stage: Stage| match selected().count() {
        1 => String::new(),
        _ => format!("# {} shader\n", stage.name()),
    };
    if let Some(axis) = cycles_by {
        for &CompiledStage { stage, .. } in selected() {
            let chart = cycles::chart(request.clone(), stage, assignments, &axis);
            output::print(heading(stage) + &chart.expect("the axis was checked").text())?;
        }
        return Ok(Status::Done);
    }

    let lack = |compiled: &CompiledStage| compiled.imported.as_ref()?.why_unrunnable;
    let is_absent = |compiled: &CompiledStage| {
        lack(compiled).is_none()
            && subject(&compilation, compiled, target, after.as_deref()).is_none()
    };
    if let Some(pass) = after.as_ref().filter(|_| selected().any(is_absent)) {
        return Err(Error::input(super::no_ir_after(pass)));
    }
    let runs = run_in_turn(&compilation, assignments, |compiled| match lack(compiled) {
        None if options.stage.is_none_or(|last| compiled.stage <= last) => {
            subject(&compilation, compiled, target, after.as_deref())
        }
        _ => None,
    });
    for (stage, run) in runs {
        let StageRun { outputs, cycles } =
            run.map_err(|fault| Error::input(format!("{} shader: {fault}", stage.name())))?;
        if options.selects(stage) {
            let cycles = cycles.map(|it| format!("# cycles: {it}\n")).unwrap_or_default();
            output::print(heading(stage) + &describe(stage, &outputs) + &cycles)?;
        }
    }
    match selected().find_map(|compiled| Some((compiled.stage.name(), lack(compiled)?))) {
        Some((stage, lack)) => Err(Error::input(format!("the {stage} shader cannot run: {lack}"))),
        None => Ok(Status::Done),
    }
}

fn check_axis(target: Target, axis: &str) -> Result<(), Error> {
    let machines = target.machines().ok_or_else(|| {
        Error::usage(format!("{} is a fixed target; --cycles-by needs -t vliw", target.name()))
    })?;
    let names: Vec<_> = machines.axes().into_iter().map(|it| it.name).collect();
    match names.iter().any(|it| it == axis) {
        true => Ok(()),
        false => Err(Error::usage(format!("--cycles-by takes one of {}", names.join(", ")))),
    }
}

fn subject<'a>(
    compilation: &'a Compilation,
    compiled: &'a CompiledStage,
    target: Target,
    after: Option<&str>,
) -> Option<NamedExecutor<'a>> {
    let Some(pass) = after else { return compiled.executor().map(NamedExecutor::new) };
    let records: Vec<_> = compilation.records_of(compiled.stage).collect();
    Some(NamedExecutor::after_pass(
        &records,
        record_after(&records, target, pass)?,
        Default::default(),
    ))
}

fn describe(stage: Stage, outputs: &Outputs) -> String {
    let lines = |values: &Values| {
        format_values(values).into_iter().map(|line| line + "\n").collect::<String>()
    };
    if stage == Stage::Geometry {
        let event = |vertex: &Option<Values>| match vertex {
            Some(values) => lines(values) + "EmitVertex\n",
            None => "EndPrimitive\n".to_owned(),
        };
        return outputs.iter().map(event).collect();
    }
    outputs.first().and_then(Option::as_ref).map_or("discard\n".to_owned(), lines)
}

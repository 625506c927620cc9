//! `slotscope run`.

mod picture;

use std::path::PathBuf;

use base::source::Stage;
use driver::exec::invoke::{
    Assignment, Assignments, NamedExecutor, Outputs, Values, format_values, plain_resources,
};
use driver::exec::preview;
use driver::{Compilation, CompiledStage, Target};

use self::picture::PictureOptions;
use super::options::{CompilerOptions, TargetOption, find_pass, record_after};
use super::{Error, Outcome, Status, output, shaders};

/// Run one invocation of each stage, and print its outputs; or draw a picture
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope run tint.frag -t mali400 --set colour=1,0.5,0,1 --set strength=0.25
  slotscope run tint.frag -t mali400 --set colour=1,0.5,0,1 --after from_glsl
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
    #[command(flatten)]
    options: CompilerOptions,
    #[command(flatten)]
    picture: PictureOptions,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { paths, target: TargetOption { target }, set, after, options, picture } =
        arguments;
    options.check(target)?;
    after.as_deref().map(|pass| find_pass(target, pass)).transpose()?;
    picture.protect_inputs(&paths)?;
    let mut request = options.request(&paths, target)?;
    request.settings.record = true;
    let compilation =
        if picture.is_wanted() { preview::compile(request) } else { driver::compile(&request) };
    output::remark(&output::diagnostics(&compilation));
    if !compilation.succeeded() {
        return Ok(output::status_of(&compilation));
    }
    options.check_selection(compilation.stages.iter().map(|compiled| compiled.stage))?;
    output::remark(&shaders::notes(&compilation, &options));
    let set = shaders::with_varying_names(&compilation, &set);
    let assignments = Assignments(&set);
    check_names(&compilation, assignments)?;

    if picture.is_wanted() {
        return picture.draw(&compilation, set).map(|()| Status::Done);
    }

    let mut previous: Option<(NamedExecutor, Values)> = None;
    for compiled in
        compilation.stages.iter().filter(|it| options.stage.is_none_or(|last| it.stage <= last))
    {
        let stage = compiled.stage;
        if let Some(lack) = compiled.imported.as_ref().and_then(|imported| imported.why_unrunnable)
        {
            if options.selects(stage) {
                return Err(Error::input(format!(
                    "the {} shader cannot run: {lack}",
                    stage.name()
                )));
            }
            continue;
        }
        let Some(subject) = subject(&compilation, compiled, target, after.as_deref()) else {
            continue;
        };
        let Some(source) = NamedExecutor::source(&compilation, stage) else { continue };
        let mut resources = plain_resources(&subject.interface().uniforms);
        assignments.set_uniforms(&subject.interface().uniforms, &mut resources.environment);
        assignments.set_textures(&subject.interface().uniforms, &mut resources.textures);
        let received = previous.map(|(producer, outputs)| source.receive(&producer, &outputs));
        let mut inputs = source.plain_inputs(&received.unwrap_or_default());
        assignments.set_inputs(&mut inputs);
        let outputs = subject.run(&inputs, &resources);
        let outputs =
            outputs.map_err(|fault| Error::input(format!("{} shader: {fault}", stage.name())))?;
        if options.selects(stage) {
            if options.stage.is_none() && compilation.stages.len() > 1 {
                output::print(format!("# {} shader\n", stage.name()))?;
            }
            output::print(describe(stage, &outputs))?;
        }
        previous = Some((source, outputs.into_iter().flatten().next().unwrap_or_default()));
    }
    Ok(Status::Done)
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

/// A name that is nowhere in the source is a mistake; one that the code does not read is not.
pub fn check_names(compilation: &Compilation, assignments: Assignments) -> Result<(), Error> {
    let unused = assignments.validate(compilation);
    for name in unused.map_err(|mistake| Error::input(format!("--set {mistake}")))? {
        output::remark(&format!(
            "warning: --set {name} has no effect: the program reads no such vector\n"
        ));
    }
    Ok(())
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

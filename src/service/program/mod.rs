//! Turns the page's programs into requests for the driver, and files into programs.

mod opening;
mod tabs;

use std::sync::Arc;

use base::source::limits;
use base::trace::Settings;
use driver::exec::invoke::Assignment;
use driver::external::Compiler;
use driver::patch::Patch;
use driver::{InputFile, Request, Targets};
use protocol::Program;
use view::external::{CompilerRun, Ending};

pub use self::opening::{open, program_of};
pub use self::tabs::{Tabs, sources_of};

pub fn request(program: &Program, targets: Targets) -> Result<Request, String> {
    let target = targets.find(&program.target);
    let target = target.ok_or_else(|| format!("there is no target `{}`", program.target))?;
    let Tabs { files, library, kind, .. } = Tabs::of(program, targets);
    let options = &program.options;
    let settings = Settings {
        disabled: options.disabled.clone(),
        unoptimised: options.unoptimised,
        one_per_word: options.one_per_word,
        like_mesa: options.like_mesa,
        register_limit: options.register_limit.map(|limit| limit.max(1)),
        unroll: options.unroll.map(|factor| factor.clamp(1, limits::UNROLL_FACTOR)),
        machine: options.machine.clone(),
        heuristic: options.heuristic.unwrap_or_default(),
        fault: options.fault.as_deref().and_then(|name| target.fault(name)),
        ..Settings::default()
    };
    if files.iter().any(|file| file.text.len() > limits::SOURCE_BYTES) {
        let limit = limits::SOURCE_BYTES >> 20;
        return Err(format!(
            "this text is over the limit of {limit} MiB; the command line takes longer logs"
        ));
    }
    let is_glsl =
        || files.iter().all(|it| driver::glsl_kind(&it.name, &it.text, &[], targets).is_some());
    let compiler = (options.external && is_glsl()).then(|| {
        let unrun = || CompilerRun {
            ending: Ending::Broken("your compiler has not run on this text".into()),
            ..CompilerRun::default()
        };
        Arc::new(program.current_run().cloned().unwrap_or_else(unrun)) as Arc<dyn Compiler>
    });
    let patches = options.patches.iter().map(|patch| Patch {
        stage: patch.stage,
        file: InputFile { name: "the patch".into(), text: patch.text.clone(), stage: None },
        base: Some(patch.base.clone()),
    });
    let defines = options.defines.iter().filter(|it| !it.is_empty());
    Ok(Request {
        library,
        defines: defines.map(|it| driver::parse_define(it)).collect::<Result<_, _>>()?,
        kind,
        settings,
        log_shader: options.log_shader,
        compiler,
        patches: patches.collect(),
        ..Request::new(files, target)
    })
}

/// A request that validates and records every pass and decision. The panes and the check both
/// compile with it, so that an origin means the same in both.
pub fn recording_request(program: &Program, targets: Targets) -> Result<Request, String> {
    let mut request = request(program, targets)?;
    let settings = &mut request.settings;
    (settings.validate, settings.record, settings.observe) = (true, true, true);
    Ok(request)
}

/// Parses inputs that are written `name=1,2,3`. The options may hold empty ones, which are skipped.
pub fn assignments(texts: &[String]) -> Result<Vec<Assignment>, String> {
    let parse = |text: &String| text.parse().map_err(|why| format!("in the input {text}, {why}"));
    texts.iter().filter(|text| !text.is_empty()).map(parse).collect()
}

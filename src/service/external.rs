//! Runs the user's own compiler for the page.

use std::sync::Arc;

use driver::external::{self, Compiler};
use driver::log::Log;
use driver::{Request, Targets};
use protocol::{LoggedRun, Program};
use view::external::{CompilerRun, Ending};

/// Of a log without code, a link keeps this much of the end.
const KEPT_BYTES: usize = 16 << 10;

pub type Live<'a> = Option<&'a Arc<dyn Compiler>>;

pub fn run(program: &Program, compiler: &dyn Compiler, targets: Targets) -> Option<LoggedRun> {
    let request = crate::request(&program.as_own(), targets).ok()?;
    // A text that no compiler can take is not sent to one. Compiling it gives the reason.
    let test = external::shader_test(&request).ok().filter(|_| !request.files.is_empty());
    let mut run =
        test.map_or_else(CompilerRun::default, |test| compiler.run(&test, request.target));
    let log = Log::of(&run.log, targets);
    let own = log.iter().flat_map(|log| log.chosen(None)).filter(|it| !it.is_drivers());
    let own: String = own.map(|shader| &run.log[shader.bytes.clone()]).collect();
    let has_code = matches!(run.ending, Ending::Succeeded | Ending::Failed(_))
        && Log::of(&own, targets).is_some();
    run.log = if has_code {
        own
    } else {
        run.log.split_off(run.log.ceil_char_boundary(run.log.len().saturating_sub(KEPT_BYTES)))
    };
    let target = log.map_or(request.target, |log| log.target).name().to_owned();
    Some(LoggedRun { sources: program.digest_of_sources(), target, run })
}

/// The request for a program whose text is about to change, so that its log will no longer do.
pub fn request(program: &Program, live: Live, targets: Targets) -> Result<Request, String> {
    let request = crate::request(program, targets)?;
    Ok(Request {
        compiler: request.compiler.map(|recorded| live.cloned().unwrap_or(recorded)),
        ..request
    })
}

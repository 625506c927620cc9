//! Answers the Debug mode: running a program, checking it, and shrinking a failure.

mod findings;
mod readings;
mod report;
mod run;
mod steps;
#[cfg(test)]
mod tests;

use driver::Targets;
use driver::exec::invoke::{Assignment, Assignments};
use protocol::Program;
use protocol::debug::{Answer, Progress, Question, Setup};
use verify::Reducer;

pub use self::readings::readings;
pub use self::report::export;
use self::run::Recording;
use crate::explorer::Explorer;

/// Candidates in one slice of a reduction.
const SLICE: u32 = 24;

/// What is kept between questions.
#[derive(Default)]
pub struct Debug {
    /// The machine's last run, with the compilation's generation and the setup that it is of.
    recording: Option<(u32, Setup, Recording)>,
}

impl Debug {
    pub fn answer(&mut self, explorer: &mut Explorer, question: Question) -> Option<Answer> {
        let targets = explorer.targets;
        Some(match question {
            Question::Run(setup, pass) => {
                Answer::Run(run::run(explorer, &setup, pass).map(Box::new))
            }
            Question::Step(setup, index) => {
                let is_current =
                    |it: &(u32, Setup, _)| it.0 == explorer.generation && it.1 == setup;
                if !self.recording.as_ref().is_some_and(is_current) {
                    let recording = run::record(explorer, &setup).ok()?;
                    self.recording = Some((explorer.generation, setup, recording));
                }
                Answer::Step(steps::step(&self.recording.as_ref()?.2, index)?)
            }
            Question::Check(program) => Answer::Check(findings::check(&program, targets)?.1),
            Question::Reduce(program, progress) => {
                Answer::Reduce(Box::new(reduce(program, progress, targets)))
            }
            Question::Export { state, page } => Answer::Export(export(*state, &page, targets)),
        })
    }
}

fn assignments(texts: &[String]) -> Result<Vec<Assignment>, String> {
    let parse = |text: &String| text.parse().map_err(|why| format!("in the input {text}, {why}"));
    texts.iter().filter(|text| !text.is_empty()).map(parse).collect()
}

fn reduce(
    mut program: Program,
    progress: Option<Progress>,
    targets: Targets,
) -> Result<(Progress, Program), String> {
    let (request, fixed) =
        (crate::request(&program, targets)?, assignments(&program.options.inputs)?);
    let mut reducer = match progress {
        Some(progress) => Reducer::resume(&request, Assignments(&fixed), progress),
        None => Reducer::start(&request, Assignments(&fixed))?,
    };
    reducer.work(SLICE);
    for source in &mut program.sources {
        let file = request.files.iter().position(|file| file.text == source.text);
        if let Some(text) = file.and_then(|file| reducer.progress.texts.get(file)) {
            source.text.clone_from(text);
        }
    }
    Ok((reducer.progress, program))
}

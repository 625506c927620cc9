//! Answers the page's requests. [`Service::answer`] is the one place that knows them all, and each
//! mode of the page has a module here that does the work.

mod check;
mod compare;
mod debug;
mod editor;
mod explore;
mod external;
#[cfg(test)]
mod fixtures;
mod learn;
mod lessons;
mod names;
mod program;
mod tune;

use std::sync::Arc;

use driver::Targets;
use driver::external::Compiler;
use protocol::message::Outcome;
use protocol::request::{AnyRequest, EncodedResponse, Request};
use protocol::{Program, Stage};

pub use self::debug::{export, open_log};
use self::editor::Language;
use self::explore::Analysis;
pub use self::explore::build;
pub use self::learn::loops_text;
pub use self::lessons::{Grader, Mark};
pub use self::program::{program_of, request, sources_of};
pub use self::tune::{advice, verdict};

/// Keeps the last compilation, and each mode's cache, between requests.
pub struct Service {
    targets: Targets,
    /// The result of the last `Compile`, unless that had no text or no known target.
    current: Option<Analysis>,
    tune: tune::Tune,
    compare: compare::Compare,
    debug: debug::Debug,
    learn: learn::Learn,
    /// The user's own compiler, which only a server has.
    compiler: Option<Arc<dyn Compiler>>,
}

impl Service {
    pub fn new(targets: Targets) -> Self {
        Self {
            targets,
            current: None,
            tune: tune::Tune::new(targets),
            compare: compare::Compare::new(targets),
            debug: debug::Debug::default(),
            learn: learn::Learn::new(targets),
            compiler: None,
        }
    }

    pub fn with_compiler(self, compiler: Arc<dyn Compiler>) -> Self {
        Self { compiler: Some(compiler), ..self }
    }

    pub fn answer(&mut self, request: AnyRequest) -> EncodedResponse {
        use AnyRequest::*;
        let (targets, current, live) =
            (self.targets, self.current.as_ref(), self.compiler.as_ref());
        match &request {
            GetCatalog(r) => r.respond(explore::catalog(targets)),
            Recognise(r) => r.respond(program::open(&r.files, &r.program, r.stage, targets)),
            Compile(r) => r.respond(self.compile(&r.program)),

            GetOverview(r) => {
                r.respond(current.and_then(|it| it.overview(r.stage, r.file.as_deref())))
            }
            GetListing(r) => r.respond(current.and_then(|it| it.listing(r.stage, r.kind))),
            GetSchedule(r) => r.respond(current.and_then(|it| it.schedule(r.stage)).cloned()),
            GetRegisters(r) => r.respond(current.and_then(|it| it.registers(r.stage))),
            GetEncoding(r) => r.respond(current.and_then(|it| it.encoding(r.stage))),
            GetNirGraph(r) => {
                r.respond(current.and_then(|it| it.nir_graph(r.stage, r.pass.as_ref())))
            }
            GetCodeGraph(r) => r.respond(current.and_then(|it| it.code_graph(r.stage))),
            GetHistory(r) => {
                r.respond(current.and_then(|it| it.history(r.stage, r.pointer.as_ref())))
            }
            GetPassDiff(r) => r.respond(current.and_then(|it| it.pass_diff(r.stage, &r.pass))),
            GetRelatives(r) => r.respond(current.and_then(|it| it.relatives(r.stage, &r.pointer))),
            Explain(r) => r.respond(current.and_then(|it| it.explain(r.stage, &r.pointer))),

            Complete(r) => {
                let complete = if r.members { editor::members } else { editor::names };
                r.respond(complete(Language::of(&r.program, r.stage, targets), &r.text))
            }
            DescribeCall(r) => r.respond(editor::describe_call(
                Language::of(&r.program, r.stage, targets),
                &r.text,
            )),

            GetFit(r) => r.respond(current.and_then(|it| {
                tune::verdict(
                    &program::request(&it.program, targets).ok()?,
                    &it.compilation,
                    r.stage,
                )
            })),
            GetAdvice(r) => r.respond(
                program::request(&r.program, targets)
                    .map(|it| tune::advice(&it, r.stage))
                    .unwrap_or_default(),
            ),
            InspectPixel(r) => r.respond(
                current.and_then(|it| self.tune.inspect(it, &r.scene, r.at, r.pass.as_ref())),
            ),
            Draw(r) => r.respond(self.tune.draw(&r.scene, r.band)),

            Compare(r) => r.respond(self.compare.compare(&r.baseline, current, r.stage, r.view)),
            Measure(r) => r.respond(compare::measure_program(&r.program, r.stage, targets)),

            Check(r) => r.respond(check::check_program(&r.program, targets).report),
            Run(r) => r.respond(debug::run(current, &r.setup, r.pass.as_ref())),
            GetMachineStep(r) => r.respond(self.debug.step(current, &r.setup, r.index)),
            Reduce(r) => r.respond(debug::reduce(&r.program, r.progress.clone(), live, targets)),
            Export(r) => r.respond(export((*r.state).clone(), &r.page, live, targets)),
            GetUnpatched(r) => r.respond(current.and_then(|it| debug::unpatched(it, r.stage))),
            RunCompiler(r) => {
                r.respond(live.and_then(|it| external::run(&r.program, &**it, targets)))
            }

            GetBlocks(r) => r.respond(self.learn(&r.program, r.stage).map(|it| it.blocks())),
            GetBlock(r) => {
                r.respond(self.learn(&r.program, r.stage).and_then(|it| it.block(r.block)))
            }
            GetAllocation(r) => {
                r.respond(self.learn(&r.program, r.stage).and_then(|it| it.allocation()))
            }
            WhyEmpty(r) => r.respond(
                self.learn(&r.program, r.stage)
                    .and_then(|it| it.why_empty(r.block, r.word, r.column)),
            ),
            WhyNoEarlier(r) => r.respond(
                self.learn(&r.program, r.stage)
                    .and_then(|it| it.why_no_earlier(r.block, r.operation)),
            ),
            Judge(r) => r.respond(self.learn(&r.program, r.stage).map(|it| it.judge(&r.hand))),
            GetMoves(r) => r.respond(
                self.learn(&r.program, r.stage).and_then(|it| it.moves(&r.hand, r.operation)),
            ),
            RunKept(r) => {
                r.respond(self.learn(&r.program, r.stage).and_then(|it| it.run_kept(&r.code)))
            }
            Search(r) => r.respond(
                self.learn(&r.program, r.stage).and_then(|it| it.search(r.block, r.steps)),
            ),
            GetReplays(r) => r.respond(self.learn(&r.program, r.stage).map(|it| it.replays())),
            GetCycles(r) => {
                r.respond(learn::cycles(&r.program, r.stage, r.axis.as_deref(), targets))
            }
            GetFacts(r) => r.respond(lessons::facts(&mut self.learn, &r.program, r.stage, targets)),
        }
    }

    fn learn(&mut self, program: &Program, stage: Stage) -> Option<&learn::LearnStage> {
        self.learn.open(self.current.as_ref(), program, stage)
    }

    fn compile(&mut self, program: &Program) -> Outcome {
        // The old compilation is freed first, so that the two are never in memory together. The
        // Learn mode's cache may share it.
        self.current = None;
        self.learn = learn::Learn::new(self.targets);
        self.debug = debug::Debug::default();
        let outcome;
        (self.current, outcome) = explore::compile(program, self.targets);
        let machines = self.targets.find(&program.target).and_then(|it| it.machines());
        let error = machines.and_then(|it| it.check(program.options.machine.as_deref()).err());
        Outcome { machine_error: error.map(|it| it.to_string()), ..outcome }
    }
}

#[cfg(test)]
mod tests {
    use slotscope::targets::TARGETS;

    use super::*;

    #[test]
    fn compiling_frees_the_compilation_that_the_learn_mode_shared() {
        let program = fixtures::program("cayman", Stage::Fragment, "void main() { discard; }");
        let mut service = Service::new(TARGETS);
        service.compile(&program);
        let first = Arc::downgrade(&service.current.as_ref().unwrap().compilation);
        service.learn(&program, Stage::Fragment).unwrap();
        assert_eq!(first.strong_count(), 2);
        service.compile(&Program { target: "evergreen".into(), ..program });
        assert_eq!(first.strong_count(), 0);
    }
}

//! Tests of the Learn mode's answers, and what they share.

mod by_hand;
mod knobs;
mod loops;
mod reasons;
mod recorded;
mod search;

use std::path::Path;

use backend::schedule::BlockScheduler;
use protocol::learn::{Block, BlockKind, Hand, Judgement};
use protocol::message::File;
use protocol::{Program, Stage};
use testing::{files_below, is_thorough, shared};

use super::{Learn, LearnStage};
use crate::fixtures::as_compiled;

const TARGETS: [&str; 4] = ["mali400", "evergreen", "cayman", "vliw"];

/// Asks about one stage of one program.
struct Student {
    learn: Learn,
    program: Program,
    stage: Stage,
}

impl Student {
    fn new(program: &Program, stage: Stage) -> Self {
        Self { learn: Learn::new(slotscope::targets::TARGETS), program: program.clone(), stage }
    }

    fn of_source(target: &str, stage: Stage, text: &str) -> Self {
        let program = crate::fixtures::program(target, stage, text);
        Self::new(&program, stage)
    }

    fn open(&mut self) -> &LearnStage {
        self.learn.open(None, &self.program, self.stage).unwrap()
    }

    /// The blocks that were list scheduled.
    fn blocks(&mut self) -> Vec<Block> {
        let stage = self.open();
        let plain = stage.blocks().into_iter().filter(|it| it.kind != BlockKind::Pipeline);
        plain.map(|summary| stage.block(summary.number).unwrap()).collect()
    }

    /// The scheduler of a block that has been asked for.
    fn scheduler(&self, block: &Block) -> &BlockScheduler {
        let stage = &self.learn.last.as_ref().unwrap().scheduled;
        stage.block(block.summary.number).unwrap().scheduler
    }

    fn judge(&mut self, hand: &Hand) -> Judgement {
        self.open().judge(hand)
    }
}

/// The file as a program for each target, with its name and the target's.
fn programs_of(path: &Path) -> Vec<(String, Program)> {
    let name = path.to_string_lossy().into_owned();
    let file = File { name: name.clone(), text: testing::read_text(path) };
    let sources = crate::sources_of(&[file], None, slotscope::targets::TARGETS).unwrap_or_default();
    let program = |target: &str| {
        let program =
            Program { sources: sources.clone(), target: target.into(), ..Program::default() };
        (format!("{name} on {target}"), program)
    };
    TARGETS.into_iter().filter(|_| !sources.is_empty()).map(program).collect()
}

fn examples() -> Vec<(String, Program)> {
    let folder = testing::project_path("static/examples");
    let is_shader = |path: &_| Path::extension(path).is_some_and(|it| it == "frag" || it == "vert");
    files_below(&folder)
        .iter()
        .filter(|path| is_shader(path))
        .flat_map(|it| programs_of(it))
        .collect()
}

/// One application shader in every `stride`, or in every `thorough_stride` if that is asked for.
fn applications(stride: usize, thorough_stride: usize) -> Option<Vec<(String, Program)>> {
    let mut files = files_below(&shared("corpus/apps")?);
    files.retain(|path| path.extension().is_some_and(|it| it == "shader_test"));
    let sample = files.iter().step_by(if is_thorough() { thorough_stride } else { stride });
    Some(sample.flat_map(|path| programs_of(path)).collect())
}

fn students(programs: &[(String, Program)]) -> impl Iterator<Item = (String, Student)> {
    programs.iter().flat_map(|(name, program)| {
        // One text may hold several stages.
        let compilation =
            driver::compile(&crate::request(program, slotscope::targets::TARGETS).unwrap());
        let stages = compilation.stages.into_iter().map(|compiled| compiled.stage);
        stages.map(move |stage| (format!("{name}, {stage:?}"), Student::new(program, stage)))
    })
}

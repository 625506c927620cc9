//! What the tests of several modes share.

use protocol::learn::{Block, Hand, Start};
use protocol::{Program, Stage};

/// A program of one stage, with the default options.
pub fn program(target: &str, stage: Stage, text: &str) -> Program {
    let mut program = Program { target: target.into(), ..Program::default() };
    program.set_text(stage, text.into());
    program
}

/// The compiler's places, as a student would have found them.
pub fn as_compiled(block: &Block) -> Hand {
    Hand {
        block: block.summary.number,
        digest: block.digest,
        places: block.operations.iter().map(|operation| Some(operation.place)).collect(),
        interval: if block.pipeline.is_some() { block.summary.words } else { 0 },
        start: Start::Empty,
    }
}

//! Judges a schedule made by hand, and searches for the shortest, by asking a block's scheduler.

use std::sync::Arc;

use backend::Code;
use backend::schedule::{Accepted, OpId, Rescheduled, SearchResult};
use base::source::Diagnostic;
use protocol::Program;
use protocol::learn::{
    BlockSummary, Hand, Judgement, KeptCode, Place, Proof, Reason, Score, Search, Slot, Start, Word,
};
use view::{Cell, CellKind, counted};

use super::rules::{REGISTER_LIMIT, explain, reason};
use super::scheduled::{ScheduledBlock, ScheduledStage};
use crate::check::check_stage;

/// The block that a schedule was made for, unless the program has changed it since.
fn block_of<'a>(stage: &'a ScheduledStage, hand: &Hand) -> Option<ScheduledBlock<'a>> {
    stage.block(hand.block).filter(|block| block.problem.digest() == hand.digest)
}

/// `compiled` is the stage as the compiler schedules it.
pub fn judge(program: &Program, compiled: &ScheduledStage, hand: &Hand) -> Judgement {
    let Some(original) = block_of(compiled, hand) else { return Judgement::Outdated };
    if let Err(rejection) = original.scheduler.check(&hand.places) {
        return Judgement::Refused(explain(&original, &hand.places, &rejection));
    }
    let mut rescheduled = original.scheduler.compile_with(&hand.places);
    let (verdict, is_replaced) = (rescheduled.verdict.take(), rescheduled.is_replaced);
    let stage = with_rescheduled(compiled, rescheduled);
    let emitted = if is_replaced { stage.block(hand.block) } else { None };
    let judgement = match verdict {
        // A round of spilling scheduled the earlier blocks differently, which left other channels.
        Some(Err(rejection)) => {
            Some(Judgement::Refused(explain(&original, &hand.places, &rejection)))
        }
        Some(Ok(Accepted { places, words: None, .. })) => {
            Some(Judgement::Unfinished { words: unfinished(&original, emitted, &places), places })
        }
        Some(Ok(Accepted { places, words: Some(words), .. })) => emitted.and_then(|emitted| {
            let encoded = emitted.words(emitted.first_word(places.iter().copied())?, words);
            let score = score(program, [compiled, &stage], &original.summary(), words)?;
            Some(Judgement::Scored(Box::new(Score { places, words: encoded, ..score })))
        }),
        None => None,
    };
    judgement.unwrap_or_else(|| Judgement::Refused(explain_missing_code(&stage)))
}

/// The stage with the code, records and diagnostics that it got when it was scheduled again.
pub fn with_rescheduled(compiled: &ScheduledStage, rescheduled: Rescheduled) -> ScheduledStage {
    let ScheduledStage { compilation, target, stage, .. } = compiled;
    let Rescheduled { code, diagnostics, had_errors, origins, records, .. } = rescheduled;
    // An earlier error may have been about another stage. It was if this one then succeeded.
    let started_well = !had_errors || compilation.stage(*stage).is_some_and(|it| it.succeeded);
    let succeeded = started_well && !diagnostics.iter().any(Diagnostic::is_error);
    let mut compilation = compilation.with_code(*stage, code, succeeded);
    (compilation.diagnostics, compilation.origins) = (diagnostics, origins);
    compilation.records.retain(|record| record.stage != *stage);
    compilation.records.extend(records);
    ScheduledStage::new(Arc::new(compilation), *target, *stage)
}

/// Explains a schedule that every placement rule accepts, but that did not become code.
pub fn explain_missing_code(stage: &ScheduledStage) -> Reason {
    match stage.compilation.diagnostics.iter().find(|it| it.is_error()) {
        Some(error) if stage.code().is_none() => {
            reason(format!("The schedule cannot be encoded: {}.", error.message), None, [], [])
        }
        _ => reason(REGISTER_LIMIT.explanation.to_string(), Some(&REGISTER_LIMIT), [], []),
    }
}

/// The words of a schedule that is not finished. If it could be completed and `emitted`, they show
/// what was encoded, and otherwise only the operations' names.
fn unfinished(
    original: &ScheduledBlock,
    emitted: Option<ScheduledBlock>,
    places: &[Option<Place>],
) -> Vec<Word> {
    let operations = original.problem.operations.iter().zip(places);
    let placed: Vec<_> =
        operations.filter_map(|((op, it), place)| Some((op, it, (*place)?))).collect();
    let ends = placed.iter().map(|(_, operation, place)| place.word + operation.occupancy.span);
    let count = ends.max().unwrap_or(0);
    if let Some(block) = emitted
        && let Some(first) = block.first_word(places.iter().copied())
    {
        let mut words = block.words(first, count);
        // The operations that were added to complete the schedule are not shown.
        for slot in words.iter_mut().flat_map(|word| &mut word.slots) {
            slot.take_if(|slot| slot.operation.is_some_and(|it| places[it as usize].is_none()));
        }
        return words;
    }
    let slots = vec![None; original.stage.grid.columns.len()];
    let mut words = vec![Word { label: String::new(), slots }; count as usize];
    for (op, operation, place) in placed {
        let cell = Cell {
            text: operation.opcode.to_owned(),
            detail: original.op_names().plain(op).to_owned(),
            kind: CellKind::Arithmetic,
            origin: Some(operation.origins[0]),
            help: None,
            rare_forms: Vec::new(),
        };
        let column = place.column.expect("an accepted place has its column");
        words[place.word as usize].slots[column as usize] =
            Some(Slot { cell, operation: Some(op.as_u32()), is_added: false, step: 0 });
    }
    words
}

/// Scores the stage that was `made` with a schedule of this length. The places are left to fill in.
pub fn score(
    program: &Program,
    [compiled, made]: [&ScheduledStage; 2],
    summary: &BlockSummary,
    length: u32,
) -> Option<Score> {
    let (code, registers) = (made.code()?, |code: &dyn Code| code.stats().gprs.unwrap_or(0));
    Some(Score {
        places: Vec::new(),
        words: Vec::new(),
        length,
        compiler_words: summary.words,
        bound: summary.bound,
        registers: registers(code),
        compiler_registers: registers(compiled.code()?),
        verdict: check_stage(&made.compilation, program, made.target, made.stage),
        text: compare(length, summary.words, summary.bound),
        code: KeptCode::new(code.dwords(), code.layout()),
    })
}

fn compare(words: u32, compiler: u32, bound: u32) -> String {
    let against_compiler = match words.cmp(&compiler) {
        std::cmp::Ordering::Less => format!("{} fewer than the compiler", compiler - words),
        std::cmp::Ordering::Equal => "as many as the compiler".to_owned(),
        std::cmp::Ordering::Greater => format!("{} more than the compiler", words - compiler),
    };
    let against_bound = match words.saturating_sub(bound) {
        0 => "That meets the lower bound, so it is optimal for these operations.".to_owned(),
        excess => format!("That is {excess} above the lower bound of {bound}."),
    };
    format!("{}, {against_compiler}. {against_bound}", counted(words, "word"))
}

pub fn legal_places(compiled: &ScheduledStage, hand: &Hand, op: OpId) -> Option<Vec<Place>> {
    Some(block_of(compiled, hand)?.scheduler.legal_places(&hand.places, op))
}

pub fn search(block: &ScheduledBlock, steps: u32) -> Search {
    let (summary, found) = (block.summary(), block.scheduler.search(steps));
    let text = describe_search(&found, &summary);
    let compilers = || block.places.values().copied().map(Some).collect();
    let places = found.places(block.problem).unwrap_or_else(compilers);
    Search {
        best: Hand {
            block: summary.number,
            digest: block.problem.digest(),
            places,
            interval: 0,
            start: Start::Search,
        },
        words: found.words,
        compiler_words: summary.words,
        bound: summary.bound,
        steps: found.steps,
        proof: found.proof,
        text,
    }
}

fn describe_search(found: &SearchResult, summary: &BlockSummary) -> String {
    let BlockSummary { words: compiler, operations, bound, .. } = *summary;
    let (words, steps) = (counted(found.words, "word"), counted(found.steps, "step"));
    let result = match compiler - found.words {
        0 => format!("The compiler's schedule has {words}."),
        saved => {
            format!("The search found a schedule of {words}, {saved} fewer than the compiler's.")
        }
    };
    let optimal =
        format!("It is optimal for the {} of this block", counted(operations, "operation"));
    let caveat = "Other operations for the same source might take fewer.";
    let proof = match found.proof {
        Proof::MeetsBound => format!("{optimal}: it meets the lower bound. {caveat}"),
        Proof::Exhausted => format!(
            "{optimal}: in {steps}, the search showed that any shorter one breaks a dependence or overfills a unit or a port. {caveat}"
        ),
        Proof::Unbeaten => format!(
            "In {steps}, every shorter one was refused. That is no proof: some might work with other lanes or moves than the compiler chooses. The lower bound is {bound}."
        ),
        Proof::OutOfSteps => format!(
            "The search stopped after {steps}, so a shorter one may exist, down to the lower bound of {bound}."
        ),
        Proof::TooLarge => format!(
            "The block is too large to search, so a shorter one may exist, down to the lower bound of {bound}."
        ),
    };
    format!("{result} {proof}")
}

//! Compiles a stage again, to judge a schedule made by hand or to search for the shortest.

use backend::Code;
use base::trace::study::{Breach, Outcome, Searched, Task};
use protocol::Program;
use protocol::learn::{Hand, Judgement, KeptCode, Place, Proof, Reason, Score, Search, Slot, Word};
use view::{Cell, CellKind, Rule, counted};

use super::kept;
use super::record::{Record, Recorded};
use super::why::dependence_text;

static REGISTER_LIMIT: Rule = Rule::new(
    "register-limit",
    "The schedule keeps more values live than the registers hold, so it cannot be allocated as it stands.",
);

fn outcome(record: &Record, block: u32) -> Option<&Outcome> {
    record.block(block)?.finding.outcome.as_ref()
}

/// `compiled` is the stage as the compiler schedules it.
pub fn judge(program: &Program, compiled: &Record, hand: Hand) -> Judgement {
    let original = compiled.block(hand.block).filter(|it| it.problem.digest() == hand.digest);
    let Some(original) = original else { return Judgement::Outdated };
    let Some(record) =
        Record::new(program, compiled.target.known(), compiled.stage, Task::Follow(hand.clone()))
    else {
        return Judgement::Outdated;
    };
    // Where the stage was then spilled and scheduled afresh, the last word on the plan is further back.
    let findings = record.compilation.records.iter().flat_map(|pass| &pass.findings);
    let last = findings.filter_map(|finding| finding.outcome.as_ref()).next_back();
    let block = record.block(hand.block).filter(|block| block.finding.outcome.is_some());
    let judgement = match last {
        Some(Outcome::Refused(breach)) => {
            Some(Judgement::Refused(refusal(&original, &hand, breach)))
        }
        Some(Outcome::Accepted { places, words: None, is_emitted }) => {
            let words = unfinished(&original, block.filter(|_| *is_emitted), places);
            Some(Judgement::Unfinished { places: places.clone(), words })
        }
        Some(Outcome::Accepted { places, words: Some(words), .. }) => {
            block.and_then(|block| score(program, &original, &block, places, *words))
        }
        _ => None,
    };
    judgement.unwrap_or_else(|| Judgement::Refused(unallocated(&record)))
}

fn refusal(block: &Recorded, hand: &Hand, Breach { node, rule, edge }: &Breach) -> Reason {
    let word = |node: u32| Some((*hand.places.get(node as usize)?)?.word);
    let (text, others) = if let Some(edge) = edge {
        let is_missing = block.problem.node(edge.from).has_slot() && word(edge.from).is_none();
        let advice = if is_missing { " Place that first." } else { "" };
        (format!("{}.{advice}", dependence_text(block, edge)), vec![edge.from])
    } else {
        let is_beside = |&other: &u32| {
            other != *node && block.problem.node(other).has_slot() && word(other) == word(*node)
        };
        let others: Vec<u32> = (0..block.places.len() as u32).filter(is_beside).collect();
        let company = if others.is_empty() {
            String::new()
        } else {
            format!(" beside {}", block.names(&others))
        };
        (format!("{} cannot stand there{company}. {}", block.name(*node), rule.explanation), others)
    };
    Reason {
        text,
        rule: Some(rule.clone()),
        operations: [*node].into_iter().chain(others).collect(),
    }
}

/// For a plan that every placement rule accepts, but that did not become code.
fn unallocated(record: &Record) -> Reason {
    let error = record.compilation.diagnostics.iter().find(|it| it.is_error());
    match error.filter(|_| record.code().is_none()) {
        Some(error) => {
            let text = format!("The schedule cannot be encoded: {}.", error.message);
            Reason { text, rule: None, operations: Vec::new() }
        }
        None => {
            let text = REGISTER_LIMIT.explanation.to_string();
            Reason { text, rule: Some(REGISTER_LIMIT.clone()), operations: Vec::new() }
        }
    }
}

/// The words so far: as they were encoded, if the plan could be completed, and otherwise bare.
fn unfinished(
    original: &Recorded,
    emitted: Option<Recorded>,
    places: &[Option<Place>],
) -> Vec<Word> {
    let placed = || (0..).zip(places).filter_map(|(node, place)| Some((node, (*place)?)));
    let ends = placed().map(|(node, place)| place.word + original.problem.node(node).span);
    let count = ends.max().unwrap_or(0);
    if let Some(block) = emitted
        && let Some(first) = block.first_word(places.iter().copied())
    {
        let mut words = block.words(first, count);
        let is_premature =
            |slot: &mut Slot| slot.operation.is_some_and(|it| places[it as usize].is_none());
        words
            .iter_mut()
            .flat_map(|word| &mut word.slots)
            .for_each(|slot| _ = slot.take_if(is_premature));
        return words;
    }
    let slots = vec![None; original.record.grid.columns.len()];
    let mut words = vec![Word { label: String::new(), slots }; count as usize];
    for (index, place) in placed() {
        let (node, detail) = (original.problem.node(index), original.name(index));
        let (text, origin) = (node.opcode.to_owned(), Some(node.origins[0]));
        let cell = Cell { text, detail, kind: CellKind::Arithmetic, origin, help: None };
        words[place.word as usize].slots[place.column.unwrap_or(0) as usize] =
            Some(Slot { cell, operation: Some(index), is_added: false, step: 0 });
    }
    words
}

fn score(
    program: &Program,
    original: &Recorded,
    block: &Recorded,
    places: &[Option<Place>],
    words: u32,
) -> Option<Judgement> {
    let (record, summary) = (block.record, original.summary());
    let (code, registers) = (record.code()?, |code: &dyn Code| code.stats().gprs.unwrap_or(0));
    Some(Judgement::Scored(Box::new(Score {
        places: places.to_vec(),
        words: block.words(block.first_word(places.iter().copied())?, words),
        compiler_words: summary.words,
        bound: summary.bound,
        registers: registers(code),
        compiler_registers: registers(original.record.code()?),
        verdict: kept::verdict(&record.compilation, program, (record.target, record.stage)),
        text: compare(words, summary.words, summary.bound),
        code: KeptCode::new(code.dwords(), code.layout()),
    })))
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

pub fn moves(
    program: &Program,
    compiled: &Record,
    hand: Hand,
    operation: u32,
) -> Option<Vec<Place>> {
    let block = hand.block;
    match outcome(
        &Record::new(
            program,
            compiled.target.known(),
            compiled.stage,
            Task::Moves(hand, operation),
        )?,
        block,
    )? {
        Outcome::Moves(places) => Some(places.clone()),
        _ => None,
    }
}

pub fn search(program: &Program, block: &Recorded, steps: u32) -> Option<Search> {
    let (summary, places) = (block.summary(), block.places.iter().copied().map(Some).collect());
    let compiled = Hand { block: summary.number, digest: block.problem.digest(), places };
    let record = Record::new(
        program,
        block.record.target.known(),
        block.record.stage,
        Task::Search(compiled.clone(), steps),
    )?;
    let Outcome::Searched(searched) = outcome(&record, summary.number)? else { return None };
    Some(Search {
        best: Hand { places: searched.places.clone().unwrap_or(compiled.places), ..compiled },
        words: searched.words,
        compiler_words: summary.words,
        bound: summary.bound,
        steps: searched.steps,
        proof: searched.proof,
        text: describe_search(searched, summary.words, (summary.operations, summary.bound)),
    })
}

fn describe_search(searched: &Searched, compiler: u32, (operations, bound): (u32, u32)) -> String {
    let (words, steps) = (counted(searched.words, "word"), counted(searched.steps, "step"));
    let result = match compiler - searched.words {
        0 => format!("The compiler's schedule has {words}."),
        saved => {
            format!("The search found a schedule of {words}, {saved} fewer than the compiler's.")
        }
    };
    let optimal =
        format!("It is optimal for the {} of this block", counted(operations, "operation"));
    let caveat = "Other operations for the same source might take fewer.";
    let standing = match searched.proof {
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
    format!("{result} {standing}")
}

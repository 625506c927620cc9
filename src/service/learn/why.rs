//! Why a slot is empty, and why an operation is no earlier.
//!
//! An answer is never inferred from what the scheduler recorded alone. Each operation that is ready
//! is moved there, as By hand would move it, and the answer is what comes of that.

use backend::schedule::{DEPENDENCE, Edge, OpId, OpMap, Rejection};
use cranelift_entity::EntityRef;
use protocol::learn::{Place, Reason};
use view::{Rule, Sort, counted};

use super::prose::{agreeing, listed};
use super::rules::{REGISTER_LIMIT, dependence_text, reason};
use super::scheduled::ScheduledBlock;

static WINDOW: Rule = Rule::new(
    "window",
    "To stay quick, the scheduler goes down the ready list once for each word, and tries only the few dozen most urgent operations.",
);

/// The most waiting operations that one answer names.
const MAX_WAITING: usize = 3;
/// The most operations, or words, that one answer tries.
const MAX_TRIALS: usize = 24;
/// A legal move is compiled to the end, which is slow. An answer stops at so many.
const MAX_LEGAL: usize = 4;

/// What comes of moving one operation while the others stay.
#[derive(Clone, PartialEq)]
enum Finding {
    /// By hand accepts it. The rule is the scheduler's reason for refusing it, or for not trying it.
    Legal {
        rule: Rule,
        was_tried: bool,
    },
    /// By hand accepts the word, but puts the operation in this other slot.
    Elsewhere(u32),
    Refused(Rule),
    /// Another operation would then break the rule.
    Breaks(OpId, Rule),
}

fn try_move(block: &ScheduledBlock, op: OpId, place: Place) -> Finding {
    let mut places: Vec<_> = block.places.values().copied().map(Some).collect();
    places[op.index()] = Some(place);
    let outcome = block.scheduler.check(&places).and_then(|accepted| {
        let rescheduled = block.scheduler.compile_with(&places);
        let column = accepted.places[op.index()].and_then(|it| it.column);
        rescheduled.verdict.transpose().map(|_| column.filter(|_| rescheduled.is_replaced))
    });
    match outcome {
        Ok(Some(column)) if Some(column) != place.column => Finding::Elsewhere(column),
        Ok(Some(_)) => passed_over(block, op, place.word),
        Ok(None) => Finding::Refused(REGISTER_LIMIT.clone()),
        Err(Rejection { op: blamed, rule, .. }) if blamed == op => Finding::Refused(rule),
        Err(Rejection { op: blamed, rule, .. }) => Finding::Breaks(blamed, rule),
    }
}

/// Why the scheduler did not put an operation in a word that could have held it.
fn passed_over(block: &ScheduledBlock, op: OpId, word: u32) -> Finding {
    if let Some(refusal) = block.refusals().filter(|it| (it.op, it.word) == (op, word)).last() {
        return Finding::Legal { rule: refusal.rule.clone(), was_tried: true };
    }
    // A fetch that it reads may have been put off.
    let late = block
        .problem
        .graph
        .edges_to(op)
        .iter()
        .find(|it| block.word_of(it.from) + it.distance > word);
    let deferral = block.problem.operations[late.map_or(op, |edge| edge.from)].deferral;
    Finding::Legal { rule: deferral.unwrap_or(&WINDOW).clone(), was_tried: false }
}

impl Finding {
    /// `place` completes "could stand", and `word` is the nearest that it names.
    fn explain(&self, block: &ScheduledBlock, subjects: &[OpId], place: &str, word: u32) -> Reason {
        let (names, it) = (block.names(subjects), agreeing(subjects.len(), "it", "each"));
        let subjects = subjects.iter().copied();
        match self {
            Finding::Legal { rule, was_tried } => {
                let fate = match was_tried {
                    true => format!("refused {it}, given what it had chosen by then"),
                    false => format!("did not try {it}"),
                };
                let text = format!(
                    "{names} could stand {place}: By hand accepts {it}. The scheduler {fate}. {}",
                    rule.explanation
                );
                reason(text, Some(rule), subjects, [])
            }
            Finding::Elsewhere(column) => {
                let slot = block.column_name(*column);
                let text = format!(
                    "{names} cannot stand {place}. By hand accepts {it} in this word, but only in slot {slot}."
                );
                reason(text, None, subjects, [])
            }
            Finding::Refused(rule) => {
                let text = format!("{names} cannot stand {place}. {}", rule.explanation);
                reason(text, Some(rule), subjects, block.operations_in(word))
            }
            Finding::Breaks(other, rule) => {
                let (name, label) = (block.name(*other), block.label(block.word_of(*other)));
                let text = format!(
                    "{names} cannot stand {place}, because {name} in word {label} would then be refused. {}",
                    rule.explanation
                );
                reason(text, Some(rule), subjects, [*other])
            }
        }
    }
}

/// Runs trials until there are enough, and gathers the items that have the same finding. Legal moves
/// come first. It also returns how many items were not tried.
fn gather<T: Copy>(items: &[T], trial: impl Fn(T) -> Finding) -> (Vec<(Finding, Vec<T>)>, usize) {
    let (mut groups, mut legal, mut tried) = (Vec::<(Finding, Vec<T>)>::new(), 0, 0);
    while tried < items.len().min(MAX_TRIALS) && legal < MAX_LEGAL {
        let (item, finding) = (items[tried], trial(items[tried]));
        (legal, tried) = (legal + usize::from(matches!(finding, Finding::Legal { .. })), tried + 1);
        match groups.iter_mut().find(|(known, _)| *known == finding) {
            Some((_, items)) => items.push(item),
            None => groups.push((finding, vec![item])),
        }
    }
    groups.order_by_key(|(finding, _)| !matches!(finding, Finding::Legal { .. }));
    (groups, items.len() - tried)
}

/// The first word that the dependences allow each operation. As in By hand, an operation without a
/// slot runs as soon as it can, and the others stay where they are.
struct Readiness<'a> {
    block: &'a ScheduledBlock<'a>,
    words: OpMap<u32>,
}

impl<'a> Readiness<'a> {
    fn new(block: &'a ScheduledBlock<'a>) -> Self {
        let mut readiness = Self { block, words: OpMap::new() };
        for op in block.places.keys() {
            let word = if block.has_slot(op) { block.word_of(op) } else { readiness.earliest(op) };
            readiness.words.push(word);
        }
        readiness
    }

    fn allowed(&self, edge: &Edge) -> u32 {
        self.words[edge.from] + edge.distance
    }

    fn earliest(&self, op: OpId) -> u32 {
        self.block.problem.graph.edges_to(op).iter().map(|it| self.allowed(it)).max().unwrap_or(0)
    }

    /// States the dependences that hold an operation back longest.
    fn binding(&self, op: OpId) -> impl Iterator<Item = Reason> {
        let (block, earliest) = (self.block, self.earliest(op));
        let edges = block.problem.graph.edges_to(op).iter();
        edges.filter(move |edge| earliest > 0 && self.allowed(edge) == earliest).map(move |edge| {
            let (word, mut text) = (self.words[edge.from], dependence_text(block.op_names(), edge));
            let side =
                if block.has_slot(edge.from) { "is in" } else { "can at best run just before" };
            if word < block.length() {
                text += &format!(" {} {side} word {}.", block.name(edge.from), block.label(word));
            }
            reason(text, Some(DEPENDENCE), [edge.to], [edge.from])
        })
    }
}

/// The later operations that could fill a slot, each with the place that would make it do so. For
/// an operation of several parts, that may be another slot or an earlier word.
fn candidates(block: &ScheduledBlock, word: u32, column: u32) -> Vec<(OpId, Option<Place>)> {
    let later =
        |&op: &OpId| block.word_of(op) > word && block.problem.operations[op].fits_column(column);
    let here = Place { word, column: Some(column) };
    let mut candidates: Vec<_> =
        block.places.keys().filter(later).map(|op| (op, Some(here))).collect();
    for (at, contents) in
        (word + 1..).zip(block.words(block.start() + word + 1, block.length() - word - 1))
    {
        let part = contents.slots[column as usize].as_ref().filter(|slot| !slot.is_added);
        if let Some(op) = part.and_then(|slot| slot.operation).map(OpId::from_u32)
            && candidates.iter().all(|it| it.0 != op)
        {
            let start = block.word_of(op).checked_sub(at - word);
            candidates.push((op, start.map(|word| Place { word, ..block.places[op] })));
        }
    }
    candidates.order_by_key(|it| block.word_of(it.0));
    candidates
}

pub fn empty(block: &ScheduledBlock, word: u32, column: u32) -> Option<Vec<Reason>> {
    if word >= block.length() {
        return None;
    }
    if let Some(slot) = block.words(block.start() + word, 1).first()?.slots.get(column as usize)? {
        let text = format!("It is not empty: it holds `{}`.", slot.cell.detail);
        return Some(vec![reason(text, None, slot.operation.map(OpId::from_u32), [])]);
    }
    let (readiness, candidates) = (Readiness::new(block), candidates(block, word, column));
    let (mut ready, mut waiting) = (Vec::new(), Vec::new());
    for &(op, place) in &candidates {
        match place.filter(|place| place.word >= readiness.earliest(op)) {
            Some(place) => ready.push((op, place)),
            None => waiting.push((op, place)),
        }
    }
    let (groups, untried) = gather(&ready, |(op, place)| try_move(block, op, place));
    let mut reasons = Vec::new();
    for (finding, moves) in groups {
        for moves in moves.chunk_by(|a, b| a.1.word == b.1.word) {
            let (ops, start): (Vec<_>, _) =
                (moves.iter().map(|it| it.0).collect(), moves[0].1.word);
            let place = match start == word {
                true => "here".to_owned(),
                false => format!(
                    "in word {}, from where a later step would use this slot",
                    block.label(start)
                ),
            };
            reasons.push(finding.explain(block, &ops, &place, start));
        }
    }
    if untried > 0 {
        let text = format!(
            "This answer has not tried {} that could be ready.",
            counted(untried as u32, "more operation")
        );
        reasons.push(reason(text, None, [], []));
    }
    if ready.is_empty() {
        reasons.push(nothing_ready(block, word, column, !waiting.is_empty()));
    }
    waiting.order_by_key(|&(op, _)| readiness.earliest(op));
    reasons.extend(waiting.into_iter().take(MAX_WAITING).map(|(op, place)| {
        let part = match place.is_some_and(|place| place.word == word) {
            true => String::new(),
            false => format!(
                "Only a later step of {} uses this slot, so it would have to start sooner. ",
                block.name(op)
            ),
        };
        let cause = readiness.binding(op).next();
        let cause = cause
            .unwrap_or_else(|| reason("The block has no earlier word.".to_owned(), None, [op], []));
        Reason { text: part + &cause.text, ..cause }
    }));
    Some(reasons)
}

fn nothing_ready(block: &ScheduledBlock, word: u32, column: u32, has_waiting: bool) -> Reason {
    let (slot, help) = (block.column_name(column), &block.stage.grid.columns[column as usize].help);
    let words = block.words(block.start(), block.length());
    let filled = |from: u32| {
        words[from as usize..].iter().filter_map(|it| it.slots[column as usize].as_ref())
    };
    let has_use = block.problem.operations.values().any(|it| it.fits_column(column))
        || filled(0).any(|it| !it.is_added);
    let text = if has_waiting {
        let text = format!(
            "Nothing that slot {slot} can hold is ready: all that is left waits for other operations."
        );
        return reason(text, Some(DEPENDENCE), [], []);
    } else if has_use {
        let added = if filled(word).next().is_some() {
            " What later words have in it was added by the scheduler."
        } else {
            ""
        };
        format!(
            "Every operation that slot {slot} can hold is already in this word or an earlier one.{added}"
        )
    } else if filled(0).next().is_some() {
        format!("Here {slot} only serves other operations, and none in this word needs it. {help}")
    } else {
        format!("Nothing in this block has a use for {slot}. {help}")
    };
    reason(text, None, [], [])
}

/// Tries an operation in each slot of a word that no other operation has.
fn try_word(block: &ScheduledBlock, op: OpId, word: u32) -> Finding {
    let slots = block.words(block.start() + word, 1).remove(0).slots;
    let mut columns: Vec<_> = block.problem.operations[op].possible_columns().collect();
    // An empty slot tells most. One that the scheduler has filled may be freed.
    let rank = |column: &u32| slots[*column as usize].as_ref().map(|slot| !slot.is_added);
    columns.order_by_key(rank);
    let open = columns.iter().filter(|it| rank(it) != Some(true)).count();
    let mut findings = columns[..open.max(1)].iter().map(|&it| {
        match try_move(block, op, Place { word, column: Some(it) }) {
            Finding::Elsewhere(_) => passed_over(block, op, word),
            finding => finding,
        }
    });
    match findings.next().expect("it has a slot") {
        Finding::Refused(rule) | Finding::Breaks(_, rule) if open == 0 => {
            let explanation = "Every slot that can hold it has another operation.".into();
            Finding::Refused(Rule { name: rule.name, explanation })
        }
        first @ Finding::Legal { .. } => first,
        first => findings.find(|it| matches!(it, Finding::Legal { .. })).unwrap_or(first),
    }
}

pub fn no_earlier(block: &ScheduledBlock, op: OpId) -> Option<Vec<Reason>> {
    let (word, readiness) = (block.places.get(op)?.word, Readiness::new(block));
    if word == 0 {
        let text = format!("{} is at the start of its block already.", block.name(op));
        return Some(vec![reason(text, None, [op], [])]);
    }
    let mut reasons = Vec::new();
    let earlier: Vec<_> = (readiness.earliest(op)..word).rev().collect();
    if let (false, [_, ..]) = (block.has_slot(op), &earlier[..]) {
        let rule = block.problem.operations[op].deferral.unwrap_or(&WINDOW);
        let text =
            format!("{} could run sooner, but was put off. {}", block.name(op), rule.explanation);
        reasons.push(reason(text, Some(rule), [op], []));
    } else {
        let (groups, untried) = gather(&earlier, |word| try_word(block, op, word));
        reasons.extend(groups.into_iter().map(|(finding, words)| {
            finding.explain(block, &[op], &format!("in {}", word_list(block, &words)), words[0])
        }));
        if untried > 0 {
            let text = format!(
                "This answer has not tried {}.",
                word_list(block, &earlier[earlier.len() - untried..])
            );
            reasons.push(reason(text, None, [op], []));
        }
    }
    reasons.extend(readiness.binding(op).take(MAX_WAITING));
    Some(reasons)
}

/// Lists words that are given in descending order, as in `words 2 and 4–6`.
fn word_list(block: &ScheduledBlock, words: &[u32]) -> String {
    let runs = words.chunk_by(|a, b| *a == b + 1).rev().map(|run| match run {
        [last, .., first] => format!("{}–{}", block.label(*first), block.label(*last)),
        _ => block.label(run[0]).to_owned(),
    });
    format!("{} {}", agreeing(words.len(), "word", "words"), listed(runs))
}

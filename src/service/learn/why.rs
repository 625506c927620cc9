//! Why a slot is empty, and why an operation is no earlier, from the dependences and the recorded
//! refusals.

use std::collections::BTreeMap;

use backend::schedule::{DEPENDENCE, Edge, OpId};
use protocol::learn::Reason;
use view::{DependenceKind, Rule};

use super::prose::{agreeing, listed};
use super::scheduled::ScheduledBlock;

static WINDOW: Rule = Rule::new(
    "window",
    "To stay quick, the scheduler goes down the ready list once for each word, and tries only the few dozen most urgent operations.",
);

/// The most waiting operations that one answer names.
const MAX_WAITING: usize = 3;

/// The first of the operations is the one that the reason is about.
pub fn reason(text: String, rule: Option<&Rule>, ops: impl IntoIterator<Item = OpId>) -> Reason {
    Reason { text, rule: rule.cloned(), operations: ops.into_iter().map(OpId::as_u32).collect() }
}

/// Gathers what has the same rule, in the order of first appearance.
fn by_rule<'a, T>(items: impl Iterator<Item = (&'a Rule, T)>) -> Vec<(&'a Rule, Vec<T>)> {
    let mut groups: Vec<(&Rule, Vec<T>)> = Vec::new();
    for (rule, item) in items {
        match groups.iter_mut().find(|(known, _)| *known == rule) {
            Some((_, items)) => items.push(item),
            None => groups.push((rule, vec![item])),
        }
    }
    groups
}

/// The first word that an edge allows.
fn allowed(block: &ScheduledBlock, edge: &Edge) -> u32 {
    block.word_of(edge.from) + edge.distance
}

/// The dependence that holds an operation back longest.
fn tightest<'a>(block: &ScheduledBlock<'a>, op: OpId) -> Option<&'a Edge> {
    block.problem.graph.edges_to(op).iter().max_by_key(|edge| allowed(block, edge))
}

/// What kept an operation out of a word that its dependences allowed, given any refusal there.
fn obstacle<'a>(block: &ScheduledBlock, op: OpId, refusal: Option<&'a Rule>) -> &'a Rule {
    refusal.or(block.problem.operations[op].deferral).unwrap_or(&WINDOW)
}

/// States a dependence, as in `ADD 5 must come after MUL 2, whose result it reads`.
pub fn dependence_text(block: &ScheduledBlock, edge: &Edge) -> String {
    let when = match edge.distance {
        0 => "cannot come before".to_owned(),
        1 => "must come in a later word than".to_owned(),
        distance => format!("must come at least {distance} words after"),
    };
    let why = match edge.kind {
        DependenceKind::ReadAfterWrite => "whose result it reads",
        DependenceKind::WriteAfterRead => "which reads what it overwrites",
        DependenceKind::WriteAfterWrite => "which writes the same place",
        DependenceKind::Order => "since their order matters",
    };
    let is_chain_broken = edge.gap > 0 && edge.distance > 0;
    let stages = if is_chain_broken {
        ". A word's units run in a fixed order, and none that can do it comes late enough"
    } else {
        ""
    };
    format!("{} {when} {}, {why}{stages}", block.name(edge.to), block.name(edge.from))
}

fn dependence(block: &ScheduledBlock, edge: &Edge) -> Reason {
    let side = if block.problem.operations[edge.from].has_slot() { "is in" } else { "runs before" };
    let word = block.word_of(edge.from);
    let mut text = format!("{}.", dependence_text(block, edge));
    if word < block.length() {
        text += &format!(" {} {side} word {}.", block.name(edge.from), block.label(word));
    }
    reason(text, Some(DEPENDENCE), [edge.to, edge.from])
}

pub fn empty(block: &ScheduledBlock, word: u32, column: u32) -> Option<Vec<Reason>> {
    if word >= block.length() {
        return None;
    }
    let own = block.words(block.start() + word, 1);
    let slot = own.first()?.slots.get(column as usize)?;
    if let Some(slot) = slot {
        let text = format!("It is not empty: it holds {}.", slot.cell.detail);
        return Some(vec![reason(text, None, slot.operation.map(OpId::from_u32))]);
    }
    let fits = |&op: &OpId| block.problem.operations[op].fits_column(column);
    let candidates: Vec<OpId> = block.places.keys().filter(fits).collect();
    let (mut ready, mut waiting) = (Vec::new(), Vec::new());
    for &op in candidates.iter().filter(|&&op| block.word_of(op) > word) {
        match tightest(block, op).filter(|edge| allowed(block, edge) > word) {
            Some(edge) => waiting.push(edge),
            None => ready.push(op),
        }
    }
    let soonest = waiting.iter().map(|edge| allowed(block, edge)).min();
    waiting.retain(|edge| Some(allowed(block, edge)) == soonest);
    let mut reasons = refused_here(block, word, &ready);
    if reasons.is_empty() {
        reasons.push(nothing_ready(block, (word, column), &candidates, &waiting));
    }
    reasons.extend(waiting.iter().take(MAX_WAITING).map(|edge| dependence(block, edge)));
    Some(reasons)
}

fn refused_here(block: &ScheduledBlock, word: u32, ready: &[OpId]) -> Vec<Reason> {
    let refusals = block.refusals().filter(|it| it.word == word);
    let refusals: BTreeMap<OpId, &Rule> = refusals.map(|it| (it.op, it.rule)).collect();
    let obstacles = ready.iter().map(|&op| (obstacle(block, op, refusals.get(&op).copied()), op));
    let mut groups = by_rule(obstacles);
    groups.sort_by_key(|(_, ops)| !refusals.contains_key(&ops[0]));
    let explain = |(rule, mut operations): (&Rule, Vec<OpId>)| {
        let (names, verb) = (block.names(&operations), agreeing(operations.len(), "was", "were"));
        let was_tried = refusals.contains_key(&operations[0]);
        let fate = if was_tried { "refused" } else { "held back" };
        if was_tried {
            operations.extend(block.operations_in(word));
        }
        let text = format!("{names} could use this slot, but {verb} {fate}. {}", rule.explanation);
        reason(text, Some(rule), operations)
    };
    groups.into_iter().map(explain).collect()
}

fn nothing_ready(
    block: &ScheduledBlock,
    (word, column): (u32, u32),
    candidates: &[OpId],
    waiting: &[&Edge],
) -> Reason {
    let (slot, help) = (block.column_name(column), &block.stage.grid.columns[column as usize].help);
    if candidates.is_empty() {
        let mut words = (0..block.length()).filter_map(|it| block.stage.word(block.start() + it));
        let text = match words.any(|(_, cells)| cells[column as usize].is_some()) {
            true => {
                format!("Here {slot} only serves other operations, and none in this word needs it.")
            }
            false => format!("Nothing in this block has a use for {slot}."),
        };
        reason(format!("{text} {help}"), None, [])
    } else if waiting.is_empty() {
        let text = format!(
            "Every operation that slot {slot} can hold is already in this word or an earlier one."
        );
        reason(text, None, candidates.iter().copied().filter(|&op| block.word_of(op) == word))
    } else {
        let text = format!(
            "Nothing that slot {slot} can hold is ready: all that is left waits for other operations."
        );
        reason(text, Some(DEPENDENCE), waiting.iter().take(MAX_WAITING).map(|edge| edge.to))
    }
}

pub fn no_earlier(block: &ScheduledBlock, op: OpId) -> Option<Vec<Reason>> {
    let word = block.places.get(op)?.word;
    if word == 0 {
        let text = format!("{} is at the start of its block already.", block.name(op));
        return Some(vec![reason(text, None, [op])]);
    }
    let first = tightest(block, op).map_or(0, |edge| allowed(block, edge));
    let refusals = block.refusals().filter(|it| it.op == op);
    let refusals: BTreeMap<u32, &Rule> = refusals.map(|it| (it.word, it.rule)).collect();
    let obstacles =
        (first..word).rev().map(|at| (obstacle(block, op, refusals.get(&at).copied()), at));
    let explain = |(rule, mut words): (&Rule, Vec<u32>)| {
        let mut operations = vec![op];
        if refusals.contains_key(&words[0]) {
            operations.extend(block.operations_in(words[0]));
        }
        words.reverse();
        let (name, words) = (block.name(op), word_list(block, &words));
        let text = format!("{name} was kept out of {words}. {}", rule.explanation);
        reason(text, Some(rule), operations)
    };
    let edges = block.problem.graph.edges_to(op).iter();
    let binding = edges.filter(|edge| first > 0 && allowed(block, edge) == first);
    let binding = binding.take(MAX_WAITING).map(|edge| dependence(block, edge));
    Some(by_rule(obstacles).into_iter().map(explain).chain(binding).collect())
}

/// Lists words, as in `words 2 and 4–6`.
fn word_list(block: &ScheduledBlock, words: &[u32]) -> String {
    let runs = words.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{}–{}", block.label(*first), block.label(*last)),
        _ => block.label(run[0]).to_owned(),
    });
    format!("{} {}", agreeing(words.len(), "word", "words"), listed(runs))
}

//! Why a slot is empty, and why an operation is no earlier, from the dependences and the recorded refusals.

use std::collections::BTreeMap;

use backend::study::DEPENDENCE;
use base::trace::study::Edge;
use protocol::learn::Reason;
use view::{DependenceKind, Rule};

use super::prose::{agreeing, listed};
use super::record::Recorded;

static WINDOW: Rule = Rule::new(
    "window",
    "To stay quick, the scheduler goes down the ready list once for each word, and tries only the few dozen most urgent operations.",
);

/// Operations that are said to be waiting, for one empty slot.
const MOST_WAITING: usize = 3;

fn plain(text: String, operations: Vec<u32>) -> Reason {
    Reason { text, rule: None, operations }
}

/// Gathers what has the same rule, in the order of first appearance.
fn by_rule<'a>(items: impl Iterator<Item = (&'a Rule, u32)>) -> Vec<(&'a Rule, Vec<u32>)> {
    let mut groups: Vec<(&Rule, Vec<u32>)> = Vec::new();
    for (rule, item) in items {
        match groups.iter_mut().find(|(known, _)| *known == rule) {
            Some((_, items)) => items.push(item),
            None => groups.push((rule, vec![item])),
        }
    }
    groups
}

/// The first word that an edge allows.
fn allowed(block: &Recorded, edge: &Edge) -> u32 {
    block.word_of(edge.from) + edge.distance
}

fn tightest<'a>(block: &Recorded<'a>, node: u32) -> Option<&'a Edge> {
    block.problem.edges_to(node).iter().max_by_key(|edge| allowed(block, edge))
}

/// What kept an operation out of a word that its dependences allowed, given any refusal there.
fn obstacle<'a>(block: &Recorded, node: u32, refusal: Option<&'a Rule>) -> &'a Rule {
    refusal.or(block.problem.node(node).restraint).unwrap_or(&WINDOW)
}

/// Such as `ADD 5 must come after MUL 2, whose result it reads`.
pub fn dependence_text(block: &Recorded, edge: &Edge) -> String {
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

fn dependence(block: &Recorded, edge: &Edge) -> Reason {
    let side = if block.problem.node(edge.from).has_slot() { "is in" } else { "runs before" };
    let word = block.word_of(edge.from);
    let mut text = format!("{}.", dependence_text(block, edge));
    if word < block.finding.words {
        text += &format!(" {} {side} word {}.", block.name(edge.from), block.label(word));
    }
    Reason { text, rule: Some(DEPENDENCE.clone()), operations: vec![edge.to, edge.from] }
}

pub fn empty(block: &Recorded, word: u32, column: u32) -> Option<Vec<Reason>> {
    let own = block.words(block.start() + word.min(block.finding.words), 1);
    let slot = own.first().filter(|_| word < block.finding.words)?.slots.get(column as usize)?;
    if let Some(slot) = slot {
        let text = format!("It is not empty: it holds {}.", slot.cell.detail);
        return Some(vec![plain(text, slot.operation.into_iter().collect())]);
    }
    let fits = |&node: &u32| block.problem.node(node).fits_column(column);
    let suitors: Vec<u32> = (0..block.places.len() as u32).filter(fits).collect();
    let (mut ready, mut waiting) = (Vec::new(), Vec::new());
    for &node in suitors.iter().filter(|&&node| block.word_of(node) > word) {
        match tightest(block, node).filter(|edge| allowed(block, edge) > word) {
            Some(edge) => waiting.push(edge),
            None => ready.push(node),
        }
    }
    let soonest = waiting.iter().map(|edge| allowed(block, edge)).min();
    waiting.retain(|edge| Some(allowed(block, edge)) == soonest);
    let mut reasons = refused_here(block, word, &ready);
    if reasons.is_empty() {
        reasons.push(nothing_ready(block, (word, column), &suitors, &waiting));
    }
    reasons.extend(waiting.iter().take(MOST_WAITING).map(|edge| dependence(block, edge)));
    Some(reasons)
}

fn refused_here(block: &Recorded, word: u32, ready: &[u32]) -> Vec<Reason> {
    let refusals = block.refusals().filter(|&(_, at, _)| at == word);
    let refusals: BTreeMap<u32, &Rule> = refusals.map(|(node, _, rule)| (node, rule)).collect();
    let obstacles =
        ready.iter().map(|&node| (obstacle(block, node, refusals.get(&node).copied()), node));
    let mut groups = by_rule(obstacles);
    groups.sort_by_key(|(_, nodes)| !refusals.contains_key(&nodes[0]));
    let reason = |(rule, mut operations): (&Rule, Vec<u32>)| {
        let (names, verb) = (block.names(&operations), agreeing(operations.len(), "was", "were"));
        let was_tried = refusals.contains_key(&operations[0]);
        let fate = if was_tried { "refused" } else { "held back" };
        operations.extend(block.residents(word).filter(|_| was_tried));
        let text = format!("{names} could use this slot, but {verb} {fate}. {}", rule.explanation);
        Reason { text, rule: Some(rule.clone()), operations }
    };
    groups.into_iter().map(reason).collect()
}

fn nothing_ready(
    block: &Recorded,
    (word, column): (u32, u32),
    suitors: &[u32],
    waiting: &[&Edge],
) -> Reason {
    let (slot, help) =
        (block.column_name(column), &block.record.grid.columns[column as usize].help);
    if suitors.is_empty() {
        let mut words =
            (0..block.finding.words).filter_map(|it| block.record.word(block.start() + it));
        let text = match words.any(|(_, cells)| cells[column as usize].is_some()) {
            true => {
                format!("Here {slot} only serves other operations, and none in this word needs it.")
            }
            false => format!("Nothing in this block has a use for {slot}."),
        };
        plain(format!("{text} {help}"), Vec::new())
    } else if waiting.is_empty() {
        let text = format!(
            "Every operation that slot {slot} can hold is already in this word or an earlier one."
        );
        plain(text, suitors.iter().copied().filter(|&node| block.word_of(node) == word).collect())
    } else {
        let text = format!(
            "Nothing that slot {slot} can hold is ready: all that is left waits for other operations."
        );
        let operations = waiting.iter().take(MOST_WAITING).map(|edge| edge.to).collect();
        Reason { text, rule: Some(DEPENDENCE.clone()), operations }
    }
}

pub fn no_earlier(block: &Recorded, node: u32) -> Option<Vec<Reason>> {
    let word = block.places.get(node as usize)?.word;
    if word == 0 {
        let text = format!("{} is at the start of its block already.", block.name(node));
        return Some(vec![plain(text, vec![node])]);
    }
    let first = tightest(block, node).map_or(0, |edge| allowed(block, edge));
    let refusals = block.refusals().filter(|&(refused, ..)| refused == node);
    let refusals: BTreeMap<u32, &Rule> = refusals.map(|(_, word, rule)| (word, rule)).collect();
    let obstacles =
        (first..word).rev().map(|at| (obstacle(block, node, refusals.get(&at).copied()), at));
    let reason = |(rule, mut words): (&Rule, Vec<u32>)| {
        let rivals = block.residents(words[0]).filter(|_| refusals.contains_key(&words[0]));
        let operations = [node].into_iter().chain(rivals).collect();
        words.reverse();
        let (name, words) = (block.name(node), word_list(block, &words));
        let text = format!("{name} was kept out of {words}. {}", rule.explanation);
        Reason { text, rule: Some(rule.clone()), operations }
    };
    let edges = block.problem.edges_to(node).iter();
    let binding = edges.filter(|edge| first > 0 && allowed(block, edge) == first);
    let binding = binding.take(MOST_WAITING).map(|edge| dependence(block, edge));
    Some(by_rule(obstacles).into_iter().map(reason).chain(binding).collect())
}

/// Such as `words 2 and 4–6`.
fn word_list(block: &Recorded, words: &[u32]) -> String {
    let runs = words.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{}–{}", block.label(*first), block.label(*last)),
        _ => block.label(run[0]).to_owned(),
    });
    format!("{} {}", agreeing(words.len(), "word", "words"), listed(runs))
}

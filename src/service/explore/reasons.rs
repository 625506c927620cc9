//! Puts into words what the scheduler and allocator recorded about an operation.

use protocol::message::{Operation, Placement, Reason, ReasonKind, Relatives};
use view::{Cell, Decision, DependenceKind, Grid, GridRow, OriginId, Rule, Sort};

/// Nobody would read more placements than this, and each takes a sweep over all the decisions.
const MAX_PLACEMENTS: usize = 12;

/// A row and a column of the grid.
type Position = (u32, u32);
/// A word of a block, and one of its slots unless all were refused.
type Refused = (u32, Option<u32>);

/// The filled cells, word by word.
pub fn cells(grid: &Grid) -> impl Iterator<Item = (Position, &Cell)> {
    (0..).zip(&grid.rows).flat_map(|(row, contents)| {
        let cells = if let GridRow::Word { cells, .. } = contents { cells.as_slice() } else { &[] };
        (0..).zip(cells).filter_map(move |(column, cell)| Some(((row, column), cell.as_ref()?)))
    })
}

/// The first few related operations, and how many there are. A selected instruction that is
/// itself in the grid is the only one.
pub fn placements<'a>(
    grid: &Grid,
    decisions: impl Iterator<Item = &'a Decision>,
    relatives: &Relatives,
) -> (Vec<Placement>, u32) {
    let related = |origin| relatives.contains(origin);
    let instruction = relatives.selection.as_ref().and_then(|selection| selection.origin);
    let mut found: Vec<_> =
        cells(grid).filter(|(_, cell)| cell.origin.is_some_and(related)).collect();
    if found.iter().any(|(_, cell)| cell.origin == instruction) {
        found.retain(|(_, cell)| cell.origin == instruction);
    }
    let decisions: Vec<_> = decisions.collect();
    let explainer = Explainer { grid, decisions: &decisions };
    let placements =
        found.iter().take(MAX_PLACEMENTS).filter_map(|&(at, cell)| explainer.placement(at, cell));
    (placements.collect(), found.len() as u32)
}

struct Explainer<'a> {
    grid: &'a Grid,
    decisions: &'a [&'a Decision],
}

/// One operation in the last schedule of its block.
struct Scheduled<'a> {
    node: OriginId,
    /// The index of its word in the block.
    word: u32,
    /// The row of that word in the grid.
    row: u32,
    block: &'a [&'a Decision],
}

fn reason(kind: ReasonKind, text: impl Into<String>) -> Reason {
    Reason { kind, text: text.into(), other: None, rule: None }
}

fn citing(kind: ReasonKind, opening: &str, rule: &Rule) -> Reason {
    Reason {
        rule: Some(rule.name.clone()),
        ..reason(kind, format!("{opening}: {}", rule.explanation))
    }
}

impl Explainer<'_> {
    fn placement(&self, at: Position, cell: &Cell) -> Option<Placement> {
        let mut reasons = self.forwards(at);
        if let Some(scheduled) = cell.origin.and_then(|node| self.scheduled(node, at.0)) {
            reasons.extend(self.tightest_dependences(&scheduled));
            reasons.extend(self.refusals(&scheduled));
            reasons.extend(self.readiness(&scheduled));
        }
        reasons.extend(cell.origin.into_iter().flat_map(|value| self.allocation(value)));
        let (detail, help) = (cell.detail.clone(), cell.help.clone());
        Some(Placement { operation: self.operation(at)?, detail, help, reasons })
    }

    fn operation(&self, (row, column): Position) -> Option<Operation> {
        let GridRow::Word { label, cells } = self.grid.rows.get(row as usize)? else { return None };
        let cell = cells.get(column as usize)?.as_ref()?;
        let unit = self.grid.columns.get(column as usize)?.name.clone();
        Some(Operation { origin: cell.origin, word: label.clone(), unit, text: cell.text.clone() })
    }

    fn about(&self, kind: ReasonKind, text: impl Into<String>, other: Position) -> Option<Reason> {
        Some(Reason { other: Some(self.operation(other)?), ..reason(kind, text) })
    }

    fn forwards(&self, at: Position) -> Vec<Reason> {
        let forwards = || self.grid.forwards.iter();
        let inputs = forwards().filter(|forward| forward.to == at);
        let readers = forwards().filter(|forward| forward.from == at);
        let inputs = inputs.filter_map(|it| {
            self.about(ReasonKind::ForwardedFrom, "Input forwarded from", it.from)
        });
        let readers = readers
            .filter_map(|it| self.about(ReasonKind::ForwardedTo, "Result forwarded to", it.to));
        let mut reasons: Vec<_> = inputs.chain(readers).collect();
        reasons.dedup();
        reasons
    }

    fn scheduled(&self, node: OriginId, row: u32) -> Option<Scheduled<'_>> {
        let blocks = self.decisions.rsplit(|decision| matches!(decision, Decision::Block { .. }));
        blocks
            .into_iter()
            .find_map(|block| Some(Scheduled { node, word: word_of(block, node)?, row, block }))
    }

    /// The label of the block's word `word`.
    fn label(&self, scheduled: &Scheduled, word: u32) -> Option<&str> {
        let (before, rest) = self.grid.rows.split_at(scheduled.row as usize);
        match word.checked_sub(scheduled.word) {
            Some(later) => rest.iter().filter_map(word_label).nth(later as usize),
            None => {
                before.iter().rev().filter_map(word_label).nth((scheduled.word - word - 1) as usize)
            }
        }
    }

    /// The dependences that set the earliest word that the operation could have had.
    fn tightest_dependences(&self, scheduled: &Scheduled) -> Vec<Reason> {
        let bounds: Vec<_> = (scheduled.block.iter())
            .filter_map(|decision| match **decision {
                Decision::Depends { node, on, kind, distance } if node == scheduled.node => {
                    Some((word_of(scheduled.block, on)? + distance, on, kind, distance))
                }
                _ => None,
            })
            .collect();
        let earliest = bounds.iter().map(|bound| bound.0).max();
        let tightest = bounds.iter().filter(|bound| Some(bound.0) == earliest);
        let explain = |&(_, on, kind, distance): &(u32, OriginId, DependenceKind, u32)| {
            let when = match distance {
                0 => "Cannot come before".to_owned(),
                1 => "Must come after".to_owned(),
                _ => format!("Must come {distance} words after"),
            };
            let what = match kind {
                DependenceKind::ReadAfterWrite => "its input,",
                DependenceKind::WriteAfterRead => "a read of what it overwrites,",
                DependenceKind::WriteAfterWrite => "an earlier write to the same place,",
                DependenceKind::Order => "an operation whose order matters,",
            };
            let (other, _) = cells(self.grid).find(|(_, cell)| cell.origin == Some(on))?;
            self.about(ReasonKind::Dependence, format!("{when} {what}"), other)
        };
        let mut reasons: Vec<_> = tightest.filter_map(explain).collect();
        reasons.dedup();
        reasons
    }

    /// A reason for each rule, with the words that it kept the operation out of.
    fn refusals(&self, scheduled: &Scheduled) -> Vec<Reason> {
        let mut by_rule: Vec<(&Rule, Vec<Refused>)> = Vec::new();
        for decision in scheduled.block {
            let Decision::Refused { node, word, slot, rule } = decision else { continue };
            if *node == scheduled.node {
                match by_rule.iter_mut().find(|(known, _)| *known == rule) {
                    Some((_, places)) => places.push((*word, *slot)),
                    None => by_rule.push((rule, vec![(*word, *slot)])),
                }
            }
        }
        let explain = |(rule, places): &(&Rule, Vec<_>)| {
            Some(citing(
                ReasonKind::Refusal,
                &format!("Not in {}", self.places(scheduled, places)?),
                rule,
            ))
        };
        by_rule.iter().filter_map(explain).collect()
    }

    /// Such as `words 2, 4–6 (vmul, vadd)`.
    fn places(&self, scheduled: &Scheduled, places: &[Refused]) -> Option<String> {
        let sorted = |mut numbers: Vec<u32>| {
            numbers.order();
            numbers.dedup();
            numbers
        };
        let words = sorted(places.iter().map(|place| place.0).collect());
        let run = |run: &[u32]| {
            let (first, last) =
                (self.label(scheduled, run[0])?, self.label(scheduled, run[run.len() - 1])?);
            Some(if run.len() == 1 { first.to_owned() } else { format!("{first}–{last}") })
        };
        let runs: Option<Vec<_>> = words.chunk_by(|a, b| a + 1 == *b).map(run).collect();
        let mut text =
            format!("word{} {}", if words.len() == 1 { "" } else { "s" }, runs?.join(", "));
        if let Some(slots) = places.iter().map(|place| place.1).collect() {
            let columns =
                sorted(slots).into_iter().filter_map(|slot| self.grid.columns.get(slot as usize));
            text += &format!(
                " ({})",
                columns.map(|column| &*column.name).collect::<Vec<_>>().join(", ")
            );
        }
        Some(text)
    }

    /// The operation's rank among the operations that were ready for the word that it got.
    fn readiness(&self, scheduled: &Scheduled) -> Option<Reason> {
        let mut ready: Vec<_> = (scheduled.block.iter().rev())
            .filter_map(|decision| match **decision {
                Decision::Ready { node, word, priority } if word == scheduled.word => {
                    Some((node, priority))
                }
                _ => None,
            })
            .collect();
        ready.order_by_key(|&(node, _)| node);
        ready.dedup_by_key(|&mut (node, _)| node);
        let &(_, priority) = ready.iter().find(|&&(node, _)| node == scheduled.node)?;
        let higher = ready.iter().filter(|&&(_, other)| other > priority).count();
        let text = match (ready.len(), higher) {
            (1, _) => "It was the only operation ready for this word.".to_owned(),
            (count, 0) => {
                format!("Of {count} operations ready for this word, none had a higher priority.")
            }
            (count, _) => format!(
                "Of {count} operations ready for this word, {higher} had a higher priority."
            ),
        };
        Some(reason(ReasonKind::Choice, text))
    }

    fn allocation(&self, of: OriginId) -> impl Iterator<Item = Reason> {
        let latest = || self.decisions.iter().rev();
        let spilled = latest().find_map(|decision| match decision {
            Decision::Spilled { value, rule } if *value == of => {
                Some(citing(ReasonKind::Register, "Spilled", rule))
            }
            _ => None,
        });
        let assigned = latest().find_map(|decision| match decision {
            Decision::Assigned { value, place } if *value == of => {
                Some(reason(ReasonKind::Register, format!("Its result is kept in `{place}`.")))
            }
            _ => None,
        });
        spilled.into_iter().chain(assigned)
    }
}

fn word_label(row: &GridRow) -> Option<&str> {
    if let GridRow::Word { label, .. } = row { Some(label) } else { None }
}

fn word_of(block: &[&Decision], wanted: OriginId) -> Option<u32> {
    block.iter().rev().find_map(|decision| match **decision {
        Decision::Placed { node, word, .. } if node == wanted => Some(word),
        _ => None,
    })
}

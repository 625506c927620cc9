//! Traces the selection through the passes.

use base::source::Stage;
use base::trace;
use protocol::history::{History, HistoryEntry};
use protocol::message::{Pointer, Relatives};
use view::{Line, Listing, Text};

use super::compact::{compact, unindented};
use super::{Analysis, predecessor, schedules};

/// The most lines on each side of an entry. A larger selection is better read in the pass's own diff.
const MAX_LINES: usize = 12;

impl Analysis {
    pub fn history(&self, stage: Stage, pointer: Option<&Pointer>) -> Option<History> {
        let Some(pointer) = pointer else { return Some(History::default()) };
        let related = self.relatives(stage, pointer)?;
        let records: Vec<_> = self.compilation.records_of(stage).collect();
        let (mut entries, mut before) = (Vec::new(), Listing::default());
        for (index, record) in records.iter().enumerate().take_while(|(_, it)| !schedules(it)) {
            let is_new_ir = predecessor(&records, index).is_none();
            if related.origins.is_empty() || !record.changed && !is_new_ir {
                continue;
            }
            let after = own_lines(record.snapshot.listing(), &related);
            if is_new_ir && !after.lines.is_empty() {
                before = Listing::default();
            }
            let diff = trace::diff(&before, &after);
            let changed = || diff.rows.iter().filter(|row| row.is_changed());
            let removed = changed().filter_map(|row| row.before().cloned()).collect();
            let added = changed().filter_map(|row| row.after().cloned()).collect();
            let outcome = match (before.lines.len(), after.lines.len()) {
                (0, _) if is_new_ir => "translated",
                (0, _) => "made",
                (_, 0) => "removed",
                (then, now) if now > then => "expanded",
                (then, now) if now < then => "shortened",
                _ => "rewritten",
            };
            entries.extend(entry(
                Some(index as u32),
                record.info.name.into(),
                outcome,
                removed,
                added,
            ));
            before = after;
        }
        if let Some(code) = self.compilation.stage(stage)?.code() {
            let lines = own_lines(code.assembly(), &related).lines;
            entries.extend(entry(None, "output".into(), "emitted", Vec::new(), lines));
        }
        Some(History { entries })
    }
}

/// The lines that are relatives themselves, rather than merely read one.
fn own_lines(listing: Listing, related: &Relatives) -> Listing {
    let is_related = |origin: Option<u32>| origin.is_some_and(|origin| related.contains(origin));
    let may_hold = |line: &Line| {
        is_related(line.origin) || line.tokens.iter().any(|token| is_related(token.origin))
    };
    // Compacting is slow, so lines are filtered first. Machine words cannot be, because compacting
    // numbers them by their position.
    let is_words = listing.lines.iter().all(|line| line.origin.is_none());
    let listing = match is_words {
        true => listing,
        false => Listing::of(listing.lines.into_iter().filter(may_hold).collect()),
    };
    let lines = compact(listing).lines;
    Listing::of(lines.iter().filter(|line| is_related(line.origin)).map(unindented).collect())
}

/// There is no entry if nothing changed.
fn entry(
    pass: Option<u32>,
    title: Text,
    outcome: &'static str,
    mut removed: Vec<Line>,
    mut added: Vec<Line>,
) -> Option<HistoryEntry> {
    let lines = removed.len() + added.len();
    removed.truncate(MAX_LINES);
    added.truncate(MAX_LINES);
    let lines_left_out = (lines - removed.len() - added.len()) as u32;
    (lines > 0).then(|| HistoryEntry {
        pass,
        title,
        outcome: outcome.into(),
        removed,
        added,
        lines_left_out,
    })
}

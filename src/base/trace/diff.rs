//! Aligns the listings before and after a pass, and marks the words that changed.

use view::{ChangedLine, Diff, DiffRow, Line, Listing, TokenKind, single_spaced};

use super::align::align;

/// Compares two listings. Spacing is ignored, because printers align columns and removing a branch
/// changes the indentation of its body.
pub fn diff(before: &Listing, after: &Listing) -> Diff {
    let words = |line: &Line| single_spaced(&line.text);
    let mut rows = Vec::with_capacity(after.lines.len());
    for run in align(before.lines.iter().map(words), after.lines.iter().map(words)) {
        let (old, new) = (&before.lines[run.before], &after.lines[run.after]);
        if run.equal {
            rows.extend(new.iter().cloned().map(DiffRow::Same));
        } else {
            pair_lines(old, new, &mut rows);
        }
    }
    Diff { rows }
}

/// Pairs the old and new lines of a changed stretch. Two lines that define the same value are a
/// pair. The others pair up in order, for as long as most of their words agree.
fn pair_lines(before: &[Line], after: &[Line], rows: &mut Vec<DiffRow>) {
    for run in align(before.iter().map(subject), after.iter().map(subject)) {
        let (old, new) = (&before[run.before], &after[run.after]);
        let whole = |line: &Line| Some(ChangedLine { line: line.clone(), changed_tokens: vec![] });
        let mut paired = 0;
        for (old, new) in old.iter().zip(new) {
            let (before, after) = mark_words(old, new);
            if !run.equal && 2 * after.changed_tokens.len() > words(new).count() {
                break;
            }
            rows.push(DiffRow::Changed { before: Some(before), after: Some(after) });
            paired += 1;
        }
        let removed = |line| DiffRow::Changed { before: whole(line), after: None };
        let added = |line| DiffRow::Changed { before: None, after: whole(line) };
        rows.extend(old[paired..].iter().map(removed).chain(new[paired..].iter().map(added)));
    }
}

/// The first value that a line names, or else its first word.
fn subject(line: &Line) -> &str {
    let value = line.pieces().find(|(token, _)| token.kind == TokenKind::Value);
    value.map(|(_, text)| text).or_else(|| line.text.split_whitespace().next()).unwrap_or("")
}

/// The tokens that are not blank, with their indices.
fn words(line: &Line) -> impl Iterator<Item = (u32, &str)> {
    (0..).zip(line.pieces().map(|(_, text)| text.trim())).filter(|(_, text)| !text.is_empty())
}

fn mark_words(before: &Line, after: &Line) -> (ChangedLine, ChangedLine) {
    let (old_indices, old_words): (Vec<_>, Vec<_>) = words(before).unzip();
    let (new_indices, new_words): (Vec<_>, Vec<_>) = words(after).unzip();
    let mut before = ChangedLine { line: before.clone(), changed_tokens: Vec::new() };
    let mut after = ChangedLine { line: after.clone(), changed_tokens: Vec::new() };
    for run in align(old_words.into_iter(), new_words.into_iter()) {
        if !run.equal {
            before.changed_tokens.extend(&old_indices[run.before]);
            after.changed_tokens.extend(&new_indices[run.after]);
        }
    }
    (before, after)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::trace::ListingWriter;

    fn listing(text: &str) -> Listing {
        let mut writer = ListingWriter::default();
        for line in text.lines() {
            for word in line.split(' ') {
                let kind = if word.starts_with('%') { TokenKind::Value } else { TokenKind::Plain };
                writer.token(kind, word).plain(" ");
            }
            writer.end_line(None);
        }
        writer.finish()
    }

    fn marked(side: &Option<ChangedLine>) -> Vec<&str> {
        let side = side.as_ref().unwrap();
        let pieces: Vec<_> = side.line.pieces().collect();
        side.changed_tokens.iter().map(|&index| pieces[index as usize].1).collect()
    }

    #[test]
    fn a_rewritten_line_is_paired_with_its_old_self_past_a_removed_one() {
        let before = listing("%1 = load\n%2 = mov %1\n%3 = fadd %2 %2\nstore %3");
        let diff = diff(&before, &listing("%1 = load\n%3 = fadd %1 %1\nstore %3"));
        assert_eq!(diff.counts(), (2, 1));
        assert!(diff.rows[1].after().is_none());
        let DiffRow::Changed { before, after } = &diff.rows[2] else { panic!("{diff}") };
        assert_eq!((marked(before), marked(after)), (vec!["%2", "%2"], vec!["%1", "%1"]));
    }

    #[test]
    fn spacing_is_not_a_change() {
        assert_eq!(diff(&listing("  %1  = load"), &listing("%1 = load")).counts(), (0, 0));
    }

    #[test]
    fn text_form_folds_what_is_far_from_a_change() {
        let diff = diff(&listing("a\nb\nc\nd\ne\nf\ng\nh"), &listing("a\nb\nc\nd\ne\nf\nx\nh"));
        assert_eq!(diff.to_string(), "@@ 3 unchanged lines\n d \n e \n f \n-g \n+x \n h \n");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn both_listings_can_be_read_back(
            before in "(%[0-3] [ab] %[0-3]\n){0,12}",
            after in "(%[0-3] [ab] %[0-3]\n){0,12}",
        ) {
            let (before, after) = (listing(&before), listing(&after));
            let diff = diff(&before, &after);
            prop_assert!(diff.rows.iter().filter_map(DiffRow::before).eq(&before.lines));
            prop_assert!(diff.rows.iter().filter_map(DiffRow::after).eq(&after.lines));
        }
    }
}

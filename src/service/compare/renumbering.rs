//! Compares the listings of two compilations, whose values, registers and labels are numbered
//! independently. A plain diff would mark nearly every line, so this one works in three steps.
//!
//! 1. Lines are aligned by their *shape*: a hash of the line with those numbers left out.
//! 2. The aligned lines are walked in order, with a form of value numbering. Aligned writes get the
//!    same value number, and two operands are equal if they read the same value numbers.
//! 3. Two aligned branches are equal if their targets are aligned.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use base::trace::align;
use rustc_hash::FxBuildHasher;
use view::{ChangedLine, Diff, DiffRow, IntoTree, Line, Listing, TokenKind};

/// One row of the diff, as the index of its line in each listing that has one.
#[derive(Clone, Copy)]
struct LinePair {
    before: Option<usize>,
    after: Option<usize>,
}

/// The indices of the tokens of each side of a row that the other side lacks.
#[derive(Default)]
struct Changes {
    before: Vec<u32>,
    after: Vec<u32>,
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }
}

/// The unit of comparison within a line: one token that is not blank, or an operand together with
/// its swizzle.
struct Term<'a> {
    tokens: Range<u32>,
    kind: TokenKind,
    /// A hash of the text, without the name of an operand or the number of a label.
    shape: u64,
    operand: Option<Operand<'a>>,
}

/// A use or a definition of a value or register that one of the listings writes somewhere. Other
/// names, such as those of inputs, are not renumbered and are compared as text.
#[derive(Clone, Copy)]
struct Operand<'a> {
    name: &'a str,
    /// A mask of the lanes that are read or written, with x as bit 0.
    lanes: u8,
    is_written: bool,
}

pub fn diff(before: &Listing, after: &Listing) -> Diff {
    let tokens = before.lines.iter().chain(&after.lines).flat_map(Line::pieces);
    let written = tokens.filter(|(token, _)| token.is_written);
    let written = written.map(|(_, text)| split_swizzle(text).0).into_set();
    let [old, new] = [before, after]
        .map(|listing| Vec::from_iter(listing.lines.iter().map(|line| terms(line, &written))));

    let mut aligner = Aligner { old: &line_keys(&old), new: &line_keys(&new), pairs: Vec::new() };
    aligner.align(0..old.len(), 0..new.len(), &KEYS);
    let pairs = aligner.pairs;

    let mut numbering = ValueNumbering::default();
    let compare = |pair: &LinePair| {
        let before = pair.before.map_or(&[][..], |line| &old[line]);
        numbering.compare(before, pair.after.map_or(&[], |line| &new[line]))
    };
    let mut changes: Vec<_> = pairs.iter().map(compare).collect();

    let target = |terms: &[Term]| {
        terms.iter().rfind(|term| term.kind == TokenKind::Label).map(|term| term.tokens.start)
    };
    for row in retargeted_branches(before, after, &pairs, &changes) {
        changes[row].before.extend(pairs[row].before.and_then(|line| target(&old[line])));
        changes[row].after.extend(pairs[row].after.and_then(|line| target(&new[line])));
    }

    let row = |(pair, changes): (LinePair, Changes)| {
        let old_line = pair.before.map(|line| &before.lines[line]);
        diff_row(old_line, pair.after.map(|line| &after.lines[line]), changes)
    };
    Diff { rows: pairs.into_iter().zip(changes).map(row).collect() }
}

fn diff_row(before: Option<&Line>, after: Option<&Line>, changes: Changes) -> DiffRow {
    if let (Some(before), Some(after)) = (before, after)
        && changes.is_empty()
    {
        return DiffRow::Renumbered { before: before.clone(), after: after.clone() };
    }
    // A line that was only added or removed is marked as a whole, not token by token.
    let is_rewritten = before.is_some() && after.is_some();
    let side = |line: &Line, tokens: Vec<u32>| ChangedLine {
        line: line.clone(),
        changed_tokens: if is_rewritten { tokens } else { Vec::new() },
    };
    DiffRow::Changed {
        before: before.map(|line| side(line, changes.before)),
        after: after.map(|line| side(line, changes.after)),
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Splits `R1.xy` into `R1` and `xy`. The second part is empty if there is no swizzle.
fn split_swizzle(text: &str) -> (&str, &str) {
    let is_swizzle = |(_, lanes): &(&str, &str)| lanes.bytes().all(|it| b"xyzw01_".contains(&it));
    text.trim().rsplit_once('.').filter(is_swizzle).unwrap_or((text.trim(), ""))
}

/// The lanes that a swizzle or a write mask touches. With neither, an operand touches all four.
fn lane_mask(letters: &str, is_written: bool) -> u8 {
    if letters.is_empty() {
        return 0b1111;
    }
    let bit = |(position, letter): (usize, char)| {
        if is_written && letters.len() == 4 {
            // The destination of a fetch has a letter for each lane, which says what it receives.
            u8::from(letter != '_') << position
        } else {
            "xyzw".find(letter).map_or(0, |lane| 1 << lane)
        }
    };
    letters.chars().enumerate().map(bit).fold(0, |mask, bit| mask | bit)
}

/// Splits a line into terms. `written` holds the names that count as operands.
fn terms<'a>(line: &'a Line, written: &BTreeSet<&str>) -> Vec<Term<'a>> {
    let mut terms: Vec<Term> = Vec::new();
    for (index, (token, text)) in (0..).zip(line.pieces()) {
        if text.trim().is_empty() {
            continue;
        }
        let (name, lanes) = split_swizzle(text);
        let is_value = token.kind == TokenKind::Value;
        // Some printers make the swizzle a token of its own. It joins the operand before it.
        if let Some(Term { tokens, shape, operand: Some(operand), .. }) = terms.last_mut()
            && (is_value && name.is_empty() && tokens.end == index)
        {
            (tokens.end, *shape) = (index + 1, hash((lanes, operand.is_written)));
            operand.lanes = lane_mask(lanes, operand.is_written);
            continue;
        }
        let is_written = token.is_written;
        let operand = (is_value && written.contains(name)).then(|| Operand {
            name,
            lanes: lane_mask(lanes, is_written),
            is_written,
        });
        let shape = match token.kind {
            _ if operand.is_some() => hash((lanes, is_written)),
            TokenKind::Label => hash(text.trim().replace(|it: char| it.is_ascii_digit(), "")),
            _ => hash(text.trim()),
        };
        terms.push(Term { tokens: index..index + 1, kind: token.kind, shape, operand });
    }
    terms
}

/// The hashes by which a line can be aligned with a line of the other listing.
struct LineKeys {
    /// Its shape together with the shapes of the lines that wrote its operands.
    shape_and_inputs: u64,
    shape: u64,
    opcode: u64,
}

/// The keys in the order in which they are tried, from the strictest.
const KEYS: [fn(&LineKeys) -> u64; 3] = [|it| it.shape_and_inputs, |it| it.shape, |it| it.opcode];

fn line_keys(lines: &[Vec<Term>]) -> Vec<LineKeys> {
    let (mut keys, mut writer_shapes) = (Vec::new(), BTreeMap::new());
    for terms in lines {
        let operands = || terms.iter().filter_map(|term| term.operand);
        let shape = hash(Vec::from_iter(terms.iter().map(|term| term.shape)));
        let reads = operands().filter(|operand| !operand.is_written);
        let inputs: Vec<_> =
            reads.map(|operand| writer_shapes.get(operand.name).copied()).collect();
        // A line without an opcode, such as a declaration, goes by its first word.
        let is_word = |term: &&Term| !matches!(term.kind, TokenKind::Label | TokenKind::Number);
        let opcode = terms.iter().find(|term| term.kind == TokenKind::Opcode);
        let opcode = opcode.or(terms.iter().find(is_word)).map_or(0, |term| term.shape);
        keys.push(LineKeys { shape_and_inputs: hash((shape, inputs)), shape, opcode });
        let writes = operands().filter(|operand| operand.is_written);
        writer_shapes.extend(writes.map(|operand| (operand.name, shape)));
    }
    keys
}

struct Aligner<'a> {
    old: &'a [LineKeys],
    new: &'a [LineKeys],
    pairs: Vec<LinePair>,
}

impl Aligner<'_> {
    /// Aligns two ranges of lines by the first key, and what that leaves over by the later ones.
    /// When no key is left, the lines are paired in order.
    fn align(&mut self, before: Range<usize>, after: Range<usize>, keys: &[fn(&LineKeys) -> u64]) {
        let (old, new) = (&self.old[before.clone()], &self.new[after.clone()]);
        let is_same_shape = old.iter().map(|it| it.shape).eq(new.iter().map(|it| it.shape));
        let is_trivial = old.is_empty() || new.is_empty() || is_same_shape;
        match keys {
            [key, looser @ ..] if !is_trivial => {
                let shift = |run: Range<usize>, by: usize| run.start + by..run.end + by;
                for run in align(old.iter().map(key), new.iter().map(key)) {
                    let keys = if run.equal { &[] } else { looser };
                    self.align(
                        shift(run.before, before.start),
                        shift(run.after, after.start),
                        keys,
                    );
                }
            }
            _ => self.pairs.extend((0..old.len().max(new.len())).map(|offset| LinePair {
                before: (offset < old.len()).then_some(before.start + offset),
                after: (offset < new.len()).then_some(after.start + offset),
            })),
        }
    }
}

/// The state of the walk over the aligned lines. Index 0 is the old listing and 1 the new.
#[derive(Default)]
struct ValueNumbering<'a> {
    /// The value number in each lane of each name that has been written so far.
    values: [BTreeMap<&'a str, [Option<u32>; 4]>; 2],
    /// A name that is read before it is written, as in a loop, has no value number. It is paired
    /// with the name that the other listing reads in the first such place.
    partners: [BTreeMap<&'a str, &'a str>; 2],
    last_number: u32,
}

impl<'a> ValueNumbering<'a> {
    /// Compares the next pair of lines, and then records what they write.
    fn compare(&mut self, old: &[Term<'a>], new: &[Term<'a>]) -> Changes {
        let (mut changes, mut writes) = (Changes::default(), Vec::new());
        for run in align(old.iter().map(|term| term.shape), new.iter().map(|term| term.shape)) {
            let (old, new) = (&old[run.before], &new[run.after]);
            for index in 0..old.len().max(new.len()) {
                let terms = [old.get(index), new.get(index)];
                let operands = terms.map(|term| term?.operand);
                let is_same = match operands {
                    [Some(old), Some(new)] if !old.is_written && !new.is_written => {
                        run.equal && self.read_the_same(old, new)
                    }
                    _ => run.equal,
                };
                if !is_same {
                    changes.before.extend(terms[0].into_iter().flat_map(|it| it.tokens.clone()));
                    changes.after.extend(terms[1].into_iter().flat_map(|it| it.tokens.clone()));
                }
                writes.push(operands.map(|operand| operand.filter(|it| it.is_written)));
            }
        }
        writes.into_iter().for_each(|operands| self.write(operands));
        changes
    }

    /// Gives one new value number to the lanes that two aligned operands write.
    fn write(&mut self, operands: [Option<Operand<'a>>; 2]) {
        self.last_number += 1;
        for (values, operand) in self.values.iter_mut().zip(operands) {
            let Some(Operand { name, lanes, .. }) = operand else { continue };
            let numbers = values.entry(name).or_default();
            for lane in (0..4).filter(|lane| lanes >> lane & 1 != 0) {
                numbers[lane] = Some(self.last_number);
            }
        }
    }

    fn read_the_same(&mut self, old: Operand<'a>, new: Operand<'a>) -> bool {
        let read = |side: usize, Operand { name, lanes, .. }: Operand| {
            let numbers = self.values[side].get(name).copied().unwrap_or([None; 4]);
            [0, 1, 2, 3].map(|lane| if lanes >> lane & 1 != 0 { numbers[lane] } else { None })
        };
        match (read(0, old), read(1, new)) {
            ([None, None, None, None], [None, None, None, None]) => {
                *self.partners[0].entry(old.name).or_insert(new.name) == new.name
                    && *self.partners[1].entry(new.name).or_insert(old.name) == old.name
            }
            (old, new) => old == new,
        }
    }
}

/// The rows that end a block in both listings, but with branches to lines that are not aligned.
fn retargeted_branches(
    before: &Listing,
    after: &Listing,
    pairs: &[LinePair],
    changes: &[Changes],
) -> Vec<usize> {
    // A line's position is the number of unchanged rows above it. A branch therefore keeps its
    // target when lines are added or removed at the start of the block that it leads to.
    let (mut old_positions, mut new_positions, mut unchanged) = (Vec::new(), Vec::new(), 0);
    for (pair, changes) in pairs.iter().zip(changes) {
        old_positions.extend(pair.before.map(|_| unchanged));
        new_positions.extend(pair.after.map(|_| unchanged));
        unchanged += usize::from(changes.is_empty());
    }
    let (old, new) =
        (branch_targets(before, &old_positions), branch_targets(after, &new_positions));
    let is_retargeted = |&row: &usize| {
        let old = pairs[row].before.and_then(|line| old.get(&line));
        let new = pairs[row].after.and_then(|line| new.get(&line));
        old.zip(new).is_some_and(|(old, new)| old != new)
    };
    (0..pairs.len()).filter(is_retargeted).collect()
}

/// For the last line of each block, the positions of its successors other than the next block.
fn branch_targets(listing: &Listing, positions: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let position = |&block: &u32| positions[listing.blocks[block as usize].lines.start as usize];
    let targets = |(index, block): (usize, &view::Block)| {
        let jumps = block.successors.iter().filter(|&&next| next as usize != index + 1);
        (block.lines.end as usize - 1, jumps.map(position).collect())
    };
    listing.blocks.iter().enumerate().map(targets).into_map()
}

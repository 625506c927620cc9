//! Compares the listings of two compilations, whose values, registers and labels are numbered
//! independently.
//!
//! Lines are aligned by their shape, which leaves those numbers out. Two aligned operands then count
//! as the same if aligned lines wrote them, and two branches if they lead to aligned lines.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use base::trace::align;
use view::{ChangedLine, Diff, DiffRow, Line, Listing, TokenKind};

/// The index of a line on each side.
type Pair = (Option<usize>, Option<usize>);

/// A token that is not blank, or an operand with its swizzle.
struct Word<'a> {
    tokens: Range<u32>,
    kind: TokenKind,
    shape: u64,
    operand: Option<Operand<'a>>,
}

/// A value or a register that one of the listings writes somewhere.
#[derive(Clone, Copy)]
struct Operand<'a> {
    name: &'a str,
    /// A bit for each of four.
    lanes: u8,
    is_written: bool,
}

pub fn diff(before: &Listing, after: &Listing) -> Diff {
    let tokens = before.lines.iter().chain(&after.lines).flat_map(Line::pieces);
    let names = tokens.filter(|it| it.0.is_written).map(|it| name_and_lanes(it.1).0).collect();
    let [old, new] =
        [before, after].map(|it| Vec::from_iter(it.lines.iter().map(|line| words(line, &names))));
    let mut pairs = Vec::new();
    pair_lines(&keys(&old), &keys(&new), (0..old.len(), 0..new.len()), 0, &mut pairs);

    let mut flow = Dataflow::default();
    let mut marks: Vec<_> = (pairs.iter())
        .map(|&(a, b)| flow.compare(a.map_or(&[], |a| &old[a]), b.map_or(&[], |b| &new[b])))
        .collect();
    for row in redirected(before, after, &pairs, &marks) {
        let label = |words: &[Word]| {
            words.iter().rfind(|it| it.kind == TokenKind::Label).map(|it| it.tokens.start)
        };
        marks[row].0.extend(pairs[row].0.and_then(|line| label(&old[line])));
        marks[row].1.extend(pairs[row].1.and_then(|line| label(&new[line])));
    }
    let row = |((a, b), marks): (Pair, Marks)| {
        row(a.map(|a| &before.lines[a]), b.map(|b| &after.lines[b]), marks)
    };
    Diff { rows: pairs.into_iter().zip(marks).map(row).collect() }
}

/// The tokens of each side that the other lacks.
type Marks = (Vec<u32>, Vec<u32>);

fn is_unmarked(marks: &Marks) -> bool {
    marks.0.is_empty() && marks.1.is_empty()
}

fn row(before: Option<&Line>, after: Option<&Line>, marks: Marks) -> DiffRow {
    match (before, after) {
        (Some(before), Some(after)) if is_unmarked(&marks) => {
            DiffRow::Renumbered { before: before.clone(), after: after.clone() }
        }
        _ => {
            let is_rewritten = before.is_some() && after.is_some();
            let side = |line: &Line, tokens: Vec<u32>| ChangedLine {
                line: line.clone(),
                changed_tokens: if is_rewritten { tokens } else { Vec::new() },
            };
            DiffRow::Changed {
                before: before.map(|line| side(line, marks.0)),
                after: after.map(|line| side(line, marks.1)),
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn name_and_lanes(text: &str) -> (&str, &str) {
    let is_swizzle = |(_, lanes): &(&str, &str)| lanes.bytes().all(|it| b"xyzw01_".contains(&it));
    text.trim().rsplit_once('.').filter(is_swizzle).unwrap_or((text.trim(), ""))
}

fn lane_bits(letters: &str, is_written: bool) -> u8 {
    let bit = |(position, letter): (usize, char)| match "xyzw".find(letter) {
        // A fetch's four letters say what each lane receives.
        _ if is_written && letters.len() == 4 => u8::from(letter != '_') << position,
        lane => lane.map_or(0, |lane| 1 << lane),
    };
    if letters.is_empty() { 15 } else { letters.chars().enumerate().map(bit).fold(0, |a, b| a | b) }
}

fn words<'a>(line: &'a Line, written: &BTreeSet<&str>) -> Vec<Word<'a>> {
    let mut words: Vec<Word> = Vec::new();
    for (index, (token, text)) in (0..).zip(line.pieces()).filter(|it| !it.1.1.trim().is_empty()) {
        let (name, lanes) = name_and_lanes(text);
        let is_value = token.kind == TokenKind::Value;
        if let Some(Word { tokens, shape, operand: Some(operand), .. }) = words.last_mut()
            && (is_value && name.is_empty() && tokens.end == index)
        {
            (tokens.end, *shape) = (index + 1, hash((lanes, operand.is_written)));
            operand.lanes = lane_bits(lanes, operand.is_written);
            continue;
        }
        let is_written = token.is_written;
        let operand = (is_value && written.contains(name)).then(|| Operand {
            name,
            lanes: lane_bits(lanes, is_written),
            is_written,
        });
        let shape = match token.kind {
            _ if operand.is_some() => hash((lanes, is_written)),
            TokenKind::Label => hash(text.trim().replace(|it: char| it.is_ascii_digit(), "")),
            _ => hash(text.trim()),
        };
        words.push(Word { tokens: index..index + 1, kind: token.kind, shape, operand });
    }
    words
}

/// Three keys for each line, from the strictest: its shape with the shapes of the lines that it
/// reads, its shape, and its operation.
fn keys(lines: &[Vec<Word>]) -> Vec<[u64; 3]> {
    let mut writers = BTreeMap::new();
    let key = |words: &'_ Vec<Word<'_>>, writers: &BTreeMap<&str, u64>| {
        let shape = hash(Vec::from_iter(words.iter().map(|word| word.shape)));
        let read = words.iter().filter_map(|word| word.operand).filter(|it| !it.is_written);
        let sources: Vec<_> = read.map(|operand| writers.get(operand.name).copied()).collect();
        let is_name = |word: &&Word| !matches!(word.kind, TokenKind::Label | TokenKind::Number);
        let opcode = words.iter().find(|word| word.kind == TokenKind::Opcode);
        [
            hash((shape, sources)),
            shape,
            opcode.or(words.iter().find(is_name)).map_or(0, |it| it.shape),
        ]
    };
    let mut keys = Vec::new();
    for words in lines {
        let key = key(words, &writers);
        let written = words.iter().filter_map(|word| word.operand).filter(|it| it.is_written);
        writers.extend(written.map(|operand| (operand.name, key[1])));
        keys.push(key);
    }
    keys
}

/// Aligns by each key in turn what the stricter ones left over. The rest pairs up in order.
fn pair_lines(
    old: &[[u64; 3]],
    new: &[[u64; 3]],
    (mut before, mut after): (Range<usize>, Range<usize>),
    level: usize,
    pairs: &mut Vec<Pair>,
) {
    let is_same_shape =
        || old[before.clone()].iter().map(|it| it[1]).eq(new[after.clone()].iter().map(|it| it[1]));
    if level == 3 || before.is_empty() || after.is_empty() || is_same_shape() {
        let count = before.len().max(after.len());
        return pairs.extend((0..count).map(|_| (before.next(), after.next())));
    }
    let key = |keys: &[u64; 3]| keys[level];
    let shifted = |run: Range<usize>, by: usize| run.start + by..run.end + by;
    for run in align(old[before.clone()].iter().map(key), new[after.clone()].iter().map(key)) {
        let lines = (shifted(run.before, before.start), shifted(run.after, after.start));
        pair_lines(old, new, lines, if run.equal { 3 } else { level + 1 }, pairs);
    }
}

/// What each side's values hold so far, as numbers that aligned writes share.
#[derive(Default)]
struct Dataflow<'a> {
    holds: [BTreeMap<&'a str, [Option<u32>; 4]>; 2],
    /// For a name that is read before it is written, the other side's name in its first such place.
    partners: [BTreeMap<&'a str, &'a str>; 2],
    writes: u32,
}

impl<'a> Dataflow<'a> {
    fn compare(&mut self, old: &[Word<'a>], new: &[Word<'a>]) -> Marks {
        let (mut marks, mut writes) = (Marks::default(), Vec::new());
        let shapes = |words: &[Word]| Vec::from_iter(words.iter().map(|word| word.shape));
        for run in align(shapes(old).into_iter(), shapes(new).into_iter()) {
            let (old, new) = (&old[run.before], &new[run.after]);
            for index in 0..old.len().max(new.len()) {
                let words = [old.get(index), new.get(index)];
                let operands = words.map(|word| word?.operand);
                let is_same = match operands {
                    [Some(a), Some(b)] if !a.is_written && !b.is_written => {
                        run.equal && self.read_alike(a, b)
                    }
                    _ => run.equal,
                };
                if !is_same {
                    marks.0.extend(words[0].into_iter().flat_map(|word| word.tokens.clone()));
                    marks.1.extend(words[1].into_iter().flat_map(|word| word.tokens.clone()));
                }
                writes.push(operands.map(|operand| operand.filter(|it| it.is_written)));
            }
        }
        for operands in writes {
            self.writes += 1;
            for (holds, operand) in self.holds.iter_mut().zip(operands) {
                let Some(Operand { name, lanes, .. }) = operand else { continue };
                let held = holds.entry(name).or_default();
                (0..4)
                    .filter(|lane| lanes >> lane & 1 != 0)
                    .for_each(|it| held[it] = Some(self.writes));
            }
        }
        marks
    }

    fn read_alike(&mut self, old: Operand<'a>, new: Operand<'a>) -> bool {
        let held = |side: usize, Operand { name, lanes, .. }: Operand| {
            let held = self.holds[side].get(name).copied().unwrap_or_default();
            [0, 1, 2, 3].map(|lane| held[lane].filter(|_| lanes >> lane & 1 != 0))
        };
        match (held(0, old), held(1, new)) {
            ([None, None, None, None], [None, None, None, None]) => {
                *self.partners[0].entry(old.name).or_insert(new.name) == new.name
                    && *self.partners[1].entry(new.name).or_insert(old.name) == old.name
            }
            (old, new) => old == new,
        }
    }
}

/// The rows at the end of aligned blocks that lead to other places.
fn redirected(before: &Listing, after: &Listing, pairs: &[Pair], marks: &[Marks]) -> Vec<usize> {
    // A place is counted in unchanged rows, so that a change at the start of a block does not move it.
    let (mut places, mut unchanged) = ([Vec::new(), Vec::new()], 0);
    for (&(old, new), marks) in pairs.iter().zip(marks) {
        places[0].extend(old.map(|_| unchanged));
        places[1].extend(new.map(|_| unchanged));
        unchanged += usize::from(is_unmarked(marks));
    }
    let exits = |listing: &Listing, places: &[usize]| -> BTreeMap<usize, Vec<usize>> {
        let place = |&block: &u32| places[listing.blocks[block as usize].lines.start as usize];
        let exit = |(index, block): (usize, &view::Block)| {
            let jumps = block.successors.iter().filter(|&&next| next as usize != index + 1);
            (block.lines.end as usize - 1, jumps.map(place).collect())
        };
        listing.blocks.iter().enumerate().map(exit).collect()
    };
    let (old, new) = (exits(before, &places[0]), exits(after, &places[1]));
    let differs = |(a, b): Pair| Some(old.get(&a?)? != new.get(&b?)?);
    (0..pairs.len()).filter(|&row| differs(pairs[row]) == Some(true)).collect()
}

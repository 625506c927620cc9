//! Makes one small change to a stage: to a field of its words, or to its source.

use backend::{Code, ImportedWords};
use base::source::Stage;
use base::trace::Origins;
use driver::{Compilation, Product, Request, Target};

use crate::random::Random;

/// Each operator, and those that may take its place.
const OPERATORS: [(&str, &[&str]); 12] = [
    ("<=", &["<", ">="]),
    (">=", &[">", "<="]),
    ("==", &["!=", ">="]),
    ("!=", &["==", "<"]),
    ("&&", &["||"]),
    ("||", &["&&"]),
    ("+", &["-", "*"]),
    ("-", &["+"]),
    ("*", &["+", "/"]),
    ("/", &["*"]),
    ("<", &["<=", ">"]),
    (">", &[">=", "<"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MutantKind {
    /// A field of the machine words has another value.
    Word,
    /// The code is that of a source in which an operator or a digit of a constant is another.
    Source,
}

pub struct Mutant {
    pub code: Box<dyn Code>,
    pub change: String,
}

impl MutantKind {
    /// Returns `None` if the change that was drawn gives no new program.
    pub(super) fn make(
        self,
        request: &Request,
        original: &mut Compilation,
        stage: Stage,
        random: &mut Random,
    ) -> Option<Mutant> {
        match self {
            MutantKind::Word => change_field(request.target, original, stage, random),
            MutantKind::Source => change_source(request, original, stage, random),
        }
    }
}

fn pick<'a, T>(random: &mut Random, all: &'a [T]) -> Option<&'a T> {
    all.get(random.below(all.len().max(1) as u32) as usize)
}

/// Makes code of other words, with the layout of `code`.
pub fn load(
    target: Target,
    code: &dyn Code,
    dwords: Vec<u32>,
    origins: &mut Origins,
) -> Option<Box<dyn Code>> {
    let interface = code.executor().interface().clone();
    let backend = target.backend(interface.stage)?;
    let words = ImportedWords { dwords, layout: code.layout().clone(), interface };
    backend.load(words, &mut |_, _| origins.synthetic()).ok()
}

/// A change that breaks a rule of the hardware is left out, since the legality checker finds it.
fn change_field(
    target: Target,
    original: &mut Compilation,
    stage: Stage,
    random: &mut Random,
) -> Option<Mutant> {
    let code = original.stages.iter().find(|it| it.stage == stage)?.code()?;
    let rows = code.encoding().rows;
    let fields: Vec<_> =
        rows.iter().flat_map(|row| row.fields.iter().map(move |it| (row, it))).collect();
    let &(row, field) = pick(random, &fields)?;
    let flipped = match random.below(2) {
        0 => 1 << random.below(field.width),
        _ => 1 + random.below(u32::MAX >> (32 - field.width)),
    };
    let mut dwords = code.dwords().to_vec();
    for bit in (0..field.width).filter(|bit| flipped >> bit & 1 != 0).map(|bit| field.low_bit + bit)
    {
        dwords[(row.offset + bit / 32) as usize] ^= 1 << (bit % 32);
    }
    if !target.backend(stage)?.violations(&dwords).is_empty() {
        return None;
    }
    let (unit, name, was) = (&field.unit, &field.name, &field.meaning);
    let change = format!("dword {}, {unit} {name}: `{was}` ^ {flipped:#x}", row.offset);
    Some(Mutant { code: load(target, code, dwords, &mut original.origins)?, change })
}

/// The change lies in an expression from which an operation of the stage's code was made.
fn change_source(
    request: &Request,
    original: &Compilation,
    stage: Stage,
    random: &mut Random,
) -> Option<Mutant> {
    let (code, spans) = (original.stage(stage)?.code()?, original.origins.spans());
    let origins =
        code.encoding().rows.into_iter().flat_map(|row| row.fields).filter_map(|it| it.origin);
    let mut used: Vec<_> = origins.filter_map(|it| *spans.get(it as usize)?).collect();
    used.dedup();
    let span = *pick(random, &used)?;
    let file = &original.sources[span.file];
    let changes: Vec<_> = span.bytes().flat_map(|at| changes_at(&file.text, at)).collect();
    let (at, old, new) = pick(random, &changes)?;

    let mut request = request.clone();
    let text = &mut request.files.iter_mut().find(|it| it.name == file.name)?.text;
    *text = format!("{}{new}{}", &file.text[..*at], &file.text[at + old.len()..]);
    let compiled = driver::compile(&request)
        .stages
        .into_iter()
        .find(|it| it.stage == stage && it.succeeded)?;
    let Product::Code(changed) = compiled.product? else { return None };
    // The other stage stays as it is, so the mutant must still fit it.
    let is_usable = changed.executor().interface() == code.executor().interface()
        && (changed.dwords(), changed.layout()) != (code.dwords(), code.layout());
    let change = format!("line {}: `{old}` to `{new}`", file.position(*at as u32).line);
    is_usable.then_some(Mutant { code: changed, change })
}

/// The replacements for an operator or a digit of a number that starts at a byte of the text.
fn changes_at(text: &str, at: usize) -> Vec<(usize, &str, &'static str)> {
    let Some((before, after)) = text.split_at_checked(at) else { return Vec::new() };
    let word = before.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_in_name = word.ends_with(|it: char| it.is_alphabetic() || it == '_');
    let (old, new): (&str, &[&str]) = match OPERATORS.iter().find(|it| after.starts_with(it.0)) {
        Some(&operator) => operator,
        None if after.starts_with(|it: char| it.is_ascii_digit()) && !is_in_name => {
            (&after[..1], &["1", "6"])
        }
        None => ("", &[]),
    };
    new.iter().map(|&new| (at, old, new)).collect()
}

//! The lines, words and numbers of a test's sections that are not GLSL.

use std::str::FromStr;

use base::machine::Scalar;
use base::source::{self, Sources, Span};

/// A line that is neither blank nor a comment.
pub struct Line<'a> {
    pub number: u32,
    /// The line's words. Parentheses, commas and semicolons only separate them.
    pub words: Vec<&'a str>,
}

impl Line<'_> {
    pub fn locate(&self, message: impl std::fmt::Display) -> String {
        format!("line {}: {message}", self.number)
    }
}

pub fn lines(sources: &Sources, section: Span) -> impl Iterator<Item = Line<'_>> {
    source::lines(sources.text(section)).filter_map(move |line| {
        let start = section.start + line.start as u32;
        let is_separator = |c: char| c.is_whitespace() || "(),;".contains(c);
        let code = line.text.split('#').next()?;
        let words: Vec<_> = code.split(is_separator).filter(|word| !word.is_empty()).collect();
        (!words.is_empty())
            .then(|| Line { number: sources[section.file].position(start).line, words })
    })
}

pub fn number<T: FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("`{word}` is not a number of the kind that belongs here"))
}

/// Parses the first `N` words. Like piglit, this ignores any that follow.
pub fn numbers<T: FromStr + Default + Copy, const N: usize>(
    words: &[&str],
) -> Result<[T; N], String> {
    if words.len() < N {
        return Err(format!("expected {N} numbers, found {}", words.len()));
    }
    let mut values = [T::default(); N];
    for (value, word) in values.iter_mut().zip(words) {
        *value = number(word)?;
    }
    Ok(values)
}

/// Parses a value of type `scalar`. `0x...` is a bit pattern, for floats too.
pub fn bits(word: &str, scalar: Scalar) -> Result<u32, String> {
    if let (Scalar::Int, Some(rest)) =
        (scalar, word.strip_prefix('-').filter(|it| it.starts_with("0x")))
    {
        return bits(rest, scalar).map(u32::wrapping_neg);
    }
    if let Some(digits) = word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        return u32::from_str_radix(digits, 16)
            .map_err(|_| format!("`{word}` is not 32 bits of hex"));
    }
    match (scalar, word) {
        (Scalar::Float, _) => number(word).map(f32::to_bits),
        (Scalar::Bool, "true") => Ok(1),
        (Scalar::Bool, "false") => Ok(0),
        _ => match number::<i64>(word)? {
            value @ -0x8000_0000..=0xffff_ffff => Ok(value as u32),
            _ => Err(format!("`{word}` does not fit in 32 bits")),
        },
    }
}

/// The entry of `table` that `word` names.
pub fn named<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, String> {
    let found = table.iter().find(|(name, _)| *name == word);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|&(name, _)| name).collect();
        format!("`{word}` is not one of {}", names.join(", "))
    })
}

//! Proves that machine words do what a back end's IR did before scheduling, for all inputs.
//!
//! This is translation validation by symbolic execution, after Tristan and Leroy's validators for
//! CompCert's schedulers and regalloc2's checker. A back end describes both programs to a
//! [`Builder`], as assignments of terms to cells. They are then run side by side, and must give the
//! same term to every output, discard and branch. Stores and lookups are terms too.
//!
//! The IR is called the *source* here. Where it reads a value that was never written, the words may
//! hold anything. Its run-time indices are assumed to stay within their arrays.

mod blame;
mod execute;
mod liveness;
mod memory;
mod merge;
mod program;
mod terms;
#[cfg(test)]
mod tests;

use std::fmt;

use base::machine::Scalar;

pub use self::program::{Builder, Exit, Site};
pub use self::terms::{Cell, Laws, Operator, Term};
use crate::Violation;

/// The result of an attempt to prove a stage's machine words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// This pass, every later one and the encoder are right for all inputs.
    From(&'static str),
    Missing(Unproved),
}

/// Why there is no proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unproved {
    NotTried,
    NoWords,
    NoIr,
    Undecodable,
    Illegal(Violation),
    /// The words hold something that the back end never emits, and that has no description.
    Unsupported(Site, &'static str),
    TooLarge,
    /// The programs were run to the end of a path, and got different terms. This names the place.
    Differs(String),
}

/// `describe` builds the source and then the machine code. `index` is the type of an array index.
pub fn prove(
    pass: &'static str,
    index: Scalar,
    describe: impl FnOnce(&mut Builder) -> Result<(), Unproved>,
) -> Proof {
    let mut builder = Builder::new(index);
    match describe(&mut builder).and_then(|()| execute::compare(builder)) {
        Ok(()) => Proof::From(pass),
        Err(why) => Proof::Missing(why),
    }
}

/// The hardware does not define what words that break a rule do, so they cannot be proved.
pub fn require_legal(violations: Vec<Violation>) -> Result<(), Unproved> {
    violations.into_iter().next().map_or(Ok(()), |it| Err(Unproved::Illegal(it)))
}

impl Default for Proof {
    fn default() -> Self {
        Proof::Missing(Unproved::NotTried)
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Proof::From(pass) => write!(formatter, "proved from {pass} on"),
            Proof::Missing(why) => write!(formatter, "not proved: {why}"),
        }
    }
}

impl fmt::Display for Unproved {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotTried => formatter.write_str("no proof was asked for"),
            Self::NoWords => formatter.write_str("there are no machine words"),
            Self::NoIr => formatter.write_str("the words came without IR from before scheduling"),
            Self::Undecodable => formatter.write_str("the words cannot be decoded"),
            Self::Illegal(Violation { at, rule }) => {
                write!(formatter, "the code at {at} breaks {}", rule.name)
            }
            Self::Unsupported(site, what) => {
                write!(formatter, "{site} has {what}, which the proof does not cover")
            }
            Self::TooLarge => formatter.write_str("the program is too large for the proof"),
            Self::Differs(place) => formatter.write_str(place),
        }
    }
}

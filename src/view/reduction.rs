//! The state of the reducer, which shrinks a program while it still shows a symptom.

use serde::{Deserialize, Serialize};

use crate::Text;

/// What a reduction preserves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symptom {
    InternalError(String),
    /// The program has `errors` errors, one of which has this message.
    Error {
        message: String,
        errors: u32,
    },
    /// `pass` is empty if only the words are wrong.
    Mismatch {
        stage: String,
        pass: String,
        /// What sets a driver's fault apart from its others, if anything does.
        cause: String,
        search: Search,
    },
    Warning(String),
}

/// What it takes to find a mismatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Search {
    /// A few ordinary inputs show that the final code is wrong.
    Quick,
    /// It takes hard inputs or longer runs, but no steering.
    Hard,
    /// The whole check shows that the final code is wrong.
    Thorough,
    /// The final code is right, because a later pass undoes the mistake.
    EveryPass,
}

/// How good a test case a program with a mismatch is. A reduction never lowers this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quality {
    /// The source gives every output a defined value.
    pub is_defined: bool,
    /// A `.shader_test` can be made that shows the mismatch.
    pub is_drawable: bool,
}

impl std::fmt::Display for Symptom {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Symptom::InternalError(message) => write!(formatter, "the internal error “{message}”"),
            Symptom::Error { message, .. } => write!(formatter, "the error “{message}”"),
            Symptom::Warning(message) => write!(formatter, "the warning “{message}”"),
            Symptom::Mismatch { cause, .. } if !cause.is_empty() => {
                write!(formatter, "a mismatch with {cause}")
            }
            Symptom::Mismatch { pass, .. } if pass.is_empty() => {
                write!(formatter, "a mismatch in the machine words")
            }
            Symptom::Mismatch { pass, .. } => write!(formatter, "a mismatch after the pass {pass}"),
        }
    }
}

/// How far a reduction has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub symptom: Symptom,
    pub quality: Quality,
    /// The smallest text of each file so far.
    pub texts: Vec<String>,
    /// The kind of change that is being tried, and what it works on, for people.
    pub phase: u32,
    pub subject: Text,
    /// The phase's next change, and whether any has been kept.
    pub position: u32,
    pub has_gained: bool,
    /// The number of candidate programs that have been compiled.
    pub candidates: u32,
    pub is_done: bool,
}

impl Progress {
    pub fn new(symptom: Symptom, quality: Quality, texts: Vec<String>) -> Self {
        let (phase, subject, position, has_gained, candidates, is_done) = Default::default();
        Self { symptom, quality, texts, phase, subject, position, has_gained, candidates, is_done }
    }

    pub fn lines(&self) -> u32 {
        self.texts.iter().map(|text| text.lines().count() as u32).sum()
    }
}

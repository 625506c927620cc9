//! The state of the reducer, which shrinks a program while it still shows a symptom.

use serde::{Deserialize, Serialize};

use crate::Text;

/// What a reduction preserves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symptom {
    InternalError(String),
    /// The program has this error, among so many.
    Error {
        message: String,
        errors: u32,
    },
    /// `pass` is empty if only the words are wrong. An elusive one takes the whole check to find.
    Mismatch {
        stage: String,
        pass: String,
        is_elusive: bool,
    },
    Warning(String),
}

impl std::fmt::Display for Symptom {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Symptom::InternalError(message) => write!(formatter, "the internal error “{message}”"),
            Symptom::Error { message, .. } => write!(formatter, "the error “{message}”"),
            Symptom::Warning(message) => write!(formatter, "the warning “{message}”"),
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
    /// The smallest text of each file so far.
    pub texts: Vec<String>,
    /// The kind of change that is being tried, and what it works on, for people.
    pub phase: u32,
    pub subject: Text,
    /// The phase's next change, and whether any has been kept.
    pub position: u32,
    pub has_gained: bool,
    /// How many have been compiled.
    pub candidates: u32,
    pub is_done: bool,
}

impl Progress {
    pub fn new(symptom: Symptom, texts: Vec<String>) -> Self {
        let (phase, subject, position, has_gained, candidates, is_done) = Default::default();
        Self { symptom, texts, phase, subject, position, has_gained, candidates, is_done }
    }

    pub fn lines(&self) -> u32 {
        self.texts.iter().map(|text| text.lines().count() as u32).sum()
    }
}

//! Why a sequence of dwords is not a program.

use std::fmt;

use base::source::Failure;

/// Each `at` is an offset in dwords from the start of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The target's code is text.
    NoMachineWords,
    /// The program is empty, or ends inside a word of fixed length.
    PartialWord {
        dwords: usize,
        dwords_per_word: usize,
    },
    /// The program refers to a dword that it does not have.
    PastEnd {
        at: u32,
    },
    UnknownOpcode {
        what: &'static str,
        at: u32,
    },
    /// An instruction, group or clause contradicts itself or its neighbours.
    Malformed {
        what: &'static str,
        at: u32,
        problem: &'static str,
    },
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoMachineWords => {
                write!(formatter, "this target's code is text, so it has no machine words")
            }
            Self::PartialWord { dwords, dwords_per_word } => write!(
                formatter,
                "a program is one or more words of {dwords_per_word} dwords, but this has {dwords}"
            ),
            Self::PastEnd { at } => write!(formatter, "dword {at} is past the end of the program"),
            Self::UnknownOpcode { what, at } => write!(formatter, "unknown {what} at dword {at}"),
            Self::Malformed { what, at, problem } => {
                write!(formatter, "the {what} at dword {at} {problem}")
            }
        }
    }
}

impl std::error::Error for DecodeError {}

impl DecodeError {
    /// The internal error to report when the words came from our own encoder.
    pub fn in_own_code(self) -> Failure {
        Failure::internal(format!("the encoder's words do not decode: {self}"))
    }
}

//! Messages about the input, and the two ways in which compiling can stop.

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    /// The input is wrong, or does not fit the chip.
    Error,
    /// The compiler broke one of its own invariants.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Option<Span>,
    pub message: String,
    /// Advice on how to fix the input.
    pub help: Option<String>,
    /// Whether the shader is valid, but too large for its target.
    pub is_limit: bool,
}

impl Diagnostic {
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            span: span.into(),
            message: message.into(),
            help: None,
            is_limit: false,
        }
    }

    pub fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn over_limit(self) -> Self {
        Self { is_limit: true, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity != Severity::Warning
    }
}

/// Why a pass could not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The shader is at fault.
    Input(Diagnostic),
    /// The compiler is at fault. The pass runner adds the pass's name.
    Internal(String),
}

impl Failure {
    pub fn internal(message: impl Into<String>) -> Self {
        Self::Internal(message.into())
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic)
    }
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Input(diagnostic) => diagnostic,
            Failure::Internal(message) => {
                Diagnostic { severity: Severity::Internal, ..Diagnostic::error(None, message) }
            }
        }
    }
}

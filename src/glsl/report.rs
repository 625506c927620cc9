//! Collects the diagnostics of one compile or link.

use base::source::{Diagnostic, Span};

/// The limit on errors, and on warnings, that are kept. More would help nobody.
const MAX_MESSAGES: usize = 50;

/// Proof that an error has been reported, so that callers can give up without another message.
#[derive(Clone, Copy, Debug)]
pub struct Reported(());

pub type Checked<T> = Result<T, Reported>;

pub struct Report<'a> {
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl<'a> Report<'a> {
    pub fn new(diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Self { diagnostics, errors: 0, warnings: 0 }
    }

    #[cold]
    pub fn error(
        &mut self,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Reported {
        self.push_error(Diagnostic::error(span, message).with_help(help))
    }

    /// Reports a `word` of a feature that is not implemented.
    pub fn unsupported(&mut self, span: Span, word: &str, feature: &str) -> Reported {
        let message = format!("`{word}` belongs to {feature}, which Slotscope does not support");
        self.error(span, message, "rewrite the shader without this feature")
    }

    fn push_error(&mut self, diagnostic: Diagnostic) -> Reported {
        self.errors += 1;
        if self.errors <= MAX_MESSAGES && self.diagnostics.last() != Some(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
        Reported(())
    }

    #[cold]
    pub fn warning(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.warnings += 1;
        if self.warnings <= MAX_MESSAGES {
            self.diagnostics.push(Diagnostic::warning(span, message).with_help(help));
        }
    }

    pub fn failed(&self) -> bool {
        self.errors > 0
    }

    pub fn is_full(&self) -> bool {
        self.errors >= MAX_MESSAGES
    }
}

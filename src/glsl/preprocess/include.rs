//! The `#include` directive. The driver has already found the file that each name stands for.

use base::source::{FileId, Span, check_text, limits};

use super::Preprocessor;
use crate::includes::quoted_name;
use crate::lexer::{Lexer, Token};
use crate::report::Checked;

/// Reading this many bytes counts as the work of one token, so that the limit on the work of
/// macros also ends files that include each other ever more often.
const BYTES_PER_TOKEN: usize = 16;
/// The work of opening a file, in tokens.
const OPENING_WORK: usize = 256;

/// A file whose reading has been interrupted.
pub struct Includer<'s> {
    lexer: Lexer<'s>,
    directive: Span,
}

impl Preprocessor<'_, '_, '_> {
    pub(super) fn include(
        &mut self,
        directive: Token,
        line: &[Token],
        is_optional: bool,
    ) -> Checked<()> {
        let text = &self.sources[directive.file].text;
        let named =
            line.first().and_then(|it| Some((it, quoted_name(&text[it.start as usize..])?)));
        let Some((first, name)) = named else {
            let help = "write `#include \"name\"`";
            return Err(self.error(directive, "`#include` needs the name of a file", help));
        };
        let at = Token { end: first.start + name.len() as u32 + 2, ..*first };
        let Some(&file) = self.unit.includes.get(&(directive.file, name.to_owned())) else {
            if is_optional || self.in_other_stage {
                return Ok(());
            }
            let help = "it is looked for beside this file and in the folders of -I; in the \
                        explorer, drop it on the page";
            // Whatever it would have declared would be missed too, at greater length.
            return Err(self.give_up(at, format!("cannot find the file `{name}`"), help));
        };
        if self.included_once.contains(&file) {
            return Ok(());
        }
        // A file with an include guard may be entered again, but then it includes nothing.
        if self.includers.iter().any(|it| it.directive == at.span()) {
            let help = "remove this line, or put `#pragma once` at the top of that file";
            return Err(self.give_up(at, format!("`{name}` includes itself"), help));
        }
        let text = &self.sources[file].text;
        if let Err(cause) = check_text(text) {
            return Err(self.give_up(at, format!("cannot read `{name}`: {cause}"), "include text"));
        }
        self.work += OPENING_WORK + text.len() / BYTES_PER_TOKEN;
        if self.over_limit() || text.len() > limits::SOURCE_BYTES {
            let message = "the included text passes the limit on a shader's size".to_owned();
            return Err(self.give_up(at, message, "include less, and each file once"));
        }
        self.enter(file, at.span());
        Ok(())
    }

    pub(super) fn enter(&mut self, file: FileId, directive: Span) {
        let inner = Lexer::of(self.sources, self.sources.whole(file));
        let lexer = std::mem::replace(&mut self.lexer, inner);
        self.includers.push(Includer { lexer, directive });
    }

    /// Goes back to the file that included the present one. Returns false if there is none.
    pub(super) fn leave(&mut self) -> bool {
        let Some(Includer { lexer, .. }) = self.includers.pop() else { return false };
        (self.lexer, self.at_line_start) = (lexer, true);
        true
    }
}

//! Defining and expanding macros.
//!
//! A token from a macro's body takes the span of the whole call. A token from an argument keeps its
//! own, so an expression written in an argument is still found where it was written.

use std::ops::Range;

use base::source::limits;

use super::Preprocessor;
use crate::language::Since;
use crate::lexer::{Kind, Lexer, Token};
use crate::names::Name;
use crate::report::{Checked, Reported};

const SIMPLIFY: &str = "simplify the macros, or use functions";
const PASTING: Since = Since::DESKTOP;
/// The limit on the tokens that expansion may handle on the way to its result.
const MAX_WORK: usize = 4 * limits::TOKENS;
/// The limit on the length of a pasted token. Pasting can double the length at each step.
const MAX_PASTED_LENGTH: usize = 1024;

#[derive(Clone)]
pub struct Definition {
    form: Form,
    body: Range<usize>,
    expanding: bool,
}

#[derive(Clone)]
enum Form {
    Object,
    Function { parameters: Range<usize> },
    Line,
    File,
    Version,
}

impl<'s> Preprocessor<'_, 's, '_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        let forms =
            [("__LINE__", Form::Line), ("__FILE__", Form::File), ("__VERSION__", Form::Version)];
        for (spelling, form) in forms {
            let name = self.names.intern(spelling);
            self.macros[name] = Some(Definition { form, body: 0..0, expanding: false });
        }
    }

    pub(super) fn define_text(&mut self, name: &'s str, value: &'s str) {
        let mut lexer = Lexer::new(value);
        let start = self.bodies.len();
        let tokens = std::iter::repeat_with(|| lexer.next(self.names));
        self.bodies.extend(tokens.take_while(|token| !token.ends_line()));
        let (name, body) = (self.names.intern(name), start..self.bodies.len());
        self.macros[name] = Some(Definition { form: Form::Object, body, expanding: false });
    }

    fn store(&mut self, tokens: impl IntoIterator<Item = Token>) -> Range<usize> {
        let start = self.bodies.len();
        self.bodies.extend(tokens);
        start..self.bodies.len()
    }

    pub(super) fn define(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        let Some((&name, rest)) = line.split_first().filter(|(name, _)| name.kind == Kind::Word)
        else {
            return Err(self.error(
                directive,
                "`#define` needs a name",
                "write `#define NAME value`",
            ));
        };
        self.check_macro_name(name)?;
        let (form, body) = match rest.first() {
            Some(open) if open.kind == Kind::OpenParen && !open.after_space => {
                let (parameters, body) = self.parameters(name, &rest[1..])?;
                (Form::Function { parameters }, body)
            }
            _ => (Form::Object, rest),
        };
        if let Some(&paste) = [body.first(), body.last()]
            .into_iter()
            .flatten()
            .find(|token| token.kind == Kind::Paste)
        {
            return Err(self.error(paste, "`##` needs a token on each side", "remove it"));
        }
        if let Some(&hash) = body.iter().find(|token| token.kind == Kind::Hash) {
            return Err(self.error(
                hash,
                "GLSL has no strings, so a macro cannot use `#`",
                "remove it",
            ));
        }
        if let Some(&paste) = body.iter().find(|token| token.kind == Kind::Paste)
            && !self.language.has(PASTING)
        {
            let message = format!("{} has no `##`", self.language.version);
            return Err(self.error(paste, message, self.language.how_to_get(PASTING)));
        }
        let definition =
            Definition { form, body: self.store(body.iter().copied()), expanding: false };
        match &self.macros[name.name] {
            None => self.macros[name.name] = Some(definition),
            Some(earlier) if self.same_definition(earlier, &definition) => {}
            Some(_) => {
                let spelling = &self.names[name.name];
                let message = format!("macro `{spelling}` is already defined differently");
                return Err(self.error(name, message, format!("put `#undef {spelling}` first")));
            }
        }
        Ok(())
    }

    fn check_macro_name(&mut self, name: Token) -> Checked<()> {
        let spelling = &self.names[name.name];
        if spelling.starts_with("GL_") || name.name == Name::DEFINED || self.is_dynamic(name.name) {
            let message = format!("the macro name `{spelling}` is reserved");
            return Err(self.error(name, message, "choose another, without the prefix `GL_`"));
        }
        Ok(())
    }

    fn is_dynamic(&self, name: Name) -> bool {
        let form = self.macros[name].as_ref().map(|definition| &definition.form);
        matches!(form, Some(Form::Line | Form::File | Form::Version))
    }

    /// Reads up to the `)`, and returns the stored parameters and the tokens after them.
    fn parameters<'t>(
        &mut self,
        name: Token,
        tokens: &'t [Token],
    ) -> Checked<(Range<usize>, &'t [Token])> {
        let close = tokens.iter().position(|token| token.kind == Kind::CloseParen);
        let list = &tokens[..close.unwrap_or(0)];
        let alternates = list.iter().zip([Kind::Word, Kind::Comma].iter().cycle());
        let well_formed = (list.is_empty() || list.len() % 2 == 1)
            && list.len() < 2 * limits::NESTING
            && alternates.into_iter().all(|(token, &kind)| token.kind == kind);
        let (Some(close), true) = (close, well_formed) else {
            let help = "write up to 256 names between commas, as in `#define F(a, b) ...`";
            return Err(self.error(name, "malformed macro parameters", help));
        };
        for (index, &parameter) in list.iter().enumerate().step_by(2) {
            if list[..index].iter().any(|earlier| earlier.name == parameter.name) {
                return Err(self.error(parameter, "two parameters have this name", "rename one"));
            }
        }
        Ok((self.store(list.iter().step_by(2).copied()), &tokens[close + 1..]))
    }

    fn same_definition(&self, a: &Definition, b: &Definition) -> bool {
        let tokens = |range: &Range<usize>| {
            self.bodies[range.clone()].iter().map(|token| (token.kind, token.name))
        };
        let same_form = match (&a.form, &b.form) {
            (Form::Object, Form::Object) => true,
            (Form::Function { parameters: a }, Form::Function { parameters: b }) => {
                tokens(a).eq(tokens(b))
            }
            _ => false,
        };
        let spaces = |body: &Range<usize>| {
            self.bodies[body.clone()].iter().skip(1).map(|token| token.after_space)
        };
        same_form && tokens(&a.body).eq(tokens(&b.body)) && spaces(&a.body).eq(spaces(&b.body))
    }

    pub(super) fn undefine(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        let name = self.only_name(directive, line)?;
        if name.name != Name::DEFINED || self.language.es() {
            self.check_macro_name(name)?;
        }
        self.macros[name.name] = None;
        Ok(())
    }

    pub(super) fn over_limit(&self) -> bool {
        self.work > MAX_WORK
    }

    pub(super) fn give_up(&mut self, at: Token, message: String, help: &str) -> Reported {
        self.work = MAX_WORK + 1;
        self.error(at, message, help)
    }

    fn charge(&mut self, at: Token, tokens: usize) -> Checked<()> {
        self.work += tokens;
        if self.over_limit() || self.output.len() + self.pending.len() + tokens > limits::TOKENS {
            let message = format!("macros expand past the limit of {} tokens", limits::TOKENS);
            return Err(self.give_up(at, message, SIMPLIFY));
        }
        Ok(())
    }

    fn next_unexpanded(&mut self) -> Checked<Token> {
        while let Some(mut token) = self.pending.pop() {
            let definition = self.macros[token.name].as_mut();
            match (token.kind, definition) {
                (Kind::EndOfMacro, Some(definition)) => definition.expanding = false,
                (Kind::EndOfMacro, None) => {}
                (_, definition) => {
                    token.frozen |= definition.is_some_and(|definition| definition.expanding);
                    return Ok(token);
                }
            }
        }
        self.next_from_text()
    }

    pub(super) fn next_expanded(&mut self) -> Checked<Token> {
        loop {
            let token = self.next_unexpanded()?;
            if token.frozen {
                return Ok(token);
            }
            let Some(definition) = &self.macros[token.name] else {
                return Ok(token);
            };
            let body = definition.body.clone();
            let number = match definition.form.clone() {
                Form::Object => {
                    self.replace(token, body, 0..0, &[])?;
                    continue;
                }
                Form::Function { parameters } => {
                    let next = self.next_unexpanded()?;
                    if next.kind != Kind::OpenParen {
                        self.pending.push(next);
                        return Ok(token);
                    }
                    let (call, arguments) = self.arguments(token, parameters.len())?;
                    self.replace(call, body, parameters, &arguments)?;
                    continue;
                }
                Form::Line => self.directive_line.unwrap_or(self.lexer.line),
                Form::File => self.source_number,
                Form::Version => self.language.version.number.into(),
            };
            let name = self.names.intern(number.to_string());
            return Ok(Token { kind: Kind::Number, name, ..token });
        }
    }

    /// Reads a call's arguments. Also returns the macro's name with the span of the whole call.
    fn arguments(&mut self, name: Token, count: usize) -> Checked<(Token, Vec<Vec<Token>>)> {
        let mut arguments = Vec::with_capacity(count);
        let mut argument = Vec::new();
        let mut open = 0;
        let close = loop {
            let token = self.next_unexpanded()?;
            self.charge(name, 1)?;
            match token.kind {
                Kind::End => {
                    return Err(self.error(name, "this macro call is never closed", "add `)`"));
                }
                Kind::CloseParen if open == 0 => break token,
                Kind::Comma if open == 0 => arguments.push(std::mem::take(&mut argument)),
                kind => {
                    open +=
                        i32::from(kind == Kind::OpenParen) - i32::from(kind == Kind::CloseParen);
                    argument.push(token);
                }
            }
        };
        if count > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        let call = name.at(name.span().to(close.span()));
        if arguments.len() != count {
            let (spelling, given) = (&self.names[name.name], arguments.len());
            let message = format!(
                "macro `{spelling}` takes {}, not {given}",
                view::counted(count as u32, "argument")
            );
            self.error(call, message, "pass one argument for each of its parameters");
            arguments.resize(count, Vec::new());
        }
        Ok((call, arguments))
    }

    /// Queues a macro's body to be read next, with its arguments substituted.
    fn replace(
        &mut self,
        call: Token,
        body: Range<usize>,
        parameters: Range<usize>,
        arguments: &[Vec<Token>],
    ) -> Checked<()> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut result = Vec::with_capacity(body.len());
        // Whether the left operand of a `##` gave any token.
        let mut has_left = false;
        for index in body.clone() {
            let token = [self.bodies[index].at(call.span())];
            if token[0].kind == Kind::Paste {
                continue;
            }
            let is_paste = |index| body.contains(&index) && self.bodies[index].kind == Kind::Paste;
            let (joins_left, joins_right) = (is_paste(index.wrapping_sub(1)), is_paste(index + 1));
            let mut names = self.bodies[parameters.clone()].iter();
            let mut tokens: &[Token] = match names.position(|name| name.name == token[0].name) {
                None => &token,
                Some(parameter) if joins_left || joins_right => &arguments[parameter],
                Some(parameter) => match &mut expanded[parameter] {
                    Some(tokens) => tokens,
                    slot => slot.insert(self.expand_all(call, &arguments[parameter])?),
                },
            };
            self.charge(call, tokens.len() + 1)?;
            let pastes = joins_left && has_left;
            has_left = pastes || !tokens.is_empty();
            if let (true, Some(left), Some((&right, rest))) =
                (pastes, result.last_mut(), tokens.split_first())
            {
                *left = self.paste(call, *left, right);
                tokens = rest;
            }
            result.extend_from_slice(tokens);
        }
        if let Some(definition) = &mut self.macros[call.name] {
            definition.expanding = true;
        }
        self.pending.push(Token { kind: Kind::EndOfMacro, ..call });
        self.pending.extend(result.iter().rev());
        Ok(())
    }

    fn paste(&mut self, call: Token, left: Token, right: Token) -> Token {
        let text = [left.spelling(self.names), right.spelling(self.names)].concat();
        let kind = if text.len() <= MAX_PASTED_LENGTH { Lexer::single_token(&text) } else { None };
        let Some(kind) = kind else {
            let message = format!("pasting gives `{text:.40}`, which is not one token");
            self.error(call, message, "remove the `##`");
            return left;
        };
        let named = matches!(kind, Kind::Word | Kind::Number);
        let name = if named { self.names.intern(text) } else { Name::EMPTY };
        Token { kind, name, frozen: false, ..call }
    }

    /// Expands `tokens` as if nothing followed them.
    pub(super) fn expand_all(&mut self, at: Token, tokens: &[Token]) -> Checked<Vec<Token>> {
        self.expand_with(at, tokens, Self::next_expanded)
    }

    /// Expands the operand of `#if`, in which `defined` protects a name from expansion.
    pub(super) fn expand_condition(&mut self, at: Token, tokens: &[Token]) -> Checked<Vec<Token>> {
        self.expand_with(at, tokens, |this| {
            let token = this.next_expanded()?;
            if token.name != Name::DEFINED {
                return Ok(token);
            }
            let mut operand = this.next_unexpanded()?;
            let mut closed = true;
            if operand.kind == Kind::OpenParen {
                operand = this.next_unexpanded()?;
                closed =
                    operand.kind == Kind::Word && this.next_unexpanded()?.kind == Kind::CloseParen;
            }
            if operand.kind != Kind::Word || !closed {
                return Err(this.error(
                    token,
                    "`defined` needs a macro name",
                    "write `defined(NAME)`",
                ));
            }
            let name = if this.macros[operand.name].is_some() { Name::ONE } else { Name::ZERO };
            Ok(Token { kind: Kind::Number, name, ..token })
        })
    }

    fn expand_with(
        &mut self,
        at: Token,
        tokens: &[Token],
        next: fn(&mut Self) -> Checked<Token>,
    ) -> Checked<Vec<Token>> {
        if self.depth >= limits::NESTING {
            let message = format!("macro calls nest past the limit of {}", limits::NESTING);
            return Err(self.give_up(at, message, SIMPLIFY));
        }
        self.depth += 1;
        let outer = self.pending.len();
        self.pending.push(Token { kind: Kind::End, name: Name::EMPTY, ..at });
        self.pending.extend(tokens.iter().rev());
        let mut result = Vec::with_capacity(tokens.len());
        let outcome = loop {
            match next(self) {
                Ok(token) if token.kind == Kind::End => break Ok(result),
                Ok(token) => result.push(token),
                Err(reported) => break Err(reported),
            }
        };
        // After an error, the remaining tokens may include the end markers of macros. Reading them
        // makes those macros expandable again.
        while self.pending.len() > outer {
            self.next_unexpanded()?;
        }
        self.depth -= 1;
        outcome
    }
}

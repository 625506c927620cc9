//! The preprocessor: runs the directives and hands the parser a flat list of tokens.

mod condition;
mod extension;
mod include;
mod macros;
mod pragma;

use std::collections::BTreeMap;

use base::source::{FileId, Sources, Span, limits};
use cranelift_entity::SecondaryMap;

use self::include::Includer;
use self::macros::Definition;
use self::pragma::UnrollPragma;
use super::Unit;
use super::language::{Dialect, Extension, Language, Version, since};
use super::lexer::{Kind, Lexer, Token, explain_stray};
use super::names::{Name, Names};
use super::report::{Checked, Report, Reported};

pub struct Preprocessed {
    pub tokens: Vec<Token>,
    pub language: Language,
    /// For each `#pragma unroll N`, the keyword of its loop, and N.
    pub unroll_factors: BTreeMap<Span, u32>,
}

pub fn preprocess<'s>(
    unit: &'s Unit,
    sources: &'s Sources,
    names: &mut Names<'s>,
    report: &mut Report,
) -> Checked<Preprocessed> {
    let version = unit.default_version.unwrap_or(Version::DESKTOP_110);
    let mut preprocessor = Preprocessor {
        lexer: Lexer::of(sources, unit.span),
        unit,
        sources,
        includers: Vec::new(),
        included_once: Vec::new(),
        in_other_stage: false,
        names,
        report,
        language: Language::new(version, unit.stage),
        macros: SecondaryMap::with_capacity(256),
        bodies: Vec::new(),
        pending: Vec::new(),
        conditionals: Vec::new(),
        output: Vec::with_capacity(unit.span.bytes().len() / 4),
        unroll_pragmas: Vec::new(),
        at_line_start: true,
        source_number: 0,
        takes_file_names: unit.dialect.is_vulkan(),
        directive_line: None,
        work: 0,
        depth: 0,
    };
    preprocessor.run(unit)?;
    let unroll_factors = preprocessor.unroll_factors();
    Ok(Preprocessed {
        tokens: preprocessor.output,
        language: preprocessor.language,
        unroll_factors,
    })
}

struct Preprocessor<'a, 's, 'd> {
    lexer: Lexer<'s>,
    unit: &'s Unit,
    sources: &'s Sources,
    /// The files that wait for the one being read, outermost first.
    includers: Vec<Includer<'s>>,
    /// The files in which `#pragma once` has been read.
    included_once: Vec<FileId>,
    /// A `#pragma stage` has given the present text to another stage.
    in_other_stage: bool,
    names: &'a mut Names<'s>,
    report: &'a mut Report<'d>,
    language: Language,
    macros: SecondaryMap<Name, Option<Definition>>,
    /// The parameters and replacement tokens of every macro.
    bodies: Vec<Token>,
    /// The tokens to read before going back to the text, in reverse order.
    pending: Vec<Token>,
    conditionals: Vec<Conditional>,
    output: Vec<Token>,
    unroll_pragmas: Vec<UnrollPragma>,
    at_line_start: bool,
    /// The line of the directive that is running. The lexer is already past its end.
    directive_line: Option<u32>,
    /// The value of `__FILE__`.
    source_number: u32,
    /// An extension lets `#line` name a file.
    takes_file_names: bool,
    /// The number of tokens that expansion has handled so far.
    work: usize,
    /// The number of macro arguments that are being expanded, one inside the other.
    depth: usize,
}

struct Conditional {
    opened_at: Span,
    active: bool,
    /// No later group may become active, because one has been or the whole conditional is skipped.
    settled: bool,
    seen_else: bool,
}

impl<'s> Preprocessor<'_, 's, '_> {
    fn run(&mut self, unit: &'s Unit) -> Checked<()> {
        self.read_version(unit.dialect)?;
        self.language.dialect = unit.dialect;
        self.language.set(Extension::Vulkan, unit.dialect.is_vulkan());
        self.predefine(unit);
        if let Some(prelude) = unit.prelude {
            self.enter(prelude, unit.span);
        }
        loop {
            let token = self.next_expanded()?;
            match token.kind {
                Kind::Stray | Kind::UnclosedComment => _ = self.unusable(token),
                _ => self.output.push(token),
            }
            if self.output.len() > limits::TOKENS {
                let message = format!("this shader passes the limit of {} tokens", limits::TOKENS);
                return Err(self.error(token, message, "remove the parts that it does not use"));
            }
            if token.kind == Kind::End || self.report.is_full() {
                break;
            }
        }
        if let Some(open) = self.conditionals.last() {
            self.report.error(open.opened_at, "this conditional is never closed", "add `#endif`");
        }
        Ok(())
    }

    fn error(
        &mut self,
        at: Token,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Reported {
        self.report.error(at.span(), message, help)
    }

    fn unusable(&mut self, token: Token) -> Reported {
        match self.names[token.name].chars().next() {
            Some(character) => {
                let (message, help) = explain_stray(character);
                self.error(token, message, help)
            }
            None => self.error(token, "this comment is never closed", "end it with `*/`"),
        }
    }

    fn skipping(&self) -> bool {
        self.in_other_stage || self.in_false_group()
    }

    fn in_false_group(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| !conditional.active)
    }

    /// The next token of the text that is neither a directive nor left out by one.
    fn next_from_text(&mut self) -> Checked<Token> {
        loop {
            let token = self.lexer.next(self.names);
            match token.kind {
                Kind::Newline => self.at_line_start = true,
                Kind::Hash if self.at_line_start => self.directive()?,
                Kind::End if self.leave() => {}
                _ => {
                    self.at_line_start = false;
                    return Ok(token);
                }
            }
            if self.skipping() {
                self.lexer.skip_to_directive();
            }
        }
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        let tokens = std::iter::repeat_with(|| self.lexer.next(self.names));
        let mut line = Vec::with_capacity(16);
        line.extend(tokens.take_while(|token| !token.ends_line()));
        if let Some(comment) = line.pop_if(|token| token.kind == Kind::UnclosedComment) {
            self.unusable(comment);
        }
        line
    }

    /// Reads the `#version` line if the unit starts with one.
    fn read_version(&mut self, dialect: Dialect) -> Checked<()> {
        let start = self.lexer.clone();
        let (token, directive) = loop {
            let token = self.lexer.next(self.names);
            if token.kind == Kind::Newline {
                continue;
            }
            let directive = self.lexer.next(self.names);
            if dialect != Dialect::Libretro || &self.names[directive.name] != "pragma" {
                break (token, directive);
            }
            self.rest_of_line();
        };
        if token.kind != Kind::Hash || &self.names[directive.name] != "version" {
            self.lexer = start;
            return Ok(());
        }
        let line = self.rest_of_line();
        if let Some(&stray) = line.iter().find(|token| token.kind == Kind::Stray) {
            return Err(self.unusable(stray));
        }
        let word = |index| line.get(index).map(|token: &Token| token.spelling(self.names));
        let number = word(0).and_then(|digits| digits.parse().ok()).unwrap_or(0);
        let es = Version::ES.contains(&number);
        if !es && !Version::DESKTOP.contains(&number) {
            let help = "use 110, 120, 130, 140, 150, 330, 400 to 460, 100, or 300 es to 320 es";
            let at = line.first().copied().unwrap_or(directive);
            return Err(self.error(at, "this is not a version of GLSL", help));
        }
        let version = Version { number, es };
        let fits = match word(1) {
            None => !es || number == 100,
            Some("es") => es && number > 100,
            Some("core" | "compatibility") => !es && number >= 150,
            Some(_) => false,
        };
        self.language = Language::new(version, self.language.stage);
        self.language.compatibility_profile = word(1) == Some("compatibility");
        if !fits || line.len() > 2 {
            let help = format!("write `{}`", version.directive());
            return Err(self.error(
                line[line.len() - 1],
                format!("wrong profile for {version}"),
                help,
            ));
        }
        Ok(())
    }

    fn predefine(&mut self, unit: &'s Unit) {
        let language = self.language;
        let flags = [
            ("GL_ES", language.es()),
            ("GL_FRAGMENT_PRECISION_HIGH", language.has(since(130, 100))),
            ("GL_core_profile", !language.es() && language.version.number >= 150),
            ("GL_compatibility_profile", language.compatibility_profile),
        ];
        let flags = flags.into_iter().filter_map(|(name, defined)| defined.then_some(name));
        for name in flags.chain(language.extension_macros()) {
            self.define_text(name, "1");
        }
        if language.is_vulkan() {
            self.define_text("VULKAN", "100");
        }
        self.define_dynamic_macros();
        for (name, value) in &unit.defines {
            self.define_text(name, value);
        }
    }

    /// Runs one directive. It fails only when a limit is passed; after any other error, the next
    /// line is read as usual.
    fn directive(&mut self) -> Checked<()> {
        let directive = self.lexer.next(self.names);
        if directive.ends_line() {
            return Ok(());
        }
        self.directive_line = Some(self.lexer.line);
        let line = self.rest_of_line();
        let outcome = match &self.names[directive.name] {
            // A file that the other stage includes may hold the start of this one.
            "include" if !self.in_false_group() => self.include(directive, &line, false),
            "pragma" if !self.in_false_group() => self.pragma(directive, &line),
            _ if self.in_other_stage => Ok(()),
            "if" | "ifdef" | "ifndef" => self.open_conditional(directive, &line),
            "elif" | "else" | "endif" => self.continue_conditional(directive, &line),
            _ if self.skipping() => Ok(()),
            "define" => self.define(directive, &line),
            "undef" => self.undefine(directive, &line),
            "extension" => self.extension(directive, &line),
            "line" => self.line(directive, &line),
            "error" => {
                let message = format!("#error {}", self.spell(&line));
                Err(self.error(directive, message, "the shader itself asks for this error"))
            }
            "version" => Err(self.error(
                directive,
                "`#version` must come before everything but comments",
                "move it to the first line, and have only one",
            )),
            _ => {
                let message = format!("unknown directive `#{}`", directive.spelling(self.names));
                Err(self.error(directive, message, "correct it, or start a comment with `//`"))
            }
        };
        self.directive_line = None;
        if self.over_limit() { outcome } else { Ok(()) }
    }

    fn spell(&self, tokens: &[Token]) -> String {
        let spaced =
            |token: &Token| [if token.after_space { " " } else { "" }, token.spelling(self.names)];
        tokens.iter().flat_map(spaced).collect::<String>().trim_start().to_owned()
    }

    fn only_name(&mut self, directive: Token, line: &[Token]) -> Checked<Token> {
        match *line {
            [name] if name.kind == Kind::Word => Ok(name),
            _ => {
                let message = format!("`#{}` takes one macro name", &self.names[directive.name]);
                let at = line.last().copied().unwrap_or(directive);
                Err(self.error(at, message, "write the name and nothing after it"))
            }
        }
    }

    fn open_conditional(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        let skipping = self.skipping();
        let holds = match &self.names[directive.name] {
            _ if skipping => Ok(false),
            "if" => self.condition(directive, line),
            word => {
                let wanted = word == "ifdef";
                let name = self.only_name(directive, line);
                name.map(|name| self.macros[name.name].is_some() == wanted)
            }
        };
        let (opened_at, active) = (directive.span(), holds.unwrap_or(false));
        let settled = skipping || active;
        self.conditionals.push(Conditional { opened_at, active, settled, seen_else: false });
        holds.map(drop)
    }

    fn continue_conditional(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        let word = &self.names[directive.name];
        let (is_elif, is_endif) = (word == "elif", word == "endif");
        let Some(mut conditional) = self.conditionals.pop() else {
            let message = format!("`#{word}` without `#if`");
            return Err(self.error(directive, message, "remove it, or add the `#if`"));
        };
        if conditional.seen_else && !is_endif {
            let message = format!("`#{word}` after `#else`");
            self.error(directive, message, "`#else` must be the last group before `#endif`");
        }
        if let (false, Some(&extra)) = (is_elif || self.skipping(), line.first()) {
            self.error(extra, "this directive takes no operand", "put `//` before the rest");
        }
        if is_endif {
            return Ok(());
        }
        let holds = match conditional.settled {
            false if is_elif => self.condition(directive, line),
            settled => Ok(!settled),
        };
        conditional.active = holds.unwrap_or(false);
        conditional.settled |= conditional.active;
        conditional.seen_else |= !is_elif;
        self.conditionals.push(conditional);
        holds.map(drop)
    }

    /// Runs `#line`, which changes only `__LINE__` and `__FILE__`. Diagnostics keep pointing at the
    /// real text.
    fn line(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        // After `#include`, tools write a file's name in place of its number.
        let name = line.iter().position(|token| token.spelling(self.names) == "\"");
        let name = name.filter(|_| self.takes_file_names);
        let (number, source) =
            self.line_operands(directive, &line[..name.unwrap_or(line.len())])?;
        let names_next_line = self.language.has(since(330, 100));
        self.lexer.line = (number as u32).wrapping_add(u32::from(!names_next_line));
        self.source_number = source.map_or(self.source_number, |source| source as u32);
        Ok(())
    }
}

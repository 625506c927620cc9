//! Splits text into preprocessing tokens.

use std::borrow::Cow;

use base::source::{FileId, Sources, Span};
use cranelift_entity::EntityRef;
use memchr::{memchr_iter, memchr2, memchr3};

use super::names::{Name, Names};

macro_rules! token_kinds {
    ($($kind:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            Word,
            /// Anything that starts like a number. The parser reads its value.
            Number,
            /// A character that GLSL has no use for. It is an error unless a conditional skips it.
            Stray,
            UnclosedComment,
            Newline,
            End,
            /// Marks where the expansion of the macro with the token's name ends.
            EndOfMacro,
            $($kind),*
        }

        impl Kind {
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Kind::$kind => std::str::from_utf8($spelling).expect("punctuation is ASCII"),)*
                    _ => "",
                }
            }

            fn punctuation(text: &[u8]) -> Option<Kind> {
                match text {
                    $($spelling => Some(Kind::$kind),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    OpenParen b"(" CloseParen b")" OpenBracket b"[" CloseBracket b"]" OpenBrace b"{" CloseBrace b"}"
    Dot b"." Comma b"," Colon b":" Semicolon b";" Question b"?" Hash b"#" Paste b"##"
    Plus b"+" Minus b"-" Star b"*" Slash b"/" Percent b"%" Increment b"++" Decrement b"--"
    Not b"!" Tilde b"~" Ampersand b"&" Bar b"|" Caret b"^" And b"&&" Or b"||" Xor b"^^"
    Less b"<" Greater b">" LessEqual b"<=" GreaterEqual b">=" Equal b"==" NotEqual b"!="
    ShiftLeft b"<<" ShiftRight b">>" Assign b"=" PlusAssign b"+=" MinusAssign b"-="
    StarAssign b"*=" SlashAssign b"/=" PercentAssign b"%=" ShiftLeftAssign b"<<="
    ShiftRightAssign b">>=" AmpersandAssign b"&=" BarAssign b"|=" CaretAssign b"^="
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub after_space: bool,
    /// The token is the name of a macro inside that macro's own expansion, so it is never expanded.
    pub frozen: bool,
    pub name: Name,
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn spelling<'a>(&self, names: &'a Names) -> &'a str {
        if self.name == Name::EMPTY { self.kind.spelling() } else { &names[self.name] }
    }

    pub fn span(&self) -> Span {
        Span { file: self.file, start: self.start, end: self.end }
    }

    /// The same token, as if it had been written at `span`.
    pub fn at(self, Span { file, start, end }: Span) -> Token {
        Token { file, start, end, ..self }
    }

    pub fn ends_line(&self) -> bool {
        matches!(self.kind, Kind::Newline | Kind::End)
    }
}

#[derive(Clone)]
pub struct Lexer<'s> {
    text: &'s str,
    file: FileId,
    /// Where `text` starts in its file.
    base: u32,
    position: usize,
    /// The number of the current line, from 1.
    pub line: u32,
}

fn is_word_byte(byte: u8) -> bool {
    const IS_WORD_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

impl<'s> Lexer<'s> {
    /// Reads a text that is no file of a program.
    pub fn new(text: &'s str) -> Self {
        Self { text, file: FileId::new(0), base: 0, position: 0, line: 1 }
    }

    pub fn of(sources: &'s Sources, span: Span) -> Self {
        Self { file: span.file, base: span.start, ..Self::new(sources.text(span)) }
    }

    /// The kind of token that the whole of `text` is, if it is one.
    pub fn single_token(text: &str) -> Option<Kind> {
        let mut lexer = Lexer::new(text);
        let kind = lexer.scan();
        (lexer.position == text.len() && kind != Kind::Stray).then_some(kind)
    }

    pub fn next(&mut self, names: &mut Names<'s>) -> Token {
        let before = self.position;
        let closed = self.skip_space();
        let (start, line) = (self.position, self.line);
        let kind = if closed { self.scan() } else { Kind::UnclosedComment };
        let spelling = &self.text[start..self.position];
        let name = match kind {
            Kind::Word | Kind::Number if line != self.line => {
                names.intern(Cow::Owned(spelling.replace(['\\', '\r', '\n'], "")))
            }
            Kind::Word | Kind::Number | Kind::Stray => names.intern(spelling),
            _ => Name::EMPTY,
        };
        let mut end = self.position;
        if !closed {
            (end, self.position) = (start + 2, self.text.len());
        }
        let (start, end) = (self.base + start as u32, self.base + end as u32);
        Token {
            kind,
            after_space: start - self.base != before as u32,
            frozen: false,
            name,
            file: self.file,
            start,
            end,
        }
    }

    /// Passes over lines that a conditional leaves out, up to the next directive.
    pub fn skip_to_directive(&mut self) {
        let mut at_line_start = true;
        while self.skip_space() && self.position < self.text.len() {
            if at_line_start && self.byte(0) == b'#' {
                return;
            }
            at_line_start = self.scan() == Kind::Newline;
            if !at_line_start {
                // Only these bytes can end the line, or start a comment that hides its end.
                let rest = &self.text.as_bytes()[self.position..];
                let length = memchr3(b'\n', b'\r', b'/', rest).unwrap_or(rest.len());
                self.position += length - usize::from(rest[..length].ends_with(b"\\"));
            }
        }
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.position + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, belongs: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.position..];
        self.position += rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
    }

    fn newline_length(&self, ahead: usize) -> usize {
        match self.byte(ahead) {
            b'\r' if self.byte(ahead + 1) == b'\n' => 2,
            b'\r' | b'\n' => 1,
            _ => 0,
        }
    }

    fn skip_newline(&mut self, ahead: usize) -> bool {
        let length = self.newline_length(ahead);
        if length > 0 {
            self.position += ahead + length;
            self.line = self.line.wrapping_add(1);
        }
        length > 0
    }

    fn skip_continuation(&mut self) -> bool {
        self.byte(0) == b'\\' && self.skip_newline(1)
    }

    /// Skips blanks and comments. Returns false at the start of a comment that never ends.
    #[inline]
    fn skip_space(&mut self) -> bool {
        self.position += usize::from(self.byte(0) == b' ');
        matches!(self.byte(0), b'!'..=b'.' | b'0'..=b'[' | b']'..=b'~' | b'\n')
            || self.skip_more_space()
    }

    fn skip_more_space(&mut self) -> bool {
        loop {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c));
            match self.byte(0) {
                b'/' if self.byte(1) == b'/' => self.skip_line_comment(),
                b'/' if self.byte(1) == b'*' => {
                    let inside = &self.text.as_bytes()[self.position + 2..];
                    let Some(length) =
                        memchr_iter(b'/', inside).find(|&at| inside[..at].ends_with(b"*"))
                    else {
                        return false;
                    };
                    let end = self.position + length + 3;
                    let comment = &self.text.as_bytes()[self.position..end];
                    let ending = if comment.contains(&b'\n') { b'\n' } else { b'\r' };
                    let lines = memchr_iter(ending, comment).count();
                    self.line = self.line.wrapping_add(lines as u32);
                    self.position = end;
                }
                b'\\' if self.skip_continuation() => {}
                // Files that are pasted together each bring their byte-order mark.
                0xef if self.text[self.position..].starts_with('\u{feff}') => self.position += 3,
                _ => return true,
            }
        }
    }

    fn skip_line_comment(&mut self) {
        loop {
            let rest = &self.text.as_bytes()[self.position..];
            let length = memchr2(b'\n', b'\r', rest);
            self.position += length.unwrap_or(rest.len());
            if self.text.as_bytes()[self.position - 1] != b'\\' || !self.skip_newline(0) {
                return;
            }
        }
    }

    fn scan(&mut self) -> Kind {
        match self.byte(0) {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => loop {
                self.skip_while(is_word_byte);
                if !self.continues_with(is_word_byte) {
                    return Kind::Word;
                }
            },
            b'0'..=b'9' => self.scan_number(),
            b'.' if self.byte(1).is_ascii_digit() => self.scan_number(),
            b'\n' | b'\r' => {
                self.skip_newline(0);
                Kind::Newline
            }
            // The most common punctuation is handled first. None of it starts a longer token.
            byte @ (b'(' | b')' | b',' | b';' | b'.' | b'[' | b']' | b'{' | b'}') => {
                self.position += 1;
                Kind::punctuation(&[byte]).unwrap_or(Kind::Stray)
            }
            _ => self.scan_punctuation(),
        }
    }

    /// Steps over a line continuation inside a token.
    fn continues_with(&mut self, belongs: fn(u8) -> bool) -> bool {
        self.byte(0) == b'\\'
            && belongs(self.byte(1 + self.newline_length(1)))
            && self.skip_continuation()
    }

    fn scan_number(&mut self) -> Kind {
        let hexadecimal = matches!(self.byte(1), b'x' | b'X');
        let (mut previous, mut may_have_point) = (0, !hexadecimal);
        loop {
            let byte = self.byte(0);
            let in_exponent = !hexadecimal && matches!(previous, b'e' | b'E');
            if is_word_byte(byte)
                || (byte == b'.' && may_have_point)
                || (in_exponent && matches!(byte, b'+' | b'-'))
            {
                may_have_point &= byte.is_ascii_digit();
                previous = byte;
                self.position += 1;
            } else if !self.continues_with(|byte| is_word_byte(byte) || byte == b'.') {
                return Kind::Number;
            }
        }
    }

    fn scan_punctuation(&mut self) -> Kind {
        let mut longest = None;
        let mut spelling = [0; 3];
        // Every prefix of an operator is an operator too.
        for length in 1..=3 {
            let before = (self.position, self.line);
            if length > 1 {
                self.skip_continuation();
            }
            spelling[length - 1] = self.byte(0);
            let Some(kind) = Kind::punctuation(&spelling[..length]) else {
                (self.position, self.line) = before;
                break;
            };
            self.position += 1;
            longest = Some(kind);
        }
        longest.unwrap_or_else(|| match self.text[self.position..].chars().next() {
            Some(character) => {
                self.position += character.len_utf8();
                Kind::Stray
            }
            None => Kind::End,
        })
    }
}

/// The message and help for a character that GLSL has no use for.
pub fn explain_stray(character: char) -> (String, String) {
    let (name, replacement) = match character {
        '\u{a0}' | '\u{202f}' => ("a no-break space", "an ordinary space"),
        '\u{2000}'..='\u{200a}' | '\u{3000}' => ("a typographic space", "an ordinary space"),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{ad}' => ("an invisible character", ""),
        '\u{2212}' => ("a typographic minus sign", "`-`"),
        '\u{2010}'..='\u{2015}' => ("a typographic dash", "`-`"),
        '\u{d7}' | '\u{2217}' => ("a multiplication sign", "`*`"),
        '\u{37e}' | '\u{ff1b}' => ("a look-alike of the semicolon", "`;`"),
        '\u{fffd}' => ("text that is not UTF-8", ""),
        '`' => {
            let message = "found a backtick, as of a Markdown fence, outside a comment";
            return (message.into(), "paste only the code, with or without its fence".into());
        }
        '"' | '\'' | '\u{2018}'..='\u{201f}' => {
            return (
                "GLSL has no strings or character literals".into(),
                "remove the quotes; `debugPrintfEXT`, which takes a string, is not supported"
                    .into(),
            );
        }
        _ => {
            let shown = character.escape_debug();
            let message = format!("`{shown}` (U+{:04X}) is not a GLSL character", character as u32);
            return (message, "outside comments, use ASCII letters, digits and operators".into());
        }
    };
    let help = match replacement {
        "" => "delete it".into(),
        _ => format!("replace it with {replacement}"),
    };
    (format!("found {name} (U+{:04X}) outside a comment", character as u32), help)
}

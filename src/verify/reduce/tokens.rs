//! Turns GLSL into a list of tokens, and back into tidy text. Any text is accepted, since the
//! symptom that is being reduced may be a syntax error.

use glsl::syntax::{TokenClass, classify, tokenize};

const INDENT: &str = "    ";

/// Comments are dropped. A whole directive is one token, so that it stays on a line of its own.
pub fn lex(text: &str) -> Vec<String> {
    let (mut tokens, mut source) = (Vec::new(), tokenize(text));
    while let Some(token) = source.next() {
        let mut spelling = token.spelling;
        if spelling.starts_with('#') {
            for part in source.by_ref().take_while(|part| part.spelling != "\n") {
                if part.after_space && spelling != "#" {
                    spelling.push(' ');
                }
                spelling += &part.spelling;
            }
        }
        if spelling != "\n" {
            tokens.push(spelling);
        }
    }
    tokens
}

/// Whether the token is an identifier, a type or a qualifier.
pub fn is_name(token: &str) -> bool {
    matches!(classify(token), TokenClass::Word | TokenClass::SamplerType)
}

pub fn is_sampler_type(token: &str) -> bool {
    classify(token) == TokenClass::SamplerType
}

/// Whether an operand can end with this token, so that an operator after it is a binary one.
pub fn ends_operand(token: &str) -> bool {
    matches!(token, ")" | "]")
        || matches!(
            classify(token),
            TokenClass::Word | TokenClass::SamplerType | TokenClass::Number
        )
}

/// Prints tokens with one statement on each line.
pub fn print<'a>(tokens: impl Iterator<Item = &'a str>) -> String {
    let (mut printer, mut tokens) = (Printer::default(), tokens.peekable());
    while let Some(token) = tokens.next() {
        printer.add(token, tokens.peek().copied());
    }
    printer.end_line();
    printer.text
}

#[derive(Default)]
struct Printer<'a> {
    text: String,
    /// The last token on the line, or `None` if the line is still empty.
    previous: Option<&'a str>,
    /// Whether the last token is a prefix operator.
    after_prefix: bool,
    after_operand: bool,
    parentheses: usize,
    /// For each open brace, the token before it if the brace holds statements. It is `None` for a
    /// list of members, which stays on one line.
    braces: Vec<Option<&'a str>>,
}

impl<'a> Printer<'a> {
    fn add(&mut self, token: &'a str, next: Option<&str>) {
        if token.starts_with('#') {
            self.end_line();
            self.text.extend([token, "\n"]);
            return;
        }
        let opener = self.previous.unwrap_or_default();
        let closed = (token == "}").then(|| self.braces.pop().flatten()).flatten();
        if closed.is_some() && opener != "{" {
            self.end_line();
        }
        self.write(token);
        match token {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            "{" => {
                let holds_statements = matches!(opener, "" | ")" | "else" | "do" | ":");
                self.braces.push(holds_statements.then_some(opener));
            }
            _ => {}
        }
        let ends_line = match token {
            ";" => self.parentheses == 0 && self.braces.last() != Some(&None),
            "{" => self.braces.last() != Some(&None) && next != Some("}"),
            _ => closed.is_some_and(|opener| opener != "do" && next != Some("else")),
        };
        if ends_line {
            self.end_line();
        }
    }

    fn write(&mut self, token: &'a str) {
        let is_increment = matches!(token, "++" | "--");
        match self.previous {
            None => self.text += &INDENT.repeat(self.braces.len().min(16)),
            Some(previous) => {
                let would_fuse = previous.ends_with(['+', '-']) && token.starts_with(['+', '-']);
                let needs_no_space = matches!(token, "," | ";" | ")" | "]" | ".")
                    || matches!(previous, "(" | "[" | ".")
                    || (self.after_operand && (is_increment || token == "["))
                    || (token == "(" && (is_name(previous) || previous == "]"))
                    || (self.after_prefix && !would_fuse);
                if !needs_no_space {
                    self.text.push(' ');
                }
            }
        }
        self.text += token;
        self.after_prefix =
            !self.after_operand && (is_increment || matches!(token, "-" | "+" | "!" | "~"));
        self.after_operand = ends_operand(token) || (is_increment && self.after_operand);
        self.previous = Some(token);
    }

    fn end_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push('\n');
        }
        self.after_operand = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_tidied_and_keeps_its_tokens() {
        let text = "# define  A(x) \\\n x/*\n*/+1 // one\nstruct S{float a;int b;}s;/* é */\
            void main(){for(int i=0;i<2;i++){x[i]=- -1e-3*(a- -b).x;}do{i--;}while(!b);\
            if(a)b=.5;else{}}";
        let printed = print(lex(text).iter().map(String::as_str));
        let lines = [
            "#define A(x) x +1",
            "struct S { float a; int b; } s;",
            "void main() {",
            "    for (int i = 0; i < 2; i++) {",
            "        x[i] = - -1e-3 * (a - -b).x;",
            "    }",
            "    do {",
            "        i--;",
            "    } while (!b);",
            "    if (a) b = .5;",
            "    else { }",
            "}",
        ];
        assert_eq!(printed.lines().collect::<Vec<_>>(), lines);
        assert_eq!(lex(&printed), lex(text));
    }
}

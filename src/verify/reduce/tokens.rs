//! GLSL as a list of tokens, and back as tidy text. It takes anything, since what is reduced may be
//! a syntax error.

/// Longest first.
const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "++", "--", "<=", ">=", "==", "!=", "&&", "||", "^^", "<<", ">>", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];
/// Words that a space parts from a bracket, and that are no operand.
const KEYWORDS: [&str; 8] = ["if", "else", "for", "while", "do", "switch", "case", "return"];
const INDENT: &str = "    ";

/// A directive is one token, up to the end of its line. Comments are dropped.
pub fn lex(text: &str) -> Vec<String> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches('\u{feff}').trim_start());
    while let Some(first) = rest.chars().next() {
        let length = comment_length(rest).unwrap_or_else(|| {
            let length = token_length(rest, first);
            let token = &rest[..length];
            tokens.push(if first == '#' { directive(token) } else { token.to_owned() });
            length
        });
        rest = rest[length..].trim_start();
    }
    tokens
}

fn comment_length(text: &str) -> Option<usize> {
    match text.get(..2)? {
        "//" => Some(text.find(['\n', '\r']).unwrap_or(text.len())),
        "/*" => text[2..].find("*/").map(|end| end + 4),
        _ => None,
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn token_length(text: &str, first: char) -> usize {
    let bytes = text.as_bytes();
    if first == '#' {
        let mut at = 1;
        while at < bytes.len() && !matches!(bytes[at], b'\n' | b'\r') {
            let rest = text.get(at..).unwrap_or_default();
            let continued = ["\\\r\n", "\\\n"].into_iter().find(|it| rest.starts_with(it));
            at += continued.map(str::len).or(comment_length(rest)).unwrap_or(1);
        }
        return at;
    }
    if first.is_ascii_digit() || (first == '.' && bytes.get(1).is_some_and(u8::is_ascii_digit)) {
        let goes_on = |at: &usize| {
            let is_sign = matches!(bytes[*at], b'+' | b'-') && !text.starts_with("0x");
            is_word_character(bytes[*at].into())
                || bytes[*at] == b'.'
                || (is_sign && matches!(bytes[*at - 1], b'e' | b'E'))
        };
        return 1 + (1..bytes.len()).take_while(goes_on).count();
    }
    if is_word_character(first) {
        return text.find(|it| !is_word_character(it)).unwrap_or(text.len());
    }
    OPERATORS.iter().find(|it| text.starts_with(**it)).map_or(first.len_utf8(), |it| it.len())
}

/// On one line, without its comments.
fn directive(text: &str) -> String {
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    let (mut plain, mut rest) = (String::new(), joined.as_str());
    while let Some(first) = rest.chars().next() {
        let comment = comment_length(rest);
        plain.push(if comment.is_some() { ' ' } else { first });
        rest = &rest[comment.unwrap_or(first.len_utf8())..];
    }
    let words: Vec<_> = plain[1..].split_whitespace().collect();
    format!("#{}", words.join(" "))
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && !KEYWORDS.contains(&token)
}

/// Whether an operator after it has two operands.
pub fn ends_operand(token: &str) -> bool {
    let is_number = token.trim_start_matches('.').starts_with(|it: char| it.is_ascii_digit());
    is_name(token) || is_number || matches!(token, ")" | "]")
}

/// A statement on each line.
pub fn print<'a>(tokens: impl Iterator<Item = &'a str>) -> String {
    let (mut printer, mut tokens) = (Printer::default(), tokens.peekable());
    while let Some(token) = tokens.next() {
        printer.add(token, tokens.peek().copied().unwrap_or_default());
    }
    printer.end_line();
    printer.text
}

#[derive(Default)]
struct Printer<'a> {
    text: String,
    /// The last token, unless the line is still empty.
    previous: Option<&'a str>,
    /// The last token is an operator before its only operand.
    after_prefix: bool,
    after_operand: bool,
    parentheses: usize,
    /// For each open brace, the token before it if it holds statements. Members stay on one line.
    braces: Vec<Option<&'a str>>,
}

impl<'a> Printer<'a> {
    fn add(&mut self, token: &'a str, next: &str) {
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
            "{" => self.braces.last() != Some(&None) && next != "}",
            _ => closed.is_some_and(|opener| opener != "do" && next != "else"),
        };
        if ends_line {
            self.end_line();
        }
    }

    fn write(&mut self, token: &'a str) {
        let is_step = matches!(token, "++" | "--");
        match self.previous {
            None => self.text += &INDENT.repeat(self.braces.len().min(16)),
            Some(previous) => {
                let would_fuse = previous.ends_with(['+', '-']) && token.starts_with(['+', '-']);
                let clings = matches!(token, "," | ";" | ")" | "]" | ".")
                    || matches!(previous, "(" | "[" | ".")
                    || (self.after_operand && (is_step || token == "["))
                    || (token == "(" && (is_name(previous) || previous == "]"))
                    || (self.after_prefix && !would_fuse);
                if !clings {
                    self.text.push(' ');
                }
            }
        }
        self.text += token;
        self.after_prefix =
            !self.after_operand && (is_step || matches!(token, "-" | "+" | "!" | "~"));
        self.after_operand = ends_operand(token) || (is_step && self.after_operand);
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

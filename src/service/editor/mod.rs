//! Completion and signature help. Built-ins and keywords come from the compiler's own tables, and
//! the shader's names from its lexer.

mod declarations;
mod help;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use base::source::Stage;
use driver::Targets;
use glsl::syntax::{Token, tokenize};
use glsl::{Prototype, Version, Vocabulary};
use protocol::Program;
use protocol::editor::{Call, Completion, CompletionKind, Signature};

use self::declarations::{Declaration, declarations};

/// What the letters in a built-in's signature stand for.
const GENERIC_TYPES: [(&str, &str); 4] = [
    ("T", "float or any vec"),
    ("I", "int or any ivec"),
    ("U", "uint or any uvec"),
    ("B", "bool or any bvec"),
];

/// What the text is compiled as, unless its own `#version` line says otherwise.
#[derive(Clone, Copy)]
pub struct Language {
    stage: Stage,
    version: Version,
}

impl Language {
    pub fn of(program: &Program, stage: Stage, targets: Targets) -> Self {
        let assumed =
            crate::request(program, targets).map(|it| driver::default_version(&it, stage));
        Self { stage, version: assumed.unwrap_or(Version::DESKTOP_110) }
    }
}

/// The text before the cursor, split into tokens.
struct Prefix<'a> {
    text: &'a str,
    /// The tokens outside directives, without line ends.
    code: Vec<Token>,
    /// The tokens of each directive, from its `#`.
    directives: Vec<Vec<Token>>,
    vocabulary: Vocabulary,
}

impl<'a> Prefix<'a> {
    fn new(Language { stage, version }: Language, text: &'a str) -> Self {
        let profile = if version.es && version.number > 100 { " es" } else { "" };
        let mut header = format!("#version {}{profile}\n", version.number);
        let (mut code, mut directives) = (Vec::new(), Vec::new());
        let tokens: Vec<_> = tokenize(text).collect();
        for line in tokens.split(|token| token.spelling == "\n") {
            let [first, rest @ ..] = line else { continue };
            if first.spelling != "#" {
                code.extend_from_slice(line);
                continue;
            }
            match rest.first().map(|name| name.spelling.as_str()) {
                // A text with several stages has a version for each. The cursor is in the last.
                Some("version") => header = spell(line) + "\n",
                Some("extension") => header += &(spell(line) + "\n"),
                _ => {}
            }
            directives.push(line.to_vec());
        }
        Self { text, code, directives, vocabulary: Vocabulary::new(stage, &header) }
    }
}

/// Joins tokens, with one space wherever the text had blanks or a comment.
fn spell(tokens: &[Token]) -> String {
    let spaced =
        |token: &Token| [if token.after_space { " " } else { "" }, &token.spelling].concat();
    tokens.iter().map(spaced).collect::<String>().trim_start().to_owned()
}

/// The names that can be typed at the end of `text`: the shader's own, and then the language's.
pub fn names(language: Language, text: &str) -> Vec<Completion> {
    let prefix = Prefix::new(language, text);
    let vocabulary = &prefix.vocabulary;
    let built_in = |name: String, kind, detail| {
        let help = help::sentence(&name).to_owned();
        Completion { name, kind, detail, help, is_declared: false }
    };
    let function = |(name, prototypes): (String, Vec<Prototype>)| {
        let detail = parameter_list(&signature(&name, &prototypes[0]));
        built_in(name, CompletionKind::Function, detail)
    };
    let mut names = declared(&prefix, |kind| kind != CompletionKind::Property);
    names.extend(vocabulary.functions().map(function));
    names.extend(
        vocabulary.variables().map(|(name, ty)| built_in(name, CompletionKind::Variable, ty)),
    );
    names
        .extend(vocabulary.types().map(|name| built_in(name, CompletionKind::Type, String::new())));
    names.extend(
        vocabulary.keywords().map(|it| built_in(it, CompletionKind::Keyword, String::new())),
    );
    names
}

/// The members of every struct in `text`. The type before the dot is not worked out.
pub fn members(language: Language, text: &str) -> Vec<Completion> {
    declared(&Prefix::new(language, text), |kind| kind == CompletionKind::Property)
}

/// One completion for each declared name. An inner declaration hides an outer one.
fn declared(prefix: &Prefix, is_wanted: fn(CompletionKind) -> bool) -> Vec<Completion> {
    let mut by_name = BTreeMap::new();
    for Declaration { name, kind, detail, .. } in declarations(prefix) {
        if is_wanted(kind) {
            let help = String::new();
            by_name
                .insert(name.clone(), Completion { name, kind, detail, help, is_declared: true });
        }
    }
    by_name.into_values().collect()
}

/// Describes the innermost call that is open at the end of `text`. Constructors and unknown
/// functions are passed over.
pub fn describe_call(language: Language, text: &str) -> Option<Call> {
    let prefix = Prefix::new(language, text);
    let calls = open_calls(&prefix.code);
    let declarations = if calls.is_empty() { Vec::new() } else { declarations(&prefix) };
    calls.into_iter().find_map(|(name, argument)| {
        let prototypes = prefix.vocabulary.prototypes(&name.spelling);
        let mut signatures =
            Vec::from_iter(prototypes.iter().map(|it| signature(&name.spelling, it)));
        let own = declarations.iter().filter(|declaration| declaration.name == name.spelling);
        for signature in own.filter_map(|declaration| declaration.signature.as_ref()) {
            if !signatures.contains(signature) {
                signatures.push(signature.clone());
            }
        }
        (!signatures.is_empty()).then(|| Call {
            start: text[..name.bytes.start].encode_utf16().count() as u32,
            argument,
            signatures,
            help: call_help(&name.spelling, &prototypes),
        })
    })
}

/// For each parenthesis that is still open in the last statement, from the innermost: the token
/// before it, and the number of commas after it.
fn open_calls(code: &[Token]) -> Vec<(&Token, u32)> {
    let (mut calls, mut depth, mut commas) = (Vec::new(), 0, 0);
    for [before, token] in code.array_windows().rev() {
        match token.spelling.as_str() {
            ";" | "{" | "}" => break,
            ")" => depth += 1,
            "," if depth == 0 => commas += 1,
            "(" if depth > 0 => depth -= 1,
            "(" => calls.push((before, std::mem::take(&mut commas))),
            _ => {}
        }
    }
    calls
}

fn signature(name: &str, Prototype { result, parameters }: &Prototype) -> Signature {
    let mut names = help::parameter_names(name, parameters.len());
    let parameter = |parameter: &glsl::Parameter| {
        let words = [parameter.is_output.then_some("out"), Some(&parameter.ty), names.next()];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    };
    Signature {
        head: format!("{result} {name}"),
        parameters: parameters.iter().map(parameter).collect(),
    }
}

fn parameter_list(signature: &Signature) -> String {
    format!("({})", signature.parameters.join(", "))
}

/// A built-in's sentence, and what the letters in its signatures stand for.
fn call_help(name: &str, prototypes: &[Prototype]) -> String {
    let mentions = |letter: &str| {
        prototypes
            .iter()
            .any(|it| it.result == letter || it.parameters.iter().any(|it| it.ty == letter))
    };
    let letters = GENERIC_TYPES.iter().filter(|(letter, _)| mentions(letter));
    let legend: String =
        letters.map(|(letter, meaning)| format!(" {letter} is {meaning}.")).collect();
    let sentence = if prototypes.is_empty() { "" } else { help::sentence(name) };
    format!("{sentence}{legend}").trim_start().to_owned()
}

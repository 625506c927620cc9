//! Reads NIR text: ours, and Mesa's in its current and its older syntax.
//!
//! The shader computes what the text says and keeps its value numbers. Forms that only Mesa has are
//! written with our instructions. `passes::raise` then prepares it for the pipeline.

mod body;

mod declarations;
mod header;
mod infer;
mod interface;
mod intrinsics;
mod operands;
mod repair;
mod texture;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use base::machine::Interface;
use base::source::cursor::{Cursor, Parsed};
use base::source::{self, Diagnostic, Span, Stage, TextLine, plain_characters};
use base::trace::Origins;
use cranelift_entity::EntitySet;
pub use declarations::{FACE, location};

use super::notation::{STAGES, TYPED_VALUES};
use super::validate::{self, InvalidInst};
use super::{Builder, Shader, Value};

/// One shader in a text that may hold several, and other things between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    pub stage: Stage,
    /// The shader's name. Mesa calls the application's shaders `GLSL<n>`.
    pub name: String,
    /// The bytes from the shader's first line up to the next shader.
    pub bytes: Range<usize>,
}

/// Finds the shaders in a text.
pub fn dumps(text: &str) -> Vec<Dump> {
    let mut dumps: Vec<Dump> = Vec::new();
    // Most texts are GLSL, and this is much quicker than looking at each line.
    if memchr::memmem::find(text.as_bytes(), b"MESA_SHADER_").is_none() {
        return dumps;
    }
    for line in source::lines(text).map(TextLine::trim) {
        let Some(name) = line.text.strip_prefix("shader:") else { continue };
        let Some(stage) = header::stage(Cursor(name.trim_start()).word()) else { continue };
        if let Some(previous) = dumps.last_mut() {
            previous.bytes.end = line.start;
        }
        dumps.push(Dump { stage, name: String::new(), bytes: line.start..text.len() });
    }
    for dump in &mut dumps {
        let mut lines = source::lines(&text[dump.bytes.clone()]).take(16);
        let name = lines.find_map(|line| line.text.trim().strip_prefix("name:"));
        dump.name = name.unwrap_or_default().trim().to_owned();
    }
    dumps
}

/// Reads one shader. `text` is the whole file, and `span` is one of its [`dumps`]. The origin of
/// each instruction is its line.
pub fn read(text: &str, span: Span, origins: &mut Origins) -> Result<Shader, Diagnostic> {
    read_for(None, text, span, origins)
}

/// Like [`read`], for a text of which it may be known whether its chip `has_integers`.
pub fn read_for(
    has_integers: Option<bool>,
    text: &str,
    span: Span,
    origins: &mut Origins,
) -> Result<Shader, Diagnostic> {
    let lines = lines(text, span);
    let opening = lines.first().and_then(|line| line.code.strip_prefix("shader:"));
    let stage = opening.and_then(|name| header::stage(name.trim())).ok_or_else(|| {
        let message = format!("NIR starts with `shader: MESA_SHADER_{}` or the like", STAGES[0]);
        Diagnostic::error(lines.first().map_or(span, |line| line.span), message)
    })?;
    let mut shader = Shader::new(Interface::new(stage, Default::default()));
    let origin = origins.source(lines[0].span);
    let mut reader = Reader {
        builder: Builder::new(&mut shader, origins, origin),
        dialect: Dialect::of(&lines, has_integers),
        header: Default::default(),
        declared: Default::default(),
        function: Default::default(),
        functions: Default::default(),
        numbers: Vec::new(),
        untyped: EntitySet::new(),
    };
    reader.shader(&lines)?;
    let Reader { dialect, numbers, untyped, .. } = reader;
    repair::close_regions(&mut shader, origins);
    repair::check_calls(&shader).and_then(|()| validate::check(&shader)).map_err(
        |InvalidInst { value, problem }| {
            Diagnostic::error(
                origins.span(shader[value].origin),
                format!("this instruction {problem}"),
            )
        },
    )?;
    if dialect == Dialect::Integers {
        infer::settle_types(&mut shader, origins, &untyped);
    }
    interface::complete(&mut shader, dialect);
    repair::renumber(&mut shader, &numbers);
    Ok(shader)
}

/// How to interpret the text's untyped values. The text does not name its driver, so this is
/// inferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    /// Our own text, in which every value has a type.
    Typed,
    /// Mesa's text for r600, or from before lowering. The types must be inferred.
    Integers,
    /// Mesa's text for Lima, in which integers, booleans and offsets are all floats.
    Floats,
}

impl Dialect {
    fn of(lines: &[Line], has_integers: Option<bool>) -> Dialect {
        let header = || lines.iter().take_while(|line| !line.code.starts_with("impl "));
        if header().any(|line| line.code.starts_with(TYPED_VALUES)) {
            return Dialect::Typed;
        }
        let has = |text| lines.iter().any(|line| line.code.contains(text));
        let is_lowered_for_lima = has("load_uniform")
            || (has("store_output") || has("load_input"))
                && header().any(|line| line.code.starts_with("decl_var shader_"));
        let seems_lima =
            || is_lowered_for_lima && !lines.iter().any(|line| values::needs_integers(&line.code));
        if has_integers.map_or_else(seems_lima, |it| !it) {
            Dialect::Floats
        } else {
            Dialect::Integers
        }
    }
}

/// A line that has more than blanks and comments.
struct Line<'a> {
    code: Cow<'a, str>,
    /// The text after `//`.
    comment: Cow<'a, str>,
    span: Span,
}

fn lines(text: &str, span: Span) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for line in source::lines(&text[span.bytes()]).map(TextLine::trim) {
        let (start, whole) = (span.start as usize + line.start, line.text);
        let (code, comment) = whole.split_once("//").unwrap_or((whole, ""));
        let span = Span::new(span.file, start..start + code.trim().len());
        let code = match plain_characters(code.trim()) {
            Cow::Borrowed(code) => without_block_comments(code),
            Cow::Owned(code) => without_block_comments(&code).into_owned().into(),
        };
        let comment = plain_characters(comment);
        if !code.is_empty() {
            lines.push(Line { code, comment, span });
        }
    }
    lines
}

fn without_block_comments(mut code: &str) -> Cow<'_, str> {
    if !code.contains("/*") {
        return code.into();
    }
    let mut kept = String::new();
    while let Some((before, inside)) = code.split_once("/*") {
        kept += before;
        code = inside.split_once("*/").map_or("", |(_, after)| after);
    }
    (kept + code).trim().to_owned().into()
}

struct Reader<'a> {
    builder: Builder<'a>,
    dialect: Dialect,
    header: header::Header,
    declared: declarations::Declared,
    function: body::Function,
    functions: body::Functions,
    /// The number that the text gives each instruction.
    numbers: Vec<(Value, u32)>,
    /// Loads whose type the text does not give.
    untyped: EntitySet<Value>,
}

impl Reader<'_> {
    fn stage(&self) -> Stage {
        self.builder.shader.stage()
    }

    /// Reads up to the end of the last function. What follows belongs to the log around it.
    fn shader(&mut self, lines: &[Line]) -> Result<(), Diagnostic> {
        let mut bodies_left = self.declare_functions(lines)?;
        for line in &lines[1..] {
            let was_inside = self.function.is_open();
            self.builder.origin = self.builder.origins.source(line.span);
            self.line(line).map_err(|message| Diagnostic::error(line.span, message))?;
            if was_inside && !self.function.is_open() {
                self.finish_function()?;
                bodies_left -= 1;
                if bodies_left == 0 {
                    self.finish_interface();
                    return Ok(());
                }
            }
        }
        let missing = if self.function.is_open() { "a closing `}`" } else { "a function's `impl`" };
        let last = lines[lines.len() - 1].span;
        Err(Diagnostic::error(last, format!("the text ends without {missing}")))
    }

    fn line(&mut self, line: &Line) -> Parsed<()> {
        let mut cursor = Cursor(&line.code);
        match cursor.word() {
            "decl_var" => self.declare_variable(cursor),
            _ if self.function.is_open() => self.body_line(line),
            "decl_function" => Ok(()),
            "impl" => self.open_function(cursor),
            _ => match line.code.split_once(':') {
                Some((key, value)) => self.header_line(key.trim(), value.trim()),
                None => Err(Cursor(&line.code).expected("`key: value`, `decl_var` or `impl`")),
            },
        }
    }
}

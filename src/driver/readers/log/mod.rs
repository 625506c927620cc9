//! A driver's debug log: which shaders it holds, and which of them a request means.

mod early_exit;
mod import;
mod prefixes;
mod text;
mod write;

use std::collections::BTreeMap;
use std::ops::Range;

use backend::Targets;
use backend::log::{LogFormat, own_layout};
use base::source::{FileId, Stage, lines, plain_characters};
use base::trace::PassInfo;
pub use early_exit::{crash, glsl_ir};
pub use import::{Author, Imported, import_words, read, read_known};
pub use prefixes::without_prefixes;
pub use write::write;

use super::ReadOptions;
use crate::{Compilation, InputFile, InputKind, Request, Target};

pub const READ_WORDS: PassInfo =
    PassInfo::required("read_words", "Reads machine words that come without their NIR.");

fn format(target: Target, stage: Stage) -> Option<&'static dyn LogFormat> {
    target.backend(stage)?.log_format()
}

/// The log format of one back end of one target.
struct KnownFormat {
    format: &'static dyn LogFormat,
    target: Target,
    /// The stage that is assumed if the log has no NIR to name one: the back end's last.
    stage: Stage,
}

fn formats(targets: Targets) -> impl Iterator<Item = KnownFormat> {
    targets.all().flat_map(|target| {
        target.backends().filter_map(move |backend| {
            let stage = backend.stages().iter().copied().max()?;
            Some(KnownFormat { format: backend.log_format()?, target, stage })
        })
    })
}

pub fn passes(target: Target) -> impl Iterator<Item = PassInfo> {
    let formats = Stage::ALL.into_iter().filter_map(move |stage| format(target, stage));
    formats.flat_map(|format| format.passes().iter().copied().chain([READ_WORDS]))
}

pub struct Log {
    pub target: Target,
    pub author: Author,
    /// The shaders, in the order of the text.
    pub shaders: Vec<LogShader>,
}

/// One compilation of one stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogShader {
    /// Its place in the log, from 1.
    pub number: u32,
    pub stage: Stage,
    /// Mesa names an application's shaders `GLSL<n>`. The name is empty if the log starts after the
    /// NIR.
    pub name: String,
    pub has_nir: bool,
    /// Whether the back end printed anything about it.
    has_code: bool,
    pub bytes: Range<usize>,
    lines_before: u32,
    /// Its place among the shaders of its name and stage, from 1, and how many of those there are.
    variant: (u32, u32),
}

impl LogShader {
    fn new(stage: Stage, name: String, has_nir: bool, bytes: Range<usize>) -> Self {
        Self {
            number: 0,
            stage,
            name,
            has_nir,
            has_code: false,
            bytes,
            lines_before: 0,
            variant: (1, 1),
        }
    }

    /// Gives a title such as `GLSL3 fragment shader, variant 2 of 3`.
    pub fn title(&self) -> String {
        let name = self.name.replace(char::is_control, " ");
        let title = format!("{name:.40} {} shader", self.stage.name());
        match self.variant {
            (_, 1) => title.trim_start().to_owned(),
            (rank, count) if !self.has_nir => format!("{title} {rank} of {count}"),
            (rank, count) => format!("{title}, variant {rank} of {count}"),
        }
    }

    /// Whether the driver made it for its own purposes.
    pub fn is_drivers(&self) -> bool {
        self.has_nir && !self.name.starts_with("GLSL")
    }
}

impl Log {
    /// Returns `None` unless the text holds some back end's output. NIR alone is not a log.
    pub fn of(text: &str, targets: Targets) -> Option<Log> {
        if !has_signature(text, targets) {
            return None;
        }
        let text = &*without_prefixes(text);
        let (target, mut shaders) = find_shaders(text, targets)?;
        shaders.retain(|shader| target.has_stage(shader.stage));
        let mut variants = BTreeMap::<_, u32>::new();
        for (shader, number) in shaders.iter_mut().zip(1..) {
            let rank = variants.entry((shader.stage, shader.name.clone())).or_default();
            *rank += 1;
            (shader.number, shader.variant.0) = (number, *rank);
        }
        shaders.iter_mut().for_each(|it| it.variant.1 = variants[&(it.stage, it.name.clone())]);
        let is_ours = text.contains(own_layout::HEADING) || text.contains(nir::LIKE_MESA);
        let author = if is_ours { Author::Slotscope } else { Author::Mesa };
        (!shaders.is_empty()).then_some(Log { target, author, shaders })
    }

    /// The application's own shaders, or all of them if none is named as such.
    pub fn application_shaders(&self) -> Vec<&LogShader> {
        let is_own = |shader: &LogShader| !shader.is_drivers();
        let has_own = self.shaders.iter().any(is_own);
        self.shaders.iter().filter(|shader| !has_own || is_own(shader)).collect()
    }

    /// The shader with this number. Without one, the last variant of each of the application's stages.
    pub fn chosen(&self, number: Option<u32>) -> Vec<&LogShader> {
        if number.is_some() {
            return self.shaders.iter().filter(|shader| Some(shader.number) == number).collect();
        }
        let own = self.application_shaders();
        let last = |stage| {
            let variants = own.iter().copied().filter(|shader| shader.stage == stage);
            variants.max_by_key(|shader| shader.has_code)
        };
        Stage::ALL.into_iter().filter_map(last).collect()
    }

    /// Lists the shaders with their titles, the application's own first.
    pub fn choices(&self) -> Vec<(&LogShader, String)> {
        let own = self.application_shaders();
        let is_own = |it: &LogShader| own.binary_search_by_key(&it.number, |it| it.number).is_ok();
        let others = self.shaders.iter().filter(|shader| !is_own(shader));
        own.iter().copied().chain(others).map(|shader| (shader, shader.title())).collect()
    }

    /// The nearest geometry shader of the same program, which may read this shader's outputs.
    fn geometry_shader_near(&self, shader: &LogShader) -> Option<&LogShader> {
        let index = shader.number as usize - 1;
        let near = self.shaders.iter().take(index + NEARBY + 1).skip(index.saturating_sub(NEARBY));
        let candidates = near.filter(|it| it.stage == Stage::Geometry && it.name == shader.name);
        candidates.min_by_key(|it| it.number.abs_diff(shader.number))
    }

    /// Imports one shader in a time that does not depend on the length of the log, which is `file`.
    pub fn import_alone(
        &self,
        file: &InputFile,
        shader: &LogShader,
        like: &Request,
    ) -> Compilation {
        let consumer = self
            .geometry_shader_near(shader)
            .filter(|_| shader.stage < Stage::Geometry)
            .unwrap_or(shader);
        let (first, last) =
            if consumer.number < shader.number { (consumer, shader) } else { (shader, consumer) };
        let excerpt = &file.text[first.bytes.start..last.bytes.end];
        let excerpt = InputFile { name: file.name.clone(), text: excerpt.to_owned(), stage: None };
        let cut = |it: &LogShader| LogShader {
            number: it.number - first.number + 1,
            bytes: it.bytes.start - first.bytes.start..it.bytes.end - first.bytes.start,
            ..it.clone()
        };
        let shaders =
            self.shaders[first.number as usize - 1..last.number as usize].iter().map(cut).collect();
        let request = Request {
            log_shader: Some(shader.number - first.number + 1),
            settings: like.settings.clone(),
            ..Request::new(vec![excerpt], self.target)
        };
        import::compile(&request, &Log { shaders, ..*self }, first.lines_before)
    }
}

/// Gallium prints this before a shader's TGSI, whose first line names the stage.
const TGSI: &str = "--TGSI--";
const TGSI_STAGES: [&str; 5] = ["VERT", "TESS_CTRL", "TESS_EVAL", "GEOM", "FRAG"];
/// After this line the driver prints once more the NIR that it has given up on.
const FAILED: &str = "--Failed shader";
/// A shader's consumer is looked for among this many shaders on either side.
const NEARBY: usize = 16;

/// Splits a log at its NIR and TGSI. Without either, it has one shader for each back end.
fn find_shaders(text: &str, targets: Targets) -> Option<(Target, Vec<LogShader>)> {
    let mut dumps = nir::read::dumps(text).into_iter().peekable();
    let is_bare = dumps.peek().is_none() && !text.contains(TGSI);
    if is_bare && text.contains("main") {
        return None;
    }
    let (formats, mut shaders) = (Vec::from_iter(formats(targets)), Vec::<LogShader>::new());
    let (mut target, mut tgsi, mut has_failed) = (None, None, false);
    for (line, lines_before) in lines(text).zip(0..) {
        let (plain, rest) = (plain_characters(line.text.trim()), line.start..text.len());
        let mark = formats
            .iter()
            .find(|it| it.format.is_mark(&plain) && target.is_none_or(|chip| chip == it.target));
        target = target.or(mark.map(|it| it.target));
        let new = if let Some(dump) = dumps.next_if(|it| it.bytes.start < line.next) {
            (!std::mem::take(&mut has_failed))
                .then(|| LogShader::new(dump.stage, dump.name, true, rest))
        } else if let Some(index) = tgsi.and(TGSI_STAGES.iter().position(|it| *it == plain)) {
            // A shader that was translated between the two has both.
            let is_new = shaders.last().is_none_or(|it| it.has_code);
            is_new.then(|| {
                LogShader::new(
                    Stage::ALL[index],
                    "TGSI".into(),
                    false,
                    tgsi.unwrap_or(0)..text.len(),
                )
            })
        } else {
            let stage = mark
                .map(|it| it.stage)
                .filter(|&stage| is_bare && shaders.iter().all(|it| it.stage != stage));
            stage.map(|stage| {
                LogShader::new(
                    stage,
                    String::new(),
                    false,
                    if shaders.is_empty() { 0..text.len() } else { rest },
                )
            })
        };
        if let Some(shader) = new {
            shaders.last_mut().into_iter().for_each(|it| it.bytes.end = shader.bytes.start);
            let start = shader.bytes.start;
            let own_lines = lines(&text[start..]).take_while(|it| start + it.next <= line.start);
            let lines_before = lines_before - own_lines.count() as u32;
            shaders.push(LogShader { lines_before, ..shader });
        }
        shaders.last_mut().into_iter().for_each(|it| it.has_code |= mark.is_some());
        has_failed |= plain.starts_with(FAILED);
        tgsi = if plain.starts_with(TGSI) {
            Some(line.start)
        } else {
            tgsi.filter(|_| mark.is_none() && !TGSI_STAGES.contains(&&*plain))
        };
    }
    Some((target?, shaders))
}

/// A quick test that every log passes, and hardly any GLSL.
fn has_signature(text: &str, targets: Targets) -> bool {
    let mut signatures: Vec<_> = formats(targets).map(|it| it.format.signature()).collect();
    signatures.dedup();
    signatures.iter().any(|it| memchr::memmem::find(text.as_bytes(), it.as_bytes()).is_some())
}

/// Finds a line which shows that the log is from a chip that is no target, and gives the chip's name.
pub fn unsupported_chip(text: &str, targets: Targets) -> Option<(Range<usize>, &'static str)> {
    let formats =
        Vec::from_iter(formats(targets).filter(|it| text.contains(it.format.signature())));
    let mut lines = lines(if formats.is_empty() { "" } else { text }).map(|line| line.trim());
    lines.find_map(|line| {
        Some((line.bytes(), formats.iter().find_map(|it| it.format.unsupported_chip(line.text))?))
    })
}

/// Whether a driver's log was read as `kind` only because its own code is missing or for another chip.
pub fn is_substitute(text: &str, kind: InputKind, targets: Targets) -> bool {
    !matches!(kind, InputKind::Log) && !kind.is_glsl() && is_from_driver(text, targets)
}

/// Whether a text without machine code was printed by a driver, as opposed to being NIR alone.
fn is_from_driver(text: &str, targets: Targets) -> bool {
    text.contains("-- NIR --")
        || crash(text, FileId::from_u32(0)).is_some()
        || Log::of(text, targets).is_some()
}

/// The stages to import. The list is empty if the request is for another chip, whose code must be
/// compiled from the log's NIR.
pub fn stages(text: &str, options: ReadOptions) -> Vec<Stage> {
    if !has_signature(text, options.target.known()) {
        return Vec::new();
    }
    let Some(log) = Log::of(text, options.target.known()) else {
        // Reading it gives the error.
        return Vec::from_iter(
            unsupported_chip(text, options.target.known()).map(|_| Stage::Fragment),
        );
    };
    let can_compile = log.shaders[0].has_nir && options.kind != Some(InputKind::Log);
    if log.target != options.target && can_compile {
        return Vec::new();
    }
    let chosen = Some(log.chosen(options.shader)).filter(|chosen| !chosen.is_empty());
    chosen.unwrap_or_else(|| log.chosen(None)).iter().map(|shader| shader.stage).collect()
}

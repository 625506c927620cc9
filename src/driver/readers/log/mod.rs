//! A driver's debug log: which shaders it holds, and which of them a request means.

mod early_exit;
mod import;
mod text;
mod write;

use std::ops::Range;

use backend::Targets;
use backend::log::{LogFormat, own_layout};
use base::source::{Stage, lines, plain_characters};
use base::trace::PassInfo;
pub use early_exit::{crash, glsl_ir};
pub use import::{Author, Imported, import_words, read};
pub use write::write;

use super::ReadOptions;
use crate::{InputKind, Target};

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
}

impl Log {
    /// Returns `None` unless the text holds some back end's output. NIR alone is not a log.
    pub fn of(text: &str, targets: Targets) -> Option<Log> {
        let has = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
        let mut signatures: Vec<_> = formats(targets).map(|it| it.format.signature()).collect();
        signatures.dedup();
        if !signatures.into_iter().any(has) {
            return None;
        }
        let logged = |dump: nir::read::Dump| LogShader {
            number: 0,
            stage: dump.stage,
            name: dump.name,
            has_nir: true,
            has_code: false,
            bytes: dump.bytes,
        };
        let mut shaders: Vec<_> = nir::read::dumps(text).into_iter().map(logged).collect();
        let lacks_nir = shaders.is_empty();
        if lacks_nir && text.contains("main") {
            return None;
        }
        let mut target = None;
        for (start, chip, stage) in marks(text, targets) {
            if *target.get_or_insert(chip) != chip {
                continue;
            }
            if lacks_nir && shaders.iter().all(|earlier| earlier.stage != stage) {
                let bytes = if shaders.is_empty() { 0 } else { start }..text.len();
                shaders.iter_mut().for_each(|it| it.bytes.end = it.bytes.end.min(start));
                let name = String::new();
                shaders.push(LogShader {
                    number: 0,
                    stage,
                    name,
                    has_nir: false,
                    has_code: true,
                    bytes,
                });
            }
            let following = shaders.partition_point(|shader| shader.bytes.start <= start);
            if let Some(shader) = shaders[..following].last_mut() {
                shader.has_code = true;
            }
        }
        let target = target?;
        shaders.retain(|shader| target.has_stage(shader.stage));
        shaders.iter_mut().zip(1..).for_each(|(shader, number)| shader.number = number);
        let is_ours = has(own_layout::HEADING) || has(nir::LIKE_MESA);
        let author = if is_ours { Author::Slotscope } else { Author::Mesa };
        (!shaders.is_empty()).then_some(Log { target, author, shaders })
    }

    /// The application's own shaders, or all of them if none is named as such.
    pub fn application_shaders(&self) -> Vec<&LogShader> {
        let is_own = |shader: &LogShader| shader.name.starts_with("GLSL");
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

    /// Lists the shaders with their [`Log::title`]s, the application's own first.
    pub fn choices(&self) -> Vec<(&LogShader, String)> {
        let own = self.application_shaders();
        let is_own = |it: &LogShader| own.binary_search_by_key(&it.number, |it| it.number).is_ok();
        let others = self.shaders.iter().filter(|shader| !is_own(shader));
        own.iter().copied().chain(others).map(|shader| (shader, self.title(shader))).collect()
    }

    /// Gives a title such as `GLSL3 fragment shader, variant 2 of 3`.
    pub fn title(&self, shader: &LogShader) -> String {
        let is_variant = |it: &&LogShader| (it.stage, &it.name) == (shader.stage, &shader.name);
        let variants = self.shaders.iter().filter(is_variant);
        let rank = variants.clone().filter(|it| it.number <= shader.number).count();
        let name = shader.name.replace(char::is_control, " ");
        let title = format!("{name:.40} {} shader", shader.stage.name());
        match variants.count() {
            1 => title.trim_start().to_owned(),
            count => format!("{title}, variant {rank} of {count}"),
        }
    }
}

/// Finds each line that only one back end prints, and gives its offset with that back end's target
/// and stage.
fn marks(text: &str, targets: Targets) -> impl Iterator<Item = (usize, Target, Stage)> {
    let formats: Vec<_> = formats(targets).collect();
    lines(text).filter_map(move |line| {
        let plain = plain_characters(line.text.trim());
        let found = formats.iter().find(|it| it.format.is_mark(&plain))?;
        Some((line.start, found.target, found.stage))
    })
}

/// The stages to import. The list is empty if the request is for another chip, whose code must be
/// compiled from the log's NIR.
pub fn stages(text: &str, options: ReadOptions) -> Vec<Stage> {
    let Some(log) = Log::of(text, options.target.known()) else { return Vec::new() };
    let can_compile = log.shaders[0].has_nir && options.kind != Some(InputKind::Log);
    if log.target != options.target && can_compile {
        return Vec::new();
    }
    let chosen = Some(log.chosen(options.shader)).filter(|chosen| !chosen.is_empty());
    chosen.unwrap_or_else(|| log.chosen(None)).iter().map(|shader| shader.stage).collect()
}

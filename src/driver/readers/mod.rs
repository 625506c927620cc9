//! The kinds of text, other than GLSL, that can enter the compiler, and how each is recognised.

pub mod hex;
pub mod log;
#[cfg(test)]
mod tests;
mod tint;

use super::{CompiledStage, InputKind, Target};
use crate::backend::{Code, metal, r600};
use crate::nir::read::Dump;
use crate::nir::{self, Shader, passes};
use crate::source::{Diagnostic, Failure, FileId, IS_STARTER, Sources, Span, Stage, limits};
use crate::trace::{Pass, PassInfo, Runner};

/// How far a reader has taken one stage.
pub enum Entry {
    /// It goes through the shared passes and then its back end.
    Nir(Box<Shader>),
    /// The text was a back end's own IR, and the back end has finished it.
    Code(Stage, Box<dyn Code>),
    /// The text held the machine code itself.
    Imported(Box<CompiledStage>),
}

/// What a request says about one text.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// No other kind is tried.
    pub kind: Option<InputKind>,
    pub target: Target,
    /// The number of one of a log's shaders.
    pub shader: Option<u32>,
    /// For a text that does not name its stage.
    pub stage: Option<Stage>,
}

type Read = fn(&Sources, FileId, Wanted, &mut Runner) -> Result<Vec<Entry>, Failure>;

pub struct Reader {
    pub kind: InputKind,
    /// The stages that a text holds; none if it is not of this kind.
    pub stages: fn(&str, Wanted) -> Vec<Stage>,
    /// It sets the runner's stage, and records what it reads as a pass.
    pub read: Read,
}

const READERS: &[Reader] = &[
    Reader { kind: InputKind::Log, stages: log::stages, read: log::read },
    Reader {
        kind: InputKind::Sfn,
        stages: |text, _| Vec::from_iter(r600::sfn_stage(text)),
        read: read_sfn,
    },
    Reader {
        kind: InputKind::Nir,
        stages: |text, wanted| chosen_dumps(text, wanted).iter().map(|it| it.stage).collect(),
        read: read_nir,
    },
    Reader { kind: InputKind::TintIr, stages: |text, _| metal::stages_in(text), read: tint::read },
    Reader { kind: InputKind::Hex, stages: hex::stages, read: hex::read },
];

/// The reader for a text, and the stages in it. With a `kind`, no other is tried.
pub fn recognise(text: &str, kind: Option<InputKind>) -> Option<(&'static Reader, Vec<Stage>)> {
    recognise_for(text, Wanted { kind, target: Target::Nir, shader: None, stage: None })
}

pub fn recognise_for(text: &str, wanted: Wanted) -> Option<(&'static Reader, Vec<Stage>)> {
    if IS_STARTER {
        return None;
    }
    let readers = READERS.iter().filter(|_| text.len() <= limits::SOURCE_BYTES);
    let readers = readers.filter(|reader| wanted.kind.is_none_or(|kind| kind == reader.kind));
    readers.map(|reader| (reader, (reader.stages)(text, wanted))).find(|it| !it.1.is_empty())
}

fn read_sfn(
    sources: &Sources,
    file: FileId,
    Wanted { target, .. }: Wanted,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let text = &sources[file].text;
    let backend = match target {
        Target::Evergreen => &r600::EVERGREEN,
        Target::Cayman => &r600::CAYMAN,
        _ => {
            let error =
                Diagnostic::error(Span::new(file, 0..0), "sfn is the IR of Evergreen and Cayman");
            return Err(error.with_help("choose one of those as the target").into());
        }
    };
    runner.stage = r600::sfn_stage(text).unwrap_or(runner.stage);
    Ok(vec![Entry::Code(runner.stage, backend.compile_text(text, sources.whole(file), runner)?)])
}

const READ_NIR: PassInfo = PassInfo::required("read_nir", "Reads NIR text as it is written.");

/// One for each stage: in a driver's log, the last variant of the application's shader.
fn chosen_dumps(text: &str, wanted: Wanted) -> Vec<Dump> {
    let dumps = nir::read::dumps(text);
    if let Some(dump) = wanted.shader.and_then(|it| dumps.get(it.checked_sub(1)? as usize)) {
        return vec![dump.clone()];
    }
    let is_log = dumps.iter().any(|dump| dump.name.starts_with("GLSL"));
    let wanted = || dumps.iter().filter(|dump| !is_log || dump.name.starts_with("GLSL"));
    Stage::ALL
        .into_iter()
        .filter_map(|stage| wanted().rfind(|it| it.stage == stage).cloned())
        .collect()
}

/// What takes text to the form in which GLSL enters the pipeline.
fn raising_passes(target: Target) -> impl Iterator<Item = &'static Pass<Shader>> {
    let expansion = (!target.has_local_memory()).then_some(&passes::EXPAND_R600_OPERATIONS);
    [&passes::LOWER_RETURNS, &passes::INLINE, &passes::REMOVE_VIEWPORT, &passes::RESTORE_TYPES]
        .into_iter()
        .chain(expansion)
        .chain([&passes::REGISTERS_TO_VARIABLES, &passes::GATHER_IO])
}

pub fn passes(target: Target) -> impl Iterator<Item = PassInfo> {
    [READ_NIR]
        .into_iter()
        .chain(raising_passes(target).map(|pass| pass.info))
        .chain(tint::passes(target))
        .chain(log::passes(target))
}

fn read_nir(
    sources: &Sources,
    file: FileId,
    wanted: Wanted,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let (text, target) = (&sources[file].text, wanted.target);
    let not_mesas = log::Log::of(text).filter(|_| wanted.kind.is_none() && target != Target::Nir);
    let warnings = not_mesas.map(|log| other_chip(file, log.target, target)).into_iter();
    let is_ours = |crash: Diagnostic| {
        crash.with_help("the log has no machine code, so what follows its NIR here is Slotscope's")
    };
    runner.context.diagnostics.extend(warnings.chain(log::crash(text, file).map(is_ours)));
    let read = |dump: Dump| {
        runner.stage = dump.stage;
        let span = Span::new(file, dump.bytes);
        let mut shader = runner.translate(READ_NIR, |context| {
            Ok(nir::read::read(text, span, &mut context.origins)?)
        })?;
        for pass in raising_passes(target) {
            runner.run(&mut shader, pass)?;
        }
        let lowered = shader.iter().find(|(_, inst)| inst.op.needs_local_memory());
        match lowered.map(|(_, inst)| inst.origin) {
            Some(origin) if !target.has_local_memory() => {
                Err(lacks_local_memory(runner.context.origins.span(origin), target).into())
            }
            _ => Ok(Entry::Nir(Box::new(shader))),
        }
    };
    chosen_dumps(text, wanted).into_iter().map(read).collect()
}

fn other_chip(file: FileId, logged: Target, target: Target) -> Diagnostic {
    let (logged, name, target) = (logged.title(), logged.name(), target.title());
    let message = format!("this log is from {logged}, so the code for {target} is Slotscope's");
    Diagnostic::warning(Span::new(file, 0..0), message)
        .with_help(format!("choose the target {name} for the log's own code"))
}

fn lacks_local_memory(span: Option<Span>, target: Target) -> Diagnostic {
    Diagnostic::error(
        span,
        format!("{} has no local memory to pass vertices through", target.title()),
    )
    .with_help("this NIR is lowered for tessellation on Evergreen or Cayman; choose one of those")
}

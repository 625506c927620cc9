//! The kinds of text, other than GLSL, that can enter the compiler, and how each is recognised.

pub mod hex;
pub mod log;

use backend::{Backend, Code, IrLanguage, IrReader, Targets};
use base::source::{Diagnostic, Failure, FileId, Sources, Span, Stage, limits};
use base::trace::{Pass, PassInfo, Runner};
use nir::read::Dump;
use nir::{Shader, passes};

use super::{CompiledStage, InputKind, Target};

/// One stage as a reader delivers it, which decides where it enters the pipeline.
pub enum Entry {
    /// NIR, which goes through the shared passes and then its back end.
    Nir(Box<Shader>),
    /// The text was a back end's own IR, and the back end has finished it.
    Code(Stage, Box<dyn Code>),
    /// The text held the machine code itself.
    Imported(Box<CompiledStage>),
}

/// What a request says about one text.
#[derive(Clone, Copy)]
pub struct ReadOptions {
    /// If set, no other kind is tried.
    pub kind: Option<InputKind>,
    pub target: Target,
    /// If set, only the shader with this number is taken from a log.
    pub shader: Option<u32>,
    /// The stage to assume for a text that does not name its own.
    pub stage: Option<Stage>,
}

/// Detects the kind and the stages of a text that is not GLSL. If `kind` is given, no other is
/// tried.
pub fn recognise(
    text: &str,
    kind: Option<InputKind>,
    targets: Targets,
) -> Option<(InputKind, Vec<Stage>)> {
    let options = ReadOptions { kind, target: targets.nir(), shader: None, stage: None };
    recognise_for(&log::without_prefixes(text), options)
}

/// `text` must be [without prefixes](log::without_prefixes).
pub fn recognise_for(text: &str, options: ReadOptions) -> Option<(InputKind, Vec<Stage>)> {
    if text.len() > limits::LOG_BYTES {
        return None;
    }
    let attempt = |kind: InputKind, stages: &dyn Fn() -> Vec<Stage>| {
        let is_too_long = kind != InputKind::Log && text.len() > limits::SOURCE_BYTES;
        if is_too_long || options.kind.is_some_and(|only| only != kind) {
            return None;
        }
        let stages = stages();
        (!stages.is_empty()).then_some((kind, stages))
    };
    let as_ir =
        |reader: &dyn IrReader| attempt(InputKind::Ir(reader.language()), &|| reader.stages(text));
    let nir_stages = || chosen_dumps(text, options).iter().map(|dump| dump.stage).collect();
    // A log also holds NIR and a back end's IR, so it is tried first.
    attempt(InputKind::Log, &|| log::stages(text, options))
        .or_else(|| options.target.known().ir_readers().into_iter().find_map(as_ir))
        .or_else(|| attempt(InputKind::Nir, &nir_stages))
        .or_else(|| attempt(InputKind::Hex, &|| hex::stages(text, options)))
}

/// Reads a text that was recognised as of `kind`. It sets the runner's stage, and records what it
/// reads as a pass.
pub fn read(
    kind: InputKind,
    sources: &Sources,
    file: FileId,
    options: ReadOptions,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    match kind {
        InputKind::Log => log::read(sources, file, options, runner),
        InputKind::Ir(language) => read_ir(language, sources, file, options.target, runner),
        InputKind::Nir => read_nir(sources, file, options, runner),
        InputKind::Hex => hex::read(sources, file, options, runner),
        _ => Err(Failure::internal("GLSL is read by the front end")),
    }
}

fn own_reader(target: Target, language: &IrLanguage) -> Option<&'static dyn IrReader> {
    target.backends().filter_map(Backend::ir_reader).find(|reader| reader.language() == language)
}

fn read_ir(
    language: &IrLanguage,
    sources: &Sources,
    file: FileId,
    target: Target,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    if let Some(reader) = own_reader(target, language) {
        let compiled = reader.compile(sources, file, runner)?.into_iter();
        return Ok(compiled.map(|(stage, code)| Entry::Code(stage, code)).collect());
    }
    let reader = target.known().all().find_map(|other| own_reader(other, language));
    let reader = reader.ok_or_else(|| Failure::internal("no back end reads this IR"))?;
    let shaders = reader.to_nir(sources, file, runner)?.into_iter();
    Ok(shaders.map(|shader| Entry::Nir(Box::new(shader))).collect())
}

fn ir_passes(target: Target) -> impl Iterator<Item = PassInfo> {
    let passes = move |reader: &dyn IrReader| match own_reader(target, reader.language()) {
        Some(own) => own.compile_passes(),
        None => reader.to_nir_passes(),
    };
    target.known().ir_readers().into_iter().flat_map(passes).copied()
}

const READ_NIR: PassInfo = PassInfo::required("read_nir", "Reads NIR text as it is written.");

/// Chooses one NIR dump for each stage. In a driver's log, that is the last variant of the
/// application's shader.
fn chosen_dumps(text: &str, options: ReadOptions) -> Vec<Dump> {
    let dumps = nir::read::dumps(text);
    if let Some(dump) = options.shader.and_then(|it| dumps.get(it.checked_sub(1)? as usize)) {
        return vec![dump.clone()];
    }
    let is_log = dumps.iter().any(|dump| dump.name.starts_with("GLSL"));
    let candidates = || dumps.iter().filter(|dump| !is_log || dump.name.starts_with("GLSL"));
    Stage::ALL
        .into_iter()
        .filter_map(|stage| candidates().rfind(|it| it.stage == stage).cloned())
        .collect()
}

/// The passes that raise lowered NIR to the form in which GLSL enters the pipeline.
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
        .chain(ir_passes(target))
        .chain(log::passes(target))
}

fn read_nir(
    sources: &Sources,
    file: FileId,
    options: ReadOptions,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let (text, target) = (&sources[file].text, options.target);
    if options.kind.is_none()
        && !target.stops_at_nir()
        && let Some(log) = log::Log::of(text, target.known())
    {
        runner.context.diagnostics.push(other_chip(file, log.target, target));
    }
    let count = nir::read::dumps(text).len() as u32;
    if let Some(number) = options.shader.filter(|it| !(1..=count).contains(it)) {
        let message = format!("there is no shader {number}: this text has {count}");
        return Err(Diagnostic::error(Span::new(file, 0..0), message).into());
    }
    if let Some(crash) = log::crash(text, file) {
        let help = "the log has no machine code, so what follows its NIR here is Slotscope's";
        runner.context.diagnostics.push(crash.with_help(help));
    }
    let read = |dump: Dump| {
        runner.stage = dump.stage;
        let span = Span::new(file, dump.bytes);
        let mut shader = runner.translate(READ_NIR, |context| {
            let mut shader = nir::read::read(text, span, &mut context.origins)?;
            // The text is compiled without its other stage, so a varying that it scales by w is an
            // ordinary value.
            shader.interface.times_w.clear();
            Ok(shader)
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
    chosen_dumps(text, options).into_iter().map(read).collect()
}

fn other_chip(file: FileId, logged: Target, target: Target) -> Diagnostic {
    let (logged, name, target) = (logged.title(), logged.name(), target.title());
    let message = format!("this log is from {logged}, so the code for {target} is Slotscope's");
    Diagnostic::warning(Span::new(file, 0..0), message)
        .with_help(format!("choose the target {name} for the log's own code"))
}

fn lacks_local_memory(span: Option<Span>, target: Target) -> Diagnostic {
    let chips = target.known().all().filter(|it| !it.stops_at_nir() && it.has_local_memory());
    let titles = chips.map(Target::title).collect::<Vec<_>>().join(" or ");
    Diagnostic::error(
        span,
        format!("{} has no local memory to pass vertices through", target.title()),
    )
    .with_help(format!("this NIR is lowered for tessellation on {titles}; choose one of those"))
}

//! Builds a compiled stage from a log, using as much of the log as there is.

use std::collections::BTreeMap;

use backend::flow::Sink;
use backend::log::{self, Line, LoggedPass, LoggedShader, Sections, own_layout};
use backend::{Backend, Code, ImportedWords};
use base::machine::Interface;
use base::source::{Diagnostic, Failure, FileId, Sources, Span, Stage};
use base::trace::Runner;
use nir::{Shader, Value};
use view::{IntoTree, OriginId, Sort};

use super::text::LoggedListing;
use super::{Log, LogShader, READ_WORDS, crash, format, unsupported_chip, without_prefixes};
use crate::readers::{Entry, READ_NIR, ReadOptions};
use crate::{Compilation, CompiledStage, DetectedInput, InputFile, InputKind, Product, Request};

/// A stage gets at most this many warnings of each kind. Random words would give thousands.
const MAX_WARNINGS: usize = 16;
const NO_NIR: &str = "there is no NIR to say what the words should compute";
const FROM_TGSI: &str = "it was compiled from TGSI, which Slotscope does not run";

/// The compiler that made some imported words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Mesa,
    Slotscope,
    /// The words came as bare hex.
    Unknown,
}

impl Author {
    pub fn label(self) -> &'static str {
        ["Mesa's code", "Slotscope's logged code", "Pasted code"][self as usize]
    }
}

/// What is known of a stage whose code was read rather than compiled.
#[derive(Clone)]
pub struct Imported {
    pub author: Author,
    /// Says which shader of the log this is.
    pub title: String,
    pub nir: Option<Shader>,
    /// The NIR value that each operation computes or stores, by its instruction's address and its
    /// column in the grid.
    pub values: BTreeMap<(u32, u8), Value>,
    /// Whether the log says which node of its IR each operation came from.
    pub has_links: bool,
    /// Whether the log holds all of the stage's words.
    pub is_whole: bool,
    /// If the words cannot be checked against NIR, this says why.
    pub why_unrunnable: Option<&'static str>,
    /// Whether the assembly beside the hex says something else, which is an error.
    pub has_wrong_text: bool,
    /// The failures that the driver itself reports.
    pub complaints: Vec<String>,
    /// Whether the log has NIR for the stage that could not be read.
    pub is_partly_unread: bool,
    /// The parts of the log that are enough to import this stage again. That import gives the same
    /// origins, counted from `first_origin`.
    pub needed: Vec<Span>,
    pub first_origin: OriginId,
}

impl Imported {
    /// The log, cut down to the parts that concern this stage.
    pub fn trimmed(&self, sources: &Sources) -> String {
        self.needed.iter().flat_map(|&span| [sources.text(span), "\n"]).collect()
    }
}

pub fn read(
    sources: &Sources,
    file: FileId,
    options: ReadOptions,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let (text, targets) = (&sources[file].text, options.target.known());
    match Log::of(text, targets) {
        Some(log) => read_known(&log, sources, file, options, runner),
        None => {
            let (line, chips) = unsupported_chip(text, targets)
                .ok_or_else(|| Failure::internal("the text is no log"))?;
            let error = Diagnostic::error(
                Span::new(file, line),
                format!("this log is from another chip: {chips} are not targets"),
            );
            Err(error.with_help("to have Slotscope compile the log's NIR, read it as NIR").into())
        }
    }
}

/// Compiles a request whose only file is this `log`, which is cut from a file after some lines.
pub fn compile(request: &Request, log: &Log, lines_before: u32) -> Compilation {
    let InputFile { name, text, .. } = &request.files[0];
    let mut sources = Sources::default();
    let file = sources.add(name, without_prefixes(text));
    sources.set_lines_before(file, lines_before);
    let stages = Vec::from_iter(log.chosen(request.log_shader).iter().map(|it| it.stage));
    let detected = vec![DetectedInput { kind: InputKind::Log, stages }];
    Compilation::of_log(request, (sources, detected), file, log)
}

/// Like [`read`], for a file that has been found to hold this `log`.
pub fn read_known(
    log: &Log,
    sources: &Sources,
    file: FileId,
    options: ReadOptions,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let (text, start) = (&sources[file].text, Span::new(file, 0..0));
    if log.target != options.target {
        let error = Diagnostic::error(start, format!("this log is from {}", log.target.title()));
        return Err(error.with_help(format!("choose the target {}", log.target.name())).into());
    }
    let chosen = log.chosen(options.shader);
    if chosen.is_empty() {
        let message = format!("the shaders of this log are numbered 1 to {}", log.shaders.len());
        return Err(Diagnostic::error(start, message).into());
    }
    let importer = Importer { text, file, log };
    let stages = chosen.into_iter().map(|shader| importer.import(shader, runner));
    let entries = stages.map(|stage| Ok(Entry::Imported(Box::new(stage?)))).collect();
    runner.context.diagnostics.extend(crash(text, file));
    entries
}

struct Importer<'a> {
    text: &'a str,
    file: FileId,
    log: &'a Log,
}

impl Importer<'_> {
    fn lines(&self, shader: &LogShader) -> Vec<Line<'_>> {
        log::lines(self.text, Span::new(self.file, shader.bytes.clone()))
    }

    fn import(&self, shader: &LogShader, runner: &mut Runner) -> Result<CompiledStage, Failure> {
        let (target, stage) = (self.log.target, shader.stage);
        let pair = format(target, stage).zip(target.backend(stage));
        let (format, backend) =
            pair.ok_or_else(|| Failure::internal("the stage has no back end"))?;
        runner.stage = stage;
        let first_origin = runner.context.origins.synthetic().id();
        let (lines, nir) = (self.lines(shader), self.nir(shader, backend, runner)?);
        let bare = || Interface::new(stage, Default::default());
        let interface = nir.as_ref().map_or_else(bare, |nir| nir.interface.clone());
        let consumer = self.consumer(shader, &interface).map_or_else(Vec::new, |it| self.lines(it));
        let logged = LoggedShader {
            lines: &lines,
            nir: nir.as_ref(),
            interface: &interface,
            consumer: &consumer,
        };
        let mut found = format.read(&logged, &mut runner.context.origins);
        [nir_lines(&lines), nir_lines(&consumer)].into_iter().for_each(|it| found.keep(it));
        let is_like_mesa = lines.iter().any(|line| line.text.starts_with(nir::LIKE_MESA));
        if self.log.author == Author::Slotscope && !is_like_mesa {
            use_own_layout(&lines, &mut found);
        }
        let mut complaints = Vec::new();
        for (line, complaint) in lines
            .iter()
            .filter_map(|line| Some((line, format.complaint(&line.text)?)))
            .take(MAX_WARNINGS)
        {
            found.needed.push(line.span);
            found
                .diagnostics
                .push(Diagnostic::warning(line.span, format!("the driver says: {complaint}")));
            complaints.push(complaint.to_owned());
        }
        if shader.name == "TGSI" {
            let is_before_code = |line: &&Line| !format.is_mark(&line.text);
            found.keep(&lines[..lines.iter().take_while(is_before_code).count()]);
        }
        found.needed = with_closing_rules(&lines, std::mem::take(&mut found.needed));
        for LoggedPass { info, listing, program } in std::mem::take(&mut found.listings) {
            runner.translate(info, |_| Ok(LoggedListing::new(listing, stage).running(program)))?;
        }
        if !found.is_whole && !found.diagnostics.iter().any(Diagnostic::is_error) {
            let end = lines.last().map(|line| line.span);
            runner.context.diagnostics.push(cut_off(end, stage, found.dwords.is_empty()));
        }
        let why_unrunnable = match (&nir, found.is_whole) {
            (_, false) => Some("the log lacks some or all of its machine words"),
            (None, _) if shader.name == "TGSI" => Some(FROM_TGSI),
            (None, _) => Some(NO_NIR),
            _ => found.lack,
        };
        let (author, title) = (self.log.author, shader.title());
        let is_partly_unread = shader.has_nir && nir.is_none();
        let imported = Imported {
            author,
            title,
            nir,
            is_partly_unread,
            complaints,
            why_unrunnable,
            first_origin,
            ..Imported::default()
        };
        import_words(backend, interface, found, imported, runner)
    }

    /// The words are still worth showing if the NIR cannot be read.
    fn nir(
        &self,
        shader: &LogShader,
        backend: &dyn Backend,
        runner: &mut Runner,
    ) -> Result<Option<Shader>, Failure> {
        if !shader.has_nir {
            return Ok(None);
        }
        // A driver that gives up prints the NIR a second time.
        let (start, text) = (shader.bytes.start, &self.text[shader.bytes.clone()]);
        let span =
            Span::new(self.file, start..start + text.find(super::FAILED).unwrap_or(text.len()));
        match nir::read::read_for(
            Some(backend.exact_integers().is_none()),
            self.text,
            span,
            &mut runner.context.origins,
        ) {
            Ok(nir) => runner.translate(READ_NIR, |_| Ok(nir)).map(Some),
            Err(Diagnostic { span, message, .. }) => {
                let message = format!("this NIR cannot be read: {message}");
                runner.context.diagnostics.push(Diagnostic::warning(span, message));
                Ok(None)
            }
        }
    }

    /// The geometry shader that reads this stage's outputs, and so decides their places.
    fn consumer(&self, shader: &LogShader, interface: &Interface) -> Option<&LogShader> {
        interface.next_stage.filter(|&next| next == Stage::Geometry)?;
        self.log.geometry_shader_near(shader)
    }
}

impl Default for Imported {
    fn default() -> Self {
        Self {
            author: Author::Unknown,
            title: String::new(),
            nir: None,
            values: BTreeMap::new(),
            has_links: false,
            is_whole: true,
            why_unrunnable: Some(NO_NIR),
            is_partly_unread: false,
            has_wrong_text: false,
            complaints: Vec::new(),
            needed: Vec::new(),
            first_origin: 0,
        }
    }
}

/// The lines of the NIR, which end at the brace that closes the last function.
fn nir_lines<'a, 'b>(lines: &'a [Line<'b>]) -> &'a [Line<'b>] {
    let last_block = lines.iter().rposition(|line| line.text.starts_with("block b"));
    let closing =
        last_block.and_then(|at| Some(at + lines[at..].iter().position(|it| it.text == "}")?));
    closing.map_or(lines, |at| &lines[..=at])
}

/// Extends each span over the rule of dashes or equals signs that ends it, then sorts the spans and
/// merges those that overlap.
fn with_closing_rules(lines: &[Line], mut spans: Vec<Span>) -> Vec<Span> {
    for span in &mut spans {
        let next = lines.partition_point(|line| line.span.start < span.end);
        let rule =
            lines.get(next).filter(|line| next > 0 && (line.is_rule(b'-') || line.is_rule(b'=')));
        span.end = rule.map_or(span.end, |rule| rule.span.end);
    }
    spans.order_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    spans
}

fn use_own_layout(lines: &[Line], found: &mut Sections) {
    let section = own_layout::find(lines);
    found.keep(section);
    found.unread_outputs.clear();
    match own_layout::read(section) {
        Some(layout) => found.layout = layout,
        None => found.lack = Some("the log lacks the layout of its data"),
    }
}

fn cut_off(end: Option<Span>, stage: Stage, has_no_words: bool) -> Diagnostic {
    let what = if has_no_words { "no machine code" } else { "only part of the machine code" };
    Diagnostic::warning(end, format!("the log has {what} for this {} shader", stage.name()))
        .with_help("it is shown as far as it goes; to check it, paste all of the log")
}

/// Loads the words that were `found`, and warns of the faults that can be seen without running
/// them.
pub fn import_words(
    backend: &dyn Backend,
    mut interface: Interface,
    found: Sections,
    imported: Imported,
    runner: &mut Runner,
) -> Result<CompiledStage, Failure> {
    let Sections { dwords, layout, links, word_lines, needed, mut diagnostics, .. } = found;
    let has_wrong_text = diagnostics.iter().any(Diagnostic::is_error);
    diagnostics.order_by_key(|it| !it.is_error());
    runner.context.diagnostics.extend(diagnostics.into_iter().take(2 * MAX_WARNINGS));
    let stage = interface.stage;
    interface.outputs.retain(|port| !found.unread_outputs.contains(&port.location));
    let line_of = |at: u32| word_lines.range(..=at).next_back().map(|(_, &span)| span);
    let (origins, mut line_origins) = (&mut runner.context.origins, BTreeMap::new());
    let mut origin = |at, column| {
        let line = *line_origins.entry(at).or_insert_with(|| match line_of(at) {
            Some(span) => origins.source(span),
            None => origins.synthetic(),
        });
        match links.get(&(at, column)) {
            Some(link) => origins.merge(link.origin, line),
            None => origins.made_from(line),
        }
    };
    let code = (!dwords.is_empty())
        .then(|| backend.load(ImportedWords { dwords, layout, interface }, &mut origin))
        .transpose()
        .map_err(|why| {
            Diagnostic::error(line_of(0), format!("these words are no program: {why}"))
        })?;
    if let Some(code) = code.as_deref() {
        if found.is_whole {
            runner.context.diagnostics.extend(warnings(backend, code, &imported, &line_of));
        }
        if runner.records.iter().all(|record| record.stage != stage) {
            runner.translate(READ_WORDS, |_| Ok(LoggedListing::new(code.assembly(), stage)))?;
        }
    }
    let has_links = !links.is_empty();
    let values = links.into_iter().filter_map(|(site, link)| Some((site, link.value?))).into_map();
    let imported = Some(Imported {
        values,
        has_links,
        has_wrong_text,
        is_whole: found.is_whole,
        needed,
        ..imported
    });
    Ok(CompiledStage {
        stage,
        product: code.map(Product::Code),
        succeeded: true,
        imported,
        unpatched: None,
    })
}

fn warnings(
    backend: &dyn Backend,
    code: &dyn Code,
    imported: &Imported,
    line_of: &dyn Fn(u32) -> Option<Span>,
) -> Vec<Diagnostic> {
    let Some(flow) = code.flow() else { return Vec::new() };
    let title = |at| {
        let step = flow.instructions.iter().find(|step| step.at == at);
        step.map_or_else(|| format!("the code at {at}"), |step| step.title.clone())
    };
    let mut violations = backend.violations(code.dwords());
    if let (Author::Mesa, Some(format)) = (imported.author, backend.log_format()) {
        violations.retain(|it| !format.depends_on_chip(&it.rule));
    }
    // Mesa's TGSI compiler uses forms that the rules do not describe.
    let most = if imported.why_unrunnable == Some(FROM_TGSI) { 0 } else { MAX_WARNINGS };
    let violations = violations.into_iter().take(most);
    let illegal = violations.map(|violation| {
        let message = format!("{} breaks the rule {}", title(violation.at), violation.rule.name);
        Diagnostic::warning(line_of(violation.at), message).with_help(violation.rule.explanation)
    });
    let reads = flow.unwritten_reads();
    let unwritten = reads.chunk_by(|a, b| a.0 == b.0).take(MAX_WARNINGS).map(|reads| {
        let places: Vec<_> = reads.iter().map(|&(_, place)| (flow.place_name)(place)).collect();
        let (step, places) = (&flow.instructions[reads[0].0], places.join(", "));
        let message = format!("{} reads {places}, which nothing has written", step.title);
        Diagnostic::warning(line_of(step.at), message)
            .with_help("what it finds there can reach an output, a branch or an address")
    });
    let mut effects = flow.instructions.iter().flat_map(|step| &step.effects);
    let is_mute = imported.nir.is_some()
        && !code.layout().outputs.is_empty()
        && !effects.any(|it| matches!(it.sink, Sink::Output(..) | Sink::Memory));
    let mute = is_mute.then(|| {
        Diagnostic::warning(line_of(0), "this shader exports nothing, although its NIR has outputs")
    });
    mute.into_iter().chain(illegal).chain(unwritten).collect()
}

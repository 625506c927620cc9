//! One run of the compiler, and everything that it produced.

use std::sync::Arc;

use backend::{Backend, Code, Violation};
use base::machine::{Executor, NumberModel, WindowY};
use base::source::{Diagnostic, Failure, FileId, Severity, Sources, Stage};
use base::trace::{Origins, PassRecord, Runner, Settings, Snapshot};
use view::{Listing, Sort};

use super::external::{self, Compiler, External};
use super::input::{Inputs, OtherText, find_inputs};
use super::patch::{self, Patch};
use super::readers::log::{self, Imported, Log};
use super::readers::{self, Entry, ReadOptions};
use super::{DetectedInput, InputFile, InputKind, Library, Parameter, Target, pipeline};

/// What to compile, and how. The files are linked as one program, and become the first files of
/// [`Compilation::sources`]. Those of the library come next.
#[derive(Clone, Debug)]
pub struct Request {
    pub files: Vec<InputFile>,
    pub library: Library,
    pub target: Target,
    /// If set, every file is read as this kind, and no detection is done.
    pub kind: Option<InputKind>,
    /// If set, only the shader with this number is taken from a log.
    pub log_shader: Option<u32>,
    pub defines: Vec<(String, String)>,
    pub settings: Settings,
    /// If set, this compiles the files in Slotscope's place.
    pub compiler: Option<Arc<dyn Compiler>>,
    pub patches: Vec<Patch>,
}

impl Request {
    pub fn new(files: Vec<InputFile>, target: Target) -> Self {
        let (library, kind, log_shader, defines, settings, compiler, patches) = Default::default();
        Self { files, library, target, kind, log_shader, defines, settings, compiler, patches }
    }
}

/// The result of a compilation. The stages and passes that succeeded are here even after an error.
pub struct Compilation {
    pub sources: Sources,
    /// The kind and the stages of each file of the request.
    pub detected: Vec<DetectedInput>,
    /// The settings that a libretro shader offers.
    pub parameters: Vec<Parameter>,
    pub diagnostics: Vec<Diagnostic>,
    pub origins: Origins,
    /// Whether every unit compiled, regardless of whether they then linked.
    pub units_compiled: bool,
    /// The linked GLSL IR, if the input is GLSL and its units linked.
    pub program: Option<glsl::Program>,
    glsl_stages: Vec<Stage>,
    /// The stages that the files hold, in pipeline order.
    pub stages: Vec<CompiledStage>,
    /// The IR after every pass of every stage, if the settings asked for records.
    pub records: Vec<PassRecord>,
    /// This is set if another compiler made the code.
    pub external: Option<Arc<External>>,
}

pub struct CompiledStage {
    pub stage: Stage,
    /// The final code, or `None` if an error stopped the stage before it had any.
    pub product: Option<Product>,
    /// Whether no error concerns this stage. A stage that is over a limit of its chip has failed,
    /// but still has its code.
    pub succeeded: bool,
    /// This is set if the code was read from a log or from hex rather than compiled.
    pub imported: Option<Imported>,
    /// If a patch has replaced the code, this is what it was before.
    pub unpatched: Option<Box<dyn Code>>,
}

pub enum Product {
    /// The linked and optimised NIR, for a target that has no back end.
    Nir(Box<nir::Shader>),
    Code(Box<dyn Code>),
}

impl CompiledStage {
    fn new(stage: Stage, product: Option<Product>, succeeded: bool) -> Self {
        Self { stage, product, succeeded, imported: None, unpatched: None }
    }

    pub fn code(&self) -> Option<&dyn Code> {
        match self.product.as_ref()? {
            Product::Code(code) => Some(code.as_ref()),
            Product::Nir(_) => None,
        }
    }

    /// The simulator if there is machine code, or else the NIR interpreter.
    pub fn executor(&self) -> Option<Box<dyn Executor + '_>> {
        Some(match self.product.as_ref()? {
            Product::Code(code) => code.executor(),
            Product::Nir(shader) => shader.executor(NumberModel::F32),
        })
    }
}

impl Compilation {
    fn empty(sources: Sources, detected: Vec<DetectedInput>) -> Self {
        Self {
            sources,
            detected,
            parameters: Vec::new(),
            diagnostics: Vec::new(),
            origins: Origins::default(),
            units_compiled: false,
            program: None,
            glsl_stages: Vec::new(),
            stages: Vec::new(),
            records: Vec::new(),
            external: None,
        }
    }

    /// A compilation that stopped at an error before it had read any stage.
    pub(crate) fn failed(
        sources: Sources,
        detected: Vec<DetectedInput>,
        stages: &[Stage],
        error: Diagnostic,
    ) -> Self {
        let stages = stages.iter().map(|&stage| CompiledStage::new(stage, None, false)).collect();
        Self { diagnostics: vec![error], stages, ..Self::empty(sources, detected) }
    }

    /// Imports the code of the `log` that one of the sources holds.
    pub(crate) fn of_log(
        request: &Request,
        (sources, detected): (Sources, Vec<DetectedInput>),
        file: FileId,
        log: &Log,
    ) -> Self {
        let mut runner = Runner::new(request.settings.clone(), Stage::Vertex);
        let options = ReadOptions {
            kind: None,
            target: request.target,
            shader: request.log_shader,
            stage: None,
        };
        let entries = match log::read_known(log, &sources, file, options, &mut runner) {
            Ok(entries) => entries,
            Err(failure) => return Self::failed(sources, detected, &[], failure.into()),
        };
        let stages = entries
            .into_iter()
            .filter_map(|it| if let Entry::Imported(stage) = it { Some(*stage) } else { None });
        let Runner { context, records, .. } = runner;
        Self {
            diagnostics: context.diagnostics,
            origins: context.origins,
            units_compiled: true,
            stages: stages.collect(),
            records,
            ..Self::empty(sources, detected)
        }
    }

    pub fn succeeded(&self) -> bool {
        self.first_error().is_none()
    }

    pub fn first_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|it| it.is_error())
    }

    pub fn has_internal_error(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Internal)
    }

    pub fn stage(&self, stage: Stage) -> Option<&CompiledStage> {
        self.stages.iter().find(|compiled| compiled.stage == stage)
    }

    pub fn records_of(&self, stage: Stage) -> impl DoubleEndedIterator<Item = &PassRecord> {
        self.records.iter().filter(move |record| record.stage == stage)
    }

    /// A copy in which one stage has other code, so that the check can run that code. The other
    /// stages keep their records, which hold their sources, but not their products or GLSL IR.
    pub fn with_code(&self, stage: Stage, code: Option<Box<dyn Code>>, succeeded: bool) -> Self {
        let mut product = code.map(Product::Code);
        let copy = |compiled: &CompiledStage| CompiledStage {
            stage: compiled.stage,
            product: if compiled.stage == stage { product.take() } else { None },
            succeeded: if compiled.stage == stage { succeeded } else { compiled.succeeded },
            imported: compiled.imported.clone(),
            unpatched: None,
        };
        Self {
            sources: self.sources.clone(),
            detected: self.detected.clone(),
            parameters: self.parameters.clone(),
            diagnostics: self.diagnostics.clone(),
            origins: self.origins.clone(),
            units_compiled: self.units_compiled,
            program: None,
            glsl_stages: Vec::new(),
            stages: self.stages.iter().map(copy).collect(),
            records: self.records.clone(),
            external: self.external.clone(),
        }
    }

    /// Prints a stage's GLSL IR. Its lines get new origins, which cover the same spans as those of
    /// the NIR.
    pub fn glsl_ir(&mut self, stage: Stage) -> Option<Listing> {
        if !self.glsl_stages.contains(&stage) {
            return self.logged_glsl_ir(stage);
        }
        Some(self.program.as_ref()?.listing(stage, &mut self.origins))
    }

    /// Mesa prints GLSL IR before the NIR of the same stage.
    fn logged_glsl_ir(&mut self, stage: Stage) -> Option<Listing> {
        let mut files = self.sources.iter().zip(&self.detected);
        let ((id, file), _) = files.find(|(_, input)| input.stages == [stage])?;
        log::glsl_ir(&file.text, self.sources.whole(id), &mut self.origins)
    }
}

pub fn compile(request: &Request) -> Compilation {
    let mut compilation = match &request.compiler {
        Some(compiler) => external::compile(request, &**compiler),
        None => compile_edited(request, |_| {}),
    };
    request.patches.iter().for_each(|it| patch::apply(it, request.target, &mut compilation));
    compilation
}

/// `edit` may change the GLSL IR of the units before they are linked.
pub(crate) fn compile_edited(
    request: &Request,
    edit: impl FnOnce(&mut [glsl::Module]),
) -> Compilation {
    let (mut sources, target) = (Sources::default(), request.target);
    let mut runner = Runner::new(request.settings.clone(), Stage::Vertex);
    let diagnostics = &mut runner.context.diagnostics;

    let Inputs { units, texts, stages, detected, parameters } =
        find_inputs(request, &mut sources, diagnostics);
    let uncompiled = |stage| CompiledStage::new(stage, None, false);
    let mut stages: Vec<_> = stages.into_iter().map(uncompiled).collect();
    let mut modules: Vec<_> =
        units.iter().filter_map(|unit| glsl::compile(unit, &sources, diagnostics)).collect();
    edit(&mut modules);
    let mut units_compiled = !diagnostics.iter().any(Diagnostic::is_error);
    let machine = target.machines().map(|it| it.check(request.settings.machine.as_deref()));
    if let Some(Err(error)) = machine {
        let stages: Vec<_> = stages.iter().map(|it| it.stage).collect();
        let error = Diagnostic::error(None, error.to_string());
        return Compilation::failed(sources, detected, &stages, error);
    }
    let links = units_compiled && (texts.is_empty() || !units.is_empty());
    let mesa = target.backend(Stage::Fragment).filter(|_| request.settings.like_mesa);
    let window_y = mesa.map_or(WindowY::Upwards, Backend::mesa_window_y);
    let mut program = if links { glsl::link(modules, window_y, diagnostics) } else { None };
    if let Some(program) = &mut program {
        program.set_defaults(parameters.iter().map(|it| (it.name.as_str(), it.default)));
    }
    let glsl_stages: Vec<_> = Stage::ALL
        .into_iter()
        .filter(|&stage| units.iter().any(|unit| unit.stage == stage))
        .collect();

    let mut programs = Vec::new();
    let mut finished = Vec::new();
    programs.extend(program.as_ref().map(|program| translate(program, &glsl_stages, &mut runner)));
    let mut read_shaders = Vec::new();
    for OtherText { file, kind, options } in texts {
        let earlier_diagnostics = runner.context.diagnostics.len();
        let entries = readers::read(kind, &sources, file, options, &mut runner);
        let diagnostics = &mut runner.context.diagnostics;
        let entries = entries.unwrap_or_else(|failure| {
            diagnostics.push(failure.into());
            Vec::new()
        });
        let succeeded = !diagnostics[earlier_diagnostics..].iter().any(Diagnostic::is_error);
        units_compiled &= succeeded;
        for entry in entries {
            match entry {
                Entry::Nir(shader) => read_shaders.push(*shader),
                Entry::Code(stage, code) => {
                    finished.push(CompiledStage::new(stage, Some(Product::Code(code)), succeeded));
                }
                Entry::Imported(compiled) => finished.push(*compiled),
            }
        }
    }
    programs.extend(group_for_linking(read_shaders).into_iter().map(Ok));
    for shaders in programs {
        match shaders.and_then(|shaders| pipeline::linked_nir(shaders, target, &mut runner)) {
            Ok(shaders) => {
                finished.extend(shaders.into_iter().map(|it| run_back_end(it, target, &mut runner)))
            }
            Err(failure) => runner.context.diagnostics.push(failure.into()),
        }
    }
    for compiled in finished {
        runner.context.diagnostics.extend(exceeded_limit(&compiled, &request.settings));
        if let Some(slot) = stages.iter_mut().find(|it| it.stage == compiled.stage) {
            *slot = compiled;
        }
    }
    let Runner { context, records, .. } = runner;
    let (diagnostics, origins) = (context.diagnostics, context.origins);
    Compilation {
        sources,
        detected,
        parameters,
        diagnostics,
        origins,
        units_compiled,
        program,
        glsl_stages,
        stages,
        records,
        external: None,
    }
}

fn translate(
    program: &glsl::Program,
    stages: &[Stage],
    runner: &mut Runner,
) -> Result<Vec<nir::Shader>, Failure> {
    let translate = |&stage| {
        runner.stage = stage;
        runner.translate(pipeline::FROM_GLSL, |context| {
            Ok(program.to_nir(stage, &mut context.origins)?)
        })
    };
    stages.iter().map(translate).collect()
}

/// Stages that were read as IR are linked if they agree on their uniforms and pass nothing through
/// local memory. Otherwise each is compiled alone.
fn group_for_linking(mut shaders: Vec<nir::Shader>) -> Vec<Vec<nir::Shader>> {
    shaders.order_by_key(nir::Shader::stage);
    let agree = shaders.array_windows().all(|[a, b]| a.interface.uniforms == b.interface.uniforms);
    if agree && !shaders.is_empty() && !shaders.iter().any(nir::Shader::needs_local_memory) {
        return vec![shaders];
    }
    shaders.into_iter().map(|shader| vec![shader]).collect()
}

fn run_back_end(shader: nir::Shader, target: Target, runner: &mut Runner) -> CompiledStage {
    let stage = shader.stage();
    runner.stage = stage;
    let earlier_diagnostics = runner.context.diagnostics.len();
    let product = match target.backend(stage) {
        Some(backend) => compile_with(backend, shader, runner).map(Product::Code),
        None if target.has_stage(stage) => Ok(Product::Nir(Box::new(shader))),
        None => Err(missing_stage(stage, target)),
    };
    let diagnostics = &mut runner.context.diagnostics;
    let product = product.map_err(|failure| diagnostics.push(failure.into())).ok();
    let succeeded = !diagnostics[earlier_diagnostics..].iter().any(Diagnostic::is_error);
    CompiledStage::new(stage, product, succeeded)
}

fn compile_with(
    backend: &dyn Backend,
    shader: nir::Shader,
    runner: &mut Runner,
) -> Result<Box<dyn Code>, Failure> {
    let is_like_mesa = shader.interface.is_like_mesa();
    let code = backend.compile(shader, runner)?;
    if is_like_mesa && let Some(Violation { at, rule }) = backend.rare_forms(code.dwords()).first()
    {
        let message =
            format!("the code at {at} has the form {}, which Mesa's code lacks", rule.name);
        return Err(Failure::internal(message));
    }
    Ok(code)
}

/// A back end exceeds a register limit that it cannot meet, and the user must hear of that.
fn exceeded_limit(compiled: &CompiledStage, settings: &Settings) -> Option<Diagnostic> {
    let (limit, used) = (settings.register_limit?, compiled.code()?.stats().gprs?);
    (used > limit && compiled.imported.is_none()).then(|| {
        let stage = compiled.stage.name();
        let message =
            format!("the {stage} shader has {used} registers, although the limit is {limit}");
        Diagnostic::warning(None, message).with_help("it needs that many at once, even with spills")
    })
}

fn missing_stage(stage: Stage, target: Target) -> Failure {
    Diagnostic::error(None, format!("{} has no {} stage", target.title(), stage.name()))
        .with_help("use only vertex and fragment shaders, or choose another target")
        .into()
}

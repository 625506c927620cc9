//! One run of the compiler, and everything that it produced.

use backend::Code;
use base::machine::{Executor, NumberModel};
use base::source::{Diagnostic, Failure, Severity, Sources, Stage};
use base::trace::{Origins, PassRecord, Runner, Settings, Snapshot};
use view::Listing;

use super::input::{Inputs, find_inputs};
use super::readers::log::{self, Imported};
use super::readers::{self, Entry};
use super::{DetectedInput, InputFile, InputKind, Parameter, Target, pipeline};

/// The files are linked as one program. They are the first files of [`Compilation::sources`].
#[derive(Clone, Debug)]
pub struct Request {
    pub files: Vec<InputFile>,
    pub target: Target,
    /// What every file is taken for, whatever it looks like.
    pub kind: Option<InputKind>,
    /// The number of the one shader of a log to take.
    pub log_shader: Option<u32>,
    pub defines: Vec<(String, String)>,
    pub settings: Settings,
}

impl Request {
    pub fn new(files: Vec<InputFile>, target: Target) -> Self {
        let (defines, settings) = Default::default();
        Self { files, target, kind: None, log_shader: None, defines, settings }
    }
}

/// Whatever succeeded is here, even after an error.
pub struct Compilation {
    pub sources: Sources,
    /// For each file of the request.
    pub detected: Vec<DetectedInput>,
    /// The settings that a libretro shader offers.
    pub parameters: Vec<Parameter>,
    pub diagnostics: Vec<Diagnostic>,
    pub origins: Origins,
    /// Every unit compiled, whether or not they then linked.
    pub units_compiled: bool,
    /// Present if there is GLSL, and its units linked.
    pub program: Option<glsl::Program>,
    glsl_stages: Vec<Stage>,
    /// The stages that the files hold, in pipeline order.
    pub stages: Vec<CompiledStage>,
    /// Every pass of every stage as it ran, if the settings asked for that.
    pub records: Vec<PassRecord>,
}

pub struct CompiledStage {
    pub stage: Stage,
    /// What it came to; nothing after an error.
    pub product: Option<Product>,
    /// No error concerns this stage. One that is over a limit of its chip still has its code.
    pub succeeded: bool,
    /// Present if the code was read from a log or from hex, and not compiled.
    pub imported: Option<Imported>,
}

pub enum Product {
    /// Linked and optimised, where the target has no back end.
    Nir(Box<nir::Shader>),
    Code(Box<dyn Code>),
}

impl CompiledStage {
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
    pub fn succeeded(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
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

    /// Its lines get origins of their own, which cover the same spans as those of the NIR.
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
    let (mut sources, target) = (Sources::default(), request.target);
    let mut runner = Runner::new(request.settings.clone(), Stage::Vertex);
    let diagnostics = &mut runner.context.diagnostics;

    let Inputs { units, texts, stages, detected, parameters } =
        find_inputs(request, &mut sources, diagnostics);
    let uncompiled =
        |stage| CompiledStage { stage, product: None, succeeded: false, imported: None };
    let mut stages: Vec<_> = stages.into_iter().map(uncompiled).collect();
    let modules: Vec<_> =
        units.iter().filter_map(|unit| glsl::compile(unit, &sources, diagnostics)).collect();
    let mut units_compiled = !diagnostics.iter().any(Diagnostic::is_error);
    let links = units_compiled && (texts.is_empty() || !units.is_empty());
    let mut program = if links { glsl::link(modules, diagnostics) } else { None };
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
    for (file, kind, options) in texts {
        let earlier_diagnostics = runner.context.diagnostics.len();
        let entries = readers::read(kind, &sources, file, options, &mut runner);
        let diagnostics = &mut runner.context.diagnostics;
        let entries =
            entries.map_err(|failure| diagnostics.push(failure.into())).unwrap_or_default();
        let succeeded = !diagnostics[earlier_diagnostics..].iter().any(Diagnostic::is_error);
        units_compiled &= succeeded;
        for entry in entries {
            match entry {
                Entry::Nir(shader) => read_shaders.push(*shader),
                Entry::Code(stage, code) => {
                    finished.push(CompiledStage {
                        stage,
                        product: Some(Product::Code(code)),
                        succeeded,
                        imported: None,
                    });
                }
                Entry::Imported(compiled) => finished.push(*compiled),
            }
        }
    }
    programs.extend(group_for_linking(read_shaders).into_iter().map(Ok));
    for shaders in programs {
        match shaders.and_then(|shaders| pipeline::linked_nir(shaders, target, &mut runner)) {
            Ok(shaders) => {
                finished.extend(shaders.into_iter().map(|it| finish(it, target, &mut runner)))
            }
            Err(failure) => runner.context.diagnostics.push(failure.into()),
        }
    }
    for compiled in finished {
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

/// Stages from text are one program if they agree on their uniforms and show what they pass on.
/// Otherwise each is compiled alone.
fn group_for_linking(mut shaders: Vec<nir::Shader>) -> Vec<Vec<nir::Shader>> {
    shaders.sort_by_key(nir::Shader::stage);
    let agree = shaders.array_windows().all(|[a, b]| a.interface.uniforms == b.interface.uniforms);
    if agree && !shaders.is_empty() && !shaders.iter().any(nir::Shader::needs_local_memory) {
        return vec![shaders];
    }
    shaders.into_iter().map(|shader| vec![shader]).collect()
}

fn finish(shader: nir::Shader, target: Target, runner: &mut Runner) -> CompiledStage {
    let stage = shader.stage();
    runner.stage = stage;
    let earlier_diagnostics = runner.context.diagnostics.len();
    let product = match target.backend(stage) {
        Some(backend) => backend.compile(shader, runner).map(Product::Code),
        None if target.has_stage(stage) => Ok(Product::Nir(Box::new(shader))),
        None => Err(missing_stage(stage, target)),
    };
    let diagnostics = &mut runner.context.diagnostics;
    let product = product.map_err(|failure| diagnostics.push(failure.into())).ok();
    let succeeded = !diagnostics[earlier_diagnostics..].iter().any(Diagnostic::is_error);
    CompiledStage { stage, product, succeeded, imported: None }
}

fn missing_stage(stage: Stage, target: Target) -> Failure {
    Diagnostic::error(None, format!("{} has no {} stage", target.title(), stage.name()))
        .with_help("use only vertex and fragment shaders, or choose another target")
        .into()
}

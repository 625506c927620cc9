//! One run of the compiler, and everything that it produced.

use slotscope_view::Listing;

use super::{InputFile, Target, input, pipeline};
use crate::backend::Code;
use crate::machine::{Executor, NumberModel};
use crate::source::{Diagnostic, Failure, Severity, Sources, Stage};
use crate::trace::{Origins, PassRecord, Runner, Settings, Snapshot};
use crate::{glsl, nir};

/// The files are linked as one program. They are the first files of [`Compilation::sources`].
#[derive(Clone, Debug)]
pub struct Request {
    pub files: Vec<InputFile>,
    pub target: Target,
    pub defines: Vec<(String, String)>,
    pub settings: Settings,
}

impl Request {
    pub fn new(files: Vec<InputFile>, target: Target) -> Self {
        Self { files, target, defines: Vec::new(), settings: Settings::default() }
    }
}

/// Whatever succeeded is here, even after an error.
pub struct Compilation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub origins: Origins,
    /// Every unit compiled, whether or not they then linked.
    pub units_compiled: bool,
    /// Present if the units linked.
    pub program: Option<glsl::Program>,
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
        self.stage(stage)?;
        Some(self.program.as_ref()?.listing(stage, &mut self.origins))
    }
}

pub fn compile(request: &Request) -> Compilation {
    let mut sources = Sources::default();
    let mut runner = Runner::new(request.settings.clone(), Stage::Vertex);
    let diagnostics = &mut runner.context.diagnostics;

    let units = find_units(request, &mut sources, diagnostics);
    let modules: Vec<_> =
        units.iter().filter_map(|unit| glsl::compile(unit, &sources, diagnostics)).collect();
    let units_compiled = !diagnostics.iter().any(Diagnostic::is_error);
    let program = if units_compiled { glsl::link(modules, diagnostics) } else { None };

    let mut stages: Vec<_> = Stage::ALL
        .into_iter()
        .filter(|&stage| units.iter().any(|unit| unit.stage == stage))
        .map(|stage| CompiledStage { stage, product: None, succeeded: false })
        .collect();
    if let Some(program) = &program {
        match pipeline::linked_nir(program, &stages, request.target, &mut runner) {
            Ok(shaders) => {
                stages =
                    shaders.into_iter().map(|it| finish(it, request.target, &mut runner)).collect();
            }
            Err(failure) => runner.context.diagnostics.push(failure.into()),
        }
    }
    let Runner { context, records, .. } = runner;
    let (diagnostics, origins) = (context.diagnostics, context.origins);
    Compilation { sources, diagnostics, origins, units_compiled, program, stages, records }
}

fn find_units(
    request: &Request,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<glsl::Unit> {
    let files: Vec<_> = request.files.iter().map(|it| sources.add(&it.name, &it.text)).collect();
    let mut units = Vec::new();
    for (id, file) in files.into_iter().zip(&request.files) {
        match input::units(sources, id, file.stage, &request.defines) {
            Ok(found) => units.extend(found),
            Err(diagnostic) => diagnostics.push(diagnostic),
        }
    }
    units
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
    CompiledStage { stage, product, succeeded }
}

fn missing_stage(stage: Stage, target: Target) -> Failure {
    Diagnostic::error(None, format!("{} has no {} stage", target.title(), stage.name()))
        .with_help("use only vertex and fragment shaders, or choose another target")
        .into()
}

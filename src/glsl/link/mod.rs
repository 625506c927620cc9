//! The linker: joins the units of each stage, matches the stages, and gives every input, output
//! and uniform its place.

mod agreement;
mod locations;
mod merge;
mod prototypes;
mod uniforms;
mod varyings;

use std::sync::Arc;

use base::machine::{Geometry, Interface, Scalar, Tessellation, Uniform, WindowY};
use base::source::{Diagnostic, Span, Stage};
use base::trace::Origins;
use nir::Shader;
use view::{Listing, Sort};

use super::assignments::{Naming, namings};
use super::ir::{Expr, ExprKind, FunctionId, Module, Storage};
use super::language::{Version, since};
use super::report::{Checked, Report};
use super::{print, recursion, to_nir};

pub struct Program {
    /// The program's stages, in pipeline order.
    stages: Vec<LinkedStage>,
}

pub(super) struct LinkedStage {
    pub module: Module,
    pub interface: Interface,
    pub main: FunctionId,
    /// The functions that can be called, each after those that it calls.
    pub callees: Vec<FunctionId>,
}

impl Program {
    fn stage(&self, stage: Stage) -> Option<&LinkedStage> {
        self.stages.iter().find(|linked| linked.interface.stage == stage)
    }

    /// The GLSL IR of a stage. The listing is empty if the program lacks that stage.
    pub fn listing(&self, stage: Stage, origins: &mut Origins) -> Listing {
        self.stage(stage).map(|linked| print::listing(&linked.module, origins)).unwrap_or_default()
    }

    /// The pieces of a stage's source whose values are assigned to something.
    pub fn namings(&self, stage: Stage) -> Vec<Naming> {
        self.stage(stage).map_or_else(Vec::new, |linked| namings(&linked.module))
    }

    /// A stage's version, and the start of its first unit.
    pub fn version(&self, stage: Stage) -> Option<(Version, Span)> {
        self.stage(stage).map(|linked| (linked.module.language.version, linked.module.span))
    }

    /// A stage's first lookup that compares with a depth.
    pub fn shadow_lookup(&self, stage: Stage) -> Option<Span> {
        let compares =
            |it: &&Expr| matches!(it.kind, ExprKind::Texture(call, _) if call.sampler.shadow);
        Some(self.stage(stage)?.module.expressions.values().find(compares)?.span)
    }

    /// If the expression at `span` reads a variable that only its declaration sets to a constant, the
    /// span of that constant.
    pub fn constant_behind(&self, stage: Stage, span: Span) -> Option<Span> {
        let module = &self.stage(stage)?.module;
        let mut expr = module.expressions.values().rfind(|it| it.span == span)?;
        while let ExprKind::Swizzle(base, _) = expr.kind {
            expr = &module.expressions[base];
        }
        let ExprKind::Variable(variable) = expr.kind else { return None };
        let value = module.fixed_values()[variable]?;
        module.constant(value).map(|_| module.expressions[value].span)
    }

    /// Sets the initial values of `float` uniforms, by their names without any block's.
    pub fn set_defaults<'a>(&mut self, defaults: impl Iterator<Item = (&'a str, f32)>) {
        let Some(first) = self.stages.first() else { return };
        let mut table = first.interface.uniforms.clone();
        for (name, value) in defaults {
            let uniforms = Arc::make_mut(&mut table).uniforms.iter_mut();
            let is_float =
                |it: &&mut Uniform| it.scalar == Scalar::Float && it.indices().count() == 1;
            let is_named = |it: &&mut Uniform| it.name.rsplit('.').next() == Some(name);
            for uniform in uniforms.filter(is_named).filter(is_float) {
                uniform.initial = vec![value.to_bits()];
            }
        }
        self.stages.iter_mut().for_each(|stage| stage.interface.uniforms = table.clone());
    }

    pub fn to_nir(&self, stage: Stage, origins: &mut Origins) -> Result<Shader, Diagnostic> {
        let missing = || Diagnostic::error(None, format!("there is no {} shader", stage.name()));
        to_nir::translate(self.stage(stage).ok_or_else(missing)?, origins)
    }
}

/// Links units into a program, or returns `None` after any error. A single stage can be linked by
/// itself.
pub fn link(
    units: Vec<Module>,
    window_y: WindowY,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Program> {
    let mut report = Report::new(diagnostics);
    let program = link_units(units, window_y, &mut report).ok()?;
    (!report.failed()).then_some(program)
}

fn link_units(mut units: Vec<Module>, window_y: WindowY, report: &mut Report) -> Checked<Program> {
    check_versions(&units, report)?;
    units.order_by_key(|unit| unit.language.stage);
    let mut modules: Vec<Module> = Vec::new();
    for unit in units {
        match modules.last_mut().filter(|module| module.language.stage == unit.language.stage) {
            Some(module) => merge::merge(module, unit, report)?,
            None => modules.push(unit),
        }
    }
    check_stage_set(&modules, report);
    let table = Arc::new(uniforms::lay_out(&mut modules, window_y, report)?);
    for module in &mut modules {
        prototypes::forward_to_definitions(module);
        check_layout(module, report)?;
        size_arrays(module, report)?;
        check_position(module, report);
    }
    locations::assign(&mut modules, report)?;
    let domain = modules.iter().find_map(|module| module.layout.domain);
    let stages = modules.into_iter().map(|module| {
        let (main, callees) = call_order(&module, report)?;
        let mut interface = Interface::new(module.language.stage, table.clone());
        describe_layout(&module, &mut interface);
        interface.declared_uniforms = uniforms::declared_slots(&module);
        if interface.stage == Stage::Fragment {
            interface.window_y = window_y;
            interface.is_dual_source =
                module.variables.values().any(|it| it.decorations.is_second_source);
        }
        if interface.stage == Stage::TessControl {
            interface.tessellation.domain = domain;
        }
        Ok(LinkedStage { module, interface, main, callees })
    });
    Ok(Program { stages: stages.collect::<Checked<_>>()? })
}

fn check_versions(units: &[Module], report: &mut Report) -> Checked<()> {
    for pair in units.windows(2) {
        let [first, second] = [&pair[0], &pair[1]].map(|unit| unit.language.version);
        if (first.es || second.es) && first != second {
            let message = format!("a {second} shader cannot be linked with a {first} shader");
            return Err(report.error(
                pair[1].span,
                message,
                format!("start both with `{}`", first.directive()),
            ));
        }
    }
    Ok(())
}

fn check_stage_set(modules: &[Module], report: &mut Report) {
    if modules.len() <= 1 {
        return;
    }
    let has = |stage| modules.iter().any(|module| module.language.stage == stage);
    for module in modules {
        let needed = match module.language.stage {
            Stage::Vertex | Stage::Fragment => continue,
            Stage::TessControl if !has(Stage::TessEval) => Stage::TessEval,
            _ if !has(Stage::Vertex) => Stage::Vertex,
            _ => continue,
        };
        let message =
            format!("a {} shader needs a {} shader", module.language.stage.name(), needed.name());
        report.error(module.span, message, "add one, or compile this stage alone");
    }
}

fn check_layout(module: &Module, report: &mut Report) -> Checked<()> {
    let (layout, stage) = (&module.layout, module.language.stage);
    let (what, example) = match stage {
        Stage::Geometry if layout.input_primitive.is_none() => {
            ("input primitive", "layout(triangles) in;")
        }
        Stage::Geometry if layout.output_primitive.is_none() => {
            ("output primitive", "layout(triangle_strip) out;")
        }
        Stage::Geometry if layout.max_vertices.is_none() => {
            ("vertex count", "layout(max_vertices = 3) out;")
        }
        Stage::TessControl if layout.patch_vertices.is_none() => {
            ("vertex count", "layout(vertices = 3) out;")
        }
        Stage::TessEval if layout.domain.is_none() => ("primitive mode", "layout(triangles) in;"),
        _ => return Ok(()),
    };
    let message = format!("the {} shader does not declare its {what}", stage.name());
    Err(report.error(module.span, message, format!("add a line such as `{example}`")))
}

/// Gives a size to every array that still lacks one.
fn size_arrays(module: &mut Module, report: &mut Report) -> Checked<()> {
    let input_vertices = module.layout.input_primitive.map(|primitive| primitive.vertices());
    for variable in module.variables.values_mut().filter(|variable| variable.ty.is_array()) {
        let vertices = if variable.storage == Storage::Input {
            input_vertices
        } else {
            module.layout.patch_vertices
        };
        if variable.per_vertex
            && let Some(vertices) = vertices
        {
            let help = "declare it with `[]`, and keep its indices below that number";
            variable
                .set_vertices(vertices)
                .map_err(|mismatch| report.error(variable.span, mismatch.to_string(), help))?;
        }
        variable.size_by_use();
    }
    Ok(())
}

fn check_position(module: &Module, report: &mut Report) {
    let written = |name: &str| {
        module.variables.values().find(|variable| variable.written && &*variable.name == name)
    };
    if let (Some(vertex), Some(_)) = (written("gl_ClipVertex"), written("gl_ClipDistance")) {
        report.error(
            vertex.span,
            "this shader writes both `gl_ClipVertex` and `gl_ClipDistance`",
            "write only one of them",
        );
    }
    let language = &module.language;
    if language.stage == Stage::Vertex
        && !language.has(since(140, 300))
        && let Some(main) = module.main()
        && written("gl_Position").is_none()
    {
        let (span, message) =
            (module.functions[main].span, "the vertex shader never writes `gl_Position`");
        let help = "assign it the vertex's position in clip space";
        if language.es() {
            report.warning(span, message, help)
        } else {
            _ = report.error(span, message, help)
        }
    }
}

fn call_order(module: &Module, report: &mut Report) -> Checked<(FunctionId, Vec<FunctionId>)> {
    let Some(main) = module.main() else {
        let message = format!("the {} shader has no `main`", module.language.stage.name());
        return Err(report.error(module.span, message, "add `void main() { ... }`"));
    };
    let entry = std::iter::once(&module.prologue).chain(&module.functions[main].code);
    let roots = entry.clone().flat_map(|code| &code.calls).map(|&(callee, _)| callee);
    let callees = recursion::callees_first(module, roots, report)?;
    let reachable = entry.chain(callees.iter().flat_map(|&callee| &module.functions[callee].code));
    for &(callee, span) in reachable.flat_map(|code| &code.calls) {
        let function = &module.functions[callee];
        if function.code.is_none() {
            let message = format!("`{}` is declared but never defined", function.name);
            return Err(report.error(
                span,
                message,
                "give it a body, with the same parameter types",
            ));
        }
    }
    Ok((main, callees))
}

fn describe_layout(module: &Module, interface: &mut Interface) {
    let layout = &module.layout;
    if let (Some(input), Some(output), Some(max_vertices)) =
        (layout.input_primitive, layout.output_primitive, layout.max_vertices)
    {
        interface.geometry = Some(Geometry {
            input,
            output,
            max_vertices,
            invocations: layout.invocations.unwrap_or(1),
        });
    }
    interface.tessellation = Tessellation {
        vertices: layout.patch_vertices.unwrap_or(0),
        domain: layout.domain,
        spacing: layout.spacing.unwrap_or_default(),
        clockwise: layout.clockwise.unwrap_or(false),
        point_mode: layout.point_mode.unwrap_or(false),
    };
}

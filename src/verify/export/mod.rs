//! Turns a failure into a `.shader_test`. Its probe expects what the source computes, so the test
//! passes on a correct compiler.
//!
//! A test can only draw and read a pixel. So the vertex shader is wrapped in one that covers the
//! frame, and the wrong output is copied to the colour, scaled if it would be clamped.

mod drawing;
mod inputs;
mod probe;

use std::sync::Arc;

use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::{Assignment, Assignments, NamedExecutor, Values};
use driver::exec::shader_test::{self, TestError};
use driver::{Compilation, DetectedInput, InputFile, InputKind, Request, Target};
use glsl::Version;
use view::reduction::Symptom;

use self::drawing::Drawing;
use self::inputs::{commands, drawable_inputs, feed_varying};
use self::probe::Probe;
use super::inputs::{InputRole, NamedInput};
use super::reduce::{Part, parts, symptom, tokens, with_records};
use super::{Harness, TestCase, log};

/// If the failing inputs change the colour by too little for eight bits to show, this many other
/// seeds are tried.
const OTHER_SEEDS: u32 = 12;
const PIXEL: u32 = 4;
const CLEAR_COLOUR: [f64; 4] = [0.2, 0.0, 0.6, 0.0];

/// Returns the text of the test, or a sentence that says why there is none.
pub fn export_shader_test(request: &Request, fixed: Assignments) -> Result<String, String> {
    let request = with_records(request);
    let found = symptom::diagnose(&request, fixed)?;
    let compilation = driver::compile(&request);
    if matches!(found, Symptom::Mismatch { .. }) {
        return drawn_test(&request, &compilation, fixed, &found);
    }
    let shaders = Shaders::of(&request)?;
    let link = if matches!(found, Symptom::Error { .. }) && request.compiler.is_none() {
        "error"
    } else {
        "success"
    };
    Ok(format!("{}{}[test]\nlink {link}\n", shaders.preamble(&found), shaders.sections()))
}

/// Why no test can draw a program of these files, whatever is wrong with it.
pub fn why_no_test(detected: &[DetectedInput]) -> Option<String> {
    let is_drawable = |stage: &Stage| matches!(stage, Stage::Vertex | Stage::Fragment);
    detected.iter().find_map(|DetectedInput { kind, stages }| match kind {
        InputKind::Glsl | InputKind::WebGl | InputKind::ShaderTest => {
            let other = stages.iter().find(|it| !is_drawable(it))?;
            Some(format!("an exported test cannot have a {} shader", other.name()))
        }
        _ => Some(format!(
            "a .shader_test takes only plain GLSL, and this is read as “{}”",
            kind.title()
        )),
    })
}

/// Finds a test that fails on this compiler, but passes on the source's NIR, and on this compiler
/// without a fault that is switched on.
pub(crate) fn drawn_test(
    request: &Request,
    compilation: &Compilation,
    fixed: Assignments,
    symptom: &Symptom,
) -> Result<String, String> {
    let Symptom::Mismatch { stage, search, .. } = symptom else {
        unreachable!("{symptom} is not drawn")
    };
    if let Some(reason) = why_no_test(&compilation.detected) {
        return Err(reason);
    }
    let (shaders, target) = (Shaders::of(request)?, request.target);
    let stage = Stage::from_short_name(stage).expect("`diagnose` names a stage by its short name");
    let (mismatch, _) = symptom::mismatch(compilation, request, stage, fixed, *search)
        .ok_or("the mismatch does not come again")?;
    let faulty = Settings { record: false, validate: false, ..request.settings.clone() };
    let sound = Settings { fault: None, ..faulty.clone() };
    let is_right =
        |text: &str| run(text, request, target.known().nir(), Settings::default()).is_ok();
    let fails = |drawing: &Drawing| match &request.compiler {
        None => matches!(
            run(&drawing.text(), request, target, faulty.clone()),
            Err(TestError::Failed(_))
        ),
        Some(_) => {
            let files = vec![InputFile {
                name: "export.shader_test".into(),
                text: drawing.text(),
                stage: None,
            }];
            let theirs = driver::compile(&Request { files, kind: None, ..request.clone() });
            theirs.succeeded()
                && log::draws_wrongly(&theirs, target, Assignments(&drawing.assignments))
        }
    };
    let finish = |mut drawing: Drawing| {
        if !fails(&drawing) || !is_right(&drawing.text()) {
            return None;
        }
        drawing.drop_idle_inputs(is_right);
        let text = drawing.text();
        (fails(&drawing)
            && (faulty.fault.is_none() || run(&text, request, target, sound.clone()).is_ok()))
        .then_some(text)
    };
    let others = (0..OTHER_SEEDS).map(|seed| TestCase { seed, ..TestCase::default() });
    let cases = [mismatch.case.clone()].into_iter().chain(others);
    let ways = cases.flat_map(|case| [(case.clone(), false), (case, true)]);
    let own = log::own_compilation(compilation, target);
    let (source, target_of_source) =
        own.as_ref().map_or((compilation, target), |own| (own, target.known().nir()));
    // Another compiler's log has other names for the outputs, so each of ours is tried.
    let mut names = match &own {
        Some(own) => NamedExecutor::source(own, stage)
            .iter()
            .flat_map(|it| &it.outputs)
            .map(|it| Some(it.name.clone()))
            .collect(),
        None => vec![mismatch.output.clone().map(|key| key.0)],
    };
    names.dedup();
    let ways = ways.flat_map(|way| names.iter().map(move |name| (way.clone(), name)));
    let mut drawings = ways.filter_map(|((case, is_scaled), name)| {
        let harness = Harness::new(source, target_of_source, stage, fixed)?;
        let drawing = shaders.drawing(harness, name.clone(), &case, is_scaled)?;
        Some(Drawing { shaders: shaders.preamble(symptom) + &drawing.shaders, ..drawing })
    });
    drawings
        .find_map(finish)
        .ok_or_else(|| "no drawing of these shaders shows the mismatch in a pixel".to_owned())
}

fn run(
    text: &str,
    original: &Request,
    target: Target,
    settings: Settings,
) -> Result<String, TestError> {
    let file = InputFile { name: "export.shader_test".into(), text: text.into(), stage: None };
    let defines = original.defines.clone();
    shader_test::run(Request { settings, defines, ..Request::new(vec![file], target) })
}

/// The GLSL of a program, stage by stage.
struct Shaders {
    /// The tokens of each shader, with its stage.
    parts: Vec<(Stage, Vec<String>)>,
    version: Version,
}

impl Shaders {
    fn of(request: &Request) -> Result<Self, String> {
        let all = parts(&request.files);
        let lone_stage = || driver::compile(request).stages.last().map(|it| it.stage);
        let shader = |part: &Part| Some((part.stage.or_else(lone_stage)?, part.tokens.clone()));
        let parts: Vec<_> = all.iter().filter(|it| it.is_shader()).filter_map(shader).collect();
        if !parts.iter().any(|(_, tokens)| tokens.iter().any(|token| token == "main")) {
            return Err("a .shader_test takes only shaders that have a main function".into());
        }
        let tokens = || parts.iter().flat_map(|(_, tokens)| tokens);
        let declared = tokens().find_map(|it| it.strip_prefix("#version ").map(str::to_owned));
        let required = all.iter().flat_map(|it| it.heading.lines()).find_map(|line| {
            let (subject, number) = line.strip_prefix("GLSL")?.split_once(">=")?;
            Some(format!("{} {}", number.trim().replace('.', ""), subject.trim().to_lowercase()))
        });
        let plain = if tokens().any(|token| token == "precision") { "100" } else { "110" };
        let version = declared.or(required).unwrap_or_else(|| plain.to_owned());
        let number = version.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(110);
        Ok(Self {
            version: Version { number, es: number == 100 || version.ends_with("es") },
            parts,
        })
    }

    fn preamble(&self, symptom: &Symptom) -> String {
        let (major, minor) = (self.version.number / 100, self.version.number % 100);
        let versions = match self.version.es {
            true => format!("GL ES >= {}.0\nGLSL ES >= {major}.{minor:02}", major.max(2)),
            false => format!("GLSL >= {major}.{minor:02}"),
        };
        let symptom = symptom.to_string().replace(char::is_control, " ");
        format!("# Shows {symptom}.\n\n[require]\n{versions}\n\n")
    }

    fn sections(&self) -> String {
        self.parts.iter().map(|(stage, tokens)| section(*stage, tokens, "")).collect()
    }

    fn tokens(&self, stage: Stage) -> Option<&[String]> {
        self.parts.iter().find(|part| part.0 == stage).map(|part| &part.1[..])
    }

    /// The qualifiers of attributes, of a vertex shader's varyings, and of a fragment shader's.
    fn qualifiers(&self) -> [&'static str; 3] {
        if self.version.number >= 130 {
            ["in", "out", "in"]
        } else {
            ["attribute", "varying", "varying"]
        }
    }

    fn probing_fragment_shader(&self) -> String {
        let [.., input] = self.qualifiers();
        let precision = if self.version.es { "precision mediump float;" } else { "" };
        let (output, colour) = match self.version.number >= 130 {
            true => ("out vec4 colour;", "colour"),
            false => ("", "gl_FragColor"),
        };
        let text = format!(
            "{precision} {input} vec4 probed; {output} void main() {{ {colour} = probed; }}"
        );
        section(Stage::Fragment, &[], &text)
    }

    /// Returns `None` if no draw can give the shaders these inputs.
    fn drawing(
        &self,
        harness: Harness,
        output: Option<Arc<str>>,
        case: &TestCase,
        is_scaled: bool,
    ) -> Option<Drawing> {
        let stage = harness.compiled.stage;

        let inputs = drawable_inputs(&harness, case)?;
        let fixed: Vec<_> = inputs.iter().map(NamedInput::assignment).collect();
        let harness = harness.with_fixed(Assignments(&fixed));
        let vector = harness.test_vector(&TestCase::default())?;
        let outputs = harness.source.run(&vector.inputs, &vector.resources).ok()?;
        let first_output = || harness.source.outputs.first().map(|port| port.name.clone());
        let name = output.or_else(first_output);
        let lanes = |values: &Values| {
            let of_name = values.iter().filter(|(key, _)| Some(&key.0) == name.as_ref());
            of_name.filter_map(|(key, value)| Some((key.1, (*value)?))).collect()
        };
        let probe = Probe::new(
            name.as_deref().unwrap_or_default(),
            outputs[0].as_ref().map(lanes),
            is_scaled,
        );

        // What a driver draws for a colour that is not written is anyone's guess.
        if stage == Stage::Fragment && !probe.is_whole() {
            return None;
        }
        let [attribute, out, _] = self.qualifiers();
        let mut commands: Vec<_> = inputs.iter().flat_map(|it| commands(&harness, it)).collect();
        let (mut declarations, mut body) =
            (format!("{attribute} vec4 frame_corner;"), String::new());
        let (vertex, mut fed_values) = (self.tokens(Stage::Vertex), Vec::new());
        if vertex.is_some() {
            body += "tested_main();";
        } else {
            let varyings = inputs.iter().filter(|it| matches!(it.role, InputRole::Input { .. }));
            for (number, varying) in varyings.enumerate() {
                let fed = feed_varying(self.tokens(Stage::Fragment)?, varying, out, number)?;
                if !declarations.contains(&fed.declaration) {
                    declarations += &fed.declaration;
                }
                declarations += &fed.uniform;
                body += &fed.statement;
                commands.push(fed.command);
                fed_values.push(fed.assignment);
            }
        }
        let fragment = match stage {
            Stage::Vertex => {
                declarations += &format!("{out} vec4 probed;");
                body += &format!("probed = {};", probe.expression());
                self.probing_fragment_shader()
            }
            _ if is_scaled => {
                let text = format!(
                    "void main() {{ tested_main(); {} = {}; }}",
                    probe.name,
                    probe.expression()
                );
                section(Stage::Fragment, self.tokens(Stage::Fragment)?, &text)
            }
            _ => section(Stage::Fragment, self.tokens(Stage::Fragment)?, ""),
        };
        let wrapper =
            format!("{declarations} void main() {{ {body} gl_Position = frame_corner; }}");
        let is_passthrough = body.is_empty();
        let shaders = match is_passthrough {
            true => format!("[vertex shader passthrough]\n\n{fragment}"),
            false => section(Stage::Vertex, vertex.unwrap_or_default(), &wrapper) + &fragment,
        };
        let is_attribute =
            |it: &NamedInput| matches!(it.role, InputRole::Input { stage: Stage::Vertex, .. });
        let attributes = inputs.into_iter().filter(is_attribute).collect();
        let corner = Assignment { name: "frame_corner".into(), values: vec![0.0, 0.0, 0.0, 1.0] };
        let assignments = fixed.iter().cloned().chain([corner]).chain(fed_values).collect();
        Some(Drawing {
            shaders,
            is_passthrough,
            attributes,
            commands,
            assignments,
            probe: probe.command(),
        })
    }
}

/// Writes a shader's section. If there is a `wrapper`, the shader's own `main` is renamed so that
/// the wrapper can call it.
fn section(stage: Stage, own: &[String], wrapper: &str) -> String {
    let is_renamed = |token: &String| token == "main" && !wrapper.is_empty();
    let own = own.iter().map(|token| if is_renamed(token) { "tested_main" } else { token });
    let wrapper = tokens::lex(wrapper);
    format!(
        "[{} shader]\n{}\n",
        stage.name(),
        tokens::print(own.chain(wrapper.iter().map(String::as_str)))
    )
}

//! Writes the shaders of an exported test.
//!
//! A test can only draw and read a pixel. So the vertex shader is wrapped in one that covers the
//! frame, and the wrong output is copied to the colour, scaled if it would be clamped.

use std::sync::Arc;

use base::source::Stage;
use driver::Request;
use driver::exec::invoke::{Assignment, Assignments, Values};
use glsl::Version;
use view::reduction::Symptom;

use super::drawing::Drawing;
use super::inputs::{commands, drawable_inputs, feed_varying};
use super::probe::Probe;
use crate::inputs::{InputRole, NamedInput};
use crate::reduce::{Part, parts, tokens};
use crate::{Harness, TestCase};

/// The GLSL of a program, stage by stage.
pub struct Shaders {
    /// The tokens of each shader, with its stage.
    parts: Vec<(Stage, Vec<String>)>,
    version: Version,
}

impl Shaders {
    pub fn of(request: &Request) -> Result<Self, String> {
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
            Some(format!(
                "{} {}",
                number.trim().replace('.', ""),
                subject.trim().to_ascii_lowercase()
            ))
        });
        let plain = if tokens().any(|token| token == "precision") { "100" } else { "110" };
        let version = declared.or(required).unwrap_or_else(|| plain.to_owned());
        let number = version.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(110);
        Ok(Self {
            version: Version { number, es: number == 100 || version.ends_with("es") },
            parts,
        })
    }

    pub fn preamble(&self, symptom: &Symptom) -> String {
        let (major, minor) = (self.version.number / 100, self.version.number % 100);
        let versions = match self.version.es {
            true => format!("GL ES >= {}.0\nGLSL ES >= {major}.{minor:02}", major.max(2)),
            false => format!("GLSL >= {major}.{minor:02}"),
        };
        let symptom = symptom.to_string().replace(char::is_control, " ");
        format!("# Shows {symptom}.\n\n[require]\n{versions}\n\n")
    }

    pub fn sections(&self) -> String {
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
    pub fn drawing(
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

//! Tests of one shader that must compile or be rejected, as a `[config]` comment says.

use base::source::{Stage, lines};

use super::requirements::require_extension;
use super::{TestError, add_stage, compile, first_error};
use crate::Request;
use crate::exec::words::named;

pub fn run(mut request: Request) -> Result<(), TestError> {
    let file = request.files[0].clone();
    let block =
        file.text.split_once("[config]").and_then(|(_, rest)| rest.split_once("[end config]"));
    let Some((block, _)) = block else {
        return Err(TestError::Skipped("not a test: it has no [config] block".to_owned()));
    };
    let value = |key: &str| {
        let mut pairs = lines(block).filter_map(|line| line.text.split_once(':'));
        pairs.find(|(name, _)| name.trim_end().ends_with(key)).map_or("", |(_, value)| value.trim())
    };
    let should_pass = named(&[("pass", true), ("fail", false)], value("expect_result"))
        .map_err(|message| format!("expect_result: {message}"))?;
    let extensions = value("require_extensions").split_whitespace();
    extensions.filter(|name| !name.starts_with('!')).try_for_each(require_extension)?;
    let stage = file.stage.or_else(|| Stage::from_file_name(&file.name));
    let stage = stage.ok_or_else(|| "the file's extension names no stage".to_owned())?;

    let checks_link = value("check_link") == "true";
    if checks_link {
        add_partners(&mut request, stage, value("glsl_version"));
    }
    let compilation = compile(&request)?;
    let passed =
        if checks_link { compilation.program.is_some() } else { compilation.units_compiled };
    match (should_pass, passed) {
        (true, false) => Err(first_error(&compilation).into()),
        (false, true) => Err("the shader is accepted, but should not be".to_owned().into()),
        _ => Ok(()),
    }
}

/// Adds the trivial stages without which `stage` cannot be linked.
fn add_partners(request: &mut Request, stage: Stage, version: &str) {
    let number: String = version.chars().filter(char::is_ascii_digit).collect();
    let is_es = number == "100" || number == "300" || version.ends_with("es");
    let header =
        format!("#version {number}{}\n", if is_es && number != "100" { " es" } else { "" });
    let empty = format!("{header}void main() {{}}\n");
    match stage {
        Stage::Vertex if is_es => add_stage(request, Stage::Fragment, empty),
        Stage::Fragment if is_es => add_stage(request, Stage::Vertex, empty),
        Stage::Vertex | Stage::Fragment => {}
        _ => {
            let text = format!("{header}void main() {{ gl_Position = vec4(0.0); }}\n");
            add_stage(request, Stage::Vertex, text);
        }
    }
    if stage == Stage::TessControl {
        let body = "#extension GL_ARB_tessellation_shader : require\nlayout(triangles) in;\n";
        add_stage(request, Stage::TessEval, format!("{header}{body}void main() {{}}\n"));
    }
}

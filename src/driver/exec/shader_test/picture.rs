//! The picture that a test draws, with its probes left out.

use base::source::{Sources, Stage};

use super::{Context, Requirements, Script, VertexData, add_stage};
use crate::Request;
use crate::exec::draw::{Frame, Program};

const FIXED_FUNCTION_VERTEX_SHADER: &str = "\
void main() {
    gl_Position = ftransform();
    gl_FrontColor = gl_Color;
    gl_FrontSecondaryColor = gl_SecondaryColor;
    gl_TexCoord[0] = gl_MultiTexCoord0;
}
";

/// Adds a vertex shader to a test that draws without one, and so relies on OpenGL's fixed function.
pub fn supply_vertex_stage(request: &mut Request) {
    let [file] = &request.files[..] else { return };
    let mut sources = Sources::default();
    sources.add(&file.name, &file.text);
    let lacks_stage = |script: Script| {
        script.draws() && !script.sections.iter().any(|it| it.name.starts_with("vertex shader"))
    };
    if Script::of(&sources).is_some_and(lacks_stage) {
        add_stage(request, Stage::Vertex, FIXED_FUNCTION_VERTEX_SHADER.to_owned());
    }
}

/// Returns `None` unless the program is a test that draws.
pub fn frame_size(sources: &Sources) -> Option<[u32; 2]> {
    let script = Script::of(sources).filter(Script::draws)?;
    Some(Requirements::parse(script.lines("require")).ok()?.frame_size)
}

/// Runs every command but the probes, and returns the frame.
pub fn draw<'a>(
    sources: &Sources,
    program: &'a Program,
    step_limit: u64,
) -> Result<Frame<'a>, String> {
    let context = |script: &Script, vertex_data| {
        Context::new(program, Requirements::parse(script.lines("require")).ok()?, vertex_data)
    };
    let unusable = || "this is not a test that can be run".to_owned();
    let script = Script::of(sources).ok_or_else(unusable)?;
    let vertex_data = VertexData::parse(script.lines("vertex data"))?;
    let mut context = context(&script, vertex_data).ok_or_else(unusable)?;
    context.environment.step_limit = Some(step_limit);
    for line in script.lines("test").filter(|line| !matches!(line.words[0], "probe" | "relative")) {
        context.execute(&line.words).map_err(|message| line.locate(message))?;
    }
    Ok(context.frame)
}

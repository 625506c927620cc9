//! Expresses a case's inputs as the commands and vertex data of a `.shader_test`.

use base::machine::{Scalar, Uniform};

use driver::exec::invoke::{Assignment, format_value};

use super::PIXEL;
use crate::inputs::{InputRole, NamedInput};
use crate::reduce::outline::Outline;
use crate::{Harness, TestCase};

/// The colour of a texture that the case does not set, in 255ths so that a texel holds it exactly.
const TEXEL: [f64; 4] = [51.0, 153.0, 204.0, 102.0];

pub fn numbers(values: impl IntoIterator<Item = f64>, separator: &str) -> String {
    values.into_iter().map(|value| format_value(Some(value))).collect::<Vec<_>>().join(separator)
}

fn type_name(scalar: Scalar, rows: usize) -> String {
    // A script sets booleans as integers.
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }.type_name(rows)
}

/// The case's inputs, changed to what a draw can provide: textures of one colour, and the system
/// values of the probed pixel.
pub fn drawable_inputs(harness: &Harness, case: &TestCase) -> Option<Vec<NamedInput>> {
    let mut inputs = harness.named_inputs(case, &harness.test_vector(case)?);
    inputs.retain(|it| {
        it.is_free() && (it.role != InputRole::Uniform || !it.name.starts_with("gl_"))
    });
    let centre = f64::from(PIXEL) + 0.5;
    for input in &mut inputs {
        let values = match (input.role, input.name.as_str()) {
            (InputRole::Texture, _) if input.values.len() != 4 => {
                TEXEL.map(|it| it / 255.0).to_vec()
            }
            (InputRole::SystemValue, "gl_FragCoord") => vec![centre, centre, 0.5, 1.0],
            (InputRole::SystemValue, "gl_FrontFacing") => vec![1.0],
            (InputRole::SystemValue, _) => vec![0.0; input.values.len()],
            _ => continue,
        };
        input.values = values.into_iter().map(Some).collect();
    }
    Some(inputs)
}

/// The commands that give a uniform or a texture its value.
pub fn commands(harness: &Harness, input: &NamedInput) -> Vec<String> {
    let Assignment { name, values } = input.assignment();
    if input.role == InputRole::Texture {
        let unit = harness.uniforms().samplers.iter().position(|it| it.name == name);
        let unit = unit.expect("a texture is named after its sampler");
        let colour = numbers(values, ", ");
        let parameters =
            ["s", "t"].map(|axis| format!("texparameter 2D wrap_{axis} repeat\n")).concat();
        return vec![format!(
            "uniform int {name} {unit}\ntexture checkerboard {unit} 0 (8, 8) ({colour}) ({colour})\n{parameters}"
        )];
    }
    let uniform = harness
        .uniforms()
        .uniforms
        .iter()
        .find(|it| it.name == name && input.role == InputRole::Uniform);
    let Some(&Uniform { scalar, rows, columns, elements, .. }) = uniform else { return Vec::new() };
    let ty = match columns {
        1 => type_name(scalar, rows.into()),
        _ if columns == rows => format!("mat{rows}"),
        _ => format!("mat{columns}x{rows}"),
    };
    let lines = values.chunks(usize::from(rows * columns)).enumerate().map(|(element, values)| {
        let index = elements.map(|_| format!("[{element}]")).unwrap_or_default();
        format!("uniform {ty} {name}{index} {}\n", numbers(values.iter().copied(), " "))
    });
    lines.collect()
}

/// The code with which a vertex shader copies a uniform to a varying. A constant would not do,
/// because linking would fold it.
pub struct VaryingFeed {
    /// The varying's declaration, which the elements of an array share.
    pub declaration: String,
    pub uniform: String,
    pub statement: String,
    pub command: String,
    pub assignment: Assignment,
}

/// `out` is the qualifier of a vertex shader's varyings.
pub fn feed_varying(
    fragment: &[String],
    varying: &NamedInput,
    out: &str,
    number: usize,
) -> Option<VaryingFeed> {
    let Assignment { name, mut values } = varying.assignment();
    values.resize(4, 0.0);
    let (uniform, variable) = (format!("fed_{number}"), name.split(['[', '.']).next()?);
    let (declaration, target, ty) = match variable {
        "gl_Color" => (String::new(), "gl_FrontColor", "vec4"),
        "gl_SecondaryColor" => (String::new(), "gl_FrontSecondaryColor", "vec4"),
        "gl_TexCoord" => (String::new(), &*name, "vec4"),
        _ => {
            let outline = Outline::new(fragment);
            let mut globals = outline.declarations.iter().filter(|it| it.is_global);
            let mention = |range| outline.uses(variable, range).first().copied();
            let (declared, at) =
                globals.find_map(|it| Some((it, mention(it.statement.clone())?)))?;
            let size = if outline.token(at + 1) == "[" { outline.after(at + 1) } else { at + 1 };
            let flat = if outline.token(declared.statement.start) == "flat" { "flat" } else { "" };
            let ty = outline.token(declared.name - 1);
            (format!("{flat} {out} {ty} {};", outline.text(at..size)), &*name, ty)
        }
    };
    // A matrix is fed column by column.
    let ty =
        if ty.starts_with("mat") { format!("vec{}", ty.chars().last()?) } else { ty.to_owned() };
    Some(VaryingFeed {
        declaration,
        statement: format!("{target} = {ty}({uniform});"),
        command: format!("uniform vec4 {uniform} {}\n", numbers(values.clone(), " ")),
        uniform: format!("uniform vec4 {uniform};"),
        assignment: Assignment { name: uniform, values },
    })
}

/// Writes one triangle that covers the frame, with the same attributes at each corner.
pub fn vertex_data(attributes: &[NamedInput]) -> String {
    let (mut header, mut row) = ("frame_corner/float/2".to_owned(), String::new());
    for attribute in attributes {
        let Assignment { name, values } = attribute.assignment();
        header += &format!(" {name}/{}/{}", type_name(attribute.scalar, 1), values.len());
        row += &format!("  {}", numbers(values, " "));
    }
    format!("[vertex data]\n{header}\n-1 -1{row}\n 3 -1{row}\n-1  3{row}\n\n")
}

//! The layout section, which only our logs have. It is needed because we pack data differently from
//! Mesa.

use base::machine::{Binding, Layout, Location, Scalar, UniformWord};

use super::Line;

pub const HEADING: &str = "======slotscope_layout======";
const END: &str = "end";
const SCALARS: [(Scalar, &str); 4] = [
    (Scalar::Float, "float"),
    (Scalar::Int, "int"),
    (Scalar::Uint, "uint"),
    (Scalar::Bool, "bool"),
];

fn scalar_name(scalar: Scalar) -> &'static str {
    SCALARS.iter().find(|it| it.0 == scalar).expect("the table lists every scalar type").1
}

fn scalar_named(name: &str) -> Option<Scalar> {
    SCALARS.iter().find(|it| it.1 == name).map(|it| it.0)
}

pub fn write(layout: &Layout) -> String {
    let mut lines = vec![HEADING.to_owned()];
    for slot in layout.uniforms.chunks(4) {
        let words: Vec<_> = slot.iter().map(|&word| uniform_text(word)).collect();
        lines.push(format!("uniform {}", words.join(" ")));
    }
    for (key, bindings) in [("input", &layout.inputs), ("output", &layout.outputs)] {
        lines.extend(bindings.iter().map(
            |&Binding { location, component, slot, lane, scalar }| {
                format!("{key} {}.{component} in {slot}.{lane} {}", location.0, scalar_name(scalar))
            },
        ));
    }
    lines.extend(layout.state.iter().map(|(key, value)| format!("state {key} {value}")));
    format!("{}\n{END}\n", lines.join("\n"))
}

fn uniform_text(word: UniformWord) -> String {
    match word {
        UniformWord::Unused => "_".to_owned(),
        UniformWord::Copy { buffer, index } => format!("{buffer}:{index}"),
        UniformWord::Convert { buffer, index, from } => {
            format!("{buffer}:{index}:{}", scalar_name(from))
        }
        UniformWord::Constant(bits) => format!("{bits:#010x}"),
        UniformWord::ViewportScale(axis) => format!("scale:{axis}"),
        UniformWord::ViewportOffset(axis) => format!("offset:{axis}"),
    }
}

/// The section's lines, up to its end or that of the text.
pub fn find<'a, 'b>(lines: &'a [Line<'b>]) -> &'a [Line<'b>] {
    let start = lines.iter().position(|line| line.text == HEADING).unwrap_or(lines.len());
    lines[start..].split_inclusive(|line| line.text == END).next().unwrap_or_default()
}

/// Parses the section, or returns `None` if it is cut short or damaged.
pub fn read(section: &[Line]) -> Option<Layout> {
    let mut layout = Layout::default();
    for line in section.get(1..)? {
        match line.words().collect::<Vec<_>>()[..] {
            ["uniform", ref words @ ..] => layout
                .uniforms
                .extend(words.iter().map(|it| uniform(it)).collect::<Option<Vec<_>>>()?),
            ["input", from, "in", to, scalar] => layout.inputs.push(binding(from, to, scalar)?),
            ["output", from, "in", to, scalar] => layout.outputs.push(binding(from, to, scalar)?),
            ["state", key, value] => _ = layout.state.insert(key.to_owned(), value.parse().ok()?),
            [END] => return Some(layout),
            _ => break,
        }
    }
    None
}

fn uniform(text: &str) -> Option<UniformWord> {
    Some(match text.split(':').collect::<Vec<_>>()[..] {
        ["_"] => UniformWord::Unused,
        [bits] => UniformWord::Constant(u32::from_str_radix(bits.strip_prefix("0x")?, 16).ok()?),
        ["scale", axis] => UniformWord::ViewportScale(axis.parse().ok().filter(|&it| it < 3)?),
        ["offset", axis] => UniformWord::ViewportOffset(axis.parse().ok().filter(|&it| it < 3)?),
        [buffer, index] => {
            UniformWord::Copy { buffer: buffer.parse().ok()?, index: index.parse().ok()? }
        }
        [buffer, index, from] => UniformWord::Convert {
            buffer: buffer.parse().ok()?,
            index: index.parse().ok()?,
            from: scalar_named(from)?,
        },
        _ => return None,
    })
}

fn binding(from: &str, to: &str, scalar: &str) -> Option<Binding> {
    let place = |text: &str| {
        let (vector, lane) = text.split_once('.')?;
        Some((vector.parse::<u16>().ok()?, lane.parse::<u8>().ok().filter(|&lane| lane < 4)?))
    };
    let ((location, component), (slot, lane)) = (place(from)?, place(to)?);
    let (location, slot, scalar) = (Location(location), slot.into(), scalar_named(scalar)?);
    Some(Binding { location, component, slot, lane, scalar })
}

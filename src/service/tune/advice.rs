//! Puts the measured gains of moving expressions into words.

use base::source::Stage;
use driver::Request;
use driver::advice::{Saving, Trials, trials};
use glsl::{Candidate, Destination};
use protocol::tune::{Advice, Change};
use view::counted;

use crate::explore::Offsets;

/// Code that Slotscope did not compile from GLSL gets no advice.
pub fn advice(request: &Request, stage: Stage) -> Advice {
    if request.compiler.is_some() || !request.patches.is_empty() {
        return Advice::default();
    }
    let (Trials { compilation, gains, untried }, offsets) =
        (trials(request, stage), Offsets::new(request));
    let sources = &compilation.sources;
    let change = |(candidate, saving): (Candidate, Saving)| {
        let (span, ty) = (candidate.spans[0], candidate.type_name());
        let array = candidate.array();
        let pass = match &array {
            Some((length, index)) => {
                format!("pass it as an array of {length} `{ty}`, indexed by `{index}`")
            }
            None => format!("pass it as a `{ty}`"),
        };
        let each = if array.is_some() { "In each iteration, it" } else { "It" };
        let (kind, text) = match candidate.destination {
            Destination::Uniform => ("uniform", format!("{each} depends on uniforms alone. Compute it in the application, and {pass}.")),
            Destination::Varying => ("varying", format!("{each} is linear in the varyings. Compute it in the vertex shader, and {pass}.")),
            Destination::Coordinate => ("coordinate", format!("{each} is a coordinate that is linear in the varyings. Compute it in the vertex shader, and {pass}.")),
            Destination::Before(user) => ("later", format!("It holds registers long before it is used. Move its declaration down to just before {}.", sources.line_name(user))),
            Destination::Nowhere => ("spill", "This value is spilled. The saving is for doing without it, measured with a uniform in its place.".to_owned()),
        };
        let repeats = match candidate.spans.len() {
            1 => String::new(),
            count => format!(" It is written {count} times, and all must change."),
        };
        Change {
            kind: kind.to_owned(),
            file: sources[span.file].name.clone(),
            line: sources.position(span).line,
            place: sources.line_name(span),
            span: offsets.to_editor(span),
            bytes: candidate
                .spans
                .iter()
                .filter(|it| it.file == span.file)
                .map(|it| [it.start, it.end])
                .collect(),
            expression: sources.excerpt(span),
            ty,
            length: array.as_ref().map(|it| it.0),
            index: array.map(|it| it.1),
            before_line: match candidate.destination {
                Destination::Before(user) => Some(sources.position(user).line),
                _ => None,
            },
            text: text + &repeats,
            gain: gain(saving),
            words: saving.words,
            registers: saving.registers,
            spills: saving.spills,
        }
    };
    Advice { changes: gains.into_iter().map(change).collect(), untried: untried as u32 }
}

fn gain(Saving { words, spills, registers, rounded_lookups }: Saving) -> String {
    let figures = [(words, "word"), (registers, "register"), (spills, "spill")];
    let list = |sign: i64| {
        let figures = figures.iter().filter(|it| it.0.signum() == sign);
        Vec::from_iter(figures.map(|&(count, noun)| counted(count.unsigned_abs() as u32, noun)))
            .join(" and ")
    };
    let keeps = counted(rounded_lookups.max(0) as u32, "lookup");
    let parts = [
        Some(list(1)).filter(|it| !it.is_empty()).map(|it| format!("saves {it}")),
        Some(list(-1)).filter(|it| !it.is_empty()).map(|it| format!("costs {it}")),
        (rounded_lookups > 0).then(|| format!("gives {keeps} full precision")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

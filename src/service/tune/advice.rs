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
        let (kind, text) = match candidate.destination {
            Destination::Uniform => (
                "uniform",
                format!(
                    "It depends on uniforms alone. Compute it in the application, and pass it as a `{ty}`."
                ),
            ),
            Destination::Varying => (
                "varying",
                format!(
                    "It is linear in the varyings. Compute it in the vertex shader, and pass it as a `{ty}`."
                ),
            ),
            Destination::Coordinate => (
                "coordinate",
                format!(
                    "This coordinate is linear in the varyings. Compute it in the vertex shader, and pass it as a `{ty}`."
                ),
            ),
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

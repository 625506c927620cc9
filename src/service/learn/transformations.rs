//! What the passes did with each loop and each `if`, in the source's names.

use base::source::Stage;
use driver::Compilation;
use protocol::learn::{Replay, ReplayItem};
use view::Decision;
use view::transformation::{Item, Part, Transformation, TransformationStep};

use super::modulo;
use crate::names::SourceNames;

/// They are in the order in which the passes ran.
pub fn replays(compilation: &Compilation, stage: Stage, names: &SourceNames) -> Vec<Replay> {
    let mut replays = Vec::new();
    for record in compilation.records_of(stage) {
        for decision in &record.decisions {
            if let Decision::Transformed(transformation) = decision {
                replays.push(replay(compilation, names, record.info.name, transformation));
            }
        }
    }
    replays
}

fn title(line: Option<u32>, outcome: &str) -> String {
    line.map_or_else(|| view::capitalised(outcome), |line| format!("Line {line}: {outcome}"))
}

fn replay(
    compilation: &Compilation,
    names: &SourceNames,
    pass: &str,
    transformation: &Transformation,
) -> Replay {
    let Transformation { origin, outcome, parts, steps } = transformation;
    let name = |item: &Item| {
        let label = names.label(compilation, item.origin).unwrap_or_default();
        format!("{} {label}", item.opcode).trim_end().to_owned()
    };
    let part = |part: &Part| {
        let item = |it: &Item| ReplayItem { name: name(it), origin: it.origin, step: it.step };
        (part.title.clone(), part.items.iter().map(item).collect())
    };
    let step = |TransformationStep { subject, text }: &TransformationStep| {
        let item = parts.iter().flat_map(|part| &part.items).find(|it| Some(it.origin) == *subject);
        item.map_or_else(|| text.clone(), |item| format!("`{}` {text}", name(item)))
    };
    Replay {
        title: title(names.span(*origin).map(|it| compilation.sources.position(it).line), outcome),
        pass: pass.to_owned(),
        parts: parts.iter().map(part).collect(),
        steps: steps.iter().map(step).collect(),
    }
}

/// Each replay's reasons, and then each loop's bounds and intervals. The compilation must have
/// been observed.
pub fn loops_text(compilation: &Compilation, stage: Stage) -> String {
    let names = SourceNames::new(compilation, stage);
    let rewritten = replays(compilation, stage, &names).into_iter().map(|it| (it.title, it.steps));
    let pipelined = modulo::loops(compilation, stage, &names).map(|it| {
        let bounds = it
            .bounds()
            .map(|bound| format!("Bound by {}: {}. {}", bound.name, bound.words, bound.text));
        (title(it.line(), "modulo scheduling"), [&bounds[..], &it.outcomes()].concat())
    });
    let section =
        |(title, steps): (String, Vec<String>)| format!("{title}\n  {}\n", steps.join("\n  "));
    rewritten.chain(pipelined).map(section).collect()
}

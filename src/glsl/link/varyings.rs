//! Matches one stage's outputs with the next stage's inputs.

use std::sync::Arc;

use base::source::Stage;
use rustc_hash::FxHashMap;

use super::agreement::{check_per_vertex, match_blocks, same_interpolation};
use crate::ir::{Module, Storage, Variable, VariableId};
use crate::language::{Language, since};
use crate::report::{Checked, Report};

/// The shader's own variables with this storage.
pub fn own_variables(
    module: &Module,
    storage: Storage,
) -> impl Iterator<Item = (VariableId, &Variable)> {
    module
        .variables
        .iter()
        .filter(move |(_, variable)| variable.storage == storage && !variable.is_built_in())
}

/// The key by which a varying is matched. A block's member is matched through the block's name,
/// whatever the instance is called.
fn key(module: &Module, variable: &Variable) -> (Option<Arc<str>>, Arc<str>) {
    (variable.block.map(|block| module.blocks[block].name.clone()), variable.name.clone())
}

/// Matches the consumer's inputs with the producer's outputs, and returns the (input, output)
/// pairs.
pub fn pair(
    producer: &Module,
    consumer: &Module,
    report: &mut Report,
) -> Checked<Vec<(VariableId, VariableId)>> {
    let language =
        [producer.language, consumer.language].into_iter().max_by_key(|it| it.version.number);
    let language = language.unwrap_or(consumer.language);
    check_blocks(producer, consumer, report)?;
    check_built_ins(producer, consumer, &language, report);
    let outputs = || own_variables(producer, Storage::Output);
    let by_name: FxHashMap<_, _> =
        outputs().map(|(id, output)| (key(producer, output), id)).collect();
    let (before, mut pairs) = (producer.language.stage.name(), Vec::new());
    for (id, input) in own_variables(consumer, Storage::Input) {
        let slot =
            |variable: &Variable| (variable.decorations.location, variable.decorations.patch);
        let found = match input.decorations.location {
            Some(_) => outputs().find(|(_, output)| slot(output) == slot(input)).map(|(id, _)| id),
            None => by_name.get(&key(consumer, input)).copied(),
        };
        let Some(found) = found else {
            if input.used {
                let name = consumer.full_name(id);
                let (missing, help) = match input.decorations.location {
                    Some(location) => (
                        format!("at location {location} for `{name}`"),
                        "declare and write it there, at the same location",
                    ),
                    None => {
                        (format!("`{name}`"), "declare and write it there, under the same name")
                    }
                };
                report.error(
                    input.span,
                    format!("the {before} shader has no output {missing}"),
                    help,
                );
            }
            continue;
        };
        let output = &producer.variables[found];
        // On the desktop, the pragma does not oblige the next stage to repeat `invariant`.
        let pragma = producer.language.all_invariant && !language.es();
        if let Some(difference) = difference(output, input, &language, pragma) {
            let message =
                format!("the {before} shader declares `{}` {difference}", consumer.full_name(id));
            report.error(input.span, message, "make the two declarations agree");
        } else if input.used && !output.written {
            let message = format!("the {before} shader never writes `{}`", consumer.full_name(id));
            let help = "its value here is undefined: write it there";
            if language.has(since(130, 100)) {
                report.warning(input.span, message, help);
            } else {
                report.error(input.span, message, help);
            }
        }
        pairs.push((id, found));
    }
    Ok(pairs)
}

fn difference(
    output: &Variable,
    input: &Variable,
    language: &Language,
    all_invariant: bool,
) -> Option<String> {
    let (theirs, ours) = (output.decorations, input.decorations);
    let with = |has, keyword| Some(format!("{} `{keyword}`", if has { "with" } else { "without" }));
    if theirs.patch != ours.patch {
        with(theirs.patch, "patch")
    } else if output.type_per_vertex() != input.type_per_vertex() {
        Some(format!("as `{}`, not `{}`", output.type_per_vertex(), input.type_per_vertex()))
    } else if !same_interpolation(output, input, language) {
        Some("with another interpolation".into())
    } else if theirs.centroid != ours.centroid
        && input.block.is_some()
        && !language.has(since(430, 310))
    {
        with(theirs.centroid, "centroid")
    } else if theirs.invariant != ours.invariant
        && !all_invariant
        && input.block.is_none()
        && !language.has(since(420, 300))
    {
        with(theirs.invariant, "invariant")
    } else {
        None
    }
}

fn check_blocks(producer: &Module, consumer: &Module, report: &mut Report) -> Checked<()> {
    if consumer.language.stage != Stage::Fragment {
        check_per_vertex([(producer, Storage::Output), (consumer, Storage::Input)], report)?;
    }
    for input in
        consumer.blocks.values().filter(|block| block.storage == Storage::Input && block.declared)
    {
        let mut outputs = producer
            .blocks
            .values()
            .filter(|block| block.storage == Storage::Output && block.declared);
        if let Some(output) = outputs.find(|output| output.name == input.name) {
            match_blocks((producer, output), (consumer, input), report)?;
        }
    }
    Ok(())
}

fn check_built_ins(producer: &Module, consumer: &Module, language: &Language, report: &mut Report) {
    fn named<'m>(module: &'m Module, name: &str) -> Option<&'m Variable> {
        module
            .variables
            .values()
            .rev()
            .find(|variable| &*variable.name == name && !variable.per_vertex)
    }
    let colours = [
        ("gl_Color", ["gl_FrontColor", "gl_BackColor"]),
        ("gl_SecondaryColor", ["gl_FrontSecondaryColor", "gl_BackSecondaryColor"]),
    ];
    for (name, sides) in colours {
        let Some(input) = named(consumer, name).filter(|input| input.used) else { continue };
        let mut outputs = sides.into_iter().filter_map(|side| named(producer, side));
        if let Some(output) =
            outputs.find(|output| output.written && !same_interpolation(output, input, language))
        {
            let message = format!("`{name}` and `{}` are interpolated differently", output.name);
            report.error(input.span, message, "redeclare both with the same qualifier");
        }
    }
    for (name, source) in [("gl_FragCoord", "gl_Position"), ("gl_PointCoord", "gl_PointSize")] {
        let invariant =
            |module, name| named(module, name).filter(|variable| variable.decorations.invariant);
        if let (true, Some(input), None) =
            (language.es(), invariant(consumer, name), invariant(producer, source))
        {
            let help = format!("add `invariant {source};` to the vertex shader");
            report.error(
                input.span,
                format!("`{name}` can be invariant only if `{source}` is"),
                help,
            );
        }
    }
}

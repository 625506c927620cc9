//! Names the word at fault when a log's machine code disagrees with its NIR.
//!
//! It starts at the wrong output or branch, and goes back through operands for as long as one
//! differs from the value that the NIR computes. If the log links no word to the NIR, [`unlinked`]
//! matches the two by their values.

mod glsl;
mod missing;
mod nir_values;
mod operations;
mod pairing;
mod run;
#[cfg(test)]
mod tests;
mod unlinked;

use std::collections::BTreeMap;

use backend::flow::Sink;
use base::machine::Trace;
use driver::exec::invoke::{NamedExecutor, ScalarKey, key, to_bits};
use driver::log::Imported;
use view::{Grid, GridRow, IntoTree, OriginId};

pub use self::glsl::{GlslComparison, compare_with_glsl, draws_wrongly, own_compilation};
use self::nir_values::NirValues;
use self::run::{Event, Run};
use super::Culprit;
use super::executed::format_datum;
use super::harness::{Harness, TestVector};

/// `output` is the scalar that is wrong in thread `row`, or `None` if the run as a whole is wrong.
pub fn blame(
    harness: &Harness,
    imported: &Imported,
    vector: &TestVector,
    row: usize,
    output: Option<&ScalarKey>,
) -> Option<Culprit> {
    let is_explained = |culprit: &Culprit| culprit.kind != unlinked::UNEXPLAINED;
    let own = blame_thread(harness, imported, vector, row, output)?;
    // A run stops as a whole, so its fault may lie in another thread, whose steps are not on show.
    let others =
        (0..vector.inputs.system_values.len()).filter(|_| output.is_none() && !is_explained(&own));
    let other = others
        .filter_map(|row| blame_thread(harness, imported, vector, row, None))
        .find(is_explained);
    Some(other.map_or(own, |it| Culprit { step: None, ..it }))
}

fn blame_thread(
    harness: &Harness,
    imported: &Imported,
    vector: &TestVector,
    row: usize,
    output: Option<&ScalarKey>,
) -> Option<Culprit> {
    let traced = |program: &NamedExecutor| {
        let mut trace = Trace::of_thread(row.min(vector.inputs.system_values.len() - 1));
        let failed = program.run_traced(&vector.inputs, &vector.resources, &mut trace).is_err();
        (trace, failed)
    };
    let (code, product) = (harness.compiled.code()?, harness.final_code()?);
    let (flow, (machine, failed)) = (code.flow()?, traced(&product));
    let run = Run::new(&flow, &machine);
    let (nir, _) = traced(&harness.after_pass(harness.reference, harness.domain.model));
    let nir_values = NirValues::new(imported, &nir, harness.domain.model)?;
    let port = output.and_then(|output| product.outputs.iter().find(|port| key(port) == *output));
    let sink = port.map(|port| Sink::Output(port.location, port.component));
    let search =
        BackwardSearch { run: &run, nir_values, disassembly: disassembly(&code.schedule()) };
    if !imported.has_links {
        let expected =
            vector.run(&harness.source).ok().and_then(|it| *it.get(row)?.as_ref()?.get(output?)?);
        let wrong = sink.zip(port.zip(expected).map(|(port, value)| to_bits(value, port.scalar)));
        return unlinked::blame(harness, imported, (&run, &machine, &nir), wrong, failed);
    }
    let output_write = run.last(|event| Some(event.effect.sink) == sink);
    search.first_wrong(output_write, failed)
}

/// The disassembler's text for each operation, by its origin.
fn disassembly(grid: &Grid) -> BTreeMap<OriginId, String> {
    let of_row = |row: &GridRow| match row {
        GridRow::Band { text, origin, .. } => vec![(*origin, text.clone())],
        GridRow::Word { cells, .. } => {
            cells.iter().flatten().map(|cell| (cell.origin, cell.detail.clone())).collect()
        }
    };
    grid.rows.iter().flat_map(of_row).filter_map(|(origin, text)| Some((origin?, text))).into_map()
}

/// The search for the word at fault. It identifies events by their index in the run.
struct BackwardSearch<'a> {
    run: &'a Run<'a>,
    nir_values: NirValues<'a>,
    disassembly: BTreeMap<OriginId, String>,
}

impl BackwardSearch<'_> {
    fn event(&self, index: usize) -> &Event<'_> {
        &self.run.events[index]
    }

    fn branches(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.run.events.len()).filter(|&it| self.event(it).effect.sink == Sink::Condition)
    }

    /// Finds the earliest wrong operation. `output_write` is the event that writes the wrong
    /// output, and `failed` says that the run ended in a fault.
    fn first_wrong(&self, output_write: Option<usize>, failed: bool) -> Option<Culprit> {
        let wrong_branch = self.wrong_branch();
        let has_wrong_operand = |&branch: &usize| self.wrong_source(branch).is_some();
        let is_in_time = |&branch: &usize| wrong_branch.is_none_or(|turn| branch <= turn);
        let steers = |event: &Event| matches!(event.effect.sink, Sink::Condition | Sink::Address);
        let stopped_at = if failed { self.run.last(steers) } else { None };
        let mut index = stopped_at
            .or_else(|| self.branches().take_while(is_in_time).find(has_wrong_operand))
            .or(wrong_branch)
            .or(output_write)
            .or_else(|| self.branches().next_back())
            .or_else(|| self.run.final_event())?;
        while let Some(earlier) = self.wrong_source(index) {
            index = earlier;
        }
        // An output that is only a register at the end of the program is no operation, so the
        // register's last writer is blamed.
        if let (None, Sink::Output(..), [writer]) = (
            self.event(index).result,
            self.event(index).effect.sink,
            &self.event(index).sources[..],
        ) {
            index = *writer;
        }
        Some(self.culprit(index, self.explain(index, failed)))
    }

    /// Finds the branch nearest before the first word that ran more or less often than its NIR did.
    fn wrong_branch(&self) -> Option<usize> {
        let at = self.nir_values.first_miscounted(self.run)?;
        let distance = |&branch: &usize| {
            let branch_at = self.event(branch).step.at;
            (branch_at >= at, branch_at.abs_diff(at))
        };
        self.branches().min_by_key(distance)
    }

    /// Finds the nearest operations that feed this one and that the log links to NIR values.
    fn linked_sources(&self, index: usize) -> Vec<usize> {
        let is_linked = |event: &Event| self.nir_values.is_right(event).is_some();
        let reached = self.run.sources_of([index], |event| !is_linked(event));
        reached.into_iter().filter(|&it| it != index && is_linked(self.event(it))).collect()
    }

    fn wrong_source(&self, index: usize) -> Option<usize> {
        let mut sources = self.linked_sources(index).into_iter();
        sources.find(|&source| self.nir_values.is_right(self.event(source)) == Some(false))
    }

    fn explain(&self, index: usize, failed: bool) -> String {
        let event = self.event(index);
        let made = event.result.map(format_datum).unwrap_or_default();
        let verb = if event.effect.sink.place().is_some() { "makes" } else { "stores" };
        let mut explanation = match (event.effect.sink, self.nir_values.describe_expected(event)) {
            (Sink::Condition | Sink::Address, _) if failed => "cannot go on".to_owned(),
            (Sink::Condition, _) => "goes the wrong way".to_owned(),
            (_, Some(expected)) if self.nir_values.is_right(event) == Some(false) => {
                format!("{verb} {made}, but the NIR has {expected}")
            }
            _ => format!("delivers {made}, which is not what the output should be"),
        };
        let on_the_way = self.run.sources_of([index], |it| self.nir_values.is_right(it).is_none());
        if let Some(place) = on_the_way.iter().find_map(|&it| self.event(it).unwritten) {
            explanation +=
                &format!("; it depends on {}, which nothing wrote", self.run.name(place));
        }
        let mut sources = self.linked_sources(index);
        sources.dedup_by_key(|source| self.event(*source).effect.origin);
        for source in sources.into_iter().take(4) {
            let expected =
                self.nir_values.describe_expected(self.event(source)).unwrap_or_default();
            explanation += &format!("; it takes {expected} from {}", self.quote(source));
        }
        explanation
    }

    fn quote(&self, index: usize) -> String {
        let Event { step, effect, .. } = self.event(index);
        let text = self.disassembly.get(&effect.origin.id()).map_or("", String::as_str);
        format!("{} (`{text}`)", step.title)
    }

    fn culprit(&self, index: usize, explanation: String) -> Culprit {
        let event = self.event(index);
        let text = format!("{} {explanation}", self.quote(index));
        Culprit {
            origin: Some(event.effect.origin.id()),
            step: Some(event.position),
            text,
            kind: "",
        }
    }
}

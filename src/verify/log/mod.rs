//! Names the word at fault when a log's machine code disagrees with its NIR.
//!
//! From the wrong output or branch it follows the values back, for as long as one of them is not what
//! the NIR says. Where the log links no word to the NIR, it can only list the words on the way.

mod meaning;
mod run;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use backend::flow::Sink;
use base::machine::Trace;
use driver::exec::invoke::{NamedExecutor, ScalarKey, key};
use driver::log::Imported;
use view::{Grid, GridRow, OriginId};

use self::meaning::Meaning;
use self::run::{Event, Run};
use super::Culprit;
use super::executed::format_datum;
use super::harness::{Harness, TestVector};

/// `output` is the scalar that is wrong in `row`, unless the run as a whole is.
pub fn blame(
    harness: &Harness,
    imported: &Imported,
    trial: &TestVector,
    row: usize,
    output: Option<&ScalarKey>,
) -> Option<Culprit> {
    let traced = |subject: &NamedExecutor| {
        let mut trace = Trace::of_thread(row.min(trial.inputs.system_values.len() - 1));
        let failed = subject.run_traced(&trial.inputs, &trial.resources, &mut trace).is_err();
        (trace, failed)
    };
    let (code, product) = (harness.compiled.code()?, harness.final_code()?);
    let (flow, (machine, failed)) = (code.flow()?, traced(&product));
    let run = Run::new(&flow, &machine);
    let (nir, _) = traced(&harness.after_pass(harness.reference, harness.model));
    let meaning = Meaning::new(imported, &nir, harness.model)?;
    let port = output.and_then(|output| product.outputs.iter().find(|port| key(port) == *output));
    let sink = port.map(|port| Sink::Output(port.location, port.component));
    let inquiry = Inquiry { run: &run, meaning, texts: texts(&code.schedule()) };
    if !imported.has_links {
        return inquiry.feeding(sink, failed);
    }
    let delivery = run.last(|event| Some(event.effect.sink) == sink);
    inquiry.first_wrong(delivery, failed)
}

/// Each operation, as the disassembler prints it.
fn texts(grid: &Grid) -> BTreeMap<OriginId, String> {
    let of_row = |row: &GridRow| match row {
        GridRow::Band { text, origin, .. } => vec![(*origin, text.clone())],
        GridRow::Word { cells, .. } => {
            cells.iter().flatten().map(|cell| (cell.origin, cell.detail.clone())).collect()
        }
    };
    grid.rows.iter().flat_map(of_row).filter_map(|(origin, text)| Some((origin?, text))).collect()
}

/// Events go by their index in the run.
struct Inquiry<'a> {
    run: &'a Run<'a>,
    meaning: Meaning<'a>,
    texts: BTreeMap<OriginId, String>,
}

impl Inquiry<'_> {
    fn event(&self, index: usize) -> &Event<'_> {
        &self.run.events[index]
    }

    fn branches(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.run.events.len()).filter(|&it| self.event(it).effect.sink == Sink::Condition)
    }

    /// `delivery` hands over the wrong output. A run that `failed` stopped at what it could not do.
    fn first_wrong(&self, delivery: Option<usize>, failed: bool) -> Option<Culprit> {
        let turning = self.wrong_turn();
        let misled = |&branch: &usize| self.wrong_source(branch).is_some();
        let is_in_time = |&branch: &usize| turning.is_none_or(|turn| branch <= turn);
        let steers = |event: &Event| matches!(event.effect.sink, Sink::Condition | Sink::Address);
        let mut index = (self.run.last(steers).filter(|_| failed))
            .or_else(|| self.branches().take_while(is_in_time).find(misled))
            .or(turning)
            .or(delivery)
            .or_else(|| self.branches().next_back())
            .or_else(|| self.run.last(|_| true))?;
        while let Some(earlier) = self.wrong_source(index) {
            index = earlier;
        }
        // Handing over a register is no operation, so the one that wrote it answers for it.
        if let (None, Sink::Output(..), [writer]) = (
            self.event(index).result,
            self.event(index).effect.sink,
            &self.event(index).sources[..],
        ) {
            index = *writer;
        }
        Some(self.culprit(index, self.story(index, failed)))
    }

    /// The branch nearest before the first word that runs more or less often than its NIR does.
    fn wrong_turn(&self) -> Option<usize> {
        let at = self.meaning.first_miscounted(self.run)?;
        let distance = |&branch: &usize| {
            let branch_at = self.event(branch).step.at;
            (branch_at >= at, branch_at.abs_diff(at))
        };
        self.branches().min_by_key(distance)
    }

    /// The nearest operations before this one that the log links to NIR values.
    fn linked_sources(&self, index: usize) -> Vec<usize> {
        let is_linked = |event: &Event| self.meaning.is_right(event).is_some();
        let reached = self.run.sources_of([index], |event| !is_linked(event));
        reached.into_iter().filter(|&it| it != index && is_linked(self.event(it))).collect()
    }

    fn wrong_source(&self, index: usize) -> Option<usize> {
        let mut sources = self.linked_sources(index).into_iter();
        sources.find(|&source| self.meaning.is_right(self.event(source)) == Some(false))
    }

    fn story(&self, index: usize, failed: bool) -> String {
        let event = self.event(index);
        let made = event.result.map(format_datum).unwrap_or_default();
        let verb = if event.effect.sink.place().is_some() { "makes" } else { "stores" };
        let mut story = match (event.effect.sink, self.meaning.stated(event)) {
            (Sink::Condition | Sink::Address, _) if failed => "cannot go on".to_owned(),
            (Sink::Condition, _) => "goes the wrong way".to_owned(),
            (_, Some(stated)) if self.meaning.is_right(event) == Some(false) => {
                format!("{verb} {made}, but the NIR has {stated}")
            }
            _ => format!("delivers {made}, which is not what the output should be"),
        };
        let on_the_way = self.run.sources_of([index], |it| self.meaning.is_right(it).is_none());
        if let Some(place) = on_the_way.iter().find_map(|&it| self.event(it).unwritten) {
            story += &format!("; it depends on {}, which nothing wrote", self.run.name(place));
        }
        let mut sources = self.linked_sources(index);
        sources.dedup_by_key(|source| self.event(*source).effect.origin);
        for source in sources.into_iter().take(4) {
            let stated = self.meaning.stated(self.event(source)).unwrap_or_default();
            story += &format!("; it takes {stated} from {}", self.quote(source));
        }
        story
    }

    fn quote(&self, index: usize) -> String {
        let Event { step, effect, .. } = self.event(index);
        let text = self.texts.get(&effect.origin.id()).map_or("", String::as_str);
        format!("{} (`{text}`)", step.title)
    }

    fn culprit(&self, index: usize, story: String) -> Culprit {
        let event = self.event(index);
        let text = format!("{} {story}", self.quote(index));
        Culprit { origin: Some(event.effect.origin.id()), step: Some(event.position), text }
    }

    /// The instruction that hands over the wrong output, and all that ran to feed it or to steer.
    fn feeding(&self, sink: Option<Sink>, failed: bool) -> Option<Culprit> {
        let run = self.run;
        let is_memory = |event: &Event| event.effect.sink == Sink::Memory;
        let delivery = run.last(|event| Some(event.effect.sink) == sink);
        let stores =
            (0..run.events.len()).filter(|&it| delivery.is_none() && is_memory(self.event(it)));
        let last = (run.last(|_| true).filter(|_| failed))
            .or(delivery)
            .or_else(|| self.branches().next_back().filter(|_| sink.is_none()))
            .or_else(|| run.last(is_memory))
            .or_else(|| run.last(|_| true))?;
        let feeders = run.sources_of(stores.chain(self.branches()).chain([last]), |_| true);
        let steps: BTreeMap<_, _> =
            feeders.into_iter().map(|it| self.event(it).step).map(|it| (it.at, it)).collect();
        let (mut groups, mut others) = (BTreeSet::new(), Vec::new());
        for step in steps.into_values().filter(|step| step.at != self.event(last).step.at) {
            match step.title.strip_prefix("group ").and_then(|number| number.parse().ok()) {
                Some(number) => _ = groups.insert(number),
                None => others.push(step.title.clone()),
            }
        }
        let plural = if groups.len() == 1 { "" } else { "s" };
        let groups = (!groups.is_empty()).then(|| format!("group{plural} {}", ranges(&groups)));
        let feeders: Vec<_> = groups.into_iter().chain(others).collect();
        let feeders =
            if feeders.is_empty() { "no other word".into() } else { feeders.join(" and ") };
        let deed = if failed { "cannot go on" } else { "decides the wrong result" };
        let story =
            format!("{deed}. The log links no word to its NIR; this one is fed by {feeders}");
        Some(self.culprit(last, story))
    }
}

/// Such as `1-3, 7`.
fn ranges(numbers: &BTreeSet<u32>) -> String {
    let numbers: Vec<_> = numbers.iter().collect();
    let range = |run: &[&u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| **a + 1 == **b).map(range).collect::<Vec<_>>().join(", ")
}

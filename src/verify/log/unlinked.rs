//! Finds the operation at fault in a log that does not say which NIR each word came from.
//!
//! A machine operation is matched with an instruction of the NIR that has its opcode and, in the same
//! run, its operands. The first one without a match, among those that feed the wrong lane or a
//! branch, has a wrong operand. That operand is followed back through copies to where it was spoilt.

use std::collections::{BTreeMap, BTreeSet};

use backend::flow::Sink;
use backend::log::Purpose;
use base::machine::{Datum, Lane, StorageKind, Trace};
use driver::log::{Author, Imported};
use nir::{Shader, Value};
use view::{IntoTree, Sort};

use super::missing::missing;
use super::operations::{
    self, MachineOperation, NirOperand, NirOperation, Operations, Read, Sites, is_near,
};
use super::run::Run;
use crate::executed::format_datum;
use crate::{Culprit, Harness, TestCase};

/// This many other runs help to tell alike instructions apart.
const OTHER_RUNS: u32 = 8;
/// An operation that computes the same instruction in this many runs does not do so by chance.
const CONVINCING_RUNS: usize = 3;
pub const UNEXPLAINED: &str = "an unexplained result";
const MOST_NAMED: usize = 6;

/// `wrong` is the output that is wrong, with the bits that it should have. `failed` says that the
/// run of the words ended in a fault.
pub fn blame(
    harness: &Harness,
    imported: &Imported,
    (run, machine, nir_trace): (&Run, &Trace, &Trace),
    wrong: Option<(Sink, u32)>,
    failed: bool,
) -> Option<Culprit> {
    let (nir, code) = (imported.nir.as_ref()?, harness.compiled.code()?);
    let format = harness.target.backend(nir.stage())?.log_format()?;
    let sites = operations::sites(
        run.flow,
        &super::disassembly(&code.schedule()),
        &code.assembly(),
        format,
    );
    let lines = harness.records[0].snapshot.listing().lines.into_iter();
    let others = (0..OTHER_RUNS).filter_map(|seed| operations_on(harness, nir, &sites, seed));
    let runs: Vec<_> =
        [Operations::new(nir, nir_trace, &sites, machine)].into_iter().chain(others).collect();
    let search = Search {
        nir,
        nir_texts: lines.filter_map(|line| Some((line.origin?, line.text))).into_map(),
        wanted: &runs[0].wanted,
        done: &runs[0].done,
        runs: &runs,
        is_mesas: imported.author == Author::Mesa,
    };
    let export = wrong.and_then(|(sink, _)| run.last(|event| event.effect.sink == sink));
    let mut sinks = run.flow.instructions.iter().flat_map(|step| &step.effects).map(|it| it.sink);
    let is_mute = !sinks.any(|sink| matches!(sink, Sink::Output(..) | Sink::Memory));
    let missing = if search.is_mesas { missing(nir, format, &sites, &runs) } else { Vec::new() };
    if is_mute || !missing.is_empty() {
        let names = Vec::from_iter(missing.iter().take(MOST_NAMED).map(|&it| search.quote(it)));
        let more = missing
            .len()
            .checked_sub(MOST_NAMED)
            .filter(|&it| it > 0)
            .map(|it| format!(", and {it} more"));
        let lack = (!names.is_empty())
            .then(|| format!("no word computes {}{}", names.join(", "), more.unwrap_or_default()));
        let text = is_mute
            .then(|| "the shader exports nothing".to_owned())
            .into_iter()
            .chain(lack)
            .collect::<Vec<_>>()
            .join("; ");
        let origin = missing.first().map(|&it| nir[it].origin.id());
        return Some(Culprit { origin, step: None, text, kind: "missing operations" });
    }

    let is_root = |&index: &usize| match run.events[index].effect.sink {
        Sink::Condition | Sink::Address => true,
        sink => export.is_none() && sink == Sink::Memory,
    };
    let feeders = run.sources_of((0..run.events.len()).filter(is_root).chain(export), |_| true);
    let feeders =
        feeders.into_iter().map(|it| (run.events[it].position, run.events[it].effect.column));
    let feeders = feeders.into_set();
    let first_wrong = || {
        let index = search.first_wrong_index(&operations::indices(nir, nir_trace));
        search.first_wrong(&feeders).into_iter().chain(index).min_by_key(|it| it.step)
    };
    if let Some(culprit) = search.first_lost(&feeders).or_else(first_wrong) {
        return Some(culprit);
    }
    let event = &run.events[export.filter(|_| !failed).or(run.final_event())?];
    let at_event = || search.done.iter().enumerate().filter(|it| it.1.place.0 == event.position);
    let name = event.effect.reads.first().map(|&place| run.name(place));
    let mut reads =
        at_event().flat_map(|(index, it)| it.reads.iter().map(move |&read| (index, read)));
    if let (Some((index, read)), Some((_, bits)), false) =
        (reads.find(|it| Some(cell_name(it.1)) == name), wrong, failed)
    {
        return Some(search.wrong_operand(index, read, bits, None));
    }
    let deed = if failed { "is where the run stops" } else { "ends a run whose result is wrong" };
    let text = format!(
        "{} {deed}; no operation before it differs from the NIR in a way that shows",
        sites.get(&(event.step.at, event.effect.column))?.quote
    );
    Some(Culprit {
        origin: Some(event.effect.origin.id()),
        step: Some(event.position),
        text,
        kind: UNEXPLAINED,
    })
}

fn number(bits: Lane) -> String {
    format_datum(Datum::in_lane(0, bits, None))
}

fn cell_name(Read { cell: (storage, lane), .. }: Read) -> String {
    if storage.name == "PS" {
        storage.to_string()
    } else {
        format!("{storage}.{}", ['x', 'y', 'z', 'w'][lane])
    }
}

struct Search<'a> {
    nir: &'a Shader,
    nir_texts: BTreeMap<view::OriginId, String>,
    wanted: &'a [NirOperation],
    done: &'a [MachineOperation<'a>],
    /// The failing run, to which `wanted` and `done` belong, and then the others.
    runs: &'a [Operations<'a>],
    /// Our own back end fuses operations, so its words follow the NIR less closely.
    is_mesas: bool,
}

/// Reads are matched whatever their sign, which hides a wrong sign where the text has no modifier.
fn negated_operand<'a>(
    operation: &MachineOperation,
    partner: &'a NirOperation,
) -> Option<(Read, &'a NirOperand)> {
    let has_modifier = operation.site.quote.contains(['-', '|']);
    operation.reads.iter().filter(|_| !has_modifier).find_map(|&read| {
        Some((read, partner.operands.iter().find(|it| read.bits == Some(it.bits ^ 1 << 31))?))
    })
}

/// Whether the operation would compute `other` but for a sign, with an operand that has too many
/// digits to be alike by chance.
fn lacks_negation(operation: &MachineOperation, other: &NirOperation) -> bool {
    operation.has_opcode_of(other)
        && operation.differences(other).0.is_empty()
        && negated_operand(operation, other).is_some_and(|(_, operand)| operand.bits & 0xff != 0)
}

fn operations_on<'a>(
    harness: &Harness,
    nir: &Shader,
    sites: &'a Sites,
    seed: u32,
) -> Option<Operations<'a>> {
    let mut vector = harness.test_vector(&TestCase { seed, ..TestCase::default() })?;
    vector.resources.environment.step_limit = Some(1 << 12);
    let [of_nir, of_words] = [&harness.source, &harness.final_code()?].map(|program| {
        let mut trace = Trace::of_thread(0);
        // A run that fails has still shown what it did until then.
        let _ = program.run_traced(&vector.inputs, &vector.resources, &mut trace);
        trace
    });
    Some(Operations::new(nir, &of_nir, sites, &of_words))
}

impl Search<'_> {
    fn quote(&self, value: Value) -> String {
        let text = self.nir_texts.get(&self.nir[value].origin.id()).map_or("", String::as_str);
        let text = text.find(['%', '@']).map_or(text, |start| &text[start..]);
        format!(
            "`{}`",
            text.split(" (base").next().unwrap_or(text).split("//").next().unwrap_or(text).trim()
        )
    }

    /// Blames the first of the `feeders` that finds nothing in a register to which a value was written.
    fn first_lost(&self, feeders: &BTreeSet<(usize, u8)>) -> Option<Culprit> {
        let was_written = |read: &Read| {
            let mut writes = read.writer.iter().flat_map(|&writer| &self.done[writer].writes);
            writes.find(|it| it.0 == read.cell).is_some_and(|it| it.1.is_some())
        };
        let operations = self.done.iter().enumerate();
        let mut spoilt =
            operations.filter(|(_, it)| feeders.contains(&it.place) && it.result.is_none());
        let (index, read) = spoilt.find_map(|(index, operation)| {
            Some((index, *operation.reads.iter().find(|it| it.bits.is_none() && was_written(it))?))
        })?;
        let [reader, writer] = [index, read.writer?].map(|it| &self.done[it].site.quote);
        let cell = cell_name(read);
        let text = format!(
            "{reader} reads {cell}, which no longer holds what {writer} wrote in another clause"
        );
        Some(self.culprit(index, text, "a value that is lost between clauses"))
    }

    /// Explains the first load of an index that finds another value where one of the NIR's `indices` was.
    fn first_wrong_index(&self, indices: &BTreeMap<u32, Value>) -> Option<Culprit> {
        let mut loads =
            self.done.iter().enumerate().filter(|it| it.1.site.purpose == Purpose::Indexes);
        loads.find_map(|(load, operation)| {
            let read = *operation.reads.first()?;
            let writer =
                read.writer.filter(|_| read.bits.is_some_and(|it| !indices.contains_key(&it)))?;
            // An index that was computed wrongly has not been overwritten.
            self.wanted.iter().find(|it| self.done[writer].computes(it))?;
            let mut earlier = self.done[..writer].iter().rev().flat_map(|it| &it.writes);
            let (&bits, &value) = earlier.find_map(|&(cell, bits)| {
                indices.get_key_value(&bits.filter(|_| cell == read.cell)?)
            })?;
            Some(Culprit {
                kind: "an overwritten index",
                ..self.wrong_operand(load, read, bits, Some(value))
            })
        })
    }

    /// Blames the first of the `feeders` that matches no instruction, but resembles one.
    fn first_wrong(&self, feeders: &BTreeSet<(usize, u8)>) -> Option<Culprit> {
        let (is_claimed, mut usual) = (self.runs[0].claims(), BTreeMap::new());
        self.done.iter().enumerate().filter(|it| feeders.contains(&it.1.place)).find_map(
            |(index, operation)| {
                let is_boolean = |read: &Read| matches!(read.bits, Some(0 | u32::MAX));
                let tests_boolean = matches!(operation.site.purpose, Purpose::MayCompute(_))
                    && operation.reads.iter().all(is_boolean);
                let is_known = |it: &NirOperation| {
                    operation.result.is_some_and(|bits| is_near(bits, it.result))
                };
                let usual = usual
                    .entry(operation.site.origin)
                    .or_insert_with(|| self.usual_partners(operation));
                // Small numbers often make an operation match another instruction by chance.
                let is_its_own =
                    |it: &NirOperation| usual.is_empty() || usual.contains(&(it.value, it.lane));
                let is_right =
                    |it| is_its_own(it) && operation.computes(it) || !self.is_mesas && is_known(it);
                if tests_boolean || self.wanted.iter().any(is_right) {
                    return None;
                }
                let usual = usual.last().copied();
                let is_candidate = |it: &NirOperation, is_claimed: bool| match usual {
                    Some(usual) => (it.value, it.lane) == usual,
                    None => !is_claimed && operation.has_opcode_of(it),
                };
                let candidates =
                    self.wanted.iter().zip(&is_claimed).filter(|&(it, &is_claimed)| {
                        is_candidate(it, is_claimed)
                            || self.is_mesas && lacks_negation(operation, it)
                    });
                let (partner, (foreign, unread)) = candidates
                    .map(|(it, _)| (it, operation.differences(it)))
                    .min_by_key(|(_, (foreign, unread))| {
                        // Among equally close instructions, the one counts whose operand was once in that register.
                        let was_there =
                            foreign.first().zip(unread.first()).is_some_and(|(read, operand)| {
                                self.done[..index].iter().any(|it| it.puts(*read, operand.bits))
                            });
                        (foreign.len(), !was_there)
                    })?;
                // With every operand foreign, too little says that the two belong together.
                if usual.is_none() && foreign.len() > 1 && foreign.len() == operation.reads.len() {
                    return None;
                }
                let differing = foreign.first().copied().zip(unread.first().copied());
                // Our own back end moves a negation to the maker of a forwarded value.
                let negated = negated_operand(operation, partner)
                    .filter(|(read, _)| self.is_mesas || read.cell.0.kind == StorageKind::Register);
                Some(match differing.or(negated) {
                    Some((read, operand)) => {
                        self.wrong_operand(index, read, operand.bits, Some(operand.value))
                    }
                    None => {
                        let (made, right) =
                            (number(operation.result), number(Some(partner.result)));
                        let text = format!(
                            "makes {made}, but {} makes {right} of operands of the same magnitudes",
                            self.quote(partner.value)
                        );
                        self.culprit(
                            index,
                            format!("{} {text}", operation.site.quote),
                            "a wrong result",
                        )
                    }
                })
            },
        )
    }

    /// The lanes of instructions in this run that the same slot computes in other runs. The one that
    /// it computes most often is the last.
    fn usual_partners(&self, operation: &MachineOperation) -> Vec<(Value, u8)> {
        let mut counts = BTreeMap::<_, usize>::new();
        for run in &self.runs[1..] {
            let first = run.done.iter().find(|it| std::ptr::eq(it.site, operation.site));
            let computed =
                run.wanted.iter().filter(|it| first.is_some_and(|first| first.computes(it)));
            for lane in computed.map(|it| (it.value, it.lane)).into_set() {
                *counts.entry(lane).or_default() += 1;
            }
        }
        let has_run = |lane| self.wanted.iter().any(|it| (it.value, it.lane) == lane);
        counts.retain(|&lane, &mut count| count >= CONVINCING_RUNS && has_run(lane));
        let mut lanes = Vec::from_iter(counts.keys().copied());
        lanes.order_by_key(|lane| counts[lane]);
        lanes
    }

    fn culprit(&self, index: usize, text: String, kind: &'static str) -> Culprit {
        let MachineOperation { site, place, .. } = &self.done[index];
        Culprit { origin: Some(site.origin), step: Some(place.0), text, kind }
    }

    /// Explains why the operation `reader` finds something else than `right`, which is the NIR's `value`.
    fn wrong_operand(
        &self,
        mut reader: usize,
        mut read: Read,
        right: u32,
        value: Option<Value>,
    ) -> Culprit {
        let quote = |index: usize| &self.done[index].site.quote;
        let named = value.map_or(String::new(), |it| format!(" (%{})", it.as_u32()));
        let finding = |reader, read: Read| {
            format!(
                "{} reads {} from {}, where the NIR has {}{named}",
                quote(reader),
                number(read.bits),
                cell_name(read),
                number(Some(right))
            )
        };
        loop {
            let puts_right = |it: &MachineOperation| it.puts(read, right);
            if read.cell.0.kind == StorageKind::Register {
                if let Some(writer) = read.writer
                    && let Some(earlier) = self.done[..writer].iter().rposition(puts_right)
                {
                    let writes_cell =
                        |&it: &usize| self.done[it].writes.iter().any(|write| write.0 == read.cell);
                    let spoiler = (earlier + 1..=writer).find(writes_cell).unwrap_or(writer);
                    let text = format!(
                        "{} overwrites the value that {} wrote; {}",
                        quote(spoiler),
                        quote(earlier),
                        finding(reader, read)
                    );
                    return self.culprit(spoiler, text, "an overwritten value");
                }
                let mut later = self
                    .done
                    .iter()
                    .enumerate()
                    .skip(reader + 1)
                    .filter(|it| it.1.writes.iter().any(|write| write.0 == read.cell));
                if let Some((later, _)) = later.next().filter(|it| puts_right(it.1)) {
                    let text = format!(
                        "{}; {} writes that only afterwards",
                        finding(reader, read),
                        quote(later)
                    );
                    return self.culprit(reader, text, "a value that is read too early");
                }
            }
            let Some(writer) = read.writer else {
                let source = if read.bits.is_none() { "; nothing has written it" } else { "" };
                return self.culprit(reader, finding(reader, read) + source, "a wrong operand");
            };
            match (self.done[writer].site.purpose, &self.done[writer].reads[..]) {
                (Purpose::Copies, &[source]) if source.bits == read.bits => {
                    (reader, read) = (writer, source)
                }
                _ => {
                    // If the NIR has that value too, its maker is right and the reader took the wrong one.
                    if self.wanted.iter().any(|it| self.done[writer].computes(it)) {
                        let text = format!(
                            "{}; that value comes from {}",
                            finding(reader, read),
                            quote(writer)
                        );
                        return self.culprit(reader, text, "a wrong operand");
                    }
                    let text = format!(
                        "{} makes a value that the NIR lacks: {}",
                        quote(writer),
                        finding(reader, read)
                    );
                    return self.culprit(writer, text, "a wrong result");
                }
            }
        }
    }
}

//! A lower bound that takes the dependences and the resources together.
//!
//! In a block of a given length, dependences confine each operation to a window of words. If the
//! windows within some range of words ask more of a unit or a port than the range has, no schedule
//! has that length (the relaxation of Rim and Jain). A word at the edge of a window is ruled out if
//! putting the operation there leads to such an overload (the shaving of Martin and Shmoys).

use view::schedule::{Bound, BoundKind};
use view::{Sort, counted};

use super::timing::Time;
use super::{OpId, OpMap, Port, Problem, Timing, UnitClass};

/// The limit on the work for one block. A sweep counts as its operations times its words.
const WORK: u32 = 1 << 24;
/// What a sweep costs for each operation however short the block is, in words.
const SWEEP_OVERHEAD: u32 = 32;

/// Returns a bound above `known`, if one can be proved. `known` is at least the critical path.
pub(super) fn combined_bound(problem: &Problem, timing: &Timing, known: u32) -> Option<Bound> {
    let mut prover = Prover::new(problem, timing, known);
    let refuted = (known..).map_while(|words| Some((words, prover.refute(words)?)));
    let (words, Overload { resource, range, needed, operations }) = refuted.last()?;
    let Resource { name, items, per_word } = resource;
    let text = format!(
        "Suppose that the block had {}. Dependences and busy units would then leave {} only {} \
         in which to get {needed} {items} from {name}. At {per_word} a word, that is too few.",
        counted(words, "word"),
        counted(operations.len() as u32, "operation"),
        counted(range, "word"),
    );
    Some(Bound {
        kind: BoundKind::Combined,
        name: "paths and units".to_owned(),
        words: words + 1,
        text,
        operations: operations.into_iter().map(OpId::as_u32).collect(),
    })
}

/// A unit or a port.
#[derive(Clone, Copy)]
struct Resource<'a> {
    name: &'a str,
    /// What it gives, in the plural.
    items: &'static str,
    per_word: u32,
}

/// Operations that need more of a resource within some range of words than it has there.
struct Overload<'a> {
    resource: Resource<'a>,
    /// The number of words in the range.
    range: u32,
    needed: u32,
    operations: Vec<OpId>,
}

/// The first and the last time at which an operation can start.
///
/// No window is ever empty. After a sweep, the earliest times respect all dependences, and so do the
/// latest. Narrowing moves only one end of a window, and never past the other.
#[derive(Clone, Copy, PartialEq)]
struct Window {
    earliest: Time,
    latest: Time,
}

/// One slot or item that must be given in some word of a range.
#[derive(Clone, Copy)]
struct Request {
    op: OpId,
    first: u32,
    last: u32,
}

struct Prover<'a> {
    problem: &'a Problem,
    timing: &'a Timing,
    /// For each port, the readers of each item.
    readers: Vec<Vec<Vec<OpId>>>,
    sweeps_left: u32,
}

impl<'a> Prover<'a> {
    fn new(problem: &'a Problem, timing: &'a Timing, words: u32) -> Self {
        let readers = |port: &Port| {
            let mut needs = port.needs.clone();
            needs.order_by_key(|&(op, item)| (item, op));
            needs.dedup();
            let by_item = needs.chunk_by(|a, b| a.1 == b.1);
            by_item.map(|alike| alike.iter().map(|it| it.0).collect()).collect()
        };
        let readers = problem.ports.iter().map(readers).collect();
        let sweep = (problem.operations.len() as u32).saturating_mul(words + SWEEP_OVERHEAD);
        Self { problem, timing, readers, sweeps_left: WORK / sweep.max(1) }
    }

    /// Why no schedule has so few words, if that can be shown. The critical path must fit in them.
    fn refute(&mut self, words: u32) -> Option<Overload<'a>> {
        self.sweeps_left = self.sweeps_left.checked_sub(1)?;
        let mut windows = self.problem.graph.table(|op| Window {
            earliest: Time::default(),
            latest: self.timing.deadline(op, words),
        });
        self.narrow(&mut windows, words).err()
    }

    fn narrow(&mut self, windows: &mut OpMap<Window>, words: u32) -> Result<(), Overload<'a>> {
        self.settle(windows, words)?;
        loop {
            let before = windows.clone();
            for op in self.problem.graph.nodes() {
                while let Some(word) = self.refuted_word(windows, words, op, |it| it.earliest) {
                    windows[op].earliest = Time::start_of(word + 1);
                    self.settle(windows, words)?;
                }
            }
            for op in self.problem.graph.nodes().rev() {
                while let Some(word) = self.refuted_word(windows, words, op, |it| it.latest) {
                    windows[op].latest = Time::end_of(word - 1);
                    self.settle(windows, words)?;
                }
            }
            if *windows == before {
                return Ok(());
            }
        }
    }

    /// The word at one edge of the operation's window, if it cannot stand there.
    fn refuted_word(
        &mut self,
        windows: &OpMap<Window>,
        words: u32,
        op: OpId,
        edge: fn(Window) -> Time,
    ) -> Option<i32> {
        let Window { earliest, latest } = windows[op];
        if earliest.word() == latest.word() {
            return None;
        }
        self.sweeps_left = self.sweeps_left.checked_sub(1)?;
        let (word, mut trial) = (edge(windows[op]).word(), windows.clone());
        trial[op] = Window {
            earliest: earliest.max(Time::start_of(word)),
            latest: latest.min(Time::end_of(word)),
        };
        self.settle(&mut trial, words).is_err().then_some(word)
    }

    /// One sweep: carries the windows along the dependences, and looks for an overload.
    fn settle(&self, windows: &mut OpMap<Window>, words: u32) -> Result<(), Overload<'a>> {
        let Problem { operations, graph, units, ports, .. } = self.problem;
        for op in graph.nodes() {
            let edges = graph.edges_to(op).iter();
            let times = edges.map(|it| windows[it.from].earliest.after(it.distance, it.gap));
            let earliest = times.fold(windows[op].earliest, Time::max);
            windows[op].earliest = earliest.round_up(operations[op].occupancy.stages);
        }
        for op in graph.nodes().rev() {
            let edges = graph.edges_from(op).iter();
            let times = edges.map(|it| windows[it.to].latest.before(it.distance, it.gap));
            let latest = times.fold(windows[op].latest, Time::min);
            windows[op].latest = latest.round_down(operations[op].occupancy.stages);
        }
        for unit in units {
            let resource = Resource { name: &unit.name, items: "slots", per_word: unit.per_word };
            serve(resource, words, slot_requests(unit, windows))?;
        }
        for (port, readers) in ports.iter().zip(&self.readers) {
            let resource = Resource { name: port.name, items: port.items, per_word: port.per_word };
            serve(resource, words, item_requests(port, readers, windows))?;
        }
        Ok(())
    }
}

fn request(op: OpId, window: Window, offset: u32) -> Request {
    let [first, last] = [window.earliest, window.latest].map(|it| it.word() as u32 + offset);
    Request { op, first, last }
}

fn slot_requests(unit: &UnitClass, windows: &OpMap<Window>) -> Vec<Request> {
    let mut requests = Vec::new();
    for (op, demand) in unit.demands.iter() {
        for (offset, &slots) in (0..).zip(*demand) {
            requests.extend(std::iter::repeat_n(request(op, windows[op], offset), slots.into()));
        }
    }
    requests
}

/// `readers` has the operations that read each item.
fn item_requests(port: &Port, readers: &[Vec<OpId>], windows: &OpMap<Window>) -> Vec<Request> {
    let mut requests = Vec::new();
    for readers in readers {
        let mut reads: Vec<_> = readers.iter().map(|&op| request(op, windows[op], 0)).collect();
        reads.order_by_key(|it| (it.last, u32::MAX - it.first));
        if port.is_local {
            // The item is needed again by each reader that cannot share a word with the last.
            reads.dedup_by(|later, kept| later.first <= kept.last);
            requests.extend(reads);
        } else {
            requests.push(Request { first: 0, ..reads[0] });
        }
    }
    requests
}

/// Gives each request the first free word of its range, earliest deadline first. If that fails, so
/// does every other order.
fn serve(resource: Resource, words: u32, mut requests: Vec<Request>) -> Result<(), Overload> {
    requests.order_by_key(|it| it.last);
    let mut loads = vec![0; words as usize];
    for (position, &Request { first, last, .. }) in requests.iter().enumerate() {
        let is_free = |&word: &u32| loads[word as usize] < resource.per_word;
        if let Some(word) = (first..=last).find(is_free) {
            loads[word as usize] += 1;
            continue;
        }
        // No request skips a free word, so each one in the full words after the last free word is
        // confined to those words.
        let first = (0..first).rfind(is_free).map_or(0, |word| word + 1);
        let rest = requests[position..].iter().take_while(|it| it.last == last);
        let confined = requests[..position].iter().chain(rest).filter(|it| it.first >= first);
        let mut operations: Vec<OpId> = confined.map(|it| it.op).collect();
        let needed = operations.len() as u32;
        operations.order();
        operations.dedup();
        return Err(Overload { resource, range: last + 1 - first, needed, operations });
    }
    Ok(())
}

//! The scalar operations that one run of a log's NIR, and one run of its words, carried out.

use std::collections::BTreeMap;

use backend::flow::Flow;
use backend::log::{LogFormat, Purpose};
use base::machine::{Datum, Lane, Storage, Trace};
use nir::{AluOp, Inst, Op, Shader, Src, Value};
use view::{IntoTree, OriginId, Sort};

/// Matching takes time in proportion to the product of both counts, so later operations are left out.
const MOST: usize = 1 << 13;

/// What the NIR and the words did on one set of inputs.
pub struct Operations<'a> {
    pub wanted: Vec<NirOperation>,
    pub done: Vec<MachineOperation<'a>>,
}

impl<'a> Operations<'a> {
    pub fn new(nir: &Shader, nir_trace: &Trace, sites: &'a Sites, trace: &Trace) -> Self {
        Self { wanted: of_nir(nir, nir_trace), done: of_machine(sites, trace) }
    }

    /// For each of the wanted operations, whether one of those that were done stands for it.
    pub fn claims(&self) -> Vec<bool> {
        let mut is_claimed = vec![false; self.wanted.len()];
        for operation in &self.done {
            let mut all = self.wanted.iter().zip(&mut is_claimed);
            let free = all.find(|(it, is_claimed)| !**is_claimed && operation.computes(it));
            free.into_iter().for_each(|(_, is_claimed)| *is_claimed = true);
        }
        is_claimed
    }
}

/// One execution of one lane of an ALU instruction.
pub struct NirOperation {
    pub value: Value,
    pub lane: u8,
    pub op: AluOp,
    pub result: u32,
    pub operands: Vec<NirOperand>,
}

pub struct NirOperand {
    pub value: Value,
    pub bits: u32,
    pub is_constant: bool,
}

fn of_nir(nir: &Shader, trace: &Trace) -> Vec<NirOperation> {
    let values = nir.iter().map(|(value, inst)| (inst.origin.id(), value)).into_map();
    let (mut latest, mut operations) = (BTreeMap::<Value, Datum>::new(), Vec::new());
    for (value, datum) in
        trace.values.iter().filter_map(|(origin, datum)| Some((*values.get(origin)?, *datum)))
    {
        let (inst, before) = (&nir[value], &latest);
        let operation = |lane: u8| {
            let op = inst.alu_op().filter(|op| op.input_width().is_none())?;
            let operand = |&src: &nir::Src| {
                let (from, made_by) = (src.swizzle.lane(lane), nir.chase(src, lane));
                let bits = before.get(&src.value)?.lanes[usize::from(from)]?;
                Some(NirOperand {
                    value: made_by.value,
                    bits,
                    is_constant: nir.is_constant(made_by),
                })
            };
            let operands = inst.srcs.iter().map(operand).collect::<Option<_>>()?;
            Some(NirOperation {
                value,
                lane,
                op,
                result: datum.lanes[usize::from(lane)]?,
                operands,
            })
        };
        operations.extend(
            (0..inst.width).filter_map(operation).take(MOST.saturating_sub(operations.len())),
        );
        latest.insert(value, datum);
    }
    operations
}

/// The index of an access to an array of registers, unless it is a constant.
pub fn run_time_index(nir: &Shader, inst: &Inst) -> Option<Src> {
    let index = match inst.op {
        Op::LoadReg { .. } => inst.srcs.get(1),
        Op::StoreReg { .. } => inst.srcs.get(2),
        _ => None,
    };
    index.copied().filter(|&it| !nir.is_constant(it))
}

/// Each number that a run-time index had in the run, with a value that held it.
pub fn indices(nir: &Shader, trace: &Trace) -> BTreeMap<u32, Value> {
    let sources = nir.iter().filter_map(|(_, inst)| run_time_index(nir, inst));
    let numbers = sources.flat_map(|src| {
        let results = trace.values.iter().filter(move |it| it.0 == nir[src.value].origin.id());
        results
            .filter_map(move |it| Some((it.1.lanes[usize::from(src.swizzle.lane(0))]?, src.value)))
    });
    numbers.into_map()
}

/// One operation of the words, wherever it runs.
pub struct Site {
    pub origin: OriginId,
    pub purpose: Purpose,
    /// Its text and its address, for a message.
    pub quote: String,
}

/// The sites by address and column.
pub type Sites = BTreeMap<(u32, u8), Site>;

/// `texts` has the disassembly of each.
pub fn sites(
    flow: &Flow,
    texts: &BTreeMap<OriginId, String>,
    assembly: &view::Listing,
    format: &dyn LogFormat,
) -> Sites {
    let addresses = assembly.lines.iter().rev().filter_map(|line| {
        let address = line.text.split_whitespace().next().filter(|it| it.parse::<u32>().is_ok())?;
        Some((line.origin?, address))
    });
    let addresses = addresses.into_map();
    let effects =
        flow.instructions.iter().flat_map(|step| step.effects.iter().map(move |it| (step, it)));
    let site = |(step, effect): (&backend::flow::FlowInstruction, &backend::flow::Effect)| {
        let origin = effect.origin.id();
        let text = texts.get(&origin).map_or("", String::as_str);
        let place = addresses
            .get(&origin)
            .map_or_else(|| format!("in {}", step.title), |it| format!("at {it}"));
        (
            (step.at, effect.column),
            Site { origin, purpose: format.purpose(text), quote: format!("`{text}` {place}") },
        )
    };
    effects.map(site).into_map()
}

/// A lane of a register.
pub type Cell = (Storage, usize);

/// One execution of a [`Site`].
pub struct MachineOperation<'a> {
    pub site: &'a Site,
    /// The index of its step in the trace, and its column.
    pub place: (usize, u8),
    pub reads: Vec<Read>,
    pub result: Lane,
    pub writes: Vec<(Cell, Lane)>,
}

#[derive(Clone, Copy)]
pub struct Read {
    pub cell: Cell,
    pub bits: Lane,
    /// The index of the operation that last wrote the cell.
    pub writer: Option<usize>,
}

fn of_machine<'a>(sites: &'a Sites, trace: &Trace) -> Vec<MachineOperation<'a>> {
    let cells = |accesses: &[base::machine::Access]| {
        Vec::from_iter(
            accesses
                .iter()
                .flat_map(|it| it.datum.iter().map(|(lane, bits)| ((it.storage, lane), bits))),
        )
    };
    let (mut operations, mut writers) = (Vec::new(), BTreeMap::new());
    for (position, step) in trace.steps.iter().enumerate() {
        let first = operations.len();
        operations.extend(step.operations.iter().filter_map(|it| {
            let read = |(cell, bits)| Read { cell, bits, writer: writers.get(&cell).copied() };
            Some(MachineOperation {
                site: sites.get(&(step.at, it.column))?,
                place: (position, it.column),
                reads: cells(&it.reads).into_iter().map(read).collect(),
                result: it.result.iter().next().and_then(|it| it.1),
                writes: cells(&it.writes),
            })
        }));
        for (index, operation) in operations.iter().enumerate().skip(first) {
            writers.extend(operation.writes.iter().map(|write| (write.0, index)));
        }
        if operations.len() >= MOST {
            break;
        }
    }
    operations
}

/// Whether two scalars are equal but for rounding. The bits of a small integer are no normal float.
pub fn is_near(a: u32, b: u32) -> bool {
    let [x, y] = [a, b].map(f32::from_bits);
    a == b || x.is_normal() && y.is_normal() && (x - y).abs() <= 1e-5 * y.abs()
}

/// Whether a read can be this operand. The read comes before any modifier of its sign.
fn can_be(read: Lane, operand: u32) -> bool {
    read.is_some_and(|bits| is_near(bits, operand) || is_near(bits ^ 1 << 31, operand))
}

impl MachineOperation<'_> {
    /// Whether it writes these bits to the place of a `read`.
    pub fn puts(&self, read: Read, bits: u32) -> bool {
        self.writes.iter().any(|&(cell, written)| cell == read.cell && can_be(written, bits))
    }

    pub fn has_opcode_of(&self, other: &NirOperation) -> bool {
        matches!(self.site.purpose, Purpose::Computes(ops) | Purpose::MayCompute(ops) if ops.contains(&other.op))
    }

    /// The reads that are no operand of `other`, and the operands of `other` that are not read.
    pub fn differences<'a>(&self, other: &'a NirOperation) -> (Vec<Read>, Vec<&'a NirOperand>) {
        let mut unread = Vec::from_iter(&other.operands);
        // A constant may be a literal, which is no read, so variables are served first.
        unread.order_by_key(|operand| operand.is_constant);
        let is_foreign = |read: &Read| match unread.iter().position(|it| can_be(read.bits, it.bits))
        {
            Some(index) => {
                unread.remove(index);
                false
            }
            None => true,
        };
        (self.reads.iter().copied().filter(is_foreign).collect(), unread)
    }

    /// Whether it has the opcode and the operands of `other`, and also its result where the two are
    /// in the same form.
    pub fn computes(&self, other: &NirOperation) -> bool {
        let is_converted =
            !matches!(self.site.purpose, Purpose::Computes(_)) || self.site.quote.contains("_sat");
        let has_result = || {
            self.result.is_some_and(|it| {
                is_near(it, other.result) || it << 1 == 0 && other.result << 1 == 0
            })
        };
        self.has_opcode_of(other)
            && (is_converted || has_result())
            && self.differences(other).0.is_empty()
    }
}

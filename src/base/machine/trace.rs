//! A record of what a run did: the values of an IR's instructions, and the reads and writes of
//! machine words. A [`Group`](super::Group) without a trace pays one branch for each instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use view::OriginId;

use super::{Choice, ConditionCoverage, Lane, Scalar, Vec4};

/// A run may go on past these limits, but its trace is truncated.
const MAX_VALUES: usize = 1 << 18;
const MAX_STEPS: usize = 1 << 14;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The thread whose values and steps are recorded. Coverage is recorded for all threads.
    thread: Option<usize>,
    /// The results of an IR's instructions, in the order in which they ran.
    pub values: Vec<(OriginId, Datum)>,
    /// What the hardware puts in registers before the first step.
    pub preloads: Vec<Access>,
    /// The steps that a simulator took, in order.
    pub steps: Vec<SimulatorStep>,
    pub is_truncated: bool,
    /// The words that ran, numbered as in [`StepRow::Word`].
    pub words_run: BTreeSet<u32>,
    /// Whether a sample needed a level of detail where the pixels of its quad had taken different paths.
    pub has_divergent_sample: bool,
    /// The most instructions of NIR that any thread ran.
    pub most_steps: u64,
    /// The cycles that the first thread has taken, if its simulator counts them.
    pub cycles: Option<u64>,
    /// The coverage of comparisons, clamps, indices and branches, keyed by instruction and lane.
    pub conditions: BTreeMap<(u32, u8), ConditionCoverage>,
    /// For each of NIR's arithmetic instructions, four bits a lane. They say whether its result was
    /// ever zero, negative, below 1.0 or larger.
    pub result_classes: Vec<u16>,
}

/// The lanes of a vector that `mask` selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Datum {
    pub lanes: Vec4,
    pub mask: u8,
    /// The type of the lanes, or `None` where the machine does not say what the bits mean.
    pub scalar: Option<Scalar>,
}

/// The execution of one word, or of one instruction that is outside any word.
#[derive(Clone, Debug, PartialEq)]
pub struct SimulatorStep {
    pub row: StepRow,
    /// The step's address, in the numbering that faults, rule violations and the disassembly use.
    pub at: u32,
    /// What each unit did, starting with the earliest stage of the pipeline.
    pub operations: Vec<UnitOperation>,
}

/// The row of the schedule's grid that a step executes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepRow {
    /// A row that holds a word. The number is its index among such rows, from 0.
    Word(u32),
    /// A band, which is a row that spans all columns, such as a fetch or a control-flow
    /// instruction. The number is its index among the bands, from 0.
    Band(u32),
}

/// What one unit did in a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UnitOperation {
    /// The unit's column in the schedule's grid.
    pub column: u8,
    /// The values that the unit read, before swizzles and modifiers.
    pub reads: Vec<Access>,
    /// The unit's result. Its mask is empty if the unit computes no number.
    pub result: Datum,
    pub writes: Vec<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub storage: Storage,
    pub datum: Datum,
}

/// A register, memory slot, input or output of the machine. It displays as the disassembly names
/// it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Storage {
    pub kind: StorageKind,
    pub name: &'static str,
    /// Which of several memories with that name it is in.
    pub bank: Option<u32>,
    pub index: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum StorageKind {
    Register,
    /// A pipeline register. It can be read in the step that writes it and in this many later steps.
    Pipeline(u8),
    Memory,
    Input,
    Output,
}

impl Trace {
    /// Makes a trace that records coverage and everything that `thread` does. The default trace
    /// records only coverage.
    pub fn of_thread(thread: usize) -> Self {
        Self { thread: Some(thread), ..Self::default() }
    }

    pub fn records_thread(&self, thread: usize) -> bool {
        self.thread == Some(thread) && !self.is_truncated
    }

    pub fn record_value(&mut self, thread: usize, origin: OriginId, datum: Datum) {
        self.is_truncated |= self.values.len() == MAX_VALUES;
        if self.records_thread(thread) && datum.mask != 0 {
            self.values.push((origin, datum));
        }
    }

    pub fn record_result(&mut self, instruction: usize, lanes: &[Lane]) {
        if self.result_classes.len() <= instruction {
            self.result_classes.resize(instruction + 1, 0);
        }
        for (lane, bits) in lanes.iter().enumerate() {
            let class = match bits {
                None => continue,
                Some(0 | 0x8000_0000) => 0,
                Some(0x8000_0001..) => 1,
                Some(..0x3f80_0000) => 2,
                Some(_) => 3,
            };
            self.result_classes[instruction] |= 1 << (4 * lane + class);
        }
    }

    pub fn begin_step(&mut self, thread: usize, row: StepRow, at: u32) {
        if let StepRow::Word(word) = row {
            self.words_run.insert(word);
        }
        self.is_truncated |= self.steps.len() == MAX_STEPS && self.records_thread(thread);
        if self.records_thread(thread) {
            self.steps.push(SimulatorStep { row, at, operations: Vec::new() });
        }
    }

    /// Adds an operation to the step that the recorded thread began last.
    pub fn record_operation(&mut self, operation: UnitOperation) {
        if let Some(step) = self.steps.last_mut() {
            step.operations.push(operation);
        }
    }

    pub fn record_condition(
        &mut self,
        thread: usize,
        site: (u32, u8),
        choice: Choice,
        holds: bool,
        operands: [f64; 2],
    ) {
        let rank = if self.thread == Some(thread) { 0 } else { 1 + thread };
        let new = ConditionCoverage::new(choice, rank, holds, operands);
        self.conditions.entry(site).and_modify(|known| known.add_execution(&new)).or_insert(new);
    }
}

impl Datum {
    pub fn floats(lanes: Vec4, mask: u8) -> Self {
        Self { lanes, mask, scalar: Some(Scalar::Float) }
    }

    /// The first `width` lanes of a vector.
    pub fn vector(lanes: Vec4, width: u8, scalar: Scalar) -> Self {
        Self { lanes, mask: (1 << width) - 1, scalar: Some(scalar) }
    }

    pub fn in_lane(lane: u8, value: Lane, scalar: Option<Scalar>) -> Self {
        Self { lanes: [value; 4], mask: 1 << lane, scalar }
    }

    /// The index and the bits of each lane in the mask.
    pub fn iter(self) -> impl Iterator<Item = (usize, Lane)> {
        self.lanes.into_iter().enumerate().filter(move |(lane, _)| self.mask >> lane & 1 != 0)
    }

    /// The number that the bits of one lane stand for. If the type is unknown, bits that would be a
    /// subnormal or a negative NaN are read as an integer, and all others as a float.
    pub fn number(self, bits: u32) -> f64 {
        let looks_whole = f32::from_bits(bits).is_subnormal() || bits > f32::NEG_INFINITY.to_bits();
        match self.scalar.unwrap_or(if looks_whole { Scalar::Int } else { Scalar::Float }) {
            Scalar::Int => f64::from(bits as i32),
            Scalar::Uint => f64::from(bits),
            scalar => scalar.to_float(bits).into(),
        }
    }
}

impl Storage {
    pub const fn named(kind: StorageKind, name: &'static str) -> Self {
        Self { kind, name, bank: None, index: None }
    }

    pub const fn numbered(kind: StorageKind, name: &'static str, index: u32) -> Self {
        Self { kind, name, bank: None, index: Some(index) }
    }

    pub fn holding(self, datum: Datum) -> Access {
        Access { storage: self, datum }
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)?;
        self.bank.iter().try_for_each(|bank| write!(formatter, "{bank}"))?;
        match (self.kind, self.index) {
            (_, None) => Ok(()),
            (StorageKind::Register | StorageKind::Pipeline(_), Some(index)) => {
                write!(formatter, "{index}")
            }
            (_, Some(index)) => write!(formatter, "[{index}]"),
        }
    }
}

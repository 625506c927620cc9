//! A word in the making, and the matching of its work to units.

use backend::schedule::ONE_PER_WORD;
use smallvec::SmallVec;
use view::Rule;

use super::graph::{PartId, Use, ValueId};
use crate::ir::{ImmediatePorts, Place};
use crate::isa::{Selectors, Unit, UnitSet, rules};
use crate::regalloc::{LaneSet, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Part(PartId),
    /// Copies a value from this unit's pipeline register, for readers in later words.
    Save(ValueId, Unit),
    /// Loads a varying.
    Reload(ValueId),
    /// Copies a value from the stack to a register.
    Fill(ValueId, Stacked),
}

/// A copy of a register on the stack. A store cannot swizzle, so the lanes stay as they lay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stacked {
    pub slot: u32,
    /// The lane of the slot that holds each virtual one.
    pub lanes: Selectors,
}

/// The store of a whole register.
#[derive(Clone, Copy, Debug)]
pub struct Spill {
    pub slot: u32,
    pub register: u8,
    /// The value and virtual lane in each real lane that will be read back.
    pub lanes: [Option<(ValueId, u8)>; 4],
}

/// How an operand reaches its unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    #[default]
    Absent,
    Register(Use),
    Pipeline(Unit),
    Stack(Stacked),
    /// It is in this row of the word's immediates.
    Immediate(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub work: Work,
    /// The units that can do it. A save that nothing needs any more has none.
    pub units: UnitSet,
    pub unit: Option<Unit>,
    /// A bit for each earlier entry whose stage must be before this one's.
    pub after: u16,
    /// A bit for each earlier entry whose stage must not be after this one's.
    pub not_before: u16,
    pub routes: [Route; 2],
    pub write: Option<Use>,
    /// The lanes that its value is given here, if it had none.
    pub allocated: Option<(Place, u8)>,
    /// Its result goes to the adder below it, and to no register.
    pub forwards: bool,
}

impl Entry {
    pub fn new(work: Work, units: UnitSet, write: Option<Use>) -> Self {
        let routes = Default::default();
        Self {
            work,
            units,
            unit: None,
            after: 0,
            not_before: 0,
            routes,
            write,
            allocated: None,
            forwards: false,
        }
    }

    pub fn stage(&self) -> u8 {
        self.unit.map_or(0, Unit::stage)
    }

    pub fn registers_read(&self) -> impl Iterator<Item = Use> + use<> {
        self.routes.into_iter().filter_map(|route| match route {
            Route::Register(used) => Some(used),
            _ => None,
        })
    }

    pub fn writes(&self, value: ValueId) -> bool {
        self.write.is_some_and(|write| write.value == value)
    }

    /// The lanes of `value` that it reads from a register or writes.
    pub fn lanes_touched(&self, value: ValueId) -> u8 {
        let uses = self.registers_read().chain(self.write).filter(|used| used.value == value);
        uses.fold(0, |lanes, used| lanes | used.lanes)
    }
}

/// Why something cannot go into a word.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    UnitBusy,
    StageOrder,
    ConstantLanes,
    LoadPort,
    VaryingPort,
    CombinerResult,
    PipelineRegister,
    KeptForCopy,
    ConstantForCopy,
    OnePerWord,
    NotLikeMesa,
    /// These lanes must be brought to a register in an earlier word.
    Absent(Use),
    /// The request cannot be met while these lanes are busy.
    NoRoom(Request, LaneSet),
}

impl Refusal {
    pub fn rule(self) -> &'static Rule {
        match self {
            Refusal::UnitBusy => rules::UNIT_BUSY,
            Refusal::StageOrder => rules::STAGE_ORDER,
            Refusal::ConstantLanes => rules::CONSTANT_LANES,
            Refusal::LoadPort => rules::LOAD_PORT,
            Refusal::VaryingPort => rules::VARYING_PORT,
            Refusal::CombinerResult => rules::COMBINER_RESULT,
            Refusal::PipelineRegister => rules::PIPELINE_REGISTER,
            Refusal::KeptForCopy => rules::KEPT_FOR_COPY,
            Refusal::ConstantForCopy => rules::CONSTANT_FOR_COPY,
            Refusal::OnePerWord => ONE_PER_WORD,
            Refusal::NotLikeMesa => rules::LIKE_MESA,
            Refusal::Absent(_) => rules::OPERAND_ABSENT,
            Refusal::NoRoom(..) => rules::REGISTERS_FULL,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// Each entry comes after those that it depends on.
    pub entries: SmallVec<[Entry; 8]>,
    pub immediates: ImmediatePorts,
    /// Its constants include a 1, in case the combiner is to copy.
    pub keeps_one: bool,
    /// The spill that the load unit reads.
    pub stack_slot: Option<u32>,
    /// The register that the combiner writes, which the store must leave alone.
    pub combined: Option<u8>,
    /// A spill that was added after the word was closed.
    pub spill: Option<Spill>,
}

impl Word {
    /// The number of its spills and fills.
    pub fn transfers(&self) -> usize {
        usize::from(self.spill.is_some()) + usize::from(self.stack_slot.is_some())
    }

    pub fn find(&self, work: Work) -> Option<usize> {
        self.entries.iter().position(|entry| entry.work == work)
    }

    pub fn has_part(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.work, Work::Part(_)))
    }

    pub fn in_unit(&self, unit: Unit) -> Option<usize> {
        self.entries.iter().position(|entry| entry.unit == Some(unit))
    }

    pub fn touches(&self, value: ValueId) -> bool {
        self.entries.iter().any(|entry| entry.lanes_touched(value) != 0)
    }

    /// Whether some entry can be done by `unit` alone.
    pub fn is_reserved(&self, unit: Unit) -> bool {
        self.entries.iter().any(|entry| entry.units == UnitSet::of(unit))
    }

    /// Gives the entries from `first_new` on a unit each, moving the others if that helps.
    pub fn assign_units(&mut self, first_new: usize) -> Result<(), Refusal> {
        let taken = self.entries[..first_new].iter().filter_map(|entry| entry.unit).collect();
        if self.search(first_new, taken, true) {
            return Ok(());
        }
        if !self.search(0, UnitSet::default(), false) {
            return Err(Refusal::UnitBusy);
        }
        if self.search(0, UnitSet::default(), true) { Ok(()) } else { Err(Refusal::StageOrder) }
    }

    fn search(&mut self, index: usize, taken: UnitSet, in_order: bool) -> bool {
        let Some(&Entry { units, after, not_before, .. }) = self.entries.get(index) else {
            return true;
        };
        if units.is_empty() {
            return self.search(index + 1, taken, in_order);
        }
        let (mut earliest, mut bound) = (0, if in_order { after | not_before } else { 0 });
        while bound != 0 {
            let earlier = bound.trailing_zeros();
            earliest =
                earliest.max(self.entries[earlier as usize].stage() + (after >> earlier & 1) as u8);
            bound &= bound - 1;
        }
        units.without(taken).iter().filter(|unit| unit.stage() >= earliest).any(|unit| {
            self.entries[index].unit = Some(unit);
            self.search(index + 1, taken.with(unit), in_order)
        })
    }
}

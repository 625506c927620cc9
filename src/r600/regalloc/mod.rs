//! Register allocation. The scheduler has chosen the channels, so what is left is to give each set
//! of values with one number the lowest register in which their intervals fit.

mod intervals;
pub mod spill;

use base::machine::Location;
use base::trace::{Context, PassInfo, Settings};
use cranelift_entity::EntityRef;
pub use intervals::{Interval, Lifetime, lifetimes};
use view::{Decision, Sort};

use crate::faults;
use crate::ir::{Inst, Kind, Phase, Program, Value};
use crate::isa::disassemble::lane_name;
use crate::isa::{DISCARD_REGISTER, FIRST_TEMPORARY};
use crate::sim::world::Preload;

pub const ALLOCATE: PassInfo = PassInfo::required(
    "allocate_registers",
    "Gives each value a register, a clause temporary, or nothing if it is only forwarded.",
);

/// The last general register is left out: listings show it as a discarded result.
pub const REGISTERS: u32 = DISCARD_REGISTER as u32;
const TEMPORARIES: usize = 4;

#[derive(Clone, Copy)]
struct Member {
    value: Value,
    /// The distance from the first register of its set, which is not zero only in an array.
    offset: usize,
    channel: usize,
    interval: Interval,
}

/// The intervals in each channel of each register, in order.
#[derive(Default)]
struct RegisterFile(Vec<[Vec<Interval>; 4]>);

impl RegisterFile {
    fn fits(&self, register: usize, members: &[Member]) -> bool {
        members.iter().all(|member| {
            let Some(channels) = self.0.get(register + member.offset) else { return true };
            let taken = &channels[member.channel];
            let next = taken.partition_point(|other| other.end < member.interval.start);
            taken.get(next).is_none_or(|next| next.start > member.interval.end)
        })
    }

    fn take(&mut self, register: usize, members: &[Member]) {
        for member in members {
            let register = register + member.offset;
            self.0.resize_with(self.0.len().max(register + 1), Default::default);
            let taken = &mut self.0[register][member.channel];
            taken.insert(taken.partition_point(|other| *other < member.interval), member.interval);
        }
    }
}

/// Registers for a scheduled program.
pub struct Allocation {
    registers: Vec<(Value, u8)>,
    pub count: u32,
    pub lifetimes: Vec<Option<Lifetime>>,
}

impl Allocation {
    /// Allocates registers. It gives up, leaving the result incomplete, once it has used more than
    /// `limit`.
    pub fn new(program: &Program, settings: &Settings, limit: u32) -> Self {
        let lifetimes = lifetimes(program);
        let mut members = members(program, &lifetimes);
        if settings.has(faults::MISSED_INTERFERENCE) {
            for Member { interval, .. } in &mut members {
                interval.end = interval.end.saturating_sub(2).max(interval.start);
            }
        }
        let mut sets: Vec<_> =
            members.chunk_by(|a, b| set_of(program, a) == set_of(program, b)).collect();
        let is_local =
            |set: &[Member]| lifetimes[set[0].value.index()].is_some_and(|it| it.is_local);
        let fixed = |set: &[Member]| set.iter().find_map(|member| program[member.value].register);
        sets.sort_by_cached_key(|set| {
            let start = set.iter().map(|member| member.interval.start).min();
            let is_array = program.array_of(set[0].value).is_some();
            (fixed(set).is_none(), !is_array, is_local(set), set.len() == 1, start)
        });
        let (mut general, mut temporaries) = (RegisterFile::default(), RegisterFile::default());
        let (mut registers, mut first_attribute) = (Vec::with_capacity(members.len()), None);
        for set in sets {
            if general.0.len() > limit as usize {
                break;
            }
            let temporary = (0..TEMPORARIES).find(|&it| is_local(set) && temporaries.fits(it, set));
            let register = if let Some(temporary) = temporary {
                temporaries.take(temporary, set);
                usize::from(FIRST_TEMPORARY) + temporary
            } else {
                let mut attribute_in_r0 = first_attribute;
                let lowest = usize::from(!may_take_first(program, set, &mut attribute_in_r0));
                let free = || (lowest..REGISTERS as usize).find(|&it| general.fits(it, set));
                let register =
                    fixed(set).map(usize::from).or_else(free).unwrap_or(REGISTERS as usize);
                first_attribute = if register == 0 { attribute_in_r0 } else { first_attribute };
                general.take(register, set);
                register
            };
            registers
                .extend(set.iter().map(|member| (member.value, (register + member.offset) as u8)));
        }
        Self { registers, count: general.0.len() as u32, lifetimes }
    }

    pub fn apply(&self, program: &mut Program, context: &mut Context) {
        program.values.values_mut().for_each(|info| info.register = None);
        self.registers
            .iter()
            .for_each(|&(value, register)| program[value].register = Some(register));
        for alu in program.insts.iter_mut().flat_map(Inst::alus_mut) {
            alu.writes = alu.dest.is_some_and(|dest| self.lifetimes[dest.index()].is_some());
        }
        program.phase = Phase::Allocated;
        if context.observer.is_attached() {
            let makers = program.makers();
            for &(value, register) in &self.registers {
                let place = lane_name(register, program[value].channel);
                if let Some(maker) = makers[value.index()] {
                    context.observer.report(|| Decision::Assigned { value: maker.id(), place });
                }
            }
        }
    }
}

fn set_of(program: &Program, member: &Member) -> u32 {
    program[member.value].number - member.offset as u32
}

fn members(program: &Program, lifetimes: &[Option<Lifetime>]) -> Vec<Member> {
    let member = |(value, lifetime): (Value, &Option<Lifetime>)| {
        let offset = program.array_of(value).map_or(0, |array| array.position(value).0 as usize);
        Some(Member {
            value,
            offset,
            channel: program[value].channel.into(),
            interval: (*lifetime)?.interval,
        })
    };
    let mut members: Vec<_> = program.values.keys().zip(lifetimes).filter_map(member).collect();
    members.order_by_key(|member| set_of(program, member));
    members
}

/// Whether a set may be put in R0. The fetch shader reads its indices from R0, so only one
/// attribute, which it fetches last, can go there. `attribute_in_r0` is that attribute, and is set
/// if this set is the first to claim it.
fn may_take_first(
    program: &Program,
    set: &[Member],
    attribute_in_r0: &mut Option<Location>,
) -> bool {
    let preloaded = set.iter().filter(|member| program[member.value].kind == Kind::Preloaded);
    let mut preloads =
        preloaded.filter_map(|member| program.preloads.iter().find(|it| it.0 == member.value));
    preloads.all(|preload| match preload.1 {
        Preload::Attribute(location, _) => *attribute_in_r0.get_or_insert(location) == location,
        _ => true,
    })
}

//! Register allocation, after scheduling. Values take registers in the order in which they start,
//! as in linear scan, but a value can use the holes in another's lifetime.

mod spill;

use std::collections::BTreeMap;
use std::ops::Range;

use base::trace::{Context, PassInfo};
use cranelift_entity::SecondaryMap;
pub use spill::{SPILL, spill};
use view::{Decision, Sort};

use crate::ir::{Lifetimes, Phase, Program};
use crate::isa::Register;

pub const ALLOCATE: PassInfo = PassInfo::required(
    "allocate",
    "Gives each value the lowest register that is free for as long as the value is needed.",
);

/// The register of each value, in the order in which they were chosen.
pub struct Allocation(Vec<(Register, Register)>);

impl Allocation {
    /// Fails if more than `registers` would be needed.
    pub fn new(program: &Program, registers: u32) -> Option<Self> {
        let lifetimes = Lifetimes::new(program);
        let mut values: Vec<_> = lifetimes.ranges.iter().filter(|it| !it.1.is_empty()).collect();
        values.order_by_key(|(_, ranges)| ranges[0].start);
        // For each register, the start and the end of each range in which it is taken.
        let mut taken = vec![BTreeMap::<u32, u32>::new(); registers as usize];
        let assign = |(value, ranges): (Register, &Vec<Range<u32>>)| {
            let register = taken.iter().position(|taken| {
                ranges.iter().all(|it| {
                    taken.range(..it.end).next_back().is_none_or(|(_, &end)| end <= it.start)
                })
            })?;
            taken[register].extend(ranges.iter().map(|range| (range.start, range.end)));
            Some((value, Register::from_u32(register as u32)))
        };
        values.into_iter().map(assign).collect::<Option<_>>().map(Self)
    }

    pub fn apply(self, program: &mut Program, context: &mut Context) {
        let (origins, mut homes) = (spill::first_writers(program), SecondaryMap::new());
        for (value, register) in self.0 {
            homes[value] = Some(register);
            if let Some(writer) = origins[value] {
                let value = writer.origin.id();
                context
                    .observer
                    .report(|| Decision::Assigned { value, place: register.to_string() });
            }
        }
        for inst in program.insts_mut() {
            inst.operation.rename(|value| homes[value].expect("every value has a lifetime"));
        }
        program.phase = Phase::Allocated;
    }
}

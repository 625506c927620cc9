//! Register allocation as a chart of live ranges.

use backend::chart::{ChartBuilder, ValueLabel};
use cranelift_entity::EntityRef;
use view::{RegisterChart, TransferKind};

use crate::ir::{Inst, Program};
use crate::isa::disassemble::lane_name;
use crate::regalloc::lifetimes;

pub fn chart(program: &Program, register_limit: u32) -> RegisterChart {
    let mut builder = ChartBuilder::new(4 * register_limit);
    let steps = add_steps(program, &mut builder);
    let step_at = |time: u32| time.checked_sub(1).map_or(0, |time| steps[time as usize / 2]);
    let (makers, lifetimes) = (program.makers(), lifetimes(program));
    for (value, info) in program.values.iter() {
        if let (Some(register), Some(lifetime)) = (info.register, lifetimes[value.index()]) {
            let lane = 4 * u32::from(register) + u32::from(info.channel);
            let label =
                ValueLabel { name: program.virtual_name(value), origin: makers[value.index()] };
            builder.add_range(
                lane,
                step_at(lifetime.interval.start)..=step_at(lifetime.interval.end),
                label,
            );
        }
    }
    builder.finish(|lane| lane_name((lane / 4) as u8, (lane % 4) as u8))
}

/// Adds the chart's steps, spills and fills, and returns the step of each instruction.
fn add_steps(program: &Program, builder: &mut ChartBuilder) -> Vec<u32> {
    let mut current = builder.add_step("start".into());
    let mut groups = 0;
    let step = |inst: &Inst| {
        let (label, transfer) = match inst {
            Inst::Alu(_) | Inst::Group(_) => {
                groups += 1;
                (groups.to_string(), None)
            }
            Inst::Fetch(fetch) => ("fetch".into(), fetch.is_fill.then_some(TransferKind::Fill)),
            Inst::Store(store) => ("store".into(), store.is_spill.then_some(TransferKind::Spill)),
            Inst::Export(_) => ("export".into(), None),
            Inst::Flow(flow, _) => (format!("{flow:?}").to_ascii_lowercase(), None),
            Inst::Clause => return current,
        };
        current = builder.add_step(label);
        if let Some(kind) = transfer {
            builder.add_transfer(current, kind, inst.origin());
        }
        current
    };
    program.insts.iter().map(step).collect()
}

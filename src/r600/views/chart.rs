//! Register allocation as a chart of live ranges.

use std::collections::BTreeSet;

use base::trace::Origin;
use cranelift_entity::EntityRef;
use view::{LiveRange, RegisterChart, Transfer, TransferKind};

use crate::ir::{Inst, Program};
use crate::isa::channel_name;
use crate::isa::disassemble::register_name;
use crate::regalloc::lifetimes;

pub fn chart(program: &Program, register_limit: u32) -> RegisterChart {
    let mut chart = RegisterChart { capacity: 4 * register_limit, ..RegisterChart::default() };
    let steps = add_steps(program, &mut chart);
    let step_at = |time: u32| time.checked_sub(1).map_or(0, |time| steps[time as usize / 2]);
    let (makers, lifetimes) = (program.makers(), lifetimes(program));
    let held = || {
        program.values.iter().filter_map(|(value, info)| {
            Some((value, (info.register?, info.channel), lifetimes[value.index()]?.interval))
        })
    };
    let lanes: Vec<_> =
        held().map(|(_, lane, _)| lane).collect::<BTreeSet<_>>().into_iter().collect();
    let name = |&(register, channel)| {
        format!("{}.{}", register_name(register, false), channel_name(channel))
    };
    chart.lanes = lanes.iter().map(name).collect();
    let mut changes = vec![0; chart.steps.len()];
    for (value, lane, interval) in held() {
        let (first_step, last_step) = (step_at(interval.start), step_at(interval.end));
        changes[first_step as usize] += 1;
        changes[last_step as usize] -= 1;
        chart.ranges.push(LiveRange {
            lane: lanes.partition_point(|&other| other < lane) as u32,
            first_step,
            last_step,
            name: program.virtual_name(value),
            origin: makers[value.index()].map(Origin::id),
        });
    }
    let running = changes.into_iter().scan(0i32, |live, change| {
        *live += change;
        Some(*live as u32)
    });
    chart.pressure = running.collect();
    chart
}

/// Labels the steps and notes the transfers. Returns the step of each instruction.
fn add_steps(program: &Program, chart: &mut RegisterChart) -> Vec<u32> {
    chart.steps.push("start".into());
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
            Inst::Flow(flow, _) => (format!("{flow:?}").to_lowercase(), None),
            Inst::Clause => return chart.steps.len() as u32 - 1,
        };
        let (step, origin) = (chart.steps.len() as u32, inst.origin().map(Origin::id));
        chart.transfers.extend(transfer.map(|kind| Transfer { step, kind, origin }));
        chart.steps.push(label);
        step
    };
    program.insts.iter().map(step).collect()
}

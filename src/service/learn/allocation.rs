//! Turns an allocator's decisions into steps, tied to the live ranges that they led to.

use std::collections::{BTreeMap, BTreeSet};

use protocol::learn::{Allocation, AllocationStep, Home};
use view::{Decision, LiveRange, OriginId, RegisterChart, Sort, counted};

use super::prose::listed;
use super::scheduled::ScheduledStage;

const MAX_INTERFERING: usize = 48;
const UNNAMED: &str = "value";

pub fn allocation(stage: &ScheduledStage) -> Option<Allocation> {
    let mut chart = stage.code()?.registers();
    let (mut steps, live_at_spills) = bare_steps(stage);
    let mut by_origin = BTreeMap::<OriginId, Vec<u32>>::new();
    (0..)
        .zip(&steps)
        .for_each(|(index, step)| by_origin.entry(step.origin).or_default().push(index));
    assign_ranges(&chart, &by_origin, &mut steps);
    name_values(stage, &mut steps);
    for range in &mut chart.ranges {
        let label = range.origin.and_then(|it| stage.source_names.label(&stage.compilation, it));
        range.name = label.unwrap_or_else(|| std::mem::take(&mut range.name));
    }
    for step in &steps {
        step.ranges.iter().for_each(|&it| chart.ranges[it as usize].name.clone_from(&step.name));
    }
    for (index, live) in live_at_spills.iter().enumerate() {
        let mut interfering: Vec<u32> = match steps[index].home {
            Home::Register(_) => overlapping(&chart, &steps[..index], &steps[index]),
            Home::Spilled(_) => {
                let holds = |&&it: &&u32| matches!(steps[it as usize].home, Home::Register(_));
                let nearest = |origin| {
                    let own = by_origin.get(origin)?.iter().filter(holds);
                    own.min_by_key(|it| it.abs_diff(index as u32)).copied()
                };
                live.iter().filter_map(nearest).collect()
            }
        };
        interfering.order();
        interfering.dedup();
        steps[index].text = describe(&steps, &steps[index], &interfering);
        interfering.truncate(MAX_INTERFERING);
        steps[index].interferes = interfering;
    }
    Some(Allocation { chart, steps })
}

/// Makes a step for each decision, without its texts and ranges. For each step it also gives the
/// values that held the registers, which only a spill has.
fn bare_steps(stage: &ScheduledStage) -> (Vec<AllocationStep>, Vec<&[OriginId]>) {
    let (mut steps, mut live_at_spills, mut live) = (Vec::new(), Vec::new(), &[][..]);
    let mut assigned = BTreeSet::new();
    for decision in stage.compilation.records_of(stage.stage).flat_map(|it| &it.decisions) {
        let (origin, home) = match decision {
            Decision::Assigned { value, place } if assigned.insert((value, place)) => {
                (*value, Home::Register(place.clone()))
            }
            Decision::Spilled { value, rule } => (*value, Home::Spilled(rule.clone())),
            Decision::Crowded { values } => {
                live = values;
                continue;
            }
            _ => continue,
        };
        let (name, text) = (String::new(), String::new());
        steps.push(AllocationStep { name, origin, home, ranges: vec![], interferes: vec![], text });
        live_at_spills.push(std::mem::take(&mut live));
    }
    (steps, live_at_spills)
}

/// Whether a home such as `$1.xy` or `$1` includes a lane such as `$1.y`, or is the register `r1`.
fn includes(home: &Home, lane: &str) -> bool {
    let Home::Register(place) = home else { return false };
    let (register, letter) = lane.split_once('.').unwrap_or((lane, ""));
    place.split_once('.').map_or(place == register, |it| it.0 == register && it.1.contains(letter))
}

/// Gives each live range to the step that placed its value. A range whose origin has no step goes
/// to the step that last had its lane.
fn assign_ranges(
    chart: &RegisterChart,
    by_origin: &BTreeMap<OriginId, Vec<u32>>,
    steps: &mut [AllocationStep],
) {
    let mut ranges: Vec<(u32, &LiveRange)> = (0..).zip(&chart.ranges).collect();
    ranges.order_by_key(|(_, range)| range.first_step);
    let mut claimed = Vec::new();
    for (index, range) in ranges {
        let lane = &chart.lanes[range.lane as usize];
        let holds = |step: &u32| includes(&steps[*step as usize].home, lane);
        let own = range.origin.and_then(|it| by_origin.get(&it)?.iter().copied().find(holds));
        let owner = own
            .or_else(|| claimed.iter().rev().copied().find(holds))
            .or_else(|| (0..steps.len() as u32).find(holds));
        if let Some(owner) = owner {
            claimed.push(owner);
            steps[owner as usize].ranges.push(index);
        }
    }
}

/// A value goes by its label in the source. Those that share one are numbered.
fn name_values(stage: &ScheduledStage, steps: &mut [AllocationStep]) {
    let label =
        |origin| stage.source_names.label(&stage.compilation, origin).unwrap_or(UNNAMED.to_owned());
    let mut by_label = BTreeMap::<String, BTreeSet<OriginId>>::new();
    for step in &*steps {
        by_label.entry(label(step.origin)).or_default().insert(step.origin);
    }
    let mut names = BTreeMap::new();
    for (label, origins) in &by_label {
        let name =
            |number| if origins.len() == 1 { label.clone() } else { format!("{label}#{number}") };
        names.extend(origins.iter().copied().zip((1..).map(name)));
    }
    steps.iter_mut().for_each(|step| step.name.clone_from(&names[&step.origin]));
}

/// The earlier steps whose ranges overlap this one's. A word reads before it writes, so ranges that
/// only touch do not overlap.
fn overlapping(
    chart: &RegisterChart,
    earlier: &[AllocationStep],
    step: &AllocationStep,
) -> Vec<u32> {
    let overlap = |a: &u32, b: &u32| {
        let (a, b) = (&chart.ranges[*a as usize], &chart.ranges[*b as usize]);
        a.first_step < b.last_step && b.first_step < a.last_step
    };
    let meets = |other: &AllocationStep| {
        other.ranges.iter().any(|a| step.ranges.iter().any(|b| overlap(a, b)))
    };
    (0..).zip(earlier).filter(|(_, other)| meets(other)).map(|(index, _)| index).collect()
}

fn describe(steps: &[AllocationStep], step: &AllocationStep, interfering: &[u32]) -> String {
    let (name, count) = (format!("`{}`", step.name), counted(interfering.len() as u32, "value"));
    // The rivals of a spill may move before they are given their lanes, so those are not shown.
    let others =
        listed(interfering.iter().map(|&other| match (&steps[other as usize], &step.home) {
            (AllocationStep { name, home: Home::Register(place), .. }, Home::Register(_)) => {
                format!("`{name}` in {place}")
            }
            (AllocationStep { name, .. }, _) => format!("`{name}`"),
        }));
    match (&step.home, interfering) {
        (Home::Register(place), []) => {
            format!("{name} gets {place}. No value that has a register yet is live with it.")
        }
        (Home::Register(place), _) => {
            format!("{name} gets {place}, which keeps it clear of {count} live with it: {others}.")
        }
        (Home::Spilled(rule), []) => format!("{name} is spilled. {}", rule.explanation),
        (Home::Spilled(rule), _) => {
            format!("{name} is spilled. {} It competed with {count}: {others}.", rule.explanation)
        }
    }
}

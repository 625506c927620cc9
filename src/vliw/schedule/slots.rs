//! Which operations fit in one word. A set of slots is a mask with a bit for each.

use view::Sort;

use crate::machine::{Class, MAX_SLOTS, Machine};

/// Gives each operation one of its `choices`, and no two the same. This is Kuhn's algorithm for
/// bipartite matching: an operation may push an earlier one into another of its slots.
pub fn assign_slots(choices: &[u16]) -> Option<Vec<u8>> {
    fn place(op: usize, choices: &[u16], holders: &mut [Option<usize>], tried: &mut u16) -> bool {
        let slots = (0..MAX_SLOTS).filter(|slot| choices[op] >> slot & 1 != 0);
        let free = slots.clone().find(|&slot| holders[slot].is_none());
        for slot in free.into_iter().chain(slots) {
            let is_new = *tried >> slot & 1 == 0;
            *tried |= 1 << slot;
            if is_new && holders[slot].is_none_or(|holder| place(holder, choices, holders, tried)) {
                holders[slot] = Some(op);
                return true;
            }
        }
        false
    }
    let mut holders = [None; MAX_SLOTS];
    if !(0..choices.len()).all(|op| place(op, choices, &mut holders, &mut 0)) {
        return None;
    }
    (0..choices.len())
        .map(|op| Some(holders.iter().position(|&it| it == Some(op))? as u8))
        .collect()
}

/// The sets of slots that operations can compete for, each with its name. By Hall's theorem,
/// operations fit in some words unless one of these sets is too small for those confined to it.
pub fn slot_groups(machine: &Machine) -> Vec<(u16, String)> {
    let classes = Class::ALL.map(|class| machine.slots_for(class));
    let (mut groups, mut next) = (classes.to_vec(), 0);
    while let Some(&group) = groups.get(next) {
        for joined in classes.into_iter().filter(|it| it & group != 0).map(|it| it | group) {
            groups.extend((!groups.contains(&joined)).then_some(joined));
        }
        next += 1;
    }
    groups.order_by_key(|&group| (group.count_ones(), group));
    groups.dedup();
    let name = |group: u16| {
        let slots = machine.slots().filter(|slot| group >> slot & 1 != 0);
        let names: Vec<_> = slots.map(|slot| machine.slot_name(slot)).collect();
        format!("slot{} {}", if names.len() > 1 { "s" } else { "" }, names.join(", "))
    };
    groups.into_iter().map(|group| (group, name(group))).collect()
}

//! Forces each refused operation into the group that refused it, and asks the legality checker.

use backend::Code;
use base::source::Stage;
use base::trace::Settings;
use testing::refusals::{Refused, assert_refusals_are_true};

use super::CHIPS;
use crate::isa::{
    Binary, Body, Chip, Control, GROUP_LITERALS, Group, Instruction, Lock, Opcode, Operand, Select,
    TRANS, Units, violations,
};

/// The refusing group as it stood, with the operation's instructions after its own.
struct Forced {
    chip: Chip,
    clause: Control,
    locks: [Lock; 4],
    previous: Option<Group>,
    group: Group,
    first_forced: usize,
}

/// Each group with its clause, its locks, and the group before it there.
fn group_at(binary: &Binary, word: usize) -> (&Control, [Lock; 4], Option<&Group>, &Group) {
    let mut all = binary.controls.iter().flat_map(|control| {
        let locks =
            if let Body::Alu { locks, .. } = control.body { locks } else { Default::default() };
        let groups = control.groups();
        (0..groups.len())
            .map(move |it| (control, locks, it.checked_sub(1).map(|it| &groups[it]), &groups[it]))
    });
    all.nth(word).unwrap()
}

impl Forced {
    fn new(binary: &Binary, refused: &Refused) -> Self {
        let (clause, locks, previous, whole) = group_at(binary, refused.word);
        let (_, own_locks, _, own) = group_at(binary, refused.operation.word);
        let mut group = whole.clone();
        let was_there =
            |slot: u8| refused.beside.iter().any(|it| it.columns.contains(&slot.into()));
        group.insts.retain(|(slot, inst)| was_there(*slot) || inst.op == Opcode::MovaInt);
        let (previous, first_forced) = (previous.cloned(), group.insts.len());
        let mut forced = Self {
            chip: binary.chip,
            clause: clause.clone(),
            locks,
            previous,
            group,
            first_forced,
        };
        for &(slot, mut inst) in
            own.insts.iter().filter(|it| refused.operation.columns.contains(&it.0.into()))
        {
            let count = inst.sources().len();
            inst.operands[..count].iter_mut().for_each(|it| forced.adapt(it, own, &own_locks));
            forced.group.insts.push((slot, inst));
        }
        forced
    }

    /// Names the same value as the earlier group would: forwarded, in its cache sets or among its
    /// literals.
    fn adapt(&mut self, operand: &mut Operand, own: &Group, own_locks: &[Lock; 4]) {
        match operand.select {
            Select::Register(register) => {
                let writes = |it: &&(u8, Instruction)| {
                    it.1.writes && (it.1.register, it.1.channel) == (register, operand.channel)
                };
                if self.previous.iter().flat_map(|it| &it.insts).any(|it| writes(&it)) {
                    operand.select = Select::PreviousVector;
                }
            }
            Select::Cache { set, constant } => {
                let lock = own_locks[usize::from(set)];
                let index = lock.constants().start + u32::from(constant);
                let holds = |it: &Lock| it.bank == lock.bank && it.constants().contains(&index);
                operand.select = match self.locks.iter().position(holds) {
                    Some(set) => Select::Cache {
                        set: set as u8,
                        constant: (index - self.locks[set].constants().start) as u8,
                    },
                    None => Select::Cache { set: 3, constant: 32 + index as u8 % 128 },
                };
            }
            Select::Literal => {
                let (bits, literals) =
                    (own.literals[usize::from(operand.channel)], &mut self.group.literals);
                literals.extend((!literals.contains(&bits)).then_some(bits));
            }
            _ => {}
        }
    }

    /// The checker's verdict on a group by itself.
    fn broken(&self, mut group: Group) -> Vec<String> {
        group.insts.sort_by_key(|it| it.0);
        let body = Body::Alu { locks: self.locks, groups: vec![group] };
        let controls = vec![Control { body, ..self.clause.clone() }];
        let found = violations(&Binary { chip: self.chip, controls, dwords: 0 });
        found.into_iter().map(|violation| violation.rule.name.into_owned()).collect()
    }

    /// The group with the operation in each slot that the hardware could give it.
    fn placements(&self) -> Vec<Group> {
        let [(_, inst)] = self.group.insts[self.first_forced..] else {
            return vec![self.group.clone()];
        };
        let slots = match inst.op.units(self.chip) {
            Units::Any if self.chip.has_trans_slot => vec![inst.channel, TRANS],
            Units::Trans => vec![TRANS],
            _ => vec![inst.channel],
        };
        let placed = |slot| {
            let mut group = self.group.clone();
            group.insts[self.first_forced].0 = slot;
            group
        };
        slots.into_iter().map(placed).collect()
    }

    /// Whether some bank swizzles for the instructions from `next` on satisfy the read ports.
    fn has_swizzles(&self, group: &mut Group, next: usize) -> bool {
        next == group.insts.len()
            || (0..6).any(|swizzle| {
                group.insts[next].1.bank_swizzle = swizzle;
                let broken =
                    self.broken(Group { insts: group.insts[..=next].into(), ..group.clone() });
                let is_wrong_cycle = group.insts[next].1.op.interpolates() && swizzle != 5;
                !is_wrong_cycle
                    && !broken.iter().any(|rule| rule == "read-ports" || rule == "trans-constants")
                    && self.has_swizzles(group, next + 1)
            })
    }
}

fn is_true(binary: &Binary, refused: &Refused) -> Option<bool> {
    // What was refused there is a whole dot product, which may never have been emitted.
    if refused.deferral.as_deref() == Some("dot-product") {
        return None;
    }
    let forced = Forced::new(binary, refused);
    let mut placements = forced.placements().into_iter();
    let breaks =
        |group: &Group, rule: &str| forced.broken(group.clone()).iter().any(|it| it == rule);
    Some(match refused.rule.as_str() {
        "register-pressure" | "last-clause" | "searched" => return None,
        // No field could name a fifth, so the checker never meets one.
        "literals" => forced.group.literals.len() > GROUP_LITERALS,
        // A slot that the scheduler ruled out is illegal whatever the ports do.
        "read-ports" | "trans-constants" => {
            let mut placed = placements.filter(|group| !breaks(group, "slots")).peekable();
            placed.peek()?;
            placed.all(|mut group| !forced.has_swizzles(&mut group, 0))
        }
        rule => placements.all(|group| breaks(&group, rule)),
    })
}

/// A vertex shader with more literals than a group can have.
const RARE_CASES: &str = "attribute vec4 a; void main() {
    gl_Position = a * vec4(5.5, 6.5, 7.5, 8.5) + vec4(0.1, 0.2, 0.3, 0.4); }";

#[test]
fn the_checker_rejects_each_refused_placement_for_the_stated_rule() {
    for (target, chip) in CHIPS.into_iter().zip([Chip::EVERGREEN, Chip::CAYMAN]) {
        // Uniforms stay where they are, so that an operation reads the same ones in any group.
        let settings = Settings { disabled: vec!["pack_uniforms".into()], ..Settings::default() };
        let decode = |code: &dyn Code| Binary::decode(chip, code.dwords()).unwrap();
        let confirm = |stage| {
            assert_refusals_are_true((target, stage), settings.clone(), RARE_CASES, decode, is_true)
        };
        let confirmed: Vec<_> =
            [Stage::Vertex, Stage::Fragment].into_iter().flat_map(confirm).collect();
        // Four slots rarely run out of read ports first.
        let ports = chip.has_trans_slot.then_some("read-ports");
        for rule in ["slots", "constant-ports", "literals"].into_iter().chain(ports) {
            assert!(confirmed.iter().any(|it| it.0 == rule), "{confirmed:?}");
        }
    }
}

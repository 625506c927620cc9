//! Checks words from any compiler against the hardware's rules. It shares no code with the
//! scheduler.

use backend::Violation;
use view::Rule;

use super::{
    Access, Decoded, Instruction, Operation, Preparation, REGISTERS, Texture, Unit, decode_prefix,
    rules,
};

pub fn violations(dwords: &[u32]) -> Vec<Violation> {
    match decode_prefix(dwords) {
        (program, None) => check(&program),
        (_, Some(at)) => vec![Violation { at, rule: rules::LENGTH.clone() }],
    }
}

/// Lists the forms that Mesa's code never shows.
pub fn rare_forms(program: &[Decoded]) -> Vec<Violation> {
    let of = |&Decoded { offset: at, ref instruction, .. }: &Decoded| {
        let forms = instruction.iter().flat_map(|(unit, _)| super::forms::of(instruction, unit));
        forms.map(|rule| Violation { at, rule: rule.clone() }).collect::<Vec<_>>()
    };
    program.iter().flat_map(of).collect()
}

/// The rare forms whose effect is unknown.
pub fn guessed_forms(program: &[Decoded]) -> impl Iterator<Item = Violation> {
    program.iter().flat_map(|Decoded { offset, instruction, .. }| {
        let forms = instruction
            .iter()
            .filter_map(|(unit, operation)| super::forms::of_operation(operation, unit));
        forms
            .filter(|it| super::forms::is_guessed(it))
            .map(|rule| Violation { at: *offset, rule: rule.clone() })
    })
}

pub fn check(program: &[Decoded]) -> Vec<Violation> {
    let mut found = Vec::new();
    for (index, decoded) in program.iter().enumerate() {
        let mut require = |holds: bool, rule: &Rule| {
            if !holds {
                found.push(Violation { at: decoded.offset, rule: rule.clone() });
            }
        };
        require(!decoded.has_stray_bits, rules::RESERVED_BITS);
        check_control(program, index, &mut require);
        for (unit, operation) in decoded.instruction.iter() {
            check_registers(&decoded.instruction, unit, operation, &mut require);
            check_operation(&decoded.instruction, unit, operation, &mut require);
        }
    }
    found.dedup();
    found
}

fn check_control(program: &[Decoded], index: usize, require: &mut impl FnMut(bool, &Rule)) {
    let instruction = &program[index].instruction;
    require(instruction.sync || !instruction.needs_sync(), rules::SYNC);
    let falls_through = instruction.falls_through();
    if let Some(branch) = instruction.jump() {
        let target = program[index].find_target(program, branch.target);
        let count = target.map(|target| program[target].instruction.count());
        require(count == Some(branch.target_count), rules::BRANCH_TARGET);
        require(!instruction.stop, rules::STOP_AND_BRANCH);
    }
    match program.get(index + 1) {
        Some(next) if falls_through => {
            let announced = instruction.next_count >= next.instruction.count();
            require(instruction.prefetch && announced, rules::PREFETCH);
        }
        _ => require(!falls_through, rules::FALLS_OFF),
    }
}

fn check_registers(
    instruction: &Instruction,
    unit: Unit,
    operation: &Operation,
    require: &mut impl FnMut(bool, &Rule),
) {
    let combined = instruction.get(Unit::Combine).and_then(Operation::writes);
    for lanes in operation.reads(unit) {
        if let Some(producer) = Unit::of_pipeline_register(lanes.register) {
            let may_read = matches!(operation, Operation::Alu(_) | Operation::Branch(_));
            require(may_read && instruction.get(producer).is_some(), rules::PIPELINE_REGISTER);
        } else {
            require(lanes.register < REGISTERS, rules::REGISTER_NUMBER);
        }
        if matches!(unit, Unit::Store | Unit::Branch) {
            require(!combined.is_some_and(|it| it.overlaps(lanes)), rules::COMBINER_RESULT);
        }
    }
    if let Some(lanes) = operation.writes() {
        require(lanes.register < REGISTERS, rules::REGISTER_NUMBER);
        let peers = instruction.iter().filter(|(it, _)| *it > unit && it.stage() == unit.stage());
        let mut written = peers.filter_map(|(_, peer)| peer.writes());
        require(!written.any(|other| other.overlaps(lanes)), rules::WRITE_CONFLICT);
    }
}

fn check_operation(
    instruction: &Instruction,
    unit: Unit,
    operation: &Operation,
    require: &mut impl FnMut(bool, &Rule),
) {
    match operation {
        Operation::Varying(load) => {
            require(load.preparation() != Preparation::Unknown, rules::UNKNOWN_OPCODE);
        }
        Operation::Texture(fetch) => {
            require(matches!(fetch.kind, 0 | Texture::CUBE), rules::UNKNOWN_OPCODE);
            let paired = matches!(instruction.get(Unit::Varying), Some(Operation::Varying(load))
                if (load.preparation() == Preparation::Cube) == (fetch.kind == Texture::CUBE));
            require(paired, rules::COORDINATE);
        }
        Operation::Load(load) => {
            require(matches!(load.memory, Access::UNIFORMS | Access::STACK), rules::UNKNOWN_OPCODE);
        }
        Operation::Store(store) => {
            let known = store.memory == Access::STACK || store.reads_framebuffer();
            require(known, rules::UNKNOWN_OPCODE);
        }
        Operation::Alu(alu) => {
            require(alu.opcode(unit).is_some(), rules::UNKNOWN_OPCODE);
            let mut inputs = multipliers_read(instruction, unit);
            require(inputs.all(|input| instruction.get(input).is_some()), rules::FORWARDING);
            if unit < Unit::VectorAdd && alu.destination.mask == 0 {
                let adders = [Unit::VectorAdd, Unit::ScalarAdd].into_iter();
                let mut read = adders.flat_map(|adder| multipliers_read(instruction, adder));
                require(read.any(|input| input == unit), rules::UNUSED_PRODUCT);
            }
        }
        Operation::Branch(_) | Operation::Constant(_) => {}
    }
}

/// The multipliers whose results `adder` takes without a register.
fn multipliers_read(instruction: &Instruction, adder: Unit) -> impl Iterator<Item = Unit> {
    let alu = match instruction.get(adder) {
        Some(Operation::Alu(alu)) => Some(alu),
        _ => None,
    };
    alu.into_iter().flat_map(move |alu| alu.multipliers_read(adder))
}

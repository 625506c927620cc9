//! What the passes share: where each SSA value is made, and which operands an operation can take.

use cranelift_entity::EntityRef;

use crate::ir::{Alu, ConstantReads, Flow, Inst, Kind, Operand, Program, Source, Value};

const NOWHERE: u32 = u32::MAX;

/// The position of the ALU operation that defines each SSA value, unless that is in a group.
pub struct Definitions(Vec<u32>);

impl Definitions {
    pub fn new(program: &Program) -> Self {
        let mut positions = vec![NOWHERE; program.values.len()];
        for (position, inst) in program.insts.iter().enumerate() {
            if let Inst::Alu(Alu { dest: Some(dest), .. }) = *inst
                && program[dest].kind == Kind::Ssa
            {
                positions[dest.index()] = position as u32;
            }
        }
        Self(positions)
    }

    pub fn position(&self, value: Value) -> Option<usize> {
        self.0.get(value.index()).filter(|&&it| it != NOWHERE).map(|&it| it as usize)
    }

    pub fn of(&self, program: &Program, value: Value) -> Option<Alu> {
        program.insts[self.position(value)?].alus().first().copied()
    }

    /// The operation that defines a source, if it would give the same result at any later position.
    pub fn movable(&self, program: &Program, source: Source) -> Option<Alu> {
        let is_fixed = |source: &Source| is_constant(program, source.operand);
        self.of(program, source.value()?).filter(|alu| alu.sources().iter().all(is_fixed))
    }
}

/// Whether every read of the operand gives the same bits.
pub fn is_constant(program: &Program, operand: Operand) -> bool {
    match operand {
        Operand::Value(value) => program[value].is_constant(),
        Operand::Indexed(_) | Operand::Queue => false,
        _ => true,
    }
}

/// Whether operations that must share a group can be encoded, and fit its constant ports.
pub fn fits(program: &Program, alus: &[Alu]) -> bool {
    let mut constants = ConstantReads::default();
    alus.iter().all(|alu| {
        alu.sources().iter().all(|source| {
            (alu.op.reads_float() || !source.has_modifier())
                && !(source.absolute && alu.op.is_op3())
                && constants.add(source.operand, program.uniforms_float)
        })
    })
}

/// The number of each instruction's basic block.
pub fn block_numbers(program: &Program) -> Vec<u32> {
    let mut block = 0;
    let number = |inst: &Inst| {
        block += u32::from(matches!(inst, Inst::Flow(..)));
        block
    };
    program.insts.iter().map(number).collect()
}

/// For each instruction, the position at which the arm or the loop that holds it ends. Up to there,
/// it has run whenever a later one does.
pub fn region_ends(program: &Program) -> Vec<usize> {
    let (mut ends, mut open) = (vec![0; program.insts.len()], vec![program.insts.len()]);
    for (position, inst) in program.insts.iter().enumerate().rev() {
        if matches!(inst, Inst::Flow(Flow::If | Flow::Else | Flow::Loop, _)) {
            open.pop();
        }
        ends[position] = *open.last().expect("regions are well nested");
        if matches!(inst, Inst::Flow(Flow::Else | Flow::EndIf | Flow::EndLoop, _)) {
            open.push(position);
        }
    }
    ends
}

/// Drops the instructions at the marked positions.
pub fn remove(program: &mut Program, removed: &[bool]) {
    let mut flags = removed.iter();
    program.insts.retain(|_| flags.next() != Some(&true));
}

//! Instruction selection. The machine has NIR's scalar arithmetic, so most of it is one to one.

mod lookup;
mod memory;

use std::sync::Arc;

use base::machine::TRUE;
use base::source::Failure;
use base::trace::{Context, Origin, PassInfo};
use cranelift_entity::SecondaryMap;
use nir::{AluOp, Op, Shader, Src, Value};
use rustc_hash::FxHashMap;

use crate::ir::{Block, Inst, Phase, Program};
use crate::isa::{MAX_NUMBER, Opcode, Operand, Operation, Register, negated};
use crate::machine::Machine;

pub const SELECT: PassInfo = PassInfo::required(
    "select",
    "Translates NIR to the machine's operations, and its ifs and loops to blocks and branches.",
);

struct Selector<'a> {
    shader: &'a Shader,
    context: &'a mut Context,
    program: Program,
    /// The lanes of each value. A register of NIR has its own lanes here, and an array its number.
    lanes: SecondaryMap<Value, [Operand; 4]>,
    /// The constants that the current block has put in registers.
    constants: FxHashMap<u32, Register>,
    /// The number of local arrays so far.
    arrays: u32,
    /// For each open `if`, the label that its next part gets.
    ifs: Vec<u32>,
    /// For each open loop, the labels of its start and of what follows it.
    loops: Vec<(u32, u32)>,
    /// The origin of the NIR instruction that is being translated.
    origin: Origin,
}

pub fn select(
    machine: Machine,
    shader: &Shader,
    context: &mut Context,
) -> Result<Program, Failure> {
    let program = Program {
        machine,
        interface: Arc::new(shader.interface.clone()),
        layout: Arc::new(memory::layout(shader)),
        blocks: vec![Block::default()],
        phase: Phase::Selected,
        registers: 0,
        labels: 1,
    };
    let mut selector = Selector {
        shader,
        origin: context.origins.synthetic(),
        context,
        program,
        lanes: SecondaryMap::with_default([Operand::ZERO; 4]),
        constants: FxHashMap::default(),
        arrays: 0,
        ifs: Vec::new(),
        loops: Vec::new(),
    };
    for (value, inst) in shader.iter() {
        selector.origin = inst.origin;
        selector.translate(value, inst)?;
    }
    Ok(selector.program)
}

impl Selector<'_> {
    fn translate(&mut self, value: Value, inst: &nir::Inst) -> Result<(), Failure> {
        match inst.op {
            Op::Undef => {}
            Op::Const(bits) => self.lanes[value] = bits.map(Operand::Constant),
            Op::Alu(AluOp::Mov) => {
                self.define(value, |it, lane| it.operand(inst.srcs[0].lane(lane)))
            }
            Op::Alu(op) if op.is_vec() => {
                self.define(value, |it, lane| it.operand(inst.srcs[usize::from(lane)]));
            }
            Op::Alu(op) if Opcode::Alu(op).position().is_some() => {
                self.arithmetic(value, op, &inst.srcs)
            }
            Op::Derivative(axis) => self.define(value, |it, lane| {
                it.compute(Opcode::Derivative(axis), &[it.operand(inst.srcs[0].lane(lane))])
            }),
            Op::Tex(tex) => {
                self.check_number(tex.sampler, "sampler", "samplers")?;
                self.lookup(value, tex, &inst.srcs);
            }
            Op::Terminate => self.emit(Opcode::Discard, None, &[Operand::Constant(TRUE)]),
            Op::TerminateIf => self.emit(Opcode::Discard, None, &[self.operand(inst.srcs[0])]),
            op if op.is_control() && op != Op::Return => self.control(inst),
            _ => return self.access(value, inst),
        }
        Ok(())
    }

    /// Refuses an array, a buffer or a sampler whose number does not fit an operation's field.
    fn check_number(&self, number: u32, noun: &str, plural: &str) -> Result<(), Failure> {
        if number <= MAX_NUMBER {
            return Ok(());
        }
        let message = format!("this {noun} is over the limit of {} {plural}", MAX_NUMBER + 1);
        Err(self.context.error(self.origin, message).over_limit().into())
    }

    fn operand(&self, src: Src) -> Operand {
        self.lanes[src.value][usize::from(src.swizzle.lane(0))]
    }

    fn define(&mut self, value: Value, mut lane_of: impl FnMut(&mut Self, u8) -> Operand) {
        for lane in 0..self.shader[value].width {
            self.lanes[value][usize::from(lane)] = lane_of(self, lane);
        }
    }

    /// The operation and the sources that compute a scalar, if it is arithmetic.
    fn producer(&self, src: Src) -> Option<(AluOp, &[Src])> {
        let inst = &self.shader[self.shader.chase(src, 0).value];
        Some((inst.alu_op()?, &inst.srcs))
    }

    fn arithmetic(&mut self, value: Value, op: AluOp, srcs: &[Src]) {
        // NIR writes a difference as a sum with a negation.
        let as_difference =
            [(0, 1), (1, 0)].into_iter().filter(|_| op == AluOp::Fadd).find_map(|(a, b)| {
                let (AluOp::Fneg, &[subtrahend]) = self.producer(srcs[b])? else { return None };
                Some((AluOp::Fsub, vec![srcs[a], subtrahend]))
            });
        let (op, srcs) = as_difference.unwrap_or_else(|| (op, srcs.to_vec()));
        let operands: Vec<_> = srcs.into_iter().map(|src| self.operand(src)).collect();
        self.lanes[value][0] = self.compute(Opcode::Alu(op), &operands);
    }

    fn compute(&mut self, opcode: Opcode, operands: &[Operand]) -> Operand {
        let dest = self.program.new_register();
        self.emit(opcode, Some(dest), operands);
        Operand::Register(dest)
    }

    fn emit(&mut self, opcode: Opcode, dest: Option<Register>, operands: &[Operand]) {
        let mut operation = Operation::new(opcode, dest, operands);
        while let Some(position) = operation.excess_constant()
            && let constant @ Operand::Constant(bits) = operation.sources[position]
        {
            if !self.constants.contains_key(&bits) {
                let register = self.program.new_register();
                self.emit(Opcode::Alu(AluOp::Mov), Some(register), &[constant]);
                self.constants.insert(bits, register);
            }
            operation.sources[position] = Operand::Register(self.constants[&bits]);
        }
        let inst = Inst::new(operation, self.context.origins.made_from(self.origin));
        self.program.blocks.last_mut().expect("there is a block from the start").insts.push(inst);
        if opcode.target().is_some() {
            let label = self.program.new_label();
            self.start_block(label);
        }
    }

    fn start_block(&mut self, label: u32) {
        self.constants.clear();
        self.program.blocks.push(Block { label, ..Block::default() });
    }

    fn control(&mut self, inst: &nir::Inst) {
        let (fresh, nesting) = (self.program.new_label(), "NIR is well nested");
        match inst.op {
            Op::If => {
                self.ifs.push(fresh);
                self.branch_unless(inst.srcs[0], fresh);
            }
            Op::Else => {
                let second_arm = std::mem::replace(self.ifs.last_mut().expect(nesting), fresh);
                self.emit(Opcode::Jump(fresh), None, &[]);
                self.start_block(second_arm);
            }
            Op::EndIf => {
                let join = self.ifs.pop().expect(nesting);
                self.start_block(join);
            }
            Op::Loop => {
                self.loops.push((fresh, self.program.new_label()));
                self.start_block(fresh);
            }
            op => {
                let &(start, exit) = self.loops.last().expect(nesting);
                self.emit(Opcode::Jump(if op == Op::Break { exit } else { start }), None, &[]);
                if op == Op::EndLoop {
                    self.loops.pop();
                    self.start_block(exit);
                }
            }
        }
    }

    /// A branch can compare integers itself, which saves an operation and its latency.
    fn branch_unless(&mut self, condition: Src, target: u32) {
        let (comparison, operands) = match self.producer(condition) {
            Some((AluOp::Inot, &[inner])) => (AluOp::Ine, [self.operand(inner), Operand::ZERO]),
            Some((op, &[a, b])) if let Some(opposite) = negated(op) => {
                (opposite, [a, b].map(|it| self.operand(it)))
            }
            _ => (AluOp::Ieq, [self.operand(condition), Operand::ZERO]),
        };
        self.emit(Opcode::Branch(comparison, target), None, &operands);
    }
}

//! Describes the IR from before spilling, and the machine words, to the proof.
//!
//! Both are lists of words, so one description serves. It ignores latencies, which legal words
//! cannot notice.

use backend::proof::{self, Builder, Exit, Laws, Operator, Proof, Site, Term, Unproved};
use base::machine::{Scalar, Storage, StorageKind};
use nir::AluOp;

use crate::ir::Program;
use crate::isa::{
    Address, Binary, Opcode, Operand, Operation, Space, Word, basic_blocks, violations,
};
use crate::machine::Machine;
use crate::regalloc::SPILL;

const WHOLE: u8 = Builder::WHOLE;
const CONDITION: Storage = Storage::named(StorageKind::Pipeline(0), "the branch's condition");
/// The second operand if the first is not zero, and else the third.
const IF: Operator = Operator::new("if").with_laws(Laws::Lazy);

pub fn prove(source: Option<&Program>, dwords: &[u32]) -> Proof {
    proof::prove(SPILL.name, Scalar::Int, |builder| {
        let source = source.ok_or(Unproved::NoIr)?;
        let Binary { machine, words } =
            Binary::decode(dwords).map_err(|_| Unproved::Undecodable)?;
        proof::require_legal(violations(&machine, &words))?;
        if machine != source.machine {
            return Err(Unproved::Differs("the words are for another machine".to_owned()));
        }
        let mut describer = Describer { builder };
        describer.program(&source.timing(), &source.words())?;
        describer.builder.begin_machine_code();
        describer.program(&machine, &words)
    })
}

/// Joins the parameters of an operation into the immediate of its operator.
fn pack(parameters: [u32; 4]) -> u128 {
    parameters.into_iter().fold(0, |all, it| all << 32 | u128::from(it))
}

struct Describer<'a> {
    builder: &'a mut Builder,
}

impl Describer<'_> {
    fn program(&mut self, machine: &Machine, words: &[Word]) -> Result<(), Unproved> {
        for block in basic_blocks(words, machine.branch_delay) {
            let mut exit = Exit::Jump(block.end);
            for at in block.clone() {
                let site =
                    |slot| Site { noun: "word", number: at as u32, unit: machine.slot_name(slot) };
                // All operations read before any writes, and so their values are held in between.
                let mut held = Vec::new();
                for issued in &words[at] {
                    self.builder.site = site(issued.slot);
                    let (operation, slot) = (&issued.operation, u32::from(issued.slot));
                    let terms = [
                        self.value(operation)?,
                        self.operand(operation.sources[0]),
                        self.guard(operation),
                    ];
                    held.push(std::array::from_fn(|lane| {
                        let latch = Storage::numbered(StorageKind::Pipeline(0), "slot", slot);
                        if words[at].len() == 1 {
                            terms[lane]
                        } else {
                            self.builder.hold(latch, lane as u8, terms[lane])
                        }
                    }));
                }
                for (issued, terms) in words[at].iter().zip(held) {
                    self.builder.site = site(issued.slot);
                    exit = self.commit(&issued.operation, terms, block.end)?.unwrap_or(exit);
                }
            }
            self.builder.end_block(block.start, exit)?;
        }
        self.builder.end_block(words.len(), Exit::Stop)
    }

    fn operand(&mut self, operand: Operand) -> Term {
        match operand {
            Operand::Constant(bits) => self.builder.constant(bits),
            Operand::Register(register) => self.builder.read(register.storage(), WHOLE),
        }
    }

    fn guard(&mut self, operation: &Operation) -> Term {
        self.operand(operation.guard.map_or(Operand::ZERO, |it| Operand::Register(it.register)))
    }

    /// `new` if the operation's guard, which has the value `guard`, lets it run, and else `old`.
    fn guarded(&mut self, operation: &Operation, guard: Term, [new, old]: [Term; 2]) -> Term {
        match operation.guard {
            None => new,
            Some(it) if it.sense => self.builder.apply(IF, &[guard, new, old]),
            Some(_) => self.builder.apply(IF, &[guard, old, new]),
        }
    }

    fn unsupported(&self, what: &'static str) -> Unproved {
        Unproved::Unsupported(self.builder.site, what)
    }

    /// The cell that an access reaches. A lane of an array is one cell, which holds all its elements.
    fn cell(&self, operation: &Operation, address: Address) -> Result<Storage, Unproved> {
        match (address.space, operation.sources[0], u32::try_from(address.offset)) {
            (Space::Array(number), ..) => Ok(address.space.storage(number)),
            (space, Operand::ZERO, Ok(vector)) => Ok(space.storage(vector)),
            _ => Err(self.unsupported("an index outside every array")),
        }
    }

    fn offset(&mut self, value: Term, constant: u32) -> Term {
        let constant = self.builder.constant(constant);
        self.builder.apply(Operator::OFFSET, &[value, constant])
    }

    /// The operation's result, the value that it stores, or its condition.
    fn value(&mut self, operation: &Operation) -> Result<Term, Unproved> {
        let sources @ [a, b, _] = operation.sources.map(|it| self.operand(it));
        let (opcode, mut operands) =
            (operation.opcode, sources[..operation.opcode.operands()].to_vec());
        let mut operator = Operator::new(opcode.mnemonic());
        match opcode {
            Opcode::Alu(AluOp::Mov) | Opcode::Discard => return Ok(a),
            Opcode::Store(_) => return Ok(b),
            Opcode::Alu(AluOp::Bcsel) => operator = IF,
            Opcode::Alu(AluOp::Iadd) => operator = Operator::OFFSET,
            Opcode::Load(Address { space, offset, lane }) if space.is_constant() => {
                operator = operator.with(pack([
                    space.code() as u32,
                    space.number().unwrap_or(0),
                    offset as u32,
                    lane.into(),
                ]));
            }
            Opcode::Load(Address { space: Space::Output, .. }) => {
                return Err(self.unsupported("a load from an output"));
            }
            Opcode::Load(address) => {
                let cell = self.cell(operation, address)?;
                let contents = self.builder.read(cell, address.lane);
                if !matches!(address.space, Space::Array(_)) {
                    return Ok(contents);
                }
                (operator, operands) =
                    (Operator::LOAD, vec![contents, self.offset(a, address.offset as u32)]);
            }
            Opcode::Lookup(it) => {
                operands.extend(
                    (0..it.more)
                        .map(|index| self.builder.read(Space::Arguments.storage(index.into()), 0)),
                );
                operator = operator.with(pack([0, it.sampler, it.channel.into(), it.options()]));
            }
            Opcode::Alu(_) | Opcode::Derivative(_) | Opcode::Jump(_) | Opcode::Branch(..) => {}
        }
        let value = self.builder.apply(operator, &operands);
        if opcode.reads_quad() {
            self.builder.reads_quad(value);
        }
        Ok(value)
    }

    /// Makes the operation's changes. Returns the block's exit if it is a branch.
    fn commit(
        &mut self,
        operation: &Operation,
        [value, index, guard]: [Term; 3],
        next: usize,
    ) -> Result<Option<Exit>, Unproved> {
        let assign = |this: &mut Self, storage, lane| {
            let old = this.builder.read(storage, lane);
            let new = this.guarded(operation, guard, [value, old]);
            this.builder.write(storage, lane, new);
        };
        match (operation.opcode, operation.dest) {
            (_, Some(dest)) => assign(self, dest.storage(), WHOLE),
            (Opcode::Store(address @ Address { space: Space::Array(_), .. }), _) => {
                let cell = self.cell(operation, address)?;
                let memory = self.builder.read(cell, address.lane);
                let index = self.offset(index, address.offset as u32);
                let [on, off] = [1, 0].map(|it| self.builder.constant(it));
                let happens = self.guarded(operation, guard, [on, off]);
                let changed = self.builder.apply(Operator::STORE, &[memory, index, value, happens]);
                self.builder.write(cell, address.lane, changed);
            }
            (Opcode::Store(address), _) => {
                assign(self, self.cell(operation, address)?, address.lane)
            }
            (Opcode::Jump(target), _) if operation.guard.is_none() => {
                return Ok(Some(Exit::Jump(target as usize)));
            }
            (Opcode::Branch(_, target), _) if operation.guard.is_none() => {
                let condition = self.builder.hold(CONDITION, WHOLE, value);
                return Ok(Some(Exit::Branch(condition, [target as usize, next])));
            }
            (Opcode::Discard, _) => {
                let never = self.builder.constant(0);
                let condition = self.guarded(operation, guard, [value, never]);
                self.builder.discard_if(condition);
            }
            _ => return Err(self.unsupported("a branch with a guard")),
        }
        Ok(None)
    }
}

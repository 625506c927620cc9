//! Instruction selection: NIR, out of SSA and all in floats, to ppir.
//!
//! Swizzles, vector constructors, negations, constants and uniforms emit nothing. Each lane of such
//! a value is kept as a [`Term`] until an operation needs it as an operand.

mod arithmetic;
mod memory;
mod operands;
mod texture;

use base::machine::{Scalar, UniformWord};
use base::source::Failure;
use base::trace::{Context, Origin};
use cranelift_entity::{EntityRef, SecondaryMap};
use nir::{Inst, Shader, Src, Value};
use rustc_hash::FxHashMap;

use self::operands::{Input, Term, Terms};
use crate::ir::{Block, BlockId, Node, NodeId, Op, Operand, Program, Reg, Target};
use crate::isa::Condition;

struct Lowering<'a> {
    shader: &'a Shader,
    context: &'a mut Context,
    program: Program,
    /// The NIR instruction that is being lowered.
    inst: &'a Inst,
    terms: SecondaryMap<Value, Terms>,
    /// For each `DeclReg`, its register, or its first stack slot if it is an array.
    variables: SecondaryMap<Value, u32>,
    uniform_numbers: FxHashMap<UniformWord, u32>,
    /// The first row of each uniform array that is indexed, by buffer, range of slots and type.
    uniform_arrays: FxHashMap<(u32, u32, u32, Scalar), u32>,
    /// The nodes that load varyings in the current block.
    loaded: Vec<(Input, NodeId)>,
    /// The vectors that the current block has gathered into one register.
    gathered: FxHashMap<Terms, Reg>,
    /// The block in which arithmetic computes each register. Such a result can be coalesced into
    /// any lanes.
    computed_in: SecondaryMap<Reg, Option<BlockId>>,
    /// For each open `if`, the branch whose target will be the end of the current arm.
    open_ifs: Vec<NodeId>,
    /// For each open loop, its first block and its breaks.
    open_loops: Vec<(BlockId, Vec<NodeId>)>,
    conditional_discard: Option<Origin>,
}

pub fn select(shader: &Shader, context: &mut Context) -> Result<Program, Failure> {
    let mut program = Program::new(shader.interface.clone());
    program.blocks.push(Block::default());
    if let Some((_, inst)) = shader.iter().next() {
        let mut lowering = Lowering {
            shader,
            context,
            program,
            inst,
            terms: SecondaryMap::new(),
            variables: SecondaryMap::new(),
            uniform_numbers: FxHashMap::default(),
            uniform_arrays: FxHashMap::default(),
            loaded: Vec::new(),
            gathered: FxHashMap::default(),
            computed_in: SecondaryMap::new(),
            open_ifs: Vec::new(),
            open_loops: Vec::new(),
            conditional_discard: None,
        };
        lowering.body()?;
        program = lowering.program;
    }
    program.blocks.values_mut().next_back().expect("the entry block").stops = true;
    Ok(program)
}

/// The mask of the first `width` lanes.
fn first_lanes(width: u8) -> u8 {
    (1 << width) - 1
}

impl Lowering<'_> {
    fn body(&mut self) -> Result<(), Failure> {
        self.bind_inputs();
        self.bind_fixed_uniforms();
        self.terms.resize(self.shader.insts.len());
        for (value, inst) in self.shader.iter() {
            self.inst = inst;
            self.terms[value] = self.instruction(value)?;
        }
        if let Some(origin) = self.conditional_discard {
            self.stop();
            self.push(Node::new(Op::Discard, Target::None, 1, [], origin));
        }
        Ok(())
    }

    fn instruction(&mut self, value: Value) -> Result<Terms, Failure> {
        let inst = self.inst;
        match inst.op {
            nir::Op::Alu(op) => return self.arithmetic(op),
            nir::Op::Derivative(axis) => return Ok(self.derivative(axis)),
            nir::Op::Const(bits) => return Ok(bits.map(|it| Term::constant(f32::from_bits(it)))),
            nir::Op::Tex(tex) => return self.texture(tex),
            nir::Op::LoadInput(io) => return self.load_input(io),
            nir::Op::LoadSystemValue(which) => return self.load_system_value(which),
            nir::Op::LoadUniform { base, range, component, stored } => {
                return Ok(self.load_uniform(
                    0,
                    base..base + range,
                    inst.srcs[0],
                    component,
                    stored,
                ));
            }
            nir::Op::LoadUbo { component, stored, .. } => {
                return self.load_block(component, stored);
            }
            nir::Op::LoadReg { base } => return Ok(self.load_variable(base)),
            nir::Op::DeclReg { elements, .. } => self.declare_variable(value, elements),
            nir::Op::StoreReg { base, mask } => self.store_variable(base, mask),
            nir::Op::StoreOutput { io, mask } => self.store_output(io, mask)?,
            // Derefs are dead by now, but stay if dead code is not removed.
            nir::Op::DerefVar(_) | nir::Op::DerefArray(_) | nir::Op::DerefStruct { .. } => {}
            nir::Op::Undef => {}
            _ => self.control()?,
        }
        Ok(Terms::default())
    }

    fn control(&mut self) -> Result<(), Failure> {
        let unmatched = || Failure::internal("control flow does not nest");
        match self.inst.op {
            nir::Op::If => {
                let operands = self.test(self.inst.srcs[0]);
                let branch = self.branch(Condition::EQUAL, operands);
                self.open_ifs.push(branch);
            }
            nir::Op::Else => {
                let skip = self.branch(Condition::ALWAYS, []);
                let branch = self.open_ifs.pop().ok_or_else(unmatched)?;
                self.set_target(branch, self.block());
                self.open_ifs.push(skip);
            }
            nir::Op::EndIf => {
                let (skip, join) = (self.open_ifs.pop().ok_or_else(unmatched)?, self.start_block());
                self.set_target(skip, join);
            }
            nir::Op::Loop => {
                let first = self.start_block();
                self.open_loops.push((first, Vec::new()));
            }
            nir::Op::Break => {
                let jump = self.branch(Condition::ALWAYS, []);
                self.open_loops.last_mut().ok_or_else(unmatched)?.1.push(jump);
            }
            nir::Op::Continue => {
                let jump = self.branch(Condition::ALWAYS, []);
                self.set_target(jump, self.open_loops.last().ok_or_else(unmatched)?.0);
            }
            nir::Op::EndLoop => {
                let jump = self.branch(Condition::ALWAYS, []);
                let (first, breaks) = self.open_loops.pop().ok_or_else(unmatched)?;
                self.set_target(jump, first);
                breaks.into_iter().for_each(|jump| self.set_target(jump, self.block()));
            }
            nir::Op::Terminate => {
                self.emit(Op::Discard, Target::None, 1, []);
                self.stop();
            }
            nir::Op::TerminateIf => {
                let operands = self.test(self.inst.srcs[0]);
                self.emit(Op::DiscardIf(Condition::NOT_EQUAL), Target::None, 1, operands);
                self.conditional_discard = Some(self.inst.origin);
            }
            other => return Err(Failure::internal(format!("{other:?} was not lowered"))),
        }
        Ok(())
    }

    /// The operands that compare a boolean with false.
    fn test(&mut self, condition: Src) -> [Operand; 2] {
        [self.scalar(self.read(condition)[0]), self.scalar(Term::constant(0.0))]
    }

    /// Ends the block with a branch whose target is set later.
    fn branch(
        &mut self,
        condition: Condition,
        operands: impl IntoIterator<Item = Operand>,
    ) -> NodeId {
        let node =
            self.emit(Op::Branch { condition, target: self.block() }, Target::None, 1, operands);
        self.start_block();
        node
    }

    fn set_target(&mut self, branch: NodeId, block: BlockId) {
        if let Op::Branch { target, .. } = &mut self.program.nodes[branch].op {
            *target = block;
        }
    }

    fn stop(&mut self) {
        let block = self.block();
        self.program.blocks[block].stops = true;
        self.start_block();
    }

    fn block(&self) -> BlockId {
        BlockId::new(self.program.blocks.len() - 1)
    }

    fn start_block(&mut self) -> BlockId {
        self.loaded.clear();
        self.gathered = FxHashMap::default();
        self.program.blocks.push(Block::default())
    }

    fn push(&mut self, node: Node) -> NodeId {
        let (block, id) = (self.block(), self.program.add(node, &mut self.context.origins));
        self.program.blocks[block].nodes.push(id);
        id
    }

    fn emit(
        &mut self,
        op: Op,
        target: Target,
        mask: u8,
        operands: impl IntoIterator<Item = Operand>,
    ) -> NodeId {
        let node = Node::new(op, target, mask, operands, self.inst.origin);
        self.push(Node { exact: self.inst.exact, ..node })
    }

    /// An error at the current instruction's source text, for something that the chip cannot do.
    fn lacks(&self, what: &str, instead: &str) -> Failure {
        let message = format!("the Mali-400 pixel processor has no {what}");
        self.context.error(self.inst.origin, message).with_help(instead).into()
    }

    fn check_limit(&mut self, limit: crate::isa::Limit, needed: u32) {
        limit.check(needed, self.inst.origin, self.context);
    }
}

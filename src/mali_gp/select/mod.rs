//! Translates NIR, with floats only and no phis, to gpir.

mod arithmetic;
mod storage;

use base::source::{Diagnostic, Failure};
use base::trace::{Context, Origin, PassInfo};
use cranelift_entity::SecondaryMap;
use nir::{Inst, Shader, Src, Value};

use self::storage::Storage;
use crate::ir::{Block, NodeId, Op, Operand, Program};

pub const INFO: PassInfo = PassInfo::required(
    "gp_lower",
    "Translates NIR to gpir: one node for each scalar operation, in basic blocks.",
);

pub fn select(shader: &Shader, context: &mut Context) -> Result<Program, Failure> {
    let mut program = Program::new(shader.interface.clone());
    let storage = Storage::lay_out(shader, &mut program, context)?;
    let origin = context.origins.synthetic();
    let mut lowering = Lowering {
        shader,
        context,
        program,
        storage,
        lanes: SecondaryMap::with_capacity(shader.insts.len()),
        regions: Vec::new(),
        origin,
        exact: false,
    };
    for (value, inst) in shader.iter() {
        (lowering.origin, lowering.exact) = (inst.origin, inst.exact);
        lowering.instruction(value, inst)?;
    }
    Ok(lowering.program)
}

/// An `if` or a loop that is open.
struct Region {
    /// The first block, if it is a loop.
    header: Option<usize>,
    /// Branches and jumps to the block that follows the current arm, or the loop.
    exits: Vec<NodeId>,
}

struct Lowering<'a> {
    shader: &'a Shader,
    context: &'a mut Context,
    program: Program,
    storage: Storage,
    lanes: SecondaryMap<Value, [Option<Operand>; 4]>,
    regions: Vec<Region>,
    /// The origin and exactness of the NIR instruction that is being translated.
    origin: Origin,
    exact: bool,
}

impl Lowering<'_> {
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<(), Failure> {
        match inst.op {
            op if op.is_control() => self.control(inst),
            nir::Op::DeclReg { lanes, elements } => self.declare(value, lanes, elements)?,
            nir::Op::StoreReg { base, mask } => self.store_register(inst, base, mask),
            nir::Op::StoreOutput { io, mask } => self.store_output(inst, io, mask),
            // These are made where they are read, so that unused lanes cost nothing.
            nir::Op::Const(_) | nir::Op::Undef => {}
            nir::Op::Alu(op) => {
                for lane in 0..inst.width {
                    self.lanes[value][usize::from(lane)] = Some(self.alu(op, &inst.srcs, lane)?);
                }
            }
            _ => self.lanes[value] = self.load(inst)?,
        }
        Ok(())
    }

    fn operand(&mut self, src: Src, index: u8) -> Operand {
        let lane = usize::from(src.swizzle.lane(index));
        self.lanes[src.value][lane].unwrap_or_else(|| {
            let inst = &self.shader[src.value];
            let bits = if let nir::Op::Const(bits) = inst.op { bits[lane] } else { 0 };
            self.program.invariant(Op::Const(bits), || self.context.origins.made_from(inst.origin))
        })
    }

    fn invariant(&mut self, op: Op) -> Operand {
        self.program.invariant(op, || self.context.origins.made_from(self.origin))
    }

    fn constant(&mut self, value: f32) -> Operand {
        self.invariant(Op::Const(value.to_bits()))
    }

    fn emit(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let node = self.program.add(op, operands, self.context.origins.made_from(self.origin));
        self.program[node].exact = self.exact;
        let current = self.program.blocks.len() - 1;
        self.program.blocks[current].nodes.push(node);
        node.into()
    }

    fn unsupported(&self, what: &str, help: &str) -> Failure {
        let message = format!("the Mali-400 geometry processor has no {what}");
        Diagnostic::with_help(self.context.error(self.origin, message), help).into()
    }

    /// Starts a block, to which the `arriving` branches and jumps go.
    fn start_block(&mut self, arriving: &[NodeId]) -> usize {
        let block = self.program.blocks.len();
        self.program.blocks.push(Block { depth: self.regions.len() as u32, ..Block::default() });
        for &node in arriving {
            if let Op::Branch(target) | Op::Jump(target) = &mut self.program[node].op {
                *target = block;
            }
        }
        block
    }

    fn control(&mut self, inst: &Inst) {
        // A forward jump gets its target when that block starts.
        const LATER: usize = 0;
        let innermost_loop = self.regions.iter().rposition(|region| region.header.is_some());
        let mut arriving = Vec::new();
        match (inst.op, innermost_loop) {
            (nir::Op::If, _) => {
                let condition = self.operand(inst.srcs[0], 0);
                let skip = self.emit(Op::Not, &[condition]);
                let exits = vec![self.emit(Op::Branch(LATER), &[skip]).node];
                self.regions.push(Region { header: None, exits });
            }
            (nir::Op::Else, _) => {
                let exits = vec![self.emit(Op::Jump(LATER), &[]).node];
                arriving = self.close_region();
                self.regions.push(Region { header: None, exits });
            }
            (nir::Op::Loop, _) => {
                let header = Some(self.program.blocks.len());
                self.regions.push(Region { header, exits: Vec::new() });
                self.program.loops += 1;
            }
            (nir::Op::Break, Some(region)) => {
                let jump = self.emit(Op::Jump(LATER), &[]).node;
                self.regions[region].exits.push(jump);
            }
            (nir::Op::Continue | nir::Op::EndLoop, Some(region)) => {
                self.emit(
                    Op::Jump(self.regions[region].header.expect("the region is a loop")),
                    &[],
                );
                if inst.op == nir::Op::EndLoop {
                    arriving = self.close_region();
                }
            }
            _ => arriving = self.close_region(),
        }
        self.start_block(&arriving);
    }

    fn close_region(&mut self) -> Vec<NodeId> {
        self.regions.pop().expect("control flow nests in valid NIR").exits
    }
}

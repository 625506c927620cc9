//! Constant evaluation. It builds an operation's NIR in a scratch shader, and evaluates that with
//! NIR's table of operations.

use std::sync::Arc;

use base::machine::{Interface, NumberModel, Vec4};
use base::source::Stage;
use base::trace::{Origin, Origins};
use cranelift_entity::EntityRef;
use nir::{Builder, Op, Shader, Src};
use smallvec::SmallVec;

use super::{Operand, Operation};
use crate::types::Type;

pub type Scalars = SmallVec<[u32; 16]>;

pub struct Folder {
    shader: Shader,
    origins: Origins,
    origin: Origin,
    values: Vec<Vec4>,
}

impl Folder {
    pub fn new() -> Self {
        let mut origins = Origins::default();
        let shader = Shader::new(Interface::new(Stage::Vertex, Arc::default()));
        Self { shader, origin: origins.synthetic(), origins, values: Vec::new() }
    }

    pub fn fold(
        &mut self,
        operation: Operation,
        operands: &[(&Type, &[u32])],
        result: &Type,
    ) -> Scalars {
        if let Operation::Function(function) = operation
            && let Some(exact) = function.exact
        {
            let (first, last) = (operands[0].1, operands[operands.len() - 1].1);
            let float = |bits: &u32| f64::from(f32::from_bits(*bits));
            let lanes = first.iter().zip(last).map(|(a, b)| exact(float(a), float(b)) as f32);
            return lanes.map(|lane| NumberModel::F32.round(lane).to_bits()).collect();
        }
        self.shader.insts.clear();
        let mut builder = Builder::new(&mut self.shader, &mut self.origins, self.origin);
        let operands: SmallVec<[Operand; 4]> = operands
            .iter()
            .map(|&(ty, scalars)| Operand::new(ty, super::constant(&mut builder, ty, scalars)))
            .collect();
        let vectors = operation.emit(&mut builder, &operands, result);
        self.run();
        let lanes = |&src: &Src| self.read(src).into_iter().take(src.width().into());
        vectors
            .iter()
            .flat_map(lanes)
            .map(|lane| lane.expect("constant operands give no poison in fp32"))
            .collect()
    }

    fn run(&mut self) {
        self.values.clear();
        for inst in self.shader.insts.values() {
            let value = match inst.op {
                Op::Const(bits) => bits.map(Some),
                Op::Alu(op) => {
                    let sources: SmallVec<[Vec4; 4]> =
                        inst.srcs.iter().map(|&src| self.read(src)).collect();
                    op.evaluate(&sources, inst.width, NumberModel::F32)
                }
                // The only other instruction is a derivative, which is zero for a constant.
                _ => [Some(0); 4],
            };
            self.values.push(value);
        }
    }

    fn read(&self, src: Src) -> Vec4 {
        let value = self.values[src.value.index()];
        [0, 1, 2, 3].map(|index| value[usize::from(src.swizzle.lane(index))])
    }
}

//! NIR as the pass runner sees it.

use std::sync::{Arc, OnceLock};

use base::machine::{Datum, Executor, NumberModel};
use base::trace::{InvalidIr, Ir, Level, Snapshot};
use cranelift_entity::PrimaryMap;
use view::Listing;

use super::interpret::Interpreter;
use super::{Inst, Op, Shader, print, validate};

impl Snapshot for Shader {
    fn level(&self) -> Level {
        Level::Nir
    }

    fn listing(&self) -> Listing {
        print::listing(self)
    }

    fn size(&self) -> usize {
        self.all_values().filter(|&value| !self[value].op.closes_region()).count()
    }

    fn executor(&self, model: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(Interpreter::new(self, model))
    }

    fn constants(&self) -> Vec<f64> {
        let mut constants = Vec::new();
        for inst in self.all_values().map(|value| &self[value]) {
            if let Op::Const(bits) = inst.op {
                let datum = Datum::vector(bits.map(Some), inst.width, inst.scalar);
                constants.extend(bits[..inst.width.into()].iter().map(|&it| datum.number(it)));
            }
        }
        constants
    }
}

impl Ir for Shader {
    fn validate(&self) -> Result<(), InvalidIr> {
        validate::validate(self)
    }

    fn snapshot(&self) -> Arc<dyn Snapshot> {
        let shell = Shader {
            interface: self.interface.clone(),
            types: self.types.clone(),
            variables: self.variables.clone(),
            functions: self.functions.clone(),
            body: self.body.clone(),
            insts: PrimaryMap::new(),
            unroll_factors: Default::default(),
            ..*self
        };
        let mut live = Vec::with_capacity(self.body.len());
        self.all_values().for_each(|value| live.push(self[value].clone()));
        Arc::new(Packed { shell, live, size: self.size(), unpacked: OnceLock::new() })
    }
}

/// A snapshot that stores a shader without its dead instructions, which soon fill most of its
/// arena.
struct Packed {
    shell: Shader,
    /// The live instructions, in the order of [`Shader::all_values`].
    live: Vec<Inst>,
    size: usize,
    unpacked: OnceLock<Shader>,
}

impl Packed {
    fn shader(&self) -> &Shader {
        self.unpacked.get_or_init(|| {
            let mut shader = self.shell.clone();
            for (value, inst) in self.shell.all_values().zip(&self.live) {
                while !shader.insts.is_valid(value) {
                    shader.insts.push(Inst { op: Op::Undef, srcs: Default::default(), ..*inst });
                }
                shader[value] = inst.clone();
            }
            shader
        })
    }
}

impl Snapshot for Packed {
    fn level(&self) -> Level {
        Level::Nir
    }

    fn listing(&self) -> Listing {
        self.shader().listing()
    }

    fn size(&self) -> usize {
        self.size
    }

    fn executor(&self, model: NumberModel) -> Box<dyn Executor + '_> {
        self.shader().executor(model)
    }

    fn constants(&self) -> Vec<f64> {
        self.shader().constants()
    }
}

//! NIR as the pass runner sees it.

use slotscope_view::Listing;

use super::interpret::Interpreter;
use super::{Op, Shader, print, validate};
use crate::machine::{Executor, NumberModel};
use crate::trace::{Ir, Level, Snapshot};

impl Snapshot for Shader {
    fn level(&self) -> Level {
        Level::Nir
    }

    fn listing(&self) -> Listing {
        print::listing(self)
    }

    fn size(&self) -> usize {
        let functions = self.functions.values().flat_map(|function| &function.body);
        let closes = |op| matches!(op, Op::Else | Op::EndIf | Op::EndLoop);
        functions.chain(&self.body).filter(|&&value| !closes(self[value].op)).count()
    }

    fn executor(&self, model: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(Interpreter::new(self, model))
    }
}

impl Ir for Shader {
    fn validate(&self) -> Result<(), String> {
        validate::validate(self)
    }
}

//! The names by which the page shows a block's operations, such as `MUL glow#2`.

use backend::schedule::{OpId, OpMap};
use driver::Compilation;
use rustc_hash::FxHashMap;
use view::OriginId;

use super::prose::listed;
use crate::names::SourceNames;

/// No two are the same.
pub struct OpNames(OpMap<String>);

impl OpNames {
    /// Takes the opcode and the origin of each operation.
    pub fn new<'a>(
        compilation: &Compilation,
        names: &SourceNames,
        operations: impl Iterator<Item = (&'a str, OriginId)>,
    ) -> Self {
        // A text of IR has no names worth more than the operations' numbers.
        let label = |origin| compilation.program.as_ref().and(names.label(compilation, origin));
        let name = |(opcode, origin)| format!("{opcode} {}", label(origin).unwrap_or_default());
        let bare: Vec<String> = operations.map(name).collect();
        let (mut totals, mut seen) =
            (FxHashMap::<&str, u32>::default(), FxHashMap::<&str, u32>::default());
        bare.iter().for_each(|name| *totals.entry(name).or_default() += 1);
        let mut numbered = OpMap::new();
        for name in &bare {
            let number = seen.entry(name).and_modify(|it| *it += 1).or_insert(1);
            numbered.push(match totals[name.as_str()] {
                1 => name.trim_end().to_owned(),
                _ => format!("{name}#{number}"),
            });
        }
        Self(numbered)
    }

    pub fn plain(&self, op: OpId) -> &str {
        &self.0[op]
    }

    /// The name as a sentence has it, where it is set as code.
    pub fn of(&self, op: OpId) -> String {
        format!("`{}`", self.0[op])
    }

    pub fn list(&self, ops: &[OpId]) -> String {
        listed(ops.iter().map(|&op| self.of(op)))
    }
}

/// The source text of an origin, with its line.
pub fn source_text(
    compilation: &Compilation,
    names: &SourceNames,
    origin: OriginId,
) -> Option<String> {
    let (span, sources) = (names.span(origin)?, &compilation.sources);
    Some(format!("{}: {}", sources.line_name(span), sources.excerpt(span)))
}

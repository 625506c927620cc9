//! Writes our own compilation as a log in Mesa's form, which can be read back like any other.

use backend::log::{Printout, own_layout};
use base::source::Stage;
use base::trace::Level;

use super::format;
use crate::{Compilation, Target};

/// Returns `None` if the stage has no machine words. The compilation must have kept its records.
pub fn write(compilation: &Compilation, target: Target, stage: Stage) -> Option<String> {
    let (format, compiled) = (format(target, stage)?, compilation.stage(stage)?);
    if let Some(imported) = &compiled.imported {
        return Some(imported.trimmed(&compilation.sources));
    }
    let (code, records) = (compiled.code()?, compilation.records_of(stage).collect::<Vec<_>>());
    let nir = records.iter().rfind(|it| it.snapshot.level() == Level::Nir)?.snapshot.listing();
    let printout = Printout::new(code, &records, &nir, &compilation.origins);
    let layout =
        if printout.is_like_mesa { String::new() } else { own_layout::write(code.layout()) };
    Some(format!("{nir}\n{layout}{}", format.write(&printout)))
}

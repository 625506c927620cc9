//! GLSL IR as s-expressions.

use slotscope_view::Listing;

use super::ir::Module;
use crate::trace::{ListingWriter, Origins};

pub fn listing(_module: &Module, _origins: &mut Origins) -> Listing {
    ListingWriter::default().finish()
}

//! How the compiler explains itself: origins, the pass runner with its snapshots, listings, and
//! the decisions of schedulers and allocators.

mod align;
mod blocks;
mod context;
mod diff;
mod fault;
mod listing;
mod origin;
mod pass;
mod runner;

pub use align::align;
pub use blocks::Exit;
pub use context::{Context, Observer, Settings};
pub use diff::diff;
pub use fault::PlantedFault;
pub use listing::{Glossary, ListingWriter};
pub use origin::{Origin, Origins};
pub use pass::{InvalidIr, Ir, Level, Pass, PassInfo, PassResult, Snapshot, Step, pass_infos};
pub use runner::{PassRecord, Runner};
pub use view::Heuristic;

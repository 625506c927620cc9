//! The passes over ppir between selection and scheduling.

mod accesses;
mod branches;
mod coalesce;
mod conditions;
mod copies;
mod dead_lanes;
mod legalize;
mod modifiers;

pub use branches::SIMPLIFY_BRANCHES;
pub use coalesce::COALESCE;
pub use conditions::FUSE_CONDITIONS;
pub use copies::FORWARD_COPIES;
pub use dead_lanes::{REMOVE_DEAD_LANES, drop_unread_lanes};
pub use legalize::LEGALIZE;
pub use modifiers::FOLD_MODIFIERS;

//! The NIR passes that only this back end needs.

mod lower_tessellation;
mod narrow_indices;

pub use lower_tessellation::{LOWER_TESSELLATION, slot_of};
pub use narrow_indices::NARROW_INDICES;

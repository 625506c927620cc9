//! Drives the built command line, as a user would.

mod command_line;
mod compile;
mod corpus;
mod execute;
mod files;
mod hunt;
mod layering;
mod limits;
mod manual;
mod pasted;
mod picture;
mod promises;
mod shader_tests;
mod stats;
#[path = "../../src/test_support.rs"]
mod test_support;
mod untrusted;
mod workspace;

//! Drives the built command line, as a user would.

mod applications;
mod check;
mod compile;
mod corpus;
mod exactness;
mod execute;
mod files;
mod like_mesa;
mod limits;
mod manual;
mod pasted;
mod picture;
mod promises;
mod record;
mod shader_tests;
mod stats;
mod toolchain;
mod untrusted;
mod usage;
mod verdicts;
mod workspace;

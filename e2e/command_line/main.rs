//! Drives the built command line, as a user would.

mod advice;
mod applications;
mod assembler;
mod budgets;
mod check;
mod compile;
mod corpus;
mod driver_logs;
mod exactness;
mod execute;
#[cfg(unix)]
mod external;
mod features;
mod files;
mod grade;
mod includes;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod instruction_counts;
mod like_mesa;
mod limits;
mod loops;
mod machines;
mod manual;
#[cfg(unix)]
mod mesa;
mod pasted;
mod picture;
mod precision;
mod promises;
mod record;
mod shader_tests;
mod stats;
mod toolchain;
mod untrusted;
mod usage;
mod verdicts;
mod workspace;

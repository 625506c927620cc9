//! The `slotscope` command.

mod cli;

/// A compile makes many small, short-lived allocations, at which this is much the quicker.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}

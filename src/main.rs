fn main() -> std::process::ExitCode {
    slotscope::cli::main()
}

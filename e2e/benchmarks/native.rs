//! Times GLSL to machine code on one thread: `native TARGET FILE...`. `./x bench` runs it.
//! Prints each program that compiles with its best time in milliseconds, then the peak memory.

use std::time::Instant;

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 3;

fn best_milliseconds(target: &str, text: &str) -> Option<f64> {
    (0..ROUNDS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        slotscope::compile(target, &[("program.shader_test", text)]).ok()?;
        Some(best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

fn peak_kib() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
    line.split_whitespace().nth(1).map(str::to_owned)
}

fn main() -> std::io::Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let target = arguments.next().unwrap_or_default();
    for path in arguments {
        let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        if let Some(milliseconds) = best_milliseconds(&target, &text) {
            println!("{path}\t{milliseconds:.4}");
        }
    }
    if let Some(kib) = peak_kib() {
        println!("peak_kib\t{kib}");
    }
    Ok(())
}

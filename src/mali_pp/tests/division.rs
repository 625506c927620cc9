//! Integer division, for every pair of operands that fp16 holds exactly.
//!
//! All pairs take minutes, so they need `SLOTSCOPE_THOROUGH`. Otherwise the dividends are those on
//! either side of each multiple of the divisor, which is where a rounding would show.

use base::machine::{Environment, Group, Thread, fragment_result};
use base::trace::Settings;
use driver::Compilation;

use super::{code, compile_cleanly};

const LARGEST: i32 = 2048;

/// Divides a dividend and its negation by `divisor`. The colour holds the quotients and remainders.
fn compile_division(divisor: &str) -> Compilation {
    let source = format!(
        "#version 130\nin vec2 v; void main() {{
            ivec2 a = ivec2(v.x, -v.x); gl_FragColor = vec4(a / {divisor}, a % {divisor}); }}"
    );
    compile_cleanly(&source, Settings::default())
}

fn assert_exact(compilation: &Compilation, divisor: i32) {
    let (executor, environment) = (code(compilation).executor(), Environment::default());
    let mut invocation = executor.start(&environment);
    let is_thorough = testing::is_thorough();
    let is_boundary = |it: i32| it % divisor == 0 || (it + 1) % divisor == 0 || it == LARGEST;
    for dividend in (0..=LARGEST).filter(|&it| is_thorough || is_boundary(it)) {
        let mut group = Group { threads: vec![Thread::default()], ..Group::default() };
        for port in &executor.interface().inputs {
            let value = [dividend, divisor][usize::from(port.lane)] as f32;
            group.threads[0].inputs[port.location][usize::from(port.component)] =
                Some(value.to_bits());
        }
        invocation.restart(1);
        invocation.resume(&mut group).unwrap();
        let colour = group.threads[0].outputs[fragment_result::COLOR];
        let (quotient, remainder) = ((dividend / divisor) as f32, (dividend % divisor) as f32);
        assert_eq!(
            colour.map(|lane| f32::from_bits(lane.unwrap())),
            [quotient, -quotient, remainder, -remainder],
            "{dividend} / {divisor}"
        );
    }
}

fn divisors() -> impl Iterator<Item = i32> {
    (-LARGEST..=LARGEST).filter(|&it| it != 0)
}

#[test]
fn division_by_a_run_time_value_is_exact() {
    let compilation = compile_division("int(v.y)");
    divisors().for_each(|divisor| assert_exact(&compilation, divisor));
}

#[test]
fn division_by_a_literal_is_exact() {
    divisors()
        .for_each(|divisor| assert_exact(&compile_division(&format!("({divisor})")), divisor));
}

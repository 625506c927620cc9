//! Loops: the cycles that an iteration really takes, and their results for every small count.

use backend::proof::Proof;
use base::machine::{
    Environment, Executor, Group, NumberModel, State, Thread, Vec4, float_lane, fragment_result,
};
use base::trace::Settings;
use driver::Compilation;
use testing::code;

use super::{
    assert_agrees, compile, dice, five_slot, is_thorough, preset, random_machine, without,
};
use crate::Machine;

const UP: &str = "for (int i = 0; i < n; i++)";

/// Each is the head of a loop that has `n` iterations, and its body.
const LOOPS: [(&str, &str); 30] = [
    (UP, "s += (a * u[i].x + u[i].z) * u[i].y;"),
    (UP, "x[i] = x[i] + a;"),
    (UP, "y[i] = a * x[i] + y[i];"),
    (UP, "s += x[i];"),
    (UP, "s += x[i] * y[i];"),
    (UP, "y[i] = x[i];"),
    (UP, "s = s * a + x[i];"),
    (UP, "s = max(s, abs(x[i]));"),
    (UP, "x[i + 1] = x[i] * 0.5 + a;"),
    (UP, "x[i + 3] = x[i] * 0.5 + a;"),
    (UP, "x[i] = x[i + 2] - a;"),
    (UP, "y[i] = 0.25 * x[i] + 0.5 * x[i + 1] + 0.25 * x[i + 2];"),
    (UP, "{ float next = s + t; s = t * 0.25; t = next; }"),
    (UP, "{ y[i] = x[i] - t; t = x[i]; }"),
    (UP, "{ s += x[i]; y[i] = s; }"),
    (UP, "{ s += x[i]; t += x[i] * x[i]; }"),
    (UP, "if (x[i] > a) s += x[i];"),
    (UP, "if (x[i] > a) y[i] = x[i]; else y[i] = a * 2.0;"),
    (UP, "if (x[i] > s) { s = x[i]; k = i; }"),
    (UP, "k = k * 31 + i;"),
    (UP, "k ^= (k << 3) + int(x[i]);"),
    (UP, "y[i] = sqrt(abs(x[i])) / a;"),
    (UP, "s += dot(u[i].xyz, u[i + 1].yzw);"),
    (UP, "s += texture(image, vec2(a, float(i) * 0.125)).x * u[i].w;"),
    (UP, "y[int(x[i]) & 7] += 1.0;"),
    (UP, "{ float r = s * 0.6 - t * 0.8; t = s * 0.8 + t * 0.6; s = r; }"),
    ("for (int i = n - 1; i >= 0; i--)", "x[i + 1] = x[i];"),
    ("for (int i = n; i > 0; i--)", "s += x[i] * u[i].x;"),
    ("for (int i = 2; i <= 2 * n; i += 2)", "y[i] = x[i] * x[i + 1];"),
    ("for (uint i = 0u; i != uint(n); i++)", "y[i] = clamp(x[i] * a, 0.0, 1.0);"),
];

/// The arrays are filled and summed by straight-line code, so that the given loop is the only one.
fn shader(head: &str, body: &str, length: u32) -> String {
    let fill: String =
        (0..length).map(|i| format!("x[{i}] = u[{i}].x; y[{i}] = u[{i}].y;")).collect();
    let sum: String =
        (0..length).map(|i| format!("sum = sum * 0.75 + x[{i}] - y[{i}] * 1.5;")).collect();
    format!(
        "uniform int n; uniform float a; uniform vec4 u[{length}]; uniform sampler2D image;
        void main() {{ float x[{length}], y[{length}], s = a, t = 1.0, sum = 0.0; int k = 1;
            {fill} {head} {body} {sum} colour = vec4(s, t, k, sum); }}"
    )
}

/// The outputs of one pixel, and the cycles that it took. A texel is the sum of its coordinates.
fn run(executor: &dyn Executor, n: i32) -> (Vec4, u64) {
    let table = &executor.interface().uniforms;
    let mut environment = Environment::new(table);
    for (index, bits) in (0u32..).zip(&mut environment.buffers[0]) {
        *bits = ((index * index % 23) as f32 * 0.375 - 2.0).to_bits();
    }
    environment.set_scalar(
        0,
        table.uniforms.iter().find(|it| it.name == "n").unwrap().offset,
        n as u32,
    );
    let mut group =
        Group { threads: vec![Thread::default()], trace: Some(Box::default()), ..Group::default() };
    let mut invocation = executor.start(&environment);
    invocation.restart(1);
    invocation.resume(&mut group).unwrap();
    while let State::Sample { request, .. } = group.threads[0].state {
        let sum = request.coordinate.into_iter().flatten().map(f32::from_bits).sum();
        group.threads[0].state = State::Answered([float_lane(sum); 4]);
        invocation.resume(&mut group).unwrap();
    }
    (group.threads[0].outputs[fragment_result::DATA], group.trace.unwrap().cycles.unwrap_or(0))
}

/// The cycles of one more iteration. Whole kernels are added, so the same iterations are left over.
fn cycles_per_iteration(compilation: &Compilation, step: i32) -> f64 {
    let executor = code(compilation).executor();
    let kernel = code(compilation).loop_schedulers().first().and_then(|it| it.problem.kernel());
    let more = kernel.map_or(1, |it| it.1.copies as i32);
    let [short, long] = [32, 32 + more].map(|n| run(&*executor, n * step).1);
    (long - short) as f64 / f64::from(more)
}

fn notes(compilation: &Compilation) -> String {
    let lines = compilation.records.last().unwrap().snapshot.listing().lines.into_iter();
    lines.filter_map(|line| Some(line.text.trim().strip_prefix("; ")?.to_owned() + "\n")).collect()
}

fn lower_bound(compilation: &Compilation) -> f64 {
    code(compilation).loop_schedulers()[0].problem.bound().into()
}

fn assert_same_results(compilation: &Compilation, counts: impl IntoIterator<Item = i32>) {
    let (source, words) =
        (compilation.records[0].snapshot.executor(NumberModel::F32), code(compilation).executor());
    for n in counts {
        let expected = run(&*source, n).0;
        assert!(expected.iter().all(Option::is_some));
        assert_eq!(run(&*words, n).0, expected, "n = {n}\n{}", code(compilation).assembly());
    }
}

#[test]
fn every_count_gives_the_source_s_result_on_any_machine() {
    let mut pipelined = 0;
    for (index, (head, body)) in (0..).zip(LOOPS) {
        for machine in [five_slot(), random_machine(2 * index), random_machine(2 * index + 1)] {
            let compilation = compile(machine, &shader(head, body, 42), Settings::default());
            pipelined += usize::from(notes(&compilation).contains("Pipelined at"));
            assert_same_results(&compilation, 0..=20);
        }
    }
    assert!(pipelined > LOOPS.len(), "only {pipelined} were pipelined");
}

/// A statement whose reads and writes may depend on those of this or other iterations in any way.
fn random_statement(below: &mut impl FnMut(u32) -> u32, depth: u32) -> String {
    let mut place = || match (below(8), below(4)) {
        (0 | 1, _) => "s".to_owned(),
        (2, _) => "t".to_owned(),
        (3, offset) => format!("x[{offset}]"),
        (4, _) => "y[k & 7]".to_owned(),
        (5, offset) => format!("y[i + {offset}]"),
        (_, offset) => format!("x[i + {offset}]"),
    };
    let [a, b, c] = [place(), place(), place()];
    match below(if depth > 0 { 8 } else { 6 }) {
        0 => format!("{a} = {b};"),
        1 => format!("{a} = {b} * 0.5 + {c} * 0.25;"),
        2 => format!("{a} = sqrt(abs({b})) - a;"),
        3 => format!("{a} = {b} - float(i);"),
        4 => format!("k += int({a} > {b}) + i;"),
        5 => format!("{{ float w = {a}; {a} = {b}; {b} = w; }}"),
        kind => {
            let [first, second] = [(); 2].map(|()| random_statement(below, depth - 1));
            format!(
                "if ({a} > {b}) {{ {first} }} else {{ {} }}",
                if kind == 6 { &second } else { "" }
            )
        }
    }
}

#[test]
fn random_loops_give_the_source_s_result_with_any_passes_left_out() {
    let (loops, mut pipelined) = (if is_thorough() { 6000 } else { 150 }, 0);
    for seed in 0..loops {
        let mut below = dice(!seed);
        let body: String = (0..=below(4)).map(|_| random_statement(&mut below, 2)).collect();
        let heads = [UP, "for (int i = n - 1; i >= 0; i--)", "for (int i = 0; i < 2 * n; i += 2)"];
        let source = shader(heads[below(3) as usize], &format!("{{ {body} }}"), 36);
        let mut optional =
            vec!["coalesce", "hoist_invariants", "sink_stores", "remove_dead", "cse"];
        optional.retain(|_| below(6) == 0);
        let settings =
            Settings { unroll: [None, Some(2), Some(3)][seed as usize % 3], ..without(&optional) };
        let compilation = compile(random_machine(seed), &source, settings);
        pipelined += u64::from(notes(&compilation).contains("Pipelined at"));
        assert_same_results(&compilation, 0..=16);
        let code = code(&compilation);
        let proof = code.prove(code.dwords());
        assert!(matches!(proof, Proof::From(_)), "{seed}: {proof:?}\n{body}");
    }
    assert!(pipelined > loops / 4, "only {pipelined} were pipelined");
}

#[test]
fn an_iteration_takes_as_many_cycles_as_its_lower_bound() {
    // At its bound, the histogram must fill every row of the one-slot table around a recurrence with
    // little slack. Iterative modulo scheduling is a heuristic, and does not find that.
    let histogram = "y[int(x[i]) & 7] += 1.0;";
    for (name, known) in [("five-slot", None), ("one-slot", Some(histogram)), ("eight-slot", None)]
    {
        let machine = preset(name);
        let misses = LOOPS.into_iter().filter(|(head, body)| {
            let compilation = compile(machine, &shader(head, body, 100), Settings::default());
            let (cycles, bound) =
                (cycles_per_iteration(&compilation, 1), lower_bound(&compilation));
            assert!(bound <= cycles, "{body}: {cycles} cycles\n{}", notes(&compilation));
            cycles > bound
        });
        assert_eq!(Vec::from_iter(misses.map(|it| it.1)), Vec::from_iter(known), "{name}");
    }
}

#[test]
fn the_textbook_s_loop_takes_six_words_plain_nine_for_seven_and_two_pipelined() {
    let cycles = |head: &str, body: &str, step, settings| {
        cycles_per_iteration(&compile(five_slot(), &shader(head, body, 8), settings), step)
    };
    assert_eq!(cycles(UP, "x[i] = x[i] + a;", 1, without(&["pipeline"])), 6.0);
    let by_seven = format!("\n#pragma unroll 7\n{UP}");
    assert_eq!(cycles(&by_seven, "x[i] = x[i] + a;", 7, without(&["pipeline"])), 9.0);
    assert_eq!(cycles(&by_seven, "x[i] = x[i] + a;", 7, Settings::default()), 7.0);
    assert_eq!(cycles(UP, "x[i] = x[i] + a;", 1, Settings::default()), 2.0);
}

#[test]
fn a_constant_that_one_path_leaves_undefined_is_proved_when_it_is_made_again() {
    let terms: String = (0..12).map(|it| format!("float t{it} = fract(u[{it}].x * a);")).collect();
    let sum: String = (0..12).map(|it| format!("s = s * t{it} + t{};", 11 - it)).collect();
    let source = format!(
        "uniform float a; uniform vec4 u[12]; void main() {{ float w, s = a; if (a > 0.5) {{ w = 1.0; s = sqrt(a); }}
        if (u[0].y > s) s = exp2(s);
        {terms} {sum} colour = vec4(s, a > 0.5 ? w : 0.0, 0, 0); }}"
    );
    let machine = Machine { registers: 8, predication: false, ..five_slot() };
    let compilation = compile(machine, &source, without(&["simplify_phis"]));
    let proof = code(&compilation).prove(code(&compilation).dwords());
    assert!(matches!(proof, Proof::From(_)), "{proof:?}");
}

#[test]
fn a_limit_near_the_end_of_the_integers_does_not_wrap() {
    let body = "s += sqrt(float(int(i) & 63));";
    for (head, first) in [
        ("for (int i = -2147483647 - 1; i < n; i++)", i32::MIN),
        ("for (int i = 2147483627; i < n; i++)", i32::MAX - 20),
        ("for (int i = 2147483647; i > n; i--)", i32::MAX - 20),
        ("for (uint i = 0u; i < uint(n); i++)", 0),
        ("for (uint i = 0xffffffffu; i >= uint(n); i -= 3u)", -21),
    ] {
        let compilation = compile(five_slot(), &shader(head, body, 1), Settings::default());
        assert!(notes(&compilation).contains("Pipelined at"), "{head}");
        assert_same_results(&compilation, first..=first + 20);
        let unrolled = Settings { unroll: Some(3), ..Settings::default() };
        assert_same_results(
            &compile(five_slot(), &shader(head, body, 1), unrolled),
            first..=first + 20,
        );
    }
}

#[test]
fn a_loop_that_is_not_pipelined_says_why() {
    let few_registers = Machine { registers: 8, ..five_slot() };
    for (machine, head, body, reason) in [
        (five_slot(), UP, "{ if (u[i & 3].x > s) break; s += a; }", "more than one block"),
        (five_slot(), UP, "{ if (u[i & 3].x > s) discard; s += a; }", "a discard"),
        (five_slot(), "for (float f = 0.0; f < a; f += 0.5)", "s += f;", "a constant step"),
        (
            five_slot(),
            "for (int i = 0; i < (int(gl_FragCoord.x) & 3); i++)",
            "s += dFdx(u[i].x * gl_FragCoord.x);",
            "neighbouring pixels",
        ),
        (five_slot(), UP, "s = s * a + 1.0;", "Not pipelined: an iteration takes 6 words"),
        (
            few_registers,
            UP,
            "s += sqrt(abs(u[i & 3].x)) * u[i & 3].y;",
            "values would be live at once",
        ),
    ] {
        let source = shader(head, body, 4);
        let compilation = compile(machine, &source, Settings::default());
        let attempts =
            code(&compilation).loop_schedulers().iter().flat_map(|it| &it.problem.attempts);
        let failures = attempts.filter_map(|it| it.outcome.clone().err());
        let notes = notes(&compilation) + &failures.collect::<String>();
        assert!(notes.contains(reason), "{body}\n{notes}");
        assert_agrees(machine, &source, Settings::default());
    }
}

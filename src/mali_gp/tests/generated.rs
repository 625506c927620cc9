//! Generated shaders with many values live, under every heuristic and tight register limits.

use std::fmt::Write;

use backend::Backend;
use base::machine::NumberModel;
use base::trace::{Heuristic, Settings};
use driver::exec::invoke::Assignments;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use verify::Verdict;

use super::{code, compile_with, execute};
use crate::GeometryProcessor;
use crate::tests::MALI400;

const SEEDS: u8 = 12;
const HEURISTICS: [Heuristic; 4] =
    [Heuristic::Best, Heuristic::SourceOrder, Heuristic::CriticalPath, Heuristic::RegisterPressure];

struct Generator {
    random: TestRng,
    variables: usize,
    text: String,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.below(self.variables))
    }

    fn index(&mut self) -> String {
        let lane = ["x", "y", "z", "w"][self.below(4)];
        format!("int(clamp(at.{lane}, 0.0, 3.0)) + {}", self.below(3))
    }

    fn operand(&mut self) -> String {
        let lane = ["x", "y", "z", "w"][self.below(4)];
        match self.below(16) {
            0 | 1 => format!("a{}.{lane}", self.below(3)),
            2 => format!("table[{}].{lane}", self.below(6)),
            3 => format!("table[{}].{lane}", self.index()),
            4 => format!("{}.25", self.below(9)),
            5 => format!("(-{})", self.variable()),
            _ => self.variable(),
        }
    }

    fn expression(&mut self) -> String {
        let [a, b, c] = [(); 3].map(|()| self.operand());
        match self.below(12) {
            0 => format!("1.0 / (abs({a}) + 1.0)"),
            1 => format!("inversesqrt(max({a}, 0.5))"),
            2 => format!("exp2(min({a}, 2.0))"),
            3 => format!("log2({a} * {a} + 1.0)"),
            4 => format!("{a} < {b} ? {c} : -{a}"),
            5 => format!("floor({a}) - sign({b})"),
            6 => format!("min({a}, {b})"),
            7 => format!("clamp({a} * {b} + {c}, -4.0, 4.0)"),
            8 => format!("{a} * {b} * 0.125"),
            _ => format!("{a} - {b}"),
        }
    }

    /// `depth` is how many more levels of control flow may open.
    fn statements(&mut self, count: usize, depth: usize) {
        for _ in 0..count {
            let (target, value, index) = (self.variable(), self.expression(), self.index());
            let condition = format!("{} < {}", self.operand(), self.operand());
            match self.below(if depth > 0 { 24 } else { 22 }) {
                0 => writeln!(self.text, "local[{index}] = {value};"),
                1 => writeln!(self.text, "{target} = local[{index}];"),
                22 => {
                    writeln!(self.text, "if ({condition}) {{").unwrap();
                    self.statements(4, depth - 1);
                    writeln!(self.text, "}} else {{ {target} = table[{index}].x; }}")
                }
                23 => {
                    let jump = ["break", "continue"][self.below(2)];
                    writeln!(self.text, "for (int i = 0; i < int(clamp(at.x, 0.0, 3.0)); i++) {{")
                        .unwrap();
                    self.statements(3, depth - 1);
                    writeln!(self.text, "if ({condition}) {jump};\n{target} = {value}; }}")
                }
                _ => writeln!(self.text, "{target} = {value};"),
            }
            .unwrap();
        }
    }
}

/// Every variable is read at the end, in an order that has nothing to do with how they were made.
fn shader(seed: u8, variables: usize, statements: usize, depth: usize) -> String {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut text = "#version 120\nattribute vec4 a0, a1, a2, at; uniform vec4 table[6]; varying vec4 result;
        void main() {\nfloat local[6] = float[](a0.x, a0.y, 1.0, a1.z, a2.w, 2.0);\nfloat v0 = a0.w;\n".to_owned();
    for variable in 1..variables {
        writeln!(text, "float v{variable} = a{}.z - v{} * 0.75;", variable % 3, variable - 1)
            .unwrap();
    }
    let mut generator = Generator { random, variables, text };
    generator.statements(statements, depth);
    let mut text = generator.text + "vec4 sum = vec4(0.0);\n";
    for variable in (0..variables).rev() {
        writeln!(text, "sum[{0}] = max(sum[{0}] * 0.5, -9.0) + v{variable};", variable % 4)
            .unwrap();
    }
    text + "result = sum; gl_Position = vec4(1.0); }"
}

/// The passes from allocation on only move values about, so they must keep every bit.
fn assert_scheduled_exactly(source: &str, settings: Settings) -> u32 {
    let compilation = compile_with(source, settings.clone());
    let is_too_long = |it: &base::source::Diagnostic| it.message.contains("words");
    assert!(
        compilation.diagnostics.iter().all(is_too_long),
        "{:?}\n{settings:?}\n{source}",
        compilation.diagnostics
    );
    let stats = code(&compilation).stats();
    let has_branches = code(&compilation).assembly().to_string().contains("branch");
    if stats.words > stats.word_limit && has_branches {
        return 0;
    }
    let before = compilation.records.iter().find(|it| it.info.name == "gp_localize").unwrap();
    let table: Vec<_> = (0..24).map(|index| f64::from(index * 7 % 11) * 0.375 - 2.0).collect();
    for at in [[0.0, 1.0, 2.0, 3.0], [2.0, 2.0, 0.0, 1.0], [3.0, 0.0, 3.0, 2.0]] {
        let attribute = |number: usize| &table[number * 4 + at[0] as usize..][..4];
        let given = [
            ("a0", attribute(0)),
            ("a1", attribute(1)),
            ("a2", attribute(2)),
            ("at", &at),
            ("table", &table),
        ];
        let expected = execute(before.snapshot.executor(NumberModel::F32), &given);
        assert!(expected.values().all(|value| value.is_some_and(f64::is_finite)), "{source}");
        assert_eq!(
            execute(code(&compilation).executor(), &given),
            expected,
            "{settings:?}\n{source}"
        );
    }
    stats.spills.unwrap()
}

#[test]
fn the_scheduler_terminates_and_is_right_under_any_pressure() {
    let mut spills_with_all_registers = 0;
    for seed in 0..SEEDS {
        let variables = [6, 24, 100][usize::from(seed) % 3];
        let source = shader(seed, variables, 60, 0);
        for (register_limit, heuristic) in
            [None, Some(3), Some(1)].into_iter().zip(HEURISTICS.iter().cycle().skip(seed.into()))
        {
            let settings =
                Settings { register_limit, heuristic: *heuristic, ..Settings::default() };
            let spills = assert_scheduled_exactly(&source, settings);
            spills_with_all_registers += if register_limit.is_none() { spills } else { 0 };
        }
    }
    assert!(spills_with_all_registers > 0);
}

#[test]
fn values_cross_branches_and_loops_in_registers_or_in_memory() {
    for seed in 0..SEEDS {
        let source = shader(seed, 8, 16, 2);
        for register_limit in [None, Some(1)] {
            assert_scheduled_exactly(&source, Settings { register_limit, ..Settings::default() });
        }
    }
}

#[test]
fn every_pass_keeps_the_result_and_each_optional_one_can_be_left_out() {
    let optional: Vec<_> =
        GeometryProcessor.passes().into_iter().filter(|pass| pass.optional).collect();
    let mut agreements = 0;
    for seed in 0..SEEDS {
        let source = shader(seed, 5, 12, 2);
        let disabled =
            optional.get(usize::from(seed) % (optional.len() + 2)).map(|pass| pass.name.to_owned());
        let settings = Settings { disabled: disabled.into_iter().collect(), ..Settings::default() };
        let compilation = super::compile_cleanly(&source, settings);
        for (_, verdict) in verify::check(&compilation, MALI400, Assignments(&[])) {
            assert!(!matches!(verdict, Verdict::Mismatch(_)), "{verdict:#?}\n{source}");
            agreements += u8::from(matches!(verdict, Verdict::Agree { .. }));
        }
    }
    assert!(agreements > SEEDS / 2);
}

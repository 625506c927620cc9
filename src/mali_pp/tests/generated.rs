//! Generated shaders with many values live, under every heuristic and tight register limits.

use base::machine::NumberModel;
use base::trace::{Heuristic, Settings};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Given, code, compile_cleanly, shade};

const SEEDS: u8 = 32;

/// Variable `n` has this many lanes.
fn width(variable: usize) -> usize {
    variable % 4 + 1
}

fn type_name(width: usize) -> &'static str {
    ["float", "vec2", "vec3", "vec4"][width - 1]
}

struct Generator {
    random: TestRng,
    variables: usize,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn swizzle(&mut self, vector: String, from: usize, to: usize) -> String {
        if from == 1 {
            return format!("{}({vector})", type_name(to));
        }
        vector + "." + &(0..to).map(|_| ["x", "y", "z", "w"][self.below(from)]).collect::<String>()
    }

    fn operand(&mut self, lanes: usize) -> String {
        let variable = self.below(self.variables);
        let (vector, from) = match self.below(14) {
            0 | 1 => (format!("a{}", self.below(3)), 4),
            2 => (format!("table[{}]", self.below(4)), 4),
            3 => (format!("table[i + {}]", self.below(2)), 4),
            4 => (format!("{}.25", self.below(3)), 1),
            5 => (format!("texture2D(image, {})", self.operand(2)), 4),
            6 if lanes > 1 => {
                return format!(
                    "{}({}, {})",
                    type_name(lanes),
                    self.operand(1),
                    self.operand(lanes - 1)
                );
            }
            7 => (format!("(-v{variable})"), width(variable)),
            _ => (format!("v{variable}"), width(variable)),
        };
        self.swizzle(vector, from, lanes)
    }

    /// Its magnitude stays far from overflow, however often it is fed back.
    fn expression(&mut self, lanes: usize) -> String {
        let [a, b, c] = [(); 3].map(|()| self.operand(lanes));
        match self.below(8) {
            0 => format!("{a} / (abs({b}) + 1.0)"),
            1 => format!("sin({a}) + sqrt(abs({b})) * 0.5"),
            2 => format!("{} < {} ? {a} : -{b}", self.operand(1), self.operand(1)),
            3 => format!("fract({a} - {b}) * {c}"),
            4 => format!("min({a}, {b})"),
            5 => format!("{c} * clamp(dot({a}, {b}), 0.0, 1.0)"),
            6 => format!("clamp({a} * {b} + {c}, -4.0, 4.0)"),
            _ => format!("({a} - {b}) * 0.5"),
        }
    }

    /// `depth` is how many more levels of control flow may open.
    fn statement(&mut self, depth: usize) -> String {
        let target = self.below(self.variables);
        let condition = format!("{} < {}", self.operand(1), self.operand(1));
        let body = |generator: &mut Self| {
            (0..3).map(|_| generator.statement(depth - 1)).collect::<String>()
        };
        match self.below(if depth > 0 { 16 } else { 12 }) {
            0 => format!("local[i + {}] = {};\n", self.below(2), self.expression(4)),
            1 => {
                format!("v{target} = {};\n", self.swizzle("local[i]".to_owned(), 4, width(target)))
            }
            2 if width(target) > 1 => format!("v{target}.y = {};\n", self.expression(1)),
            12 | 13 => format!("if ({condition}) {{\n{}}} else {{\n{}}}\n", body(self), body(self)),
            14 => {
                let jump = ["break", "continue"][self.below(2)];
                let (first, second) = (body(self), body(self));
                format!(
                    "for (int n = 0; n < i; n++) {{\n{first}if ({condition}) {jump};\n{second}}}\n"
                )
            }
            15 => format!("if ({} > 3.75) discard;\n", self.operand(1)),
            _ => format!("v{target} = {};\n", self.expression(width(target))),
        }
    }
}

/// Every variable is read at the end, in an order that has nothing to do with how they were made.
fn shader(seed: u8, variables: usize, depth: usize) -> String {
    let mut generator =
        Generator { random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]), variables };
    let mut text = "#version 120
        varying vec4 a0, a1, a2; uniform vec4 table[4]; uniform int i; uniform sampler2D image;
        void main() {\nvec4 local[24], sum = a0; local[i] = a1;\n"
        .to_owned();
    for variable in 0..variables {
        let name = type_name(width(variable));
        text +=
            &format!("sum = fract(sum.yzwx * 1.5 + a2); {name} v{variable} = {name}(sum - 0.5);\n");
    }
    text.extend((0..14).map(|_| generator.statement(depth)));
    for variable in (0..variables).rev() {
        let value = generator.swizzle(format!("v{variable}"), width(variable), 4);
        text += &format!("sum = sum.wxyz * 0.75 + {value};\n");
    }
    text + "gl_FragColor = sum; }"
}

/// After selection the passes only move values about, so they must keep every bit.
fn assert_exact(source: &str, settings: Settings) -> u32 {
    let compilation = compile_cleanly(source, settings.clone());
    let folded = compilation.records.iter().find(|it| it.info.name == "fold_modifiers").unwrap();
    let scheduled =
        compilation.records.iter().find(|it| it.info.name == "schedule_and_allocate").unwrap();
    let table: Vec<_> = (0..16).map(|index| f64::from(index * 7 % 11) * 0.375 - 2.0).collect();
    for index in 0..3 {
        let varying = |number: usize| &table[number * 4 + index..][..4];
        let given: Given = &[
            ("a0", varying(0)),
            ("a1", varying(1)),
            ("a2", varying(2)),
            ("i", &[index as f64]),
            ("table", &table),
        ];
        let expected = shade(folded.snapshot.executor(NumberModel::F16), given);
        for executor in
            [scheduled.snapshot.executor(NumberModel::F16), code(&compilation).executor()]
        {
            assert_eq!(shade(executor, given), expected, "{settings:?}\n{source}");
        }
    }
    let stats = code(&compilation).stats();
    assert!(
        stats.gprs <= settings.register_limit || !compilation.diagnostics.is_empty(),
        "{settings:?}\n{source}"
    );
    stats.spills.unwrap()
}

fn spills_of_family(variables: usize, depth: usize) -> u32 {
    let spills = (0..SEEDS).map(|seed| {
        let (_, heuristic) = Heuristic::NAMED[usize::from(seed % 4)];
        let disabled =
            if seed % 3 == 0 { Vec::new() } else { vec!["branches_to_selects".to_owned()] };
        let register_limit = Some(2 + u32::from(seed % 5));
        assert_exact(
            &shader(seed, variables, depth),
            Settings { heuristic, register_limit, disabled, ..Settings::default() },
        )
    });
    spills.sum()
}

#[test]
fn straight_code_survives_spilling() {
    assert!(spills_of_family(16, 0) > 100);
}

#[test]
fn values_survive_branches_and_loops() {
    assert!(spills_of_family(6, 2) > 0);
}

#[test]
fn more_values_cross_blocks_than_the_registers_hold() {
    assert!(spills_of_family(14, 1) > 100);
}

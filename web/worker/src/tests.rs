//! What only WebAssembly can show: its small stack, and its 32-bit sizes.

use protocol::Program;
use protocol::message::{self, Answer, Question, Verdict, View};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::page::answer;

fn program(target: &str, expression: &str) -> Program {
    let mut program = Program { target: target.into(), ..Program::default() };
    program
        .set_text("fs", format!("varying vec4 v; void main() {{ gl_FragColor = {expression}; }}"));
    program
}

fn ask(questions: &[Question]) -> Vec<Answer> {
    message::from_bytes(&answer(&message::to_bytes(questions)).unwrap()).unwrap()
}

fn problems(program: Program) -> Vec<String> {
    let [Answer::Compiled(outcome)] = &ask(&[Question::Compile(program)])[..] else {
        panic!("no outcome")
    };
    outcome.problems.iter().map(|problem| problem.message.clone()).collect()
}

#[wasm_bindgen_test]
fn a_batch_is_answered_in_order_about_the_program_before_it() {
    let program = program("cayman", "v * v");
    let schedule = Question::View { stage: "fs".into(), view: View::Schedule };
    let answers = ask(&[Question::Compile(program.clone()), schedule, Question::Check(program)]);
    let is_right = matches!(
        answers[..],
        [Answer::Compiled(_), Answer::Schedule(_), Answer::Verdict(Verdict::Agrees(_))]
    );
    assert!(is_right, "{answers:?}");
}

#[wasm_bindgen_test]
fn deep_nesting_and_long_chains_do_not_overflow_the_stack() {
    let nested = |depth: usize| format!("{}v{}", "fract(v + ".repeat(depth), ")".repeat(depth));
    for target in ["mali400", "evergreen"] {
        assert_eq!(problems(program(target, &nested(60))), [""; 0]);
        assert_eq!(problems(program(target, &nested(20_000))).len(), 1);
    }
    let arms = (0..600).map(|n| format!("if (v.x < {n}.0) gl_FragColor = sin(v + {n}.0); else "));
    let chain = format!("v; {} discard", String::from_iter(arms));
    for target in ["mali400", "evergreen", "metal"] {
        assert_eq!(problems(program(target, &format!("v{}", " * v + v".repeat(3000)))), [""; 0]);
        assert_eq!(problems(program(target, &chain)), [""; 0]);
    }
}

//! What only WebAssembly can show: its small stack, and its 32-bit sizes.

use protocol::message::Verdict;
use protocol::request::{
    AnyRequest, Check, Compile, EncodedResponse, GetSchedule, decode_batch, encode_batch,
};
use protocol::{Program, Stage};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::page::answer;

fn program(target: &str, expression: &str) -> Program {
    let mut program = Program { target: target.into(), ..Program::default() };
    program.set_text(
        Stage::Fragment,
        format!("varying vec4 v; void main() {{ gl_FragColor = {expression}; }}"),
    );
    program
}

fn ask(requests: &[AnyRequest]) -> Vec<EncodedResponse> {
    decode_batch(&answer(&encode_batch(requests)).unwrap()).unwrap()
}

fn problems(program: Program) -> Vec<String> {
    let outcome = ask(&[Compile { program }.into()])[0].decode::<Compile>().unwrap();
    outcome.problems.into_iter().map(|problem| problem.message).collect()
}

#[wasm_bindgen_test]
fn a_batch_is_answered_in_order_about_the_program_before_it() {
    let program = program("cayman", "v * v");
    let responses = ask(&[
        Compile { program: program.clone() }.into(),
        GetSchedule { stage: Stage::Fragment }.into(),
        Check { program }.into(),
    ]);
    assert_eq!(responses[0].decode::<Compile>().unwrap().problems, []);
    assert!(responses[1].decode::<GetSchedule>().unwrap().is_some());
    let verdict = responses[2].decode::<Check>().unwrap().verdict;
    assert!(matches!(verdict, Verdict::Agrees(_)), "{verdict:?}");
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

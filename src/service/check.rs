//! The check as the page's header reports it: one verdict for the whole program.

use driver::exec::invoke::{Assignment, Assignments};
use driver::{Targets, compile};
use protocol::{Program, message};
use verify::{Mismatch, Verdict, check, describe_agreement};

/// Compiles `program`, and runs it after every pass and as machine code on the same inputs.
pub fn check_program(program: &Program, targets: Targets) -> message::Verdict {
    try_check(program, targets)
        .unwrap_or_else(|cause| message::Verdict::Inconclusive(format!("No verdict: {cause}.")))
}

fn try_check(program: &Program, targets: Targets) -> Result<message::Verdict, String> {
    let assignment =
        |text: &String| text.parse().map_err(|error| format!("in the input {text}, {error}"));
    let texts = program.options.inputs.iter().filter(|text| !text.is_empty());
    let inputs: Vec<Assignment> = texts.map(assignment).collect::<Result<_, _>>()?;
    let mut request = crate::request(program, targets)?;
    request.settings.record = true;
    let compilation = compile(&request);
    if !compilation.succeeded() || compilation.stages.is_empty() {
        return Err("the program does not compile".into());
    }
    let (mut agreements, mut doubt) = (Vec::new(), None);
    for (stage, verdict) in check(&compilation, request.target, Assignments(&inputs)) {
        let stage = stage.name();
        match verdict {
            Verdict::Agree { trials, coverage } => {
                let inputs = describe_agreement(trials, coverage);
                agreements.push(format!("The {stage} shader had {inputs}."))
            }
            Verdict::Inconclusive(reason) => {
                doubt = Some(format!("for the {stage} shader, {reason}"))
            }
            Verdict::Mismatch(mismatch) => {
                return Ok(message::Verdict::Differs(describe(stage, &mismatch)));
            }
        }
    }
    let sets = agreements.join(" ");
    let agreement = format!(
        "Run after every pass and in its final form, the program gave the same results. {sets}"
    );
    doubt.map_or(Ok(message::Verdict::Agrees(agreement)), Err)
}

fn describe(stage: &str, Mismatch { summary, inputs, expected, found, .. }: &Mismatch) -> String {
    let [inputs, expected, found] = [inputs, expected, found].map(|lines| lines.join("; "));
    format!(
        "In the {stage} shader, {summary}\nExpected: {expected}\nFound: {found}\nInputs: {inputs}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(body: &str, inputs: &[&str]) -> message::Verdict {
        let mut program = Program { target: "nir".into(), ..Program::default() };
        program.set_text(
            "fs",
            format!("uniform float k; void main() {{ gl_FragColor = vec4({body}); }}"),
        );
        program.options.inputs = inputs.iter().map(|&input| input.into()).collect();
        check_program(&program, slotscope::targets::TARGETS)
    }

    #[test]
    fn only_a_program_that_ran_to_a_defined_result_agrees() {
        assert!(matches!(verdict("sqrt(k)", &["k=4"]), message::Verdict::Agrees(_)));
        for (body, input) in [("sqrt(k)", "k=-4"), ("k", "k=four"), ("missing", "k=4")] {
            let verdict = verdict(body, &[input]);
            assert!(matches!(verdict, message::Verdict::Inconclusive(_)), "{input}: {verdict:?}");
        }
    }
}

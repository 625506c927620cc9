use protocol::tune::{Fit, Verdict};
use slotscope::targets::TARGETS;

use super::*;

fn verdict_on(text: &str, target: &str, stage: Stage) -> Verdict {
    let program = crate::fixtures::program(target, Stage::Fragment, text);
    let request = crate::program::recording_request(&program, TARGETS).unwrap();
    verdict(&request, &driver::compile(&request), stage).unwrap()
}

fn estimate(verdict: &Verdict, label: &str) -> u32 {
    let figure = verdict.estimates.iter().find(|figure| figure.label == label).unwrap();
    figure.value.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn paths_equal_the_size_of_straight_code_and_part_at_a_branch() {
    let chain = "v = sqrt(v) + 1.0; ".repeat(70);
    for (target, stage, input, output) in [
        ("mali400", Stage::Fragment, "varying", "gl_FragColor"),
        ("mali400", Stage::Vertex, "attribute", "gl_Position"),
        ("evergreen", Stage::Fragment, "varying", "gl_FragColor"),
    ] {
        let figures = |body: &str| {
            let text = format!(
                "{input} float a; void main() {{ float v = a; {body} {output} = vec4(v); }}"
            );
            let verdict = verdict_on(&text, target, stage);
            let [shortest, longest] =
                ["Shortest path", "Longest path"].map(|it| estimate(&verdict, it));
            [shortest, longest, verdict.gauges[0].used]
        };
        let [shortest, longest, size] = figures("v = sqrt(v);");
        assert_eq!([shortest, longest], [size; 2], "{target} {stage:?}");
        let [shortest, longest, size] =
            figures(&format!("if (a > 1.0) {{ {chain} }} else v = sqrt(v);"));
        assert!(shortest < 30 && longest > 70, "{target} {stage:?}: {shortest}, {longest}");
        // The lanes of a wavefront may need both arms.
        assert_eq!(longest == size, target == "evergreen", "{target} {stage:?}");
    }
}

#[test]
fn values_at_the_peak_go_by_the_names_that_their_callers_give_them() {
    let text = "uniform sampler2D image; varying vec2 uv;
        vec4 tap(float x) { return texture2D(image, uv + x); }
        void main() {
            vec4 left = tap(-0.1), right = tap(0.1);
            vec4 middle = tap(left.x * right.y);
            gl_FragColor = max(left * middle, right / middle);
        }";
    let peak = verdict_on(text, "evergreen", Stage::Fragment).peak.unwrap();
    let scalars = |name: &str| peak.values.iter().find(|it| it.name == name).map(|it| it.scalars);
    assert_eq!(["left", "right"].map(scalars), [Some(4); 2], "{peak:?}");
    assert_eq!(peak.values.iter().map(|value| value.scalars).sum::<u32>(), peak.scalars);
}

#[test]
fn the_values_at_the_peak_add_up_to_it_with_results_and_without_what_is_forwarded() {
    let fragment = "varying vec4 v; void main() { gl_FragColor = v * v; }";
    let vertex = "attribute vec4 p; uniform mat4 a, b; void main() { gl_Position = a * (b * p); }";
    for target in ["mali400", "evergreen", "vliw"] {
        for (text, stage) in [(fragment, Stage::Fragment), (vertex, Stage::Vertex)] {
            let peak = verdict_on(text, target, stage).peak.unwrap();
            let listed = peak.values.iter().map(|value| value.scalars).sum::<u32>();
            assert_eq!(listed, peak.scalars, "{target}: {peak:?}");
        }
    }
}

#[test]
fn one_stage_does_not_pass_for_the_whole_program() {
    let text =
        "[vertex shader]\nuniform sampler2D s; void main() { gl_Position = texture2D(s, vec2(0)); }
[fragment shader]\nvoid main() { gl_FragColor = vec4(1); }";
    let verdict = verdict_on(text, "mali400", Stage::Fragment);
    assert_eq!(verdict.fit, Fit::Fails);
    assert!(verdict.headline.contains("vertex") && verdict.remarks[0].starts_with("Line 2: "));
    assert_eq!(verdict_on(text, "cayman", Stage::Fragment).fit, Fit::Fits);
    assert_eq!(verdict_on(text, "metal", Stage::Fragment).fit, Fit::Unmeasured);
}

#[test]
fn registers_are_counted_against_the_whole_file_whether_scalars_or_vectors() {
    let text = "varying vec4 v; void main() { gl_FragColor = v * v.wzyx; }";
    for (target, limit) in [("vliw", 64), ("mali400", 6), ("evergreen", 123)] {
        let gauges = verdict_on(text, target, Stage::Fragment).gauges;
        let registers = gauges.iter().find(|gauge| gauge.label == "Registers").unwrap();
        assert_eq!(registers.limit, Some(limit), "{target}");
    }
}

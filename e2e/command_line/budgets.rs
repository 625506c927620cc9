//! `stats` as a gate: budgets, and a matrix of defines.

use crate::workspace::{Workspace, assert_contains};

fn with_shader() -> Workspace {
    let workspace = Workspace::new();
    let text = "varying float x; void main() { float y = x;
for (int i = 0; i < STEPS; i++) y = sqrt(y) + x;
#ifdef DARK\ny = sqrt(y);\n#endif\ngl_FragColor = vec4(y); }";
    workspace.write("a.frag", text);
    workspace
}

#[test]
fn a_limit_fails_one_past_its_figure_and_names_the_shader() {
    let workspace = with_shader();
    let stats = |more: &str| workspace.run(&format!("stats a.frag -t mali400 -D STEPS=4 {more}"));
    let words: u32 = stats("").rows()[1][5].parse().unwrap();
    stats(&format!("--limit words={words},spills=0")).expect(0);
    let over = stats(&format!("--limit words={}", words - 1)).expect(1);
    assert_contains(&over.stderr, &format!("a.frag fs: words is {words}, over the limit"));
    assert_contains(&stats("--limit alu_groups=9").expect(1).stderr, "no shader has a figure");
    stats("--limit speed=9").expect(2);
}

#[test]
fn growth_past_the_allowed_share_fails() {
    let workspace = with_shader();
    workspace.write("before.tsv", workspace.output("stats a.frag -t mali400 -D STEPS=4"));
    let stats = |steps: u32, growth: &str| {
        workspace.run(&format!(
            "stats a.frag -t mali400 -D STEPS={steps} --baseline before.tsv --max-growth {growth}"
        ))
    };
    stats(4, "0%").expect(0);
    stats(3, "0").expect(0);
    stats(6, "100%").expect(0);
    assert_contains(&stats(6, "20%").expect(1).stderr, "by more than 20%");
}

#[test]
fn a_matrix_measures_every_combination_and_compares_like_with_like() {
    let workspace = with_shader();
    let command = "stats a.frag -t mali400 --matrix STEPS=2,8 --matrix DARK";
    let run = workspace.run(command).expect(0);
    let labels = Vec::from_iter(run.rows().iter().map(|row| *row.last().unwrap()));
    assert_eq!(labels, ["defines", "STEPS=2", "DARK=1 STEPS=2", "STEPS=8", "DARK=1 STEPS=8"]);
    let alone = workspace.run("stats a.frag -t mali400 -D STEPS=8 -D DARK");
    assert_eq!(run.rows()[4][5], alone.rows()[1][5]);
    workspace.write("before.tsv", &run.stdout);
    workspace.output(&format!("{command} --baseline before.tsv --max-growth 0"));
}

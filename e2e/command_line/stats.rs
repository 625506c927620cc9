//! `stats`.

use crate::workspace::{Workspace, assert_contains};

#[test]
fn the_table_has_a_row_for_each_stage_even_of_a_file_that_fails() {
    let workspace = Workspace::new();
    workspace.write("wrong.frag", "void main() { oops; }");
    let run = workspace.run("stats tint.vert wrong.frag tint.frag -t mali400").expect(1);
    let rows = run.rows();
    assert_eq!(
        rows[0].join(" "),
        "path target stage status reason words alu_groups alu_instrs cf_instrs dwords gprs stack loops spills fills"
    );
    assert!(rows.iter().all(|row| row.len() == rows[0].len()));
    assert_eq!(rows[1][..5], ["tint.vert", "mali400", "vs", "ok", ""]);
    assert_eq!(rows[3][..4], ["wrong.frag", "mali400", "fs", "failed"]);
    assert_contains(rows[3][4], "oops");
    let bytes = workspace.run("compile tint.vert tint.frag -s fs -t mali400 --emit bin").bytes;
    assert_eq!(rows[2][9], (bytes.len() / 4).to_string());
}

#[test]
fn a_baseline_is_matched_by_the_end_of_its_paths() {
    let workspace = Workspace::new();
    let groups: u32 = workspace.run("stats tint.frag -t cayman").rows()[1][6].parse().unwrap();
    let baseline = format!(
        "path\ttarget\tstage\tstatus\talu_groups\r\nold/tint.frag\tcayman\tfs\tok\t{}\r\n",
        4 * groups
    );
    workspace.write("old.tsv", baseline);
    let report = workspace.output("stats ./tint.frag -t cayman --baseline old.tsv");
    assert_contains(&report, "size ratio cayman fs: 0.2500 over 1 shaders");
    assert_contains(&report, "(-75.00%); helped: 1, HURT: 0");
    let unrelated = workspace.run("stats tint.vert -t cayman --baseline old.tsv").expect(1);
    assert_contains(&unrelated.stderr, "no compiled cayman shader");
    let not_a_table = workspace.run("stats tint.frag -t cayman --baseline tint.vert").expect(1);
    assert_contains(&not_a_table.stderr, "no `path` column");
}

#[test]
fn a_shader_that_failed_in_the_baseline_is_not_compared_with_a_namesake() {
    let workspace = Workspace::new();
    workspace.write("all/a/tint.frag", crate::workspace::TINT_FRAGMENT);
    let rows = "all/a/tint.frag\tcayman\tfs\tfailed\t\nall/b/tint.frag\tcayman\tfs\tok\t9\n";
    workspace.write("old.tsv", format!("path\ttarget\tstage\tstatus\talu_groups\n{rows}"));
    let run = workspace.run("stats all/a -t cayman --baseline old.tsv").expect(1);
    assert_contains(&run.stderr, "no compiled cayman shader");
}

#[test]
fn files_of_different_stages_are_linked() {
    let workspace = Workspace::new();
    workspace.write(
        "other.vert",
        "varying vec2 colour; void main() { gl_Position = vec4(colour = vec2(1), 0, 1); }",
    );
    workspace.write("other.frag", crate::workspace::TINT_FRAGMENT);
    let statuses = |files: &str| {
        let run = workspace.run(&format!("stats {files} -t cayman")).expect(1);
        Vec::from_iter(run.rows()[1..].iter().map(|row| format!("{} {}", row[0], row[3])))
    };
    assert_eq!(statuses("other.vert tint.frag"), ["other.vert failed", "tint.frag failed"]);
    assert_eq!(
        statuses("other.vert tint.vert other.frag tint.frag"),
        ["other.vert failed", "other.frag failed", "tint.vert ok", "tint.frag ok"]
    );
}

#[test]
fn a_baselines_stage_is_read_in_either_case_or_refused_at_its_line() {
    let workspace = Workspace::new();
    let run = |stage: &str| {
        workspace.write(
            "old.tsv",
            format!("path\ttarget\tstage\tstatus\talu_groups\ntint.vert\tcayman\t{stage}\tok\t9\n"),
        );
        workspace.run("stats tint.vert -t cayman --baseline old.tsv")
    };
    assert_contains(&run("VS").expect(0).stdout, "over 1 shaders");
    assert_contains(&run("pixel").expect(1).stderr, "line 2: the stage is `pixel`");
}

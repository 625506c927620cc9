//! Text from a file, a name or a link cannot steer a terminal or break a table.

use crate::workspace::{Run, TINT_FRAGMENT, Workspace};

/// Clears the screen in two ways, rings the bell, goes back over the line and reverses the rest.
const HOSTILE: &str = "\x1b[2J\u{9b}2J\x07\r\u{202e}";

#[track_caller]
fn assert_inert(run: &Run) {
    for text in [&run.stdout, &run.stderr] {
        assert!(!text.contains(['\x1b', '\u{9b}', '\x07', '\r', '\u{202e}']), "{text:?}");
    }
}

#[test]
fn control_characters_in_names_and_sources_never_reach_the_terminal() {
    let workspace = Workspace::new();
    workspace.write(&format!("in/a\tb\n{HOSTILE}.frag"), TINT_FRAGMENT);
    workspace.write("in/error.frag", format!("#error {HOSTILE}\n"));
    workspace.write("in/stray.frag", format!("void main() {{ /* {HOSTILE} */ {HOSTILE} }}"));
    workspace.write(
        "in/t.shader_test",
        format!("[fragment shader]\nvoid main() {{}}\n[test]\n{HOSTILE}\n"),
    );
    for command in ["compile", "check", "test", "stats"] {
        assert_inert(&workspace.run(&format!("{command} in -t cayman")).expect(1));
    }
    let table = workspace.run("stats in -t cayman");
    assert_eq!(table.stdout.lines().count(), 5);
    assert!(table.rows().iter().all(|row| row.len() == table.rows()[0].len()));
}

#[test]
fn a_decoded_link_keeps_its_text_as_inert_json() {
    let workspace = Workspace::new();
    let text = format!("// {}\n{TINT_FRAGMENT}", HOSTILE.replace('\r', ""));
    workspace.write("a.frag", &text);
    let link = workspace.output("link a.frag");
    let run = workspace.run(&format!("link --decode {link}")).expect(0);
    assert_inert(&run);
    let state: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(state["program"]["sources"][0]["text"], text);
}

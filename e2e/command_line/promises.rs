//! What users have written and stored against a release keeps working: `tests/promises/`.

use serde_json::Value;
use testing::read_text;

use crate::workspace::{Workspace, project};

fn fixture(name: &str) -> String {
    read_text(&project("tests/promises").join(name))
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Every field of `then` is in `now`, with a value that `matches` it. More may have been added.
fn assert_kept(then: &Value, now: &Value, path: &str, matches: fn(&Value, &Value) -> bool) {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (name, value) in then {
                let path = format!("{path}.{name}");
                assert_kept(
                    value,
                    now.get(name).unwrap_or_else(|| panic!("{path} is gone")),
                    &path,
                    matches,
                );
            }
        }
        (Value::Array(old), Value::Array(new)) if old.first().is_some_and(Value::is_object) => {
            assert!(old.len() <= new.len(), "{path}");
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, path, matches));
        }
        _ => assert!(matches(then, now), "{path} was {then} and is {now}"),
    }
}

#[test]
fn released_command_lines_end_as_they_did() {
    let workspace = Workspace::new();
    workspace
        .write("a.shader_test", read_text(&project("tests/shaders/basic/discard.shader_test")));
    workspace.write("list.txt", "a.shader_test\n");
    for line in fixture("commands.tsv").lines() {
        let (status, command) = line.split_once('\t').unwrap();
        let (arguments, file) = command.split_once(" > ").unwrap_or((command, "output"));
        let run = workspace.run(arguments);
        assert_eq!(run.status, status.parse().ok(), "{command}\n{}", run.stderr);
        workspace.write(file, run.bytes);
    }
}

#[test]
fn released_fields_of_json_keep_their_types() {
    let same_type = |a: &Value, b: &Value| std::mem::discriminant(a) == std::mem::discriminant(b);
    for (command, then) in json(&fixture("json-output.json")).as_object().unwrap() {
        assert_kept(then, &Workspace::new().json(command), command, same_type);
    }
}

#[test]
fn released_columns_of_stats_keep_their_places() {
    let table = Workspace::new().output("stats tint.frag -t cayman");
    assert!(table.starts_with(fixture("stats-header.tsv").trim_end()), "{table}");
}

#[test]
fn released_links_open_whole() {
    for (link, then) in json(&fixture("links.json")).as_object().unwrap() {
        let now = Workspace::new().json(&format!("link --decode {link}"));
        assert_kept(then, &now, "the state", Value::eq);
    }
}

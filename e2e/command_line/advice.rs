//! What `tune` says of the driver, and whether its advice saves what it promises.

use serde_json::Value;
use testing::{files_below, read_text, shared};

use crate::workspace::{Workspace, assert_contains};

fn stage_of(workspace: &Workspace, text: &str) -> Option<Value> {
    workspace.write("a.frag", text);
    let run = workspace.run("tune a.frag -t mali400 --size 1x1 --json");
    let mut json: Value =
        serde_json::from_str(&run.stdout).ok().filter(|_| run.status == Some(0))?;
    Some(json["stages"][0].take())
}

/// The words, the registers and the spills.
fn figures(workspace: &Workspace, text: &str) -> [i64; 3] {
    workspace.write("a.frag", text);
    let run = workspace.run("stats a.frag -t mali400").expect(0);
    let rows = run.rows();
    ["words", "gprs", "spills"]
        .map(|name| rows[1][rows[0].iter().position(|it| *it == name).unwrap()].parse().unwrap())
}

/// Edits the text as each piece of advice says, and gives the kinds of the pieces.
fn follow_each(workspace: &Workspace, text: &str) -> Vec<String> {
    let Some(stage) = stage_of(workspace, text) else { return Vec::new() };
    let follow = |change: &Value| {
        let mut edited = text.to_owned();
        let places: Vec<[usize; 2]> = serde_json::from_value(change["bytes"].clone()).unwrap();
        places.iter().rev().for_each(|&[start, end]| edited.replace_range(start..end, " moved "));
        let kind = change["kind"].as_str().unwrap();
        let storage = if kind == "uniform" { "uniform" } else { "varying" };
        let precision = if text.contains("precision ") && !text.contains("#version 1") {
            "mediump"
        } else {
            ""
        };
        // The declaration goes last among the globals, on the line of the function that needs it.
        let function = text[..places[0][0]].rmatch_indices('\n').map(|it| it.0 + 1).find(|&at| {
            let (before, line) = (&text[..at], text[at..].lines().next().unwrap_or_default());
            before.matches('{').count() == before.matches('}').count() && line.contains('(')
        });
        edited.insert_str(
            function.unwrap(),
            &format!("{storage} {precision} {} moved; ", change["type"].as_str().unwrap()),
        );
        let (before, after) = (figures(workspace, text), figures(workspace, &edited));
        let saved: [i64; 3] = std::array::from_fn(|it| before[it] - after[it]);
        assert_eq!(
            saved,
            ["words", "registers", "spills"].map(|it| change[it].as_i64().unwrap()),
            "{change}\n{edited}"
        );
        kind.to_owned()
    };
    stage["advice"]["changes"].as_array().unwrap().iter().map(follow).collect()
}

#[test]
fn each_kind_of_advice_saves_what_it_promises() {
    let text = "uniform sampler2D image; uniform vec3 light; uniform vec2 size; varying vec2 uv; varying vec3 n;
void main() {
    vec4 texel = texture2D(image, uv + 1.0 / size);
    float bright = sqrt((dot(n, light) * size.x + size.y) * light.x + n.y);
    gl_FragColor = texel * bright * texel.a * exp2(sqrt(length(light)));
}";
    let mut kinds = follow_each(&Workspace::new(), text);
    kinds.sort();
    kinds.dedup();
    assert_eq!(kinds, ["coordinate", "uniform", "varying"]);
}

#[test]
fn advice_on_ten_applications_saves_what_it_promises() {
    let Some(apps) = shared("corpus/apps") else { return };
    let workspace = Workspace::new();
    let fragment = |text: String| {
        Some(text.split_once("[fragment shader]\n")?.1.split("\n[").next()?.to_owned())
    };
    // The edit is simple, so it needs a text in which nothing is conditional.
    let texts = files_below(&apps).into_iter().filter_map(|it| fragment(read_text(&it)));
    let plain =
        texts.filter(|it| !it.contains("#if") && !it.contains("#define") && !it.contains("\nin "));
    assert_eq!(plain.filter(|it| !follow_each(&workspace, it).is_empty()).take(10).count(), 10);
}

#[test]
fn the_verdict_says_first_where_the_driver_would_refuse() {
    let workspace = Workspace::new();
    let driver = |text: &str| stage_of(&workspace, text).unwrap()["verdict"]["driver"].take();
    let plain = driver("varying vec4 c;\nvoid main() { gl_FragColor = c; }");
    assert!(plain["is_accepted"] == true && plain["size_like_mesa"] == 1, "{plain}");
    for (text, words) in [
        (
            "// New.\n#version 130\nin vec4 c;\nvoid main() { gl_FragColor = c; }",
            ["Line 2", "GLSL 1.30"],
        ),
        (
            "uniform sampler2DShadow s; varying vec3 p;\nvoid main() {\ngl_FragColor = shadow2D(s, p); }",
            ["Line 3", "shadow"],
        ),
    ] {
        let refused = driver(text);
        assert_eq!(refused["is_accepted"], false);
        words.iter().for_each(|it| assert_contains(refused["text"].as_str().unwrap(), it));
        assert!(
            workspace
                .output("tune a.frag -t mali400 --size 1x1")
                .starts_with("fragment stage: Fits the chip, but")
        );
    }
}

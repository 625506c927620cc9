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

/// The text with the declaration on one line moved down to before another.
fn delayed(text: &str, change: &Value) -> String {
    let [from, to] = ["line", "before_line"].map(|it| change[it].as_u64().unwrap() as usize - 1);
    let mut lines = Vec::from_iter(text.lines());
    lines[from..to].rotate_left(1);
    lines.join("\n")
}

/// The text with a new uniform or varying in the place of an expression.
fn replaced(text: &str, change: &Value) -> String {
    let mut edited = text.to_owned();
    let places: Vec<[usize; 2]> = serde_json::from_value(change["bytes"].clone()).unwrap();
    let (index, length) = change["index"].as_str().map_or_else(Default::default, |index| {
        (format!("[{index}]"), format!("[{}]", change["length"]))
    });
    for &[start, end] in places.iter().rev() {
        edited.replace_range(start..end, &format!(" moved{index} "));
    }
    let storage = if change["kind"] == "uniform" || change["kind"] == "spill" {
        "uniform"
    } else {
        "varying"
    };
    let has_precision = text.contains("precision ") && !text.contains("#version 1");
    let precision = if has_precision { "mediump" } else { "" };
    // The declaration goes last among the globals, on the line of the function that needs it.
    let function = text[..places[0][0]].rmatch_indices('\n').map(|it| it.0 + 1).find(|&at| {
        let (before, line) = (&text[..at], text[at..].lines().next().unwrap_or_default());
        before.matches('{').count() == before.matches('}').count() && line.contains('(')
    });
    let ty = change["type"].as_str().unwrap();
    edited.insert_str(function.unwrap(), &format!("{storage} {precision} {ty} moved{length}; "));
    edited
}

/// Edits the text as each piece of advice says, and gives the kinds of the pieces.
fn follow_each(workspace: &Workspace, text: &str) -> Vec<String> {
    let Some(stage) = stage_of(workspace, text) else { return Vec::new() };
    let follow = |change: &Value| {
        let kind = change["kind"].as_str().unwrap();
        let edited = if kind == "later" { delayed(text, change) } else { replaced(text, change) };
        let (before, after) = (figures(workspace, text), figures(workspace, &edited));
        let saved: [i64; 3] = std::array::from_fn(|it| before[it] - after[it]);
        assert_eq!(
            saved,
            ["words", "registers", "spills"].map(|it| change[it].as_i64().unwrap()),
            "{change}\n{edited}"
        );
        format!("{kind}{}", change["index"].as_str().map_or(String::new(), |it| format!("[{it}]")))
    };
    stage["advice"]["changes"].as_array().unwrap().iter().map(follow).collect()
}

#[test]
fn each_kind_of_advice_saves_what_it_promises() {
    let text = "uniform sampler2D image; uniform vec3 light; uniform vec2 size; varying vec2 uv; varying vec3 n;
void main() {
    vec4 texel = texture2D(image, uv + 1.0 / size);
    float bright = sqrt(dot((n * light + n.yzx) * size.x + light.zxy, light) * size.y + n.y);
    gl_FragColor = texel * bright * texel.a * exp2(sqrt(length(light)));
}";
    let mut kinds = follow_each(&Workspace::new(), text);
    kinds.sort();
    kinds.dedup();
    assert_eq!(kinds, ["coordinate", "uniform", "varying"]);
}

#[test]
fn what_depends_on_loop_counters_becomes_an_array() {
    let text = "uniform sampler2D image; uniform vec2 step; uniform float sigma; varying vec2 uv;
void main() {
    vec4 sum = vec4(0.0);
    for (int y = 2; y > -2; y -= 2) for (float x = -1.0; x < 1.5; x++)
        sum += texture2D(image, uv + vec2(x, y) * step.yx / step) * exp(-x * x / sigma) * sqrt(x + sigma);
    gl_FragColor = sum;
}";
    let kinds = follow_each(&Workspace::new(), text);
    for kind in ["coordinate[((2 - y) / 2) * 3 + int(x) + 1]", "uniform[int(x) + 1]"] {
        assert!(kinds.iter().any(|it| it == kind), "{kinds:?}");
    }
    let skipping = text.replace("sum +=", "sum += (x += uv.x) *");
    assert!(follow_each(&Workspace::new(), &skipping).iter().all(|it| !it.contains("int(x)")));
}

#[test]
fn the_values_that_force_a_spill_are_named() {
    let early = String::from_iter(
        (0..6).map(|it| format!("vec4 t{it} = texture2D(image, uv.yx * {it}.5);\n")),
    );
    let text = format!(
        "uniform sampler2D image; uniform float n; varying vec2 uv;
void main() {{
{early}vec4 sum = vec4(uv, uv);
for (float i = 0.0; i < n; i++) sum += texture2D(image, sum.xy) * sum.wzyx;
gl_FragColor = ((sum * t0 + t1) * t2 + t3) * t4 + t5;
}}"
    );
    let kinds = follow_each(&Workspace::new(), &text);
    assert!(["later", "spill"].iter().all(|kind| kinds.iter().any(|it| it == kind)), "{kinds:?}");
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

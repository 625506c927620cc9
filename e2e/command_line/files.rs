//! Files as people save them, folders, and output files.

use std::fs;

use crate::workspace::{Run, TINT_FRAGMENT, Workspace, assert_contains};

/// The same text in each encoding and line ending.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|latin_1| latin_1 as u8).collect(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
    ]
}

#[test]
fn utf_16_without_a_mark_is_refused_by_name() {
    let workspace = Workspace::new();
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        workspace
            .write("wide.frag", Vec::from_iter(TINT_FRAGMENT.encode_utf16().flat_map(to_bytes)));
        for command in ["compile wide.frag -t cayman", "link wide.frag -t cayman"] {
            assert_contains(&workspace.run(command).expect(1).stderr, "UTF-16");
        }
    }
}

#[test]
fn encodings_and_line_endings_change_neither_code_nor_positions() {
    let workspace = Workspace::new();
    let expected = workspace.output("compile tint.frag -t cayman");
    for bytes in as_saved(&format!("// façade\n{TINT_FRAGMENT}")) {
        workspace.write("SAVED.FRAG", bytes);
        assert_eq!(workspace.output("compile SAVED.FRAG -t cayman"), expected);
    }
    for bytes in as_saved("void main() {\n/* é */ oops = 1; }\n") {
        workspace.write("bad.frag", bytes);
        assert_contains(&workspace.run("compile bad.frag -t nir").expect(1).stderr, "bad.frag:2:9");
    }
}

#[test]
fn shader_tests_are_read_in_any_encoding() {
    let workspace = Workspace::new();
    let text = "[fragment shader]\nvoid main() { gl_FragColor = vec4(1); }\n[test]\n# é\ndraw rect -1 -1 2 2\nprobe rgb 0 0 1 0 1\n";
    for bytes in as_saved(text) {
        workspace.write("saved.shader_test", bytes);
        let run = workspace.run("test saved.shader_test -t nir").expect(1);
        assert_contains(&run.stdout, "line 6: pixel (0, 0) is (1.000, 1.000, 1.000)");
    }
}

#[test]
fn a_markdown_fence_or_a_terminals_colours_change_neither_code_nor_positions() {
    let workspace = Workspace::new();
    let fenced = |text: &str| format!("\n```glsl\r\n{text}\n```\n");
    for text in [
        format!("#version 120\n{TINT_FRAGMENT}"),
        format!("[fragment shader]\n{TINT_FRAGMENT}"),
        workspace.output("compile tint.frag -t nir"),
        workspace.output("compile tint.frag -t cayman --emit ir"),
        workspace.output("compile tint.frag -t metal --after nir_to_tint"),
    ] {
        workspace.write("clean.frag", &text);
        let expected = workspace.output("compile clean.frag -t cayman");
        let coloured = text.replace('\n', "\x1b[0;32m\n").into_bytes();
        for bytes in [as_saved(&fenced(&text)), as_saved(&text), vec![coloured]].concat() {
            workspace.write("saved.frag", bytes);
            assert_eq!(workspace.output("compile saved.frag -t cayman"), expected);
        }
    }
    workspace.write("bad.frag", fenced("void main() { oops; }"));
    assert_contains(&workspace.run("compile bad.frag -t nir").expect(1).stderr, "bad.frag:3:15");
    workspace.write("chatty.frag", format!("Try this:{}", fenced(TINT_FRAGMENT)));
    assert_contains(
        &workspace.run("compile chatty.frag -t nir").expect(1).stderr,
        "Markdown fence",
    );
}

#[test]
fn standard_input_needs_a_stage_unless_its_text_shows_one() {
    let workspace = Workspace::new();
    let run = |options, text: &str| Run::of(&mut workspace.command(options), text.as_bytes());
    assert_contains(&run("compile - -t cayman", "void main() {}").expect(1).stderr, "--stage");
    run("compile - -t cayman -s fs", "void main() {}").expect(0);
    assert_eq!(
        run("compile - -t cayman", TINT_FRAGMENT).stdout,
        workspace.output("compile tint.frag -t cayman")
    );
}

#[test]
fn missing_files_and_empty_folders_are_named() {
    let workspace = Workspace::new();
    workspace.write("empty/notes.txt", "");
    assert_contains(
        &workspace.run("compile gone.frag -t nir").expect(1).stderr,
        "cannot read gone.frag",
    );
    assert_contains(&workspace.run("test empty -t nir").expect(1).stderr, "no shaders below empty");
}

#[test]
fn a_bad_file_does_not_stop_a_folder_and_output_keeps_path_order() {
    let workspace = Workspace::new();
    workspace.write("all/a.frag", TINT_FRAGMENT);
    workspace.write("all/b/broken.frag", [0xff, 0, 0x80, b'{']);
    workspace.write("all/c.frag", TINT_FRAGMENT);
    let run = workspace.run("compile all -t cayman --jobs 3").expect(1);
    let code = workspace.output("compile tint.frag -t cayman");
    assert_eq!(
        run.stdout,
        format!("# all/a.frag\n{code}# all/b/broken.frag\n# all/c.frag\n{code}")
    );
    assert_contains(&run.stderr, "cannot read all/b/broken.frag: it holds NUL characters");
}

#[test]
fn an_output_file_is_written_whole_or_not_at_all() {
    let workspace = Workspace::new();
    workspace.write("bad.frag", "void main() { oops; }");
    assert_eq!(workspace.output("compile tint.frag -t mali400 -o code.txt"), "");
    workspace.run("compile bad.frag -t mali400 -o code.txt").expect(1);
    let written = workspace.read("code.txt");
    assert_eq!(written, workspace.output("compile tint.frag -t mali400"));
    let nowhere = workspace.run("compile tint.frag -t mali400 -o no/code.txt").expect(1);
    assert_contains(&nowhere.stderr, "cannot write no/code.txt");
    assert_eq!(fs::read_dir(workspace.path("")).unwrap().count(), 4);
}

#[test]
fn an_output_never_replaces_an_input() {
    let workspace = Workspace::new();
    workspace.write("all/a.frag", TINT_FRAGMENT);
    workspace.output("run tint.frag -t nir --png image.png --size 4x4");
    workspace.write(
        "textured.frag",
        "uniform sampler2D s; void main() { gl_FragColor = texture2D(s, vec2(0)); }",
    );
    for (command, input) in [
        ("compile tint.frag -t cayman -o ./tint.frag", "tint.frag"),
        ("compile all -t cayman -o all/a.frag", "all/a.frag"),
        ("reduce tint.frag -t cayman -o tint.frag", "tint.frag"),
        ("run tint.frag -t cayman --png all/../tint.frag", "tint.frag"),
        ("run textured.frag -t cayman --texture s=image.png --png image.png", "image.png"),
    ] {
        let before = fs::read(workspace.path(input)).unwrap();
        assert_contains(&workspace.run(command).expect(2).stderr, "is also an input");
        assert_eq!(fs::read(workspace.path(input)).unwrap(), before);
    }
}

#[test]
fn a_folder_gives_every_kind_of_shader_and_counts_the_rest() {
    let workspace = Workspace::new();
    for name in ["a.fp", "b.frag.glsl", "c.fsh", "d.glsl", "e.txt", "f.png"] {
        workspace.write(&format!("all/{name}"), TINT_FRAGMENT);
    }
    for name in ["g.vp", "h.vsh"] {
        workspace.write(&format!("all/{name}"), crate::workspace::TINT_VERTEX);
    }
    workspace.write("all/i.log", workspace.output("compile tint.frag -t cayman --emit log"));
    let run = workspace.run("stats all -t cayman").expect(0);
    let stages: Vec<_> = run.rows()[1..].iter().map(|row| row[2].to_owned()).collect();
    assert_eq!(stages, ["fs", "fs", "fs", "fs", "vs", "vs", "fs"]);
    assert_contains(&run.stderr, "passed over 2 files below all");
}

//! `compile`, `passes` and `disasm`.

use serde_json::Value;

use crate::workspace::{CHIPS, Run, TINT_FRAGMENT, Workspace, assert_contains};

#[test]
fn binary_hex_and_json_hold_the_same_words_and_disassemble_alike() {
    let workspace = Workspace::new();
    for target in CHIPS {
        for stage in ["vs", "fs"] {
            let options = format!("-t {target} -s {stage}");
            let emit = |view| {
                workspace
                    .run(&format!("compile tint.vert tint.frag {options} --emit {view}"))
                    .expect(0)
            };
            let (binary, hex) = (emit("bin").bytes, emit("hex").stdout);
            let words: Vec<_> =
                binary.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            let parse = |word| u32::from_str_radix(word, 16).unwrap();
            assert_eq!(hex.split_whitespace().map(parse).collect::<Vec<_>>(), words);
            let json: Value = serde_json::from_str(&emit("json").stdout).unwrap();
            assert_eq!(json["dwords"], Value::from(words.clone()));
            assert_eq!(json["stats"]["dwords"], words.len());
            assert!(!json["layout"]["outputs"].as_array().unwrap().is_empty());

            let disassemble = |input| {
                Run::of(&mut workspace.command(&format!("disasm - {options}")), input).expect(0)
            };
            let assembly = disassemble(&binary);
            assert_eq!(assembly.stderr, "");
            assert!(
                assembly.stdout.to_lowercase().contains("mul") || stage == "vs",
                "{}",
                assembly.stdout
            );
            assert_eq!(disassemble(hex.as_bytes()).stdout, assembly.stdout);
        }
    }
}

#[test]
fn disasm_names_what_is_not_a_word() {
    let workspace = Workspace::new();
    for (input, message) in
        [(&b"00000000\n12 34"[..], "line 2: `12`"), (b"\0\x01\x02", "3 bytes"), (b"", "no words")]
    {
        let run = Run::of(&mut workspace.command("disasm - -t mali400 -s fs"), input).expect(1);
        assert_contains(&run.stderr, message);
    }
}

#[test]
fn each_view_shows_its_own_level() {
    let workspace = Workspace::new();
    let view = |view| workspace.output(&format!("compile tint.frag -t mali400 --emit {view}"));
    assert_contains(&view("glsl-ir"), "(declare ");
    assert_contains(&view("nir"), "fmul");
    assert_ne!(view("ir"), view("nir"));
    assert!(view("schedule").starts_with("word "));
    assert_contains(&view("regalloc"), "peak pressure");
    assert_eq!(view("asm"), workspace.output("compile tint.frag -t mali400"));
}

#[test]
fn a_program_prints_every_stage_unless_one_is_chosen() {
    let workspace = Workspace::new();
    let both = workspace.output("compile tint.vert tint.frag -t evergreen");
    let fragment = workspace.output("compile tint.vert tint.frag -t evergreen -s fs");
    assert!(
        both.starts_with("# vertex shader\n")
            && both.ends_with(&format!("# fragment shader\n{fragment}"))
    );
    let json = workspace.json("compile tint.vert tint.frag -t cayman --emit json");
    assert_eq!(json["stages"][1]["stage"], "fs");
    let absent = workspace.run("compile tint.vert tint.frag -t cayman -s gs").expect(1);
    assert_contains(&absent.stderr, "no geometry shader");
}

#[test]
fn passes_can_be_shown_compared_and_left_out() {
    let workspace = Workspace::new();
    workspace.write(
        "twice.frag",
        "varying vec4 v; void main() { gl_FragColor = sqrt(v) / (sqrt(v) + v); }",
    );
    let roots = |options: &str| {
        workspace.output(&format!("compile twice.frag -t nir {options}")).matches("fsqrt").count()
    };
    assert_eq!([roots("--after from_glsl"), roots(""), roots("--disable cse")], [2, 1, 2]);
    let diff = workspace.output("compile twice.frag -t nir --after cse --diff");
    assert!(diff.starts_with("## cse\n"));
    assert!(diff.lines().any(|line| line.starts_with('-') && line.contains("fsqrt")), "{diff}");
    assert_contains(&workspace.output("compile twice.frag -t nir --diff"), &diff[..20]);
}

#[test]
fn every_listed_pass_has_a_description_and_can_be_run_after() {
    let workspace = Workspace::new();
    for target in CHIPS {
        let passes = workspace.run(&format!("passes -t {target}")).expect(0);
        for row in passes.rows() {
            let [name, description] = row[..] else { panic!("{row:?}") };
            assert!(description.len() > 10);
            let settings = "--set position=1,0.5,0,0.25 --set strength=0.5";
            let printed = workspace
                .output(&format!("run tint.vert tint.frag -t {target} --after {name} {settings}"));
            assert_contains(&printed, "gl_FragColor = 0.375 0.25 0.5 0.75\n");
        }
    }
}

#[test]
fn macros_come_from_the_command_line() {
    let workspace = Workspace::new();
    workspace.write("macro.frag", "void main() { gl_FragColor = vec4(ON, LEVEL, 0, 1); }");
    assert_eq!(
        workspace.output("run macro.frag -t nir -D ON -DLEVEL=0.5"),
        "gl_FragColor = 1 0.5 0 1\n"
    );
}

#[test]
fn an_error_shows_its_place_and_its_line() {
    let workspace = Workspace::new();
    workspace.write("typo.frag", TINT_FRAGMENT.replace("colour * ", "color * "));
    let run = workspace.run("compile typo.frag -t mali400").expect(1);
    assert_contains(&run.stderr, "typo.frag:5:20");
    assert_contains(&run.stderr, "gl_FragColor = color * strength");
    assert_eq!(run.stdout, "");
}

//! Good inputs for each reader: the project's own shaders, and what they compile to.

use std::path::Path;

use base::source::Stage;
use base::trace::Level;
use driver::{Compilation, InputFile, Request, Target};
use protocol::{PassChoice, Selection, SourceSpan, State, link};
use walkdir::WalkDir;

use super::{CHIPS, R600};
use crate::targets::{METAL, TARGETS, VLIW};

fn files(folder: &str, extensions: &[&str]) -> Vec<InputFile> {
    let entries = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let mut files = Vec::new();
    for entry in entries.sort_by_file_name() {
        let entry = entry.unwrap_or_else(|error| panic!("{error}"));
        let name = entry.file_name().to_string_lossy().into_owned();
        if extensions.iter().any(|extension| name.ends_with(extension)) {
            let text = std::fs::read_to_string(entry.path()).expect("a seed is UTF-8");
            files.push(InputFile { name, text, stage: None });
        }
    }
    assert!(!files.is_empty(), "{folder} holds no seeds");
    files
}

fn programs() -> Vec<InputFile> {
    files("tests/shaders", &[".shader_test"])
}

/// Compiles each program for one of the targets, taking them in turn.
fn compilations(targets: &[Target]) -> impl Iterator<Item = (Target, Compilation)> {
    programs().into_iter().zip(targets.iter().cycle()).map(|(file, &target)| {
        let mut request = Request::new(vec![file], target);
        request.settings.record = true;
        (target, driver::compile(&request))
    })
}

/// The first and the last listing at this level, of each stage.
fn listings(level: Level, targets: &[Target]) -> Vec<Vec<u8>> {
    let mut listings = Vec::new();
    for (_, compilation) in compilations(targets) {
        for stage in Stage::ALL {
            let mut records =
                compilation.records_of(stage).filter(|it| it.snapshot.level() == level);
            let ends = [records.next(), records.next_back()].into_iter().flatten();
            listings.extend(ends.map(|it| it.snapshot.listing().to_string().into_bytes()));
        }
    }
    listings
}

fn texts(files: Vec<InputFile>) -> impl Iterator<Item = Vec<u8>> {
    files.into_iter().map(|file| file.text.into_bytes())
}

pub fn directives() -> Vec<Vec<u8>> {
    let texts = [
        "#version 300 es\n#extension GL_OES_standard_derivatives : enable\n#pragma STDGL invariant(all)\n",
        "#define JOIN(a, b) a ## b\n#define TWICE(x) JOIN(x, x) \\\n + x\nTWICE(TWICE(y)) /* z */\n#undef JOIN\n",
        "#if defined(A) && (1 << 3) / 2 > -0x3 % 2 || !__LINE__\n#error no\n#elif ~__VERSION__\n#line 7 2\n#else\n#endif\n",
        "#ifdef GL_ES\n#ifndef B\n#define B B(__FILE__) // c\n#endif\n#endif\nB\n",
    ];
    texts.map(Vec::from).into()
}

pub fn includes() -> Vec<Vec<u8>> {
    let main = "void main() { gl_FragColor = vec4(f()); }\n";
    let texts = [
        format!("#include \"a\"\n{main}\x0ca\nfloat f() {{ return 1.0; }}"),
        format!(
            "#version 130\n#include <b>\n#include \"lib/b\"\n{main}\x0clib/b\n#pragma once\n\
             #include \"../c\"\nfloat f() {{ return C; }}\x0cc\n#define C 2.0\n"
        ),
        format!(
            "#include \"a\" // b\r\n{main}\x0ca\n#ifndef A\n#define A\n#include \"./a\"\n\
             #line 9\n#define f() 0.5\n#endif"
        ),
        "#version 450\n#pragma include_optional \"b\"\n#include \"a\"\n#pragma stage fragment\n\
         layout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); }\n\x0ca\n\
         #pragma parameter P \"p\" 1 0 2 1\n#pragma stage vertex\nvoid main() { gl_Position = vec4(0); }\n"
            .to_owned(),
    ];
    texts.map(String::into_bytes).into()
}

pub fn glsl() -> Vec<Vec<u8>> {
    let without_commands = programs().into_iter().map(|mut file| {
        file.text.truncate(file.text.find("[test]").unwrap_or(file.text.len()));
        file
    });
    texts(without_commands.chain(files("static/examples", &[".frag"])).collect()).collect()
}

pub fn nir() -> Vec<Vec<u8>> {
    listings(Level::Nir, &CHIPS)
}

pub fn sfn() -> Vec<Vec<u8>> {
    listings(Level::Lowered, &R600)
}

pub fn tint() -> Vec<Vec<u8>> {
    let written = texts(files("src/metal/tests", &[".tint"]));
    written.chain(listings(Level::Lowered, &[METAL])).collect()
}

pub fn logs() -> Vec<Vec<u8>> {
    let log = |(target, compilation)| {
        let stages = Stage::ALL.map(|stage| driver::log::write(&compilation, target, stage));
        String::from_iter(stages.into_iter().flatten()).into_bytes()
    };
    compilations(&CHIPS).map(log).collect()
}

pub fn shader_tests() -> Vec<Vec<u8>> {
    texts(programs()).collect()
}

pub fn links() -> Vec<Vec<u8>> {
    let examples = files("static/examples", &[".frag"]).into_iter().zip(TARGETS.all().cycle());
    let forms = |(file, target): (InputFile, Target)| {
        let span = SourceSpan { stage: Stage::Fragment, file: None, start: 200, end: 210 };
        let mut state = State {
            stage: Some(Stage::Fragment),
            pass: Some(PassChoice { name: "cse".into(), run: 1, position: 9 }),
            selection: Some(Selection { span: Some(span), origin: Some(40) }),
            ..State::default()
        };
        state.program.target = target.name().into();
        state.program.options.register_limit = Some(4);
        state.program.set_text(Stage::Fragment, file.text);
        [
            link::encode(&state).into_bytes(),
            serde_json::to_vec(&state).expect("a state is plain data"),
        ]
    };
    examples.flat_map(forms).collect()
}

pub fn assembly() -> Vec<Vec<u8>> {
    let mut texts = Vec::new();
    for (_, compilation) in compilations(&[&CHIPS[..], &[VLIW]].concat()) {
        for code in compilation.stages.iter().filter_map(|it| it.code()) {
            texts.extend(
                [code.assembly().to_string(), code.editable_assembly()].map(String::into_bytes),
            );
        }
    }
    texts
}

pub fn machines() -> Vec<Vec<u8>> {
    let presets = texts(files("src/vliw/machine/presets", &[".machine"]));
    presets.chain([b"slot any\nregisters 8\nbranch-delay 2\npredication no\n".to_vec()]).collect()
}

pub fn lessons() -> Vec<Vec<u8>> {
    texts(files("static/lessons", &[".json"])).collect()
}

pub fn words(targets: &[Target], stages: &[Stage]) -> Vec<Vec<u8>> {
    let mut programs = Vec::new();
    for (_, compilation) in compilations(targets) {
        for code in stages.iter().filter_map(|&stage| compilation.stage(stage)?.code()) {
            programs.push(code.dwords().iter().flat_map(|dword| dword.to_le_bytes()).collect());
        }
    }
    programs
}

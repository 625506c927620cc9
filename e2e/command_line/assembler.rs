//! `asm` and `--patch`.

use std::path::{Path, PathBuf};

use base::source::Sources;
use driver::log::Log;
use driver::{InputFile, Request, Target};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, TARGETS};
use testing::{files_below, read_text, shared};

use crate::workspace::{CHIPS, Run, Workspace, assert_contains, project};

fn request(path: &Path, target: Target) -> Request {
    let name = path.to_string_lossy().trim_end_matches(".xz").into();
    Request::new(vec![InputFile { name, text: read_text(path), stage: None }], target)
}

/// Assembles both forms of each stage's listing, and counts the stages.
fn assert_assembles_back(request: &Request) -> usize {
    let compilation = driver::compile(request);
    let stages =
        Vec::from_iter(compilation.stages.iter().filter_map(|it| Some((it.stage, it.code()?))));
    for &(stage, code) in &stages {
        for text in [code.assembly().to_string(), code.editable_assembly()] {
            let mut sources = Sources::default();
            let file = sources.add("listing", &text);
            let lines = backend::log::lines(&sources[file].text, sources.whole(file));
            let words = request.target.backend(stage).unwrap().assemble(&lines).map(|it| it.dwords);
            let error =
                words.as_ref().err().map(|it| (&it.message, it.span.map(|it| sources.text(it))));
            let place = (&request.files[0].name, request.target.name(), stage, request.log_shader);
            assert!(words.as_deref().ok() == Some(code.dwords()), "{place:?}: {error:?}");
        }
    }
    stages.len()
}

fn assert_own_code_assembles_back(paths: impl Iterator<Item = PathBuf>) {
    let requests = paths.flat_map(|path| [MALI400, EVERGREEN, CAYMAN].map(|it| request(&path, it)));
    let count: usize = requests.map(|it| assert_assembles_back(&it)).sum();
    println!("{count} listings");
    assert!(count > 100);
}

fn stride(usual: usize) -> usize {
    if testing::is_thorough() { 1 } else { usual }
}

#[test]
fn the_listings_of_our_shaders_assemble_back() {
    assert_own_code_assembles_back(files_below(&project("tests/shaders")).into_iter());
}

#[test]
fn the_listings_of_both_corpora_assemble_back() {
    let folders = ["corpus/apps", "corpus/run", "corpus-extra/apps", "corpus-extra/run"];
    let Some(folders) = folders.map(shared).into_iter().collect::<Option<Vec<_>>>() else { return };
    assert_own_code_assembles_back(
        folders.iter().flat_map(|it| files_below(it)).step_by(stride(23)),
    );
}

#[test]
fn the_listings_of_mesas_logs_assemble_back() {
    let Some(folder) = shared("corpus/mesa") else { return };
    let logs =
        files_below(&folder).into_iter().filter(|it| it.to_string_lossy().ends_with(".log.xz"));
    let mut count = 0;
    for path in logs.step_by(stride(7)) {
        let log = Log::of(&read_text(&path), TARGETS).unwrap();
        for shader in &log.shaders {
            count += assert_assembles_back(&Request {
                log_shader: Some(shader.number),
                ..request(&path, log.target)
            });
        }
    }
    println!("{count} listings");
    assert!(count > 100);
}

#[test]
fn asm_reads_what_compile_and_disasm_print() {
    let workspace = Workspace::new();
    for (chip, stage) in CHIPS.into_iter().flat_map(|chip| [(chip, "vs"), (chip, "fs")]) {
        let (both, options) =
            (format!("tint.vert tint.frag -t {chip}"), format!("-t {chip} -s {stage}"));
        workspace.output(&format!("compile {both} -s {stage} --emit bin -o code.bin"));
        let hex = workspace.output(&format!("compile {both} -s {stage} --emit hex"));
        for command in [format!("compile {both}"), format!("disasm code.bin {options}")] {
            // As an editor on Windows would save it.
            workspace.write(
                "code.s",
                format!("\u{feff}{}", workspace.output(&command).replace('\n', "\r\n")),
            );
            let words = workspace.run(&format!("asm code.s {options} --emit bin")).expect(0).bytes;
            assert_eq!(words, std::fs::read(workspace.path("code.bin")).unwrap(), "{command}");
            assert_eq!(workspace.output(&format!("asm code.s {options}")), hex);
        }
    }
}

const PRODUCT: &str = "uniform vec4 a, b;\nvoid main() { gl_FragColor = a * b; }\n";

#[test]
fn a_patch_is_run_and_judged_and_an_unknown_mnemonic_is_an_error_at_its_line() {
    let workspace = Workspace::new();
    workspace.write("product.frag", PRODUCT);
    for (chip, product, other) in [("mali400", "mul.", "max."), ("cayman", "MUL_IEEE", "MAX_DX10")]
    {
        let listing = workspace.output(&format!("compile product.frag -t {chip}"));
        // The hex must go, since it would contradict the edited text.
        let without_hex = |line: &str| {
            let is_hex =
                |word: &str| word.len() == 8 && word.bytes().all(|it| it.is_ascii_hexdigit());
            Vec::from_iter(line.split(' ').filter(|it| !is_hex(it))).join(" ") + "\n"
        };
        let listing: String = listing.lines().map(without_hex).collect();
        let check = |text: String| {
            workspace.write("patch.s", text);
            workspace.run(&format!("check product.frag -t {chip} -s fs --patch patch.s"))
        };
        assert_contains(&check(listing.clone()).expect(0).stdout, "proved from");
        assert_eq!(check(listing.replacen(product, other, 1)).expect(1).rows()[0][0], "mismatch");
        let line = 1 + listing.lines().position(|it| it.contains(product)).unwrap();
        let Run { stderr, .. } = check(listing.replacen(product, "frob.", 1)).expect(1);
        assert_contains(&stderr, &format!("patch.s:{line}:"));
    }
}

#[test]
fn text_that_disagrees_with_its_hex_is_an_error() {
    let workspace = Workspace::new();
    workspace.write("product.frag", PRODUCT);
    for (chip, product, other) in
        [("mali400", "mul.v0", "max.v0"), ("cayman", "MUL_IEEE", "MAX_DX10")]
    {
        let log = workspace.output(&format!("compile product.frag -t {chip} --emit log"));
        let (before, after) = log.rsplit_once(product).unwrap();
        workspace.write("edited.log", format!("{before}{other}{after}"));
        let run = workspace.run("check edited.log").expect(1);
        assert_contains(&run.stderr, "this text disagrees with its hex");
        assert_contains(&run.stderr, &format!("edited.log:{}:", before.lines().count()));
        assert!(run.rows().iter().all(|row| row[0] != "agree"), "{}", run.stdout);
    }
}

#[test]
fn slots_that_a_driver_put_out_of_order_stay_in_their_group() {
    let workspace = Workspace::new();
    let listing = "0000 00000002 A0080000  ALU 3 @4
 0004 001FA0FE 20000010     1 y:     ADD                    R0.y,  PV.x, [0xC1000000 -8.000000]
 0006 80000C09 00006600       x:     MOVA_INT               __.x,  R9.w
 0008 C1000000                                               -8.000000 (-1056964608)
0002 00000000 80200000  NOP @0 EOP
";
    workspace.write("swapped.s", listing);
    let run = workspace.run("asm swapped.s -t evergreen -s fs --emit hex");
    assert_contains(&run.stdout.to_uppercase(), "001FA0FE");
    assert_contains(&run.stderr, "breaks slots");
}

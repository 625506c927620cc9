//! The disassembler, the checker and the simulator, on the programs in Mesa's logs.

use backend::{Backend, Code, Violation};
use base::machine::State;
use base::source::Stage;
use base::trace::Settings;
use driver::{InputFile, Request, compile};
use testing::{files_below, read_text, shared};

use super::super::PixelProcessor;
use super::super::isa::{self, rules};
use super::{code, compile_cleanly, simulate};
use crate::tests::MALI400;

struct Logged {
    dwords: Vec<u32>,
    lines: Vec<String>,
    color_register: u32,
}

fn logged_programs(log: &str) -> Vec<Logged> {
    let program = |(code, text): (Box<dyn Code>, &str)| {
        let lines = text.split_once("ppir codegen========\n").unwrap().1.lines();
        let lines = lines.take_while(|line| !line.starts_with("-----"));
        let is_assembly = |line: &&str| line.contains(|c: char| c > 'f');
        Logged {
            dwords: code.dwords().to_vec(),
            lines: lines.filter(is_assembly).map(str::to_owned).collect(),
            color_register: code.layout().outputs.first().map_or(0, |output| output.slot),
        }
    };
    testing::code_in_log(log, super::MALI400, Stage::Fragment).into_iter().map(program).collect()
}

/// Without the fields that Mesa's syntax loses.
fn disassembly(dwords: &[u32]) -> Vec<String> {
    let lines = PixelProcessor.disassemble(dwords).unwrap().lines.into_iter();
    lines.map(|line| line.text.split(" {").next().unwrap().to_owned()).collect()
}

fn seed() -> Option<Logged> {
    logged_programs(&read_text(&shared("seeds/lima-pp-debug-log.txt")?)).pop()
}

#[test]
fn every_logged_program_disassembles_to_mesas_text_and_is_legal() {
    let Some(folder) = shared("corpus/mesa/logs/mali400") else { return };
    let (mut programs, mut instructions) = (0, 0);
    for path in files_below(&folder) {
        for Logged { dwords, lines, .. } in logged_programs(&read_text(&path)) {
            assert_eq!(disassembly(&dwords), lines, "{}", path.display());
            assert_eq!(isa::violations(&dwords), [], "{}", path.display());
            assert_eq!(PixelProcessor.rare_forms(&dwords), [], "{}", path.display());
            (programs, instructions) = (programs + 1, instructions + lines.len());
        }
    }
    assert!(programs >= 150, "only {programs} programs of {instructions} instructions were found");
}

/// The logs hold no uniforms, so only the programs that need no input can be run.
#[test]
fn mesas_programs_compute_what_their_tests_expect() {
    let Some(corpus) = shared("corpus") else { return };
    let logs = corpus.join("mesa/logs/mali400");
    let mut checked = 0;
    for path in files_below(&logs) {
        let test =
            path.strip_prefix(&logs).unwrap().with_extension("").with_extension("shader_test");
        let probe = read_text(&corpus.join(test));
        let programs = logged_programs(&read_text(&path));
        let [program] = &programs[..] else { continue };
        let expects_green =
            probe.matches("probe").count() == 1 && probe.contains("rgba 0.0 1.0 0.0 1.0");
        if expects_green && !program.lines.concat().replace("load.t", "").contains("load.") {
            let (_, color) =
                simulate(&program.dwords, program.color_register, &[], [0.0; 4]).unwrap();
            assert_eq!(color, [0.0, 1.0, 0.0, 1.0].map(Some), "{}", path.display());
            checked += 1;
        }
    }
    assert!(checked >= 3, "only {checked} programs were checked");
}

#[test]
fn the_pasted_log_disassembles_to_its_text_and_breaks_one_rule() {
    let Some(seed) = seed() else { return };
    // Pasting has lost repeated and trailing spaces.
    let tokens = |lines: &[String]| -> Vec<Vec<String>> {
        lines.iter().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
    };
    assert_eq!(seed.lines.len(), 89);
    assert_eq!(tokens(&disassembly(&seed.dwords)), tokens(&seed.lines));
    assert_eq!(
        isa::violations(&seed.dwords),
        [Violation { at: 410, rule: rules::COMBINER_RESULT.clone() }]
    );
}

#[test]
fn the_pasted_log_computes_the_known_colours() {
    let Some(seed) = seed() else { return };
    for (integers, varying, expected) in [
        ([0.0, 1.0, 2.0], [0.125, 0.25, 0.5, 0.75], "0.500000 0.125000 0.750000 1.000000"),
        ([0.0, 1.0, 2.0], [0.9, 0.1, 0.3, 0.6], "0.300049 0.899902 0.600098 1.000000"),
        ([1.0, 0.0, 1.0], [0.125, 0.25, 0.5, 0.75], "0.187500 0.062500 0.375000 -2.666016"),
    ] {
        let values = integers.into_iter().chain([2.0, 3.0, 4.0, 0.5, 1.0 / 3.0, 0.25]);
        let uniforms: Vec<f32> = values.flat_map(|value| [value, 0.0, 0.0, 0.0]).collect();
        let (state, color) =
            simulate(&seed.dwords, seed.color_register, &uniforms, varying).unwrap();
        assert_eq!(state, State::Finished);
        assert_eq!(color.map(|lane| format!("{:.6}", lane.unwrap())).join(" "), expected);
    }
}

#[test]
fn the_pasted_logs_shader_takes_at_most_55_words_and_no_spill() {
    let Some(path) = shared("seeds/nested-struct-dynamic-index.shader_test") else { return };
    let file =
        InputFile { name: "nested.shader_test".to_owned(), text: read_text(&path), stage: None };
    let request = || Request::new(vec![file.clone()], MALI400);
    let stats = code(&compile(&request())).stats();
    assert!(stats.words <= Some(55), "{stats:?}");
    assert_eq!((stats.spills, stats.fills), (Some(0), Some(0)));
    driver::exec::shader_test::run(request()).unwrap();
}

#[test]
fn a_sampler_may_be_named_texture() {
    let source = "#version 100\nvarying lowp vec2 at; uniform sampler2D texture;
        void main() { gl_FragColor = texture2D(texture, at); }";
    let assembly = code(&compile_cleanly(source, Settings::default())).assembly().to_string();
    assert_eq!(assembly, "load.v ^discard.xy 0.xy, texld 0, mov.v0 $0 ^texture , sync, stop\n");
}

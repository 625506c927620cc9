//! Our own code, printed as a log and read back.

use driver::CompiledStage;
use proptest::prelude::*;
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400};
use testing::{files_below, read_text};
use view::GridRow;

use super::*;
use crate::tests::planted;
use crate::{Effort, check_stage};

const PROGRAM: &str = "[vertex shader]
attribute vec4 position; uniform mat2 turn; uniform int count; varying vec2 at;
void main() {
    at = turn * position.xy;
    for (int i = 0; i < count; i++) at = at * 0.5 + 0.25;
    gl_Position = position;
}
[fragment shader]
varying vec2 at; uniform sampler2D image; uniform vec4 tint;
void main() {
    if (at.x > tint.w) discard;
    gl_FragColor = texture2D(image, at) * tint + sqrt(abs(at.y));
}";

fn program_log(target: Target) -> String {
    log_of("program.shader_test", PROGRAM, target, None)
}

#[test]
fn a_log_of_our_own_code_gives_the_same_words_and_agrees() {
    let shaders = files_below(&testing::project_path("tests/shaders"));
    let tests = shaders.iter().filter(|it| it.extension().is_some_and(|it| it == "shader_test"));
    for (path, target) in tests.step_by(3).zip(CHIPS.into_iter().cycle()) {
        // The Mali-400 lacks what the shaders in these two folders need.
        let needs_r600 = ["modern", "stages"].iter().any(|it| path.parent().unwrap().ends_with(it));
        let target = if needs_r600 && target == MALI400 { EVERGREEN } else { target };
        let (name, source) = (path.display().to_string(), read_text(path));
        let compiled = compile(&request(&name, &source, target));
        assert_eq!(compiled.succeeded(), !source.contains("\nlink error"), "{name} on {target:?}");
        if compiled.succeeded() {
            let log = log_of(&name, &source, target, None);
            assert_eq!(dwords(&import(&log)), dwords(&compiled), "{name} on {target:?}");
            assert!(agrees(&log), "{name} on {target:?}: {:?}", verdicts(&log, None));
        }
    }
}

#[test]
fn a_fault_in_a_back_end_is_blamed_on_a_word_of_the_log() {
    for (fault, target, words) in [
        (planted("pp-inverted-discard"), MALI400, &["(`branch.", "goes the wrong way"][..]),
        (planted("pp-lost-clamp"), MALI400, &["the instruction at offset", "but the NIR has"]),
        (planted("gp-lost-negation"), MALI400, &["instruction ", "(`mul."]),
        (planted("gp-forwarding-distance"), MALI400, &["instruction ", "but the NIR has"]),
        (planted("r600-lost-magnitude"), CAYMAN, &["where the NIR has", "`MUL_IEEE R0.y, PV.y"]),
        (planted("r600-missed-interference"), EVERGREEN, &["overwrites the value"]),
    ] {
        let log = |fault: PlantedFault, is_on: bool| {
            log_of(fault.example_path, fault.example, target, is_on.then_some(fault))
        };
        assert!(agrees(&log(fault, false)), "{fault:?}");
        let culprit = culprit(&log(fault, true));
        assert!(words.iter().all(|it| culprit.contains(it)), "{fault:?}: {culprit}");
    }
}

#[test]
fn a_log_survives_saving_and_pasting() {
    let squeeze = |line: &str| view::single_spaced(line) + "\n";
    for target in CHIPS {
        let log = program_log(target);
        let expected = dwords(&import(&log));
        assert_eq!(expected.len(), 2);
        for (what, text) in [
            ("BOM and CRLF", format!("\u{feff}{}", log.replace('\n', "\r\n"))),
            ("CR", log.replace('\n', "\r")),
            ("lost blanks", log.lines().map(squeeze).collect()),
            ("no-break spaces", log.replace([' ', '\t'], "\u{a0}")),
            ("minus signs", log.replace('-', "\u{2212}")),
            ("blank lines", log.replace('\n', "\n\n")),
            ("a fence", format!("It fails:\n```text\n{log}```\nSign in to comment: 12")),
        ] {
            let imported = import(&text);
            assert_eq!(warnings(&imported), [""; 0], "{what} on {target:?}");
            assert_eq!(dwords(&imported), expected, "{what} on {target:?}");
            assert!(agrees(&text), "{what} on {target:?}");
        }
    }
}

#[test]
fn a_byte_order_mark_within_a_log_of_words_alone_is_passed_over() {
    let log = program_log(CAYMAN);
    let words = &log[log.rfind("bytecode").unwrap()..];
    let expected = dwords(&import(words));
    assert_eq!(expected.len(), 1);
    for pasted in [format!("It fails:\n\u{feff}{words}"), words.replace('\n', "\n\u{feff}")] {
        assert_eq!(dwords(&import(&pasted)), expected);
    }
}

#[test]
fn a_log_that_is_cut_off_loads_as_far_as_it_goes_and_blames_nothing() {
    for target in [MALI400, CAYMAN] {
        let log = program_log(target);
        for end in (0..log.len()).step_by(173) {
            let (compilation, target) = import_shader(&log[..end], None);
            show(&compilation);
            let is_cut = |stage: &&CompiledStage| {
                stage.imported.as_ref().is_some_and(|imported| !imported.is_whole)
            };
            for cut in compilation.stages.iter().filter(is_cut) {
                assert!(warnings(&compilation).iter().any(|it| it.contains("machine code")));
                let effort = Effort::FULL;
                let verdict =
                    check_stage(&compilation, target, cut.stage, Default::default(), effort);
                assert!(
                    matches!(verdict, Some(Verdict::Inconclusive { .. })),
                    "{end}: {verdict:?}"
                );
            }
            show(&import(&log[end..]));
        }
    }
}

#[test]
fn a_missing_line_of_words_is_noticed() {
    for (target, line) in [(MALI400, "001 (@"), (EVERGREEN, " x: ")] {
        let log = program_log(target);
        let lost = log.lines().rfind(|it| it.contains(line)).unwrap();
        let imported = import(&log.replace(lost, ""));
        assert!(warnings(&imported)[0].contains("machine code for this fragment shader"));
    }
}

#[test]
fn an_operation_is_a_relative_of_its_nir_and_of_its_lines_in_the_log() {
    let compilation = import(&program_log(MALI400));
    for (stage, operation, nir) in [(0, "max", "fmax"), (1, "sqrt", "fsqrt")] {
        let compiled = &compilation.stages[stage];
        let cells =
            compiled.code().unwrap().schedule().rows.into_iter().flat_map(|row| match row {
                GridRow::Word { cells, .. } => cells,
                GridRow::Band { .. } => Vec::new(),
            });
        let cell = cells.flatten().find(|cell| cell.text == operation).unwrap();
        let related = compilation.origins.relatives(&[cell.origin.unwrap()]);
        for (record, text) in compilation.records_of(compiled.stage).zip([nir, operation]) {
            let lines = record.snapshot.listing().lines.into_iter();
            let lit: Vec<_> =
                lines.filter(|it| it.origin.is_some_and(|it| related[it as usize])).collect();
            assert!(lit.len() == 1 && lit[0].text.contains(text), "{lit:?}");
        }
    }
}

#[test]
fn a_trimmed_log_gives_the_same_stage() {
    for target in CHIPS {
        let whole = import(&format!("noise\n{}\nnoise", program_log(target)));
        let imported = whole.stages[1].imported.as_ref().unwrap();
        let text = imported.trimmed(&whole.sources);
        assert!(!text.contains("noise") && !text.contains("VERTEX") && agrees(&text));
        let origins = |compilation: &Compilation, first: u32| -> Vec<_> {
            let rows = compilation.stages.last().unwrap().code().unwrap().encoding().rows;
            rows.iter()
                .flat_map(|row| &row.fields)
                .map(|it| it.origin.map(|it| it - first))
                .collect()
        };
        assert_eq!(origins(&import(&text), 0), origins(&whole, imported.first_origin));
    }
}

#[test]
fn bare_words_load_for_every_processor() {
    for target in CHIPS {
        for (words, stage) in dwords(&import(&program_log(target))).iter().zip(["vert", "frag"]) {
            let hex: String = words.iter().map(|dword| format!("{dword:08x}\r\n")).collect();
            let loaded = compile(&request("words.txt", &format!("```\n{hex}```"), target));
            assert_eq!(dwords(&loaded), std::slice::from_ref(words), "{stage} on {target:?}");
            assert_eq!(warnings(&loaded), [""; 0], "{stage} on {target:?}");
            show(&loaded);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn no_flipped_bit_panics(chip in 0..3usize, flips in prop::collection::vec((any::<usize>(), 0..32u32), 1..4)) {
        let log = program_log(CHIPS[chip]);
        let is_word = |word: &&str| word.len() == 8 && u32::from_str_radix(word, 16).is_ok();
        let words: Vec<_> = log.split_whitespace().filter(is_word).collect();
        let damaged = flips.iter().fold(log.clone(), |text, &(index, bit)| {
            let word = words[index % words.len()];
            text.replacen(word, &format!("{:08x}", u32::from_str_radix(word, 16).unwrap() ^ 1 << bit), 1)
        });
        let (compilation, target) = import_shader(&damaged, None);
        show(&compilation);
        let effort = Effort { trials: 4, steering_runs: 0, step_limit: 1 << 10, ..Effort::FULL };
        for stage in [Stage::Vertex, Stage::Fragment] {
            check_stage(&compilation, target, stage, Default::default(), effort);
        }
    }
}

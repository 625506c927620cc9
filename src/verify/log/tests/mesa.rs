//! Mesa's own logs.

use std::path::Path;

use slotscope::targets::TARGETS;
use testing::{files_below, read_text, shared};

use super::*;

#[test]
fn the_inverted_discard_is_blamed_on_its_branch() {
    let Some(path) = shared("miscompiles/pp-discard-inverted.log") else { return };
    let culprit = culprit(&read_text(&path));
    assert!(culprit.starts_with("the instruction at offset 0 (`branch.le"), "{culprit}");
}

#[test]
fn the_lost_negation_is_found_between_the_select_and_the_store() {
    let Some(path) = shared("miscompiles/gp-select-negation.log") else { return };
    let culprit = culprit(&read_text(&path));
    assert!(culprit.starts_with("instruction 7 "), "{culprit}");
    assert!(culprit.contains("from instruction 4 (`sel"), "{culprit}");
}

#[test]
fn the_pasted_log_agrees_with_one_warning_and_has_the_size_that_it_states() {
    let Some(path) = shared("seeds/lima-pp-debug-log.txt") else { return };
    let (text, compilation) = (read_text(&path), import(&read_text(&path)));
    assert!(agrees(&text));
    assert_eq!(
        warnings(&compilation),
        ["the instruction at offset 410 breaks the rule combiner-result"]
    );
    let stats = compilation.stages[0].code().unwrap().stats();
    assert_eq!((stats.words, stats.spills, stats.fills), (Some(89), Some(8), Some(10)));
}

#[test]
fn the_log_that_ends_in_an_assertion_gives_its_glsl_ir_and_nir() {
    let Some(path) = shared("seeds/lima-standalone-assertion.txt") else { return };
    let mut compilation = import(&read_text(&path));
    assert_eq!(warnings(&compilation), ["the logged compiler stopped here, at a failed assertion"]);
    assert!(compilation.records[0].snapshot.listing().to_string().contains("tex"));
    assert!(compilation.glsl_ir(Stage::Fragment).unwrap().to_string().contains("(tex vec4"));
}

/// The logs that do not agree, each with its target, its name and its verdict.
const KNOWN_DISAGREEMENTS: [(&str, &str, &str); 7] = [
    // Mesa puts the bias in `$0.x` and then builds the coordinate in the same register, so the
    // lookup takes the coordinate for the bias.
    ("mali400", "glsl-fs-texture2dproj-bias-2.log.xz", "mismatch"),
    // The vertex shader passes a boolean in a float varying, where its bits are a NaN.
    ("evergreen", "interface-block-interpolation-named.log.xz", "inconclusive"),
    ("evergreen", "interface-block-interpolation-unnamed.log.xz", "inconclusive"),
    ("cayman", "interface-block-interpolation-named.log.xz", "inconclusive"),
    ("cayman", "interface-block-interpolation-unnamed.log.xz", "inconclusive"),
    // A channel of the colour is a constant NaN.
    ("mali400", "glsl-const-builtin-inversesqrt.log.xz", "inconclusive"),
    ("mali400", "glsl-const-builtin-normalize.log.xz", "inconclusive"),
];

/// The worst verdict on any variant of the application's shaders in a log, which must import cleanly.
fn verdict_on_log(path: &Path) -> &'static str {
    let text = read_text(path);
    let log = Log::of(&text, TARGETS).unwrap();
    let mut verdicts = Vec::new();
    for shader in log.application_shaders() {
        let (compilation, target) = import_shader(&text, Some(shader.number));
        assert_eq!(warnings(&compilation), [""; 0], "{}", path.display());
        show(&compilation);
        verdicts.extend(check(&compilation, target, Assignments::default()));
    }
    assert_eq!(verdicts.len(), log.application_shaders().len(), "{}", path.display());
    if verdicts.iter().any(|(_, it)| matches!(it, Verdict::Mismatch(_))) {
        "mismatch"
    } else if verdicts.iter().any(|(_, it)| matches!(it, Verdict::Inconclusive { .. })) {
        "inconclusive"
    } else {
        "agree"
    }
}

/// It takes the known disagreements and one other log in 15, or all with `SLOTSCOPE_THOROUGH=1`.
#[test]
fn the_logs_import_and_all_but_the_known_ones_agree() {
    let Some(folder) = shared("corpus/mesa/logs") else { return };
    let step = if testing::is_thorough() { 1 } else { 15 };
    let (mut known_logs, mut surprises) = (0, Vec::new());
    for (index, path) in files_below(&folder).iter().enumerate() {
        let known = KNOWN_DISAGREEMENTS.iter().find(|(target, name, _)| {
            path.starts_with(folder.join(target)) && path.ends_with(name)
        });
        known_logs += usize::from(known.is_some());
        if known.is_some() || index % step == 0 {
            let (found, expected) = (verdict_on_log(path), known.map_or("agree", |it| it.2));
            if found != expected {
                surprises.push(format!("{}: {found}, not {expected}", path.display()));
            }
        }
    }
    assert_eq!(surprises, [""; 0]);
    assert_eq!(known_logs, KNOWN_DISAGREEMENTS.len());
}

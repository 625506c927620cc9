//! Mesa's own logs.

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

/// One log in 15, or all with `SLOTSCOPE_THOROUGH=1`.
#[test]
fn the_logs_import_and_nearly_all_agree() {
    let Some(folder) = shared("corpus/mesa/logs") else { return };
    let step = if std::env::var_os("SLOTSCOPE_THOROUGH").is_some() { 1 } else { 15 };
    let (paths, mut others) = (files_below(&folder), Vec::new());
    for path in paths.iter().step_by(step) {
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
        let other = verdicts.into_iter().find(|(_, it)| !matches!(it, Verdict::Agree { .. }));
        others.extend(other.map(|verdict| format!("{}: {verdict:?}", path.display())));
    }
    let count = paths.len().div_ceil(step);
    println!("{} of {count} do not agree:\n{}", others.len(), others.join("\n"));
    assert!(others.len() <= count.div_ceil(20));
}

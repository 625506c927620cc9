//! Machine words: their timing, their rules, their text and their proof.

use backend::proof::Proof;
use backend::{Backend, ImportedWords};
use base::source::{Diagnostic, Sources, Stage};
use base::trace::{Origins, Settings};
use proptest::prelude::*;
use testing::{clean, code, compile_alone, shade};

use super::{TARGET, assert_agrees, compile, five_slot, random_machine};
use crate::{Machine, Vliw};

/// It has every kind of operation and operand.
pub const VARIED: &str = "
    uniform sampler2D image; uniform samplerCubeShadow cube; uniform int n; uniform vec4 u[8];
    layout(std140) uniform Block { vec4 w; };
    in vec3 v;
    void main() {
        float a[8], s = dFdx(v.x) * -0.0;
        for (int i = 0; i < 8; i++) a[i] = u[i].x;
        for (int i = 0; i < (n & 7); i++) { if (u[i].y > v.z) a[i] = s; else s += a[i] * 1e-7; }
        s += textureGrad(cube, vec4(v, s), u[0].xyz, u[1].xyz) + a[n & 7] + gl_FragCoord.y;
        colour = textureOffset(image, v.xy, ivec2(-8, 7)) * s + w;
        if (v.y > 1.5) discard;
    }";

fn assemble(text: &str) -> Result<Vec<u32>, Diagnostic> {
    let mut sources = Sources::default();
    let file = sources.add("test", text);
    Ok(Vliw.assemble(&backend::log::lines(text, sources.whole(file)))?.dwords)
}

fn on(machine: Machine, words: &str) -> String {
    machine.to_string().lines().map(|line| format!(".{line}\n")).chain([words.to_owned()]).collect()
}

/// The rules that the words break, and the number that they leave in r0.
fn run(machine: Machine, words: &str) -> (Vec<String>, f64) {
    let host = compile(machine, "void main() { colour = vec4(0.0); }", Settings::default());
    let stores = ["x", "y", "z", "w"].map(|lane| format!("{lane}: mem0 store out[0].{lane}, r0\n"));
    let dwords =
        assemble(&on(machine, &format!("{words}\nwait: nop\nmore: nop\n{}", stores.concat())))
            .unwrap();
    let rules =
        Vliw.violations(&dwords).into_iter().map(|it| format!("{} at {}", it.rule.name, it.at));
    let (layout, interface) =
        (code(&host).layout().clone(), code(&host).executor().interface().clone());
    let origin = Origins::default().synthetic();
    let loaded =
        Vliw.load(ImportedWords { dwords: dwords.clone(), layout, interface }, &mut |_, _| origin);
    (rules.collect(), shade(loaded.unwrap().executor(), &[]).unwrap()[0])
}

#[test]
fn a_result_arrives_after_its_latency_and_nothing_waits_for_it() {
    let start = "a: fp0 r1 = mov 1.0\n b: fp0 r1 = fadd r1, 4.0\n c: nop\n";
    assert_eq!(run(five_slot(), &format!("{start} d: nop\n e: fp0 r0 = mov r1")), (vec![], 5.0));
    assert_eq!(
        run(five_slot(), &format!("{start} d: fp0 r0 = mov r1")),
        (vec!["latency at 3".into()], 1.0)
    );
}

#[test]
fn a_slow_result_overwrites_a_later_quick_one() {
    let words = "a: fp0 r0 = fadd 2.0, 2.0\n b: fp0 r0 = mov 1.0";
    assert_eq!(run(five_slot(), words), (vec!["write-order at 1".into()], 4.0));
}

#[test]
fn a_word_reads_before_it_writes() {
    let words = "a: fp0 r0 = mov 1.0\n fp1 r1 = mov 2.0\n b: fp0 r1 = mov r0\n fp1 r0 = mov r1";
    assert_eq!(run(five_slot(), words), (vec![], 2.0));
}

#[test]
fn the_words_in_a_branch_s_delay_run() {
    let words = "a: int0 jump wait\n fp0 r0 = mov 1.0\n b: fp0 r0 = mov 2.0\n c: fp0 r0 = mov 3.0\n d: fp0 r0 = mov 4.0";
    for branch_delay in 0..4 {
        assert_eq!(
            run(Machine { branch_delay, ..five_slot() }, words),
            (vec![], f64::from(branch_delay + 1))
        );
    }
    let nested = "a: int0 jump x\n fp0 r0 = mov 1.0\n b: int0 jump x";
    assert_eq!(run(Machine { branch_delay: 1, ..five_slot() }, nested).0, ["one-branch at 1"]);
}

#[test]
fn a_result_is_followed_round_a_loop() {
    let words =
        "a: fp0 r0 = mov 1.0\n fp1 r1 = mov 0\n b: fp0 r0 = fadd r0, r0\n int0 bne r1, 0, b";
    assert_eq!(run(five_slot(), words), (vec!["latency at 1".into()], 2.0));
}

#[test]
fn a_guard_switches_an_operation_off() {
    let words = "a: fp0 r1 = mov 1\n b: fp0 (r1) r0 = mov 1.0\n c: fp0 (!r1) r0 = mov 2.0";
    assert_eq!(run(five_slot(), words), (vec![], 1.0));
}

#[test]
fn wrong_assembly_is_refused_with_its_cause() {
    for (words, message) in [
        ("a: int0 r1 = fadd r1, r2", "does not accept"),
        ("a: fp0 r64 = mov 0", "a register that the machine does not have"),
        ("a: fp0 r1 = fadd 1.0, 2.0", "a second immediate"),
        ("a: fp0 r1 = mov 0\n fp0 r2 = mov 0", "two operations for fp0"),
        ("a: fp7 r1 = mov 0", "one of the machine's slots"),
        ("a: fp0 r1 = fadd r2", "lacks an operand"),
        ("a: fp0 r1 = mov 4294967296", "a 32-bit number"),
        ("a: fp0 fadd r1, r2", "needs a register for its result"),
        ("a: int0 jump b", "`b` labels no word"),
        ("a: nop\n a: nop", "labels two words"),
        ("a: mem0 r1 = load array0[r1+].x", "an offset"),
        ("fp0 r1 = mov 0", "needs a label"),
    ] {
        let error = assemble(&on(five_slot(), words)).unwrap_err();
        assert!(error.message.contains(message) && error.span.is_some(), "{words}: {error:?}");
    }
}

#[test]
fn a_sampler_or_block_whose_number_does_not_fit_its_field_is_refused() {
    // Buffer 0 holds the plain uniforms, so the blocks start at 1.
    for (declaration, value, last, name) in [
        ("uniform sampler2D s[1100];", "texture(s[N], vec2(0.5))", 1023, "sampler1023."),
        ("layout(std140) uniform B { vec4 w; } b[1100];", "b[N].w", 1022, "uniform1023["),
    ] {
        let reading = |index: u32| {
            let value = value.replace('N', &index.to_string());
            let text =
                format!("#version 330\n{declaration} out vec4 c; void main() {{ c = {value}; }}");
            compile_alone(TARGET, Stage::Fragment, &text, Settings::default())
        };
        assert!(code(&clean(reading(last))).assembly().to_string().contains(name));
        let errors = reading(last + 1).diagnostics;
        assert!(
            errors.iter().any(|it| it.message.contains("over the limit of 1024")),
            "{errors:?}"
        );
    }
}

#[test]
fn every_kind_of_operation_runs_and_assembles_back_on_any_machine() {
    for machine in (0..8).map(random_machine).chain([five_slot()]) {
        let compilation = compile(machine, VARIED, Settings::default());
        let code = code(&compilation);
        assert_eq!(assemble(&code.assembly().to_string()).unwrap(), code.dwords());
        assert_eq!(code.prove(code.dwords()), Proof::From("spill"), "{machine}");
        assert_eq!(
            code.encoding().rows.into_iter().flat_map(|row| row.dwords).collect::<Vec<_>>(),
            code.dwords()
        );
        assert!(code.registers().pressure.iter().all(|&live| live <= machine.registers));
        assert_agrees(machine, VARIED, Settings::default());
    }
}

#[test]
fn changed_words_are_proved_only_if_they_compute_the_same() {
    let source = "uniform vec4 u[8]; uniform int n; void main() { float a[8], s = 1.0;
        for (int i = 0; i < n; i++) { if (i > 1) s *= u[0].y; a[i] = s + u[1].x; s -= 0.5; }
        colour = vec4(s, a[0], a[1], a[2]); }";
    let compilation = compile(five_slot(), source, super::without(&["pipeline"]));
    let (code, given): (_, testing::Given) =
        (code(&compilation), &[("n", &[5.0]), ("u", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])]);
    let (right, mut refused) = (shade(code.executor(), given), 0);
    for bit in 0..32 * code.dwords().len() {
        let mut dwords = code.dwords().to_vec();
        dwords[bit / 32] ^= 1 << (bit % 32);
        if code.prove(&dwords) != Proof::From("spill") {
            refused += usize::from(Vliw.violations(&dwords).is_empty());
            continue;
        }
        let (layout, interface) = (code.layout().clone(), code.executor().interface().clone());
        let origin = Origins::default().synthetic();
        let changed = Vliw.load(ImportedWords { dwords, layout, interface }, &mut |_, _| origin);
        assert_eq!(shade(changed.unwrap().executor(), given), right, "bit {bit}");
    }
    assert!(refused > 500, "only {refused} changes were legal and not proved");
}

#[test]
fn whatever_decodes_assembles_back_to_the_same_dwords() {
    let compilation = compile(five_slot(), VARIED, Settings::default());
    let original = code(&compilation).dwords();
    let config = ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1500)
    };
    proptest!(config, |(bit in 0..32 * original.len())| {
        let mut dwords = original.to_vec();
        dwords[bit / 32] ^= 1 << (bit % 32);
        let backend = Vliw;
        // A target beyond the end has no label.
        let has_labels = backend.violations(&dwords).iter().all(|it| it.rule.name != "branch-target");
        if let (Ok(listing), true) = (backend.disassemble(&dwords), has_labels) {
            prop_assert_eq!(assemble(&listing.to_string()).unwrap(), dwords);
        }
    });
}

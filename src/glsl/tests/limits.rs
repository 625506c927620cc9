//! Long, deep and damaged input: it compiles or is refused, and never panics.

use base::source::Stage;
use base::trace::{Ir, Origins};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::listing::SAMPLE;
use super::{Outcome, fragment};

fn in_main(body: &str) -> Outcome {
    fragment(&format!(
        "#version 420\nuniform float u; uniform sampler2D s; out vec4 c; void main() {{ {body} }}"
    ))
}

/// Prints and translates what compiled, and checks the NIR.
fn finish(outcome: &Outcome) {
    let mut origins = Origins::default();
    assert!(!outcome.program().listing(Stage::Fragment, &mut origins).lines.is_empty());
    outcome.program().to_nir(Stage::Fragment, &mut origins).unwrap().validate().unwrap();
}

#[test]
fn long_chains_use_little_stack() {
    let bodies = [
        format!("c.x = u{};", " + u * 2.0".repeat(10_000)),
        format!("c.x = float(u > 0.0{});", " && c.y++ > u".repeat(3000)),
        format!("{} c.x = 0.0;", "if (u > 1.0) c.x = 1.0; else ".repeat(3000)),
        format!("c.x = 0.0{};", ", c.y = u".repeat(3000)),
        format!("c = texture((u + u{}), vec2(u));", ", s".repeat(3000)),
    ];
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread
        .spawn(move || bodies.iter().for_each(|body| finish(&in_main(body))))
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let shapes = [
        ("c.x = ", "(", "u", ")", ";"),
        ("c.x = ", "-sin(", "u", ")", ";"),
        ("", "if (u > 0.0) {", "", "}", ""),
        ("c.x = ", "(", "u", ").x.x", ";"),
    ];
    let check = move || {
        for (before, open, middle, close, after) in shapes {
            let nest = |depth| {
                in_main(
                    &[before, &open.repeat(depth), middle, &close.repeat(depth), after].concat(),
                )
            };
            finish(&nest(80));
            for depth in [260, 20_000] {
                assert_eq!(nest(depth).described().len(), 1);
                assert!(nest(depth).first_error().contains("limit of 256"), "{open}");
            }
        }
    };
    // Frames are many times larger without optimisation.
    std::thread::Builder::new().stack_size(16 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn growth_is_refused_by_name() {
    let doubling = |line: fn(usize) -> String| (1..40).map(line).collect::<String>();
    let macros = doubling(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    let structs = doubling(|n| format!("struct S{n} {{ S{} a, b; }};", n - 1));
    let cases = [
        (format!("#define M0 {}\n{macros}M39", "; ".repeat(500)), "tokens"),
        (format!("#define F(x) x\n{}{}", "F(".repeat(300), ")".repeat(300)), "macro calls nest"),
        (format!("#if {}1", "!".repeat(300)), "nests past"),
        (format!("struct S0 {{ int i; }};{structs}"), "65536 scalars"),
        ("float a[2000000000];".to_owned(), "65536 scalars"),
    ];
    for (text, message) in cases {
        assert!(fragment(&text).first_error().contains(message), "{message}");
    }
    let copies = in_main(&format!("float a[65536], b[65536]; {}", "a = b;".repeat(50)));
    let error = copies.program().to_nir(Stage::Fragment, &mut Origins::default()).unwrap_err();
    assert!(error.message.contains("instructions"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_shaders_give_valid_nir_or_an_error_with_a_place(edits in prop::collection::vec((0..4u8, any::<Index>(), any::<Index>()), 1..3)) {
        let mut pieces: Vec<&str> = SAMPLE.split_inclusive([' ', '(', ')', '.', '[', ';', '\n']).collect();
        for (kind, at, from) in edits {
            let (at, other) = (at.index(pieces.len()), *from.get(&pieces));
            match kind {
                0 => _ = pieces.remove(at),
                1 => pieces.insert(at, other),
                2 => pieces[at] = other,
                _ => pieces.insert(at, *from.get(&["/*", "\\\n", "#", "é", "-", "{", "}", "\r", "1e", ",", "++"])),
            }
        }
        let outcome = fragment(&pieces.concat());
        prop_assert_eq!(outcome.described().len(), outcome.diagnostics.len());
        prop_assert_eq!(outcome.program.is_some(), outcome.first_error().is_empty());
        if outcome.program.is_some() {
            finish(&outcome);
        }
    }
}

//! The exact search against brute force.

use std::collections::BTreeMap;

use base::source::Stage;
use protocol::learn::{Block, Judgement, Place, Proof, Search};
use protocol::message::Verdict;

use super::{Student, examples, students};

fn search(student: &mut Student, block: &Block, steps: u32) -> Search {
    student.open().search(block.summary.number, steps).unwrap()
}

/// A few scalar operations on inputs, uniforms, literals and each other.
fn generated(stage: Stage, count: u32, seed: u32) -> String {
    let mut noise = seed.wrapping_mul(0x9e37_79b9);
    let mut below = |limit: usize| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (noise >> 8) as usize % limit
    };
    let mut values: Vec<String> =
        ["a.x", "b.x", "c.x", "d.x", "k.x", "k.y", "k.z", "m.x", "m.y", "1.5"]
            .map(String::from)
            .into();
    let mut body = String::new();
    for number in 0..count {
        let (x, y) = (values[below(values.len())].clone(), values[below(values.len() - 1)].clone());
        let expression = match below(6) {
            0 => format!("{x} * {y}"),
            1 => format!("{x} + {y}"),
            2 => format!("max({x}, {y})"),
            3 => format!("min({x}, {y})"),
            4 => format!("floor({y})"),
            _ => format!("inversesqrt({y})"),
        };
        body += &format!("float t{number} = {expression};");
        values.extend(vec![format!("t{number}"); 2]);
    }
    let (input, output) =
        if stage == Stage::Vertex { ("attribute", "v") } else { ("varying", "gl_FragColor") };
    let mut lanes: Vec<_> = (count - 4..count).map(|number| format!("t{number}")).collect();
    (0..count - 4).for_each(|number| lanes[number as usize] += &format!(" * t{number}"));
    let result = lanes.join(", ");
    format!(
        "precision mediump float; {input} vec4 a, b, c, d; uniform vec4 k, m; varying vec4 v;
        void main() {{ {body} {output} = vec4({result}); }}"
    )
}

/// Whether any way of giving the operations words below `words` is accepted. It prunes nothing but
/// broken dependences, and checks each whole schedule afresh.
fn any_fits(student: &Student, block: &Block, words: u32, places: &mut Vec<Option<Place>>) -> bool {
    let Some(operation) = block.operations.get(places.len()) else {
        let accepted = student.scheduler(block).check(places);
        return accepted.is_ok_and(|it| it.words.is_some_and(|length| length <= words));
    };
    let inputs = block.edges.iter().filter(|edge| edge.to as usize == places.len());
    let first =
        inputs.map(|it| places[it.from as usize].unwrap().word + it.distance).max().unwrap_or(0);
    (first..if operation.columns.is_empty() { first + 1 } else { words }).any(|word| {
        places.push(Some(Place { word, column: None }));
        let fits = any_fits(student, block, words, places);
        places.pop();
        fits
    })
}

#[test]
fn the_search_agrees_with_brute_force_on_generated_blocks() {
    let seeds = if super::is_thorough() { 60 } else { 10 };
    let mut proofs = BTreeMap::new();
    for (target, stage) in [
        ("evergreen", Stage::Vertex),
        ("cayman", Stage::Vertex),
        ("mali400", Stage::Fragment),
        ("mali400", Stage::Vertex),
    ] {
        let mut improved = 0;
        for seed in 0..seeds {
            // The geometry processor's blocks have four stores besides.
            let count =
                if (target, stage) == ("mali400", Stage::Vertex) { 4 } else { 4 + seed % 3 };
            let text = generated(stage, count, seed);
            let mut student = Student::of_source(target, stage, &text);
            // From the baseline, the search has to find every word that it saves.
            (student.program.options.one_per_word, student.program.options.unoptimised) =
                (true, true);
            let block = student.blocks().remove(0);
            let found = search(&mut student, &block, Search::DEFAULT_STEPS);
            assert!(
                found.proof != Proof::OutOfSteps && found.bound <= found.words,
                "{target}: {text}"
            );
            assert!(
                !any_fits(&student, &block, found.words - 1, &mut Vec::new()),
                "{target}: {text}"
            );
            let Judgement::Scored(score) = student.judge(&found.best) else {
                panic!("{target}: {text}")
            };
            assert_eq!(score.words.len() as u32, found.words, "{target}: {text}");
            assert!(!matches!(score.verdict, Verdict::Differs(_)), "{target}: {text}");
            improved += u32::from(found.words < found.compiler_words);
            *proofs.entry(format!("{:?}", found.proof)).or_insert(0) += 1;
        }
        assert!(improved >= seeds / 5, "{target} {stage:?}");
    }
    assert!(proofs.contains_key("MeetsBound"), "{proofs:?}");
}

#[test]
fn only_a_proof_is_called_optimal() {
    let mut proofs = BTreeMap::new();
    for (name, mut student) in students(&examples()) {
        for block in student.blocks() {
            let found = search(&mut student, &block, 300);
            assert_eq!(found.text.contains("optimal"), found.proof.is_optimal(), "{name}");
            assert_eq!(found.proof == Proof::MeetsBound, found.words == found.bound, "{name}");
            assert!(found.steps <= 300 && found.words <= found.compiler_words);
            *proofs.entry(format!("{:?}", found.proof)).or_insert(0) += 1;
        }
    }
    assert!(proofs.contains_key("OutOfSteps") && proofs.contains_key("TooLarge"), "{proofs:?}");
}

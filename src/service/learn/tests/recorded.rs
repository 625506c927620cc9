//! What is replayed and explained must be what was emitted.

use std::collections::{BTreeMap, BTreeSet};

use backend::schedule::SEARCHED_PRIORITY;
use protocol::learn::{Block, BoundKind, Home};
use protocol::{Program, Stage};
use view::Decision;

use super::{Student, TARGETS, applications, examples, students};

/// The recorded placements are the block's cells, but for constants and ports, which have no unit.
fn assert_events_are_the_cells(name: &str, student: &Student, block: &Block) {
    let stage = &student.learn.last.as_ref().unwrap().scheduled;
    let mut placed = BTreeMap::new();
    for decision in stage.block(block.summary.number).unwrap().decisions {
        if let Decision::Placed { node, word, slot } = *decision {
            assert!(placed.insert((word, slot), node).is_none(), "{name}: a slot is filled twice");
        }
    }
    for (word, contents) in (0..).zip(&block.words) {
        for (column, slot) in (0..).zip(&contents.slots) {
            let (emitted, recorded) =
                (slot.as_ref().and_then(|it| it.cell.origin), placed.remove(&(word, column)));
            let left = (column as usize).checked_sub(1).and_then(|it| contents.slots[it].as_ref());
            let is_second_half =
                recorded.is_none() && left.is_some_and(|it| it.cell.origin == emitted);
            let is_literal = block.columns[column as usize].name == "lit";
            assert!(
                emitted == recorded || is_second_half || is_literal,
                "{name}: word {word}, column {column}"
            );
        }
    }
    assert!(placed.is_empty(), "{name}: {placed:?} were never emitted");
}

/// Each operation is chosen once, after its inputs, and shows in its slot from that step.
fn assert_steps_build_the_block(name: &str, block: &Block) {
    let mut chosen_at = vec![None; block.operations.len()];
    for (index, step) in (0..).zip(&block.steps) {
        assert!(step.ready.iter().all(|it| chosen_at[it.operation as usize].is_none()), "{name}");
        if let Some(choice) = step.choice {
            assert!(chosen_at[choice as usize].replace(index).is_none(), "{name}");
        }
    }
    let closings = block.steps.iter().filter(|step| step.choice.is_none());
    assert!(closings.map(|step| step.word).eq(0..block.summary.words), "{name}");
    assert_eq!(block.words.len() as u32, block.summary.words, "{name}");
    for (index, operation) in (0..).zip(&block.operations) {
        assert!(
            chosen_at[index as usize].is_some() && !operation.detail.is_empty(),
            "{name}: {operation:?}"
        );
        assert_eq!(operation.place.column.is_none(), operation.columns.is_empty(), "{name}");
        let Some(column) = operation.place.column else { continue };
        let slot = block.words[operation.place.word as usize].slots[column as usize].as_ref();
        let shown = slot.map(|slot| (slot.operation, Some(slot.step)));
        assert_eq!(shown, Some((Some(index), chosen_at[index as usize])), "{name}: {operation:?}");
        assert!(operation.columns.contains(&column), "{name}: {operation:?}");
        assert!(operation.earliest <= operation.place.word.min(operation.latest), "{name}");
    }
    for edge in &block.edges {
        let [from, to] = [edge.from, edge.to].map(|it| it as usize);
        let words = [from, to].map(|it| block.operations[it].place.word);
        assert!(
            chosen_at[from] < chosen_at[to] && words[0] + edge.distance <= words[1],
            "{name}: {edge:?}"
        );
    }
}

/// Returns how many blocks there were, and how many meet their bound.
fn assert_all_replay(programs: &[(String, Program)]) -> (u32, u32) {
    let (mut count, mut optimal) = (0, 0);
    for (name, mut student) in students(programs) {
        for block in student.blocks() {
            assert_events_are_the_cells(&name, &student, &block);
            assert_steps_build_the_block(&name, &block);
            assert!(
                block.bounds.iter().all(|it| it.words <= block.summary.words),
                "{name}: {:?}",
                block.bounds[0]
            );
            let bounds: BTreeSet<_> = block.bounds.iter().map(|it| &it.name).collect();
            let names: BTreeSet<_> = block.operations.iter().map(|it| &it.name).collect();
            assert_eq!(
                (bounds.len(), names.len()),
                (block.bounds.len(), block.operations.len()),
                "{name}"
            );
            (count, optimal) =
                (count + 1, optimal + u32::from(block.summary.bound == block.summary.words));
        }
    }
    (count, optimal)
}

#[test]
fn replaying_the_examples_gives_their_schedules_under_every_knob() {
    let mut programs = examples();
    assert!(assert_all_replay(&programs).0 > 50);
    for (index, (_, program)) in programs.iter_mut().enumerate() {
        program.options.register_limit = Some(2);
        program.options.one_per_word = index % 2 == 0;
    }
    assert!(assert_all_replay(&programs).0 > 50);
}

#[test]
fn replaying_the_application_shaders_gives_their_schedules() {
    let Some(programs) = applications(60, 1) else { return };
    for target in TARGETS {
        let own = programs.iter().filter(|(_, program)| program.target == target);
        let (count, optimal) = assert_all_replay(&Vec::from_iter(own.cloned()));
        eprintln!("{target}: {count} blocks, of which {optimal} meet their bound");
        assert!(count > 10, "{target}");
    }
}

#[test]
fn the_compiler_takes_what_the_exact_search_finds_and_replays_it() {
    let cases = [
        ("evergreen", "vec4(fract(b.yz * a.wz), ((a + u) * (a + b.yzwx)).zw)", 5),
        ("mali400", "vec4(((a * b) * b).xy, max(u + u, u * a.zwxy).xy)", 3),
    ];
    for (target, colour, words) in cases {
        let text = format!(
            "varying vec4 a, b; uniform vec4 u; void main() {{ gl_FragColor = {colour}; }}"
        );
        let mut student = Student::of_source(target, Stage::Fragment, &text);
        let block = student.blocks().remove(0);
        assert_eq!((block.summary.words, block.summary.bound), (words, words), "{target}");
        let is_searched = student.scheduler(&block).problem().priority_help == SEARCHED_PRIORITY;
        assert_eq!(is_searched, target == "evergreen");
        assert_events_are_the_cells(target, &student, &block);
        assert_steps_build_the_block(target, &block);
    }
}

const THREE_ROOTS: &str = "attribute vec4 a; void main() {
    gl_Position = vec4(inversesqrt(a.x), inversesqrt(a.y), inversesqrt(a.z), 1.0); }";

#[test]
fn three_transcendentals_are_bound_by_slot_t_and_wait_for_it() {
    let mut student = Student::of_source("evergreen", Stage::Vertex, THREE_ROOTS);
    let block = student.blocks().remove(0);
    let bound = &block.bounds[0];
    assert_eq!((bound.kind, bound.name.as_str(), bound.words), (BoundKind::Unit, "slot t", 3));
    let last =
        block.operations.iter().position(|it| it.place == (2, Some(4)).into()).unwrap() as u32;
    let reasons = student.open().why_no_earlier(0, last).unwrap();
    assert_eq!(reasons[0].rule.as_ref().unwrap().name, "slots");
    assert!(reasons[0].text.contains("cannot stand in words 1–2"), "{reasons:?}");
    assert_eq!(student.open().why_empty(0, 3, 0), None);
}

#[test]
fn values_that_interfere_never_share_a_lane_and_each_spill_names_its_competitors() {
    let mut spills = BTreeSet::new();
    let mut programs = examples();
    programs.iter_mut().for_each(|(_, program)| program.options.register_limit = Some(1));
    for (name, mut student) in students(&programs) {
        let Some(allocation) = student.open().allocation() else {
            continue;
        };
        let lanes = |step: usize| {
            let ranges = allocation.steps[step].ranges.iter();
            ranges.map(|&range| &allocation.chart.ranges[range as usize])
        };
        for (index, step) in allocation.steps.iter().enumerate() {
            if let Home::Spilled(_) = step.home {
                let processor = (student.program.target.clone(), student.stage);
                spills.extend((!step.interferes.is_empty()).then_some(processor));
                continue;
            }
            for other in step.interferes.iter().flat_map(|&other| lanes(other as usize)) {
                let mut sharing = lanes(index).filter(|own| own.lane == other.lane);
                let apart = sharing.all(|own| {
                    own.last_step <= other.first_step || other.last_step <= own.first_step
                });
                assert!(apart, "{name}: {step:?} and {other:?}");
            }
        }
    }
    for processor in [
        ("mali400", Stage::Fragment),
        ("mali400", Stage::Vertex),
        ("evergreen", Stage::Fragment),
        ("cayman", Stage::Fragment),
    ] {
        assert!(spills.contains(&(processor.0.to_owned(), processor.1)), "{spills:?}");
    }
}

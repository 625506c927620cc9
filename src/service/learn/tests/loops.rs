//! A pipelined loop's replay, its table by hand, and the replays of unrolling and if-conversion.

use std::collections::BTreeSet;

use protocol::Stage;
use protocol::learn::{Block, BlockSummary, BoundKind, Hand, Judgement, Place};
use protocol::message::Verdict;
use slotscope::targets::TARGETS;

use super::{Student, as_compiled};

fn student(body: &str) -> Student {
    let text = format!(
        "#version 130\nuniform vec4 x[64]; uniform float a = 0.5; uniform int n = 20;
        void main() {{ float s = 0.0;\nfor (int i = 0; i < n; i++) {body}\ngl_FragColor = vec4(s); }}"
    );
    Student::of_source("vliw", Stage::Fragment, &text)
}

fn pipeline(student: &mut Student) -> Block {
    let stage = student.open();
    stage.block(BlockSummary::choose(&stage.blocks(), None).unwrap()).unwrap()
}

const BODIES: [&str; 4] = [
    "s += (a * x[i].x + x[i].z) * x[i].y;",
    "s = max(s, sqrt(x[i].x));",
    "if (x[i].x > a) s += x[i].y;",
    "s += dot(x[i].xyz, x[i + 1].yzw) * x[i].w;",
];

#[test]
fn the_steps_build_the_emitted_table_and_by_hand_accepts_it() {
    for (body, machine) in BODIES.into_iter().flat_map(|it| [(it, "five-slot"), (it, "one-slot")]) {
        let mut student = student(body);
        student.program.options.machine = Some(machine.into());
        let block = pipeline(&mut student);
        let mut hand = Hand { places: vec![None; block.operations.len()], ..as_compiled(&block) };
        for change in block
            .pipeline
            .as_ref()
            .unwrap()
            .changes
            .iter()
            .filter(|it| it.interval == hand.interval)
        {
            change.places.iter().for_each(|&(op, place)| hand.places[op as usize] = place);
            assert!(
                student.open().moves(&hand, 0).is_some(),
                "{body}: a step leaves an illegal table"
            );
        }
        assert_eq!(hand, as_compiled(&block), "{body}");
        let Judgement::Scored(score) = student.judge(&hand) else { panic!("{body}") };
        assert!(matches!(score.verdict, Verdict::Agrees(_)) && score.length == block.summary.words);
        for (index, operation) in (0..).zip(&block.operations) {
            let reasons = student.open().why_no_earlier(hand.block, index).unwrap();
            let moves = student.open().moves(&hand, index).unwrap();
            let is_movable = moves.iter().any(|it| {
                (operation.place.word.saturating_sub(4)..operation.place.word).contains(&it.word)
            });
            assert_eq!(
                reasons.iter().any(|it| it.text.contains("By hand accepts")),
                is_movable,
                "{reasons:?}"
            );
        }
    }
}

#[test]
fn any_table_that_is_accepted_computes_what_the_source_does() {
    for (seed, body) in (1..).zip(BODIES) {
        let mut student = student(body);
        let block = pipeline(&mut student);
        let count = block.operations.len();
        // A long interval leaves room to move in.
        let interval = block.pipeline.as_ref().unwrap().plain_words + 8;
        let mut hand = Hand { places: vec![None; count], interval, ..as_compiled(&block) };
        for turn in 0..3 * count {
            let moves = student.open().moves(&hand, (turn % count) as u32).unwrap();
            let choice = if turn < count { 0 } else { seed * turn * 7 % moves.len() };
            hand.places[turn % count] = Some(moves[choice]);
        }
        let judgement = student.judge(&hand);
        let Judgement::Scored(score) = &judgement else { panic!("{body}: {judgement:?}") };
        assert!(
            matches!(score.verdict, Verdict::Agrees(_)) && score.length == interval,
            "{body}: {score:?}"
        );
    }
}

#[test]
fn a_table_is_refused_by_the_rule_that_it_breaks() {
    let mut student = student(BODIES[0]);
    let block = pipeline(&mut student);
    assert_eq!((block.bounds[0].kind, block.bounds[0].words), (BoundKind::Recurrence, 3));
    let index = |name: &str| {
        block
            .operations
            .iter()
            .position(|it| it.name == name)
            .unwrap_or_else(|| panic!("{:#?}", block.operations))
    };
    let mut refusal = |interval, moves: &[(usize, u32, u32)]| {
        let mut places = vec![None; block.operations.len()];
        moves.iter().for_each(|&(op, word, column)| {
            places[op] = Some(Place { word, column: Some(column) })
        });
        match student.judge(&Hand { places, interval, ..as_compiled(&block) }) {
            Judgement::Refused(reason) => format!("{}: {}", reason.rule.unwrap().name, reason.text),
            Judgement::Outdated => "outdated".to_owned(),
            _ => "accepted".to_owned(),
        }
    };
    let (first, second, sum) = (index("load x[i]#1"), index("load x[i]#2"), index("fadd s"));
    assert!(refusal(3, &[(first, 0, 0), (second, 3, 0)]).starts_with("slot-reserved"));
    assert_eq!(refusal(3, &[(first, 0, 0), (second, 4, 0)]), "accepted");
    assert!(refusal(2, &[(sum, 9, 2)]).contains("after `fadd s` of the iteration before"));
    assert!(refusal(3, &[(block.operations.len() - 1, 0, 4)]).starts_with("branch-row"));
    assert!(refusal(3, &[(sum, 0, 0)]).starts_with("wrong-unit"));
    assert!(refusal(3, &[(sum, u32::MAX, 2)]).starts_with("too-far"));
    assert_eq!([0, u32::MAX].map(|interval| refusal(interval, &[])), ["outdated"; 2]);
}

#[test]
fn unrolling_and_if_conversion_are_replayed_with_their_lines() {
    let mut student = student(BODIES[2]);
    student.program.options.unroll = Some(2);
    let replays = student.open().replays();
    let titles: BTreeSet<_> = replays.iter().map(|it| it.title.as_str()).collect();
    assert_eq!(titles, ["Line 4: if-converted", "Line 4: unrolled by 2"].into());
    for replay in &replays {
        let mut items = replay.parts.iter().flat_map(|part| &part.1);
        assert!(items.all(|it| (it.step as usize) < replay.steps.len()), "{replay:?}");
    }
}

#[test]
fn cycles_follow_the_inputs_and_fall_with_the_width() {
    let mut program = student(BODIES[0]).program;
    let mut cycles = |input: &str| {
        program.options.inputs = vec![input.to_owned()];
        crate::learn::cycles(&program, Stage::Fragment, Some("width"), TARGETS)
    };
    let (few, many) = (cycles("n=0").unwrap(), cycles("n=60").unwrap());
    assert!(few.count < 20 && (180..260).contains(&many.count), "{few:?} {many:?}");
    let points = many.chart.unwrap().points;
    assert!(points[0].1.unwrap() >= 60 * 9 && points[3].1.unwrap() < 60 * 5, "{points:?}");
    assert!(cycles("m=1").unwrap_err().contains("no such uniform"));
}

//! `grade`, on links as students and lecturers pass them around.

use protocol::learn::{Hand, Place};
use protocol::{State, link, request};
use slotscope::targets::TARGETS;

use crate::workspace::{Workspace, assert_contains};

const LESSON: &str = r#"{
    "title": "Week 1",
    "scenes": { "s": { "target": "vliw", "stage": "fs", "source": ["varying float v;", "void main() { gl_FragDepth = v * v; }"] } },
    "pages": [{ "title": "Go", "scene": "s", "opens": "empty_hand", "text": [],
        "exercise": { "task": "Go.", "goal": { "schedule": "bound" }, "moral": "Good." } }]
}"#;

/// Puts the load, the multiply and the store in these words.
fn answer(exercise: &State, student: &str, words: [u32; 3]) -> State {
    let (mut service, program, stage) =
        (service::Service::new(TARGETS), exercise.program.clone(), exercise.shown_stage());
    let blocks = service.answer(request::GetBlocks { program: program.clone(), stage }.into());
    let block = blocks.decode::<request::GetBlocks>().unwrap().unwrap()[0].number;
    let described = service.answer(request::GetBlock { program, stage, block }.into());
    let digest = described.decode::<request::GetBlock>().unwrap().unwrap().digest;
    let (mut answer, places) =
        (exercise.clone(), words.map(|word| Some(Place { word, column: None })));
    answer.learn.hand = Some(Hand { block, digest, places: places.into(), ..Hand::default() });
    answer.learn.lesson.as_mut().unwrap().student = student.into();
    answer
}

#[test]
fn each_line_gets_a_row_and_only_a_true_answer_a_mark() {
    let workspace = Workspace::new();
    workspace.write("week1.json", LESSON);
    let address = workspace.output("link week1.json");
    let exercise = link::decode(&address).unwrap();
    let link = |state: &State| format!("https://example.org/#{}", link::encode(state));
    let right = link(&answer(&exercise, "A", [0, 2, 5]));
    let mut faster_machine = answer(&exercise, "D", [0, 1, 2]);
    faster_machine.program.options.machine = Some("slot any".into());
    let lines = [
        right.clone(),
        String::new(),
        format!("Student 2, <{right}>"),
        link(&answer(&exercise, "=1+1\tB", [0, 3, 6])),
        link(&answer(&exercise, "C", [0, 1, 2])),
        link(&faster_machine),
        right[..right.len() - 9].to_owned(),
        "no link".to_owned(),
    ];
    workspace.write("answers.txt", format!("\u{feff}{}", lines.join("\r\n")));
    let run = workspace.run(&format!("grade {address} answers.txt")).expect(0);
    let expected = [
        ("1 A 1 6 6", "meets the lower bound"),
        ("3 Student 2 1 6 6", "meets the lower bound"),
        ("4 '=1+1 B 0 7 6", "takes 7 words"),
        ("5 C 0 - 6", "must come at least 2 words after `load v`"),
        ("6 D 0 - 6", "not those of the exercise"),
        ("7  0 - 6", "truncated"),
        ("8  0 - 6", "not a Slotscope link"),
    ];
    assert_eq!(run.rows().len(), 1 + expected.len());
    for (row, (cells, reason)) in run.rows()[1..].iter().zip(expected) {
        assert_eq!(row[..5].join(" "), cells);
        assert_contains(row[5], reason);
    }
}

#[test]
fn what_is_no_exercise_is_refused() {
    let workspace = Workspace::new();
    let plain = workspace.output("link tint.frag");
    assert_contains(
        &workspace.run(&format!("grade {plain} tint.frag")).expect(1).stderr,
        "holds no exercise",
    );
    workspace.write("bad.json", LESSON.replace("empty_hand", "nothing"));
    assert_contains(&workspace.run("link bad.json").expect(1).stderr, "at line 4");
}

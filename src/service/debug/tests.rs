//! The Debug mode's answers, asked for as the page asks.

use base::trace::PlantedFault;
use protocol::debug::{Case, MachineStep, Run, Setup};
use protocol::message::View;
use protocol::request::{self, Request};
use protocol::{Program, Stage, State, link};
use slotscope::targets::TARGETS;

use crate::Service;

const LOOP: &str = "uniform float turns; varying vec4 v;
void main() {
    vec4 x = v * 2.0;
    for (float i = 0.0; i < turns; i++) x = x * v;
    gl_FragColor = x;
}";

fn program(target: &str, text: &str, fault: Option<PlantedFault>) -> Program {
    let stage = if text.contains("gl_Position") { Stage::Vertex } else { Stage::Fragment };
    let mut program = crate::fixtures::program(target, stage, text);
    program.options.fault = fault.map(|fault| fault.name.into());
    program
}

fn ask<R: Request>(program: &Program, request: R) -> R::Response {
    let mut service = Service::new(TARGETS);
    service.answer(request::Compile { program: program.clone() }.into());
    service.answer(request.into()).decode::<R>().unwrap()
}

fn setup(program: &Program, fixed: &[&str]) -> Setup {
    let fixed = fixed.iter().map(|&it| it.into()).collect();
    Setup { stage: program.sources[0].stage, case: Case::default(), fixed, kept: None }
}

fn run(program: &Program, setup: &Setup) -> Run {
    ask(program, request::Run { setup: setup.clone(), pass: None }).unwrap()
}

fn step(program: &Program, setup: &Setup, index: u32) -> MachineStep {
    ask(program, request::GetMachineStep { setup: setup.clone(), index }).unwrap()
}

#[test]
fn every_form_has_the_values_of_its_instructions() {
    let vertex = LOOP.replace("varying", "attribute").replace("gl_FragColor", "gl_Position");
    for (target, text) in
        [("mali400", LOOP), ("mali400", &vertex), ("cayman", LOOP), ("metal", LOOP)]
    {
        let program = program(target, text, None);
        let run = run(&program, &setup(&program, &["turns=2", "v=3,3,3,3"]));
        assert!(run.expected[0].ends_with("= 54 54 54 54"), "{run:?}");
        assert!(run.values.lines.contains(&(3, "6 6 6 6".into())), "{:?}", run.values.lines);
        for view in [View::GlslIr, View::Nir, View::Lowered, View::Assembly] {
            let values = run.values.of(Some(view)).unwrap();
            assert!(
                values.values().any(|it| it.starts_with("54")),
                "{target} {view:?}: {values:?}"
            );
        }
    }
}

#[test]
fn stepping_replays_each_turn_of_a_loop_in_the_registers() {
    for target in ["mali400", "evergreen"] {
        let program = program(target, LOOP, None);
        let setup = setup(&program, &["turns=2", "v=3,3,3,3"]);
        let last = step(&program, &setup, u32::MAX);
        let first_with = |value: &str| {
            let holds = |step: &MachineStep| {
                step.storage
                    .iter()
                    .any(|it| it.group == "Registers" && it.lanes.contains(&value.into()))
            };
            (0..last.count).map(|index| step(&program, &setup, index)).position(|step| holds(&step))
        };
        assert!(first_with("18").is_some() && first_with("18") < first_with("54"), "{target}");
        assert_eq!(last.index, last.count - 1);
    }
}

#[test]
fn a_report_links_to_words_that_still_go_wrong_when_the_compiler_no_longer_does() {
    let fault = slotscope::targets::MALI400.fault("pp-lost-clamp").unwrap();
    let text = format!("{}// ```\n", fault.example);
    let state = State { program: program("mali400", &text, Some(fault)), ..State::default() };
    let report = super::export(state, "http://localhost/", None, TARGETS).report;
    assert!(
        report.contains("````glsl") && report.contains("after the pass fold_modifiers"),
        "{report}"
    );
    let address = report.split(['<', '>']).find(|part| part.starts_with("http")).unwrap();
    let opened = link::decode(address).unwrap();
    assert!(opened.selection.is_some_and(|it| it.origin.is_some()));

    let mended = program("mali400", &text, None);
    let today = Setup { case: opened.debug.case, ..setup(&mended, &[]) };
    let kept = Setup { kept: opened.debug.miscompile.unwrap().code, ..today.clone() };
    let (faulty, today, kept) =
        (run(&opened.program, &kept), run(&mended, &today), run(&mended, &kept));
    assert!(faulty.kept.is_none() && kept.kept.is_some());
    assert_eq!(kept.found, faulty.found);
    assert_ne!(kept.found, today.found);
}

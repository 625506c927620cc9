//! What the page is given: the grid, the chart, the bit fields and the scheduler's decisions.

use backend::{Backend, Code, ImportedWords};
use base::machine::{Interface, Layout};
use base::source::Stage;
use base::trace::{Origins, Settings};
use driver::Compilation;
use view::{Cell, CellKind, Decision, Grid, GridRow, TransferKind};

use super::{code, compile_cleanly};
use crate::GeometryProcessor;
use crate::isa::{Instruction, Opcode, Selector, Unit, field};

const LIGHTING: &str = "uniform mat4 transform; uniform vec3 lights[4]; uniform int count;
attribute vec4 position; attribute vec3 normal; varying float light; varying vec3 seen;
void main() {
    seen = normalize(normal);
    light = 0.25;
    for (int i = 0; i < count; i++) light += max(dot(seen, lights[i]), 0.0);
    gl_Position = transform * position;
}";

fn observed(register_limit: Option<u32>) -> Compilation {
    compile_cleanly(LIGHTING, Settings { observe: true, register_limit, ..Settings::default() })
}

fn cell(grid: &Grid, (row, column): (u32, u32)) -> &Cell {
    let GridRow::Word { cells, .. } = &grid.rows[row as usize] else {
        panic!("row {row} is a band")
    };
    cells[column as usize].as_ref().expect("a filled cell")
}

#[test]
fn gpir_is_printed_before_and_after_scheduling() {
    let source = "#version 140
        in vec4 a; uniform float k; out vec2 v;
        void main() { v = vec2(k / a.x - a.y, -floor(a.z)); }";
    let compilation = compile_cleanly(source, Settings::default());
    let listing = |name| {
        compilation.records.iter().find(|it| it.info.name == name).unwrap().snapshot.listing()
    };
    insta::assert_snapshot!(format!("{}{}", listing("gp_legalize"), listing("gp_schedule")));
}

#[test]
fn every_forwarded_result_has_an_arrow_and_a_producer_lights_its_moves() {
    let compilation = observed(None);
    let grid = code(&compilation).schedule();
    let mut moves = 0;
    for (row, contents) in (0..).zip(&grid.rows) {
        let GridRow::Word { cells, .. } = contents else { continue };
        for (column, reader) in
            (0..6).zip(cells).filter_map(|(column, it)| Some((column, it.as_ref()?)))
        {
            if reader.detail.contains(".m01") && column == 3 {
                continue;
            }
            for result in reader.detail.split([' ', ';']).skip(2).filter(|it| it.contains('^')) {
                let is_its_arrow = |from| {
                    let made = cell(&grid, from).detail.split([' ', '/']).nth(1);
                    made == Some(result.trim_start_matches('-'))
                };
                let arrow =
                    grid.forwards.iter().find(|it| it.to == (row, column) && is_its_arrow(it.from));
                let producer = cell(&grid, arrow.expect("an arrow").from);
                if reader.kind == CellKind::Move && producer.text == "mul" {
                    assert!(
                        compilation.origins.relatives(&[producer.origin.unwrap()])
                            [reader.origin.unwrap() as usize]
                    );
                }
                moves += usize::from(reader.kind == CellKind::Move);
            }
        }
    }
    assert!(moves > 0);
}

#[test]
fn the_decisions_replay_to_the_grid() {
    let compilation = observed(None);
    let unobserved = compile_cleanly(LIGHTING, Settings::default());
    assert_eq!(code(&compilation).dwords(), code(&unobserved).dwords());
    let grid = code(&compilation).schedule();
    let decisions = &compilation.records.last().unwrap().decisions;
    let (mut first_row, mut placed) = (0, 0);
    for decision in decisions {
        match *decision {
            Decision::Block { block } => {
                let is_its_band = |row: &GridRow| matches!(row, GridRow::Band { text, .. } if *text == format!("block {block}"));
                first_row = grid.rows.iter().position(is_its_band).unwrap() as u32 + 1;
            }
            Decision::Placed { node, word, slot } => {
                assert_eq!(cell(&grid, (first_row + word, slot)).origin, Some(node));
                placed += 1;
            }
            _ => {}
        }
    }
    assert_eq!(placed, compilation.records.last().unwrap().snapshot.size());
    assert!(
        decisions
            .iter()
            .any(|it| matches!(it, Decision::Refused { rule, .. } if rule.name == "unit-busy"))
    );
}

#[test]
fn the_chart_has_registers_and_results_in_flight_that_never_overlap() {
    let compilation = observed(Some(2));
    let chart = code(&compilation).registers();
    assert!(chart.lanes.contains(&"$0.x".to_owned()) && chart.lanes.contains(&"^m0.0".to_owned()));
    assert!(chart.capacity == 8 && chart.pressure.iter().all(|&live| live <= 8));
    for (index, range) in chart.ranges.iter().enumerate() {
        for other in chart.ranges[..index].iter().filter(|other| other.lane == range.lane) {
            assert!(
                other.last_step <= range.first_step || range.last_step <= other.first_step,
                "{range:?} {other:?}"
            );
        }
    }
    let spills = chart.transfers.iter().filter(|it| it.kind == TransferKind::Spill).count();
    assert_eq!(Some(spills as u32), code(&compilation).stats().spills);
}

#[test]
fn each_bit_field_says_what_its_value_means() {
    let compilation = compile_cleanly(
        "#version 140\nin vec4 a; out float v; void main() { v = a.y * 3.0; }",
        Settings::default(),
    );
    let fields = code(&compilation).encoding().rows.swap_remove(0).fields;
    let field = |name| fields.iter().find(|field| field.name == name).unwrap();
    let meanings =
        ["m1_a", "m1_b", "m0_a", "mul_op", "st_x", "st0_addr"].map(|name| &field(name).meaning);
    assert_eq!(meanings, ["a0.y", "t[0].x", "unused", "mul", "m1", "v0"]);
    assert_eq!(field("m1_a").origin, cell(&code(&compilation).schedule(), (0, 3)).origin);
}

#[test]
fn the_memory_gauge_counts_what_is_uploaded_and_the_arrays() {
    let array = "vec4 t[20]; for (int i = 0; i < int(p.y); i++) t[i] = p * float(i);
        gl_Position = t[int(p.x)];";
    for (body, temporaries) in [("gl_Position = p;", 0), (array, 20)] {
        let source = format!("attribute vec4 p; void main() {{ {body} }}");
        let compilation = compile_cleanly(&source, Settings::default());
        let (budget, layout) = (code(&compilation).budget().unwrap(), code(&compilation).layout());
        let memory = budget.resources.iter().find(|it| it.label == "Memory").unwrap();
        assert_eq!(memory.used as usize, layout.uniforms.len() / 4 + temporaries);
    }
}

fn imported(word: Instruction) -> Box<dyn Code> {
    let interface = Interface::new(Stage::Vertex, Default::default());
    let words =
        ImportedWords { dwords: word.dwords().into(), layout: Layout::default(), interface };
    let mut origins = Origins::default();
    GeometryProcessor.load(words, &mut |_, _| origins.synthetic()).unwrap()
}

#[test]
fn only_the_pass_unit_of_an_imported_word_shows_its_branch() {
    let mut word = Instruction::EMPTY;
    word.set_operation(Unit::Add0, Opcode::Add, &[Selector::Memory(0).into(); 2]);
    word.set_operation(Unit::Pass, Opcode::PassMove, &[Selector::Memory(1).into()]);
    word.set_branch(0);
    let grid = imported(word).schedule();
    let [add, pass] = [Unit::Add0, Unit::Pass].map(|unit| cell(&grid, (1, unit as u32)));
    assert_eq!([&add.text, &pass.text], ["add", "branch"]);
    assert!(!add.detail.contains("branch"), "{}", add.detail);
}

#[test]
fn a_code_without_a_known_meaning_is_called_unknown() {
    let codes =
        [(field::ADD_OPCODE, 3), (field::MEMORY_OFFSET, 4), (field::STORE_X, 5), (field::MODE, 1)];
    for (changed, value) in codes {
        let mut word = Instruction::EMPTY;
        word.set(changed, value);
        let fields = imported(word).encoding().rows.swap_remove(0).fields;
        let shown = fields.iter().find(|it| it.name == changed.name).unwrap();
        assert_eq!(shown.meaning, "unknown", "{}", changed.name);
    }
}

//! Tests of the views of one compilation.

use protocol::message::{File, Overview, Pointer, ReasonKind, Relatives};
use protocol::{Selection, SourceSpan};
use slotscope::targets::TARGETS;
use view::{Cell, CellKind, Column, DependenceKind, Forward, GridRow, Rule};

use super::*;

mod reading;

const SHADER: &str = "// Grüße 🎨\r
varying vec4 a, b;\r
void main() {\r
    vec4 low = floor(a);\r
    gl_FragColor = low * fract(b);\r
}\r
";

fn compiled(text: &str, target: &str) -> (Analysis, Outcome) {
    let program = crate::fixtures::program(target, Stage::Fragment, text);
    let (analysis, outcome) = compile(&program, TARGETS);
    (analysis.unwrap(), outcome)
}

/// The editor's copy of the shader.
fn units() -> Vec<u16> {
    SHADER.replace('\r', "").encode_utf16().collect()
}

fn span_of(text: &str) -> SourceSpan {
    let wanted: Vec<_> = text.encode_utf16().collect();
    let start = units().windows(wanted.len()).position(|window| window == wanted).unwrap();
    SourceSpan {
        stage: Stage::Fragment,
        file: None,
        start: start as u32,
        end: (start + wanted.len()) as u32,
    }
}

fn cursor_at(text: &str) -> Pointer {
    let span = span_of(text);
    Pointer::Text(SourceSpan { end: span.start, ..span })
}

fn overview(analysis: &Analysis) -> Overview {
    analysis.overview(Stage::Fragment, None).unwrap()
}

fn relatives(analysis: &Analysis, pointer: Pointer) -> Relatives {
    analysis.relatives(Stage::Fragment, &pointer).unwrap()
}

fn nir_origin(analysis: &Analysis, opcode: &str) -> u32 {
    let nir = analysis.listing(Stage::Fragment, ListingKind::Nir).unwrap();
    nir.lines.iter().find(|line| line.text.contains(opcode)).unwrap().origin.unwrap()
}

#[test]
fn source_and_instruction_light_each_other_and_not_their_neighbours() {
    let (analysis, _) = compiled(SHADER, "nir");
    let (floor, fract) = (nir_origin(&analysis, "ffloor"), nir_origin(&analysis, "ffract"));
    let from_text = relatives(&analysis, cursor_at("loor"));
    assert!(from_text.contains(floor) && !from_text.contains(fract));
    assert_eq!(relatives(&analysis, Pointer::Origin(fract)).spans, [span_of("fract(b)")]);
}

#[test]
fn a_cursor_outside_any_expression_means_its_line_and_in_a_comment_nothing() {
    let (analysis, _) = compiled(SHADER, "nir");
    let origins = ["fmul", "ffract", "ffloor"].map(|opcode| nir_origin(&analysis, opcode));
    let line = relatives(&analysis, cursor_at("  gl_Frag"));
    assert_eq!(origins.map(|origin| line.contains(origin)), [true, true, false]);
    assert_eq!(relatives(&analysis, cursor_at("Grüße")), Relatives::default());
}

#[test]
fn a_cursor_in_the_version_directive_means_nothing() {
    let text = "#version 100\nprecision mediump float;\nvoid main() { gl_FragColor = vec4(1.0); }";
    let cursor = Pointer::Text(SourceSpan { stage: Stage::Fragment, file: None, start: 3, end: 3 });
    assert_eq!(relatives(&compiled(text, "mali400").0, cursor), Relatives::default());
}

#[test]
fn a_saved_selection_is_kept_while_it_exists_and_otherwise_moves_to_the_nearest() {
    let (analysis, _) = compiled(SHADER, "nir");
    let (floor, fract) = (nir_origin(&analysis, "ffloor"), nir_origin(&analysis, "ffract"));
    let saved =
        |span, origin| relatives(&analysis, Pointer::Saved(Selection { span: Some(span), origin }));
    let kept = saved(span_of("floor(a)"), Some(floor));
    assert_eq!((kept.moved, kept.selection.unwrap().origin), (false, Some(floor)));
    let renumbered = saved(span_of("floor(a)"), Some(fract));
    assert!(renumbered.moved && renumbered.contains(floor) && !renumbered.contains(fract));
    let beyond =
        saved(SourceSpan { stage: Stage::Fragment, file: None, start: u32::MAX, end: 3 }, None);
    assert!(beyond.moved && !beyond.spans.is_empty());
}

#[test]
fn a_problem_is_placed_in_the_editors_units_and_leaves_no_views() {
    let (analysis, outcome) = compiled(&SHADER.replace("fract", "frakt"), "nir");
    let place = outcome.problems[0].place.as_ref().unwrap();
    assert_eq!((place.span.start, place.line), (span_of("fract").start, 5));
    assert_eq!(analysis.listing(Stage::Fragment, ListingKind::Nir), None);
}

#[test]
fn a_pass_has_a_diff_only_if_it_changed_an_existing_ir() {
    let (analysis, _) = compiled(SHADER, "nir");
    let passes = overview(&analysis).passes;
    let names: Vec<_> = passes.iter().map(|pass| &*pass.name).collect();
    for (index, pass) in passes.iter().enumerate() {
        let choice = PassChoice::of(&names, index);
        let found = analysis.pass_diff(Stage::Fragment, &choice).unwrap();
        assert_eq!(found.index as usize, index);
        match pass.size_change {
            Some(change) if change != 0 => assert_ne!(found.diff.counts(), (0, 0), "{}", pass.name),
            Some(_) if pass.changed => {}
            _ => assert_eq!(found.diff.counts(), (0, 0), "{}", pass.name),
        }
    }
}

#[test]
fn only_lines_with_code_cost_anything_and_the_digest_follows_the_code() {
    for target in ["mali400", "evergreen", "cayman"] {
        let (analysis, outcome) = compiled(SHADER, target);
        let costs = overview(&analysis).costs;
        let lines: Vec<_> = costs.iter().map(|cost| cost.line).collect();
        assert!(lines.ends_with(&[4, 5]) && !lines.contains(&1), "{target}: {lines:?}");
        assert!(costs.iter().all(|cost| (1..=cost.slots).contains(&cost.words)));
        assert_eq!(compiled(&SHADER.replace("low", "renamed"), target).1.build, outcome.build);
        assert_ne!(compiled(&SHADER.replace('*', "+"), target).1.build, outcome.build);
    }
}

#[test]
fn files_go_to_the_tabs_of_their_stages_and_a_whole_program_stays_whole() {
    let file = |name: &str, text: &str| File { name: name.into(), text: text.into() };
    let whole = "[fragment shader]\nf\n[vertex shader]\nv";
    let test = file("a.shader_test", whole);
    let texts = |files: &[File]| {
        let sources = crate::sources_of(files, Some(Stage::Fragment), TARGETS)?.into_iter();
        Ok::<Vec<_>, String>(
            sources
                .map(|source| format!("{}: {}", source.stage.short_name(), source.text))
                .collect(),
        )
    };
    assert_eq!(texts(std::slice::from_ref(&test)).unwrap(), [format!("fs: {whole}")]);
    assert!(texts(&[test, file("b.vert", "v")]).unwrap_err().contains("whole program"));
    assert_eq!(texts(&[file("a.txt", "gl_Position")]).unwrap(), ["vs: gl_Position"]);
    assert_eq!(texts(&[file("a.txt", "f"), file("b.VERT", "v")]).unwrap(), ["vs: v", "fs: f"]);
    assert!(
        texts(&[file("a.frag", "f"), file("b.frag", "g")]).unwrap_err().contains("two fragment")
    );
}

#[test]
fn reasons_come_from_a_blocks_last_schedule_and_use_the_grids_labels() {
    let cell = |text: &str, origin| {
        Some(Cell {
            rare_forms: Vec::new(),
            text: text.into(),
            detail: text.into(),
            kind: CellKind::Arithmetic,
            origin: Some(origin),
            help: None,
        })
    };
    let word = |label: &str, cell| GridRow::Word { label: label.into(), cells: vec![cell] };
    let band = GridRow::Band { text: "clause".into(), depth: 0, origin: None };
    let grid = Grid {
        columns: vec![Column { name: "alu".into(), help: "".into() }],
        rows: vec![
            word("7", cell("mul", 0)),
            word("8", None),
            band,
            word("9", None),
            word("10", cell("add", 1)),
        ],
        forwards: vec![Forward { from: (0, 0), to: (4, 0) }],
    };
    let refused = |word, name| Decision::Refused {
        node: 1,
        word,
        slot: Some(0),
        rule: Rule::new(name, "No."),
    };
    let decisions = [
        Decision::Block { block: 0 },
        refused(0, "abandoned"),
        Decision::Placed { node: 1, word: 1, slot: 0 },
        Decision::Block { block: 0 },
        Decision::Depends { node: 1, on: 0, kind: DependenceKind::ReadAfterWrite, distance: 1 },
        Decision::Placed { node: 0, word: 0, slot: 0 },
        refused(1, "ports"),
        refused(2, "ports"),
        Decision::Placed { node: 1, word: 3, slot: 0 },
        Decision::Assigned { value: 1, place: "$2.x".into() },
    ];
    let selection = Some(Selection { span: None, origin: Some(1) });
    let relatives = Relatives { selection, origins: vec![0, 1], ..Relatives::default() };
    let (placements, count) = reasons::placements(&grid, decisions.iter(), &relatives);
    let reasons = placements[0].reasons.iter();
    let reasons: Vec<_> =
        reasons.map(|it| (it.kind, &*it.text, it.other.as_ref().map(|it| &*it.word))).collect();
    assert_eq!(count, 1);
    assert_eq!(
        reasons,
        [
            (ReasonKind::ForwardedFrom, "Input forwarded from", Some("7")),
            (ReasonKind::Dependence, "Must come after its input,", Some("7")),
            (ReasonKind::Refusal, "Not in words 8–9 (alu): No.", None),
            (ReasonKind::Register, "Its result is kept in `$2.x`.", None),
        ]
    );
}

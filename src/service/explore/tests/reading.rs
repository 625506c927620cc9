//! The aids to reading: help, control-flow graphs and a value's history.

use std::collections::BTreeSet;

use driver::InputFile;
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, METAL, TARGETS};
use testing::{files_below, read_text};
use view::TokenKind;
use view::graph::EdgeKind;

use super::*;

const LOOP: &str = "uniform float limit;
attribute vec4 a;
void main() {
    vec4 x = a;
    for (float i = 0.0; i < limit; i += 1.0) {
        x = fract(x * x.yzwx);
    }
    gl_Position = x;
}";

const PATCHES: [(Stage, &str); 4] = [
    (
        Stage::Vertex,
        "in vec4 p; uniform vec4 u[8]; void main() { gl_Position = p * u[gl_VertexID]; }",
    ),
    (
        Stage::TessControl,
        "layout(vertices = 3) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = -abs(gl_in[gl_InvocationID].gl_Position);
            gl_TessLevelInner[0] = gl_TessLevelOuter[0] = 2.0;
        }",
    ),
    (
        Stage::TessEval,
        "layout(triangles) in; void main() { gl_Position = gl_in[1].gl_Position * gl_TessCoord.x; }",
    ),
    (
        Stage::Geometry,
        "layout(triangles) in; layout(points, max_vertices = 1) out; uniform sampler2D image;
        void main() {
            gl_Position = textureLodOffset(image, gl_in[2].gl_Position.xy, 1.0, ivec2(1, 2));
            EmitVertex();
            EndPrimitive();
        }",
    ),
];

/// Whether a reader could ask what the token means. Bare punctuation and numbers need no help.
fn needs_help(kind: TokenKind, text: &str, is_code: bool) -> bool {
    let text = text.trim();
    match kind {
        _ if text.is_empty() => false,
        TokenKind::Opcode | TokenKind::Value => true,
        TokenKind::Keyword => is_code,
        TokenKind::Plain => {
            is_code && (["-", "|"].contains(&text) || text.contains(|it: char| it.is_alphabetic()))
        }
        _ => false,
    }
}

fn unexplained(files: Vec<InputFile>, target: Target, missing: &mut BTreeSet<String>) -> usize {
    let mut request = Request::new(files, target);
    request.settings.record = true;
    let mut compilation = driver::compile(&request);
    let stages: Vec<_> = compilation.stages.iter().map(|compiled| compiled.stage).collect();
    let mut listings: Vec<_> =
        stages.iter().filter_map(|&stage| Some((compilation.glsl_ir(stage)?, false))).collect();
    for run in compilation.records.chunk_by(|a, b| (a.stage, view_of(a)) == (b.stage, view_of(b))) {
        listings.extend([&run[0], &run[run.len() - 1]].map(|it| (it.snapshot.listing(), false)));
    }
    for (_, code) in codes(&compilation) {
        listings.push((code.assembly(), !code.dwords().is_empty()));
        let (grid, encoding) = (code.schedule(), code.encoding());
        let cells = reasons::cells(&grid).filter(|(_, cell)| cell.help.is_none());
        let cells = cells.filter(|(_, cell)| cell.kind != CellKind::Constant);
        missing.extend(cells.map(|(_, cell)| format!("{target:?} cell {}", cell.text)));
        let columns = grid.columns.iter().map(|it| (&it.name, &it.help));
        let fields =
            encoding.rows.iter().flat_map(|row| &row.fields).map(|it| (&it.name, &it.help));
        let silent = columns.chain(fields).filter(|(_, help)| help.is_empty());
        missing.extend(silent.map(|(name, _)| format!("{target:?} field {name}")));
    }
    let mut asked = 0;
    for (listing, is_code) in &listings {
        let tokens = listing.lines.iter().flat_map(|line| line.pieces());
        for (token, text) in tokens.filter(|(token, text)| needs_help(token.kind, text, *is_code)) {
            asked += 1;
            if token.help.as_deref().is_none_or(str::is_empty) {
                missing.insert(format!("{target:?} {:?} {text}", token.kind));
            }
        }
    }
    asked
}

#[test]
fn every_opcode_register_modifier_and_field_has_help() {
    let file = |stage, text| InputFile { name: "shader".into(), text, stage: Some(stage) };
    let folder = testing::project_path("static");
    let own = |path: std::path::PathBuf| {
        Some(vec![file(Stage::from_file_name(path.to_str()?)?, read_text(&path))])
    };
    let mut programs: Vec<_> = files_below(&folder).into_iter().filter_map(own).collect();
    programs.push(PATCHES.map(|(stage, text)| file(stage, format!("#version 400\n{text}"))).into());
    let (mut missing, mut asked) = (BTreeSet::new(), 0);
    for files in programs {
        for target in [MALI400, EVERGREEN, CAYMAN, METAL] {
            asked += unexplained(files.clone(), target, &mut missing);
        }
    }
    assert!(asked > 10_000);
    assert!(missing.is_empty(), "{missing:#?}");
}

fn graph_of(stage: Stage, text: &str, target: &str, view: View) -> Graph {
    let program = crate::fixtures::program(target, stage, text);
    let analysis = compile(&program, TARGETS).0.unwrap();
    let is_nir = view == View::NirGraph;
    if is_nir { analysis.nir_graph(stage, None) } else { analysis.code_graph(stage) }.unwrap()
}

#[test]
fn a_loop_is_one_back_edge_in_nir_and_on_every_chip() {
    let fragment = LOOP.replace("attribute", "varying").replace("gl_Position", "gl_FragColor");
    let cases = [
        (Stage::Vertex, LOOP, "nir", View::NirGraph),
        (Stage::Vertex, LOOP, "mali400", View::CodeGraph),
        (Stage::Fragment, &fragment, "mali400", View::CodeGraph),
        (Stage::Fragment, &fragment, "evergreen", View::CodeGraph),
        (Stage::Vertex, LOOP, "cayman", View::CodeGraph),
    ];
    for (stage, text, target, view) in cases {
        let Graph { nodes, edges, .. } = graph_of(stage, text, target, view);
        let back: Vec<_> = edges.iter().filter(|edge| edge.kind == EdgeKind::Back).collect();
        assert_eq!(back.len(), 1, "{target} {stage:?}");
        let body = &nodes[back[0].to as usize..=back[0].from as usize];
        let mut lines = body.iter().flat_map(|node| &node.lines);
        assert!(lines.any(|line| line.text.to_lowercase().contains("mul")), "{target} {stage:?}");
        // Every block but the first is reached, and only the last ends the program.
        for index in 0..nodes.len() as u32 {
            assert_eq!(edges.iter().any(|edge| edge.to == index), index > 0, "{target} {stage:?}");
            let is_last = index as usize == nodes.len() - 1;
            assert_eq!(edges.iter().all(|edge| edge.from != index), is_last, "{target} {stage:?}");
        }
        if target == "mali400" {
            let branches = edges.iter().filter(|edge| edge.kind == EdgeKind::Branch).count();
            assert_eq!(edges.len() - branches, nodes.len() - 1, "{stage:?}: a jump has one way on");
        }
    }
}

#[test]
fn a_history_lists_only_the_passes_that_touched_the_selection() {
    let (analysis, _) = compiled(SHADER, "mali400");
    let history = analysis.history(Stage::Fragment, Some(&cursor_at("ract"))).unwrap();
    let titles: Vec<_> = history.entries.iter().map(|step| &*step.title).collect();
    assert_eq!((titles[0], titles[titles.len() - 1]), ("from_glsl", "output"));
    assert!(titles.contains(&"to_ppir") && !titles.contains(&"inline"), "{titles:?}");
    let texts = || history.entries.iter().flat_map(|step| &step.added).map(|line| &line.text);
    assert!(texts().any(|text| text.contains("fract.")) && !texts().any(|it| it.contains("floor")));
}

#[test]
fn a_history_names_the_pass_that_removed_a_value() {
    let (analysis, _) = compiled(&SHADER.replace("low * ", "      "), "evergreen");
    let history =
        analysis.history(Stage::Fragment, Some(&Pointer::Text(span_of("floor(a)")))).unwrap();
    let has_floor = |lines: &[view::Line]| lines.iter().any(|it| it.text.contains("ffloor"));
    let last = history.entries.iter().rfind(|step| has_floor(&step.removed)).unwrap();
    assert_eq!((&*last.title, has_floor(&last.added)), ("dead_code", false));
}

#[test]
fn the_lines_of_metal_source_are_counted_for_the_lines_that_they_came_from() {
    let costs = overview(&compiled(SHADER, "metal").0).costs;
    assert!(costs.iter().any(|cost| (cost.line, cost.words) == (5, 0) && cost.slots > 0));
}

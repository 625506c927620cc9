//! Gathers the refusals that the page would state, so that each back end can hold them to its
//! machine words.

use std::collections::BTreeMap;
use std::path::PathBuf;

use backend::Code;
use backend::schedule::{OpId, Problem};
use base::source::Stage;
use base::trace::{PassRecord, Settings};
use driver::{Compilation, InputFile, Request, Target, compile};
use view::{CellKind, Decision, GridRow, OriginId, Rule};

use crate::{files_below, is_thorough, read_text, shared};

/// An operation in the emitted code. Words count from the stage's first.
#[derive(Clone, Debug, Default)]
pub struct Emitted {
    pub word: usize,
    /// The column that stands for it, and those of its other parts in that word.
    pub column: usize,
    pub columns: Vec<usize>,
}

/// The last refusal of an operation in a word that its dependences allowed.
#[derive(Debug)]
pub struct Refused {
    pub rule: String,
    pub word: usize,
    pub operation: Emitted,
    /// The name of the rule by which the scheduler may put the operation off without trying it.
    pub deferral: Option<String>,
    /// The operations that it depends on, and those that were in the word already.
    pub inputs: Vec<Emitted>,
    pub beside: Vec<Emitted>,
}

/// The examples, a sample of the application shaders if they are there, and one more shader.
fn shaders(stage: Stage, text: &str) -> Vec<InputFile> {
    let stride = if is_thorough() { 1 } else { 60 };
    let examples = files_below(&crate::project_path("static/examples"));
    let applications = shared("corpus/apps").map(|it| files_below(&it)).unwrap_or_default();
    let paths = examples.into_iter().chain(applications.into_iter().step_by(stride));
    let file = |path: PathBuf| InputFile {
        name: path.to_string_lossy().into(),
        text: read_text(&path),
        stage: None,
    };
    let own = InputFile { name: "own".into(), text: text.into(), stage: Some(stage) };
    paths.map(file).chain([own]).collect()
}

/// Calls `is_true` with each refusal. It gives nothing where the rule is the compiler's own choice,
/// which no machine word can confirm.
/// Returns how many were confirmed for each rule.
pub fn assert_refusals_are_true<Words>(
    (target, stage): (Target, Stage),
    settings: Settings,
    rare_cases: &str,
    decode: impl Fn(&dyn Code) -> Words,
    is_true: impl Fn(&Words, &Refused) -> Option<bool>,
) -> BTreeMap<String, u32> {
    let (mut confirmed, mut false_ones) = (BTreeMap::new(), Vec::new());
    for file in shaders(stage, rare_cases) {
        let name = file.name.clone();
        let mut request = Request::new(vec![file], target);
        request.settings = Settings { record: true, observe: true, ..settings.clone() };
        let compilation = compile(&request);
        let compiled = compilation.stage(stage).filter(|compiled| compiled.succeeded);
        let Some(code) = compiled.and_then(|compiled| compiled.code()) else { continue };
        let words = decode(code);
        for refused in refusals(&compilation, stage, code) {
            match is_true(&words, &refused) {
                Some(true) => *confirmed.entry(refused.rule).or_insert(0) += 1,
                Some(false) => false_ones.push(format!("{name}: {refused:?}")),
                None => {}
            }
        }
    }
    eprintln!("{target:?}: confirmed {confirmed:?}");
    let shown = &false_ones[..false_ones.len().min(6)];
    assert!(shown.is_empty(), "{} are false:\n{}", false_ones.len(), shown.join("\n"));
    confirmed
}

fn refusals(compilation: &Compilation, stage: Stage, code: &dyn Code) -> Vec<Refused> {
    let schedules = |it: &&PassRecord| it.decisions.iter().any(Decision::starts_block);
    let Some(record) = compilation.records_of(stage).rfind(schedules) else {
        return Vec::new();
    };
    let rows = code.schedule().rows.into_iter().filter_map(|row| match row {
        GridRow::Word { cells, .. } => Some(cells),
        GridRow::Band { .. } => None,
    });
    let mut cells = BTreeMap::<OriginId, Emitted>::new();
    for (word, row) in rows.enumerate() {
        let filled =
            row.iter().enumerate().filter_map(|(column, cell)| Some((column, cell.as_ref()?)));
        let filled = filled.filter(|(_, cell)| cell.kind != CellKind::Constant);
        for (column, origin) in
            filled.clone().filter_map(|(column, cell)| Some((column, cell.origin?)))
        {
            let copies = filled.clone().filter(|(_, cell)| {
                let maker = cell.origin.and_then(|it| compilation.origins.sole_parent(it));
                cell.origin == Some(origin)
                    || (maker == Some(origin) && cell.kind == CellKind::Arithmetic)
            });
            let columns = copies.map(|(column, _)| column).collect();
            cells.entry(origin).or_insert(Emitted { word, column, columns });
        }
    }
    let blocks = record.decisions.split(Decision::starts_block).skip(1);
    assert_eq!(blocks.clone().count(), code.block_schedulers().len());
    let blocks = blocks.zip(code.block_schedulers());
    blocks.flat_map(|(decisions, it)| refusals_in(it.problem(), decisions, &cells)).collect()
}

fn refusals_in(
    problem: &Problem,
    decisions: &[Decision],
    cells: &BTreeMap<OriginId, Emitted>,
) -> Vec<Refused> {
    let emitted = |node: OpId| {
        let origins = &problem.operations[node].origins;
        let parts = origins.iter().filter_map(|origin| cells.get(origin));
        let columns = parts.flat_map(|part| part.columns.clone()).collect();
        Some(Emitted { columns, ..cells.get(&origins[0])?.clone() })
    };
    let (nodes, mut chosen, mut last) = (problem.by_origin(), BTreeMap::new(), BTreeMap::new());
    for (time, decision) in decisions.iter().enumerate() {
        match decision {
            Decision::Chosen { node, word } => _ = chosen.insert(nodes[node], (*word, time)),
            Decision::Refused { node, word, rule, .. } => {
                _ = last.insert((nodes[node], *word), (rule, time))
            }
            _ => {}
        }
    }
    let refused = |((node, word), (rule, time)): ((OpId, u32), (&Rule, usize))| {
        let (edges, later) = (problem.graph.edges_to(node), chosen[&node].0.checked_sub(word)?);
        if later == 0 || edges.iter().any(|it| chosen[&it.from].0 + it.distance > word) {
            return None;
        }
        let earlier = chosen.iter().filter(|(_, it)| it.0 == word && it.1 < time);
        let operation = emitted(node)?;
        Some(Refused {
            rule: rule.name.to_string(),
            word: operation.word - later as usize,
            operation,
            deferral: problem.operations[node].deferral.map(|rule| rule.name.to_string()),
            inputs: edges.iter().filter_map(|edge| emitted(edge.from)).collect(),
            beside: earlier.filter_map(|(&node, _)| emitted(node)).collect(),
        })
    };
    last.into_iter().filter_map(refused).collect()
}

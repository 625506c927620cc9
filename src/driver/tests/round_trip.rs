//! Every NIR and sfn that we print reads back to a program that prints the same and computes the same.

use std::path::PathBuf;
use std::sync::Arc;

use base::machine::NumberModel;
use base::source::{Diagnostic, Sources, Stage};
use base::trace::{Level, Origins, PassRecord, Snapshot};
use driver::Target;
use driver::exec::invoke::NamedExecutor;
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400, NIR};
use testing::{files_below, read_text, shared};

use super::{compile_text, disagreement, is_shader_test, own_shaders, run_seeded};

/// The first form of what the text compiles to.
fn read(text: &str, level: Level, target: Target) -> Result<Arc<dyn Snapshot>, String> {
    let mut sources = Sources::default();
    let file = sources.add("printed", text);
    let describe = |error: &Diagnostic| {
        format!("{} at {:?}", error.message, error.span.map(|it| sources.text(it)))
    };
    if level == Level::Nir {
        let shader = nir::read::read(text, sources.whole(file), &mut Origins::default());
        return Ok(Arc::new(shader.map_err(|error| describe(&error))?));
    }
    let compilation = compile_text(text, target);
    compilation.diagnostics.first().map_or(Ok(()), |error| Err(describe(error)))?;
    Ok(compilation.records[0].snapshot.clone())
}

fn read_back(records: &[&PassRecord], index: usize, target: Target) -> Result<(), String> {
    let snapshot = &records[index].snapshot;
    let text = snapshot.listing().to_string();
    let program = read(&text, snapshot.level(), target)?;
    let again = program.listing().to_string();
    if again != text {
        let lines = text.lines().zip(again.lines()).find(|(a, b)| a != b);
        return Err(format!("it prints differently: {lines:?}"));
    }
    let original = NamedExecutor::after_pass(records, index, NumberModel::F32);
    let mut copy = NamedExecutor::new(program.executor(NumberModel::F32));
    (copy.inputs, copy.outputs) = (original.inputs.clone(), original.outputs.clone());
    let table = &original.interface().uniforms;
    let result = |program| format!("{:?}", run_seeded(program, table, index as u32).ok());
    if result(&original) == result(&copy) { Ok(()) } else { Err("it computes differently".into()) }
}

fn assert_all_read_back(paths: impl Iterator<Item = PathBuf>) {
    let (mut failures, mut count) = (Vec::new(), 0);
    let targets = [MALI400, EVERGREEN, CAYMAN].into_iter().cycle();
    for (path, target) in paths.zip(targets) {
        let compilation = compile_text(&read_text(&path), target);
        for stage in Stage::ALL {
            let records: Vec<_> = compilation.records_of(stage).collect();
            let is_new = |&it: &usize| {
                records[it].changed
                    && (target != MALI400 || records[it].snapshot.level() == Level::Nir)
            };
            let failure =
                (0..records.len()).filter(is_new).inspect(|_| count += 1).find_map(|index| {
                    let why = read_back(&records, index, target).err()?;
                    Some(format!(
                        "{} {stage:?} after {}: {why}",
                        path.display(),
                        records[index].info.name
                    ))
                });
            failures.extend(failure);
        }
    }
    assert!(failures.is_empty(), "{} of {count}:\n{}", failures.len(), failures.join("\n"));
    assert!(count > 100);
}

fn corpus(step: usize) -> Option<impl Iterator<Item = PathBuf>> {
    let folders = [shared("corpus/run")?, shared("corpus/apps")?];
    let files = folders.into_iter().flat_map(|folder| files_below(&folder));
    Some(files.filter(|path| is_shader_test(path)).step_by(step))
}

#[test]
fn the_ir_of_our_shaders_reads_back_after_every_pass() {
    assert_all_read_back(own_shaders().into_iter());
}

#[test]
fn the_ir_of_the_corpus_reads_back_after_every_pass() {
    let step = if testing::is_thorough() { 1 } else { 41 };
    corpus(step).into_iter().for_each(assert_all_read_back);
}

#[test]
fn nir_lowered_for_one_target_compiles_for_another() {
    let mut compiled = 0;
    for (from, to) in [(MALI400, EVERGREEN), (CAYMAN, NIR)] {
        for path in own_shaders() {
            let original = compile_text(&read_text(&path), from);
            for stage in original.stages.iter().filter(|it| it.succeeded).map(|it| it.stage) {
                let last = original.records_of(stage).rfind(|it| it.snapshot.level() == Level::Nir);
                let again = compile_text(&last.unwrap().snapshot.listing().to_string(), to);
                assert!(again.succeeded(), "{} {stage:?}: {:?}", path.display(), again.diagnostics);
                assert_eq!(disagreement(&again, to), None, "{} {stage:?}", path.display());
                compiled += 1;
            }
        }
    }
    assert!(compiled > 20);
}

//! The text of each view of a compiled stage.

use base::source::Stage;
use base::trace::{self, Level, PassRecord};
use driver::{Compilation, CompiledStage, Target, log};

use super::{Arguments, View};
use crate::cli::options::record_after;
use crate::cli::{Error, shaders};

/// A stage that did not get as far as the view prints nothing. It is an error if a program that
/// compiled has no such view at all.
pub fn print(
    arguments: &Arguments,
    target: Target,
    compilation: &mut Compilation,
    stages: &[Stage],
) -> Result<Vec<u8>, Error> {
    let is_text =
        |compiled: &CompiledStage| compiled.code().is_some_and(|code| code.dwords().is_empty());
    if matches!(
        arguments.view(),
        View::Schedule | View::Regalloc | View::Hex | View::Bin | View::Log
    ) && compilation.stages.iter().any(is_text)
    {
        let target = target.name();
        return Err(Error::usage(format!(
            "the target {target} has no machine words; use --emit asm"
        )));
    }
    match (arguments.view(), stages) {
        (View::Bin, [_, _, ..]) => {
            Err(Error::usage("--emit bin takes one stage; choose it with --stage"))
        }
        (View::Bin, _) => {
            let code = stages.iter().filter_map(|&stage| compilation.stage(stage)?.code());
            Ok(code.flat_map(|code| code.dwords()).flat_map(|dword| dword.to_le_bytes()).collect())
        }
        (View::Json, _) => Ok(super::json::print(compilation, stages).into_bytes()),
        _ => {
            let texts = stages.iter().filter_map(|&stage| {
                let text = text(arguments, target, compilation, stage)?;
                let imported = compilation.stage(stage)?.imported.as_ref();
                let heading = imported.map_or(format!("{} shader", stage.name()), shaders::label);
                Some(if stages.len() > 1 && arguments.view() != View::Log {
                    format!("# {heading}\n{text}")
                } else {
                    text
                })
            });
            let texts: Vec<_> = texts.collect();
            match why_absent(arguments, target) {
                Some(why) if texts.is_empty() && compilation.succeeded() => Err(Error::input(why)),
                _ => Ok(texts.join("\n").into_bytes()),
            }
        }
    }
}

/// Why a program that compiled can lack the view. A log without words has had its warning already.
fn why_absent(arguments: &Arguments, target: Target) -> Option<String> {
    Some(match (arguments.view(), &arguments.after) {
        (View::GlslIr, _) => "this input has no GLSL IR".to_owned(),
        (View::Nir, None) => "this input has no NIR".to_owned(),
        (View::Nir, Some(pass)) => format!("this input has no NIR after the pass `{pass}`"),
        (View::Ir, Some(pass)) => crate::cli::no_ir_after(pass),
        (View::Log, _) => format!("there is no {} log for this input", target.title()),
        _ => return None,
    })
}

fn text(
    arguments: &Arguments,
    target: Target,
    compilation: &mut Compilation,
    stage: Stage,
) -> Option<String> {
    if arguments.view() == View::GlslIr {
        return Some(compilation.glsl_ir(stage)?.to_string());
    }
    let code = compilation.stage(stage).and_then(CompiledStage::code);
    match arguments.view() {
        View::Loops => Some(service::loops_text(compilation, stage)),
        View::Schedule => Some(code?.schedule().text()),
        View::Regalloc => Some(code?.registers().text()),
        View::Asm => Some(code?.assembly().to_string()),
        View::Hex => Some(code?.encoding().text()),
        View::Log => log::write(compilation, target, stage),
        _ => intermediate(arguments, target, compilation.records_of(stage).collect()),
    }
}

fn intermediate(
    arguments: &Arguments,
    target: Target,
    mut records: Vec<&PassRecord>,
) -> Option<String> {
    let after = arguments.after.as_deref();
    if let Some(pass) = after {
        records.truncate(record_after(&records, target, pass)? + 1);
    }
    if arguments.view() == View::Nir {
        records.retain(|record| record.snapshot.level() == Level::Nir);
    }
    if !arguments.diff {
        return Some(records.last()?.snapshot.listing().to_string());
    }
    let mut text = String::new();
    // One pass's result is the next one's input, so it is printed once for both.
    let mut latest = None;
    for (index, record) in records.iter().enumerate().filter(|(_, record)| record.changed) {
        let before = latest.take();
        if after.is_none_or(|pass| pass == record.info.name) {
            let before = before.or_else(|| Some(records[..index].last()?.snapshot.listing()));
            let listing = latest.insert(record.snapshot.listing());
            let diff = trace::diff(&before.unwrap_or_default(), listing);
            text += &format!("## {}\n{diff}", record.info.name);
        }
    }
    Some(if text.is_empty() { format!("## {} changed nothing\n", after?) } else { text })
}

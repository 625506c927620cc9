//! Replaces a stage's machine code by assembly that was edited by hand.

use std::collections::BTreeMap;

use backend::assembly::Assembled;
use backend::{Code, ImportedWords, log};
use base::source::{Diagnostic, FileId, Stage};
use base::trace::{Origin, Origins};
use view::{GridRow, IntoTree, OriginId};

use crate::{Compilation, InputFile, Product, Target};

#[derive(Clone, Debug)]
pub struct Patch {
    pub stage: Stage,
    /// The whole assembly of the stage.
    pub file: InputFile,
    /// The [`digest`] of the code that was edited. The patch is not applied to any other.
    pub base: Option<String>,
}

pub fn digest(code: &dyn Code) -> String {
    format!(
        "{:016x}",
        view::Fnv::BITS_64.digest(code.dwords().iter().flat_map(|it| it.to_le_bytes()))
    )
}

impl Patch {
    /// Whether it was made for other code than the stage has, or had before it was patched.
    pub fn is_stale(&self, compilation: &Compilation) -> bool {
        let code =
            compilation.stage(self.stage).and_then(|it| it.unpatched.as_deref().or(it.code()));
        self.base.is_some() && self.base != code.map(digest)
    }
}

pub fn apply(patch: &Patch, target: Target, compilation: &mut Compilation) {
    let file = compilation.sources.add(&patch.file.name, &patch.file.text);
    let Some(index) = compilation.stages.iter().position(|it| it.stage == patch.stage) else {
        return;
    };
    let compiled = &mut compilation.stages[index];
    if compiled.code().is_none() {
        // A stage that failed has its error already, and a patch with a base is for other code.
        if compiled.succeeded && patch.base.is_none() {
            compiled.succeeded = false;
            let message = format!("the {} shader has no machine code to patch", patch.stage.name());
            compilation.diagnostics.push(Diagnostic::error(None, message));
        }
        return;
    }
    if patch.is_stale(compilation) {
        let message = format!(
            "the patch of the {} shader is not applied, since it was made for other code",
            patch.stage.name()
        );
        return compilation.diagnostics.push(Diagnostic::warning(None, message));
    }
    let earlier = compilation.diagnostics.len();
    let patched = assemble(compilation, index, file, target)
        .map_err(|error| compilation.diagnostics.push(error));
    let compiled = &mut compilation.stages[index];
    compiled.succeeded &= !compilation.diagnostics[earlier..].iter().any(Diagnostic::is_error);
    if let Ok(code) = patched
        && let Some(Product::Code(old)) = compiled.product.replace(Product::Code(code))
    {
        compiled.unpatched = Some(old);
        // The log's links go by addresses, which may have moved.
        if let Some(imported) = &mut compiled.imported {
            (imported.has_links, imported.values) = (false, BTreeMap::new());
        }
    }
}

fn assemble(
    compilation: &mut Compilation,
    index: usize,
    file: FileId,
    target: Target,
) -> Result<Box<dyn Code>, Diagnostic> {
    let Compilation { sources, stages, origins, diagnostics, .. } = compilation;
    let old = stages[index].code().expect("only a stage with code is patched");
    let backend = target.backend(stages[index].stage).expect("code comes from a back end");
    let Assembled { dwords, state, warnings } =
        backend.assemble(&log::lines(&sources[file].text, sources.whole(file)))?;
    diagnostics.extend(warnings);
    let mut words = ImportedWords {
        dwords,
        layout: old.layout().clone(),
        interface: old.executor().interface().clone(),
    };
    words.layout.state.extend(state.into_iter().map(|(key, value)| (key.to_owned(), value)));
    let load = |origin: backend::OriginOf| {
        backend
            .load(words.clone(), origin)
            .map_err(|why| Diagnostic::error(None, format!("the patch is no program: {why}")))
    };

    // An operation that reads as before keeps its origin, so that it still lights its source.
    let (mut scratch, mut sites) = (Origins::default(), BTreeMap::new());
    let draft = load(&mut |at, column| {
        let origin = scratch.synthetic();
        sites.insert(origin.id(), (at, column));
        origin
    })?;
    let mut known = BTreeMap::<_, Vec<_>>::new();
    operations(old)
        .into_iter()
        .rev()
        .for_each(|(text, origin)| known.entry(text).or_default().push(origin));
    let kept = operations(&*draft)
        .into_iter()
        .filter_map(|(text, id)| Some((*sites.get(&id)?, known.get_mut(&text)?.pop()?)));
    let kept = kept.into_map();
    let code = load(&mut |at, column| match kept.get(&(at, column)) {
        Some(&origin) => origins.made_from(Origin::from_u32(origin)),
        None => origins.synthetic(),
    })?;

    // A driver's own code may already break a rule.
    let mut excused = backend.violations(old.dwords());
    for violation in backend.violations(code.dwords()) {
        match excused.iter().position(|it| it.rule == violation.rule) {
            Some(index) => drop(excused.swap_remove(index)),
            None => {
                let message = format!(
                    "the patched code at {} breaks the rule {}",
                    violation.at, violation.rule.name
                );
                diagnostics
                    .push(Diagnostic::error(None, message).with_help(violation.rule.explanation));
            }
        }
    }
    Ok(code)
}

/// The text and the origin of each operation.
fn operations(code: &dyn Code) -> Vec<(String, OriginId)> {
    let of_row = |row| match row {
        GridRow::Band { text, origin, .. } => vec![(text, origin)],
        GridRow::Word { cells, .. } => {
            cells.into_iter().flatten().map(|it| (it.detail, it.origin)).collect()
        }
    };
    code.schedule()
        .rows
        .into_iter()
        .flat_map(of_row)
        .filter_map(|(text, origin)| Some((text, origin?)))
        .collect()
}

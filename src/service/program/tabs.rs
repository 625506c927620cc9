//! The page keeps a text under each stage's tab. One that is a whole program, or that plainly
//! belongs to another stage, stays where it was pasted and is compiled alone.

use base::source::{Stage, check_text};
use driver::log::{self, Log};
use driver::{
    DetectedInput, IncludedFile, InputFile, InputKind, Library, Targets, glsl_kind, recognise,
};
use glsl::clues;
use protocol::message::{File, Recognition};
use protocol::{Include, Program, Source};
use view::Sort;

/// The files of a program. Each is named after its tab.
pub struct Tabs {
    pub files: Vec<InputFile>,
    pub library: Library,
    pub kind: Option<InputKind>,
    /// The tab whose text is compiled alone, if there is one.
    sole_tab: Option<Stage>,
}

impl Tabs {
    pub fn of(program: &Program, targets: Targets) -> Self {
        let kind = program
            .options
            .input_kind
            .as_deref()
            .and_then(|name| InputKind::from_name(name, targets));
        let text = |tab: Stage| program.text(tab);
        let file = |tab: Stage, stage| InputFile {
            name: format!("shader.{}", tab.short_name()),
            text: text(tab).into(),
            stage: Some(stage),
        };
        let included = |it: &Include| IncludedFile { name: it.name.clone(), text: it.text.clone() };
        let library = Library {
            files: program.includes.iter().map(included).collect(),
            folders: vec![String::new()],
            common: program.include(Include::COMMON).map(|it| it.name.clone()),
        };
        let tabs = Stage::ALL.into_iter().filter(|&tab| program.has_stage(tab));
        match tabs.clone().rev().find_map(|tab| {
            Some((tab, stands_alone(text(tab), tab, kind, &library.files, targets)?))
        }) {
            Some((tab, stage)) => {
                Self { files: vec![file(tab, stage)], library, kind, sole_tab: Some(tab) }
            }
            None => Self {
                files: tabs.map(|tab| file(tab, tab)).collect(),
                library,
                kind,
                sole_tab: None,
            },
        }
    }

    /// `detected` is what the driver found each of the files to be.
    pub fn recognition(&self, detected: &[DetectedInput], targets: Targets) -> Option<Recognition> {
        let (kind, stages) = (detected.last()?.kind, detected.iter().flat_map(|it| &it.stages));
        Some(Recognition {
            kind: kind.title().into(),
            sole_tab: self.sole_tab,
            stages: stages.copied().collect(),
            is_misplaced: self.sole_tab.is_some() && kind.is_one_stage(),
            wanted_file: self.wanted_file(kind),
            is_substitute: self.kind.is_none()
                && self.files.iter().any(|file| log::is_substitute(&file.text, kind, targets)),
            why_no_reduction: verify::why_no_reduction(detected).map(String::from),
            why_no_test: verify::why_no_test(detected),
        })
    }

    fn wanted_file(&self, kind: InputKind) -> Option<String> {
        let sources = self.files.iter().map(|it| (&it.name, &it.text));
        let mut texts = sources.chain(self.library.files.iter().map(|it| (&it.name, &it.text)));
        let missing = texts.find_map(|(includer, text)| {
            let name =
                glsl::includes::names(text).find(|it| self.library.find(includer, it).is_none())?;
            Some(driver::path_beside(includer, name))
        });
        let lacks_common = kind == InputKind::Shadertoy && self.library.common.is_none();
        missing.filter(|_| kind.is_glsl()).or(lacks_common.then(|| Include::COMMON.to_owned()))
    }
}

/// Decides whether a text must be compiled alone, because it cannot be linked as the stage of its
/// tab. If so, it returns the stage to assume where the text itself does not name one.
fn stands_alone(
    text: &str,
    tab: Stage,
    chosen_kind: Option<InputKind>,
    included: &[IncludedFile],
    targets: Targets,
) -> Option<Stage> {
    match chosen_kind.or_else(|| glsl_kind("", text, included, targets)) {
        Some(kind) if kind.is_one_stage() => {
            // The other stages share too many words with the vertex stage to be told from it.
            let may_be_another =
                chosen_kind.is_none() && matches!(tab, Stage::Vertex | Stage::Fragment);
            let named = if may_be_another { clues::stages_named(text) } else { Vec::new() };
            if !named.contains(&tab) { named.first().copied() } else { None }
        }
        Some(kind) if kind.is_glsl() => Some(tab),
        _ => {
            let (kind, stages) = recognise(text, chosen_kind, targets)?;
            // Finished code links with nothing.
            let is_code = kind == InputKind::Hex || Log::of(text, targets).is_some();
            (is_code || stages != [tab]).then_some(tab)
        }
    }
}

/// Makes a source of each file. A file that does not reveal its stage is given `otherwise`.
pub fn sources_of(
    files: &[File],
    otherwise: Option<Stage>,
    targets: Targets,
) -> Result<Vec<Source>, String> {
    let mut found = Vec::new();
    for File { name, text } in files {
        check_text(text).map_err(|cause| format!("cannot read {name}: {cause}"))?;
        let tab = match glsl_kind(name, text, &[], targets) {
            Some(kind) if kind.is_one_stage() => {
                Stage::from_file_name(name).or_else(|| clues::stage(text))
            }
            Some(_) => Some(Stage::Fragment),
            None => {
                let named = recognise(text, None, targets).filter(|it| it.0 != InputKind::Hex);
                named.and_then(|(_, stages)| stages.last().copied()).or(Stage::from_file_name(name))
            }
        };
        let unknown = || format!("{name}: cannot tell which stage this shader is for");
        let tab = tab.or(otherwise).ok_or_else(unknown)?;
        if files.len() > 1 && stands_alone(text, tab, None, &[], targets).is_some() {
            return Err(format!("{name} is a whole program, so it can only be opened alone"));
        }
        found.push((tab, text.clone()));
    }
    found.order_by_key(|&(tab, _)| tab);
    if let Some([(tab, _), _]) = found.array_windows().find(|[a, b]| a.0 == b.0) {
        let stage = tab.name();
        return Err(format!(
            "there are two {stage} shaders, and the page holds one for each stage"
        ));
    }
    Ok(found.into_iter().map(|(tab, text)| Source { stage: tab, text }).collect())
}

//! The page's programs: what may be in one, how files become one, and how one becomes a request.

use slotscope_view::message::{Catalog, Choice, File, TargetInfo};
use slotscope_view::{Program, Source};

use crate::driver::{InputFile, Request, Target, disabled_passes, input, readers};
use crate::glsl::{Unit, Version};
use crate::source::{Sources, Stage, decode_text};
use crate::trace::{Heuristic, Settings};

pub fn catalog() -> Catalog {
    let choice = |name: &str, label: &str| Choice { name: name.into(), label: label.into() };
    let titled = |name: &str, words: &str| choice(name, &(words[..1].to_uppercase() + &words[1..]));
    let target = |target: Target| {
        let stages = Stage::ALL.into_iter().filter(|&stage| target.has_stage(stage));
        let optional = target.passes().into_iter().filter(|pass| pass.optional);
        TargetInfo {
            choice: choice(target.name(), target.title()),
            stages: stages.map(|stage| titled(stage.short_name(), stage.name())).collect(),
            optional_passes: optional.map(|pass| choice(pass.name, pass.description)).collect(),
        }
    };
    Catalog {
        targets: Target::ALL.map(target).into(),
        heuristics: Heuristic::NAMED.map(|(name, _)| titled(name, &name.replace('-', " "))).into(),
    }
}

/// One file for each stage that has text, in pipeline order.
pub fn request(program: &Program) -> Result<Request, String> {
    let target = Target::from_name(&program.target);
    let target = target.ok_or_else(|| format!("there is no target `{}`", program.target))?;
    let file = |stage: Stage| InputFile {
        name: format!("shader.{}", stage.short_name()),
        text: program.text(stage.short_name()).into(),
        stage: Some(stage),
    };
    let stages = Stage::ALL.into_iter().filter(|stage| program.has_stage(stage.short_name()));
    let options = &program.options;
    let named = Heuristic::NAMED.into_iter().find(|it| Some(it.0) == options.heuristic.as_deref());
    let settings = Settings {
        disabled: disabled_passes(&options.disabled, options.unoptimised),
        one_per_word: options.one_per_word,
        register_limit: options.register_limit.map(|limit| limit.max(1)),
        heuristic: named.map(|(_, heuristic)| heuristic).unwrap_or_default(),
        fault: target.faults().find(|it| Some(it.info().name) == options.fault.as_deref()),
        ..Settings::default()
    };
    Ok(Request {
        settings,
        log_shader: options.log_shader,
        ..Request::new(stages.map(file).collect(), target)
    })
}

/// The stages that these files hold. A file that does not say is taken for `otherwise`.
pub fn sources_of(files: &[File], otherwise: Option<Stage>) -> Result<Vec<Source>, String> {
    let (mut texts, mut units) = (Sources::default(), Vec::<Unit>::new());
    for File { name, bytes } in files {
        let text = decode_text(bytes);
        if text.contains('\0') {
            return Err(format!("{name} is not a text file"));
        }
        // IR text names its own stages, and goes whole into the tab of the last.
        let stage = readers::recognise(&text, None).and_then(|(_, stages)| stages.last().copied());
        let (file, stage) =
            (texts.add(name, text), stage.or(Stage::from_file_name(name)).or(otherwise));
        let (_, found) =
            input::units(&mut texts, file, input::Hints { stage, ..Default::default() });
        units.extend(found.map_err(|diagnostic| format!("{name}: {}", diagnostic.message))?);
    }
    units.sort_by_key(|unit| unit.stage);
    if let Some([unit, _]) = units.array_windows().find(|[a, b]| a.stage == b.stage) {
        return Err(format!(
            "there are two {} shaders, and the page holds one for each stage",
            unit.stage.name()
        ));
    }
    let source = |unit: &Unit| Source {
        stage: unit.stage.short_name().into(),
        text: with_version(texts.text(unit.span), unit.default_version),
    };
    Ok(units.iter().map(source).collect())
}

/// A section of a `.shader_test` may leave its version to `[require]`, which does not come along.
fn with_version(text: &str, required: Option<Version>) -> String {
    let is_version = |line: &str| {
        line.trim_start().strip_prefix('#').is_some_and(|it| it.trim_start().starts_with("version"))
    };
    match required.filter(|_| !text.lines().any(is_version)) {
        Some(Version { number: number @ 300.., es: true }) => {
            format!("#version {number} es\n{text}")
        }
        Some(Version { number, .. }) => format!("#version {number}\n{text}"),
        None => text.into(),
    }
}

//! The page's programs: what may be in one, and how one becomes a request.

use base::source::Stage;
use base::trace::{Heuristic, PlantedFault, Settings};
use driver::{InputKind, Request, Target, Targets};
use protocol::debug::Fault;
use protocol::message::{Catalog, TargetInfo};
use protocol::{Program, Source};
use view::Choice;

use super::tabs::Tabs;

fn fault(info: PlantedFault) -> Fault {
    let stage = Stage::from_file_name(info.example_path).unwrap_or(Stage::Fragment).short_name();
    let example = Source { stage: stage.into(), text: info.example.into() };
    let [name, pass, description] = [info.name, info.pass, info.description].map(String::from);
    Fault { name, pass, description, example }
}

pub fn catalog(targets: Targets) -> Catalog {
    let choice = |name: &str, label: &str| Choice { name: name.into(), label: label.into() };
    let titled = |name: &str, words: &str| choice(name, &(words[..1].to_uppercase() + &words[1..]));
    let target = |target: Target| {
        let stages = Stage::ALL.into_iter().filter(|&stage| target.has_stage(stage));
        let optional = driver::passes(target).into_iter().filter(|pass| pass.optional);
        TargetInfo {
            choice: choice(target.name(), target.title()),
            stages: stages.map(|stage| titled(stage.short_name(), stage.name())).collect(),
            optional_passes: optional.map(|pass| choice(pass.name, pass.description)).collect(),
            faults: target.faults().map(fault).collect(),
        }
    };
    Catalog {
        targets: targets.all().map(target).collect(),
        kinds: InputKind::all(targets).map(|kind| choice(kind.name(), kind.title())).collect(),
        heuristics: Heuristic::NAMED.map(|(name, _)| titled(name, &name.replace('-', " "))).into(),
    }
}

pub fn request(program: &Program, targets: Targets) -> Result<Request, String> {
    let target = targets.find(&program.target);
    let target = target.ok_or_else(|| format!("there is no target `{}`", program.target))?;
    let Tabs { files, kind, .. } = Tabs::of(program, targets);
    let options = &program.options;
    let named = Heuristic::NAMED.into_iter().find(|it| Some(it.0) == options.heuristic.as_deref());
    let settings = Settings {
        disabled: options.disabled.clone(),
        unoptimised: options.unoptimised,
        one_per_word: options.one_per_word,
        register_limit: options.register_limit.map(|limit| limit.max(1)),
        heuristic: named.map(|(_, heuristic)| heuristic).unwrap_or_default(),
        fault: options.fault.as_deref().and_then(|name| target.fault(name)),
        ..Settings::default()
    };
    Ok(Request { kind, settings, log_shader: options.log_shader, ..Request::new(files, target) })
}

//! What this compiler offers the page: its targets, passes, faults and kinds of input.

use base::source::Stage;
use base::trace::PlantedFault;
use driver::{InputKind, Target, Targets};
use protocol::Source;
use protocol::debug::Fault;
use protocol::message::{Catalog, TargetInfo};
use view::Choice;

fn fault(info: PlantedFault) -> Fault {
    let stage =
        Stage::from_file_name(info.example_path).expect("an example is named for its stage");
    let example = Source { stage, text: info.example.into() };
    let [name, pass, description] = [info.name, info.pass, info.description].map(String::from);
    Fault { name, pass, description, example }
}

pub fn catalog(targets: Targets) -> Catalog {
    let choice = |name: &str, label: &str| Choice { name: name.into(), label: label.into() };
    let target = |target: Target| {
        let stages = Stage::ALL.into_iter().filter(|&stage| target.has_stage(stage));
        let optional = driver::passes(target).into_iter().filter(|pass| pass.optional);
        let (machines, switches) =
            (target.machines(), target.backends().flat_map(|it| it.switches()));
        let presets = machines.into_iter().flat_map(|it| it.presets());
        TargetInfo {
            switches: switches.map(|(name, label)| choice(name, label)).collect(),
            machines: presets.map(|(name, text)| choice(name, text)).collect(),
            axes: machines.map(|it| it.axes()).unwrap_or_default(),
            choice: choice(target.name(), target.title()),
            stages: stages.collect(),
            optional_passes: optional.map(|pass| choice(pass.name, pass.description)).collect(),
            faults: target.faults().map(fault).collect(),
        }
    };
    Catalog {
        targets: targets.all().map(target).collect(),
        kinds: InputKind::all(targets).map(|kind| choice(kind.name(), kind.title())).collect(),
    }
}

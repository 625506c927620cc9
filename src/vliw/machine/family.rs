//! The presets, and the machines that differ from a given one in a single figure.

use backend::{MachineError, Machines, Variations};
use view::{Choice, Sort};

use super::{Class, Machine};
use crate::Vliw;

/// The default is first.
const PRESETS: [(&str, &str); 3] = [
    ("five-slot", include_str!("presets/five-slot.machine")),
    ("one-slot", include_str!("presets/one-slot.machine")),
    ("eight-slot", include_str!("presets/eight-slot.machine")),
];

const WIDTH: &str = "width";
const WIDTHS: [u32; 9] = [1, 2, 3, 4, 5, 6, 8, 12, 16];
const LATENCIES: [u32; 9] = [1, 2, 3, 4, 5, 6, 8, 12, 16];

impl Machine {
    /// Takes the name of a preset, or a description.
    pub fn chosen(choice: Option<&str>) -> Result<Machine, MachineError> {
        let choice = choice.unwrap_or(PRESETS[0].0);
        Machine::parse(PRESETS.iter().find(|it| it.0 == choice).map_or(choice, |it| it.1))
    }

    fn with_width(mut self, width: u32) -> Machine {
        self.accepted.fill(0);
        self.accepted[..width as usize].fill(Class::ANY);
        self
    }

    fn with_latency(mut self, class: Class, latency: u32) -> Machine {
        self.latencies[class as usize] = latency;
        self
    }
}

impl Machines for Vliw {
    fn presets(&self) -> &'static [(&'static str, &'static str)] {
        &PRESETS
    }

    fn check(&self, machine: Option<&str>) -> Result<(), MachineError> {
        Machine::chosen(machine).map(drop)
    }

    fn axes(&self) -> Vec<Choice> {
        let latency = |class: &Class| Choice {
            name: class.name().into(),
            label: format!("{} latency", class.name()),
        };
        let width = Choice { name: WIDTH.into(), label: WIDTH.into() };
        [width].into_iter().chain(Class::ALL[..Class::TIMED].iter().map(latency)).collect()
    }

    fn vary(&self, machine: Option<&str>, axis: &str) -> Option<Variations> {
        let machine = Machine::chosen(machine).ok()?;
        let variations = |help, own, figures: &[u32], change: &dyn Fn(u32) -> Machine| {
            let mut figures = [figures, &[own]].concat();
            figures.order();
            figures.dedup();
            let machines = figures.into_iter().map(|it| (it, change(it).to_string())).collect();
            Variations { help, own, machines }
        };
        if axis == WIDTH {
            let help = "In the chart, every slot accepts any operation.".to_owned();
            let own = machine.slots().end.into();
            return Some(variations(help, own, &WIDTHS, &|it| machine.with_width(it)));
        }
        let class = *Class::ALL[..Class::TIMED].iter().find(|it| it.name() == axis)?;
        let help = format!("In the chart, only the {axis} latency changes.");
        let own = machine.latency(class);
        Some(variations(help, own, &LATENCIES, &|it| machine.with_latency(class, it)))
    }
}

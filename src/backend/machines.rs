//! What a back end offers if its machine is data that the user chooses.

use view::Choice;

/// The machines that one back end compiles for. Each is given as in
/// [`Settings::machine`](base::trace::Settings::machine), and none stands for the first preset.
pub trait Machines {
    /// The name and the description of each machine that needs no file.
    fn presets(&self) -> &'static [(&'static str, &'static str)];

    fn check(&self, machine: Option<&str>) -> Result<(), MachineError>;

    /// The figures of a machine that [`Machines::vary`] can change, such as its width.
    fn axes(&self) -> Vec<Choice>;

    /// Machines that differ from this one along an axis. There are none for an unknown axis or an
    /// impossible machine.
    fn vary(&self, machine: Option<&str>, axis: &str) -> Option<Variations>;
}

/// Why a description is not that of a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineError {
    /// The line at fault, counted from 0. There is none if a line is missing.
    pub line: Option<usize>,
    pub message: String,
}

impl std::fmt::Display for MachineError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "line {} of the machine: {}", line + 1, self.message),
            None => write!(formatter, "in the machine, {}", self.message),
        }
    }
}

pub struct Variations {
    /// What is varied and what stays, in a sentence.
    pub help: String,
    /// The figure that the given machine has.
    pub own: u32,
    /// Each figure, with the description of the machine that has it.
    pub machines: Vec<(u32, String)>,
}

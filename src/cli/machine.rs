//! The option `--machine`.

use std::path::PathBuf;
use std::sync::OnceLock;

use driver::Target;

use super::{Error, files};

#[derive(clap::Args)]
pub struct MachineOption {
    /// For the target vliw: five-slot, one-slot, eight-slot, or a file that describes a machine
    #[arg(long, value_name = "NAME|FILE")]
    machine: Option<PathBuf>,
    /// A pipe can be read only once, and a batch asks for each of its programs.
    #[arg(skip)]
    description: OnceLock<String>,
}

impl MachineOption {
    /// The name of the preset, or the description in the file.
    pub fn read(&self, target: Target) -> Result<Option<String>, Error> {
        let Some(path) = &self.machine else { return Ok(None) };
        let machines = target.machines().ok_or_else(|| {
            Error::usage(format!("{} is a fixed target; --machine needs -t vliw", target.name()))
        })?;
        let presets: Vec<_> = machines.presets().iter().map(|it| it.0).collect();
        if let Some(&name) = presets.iter().find(|&&name| path.as_os_str() == name) {
            return Ok(Some(name.to_owned()));
        }
        if let Some(description) = self.description.get() {
            return Ok(Some(description.clone()));
        }
        let description = files::read_text(path).map_err(|error| Error {
            message: format!("{}; the presets are {}", error.message, presets.join(", ")),
            ..error
        })?;
        machines.check(Some(&description)).map_err(|error| {
            let line = error.line.map(|line| format!(":{}", line + 1)).unwrap_or_default();
            Error::input(format!("{}{line}: {}", files::name(path), error.message))
        })?;
        Ok(Some(self.description.get_or_init(|| description).clone()))
    }
}

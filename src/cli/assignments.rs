//! The option `--set`.

use driver::Compilation;
use driver::exec::invoke::{Assignment, Assignments};

use super::{Error, output};

/// A name that is nowhere in the source is a mistake; one that the code does not read is not.
pub fn check_names(compilation: &Compilation, assignments: Assignments) -> Result<(), Error> {
    let unused = assignments.validate(compilation);
    for name in unused.map_err(|mistake| Error::input(format!("--set {mistake}")))? {
        output::warn(&format!("--set {name} has no effect: the program reads no such vector"));
    }
    Ok(())
}

/// Mesa names an input after its location. A value may go by the name that the stage before gives it.
pub fn with_varying_names(compilation: &Compilation, set: &[Assignment]) -> Vec<Assignment> {
    let logged = compilation.stages.iter().filter_map(|it| it.imported.as_ref()?.nir.as_ref());
    let interfaces: Vec<_> = logged.map(|nir| &nir.interface).collect();
    let input_name = |name: &str| {
        interfaces.array_windows().find_map(|[earlier, later]| {
            let mut outputs = earlier.outputs.iter().filter(|port| port.lane == port.component);
            let output = outputs.find(|port| port.name.trim_start_matches("packed:") == name)?;
            Some(
                later.inputs.iter().find(|port| port.location == output.location)?.name.to_string(),
            )
        })
    };
    let renamed = |it: &Assignment| Assignment {
        name: input_name(&it.name).unwrap_or_else(|| it.name.clone()),
        ..it.clone()
    };
    set.iter().map(renamed).collect()
}

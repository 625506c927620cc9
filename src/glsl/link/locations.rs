//! Numbers the attributes, varyings and fragment results that the shaders declare themselves.

use base::machine::{Location, attribute, fragment_result, varying};
use base::source::Stage;
use view::Sort;

use super::varyings::{self, own_variables};
use crate::builtins::variables::{MAX_DRAW_BUFFERS, MAX_VERTEX_ATTRIBS};
use crate::ir::{Module, Storage, Variable, VariableId};
use crate::report::{Checked, Report};

/// A range of locations from which variables are allocated.
struct Space {
    first: Location,
    taken: Vec<bool>,
    what: &'static str,
    /// Desktop GLSL lets two attributes share a location.
    may_alias: bool,
}

impl Space {
    fn new(first: Location, count: u32, what: &'static str) -> Self {
        Self { first, taken: vec![false; count as usize], what, may_alias: false }
    }

    fn varyings(first: Location) -> Self {
        Self::new(
            first,
            (varying::PATCH.0 - varying::GENERIC.0).into(),
            "variables between two stages",
        )
    }

    fn place(&mut self, variable: &mut Variable, report: &mut Report) -> Checked<()> {
        let slots = variable.type_per_vertex().summary().vectors as usize;
        let is_free = |start: usize| {
            self.taken.get(start..start.saturating_add(slots)).map(|run| !run.contains(&true))
        };
        let start = match variable.decorations.location {
            Some(location) => location as usize,
            None => (0..).find(|&start| is_free(start) != Some(false)).unwrap_or(0),
        };
        match is_free(start) {
            None => {
                let message = format!(
                    "`{}` does not fit in the {} locations for {}",
                    variable.name,
                    self.taken.len(),
                    self.what
                );
                Err(report.error(variable.span, message, "use fewer, or pack them into vectors"))
            }
            Some(false) if !self.may_alias => {
                let message = format!("the location of `{}` is already in use", variable.name);
                Err(report.error(variable.span, message, "give each variable locations of its own"))
            }
            Some(_) => {
                self.taken[start..start + slots].fill(true);
                variable.placement.position = self.first.plus(start as u32).0.into();
                Ok(())
            }
        }
    }
}

pub fn assign(modules: &mut [Module], report: &mut Report) -> Checked<()> {
    for index in 0..modules.len() {
        let (module, later) = modules[index..].split_at_mut(1);
        let module = &mut module[0];
        if index == 0 {
            let attributes = Space::new(attribute::GENERIC, MAX_VERTEX_ATTRIBS, "vertex inputs");
            let mut spaces = match module.language.stage {
                Stage::Vertex => vec![Space { may_alias: !module.language.es(), ..attributes }],
                _ => varying_spaces(),
            };
            let inputs = used(module, Storage::Input).collect();
            place_all(module, inputs, &mut spaces, report)?;
        }
        if module.language.stage == Stage::Fragment {
            place_fragment_results(module, report)?;
            continue;
        }
        let mut outputs: Vec<_> = used(module, Storage::Output).collect();
        let Some(consumer) = later.first_mut() else {
            return place_all(module, outputs, &mut varying_spaces(), report);
        };
        let pairs = varyings::pair(module, consumer, report)?;
        outputs.extend(
            pairs
                .iter()
                .filter(|&&(input, _)| consumer.variables[input].used)
                .map(|&(_, output)| output),
        );
        outputs.order_by_key(|output| output.as_u32());
        outputs.dedup();
        place_all(module, outputs, &mut varying_spaces(), report)?;
        for (input, output) in pairs {
            consumer.variables[input].placement = module.variables[output].placement;
        }
    }
    Ok(())
}

fn used(module: &Module, storage: Storage) -> impl Iterator<Item = VariableId> {
    own_variables(module, storage).filter(|(_, variable)| variable.used).map(|(id, _)| id)
}

/// The two ranges for varyings: first the per-vertex one, and then the per-patch one.
fn varying_spaces() -> Vec<Space> {
    vec![Space::varyings(varying::GENERIC), Space::varyings(varying::PATCH)]
}

fn place_all(
    module: &mut Module,
    mut variables: Vec<VariableId>,
    spaces: &mut [Space],
    report: &mut Report,
) -> Checked<()> {
    variables.order_by_key(|&id| module.variables[id].decorations.location.is_none());
    variables.into_iter().try_for_each(|id| {
        let variable = &mut module.variables[id];
        spaces[usize::from(variable.decorations.patch)].place(variable, report)
    })
}

fn place_fragment_results(module: &mut Module, report: &mut Report) -> Checked<()> {
    let outputs = || own_variables(module, Storage::Output);
    if module.language.es()
        && outputs().count() > 1
        && let Some((_, output)) =
            outputs().find(|(_, output)| output.decorations.location.is_none())
    {
        let message = "with several outputs, GLSL ES needs a location for each";
        return Err(report.error(output.span, message, "add `layout(location = N)`"));
    }
    let placed =
        outputs().filter(|(_, output)| output.used || output.decorations.location.is_some());
    let placed = placed.map(|(id, _)| id).collect();
    place_all(
        module,
        placed,
        &mut [Space::new(fragment_result::DATA, MAX_DRAW_BUFFERS, "fragment outputs")],
        report,
    )
}

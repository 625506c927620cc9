//! Orders functions by who calls whom, and refuses recursion.

use cranelift_entity::SecondaryMap;

use super::ir::{Code, FunctionId, Module};
use super::report::{Checked, Report};

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Unseen,
    Open,
    Finished,
}

/// The functions that `roots` can reach, each after all those that it calls.
pub fn callees_first(
    module: &Module,
    roots: impl Iterator<Item = FunctionId>,
    report: &mut Report,
) -> Checked<Vec<FunctionId>> {
    let calls =
        |function| module.functions[function].code.iter().flat_map(|code: &Code| &code.calls);
    let mut visits = SecondaryMap::<FunctionId, Visit>::new();
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for root in roots {
        if visits[root] == Visit::Unseen {
            visits[root] = Visit::Open;
            path.push((root, calls(root)));
        }
        while let Some((function, remaining)) = path.last_mut() {
            let Some(&(callee, span)) = remaining.next() else {
                visits[*function] = Visit::Finished;
                order.push(*function);
                path.pop();
                continue;
            };
            match visits[callee] {
                Visit::Unseen => {
                    visits[callee] = Visit::Open;
                    path.push((callee, calls(callee)));
                }
                Visit::Open => {
                    let message =
                        format!("this call makes `{}` recursive", module.functions[callee].name);
                    return Err(report.error(span, message, "GLSL has no recursion: use a loop"));
                }
                Visit::Finished => {}
            }
        }
    }
    Ok(order)
}

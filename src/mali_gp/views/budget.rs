//! The resources of the geometry processor that a program uses.

use backend::budget::{Budget, ControlNode, gauge};
use base::machine::Binding;

use crate::ir::assembly::Assembly;
use crate::isa;

pub fn budget(assembly: &Assembly) -> Budget {
    let node = |at: usize| {
        let falls = (!assembly.always_jumps(at)).then_some(at + 1);
        ControlNode {
            words: 1,
            next: falls.into_iter().chain(assembly.words[at].branch_target()).collect(),
        }
    };
    let slots = |bindings: &[Binding]| bindings.iter().map(|it| it.slot + 1).max().unwrap_or(0);
    let layout = &assembly.layout;
    // Uploads fill memory from its start. Arrays, and then spills, fill it from its end.
    let temporaries = isa::MEMORY_SLOTS - assembly.spill_slots.start;
    let memory = (layout.uniforms.len().div_ceil(4) + temporaries) as u32;
    let resources = [
        gauge("Attributes", slots(&layout.inputs), isa::ATTRIBUTES as u32, "Slots of four values."),
        gauge(
            "Varyings",
            slots(&layout.outputs),
            isa::VARYINGS as u32,
            "Slots of four values, counting the position and the point size.",
        ),
        gauge(
            "Memory",
            memory,
            isa::MEMORY_SLOTS as u32,
            "The vec4s that uniforms, constants, arrays and spills share.",
        ),
    ];
    let control_flow = (0..assembly.words.len()).map(node).collect();
    Budget { resources: resources.into(), control_flow, ..Budget::default() }
}

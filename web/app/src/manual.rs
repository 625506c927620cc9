//! What each pane is for, and where the manual says more.

use protocol::Pane;
use yew::prelude::*;

pub const FIRST_PAGE: &str = "explorer.html";

/// It opens in a tab of its own, so that the work stays in sight.
pub fn link(page: &str, label: &'static str) -> Html {
    html! { <a class="link" target="_blank" rel="noopener" href={address(page)}>{label}</a> }
}

pub fn address(page: &str) -> String {
    format!("manual/{page}")
}

pub fn summary(pane: Pane) -> &'static str {
    match pane {
        Pane::Source => {
            "The text that is compiled. A line has the colour of the code that it became."
        }
        Pane::Passes => "The compiler's passes in order. Choose one to see what it changed.",
        Pane::Nir => "The shader in NIR, the intermediate form that all back ends start from.",
        Pane::Lowered => "The back end's own intermediate form, just before scheduling.",
        Pane::Schedule => "The machine code, as a grid of words and units or as assembly.",
        Pane::Registers => "Which register holds each value, and for how long.",
        Pane::Hex => "The bits of the machine code, split into their fields.",
        Pane::Reasons => {
            "Why the selected operations stand where they do, and what each pass made of them."
        }
        Pane::Problems => "Errors, warnings and mismatches.",
        Pane::Verdict => "Whether the shader fits the chip, and what it costs.",
        Pane::Preview => "What the machine code draws in the simulator.",
        Pane::Uniforms => "The uniforms and textures of the preview.",
        Pane::Changes => "The figures of the two sides of a comparison.",
        Pane::Targets => "The figures of this stage on every target.",
        Pane::Differences => "What differs between the two sides, apart from numbering.",
        Pane::Check => "Whether the code computes what its source does.",
        Pane::Inputs => "The inputs of the run on show. A value that you type is held fixed.",
        Pane::Debugger => "The machine after each word that it runs.",
        Pane::Reduce => "Shrink a failing shader, and export a test or a report.",
        Pane::Patch => "Edit the assembly, and have the result checked.",
        Pane::Kept => "The machine words that came with the link.",
        Pane::Lesson => "Short lessons on scheduling and register allocation.",
        Pane::Graph => "The dependences, the live ranges or the interference of one block.",
        Pane::Board => "Replay the scheduler or the allocator, or schedule by hand.",
        Pane::Why => "The reasons for the present step, or for the selected slot.",
        Pane::Bound => "How short a schedule of this block could possibly be.",
    }
}

pub fn page_about(pane: Pane) -> &'static str {
    use Pane::*;
    match pane {
        Source => "explorer.html#editing",
        Passes => "explorer.html#passes",
        Nir | Lowered | Schedule | Registers | Hex | Reasons | Problems => "explorer.html#panes",
        Changes | Targets | Differences => "explorer.html#comparing",
        Verdict => "tuning.html#the-verdict",
        Preview | Uniforms => "tuning.html#the-preview",
        Check => "miscompiles.html#check",
        Inputs | Debugger => "miscompiles.html#run-and-step",
        Reduce => "miscompiles.html#reduce",
        Patch => "assembly.html#patches",
        Kept => "miscompiles.html#share",
        Lesson | Graph | Board | Why | Bound => "teaching.html#the-panes",
    }
}

//! What a back end offers the driver.

use base::machine::{Executor, Interface, Layout, NumberModel, WindowY};
use base::source::{Diagnostic, Failure, Stage};
use base::trace::{Origin, PassInfo, PlantedFault, Runner, Settings};
use view::{Encoding, Grid, Listing, RegisterChart, Rule, Stats};

use super::assembly::Assembled;
use super::budget::Budget;
use super::flow::Flow;
use super::log::{Line, LogFormat};
use super::proof::{Proof, Unproved};
use super::schedule::{BlockScheduler, LoopScheduler};
use super::{DecodeError, IrReader, Machines};

/// The compiler for one processor, and every fact about that processor which other crates need.
pub trait Backend: Sync {
    /// The stages that the processor runs.
    fn stages(&self) -> &'static [Stage];

    fn number_model(&self) -> NumberModel {
        NumberModel::F32
    }

    /// If the processor holds integers as floats, the magnitude up to which they are exact.
    fn exact_integers(&self) -> Option<u32> {
        None
    }

    /// How many dwords one step of an instruction's address covers.
    fn dwords_per_address(&self) -> usize {
        1
    }

    /// Whether stages can pass vertices to one another through local memory.
    fn has_local_memory(&self) -> bool {
        false
    }

    fn ir_reader(&self) -> Option<&dyn IrReader> {
        None
    }

    /// The machines to choose from, if the processor is described as data.
    fn machines(&self) -> Option<&dyn Machines> {
        None
    }

    /// The optional passes that a learner should have at hand, each with the label of its switch.
    fn switches(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// How Mesa's driver for the processor prints its code.
    fn log_format(&self) -> Option<&dyn LogFormat> {
        None
    }

    /// The faults that can be planted in the back end's own passes.
    fn faults(&self) -> &'static [PlantedFault] {
        &[]
    }

    /// How the shared NIR passes should treat this processor's shaders.
    fn nir_options(&self, settings: &Settings) -> nir::Options;

    /// What Mesa's driver for the chip takes, if there is one.
    fn driver(&self) -> Option<Driver> {
        None
    }

    /// The y with which Mesa's driver runs fragment shaders.
    fn mesa_window_y(&self) -> WindowY {
        WindowY::Upwards
    }

    /// The passes that [`Backend::compile`] runs, in order.
    fn passes(&self) -> Vec<PassInfo>;

    /// Takes linked, optimised NIR (see [`nir`]) through the back end's own NIR passes and IR to
    /// machine code that its legality checker accepts.
    fn compile(&self, shader: nir::Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure>;

    /// Disassembles words from any compiler.
    fn disassemble(&self, _dwords: &[u32]) -> Result<Listing, DecodeError> {
        Err(DecodeError::NoMachineWords)
    }

    /// Reads what [`Backend::disassemble`] and [`Code::assembly`] print.
    fn assemble(&self, _lines: &[Line]) -> Result<Assembled, Diagnostic> {
        Err(Diagnostic::error(None, DecodeError::NoMachineWords.to_string()))
    }

    /// Checks words from any compiler against the hardware's rules.
    fn violations(&self, _dwords: &[u32]) -> Vec<Violation> {
        Vec::new()
    }

    /// Finds the forms in words from any compiler that are legal, but that Mesa's code never shows.
    fn rare_forms(&self, _dwords: &[u32]) -> Vec<Violation> {
        Vec::new()
    }

    /// Turns words from any compiler into code that can be shown and run, even if they break rules.
    fn load(&self, _words: ImportedWords, _origin: OriginOf) -> Result<Box<dyn Code>, DecodeError> {
        Err(DecodeError::NoMachineWords)
    }
}

/// Machine code from a log or a link, with all that a simulator is given.
#[derive(Clone, Debug)]
pub struct ImportedWords {
    pub dwords: Vec<u32>,
    pub layout: Layout,
    pub interface: Interface,
}

/// Gives the origin of an imported operation, from its instruction's address (as in
/// [`Violation::at`]) and its column in the grid. It is called once for each operation.
pub type OriginOf<'a> = &'a mut dyn FnMut(u32, u8) -> Origin;

/// One stage's machine code. The views are built only when asked for.
pub trait Code: Send + Sync {
    fn dwords(&self) -> &[u32];
    fn layout(&self) -> &Layout;
    fn stats(&self) -> Stats;
    /// The simulator, which is given the words, the layout and the interface, and nothing else.
    fn executor(&self) -> Box<dyn Executor + '_>;

    fn assembly(&self) -> Listing;
    /// The assembly in the form that is easiest to change. It assembles to the same words.
    fn editable_assembly(&self) -> String {
        self.assembly().to_string()
    }
    fn schedule(&self) -> Grid;
    fn registers(&self) -> RegisterChart;
    fn encoding(&self) -> Encoding;

    /// The scheduler of each block, if the code was scheduled in a compilation that was observed.
    fn block_schedulers(&self) -> &[BlockScheduler] {
        &[]
    }

    /// The same for each loop that was a candidate for software pipelining.
    fn loop_schedulers(&self) -> &[LoopScheduler] {
        &[]
    }

    /// Tries to prove that `dwords`, which are the code's own words or a changed copy, do what its
    /// IR did before scheduling. Only a compilation that keeps its records keeps that IR.
    fn prove(&self, _dwords: &[u32]) -> Proof {
        Proof::Missing(Unproved::NoWords)
    }

    /// What the code uses of its chip, beyond what [`Code::stats`] counts.
    fn budget(&self) -> Option<Budget> {
        None
    }

    /// What each instruction reads and writes. Imported code always provides this, since it has no
    /// IR.
    fn flow(&self) -> Option<Flow> {
        None
    }
}

/// A hardware rule that machine code breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The instruction's address, as the disassembly shows it.
    pub at: u32,
    pub rule: Rule,
}

impl From<Violation> for Failure {
    fn from(Violation { at, rule }: Violation) -> Self {
        Failure::internal(format!("the code at {at} breaks {}: {}", rule.name, rule.explanation))
    }
}

/// The limits that Mesa's driver for a chip has, and Slotscope does not.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    pub name: &'static str,
    /// The latest versions of desktop GLSL and of GLSL ES.
    pub versions: [u16; 2],
    pub has_shadow_lookups: bool,
}

impl Driver {
    pub const LIMA: Self =
        Self { name: "Mesa’s Lima driver", versions: [120, 100], has_shadow_lookups: false };
}

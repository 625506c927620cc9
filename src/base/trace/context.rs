//! What every pass can reach besides its IR.

use view::transformation::Transformation;
use view::{Decision, Heuristic};

use super::{Origin, Origins, PlantedFault};
use crate::source::Diagnostic;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Optional passes to leave out, by name.
    pub disabled: Vec<String>,
    /// Run the validator after every pass that changes something.
    pub validate: bool,
    /// Keep a record and a snapshot of every pass.
    pub record: bool,
    /// Keep the decisions of schedulers and allocators.
    pub observe: bool,
    /// Allocate as if the chip had only this many registers.
    pub register_limit: Option<u32>,
    /// Unroll loops by this factor, unless a pragma gives another.
    pub unroll: Option<u32>,
    /// For a target whose machine is data, the name of a preset or a whole description.
    pub machine: Option<String>,
    pub heuristic: Heuristic,
    /// Schedule each operation in a word of its own.
    pub one_per_word: bool,
    /// Leave out the passes that simplify arithmetic, and leave arithmetic on float constants to the chip.
    pub unoptimised: bool,
    /// Keep to the data layout of Mesa's driver, and to the forms that Mesa's own code shows.
    pub like_mesa: bool,
    /// A mistake to make on purpose.
    pub fault: Option<PlantedFault>,
}

impl Settings {
    pub fn has(&self, fault: PlantedFault) -> bool {
        self.fault.is_some_and(|planted| planted.name == fault.name)
    }
}

/// Collects the decisions of schedulers and allocators. The default observer is detached and costs
/// nothing, which suits trial schedules.
#[derive(Debug, Default)]
pub struct Observer(Option<Vec<Decision>>);

impl Observer {
    pub fn is_attached(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn report(&mut self, decision: impl FnOnce() -> Decision) {
        if let Some(decisions) = &mut self.0 {
            decisions.push(decision());
        }
    }

    pub fn report_transformation(&mut self, transformation: impl FnOnce() -> Transformation) {
        self.report(|| Decision::Transformed(Box::new(transformation())));
    }

    /// What has been reported since the last block began.
    pub fn this_block(&self) -> &[Decision] {
        let mut blocks = self.0.iter().flat_map(|all| all.rsplit(Decision::starts_block));
        blocks.next().unwrap_or_default()
    }

    pub fn take(&mut self) -> Vec<Decision> {
        self.0.as_mut().map(std::mem::take).unwrap_or_default()
    }
}

#[derive(Debug, Default)]
pub struct Context {
    pub settings: Settings,
    pub origins: Origins,
    /// The messages so far. An error here fails the compilation without stopping it, so a shader
    /// that is over a limit keeps its listing.
    pub diagnostics: Vec<Diagnostic>,
    pub observer: Observer,
}

impl Context {
    pub fn new(settings: Settings) -> Self {
        let observer = Observer(settings.observe.then(Vec::new));
        Self { settings, observer, ..Self::default() }
    }

    /// An error at the source text behind `origin`.
    pub fn error(&self, origin: Origin, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.origins.span(origin), message)
    }
}

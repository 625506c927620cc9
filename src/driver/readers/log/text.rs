//! Wraps a listing from a log so that it can be shown as the record of a pass.

use std::sync::Arc;

use base::machine::{Environment, Executor, Fault, Group, Interface, Invocation, NumberModel};
use base::source::Stage;
use base::trace::{InvalidIr, Ir, Level, Snapshot};
use view::{Listing, Sort};

#[derive(Clone)]
pub struct LoggedListing {
    listing: Listing,
    /// An empty interface, for a listing that cannot be run.
    interface: Interface,
    program: Option<Arc<dyn Snapshot>>,
}

impl LoggedListing {
    pub fn new(listing: Listing, stage: Stage) -> Self {
        Self { listing, interface: Interface::new(stage, Default::default()), program: None }
    }

    pub fn running(self, program: Option<Arc<dyn Snapshot>>) -> Self {
        Self { program, ..self }
    }
}

impl Snapshot for LoggedListing {
    fn level(&self) -> Level {
        Level::Lowered
    }

    fn listing(&self) -> Listing {
        self.listing.clone()
    }

    fn size(&self) -> usize {
        let mut origins: Vec<_> = self.listing.lines.iter().filter_map(|it| it.origin).collect();
        origins.order();
        origins.dedup();
        origins.len()
    }

    fn executor(&self, model: NumberModel) -> Box<dyn Executor + '_> {
        match &self.program {
            Some(program) => program.executor(model),
            None => Box::new(Unrunnable(&self.interface)),
        }
    }

    fn runs(&self) -> bool {
        self.program.is_some()
    }
}

impl Ir for LoggedListing {
    /// The listing is shown as it was written, so it has no invariants.
    fn validate(&self) -> Result<(), InvalidIr> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Unrunnable<'a>(&'a Interface);

impl Executor for Unrunnable<'_> {
    fn interface(&self) -> &Interface {
        self.0
    }

    fn start<'a>(&'a self, _: &'a Environment) -> Box<dyn Invocation + 'a> {
        Box::new(*self)
    }
}

impl Invocation for Unrunnable<'_> {
    fn restart(&mut self, _: usize) {}

    fn resume(&mut self, _: &mut Group) -> Result<(), Fault> {
        Err(Fault::Illegal { at: 0, what: "this listing of a log cannot be run".into() })
    }
}

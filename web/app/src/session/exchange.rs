//! The exchange with the compiler's worker. It sends whatever is wanted and not yet answered, one
//! batch at a time, and drops the responses that come too late.

use std::collections::BTreeMap;
use std::mem::take;

use protocol::message::File;
use protocol::request::{AnyRequest, EncodedResponse, GetCatalog, Recognise, VersionMismatch};
use protocol::{Program, State};

use super::Session;
use super::queries::Slot;
use crate::connection::Reply;
use crate::query::Query;
use crate::results::Shared;

#[derive(Default)]
pub struct Exchange {
    worker: Worker,
    batch: Batch,
}

/// What the worker holds.
#[derive(Default)]
enum Worker {
    /// It holds nothing of use, and the results are not about the present state.
    #[default]
    Empty,
    /// It has compiled `program`. The responses to `answered` are in the results.
    Compiled { program: Box<Program>, answered: BTreeMap<Slot, AnyRequest> },
    /// It was replaced and must compile again, but the results are still right.
    Replaced,
    /// It failed on the present state and would fail again, so nothing is sent until that changes.
    Failed,
}

/// What the worker is working on.
#[derive(Default)]
enum Batch {
    #[default]
    Idle,
    Catalog,
    /// The files are kept, so that they can be sent again if the worker is lost.
    Files(Vec<File>),
    Queries(Vec<(Slot, Query)>),
    /// The state changed after the queries were sent, so their responses will be dropped.
    Outdated,
}

impl Exchange {
    /// Records that nothing answered or sent so far is about the present state.
    pub fn outdate(&mut self) {
        match &mut self.worker {
            Worker::Compiled { answered, .. } => answered.clear(),
            Worker::Empty | Worker::Replaced | Worker::Failed => self.worker = Worker::Empty,
        }
        if let Batch::Queries(_) = self.batch {
            self.batch = Batch::Outdated;
        }
    }

    /// Like [`Exchange::outdate`], but even an unchanged program is compiled again.
    pub fn restart(&mut self) {
        self.outdate();
        self.worker = Worker::Empty;
    }

    /// Records that the worker holds `program`, and has answered nothing about it yet.
    pub fn set_compiled(&mut self, program: Program) {
        self.worker = Worker::Compiled { program: Box::new(program), answered: BTreeMap::new() };
    }

    /// Records that a response has been thrown away, so that the same request is sent again.
    pub fn forget(&mut self, slot: Slot) {
        if let Worker::Compiled { answered, .. } = &mut self.worker {
            answered.remove(&slot);
        }
    }

    fn has_results(&self) -> bool {
        match &self.worker {
            Worker::Compiled { answered, .. } => answered.contains_key(&Slot::Overview),
            Worker::Replaced => true,
            Worker::Empty | Worker::Failed => false,
        }
    }

    /// Records that the worker no longer holds its compilation.
    fn lose_compilation(&mut self) {
        if let Worker::Compiled { .. } = self.worker {
            self.worker = if self.has_results() { Worker::Replaced } else { Worker::Empty };
        }
    }
}

impl Session {
    pub fn is_batch_outdated(&self) -> bool {
        matches!(self.exchange.batch, Batch::Outdated)
    }

    /// Whether the results, or a failure, are about the program as it now stands.
    pub fn is_current(&self) -> bool {
        self.exchange.has_results() || self.has_failed()
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.exchange.worker, Worker::Failed)
    }

    /// The next batch, which is empty if nothing is wanted. [`Session::receive`] takes the reply.
    pub fn next_requests(&mut self) -> Vec<AnyRequest> {
        self.exchange.batch = self.next_batch();
        match &self.exchange.batch {
            Batch::Idle | Batch::Outdated => Vec::new(),
            Batch::Catalog => vec![GetCatalog {}.into()],
            Batch::Files(files) => {
                let (files, program) = (files.clone(), self.state.program.clone());
                vec![Recognise { files, program, stage: self.stage() }.into()]
            }
            Batch::Queries(queries) => {
                queries.iter().map(|(_, query)| query.request.clone()).collect()
            }
        }
    }

    fn next_batch(&mut self) -> Batch {
        if !self.files.is_empty() {
            return Batch::Files(take(&mut self.files));
        }
        if self.has_failed() {
            return Batch::Idle;
        }
        if self.catalog.is_none() {
            return Batch::Catalog;
        }
        let queries = if self.document > 0 && !self.awaits_compiler() {
            self.unanswered_queries()
        } else {
            Vec::new()
        };
        if queries.is_empty() { Batch::Idle } else { Batch::Queries(queries) }
    }

    fn unanswered_queries(&mut self) -> Vec<(Slot, Query)> {
        let mut wanted = self.wanted_queries();
        if let Worker::Compiled { program, answered } = &mut self.exchange.worker
            && **program == self.state.program
        {
            // A hidden view stays in the results, so showing it again needs no request.
            answered.retain(|slot, _| {
                matches!(slot, Slot::View(_)) || wanted.iter().any(|(wanted, _)| wanted == slot)
            });
            wanted.retain(|(slot, query)| answered.get(slot) != Some(&query.request));
        } else {
            self.exchange.lose_compilation();
            wanted.insert(0, (Slot::Compile, self.compile_query()));
        }
        wanted
    }

    /// Takes the reply to the last batch. If that held files, it returns the state to open.
    pub fn receive(&mut self, reply: Reply) -> Option<State> {
        match (take(&mut self.exchange.batch), reply) {
            (batch, Reply::Responses(responses)) => match self.accept(batch, &responses) {
                Ok(state) => return state,
                Err(mismatch) => self.fail(mismatch.to_string()),
            },
            (Batch::Files(files), Reply::Lost) => {
                self.files = files;
                self.exchange.lose_compilation();
            }
            (_, Reply::Lost) | (Batch::Outdated, Reply::Failed(_)) => {
                self.exchange.lose_compilation();
            }
            (_, Reply::Failed(cause)) => self.fail(cause),
        }
        None
    }

    fn fail(&mut self, cause: String) {
        self.results.clear_if_obsolete();
        self.results.fail(cause);
        self.exchange.worker = Worker::Failed;
    }

    fn accept(
        &mut self,
        batch: Batch,
        responses: &[EncodedResponse],
    ) -> Result<Option<State>, VersionMismatch> {
        let first = responses.first().ok_or(VersionMismatch);
        match batch {
            Batch::Idle | Batch::Outdated => {}
            Batch::Catalog => {
                self.catalog = Some(Shared::new(first?.decode::<GetCatalog>()?));
                self.fit_to_catalog();
            }
            Batch::Files(_) => return Ok(self.state_of_files(first?.decode::<Recognise>()?)),
            Batch::Queries(queries) => {
                // A handler may change the state, and so outdate the rest of its own batch.
                self.exchange.batch = Batch::Queries(Vec::new());
                for ((slot, query), response) in queries.into_iter().zip(responses) {
                    if !self.is_batch_outdated() && self.still_wants(slot, &query.request) {
                        self.accept_response(slot, query, response)?;
                    }
                }
                self.exchange.batch = Batch::Idle;
                if self.is_current() {
                    self.compare_with_link();
                }
            }
        }
        Ok(None)
    }

    fn accept_response(
        &mut self,
        slot: Slot,
        query: Query,
        response: &EncodedResponse,
    ) -> Result<(), VersionMismatch> {
        self.results.clear_if_obsolete();
        if let Worker::Compiled { answered, .. } = &mut self.exchange.worker {
            answered.insert(slot, query.request.clone());
        }
        query.handle(self, response)?;
        self.state.build = self.results.outcome.as_ref().map(|outcome| outcome.build.clone());
        Ok(())
    }
}

//! Runs long work, a slice at a time, in a worker that never delays the panes.

use protocol::request::AnyRequest;
use yew::Callback;

use crate::connection::{Connection, Reply, Signal};
use crate::query::Query;
use crate::session::Session;

/// One kind of long work.
pub struct Work {
    /// The name of its worker.
    name: &'static str,
    next_slice: fn(&Session) -> Option<Query>,
    fail: fn(&mut Session, String),
}

pub const CHECK: Work =
    Work { name: "checker", next_slice: Session::check_job, fail: Session::check_failed };

pub const COMPILER: Work =
    Work { name: "external", next_slice: Session::compiler_job, fail: Session::compiler_failed };

/// Whatever the present mode has to do.
pub const TOOL: Work = Work {
    name: "jobs",
    next_slice: |session| session.tool().job(session),
    fail: |session, cause| session.tool().job_failed(session, cause),
};

pub struct Jobs {
    work: Work,
    connection: Connection,
    /// The slice that is running.
    slice: Option<AnyRequest>,
}

impl Jobs {
    pub fn new(work: Work, signals: Callback<Signal>) -> Self {
        Self { connection: Connection::new(work.name, signals), work, slice: None }
    }

    pub fn is_busy(&self) -> bool {
        self.connection.is_busy()
    }

    /// Starts the slice that the session wants, and stops one that it no longer does.
    pub fn advance(&mut self, session: &Session) {
        let wanted = (self.work.next_slice)(session).map(|query| query.request);
        match wanted {
            None => {
                self.connection.cancel();
                self.slice = None;
            }
            _ if wanted == self.slice => {}
            // Slices are short, so waiting is cheaper than a new worker.
            _ if self.connection.is_busy() => self.connection.outdate(),
            Some(slice) => {
                let needs_compiler = matches!(
                    slice,
                    AnyRequest::RunCompiler(_) | AnyRequest::Reduce(_) | AnyRequest::Export(_)
                );
                match needs_compiler
                    && session.has_compiler
                    && session.state.program.options.external
                {
                    true => self.connection.send_to_server(std::slice::from_ref(&slice)),
                    false => self.connection.send(std::slice::from_ref(&slice)),
                }
                self.slice = Some(slice);
            }
        }
    }

    /// Returns whether there is anything new to draw.
    pub fn receive(&mut self, signal: Signal, session: &mut Session) -> bool {
        let Some(reply) = self.connection.receive(signal) else { return false };
        let sent = self.slice.take();
        let slice = (self.work.next_slice)(session).filter(|it| sent.as_ref() == Some(&it.request));
        match (slice, reply) {
            (Some(slice), Reply::Responses(responses)) if !responses.is_empty() => {
                if let Err(mismatch) = slice.handle(session, &responses[0]) {
                    (self.work.fail)(session, mismatch.to_string());
                }
            }
            (Some(_), Reply::Failed(cause)) => (self.work.fail)(session, cause),
            _ => return false,
        }
        true
    }
}

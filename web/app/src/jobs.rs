//! Runs a tool's long job, a slice at a time, in a worker that never delays the panes.

use protocol::request::AnyRequest;
use yew::Callback;

use crate::connection::{Connection, Reply, Signal};
use crate::session::Session;

pub struct Jobs {
    connection: Connection,
    /// The slice that is running, or else the last to end.
    slice: Option<AnyRequest>,
}

impl Jobs {
    pub fn new(signals: Callback<Signal>) -> Self {
        Self { connection: Connection::new("jobs", signals), slice: None }
    }

    /// Starts the slice that the session wants, and stops one that it no longer does.
    pub fn advance(&mut self, session: &Session) {
        let wanted = session.tool().job(session).map(|query| query.request);
        match wanted {
            None => {
                self.connection.cancel();
                self.slice = None;
            }
            _ if wanted == self.slice => {}
            // Slices are short, so waiting is cheaper than a new worker.
            _ if self.connection.is_busy() => self.connection.outdate(),
            Some(slice) => {
                self.connection.send(std::slice::from_ref(&slice));
                self.slice = Some(slice);
            }
        }
    }

    /// Returns whether there is anything new to draw.
    pub fn receive(&mut self, signal: Signal, session: &mut Session) -> bool {
        let Some(reply) = self.connection.receive(signal) else { return false };
        let tool = session.tool();
        let slice = tool.job(session).filter(|wanted| self.slice.as_ref() == Some(&wanted.request));
        match (slice, reply) {
            (Some(slice), Reply::Responses(responses)) if !responses.is_empty() => {
                if let Err(mismatch) = slice.handle(session, &responses[0]) {
                    tool.job_failed(session, mismatch.to_string());
                }
            }
            (Some(_), Reply::Failed(cause)) => tool.job_failed(session, cause),
            _ => {
                self.slice = None;
                return false;
            }
        }
        true
    }
}

//! Runs a tool's long job, a slice at a time, in a worker that never delays the panes.

use protocol::message::Question;
use yew::Callback;

use crate::connection::{Connection, Reply, Signal};
use crate::session::Session;

pub struct Jobs {
    connection: Connection,
    /// The slice that is running, or else the last to end.
    slice: Option<Question>,
}

impl Jobs {
    pub fn new(signals: Callback<Signal>) -> Self {
        Self { connection: Connection::new("jobs", signals), slice: None }
    }

    /// Starts the slice that the session wants, and stops one that it no longer does.
    pub fn advance(&mut self, session: &Session) {
        let wanted = session.mode().tool().job(session);
        match wanted {
            None => {
                self.connection.cancel();
                self.slice = None;
            }
            _ if wanted == self.slice => {}
            // Slices are short, so waiting is cheaper than a new worker.
            _ if self.connection.is_busy() => self.connection.outdate(),
            Some(slice) => {
                self.connection.ask(std::slice::from_ref(&slice));
                self.slice = Some(slice);
            }
        }
    }

    /// Whether there is anything new to draw.
    pub fn receive(&mut self, signal: Signal, session: &mut Session) -> bool {
        let Some(reply) = self.connection.receive(signal) else { return false };
        let tool = session.mode().tool();
        let slice = tool.job(session).filter(|wanted| self.slice.as_ref() == Some(wanted));
        match (slice, reply) {
            (Some(slice), Reply::Answers(mut answers)) if !answers.is_empty() => {
                tool.hear(session, slice, answers.remove(0));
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

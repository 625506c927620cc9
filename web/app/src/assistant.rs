//! Answers the editor's requests for completions and signatures. It has a worker of its own, so
//! that they neither wait for a compilation nor delay one.

use protocol::request::{AnyRequest, Complete, DescribeCall};
use protocol::{Program, Stage};
use serde::Deserialize;
use wasm_bindgen::JsValue;
use yew::Callback;

use crate::connection::{Connection, Reply, Signal};
use crate::editor::{Editor, to_js};
use crate::results::Shared;

/// The editor gets exactly one response to each, which is null if there is nothing to say.
#[derive(Deserialize)]
pub struct AssistRequest {
    id: u32,
    topic: Topic,
    /// The text before the cursor.
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
enum Topic {
    Names,
    Members,
    Call,
}

pub struct Assistant {
    connection: Connection,
    editor: Shared<Editor>,
    /// The id and topic of the request that the worker has.
    sent: Option<(u32, Topic)>,
    /// The requests that wait for it, at most one for each topic.
    waiting: Vec<(AssistRequest, Program, Stage)>,
}

impl Assistant {
    pub fn new(editor: Shared<Editor>, signals: Callback<Signal>) -> Self {
        let connection = Connection::new("assistant", signals);
        Self { connection, editor, sent: None, waiting: Vec::new() }
    }

    pub fn ask(&mut self, request: AssistRequest, program: &Program, stage: Stage) {
        for (older, ..) in self.waiting.extract_if(.., |(older, ..)| older.topic == request.topic) {
            self.editor.respond(older.id, JsValue::NULL);
        }
        self.waiting.push((request, program.clone(), stage));
        self.send_next();
    }

    pub fn decline(&self, request: AssistRequest) {
        self.editor.respond(request.id, JsValue::NULL);
    }

    pub fn receive(&mut self, signal: Signal) {
        if let Some(reply) = self.connection.receive(signal)
            && let Some((id, topic)) = self.sent.take()
        {
            self.editor.respond(id, response(topic, reply).unwrap_or(JsValue::NULL));
            self.send_next();
        }
    }

    fn send_next(&mut self) {
        if self.sent.is_some() || self.waiting.is_empty() {
            return;
        }
        let (AssistRequest { id, topic, text }, program, stage) = self.waiting.remove(0);
        let request: AnyRequest = match topic {
            Topic::Names => Complete { program, stage, text, members: false }.into(),
            Topic::Members => Complete { program, stage, text, members: true }.into(),
            Topic::Call => DescribeCall { program, stage, text }.into(),
        };
        self.sent = Some((id, topic));
        self.connection.send(&[request]);
    }
}

/// A failure is not reported. The user loses one suggestion, and the next key asks again.
fn response(topic: Topic, reply: Reply) -> Option<JsValue> {
    Some(match topic {
        Topic::Names | Topic::Members => to_js(&reply.single::<Complete>()?.ok()?),
        Topic::Call => to_js(&reply.single::<DescribeCall>()?.ok()??),
    })
}

//! A worker that runs the compiler, and is replaced when it dies, crashes or sticks.

use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use js_sys::Uint8Array;
use protocol::request::{self, AnyRequest, EncodedResponse, Request};
use serde::Deserialize;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker, WorkerOptions, WorkerType};
use yew::Callback;

use crate::files;

/// An idle worker that takes this long to acknowledge a batch is dead.
const ACKNOWLEDGE_SECONDS: u32 = 3;
/// How long to wait for responses that are no longer wanted. A new worker costs less than this.
const OUTDATED_SECONDS: u32 = 2;
const STUCK_SECONDS: u32 = 30;

/// An event of the worker or its timer, which the owner must pass to [`Connection::receive`].
#[derive(Deserialize)]
pub enum Signal {
    Working,
    /// The worker has downloaded this percentage of the compiler.
    Loading(u8),
    Crashed(String),
    #[serde(skip)]
    Responses(Vec<u8>),
    #[serde(skip)]
    SecondPassed,
}

/// How a batch ended.
pub enum Reply {
    Responses(Vec<EncodedResponse>),
    /// The worker is gone, through no fault of the batch's, and its compilation with it.
    Lost,
    Failed(String),
}

struct Process {
    worker: Worker,
    /// It has finished loading, so silence means death.
    has_spoken: bool,
    _listeners: [EventListener; 2],
}

impl Process {
    fn spawn(name: &str, signals: &Callback<Signal>) -> Result<Self, JsValue> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        options.set_name(name);
        let worker = Worker::new_with_options("worker.js", &options)?;
        let (on_message, on_error) = (signals.clone(), signals.clone());
        let messages = EventListener::new(&worker, "message", move |event| {
            on_message.emit(match event.unchecked_ref::<MessageEvent>().data().dyn_into() {
                Ok(bytes) => Signal::Responses(Uint8Array::to_vec(&bytes)),
                Err(other) => serde_wasm_bindgen::from_value(other)
                    .unwrap_or_else(|error| Signal::Crashed(error.to_string())),
            });
        });
        let errors = EventListener::new(&worker, "error", move |_| {
            on_error.emit(Signal::Crashed("its worker could not be loaded".into()));
        });
        Ok(Self { worker, has_spoken: false, _listeners: [messages, errors] })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

/// A batch on its way.
struct Job {
    acknowledged: bool,
    outdated: bool,
    seconds: u32,
    clock: Timeout,
}

pub struct Connection {
    name: &'static str,
    signals: Callback<Signal>,
    /// Started when there is something to ask.
    process: Option<Process>,
    job: Option<Job>,
    /// This is set while the server has the batch. Dropping it makes the reply go unheard.
    remote: Option<Rc<Callback<Signal>>>,
}

impl Connection {
    pub fn new(name: &'static str, signals: Callback<Signal>) -> Self {
        Self { name, signals, process: None, job: None, remote: None }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some() || self.remote.is_some()
    }

    /// Sends a batch. The previous one must have ended.
    pub fn send(&mut self, requests: &[AnyRequest]) {
        let clock = next_second(&self.signals);
        self.job = Some(Job { acknowledged: false, outdated: false, seconds: 0, clock });
        if self.post(requests).is_err() {
            self.signals.emit(Signal::Crashed("the browser would not start its worker".into()));
        }
    }

    /// Like [`Connection::send`], but the server answers in the worker's place.
    pub fn send_to_server(&mut self, requests: &[AnyRequest]) {
        let listener = Rc::downgrade(self.remote.insert(Rc::new(self.signals.clone())));
        let body = request::encode_batch(requests);
        wasm_bindgen_futures::spawn_local(async move {
            let reply = files::post(request::COMPILER_PATH, &body).await;
            listener.upgrade().inspect(|it| {
                it.emit(reply.map_or_else(|| Signal::Crashed(String::new()), Signal::Responses))
            });
        });
    }

    fn post(&mut self, requests: &[AnyRequest]) -> Result<(), JsValue> {
        let process = match &self.process {
            Some(process) => process,
            None => self.process.insert(Process::spawn(self.name, &self.signals)?),
        };
        process.worker.post_message(&Uint8Array::from(request::encode_batch(requests).as_slice()))
    }

    /// Says that the current batch's responses are no longer worth a long wait.
    pub fn outdate(&mut self) {
        if let Some(job) = &mut self.job {
            job.outdated = true;
        }
    }

    /// Stops the current batch, if there is one.
    pub fn cancel(&mut self) {
        self.remote = None;
        if self.job.take().is_some() {
            self.process = None;
        }
    }

    pub fn receive(&mut self, signal: Signal) -> Option<Reply> {
        if self.remote.take().is_some() {
            return Some(match signal {
                Signal::Responses(bytes) => request::decode_batch(&bytes)
                    .map_or_else(|it| Reply::Failed(it.to_string()), Reply::Responses),
                _ => Reply::Failed("the server does not answer".into()),
            });
        }
        let job = self.job.as_mut()?;
        let reply = match signal {
            Signal::Working => {
                self.process.as_mut()?.has_spoken = true;
                (job.acknowledged, job.seconds) = (true, 0);
                return None;
            }
            Signal::Loading(_) => return None,
            Signal::SecondPassed => {
                job.seconds += 1;
                job.clock = next_second(&self.signals);
                job.overdue(self.process.as_ref()?.has_spoken)?
            }
            Signal::Crashed(message) => Reply::Failed(format!("the compiler stopped: {message}")),
            Signal::Responses(bytes) => match request::decode_batch(&bytes) {
                Ok(responses) => Reply::Responses(responses),
                Err(mismatch) => Reply::Failed(mismatch.to_string()),
            },
        };
        self.job = None;
        if !matches!(reply, Reply::Responses(_)) {
            self.process = None;
        }
        Some(reply)
    }
}

impl Reply {
    /// Decodes the reply to a batch of one request. It is `None` if the worker was lost.
    pub fn single<R: Request>(self) -> Option<Result<R::Response, String>> {
        match self {
            Reply::Responses(responses) => {
                Some(responses.first()?.decode::<R>().map_err(|mismatch| mismatch.to_string()))
            }
            Reply::Failed(cause) => Some(Err(cause)),
            Reply::Lost => None,
        }
    }
}

impl Job {
    fn overdue(&self, worker_has_spoken: bool) -> Option<Reply> {
        if !self.acknowledged {
            (worker_has_spoken && self.seconds >= ACKNOWLEDGE_SECONDS).then_some(Reply::Lost)
        } else if self.outdated {
            (self.seconds >= OUTDATED_SECONDS).then_some(Reply::Lost)
        } else {
            (self.seconds >= STUCK_SECONDS).then(|| {
                Reply::Failed(format!("the compiler was stopped after {STUCK_SECONDS} seconds"))
            })
        }
    }
}

fn next_second(signals: &Callback<Signal>) -> Timeout {
    let signals = signals.clone();
    Timeout::new(1000, move || signals.emit(Signal::SecondPassed))
}

//! How every executor runs: threads advance until they need something from outside.
//!
//! The caller fills a [`Group`], calls [`Invocation::restart`], and then alternates
//! [`Invocation::resume`] with answering the threads that wait, until all have ended. The caller
//! alone knows that four threads are a quad, or that a group is a patch.

use std::fmt;

use crate::source::limits;

use super::{Environment, Interface, POISON, SampleRequest, Slots, SystemValue, Trace, Vec4};

/// Code that can be run: an IR after any pass, or machine words.
pub trait Executor: Send + Sync {
    fn interface(&self) -> &Interface;

    /// Whether the fragment stage gets clip distances only from
    /// [`interpolated_copy`](super::varying::interpolated_copy), and not from where they clip.
    fn sends_clip_distances_twice(&self) -> bool {
        false
    }

    /// Prepares to run one draw. The caller reuses the invocation for each group of that draw.
    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a>;
}

/// The execution state of one group of threads.
pub trait Invocation {
    /// Returns to the first instruction with nothing written, ready for a group of `threads`
    /// threads.
    fn restart(&mut self, threads: usize);

    /// Runs the threads that are `Ready` or `Answered`. Afterwards at least one waits, or all have
    /// ended. A machine that runs threads in lockstep leaves masked-off threads `Ready`.
    fn resume(&mut self, group: &mut Group) -> Result<(), Fault>;
}

/// Threads that run together: a quad, the control points of a patch, or any few vertices.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// In a tessellation control shader, thread `i` holds the outputs of vertex `i`.
    pub threads: Vec<Thread>,
    /// A control shader's per-patch outputs, and an evaluation shader's per-patch inputs.
    pub patch: Slots,
    /// The vertices of the input patch or primitive, which all threads share.
    pub vertices: Vec<Slots>,
    /// When a trace is present, the executor records in it what it does.
    pub trace: Option<Box<Trace>>,
}

#[derive(Clone, Debug)]
pub struct Thread {
    /// The vertex's attributes, or the fragment's interpolated varyings.
    pub inputs: Slots,
    pub system_values: [Vec4; SystemValue::COUNT],
    pub outputs: Slots,
    pub state: State,
    /// It tells apart the visits that loops make to one site. An executor may leave it at 0.
    pub iteration: u32,
}

impl Default for Thread {
    fn default() -> Self {
        Self {
            inputs: Slots::default(),
            system_values: [POISON; SystemValue::COUNT],
            outputs: Slots::default(),
            state: State::Ready,
            iteration: 0,
        }
    }
}

/// Whether a thread can run, what it waits for, or how it ended.
///
/// The `site` of a request identifies the instruction that made it. The threads of a quad count as
/// neighbours only while they wait at the same site, in the same [`Thread::iteration`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    /// The caller's reply to `Sample` or `Derivative`. Other waits are answered with `Ready`.
    Answered(Vec4),
    Sample {
        site: u32,
        request: SampleRequest,
    },
    /// Asks for a sum of floats: `high` from the pixel further along the axis, plus `low` from the
    /// other pixel of this thread's row or column. For a derivative, `low` is `-high`.
    Derivative {
        site: u32,
        axis: Axis,
        high: Vec4,
        low: Vec4,
    },
    Barrier,
    /// The thread emits its current outputs as a vertex.
    EmitVertex,
    EndPrimitive,
    Finished,
    Discarded,
}

impl State {
    pub fn can_run(&self) -> bool {
        matches!(self, State::Ready | State::Answered(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
}

/// Why a run cannot go on. `at` is a machine word's offset or an IR instruction's number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    PoisonBranch {
        at: u32,
    },
    PoisonAddress {
        at: u32,
    },
    /// The invocation ran for more than [`Environment::max_steps`] steps.
    Endless,
    /// The local variables hold more than [`limits::LOCAL_VECTORS`] vectors.
    TooLarge,
    /// The code does something that the machine does not define.
    Illegal {
        at: u32,
        what: String,
    },
}

impl Fault {
    pub fn illegal(at: u32, what: &str) -> Self {
        Fault::Illegal { at, what: what.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::PoisonBranch { at } => {
                write!(formatter, "the branch at {at} depends on a value that was never written")
            }
            Fault::PoisonAddress { at } => {
                write!(formatter, "the address at {at} depends on a value that was never written")
            }
            Fault::Endless => write!(formatter, "the shader is in an endless loop"),
            Fault::TooLarge => write!(
                formatter,
                "the local variables are too large to run: the limit is {} vectors",
                limits::LOCAL_VECTORS
            ),
            Fault::Illegal { at, what } => write!(formatter, "at {at}: {what}"),
        }
    }
}

/// A machine whose threads each have a program counter of their own.
pub trait ThreadMachine: Clone {
    fn restart(&mut self);

    /// Runs thread `index` of the group, which must be able to run, and returns the state in which
    /// it stops.
    fn resume(&mut self, group: &mut Group, index: usize) -> Result<State, Fault>;
}

/// The invocation that gives each thread a copy of one [`ThreadMachine`].
pub struct IndependentThreads<M>(Vec<M>);

impl<M: ThreadMachine> IndependentThreads<M> {
    pub fn new(machine: M) -> Self {
        Self(vec![machine])
    }
}

impl<M: ThreadMachine> Invocation for IndependentThreads<M> {
    fn restart(&mut self, threads: usize) {
        if threads > self.0.len() {
            self.0.resize(threads, self.0[0].clone());
        }
        self.0[..threads].iter_mut().for_each(M::restart);
    }

    fn resume(&mut self, group: &mut Group) -> Result<(), Fault> {
        for index in 0..group.threads.len() {
            if group.threads[index].state.can_run() {
                group.threads[index].state = self.0[index].resume(group, index)?;
            }
        }
        Ok(())
    }
}

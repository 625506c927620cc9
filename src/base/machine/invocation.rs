//! How every executor runs: threads advance until they need something from outside.
//!
//! The caller fills a [`Group`], calls [`Invocation::restart`], and then alternates
//! [`Invocation::resume`] with answering the threads that wait, until all have ended. The caller
//! alone knows that four threads are a quad, or that a group is a patch.

use std::fmt;

use super::{Environment, Interface, POISON, SampleRequest, Slots, SystemValue, Trace, Vec4};

/// Something that can run: an IR after any pass, or machine words.
pub trait Executor: Send + Sync {
    fn interface(&self) -> &Interface;

    /// Prepares for one draw. The invocation is reused for each group of that draw.
    fn start<'a>(&'a self, environment: &'a Environment) -> Box<dyn Invocation + 'a>;
}

pub trait Invocation {
    /// Goes back to the first instruction, with nothing written, for a group of this many threads.
    fn restart(&mut self, threads: usize);

    /// Runs threads that are `Ready` or `Answered`. Afterwards at least one waits, or all have ended.
    /// A machine that runs threads in step leaves those that are masked off `Ready`.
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
    /// If there is one, the executor notes in it what it does.
    pub trace: Option<Box<Trace>>,
}

#[derive(Clone, Debug)]
pub struct Thread {
    /// Attributes, or varyings already interpolated.
    pub inputs: Slots,
    pub system_values: [Vec4; SystemValue::COUNT],
    pub outputs: Slots,
    pub state: State,
}

impl Default for Thread {
    fn default() -> Self {
        Self {
            inputs: Slots::default(),
            system_values: [POISON; SystemValue::COUNT],
            outputs: Slots::default(),
            state: State::Ready,
        }
    }
}

/// Where a request has a `site`, it tells the instructions apart: threads of a quad are neighbours
/// only while they wait at the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    /// The caller's reply to `Sample` or `Derivative`. Other waits are answered with `Ready`.
    Answered(Vec4),
    Sample {
        site: u32,
        request: SampleRequest,
    },
    /// Asks for the float `high` of the pixel further along the axis plus `low` of the other, in this
    /// thread's row or column. For a derivative, `low` is the negation of `high`.
    Derivative {
        site: u32,
        axis: Axis,
        high: Vec4,
        low: Vec4,
    },
    Barrier,
    /// The thread's outputs are a vertex.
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
    /// More than [`Environment::max_steps`].
    Endless,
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
            Fault::Illegal { at, what } => write!(formatter, "at {at}: {what}"),
        }
    }
}

/// A machine whose threads each have a program counter of their own.
pub trait ThreadMachine: Clone {
    fn restart(&mut self);

    /// Runs thread `index` of the group, which can run, and returns the state in which it stops.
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

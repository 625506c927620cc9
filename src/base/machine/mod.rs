//! What all executors share: values and poison, number models, a stage's interface to the API,
//! the data layout of machine code, texture requests, and the invocation protocol.

mod coverage;
mod interface;
mod invocation;
mod layout;
pub mod local_memory;
mod location;
mod mesa;
pub mod sampler;
mod texture;
mod trace;
mod uniforms;
mod value;

pub use coverage::{Choice, ConditionCoverage, Goal};
pub use interface::{
    Domain, Geometry, Interface, Interpolation, Port, Primitive, Spacing, SystemValue, Tessellation,
};
pub use invocation::{
    Axis, Executor, Fault, Group, IndependentThreads, Invocation, State, Thread, ThreadMachine,
};
pub use layout::{Binding, Layout, ROWS_REVERSED, UniformWord};
pub use location::{Direction, Location, Slots, attribute, fragment_result, varying};
pub use mesa::{MesaLayout, WINDOW_TRANSFORM, WindowY};
pub use texture::{Dimension, SampleKind, SampleRequest, SamplerType};
pub use trace::{
    Access, Datum, SimulatorStep, StepRow, Storage, StorageKind, Trace, UnitOperation,
};
pub use uniforms::{Environment, SamplerUniform, Tie, Uniform, UniformTable};
pub use value::{
    Lane, NumberModel, POISON, Scalar, TRUE, Vec4, cosine_of_turns, float_lane, sine_of_turns,
};

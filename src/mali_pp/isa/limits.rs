//! The hardware's size limits. A shader that exceeds one gets an error, but keeps its listing.

use base::trace::{Context, Origin};

use crate::isa;

#[derive(Clone, Copy)]
pub struct Limit {
    maximum: u32,
    what: &'static str,
    advice: &'static str,
}

impl Limit {
    pub const VARYINGS: Self =
        Self::new(isa::VARYING_SLOTS, "slots of varyings", "pass fewer varyings");
    pub const SAMPLERS: Self = Self::new(isa::SAMPLERS, "samplers", "use fewer textures");
    pub const INDEXED_UNIFORMS: Self =
        Self::new(isa::OFFSET_REACH, "slots of indexed uniforms", "use smaller uniform arrays");
    pub const ARRAY: Self =
        Self::new(isa::OFFSET_REACH, "slots in one array", "use a smaller array");
    pub const UNIFORMS: Self =
        Self::new(isa::UNIFORM_SLOTS, "slots of uniforms", "use fewer uniforms");
    pub const STACK: Self = Self::new(isa::STACK_SLOTS, "slots of stack", "use smaller arrays");
    pub const INSTRUCTIONS: Self =
        Self::new(isa::INSTRUCTIONS, "instructions", "split the work over several passes");

    const fn new(maximum: u32, what: &'static str, advice: &'static str) -> Self {
        Self { maximum, what, advice }
    }

    /// Reports each limit once, at the first place that breaks it.
    pub fn check(self, needed: u32, origin: Origin, context: &mut Context) {
        let Self { maximum, what, advice } = self;
        if needed > maximum
            && !context.diagnostics.iter().any(|it| it.help.as_deref() == Some(advice))
        {
            let message = format!(
                "the shader needs {needed} {what}; the Mali-400 pixel processor has {maximum}"
            );
            let error = context.error(origin, message).with_help(advice);
            context.diagnostics.push(error);
        }
    }
}

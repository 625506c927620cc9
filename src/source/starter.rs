//! The *starter* is the small build of the compiler that fills the page's first view.

/// Whether this is that build. What it leaves out, the whole compiler answers.
pub const IS_STARTER: bool = cfg!(starter);

/// Begins a method that the starter never calls, but that a vtable would link all the same.
#[inline(always)]
pub fn not_in_starter() {
    if IS_STARTER {
        unreachable!("the starter leaves this out");
    }
}

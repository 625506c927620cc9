//! What the shared passes must know about a processor.

use super::AluOpSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Operations that the processor lacks, which `lower_alu` writes in terms of others.
    pub lowered: AluOpSet,
    /// The most operations, not counting loads, that an `if` may hold and still become selects.
    pub select_limit: u32,
    /// The most operations that unrolling a loop may produce.
    pub unroll_limit: u32,
    /// A run-time index that can address at most this many vectors of a local array becomes
    /// selects. An array with an index that can address more becomes an array register.
    pub array_select_limit: u32,
    /// A run-time index into uniforms stays an index. Otherwise it becomes selects.
    pub indexes_uniforms: bool,
    /// The processor computes lane by lane in fp32, rather than on vectors of fp16.
    pub scalar_fp32: bool,
    /// How the fragment processor wants varyings packed into slots.
    pub varying_packing: VaryingPacking,
    /// The rasteriser interpolates every varying with perspective, even a `noperspective` one.
    pub always_perspective: bool,
    /// The fragment shader interpolates with instructions of its own, so a uniform or a flat varying
    /// is cheaper to read than a smooth one.
    pub interpolates_in_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaryingPacking {
    /// Every vector starts a slot, unless more than `slots` would then be needed.
    Separate { slots: u32 },
    /// Vectors share slots, but a pair stays in one half and no vector is split if `slots` allows.
    Dense { slots: u32 },
}

impl Options {
    /// The options for NIR that goes to no back end.
    pub const DEFAULT: Options = Options {
        lowered: AluOpSet::of(&[]),
        select_limit: 8,
        unroll_limit: 4096,
        array_select_limit: 8,
        indexes_uniforms: true,
        scalar_fp32: true,
        varying_packing: VaryingPacking::Dense { slots: 32 },
        always_perspective: false,
        interpolates_in_code: false,
    };
}

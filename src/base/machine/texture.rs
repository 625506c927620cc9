//! Sampler types, and what an executor asks of a texture.

use super::{Lane, Scalar, Vec4};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    Rect,
    Buffer,
    Multisample,
}

impl Dimension {
    /// The number of coordinates that choose a texel, not counting an array's layer.
    pub fn coordinates(self) -> u8 {
        match self {
            Dimension::D1 | Dimension::Buffer => 1,
            Dimension::D2 | Dimension::Rect | Dimension::Multisample => 2,
            Dimension::D3 | Dimension::Cube => 3,
        }
    }

    pub fn has_mipmaps(self) -> bool {
        !matches!(self, Dimension::Rect | Dimension::Buffer | Dimension::Multisample)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerType {
    pub dimension: Dimension,
    pub array: bool,
    pub shadow: bool,
    /// The type of a texel's lanes.
    pub scalar: Scalar,
}

impl SamplerType {
    /// The type of a `sampler2D`.
    pub const PLAIN: Self =
        Self { dimension: Dimension::D2, array: false, shadow: false, scalar: Scalar::Float };

    pub fn from_name(name: &str) -> Option<Self> {
        use Dimension::*;
        if !name.contains("sampler") {
            return None;
        }
        let (array, shadow) = (name.contains("Array"), name.ends_with("Shadow"));
        let mut candidates =
            [D1, D2, D3, Cube, Rect, Buffer, Multisample].into_iter().flat_map(|dimension| {
                [Scalar::Float, Scalar::Int, Scalar::Uint].map(|scalar| Self {
                    dimension,
                    array,
                    shadow,
                    scalar,
                })
            });
        candidates.find(|candidate| candidate.name() == name)
    }

    /// The name in GLSL.
    pub fn name(self) -> String {
        let prefix = match self.scalar {
            Scalar::Int => "i",
            Scalar::Uint => "u",
            Scalar::Float | Scalar::Bool => "",
        };
        let dimension =
            ["1D", "2D", "3D", "Cube", "2DRect", "Buffer", "2DMS"][self.dimension as usize];
        let array = if self.array { "Array" } else { "" };
        let shadow = if self.shadow { "Shadow" } else { "" };
        format!("{prefix}sampler{dimension}{array}{shadow}")
    }
}

/// A texture access in GLSL's terms, after any projective division. Poison in a lane that matters
/// gives a poison texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleRequest {
    /// The sampler's number in the uniform table, which gives its type.
    pub sampler: u32,
    pub kind: SampleKind,
    /// The coordinates, starting in lane x. An array's layer comes last.
    pub coordinate: Vec4,
    /// The depth to compare with. The answer is then spread over the lanes by the texture's depth mode.
    pub reference: Option<Lane>,
    pub texel_offset: [i32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleKind {
    /// The level comes from the differences across the quad; it is 0 outside fragment shaders.
    Implicit {
        bias: Lane,
    },
    Level(Lane),
    Gradients {
        ddx: Vec4,
        ddy: Vec4,
    },
    /// One unfiltered texel; the coordinate and the level (or the sample) are integers.
    Fetch {
        level: Lane,
    },
    /// `textureSize` of an integer level. The last lane is the number of levels.
    Size {
        level: Lane,
    },
    Levels,
    /// `textureGather`. Lane n of the answer is lane `order[n]` of GLSL's.
    Gather {
        component: u8,
        order: [u8; 4],
        /// The texels start at the one that holds the coordinate, and not half a texel before it.
        is_unshifted: bool,
    },
    /// `textureQueryLod`. A chip may give its two lanes in the other order.
    LevelOfDetail {
        is_swapped: bool,
    },
}

impl SampleKind {
    pub fn gather(component: u8) -> Self {
        Self::Gather { component, order: [0, 1, 2, 3], is_unshifted: false }
    }

    /// Whether the answer may depend on the coordinates of the neighbouring pixels.
    pub fn is_implicit(self) -> bool {
        matches!(self, Self::Implicit { .. } | Self::LevelOfDetail { .. })
    }
}

//! A program's uniforms, and the values that one draw gives them.

use std::collections::BTreeMap;

use super::{SamplerType, Scalar};
use crate::source::{Span, limits};

/// Where each uniform lives in the API's buffers. Buffer 0 holds the plain uniforms, with a slot of
/// four scalars for every scalar, vector and matrix column; each later buffer is a std140 block.
/// A back end that packs uniforms says so in its [`Layout`](super::Layout).
///
/// Built-in state is here under its GLSL name. So is `gl_FbWposYTransform`, which is
/// (1, 0, -1, height of the frame) in a draw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UniformTable {
    pub uniforms: Vec<Uniform>,
    /// The size of each buffer in slots.
    pub buffer_slots: Vec<u32>,
    /// A sampler's number is its index here.
    pub samplers: Vec<SamplerUniform>,
    /// Where the source declares each variable: `lights`, not `lights[1].colour`.
    pub declarations: BTreeMap<String, Vec<Span>>,
}

/// A scalar, vector or matrix, or an array of them. Structs are taken apart: `lights[1].colour`.
#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    pub name: String,
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
    /// The length of the array, or `None` if the uniform is not an array.
    pub elements: Option<u32>,
    pub buffer: u32,
    /// The index in its buffer of the first scalar. The strides also count scalars.
    pub offset: u32,
    pub element_stride: u32,
    pub column_stride: u32,
    pub row_stride: u32,
    /// The initialiser, in the order of [`Uniform::indices`]. It is empty if the uniform starts as
    /// zeros.
    pub initial: Vec<u32>,
}

impl Uniform {
    /// Makes an array of `count` vec4, for slots whose real layout the imported text does not give.
    pub fn vectors(name: &str, buffer: u32, offset: u32, count: u32) -> Uniform {
        Uniform {
            name: name.to_owned(),
            scalar: Scalar::Float,
            rows: 4,
            columns: 1,
            elements: (count > 1).then_some(count),
            buffer,
            offset,
            element_stride: 4,
            column_stride: 4,
            row_stride: 1,
            initial: Vec::new(),
        }
    }

    /// The GLSL name of each scalar, such as `m[1].x`, in the order of [`Uniform::indices`].
    pub fn scalar_names(&self) -> impl Iterator<Item = String> + '_ {
        let (rows, columns) = (u32::from(self.rows), u32::from(self.columns));
        (0..self.elements.unwrap_or(1) * columns * rows).map(move |scalar| {
            let mut name = self.name.clone();
            if self.elements.is_some() {
                name += &format!("[{}]", scalar / (columns * rows));
            }
            if columns > 1 {
                name += &format!("[{}]", scalar / rows % columns);
            }
            if rows > 1 {
                name.extend(['.', ['x', 'y', 'z', 'w'][(scalar % rows) as usize]]);
            }
            name
        })
    }

    /// The index in its buffer of each scalar: element by element, then column by column.
    pub fn indices(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.elements.unwrap_or(1)).flat_map(move |element| {
            (0..u32::from(self.columns)).flat_map(move |column| {
                let first =
                    self.offset + element * self.element_stride + column * self.column_stride;
                (0..u32::from(self.rows)).map(move |row| first + row * self.row_stride)
            })
        })
    }
}

/// One sampler. Each element of an array has an entry, named like `maps[1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct SamplerUniform {
    pub name: String,
    pub ty: SamplerType,
    /// The texture unit that it reads until the application chooses another.
    pub unit: u32,
}

impl SamplerUniform {
    pub fn new(name: String, ty: SamplerType) -> Self {
        Self { name, ty, unit: 0 }
    }
}

/// What all invocations of one draw share.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// The scalars of each buffer of the [`UniformTable`]. A true boolean is [`TRUE`](super::TRUE).
    pub buffers: Vec<Vec<u32>>,
    pub viewport_scale: [f32; 3],
    pub viewport_offset: [f32; 3],
    /// A limit on an invocation's steps that replaces [`limits::EXECUTION_STEPS`].
    pub step_limit: Option<u64>,
    /// A chip that computes in fp16 computes in fp32 instead. Its constants stay as they are, so NIR
    /// rounds its own to fp16.
    pub is_widened: bool,
    /// The largest integer that the chip holds exactly, if it holds integers as floats.
    pub exact_integers: Option<u32>,
    /// Whether the perturbed model allows for a compiler that regroups sums as freely as GLSL does.
    pub may_regroup: bool,
    /// For each origin, whether NIR in fp32 computes its instruction in fp16 instead.
    pub narrowed: Vec<bool>,
    /// The comparisons at which the perturbed model makes close operands equal.
    pub ties: Vec<Tie>,
}

/// A comparison of floats whose operands count as equal if they are close enough.
#[derive(Clone, Copy, Debug)]
pub struct Tie {
    /// The instruction and the lane, as in [`Trace::conditions`](super::Trace::conditions).
    pub site: (u32, u8),
    pub largest_gap: f64,
}

impl Environment {
    /// Makes poison of the integers that a chip with only floats cannot hold.
    pub fn held_exactly(&self, scalar: Scalar, lanes: super::Vec4) -> super::Vec4 {
        let Some(largest) = self.exact_integers else { return lanes };
        lanes.map(|lane| {
            lane.filter(|&bits| match scalar {
                Scalar::Int => (bits as i32).unsigned_abs() <= largest,
                Scalar::Uint => bits <= largest,
                Scalar::Float | Scalar::Bool => true,
            })
        })
    }

    /// Makes an environment in which every uniform has its initial value, and the viewport leaves
    /// positions unchanged.
    pub fn new(table: &UniformTable) -> Self {
        let mut buffers: Vec<_> =
            table.buffer_slots.iter().map(|&slots| vec![0; slots as usize * 4]).collect();
        for uniform in &table.uniforms {
            for (index, &bits) in uniform.indices().zip(&uniform.initial) {
                buffers[uniform.buffer as usize][index as usize] = bits;
            }
        }
        Self { buffers, viewport_scale: [1.0; 3], ..Self::default() }
    }

    /// The number of steps after which an invocation is taken to be in an endless loop.
    pub fn max_steps(&self) -> u64 {
        self.step_limit.unwrap_or(limits::EXECUTION_STEPS)
    }

    /// Sets one scalar of a buffer, and grows the buffer if it is too short.
    pub fn set_scalar(&mut self, buffer: u32, index: u32, bits: u32) {
        let (buffer, index) = (buffer as usize, index as usize);
        self.buffers.resize(self.buffers.len().max(buffer + 1), Vec::new());
        let scalars = &mut self.buffers[buffer];
        scalars.resize(scalars.len().max(index + 1), 0);
        scalars[index] = bits;
    }

    /// Reads one scalar of a buffer. Outside the buffer, the result is poison.
    pub fn scalar(&self, buffer: u32, index: u32) -> super::Lane {
        self.buffers.get(buffer as usize)?.get(index as usize).copied()
    }
}

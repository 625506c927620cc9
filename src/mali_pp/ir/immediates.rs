//! Constants and uniforms, and how many of them one instruction can read.
//!
//! Uniform memory is laid out to suit the schedule: each instruction's load gets a row with just
//! the scalars that it needs. So uniforms are packed into an instruction like constants.

use half::f16;

use crate::isa::Unit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Immediate {
    #[default]
    Unused,
    /// The bits of an fp16.
    Constant(u16),
    /// An index into the program's uniforms.
    Uniform(u32),
    /// The same, where that index is also the scalar's place in uniform memory, as in Mesa's layout.
    FixedUniform(u32),
}

pub type Row = [Immediate; 4];

impl Immediate {
    pub const ONE: Immediate = Immediate::Constant(f16::ONE.to_bits());

    pub fn from_float(value: f32) -> Self {
        Self::Constant(f16::from_f32(value).to_bits())
    }

    pub fn constant(self) -> Option<f32> {
        match self {
            Self::Constant(bits) => Some(f16::from_bits(bits).to_f32()),
            _ => None,
        }
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Uniform(_) | Self::FixedUniform(_))
    }

    /// Whether one operand can read both. A uniform with a fixed place comes only with its own vec4.
    pub fn shares_row_with(self, other: Immediate) -> bool {
        match (self, other) {
            (Self::FixedUniform(first), Self::FixedUniform(second)) => first / 4 == second / 4,
            (Self::FixedUniform(_), _) | (_, Self::FixedUniform(_)) => false,
            _ => true,
        }
    }

    /// The vec4 of uniform memory that holds it, if its place is fixed.
    pub fn fixed_slot(self) -> Option<u32> {
        if let Self::FixedUniform(index) = self { Some(index / 4) } else { None }
    }
}

/// The rows of one instruction's two constant fields and its uniform load.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImmediatePorts([Row; 3]);

impl ImmediatePorts {
    pub const UNITS: [Unit; 3] = [Unit::Constant0, Unit::Constant1, Unit::Load];

    /// Makes room for an operand's values in one row, and returns that row's number.
    pub fn claim(&mut self, values: &Row) -> Option<usize> {
        let ports = if values.iter().any(|value| value.is_uniform()) { 2..3 } else { 0..2 };
        let merged = ports.filter_map(|port| Some((port, merge(self.0[port], values)?)));
        let (port, (row, _)) = merged.min_by_key(|&(_, (_, added))| added)?;
        self.0[port] = row;
        Some(port)
    }

    pub fn row(&self, port: usize) -> Row {
        self.0[port]
    }

    pub fn loads_uniforms(&self) -> bool {
        self.0[2][0] != Immediate::Unused
    }
}

/// Adds to `row` the values that it lacks, and counts them. Returns `None` if they do not fit.
fn merge(mut row: Row, values: &Row) -> Option<(Row, u8)> {
    if let Some(slot) = values.iter().find_map(|value| value.fixed_slot()) {
        let whole = [0, 1, 2, 3].map(|lane| Immediate::FixedUniform(4 * slot + lane));
        return (row == whole || row == Row::default()).then_some((whole, 0));
    }
    let mut added = 0;
    for value in values.iter().filter(|&&value| value != Immediate::Unused) {
        let lane = row.iter_mut().find(|lane| *lane == value || **lane == Immediate::Unused)?;
        added += u8::from(lane != value);
        *lane = *value;
    }
    Some((row, added))
}

//! The inputs that ordinary random ones leave out: all 32 bits, extreme sizes and round numbers.

use base::machine::{NumberModel, Scalar};

use super::random::Random;

/// Seeds from this one on give hard inputs. Links hold the lower ones, which must stay as they are.
pub const FIRST_HARD_SEED: u32 = 1 << 30;

/// What the unusual values of one test vector are like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Emphasis {
    Large,
    /// The shader's own constants, and the integers beside them.
    Constants,
    Small,
    /// Sizes of frames and textures, counts and times.
    Whole,
    /// 0, 1 and -1, at which terms vanish and values tie.
    Corners,
    Negative,
}

const EMPHASES: [Emphasis; 6] = {
    use Emphasis::*;
    [Large, Constants, Small, Whole, Corners, Negative]
};

/// What a stage's hard inputs depend on.
pub struct Domain {
    /// The numbers that the source spells out.
    pub constants: Vec<f64>,
    pub model: NumberModel,
    pub exact_integers: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct HardInputs<'a> {
    domain: &'a Domain,
    emphasis: Emphasis,
    /// One value in this many is unusual. With few of them, most results stay well defined.
    one_in: u32,
}

impl Domain {
    /// One of the source's constants, or 0.
    pub fn constant(&self, random: &mut Random) -> f64 {
        *self.constants.get(random.below(self.constants.len() as u32 + 1) as usize).unwrap_or(&0.0)
    }

    /// The nearest value that an input of this type can have.
    pub fn nearest(&self, value: f64, scalar: Scalar) -> f64 {
        let largest = self.exact_integers.map(f64::from);
        let whole = |low: f64, high: f64| {
            libm::round(value)
                .clamp(largest.map_or(low, |it| low.max(-it)), largest.unwrap_or(high))
        };
        match scalar {
            Scalar::Float => self.model.round(value as f32).into(),
            Scalar::Int => whole(i32::MIN.into(), i32::MAX.into()),
            Scalar::Uint => whole(0.0, u32::MAX.into()),
            Scalar::Bool => f64::from(value >= 0.5),
        }
    }
}

impl<'a> HardInputs<'a> {
    pub fn of_seed(seed: u32, domain: &'a Domain) -> Option<Self> {
        let number = seed.checked_sub(FIRST_HARD_SEED)? as usize;
        let one_in = [1, 4, 2, 8][number / EMPHASES.len() % 4];
        Some(Self { domain, emphasis: EMPHASES[number % EMPHASES.len()], one_in })
    }

    /// Replaces some of the ordinary values by unusual ones.
    pub fn value(self, random: &mut Random, scalar: Scalar, ordinary: f64) -> f64 {
        if scalar == Scalar::Bool || random.below(self.one_in) != 0 {
            return ordinary;
        }
        let value = match scalar {
            Scalar::Float => self.float(random, ordinary),
            _ => self.integer(random, scalar),
        };
        Some(self.domain.nearest(value, scalar)).filter(|it| it.is_finite()).unwrap_or(ordinary)
    }

    /// The colour of a texture that is the same everywhere, if the texture is to be one.
    pub fn texel(self, random: &mut Random) -> Option<Vec<f64>> {
        let is_plain = matches!(self.emphasis, Emphasis::Constants | Emphasis::Corners);
        (is_plain && random.below(4) != 0).then(|| {
            let channel = |_| match self.domain.constant(random) {
                constant @ 0.0..=1.0 if self.emphasis == Emphasis::Constants => constant,
                _ => random.below(2).into(),
            };
            (0..4).map(channel).map(|it| self.domain.nearest(it, Scalar::Float)).collect()
        })
    }

    fn float(self, random: &mut Random, ordinary: f64) -> f64 {
        let exponents = if self.domain.model == NumberModel::F16 { 8 } else { 16 };
        let scale = f64::from(2u32 << random.below(exponents));
        match self.emphasis {
            Emphasis::Large => ordinary * scale,
            Emphasis::Small => ordinary / scale,
            Emphasis::Constants => self.domain.constant(random),
            Emphasis::Whole => {
                let bound = 4 << random.below(10);
                f64::from(1 + random.below(bound))
            }
            Emphasis::Corners => [0.0, 1.0, 1.0, -1.0][random.below(4) as usize],
            Emphasis::Negative => -ordinary.abs() * f64::from(1 << random.below(4)),
        }
    }

    fn integer(self, random: &mut Random, scalar: Scalar) -> f64 {
        let all_bits = self.domain.exact_integers.map_or(32, u32::ilog2);
        let bits = match self.emphasis {
            Emphasis::Constants => {
                return self.domain.constant(random) + f64::from(random.below(3)) - 1.0;
            }
            Emphasis::Corners if scalar == Scalar::Uint => {
                return [0.0, 1.0, 2147483648.0, 4294967295.0][random.below(4) as usize];
            }
            Emphasis::Corners => return [0.0, 1.0, -1.0, 2147483647.0][random.below(4) as usize],
            Emphasis::Large => all_bits,
            Emphasis::Small => 3 + random.below(4),
            Emphasis::Whole | Emphasis::Negative => 1 + random.below(all_bits),
        };
        let value = (random.below(1 << 16) << 16 | random.below(1 << 16)) >> (32 - bits);
        match (scalar, self.emphasis) {
            (Scalar::Uint, _) => value.into(),
            (_, Emphasis::Negative) => -f64::from(value),
            _ => (value as i32).into(),
        }
    }
}

//! Turns a direction into a face of a cube map and a place on it.

pub const FACES: u32 = 6;

/// For +x, -x, +y, -y, +z and -z: the axis and the sign that give s, and those that give t.
const FACE_AXES: [[(usize, f32); 2]; 6] = [
    [(2, -1.0), (1, -1.0)],
    [(2, 1.0), (1, -1.0)],
    [(0, 1.0), (2, 1.0)],
    [(0, 1.0), (2, -1.0)],
    [(0, 1.0), (1, -1.0)],
    [(0, -1.0), (1, -1.0)],
];

#[derive(Clone, Copy)]
pub struct Face(usize);

impl Face {
    /// The face that a direction points at. When components tie, z wins, and then y.
    pub fn towards(direction: [f32; 4]) -> Face {
        let [x, y, z, _] = direction.map(f32::abs);
        let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
        Face(2 * axis + usize::from(direction[axis] < 0.0))
    }

    pub fn index(self) -> u32 {
        self.0 as u32
    }

    /// Expresses a vector as s, t and its distance along the face's normal.
    fn orient(self, vector: [f32; 4]) -> [f32; 3] {
        let [s, t] = FACE_AXES[self.0].map(|(axis, sign)| sign * vector[axis]);
        let major = vector[self.0 / 2];
        [s, t, if self.0.is_multiple_of(2) { major } else { -major }]
    }

    pub fn project(self, direction: [f32; 4]) -> [f32; 4] {
        let [s, t, major] = self.orient(direction);
        [0.5 * (s / major + 1.0), 0.5 * (t / major + 1.0), 0.0, 0.0]
    }

    /// The change in [`Face::project`] for a small `change` of direction.
    pub fn gradient(self, direction: [f32; 4], change: [f32; 4]) -> [f32; 4] {
        let (at, by) = (self.orient(direction), self.orient(change));
        let quotient_rule = |i: usize| 0.5 * (by[i] * at[2] - at[i] * by[2]) / (at[2] * at[2]);
        [quotient_rule(0), quotient_rule(1), 0.0, 0.0]
    }
}

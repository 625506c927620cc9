//! Turns the rasteriser's coordinates into those that the shader asks for.

use base::machine::{WINDOW_TRANSFORM, WindowY};
use nir::{AluOp, Src};

use super::Translator;

impl Translator<'_> {
    fn window_transform(&mut self) -> Option<Src> {
        let mut variables = self.module.variables.iter();
        let (transform, _) = variables.find(|(_, it)| &*it.name == WINDOW_TRANSFORM)?;
        let transform = self.variable(transform);
        Some(self.load_variable(transform)[0])
    }

    pub(super) fn frag_coord(&mut self, mut position: Src) -> Src {
        let layout = self.module.layout.frag_coord;
        let with_xy = |x: Src, y: Src, rest: Src| [x, y, rest.lane(2), rest.lane(3)];
        if let Some(transform) = self.window_transform() {
            let is_reversed = self.b.shader.interface.window_y == WindowY::ReversedAndTransformed;
            let pair = 2 * u8::from(is_reversed != layout.is_some_and(|it| it.origin_upper_left));
            let scaled = self.b.alu(AluOp::Fmul, &[position.lane(1), transform.lane(pair)]);
            let y = self.b.alu(AluOp::Fadd, &[scaled, transform.lane(pair + 1)]);
            position = self.b.vector(&with_xy(position.lane(0), y, position));
        }
        if layout.is_some_and(|it| it.pixel_center_integer) {
            let half = self.b.float(0.5);
            let corner = self.b.alu(AluOp::Fsub, &[position.pick(0..2), half]);
            position = self.b.vector(&with_xy(corner.lane(0), corner.lane(1), position));
        }
        position
    }

    /// Gives a derivative in y the sign that it has in GL's coordinates.
    pub(super) fn oriented_derivative(&mut self, derivative: Src) -> Src {
        if self.b.shader.interface.window_y == WindowY::Upwards {
            return derivative;
        }
        let transform = self.window_transform().expect("linking adds the uniform");
        self.b.alu(AluOp::Fmul, &[derivative, transform.lane(0)])
    }
}

//! A test that draws once and probes one pixel, in parts that can be left out.

use driver::exec::invoke::Assignment;

use super::CLEAR_COLOUR;
use super::inputs::{numbers, vertex_data};
use crate::inputs::NamedInput;

#[derive(Clone)]
pub struct Drawing {
    /// All that comes before the vertex data.
    pub shaders: String,
    /// Whether piglit supplies the vertex shader, so that there is no vertex data.
    pub is_passthrough: bool,
    /// The values that the test gives its inputs.
    pub assignments: Vec<Assignment>,
    pub attributes: Vec<NamedInput>,
    /// Each gives one uniform, array element or texture its value.
    pub commands: Vec<String>,
    pub probe: String,
}

impl Drawing {
    pub fn text(&self) -> String {
        let (data, draw) = match self.is_passthrough {
            true => (String::new(), "draw rect -1 -1 2 2"),
            false => (vertex_data(&self.attributes), "draw arrays GL_TRIANGLES 0 3"),
        };
        format!(
            "{}{}[test]\nclear color {}\nclear\n{}{draw}\n{}",
            self.shaders,
            data,
            numbers(CLEAR_COLOUR, " "),
            self.commands.concat(),
            self.probe
        )
    }

    /// A driver may optimise away an input that has no effect on the pixel, and piglit then fails
    /// the test that sets it. So only those stay without which the test is not `right`.
    pub fn drop_idle_inputs(&mut self, is_right: impl Fn(&str) -> bool) {
        for index in (0..self.commands.len() + self.attributes.len()).rev() {
            let mut without = self.clone();
            match index.checked_sub(self.commands.len()) {
                Some(attribute) => drop(without.attributes.remove(attribute)),
                None => drop(without.commands.remove(index)),
            }
            if is_right(&without.text()) {
                *self = without;
            }
        }
    }
}

//! Writes the GLSL that shows an output as a colour, and the `probe` command that checks that
//! colour.

use super::inputs::numbers;
use super::{CLEAR_COLOUR, PIXEL};

/// The output that the pixel shows.
pub struct Probe {
    pub name: String,
    /// The defined lanes with their expected values, or `None` if the pixel is discarded.
    lanes: Option<Vec<(u8, f64)>>,
    /// If this is set, the colour is the output times this, plus a half.
    scale: Option<f64>,
}

impl Probe {
    pub fn new(name: &str, lanes: Option<Vec<(u8, f64)>>, is_scaled: bool) -> Self {
        let largest = lanes.iter().flatten().fold(0.25, |largest, lane| lane.1.abs().max(largest));
        let scale = is_scaled.then(|| libm::exp2(-libm::ceil(libm::log2(largest)) - 1.0));
        Self { name: name.to_owned(), lanes, scale }
    }

    fn expected(&self, lane: u8) -> Option<f64> {
        self.lanes.iter().flatten().find(|it| it.0 == lane).map(|it| it.1)
    }

    /// Whether the pixel is discarded, or has a value in every lane.
    pub fn is_whole(&self) -> bool {
        self.lanes.as_ref().is_none_or(|lanes| lanes.len() == 4)
    }

    pub fn expression(&self) -> String {
        let is_scalar = self.lanes.iter().flatten().all(|lane| lane.0 == 0);
        let lane = |lane: u8| match self.expected(lane) {
            Some(_) if is_scalar => format!("float({})", self.name),
            Some(_) => format!("{}.{}", self.name, ['x', 'y', 'z', 'w'][usize::from(lane)]),
            None => "0.0".to_owned(),
        };
        let vector = match (0..4).all(|lane| self.expected(lane).is_some()) {
            true => format!("vec4({})", self.name),
            false => format!("vec4({})", [0, 1, 2, 3].map(lane).join(", ")),
        };
        self.scale.map_or(vector.clone(), |scale| format!("{vector} * {scale:?} + 0.5"))
    }

    pub fn command(&self) -> String {
        let Some(lanes) = &self.lanes else {
            let colour = numbers(CLEAR_COLOUR, " ");
            return format!("# The pixel is discarded.\nprobe rgba {PIXEL} {PIXEL} {colour}\n");
        };
        let shown = |lane| {
            let value = self.expected(lane).unwrap_or(0.0);
            self.scale.map_or(value, |scale| value * scale + 0.5).clamp(0.0, 1.0)
        };
        let (expected, colour) =
            (numbers(lanes.iter().map(|it| it.1), " "), numbers((0..4).map(shown), " "));
        format!("# {} = {expected}\nprobe rgba {PIXEL} {PIXEL} {colour}\n", self.name)
    }
}

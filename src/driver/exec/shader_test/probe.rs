//! The `probe` commands.

use crate::exec::draw::{Frame, Rectangle};
use crate::exec::words::{named, numbers};

const CHANNEL_COUNTS: &[(&str, usize)] = &[("rgb", 3), ("rgba", 4)];

pub struct Probe {
    area: Rectangle,
    expected: Vec<f32>,
    /// Probes of many pixels compare bytes rather than floats.
    compares_bytes: bool,
}

impl Probe {
    /// `words` are the whole command.
    pub fn parse(words: &[&str], frame_size: [u32; 2]) -> Result<Self, String> {
        let [width, height] = frame_size;
        let scale = |fraction: f32, size: u32| (fraction * size as f32) as u32;
        let (channels, [x, y, columns, rows], colour, compares_bytes) = match words {
            ["probe", "all", channels, rest @ ..] => (channels, [0, 0, width, height], rest, true),
            ["probe", "rect", channels, rest @ ..] => (channels, numbers(rest)?, &rest[4..], true),
            ["probe", channels, rest @ ..] => {
                let [x, y] = numbers::<f32, 2>(rest)?;
                (channels, [x as u32, y as u32, 1, 1], &rest[2..], false)
            }
            ["relative", "probe", "rect", channels, rest @ ..] => {
                let fractions: [f32; 4] = numbers(rest)?;
                let area = std::array::from_fn(|i| scale(fractions[i], frame_size[i % 2]));
                (channels, area, &rest[4..], true)
            }
            ["relative", "probe", channels, rest @ ..] => {
                let [x, y] = numbers(rest)?;
                let (x, y) = (scale(x, width).min(width - 1), scale(y, height).min(height - 1));
                (channels, [x, y, 1, 1], &rest[2..], false)
            }
            _ => return Err("a probe needs a place and a colour".to_owned()),
        };
        let expected = match named(CHANNEL_COUNTS, channels)? {
            3 => numbers::<f32, 3>(colour)?.to_vec(),
            _ => numbers::<f32, 4>(colour)?.to_vec(),
        };
        let area =
            Rectangle { columns: x..x.saturating_add(columns), rows: y..y.saturating_add(rows) };
        if area.columns.end > width || area.rows.end > height {
            return Err(format!("the probe is outside the {width} x {height} frame"));
        }
        Ok(Self { area, expected, compares_bytes })
    }

    pub fn check(&self, frame: &Frame, tolerance: [f32; 4]) -> Result<(), String> {
        let pixels = frame.read(&self.area).map_err(|error| error.to_string())?;
        let mut accepted = None;
        for (pixel, index) in pixels.iter().zip(0..) {
            if accepted == Some(pixel) {
                continue;
            }
            let mut channels = pixel.iter().zip(&self.expected).zip(tolerance);
            if channels.all(|((byte, &expected), tolerance)| {
                byte.is_some_and(|byte| self.matches(byte, expected, tolerance))
            }) {
                accepted = Some(pixel);
                continue;
            }
            let width = self.area.columns.len() as u32;
            let (x, y) =
                (self.area.columns.start + index % width, self.area.rows.start + index / width);
            return Err(format!(
                "pixel ({x}, {y}) {}",
                self.describe_failure(&pixel[..self.expected.len()])
            ));
        }
        Ok(())
    }

    fn matches(&self, byte: u8, expected: f32, tolerance: f32) -> bool {
        if self.compares_bytes {
            byte.abs_diff((expected * 255.0) as u8) <= libm::ceilf(tolerance * 255.0) as u8
        } else {
            (f32::from(byte) / 255.0 - expected).abs() <= tolerance
        }
    }

    fn describe_failure(&self, observed: &[Option<u8>]) -> String {
        let channel = |byte: &Option<u8>| {
            byte.map_or("poison".to_owned(), |byte| format!("{:.3}", f32::from(byte) / 255.0))
        };
        let found: Vec<_> = observed.iter().map(channel).collect();
        let expected: Vec<_> = self.expected.iter().map(|value| format!("{value:.3}")).collect();
        let mut text = format!("is ({}), expected ({})", found.join(", "), expected.join(", "));
        if observed.contains(&None) {
            text += "; poison comes from a value that was never written";
        }
        text
    }
}

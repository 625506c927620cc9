//! Builds the pictures up band by band, coarsely at first.

use std::rc::Rc;

use protocol::tune::{Band, Difference, Outline, Scene, Strip};

use crate::results::Shared;

const STRIDES: [u32; 3] = [8, 3, 1];
/// Bands grow or shrink until they take about this long.
const BAND_MILLISECONDS: f64 = 150.0;
const FIRST_BAND_PIXELS: f64 = 256.0;
/// The difference view is this many times brighter than the difference.
pub const GAIN: u8 = 4;

pub struct Drawing {
    /// The scene of the last band.
    scene: Option<Scene>,
    next: Option<Band>,
    /// The pixels that one band should shade.
    pace: f64,
    last_band_time: f64,
    pub outline: Option<Outline>,
    /// They outlast an error, to be shown greyed.
    pub pictures: Option<Pictures>,
    pub undefined_pixels: u32,
    pub failure: Option<String>,
    /// How the last finished pictures differ, if they visibly do.
    pub difference: Option<Difference>,
}

/// RGBA bytes, from the top row down.
pub type Pixels = Shared<Vec<u8>>;

pub struct Pictures {
    pub size: [u32; 2],
    pub machine: Pixels,
    /// The picture in fp32 and the difference from it, if the chip has less precision.
    pub comparison: Option<[Pixels; 2]>,
}

impl Default for Drawing {
    fn default() -> Self {
        Self {
            scene: None,
            next: None,
            pace: FIRST_BAND_PIXELS,
            last_band_time: 0.0,
            outline: None,
            pictures: None,
            undefined_pixels: 0,
            failure: None,
            difference: None,
        }
    }
}

impl Drawing {
    /// The band to draw next. There is none once `scene` is finished, or has failed.
    pub fn next_band(&self, scene: &Scene) -> Option<Band> {
        if self.scene.as_ref() == Some(scene) {
            return self.next;
        }
        // What is quick to draw need not start out coarse.
        let [width, height] = self.size();
        let is_quick = |&&stride: &&u32| f64::from(width * height / (stride * stride)) <= self.pace;
        Some(self.band(*STRIDES[..2].iter().rfind(is_quick).unwrap_or(&STRIDES[0]), 0))
    }

    /// How much of the finest pass is done, from 0 to 1.
    pub fn progress(&self, band: Band) -> f64 {
        if band.stride == 1 { f64::from(band.first_row) / f64::from(self.size()[1]) } else { 0.0 }
    }

    fn size(&self) -> [u32; 2] {
        self.outline.as_ref().map_or([256; 2], |outline| outline.size)
    }

    fn band(&self, stride: u32, first_row: u32) -> Band {
        let rows = self.pace / f64::from(self.size()[0].div_ceil(stride));
        Band { stride, first_row, rows: (rows as u32).max(1) }
    }

    pub fn give_up(&mut self, scene: Scene, cause: String) {
        (self.scene, self.next, self.failure, self.difference) =
            (Some(scene), None, Some(cause), None);
    }

    pub fn take(
        &mut self,
        scene: Scene,
        band: Band,
        outline: Option<Outline>,
        strip: Result<Strip, String>,
    ) {
        self.outline = outline.or(self.outline.take());
        let strip = match strip {
            Ok(strip) => strip,
            Err(cause) => return self.give_up(scene, cause),
        };
        let now = js_sys::Date::now();
        // The first band of a scene also compiles, and nothing says when it began.
        if self.scene.as_ref() == Some(&scene) {
            let pace = (strip.machine.len() / 4) as f64 * BAND_MILLISECONDS
                / (now - self.last_band_time + 1.0);
            self.pace = pace.clamp(self.pace / 2.0, self.pace * 4.0).max(1.0);
        }
        (self.scene, self.failure, self.last_band_time) = (Some(scene), None, now);
        self.undefined_pixels =
            strip.undefined + if band.first_row > 0 { self.undefined_pixels } else { 0 };
        self.paint(band, &strip);

        let next_row = band.first_row + band.rows;
        self.next = match next_row * band.stride < self.size()[1] {
            true => Some(self.band(band.stride, next_row)),
            false => {
                STRIDES.into_iter().find(|&finer| finer < band.stride).map(|it| self.band(it, 0))
            }
        };
        if self.next.is_none() {
            self.difference = self.pictures.as_ref().and_then(Pictures::difference);
        }
    }

    fn paint(&mut self, band: Band, strip: &Strip) {
        let (size, compares) = (self.size(), !strip.exact.is_empty());
        let blank = || Shared::new(vec![0; 4 * (size[0] * size[1]) as usize]);
        self.pictures.take_if(|it| it.size != size || it.comparison.is_some() != compares);
        let pictures = self.pictures.get_or_insert_with(|| Pictures {
            size,
            machine: blank(),
            comparison: compares.then(|| [blank(), blank()]),
        });
        fill(&mut pictures.machine, size, band, &strip.machine);
        if let Some([exact, difference]) = &mut pictures.comparison {
            let gap = |(index, (a, b)): (usize, (&u8, &u8))| match index % 4 {
                3 => u8::MAX,
                _ => a.abs_diff(*b).saturating_mul(GAIN),
            };
            let gaps: Vec<_> =
                strip.machine.iter().zip(&strip.exact).enumerate().map(gap).collect();
            fill(exact, size, band, &strip.exact);
            fill(difference, size, band, &gaps);
        }
    }
}

/// Spreads each pixel of a band over the square that it stands for.
fn fill(picture: &mut Pixels, [width, height]: [u32; 2], band: Band, bytes: &[u8]) {
    let (stride, width) = (band.stride as usize, width as usize);
    let lines = Rc::make_mut(&mut picture.0).as_chunks_mut::<4>().0.chunks_mut(width);
    let rows = bytes.as_chunks::<4>().0.chunks(width.div_ceil(stride));
    let lines = lines.take(height as usize).skip(band.first_row as usize * stride);
    for (line, row) in lines.zip(rows.flat_map(|row| std::iter::repeat_n(row, stride))) {
        line.chunks_mut(stride).zip(row).for_each(|(square, &pixel)| square.fill(pixel));
    }
}

impl Pictures {
    fn difference(&self) -> Option<Difference> {
        let [exact, _] = self.comparison.as_ref()?;
        Difference::of(&self.machine, exact, self.size)
    }
}

//! The colour buffer. It keeps draws rather than pixels, and shades only what is read.

use std::ops::Range;

use base::machine::{Executor, Port, Scalar, SystemValue, Thread, float_lane, varying};
use base::source::Stage;
use rustc_hash::FxHashMap;

use super::clip::{ClipVertex, clip};
use super::fragments::{Fragment, Shader, Varyings, last_colour, load};
use super::raster::{Rectangle, Shape};
use super::vertices::shade_vertices;
use super::{DrawCall, DrawError, Program};
use crate::exec::group::{QUAD, Resources, StageRunner};

/// RGBA8. A channel is `None` where the shader gave poison.
pub type Pixel = [Option<u8>; 4];

pub fn quantise(channel: f32) -> u8 {
    libm::rintf(channel * 255.0) as u8
}

pub struct Frame<'a> {
    program: &'a Program<'a>,
    background: Pixel,
    draws: Vec<Draw>,
}

struct Draw {
    resources: Resources,
    primitives: Vec<Varyings>,
    /// The clipped shapes, each with the index of its primitive.
    shapes: Vec<(Shape, usize)>,
}

impl<'a> Frame<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self { program, background: [Some(0); 4], draws: Vec::new() }
    }

    pub fn clear(&mut self, colour: [f32; 4]) {
        self.background = colour.map(|channel| Some(quantise(channel)));
        self.draws.clear();
    }

    /// Runs everything up to the rasteriser.
    pub fn draw(&mut self, call: DrawCall) -> Result<(), DrawError> {
        let fragment = self.program.required(Stage::Fragment)?.interface();
        let ports = &fragment.inputs;
        let (mesh, producer) = shade_vertices(self.program, &call)?;
        let is_sent_twice = self.program.required(producer.stage)?.sends_clip_distances_twice();
        let (mut primitives, mut shapes) = (Vec::new(), Vec::new());
        for (indices, id) in &mesh.primitives {
            let clip_vertex =
                |&index: &usize| ClipVertex::new(&mesh.vertices[index], producer, &call);
            let polygon =
                indices.iter().map(clip_vertex).collect::<Result<smallvec::SmallVec<_>, _>>()?;
            let vertices = [0, 1, 2].map(|corner: usize| {
                let corner = corner.min(indices.len() - 1);
                (&mesh.vertices[indices[corner]], ClipVertex::w(&polygon[corner]))
            });
            let pieces = clip(polygon, &call.resources.environment);
            if pieces.is_empty() {
                continue;
            }
            let from_rasteriser = |port: &Port| {
                let is_written =
                    producer.outputs.iter().any(|output| output.location == port.location);
                let value = match port.location {
                    varying::PRIMITIVE_ID if !is_written => *id,
                    varying::LAYER if !is_written => 0,
                    _ => return None,
                };
                Some(if port.scalar == Scalar::Float {
                    float_lane(value as f32)
                } else {
                    Some(value)
                })
            };
            shapes.extend(pieces.into_iter().map(|shape| (shape, primitives.len())));
            primitives.push(Varyings::new(ports, vertices, is_sent_twice, from_rasteriser));
        }
        let resources = call.resources.for_table(&fragment.uniforms).into_owned();
        self.draws.push(Draw { resources, primitives, shapes });
        Ok(())
    }

    pub fn background(&self) -> Pixel {
        self.background
    }

    /// The pixels of `area`, row by row from the bottom.
    pub fn read(&self, area: &Rectangle) -> Result<Vec<Pixel>, DrawError> {
        let mut pixels = vec![None; area.columns.len() * area.rows.len()];
        self.shade_all(area, &mut pixels)?;
        Ok(pixels.into_iter().map(|pixel| pixel.unwrap_or(self.background)).collect())
    }

    /// Shades every `stride`th row and column of `area`, starting at its top left.
    pub fn sample(&self, area: &Rectangle, stride: u32) -> Result<Vec<Fragment>, DrawError> {
        let (width, stride) = (area.columns.len(), stride as usize);
        let rows = (0..area.rows.len()).rev().step_by(stride);
        let wanted = rows.flat_map(|row| (row * width..(row + 1) * width).step_by(stride));
        // Only pixels that are `None` get shaded, so the others are filled in beforehand.
        let mut pixels = vec![Some(self.background); width * area.rows.len()];
        wanted.clone().for_each(|index| pixels[index] = None);
        self.shade_all(area, &mut pixels)?;
        Ok(wanted.map(|index| pixels[index]).collect())
    }

    fn shade_all(&self, area: &Rectangle, pixels: &mut [Fragment]) -> Result<(), DrawError> {
        let reads_frame = |stage: &dyn Executor| {
            stage.interface().system_values.contains(&SystemValue::LastColor)
        };
        if self.program.required(Stage::Fragment).is_ok_and(reads_frame) {
            return self.shade_in_order(area, pixels);
        }
        // With no blending, a pixel is that of the last primitive that did not discard it.
        for draw in self.draws.iter().rev() {
            if self.shade(draw, area, pixels)? && !pixels.contains(&None) {
                break;
            }
        }
        Ok(())
    }

    /// Shades every primitive, for a shader that reads what the earlier ones have left.
    fn shade_in_order(&self, area: &Rectangle, pixels: &mut [Fragment]) -> Result<(), DrawError> {
        let whole_quads = |range: &Range<u32>| range.start & !1..range.end.next_multiple_of(2);
        let quads =
            Rectangle { columns: whole_quads(&area.columns), rows: whole_quads(&area.rows) };
        let (mut drawn, mut runs) = (FxHashMap::<[u32; 2], Pixel>::default(), Vec::new());
        for draw in &self.draws {
            let executor = self.program.required(Stage::Fragment)?;
            let mut shader = Shader::new(StageRunner::new(executor, &draw.resources));
            for (shape, primitive) in &draw.shapes {
                shape.cover(&quads, &mut runs);
                let mut fragments = Vec::new();
                for [x, y] in runs.drain(..).flat_map(|(y, columns)| columns.map(move |x| [x, y])) {
                    let corners = [0, 1, 2, 3].map(|it| [(x & !1) + it % 2, (y & !1) + it / 2]);
                    shader.frame =
                        Some(corners.map(|it| *drawn.get(&it).unwrap_or(&self.background)));
                    let fragment = shader.shade(shape, &draw.primitives[*primitive], [x, y])?;
                    fragments.extend(fragment.map(|it| ([x, y], it)));
                }
                drawn.extend(fragments);
            }
        }
        let places = area.rows.clone().flat_map(|y| area.columns.clone().map(move |x| [x, y]));
        for (pixel, place) in pixels.iter_mut().zip(places) {
            *pixel = pixel.or(drawn.get(&place).copied());
        }
        Ok(())
    }

    /// Finds the last primitive that covers a pixel. Returns the threads of the pixel's quad, the
    /// pixel's index in it, and the draw's resources.
    pub fn quad(&self, [column, row]: [u32; 2]) -> Option<([Thread; QUAD], usize, &Resources)> {
        let (area, mut runs) =
            (Rectangle { columns: column..column + 1, rows: row..row + 1 }, Vec::new());
        let shapes =
            self.draws.iter().flat_map(|draw| draw.shapes.iter().map(move |it| (draw, it)));
        let (draw, (shape, primitive)) = shapes.rev().find(|(_, (shape, _))| {
            shape.cover(&area, &mut runs);
            !runs.is_empty()
        })?;
        let interface = self.program.stage(Stage::Fragment)?.interface();
        let threads = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, up]| {
            let (mut thread, pixel) = (Thread::default(), [column & !1 | right, row & !1 | up]);
            load(
                &mut thread,
                interface,
                &draw.resources.environment,
                shape,
                &draw.primitives[*primitive],
                pixel,
                &mut Vec::new(),
            );
            thread.system_values[SystemValue::LastColor as usize] = last_colour(self.background);
            thread
        });
        Some((threads, (2 * (row & 1) + (column & 1)) as usize, &draw.resources))
    }

    /// Fills the unknown `pixels` that `draw` covers. Returns whether it touches `area`.
    fn shade(
        &self,
        draw: &Draw,
        area: &Rectangle,
        pixels: &mut [Option<Pixel>],
    ) -> Result<bool, DrawError> {
        let executor = self.program.required(Stage::Fragment)?;
        let mut shader = None;
        let mut runs = Vec::new();
        for (shape, primitive) in draw.shapes.iter().rev() {
            shape.cover(area, &mut runs);
            let varyings = &draw.primitives[*primitive];
            for (row, columns) in runs.drain(..) {
                let shader = shader.get_or_insert_with(|| {
                    Shader::new(StageRunner::new(executor, &draw.resources))
                });
                let is_uniform = shader.is_uniform_over(varyings);
                let first = (row - area.rows.start) as usize * area.columns.len()
                    + (columns.start - area.columns.start) as usize;
                let mut whole_run = None;
                let run = pixels[first..].iter_mut().zip(columns);
                for (pixel, column) in run.filter(|(pixel, _)| pixel.is_none()) {
                    *pixel = match whole_run {
                        Some(fragment) => fragment,
                        None => shader.shade(shape, varyings, [column, row])?,
                    };
                    whole_run = is_uniform.then_some(*pixel);
                }
            }
        }
        Ok(shader.is_some())
    }
}

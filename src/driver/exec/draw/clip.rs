//! Clips primitives to the view volume and the clip distances, and maps them to the window.

use base::machine::{Environment, Interface, Lane, Location, Slots, varying};
use smallvec::SmallVec;

use super::raster::{Corner, Shape};
use super::{DrawCall, DrawError};

const VIEW_PLANES: usize = 6;
const PLANES: usize = VIEW_PLANES + 8;

/// A vertex in clip space, or a place between vertices.
#[derive(Clone, Copy)]
pub struct ClipVertex {
    position: [f64; 4],
    /// The distance to each clip plane. The vertex is inside if none is negative.
    distances: [f64; PLANES],
    /// The barycentric weights of the primitive's vertices.
    weights: [f64; 3],
    point_size: f64,
}

impl ClipVertex {
    /// Reads the outputs of the last stage before the rasteriser.
    pub fn new(outputs: &Slots, interface: &Interface, call: &DrawCall) -> Result<Self, DrawError> {
        let read = |lane: Lane, name| {
            lane.map(|bits| f64::from(f32::from_bits(bits))).ok_or(DrawError::Poison(name))
        };
        let read_or = |location: Location, component: usize, name, unwritten| {
            let mut ports = interface.outputs.iter();
            if ports
                .any(|port| port.location == location && usize::from(port.component) == component)
            {
                read(outputs[location][component], name)
            } else {
                Ok(unwritten)
            }
        };
        let mut position = [0.0; 4];
        for (value, lane) in position.iter_mut().zip(outputs[varying::POSITION]) {
            *value = read(lane, "gl_Position")?;
        }
        if interface.window_space_position {
            position = undo_viewport(position, &call.resources.environment);
        }
        let [x, y, z, w] = position;
        let mut distances = [0.0; PLANES];
        distances[..VIEW_PLANES].copy_from_slice(&[w + x, w - x, w + y, w - y, w + z, w - z]);
        for plane in (0..PLANES - VIEW_PLANES).filter(|&plane| call.state.clip_planes[plane]) {
            let location = varying::CLIP_DISTANCE.plus(plane as u32 / 4);
            distances[VIEW_PLANES + plane] = read_or(location, plane % 4, "gl_ClipDistance", 0.0)?;
        }
        let mut point_size = 1.0;
        if call.state.program_point_size {
            point_size = read_or(varying::POINT_SIZE, 0, "gl_PointSize", 1.0)?;
        }
        Ok(Self { position, distances, weights: [0.0; 3], point_size })
    }

    pub fn w(&self) -> f64 {
        self.position[3]
    }

    /// Where the edge from this vertex, which is inside `plane`, leaves it.
    fn cut(&self, outside: &Self, plane: usize) -> Self {
        fn mix<const N: usize>(from: [f64; N], to: [f64; N], share: f64) -> [f64; N] {
            std::array::from_fn(|i| from[i] + (to[i] - from[i]) * share)
        }
        let share = self.distances[plane] / (self.distances[plane] - outside.distances[plane]);
        Self {
            position: mix(self.position, outside.position, share),
            distances: mix(self.distances, outside.distances, share),
            weights: mix(self.weights, outside.weights, share),
            ..*self
        }
    }

    fn corner(&self, environment: &Environment) -> Corner {
        let window = |axis: usize| {
            self.position[axis] / self.w() * f64::from(environment.viewport_scale[axis])
                + f64::from(environment.viewport_offset[axis])
        };
        Corner::new([window(0), window(1), window(2)], 1.0 / self.w(), self.weights)
    }
}

/// The clip-space position of (window x, y, z, 1 / clip w).
pub fn undo_viewport(window: [f64; 4], environment: &Environment) -> [f64; 4] {
    let w = 1.0 / window[3];
    let clip = |axis: usize| {
        (window[axis] - f64::from(environment.viewport_offset[axis]))
            / f64::from(environment.viewport_scale[axis])
            * w
    };
    [clip(0), clip(1), clip(2), w]
}

type Polygon = SmallVec<[ClipVertex; 4]>;

/// The visible pieces of a point, line or triangle.
pub fn clip(mut polygon: Polygon, environment: &Environment) -> SmallVec<[Shape; 1]> {
    let corner_count = polygon.len();
    for (index, vertex) in polygon.iter_mut().enumerate() {
        vertex.weights[index] = 1.0;
    }
    for plane in 0..PLANES {
        if !polygon.iter().all(|vertex| vertex.distances[plane] >= 0.0) {
            polygon = clip_to_plane(&polygon, plane, corner_count == 3);
        }
    }
    if !polygon
        .iter()
        .all(|vertex| vertex.w() > 0.0 && vertex.position.iter().all(|v| v.is_finite()))
    {
        polygon.clear();
    }
    let corner = |index: usize| polygon[index].corner(environment);
    let piece = |last: usize| match corner_count {
        1 => Shape::Point { centre: corner(0), size: polygon[0].point_size.max(1.0) },
        2 => Shape::Line([corner(0), corner(1)]),
        _ => Shape::Triangle([corner(0), corner(last - 1), corner(last)]),
    };
    (corner_count - 1..polygon.len()).map(piece).collect()
}

fn clip_to_plane(polygon: &[ClipVertex], plane: usize, is_closed: bool) -> Polygon {
    let is_inside = |vertex: &ClipVertex| vertex.distances[plane] >= 0.0;
    let mut clipped = Polygon::new();
    for (index, vertex) in polygon.iter().enumerate() {
        if is_inside(vertex) {
            clipped.push(*vertex);
        }
        let wrapped = if is_closed { polygon.first() } else { None };
        let Some(next) = polygon.get(index + 1).or(wrapped) else {
            break;
        };
        // Cutting from the inside gives two triangles the same point on an edge that they share.
        match (is_inside(vertex), is_inside(next)) {
            (true, false) => clipped.push(vertex.cut(next, plane)),
            (false, true) => clipped.push(next.cut(vertex, plane)),
            _ => {}
        }
    }
    clipped
}

//! Which pixels a point, line or triangle covers, and where in it each pixel lies.

use std::ops::Range;

use view::Sort;

/// Corners snap to this many steps a pixel, which makes coverage exact.
const SUBPIXELS: i64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rectangle {
    pub columns: Range<u32>,
    pub rows: Range<u32>,
}

/// A corner of a clipped primitive, in the window.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// The position, in subpixels.
    at: [i64; 2],
    depth: f64,
    inverse_w: f64,
    /// The barycentric weights of this corner in the primitive before clipping.
    weights: [f64; 3],
}

impl Corner {
    pub fn new([x, y, depth]: [f64; 3], inverse_w: f64, weights: [f64; 3]) -> Self {
        let snap = |pixels: f64| libm::round(pixels.clamp(-1e5, 1e5) * SUBPIXELS as f64) as i64;
        Self { at: [snap(x), snap(y)], depth, inverse_w, weights }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Point { centre: Corner, size: f64 },
    Line([Corner; 2]),
    Triangle([Corner; 3]),
}

/// A pixel's place in a primitive.
pub struct Sample {
    /// The barycentric weights of the vertices, corrected for perspective.
    pub weights: [f64; 3],
    pub depth: f64,
    pub inverse_w: f64,
    pub point_coord: [f64; 2],
}

fn pixel_centre(pixel: i64) -> i64 {
    pixel * SUBPIXELS + SUBPIXELS / 2
}

/// The first pixel whose centre is at or after `subpixel`.
fn first_pixel(subpixel: i64) -> i64 {
    (subpixel + SUBPIXELS / 2 - 1).div_euclid(SUBPIXELS)
}

/// Twice the area of a triangle, positive if it runs counter-clockwise.
fn area(a: [i64; 2], b: [i64; 2], c: [i64; 2]) -> i64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn within(pixels: Range<i64>, bounds: &Range<u32>) -> Range<u32> {
    let clamp = |pixel: i64| pixel.clamp(bounds.start.into(), bounds.end.into()) as u32;
    clamp(pixels.start)..clamp(pixels.end)
}

impl Shape {
    pub fn is_front_facing(&self) -> bool {
        match self {
            Shape::Triangle([a, b, c]) => area(a.at, b.at, c.at) > 0,
            _ => true,
        }
    }

    /// Lists the covered pixels of `bounds` as runs: a row and its columns. A centre on a left or
    /// bottom edge is covered, so shapes that share an edge do not share pixels.
    pub fn cover(&self, bounds: &Rectangle, runs: &mut Vec<(u32, Range<u32>)>) {
        runs.clear();
        match *self {
            Shape::Point { centre, size } => {
                let radius = (size.min(1e5) * SUBPIXELS as f64 / 2.0) as i64;
                let [columns, rows] =
                    centre.at.map(|at| first_pixel(at - radius)..first_pixel(at + radius));
                let columns = within(columns, &bounds.columns);
                runs.extend(within(rows, &bounds.rows).map(|row| (row, columns.clone())));
            }
            Shape::Line([from, to]) => cover_line(from.at, to.at, bounds, runs),
            Shape::Triangle(corners) => {
                cover_triangle(corners.map(|corner| corner.at), bounds, runs)
            }
        }
        runs.retain(|(_, columns)| !columns.is_empty());
    }

    /// Locates a pixel in the shape. For a pixel outside it, the weights are extrapolated.
    pub fn sample(&self, column: u32, row: u32) -> Sample {
        let pixel = [pixel_centre(column.into()), pixel_centre(row.into())];
        let from = |corner: &Corner| [0, 1].map(|axis| (pixel[axis] - corner.at[axis]) as f64);
        match self {
            Shape::Point { centre, size } => {
                let [s, t] = from(centre).map(|offset| offset / SUBPIXELS as f64 / size);
                Sample { point_coord: [0.5 + s, 0.5 - t], ..blend(&[(centre, 1.0)]) }
            }
            Shape::Line([a, b]) => {
                let [dx, dy] = [0, 1].map(|axis| (b.at[axis] - a.at[axis]) as f64);
                let share = (from(a)[0] * dx + from(a)[1] * dy) / (dx * dx + dy * dy);
                blend(&[(a, 1.0 - share), (b, share)])
            }
            Shape::Triangle([a, b, c]) => {
                let whole = area(a.at, b.at, c.at) as f64;
                let share = |from: &Corner, to: &Corner| area(from.at, to.at, pixel) as f64 / whole;
                blend(&[(a, share(b, c)), (b, share(c, a)), (c, share(a, b))])
            }
        }
    }
}

fn blend(shares: &[(&Corner, f64)]) -> Sample {
    let sum = |value: &dyn Fn(&Corner) -> f64| {
        shares.iter().map(|&(corner, share)| value(corner) * share).sum::<f64>()
    };
    let inverse_w = sum(&|corner| corner.inverse_w);
    let weight =
        |vertex: usize| sum(&|corner| corner.weights[vertex] * corner.inverse_w) / inverse_w;
    let depth = sum(&|corner| corner.depth);
    Sample { weights: [0, 1, 2].map(weight), depth, inverse_w, point_coord: [0.0; 2] }
}

fn cover_triangle(
    mut corners: [[i64; 2]; 3],
    bounds: &Rectangle,
    runs: &mut Vec<(u32, Range<u32>)>,
) {
    corners.order_by_key(|corner| corner[1]);
    let [low, middle, high] = corners;
    // The first pixel at or to the right of a rising edge.
    let crossing = |from: [i64; 2], to: [i64; 2], y: i64| {
        let rounded_up = -(-(to[0] - from[0]) * (y - from[1])).div_euclid(to[1] - from[1]);
        first_pixel(from[0] + rounded_up)
    };
    for row in within(first_pixel(low[1])..first_pixel(high[1]), &bounds.rows) {
        let y = pixel_centre(row.into());
        let long = crossing(low, high, y);
        let short =
            if y < middle[1] { crossing(low, middle, y) } else { crossing(middle, high, y) };
        runs.push((row, within(long.min(short)..long.max(short), &bounds.columns)));
    }
}

/// Covers one pixel for each pixel centre that the line passes along its longer axis.
fn cover_line(from: [i64; 2], to: [i64; 2], bounds: &Rectangle, runs: &mut Vec<(u32, Range<u32>)>) {
    let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
    let minor = 1 - major;
    let limits = [&bounds.columns, &bounds.rows];
    let (start, end) = (from[major].min(to[major]), from[major].max(to[major]));
    for step in within(first_pixel(start)..first_pixel(end), limits[major]) {
        let along = pixel_centre(step.into()) - from[major];
        let across = from[minor] + (to[minor] - from[minor]) * along / (to[major] - from[major]);
        // A line that runs exactly between two rows of pixels takes the lower.
        let across = (across - 1).div_euclid(SUBPIXELS);
        for across in within(across..across + 1, limits[minor]) {
            let (column, row) = if major == 0 { (step, across) } else { (across, step) };
            runs.push((row, column..column + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corner(x: f64, y: f64) -> Corner {
        Corner::new([x, y, 0.0], 1.0, [0.0; 3])
    }

    /// How often each pixel is covered, from the top row down.
    fn picture(shapes: &[Shape]) -> [String; 4] {
        let mut counts = [[b'0'; 4]; 4];
        let mut runs = Vec::new();
        for shape in shapes {
            shape.cover(&Rectangle { columns: 0..4, rows: 0..4 }, &mut runs);
            for (row, columns) in runs.drain(..) {
                columns.for_each(|column| counts[3 - row as usize][column as usize] += 1);
            }
        }
        counts.map(|row| String::from_utf8(row.to_vec()).unwrap())
    }

    #[test]
    fn triangles_that_share_an_edge_through_pixel_centres_cover_each_pixel_once() {
        let [a, b, c, d] = [corner(0.5, 0.5), corner(3.5, 0.5), corner(3.5, 3.5), corner(0.5, 3.5)];
        let square = [Shape::Triangle([a, b, c]), Shape::Triangle([a, d, c])];
        assert_eq!(picture(&square), ["0000", "1110", "1110", "1110"]);
        assert_eq!(square.map(|shape| shape.is_front_facing()), [true, false]);
    }

    #[test]
    fn points_are_squares_and_lines_are_one_pixel_wide() {
        let point = Shape::Point { centre: corner(3.0, 1.0), size: 2.0 };
        let line = Shape::Line([corner(0.0, 0.0), corner(2.0, 4.0)]);
        assert_eq!(picture(&[point, line]), ["0100", "0100", "1011", "1011"]);
    }
}

//! OpenGL's tessellator: divides the abstract patch into points, lines or triangles.

use base::machine::{Domain, Spacing, Tessellation};
use smallvec::smallvec;

use super::assemble::Indices;

const MAX_LEVEL: f32 = 64.0;
/// The level that stands for "just above one", which makes a patch keep an interior.
const ABOVE_ONE: f32 = 1.0 + 1.0 / 4096.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    pub outer: [f32; 4],
    pub inner: [f32; 2],
}

impl Levels {
    /// How many outer and inner levels a domain reads.
    pub fn used_by(domain: Domain) -> (usize, usize) {
        match domain {
            Domain::Triangles => (3, 1),
            Domain::Quads => (4, 2),
            Domain::Isolines => (2, 0),
        }
    }

    pub fn drop_patch(&self, domain: Domain) -> bool {
        self.outer[..Self::used_by(domain).0].iter().any(|&level| level <= 0.0 || level.is_nan())
    }
}

#[derive(Default)]
pub struct Pattern {
    /// The distinct values of `gl_TessCoord`.
    pub points: Vec<[f32; 3]>,
    pub primitives: Vec<Indices>,
}

pub fn tessellate(domain: Domain, layout: Tessellation, levels: Levels) -> Pattern {
    let mut pattern = Pattern::default();
    if levels.drop_patch(domain) {
        return pattern;
    }
    let (outer_count, inner_count) = Levels::used_by(domain);
    let used = levels.outer[..outer_count].iter().chain(&levels.inner[..inner_count]);
    let is_whole = used.into_iter().all(|&level| divide(level, layout.spacing).len() == 2);
    let outer = levels.outer.map(|level| divide(level, layout.spacing));
    let inner = levels.inner.map(|level| divide(level.max(ABOVE_ONE), layout.spacing));
    match domain {
        Domain::Isolines => pattern.isolines(&divide(levels.outer[0], Spacing::Equal), &outer[1]),
        Domain::Triangles => pattern.triangles(&outer, (!is_whole).then_some(&inner[0])),
        Domain::Quads => pattern.quads(&outer, (!is_whole).then_some(&inner)),
    }
    if layout.point_mode {
        pattern.primitives = (0..pattern.points.len()).map(|point| smallvec![point]).collect();
    } else if layout.clockwise && domain != Domain::Isolines {
        pattern.primitives.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    }
    pattern
}

/// The cuts along an edge, from 0 to 1. They are symmetric to the bit, so that patches meet.
fn divide(level: f32, spacing: Spacing) -> Vec<f32> {
    let (least, most) = match spacing {
        Spacing::Equal => (1.0, MAX_LEVEL),
        Spacing::FractionalEven => (2.0, MAX_LEVEL),
        Spacing::FractionalOdd => (1.0, MAX_LEVEL - 1.0),
    };
    let level = if level.is_nan() { least } else { level.clamp(least, most) };
    let whole = libm::ceilf(level) as usize;
    let (segments, level) = match spacing {
        Spacing::Equal => (whole, whole as f32),
        Spacing::FractionalEven => (whole.next_multiple_of(2), level),
        Spacing::FractionalOdd => (whole | 1, level),
    };
    // The two short segments are those nearest the middle.
    let shortfall = (segments as f32 - level) / 2.0;
    let from_start = |cut: usize| {
        let length =
            if cut == segments / 2 && cut > 0 { cut as f32 - shortfall } else { cut as f32 };
        1.0 - (1.0 - length / level)
    };
    let cut =
        |cut| if 2 * cut <= segments { from_start(cut) } else { 1.0 - from_start(segments - cut) };
    (0..=segments).map(cut).collect()
}

/// The points along one side of a ring, counter-clockwise, each with its distance along that side.
type Side = Vec<(usize, f32)>;

impl Pattern {
    fn point(&mut self, coordinate: [f32; 3]) -> usize {
        self.points.push(coordinate);
        self.points.len() - 1
    }

    fn isolines(&mut self, rows: &[f32], columns: &[f32]) {
        for &v in &rows[..rows.len() - 1] {
            let points: Vec<_> = columns.iter().map(|&u| self.point([u, v, 0.0])).collect();
            self.primitives.extend(points.windows(2).map(Indices::from));
        }
    }

    /// A closed ring, whose sides share their corners. `place` takes a side and one of its cuts.
    fn ring(&mut self, sides: &[&[f32]], place: impl Fn(usize, f32) -> [f32; 3]) -> Vec<Side> {
        let first = self.points.len();
        let total = sides.iter().map(|cuts| cuts.len() - 1).sum::<usize>();
        if total == 0 {
            let centre = self.point(place(0, sides[0][0]));
            return sides.iter().map(|cuts| vec![(centre, cuts[0])]).collect();
        }
        let side = |(side, cuts): (usize, &&[f32])| {
            let start = self.points.len() - first;
            self.points.extend(cuts[..cuts.len() - 1].iter().map(|&cut| place(side, cut)));
            cuts.iter().enumerate().map(|(i, &cut)| (first + (start + i) % total, cut)).collect()
        };
        sides.iter().enumerate().map(side).collect()
    }

    /// Fills the band between two rings with triangles.
    fn stitch(&mut self, outer_ring: &[Side], inner_ring: &[Side]) {
        for (outer, inner) in outer_ring.iter().zip(inner_ring) {
            let (mut outer, mut inner) = (&outer[..], &inner[..]);
            while outer.len() > 1 || inner.len() > 1 {
                let middle = |side: &[(usize, f32)]| {
                    side.get(1).map_or(f32::INFINITY, |next| side[0].1 + next.1)
                };
                if middle(outer) <= middle(inner) {
                    self.primitives.push(smallvec![outer[0].0, outer[1].0, inner[0].0]);
                    outer = &outer[1..];
                } else {
                    self.primitives.push(smallvec![outer[0].0, inner[1].0, inner[0].0]);
                    inner = &inner[1..];
                }
            }
        }
    }

    fn triangles(&mut self, outer: &[Vec<f32>; 4], inner: Option<&Vec<f32>>) {
        // Side 0 runs from corner u to corner v. A ring's corners lie on the perpendiculars through
        // the cuts at `inset`.
        let place = |inset: f32| {
            move |side: usize, cut: f32| {
                let mut coordinate =
                    [1.0 - cut - inset / 3.0, cut - inset / 3.0, inset * 2.0 / 3.0];
                coordinate.rotate_right(side);
                coordinate
            }
        };
        let mut ring = self.ring(&[&outer[2], &outer[0], &outer[1]], place(0.0));
        let mut cuts = inner.map_or(&[][..], |cuts| cuts);
        while cuts.len() > 2 {
            cuts = &cuts[1..cuts.len() - 1];
            let next = self.ring(&[cuts; 3], place(cuts[0]));
            self.stitch(&ring, &next);
            ring = next;
        }
        if ring[0].len() == 2 {
            self.primitives.push(ring.iter().map(|side| side[0].0).collect());
        }
    }

    fn quads(&mut self, outer: &[Vec<f32>; 4], inner: Option<&[Vec<f32>; 2]>) {
        let place = |side: usize, cut: f32| {
            let [u, v] = [[cut, 0.0], [1.0, cut], [1.0 - cut, 1.0], [0.0, 1.0 - cut]][side];
            [u, v, 0.0]
        };
        let ring = self.ring(&[&outer[1], &outer[2], &outer[3], &outer[0]], place);
        let Some(inner) = inner else {
            return self.cell(std::array::from_fn(|side| ring[side][0].0));
        };
        let [us, vs] = inner.each_ref().map(|cuts| &cuts[1..cuts.len() - 1]);
        let first = self.points.len();
        self.points.extend(vs.iter().flat_map(|&v| us.iter().map(move |&u| [u, v, 0.0])));
        let at = |column: usize, row: usize| first + row * us.len() + column;
        let (right, top) = (us.len() - 1, vs.len() - 1);
        for (row, column) in (0..top).flat_map(|row| (0..right).map(move |column| (row, column))) {
            self.cell([
                at(column, row),
                at(column + 1, row),
                at(column + 1, row + 1),
                at(column, row + 1),
            ]);
        }
        let border: [Side; 4] = [
            (0..=right).map(|i| (at(i, 0), us[i])).collect(),
            (0..=top).map(|i| (at(right, i), vs[i])).collect(),
            (0..=right).map(|i| (at(right - i, top), us[i])).collect(),
            (0..=top).map(|i| (at(0, top - i), vs[i])).collect(),
        ];
        self.stitch(&ring, &border);
    }

    fn cell(&mut self, [a, b, c, d]: [usize; 4]) {
        self.primitives.extend([smallvec![a, b, c], smallvec![a, c, d]]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn signed_areas(pattern: &Pattern) -> Vec<f32> {
        let area = |triangle: &Indices| {
            let [a, b, c] = [0, 1, 2].map(|corner| pattern.points[triangle[corner]]);
            ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0
        };
        pattern.primitives.iter().map(area).collect()
    }

    #[test]
    fn spacings_round_their_levels() {
        assert_eq!(divide(3.2, Spacing::Equal), [0.0, 0.25, 0.5, 0.75, 1.0]);
        assert_eq!(divide(0.5, Spacing::FractionalEven), [0.0, 0.5, 1.0]);
        assert_eq!(divide(2.0, Spacing::FractionalOdd), [0.0, 0.25, 0.75, 1.0]);
        assert_eq!(divide(99.0, Spacing::FractionalOdd).len(), 64);
    }

    #[test]
    fn patterns_have_the_specified_numbers_of_points_and_primitives() {
        let count = |domain, outer, inner| {
            let levels = Levels { outer: [outer; 4], inner: [inner; 2] };
            let pattern = tessellate(domain, Tessellation::default(), levels);
            (pattern.points.len(), pattern.primitives.len())
        };
        assert_eq!(count(Domain::Triangles, 1.0, 1.0), (3, 1));
        assert_eq!(count(Domain::Triangles, 2.0, 1.0), (7, 6));
        assert_eq!(count(Domain::Triangles, 3.0, 3.0), (12, 13));
        assert_eq!(count(Domain::Quads, 1.0, 1.0), (4, 2));
        assert_eq!(count(Domain::Quads, 3.0, 3.0), (16, 18));
        assert_eq!(count(Domain::Isolines, 2.0, 0.0), (6, 4));
        assert_eq!(count(Domain::Quads, 0.0, 3.0), (0, 0));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn triangles_face_one_way_and_cover_the_patch_once(
            outer in prop::array::uniform4(0.1f32..9.0),
            inner in prop::array::uniform2(-1.0f32..9.0),
            spacing in prop::sample::select(&[Spacing::Equal, Spacing::FractionalEven, Spacing::FractionalOdd][..]),
            clockwise: bool,
        ) {
            for (domain, area) in [(Domain::Triangles, 0.5), (Domain::Quads, 1.0)] {
                let layout = Tessellation { spacing, clockwise, ..Tessellation::default() };
                let areas = signed_areas(&tessellate(domain, layout, Levels { outer, inner }));
                let sign = if clockwise { -1.0 } else { 1.0 };
                prop_assert!(areas.iter().all(|area| area * sign > -1e-6));
                prop_assert!((areas.iter().sum::<f32>() * sign - area).abs() < 1e-4);
            }
        }
    }
}

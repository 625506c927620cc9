//! Groups a run of vertices into primitives.

use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    LineLoop,
    LinesAdjacency,
    LineStripAdjacency,
    Triangles,
    TriangleStrip,
    TriangleFan,
    TrianglesAdjacency,
    Patches,
}

/// The vertices of one primitive. The last one provokes flat varyings.
pub type Indices = SmallVec<[usize; 4]>;

/// The primitives of `count` vertices. Vertices left over make none.
pub fn assemble(topology: Topology, count: usize, patch_vertices: usize) -> Vec<Indices> {
    let separate =
        |size: usize| (0..count / size).map(|i| (i * size..(i + 1) * size).collect()).collect();
    let overlapping = |size: usize| (size..=count).map(move |end| (end - size..end).collect());
    match topology {
        Topology::Points => separate(1),
        Topology::Lines => separate(2),
        Topology::Triangles => separate(3),
        Topology::LinesAdjacency => separate(4),
        Topology::TrianglesAdjacency => separate(6),
        Topology::Patches => separate(patch_vertices),
        Topology::LineStrip => overlapping(2).collect(),
        Topology::LineStripAdjacency => overlapping(4).collect(),
        Topology::LineLoop => {
            overlapping(2).chain((count > 1).then(|| smallvec![count - 1, 0])).collect()
        }
        // Every second triangle is turned over, so that all face the same way.
        Topology::TriangleStrip => {
            (2..count).map(|i| smallvec![i - 2 + i % 2, i - 1 - i % 2, i]).collect()
        }
        Topology::TriangleFan => (2..count).map(|i| smallvec![0, i - 1, i]).collect(),
    }
}

/// What is drawn of a primitive when no geometry shader reads its adjacent vertices.
pub fn without_adjacency(primitive: &[usize]) -> Indices {
    match *primitive {
        [_, a, b, _] => smallvec![a, b],
        [a, _, b, _, c, _] => smallvec![a, b, c],
        _ => primitive.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn primitives(topology: Topology, count: usize) -> Vec<Vec<usize>> {
        assemble(topology, count, 3).into_iter().map(Indices::into_vec).collect()
    }

    #[test]
    fn strips_keep_their_winding_and_their_last_vertex() {
        assert_eq!(primitives(Topology::TriangleStrip, 5), [[0, 1, 2], [2, 1, 3], [2, 3, 4]]);
        assert_eq!(primitives(Topology::TriangleFan, 4), [[0, 1, 2], [0, 2, 3]]);
        assert_eq!(primitives(Topology::LineLoop, 3), [[0, 1], [1, 2], [2, 0]]);
        assert_eq!(primitives(Topology::Patches, 5), [[0, 1, 2]]);
    }
}

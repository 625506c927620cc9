//! Answers a [`SampleRequest`] from a texture, as OpenGL defines sampling.

mod cube;
mod filter;
mod image;
mod state;
#[cfg(test)]
mod tests;

use filter::Lookup;
pub use image::{Comparison, DepthMode, Filter, Image, Texture, Wrap};
pub use state::SamplerState;

use super::{
    Dimension, Lane, POISON, SampleKind, SampleRequest, SamplerType, Scalar, Vec4, float_lane,
};

/// How a coordinate changes from one pixel to the next, in x and in y.
pub type Gradients = [Vec4; 2];

/// The gradients of a stage that has no neighbouring pixels.
pub const NO_GRADIENTS: Gradients = [[Some(0); 4]; 2];

/// Answers one request. `implicit` holds the coordinate's differences across the quad. It is read
/// only when the request has an implicit level and [`Texture::level_matters`] is true.
pub fn sample(
    texture: Option<&Texture>,
    ty: SamplerType,
    request: &SampleRequest,
    implicit: Gradients,
) -> Vec4 {
    let Some(texture) = texture.filter(|texture| texture.is_complete(ty)) else {
        let one = if ty.scalar == Scalar::Float { float_lane(1.0) } else { Some(1) };
        let is_size = matches!(request.kind, SampleKind::Size { .. } | SampleKind::Levels);
        if let SampleKind::Gather { component, .. } = request.kind {
            return [if component == 3 { one } else { Some(0) }; 4];
        }
        return [Some(0), Some(0), Some(0), if is_size { Some(0) } else { one }];
    };
    let filtered = |gradients, bias| filtered(texture, ty, request, gradients, bias);
    let answer = match request.kind {
        SampleKind::Size { level } => size(texture, ty, level),
        SampleKind::Levels => Some([level_count(texture, ty); 4]),
        SampleKind::Gather { component, order, is_unshifted } => {
            lookup(texture, ty, request).map(|lookup| {
                let texels = lookup.footprint(is_unshifted).map(|texel| match request.reference {
                    Some(_) => texel[0],
                    None => texture.spread(texel)[usize::from(component)],
                });
                order.map(|lane| texels[usize::from(lane)])
            })
        }
        SampleKind::LevelOfDetail { is_swapped } => level_of_detail(texture, ty, request, implicit)
            .map(|level| {
                let read = level.clamp(0.0, (level_count(texture, ty) - 1) as f32);
                let read = if texture.mipmap == Some(Filter::Nearest) {
                    libm::ceilf(read - 0.5).abs()
                } else {
                    read
                };
                if is_swapped { [level, read, 0.0, 0.0] } else { [read, level, 0.0, 0.0] }
                    .map(f32::to_bits)
            }),
        SampleKind::Fetch { level } => fetch(texture, ty, request, level),
        SampleKind::Level(level) => filtered(None, level),
        SampleKind::Implicit { bias } => filtered(Some(implicit), bias),
        SampleKind::Gradients { ddx, ddy } => filtered(Some([ddx, ddy]), float_lane(0.0)),
    };
    answer.map_or(POISON, |texel| texel.map(Some))
}

/// Scales a direction so that it ends on the unit cube, which is where hardware takes its
/// differences across a quad.
pub fn onto_cube(mut coordinate: Vec4) -> Vec4 {
    if let Some(direction) = floats(coordinate, 3) {
        let major = direction.map(f32::abs).into_iter().fold(f32::MIN_POSITIVE, f32::max);
        for (lane, value) in coordinate.iter_mut().zip(direction).take(3) {
            *lane = float_lane(value / major);
        }
    }
    coordinate
}

/// The image that an integer level names. Outside the texture, the result is undefined.
fn image_at(texture: &Texture, ty: SamplerType, level: Lane) -> Option<&Image> {
    if ty.dimension.has_mipmaps() {
        texture.levels.get(level? as usize)
    } else {
        texture.levels.first()
    }
}

/// The number of image axes that coordinates run along. Layers and faces lie along the next axis.
fn image_axes(ty: SamplerType) -> usize {
    if ty.dimension == Dimension::Cube { 2 } else { ty.dimension.coordinates().into() }
}

fn size(texture: &Texture, ty: SamplerType, level: Lane) -> Option<[u32; 4]> {
    let [width, height, depth] = image_at(texture, ty, level)?.size;
    let faces = if ty.dimension == Dimension::Cube { cube::FACES } else { 1 };
    Some([width, height, depth / faces, level_count(texture, ty)])
}

/// The levels that a sample can read.
fn level_count(texture: &Texture, ty: SamplerType) -> u32 {
    if ty.dimension.has_mipmaps() && texture.mipmap.is_some() {
        texture.levels.len() as u32
    } else {
        1
    }
}

fn fetch(
    texture: &Texture,
    ty: SamplerType,
    request: &SampleRequest,
    level: Lane,
) -> Option<[u32; 4]> {
    let image = image_at(texture, ty, level)?;
    let axes = image_axes(ty);
    let mut at = [0; 3];
    for (axis, at) in at.iter_mut().enumerate().take(axes + usize::from(ty.array)) {
        let offset = if axis < axes { request.texel_offset[axis] } else { 0 };
        *at = request.coordinate[axis]?.wrapping_add_signed(offset);
    }
    Some(texture.spread(image.texel(at)?))
}

fn floats(lanes: Vec4, count: usize) -> Option<[f32; 4]> {
    let mut values = [0.0; 4];
    for (value, lane) in values.iter_mut().zip(lanes).take(count) {
        *value = f32::from_bits(lane?);
    }
    Some(values)
}

/// Takes a filtered sample. Without `gradients`, `bias` is the level of detail itself.
fn filtered(
    texture: &Texture,
    ty: SamplerType,
    request: &SampleRequest,
    gradients: Option<Gradients>,
    bias: Lane,
) -> Option<[u32; 4]> {
    let mut level = 0.0;
    if texture.level_matters() {
        level = f32::from_bits(bias?);
        if let Some(gradients) = gradients {
            level += level_of_detail(texture, ty, request, gradients)?;
        }
    }
    Some(texture.spread(lookup(texture, ty, request)?.at_level(level)))
}

fn level_of_detail(
    texture: &Texture,
    ty: SamplerType,
    request: &SampleRequest,
    [ddx, ddy]: Gradients,
) -> Option<f32> {
    let count = usize::from(ty.dimension.coordinates());
    let coordinate = floats(request.coordinate, count)?;
    let face = (ty.dimension == Dimension::Cube).then(|| cube::Face::towards(coordinate));
    let footprint = |gradient| {
        let gradient = floats(gradient, count)?;
        let gradient = face.map_or(gradient, |face| face.gradient(coordinate, gradient));
        let texels = |axis: usize| match ty.dimension {
            Dimension::Rect => gradient[axis],
            _ => gradient[axis] * texture.levels[0].size[axis] as f32,
        };
        Some((0..image_axes(ty)).map(|axis| texels(axis) * texels(axis)).sum::<f32>())
    };
    Some(0.5 * libm::log2f(footprint(ddx)?.max(footprint(ddy)?)))
}

fn lookup<'a>(
    texture: &'a Texture,
    ty: SamplerType,
    request: &SampleRequest,
) -> Option<Lookup<'a>> {
    let count = usize::from(ty.dimension.coordinates());
    let coordinate = floats(request.coordinate, count + usize::from(ty.array))?;
    let face = (ty.dimension == Dimension::Cube).then(|| cube::Face::towards(coordinate));
    let faces = if face.is_some() { cube::FACES } else { 1 };
    let mut layer = face.map_or(0, |face| face.index());
    if ty.array {
        let last = texture.levels[0].size[image_axes(ty)] / faces - 1;
        layer += faces * (libm::floorf(coordinate[count] + 0.5) as u32).min(last);
    }
    let reference = match request.reference {
        Some(lane) => Some(f32::from_bits(lane?).clamp(0.0, 1.0)),
        None => None,
    };
    let coordinate = face.map_or(coordinate, |face| face.project(coordinate));
    Some(Lookup { texture, ty, coordinate, layer, offset: request.texel_offset, reference })
}

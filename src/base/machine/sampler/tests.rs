//! Samples whose values follow from the OpenGL specification.

use super::*;

fn ty(dimension: Dimension) -> SamplerType {
    SamplerType { dimension, array: false, shadow: false, scalar: Scalar::Float }
}

/// Each texel holds its own x, y, z and level.
fn numbered(sizes: &[[u32; 3]]) -> Texture {
    let image = |(level, &size)| {
        Image::from_colours(size, |[x, y, z]| [x as f32, y as f32, z as f32, level as f32])
    };
    Texture::new(sizes.iter().enumerate().map(image).collect())
}

fn mipmapped(mipmap: Filter) -> Texture {
    Texture { mipmap: Some(mipmap), ..numbered(&[[4, 4, 1], [2, 2, 1], [1, 1, 1]]) }
}

fn lanes(values: &[f32]) -> Vec4 {
    std::array::from_fn(|lane| values.get(lane).copied().and_then(float_lane))
}

fn request(kind: SampleKind, coordinate: Vec4) -> SampleRequest {
    SampleRequest { sampler: 0, kind, coordinate, reference: None, texel_offset: [0; 3] }
}

fn at_level(level: f32, coordinate: &[f32]) -> SampleRequest {
    request(SampleKind::Level(float_lane(level)), lanes(coordinate))
}

fn colour(texture: &Texture, ty: SamplerType, request: SampleRequest) -> [f32; 4] {
    sample(Some(texture), ty, &request, NO_GRADIENTS).map(|lane| f32::from_bits(lane.unwrap()))
}

#[test]
fn wrap_modes() {
    let column = |wrap, s| {
        let texture = Texture { wrap: [wrap; 3], border: [9.0; 4], ..numbered(&[[4, 1, 1]]) };
        colour(&texture, ty(Dimension::D1), at_level(0.0, &[s]))[0]
    };
    let columns = |wrap| [-0.3, 0.6, 1.1].map(|s| column(wrap, s));
    assert_eq!(columns(Wrap::Repeat), [2.0, 2.0, 0.0]);
    assert_eq!(columns(Wrap::MirroredRepeat), [1.0, 2.0, 3.0]);
    assert_eq!(columns(Wrap::ClampToEdge), [0.0, 2.0, 3.0]);
    assert_eq!(columns(Wrap::ClampToBorder), [9.0, 2.0, 9.0]);
}

#[test]
fn linear_filter_blends_along_every_axis_and_applies_offsets() {
    let texture = Texture { magnify: Filter::Linear, ..numbered(&[[4, 4, 4]]) };
    let request =
        SampleRequest { texel_offset: [1, 0, -1], ..at_level(0.0, &[0.25, 0.3125, 0.75]) };
    assert_eq!(colour(&texture, ty(Dimension::D3), request), [1.5, 0.75, 1.5, 0.0]);
}

#[test]
fn levels_come_from_the_longer_gradient_and_the_bias() {
    let level = |mipmap, bias| {
        let request = request(SampleKind::Implicit { bias: float_lane(bias) }, lanes(&[0.0, 0.0]));
        let gradients = [lanes(&[0.1, 0.0]), lanes(&[0.0, 0.5])];
        sample(Some(&mipmapped(mipmap)), ty(Dimension::D2), &request, gradients)[3]
    };
    assert_eq!(level(Filter::Linear, 0.25), float_lane(1.25));
    assert_eq!(level(Filter::Nearest, 0.5), float_lane(1.0));
    assert_eq!(level(Filter::Nearest, 0.6), float_lane(2.0));
    assert_eq!(level(Filter::Linear, 9.0), float_lane(2.0));
    assert_eq!(level(Filter::Linear, -9.0), float_lane(0.0));
}

#[test]
fn cube_faces_are_oriented_as_opengl_says() {
    let texture = numbered(&[[4, 4, 6]]);
    let texel = |to: [f32; 3]| colour(&texture, ty(Dimension::Cube), at_level(0.0, &to));
    assert_eq!(texel([2.0, 1.5, 0.5]), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(texel([-2.0, 1.5, 0.5]), [2.0, 0.0, 1.0, 0.0]);
    assert_eq!(texel([1.5, 2.0, 0.5]), [3.0, 2.0, 2.0, 0.0]);
    assert_eq!(texel([1.5, -2.0, 0.5]), [3.0, 1.0, 3.0, 0.0]);
    assert_eq!(texel([1.5, 0.5, 2.0]), [3.0, 1.0, 4.0, 0.0]);
    assert_eq!(texel([1.5, 0.5, -2.0]), [0.0, 1.0, 5.0, 0.0]);
}

#[test]
fn layers_are_rounded_and_clamped_and_rectangles_count_texels() {
    let array = SamplerType { array: true, ..ty(Dimension::D2) };
    let layer = |z| colour(&numbered(&[[2, 2, 3]]), array, at_level(0.0, &[0.0, 0.0, z]))[2];
    assert_eq!([-1.0, 0.6, 7.0].map(layer), [0.0, 1.0, 2.0]);
    let texel = colour(&numbered(&[[8, 8, 1]]), ty(Dimension::Rect), at_level(0.0, &[5.5, 2.1]));
    assert_eq!(texel, [5.0, 2.0, 0.0, 0.0]);
}

#[test]
fn comparisons_are_filtered_and_then_spread() {
    let texture = Texture {
        magnify: Filter::Linear,
        depth_mode: Some(DepthMode::Alpha),
        ..numbered(&[[2, 1, 1]])
    };
    let request = SampleRequest { reference: Some(float_lane(0.5)), ..at_level(0.0, &[0.375]) };
    assert_eq!(colour(&texture, ty(Dimension::D1), request), [0.0, 0.0, 0.0, 0.75]);
}

#[test]
fn fetches_and_sizes_are_poison_outside_the_texture() {
    let texture = mipmapped(Filter::Nearest);
    let ask = |kind, x| {
        let request = request(kind, [Some(x), Some(0), None, None]);
        sample(Some(&texture), ty(Dimension::D2), &request, NO_GRADIENTS)
    };
    assert_eq!(ask(SampleKind::Fetch { level: Some(1) }, 1), lanes(&[1.0, 0.0, 0.0, 1.0]));
    assert_eq!(ask(SampleKind::Fetch { level: Some(1) }, 2), POISON);
    assert_eq!(ask(SampleKind::Size { level: Some(1) }, 0)[..2], [Some(2), Some(2)]);
    assert_eq!(ask(SampleKind::Size { level: Some(3) }, 0), POISON);
}

#[test]
fn an_incomplete_texture_is_black_and_a_poison_coordinate_gives_poison() {
    let incomplete = Texture { mipmap: Some(Filter::Nearest), ..numbered(&[[4, 4, 1]]) };
    let texel = colour(&incomplete, ty(Dimension::D2), at_level(0.0, &[0.9, 0.9]));
    assert_eq!(texel, [0.0, 0.0, 0.0, 1.0]);
    let texture = numbered(&[[4, 4, 1]]);
    let no_second_lane = at_level(0.0, &[0.5]);
    assert_eq!(sample(Some(&texture), ty(Dimension::D2), &no_second_lane, NO_GRADIENTS), POISON);
}

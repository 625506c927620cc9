//! The values of built-in functions, computed at run time and folded as constants.

use super::{fragment, shade};

/// `expression` gives a vec4 from the vec4 `x`.
#[track_caller]
fn check(expression: &str, x: [f64; 4], expected: [f64; 4], tolerance: f64) {
    let list = x.map(|lane| format!("{lane:?}")).join(",");
    let computed = shade("", &format!("vec4 x = u; result = {expression};"), &format!("u={list}"));
    let constants = format!("const vec4 x = vec4({list}); const vec4 folded = {expression};");
    for found in [computed, shade(&constants, "result = folded;", "")] {
        let near = found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() <= tolerance);
        assert!(near && found.len() == 4, "{expression} of {x:?} is {found:?}, not {expected:?}");
    }
}

#[test]
fn transcendental_functions_are_close() {
    let (unit, wide) = ([-0.97, -0.3, 0.01, 0.72], [-7.5, -0.8, 0.2, 1.3]);
    let cases = [
        ("asin(x)", unit, unit.map(libm::asin)),
        ("acos(x)", unit, unit.map(libm::acos)),
        ("atanh(x)", unit, unit.map(libm::atanh)),
        ("tan(x)", unit, unit.map(libm::tan)),
        ("sinh(x)", unit, unit.map(libm::sinh)),
        ("cosh(x)", unit, unit.map(libm::cosh)),
        ("exp(x)", wide, wide.map(libm::exp)),
        ("atan(x)", wide, wide.map(libm::atan)),
        ("asinh(x)", wide, wide.map(libm::asinh)),
        ("tanh(x * 50.0)", wide, wide.map(|x| libm::tanh(x * 50.0))),
        ("acosh(x + 9.0)", wide, wide.map(|x| libm::acosh(x + 9.0))),
        ("log(abs(x))", wide, wide.map(|x| libm::log(x.abs()))),
        ("atan(x, vec4(-1.0))", wide, wide.map(|x| libm::atan2(x, -1.0))),
        ("atan(x, vec4(0.0))", wide, wide.map(|x| libm::atan2(x, 0.0))),
        ("atan(vec4(0.5), x)", wide, wide.map(|x| libm::atan2(0.5, x))),
    ];
    cases.into_iter().for_each(|(expression, x, expected)| check(expression, x, expected, 6e-5));
}

#[test]
fn constant_arguments_give_correctly_rounded_results() {
    let pi = f64::from(std::f32::consts::PI);
    let main = "result = vec4(4.0 * atan(1.0), acos(-1.0), 2.0 * asin(1.0), atan(0.0, -1.0));";
    assert_eq!(shade("", main, ""), [pi; 4]);
}

#[test]
fn common_and_geometric_functions() {
    let x = [3.0, -4.0, 0.5, 0.0];
    let cases = [
        ("clamp(x, -1.0, 1.0)", [1.0, -1.0, 0.5, 0.0]),
        ("clamp(x, 0.0, 1.0)", [1.0, 0.0, 0.5, 0.0]),
        ("vec4(clamp(ivec4(x), -2, 2))", [2.0, -2.0, 0.0, 0.0]),
        ("step(0.5, x)", [1.0, 0.0, 1.0, 0.0]),
        ("smoothstep(0.0, 2.0, x)", [1.0, 0.0, 0.15625, 0.0]),
        ("mod(x, 2.5)", [0.5, 1.0, 0.5, 0.0]),
        ("mix(x, vec4(9), lessThan(x, vec4(0.5)))", [3.0, 9.0, 0.5, 9.0]),
        ("vec4(normalize(x.xy), length(x.xy), distance(x.x, x.y))", [0.6, -0.8, 5.0, 7.0]),
        ("vec4(cross(x.xyz, vec3(1, 2, 3)), 0)", [-13.0, -8.5, 10.0, 0.0]),
        ("vec4(reflect(x.xy, vec2(0, 1)), faceforward(x.xy, x.xy, x.xy))", [3.0, 4.0, -3.0, 4.0]),
        (
            "vec4(refract(x.xy / 5.0, vec2(0, 1), 4.0 / 3.0), refract(x.xy / 5.0, vec2(0, 1), 2.0))",
            [0.8, -0.6, 0.0, 0.0],
        ),
        ("vec4(any(bvec4(x)), all(bvec4(x)), all(bvec3(x)), x == x.xyzz)", [1.0, 0.0, 1.0, 0.0]),
        (
            "vec4(unpackHalf2x16(packHalf2x16(x.xy)), unpackSnorm2x16(packSnorm2x16(x.yw)))",
            [3.0, -4.0, -1.0, 0.0],
        ),
        (
            "vec4(packUnorm4x8(x), floatBitsToInt(x.z) >> 23, uint(x.x) % 2u, int(x.y) / 3)",
            [8388863.0, 126.0, 1.0, -1.0],
        ),
    ];
    cases.into_iter().for_each(|(expression, expected)| check(expression, x, expected, 1e-5));
}

#[test]
fn matrix_functions() {
    let x = [1.0, 2.0, 3.0, 5.0];
    let big = "mat4(x, x.wxzy * x, x.zzyw, 2, 0, 1, -1)";
    for (size, matrix) in
        [(2, "mat2(x)".to_owned()), (3, format!("mat3({big})")), (4, big.to_owned())]
    {
        check(
            &format!("mat4(inverse({matrix}) * {matrix} * mat{size}(2.0)) * x - x"),
            x,
            [0, 1, 2, 3].map(|lane| if lane < size { x[lane] } else { 0.0 }),
            1e-3,
        );
    }
    let determinants = "vec4(determinant(mat2(x)), determinant(mat3(x, x.wzy, 0, 1)), determinant(mat4(mat2(x))), 0)";
    check(determinants, x, [-1.0, -23.0, -1.0, 0.0], 0.0);
    check("vec4(transpose(outerProduct(x.xy, x.yzw)))", x, [2.0, 3.0, 5.0, 4.0], 0.0);
    check("vec4(mat2(x) * x.xy, x.xy * mat2(x))", x, [7.0, 12.0, 5.0, 13.0], 0.0);
}

#[test]
fn texture_functions_exist_for_exactly_the_right_samplers() {
    let exists = |sampler: &str, call: &str| {
        fragment(&format!("#version 150\nuniform {sampler} s; void main() {{ {call}; }}")).compiled
    };
    assert!(exists(
        "sampler2D",
        "vec4 c = textureProjGradOffset(s, vec4(1), vec2(0), vec2(0), ivec2(7))"
    ));
    assert!(exists("sampler1DShadow", "float c = textureLod(s, vec3(0), 1.0)"));
    assert!(exists(
        "isampler2DMSArray",
        "ivec4 c = texelFetch(s, ivec3(0), 1); ivec3 size = textureSize(s)"
    ));
    assert!(exists("sampler2DRectShadow", "vec4 c = shadow2DRectProj(s, vec4(1))"));
    assert!(!exists("samplerCube", "textureOffset(s, vec3(0), ivec3(0))"));
    assert!(!exists("sampler2DArrayShadow", "texture(s, vec4(0), 1.0)"));
    assert!(!exists("sampler2DRect", "textureLod(s, vec2(0), 1.0)"));
    assert!(!exists("sampler2D", "textureOffset(s, vec2(0), ivec2(8))"));
}

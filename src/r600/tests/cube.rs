//! The level that explicit gradients select in a cube map.

use base::machine::sampler::{self, Filter, Image, NO_GRADIENTS, Texture};
use base::machine::{Environment, Group, State, Thread};

use super::{CHIPS, code, compile_plainly};

/// A direction, its gradient, and the level of a 64 x 64 cube map that llvmpipe 22.3.6 samples. The
/// level depends on the direction's length, so halving the gradients is not enough.
const LEVELS: [([f32; 3], [f32; 3], f32); 7] = [
    ([0.0, 0.0, 1.0], [0.25, 0.0, 0.0], 3.0),
    ([0.0, 0.0, 4.0], [0.25, 0.0, 0.0], 1.0),
    ([0.0, 0.0, 0.25], [0.25, 0.0, 0.0], 5.0),
    ([-2.0, 0.0, 0.0], [0.0, 0.0, 1.0], 4.0),
    ([0.0, 8.0, 0.0], [1.0, 0.0, 0.0], 2.0),
    ([0.0, 0.0, 1.0], [0.0, 0.0, 0.5], 0.0),
    ([1.0, 0.5, 0.0], [0.5, 0.0, 0.0], 3.0),
];

#[test]
fn gradients_select_the_level_that_llvmpipe_does() {
    let level = |it: u32| Image::from_colours([64 >> it, 64 >> it, 6], |_| [it as f32; 4]);
    let texture =
        Texture { mipmap: Some(Filter::Nearest), ..Texture::new((0..7).map(level).collect()) };
    let body = "uniform samplerCube s; uniform vec3 direction, gradient;
        void main() { colour = textureGrad(s, direction, gradient, vec3(0)); }";
    for target in CHIPS {
        let compilation = compile_plainly(target, body);
        let executor = code(&compilation).executor();
        let table = &executor.interface().uniforms;
        for (direction, gradient, expected) in LEVELS {
            let mut environment = Environment::new(table);
            for (uniform, values) in table.uniforms.iter().zip([direction, gradient]) {
                uniform
                    .indices()
                    .zip(values)
                    .for_each(|(index, it)| environment.set_scalar(0, index, it.to_bits()));
            }
            let mut group = Group { threads: vec![Thread::default()], ..Group::default() };
            let mut invocation = executor.start(&environment);
            invocation.restart(1);
            invocation.resume(&mut group).unwrap();
            let State::Sample { request, .. } = &group.threads[0].state else {
                panic!("no sample")
            };
            let texel =
                sampler::sample(Some(&texture), table.samplers[0].ty, request, NO_GRADIENTS);
            assert_eq!(texel[0], Some(expected.to_bits()), "{direction:?} {gradient:?}");
        }
    }
}

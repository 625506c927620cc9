#version 130
// Evergreen has a fifth slot, t, for
// logarithms and reciprocals. Select the
// pow, then switch the target to Cayman,
// where it takes most of a group.
uniform sampler2D scene;
uniform float exposure;
in vec2 uv;
out vec4 colour;

void main() {
    vec3 light = texture(scene, uv).rgb;
    light *= exposure;
    vec3 c = light / (1.0 + light);
    colour.rgb = pow(c, vec3(0.4545));
    colour.a = dot(c, vec3(0.3, 0.6, 0.1));
}

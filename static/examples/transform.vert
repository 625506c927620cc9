#version 100
// The geometry processor has no destination
// registers. A result can be read for two
// words and is then gone, unless a move
// carries it on. Select a dashed move to
// follow its value.
attribute vec3 position, normal;
uniform mat4 transform;
uniform vec3 light;
varying float shade;

void main() {
    gl_Position = transform * vec4(position, 1.0);
    vec3 n = normalize(normal);
    shade = max(dot(n, light), 0.0);
}

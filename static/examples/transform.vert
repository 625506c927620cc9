#version 100
// Here a result has no register. It can be
// read for two words and is then gone,
// unless a move carries it on. Select a
// dashed move to follow its value.
attribute vec4 position;
attribute vec3 normal;
uniform mat4 transform;
uniform vec3 light;
varying float shade;

void main() {
    gl_Position = transform * position;
    vec3 n = normalize(normal);
    shade = max(dot(n, light), 0.0);
}

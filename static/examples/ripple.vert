#version 100
// The chip has no sine, so it becomes a
// polynomial. A square root takes several
// slots over several words. The gutter
// shows what each line costs.
attribute vec2 ground;
uniform mat4 transform;
uniform float time;
varying float height;

void main() {
    float radius = length(ground);
    float wave = sin(radius * 8.0 - time);
    height = wave * exp2(-radius);
    vec4 point = vec4(ground, height, 1.0);
    gl_Position = transform * point;
}

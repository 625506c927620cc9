// Shows the fault gp-lost-negation. The sign of a factor should move to the product's reader.
uniform vec2 scale;
attribute vec2 corner;
varying vec2 uv;

void main() {
    uv = vec2(corner.x * scale.x, -corner.y * scale.y);
    gl_Position = vec4(corner, 0.0, 1.0);
}

// Shows the fault r600-lost-magnitude. The abs() should become a modifier of the multiply's operand.
precision mediump float;
uniform vec3 tint;
varying vec3 normal;

void main() {
    gl_FragColor = vec4(abs(normal) * tint, 1.0);
}

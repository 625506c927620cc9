// Shows the fault pp-lost-clamp. The clamp should become a modifier of the multiply.
precision mediump float;
uniform float exposure;
varying vec4 colour;

void main() {
    gl_FragColor = 1.0 - clamp(colour * exposure, 0.0, 1.0);
}

// Shows the fault swapped-operands. The two differences look alike, and are each other's negation.
precision mediump float;
uniform vec2 centre;
varying vec2 uv;

void main() {
    vec2 outwards = uv - centre;
    vec2 inwards = centre - uv;
    gl_FragColor = vec4(outwards, inwards);
}

// Shows the fault pp-inverted-discard. The comparison should move into the branch as it is.
precision mediump float;
uniform float threshold;
varying vec4 colour;

void main() {
    if (colour.a < threshold) discard;
    gl_FragColor = colour;
}

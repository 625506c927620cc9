// Shows the fault last-turn-lost. Squaring twice should give the fourth power.
precision mediump float;
varying vec4 colour;

void main() {
    vec4 power = colour;
    for (int turn = 0; turn < 2; turn++) {
        power *= power;
    }
    gl_FragColor = power;
}

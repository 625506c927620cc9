// Shows the fault last-turn-lost. Each turn of the loop adds one octave.
precision mediump float;
varying vec2 uv;

void main() {
    vec2 sum = vec2(0.0);
    for (int octave = 1; octave <= 3; octave++) {
        sum += uv / float(octave);
    }
    gl_FragColor = vec4(sum, 0.0, 1.0);
}

// Shows the fault r600-dropped-dependence. The counter must not step on until the turn has read it.
precision mediump float;
uniform float turns;
varying float start;

void main() {
    float x = start;
    for (float i = 1.0; i < turns; i++) {
        x = fract(x * x + start) * i;
    }
    gl_FragColor = vec4(x);
}

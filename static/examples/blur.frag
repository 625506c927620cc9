#version 100
// Choose the unrolling pass in the rail to
// see the loop go, then switch it off.
precision mediump float;
uniform sampler2D image;
uniform vec2 stride;
varying vec2 uv;

float weight(float x) {
    return 0.4 * exp(-0.5 * x * x);
}

void main() {
    vec4 sum = vec4(0.0);
    for (int i = -2; i <= 2; i++) {
        vec2 at = uv + stride * float(i);
        vec4 texel = texture2D(image, at);
        sum += texel * weight(float(i));
    }
    gl_FragColor = sum;
}

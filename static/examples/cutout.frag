#version 100
// A short branch becomes a select. See in
// the rail what becomes of the others.
precision mediump float;
uniform sampler2D leaves, frost;
uniform float cutoff, cold;
varying vec2 uv;

void main() {
    vec4 colour = texture2D(leaves, uv);
    if (colour.a < cutoff)
        discard;
    if (!gl_FrontFacing)
        colour.rgb *= 0.6;
    if (cold > 0.0) {
        vec4 ice = texture2D(frost, uv);
        colour = mix(colour, ice, cold);
    }
    gl_FragColor = colour;
}

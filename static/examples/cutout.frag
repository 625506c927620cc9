#version 100
// A short branch becomes a select. One that
// discards or samples stays a branch.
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
        vec4 ice = texture2D(frost, uv * 4.0);
        colour = mix(colour, ice, cold);
    }
    gl_FragColor = colour;
}

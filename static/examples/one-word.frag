#version 100
// The fragment processor's units form a
// chain: each can use what those before it
// made in the same word. Follow the arrows
// in the schedule.
precision mediump float;
uniform sampler2D image;
uniform vec4 tint;
varying vec2 uv;

void main() {
    vec4 texel = texture2D(image, uv);
    vec4 tinted = texel * tint;
    gl_FragColor = tinted + 0.125;
}

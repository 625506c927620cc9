#version 100
precision mediump float;
uniform sampler2D image;
uniform vec4 fog;
varying vec2 uv;
varying float clarity;

void main() {
    vec4 texel = texture2D(image, uv);
    gl_FragColor = mix(fog, texel, clarity);
}

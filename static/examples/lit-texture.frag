#version 100
precision mediump float;
uniform sampler2D image;
uniform vec3 light, axis;
varying vec3 normal;
varying vec2 uv;

void main() {
    vec3 n = normalize(normal);
    float lit = max(dot(n, light), 0.0);
    float peak = max(dot(n, axis), 0.0);
    float glint = pow(peak, 32.0);
    vec4 base = texture2D(image, uv);
    base.rgb *= 0.2 + 0.8 * lit;
    gl_FragColor = base + glint;
}

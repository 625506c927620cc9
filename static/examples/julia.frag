// WebGL 1, so it needs no #version. Every
// round of the loop doubles what was rounded.
precision highp float;
uniform vec2 resolution;
uniform float time;

void main() {
    vec2 z = 2.0 * gl_FragCoord.xy - resolution;
    z *= 1.35 / resolution.y;
    vec2 c = vec2(-0.79, 0.1 + 0.03 * time);
    float glow = 0.0;
    for (int i = 0; i < 40; i++) {
        z = vec2(z.x * z.x - z.y * z.y,
                 2.0 * z.x * z.y) + c;
        float far = dot(z, z);
        if (far > 36.0) break;
        glow += exp(-0.5 * far);
    }
    float t = sqrt(glow / 30.0);
    vec3 dye = cos(6.5 * t + vec3(1.2, 0.2, 5.0));
    dye = min(1.6 * t, 1.0) * (0.55 + 0.45 * dye);
    gl_FragColor = vec4(dye, 1.0);
}

// WebGL 1. Each tile holds two arcs, turned
// one way or the other, and they join up.
precision mediump float;
uniform vec2 resolution;
uniform float width;

void main() {
    vec2 p = 8.0 * gl_FragCoord.xy / resolution.y;
    vec2 tile = floor(p), q = fract(p) - 0.5;
    float turn = tile.x * (tile.y + 3.0) + tile.y * tile.y;
    if (fract((turn + 0.5) / 7.0) < 0.45) q.x = -q.x;
    q -= q.x + q.y > 0.0 ? 0.5 : -0.5;
    float off = abs(length(q) - 0.5) / (0.4 * width);
    float tube = sqrt(max(1.0 - off * off, 0.0));
    vec3 dye = 0.6 + 0.4 * cos(
        0.3 * (p.x + p.y) + vec3(3.4, 1.9, 0.6));
    vec3 shadow = vec3(0.09, 0.1, 0.16) * min(0.6 * off, 1.0);
    gl_FragColor = vec4(mix(shadow, dye, tube), 1.0);
}

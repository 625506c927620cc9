// Each pixel looks for its two nearest seeds.
// Nine rounds unroll into straight code.
void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = 5.0 * pixel / iResolution.y;
    float first = 9.0, second = 9.0, hue = 0.0;
    for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++) {
        vec2 cell = floor(p) + vec2(x, y);
        vec2 phase = mat2(2.1, 3.7, 4.9, 1.3) * cell;
        vec2 seed = 0.5 + 0.35 * sin(phase + iTime);
        float far = distance(cell + seed, p);
        second = min(second, max(first, far));
        hue = far < first ? phase.x : hue;
        first = min(first, far);
    }
    vec3 pane = 0.6 + 0.4 * cos(hue + vec3(0, 1.6, 3.4));
    float lead = smoothstep(0.02, 0.09, second - first);
    colour.rgb = pane * (1.1 - 0.6 * first) * lead;
}

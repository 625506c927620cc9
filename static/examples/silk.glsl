// Each round bends the plane by a sine of
// itself. Drag iTime to see it flow.
void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = 2.4 * pixel / iResolution.y;
    for (float i = 1.0; i < 5.0; i++) {
        float phase = 0.4 * iTime + 1.3 * i;
        p += 0.55 / i * sin(i * p.yx + phase);
    }
    float fold = 1.4 * p.x + p.y;
    vec3 dye = 0.5 + 0.42 * cos(
        fold + vec3(0.2, 1.3, 2.1));
    float sheen = 0.5 + 0.5 * sin(3.0 * fold);
    colour.rgb = dye + 0.25 * pow(sheen, 8.0);
}

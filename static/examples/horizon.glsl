// The grid's lines are kept a pixel wide by
// derivatives, so pixels run four at a time.
void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = pixel - vec2(0.5, 0.42) * iResolution.xy;
    p /= iResolution.y;
    float depth = 1.0 / (abs(p.y) + 0.06);
    vec2 ground = vec2(1.6 * p.x * depth, depth + iTime);
    vec2 gap = abs(fract(ground) - 0.5) / fwidth(ground);
    float line = max(1.0 - min(gap.x, gap.y), 0.0);
    vec3 land = vec3(0.07, 0.02, 0.16)
        + vec3(0.2, 0.9, 1.0) * line * min(-5.0 * p.y, 1.0);

    float disc = length(p - vec2(0.0, 0.2));
    float slats = sin(110.0 * p.y) + 9.0 * p.y - 0.9;
    float sun = (1.0 - smoothstep(0.265, 0.272, disc))
        * smoothstep(-0.3, 0.3, slats);
    vec3 sky = mix(vec3(0.1, 0.03, 0.25),
        vec3(1.0, 0.25 + 1.5 * p.y, 0.4), sun);
    colour.rgb = (p.y < 0.0 ? land : sky)
        + vec3(0.7, 0.1, 0.45) * exp(-9.0 * abs(p.y));
}

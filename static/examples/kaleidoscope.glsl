// Folds the plane into a wedge of iChannel0.
// Drop an image of your own on the page.
void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = pixel - 0.5 * iResolution.xy;
    p /= iResolution.y;
    float wedge = 6.2832 / 8.0;
    float angle = mod(atan(p.y, p.x), wedge);
    angle = abs(angle - 0.5 * wedge) + 0.55 * iTime;
    float r = length(p);
    vec2 uv = r * vec2(cos(angle), sin(angle));
    uv = abs(fract(0.9 * uv + vec2(0.2, 0.1)) * 2.0 - 1.0);
    colour = texture(iChannel0, 0.02 + 0.96 * uv);
    colour.rgb *= 1.15 - 0.5 * r * r;
}

// A sphere needs no marching: its depth is a
// square root. The ring is an ellipse.
void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = 2.0 * pixel - iResolution.xy;
    p = mat2(0.95, -0.3, 0.3, 0.95) * p;
    p *= 1.55 / iResolution.y;
    float r = length(p);
    vec3 n = vec3(p, sqrt(max(1.0 - r * r, 0.0)));
    float latitude = n.y + 0.25 * n.z
        + 0.02 * sin(6.0 * n.x + iTime);
    float band = sin(14.0 * latitude)
        + 0.5 * sin(31.0 * latitude);
    vec3 gas = vec3(0.9, 0.68, 0.45)
        + band * vec3(0.06, 0.09, 0.1);
    gas *= smoothstep(-0.25, 0.9,
        dot(n, vec3(-0.7, 0.35, 0.6)));
    float globe = 1.0 - smoothstep(0.98, 1.0, r);
    vec3 space = vec3(0.03, 0.04, 0.11) * (2.0 - 0.4 * r);

    float orbit = length(p * vec2(1.0, 4.0));
    float ring = (1.0 - smoothstep(0.4, 0.46, abs(orbit - 1.8)))
        * (0.7 + 0.2 * sin(26.0 * orbit));
    ring *= p.y > 0.0 ? 1.0 - globe : 1.0;
    colour.rgb = mix(mix(space, gas, globe),
        vec3(0.85, 0.78, 0.66), ring);
}

// Three drops on water. Square roots and
// sines keep Evergreen's t slot busy.
void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = pixel / iResolution.y;
    vec2 slope = vec2(0.0);
    for (float i = 0.0; i < 3.0; i++) {
        vec2 ray = p - vec2(0.35 + 0.52 * i,
                            0.5 - 0.2 * cos(3.0 * i));
        float r = length(ray) + 0.02;
        slope += ray / r * exp(-2.6 * r)
            * cos(42.0 * r - 4.0 * iTime);
    }
    float facing = dot(slope, vec2(-0.35, 0.45));
    vec3 deep = vec3(0.02, 0.3, 0.45 + 0.15 * p.y);
    colour.rgb = deep + facing * vec3(0.3, 0.6, 0.55)
        + smoothstep(0.25, 0.6, facing) * 0.6;
}

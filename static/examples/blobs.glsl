// A ray marcher. Its loop ends at run time,
// so the longest path counts one round of it.
float melt(float a, float b) {
    float h = max(0.5 - abs(a - b), 0.0);
    return min(a, b) - 0.5 * h * h;
}

float scene(vec3 p) {
    vec3 orbit = vec3(1.05 * cos(iTime + 0.6),
                      0.45 * sin(iTime), 0.1);
    float a = length(p) - 0.7;
    float b = length(p - orbit) - 0.42;
    float c = length(p + orbit) - 0.3;
    return melt(melt(a, b), c);
}

void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = pixel - 0.5 * iResolution.xy;
    p /= iResolution.y;
    vec3 ray = normalize(vec3(p, -1.4));
    vec3 at = vec3(0, 0, 3) + 2.0 * ray;
    colour.rgb = vec3(0.1, 0.11, 0.2) * (1.2 - p.y);
    for (int i = 0; i < 32 && at.z > -1.0; i++) {
        float gap = scene(at);
        if (gap < 0.004) {
            vec2 e = vec2(0.03, 0.0);
            vec3 n = normalize(vec3(
                scene(at + e.xyy), scene(at + e.yxy),
                scene(at + e.yyx)) - gap);
            float lit = max(dot(n, vec3(-0.4, 0.6, 0.69)), 0.0);
            float rim = 1.0 - n.z;
            colour.rgb = vec3(0.95, 0.35, 0.3) * (0.2 + 0.8 * lit)
                + vec3(0.2, 0.5, 1.0) * rim * rim
                + 0.5 * pow(lit, 40.0);
            break;
        }
        at += gap * ray;
    }
}

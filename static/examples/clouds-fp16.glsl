// The same clouds from a hash that fp16 can
// do: all its numbers are whole and below
// 2048, so nothing is ever rounded.
float wrap(float x) {
    return x - 32.0 * floor(x / 32.0);
}

float stir(float x) {
    x = wrap(x);
    return wrap(x * (2.0 * x + 3.0) + 7.0);
}

float hash(vec2 cell) {
    float row = stir(5.0 * cell.y);
    float a = stir(cell.x + row);
    return stir(floor(a / 4.0) + a + row) / 31.0;
}

float noise(vec2 p) {
    vec2 cell = floor(p), step = vec2(0, 1);
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    float low = mix(hash(cell),
                    hash(cell + step.yx), t.x);
    float high = mix(hash(cell + step),
                     hash(cell + 1.0), t.x);
    return mix(low, high, t.y);
}

void mainImage(out vec4 colour, vec2 pixel) {
    vec2 p = pixel / iResolution.y;
    vec2 q = p * vec2(2.5, 4.0) + 0.2 * iTime;
    float cloud = 0.0, weight = 0.5;
    for (int i = 0; i < 4; i++) {
        cloud += weight * noise(q);
        q = 2.0 * q + 1.7;
        weight *= 0.5;
    }
    vec3 sky = mix(vec3(0.55, 0.75, 0.95),
                   vec3(0.12, 0.35, 0.8), p.y);
    cloud = smoothstep(0.35, 0.75, cloud);
    colour.rgb = mix(sky, vec3(1.0), cloud);
}

#version 130
// True integers. Constants ride along with
// their group as literals, and on Cayman a
// 32-bit multiply takes all four slots.
uniform uint seed;
out vec4 colour;

uint scramble(uint x) {
    x ^= x >> 15u;
    x *= 0x9e3779b1u;
    return x ^ (x >> 13u);
}

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    uint row = scramble(pixel.y + seed);
    uint bits = scramble(pixel.x + row);
    uvec4 shifts = uvec4(0, 8, 16, 24);
    uvec4 bytes = uvec4(bits) >> shifts;
    colour = vec4(bytes & 255u) / 255.0;
}

#version 100
// The median of nine texels needs many of
// them at once, and the chip has six
// registers. Watch the Registers pane, and
// lower the limit under Options.
precision mediump float;
uniform sampler2D image;
uniform vec2 texel;
varying vec2 uv;

vec4 tap(int x, int y) {
    vec2 offset = texel * vec2(x, y);
    return texture2D(image, uv + offset);
}

void order(inout vec4 a, inout vec4 b) {
    vec4 least = min(a, b);
    b = max(a, b);
    a = least;
}

void sort(inout vec4 a, inout vec4 b,
          inout vec4 c) {
    order(a, b);
    order(b, c);
    order(a, b);
}

void main() {
    vec4 a = tap(-1, -1), b = tap(0, -1),
         c = tap(1, -1), d = tap(-1, 0),
         e = tap(0, 0), f = tap(1, 0),
         g = tap(-1, 1), h = tap(0, 1),
         i = tap(1, 1);
    sort(a, b, c);
    sort(d, e, f);
    sort(g, h, i);
    sort(a, d, g);
    sort(b, e, h);
    sort(c, f, i);
    sort(g, e, c);
    gl_FragColor = e;
}

#version 130
// Mesa 25.0.7 moves the store of 1.0
// above the array's initialiser.
uniform vec4 paint;
uniform int entry;

void main() {
    vec4 c = floor(paint * 8.0) / 8.0;
    vec4 palette[4] =
        vec4[4](c, c, c, c);
    palette[1].r = 1.0;
    gl_FragColor = palette[entry & 3];
}

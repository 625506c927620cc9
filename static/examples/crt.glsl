// One libretro file holds both stages. Its
// parameters are the first controls.
#pragma parameter CURVE "Curvature" 0.12 0.0 0.4 0.01
#pragma parameter LINES "Scanline depth" 0.45 0.0 1.0 0.05
#pragma parameter GAIN "Brightness" 1.3 0.5 2.0 0.05

#if defined(VERTEX)
attribute vec4 VertexCoord, TexCoord;
uniform mat4 MVPMatrix;
varying vec2 centred;

void main() {
    gl_Position = MVPMatrix * VertexCoord;
    centred = 2.0 * TexCoord.xy - 1.0;
}

#elif defined(FRAGMENT)
precision mediump float;
uniform sampler2D Texture;
uniform vec2 TextureSize;
uniform float CURVE, LINES, GAIN;
varying vec2 centred;

void main() {
    vec2 square = centred * centred;
    vec2 bent = centred * (1.0 + CURVE * square.yx);
    vec2 uv = 0.5 * bent + 0.5;
    vec3 c = texture2D(Texture, uv).rgb;
    float row = fract(uv.y * TextureSize.y);
    c *= GAIN - LINES * GAIN * abs(2.0 * row - 1.0);
    vec2 edge = clamp(40.0 * (1.0 - abs(bent)), 0.0, 1.0);
    gl_FragColor = vec4(c * edge.x * edge.y, 1.0);
}
#endif

// Small shaders whose operations can be told apart in every pane, whatever the schedule.

export const TWO_JOBS = `#version 100
precision mediump float;
uniform sampler2D image;
varying vec4 a, b;
void main() {
    vec4 floored = floor(a);
    vec4 texel = texture2D(image, b.xy);
    gl_FragColor = max(floored, texel) * fract(b) + floored;
}
`;

export const OTHER = `#version 100
precision mediump float;
varying vec4 a, b, c;
void main() {
    gl_FragColor = min(a * b, c) * sqrt(c.x); // edited
}
`;

/** More rows than any pane has room for, with `floor` at the very end. */
export const LONG = `#version 100
precision mediump float;
uniform vec4 k;
varying vec4 v;
void main() {
    vec4 x = v;
${"    x = fract(x * x.yzwx + k);\n".repeat(300)}    gl_FragColor = floor(x * 8.0);
}
`;

export const LOOP = `#version 100
precision mediump float;
uniform float limit;
varying vec4 a;
void main() {
    vec4 x = floor(a);
    for (float i = 0.0; i < limit; i += 1.0) {
        x = fract(x * x.yzwx);
    }
    gl_FragColor = sqrt(x.x) - x;
}
`;

precision mediump float;
uniform sampler2D image;
uniform vec3 light, halfway;
varying vec3 normal;
varying vec2 uv;

void main() {
    vec3 n = normalize(normal);
    float lit = max(dot(n, light), 0.0);
    float glint = max(dot(n, halfway), 0.0);
    glint = pow(glint, 32.0);
    vec4 base = texture2D(image, uv);
    vec3 rgb = base.rgb * (0.2 + 0.8 * lit);
    gl_FragColor = vec4(rgb + glint, base.a);
}

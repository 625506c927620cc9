#version 130
// Three lights for each vertex: plenty of
// independent work to fill the slots. Try
// the other heuristics under Options.
uniform mat4 transform;
uniform vec3 places[3], colours[3];
in vec3 point, normal;
out vec3 glow;

void main() {
    glow = vec3(0.05);
    for (int i = 0; i < 3; i++) {
        vec3 ray = places[i] - point;
        float lit = dot(normal, ray);
        lit /= dot(ray, ray);
        glow += colours[i] * max(lit, 0.0);
    }
    vec4 position = vec4(point, 1.0);
    gl_Position = transform * position;
}

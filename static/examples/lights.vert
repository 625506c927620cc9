#version 130
// Three point lights for each vertex: plenty
// of independent work to fill the slots with.
// Try the scheduler's other heuristics under
// Options.
uniform mat4 transform;
uniform vec3 places[3], colours[3];
in vec3 position, normal;
out vec3 glow;

void main() {
    glow = vec3(0.05);
    for (int i = 0; i < 3; i++) {
        vec3 ray = places[i] - position;
        float fade = inversesqrt(dot(ray, ray));
        float facing = dot(normal, ray) * fade;
        glow += colours[i] * max(facing, 0.0) * fade;
    }
    gl_Position = transform * vec4(position, 1.0);
}

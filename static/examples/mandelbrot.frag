#version 130
// A loop that ends at run time. The bands
// in the schedule are the control-flow
// program, which runs the ALU clauses.
uniform int limit;
in vec2 c;
out vec4 colour;

void main() {
    vec2 z = c;
    int steps = 0;
    while (steps < limit) {
        vec2 square = z * z;
        if (square.x + square.y > 4.0)
            break;
        z = vec2(square.x - square.y,
                 2.0 * z.x * z.y) + c;
        steps++;
    }
    float t = float(steps) / float(limit);
    colour = vec4(t, t * t, 0.2, 1.0);
}

#version 130
// An array that is indexed at run time
// stays in registers, reached through the
// address register.
uniform vec4 dark, bright;
in float level;
out vec4 colour;

void main() {
    vec4 ramp[4];
    ramp[0] = dark * dark;
    ramp[1] = dark;
    ramp[2] = bright;
    ramp[3] = sqrt(bright);
    float at = clamp(level, 0.0, 2.99);
    int i = int(at);
    float t = fract(at);
    colour = mix(ramp[i], ramp[i + 1], t);
}

#version 130
// Mesa 25.0.7 gets stuck on an address
// load, and drops the rest of the loop.
uniform ivec4 control;

void main() {
    int level = control.x;
    int history[4] = int[4](10, 20, 30, 40);
    for (int turn = 0; turn < (control.y & 7); turn++) {
        history[control.z & 3] = control.w - level;
        level = history[turn & 3] + turn;
    }
    gl_FragColor = vec4(float(level & 63) / 64.0);
}

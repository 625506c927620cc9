#version 100
// Four bones for each vertex, found at run
// time through the address registers. The
// program must fit in 512 words.
attribute vec4 rest, joints, weights;
uniform vec4 bones[192];
uniform mat4 transform;

vec3 pose(float joint) {
    int row = int(joint) * 3;
    return vec3(dot(bones[row], rest),
                dot(bones[row + 1], rest),
                dot(bones[row + 2], rest));
}

void main() {
    vec3 p = pose(joints.x) * weights.x;
    p += pose(joints.y) * weights.y;
    p += pose(joints.z) * weights.z;
    p += pose(joints.w) * weights.w;
    gl_Position = transform * vec4(p, 1.0);
}

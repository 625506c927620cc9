#version 100
// Four bones for each vertex, found at run
// time through the address registers. The
// program must fit in 512 words.
attribute vec4 position, joints, weights;
uniform vec4 bones[192];
uniform mat4 transform;

vec3 pose(float joint) {
    int row = int(joint) * 3;
    return vec3(dot(bones[row], position),
                dot(bones[row + 1], position),
                dot(bones[row + 2], position));
}

void main() {
    vec3 point = pose(joints.x) * weights.x;
    point += pose(joints.y) * weights.y;
    point += pose(joints.z) * weights.z;
    point += pose(joints.w) * weights.w;
    gl_Position = transform * vec4(point, 1.0);
}

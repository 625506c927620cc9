attribute vec4 position;
attribute vec3 vertexNormal;
attribute vec2 vertexUv;
uniform mat4 transform;
varying vec3 normal;
varying vec2 uv;

void main() {
    normal = vertexNormal;
    uv = vertexUv;
    gl_Position = transform * position;
}

#version 100
// Linking sees both stages. The fragment
// stage never reads the normal, so its code
// goes, and the rest share one varying.
attribute vec4 position;
attribute vec3 vertexNormal;
attribute vec2 vertexUv;
uniform mat4 transform;
uniform float haze;
varying vec3 normal;
varying vec2 uv;
varying float clarity;

void main() {
    normal = normalize(vertexNormal);
    uv = vertexUv;
    gl_Position = transform * position;
    clarity = exp2(-haze * gl_Position.w);
}

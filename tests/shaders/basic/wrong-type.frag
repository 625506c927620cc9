// [config]
// expect_result: fail
// glsl_version: 1.10
// [end config]

void main() { gl_FragColor = vec3(1.0); }

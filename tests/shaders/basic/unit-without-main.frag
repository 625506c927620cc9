// [config]
// expect_result: pass
// glsl_version: 1.10
// [end config]

float twice(float x) { return 2.0 * x; }

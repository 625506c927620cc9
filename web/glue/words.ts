// GLSL's keywords and type names, for the syntax colours. Those must work before the compiler has
// been downloaded, so this is a copy. A test in src/service/editor holds it to the compiler's table.

export const KEYWORDS = `
  attribute break case centroid const continue default discard do else false flat for highp if in
  inout invariant layout lowp mediump noperspective out patch precise precision return smooth
  struct switch true uniform varying while`;

export const TYPES = `
  void bool int uint float vec2 vec3 vec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 bvec2 bvec3 bvec4
  mat2 mat2x2 mat2x3 mat2x4 mat3 mat3x2 mat3x3 mat3x4 mat4 mat4x2 mat4x3 mat4x4 sampler1D
  sampler2D sampler3D samplerCube sampler2DRect samplerBuffer sampler2DMS sampler1DArray
  sampler2DArray sampler2DMSArray isampler1D isampler2D isampler3D isamplerCube isampler2DRect
  isamplerBuffer isampler2DMS isampler1DArray isampler2DArray isampler2DMSArray usampler1D
  usampler2D usampler3D usamplerCube usampler2DRect usamplerBuffer usampler2DMS usampler1DArray
  usampler2DArray usampler2DMSArray sampler1DShadow sampler2DShadow samplerCubeShadow
  sampler2DRectShadow sampler1DArrayShadow sampler2DArrayShadow samplerCubeArray
  isamplerCubeArray usamplerCubeArray samplerCubeArrayShadow`;

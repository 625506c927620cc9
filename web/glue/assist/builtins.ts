// GLSL's own names, as the editor offers them. e2e/browser/editor.spec.ts compiles a use of each.

export interface Builtin {
  name: string;
  /** For a function, each overload. For a variable, its type. */
  forms: string[];
  help: string;
  /** The first desktop version that has it. GLSL ES 1.00 has only those below 130. */
  since: number;
  /** The stages that have it, if not all do. */
  stages?: string[];
}

/** What the letters in a signature stand for. */
export const GENERIC_TYPES: Record<string, string> = {
  T: "float or any vec",
  I: "int or any ivec",
  U: "uint or any uvec",
  B: "bool or any bvec",
};

// Each line is: names | result(parameters), for each overload | help.
const FUNCTIONS_110 = `
radians | T(T degrees) | Converts degrees to radians.
degrees | T(T radians) | Converts radians to degrees.
sin cos tan | T(T angle) | The angle is in radians.
asin acos | T(T x) | The angle, for x in -1..1.
atan | T(T y, T x); T(T y_over_x) | The angle of the point (x, y), or of a slope.
pow | T(T x, T y) | x to the power y. Undefined for x below 0.
exp | T(T x) | e to the power x.
exp2 | T(T x) | 2 to the power x.
log | T(T x) | The natural logarithm.
log2 | T(T x) | The logarithm to base 2.
sqrt | T(T x) | The square root.
inversesqrt | T(T x) | 1 / sqrt(x).
abs | T(T x) | The magnitude.
sign | T(T x) | -1, 0 or 1.
floor | T(T x) | Rounds down.
ceil | T(T x) | Rounds up.
fract | T(T x) | x - floor(x).
mod | T(T x, T y); T(T x, float y) | x - y * floor(x / y).
min | T(T x, T y); T(T x, float y) | The smaller.
max | T(T x, T y); T(T x, float y) | The larger.
clamp | T(T x, T low, T high); T(T x, float low, float high) | min(max(x, low), high).
mix | T(T x, T y, T a); T(T x, T y, float a) | x * (1 - a) + y * a.
step | T(T edge, T x); T(float edge, T x) | 0 if x is below the edge, and otherwise 1.
smoothstep | T(T low, T high, T x); T(float low, float high, T x) | A smooth rise from 0 to 1.
length | float(T x) | The length of a vector.
distance | float(T a, T b) | length(a - b).
dot | float(T x, T y) | The sum of the lanes' products.
cross | vec3(vec3 x, vec3 y) | The cross product.
normalize | T(T x) | The same direction, at length 1.
faceforward | T(T n, T incident, T reference) | n if dot(reference, incident) is below 0, and otherwise -n.
reflect | T(T incident, T normal) | The reflected direction. The normal must have length 1.
refract | T(T incident, T normal, float eta) | The refracted direction, for the ratio of indices eta.
matrixCompMult | mat(mat x, mat y) | Multiplies entry by entry.
lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual | bvec(vec x, vec y) | Compares lane by lane.
any | bool(bvec x) | Whether any lane is true.
all | bool(bvec x) | Whether every lane is true.
not | bvec(bvec x) | Negates each lane.
texture2D | vec4(sampler2D image, vec2 coordinate); vec4(sampler2D image, vec2 coordinate, float bias) | A filtered sample.
texture2DProj | vec4(sampler2D image, vec3 coordinate); vec4(sampler2D image, vec4 coordinate) | A sample, at the coordinate divided by its last lane.
texture2DLod | vec4(sampler2D image, vec2 coordinate, float level) | A sample at a given level of detail.
textureCube | vec4(samplerCube image, vec3 direction); vec4(samplerCube image, vec3 direction, float bias) | A filtered sample of a cube map.
textureCubeLod | vec4(samplerCube image, vec3 direction, float level) | A sample of a cube map at a given level of detail.`;

const FRAGMENT_FUNCTIONS = `
dFdx dFdy | T(T x) | The change in x from one pixel to the next.
fwidth | T(T x) | abs(dFdx(x)) + abs(dFdy(x)).`;

const FUNCTIONS_120 = `
outerProduct | mat(vec column, vec row) | The matrix of the lanes' products.
transpose | mat(mat m) | Swaps rows and columns.`;

const FUNCTIONS_130 = `
sinh cosh tanh asinh acosh atanh | T(T x) | A hyperbolic function, or its inverse.
trunc | T(T x) | Rounds towards 0.
round roundEven | T(T x) | Rounds to the nearest, and a half to the even one.
modf | T(T x, out T whole) | The fraction of x, with its whole part apart.
isnan isinf | B(T x) | Whether x is not a number, or is infinite.
floatBitsToInt | I(T x) | The same bits, as an int.
floatBitsToUint | U(T x) | The same bits, as a uint.
intBitsToFloat | T(I x) | The same bits, as a float.
uintBitsToFloat | T(U x) | The same bits, as a float.
packUnorm2x16 packSnorm2x16 packHalf2x16 | uint(vec2 v) | Packs two numbers into 16 bits each.
unpackUnorm2x16 unpackSnorm2x16 unpackHalf2x16 | vec2(uint bits) | Unpacks two numbers of 16 bits each.
packUnorm4x8 packSnorm4x8 | uint(vec4 v) | Packs four numbers into a byte each.
unpackUnorm4x8 unpackSnorm4x8 | vec4(uint bits) | Unpacks four numbers of a byte each.
determinant | float(mat m) | The determinant of a square matrix.
inverse | mat(mat m) | The inverse of a square matrix.
fma | T(T a, T b, T c) | a * b + c.
texture | vec4(sampler2D image, vec2 coordinate); vec4(sampler2D image, vec2 coordinate, float bias) | A filtered sample. Other samplers take longer or shorter coordinates.
textureProj | vec4(sampler2D image, vec3 coordinate); vec4(sampler2D image, vec4 coordinate) | A sample, at the coordinate divided by its last lane.
textureLod | vec4(sampler2D image, vec2 coordinate, float level) | A sample at a given level of detail.
textureGrad | vec4(sampler2D image, vec2 coordinate, vec2 dx, vec2 dy) | A sample whose level follows from the given gradients.
textureOffset | vec4(sampler2D image, vec2 coordinate, ivec2 offset) | A sample, a constant number of texels away.
textureLodOffset | vec4(sampler2D image, vec2 coordinate, float level, ivec2 offset) | A sample at a given level, a constant number of texels away.
texelFetch | vec4(sampler2D image, ivec2 texel, int level) | One texel, unfiltered.
textureSize | ivec2(sampler2D image, int level) | The size of a level, in texels.`;

const GEOMETRY_FUNCTIONS = `
EmitVertex | void() | Adds the outputs to the strip as a vertex.
EndPrimitive | void() | Ends the strip.`;

// Each line is: name | type | stages | help.
const VARIABLES = `
gl_Position | vec4 | vs tes gs | The vertex's position in clip space.
gl_PointSize | float | vs tes gs | The width of a point, in pixels.
gl_VertexID | int | vs | The number of the vertex.
gl_InstanceID | int | vs | The number of the instance.
gl_FragCoord | vec4 | fs | The pixel's centre, its depth, and 1 / w.
gl_FrontFacing | bool | fs | Whether the triangle faces the viewer.
gl_PointCoord | vec2 | fs | The place within a point, from 0 to 1.
gl_FragColor | vec4 | fs | The colour to write.
gl_FragData | vec4[] | fs | The colour for each render target.
gl_FragDepth | float | fs | The depth to write.
gl_PrimitiveID | int | tcs tes gs fs | The number of the primitive.
gl_InvocationID | int | tcs gs | The number of this invocation.
gl_in | gl_PerVertex[] | tcs tes gs | The vertices that come in.
gl_out | gl_PerVertex[] | tcs | The vertices of the patch that goes out.
gl_TessLevelOuter | float[] | tcs tes | The pieces that each edge is cut into.
gl_TessLevelInner | float[] | tcs tes | The pieces that the inside is cut into.
gl_TessCoord | vec3 | tes | The vertex's place within the patch.`;

const rows = (table: string) =>
  table
    .trim()
    .split("\n")
    .map((line) => line.split(" | "));

function functions(table: string, since: number, stages?: string[]): Builtin[] {
  return rows(table).flatMap(([names = "", overloads = "", help = ""]) =>
    names.split(" ").map((name) => {
      const forms = overloads.split("; ").map((form) => form.replace("(", ` ${name}(`));
      return { name, forms, help, since, stages };
    }),
  );
}

export const FUNCTIONS: Builtin[] = [
  ...functions(FUNCTIONS_110, 110),
  ...functions(FRAGMENT_FUNCTIONS, 110, ["fs"]),
  ...functions(FUNCTIONS_120, 120),
  ...functions(FUNCTIONS_130, 130),
  ...functions(GEOMETRY_FUNCTIONS, 150, ["gs"]),
  ...functions("barrier | void() | Waits for the patch's other invocations.", 150, ["tcs"]),
];

export const BUILTIN_VARIABLES: Builtin[] = rows(VARIABLES).map(
  ([name = "", type = "", stages = "", help = ""]) => ({
    name,
    forms: [type],
    help,
    since: type === "int" ? 130 : 110,
    stages: stages.split(" "),
  }),
);

export const TYPES = (
  "void bool int uint float vec2 vec3 vec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 bvec2 bvec3 bvec4 " +
  "mat2 mat3 mat4 sampler2D sampler3D samplerCube sampler2DShadow sampler2DArray"
).split(" ");

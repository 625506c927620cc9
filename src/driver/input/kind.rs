//! The kinds of text that the compiler takes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Glsl,
    WebGl,
    Shadertoy,
    Libretro,
    ShaderTest,
    Nir,
    Sfn,
    TintIr,
    Log,
    Hex,
}

/// Each kind, its name on the command line and in links, and its title.
const KINDS: &[(InputKind, &str, &str)] = &[
    (InputKind::Glsl, "glsl", "GLSL"),
    (InputKind::WebGl, "webgl", "WebGL"),
    (InputKind::Shadertoy, "shadertoy", "Shadertoy"),
    (InputKind::Libretro, "libretro", "libretro"),
    (InputKind::ShaderTest, "shader-test", ".shader_test"),
    (InputKind::Nir, "nir", "NIR text"),
    (InputKind::Sfn, "sfn", "sfn text"),
    (InputKind::TintIr, "tint-ir", "Tint IR"),
    (InputKind::Log, "log", "Driver log"),
    (InputKind::Hex, "hex", "Machine words"),
];

impl InputKind {
    pub fn all() -> impl Iterator<Item = InputKind> {
        KINDS.iter().map(|&(kind, ..)| kind)
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    pub fn title(self) -> &'static str {
        KINDS[self as usize].2
    }

    pub fn from_name(name: &str) -> Option<InputKind> {
        Self::all().find(|kind| kind.name() == name)
    }

    /// Whether the GLSL front end reads it.
    pub fn is_glsl(self) -> bool {
        self.is_one_stage() || matches!(self, Self::Shadertoy | Self::Libretro | Self::ShaderTest)
    }

    /// Whether it is a stage of the user's choice, to be linked with others. The other kinds name
    /// their own stages.
    pub fn is_one_stage(self) -> bool {
        matches!(self, Self::Glsl | Self::WebGl)
    }
}

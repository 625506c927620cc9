//! The kinds of text that the compiler takes.

use backend::{IrLanguage, Targets};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Glsl,
    WebGl,
    Shadertoy,
    Libretro,
    Vulkan,
    Slang,
    ShaderTest,
    Nir,
    /// A back end's own IR.
    Ir(&'static IrLanguage),
    Log,
    Hex,
}

impl InputKind {
    pub fn all(targets: Targets) -> impl Iterator<Item = InputKind> {
        use InputKind::*;
        let irs = targets.ir_readers().into_iter().map(|reader| Ir(reader.language()));
        [Glsl, WebGl, Vulkan, Shadertoy, Libretro, Slang, ShaderTest, Nir]
            .into_iter()
            .chain(irs)
            .chain([Log, Hex])
    }

    /// The name on the command line and in links.
    pub fn name(self) -> &'static str {
        self.name_and_title().0
    }

    pub fn title(self) -> &'static str {
        self.name_and_title().1
    }

    fn name_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::Glsl => ("glsl", "GLSL"),
            Self::WebGl => ("webgl", "WebGL"),
            Self::Shadertoy => ("shadertoy", "Shadertoy"),
            Self::Libretro => ("libretro", "libretro"),
            Self::Vulkan => ("vulkan", "Vulkan GLSL"),
            Self::Slang => ("slang", "RetroArch .slang"),
            Self::ShaderTest => ("shader-test", ".shader_test"),
            Self::Nir => ("nir", "NIR text"),
            Self::Ir(language) => (language.name, language.title),
            Self::Log => ("log", "Driver log"),
            Self::Hex => ("hex", "Machine words"),
        }
    }

    pub fn from_name(name: &str, targets: Targets) -> Option<InputKind> {
        Self::all(targets).find(|kind| kind.name() == name)
    }

    /// Whether the GLSL front end reads it.
    pub fn is_glsl(self) -> bool {
        self.is_one_stage()
            || matches!(self, Self::Shadertoy | Self::Libretro | Self::Slang | Self::ShaderTest)
    }

    /// Whether a text of this kind is a single stage that the user names, and that links with other
    /// files. The other kinds name their own stages.
    pub fn is_one_stage(self) -> bool {
        matches!(self, Self::Glsl | Self::WebGl | Self::Vulkan)
    }
}

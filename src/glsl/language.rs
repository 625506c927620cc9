//! Which dialect a unit is written in: its version, profile, stage and extensions.

use std::fmt;

use base::source::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u16,
    pub es: bool,
}

impl Version {
    pub const DESKTOP_110: Version = Version { number: 110, es: false };
    pub const ES_100: Version = Version { number: 100, es: true };
    pub const ES_300: Version = Version { number: 300, es: true };
    pub(super) const DESKTOP: [u16; 13] =
        [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
    pub(super) const ES: [u16; 4] = [100, 300, 310, 320];

    /// The line that selects this version.
    pub(super) fn directive(self) -> String {
        let profile = if self.es && self.number > 100 { " es" } else { "" };
        format!("#version {}{profile}", self.number)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let family = if self.es { "GLSL ES" } else { "GLSL" };
        write!(f, "{family} {}.{:02}", self.number / 100, self.number % 100)
    }
}

/// The program that a shader was written for, where that changes how the shader is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Standard,
    /// A libretro shader, in which `#pragma` lines may come before `#version`.
    Libretro,
    /// A Shadertoy shader. The site supplies uniforms and `main`, and browsers start every variable
    /// at zero.
    Shadertoy,
}

/// Stands for the version of a feature that one family of GLSL never got.
pub const NEVER: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    DrawInstanced,
    ExplicitAttribLocation,
    FragmentCoordConventions,
    ShaderBitEncoding,
    ShaderTextureLod,
    TessellationShader,
    TextureRectangle,
    UniformBufferObject,
    DrawBuffers,
    StandardDerivatives,
    Texture3d,
    EsShaderTextureLod,
    EsFragDepth,
    EsDrawBuffers,
}

/// Each extension's name, and whether it extends ES rather than desktop GLSL.
pub const EXTENSIONS: [(Extension, &str, bool); 14] = [
    (Extension::DrawInstanced, "GL_ARB_draw_instanced", false),
    (Extension::ExplicitAttribLocation, "GL_ARB_explicit_attrib_location", false),
    (Extension::FragmentCoordConventions, "GL_ARB_fragment_coord_conventions", false),
    (Extension::ShaderBitEncoding, "GL_ARB_shader_bit_encoding", false),
    (Extension::ShaderTextureLod, "GL_ARB_shader_texture_lod", false),
    (Extension::TessellationShader, "GL_ARB_tessellation_shader", false),
    (Extension::TextureRectangle, "GL_ARB_texture_rectangle", false),
    (Extension::UniformBufferObject, "GL_ARB_uniform_buffer_object", false),
    (Extension::DrawBuffers, "GL_ARB_draw_buffers", false),
    (Extension::StandardDerivatives, "GL_OES_standard_derivatives", true),
    (Extension::Texture3d, "GL_OES_texture_3D", true),
    (Extension::EsShaderTextureLod, "GL_EXT_shader_texture_lod", true),
    (Extension::EsFragDepth, "GL_EXT_frag_depth", true),
    (Extension::EsDrawBuffers, "GL_EXT_draw_buffers", true),
];

/// The first desktop and ES versions that have a feature, and an extension that also gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Since {
    desktop: u16,
    es: u16,
    extension: Option<Extension>,
    /// Drivers accept the feature in other versions too, so using it there is only a warning.
    pub is_tolerated: bool,
}

pub const fn since(desktop: u16, es: u16) -> Since {
    Since { desktop, es, extension: None, is_tolerated: false }
}

impl Since {
    pub const ALWAYS: Since = since(110, 100);
    /// The versions with true integers, `in` and `out`, `switch` and the overloaded texture
    /// functions.
    pub const MODERN: Since = since(130, 300);
    pub const DESKTOP: Since = since(110, NEVER);
    pub const TESSELLATION: Since = since(400, 320).or(Extension::TessellationShader);
    pub const UNIFORM_BLOCKS: Since = since(140, 300).or(Extension::UniformBufferObject);

    pub const fn tolerated(self) -> Since {
        Since { is_tolerated: true, ..self }
    }

    pub const fn or(self, extension: Extension) -> Since {
        Since { extension: Some(extension), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Language {
    pub version: Version,
    pub stage: Stage,
    /// The unit asks for the compatibility profile, as in `#version 150 compatibility`.
    pub compatibility_profile: bool,
    /// The unit has `#pragma STDGL invariant(all)`.
    pub all_invariant: bool,
    pub dialect: Dialect,
    enabled: u32,
}

impl Language {
    pub fn new(version: Version, stage: Stage) -> Self {
        let mut language = Self {
            version,
            stage,
            compatibility_profile: false,
            all_invariant: false,
            dialect: Dialect::Standard,
            enabled: 0,
        };
        language.set(Extension::TextureRectangle, !version.es);
        language
    }

    pub fn set(&mut self, extension: Extension, enabled: bool) {
        self.enabled &= !(1 << extension as u32);
        self.enabled |= u32::from(enabled) << extension as u32;
    }

    pub fn enabled(&self, extension: Extension) -> bool {
        self.enabled & 1 << extension as u32 != 0
    }

    pub fn in_stage(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    pub fn es(&self) -> bool {
        self.version.es
    }

    /// Whether variables without an initialiser start at zero, rather than undefined.
    pub fn zeroes_variables(&self) -> bool {
        self.dialect == Dialect::Shadertoy
    }

    pub fn has(&self, feature: Since) -> bool {
        self.version.number >= if self.es() { feature.es } else { feature.desktop }
            || feature.extension.is_some_and(|extension| self.enabled(extension))
    }

    /// Whether the variables of the fixed-function pipeline exist.
    pub fn has_fixed_function(&self) -> bool {
        !self.es() && (self.version.number < 140 || self.compatibility_profile)
    }

    /// Advice on what to write in a shader to get `feature`.
    pub fn how_to_get(&self, feature: Since) -> String {
        let es = if self.es() { feature.es != NEVER } else { feature.desktop == NEVER };
        let number = if es { feature.es } else { feature.desktop };
        let extension = feature.extension.map(|extension| EXTENSIONS[extension as usize]);
        let line = |name| format!("add `#extension {name} : enable`");
        let version = format!("start the shader with `{}`", Version { number, es }.directive());
        match extension {
            Some((_, name, _)) if number == NEVER => line(name),
            Some((_, name, for_es)) if for_es == self.es() => {
                format!("{}, or {version}", line(name))
            }
            _ => version,
        }
    }
}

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
    pub const DESKTOP_430: Version = Version { number: 430, es: false };
    /// The version that shaders for Vulkan are usually written in.
    pub const VULKAN: Version = Version { number: 450, es: false };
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
    /// A shader for a browser, where a global variable may be initialised from uniforms.
    WebGl,
    Vulkan,
    /// RetroArch's Vulkan GLSL, in which `#pragma stage` divides the text between the stages.
    Slang,
}

impl Dialect {
    pub fn is_vulkan(self) -> bool {
        matches!(self, Self::Vulkan | Self::Slang)
    }
}

/// Stands for the version of a feature that one family of GLSL never got.
pub const NEVER: u16 = u16::MAX;

macro_rules! extensions {
    ($($extension:ident $name:literal $since:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Extension { $($extension),* }

        /// Each extension's name, and the versions in which it can be enabled.
        pub const EXTENSIONS: &[(Extension, &str, Since)] = &[$((Extension::$extension, $name, $since)),*];
    };
}

const ES: Since = since(NEVER, 100);

extensions! {
    DrawInstanced "GL_ARB_draw_instanced" Since::DESKTOP;
    ExplicitAttribLocation "GL_ARB_explicit_attrib_location" Since::DESKTOP;
    FragmentCoordConventions "GL_ARB_fragment_coord_conventions" Since::DESKTOP;
    ShaderBitEncoding "GL_ARB_shader_bit_encoding" Since::DESKTOP;
    ShaderTextureLod "GL_ARB_shader_texture_lod" Since::DESKTOP;
    TessellationShader "GL_ARB_tessellation_shader" Since::DESKTOP;
    TextureRectangle "GL_ARB_texture_rectangle" Since::DESKTOP;
    UniformBufferObject "GL_ARB_uniform_buffer_object" Since::DESKTOP;
    DrawBuffers "GL_ARB_draw_buffers" Since::DESKTOP;
    StandardDerivatives "GL_OES_standard_derivatives" ES;
    Texture3d "GL_OES_texture_3D" ES;
    EsShaderTextureLod "GL_EXT_shader_texture_lod" ES;
    EsFragDepth "GL_EXT_frag_depth" ES;
    EsDrawBuffers "GL_EXT_draw_buffers" ES;
    ExternalImage "GL_OES_EGL_image_external" ES;
    ModernExternalImage "GL_OES_EGL_image_external_essl3" since(NEVER, 300);
    ShadowSamplers "GL_EXT_shadow_samplers" ES;
    GlobalInitializers "GL_EXT_shader_non_constant_global_initializers" ES;
    ImplicitConversions "GL_EXT_shader_implicit_conversions" since(NEVER, 310);
    FramebufferFetch "GL_EXT_shader_framebuffer_fetch" ES;
    ArmFramebufferFetch "GL_ARM_shader_framebuffer_fetch" ES;
    DualSource "GL_EXT_blend_func_extended" since(NEVER, 300);
    GpuShader5 "GL_ARB_gpu_shader5" since(150, NEVER);
    TextureGather "GL_ARB_texture_gather" since(130, NEVER);
    TextureQueryLod "GL_ARB_texture_query_lod" since(130, NEVER);
    TextureQueryLevels "GL_ARB_texture_query_levels" since(130, NEVER);
    CubeMapArray "GL_ARB_texture_cube_map_array" since(130, NEVER);
    DerivativeControl "GL_ARB_derivative_control" since(150, NEVER);
    Vulkan "GL_KHR_vulkan_glsl" since(140, 310);
}

impl Extension {
    /// Whether a driver offers it, with a macro of its name and under `#extension all`.
    pub fn is_of_drivers(self) -> bool {
        self != Self::Vulkan
    }
}

/// Extensions that add nothing to these versions, so that a line which enables one is accepted.
pub const ABSORBED_EXTENSIONS: [(&str, Since); 9] = [
    ("GL_GOOGLE_include_directive", Since::ALWAYS),
    ("GL_GOOGLE_cpp_style_line_directive", Since::ALWAYS),
    ("GL_ARB_shading_language_include", Since::ALWAYS),
    ("GL_ARB_separate_shader_objects", since(410, NEVER)),
    ("GL_ARB_shading_language_420pack", since(420, NEVER)),
    ("GL_ARB_explicit_uniform_location", since(430, NEVER)),
    ("GL_EXT_samplerless_texture_functions", Since::VULKAN),
    ("GL_ARB_blend_func_extended", since(330, NEVER)),
    ("GL_EXT_shader_io_blocks", since(NEVER, 320)),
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

/// A feature that only an extension gives.
pub const fn only(extension: Extension) -> Since {
    since(NEVER, NEVER).or(extension)
}

impl Since {
    pub const ALWAYS: Since = since(110, 100);
    /// The versions with true integers, `in` and `out`, `switch` and the overloaded texture
    /// functions.
    pub const MODERN: Since = since(130, 300);
    pub const DESKTOP: Since = since(110, NEVER);
    pub const TESSELLATION: Since = since(400, 320).or(Extension::TessellationShader);
    pub const GPU_SHADER_5: Since = since(400, 310).or(Extension::GpuShader5);
    /// The parts of `GL_ARB_gpu_shader5` that ES got only in 3.20.
    pub const LATE_GPU_SHADER_5: Since = since(400, 320).or(Extension::GpuShader5);
    pub const VULKAN: Since = only(Extension::Vulkan);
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
    enabled: u64,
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
        self.enabled |= u64::from(enabled) << extension as u32;
    }

    pub fn enabled(&self, extension: Extension) -> bool {
        let is_part = matches!(
            extension,
            Extension::TextureGather
                | Extension::ImplicitConversions
                | Extension::ShaderBitEncoding
        );
        self.enabled & 1 << extension as u32 != 0
            || (is_part && self.enabled(Extension::GpuShader5))
    }

    pub fn in_stage(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    pub fn es(&self) -> bool {
        self.version.es
    }

    pub fn is_vulkan(&self) -> bool {
        self.enabled(Extension::Vulkan)
    }

    /// The names of the extensions that this version has.
    pub fn extension_macros(self) -> impl Iterator<Item = &'static str> {
        let offered = EXTENSIONS.iter().filter(move |it| it.0.is_of_drivers() && self.has(it.2));
        offered.map(|it| it.1)
    }

    /// Whether a global variable's initialiser need not be constant.
    pub fn computes_globals(&self) -> bool {
        matches!(self.dialect, Dialect::Shadertoy | Dialect::WebGl)
            || self.has(Since::DESKTOP.or(Extension::GlobalInitializers))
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
            Some((_, name, since)) if self.has(since) => {
                format!("{}, or {version}", line(name))
            }
            _ => version,
        }
    }
}

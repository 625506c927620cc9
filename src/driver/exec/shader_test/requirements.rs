//! The `[require]` section.

use super::{MAX_SIZE, TestError};
use crate::exec::words::{Line, number, numbers};

const EXTENSIONS: &[&str] = &[
    "GL_ARB_blend_func_extended",
    "GL_ARB_derivative_control",
    "GL_ARB_draw_instanced",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_fragment_coord_conventions",
    "GL_ARB_gpu_shader5",
    "GL_ARB_shader_bit_encoding",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_tessellation_shader",
    "GL_ARB_texture_cube_map_array",
    "GL_ARB_texture_gather",
    "GL_ARB_texture_query_levels",
    "GL_ARB_texture_query_lod",
    "GL_ARB_texture_rectangle",
    "GL_ARB_uniform_buffer_object",
    "GL_ARM_shader_framebuffer_fetch",
    "GL_EXT_blend_func_extended",
    "GL_EXT_shader_framebuffer_fetch",
    "GL_EXT_shader_implicit_conversions",
    "GL_EXT_shadow_samplers",
    "GL_OES_EGL_image_external",
    "GL_OES_standard_derivatives",
];

#[derive(Clone, Copy)]
pub struct Requirements {
    pub frame_size: [u32; 2],
    pub is_es: bool,
    /// The required version of desktop GLSL.
    pub glsl_version: f32,
}

impl Requirements {
    /// Versions and limits are left to the compiler, which says so when a shader is over one.
    pub fn parse<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Self, TestError> {
        let mut requirements = Self { frame_size: [250; 2], is_es: false, glsl_version: 1.10 };
        for line in lines {
            match line.words[..] {
                ["SIZE", ref size @ ..] => match numbers(size) {
                    Ok(size @ [1..=MAX_SIZE, 1..=MAX_SIZE]) => requirements.frame_size = size,
                    _ => {
                        return Err(line
                            .locate(format!("a frame is 1 to {MAX_SIZE} pixels each way"))
                            .into());
                    }
                },
                ["GL" | "GLSL", "ES", ..] => requirements.is_es = true,
                ["GLSL", ">=", version] => {
                    requirements.glsl_version =
                        number(version).map_err(|message| line.locate(message))?;
                }
                [name] if name.starts_with("GL_") => require_extension(name)?,
                _ => {}
            }
        }
        Ok(requirements)
    }
}

pub fn require_extension(name: &str) -> Result<(), TestError> {
    if EXTENSIONS.contains(&name) {
        Ok(())
    } else {
        Err(TestError::Skipped(format!("needs {name}")))
    }
}

//! Refuses the shading languages that are not GLSL, with the command that makes GLSL of each.

use base::source::{Diagnostic, FileId, SPIRV_TO_GLSL, Span};
use glsl::clues::{OtherLanguage, other_language};

pub fn refusal(text: &str, file: FileId) -> Option<Diagnostic> {
    let (language, command) = match other_language(text)? {
        OtherLanguage::SpirvAssembly => {
            ("SPIR-V assembly", format!("spirv-as shader.spvasm -o shader.spv && {SPIRV_TO_GLSL}"))
        }
        OtherLanguage::Wgsl => {
            ("WGSL", "naga --entry-point NAME shader.wgsl shader.frag".to_owned())
        }
        OtherLanguage::Hlsl => (
            "HLSL",
            format!("dxc -spirv -T ps_6_0 -E NAME shader.hlsl -Fo shader.spv && {SPIRV_TO_GLSL}"),
        ),
    };
    let error = Diagnostic::error(Span::new(file, 0..0), format!("this is {language}, not GLSL"));
    Some(error.with_help(format!("make GLSL of a fragment shader with `{command}`")))
}

//! Writes macros from the command line into GLSL text, since a link or a saved shader has no `-D`.

use driver::{InputFile, test_sections};
use glsl::syntax::after_version;

/// Defines the macros at the top of each shader in the file.
pub fn insert(file: &mut InputFile, macros: &[(String, String)]) {
    let lines: String =
        macros.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let shaders = match test_sections(&file.name, &file.text) {
        Some(all) => all.into_iter().filter(|it| it.stage().is_some()).map(|it| it.body).collect(),
        None => Vec::from_iter(std::iter::once(0..file.text.len())),
    };
    // The last shader goes first, so that the offsets of the others stay valid.
    for shader in shaders.into_iter().rev() {
        let offset = shader.start + after_version(&file.text[shader]);
        file.text.insert_str(offset, &lines);
    }
}

//! The library's public interface.

use std::fmt;

use base::source::{Diagnostic, Sources};
use base::trace::Snapshot;
use driver::{InputFile, Product, Request};

use crate::targets::TARGETS;

/// Compiles `files`, each a name and a text, as one program.
///
/// `target` is `mali400`, `evergreen`, `cayman`, `vliw`, `metal` or `nir`. A name's extension gives
/// the stage, as on the command line, unless the text is of a kind that names its own stages. The
/// result has the stages in pipeline order.
///
/// # Errors
/// If there is no such target, or the program is wrong or does not fit the chip.
///
/// ```
/// let error = slotscope::compile("mali400", &[("a.frag", "void main() { oops; }")]).unwrap_err();
/// assert!(error.to_string().starts_with("a.frag:1:15: "));
/// ```
pub fn compile(target: &str, files: &[(&str, &str)]) -> Result<Vec<Shader>, Error> {
    let unknown = || Error(format!("there is no target `{target}`"));
    let target = TARGETS.find(target).ok_or_else(unknown)?;
    let file = |&(name, text): &(&str, &str)| InputFile {
        name: name.into(),
        text: text.into(),
        stage: None,
    };
    compile_request(&Request::new(files.iter().map(file).collect(), target))
}

/// As [`compile`], with every option that the driver has.
pub fn compile_request(request: &Request) -> Result<Vec<Shader>, Error> {
    let compilation = driver::compile(request);
    if !compilation.succeeded() {
        let errors = compilation.diagnostics.iter().filter(|it| it.is_error());
        let lines: Vec<_> = errors.map(|it| describe(it, &compilation.sources)).collect();
        return Err(Error(lines.join("\n")));
    }
    let shader = |it: driver::CompiledStage| {
        Some(Shader { stage: it.stage.short_name(), product: it.product? })
    };
    Ok(compilation.stages.into_iter().filter_map(shader).collect())
}

fn describe(Diagnostic { span, message, .. }: &Diagnostic, sources: &Sources) -> String {
    let Some(span) = *span else { return message.clone() };
    let position = sources.position(span);
    format!("{}:{}:{}: {message}", sources[span.file].name, position.line, position.column)
}

/// One compiled stage.
pub struct Shader {
    stage: &'static str,
    product: Product,
}

impl Shader {
    /// `vs`, `tcs`, `tes`, `gs` or `fs`.
    pub fn stage(&self) -> &str {
        self.stage
    }

    /// The machine code. It is empty for `metal` and `nir`.
    pub fn dwords(&self) -> &[u32] {
        match &self.product {
            Product::Code(code) => code.dwords(),
            Product::Nir(_) => &[],
        }
    }

    /// The disassembly; for `metal` the Metal Shading Language, and for `nir` the NIR.
    pub fn assembly(&self) -> String {
        match &self.product {
            Product::Code(code) => code.assembly().to_string(),
            Product::Nir(shader) => shader.listing().to_string(),
        }
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Shader");
        fields.field("stage", &self.stage).field("dwords", &self.dwords()).finish_non_exhaustive()
    }
}

/// Why a program did not compile. It prints as a line for each error, `file:line:column: message`.
#[derive(Clone, Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

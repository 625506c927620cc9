//! What is compiled, in the page's terms. Targets and passes go by their names on the command line.

use serde::{Deserialize, Serialize};

use view::external::CompilerRun;

use crate::{Heuristic, Stage, lenient};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Program {
    /// There is at most one for each stage. They are linked together.
    #[serde(deserialize_with = "lenient::sources")]
    pub sources: Vec<Source>,
    pub includes: Vec<Include>,
    pub target: String,
    pub options: Options,
    /// What the user's own compiler last made of the sources. It counts under [`Options::external`].
    pub logged: Option<LoggedRun>,
}

/// A file that the sources can include.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Include {
    /// Its path from the folder of the sources.
    pub name: String,
    pub text: String,
}

impl Include {
    /// The name of Shadertoy's tab that is read before the shader's own.
    pub const COMMON: &str = "Common";

    /// Whether a file's name, without its folder and extension, is that of this tab.
    pub fn is_common(path: &str) -> bool {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        name.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case(Self::COMMON))
    }
}

/// A run of the compiler that `slotscope serve --compiler` names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoggedRun {
    /// The [`Program::digest_of_sources`] of what it was given.
    pub sources: String,
    /// The chip that its log is for.
    pub target: String,
    pub run: CompilerRun,
}

/// A stage's assembly, as the user has edited it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    pub stage: Stage,
    pub text: String,
    /// The digest of the code that was edited.
    pub base: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub stage: Stage,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The kind of input, if the user has overruled its recognition.
    #[serde(rename = "taken_for")]
    pub input_kind: Option<String>,
    /// Macros, each as `NAME=VALUE` or `NAME`.
    pub defines: Vec<String>,
    /// Optional passes that are switched off.
    pub disabled: Vec<String>,
    pub register_limit: Option<u32>,
    /// The factor by which loops are unrolled.
    pub unroll: Option<u32>,
    /// The name of a preset, or a whole description. A target with a fixed chip ignores it.
    pub machine: Option<String>,
    #[serde(deserialize_with = "lenient::option")]
    pub heuristic: Option<Heuristic>,
    /// The scheduler gives each operation a word of its own.
    pub one_per_word: bool,
    /// The passes that fold, share or simplify arithmetic are left out.
    pub unoptimised: bool,
    /// The code keeps to the data layout of Mesa's driver, and to the forms that Mesa's code shows.
    pub like_mesa: bool,
    /// Uniforms and inputs that the check holds fixed, each as `name=1,2,3`.
    pub inputs: Vec<String>,
    /// The name of a mistake that a pass makes on purpose. A target that lacks it ignores it.
    pub fault: Option<String>,
    /// The number of the one shader of a log to show.
    pub log_shader: Option<u32>,
    /// The code is that of the user's own compiler.
    pub external: bool,
    /// There is at most one for each stage.
    pub patches: Vec<Patch>,
}

impl Options {
    /// The `input_kind` under which a log's NIR is compiled afresh.
    pub const NIR_INPUT: &str = "nir";

    pub const MAX_UNROLL: u32 = view::MAX_UNROLL_FACTOR;

    /// Forgets the options that say something about one text, and would be false of another.
    pub fn forget_document(&mut self) {
        (self.input_kind, self.log_shader, self.fault) = (None, None, None);
        self.inputs.clear();
        self.defines.clear();
        self.patches.clear();
    }
}

/// A stretch of one stage's source, counted as editors count: in UTF-16 units, with CRLF as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceSpan {
    pub stage: Stage,
    /// The name of the included file that it is in, if any. The stage then means nothing.
    pub file: Option<String>,
    pub start: u32,
    pub end: u32,
}

impl SourceSpan {
    /// Whether it is in this included file, or without one in the source of this stage.
    pub fn is_in(&self, stage: Stage, file: Option<&str>) -> bool {
        self.file.as_deref() == file && (file.is_some() || self.stage == stage)
    }
}

impl Program {
    pub fn include(&self, name: &str) -> Option<&Include> {
        self.includes.iter().find(|it| it.name == name)
    }

    /// Whether the two are made of the same texts.
    pub fn has_texts_of(&self, other: &Program) -> bool {
        (&self.sources, &self.includes) == (&other.sources, &other.includes)
    }

    /// The text is empty if the program lacks the stage.
    pub fn text(&self, stage: Stage) -> &str {
        self.sources.iter().find(|source| source.stage == stage).map_or("", |source| &source.text)
    }

    pub fn set_text(&mut self, stage: Stage, text: String) {
        match self.sources.iter_mut().find(|source| source.stage == stage) {
            Some(source) => source.text = text,
            None => self.sources.push(Source { stage, text }),
        }
    }

    /// Ends every line as the editor does.
    pub fn unify_line_ends(&mut self) {
        let sources = self.sources.iter_mut().map(|it| &mut it.text);
        for text in sources.chain(self.includes.iter_mut().map(|it| &mut it.text)) {
            *text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
    }

    pub fn digest_of_sources(&self) -> String {
        let texts =
            Stage::ALL.into_iter().flat_map(|stage| self.text(stage).trim().bytes().chain([0]));
        let others =
            self.includes.iter().flat_map(|it| [&it.name, &it.text]).chain(&self.options.defines);
        let texts = texts.chain(others.flat_map(|text| text.bytes().chain([0])));
        format!("{:016x}", view::Fnv::BITS_64.digest(texts))
    }

    /// The run of the user's own compiler, if it is about these sources and this target.
    pub fn current_run(&self) -> Option<&CompilerRun> {
        let is_current =
            |it: &&LoggedRun| it.target == self.target && it.sources == self.digest_of_sources();
        self.logged.as_ref().filter(is_current).map(|it| &it.run)
    }

    /// The same program as Slotscope compiles it.
    pub fn as_own(&self) -> Program {
        let options = Options { external: false, patches: Vec::new(), ..self.options.clone() };
        Program { options, logged: None, ..self.clone() }
    }

    /// A stage whose text is blank is not part of the program.
    pub fn has_stage(&self, stage: Stage) -> bool {
        !self.text(stage).trim().is_empty()
    }
}

//! What the editor is told for completion and signature help.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    pub name: String,
    pub kind: CompletionKind,
    /// A variable's type, a function's parameters or a macro's text. It may be empty.
    pub detail: String,
    /// A sentence about a built-in. It may be empty.
    pub help: String,
    /// Whether the shader declares it, rather than the language.
    pub is_declared: bool,
}

/// These are serialised under the names that CodeMirror gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CompletionKind {
    Function,
    Variable,
    /// A member of a struct.
    Property,
    Type,
    /// A macro without parameters.
    Constant,
    Keyword,
}

/// A call whose closing parenthesis has not been typed yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The offset of the function's name, in the editor's units.
    pub start: u32,
    /// The index of the argument that is being typed.
    pub argument: u32,
    pub signatures: Vec<Signature>,
    pub help: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// What comes before the parenthesis, such as `float dot`.
    pub head: String,
    pub parameters: Vec<String>,
}

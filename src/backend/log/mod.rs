//! What the back ends share to read Mesa's debug logs, and to write their own code in that form.

pub mod layout;
mod lines;
mod nodes;
pub mod own_layout;
mod printout;

use std::collections::BTreeMap;
use std::sync::Arc;

use base::machine::{Interface, Layout};
use base::source::{Diagnostic, Span};
use base::trace::{Origin, Origins, PassInfo, Snapshot};
pub use lines::{Line, hex_word, lines, listing, section, sections};
use nir::{AluOp, Shader, Value};
pub use nodes::{Name, Node, Nodes, Role};
pub use printout::Printout;
use view::Listing;

/// One back end's part of a log.
pub trait LogFormat: Sync {
    /// Text that every log of this back end contains. Other input is ruled out by one quick search.
    fn signature(&self) -> &'static str;

    /// Whether this line identifies the log as this back end's.
    fn is_mark(&self, line: &str) -> bool;

    /// The name of a chip that the driver serves but that is no target, if this line shows one.
    fn unsupported_chip(&self, _line: &str) -> Option<&'static str> {
        None
    }

    /// If the driver reports a failure of its own in this line, the text of that report.
    fn complaint<'a>(&self, _line: &'a str) -> Option<&'a str> {
        None
    }

    /// What an operation with this disassembly does. It is asked only of logs without links.
    fn purpose(&self, _operation: &str) -> Purpose {
        Purpose::Other
    }

    /// Each list of operations that [`Purpose::Computes`] can hold.
    fn one_to_one(&self) -> Vec<&'static [AluOp]> {
        Vec::new()
    }

    /// The passes of Mesa's compiler whose listings a log can hold.
    fn passes(&self) -> &'static [PassInfo];

    /// Whether a rule holds on only some of the target's chips. Mesa compiles for one chip, which
    /// its log does not name.
    fn depends_on_chip(&self, _rule: &view::Rule) -> bool {
        false
    }

    /// Whether words that break the rule lose a value, which then explains a wrong result.
    fn loses_values(&self, _rule: &view::Rule) -> bool {
        false
    }

    /// Reads whatever sections are present, and skips the lines that it does not recognise.
    fn read(&self, shader: &LoggedShader, origins: &mut Origins) -> Sections;

    /// Prints code that was compiled here, as the part of a log that follows the NIR.
    fn write(&self, printout: &Printout) -> String;
}

/// The text about one shader.
pub struct LoggedShader<'a> {
    /// The lines from the start of this shader to the start of the next.
    pub lines: &'a [Line<'a>],
    /// The shader's NIR, unless the log starts after it.
    pub nir: Option<&'a Shader>,
    pub interface: &'a Interface,
    /// The lines of the geometry shader of the same program, if this stage may feed it.
    pub consumer: &'a [Line<'a>],
}

/// What a back end found in the text.
#[derive(Default)]
pub struct Sections {
    pub listings: Vec<LoggedPass>,
    pub diagnostics: Vec<Diagnostic>,
    pub dwords: Vec<u32>,
    /// The data layout, inferred from the log and from Mesa's conventions.
    pub layout: Layout,
    /// The outputs that the words are not meant to write, since no later stage reads them.
    pub unread_outputs: Vec<base::machine::Location>,
    /// Whether the log reaches the end of the machine code.
    pub is_whole: bool,
    /// Why the words cannot be run, though they are whole.
    pub lack: Option<&'static str>,
    /// The line of each instruction, by its address.
    pub word_lines: BTreeMap<u32, Span>,
    /// The link of each operation, by its instruction's address and its column in the grid.
    pub links: BTreeMap<(u32, u8), Link>,
    /// The parts of the text that must be kept for the shader to be read again.
    pub needed: Vec<Span>,
}

/// The listing that the log shows after one of the driver's passes.
pub struct LoggedPass {
    pub info: PassInfo,
    pub listing: Listing,
    /// The program, if the listing can be run.
    pub program: Option<Arc<dyn Snapshot>>,
}

impl LoggedPass {
    pub fn text_only((info, listing): (PassInfo, Listing)) -> Self {
        Self { info, listing, program: None }
    }
}

/// How a machine operation relates to the NIR that it was made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Copies,
    /// The driver makes one such operation of each of these, and of nothing else.
    Computes(&'static [AluOp]),
    /// It computes one of these, but the driver may also fold those into other operations.
    MayCompute(&'static [AluOp]),
    /// It loads the index of an array.
    Indexes,
    Other,
}

/// What the log says of one operation of the words.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The origin of the operation's node in Mesa's back-end IR.
    pub origin: Origin,
    /// The NIR value that it makes or stores.
    pub value: Option<Value>,
}

impl Sections {
    pub fn keep(&mut self, lines: &[Line]) {
        self.needed.extend(lines.first().zip(lines.last()).map(|(a, b)| a.span.to(b.span)));
    }
}

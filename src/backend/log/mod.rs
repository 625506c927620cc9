//! What the back ends share to read Mesa's debug logs, and to write their own code in that form.

pub mod layout;
mod lines;
mod nodes;
pub mod own_layout;
mod printout;

use std::collections::BTreeMap;

use base::machine::{Interface, Layout};
use base::source::Span;
use base::trace::{Origin, Origins, PassInfo};
pub use lines::{Line, hex_word, lines, listing, section, sections};
use nir::{Shader, Value};
pub use nodes::{Name, Node, Nodes, Role};
pub use printout::Printout;
use view::Listing;

/// One back end's part of a log.
pub trait LogFormat: Sync {
    /// Text that every log of this back end contains. Other input is ruled out by one quick search.
    fn signature(&self) -> &'static str;

    /// Whether this line identifies the log as this back end's.
    fn is_mark(&self, line: &str) -> bool;

    /// The passes of Mesa's compiler whose listings a log can hold.
    fn passes(&self) -> &'static [PassInfo];

    /// Whether a rule holds on only some of the target's chips. Mesa compiles for one chip, which
    /// its log does not name.
    fn depends_on_chip(&self, _rule: &view::Rule) -> bool {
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
    pub listings: Vec<(PassInfo, Listing)>,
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

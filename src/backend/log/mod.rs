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

    /// Whether only this back end prints such a line.
    fn is_mark(&self, line: &str) -> bool;

    /// The steps whose listings a log can hold.
    fn passes(&self) -> &'static [PassInfo];

    /// Reads as much as there is. Lines that it does not know are passed over.
    fn read(&self, shader: &LoggedShader, origins: &mut Origins) -> Sections;

    /// What follows the NIR in a log of code that was compiled here.
    fn write(&self, printout: &Printout) -> String;
}

/// The text about one shader.
pub struct LoggedShader<'a> {
    /// Up to the next shader.
    pub lines: &'a [Line<'a>],
    /// Nothing if the log starts after it.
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
    /// Mesa's habits, applied to what the log says.
    pub layout: Layout,
    /// The outputs that the words are not meant to write, since no later stage reads them.
    pub unread_outputs: Vec<base::machine::Location>,
    /// The log has the last of the words.
    pub is_whole: bool,
    /// Why the words cannot be run, though they are whole.
    pub lack: Option<&'static str>,
    /// The line of each instruction, as a [`Violation`](super::Violation) counts them.
    pub word_lines: BTreeMap<u32, Span>,
    /// By instruction, and column of the grid.
    pub links: BTreeMap<(u32, u8), Link>,
    /// The text without which all this could not be read again.
    pub needed: Vec<Span>,
}

/// What the log says of one operation of the words.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// Of its node in the back end's IR.
    pub origin: Origin,
    /// The NIR value that it makes or stores.
    pub value: Option<Value>,
}

impl Sections {
    pub fn keep(&mut self, lines: &[Line]) {
        self.needed.extend(lines.first().zip(lines.last()).map(|(a, b)| a.span.to(b.span)));
    }
}

//! Any IR, or assembly.

use protocol::message::Relatives;
use view::{Line, Listing, OriginId, TokenKind};
use yew::prelude::*;

use super::{
    CODE_CHARACTER, Frame, Marks, RowSource, distinct, help_attribute, longest, origin_attribute,
};

pub const LINE_HEIGHT: f64 = 19.0;
/// The width of the stripe, a diff's sign and the padding.
const MARGINS: f64 = 32.0;

pub struct ListingRows {
    listing: Listing,
    width: f64,
}

impl ListingRows {
    pub fn new(listing: Listing) -> Self {
        Self { width: width(&listing.lines), listing }
    }
}

impl RowSource for ListingRows {
    fn row_count(&self) -> usize {
        self.listing.lines.len()
    }

    fn row_height(&self) -> f64 {
        LINE_HEIGHT
    }

    fn width(&self, room: f64) -> f64 {
        self.width.max(room)
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        let line = &self.listing.lines[row];
        distinct(std::iter::once(line.origin).chain(line.tokens.iter().map(|token| token.origin)))
    }

    fn producers(&self, row: usize) -> Vec<OriginId> {
        self.listing.lines[row].origin.map_or_else(|| self.origins(row), |origin| vec![origin])
    }

    fn shows(&self, row: usize, relatives: &Relatives) -> bool {
        shows(&self.listing.lines[row], relatives)
    }

    fn first_of_interest(&self) -> usize {
        first_instruction(&self.listing.lines)
    }

    fn text(&self, row: usize) -> String {
        self.listing.lines[row].text.clone()
    }

    fn row(&self, row: usize, frame: &Frame) -> Html {
        line(&self.listing.lines[row], None, &[], frame.marks)
    }
}

pub fn width<'a>(lines: impl IntoIterator<Item = &'a Line>) -> f64 {
    longest(lines.into_iter().map(|line| line.text.as_str())) * CODE_CHARACTER + MARGINS
}

/// What stands before a line of this class in a diff's text.
pub fn sign(class: Option<&str>) -> char {
    match class {
        Some("removed") => '-',
        Some("added") => '+',
        _ => ' ',
    }
}

/// The listing opens past the header and the declarations.
pub fn first_instruction<'a>(lines: impl IntoIterator<Item = &'a Line>) -> usize {
    let has_origin =
        |line: &Line| line.origin.is_some() || line.tokens.iter().any(|it| it.origin.is_some());
    lines.into_iter().position(has_origin).unwrap_or(0).saturating_sub(1)
}

pub fn shows(line: &Line, relatives: &Relatives) -> bool {
    let is_lit = |origin: Option<OriginId>| origin.is_some_and(|origin| relatives.contains(origin));
    is_lit(line.origin) || line.tokens.iter().any(|token| is_lit(token.origin))
}

pub fn line(
    line: &Line,
    class: Option<&'static str>,
    changed_tokens: &[u32],
    marks: &Marks,
) -> Html {
    let line_light = marks.light(line.origin);
    let tokens = (0..).zip(line.pieces()).map(|(index, (token, text))| {
        let light = marks.light(token.origin).filter(|&light| Some(light) != line_light);
        let tint = if line.origin.is_none() { marks.tint(token.origin) } else { None };
        let changed = changed_tokens.contains(&index).then_some("changed");
        html! {
            <span
                class={classes!(syntax_class(token.kind), tint, light, changed)}
                data-origin={origin_attribute(token.origin)}
                data-help={help_attribute(token.help.as_ref())}
            >{text}</span>
        }
    });
    html! {
        <div
            class={classes!("line", class, marks.classes(line.origin))}
            data-origin={origin_attribute(line.origin)}
        >{for tokens}</div>
    }
}

fn syntax_class(kind: TokenKind) -> Option<&'static str> {
    Some(match kind {
        TokenKind::Plain => return None,
        TokenKind::Keyword => "keyword",
        TokenKind::Opcode => "opcode",
        TokenKind::Value => "value",
        TokenKind::Number => "number",
        TokenKind::Type => "type",
        TokenKind::Name => "name",
        TokenKind::Label => "label",
        TokenKind::Comment => "comment",
    })
}

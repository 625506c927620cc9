//! Turns any view into a listing, so that two of them can be compared line by line.

use base::source::Stage;
use protocol::message::{ListingKind, View};
use view::{
    Encoding, Grid, GridRow, IntoTree, Line, Listing, OriginId, RegisterChart, Token, TokenKind,
    TransferKind,
};

use super::counterparts::Lines;
use crate::explore::{Analysis, compact};

/// The listing of a view, or with no view that of the source. Graphs and histories have none.
pub fn of(analysis: &Analysis, stage: Stage, view: Option<View>) -> Option<Listing> {
    let Some(view) = view else { return source(analysis, stage) };
    let listing = |kind| analysis.listing(stage, kind).map(compact);
    let lines = match view {
        View::GlslIr => return listing(ListingKind::GlslIr),
        View::Nir => return listing(ListingKind::Nir),
        View::Lowered => return listing(ListingKind::Lowered),
        View::Assembly => return listing(ListingKind::Assembly),
        View::Schedule => schedule(analysis.schedule(stage)?, &listing(ListingKind::Assembly)?),
        View::Registers => registers(&analysis.registers(stage)?),
        View::Encoding => hex(&analysis.encoding(stage)?),
        View::NirGraph | View::CodeGraph | View::History => return None,
    };
    (!lines.is_empty()).then(|| Listing::of(lines))
}

fn push(line: &mut Line, kind: TokenKind, text: &str, origin: Option<OriginId>) {
    line.text.push_str(text);
    line.tokens.push(Token { len: text.len() as u32, kind, origin, help: None, is_written: false });
}

fn labelled(label: &str) -> Line {
    let mut line = Line::default();
    push(&mut line, TokenKind::Label, &format!("{label:>4}"), None);
    line
}

fn source(analysis: &Analysis, stage: Stage) -> Option<Listing> {
    let compilation = &analysis.compilation;
    let file = analysis.file_of(stage)?;
    let origins = Lines::new(compilation, file).origins;
    let line = |(text, origin): (&str, Option<OriginId>)| {
        let mut line = Line { origin, ..Line::default() };
        pieces(text.trim_end()).for_each(|piece| push(&mut line, kind_of(piece), piece, None));
        line
    };
    Some(Listing::of(
        base::source::lines(&compilation.sources[file].text)
            .map(|line| line.text)
            .zip(origins)
            .map(line)
            .collect(),
    ))
}

/// Splits a text into names, numbers and the characters between them.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let ends = |it: char| if is_word(first) { !is_word(it) } else { it != first };
        let piece;
        (piece, rest) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        Some(piece)
    })
}

fn kind_of(piece: &str) -> TokenKind {
    if piece.starts_with(|it: char| it.is_ascii_digit()) {
        TokenKind::Number
    } else {
        TokenKind::Plain
    }
}

/// A line for each word, with only its filled slots, each after its unit's name. The registers, which
/// `assembly` tells from other names, become labels so that their numbers are not compared.
fn schedule(grid: &Grid, assembly: &Listing) -> Vec<Line> {
    let written =
        assembly.lines.iter().flat_map(Line::pieces).filter(|(token, _)| token.is_written);
    let registers = written.filter_map(|(_, text)| pieces(text.trim()).next()).into_set();
    let line = |row: &GridRow| match row {
        GridRow::Band { text, depth, origin } => {
            let mut line = Line { origin: *origin, ..Line::default() };
            push(&mut line, TokenKind::Plain, &"  ".repeat(*depth as usize), None);
            push(&mut line, TokenKind::Label, text, None);
            line
        }
        GridRow::Word { label, cells } => {
            let mut line = labelled(label);
            for (column, cell) in grid.columns.iter().zip(cells) {
                let Some(cell) = cell else { continue };
                push(&mut line, TokenKind::Plain, " ", None);
                push(&mut line, TokenKind::Comment, &format!("{}:", column.name), cell.origin);
                for (index, piece) in pieces(&cell.detail).enumerate() {
                    let kind = match kind_of(piece) {
                        _ if registers.contains(piece) => TokenKind::Label,
                        TokenKind::Plain if index == 0 => TokenKind::Opcode,
                        kind => kind,
                    };
                    push(&mut line, kind, piece, cell.origin);
                }
            }
            line
        }
    };
    grid.rows.iter().map(line).collect()
}

/// For each word, the pressure, the spills and fills, and how long the values that it writes live.
fn registers(chart: &RegisterChart) -> Vec<Line> {
    let mut lines: Vec<_> = chart.steps.iter().map(|step| labelled(step)).collect();
    for (line, live) in lines.iter_mut().zip(&chart.pressure) {
        push(line, TokenKind::Number, &format!(" {live:>3} live"), None);
    }
    for transfer in &chart.transfers {
        let Some(line) = lines.get_mut(transfer.step as usize) else { continue };
        let name = if transfer.kind == TransferKind::Spill { " spill" } else { " fill" };
        push(line, TokenKind::Keyword, name, transfer.origin);
    }
    for range in &chart.ranges {
        let Some(line) = lines.get_mut(range.first_step as usize) else { continue };
        let lane = chart.lanes.get(range.lane as usize).map_or("", String::as_str);
        push(line, TokenKind::Label, &format!("  {lane}"), range.origin);
        let words = range.last_step.saturating_sub(range.first_step);
        push(line, TokenKind::Comment, &format!("+{words}"), range.origin);
    }
    lines
}

fn hex(encoding: &Encoding) -> Vec<Line> {
    let line = |row: &view::EncodedRow| {
        let mut line = labelled(&row.offset.to_string());
        for (index, dword) in (0..).zip(&row.dwords) {
            let mut fields = row.fields.iter().filter(|field| field.low_bit / 32 == index);
            push(&mut line, TokenKind::Plain, " ", None);
            push(
                &mut line,
                TokenKind::Number,
                &format!("{dword:08x}"),
                fields.find_map(|it| it.origin),
            );
        }
        line
    };
    encoding.rows.iter().map(line).collect()
}

//! The slot grid, with an arrow for each value that is forwarded from one slot to another.

use view::{Cell, CellKind, Forward, Grid, GridRow, OriginId};
use yew::prelude::*;

use super::{
    Frame, RowSource, SMALL_CHARACTER, distinct, help_attribute, longest, origin_attribute,
};

const CELL_HEIGHT: f64 = 20.0;
/// The gap between rows, in which the arrows run.
const ROW_GAP: f64 = 9.0;
const CELL_PADDING: f64 = 13.0;
/// Longer text is cut, and can be read on hover.
const MAX_CELL_CHARACTERS: f64 = 12.0;
/// The most that a column gains in a wide pane.
const MAX_SLACK: f64 = 72.0;

/// The kinds that are drawn unlike arithmetic, with their classes and their names in the legend.
const KINDS: [(CellKind, &str, &str); 5] = [
    (CellKind::Move, "move", "move"),
    (CellKind::Memory, "memory", "load, store"),
    (CellKind::Spill, "spill", "spill, fill"),
    (CellKind::Constant, "constant", "constant"),
    (CellKind::Control, "flow", "control"),
];

const RARE_HELP: &str = "The chip is documented to do this, but Mesa's code never shows it, so it \
    is less well tested. Point at a marked slot to see the source. \"Like Mesa\" in Options avoids it.";

pub struct ScheduleRows {
    grid: Grid,
    label_width: f64,
    /// The columns' widths before any spare room is shared out.
    column_widths: Vec<f64>,
    kinds_used: Vec<CellKind>,
    has_rare_forms: bool,
}

impl ScheduleRows {
    pub fn new(grid: Grid) -> Self {
        let mut characters: Vec<_> = grid.columns.iter().map(|it| longest([&*it.name])).collect();
        let (mut label_characters, mut kinds_used, mut has_rare_forms) = (1.0, Vec::new(), false);
        for row in &grid.rows {
            let GridRow::Word { label, cells } = row else { continue };
            label_characters = longest([&**label]).max(label_characters);
            for (most, cell) in characters.iter_mut().zip(cells) {
                let Some(cell) = cell else { continue };
                *most = longest([&*cell.text]).min(MAX_CELL_CHARACTERS).max(*most);
                has_rare_forms |= !cell.rare_forms.is_empty();
                if !kinds_used.contains(&cell.kind) {
                    kinds_used.push(cell.kind);
                }
            }
        }
        let pixels = |characters: f64| characters * SMALL_CHARACTER + CELL_PADDING;
        let column_widths = characters.into_iter().map(pixels).collect();
        Self {
            grid,
            label_width: pixels(label_characters) + 6.0,
            column_widths,
            kinds_used,
            has_rare_forms,
        }
    }

    fn least_width(&self) -> f64 {
        self.label_width + self.column_widths.iter().sum::<f64>() + 6.0
    }

    fn slack(&self, room: f64) -> f64 {
        ((room - self.least_width()) / self.column_widths.len().max(1) as f64).clamp(0.0, MAX_SLACK)
    }

    fn template(&self, frame: &Frame) -> String {
        let slack = self.slack(frame.width);
        let columns = self.column_widths.iter().map(|width| format!(" {:.1}px", width + slack));
        format!("grid-template-columns:{:.1}px{}", self.label_width, columns.collect::<String>())
    }

    fn cell(&self, (row, column): (u32, u32)) -> Option<&Cell> {
        match self.grid.rows.get(row as usize)? {
            GridRow::Word { cells, .. } => cells.get(column as usize)?.as_ref(),
            GridRow::Band { .. } => None,
        }
    }

    fn centre(&self, (row, column): (u32, u32), frame: &Frame) -> Option<(f64, f64)> {
        let (before, rest) = self.column_widths.split_at_checked(column as usize)?;
        let across = before.iter().sum::<f64>() + rest.first()? / 2.0;
        let x = self.label_width + across + (f64::from(column) + 0.5) * self.slack(frame.width);
        Some((x, (f64::from(row) + 0.5) * self.row_height()))
    }

    /// The arrow, and whether it is lit. It leaves by a cell's lower edge, and enters by the
    /// upper one unless it stays in its word.
    fn arrow(&self, forward: &Forward, frame: &Frame) -> Option<(Html, bool)> {
        let (from, to) = (self.cell(forward.from)?.origin, self.cell(forward.to)?.origin);
        let (start, end) = (self.centre(forward.from, frame)?, self.centre(forward.to, frame)?);
        let edge = CELL_HEIGHT / 2.0;
        let lean = (end.0 - start.0).clamp(-6.0, 6.0);
        let heading = if forward.to.0 > forward.from.0 { 1.0 } else { -1.0 };
        let (x1, y1, x2, y2) =
            (start.0 + lean, start.1 + edge, end.0 - lean, end.1 - heading * edge);
        let bend = ((y2 - y1).abs() / 2.0).clamp(ROW_GAP, 24.0);
        let (pull1, pull2, barb) = (y1 + bend, y2 - heading * bend, y2 - heading * 3.5);
        let path = format!(
            "M{x1:.1} {y1:.1}C{x1:.1} {pull1:.1} {x2:.1} {pull2:.1} {x2:.1} {y2:.1}\
             M{:.1} {barb:.1}L{x2:.1} {y2:.1}L{:.1} {barb:.1}",
            x2 - 2.5,
            x2 + 2.5
        );
        let lights = [frame.marks.light(from), frame.marks.light(to)];
        let light = lights.into_iter().flatten().max();
        let arrow = html! {
            <path
                class={classes!("forward", light)}
                d={path}
                data-from={origin_attribute(from)}
                data-to={origin_attribute(to)}
            />
        };
        Some((arrow, light.is_some()))
    }
}

pub fn kind_class(kind: CellKind) -> Option<&'static str> {
    KINDS.iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
}

/// What the operation does, and where each of its rare forms is known from.
fn help(cell: &Cell) -> String {
    let forms =
        cell.rare_forms.iter().map(|form| format!("Not in Mesa's code: {}", form.explanation));
    Vec::from_iter(cell.help.iter().map(ToString::to_string).chain(forms)).join("\n")
}

impl RowSource for ScheduleRows {
    fn row_count(&self) -> usize {
        self.grid.rows.len()
    }

    fn row_height(&self) -> f64 {
        CELL_HEIGHT + ROW_GAP
    }

    fn width(&self, room: f64) -> f64 {
        self.least_width().max(room)
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        match &self.grid.rows[row] {
            GridRow::Band { origin, .. } => distinct([*origin]),
            GridRow::Word { cells, .. } => distinct(cells.iter().flatten().map(|cell| cell.origin)),
        }
    }

    fn text(&self, row: usize) -> String {
        match &self.grid.rows[row] {
            GridRow::Band { text, .. } => text.clone(),
            GridRow::Word { cells, .. } => cells
                .iter()
                .flatten()
                .map(|cell| format!("{} {}\n", cell.text, cell.detail))
                .collect(),
        }
    }

    fn file(&self) -> (&'static str, String) {
        ("txt", self.grid.text())
    }

    fn header(&self, frame: &Frame) -> Html {
        html! {
            <div class="units" ~style={self.template(frame)}>
                <span class="step" data-help="The number of the instruction. All operations in a row are issued together.">{"#"}</span>
                for column in &self.grid.columns {
                    <span data-help={help_attribute(Some(&column.help))}>{&*column.name}</span>
                }
            </div>
        }
    }

    fn row(&self, row: usize, frame: &Frame) -> Html {
        let slot = |cell: &Option<Cell>| match cell {
            None => html! { <span class="gap" /> },
            Some(cell) => html! {
                <span
                    class={classes!(
                        "cell",
                        kind_class(cell.kind),
                        (!cell.rare_forms.is_empty()).then_some("rare"),
                        frame.marks.classes(cell.origin),
                    )}
                    data-origin={origin_attribute(cell.origin)}
                    data-title={cell.detail.clone()}
                    data-help={help(cell)}
                >{&cell.text}</span>
            },
        };
        match &self.grid.rows[row] {
            GridRow::Band { text, depth, origin } => html! {
                <div
                    class={classes!("band", frame.marks.classes(*origin))}
                    ~style={format!("--depth:{depth}")}
                    data-origin={origin_attribute(*origin)}
                ><span>{text}</span></div>
            },
            GridRow::Word { label, cells } => html! {
                <div class="word" ~style={self.template(frame)}>
                    <span class="step">{label}</span>
                    {for cells.iter().map(slot)}
                </div>
            },
        }
    }

    fn overlay(&self, frame: &Frame) -> Html {
        let on_screen = |Forward { from, to }: &&Forward| {
            (from.0.min(to.0) as usize) < frame.rows.end
                && from.0.max(to.0) as usize >= frame.rows.start
        };
        let arrows = self.grid.forwards.iter().filter(on_screen);
        let (lit, unlit): (Vec<_>, Vec<_>) =
            arrows.filter_map(|forward| self.arrow(forward, frame)).partition(|arrow| arrow.1);
        html! {
            <>
                <svg class="forwards" aria-hidden="true">{for unlit.into_iter().map(|it| it.0)}</svg>
                <svg class="forwards above" aria-hidden="true">{for lit.into_iter().map(|it| it.0)}</svg>
            </>
        }
    }

    fn caption(&self) -> Html {
        let used = KINDS.iter().filter(|entry| self.kinds_used.contains(&entry.0));
        html! {
            <>
                <span class="key"><i class="cell" />{"arithmetic"}</span>
                for (_, class, name) in used {
                    <span class="key"><i class={classes!("cell", *class)} />{*name}</span>
                }
                if self.has_rare_forms {
                    <span class="key" data-help={RARE_HELP}><i class="cell rare" />{"not in Mesa's code"}</span>
                }
                if !self.grid.forwards.is_empty() {
                    <span class="key" data-help="A result that reaches its reader without a register.">
                        <svg viewBox="0 0 14 10" aria-hidden="true">
                            <path class="forward" d="M0 5H13M9.5 2L13 5L9.5 8" />
                        </svg>
                        {"forwarded"}
                    </span>
                }
            </>
        }
    }
}

//! The views that are not listings, as the command line prints them and the page saves them.

use crate::graph::{EdgeKind, Graph};
use crate::{Encoding, Grid, GridRow, RegisterChart, Sort, TransferKind};

impl Grid {
    pub fn text(&self) -> String {
        let names = self.columns.iter().map(|column| column.name.to_string());
        let header = std::iter::once("word".to_owned()).chain(names).collect();
        let rows = self.rows.iter().map(|row| match row {
            GridRow::Band { text, depth, .. } => {
                vec![format!("{}{text}", "  ".repeat(*depth as usize))]
            }
            GridRow::Word { label, cells } => {
                let texts = cells.iter().map(|cell| cell.as_ref().map_or(".", |cell| &cell.text));
                std::iter::once(label.as_str()).chain(texts).map(str::to_owned).collect()
            }
        });
        table(&std::iter::once(header).chain(rows).collect::<Vec<_>>()) + &self.rare_forms_text()
    }

    /// Lists each form that Mesa's code never shows, with the words that use it.
    fn rare_forms_text(&self) -> String {
        let mut uses = std::collections::BTreeMap::<&str, Vec<&str>>::new();
        for row in &self.rows {
            let GridRow::Word { label, cells } = row else { continue };
            for form in cells.iter().flatten().flat_map(|cell| &cell.rare_forms) {
                let labels = uses.entry(&form.explanation).or_default();
                labels.push(label);
                labels.dedup();
            }
        }
        let line =
            |(form, labels): (&&str, &Vec<&str>)| format!("note: {}: {form}\n", labels.join(", "));
        uses.iter().map(line).collect()
    }
}

impl RegisterChart {
    pub fn text(&self) -> String {
        let step = |step: u32| self.steps.get(step as usize).cloned().unwrap_or_default();
        let mut ranges: Vec<_> = self.ranges.iter().collect();
        ranges.order_by_key(|range| (range.lane, range.first_step));
        let mut rows = vec![["lane", "value", "written", "last read"].map(str::to_owned).to_vec()];
        rows.extend(ranges.iter().map(|range| {
            let lane = self.lanes.get(range.lane as usize).cloned().unwrap_or_default();
            vec![lane, range.name.clone(), step(range.first_step), step(range.last_step)]
        }));
        rows.extend(self.transfers.iter().map(|transfer| {
            let kind = if transfer.kind == TransferKind::Spill { "spill" } else { "fill" };
            vec![format!("{kind} at {}", step(transfer.step))]
        }));
        let peak = self.pressure.iter().max().unwrap_or(&0);
        rows.push(vec![format!("peak pressure: {peak} of {} scalars", self.capacity)]);
        table(&rows)
    }
}

impl Encoding {
    pub fn text(&self) -> String {
        let line = |dwords: &[u32]| {
            dwords.iter().map(|dword| format!("{dword:08x}")).collect::<Vec<_>>().join(" ") + "\n"
        };
        self.rows.iter().map(|row| line(&row.dwords)).collect()
    }
}

impl Graph {
    /// In Graphviz's language.
    pub fn text(&self) -> String {
        let mut text = "digraph {\n  node [shape=box fontname=monospace]\n".to_owned();
        for (index, node) in self.nodes.iter().enumerate() {
            let escaped = |line: &str| line.replace('\\', "\\\\").replace('"', "\\\"") + "\\l";
            let label: String = node.lines.iter().map(|line| escaped(&line.text)).collect();
            text += &format!("  {index} [label=\"{label}\"]\n");
        }
        for edge in &self.edges {
            let style = if edge.kind == EdgeKind::Branch { " [style=dashed]" } else { "" };
            text += &format!("  {} -> {}{style}\n", edge.from, edge.to);
        }
        text + "}\n"
    }
}

/// Aligns the rows that have several cells. A row of one cell runs across the table.
fn table(rows: &[Vec<String>]) -> String {
    let mut widths = Vec::new();
    for row in rows.iter().filter(|row| row.len() > 1) {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

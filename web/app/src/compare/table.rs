//! The columns of figures that both tables share.

use protocol::compare::Measure;
use view::Stats;
use yew::prelude::*;

use crate::components::icons::Icon;

pub struct Column {
    pub title: &'static str,
    pub help: &'static str,
    pub of: fn(&Stats) -> Option<u32>,
    /// A narrow table leaves out the columns of higher ranks.
    pub rank: &'static str,
}

pub const COLUMNS: [Column; 6] = [
    Column {
        title: "Size",
        help: "ALU groups on Evergreen and Cayman, and VLIW words on the other targets.",
        of: Stats::size,
        rank: "",
    },
    Column {
        title: "Ops",
        help: "Arithmetic slots that are filled, moves included.",
        of: |it| it.alu_instrs,
        rank: "",
    },
    Column {
        title: "Regs",
        help: "The registers in use. Each holds four values, or one on the textbook machine.",
        of: |it| it.gprs,
        rank: "",
    },
    Column {
        title: "Spills",
        help: "Values that are stored in memory because no register is free.",
        of: |it| it.spills,
        rank: "",
    },
    Column {
        title: "Loops",
        help: "Loops that were not unrolled.",
        of: |it| it.loops,
        rank: "third",
    },
    Column {
        title: "Bytes",
        help: "The length of the machine code.",
        of: |it| Some(4 * it.dwords?),
        rank: "second",
    },
];

pub fn heading(first: &'static str) -> Html {
    html! {
        <thead><tr>
            <th scope="col">{first}</th>
            for column in &COLUMNS {
                <th scope="col" class={column.rank} data-help={column.help}>{column.title}</th>
            }
        </tr></thead>
    }
}

/// The cells after a row's name.
pub fn cells(measure: Option<&Measure>) -> Html {
    match measure {
        Some(Measure { stats: None, error: Some(error), .. }) => html! {
            <td colspan="6" class="remark bad" data-help={error.clone()}>{error.replace('`', "")}</td>
        },
        Some(Measure { stats: Some(stats), error: None, .. }) if stats.size().is_none() => html! {
            <td colspan="6" class="remark none">{"compiles, to source text"}</td>
        },
        _ => COLUMNS.iter().map(|column| cell(column, measure)).collect(),
    }
}

fn cell(column: &Column, measure: Option<&Measure>) -> Html {
    let number = measure.and_then(|it| (column.of)(it.stats.as_ref()?));
    let error = if column.title == COLUMNS[0].title {
        measure.and_then(|it| it.error.clone())
    } else {
        None
    };
    html! {
        <td class={classes!(column.rank, number.is_none().then_some("none"))} data-help={error.clone()}>
            if error.is_some() {
                <span class="bad" role="img" aria-label="does not fit">{Icon::Warning.draw()}{" "}</span>
            }
            {number.map_or("–".into(), |number| number.to_string())}
        </td>
    }
}

//! One line of the table of code sizes, written and read.

use std::fmt;
use std::path::Path;

use base::source::Stage;
use driver::Target;
use view::Stats;

use crate::cli::files;
use crate::cli::output::cell;

const KEYS: [&str; 5] = ["path", "target", "stage", "status", "reason"];
pub const FIGURES: [&str; 10] = [
    "words",
    "alu_groups",
    "alu_instrs",
    "cf_instrs",
    "dwords",
    "gprs",
    "stack",
    "loops",
    "spills",
    "fills",
];

pub struct Row {
    pub path: String,
    pub target: String,
    /// Absent if the file could not be read as far as its stages.
    pub stage: Option<Stage>,
    pub failure: Option<String>,
    /// The macros of a matrix that it was compiled with, or nothing.
    pub defines: String,
    /// Whether the figures are a driver's. A table does not record this.
    pub is_logged: bool,
    /// In the order of [`FIGURES`].
    pub figures: [Option<u32>; FIGURES.len()],
}

impl Row {
    pub fn failed(path: &Path, target: Target, stage: Option<Stage>, reason: String) -> Self {
        let (path, target) = (files::name(path), target.name().to_owned());
        Self {
            path,
            target,
            stage,
            failure: Some(reason),
            defines: String::new(),
            is_logged: false,
            figures: Default::default(),
        }
    }

    pub fn set_figures(&mut self, stats: Stats) {
        let Stats {
            words,
            alu_groups,
            alu_instrs,
            cf_instrs,
            dwords,
            gprs,
            stack,
            loops,
            spills,
            fills,
            ..
        } = stats;
        self.figures =
            [words, alu_groups, alu_instrs, cf_instrs, dwords, gprs, stack, loops, spills, fills];
    }

    pub fn figure(&self, name: &str) -> Option<u32> {
        self.figures[FIGURES.iter().position(|figure| *figure == name)?]
    }

    /// The shader's name in a message.
    pub fn title(&self) -> String {
        let parts = [self.path.as_str(), self.stage.map_or("", Stage::short_name), &self.defines];
        cell(parts.join(" ").trim_end())
    }

    /// The figure by which code is scored.
    pub fn size(&self) -> u32 {
        self.figure("words").or(self.figure("alu_groups")).unwrap_or(0)
    }
}

pub fn header(has_defines: bool) -> String {
    format!(
        "{}\t{}{}\n",
        KEYS.join("\t"),
        FIGURES.join("\t"),
        if has_defines { "\tdefines" } else { "" }
    )
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = self.stage.map_or("", Stage::short_name);
        let status = if self.failure.is_some() { "failed" } else { "ok" };
        let reason = cell(self.failure.as_deref().unwrap_or_default());
        write!(formatter, "{}\t{}\t{stage}\t{status}\t{reason}", cell(&self.path), self.target)?;
        for figure in self.figures {
            write!(formatter, "\t{}", figure.map(|figure| figure.to_string()).unwrap_or_default())?;
        }
        if !self.defines.is_empty() {
            write!(formatter, "\t{}", cell(&self.defines))?;
        }
        writeln!(formatter)
    }
}

/// Columns are found by their names. Lines without tabs, such as a comparison's, are not rows.
pub fn parse_table(text: &str) -> Result<Vec<Row>, String> {
    let lines = base::source::lines(text).map(|line| line.text).zip(1..);
    let mut rows = lines.filter(|(line, _)| line.trim().contains('\t')).map(|(line, number)| {
        (line.split('\t').map(|cell| cell.trim().trim_matches('"')).collect::<Vec<_>>(), number)
    });
    let header = rows.next().map(|(cells, _)| cells).unwrap_or_default();
    let header: Vec<_> = header.iter().map(|name| name.to_lowercase().replace(' ', "_")).collect();
    let column = |name: &str| header.iter().position(|cell| cell == name);
    if let Some(name) = KEYS[..4].iter().find(|name| column(name).is_none()) {
        let advice = "a baseline is the tab-separated table that `slotscope stats` prints";
        return Err(format!("the header has no `{name}` column; {advice}"));
    }
    let parse = |(cells, number): (Vec<&str>, u32)| {
        let cell = |name: &str| column(name).and_then(|index| cells.get(index)).map_or("", |it| it);
        parse_row(&cell).map_err(|message| format!("line {number}: {message}"))
    };
    rows.map(parse).collect()
}

fn parse_row<'a>(cell: &dyn Fn(&str) -> &'a str) -> Result<Row, String> {
    let mut figures = [None; FIGURES.len()];
    for (figure, name) in figures.iter_mut().zip(FIGURES).filter(|(_, name)| !cell(name).is_empty())
    {
        // A spreadsheet may have written 10 as 10.0.
        let whole = cell(name).parse().ok().filter(|&value: &f64| f64::from(value as u32) == value);
        *figure =
            Some(whole.ok_or_else(|| format!("{name} is `{}`, not a whole number", cell(name)))?
                as u32);
    }
    let failure = match cell("status").to_lowercase().as_str() {
        "failed" => Some(cell("reason").to_owned()),
        "ok" if cell("words").is_empty() && cell("alu_groups").is_empty() => {
            return Err("a shader that compiled needs `words` or `alu_groups`".to_owned());
        }
        "ok" => None,
        other => return Err(format!("the status is `{other}`, not `ok` or `failed`")),
    };
    let stage = Stage::from_short_name(&cell("stage").to_lowercase());
    if stage.is_none() && !(cell("stage").is_empty() && failure.is_some()) {
        return Err(format!(
            "the stage is `{}`, not `vs`, `tcs`, `tes`, `gs` or `fs`",
            cell("stage")
        ));
    }
    let (path, target) = (cell("path").to_owned(), cell("target").to_lowercase());
    Ok(Row {
        is_logged: false,
        path,
        target,
        stage,
        failure,
        defines: cell("defines").to_owned(),
        figures,
    })
}

//! Says whether a stage fits its chip, and what it costs.

use backend::budget::{Budget, gauge};
use base::source::Stage;
use driver::{Compilation, CompiledStage, Request};
use protocol::tune::{Figure, Fit, Verdict};
use view::{CellKind, Gauge, Grid, GridRow, RegisterChart, Sort, Stats, counted};

use super::peak::peak;
use super::shipping::driver_verdict;

pub fn verdict(request: &Request, compilation: &Compilation, stage: Stage) -> Option<Verdict> {
    let compiled = compilation.stage(stage)?;
    let code = compiled.code().filter(|code| code.stats().size().is_some());
    let Some(code) = code else { return Some(without_code(compilation, compiled)) };
    let (stats, chart, budget) =
        (code.stats(), code.registers(), code.budget().unwrap_or_default());
    let driver = driver_verdict(request, compilation, stage);
    let mut gauges = gauges(&stats, &chart, &budget);
    if let Some(used) =
        driver.as_ref().and_then(|it| it.size_like_mesa).filter(|_| !request.settings.like_mesa)
    {
        let help =
            "Slotscope’s count when it keeps to the data layout and the forms of Mesa’s driver.";
        gauges.insert(
            1,
            Gauge { label: "Like Mesa".into(), used, help: help.into(), ..gauges[0].clone() },
        );
    }
    let units = units(&code.schedule());
    let over = gauges.iter().find_map(|it| Some((it, it.limit.filter(|&limit| it.used > limit)?)));
    let other = compilation.stages.iter().find(|other| !other.succeeded);
    let (fit, headline) = match (over, other, stats.spills) {
        (Some((over, limit)), ..) if !compiled.succeeded => {
            let what = over.label.to_ascii_lowercase();
            (Fit::Fails, format!("Does not fit: {} {what}, and the chip has {limit}", over.used))
        }
        _ if !compiled.succeeded => (Fit::Fails, "Does not fit".to_owned()),
        (_, Some(other), _) => {
            (Fit::Fails, format!("This stage fits, but the {} stage does not", other.stage.name()))
        }
        _ if driver.as_ref().is_some_and(|it| !it.is_accepted) => {
            (Fit::Refused, "Fits the chip, but its driver would refuse it".to_owned())
        }
        (_, _, Some(1..)) => (Fit::Spills, "Fits, but runs out of registers".to_owned()),
        _ => (Fit::Fits, "Fits".to_owned()),
    };
    Some(Verdict {
        fit,
        headline,
        driver,
        remarks: first_error(compilation).chain(remarks(compilation, &stats, &budget)).collect(),
        estimates: estimates(&stats, &budget, units.first()),
        peak: peak(compilation, stage, &chart),
        attribution: match &compiled.imported {
            Some(imported) => {
                format!("{} was counted as it stands.", imported.author.label())
            }
            None => {
                "These are Slotscope’s counts. A driver’s compiler emits other code.".to_owned()
            }
        },
        gauges,
        units,
    })
}

fn without_code(compilation: &Compilation, compiled: &CompiledStage) -> Verdict {
    let (fit, headline, remarks) = if compiled.succeeded {
        let remark = "This target has no machine code to measure. Choose a chip to see if it fits.";
        (Fit::Unmeasured, "Compiles", vec![remark.to_owned()])
    } else if compilation.program.is_some() {
        (Fit::Fails, "This chip cannot run it", first_error(compilation).collect())
    } else {
        (Fit::Fails, "Does not compile", first_error(compilation).collect())
    };
    Verdict { fit, headline: headline.to_owned(), remarks, ..Verdict::default() }
}

/// The first error as a sentence, with its line and its help.
fn first_error(compilation: &Compilation) -> impl Iterator<Item = String> {
    let error = compilation.diagnostics.iter().find(|it| it.is_error());
    error.into_iter().map(|error| {
        let line = error.span.map(|span| compilation.sources.line_name(span));
        let place = view::capitalised(line.as_deref().unwrap_or("error"));
        let help = error.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        format!("{place}: {}{help}.", error.message)
    })
}

fn remarks(compilation: &Compilation, stats: &Stats, budget: &Budget) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(spills @ 1..) = stats.spills {
        let fills = counted(stats.fills.unwrap_or(0), "load");
        remarks.push(format!(
            "Spilling takes {} and {fills}. Finish with some of the values at the peak, below, \
             before you start on the others.",
            counted(spills, "store")
        ));
    }
    if budget.is_half && compilation.sources.iter().any(|(_, file)| file.text.contains("highp")) {
        remarks.push("highp changes nothing here: every value in this stage is fp16.".to_owned());
    }
    if budget.rounded_fetches > 0 {
        remarks.push(format!(
            "{} of {} a computed coordinate, which has 11 bits. One that comes straight from a \
             varying keeps 24.",
            budget.rounded_fetches,
            counted(budget.fetches, "lookup")
                + if budget.rounded_fetches == 1 { " uses" } else { " use" },
        ));
    }
    remarks
}

fn gauges(stats: &Stats, chart: &RegisterChart, budget: &Budget) -> Vec<Gauge> {
    let unlimited = |label, used, help| Gauge { limit: None, ..gauge(label, used, 0, help) };
    let size = match stats.words {
        Some(words) => {
            Gauge { limit: stats.word_limit, ..unlimited("Words", words, "VLIW instructions.") }
        }
        None => unlimited("ALU groups", stats.alu_groups.unwrap_or(0), "VLIW instructions."),
    };
    let (limit, help) = match chart.has_scalar_registers {
        true => (chart.capacity, "Of one scalar each."),
        false => (chart.capacity / 4, "Of four lanes each."),
    };
    let registers = stats.gprs.map(|used| gauge("Registers", used, limit, help));
    let spills =
        stats.spills.map(|it| unlimited("Spills", it, "Stores made for want of a register."));
    let resources = budget.resources.iter().filter(|resource| resource.used > 0).cloned();
    [size].into_iter().chain(registers).chain(spills).chain(resources).collect()
}

fn estimates(stats: &Stats, budget: &Budget, busiest: Option<&Gauge>) -> Vec<Figure> {
    let figure = |label: &'static str, value, help: &'static str| Figure {
        label: label.into(),
        value,
        help: help.into(),
    };
    let mut figures = Vec::new();
    if !budget.control_flow.is_empty() {
        let [shortest, longest] = budget.paths().map(|words| counted(words, "cycle"));
        let loops = if stats.loops > Some(0) { ", loops once" } else { "" };
        let help = "One cycle for each word on the path, with no waiting for memory or textures.";
        figures.push(figure("Shortest path", shortest, help));
        figures.push(figure("Longest path", longest + loops, help));
    }
    if let Some(Gauge { label, used, limit: Some(words @ 1..), .. }) = busiest {
        let value = format!("{label}, in {}% of words", (100 * used + words / 2) / words);
        figures.push(figure("Busiest unit", value, "The code cannot be shorter than its work."));
    }
    if budget.fetches > 0 {
        let help = "Texture and buffer lookups in the code. Their time depends on the caches.";
        figures.push(figure("Lookups", budget.fetches.to_string(), help));
    }
    if let (Some(shared), Some(used)) = (budget.shared_registers, stats.gprs) {
        let help = "What one SIMD's registers have room for; more of them hide more latency. \
                    Other stages and the chip's own cap may allow fewer.";
        figures.push(figure("Occupancy", counted(shared / used.max(1), "wavefront"), help));
    }
    figures
}

/// How many words use each unit. A constant is part of its word, and keeps no unit busy.
fn units(grid: &Grid) -> Vec<Gauge> {
    let words = grid.rows.iter().filter_map(|row| match row {
        GridRow::Word { cells, .. } => Some(cells),
        GridRow::Band { .. } => None,
    });
    let limit = Some(words.clone().count() as u32);
    let load = |(index, column): (usize, &view::Column)| {
        let cells = words.clone().filter_map(|cells| cells.get(index)?.as_ref());
        let used = cells.filter(|cell| cell.kind != CellKind::Constant).count() as u32;
        Gauge { label: column.name.clone(), used, limit, help: column.help.clone() }
    };
    let mut units: Vec<_> =
        grid.columns.iter().enumerate().map(load).filter(|it| it.used > 0).collect();
    units.order_by_key(|unit| std::cmp::Reverse(unit.used));
    units
}

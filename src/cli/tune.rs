//! `slotscope tune`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::source::Stage;
use driver::Compilation;
use driver::exec::invoke::{Assignment, Assignments};
use driver::exec::preview::{self, Preview};
use protocol::tune::{Advice, Band, Difference, Loss, Setup, Verdict};
use serde_json::json;
use view::{Gauge, counted};

use super::assignments::check_names;
use super::options::{CompilerOptions, TargetOption};
use super::run::picture::{describe_loss, parse_size};
use super::{Error, Outcome, output};

/// Say whether a program fits its chip and its driver, what would make it cheaper, and what fp16 does to it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope tune water.frag -t mali400
  slotscope tune water.vert water.frag -t mali400 --size 640x360 --json")]
pub struct Arguments {
    /// Shaders to link as one program; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOption,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The size of the picture in which fp16 is compared with fp32
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Give a uniform of that picture a value
    #[arg(long, value_name = "NAME=V,V...")]
    set: Vec<Assignment>,
    #[command(flatten)]
    options: CompilerOptions,
}

/// What fp16 does to the picture.
struct Score {
    size: [u32; 2],
    difference: Option<Difference>,
    loss: Option<Loss>,
}

pub fn main(
    Arguments { paths, target: TargetOption { target }, json, size, set, options }: Arguments,
) -> Outcome {
    options.check(target)?;
    let request = options.request(&paths, target)?;
    let compilation = preview::compile(request.clone());
    output::remark(&output::diagnostics(&compilation));
    let stages = || compilation.stages.iter().map(|it| it.stage);
    if compilation.succeeded() {
        options.check_selection(stages())?;
        check_names(&compilation, Assignments(&set))?;
    }
    let judge = |stage| {
        Some((
            stage,
            service::verdict(&request, &compilation, stage)?,
            service::advice(&request, stage),
        ))
    };
    let judged = Vec::from_iter(stages().filter(|&it| options.selects(it)).filter_map(judge));
    let values = set.into_iter().map(|it| (it.name, it.values)).collect();
    let setup = Setup { size, values, ..Setup::default() };
    let score =
        if options.selects(Stage::Fragment) { score(&compilation, &setup) } else { Ok(None) };
    if json {
        let stage = |(stage, verdict, advice): &(Stage, _, _)| json!({ "stage": stage.short_name(), "verdict": verdict, "advice": advice });
        let fp16 = match &score {
            Ok(score) => json!(score.as_ref().map(|it| json!({
                "size": it.size,
                "share": it.difference.map_or(0.0, |it| it.share),
                "worst": it.difference.map(|it| it.worst),
                "loss": it.loss,
            }))),
            Err(error) => json!({ "error": error.message }),
        };
        output::print(format!(
            "{}\n",
            json!({ "stages": Vec::from_iter(judged.iter().map(stage)), "fp16": fp16 })
        ))?;
    } else {
        let mut parts = Vec::from_iter(
            judged.iter().map(|(stage, verdict, advice)| describe(*stage, verdict, advice)),
        );
        parts.extend(score.map_or_else(
            |error| Some(format!("fp16: {}\n", error.message)),
            |it| it.as_ref().map(describe_score),
        ));
        output::print(parts.join("\n"))?;
    }
    Ok(output::status_of(&compilation))
}

/// There is a score only for a picture that the chip draws in fp16.
fn score(compilation: &Compilation, setup: &Setup) -> Result<Option<Score>, Error> {
    let images = BTreeMap::new();
    let Some(preview) = Preview::new(compilation, setup, &images).ok().filter(Preview::is_half)
    else {
        return Ok(None);
    };
    let size = preview.size();
    let strip =
        preview.strip(Band { stride: 1, first_row: 0, rows: size[1] }).map_err(Error::input)?;
    let difference = Difference::of(&strip.machine, &strip.exact, size);
    let report = |at| preview.report(at, preview.pixel_inputs(at).as_ref(), compilation);
    Ok(Some(Score { size, difference, loss: difference.and_then(|it| report(it.worst).loss) }))
}

fn describe(stage: Stage, verdict: &Verdict, advice: &Advice) -> String {
    let mut lines = vec![format!("{} stage: {}", stage.name(), verdict.headline)];
    let remarks = verdict.driver.iter().map(|it| &it.text).chain(&verdict.remarks);
    lines.extend(remarks.map(|it| format!("  {it}")));
    let gauge = |Gauge { label, used, limit, .. }: &Gauge| {
        format!("  {label}: {used}{}", limit.map_or(String::new(), |limit| format!(" of {limit}")))
    };
    lines.extend(verdict.gauges.iter().map(gauge));
    lines.extend(verdict.estimates.iter().map(|it| format!("  {}: {}", it.label, it.value)));
    if let Some(peak) = &verdict.peak {
        let names =
            Vec::from_iter(peak.values.iter().map(|it| format!("`{}`", it.name))).join(", ");
        lines.push(format!(
            "  Pressure peak: {} of {} scalars, in {names}",
            peak.scalars, peak.capacity
        ));
    }
    if !verdict.units.is_empty() {
        let units = verdict.units.iter().map(|it| format!("{} {}", it.label, it.used));
        lines.push(format!("  Words that use each unit: {}", Vec::from_iter(units).join(", ")));
    }
    for change in &advice.changes {
        lines.push(format!(
            "  Advice, {}: `{}` {}\n    {}",
            change.place, change.expression, change.gain, change.text
        ));
    }
    if advice.untried > 0 {
        lines.push(format!(
            "  Not measured: {} that could move",
            counted(advice.untried, "smaller expression")
        ));
    }
    lines.join("\n") + "\n"
}

fn describe_score(Score { size: [width, height], difference, loss }: &Score) -> String {
    let Some(Difference { share, worst: [x, y] }) = difference else {
        return format!("fp16: no pixel of {width} x {height} changes visibly\n");
    };
    let loss = loss.iter().map(describe_loss).collect::<String>();
    let loss = String::from_iter(loss.lines().map(|line| format!("  {line}\n")));
    let count = (share * f64::from(width * height)).round();
    format!(
        "fp16: {count} of {width} x {height} pixels change visibly ({:.1}%). At {x},{y}:\n{loss}",
        100.0 * share
    )
}

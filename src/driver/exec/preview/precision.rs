//! Finds where a pixel loses its precision, by experiment.
//!
//! The source's NIR runs with some expressions in fp32 and the others in fp16. All start in fp32,
//! and are given up for as long as the pixel stays mended. Those that are left are the cause.

use std::collections::BTreeSet;

use base::source::{FileId, Span, Stage};
use view::preview::{Loss, LossPlace};
use view::{IntoTree, Sort};

use super::PixelInputs;
use super::explanation::{Evaluation, evaluations};
use super::pixel::{Colour, VISIBLE_DIFFERENCE, distance};
use crate::Compilation;
use crate::exec::invoke::{NamedExecutor, Resources};

/// A pixel is mended if at most this share of its error is left.
const MENDED: f64 = 0.25;
/// More lines than this are no longer a place.
const MOST_LINES: usize = 4;

struct Experiment<'a> {
    program: NamedExecutor<'a>,
    pixel: &'a PixelInputs,
    spans: Vec<Option<Span>>,
    /// The colours of the pixel's quad in fp32. All four count, so that luck rarely mends them.
    wanted: Vec<Colour>,
}

impl Experiment<'_> {
    fn resources(&self, is_wide: impl Fn(Span) -> bool) -> Resources {
        let mut resources = self.pixel.resources.clone();
        resources.environment.narrowed =
            self.spans.iter().map(|it| it.is_some_and(|it| !is_wide(it))).collect();
        resources
    }

    /// How far off the quad is, when only the expressions that `is_wide` accepts are in fp32.
    fn error(&self, is_wide: impl Fn(Span) -> bool) -> f64 {
        let found = self.pixel.colours(&self.program, &self.resources(is_wide));
        found.map_or(4.0, |found| found.iter().zip(&self.wanted).map(|(a, b)| distance(a, b)).sum())
    }
}

/// Drops ever smaller runs of `items` for as long as `suffices` accepts the rest, as delta
/// debugging does. It gives up once more than `most` have proved to be needed.
fn needed<T: Copy>(
    mut items: Vec<T>,
    most: usize,
    suffices: impl Fn(&[T]) -> bool,
) -> Option<Vec<T>> {
    let mut size = items.len();
    while size > 1 {
        size = size.div_ceil(2);
        let mut start = 0;
        while start < items.len() {
            let rest = [&items[..start], &items[items.len().min(start + size)..]].concat();
            if suffices(&rest) {
                items = rest
            } else {
                start += size
            }
            if start > most * size {
                return None;
            }
        }
    }
    Some(items)
}

pub fn loss(compilation: &Compilation, pixel: &PixelInputs) -> Option<Loss> {
    let (sources, program) =
        (&compilation.sources, NamedExecutor::source(compilation, Stage::Fragment)?);
    let wanted = pixel.colours(&program, &pixel.resources).ok()?;
    let experiment = Experiment { program, pixel, spans: compilation.origins.spans(), wanted };
    let listing = compilation.records_of(Stage::Fragment).next()?.snapshot.listing();
    let line_of = |span: Span| -> (FileId, u32) { (span.file, sources.position(span).line) };
    let span_of = |line: &view::Line| *experiment.spans.get(line.origin? as usize)?;
    let lines = listing.lines.iter().filter_map(span_of).map(|it| (it, line_of(it))).into_map();

    let whole = experiment.error(|_| false);
    if whole <= VISIBLE_DIFFERENCE {
        return Some(Loss {
            places: Vec::new(),
            cause: "No one place was found: the source's own expressions hold up in fp16 here."
                .to_owned(),
            advice:
                "The loss comes from the steps that the chip takes for them. Try another pixel."
                    .to_owned(),
        });
    }
    let is_mended = |is_wide: &dyn Fn(Span) -> bool| experiment.error(is_wide) <= MENDED * whole;
    let on =
        |wide: &[(FileId, u32)], span: Span| lines.get(&span).is_some_and(|it| wide.contains(it));
    let all = Vec::from_iter(lines.values().copied().into_set());
    let culprits = needed(all, MOST_LINES, |wide| is_mended(&|span| on(wide, span)));
    // They must also do harm by themselves.
    let culprits =
        culprits.filter(|it| experiment.error(|span| !on(it, span)) > VISIBLE_DIFFERENCE);
    let Some(culprits) = culprits else {
        return Some(Loss {
            places: Vec::new(),
            cause: "No one place is at fault: the roundings of many lines add up.".to_owned(),
            advice: "Compute more of the result in the application or the vertex shader, which have fp32.".to_owned(),
        });
    };
    let on_lines = Vec::from_iter(lines.keys().copied().filter(|&it| on(&culprits, it)));
    let expressions =
        needed(on_lines.clone(), on_lines.len(), |wide| is_mended(&|it| wide.contains(&it)))?;

    // Two runs can be compared only until their paths part, so each line is also narrowed alone.
    let trace = |is_narrow: &dyn Fn(Span) -> bool| {
        let resources =
            experiment.resources(|span| !(expressions.contains(&span) && is_narrow(span)));
        PixelInputs { inputs: pixel.inputs.clone(), resources, thread: pixel.thread }
            .trace(&experiment.program)
    };
    let exact = trace(&|_| false);
    let evaluate = |narrow: &[(FileId, u32)]| {
        let half = trace(&|span| on(narrow, span));
        let mut found = evaluations([&exact, &half], &listing, &experiment.spans);
        found.retain(|it| expressions.contains(&it.span) && on(narrow, it.span));
        found
    };
    let alone = culprits.chunks(1).filter(|_| culprits.len() > 1);
    let mut found = Vec::from_iter(alone.chain([&culprits[..]]).flat_map(evaluate));
    found.order_by(|a, b| b.growth().total_cmp(&a.growth()));
    let (cause, advice) = found.first().map_or((String::new(), ""), Evaluation::explain);
    let constant =
        |operand| compilation.program.as_ref()?.constant_behind(Stage::Fragment, operand);
    let advice = match found.first().and_then(Evaluation::lost_operand).and_then(constant) {
        Some(span) => format!(
            "Make the small term larger: it is `{}`, on {}.",
            sources.excerpt(span),
            sources.line_name(span)
        ),
        None => advice.to_owned(),
    };
    let origin_of = |span: Span| listing.lines.iter().rfind(|it| span_of(it) == Some(span))?.origin;
    let ranked = found.iter().map(|it| (it.span, it.origin));
    let mut named = BTreeSet::new();
    let places = ranked.chain(expressions.iter().filter_map(|&it| Some((it, origin_of(it)?))));
    let place = |(span, origin)| LossPlace {
        origin,
        line: line_of(span).1,
        place: sources.line_name(span),
        expression: sources.excerpt(span),
    };
    let places = places.filter(|it| named.insert(line_of(it.0))).map(place).collect();
    Some(Loss { places, cause, advice })
}

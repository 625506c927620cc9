//! What a pointer points at, and everything in the other panes that is related to it.

use base::source::{Span, Stage};
use protocol::Selection;
use protocol::message::{Pointer, Relatives};
use view::{OriginId, Sort};

use super::{Analysis, StageViews, reasons};

/// What a pointer resolves to.
#[derive(Default)]
struct Subject {
    origins: Vec<OriginId>,
    /// This is set if the subject is one instruction rather than source text.
    instruction: Option<OriginId>,
    span: Option<Span>,
    moved: bool,
}

impl Analysis {
    pub fn relatives(&self, stage: Stage, pointer: &Pointer) -> Option<Relatives> {
        let views = self.stages.get(&stage)?;
        let Analysis { compilation, offsets, .. } = self;
        let Some(subject) = Finder { analysis: self, views }.subject(pointer) else {
            return Some(Relatives::default());
        };
        let is_related = compilation.origins.relatives(&subject.origins);
        let sources =
            compilation.origins.sources().filter(|(origin, _)| is_related[origin.id() as usize]);
        let mut spans: Vec<_> = sources.map(|(_, span)| span).collect();
        // An outer span hides those within it. The subject's own text comes first.
        spans.order_by_key(|span| (span.file, span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|inner, outer| contains(*outer, *inner));
        spans.order_by_key(|&span| !subject.span.is_some_and(|own| contains(span, own)));

        let span = subject.span.and_then(|span| offsets.to_editor(span));
        Some(Relatives {
            selection: Some(Selection { span, origin: subject.instruction }),
            moved: subject.moved,
            other_stage: self.other_stage(stage, &subject),
            origins: (0..)
                .zip(&is_related)
                .filter(|(_, related)| **related)
                .map(|(id, _)| id)
                .collect(),
            spans: spans.into_iter().filter_map(|span| offsets.to_editor(span)).collect(),
            ..Relatives::default()
        })
    }

    /// In a text that holds several stages, the subject may have code in another one only.
    fn other_stage(&self, stage: Stage, subject: &Subject) -> Option<Stage> {
        let has_code =
            |views: &StageViews| subject.origins.iter().any(|&it| views.survives[it as usize]);
        let shares_text = |other| self.offsets.file_of(other) == self.offsets.file_of(stage);
        if subject.instruction.is_some() || has_code(&self.stages[&stage]) {
            return None;
        }
        let mut others = self.stages.iter();
        others
            .find(|(other, views)| shares_text(**other) && has_code(views))
            .map(|(&other, _)| other)
    }

    /// The relatives, and why those that are machine operations are where they are.
    pub fn explain(&self, stage: Stage, pointer: &Pointer) -> Option<Relatives> {
        let relatives = self.relatives(stage, pointer)?;
        let decisions = self.compilation.records_of(stage).flat_map(|record| &record.decisions);
        let (placements, operation_count) =
            reasons::placements(&self.stages[&stage].grid, decisions, &relatives);
        Some(Relatives { placements, operation_count, ..relatives })
    }
}

fn contains(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

struct Finder<'a> {
    analysis: &'a Analysis,
    views: &'a StageViews,
}

impl Finder<'_> {
    fn subject(&self, pointer: &Pointer) -> Option<Subject> {
        let offsets = &self.analysis.offsets;
        match pointer {
            Pointer::Origin(origin) => self.instruction(*origin),
            Pointer::Text(span) => self.text(offsets.to_compiler(span)?),
            Pointer::Saved(Selection { span, origin }) => {
                let span = span.as_ref().and_then(|span| offsets.to_compiler(span));
                let same = origin.and_then(|it| self.instruction(it)).filter(|it| it.span == span);
                same.or_else(|| self.saved_text(span?, origin.is_some()))
            }
        }
    }

    fn instruction(&self, origin: OriginId) -> Option<Subject> {
        let span = *self.analysis.spans.get(origin as usize)?;
        Some(Subject { origins: vec![origin], instruction: Some(origin), span, moved: false })
    }

    /// Code that the language implies has an empty span, and is not what a click there means.
    fn sources(&self) -> impl Iterator<Item = (OriginId, Span)> + '_ {
        let sources = self.analysis.compilation.origins.sources();
        sources.filter(|(_, span)| span.start < span.end).map(|(origin, span)| (origin.id(), span))
    }

    /// Everything written within `span`.
    fn within(&self, span: Span) -> Option<Subject> {
        let inside = self.sources().filter(|&(_, inner)| contains(span, inner));
        let origins: Vec<_> = inside.map(|(origin, _)| origin).collect();
        (!origins.is_empty()).then_some(Subject { origins, span: Some(span), ..Subject::default() })
    }

    fn text(&self, span: Span) -> Option<Subject> {
        let line = self.line_around(span)?;
        let selected = if span.start < span.end { self.within(span) } else { None };
        selected.or_else(|| self.within(self.expression_around(span, line).unwrap_or(line)))
    }

    /// The smallest expression on `line` around `span`. A name or a swizzle rarely has code of its
    /// own, so one that fills a slot is preferred.
    fn expression_around(&self, span: Span, line: Span) -> Option<Span> {
        let character = Span { end: span.end.max(span.start + 1), ..span };
        let around = self
            .sources()
            .filter(|&(_, outer)| contains(outer, character) && contains(line, outer));
        let vanished = |origin: OriginId| !self.views.survives[origin as usize];
        around
            .min_by_key(|&(origin, span)| (vanished(origin), span.end - span.start))
            .map(|(_, span)| span)
    }

    fn line_around(&self, span: Span) -> Option<Span> {
        let file = &self.analysis.compilation.sources[span.file];
        let is_inside = span.end as usize <= file.text.len();
        is_inside.then(|| {
            Span::new(span.file, file.line_at(span.start).start..file.line_at(span.end).end)
        })
    }

    fn saved_text(&self, span: Span, lost_instruction: bool) -> Option<Subject> {
        if let Some(subject) = self.within(span) {
            return Some(Subject { moved: lost_instruction, ..subject });
        }
        let spans = self.sources().map(|(_, other)| other).filter(|other| other.file == span.file);
        let distance = |other: &Span| {
            u64::from(other.start.abs_diff(span.start)) + u64::from(other.end.abs_diff(span.end))
        };
        Some(Subject { moved: true, ..self.within(spans.min_by_key(distance)?)? })
    }
}

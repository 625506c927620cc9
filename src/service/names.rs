//! What the source calls the value that an instruction computes.

use std::collections::BTreeMap;

use base::source::{Span, Stage};
use driver::Compilation;
use view::{IntoTree, OriginId};

/// The most characters of a label. It has to fit in a slot of the grid.
const LABEL_LENGTH: usize = 10;

pub struct SourceNames {
    /// The expression of each origin. For a function's result, it is the call that is assigned.
    spans: Vec<Option<Span>>,
    /// The variable to which each expression is assigned.
    targets: BTreeMap<Span, Span>,
}

impl SourceNames {
    pub fn new(compilation: &Compilation, stage: Stage) -> Self {
        let namings = compilation.program.as_ref().map_or_else(Vec::new, |it| it.namings(stage));
        let targets = namings.iter().map(|it| (it.value, it.target)).into_map();
        let (origins, spans) = (&compilation.origins, compilation.origins.spans());
        // A caller is translated after its callees, so its name is the ancestor with the highest number.
        let mut named = vec![None; spans.len()];
        for (origin, _) in
            origins.sources().filter(|it| matches!(targets.get(&it.1), Some(Some(_))))
        {
            named[origin.id() as usize] = Some(origin.id() as usize);
        }
        let named = origins.highest_ancestors(|origin| named[origin as usize]);
        let resolve = |(&own, named): (&Option<Span>, Option<usize>)| {
            let is_returned = targets.get(&own?) == Some(&None);
            named.filter(|_| is_returned).map_or(own, |caller| spans[caller])
        };
        Self {
            spans: spans.iter().zip(named).map(resolve).collect(),
            targets: targets
                .iter()
                .filter_map(|(&value, &target)| Some((value, target?)))
                .into_map(),
        }
    }

    pub fn span(&self, origin: OriginId) -> Option<Span> {
        *self.spans.get(origin as usize)?
    }

    /// The variable that gets the value, or else the expression itself.
    pub fn name(&self, compilation: &Compilation, origin: OriginId) -> Option<String> {
        let span = self.span(origin)?;
        Some(compilation.sources.excerpt(*self.targets.get(&span).unwrap_or(&span)))
    }

    /// A short name without spaces. What only reads a variable goes by that variable.
    pub fn label(&self, compilation: &Compilation, origin: OriginId) -> Option<String> {
        let own = compilation.sources.excerpt(self.span(origin)?);
        let is_name = |it: char| it.is_alphanumeric() || "_.[]…".contains(it);
        let is_variable =
            own.starts_with(char::is_alphabetic) && without_brackets(&own).chars().all(is_name);
        Some(shortened(&if is_variable { own } else { self.name(compilation, origin)? }))
    }
}

/// Replaces what is in brackets by an ellipsis.
fn without_brackets(text: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0_u32);
    for character in text.chars() {
        depth = depth.saturating_sub(")]".contains(character).into());
        let opens = "([".contains(character);
        if depth == 0 {
            kept.push(character);
            kept.extend(opens.then_some('…'));
        }
        depth += u32::from(opens);
    }
    kept
}

fn shortened(text: &str) -> String {
    let (text, fits) =
        (text.replace([' ', ';'], ""), |it: &str| it.chars().count() <= LABEL_LENGTH);
    let text = if fits(&text) { text } else { text.trim_start_matches("gl_").to_owned() };
    let text = if fits(&text) { text } else { without_brackets(&text) };
    if fits(&text) {
        return text;
    }
    let start: String = text.chars().take(LABEL_LENGTH - 1).collect();
    format!("{}…", start.trim_end_matches('…'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_expression_loses_its_brackets_before_its_end() {
        for (text, label) in [
            ("x[i + 1]", "x[i+1]"),
            ("gl_FragColor", "FragColor"),
            ("fract(p.wzyx - a)", "fract(…)"),
            ("(a * x[i].x + y[i].x) * s", "(…)*s"),
            ("brightness * contrast", "brightnes…"),
        ] {
            assert_eq!(shortened(text), label);
        }
    }
}

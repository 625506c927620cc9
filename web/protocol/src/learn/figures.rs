//! The facts that a lesson quotes, and the claims that it makes about them.

use std::collections::BTreeMap;

/// Figures about one program, such as `words`, by name.
pub type Facts = BTreeMap<String, u32>;

/// The scene name that stands for the program as the student has it.
pub const LIVE_SCENE: &str = "now";

/// The facts that one page can quote.
#[derive(Clone, Copy)]
pub struct Figures<'a> {
    /// The scene of a fact that names none.
    pub scene: &'a str,
    pub by_scene: &'a BTreeMap<String, Facts>,
    /// The number that the student has typed, which is the fact `answer`.
    pub answer: Option<u32>,
}

impl Figures<'_> {
    /// The value of a number, of `fact` or of `scene.fact`.
    pub fn value(self, name: &str) -> Option<u32> {
        if name == "answer" {
            return self.answer;
        }
        let (scene, fact) = name.split_once('.').unwrap_or((self.scene, name));
        name.parse().ok().or_else(|| self.by_scene.get(scene)?.get(fact).copied())
    }

    /// Replaces `{fact}` with its value, and `{fact noun}` with the value and the noun in the right
    /// number. A fact that is not known becomes `…`. Braces around anything else, as in
    /// code that a task quotes, stay as they are.
    pub fn fill(self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some((inside, after)) = piece.split_once('}').filter(|it| names_fact(it.0)) else {
                filled.extend(["{", piece]);
                continue;
            };
            let (name, noun) = inside.split_at(inside.find(' ').unwrap_or(inside.len()));
            let value = self.value(name);
            filled += &value.map_or("…".into(), |value| value.to_string());
            filled.extend([
                noun,
                if noun.is_empty() || value == Some(1) { "" } else { "s" },
                after,
            ]);
        }
        filled
    }

    /// Whether a claim such as `words < other.words` holds. An unknown fact makes it false.
    pub fn holds(self, claim: &str) -> bool {
        let [left, relation, right] = claim.split(' ').collect::<Vec<_>>()[..] else {
            return false;
        };
        self.value(left).zip(self.value(right)).is_some_and(|(left, right)| match relation {
            "<" => left < right,
            "<=" => left <= right,
            "==" => left == right,
            ">=" => left >= right,
            ">" => left > right,
            _ => false,
        })
    }
}

/// Whether the text between two braces is a name, with or without a noun after it.
fn names_fact(inside: &str) -> bool {
    inside.starts_with(char::is_alphanumeric)
        && inside.chars().all(|it| it.is_alphanumeric() || "_-. ".contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_claims_take_their_figures_from_the_facts() {
        let facts = |words| Facts::from([("words".into(), words)]);
        let by_scene = BTreeMap::from([("wide".into(), facts(1)), ("thin".into(), facts(4))]);
        let figures = Figures { scene: "wide", by_scene: &by_scene, answer: None };
        assert_eq!(
            figures.fill("{words word}, not {thin.words word} or {spills}."),
            "1 word, not 4 words or …."
        );
        assert!(figures.holds("words < thin.words") && figures.holds("thin.words == 4"));
        assert!(!figures.holds("words > 1") && !figures.holds("spills == 0"));
    }

    #[test]
    fn braces_that_name_no_fact_stay_text() {
        let by_scene = BTreeMap::from([("set".into(), Facts::from([("words".into(), 2)]))]);
        let figures = Figures { scene: "set", by_scene: &by_scene, answer: None };
        for text in ["for (;;) { s += x; }", "{s+=x;}", "void main() {} and then {"] {
            assert_eq!(figures.fill(text), text);
        }
        assert_eq!(figures.fill("{ in {words word} }"), "{ in 2 words }");
    }
}

//! Lists in sentences.

/// A longer list is cut short, because nobody would read it.
const MAX_NAMED: usize = 4;

/// Joins items, as in `a, b and c` or `a, b, c, d and 7 more`.
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > MAX_NAMED + 1 {
        let more = items.drain(MAX_NAMED..).count();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// The form of a verb for so many subjects.
pub fn agreeing(count: usize, one: &'static str, many: &'static str) -> &'static str {
    if count == 1 { one } else { many }
}

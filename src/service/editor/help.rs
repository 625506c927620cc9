//! Sentences about the built-ins, and names for their parameters. Which built-ins exist, and with
//! what types, is the compiler's business: one that has no line here is offered without help.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Each line is `names | parameters | sentence`. Overloads with a different number of parameters
/// have a list each, separated by `;`.
const TABLE: &str = include_str!("help.txt");

#[derive(Clone, Copy)]
pub struct Entry {
    pub parameters: &'static str,
    sentence: &'static str,
}

/// The entries, by each of their names.
pub static BY_NAME: LazyLock<BTreeMap<&str, Entry>> = LazyLock::new(|| {
    let mut by_name = BTreeMap::new();
    for line in TABLE.lines() {
        let mut fields = line.splitn(3, '|').map(str::trim);
        let mut next = || fields.next().expect("each line of help.txt has three fields");
        let (names, entry) = (next(), Entry { parameters: next(), sentence: next() });
        by_name.extend(names.split(' ').map(|name| (name, entry)));
    }
    by_name
});

pub fn sentence(name: &str) -> &'static str {
    BY_NAME.get(name).map_or("", |entry| entry.sentence)
}

/// The names of the parameters of the overload that has `count`, or none if they are not known.
pub fn parameter_names(name: &str, count: usize) -> impl Iterator<Item = &'static str> {
    let mut lists = BY_NAME.get(name).map_or("", |entry| entry.parameters).split(';');
    lists.find(|list| list.split_whitespace().count() == count).unwrap_or("").split_whitespace()
}

//! Small helpers for the wording of messages.

/// Such as `1 word` or `3 words`.
pub fn counted(number: u32, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The text with its first letter in upper case, if that is ASCII.
pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map(|it| it.to_ascii_uppercase()).into_iter().chain(characters).collect()
}

/// The words of a text, with one space between each two.
pub fn single_spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        spaced += if spaced.is_empty() { "" } else { " " };
        spaced += word;
    }
    spaced
}

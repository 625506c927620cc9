//! Takes one line of text apart.

/// The result of parsing part of a line. The error is a message for the user, and the caller adds
/// the line's span.
pub type Parsed<T> = Result<T, String>;

/// The unread rest of a line. Every method skips the blanks before what it reads.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn rest(self) -> &'a str {
        self.0.trim()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.0.trim_start().strip_prefix(text) else { return false };
        self.0 = rest;
        true
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_end(self) -> Parsed<()> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    pub fn expected(mut self, what: &str) -> String {
        match self.name() {
            "" => format!("expected {what}"),
            found => format!("expected {what}, but found `{found:.40}`"),
        }
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let text = self.0.trim_start();
        let taken;
        (taken, self.0) = text.split_at(text.find(|it| !belongs(it)).unwrap_or(text.len()));
        taken
    }

    /// Reads letters, digits and underscores.
    pub fn word(&mut self) -> &'a str {
        self.take_while(|it| it.is_ascii_alphanumeric() || it == '_')
    }

    /// Reads everything up to the next blank.
    pub fn name(&mut self) -> &'a str {
        self.take_while(|it| !it.is_whitespace())
    }

    pub fn number(&mut self) -> Parsed<u32> {
        let before = *self;
        integer(self.word()).ok_or_else(|| before.expected("a number"))
    }

    /// Reads decimal digits, which letters may follow.
    pub fn digits(&mut self, limit: u32) -> Parsed<u32> {
        let before = *self;
        let number = self.take_while(|it| it.is_ascii_digit()).parse().ok();
        number
            .filter(|&it| it <= limit)
            .ok_or_else(|| before.expected(&format!("a number up to {limit}")))
    }

    /// Reads decimal digits, perhaps after a minus sign.
    pub fn signed_digits(&mut self, limit: u32) -> Parsed<i32> {
        let sign = if self.eat("-") { -1 } else { 1 };
        Ok(sign * self.digits(limit)? as i32)
    }

    /// If a `(` comes next, reads up to the matching `)` and returns the text between them.
    pub fn group(&mut self) -> Parsed<Option<&'a str>> {
        if !self.eat("(") {
            return Ok(None);
        }
        let mut depth = 1;
        let end = self.0.find(|it| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            depth == 0
        });
        let (inside, after) = self.0.split_at(end.ok_or("a `(` is never closed")?);
        self.0 = &after[1..];
        Ok(Some(inside))
    }

    pub fn required_group(&mut self) -> Parsed<&'a str> {
        self.group()?.ok_or_else(|| self.expected("`(`"))
    }
}

/// Parses a decimal or hexadecimal integer. A negative one is returned in two's complement.
pub fn integer(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().or_else(|| text.parse::<i32>().ok().map(|it| it as u32)),
    }
}

/// Splits a list at the commas that are outside all parentheses.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = text.split(move |it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        it == ',' && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty())
}

/// Parses one to four of the letters x, y, z and w.
pub fn lanes(letters: &str) -> Parsed<Vec<u8>> {
    let lanes: Option<Vec<_>> = letters.chars().map(|it| Some("xyzw".find(it)? as u8)).collect();
    let lanes = lanes.filter(|lanes| (1..=4).contains(&lanes.len()));
    lanes.ok_or_else(|| format!("`{letters:.40}` is not one to four of x, y, z and w"))
}

pub fn mask(letters: &str) -> Parsed<u8> {
    Ok(lanes(letters)?.into_iter().fold(0, |mask, lane| mask | 1 << lane))
}

pub fn require(holds: bool, message: impl FnOnce() -> String) -> Parsed<()> {
    if holds { Ok(()) } else { Err(message()) }
}

/// Returns `value`, or an error that names `what` if it is above `limit`.
pub fn at_most(limit: u32, what: &str, value: u32) -> Parsed<u32> {
    require(value <= limit, || format!("{what} is {value}, but the limit is {limit}"))?;
    Ok(value)
}

//! SVG as a plain tree, which becomes both part of the page and a file of its own.

use yew::prelude::*;
use yew::virtual_dom::VTag;

pub struct Shape {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Shape>,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    pub fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }

    pub fn inset(self, across: f32, down: f32) -> Self {
        let (width, height) = (self.width - 2.0 * across, self.height - 2.0 * down);
        Self { x: self.x + across, y: self.y + down, width, height }
    }

    pub fn middle(self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }
}

/// The distance from the middle of a line of text to its baseline. Not every program knows `dominant-baseline`.
const BASELINE: f32 = 3.8;

impl Shape {
    fn new(tag: &'static str, class: &str) -> Self {
        let attributes = Vec::from_iter((!class.is_empty()).then(|| ("class", class.to_owned())));
        Self { tag, attributes, text: String::new(), children: Vec::new() }
    }

    pub fn group(class: &str, children: Vec<Shape>) -> Self {
        Self { children, ..Self::new("g", class) }
    }

    pub fn rectangle(class: &str, area: Area, radius: f32) -> Self {
        let Area { x, y, width, height } = area;
        let numbers = [("x", x), ("y", y), ("width", width), ("height", height), ("rx", radius)];
        Self::new("rect", class).with_numbers(&numbers)
    }

    pub fn path(class: &str, data: String) -> Self {
        Self::new("path", class).with("d", data)
    }

    /// The text is centred on the point, unless its class says otherwise.
    pub fn text(class: &str, (x, y): (f32, f32), text: &str) -> Self {
        let shape = Self::new("text", class).with_numbers(&[("x", x), ("y", y + BASELINE)]);
        Self { text: text.to_owned(), ..shape }
    }

    pub fn with(mut self, name: &'static str, value: String) -> Self {
        self.attributes.push((name, value));
        self
    }

    /// Adds one of the attributes by which the page knows what is pointed at.
    pub fn with_index(self, name: &'static str, index: Option<u32>) -> Self {
        index.into_iter().fold(self, |shape, index| shape.with(name, index.to_string()))
    }

    pub fn with_help(self, title: &str, help: &str) -> Self {
        self.with("data-title", title.to_owned()).with("data-help", help.to_owned())
    }

    fn with_numbers(self, numbers: &[(&'static str, f32)]) -> Self {
        numbers.iter().fold(self, |shape, (name, number)| shape.with(name, format!("{number:.1}")))
    }

    pub fn moved(self, x: f32, y: f32) -> Self {
        Self::group("", vec![self]).with("transform", format!("translate({x:.1} {y:.1})"))
    }

    pub fn html(self) -> Html {
        let mut tag = VTag::new(self.tag);
        for (name, value) in self.attributes {
            tag.add_attribute(name, value);
        }
        if !self.text.is_empty() {
            tag.add_child(self.text.into());
        }
        tag.add_children(self.children.into_iter().map(Shape::html));
        tag.into()
    }

    /// Writes the shape as SVG, without the attributes that only the page uses.
    pub fn write(&self, file: &mut String) {
        file.extend(["<", self.tag]);
        for (name, value) in self.attributes.iter().filter(|it| !it.0.starts_with("data-")) {
            file.extend([" ", name, "=\"", &escaped(value), "\""]);
        }
        file.extend([">", &escaped(&self.text)]);
        self.children.iter().for_each(|child| child.write(file));
        file.extend(["</", self.tag, ">\n"]);
    }
}

pub fn escaped(text: &str) -> String {
    // XML has no way to write most control characters.
    let text = text.replace(char::is_control, " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn text_stays_text_in_a_file() {
        let mut file = String::new();
        Shape::text("a\"b", (1.0, 2.2), "x < y & z\0").with_help("t", "h").write(&mut file);
        assert_eq!(file, "<text class=\"a&quot;b\" x=\"1.0\" y=\"6.0\">x &lt; y &amp; z </text>\n");
    }
}

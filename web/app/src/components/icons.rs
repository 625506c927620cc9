//! Line icons on a grid of 16.

use yew::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Check,
    Close,
    Columns,
    Down,
    Download,
    End,
    Error,
    Help,
    Inline,
    Keyboard,
    Left,
    Link,
    Maximise,
    More,
    Open,
    Panes,
    Pause,
    Play,
    Present,
    Restore,
    Result,
    Right,
    Sliders,
    Start,
    Theme,
    Warning,
}

impl Icon {
    /// A button that shows only this icon. The label is its name and its tooltip.
    pub fn button(self, label: &str, onclick: Callback<MouseEvent>) -> Html {
        let label = AttrValue::from(label.to_owned());
        html! { <button class="icon" aria-label={&label} data-help={&label} {onclick}>{self.draw()}</button> }
    }

    pub fn draw(self) -> Html {
        let path = match self {
            Icon::Check => "M3 8.5l3.2 3.2L13 4.8",
            Icon::Close => "M4 4l8 8M12 4l-8 8",
            Icon::Columns => "M2.5 3.5h11v9h-11zM8 3.5v9",
            Icon::Down => "M4.5 6.5L8 10l3.5-3.5",
            Icon::Download => "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
            Icon::End => "M4.5 4l4 4-4 4M11.5 4v8",
            Icon::Error => "M8 2a6 6 0 100 12A6 6 0 008 2zM6 6l4 4M10 6l-4 4",
            Icon::Help => {
                "M8 1.8a6.2 6.2 0 100 12.4A6.2 6.2 0 008 1.8zM6.2 6.4a1.8 1.8 0 112.6 1.6c-.5.3-.8.6-.8 1.2M8 11.3v.1"
            }
            Icon::Inline => "M2.5 3.5h11v9h-11zM2.5 8h11",
            Icon::Keyboard => {
                "M1.5 4h13v8h-13zM4.3 6.7h.1M6.8 6.7h.1M9.2 6.7h.1M11.7 6.7h.1M5 9.5h6"
            }
            Icon::Left => "M10 4L6 8l4 4",
            Icon::Link => {
                "M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1"
            }
            Icon::Maximise => "M9.5 3H13v3.5M6.5 13H3V9.5M13 3L9.5 6.5M3 13l3.5-3.5",
            Icon::More => "M3 7.6h.5v.8H3zM7.75 7.6h.5v.8h-.5zM12.5 7.6h.5v.8h-.5z",
            Icon::Open => "M2 12.5v-9h4L7.5 5H14v7.5z",
            Icon::Panes => "M2.5 3h11v10h-11zM6.5 3v10M6.5 8h7",
            Icon::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Icon::Play => "M5 3l8 5-8 5z",
            Icon::Present => "M2 3h12v8H2zM8 11v2.5M5.5 13.5h5",
            Icon::Restore => "M13 6.5H9.5V3M3 9.5h3.5V13M9.5 6.5L13 3M6.5 9.5L3 13",
            Icon::Result => "M3 4h10M3 6.7h7M3 9.3h10M3 12h5",
            Icon::Right => "M6 4l4 4-4 4",
            Icon::Sliders => "M2.5 5h11M2.5 11h11M6 3v4M10.5 9v4",
            Icon::Start => "M11.5 4l-4 4 4 4M4.5 4v8",
            Icon::Theme => "M13.2 9.6A5.6 5.6 0 016.4 2.8a5.6 5.6 0 106.8 6.8z",
            Icon::Warning => "M8 2.5l6 10.5H2zM8 6.5v3M8 11.2v.1",
        };
        html! { <svg class="glyph" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
    }
}

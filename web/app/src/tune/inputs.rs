//! The pane of controls: the picture's size and shape, the textures and the uniforms.

use protocol::tune::{Control, Outline, Setup};
use view::Choice;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::{Action, images, load_image};
use crate::app::Message;
use crate::components::options::select;
use crate::components::value_field::{Shape, ValueField};
use crate::components::{Contents, Page, placeholder};
use crate::files;

const SIZES: [[u32; 2]; 7] =
    [[64, 64], [128, 128], [256, 256], [512, 512], [320, 180], [640, 360], [1280, 720]];
/// A longer uniform gets one field for all its numbers.
const MOST_FIELDS: usize = 4;

pub fn pane(page: &Page) -> Contents {
    let (model, setup) = (&page.session.tune, &page.session.state.tune.setup);
    let body = match &model.drawing.outline {
        None => placeholder("Uniforms and textures can be set here once there is a picture."),
        Some(Outline { is_scripted: true, .. }) => {
            placeholder("The [test] section sets the uniforms and draws. Edit it to change them.")
        }
        Some(outline) => html! {
            <div class="uniforms">
                {frame(page, outline)}
                {for outline.samplers.iter().map(|(name, texture)| sampler(page, outline, name, texture))}
                {for outline.controls.iter().map(|control| uniform(page, control))}
            </div>
        },
    };
    let caption = html! {
        if *setup != Setup::default() || !page.session.state.tune.images.is_empty() {
            <button class="link" onclick={page.does(Action::ResetInputs.into())}>{"Reset"}</button>
        }
    };
    Contents { tabs: None, caption, body }
}

fn row(name: &str, label: &str, fields: Html) -> Html {
    html! {
        <div key={name} class="uniform" role="group" aria-label={name.to_owned()}>
            <span class="name"><code>{name.to_owned()}</code><span>{label.to_owned()}</span></span>
            <span class="fields">{fields}</span>
        </div>
    }
}

fn on_choice(page: &Page, action: impl Fn(String) -> Action + 'static) -> Callback<Event> {
    page.act.reform(move |event: Event| {
        action(event.target_unchecked_into::<HtmlSelectElement>().value()).into()
    })
}

fn frame(page: &Page, outline: &Outline) -> Html {
    let choice = |[width, height]: [u32; 2]| Choice {
        name: format!("{width}x{height}"),
        label: format!("{width} × {height}"),
    };
    let unusual = (!SIZES.contains(&outline.size)).then_some(outline.size);
    let sizes: Vec<_> = SIZES.into_iter().chain(unusual).map(choice).collect();
    let present = outline.size;
    let set_size = on_choice(page, move |name| {
        Action::SetSize(
            SIZES.into_iter().find(|&size| choice(size).name == name).unwrap_or(present),
        )
    });
    html! {
        <div key="the frame" class="uniform">
            <span class="name">{"Draw on"}</span>
            <span class="fields">
                {select("Shape", &outline.shapes, &outline.shape, on_choice(page, Action::SetShape))}
                {select("Picture size", &sizes, &choice(present).name, set_size)}
            </span>
        </div>
    }
}

fn sampler(page: &Page, outline: &Outline, name: &str, built_in: &str) -> Html {
    let own = page.session.state.tune.images.get(name).map(|image| Choice {
        name: String::new(),
        label: match images::is_missing(page.session, image) {
            true => format!("{} (missing)", image.file),
            false => format!("{}, {} × {}", image.file, image.size[0], image.size[1]),
        },
    });
    let sampler = name.to_owned();
    let set_texture =
        on_choice(page, move |texture| Action::SetTexture { sampler: sampler.clone(), texture });
    let (app, sampler) = (page.app.clone(), name.to_owned());
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        for file in files::list(input.files()) {
            let loading = load_image(file, Some(sampler.clone()));
            app.send_future(async { Message::Act(loading.await) });
        }
        input.set_value("");
    };
    let chosen = if own.is_some() { "" } else { built_in };
    let fields = html! {
        <>
            {select("Texture", own.iter().chain(&outline.textures), chosen, set_texture)}
            <label class="control picker" data-help="Or drop an image on the page. It stays in this browser, and a link holds only its name.">
                {"Image…"}
                <input type="file" accept="image/*" aria-label={format!("Image for {name}")} {onchange} />
            </label>
        </>
    };
    row(name, "sampler2D", fields)
}

fn uniform(page: &Page, control: &Control) -> Html {
    let Control { name, label, values: usual, range, holds_integers } = control;
    let given = page.session.state.tune.setup.values.get(name).map_or(&[][..], Vec::as_slice);
    let values: Vec<f64> =
        given.iter().chain(usual.iter().skip(given.len())).take(usual.len()).copied().collect();
    // Puts a field's numbers in the place of the values from `first` on.
    let setter = |first: usize| {
        let (name, values) = (name.clone(), values.clone());
        page.act.reform(move |typed: Vec<f64>| {
            let mut values = values.clone();
            values[first..][..typed.len()].copy_from_slice(&typed);
            Action::SetValues(name.clone(), values).into()
        })
    };
    let count = if values.len() <= MOST_FIELDS { 1 } else { values.len() };
    let shape = Shape { count, holds_integers: *holds_integers, is_test_input: false };
    let field = |first: usize, label: String, value: String| {
        html! { <ValueField {label} {value} {shape} onchange={setter(first)} /> }
    };
    let lane = |(lane, value): (usize, &f64)| {
        field(lane, format!("{name}.{}", &"xyzw"[lane..=lane]), value.to_string())
    };
    let fields = match values[..] {
        [value] => {
            let (set, [least, most, step]) = (setter(0), range.map(|number| number.to_string()));
            html! {
                <>
                    <input
                        type="range"
                        aria-label={format!("{name} slider")}
                        min={least}
                        max={most}
                        {step}
                        value={value.to_string()}
                        oninput={set.reform(|event: InputEvent| vec![event.target_unchecked_into::<HtmlInputElement>().value_as_number()])}
                    />
                    {field(0, name.clone(), value.to_string())}
                </>
            }
        }
        _ if values.len() <= MOST_FIELDS => values.iter().enumerate().map(lane).collect(),
        _ => {
            field(0, name.clone(), values.iter().map(f64::to_string).collect::<Vec<_>>().join(", "))
        }
    };
    row(name, label, fields)
}

//! The preview pane: the pictures, and what became of one pixel.

use protocol::Mode;
use protocol::message::Pointer;
use protocol::tune::{Loss, LossPlace, PixelReport};
use view::{capitalised, counted};
use web_sys::Element;
use yew::prelude::*;

use super::canvas::Canvas;
use super::drawing::{GAIN, Pictures, Pixels};
use super::{Action, examined_pixel, images, scene};
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::{Contents, Page, placeholder, warning};

pub fn pane(page: &Page) -> Contents {
    let drawing = &page.session.tune.drawing;
    let band = drawing.next_band(&scene(page.session));
    let failure =
        drawing.failure.as_deref().filter(|_| band.is_none()).map(|it| capitalised(it) + ".");
    let caption = html! {
        if let Some(band) = band {
            <span>{format!("drawing… {:.0}%", 100.0 * drawing.progress(band))}</span>
        } else if let Some(Pictures { size: [width, height], .. }) = &drawing.pictures {
            <span>{format!("simulated, {width} × {height}")}</span>
        }
    };
    let body = html! {
        <div class="preview" aria-busy={band.is_some().to_string()}>
            if let Some(pictures) = &drawing.pictures {
                <div class={classes!("pictures", drawing.failure.is_some().then_some("faded"))}>
                    {figures(page, pictures)}
                </div>
                <div class="findings" tabindex="0" role="group" aria-label="About the picture">
                    {failure.map_or_else(|| findings(page, pictures, band.is_none()), |it| warning(&it))}
                </div>
            } else {
                {for failure.map(|failure| placeholder(&failure))}
            }
        </div>
    };
    Contents { tabs: None, caption, body }
}

fn figures(page: &Page, pictures: &Pictures) -> Html {
    let Some([exact, difference]) = &pictures.comparison else {
        return figure(page, Html::default(), "machine code", &pictures.machine, pictures.size);
    };
    let shows_difference = page.session.state.tune.shows_difference;
    let tab = |label: String, shows| {
        page.tab(html! { {label} }, shows == shows_difference, Action::ShowDifference(shows).into())
    };
    let tabs =
        html! { <>{tab("fp32".into(), false)}{tab(format!("Difference × {GAIN}"), true)}</> };
    let (name, second) =
        if shows_difference { ("difference", difference) } else { ("fp32", exact) };
    html! {
        <>
            {figure(page, html! { <b>{"fp16, as the chip has it"}</b> }, "fp16", &pictures.machine, pictures.size)}
            {figure(page, tabs, name, second, pictures.size)}
        </>
    }
}

fn figure(page: &Page, caption: Html, name: &'static str, pixels: &Pixels, size: [u32; 2]) -> Html {
    let ([width, height], picked) = (size, page.session.state.tune.pixel);
    let start = picked.unwrap_or([width / 2, height / 2]);
    let onclick = page.act.reform(move |event: MouseEvent| {
        let bounds = event.target_unchecked_into::<Element>().get_bounding_client_rect();
        let across = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
        let up = (bounds.bottom() - f64::from(event.client_y())) / bounds.height();
        let pixel = |share: f64, side: u32| ((share * f64::from(side)) as u32).min(side - 1);
        // A click by the keyboard has no place.
        let at =
            if event.detail() == 0 { start } else { [pixel(across, width), pixel(up, height)] };
        Action::Pick(Some(at)).into()
    });
    let act = page.act.clone();
    let onkeydown = move |event: KeyboardEvent| {
        let [right, up] = match event.key().as_str() {
            "ArrowLeft" => [-1, 0],
            "ArrowRight" => [1, 0],
            "ArrowDown" => [0, -1],
            "ArrowUp" => [0, 1],
            _ => return,
        };
        event.prevent_default();
        let step = if event.shift_key() { 10 } else { 1 };
        let moved = |at: u32, by: i32, side: u32| at.saturating_add_signed(by * step).min(side - 1);
        act.emit(
            Action::Pick(Some([moved(start[0], right, width), moved(start[1], up, height)])).into(),
        );
    };
    let marker = examined_pixel(page.session).filter(|&[x, y]| x < width && y < height).map(|[x, y]| {
        let share = |at: u32, side: u32| 100.0 * (f64::from(at) + 0.5) / f64::from(side);
        html! { <i class="marker" ~style={format!("left:{}%;bottom:{}%", share(x, width), share(y, height))} /> }
    });
    html! {
        <figure ~style={format!("--aspect:{}", f64::from(width) / f64::from(height))}>
            <figcaption>{caption}</figcaption>
            <button
                class="picture"
                data-picture={name}
                aria-label={format!("The {name} picture. Click it or use the arrow keys to pick a pixel.")}
                {onclick}
                {onkeydown}
            >
                <Canvas pixels={pixels.clone()} {size} />
                {for marker}
            </button>
        </figure>
    }
}

fn findings(page: &Page, pictures: &Pictures, is_finished: bool) -> Html {
    let (model, at) = (&page.session.tune, examined_pixel(page.session));
    let summary = match &model.drawing.difference {
        Some(difference) if difference.share < 0.01 => {
            warning("In fp16, fewer than 1% of the pixels change visibly.")
        }
        Some(difference) => warning(&format!(
            "In fp16, {:.0}% of the pixels change visibly.",
            100.0 * difference.share
        )),
        None if is_finished && pictures.comparison.is_some() => html! {
            <p class="finding"><span class="good">{Icon::Check.draw()}</span>{"fp16 does this picture no visible harm."}</p>
        },
        None => Html::default(),
    };
    html! {
        <>
            {for images::missing(page.session).iter().map(|it| warning(it))}
            {summary}
            if is_finished && model.drawing.undefined_pixels > 0 {
                {warning(&format!(
                    "The colour of {} is undefined, and hatched. Give every variable a value, and \
                     take derivatives outside branches.",
                    counted(model.drawing.undefined_pixels, "pixel")
                ))}
            }
            if at.is_some() && let Some(report) = model.pixel.as_ref() {
                {pixel(page, report)}
            } else {
                <p class="help">{"Click a pixel to see its values beside the source and the code."}</p>
            }
        </>
    }
}

fn pixel(page: &Page, report: &PixelReport) -> Html {
    let PixelReport { at: [x, y], machine, exact, loss, .. } = report;
    let is_picked = page.session.state.tune.pixel.is_some();
    html! {
        <>
            {for loss.iter().map(|loss| blame(page, loss))}
            <div class="pixel">
                <b>{format!("{} {x}, {y}", if is_picked { "Pixel" } else { "Worst pixel" })}</b>
                <span>{for exact.iter().map(|_| "fp16 ")}<code>{machine}</code></span>
                if let Some(exact) = exact {
                    <span>{"fp32 "}<code>{exact}</code></span>
                }
                if is_picked {
                    <button class="link" onclick={page.does(PageAction::SetMode(Mode::Explore))}>{"See it in every pane"}</button>
                    <button class="link" onclick={page.does(Action::Pick(None).into())}>{"Clear"}</button>
                } else {
                    <button class="link" onclick={page.does(Action::Pick(Some(report.at)).into())}>{"Show its values"}</button>
                }
            </div>
        </>
    }
}

fn blame(page: &Page, loss: &Loss) -> Html {
    let place = |(index, place): (usize, &LossPlace)| {
        let pointer = Pointer::Origin(place.origin);
        let lead = if index == 0 { "The precision is lost on" } else { "together with" };
        html! {
            <button
                class="link"
                onclick={page.does(PageAction::Select(pointer.clone()))}
                onpointerenter={page.does(PageAction::Point(Some(pointer)))}
                onpointerleave={page.does(PageAction::Point(None))}
            >
                <b>{format!("{lead} {}: ", place.place)}</b><code>{&place.expression}</code>
            </button>
        }
    };
    html! {
        <div class="loss">
            {for loss.places.iter().enumerate().map(place)}
            <p>{&loss.cause}{" "}<span class="help">{&loss.advice}</span></p>
        </div>
    }
}

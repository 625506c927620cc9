//! Moves pixels between the browser's images and canvases, and plain bytes.

use protocol::tune::Image;
use wasm_bindgen::{Clamped, JsCast};
use wasm_bindgen_futures::JsFuture;
use web_sys::{CanvasRenderingContext2d, File, HtmlCanvasElement, ImageBitmap, ImageData};
use yew::prelude::*;

use super::Action;
use super::drawing::Pixels;
use crate::window;

/// A larger image is scaled down, since it travels with every band.
const LARGEST_SIDE: u32 = 512;

pub fn is_image(file: &File) -> bool {
    file.type_().starts_with("image/")
}

/// What to do about an image that the user gave to a sampler.
pub async fn load_image(file: File, sampler: Option<String>) -> crate::action::Action {
    match decode(&file).await {
        Some(image) => {
            let name = super::images::keep(file.name(), &image).await;
            Action::SetImage { sampler, name, pixels: image.bytes }.into()
        }
        None => crate::action::Action::Notify(format!(
            "{} could not be read as an image. Try a PNG or a JPEG.",
            file.name()
        )),
    }
}

async fn decode(file: &File) -> Option<Image> {
    let decoding = JsFuture::from(window().create_image_bitmap_with_blob(file).ok()?);
    let bitmap: ImageBitmap = decoding.await.ok()?.unchecked_into();
    let longest = bitmap.width().max(bitmap.height()).max(LARGEST_SIDE);
    let size = [bitmap.width(), bitmap.height()].map(|side| (side * LARGEST_SIDE / longest).max(1));
    let canvas: HtmlCanvasElement =
        window().document()?.create_element("canvas").ok()?.unchecked_into();
    let (context, [width, height]) = (context(&canvas, size)?, size.map(f64::from));
    context.draw_image_with_image_bitmap_and_dw_and_dh(&bitmap, 0.0, 0.0, width, height).ok()?;
    Some(Image { size, bytes: context.get_image_data(0.0, 0.0, width, height).ok()?.data().0 })
}

fn context(
    canvas: &HtmlCanvasElement,
    [width, height]: [u32; 2],
) -> Option<CanvasRenderingContext2d> {
    canvas.set_width(width);
    canvas.set_height(height);
    Some(canvas.get_context("2d").ok()??.unchecked_into())
}

#[derive(PartialEq, Properties)]
pub struct CanvasProps {
    pub pixels: Pixels,
    pub size: [u32; 2],
}

#[component]
pub fn Canvas(props: &CanvasProps) -> Html {
    let canvas = use_node_ref();
    let (element, pixels, size) = (canvas.clone(), props.pixels.clone(), props.size);
    use_effect(move || {
        let context = element.cast().and_then(|canvas| context(&canvas, size));
        let data = ImageData::new_with_u8_clamped_array(Clamped(&pixels), size[0]);
        if let (Some(context), Ok(data)) = (context, data) {
            let _ = context.put_image_data(&data, 0.0, 0.0);
        }
    });
    html! { <canvas ref={canvas} /> }
}

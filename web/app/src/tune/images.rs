//! The user's own textures. The state names them, and the browser's database keeps their pixels.

use std::collections::BTreeMap;

use protocol::tune::{Image, ImageName};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use crate::editor::{find_image, keep_image};
use crate::session::Session;

/// What is known of the pixels of one image.
pub enum Pixels {
    Sought,
    Missing,
    Found(Vec<u8>),
}

/// Names an image and stores it. If the browser refuses, a later visit says that it is missing.
pub async fn keep(file: String, Image { size, bytes }: &Image) -> ImageName {
    let digest = format!("{:016x}", view::Fnv::BITS_64.digest(bytes.iter().copied()));
    let _ = JsFuture::from(keep_image(&digest, bytes.clone())).await;
    ImageName { file, size: *size, digest }
}

/// The digests of the images that the state names, and that nobody has looked for yet.
pub fn to_find(session: &mut Session) -> Vec<String> {
    let (names, known) = (session.state.tune.images.values(), &mut session.tune.pixels);
    let new: Vec<_> =
        names.map(|it| it.digest.clone()).filter(|it| !known.contains_key(it)).collect();
    known.extend(new.iter().map(|digest| (digest.clone(), Pixels::Sought)));
    new
}

pub async fn find(digest: &str) -> Option<Vec<u8>> {
    let found = JsFuture::from(find_image(digest)).await.ok()?;
    Some(found.dyn_into::<js_sys::Uint8Array>().ok()?.to_vec())
}

pub fn receive(session: &mut Session, digest: String, pixels: Option<Vec<u8>>) {
    session.tune.pixels.insert(digest, pixels.map_or(Pixels::Missing, Pixels::Found));
    missing(session).into_iter().for_each(|notice| session.notify(notice));
}

/// A link may give any size, so the pixels count only if they have it.
fn pixels<'a>(session: &'a Session, name: &ImageName) -> Option<&'a [u8]> {
    let Pixels::Found(bytes) = session.tune.pixels.get(&name.digest)? else { return None };
    (u64::from(name.size[0]) * u64::from(name.size[1]) == bytes.len() as u64 / 4).then_some(bytes)
}

fn is_sought(session: &Session, name: &ImageName) -> bool {
    matches!(session.tune.pixels.get(&name.digest), None | Some(Pixels::Sought))
}

pub fn is_waiting(session: &Session) -> bool {
    session.state.tune.images.values().any(|name| is_sought(session, name))
}

/// The images that this browser has, by sampler.
pub fn found(session: &Session) -> BTreeMap<String, Image> {
    let image = |(sampler, name): (&String, &ImageName)| {
        Some((sampler.clone(), Image { size: name.size, bytes: pixels(session, name)?.to_vec() }))
    };
    session.state.tune.images.iter().filter_map(image).collect()
}

pub fn is_missing(session: &Session, name: &ImageName) -> bool {
    !is_sought(session, name) && pixels(session, name).is_none()
}

/// A sentence for each image that this browser lacks.
pub fn missing(session: &Session) -> Vec<String> {
    let images = session.state.tune.images.iter().filter(|(_, name)| is_missing(session, name));
    let sentence = |(sampler, ImageName { file, .. }): (&String, &ImageName)| {
        format!(
            "This view had the image {file} for {sampler}, which is not in this browser. A built-in \
             texture stands in, so the picture and what is said of it may differ. Drop that file here to see the same."
        )
    };
    images.map(sentence).collect()
}

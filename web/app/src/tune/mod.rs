//! The Tune mode: whether a shader fits, what it costs, and what it draws.

mod canvas;
mod drawing;
pub mod images;
pub mod inputs;
pub mod preview;
pub mod verdict;

use std::collections::BTreeMap;

pub use canvas::{is_image, load_image};
use protocol::debug::RunValues;
use protocol::request::{Draw, GetAdvice, GetFit, InspectPixel};
use protocol::tune::{Advice, Band, Drawn, ImageName, PixelReport, Scene, Setup, Verdict};
use protocol::{Pane, Stage};

use self::drawing::Drawing;
use crate::layout::{Node, column, row};
use crate::mode::Tool;
use crate::query::Query;
use crate::results::Shared;
use crate::session::Session;

/// The worker's responses, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    verdict: Option<Verdict>,
    /// The advice, and the request that it answers.
    advice: Option<(GetAdvice, Advice)>,
    drawing: Drawing,
    pixel: Option<PixelReport>,
    run_values: Option<Shared<RunValues>>,
    /// The user's own textures, by digest.
    pixels: BTreeMap<String, images::Pixels>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    SetValues(String, Vec<f64>),
    SetSize([u32; 2]),
    SetShape(String),
    SetTexture {
        sampler: String,
        texture: String,
    },
    /// If no sampler is named, the image goes to the one that lacks it, or else to the first.
    SetImage {
        sampler: Option<String>,
        name: ImageName,
        pixels: Vec<u8>,
    },
    ResetInputs,
    ShowDifference(bool),
    Pick(Option<[u32; 2]>),
}

impl From<Action> for crate::action::Action {
    fn from(action: Action) -> Self {
        Self::Tune(action)
    }
}

pub fn act(session: &mut Session, action: Action) {
    let (state, model) = (&mut session.state.tune, &mut session.tune);
    match action {
        Action::SetValues(name, values) => _ = state.setup.values.insert(name, values),
        Action::SetSize(size) => (state.setup.size, state.pixel) = (Some(size), None),
        Action::SetShape(shape) => state.setup.shape = Some(shape),
        Action::SetTexture { sampler, texture } => {
            state.images.remove(&sampler);
            state.setup.textures.insert(sampler, texture);
        }
        Action::SetImage { sampler, name, pixels } => {
            let waiting =
                state.images.iter().find(|it| it.1.digest == name.digest).map(|it| it.0.clone());
            model.pixels.insert(name.digest.clone(), images::Pixels::Found(pixels));
            let first = || Some(model.drawing.outline.as_ref()?.samplers.first()?.0.clone());
            match sampler.or(waiting).or_else(first) {
                Some(sampler) => _ = state.images.insert(sampler, name),
                None => session.notify("This shader has no sampler2D for the image.".into()),
            }
        }
        Action::ResetInputs => (state.setup, state.images) = (Setup::default(), BTreeMap::new()),
        Action::ShowDifference(shows) => state.shows_difference = shows,
        Action::Pick(pixel) => state.pixel = pixel,
    }
}

fn scene(session: &Session) -> Scene {
    Scene {
        program: session.state.program.clone(),
        setup: session.state.tune.setup.clone(),
        images: images::found(session),
    }
}

fn advice_request(session: &Session) -> GetAdvice {
    GetAdvice { program: session.state.program.clone(), stage: session.stage() }
}

/// The advice follows the coarse picture, which is quick, and precedes the fine one.
fn wants_advice(session: &Session, next: Option<Band>) -> bool {
    next.is_none_or(|band| band.stride == 1) && advice(session).is_none()
}

/// The advice on the program as it stands.
fn advice(session: &Session) -> Option<&Advice> {
    session.tune.advice.as_ref().filter(|it| it.0 == advice_request(session)).map(|it| &it.1)
}

/// The pixel that the user picked, or else the one that fp16 harms most.
fn examined_pixel(session: &Session) -> Option<[u32; 2]> {
    session.state.tune.pixel.or_else(|| Some(session.tune.drawing.difference.as_ref()?.worst))
}

/// The picked pixel, while the stage being shown is the one that makes pixels.
pub fn traced_pixel(session: &Session) -> Option<[u32; 2]> {
    if session.stage() == Stage::Fragment { session.state.tune.pixel } else { None }
}

pub fn pixel_query(session: &Session, at: [u32; 2]) -> Query {
    let request = InspectPixel { scene: scene(session), at, pass: session.state.pass.clone() };
    Query::new(request, |session, inspection| {
        let (report, values) = inspection.map(|it| (it.report, it.values)).unzip();
        session.tune.pixel = report;
        session.tune.run_values = values.flatten().map(Shared::new);
    })
}

const TEXT: Node =
    column("text", &[(Node::Pane(Pane::Source), 82.0), (Node::Pane(Pane::Problems), 18.0)]);

const PICTURE: Node =
    column("picture", &[(Node::Pane(Pane::Preview), 69.0), (Node::Pane(Pane::Uniforms), 31.0)]);

const WORKSPACE: Node =
    row("workspace", &[(TEXT, 35.0), (Node::Pane(Pane::Verdict), 24.0), (PICTURE, 41.0)]);

pub struct Tune;

impl Tool for Tune {
    fn workspace(&self, _: &Session) -> &'static Node {
        &WORKSPACE
    }

    fn queries(&self, session: &Session) -> Vec<Query> {
        let fit = Query::new(GetFit { stage: session.stage() }, |session, verdict| {
            session.tune.verdict = verdict;
        });
        let pixel = examined_pixel(session).map(|at| pixel_query(session, at));
        [fit].into_iter().chain(pixel).collect()
    }

    fn run_values(&self, session: &Session) -> Option<Shared<RunValues>> {
        traced_pixel(session).and(session.tune.run_values.clone())
    }

    fn job(&self, session: &Session) -> Option<Query> {
        if session.document == 0 || session.target().is_none() || images::is_waiting(session) {
            return None;
        }
        let wanted = scene(session);
        let band = session.tune.drawing.next_band(&wanted);
        if wants_advice(session, band) {
            return Some(Query::new(advice_request(session), |session, advice| {
                session.tune.advice = Some((advice_request(session), advice));
            }));
        }
        let band = band?;
        Some(Query::new(Draw { scene: wanted, band }, move |session, Drawn { outline, strip }| {
            let drawn = scene(session);
            session.tune.drawing.take(drawn, band, outline, strip);
        }))
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        let scene = scene(session);
        let band = session.tune.drawing.next_band(&scene);
        match wants_advice(session, band) {
            true => session.tune.advice = Some((advice_request(session), Advice::default())),
            false => session.tune.drawing.give_up(scene, cause),
        }
    }
}

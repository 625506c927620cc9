//! The Tune mode: whether a shader fits, what it costs, and what it draws.

mod drawing;
mod image;
mod inputs;
mod preview;
mod verdict;

use std::collections::BTreeMap;

pub use image::{is_image, load_image};
use protocol::debug::Readings;
use protocol::message::{Answer, Question};
use protocol::tune::{self, Image, PixelReport, Scene, Setup, Verdict};

use self::drawing::Drawing;
use crate::layout::{Axis, Node, Pane, ToolPane};
use crate::mode::Tool;
use crate::results::Shared;
use crate::session::Session;

/// What the worker has said, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    verdict: Option<Verdict>,
    drawing: Drawing,
    pixel: Option<PixelReport>,
    readings: Option<Shared<Readings>>,
    /// The user's own textures, by sampler.
    images: BTreeMap<String, Image>,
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
    /// Without a sampler, it goes to the first.
    SetImage {
        sampler: Option<String>,
        image: Image,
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
            model.images.remove(&sampler);
            state.setup.textures.insert(sampler, texture);
        }
        Action::SetImage { sampler, image } => {
            let first = || Some(model.drawing.outline.as_ref()?.samplers.first()?.0.clone());
            match sampler.or_else(first) {
                Some(sampler) => _ = model.images.insert(sampler, image),
                None => session.notify("This shader has no sampler2D for the image.".into()),
            }
        }
        Action::ResetInputs => (state.setup, model.images) = (Setup::default(), BTreeMap::new()),
        Action::ShowDifference(shows) => state.shows_difference = shows,
        Action::Pick(pixel) => state.pixel = pixel,
    }
}

fn scene(session: &Session) -> Scene {
    Scene {
        program: session.state.program.clone(),
        setup: session.state.tune.setup.clone(),
        images: session.tune.images.clone(),
    }
}

/// The pixel that the user picked, or else the one that fp16 harms most.
fn examined_pixel(session: &Session) -> Option<[u32; 2]> {
    session.state.tune.pixel.or_else(|| Some(session.tune.drawing.damage.as_ref()?.worst))
}

/// The picked pixel, while the stage on show is the one that makes pixels.
pub fn followed_pixel(session: &Session) -> Option<[u32; 2]> {
    let last = session.target()?.stages.last()?;
    session.state.tune.pixel.filter(|_| last.name == session.state.stage)
}

pub fn pixel_question(session: &Session, at: [u32; 2]) -> Question {
    Question::Tune(tune::Question::Pixel {
        scene: scene(session),
        at,
        pass: session.state.pass.clone(),
    })
}

const VERDICT: ToolPane = ToolPane { name: "verdict", title: "Verdict", draw: verdict::pane };
const PREVIEW: ToolPane = ToolPane { name: "preview", title: "Preview", draw: preview::pane };
const INPUTS: ToolPane = ToolPane { name: "uniforms", title: "Uniforms", draw: inputs::pane };

const TEXT: Node = Node::Group {
    name: "text",
    axis: Axis::Column,
    children: &[(Node::Pane(Pane::Source), 86.0), (Node::Pane(Pane::Problems), 14.0)],
};

const PICTURE: Node = Node::Group {
    name: "picture",
    axis: Axis::Column,
    children: &[(Node::Pane(Pane::Tool(&PREVIEW)), 69.0), (Node::Pane(Pane::Tool(&INPUTS)), 31.0)],
};

const WORKSPACE: Node = Node::Group {
    name: "workspace",
    axis: Axis::Row,
    children: &[(TEXT, 35.0), (Node::Pane(Pane::Tool(&VERDICT)), 24.0), (PICTURE, 41.0)],
};

pub struct Tune;

impl Tool for Tune {
    fn workspace(&self, _: &Session) -> &'static Node {
        &WORKSPACE
    }

    fn questions(&self, session: &Session) -> Vec<Question> {
        let verdict = tune::Question::Verdict { stage: session.state.stage.clone() };
        let pixel = examined_pixel(session).map(|at| pixel_question(session, at));
        [Question::Tune(verdict)].into_iter().chain(pixel).collect()
    }

    fn readings(&self, session: &Session) -> Option<Shared<Readings>> {
        followed_pixel(session).and(session.tune.readings.clone())
    }

    fn job(&self, session: &Session) -> Option<Question> {
        let scene = (session.document > 0 && session.target().is_some()).then(|| scene(session))?;
        let band = session.tune.drawing.next_band(&scene)?;
        Some(Question::Tune(tune::Question::Draw { scene, band }))
    }

    fn hear(&self, session: &mut Session, question: Question, answer: Answer) {
        let Question::Tune(question) = question else { return };
        let model = &mut session.tune;
        match (question, answer) {
            (_, Answer::Tune(tune::Answer::Verdict(verdict))) => model.verdict = Some(verdict),
            (_, Answer::Tune(tune::Answer::Pixel(report, readings))) => {
                (model.pixel, model.readings) = (Some(report), readings.map(Shared::new));
            }
            (
                tune::Question::Draw { scene, band },
                Answer::Tune(tune::Answer::Drawn(outline, strip)),
            ) => {
                model.drawing.take(scene, band, outline, strip);
            }
            (tune::Question::Verdict { .. }, _) => model.verdict = None,
            _ => (model.pixel, model.readings) = (None, None),
        }
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        let scene = scene(session);
        session.tune.drawing.give_up(scene, cause);
    }
}

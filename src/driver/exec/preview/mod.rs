//! Draws a program that comes with no application: on a plain shape, with likely values for its
//! uniforms and textures, or as its own `[test]` section says.

mod explanation;
mod mesh;
mod pixel;
mod precision;
#[cfg(test)]
mod tests;
mod textures;
mod values;

use std::collections::BTreeMap;

use base::machine::{Executor, Interface, NumberModel, Port};
use base::source::Stage;
use base::trace::Level;
pub use mesh::Shape;
pub use pixel::PixelInputs;
pub use textures::BuiltInTexture;
use view::Choice;
use view::preview::{Band, Image, Outline, Setup, Strip};

use self::mesh::Passthrough;
use super::draw::{Fragment, Frame, Program, Rectangle};
use super::invoke::{NamedExecutor, Resources};
use super::shader_test;
use crate::{Compilation, InputKind, Request};

/// The largest width or height of a picture.
pub const MAX_SIZE: u32 = 4096;
/// A pixel that takes more instructions than this is taken to loop for ever.
const STEP_LIMIT: u64 = 1 << 19;

/// The form of the program that draws a picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProgramForm {
    /// The machine code, in its simulator.
    Machine,
    /// The machine code, except that the fragment stage runs its last NIR in fp32.
    Exact,
    /// The first NIR whose inputs and outputs have names.
    Source,
}

pub struct Preview<'a> {
    compilation: &'a Compilation,
    setup: &'a Setup,
    images: &'a BTreeMap<String, Image>,
    fragment: NamedExecutor<'a>,
    /// The inputs of the first stage, before any were found to be unused.
    inputs: Vec<Port>,
    /// The size of the frame, if a `[test]` section draws it.
    script: Option<[u32; 2]>,
}

/// Compiles with what a preview needs: records, and the vertex stage that a test may leave out.
pub fn compile(mut request: Request) -> Compilation {
    request.settings.record = true;
    shader_test::supply_vertex_stage(&mut request);
    crate::compile(&request)
}

impl<'a> Preview<'a> {
    /// Fails with a sentence that says what to do.
    pub fn new(
        compilation: &'a Compilation,
        setup: &'a Setup,
        images: &'a BTreeMap<String, Image>,
    ) -> Result<Self, String> {
        let no_code = || "there is a picture once the shader compiles".to_owned();
        if compilation.stages.iter().any(|stage| stage.product.is_none()) {
            return Err(no_code());
        }
        if compilation.stages.iter().any(|stage| stage.imported.is_some()) {
            return Err("code that was read from a log or from hex has no picture".to_owned());
        }
        let first = compilation.stages.first().ok_or_else(no_code)?.stage;
        compilation.stage(Stage::Fragment).ok_or("add a fragment shader to see a picture")?;
        let source = |stage| NamedExecutor::source(compilation, stage).ok_or_else(no_code);
        let (fragment, inputs) = (source(Stage::Fragment)?, source(first)?.inputs);
        let script = shader_test::frame_size(&compilation.sources);
        Ok(Self { compilation, setup, images, fragment, inputs, script })
    }

    /// Whether the shader filters an emulator's picture.
    fn is_emulated(&self) -> bool {
        self.is_from(InputKind::Libretro) || self.is_from(InputKind::Slang)
    }

    fn is_from(&self, kind: InputKind) -> bool {
        self.compilation.detected.iter().any(|input| input.kind == kind)
    }

    pub fn size(&self) -> [u32; 2] {
        let usual = if self.is_from(InputKind::Shadertoy) { [320, 180] } else { [256; 2] };
        self.script.or(self.setup.size).unwrap_or(usual).map(|side| side.clamp(1, MAX_SIZE))
    }

    fn shape(&self) -> Shape {
        let chosen = self.setup.shape.as_deref().and_then(Shape::from_name);
        chosen.unwrap_or_else(|| Shape::suiting(&self.inputs))
    }

    /// Whether the chip draws with less than fp32.
    pub fn is_half(&self) -> bool {
        let code = self.compilation.stage(Stage::Fragment).and_then(|stage| stage.code());
        code.and_then(|code| code.budget()).is_some_and(|budget| budget.is_half)
    }

    pub fn outline(&self) -> Outline {
        let choice = |name: &str| Choice {
            name: name.to_owned(),
            label: name[..1].to_ascii_uppercase() + &name[1..].replace('-', " "),
        };
        if self.script.is_some() {
            return Outline { size: self.size(), is_scripted: true, ..Outline::default() };
        }
        let samplers = self.table().samplers.iter().filter(|it| textures::is_picture(it.ty));
        Outline {
            size: self.size(),
            is_scripted: false,
            shape: self.shape().name().to_owned(),
            shapes: Shape::ALL.map(|shape| choice(shape.name())).into(),
            controls: self.controls(),
            samplers: samplers
                .map(|it| (it.name.clone(), self.built_in(it).name().into()))
                .collect(),
            textures: BuiltInTexture::ALL.map(|texture| choice(texture.name())).into(),
        }
    }

    /// Shades a band of rows. Rows past the bottom of the picture are left out.
    pub fn strip(&self, band: Band) -> Result<Strip, String> {
        let (machine, undefined) = self.shade(ProgramForm::Machine, band)?;
        let exact =
            if self.is_half() { self.shade(ProgramForm::Exact, band)?.0 } else { Vec::new() };
        Ok(Strip { machine, exact, undefined })
    }

    /// The band's bytes as in a [`Strip`], and how many of its pixels are undefined.
    pub fn shade(&self, form: ProgramForm, band: Band) -> Result<(Vec<u8>, u32), String> {
        let ([width, height], stride) = (self.size(), band.stride.max(1));
        let from_top = |row: u32| height.saturating_sub(row.saturating_mul(stride));
        let rows = from_top(band.first_row.saturating_add(band.rows))..from_top(band.first_row);
        let area = Rectangle { columns: 0..width, rows };
        let program = self.program(form);
        let frame = self.frame(&program)?;
        let fragments = frame.sample(&area, stride).map_err(|error| error.to_string())?;
        let background = self.script.map(|_| frame.background());
        let (mut bytes, mut undefined) = (Vec::with_capacity(4 * fragments.len()), 0);
        let columns = width.div_ceil(stride);
        for (fragment, index) in fragments.into_iter().zip(0..) {
            let colour = rgba(fragment.or(background));
            undefined += u32::from(colour.is_none());
            let diagonal = (index % columns + band.first_row + index / columns) * stride;
            bytes.extend(colour.unwrap_or(HATCHING[diagonal as usize / 4 % 2]));
        }
        Ok((bytes, undefined))
    }

    fn program(&self, form: ProgramForm) -> Program<'a> {
        let stages = self.compilation.stages.iter();
        let mut executors: Vec<_> = stages.filter_map(|it| self.executor(it.stage, form)).collect();
        if let [fragment] = &executors[..] {
            executors.insert(0, Box::new(Passthrough::feeding(fragment.interface())));
        }
        Program(executors)
    }

    fn executor(&self, stage: Stage, form: ProgramForm) -> Option<Box<dyn Executor + 'a>> {
        let nir = self.compilation.records_of(stage).filter(|it| it.snapshot.level() == Level::Nir);
        let mut nir = nir.map(|record| record.snapshot.executor(NumberModel::F32));
        let has_ports = |it: &Interface| !it.inputs.is_empty() || !it.outputs.is_empty();
        let chosen = match form {
            ProgramForm::Exact if stage == Stage::Fragment => nir.next_back(),
            ProgramForm::Source => nir.find(|executor| has_ports(executor.interface())),
            _ => None,
        };
        chosen.or_else(|| self.compilation.stage(stage)?.executor())
    }

    fn frame<'p>(&self, program: &'p Program<'p>) -> Result<Frame<'p>, String> {
        if self.script.is_some() {
            return shader_test::draw(&self.compilation.sources, program, STEP_LIMIT);
        }
        let mut resources =
            Resources { environment: self.environment(), textures: self.textures() };
        resources.environment.step_limit = Some(STEP_LIMIT);
        let mut frame = Frame::new(program);
        let call = mesh::call(program, self.shape(), &self.inputs, &self.setup.values, resources);
        frame.draw(call).map_err(|error| error.to_string())?;
        Ok(frame)
    }
}

/// The stripes that stand for an undefined colour.
const HATCHING: [[u8; 4]; 2] = [[255, 0, 255, 255], [48, 0, 48, 255]];

/// Nothing blends, so alpha only says whether a pixel was drawn. `None` if it is undefined.
fn rgba(fragment: Fragment) -> Option<[u8; 4]> {
    fragment.map_or(Some([0; 4]), |[red, green, blue, _]| Some([red?, green?, blue?, 255]))
}

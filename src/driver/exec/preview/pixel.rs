//! One pixel of a preview, ready to be run again in any form of the fragment stage.

use base::machine::{Fault, Port, Thread, Trace, fragment_result};
use base::source::Stage;
use view::IntoTree;
use view::preview::PixelReport;

use super::{Preview, ProgramForm, explanation, precision};
use crate::Compilation;
use crate::exec::invoke::{Inputs, NamedExecutor, Resources, Values, format_value, from_bits, key};

/// Colours that are closer than this differ by no more than rounding to eight bits explains.
pub(super) const VISIBLE_DIFFERENCE: f64 = 2.5 / 255.0;

pub struct PixelInputs {
    /// The inputs of the four pixels of the quad.
    pub inputs: Inputs,
    pub resources: Resources,
    /// The pixel's place in the quad.
    pub thread: usize,
}

/// The colour that a run leaves, or nothing after a discard. An undefined lane is `None`.
pub(super) type Colour = Option<[Option<f64>; 4]>;

impl PixelInputs {
    pub fn trace(&self, program: &NamedExecutor) -> Trace {
        let mut trace = Trace::of_thread(self.thread);
        // A run that fails is traced as far as it got.
        let _ = program.run_traced(&self.inputs, &self.resources, &mut trace);
        trace
    }

    fn colour(&self, program: &NamedExecutor) -> Result<Colour, Fault> {
        Ok(self.colours(program, &self.resources)?.swap_remove(self.thread))
    }

    /// The colours of the whole quad.
    pub(super) fn colours(
        &self,
        program: &NamedExecutor,
        resources: &Resources,
    ) -> Result<Vec<Colour>, Fault> {
        let threads = program.run(&self.inputs, resources)?.into_iter();
        let shown = [fragment_result::COLOR, fragment_result::DATA];
        let lane = |values: &Values, lane| {
            let is_shown = |port: &&Port| shown.contains(&port.location) && port.component == lane;
            *values.get(&key(program.outputs.iter().find(is_shown)?))?
        };
        Ok(threads
            .map(|it| it.map(|values| [0, 1, 2, 3].map(|index| lane(&values, index))))
            .collect())
    }
}

impl Preview<'_> {
    /// Returns `None` if nothing covers the pixel.
    pub fn pixel_inputs(&self, at: [u32; 2]) -> Option<PixelInputs> {
        let [width, height] = self.size();
        if at[0] >= width || at[1] >= height {
            return None;
        }
        let program = self.program(ProgramForm::Source);
        let frame = self.frame(&program).ok()?;
        let (threads, thread, resources) = frame.quad(at)?;
        let ports = &program.stage(Stage::Fragment)?.interface().inputs;
        let values = |thread: &Thread| {
            let value = |port: &Port| {
                let bits = thread.inputs[port.location][usize::from(port.component)];
                (key(port), bits.map(|bits| from_bits(bits, port.scalar)))
            };
            ports.iter().map(value).into_map()
        };
        let inputs = Inputs {
            values: threads.iter().map(values).collect(),
            system_values: threads.iter().map(|thread| thread.system_values).collect(),
        };
        Some(PixelInputs { inputs, resources: resources.clone(), thread })
    }

    /// The origins in the report are those of `compilation`, which has the same fragment shader.
    pub fn report(
        &self,
        at: [u32; 2],
        pixel: Option<&PixelInputs>,
        compilation: &Compilation,
    ) -> PixelReport {
        let run =
            |form| Some(pixel?.colour(&NamedExecutor::new(self.executor(Stage::Fragment, form)?)));
        let machine = run(ProgramForm::Machine);
        let exact = if self.is_half() { run(ProgramForm::Exact) } else { None };
        let is_off = matches!((&machine, &exact), (Some(found), Some(Ok(wanted)))
            if found.as_ref().map_or(true, |found| distance(found, wanted) > VISIBLE_DIFFERENCE));
        PixelReport {
            at,
            machine: machine.as_ref().map_or("nothing is drawn here".to_owned(), describe),
            exact: exact.as_ref().map(describe),
            loss: match pixel {
                Some(pixel) if is_off => precision::loss(compilation, pixel),
                _ => None,
            },
        }
    }
}

/// The largest difference in a channel, from 0 to 1.
pub(super) fn distance(found: &Colour, wanted: &Colour) -> f64 {
    let (Some(found), Some(wanted)) = (found, wanted) else {
        return f64::from(found.is_some() != wanted.is_some());
    };
    let shown = |lane: Option<f64>| lane.filter(|it| !it.is_nan()).unwrap_or(0.0).clamp(0.0, 1.0);
    (0..3).map(|lane| (shown(found[lane]) - shown(wanted[lane])).abs()).fold(0.0, f64::max)
}

fn describe(colour: &Result<Colour, Fault>) -> String {
    let lane = |lane: Option<f64>| lane.map_or(format_value(None), explanation::briefly);
    match colour {
        Ok(Some(lanes)) => lanes.map(lane).join(" "),
        Ok(None) => "discarded".to_owned(),
        Err(fault) => fault.to_string(),
    }
}

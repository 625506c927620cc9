//! Everything that the page can ask the compiler's worker, each with the type of its response.
//!
//! Requests travel in batches and are answered in order. The worker keeps the result of the last
//! [`Compile`], and a request that carries no program is about that compilation. Any worker can
//! answer a request that carries its own. A response of `None` means that compiling did not get far
//! enough, or that the request names something that does not exist.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use view::graph::Graph;
use view::{Encoding, Grid, Listing, RegisterChart};

use crate::history::History;
use crate::message::{
    Catalog, File, ListingKind, Opened, Outcome, Overview, PassDiff, Pointer, Relatives, View,
};
use crate::{
    LoggedRun, PassChoice, Patch, Program, Stage, State, compare, debug, editor, learn, tune,
};

/// Where `slotscope serve --compiler` takes requests, relative to the page. The page uses it only if
/// the query of its own address is the same word.
pub const COMPILER_PATH: &str = "compiler";

pub trait Request: Into<AnyRequest> {
    type Response: Serialize + DeserializeOwned;

    /// Encodes the response to this request.
    fn respond(&self, response: Self::Response) -> EncodedResponse {
        EncodedResponse(postcard::to_allocvec(&response).expect("a response is plain data"))
    }
}

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } -> $response:ty;)*) => {
        /// A request of any type, as it travels to the worker.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum AnyRequest {
            $($name($name),)*
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            pub struct $name {
                $(pub $field: $type,)*
            }

            impl Request for $name {
                type Response = $response;
            }

            impl From<$name> for AnyRequest {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }
        )*
    };
}

requests! {
    GetCatalog {} -> Catalog;
    /// Sorts files into stages. A file that does not reveal its stage is given `stage`.
    Recognise { files: Vec<File>, program: Program, stage: Stage } -> Result<Opened, String>;
    Compile { program: Program } -> Outcome;

    /// The costs are those of the lines of `file`, if it names an included file.
    GetOverview { stage: Stage, file: Option<String> } -> Option<Overview>;
    GetListing { stage: Stage, kind: ListingKind } -> Option<Listing>;
    GetSchedule { stage: Stage } -> Option<Grid>;
    GetRegisters { stage: Stage } -> Option<RegisterChart>;
    GetEncoding { stage: Stage } -> Option<Encoding>;
    /// The control-flow graph of the NIR after `pass`, or of the final NIR.
    GetNirGraph { stage: Stage, pass: Option<PassChoice> } -> Option<Graph>;
    /// The control-flow graph of the machine code.
    GetCodeGraph { stage: Stage } -> Option<Graph>;
    GetHistory { stage: Stage, pointer: Option<Pointer> } -> Option<History>;
    GetPassDiff { stage: Stage, pass: PassChoice } -> Option<PassDiff>;
    GetRelatives { stage: Stage, pointer: Pointer } -> Option<Relatives>;
    /// Like [`GetRelatives`], but also gives the placements, which take longer to find.
    Explain { stage: Stage, pointer: Pointer } -> Option<Relatives>;

    /// The names that may be typed at the end of `text`, or with `members` those after a dot.
    Complete { program: Program, stage: Stage, text: String, members: bool } -> Vec<editor::Completion>;
    /// Describes the innermost call of a known function that is still open at the end of `text`.
    DescribeCall { program: Program, stage: Stage, text: String } -> Option<editor::Call>;

    /// Measures the stage against the limits of its chip.
    GetFit { stage: Stage } -> Option<tune::Verdict>;
    /// Compiles the program once for each change that might make the stage cheaper.
    GetAdvice { program: Program, stage: Stage } -> tune::Advice;
    /// Runs one pixel of the last compilation. The values after `pass` are reported too.
    InspectPixel { scene: tune::Scene, at: [u32; 2], pass: Option<PassChoice> }
        -> Option<tune::Inspection>;
    Draw { scene: tune::Scene, band: tune::Band } -> tune::Drawn;

    /// Compares the last compilation with `baseline`. With no view, their sources are compared.
    Compare { baseline: Program, stage: Stage, view: Option<View> } -> compare::Comparison;
    Measure { program: Program, stage: Stage } -> compare::Measure;

    /// Runs the program after every pass and as machine code, on the same inputs.
    Check { program: Program } -> debug::CheckReport;
    /// Runs one set of inputs. The values after `pass` are reported too.
    Run { setup: debug::Setup, pass: Option<PassChoice> } -> Result<debug::Run, String>;
    /// The stage's assembly before any patch, ready to be edited.
    GetUnpatched { stage: Stage } -> Option<Patch>;
    /// Only the server of `slotscope serve --compiler` can answer this. It also answers [`Reduce`]
    /// and [`Export`] for that compiler.
    RunCompiler { program: Program } -> Option<LoggedRun>;
    GetMachineStep { setup: debug::Setup, index: u32 } -> Option<debug::MachineStep>;
    /// Does one slice of a reduction. The first slice has no `progress`.
    Reduce { program: Program, progress: Option<debug::Progress> }
        -> Result<debug::Reduced, String>;
    /// `page` is the address on which the report's link is built.
    Export { state: Box<State>, page: String } -> debug::Export;

    /// The list is empty for a target without a scheduler.
    GetBlocks { program: Program, stage: Stage } -> Option<Vec<learn::BlockSummary>>;
    GetBlock { program: Program, stage: Stage, block: u32 } -> Option<learn::Block>;
    GetAllocation { program: Program, stage: Stage } -> Option<learn::Allocation>;
    /// The most informative reason comes first.
    WhyEmpty { program: Program, stage: Stage, block: u32, word: u32, column: u32 }
        -> Option<Vec<learn::Reason>>;
    /// The most informative reason comes first.
    WhyNoEarlier { program: Program, stage: Stage, block: u32, operation: u32 }
        -> Option<Vec<learn::Reason>>;
    /// Checks a schedule made by hand. A complete one is also allocated, encoded and run.
    Judge { program: Program, stage: Stage, hand: learn::Hand } -> Option<learn::Judgement>;
    /// Lists where one operation could go while the others stay.
    GetMoves { program: Program, stage: Stage, hand: learn::Hand, operation: u32 }
        -> Option<Vec<learn::Place>>;
    /// Runs the machine words that a link holds against the source.
    RunKept { program: Program, stage: Stage, code: learn::KeptCode } -> Option<learn::KeptRun>;
    /// Looks for a block's shortest schedule, trying at most `steps` placements.
    Search { program: Program, stage: Stage, block: u32, steps: u32 } -> Option<learn::Search>;
    /// What the passes did with each loop and each `if`.
    GetReplays { program: Program, stage: Stage } -> Option<Vec<learn::Replay>>;
    /// Runs the stage on its machine and, with an axis, on machines that differ along it.
    GetCycles { program: Program, stage: Stage, axis: Option<String> } -> Result<learn::Cycles, String>;
    /// The figures that a lesson may quote.
    GetFacts { program: Program, stage: Stage } -> Option<learn::lesson::Facts>;
}

/// A response as it travels to the page. Its type is known to whoever sent the request.
#[derive(Debug, Serialize, Deserialize)]
pub struct EncodedResponse(Vec<u8>);

impl EncodedResponse {
    pub fn decode<R: Request>(&self) -> Result<R::Response, VersionMismatch> {
        postcard::from_bytes(&self.0).map_err(|_| VersionMismatch)
    }
}

/// A message cannot be read, which happens only if the page and the worker are of different builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VersionMismatch;

impl fmt::Display for VersionMismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Slotscope has been updated: reload the page")
    }
}

impl std::error::Error for VersionMismatch {}

pub fn encode_batch<T: Serialize>(batch: &[T]) -> Vec<u8> {
    postcard::to_allocvec(batch).expect("a message is plain data")
}

pub fn decode_batch<T: DeserializeOwned>(bytes: &[u8]) -> Result<Vec<T>, VersionMismatch> {
    postcard::from_bytes(bytes).map_err(|_| VersionMismatch)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Heuristic, Mode, Pane, Selection, SourceSpan};

    #[test]
    fn a_state_with_every_kind_of_name_reaches_the_worker_whole() {
        let span = Some(SourceSpan { stage: Stage::Geometry, file: None, start: 1, end: 2 });
        let mut state = State {
            stage: Some(Stage::Geometry),
            selection: Some(Selection { span, origin: None }),
            mode: Mode::Debug,
            ..State::default()
        };
        state.program.set_text(Stage::Geometry, "void main() {}".into());
        state.program.options.heuristic = Some(Heuristic::SourceOrder);
        state.panes.closed.insert(Pane::Hex);
        (state.panes.maximised, state.panes.front) = (Some(Pane::Nir), Some(Pane::Hex));
        state.compare.view = compare::Subject::GlslIr;
        state.debug.miscompile = Some(debug::Miscompile::default());
        let batch = [AnyRequest::from(Export { state: Box::new(state), page: "page".into() })];
        assert_eq!(decode_batch(&encode_batch(&batch)), Ok(batch.to_vec()));
    }

    #[test]
    fn a_response_of_another_shape_is_a_mismatch() {
        let response = GetOverview { stage: Stage::Vertex, file: None }.respond(None);
        assert_eq!(response.decode::<GetOverview>(), Ok(None));
        assert_eq!(response.decode::<Compile>(), Err(VersionMismatch));
    }
}

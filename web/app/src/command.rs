//! The command lines that reproduce what the page shows, from the files that it downloads.

use std::borrow::Cow;

use protocol::message::View;
use protocol::tune::Setup;
use protocol::{Options, Program, State};

use crate::layout::Pane;
use crate::mode::Mode;
use crate::session::Session;

/// Names may come from a stranger's link, and the command is pasted into a shell.
fn word(name: &str) -> String {
    let name = name.trim_start_matches('-').chars();
    name.filter(|&it| it.is_ascii_alphanumeric() || it == '_' || it == '-').collect()
}

/// The name and the text of the file that the editor shows.
pub fn file(program: &Program, stage: &str) -> (String, String) {
    (format!("shader.{}", word(stage)), program.text(stage).to_owned())
}

/// Each with its value.
pub fn flags(options: &Options) -> Vec<String> {
    let named = |flag: &'static str| move |name: &String| format!("--{flag} {}", word(name));
    let mut flags: Vec<_> = options.disabled.iter().map(named("disable")).collect();
    flags.extend(options.register_limit.map(|limit| format!("--register-limit {limit}")));
    flags.extend(options.heuristic.iter().map(named("heuristic")));
    flags.extend(options.one_per_word.then(|| "--one-per-word".into()));
    flags.extend(options.unoptimised.then(|| "--unoptimised".into()));
    flags.extend(options.taken_for.iter().map(named("as")));
    flags.extend(options.log_shader.map(|number| format!("--shader {number}")));
    flags.extend(options.fault.iter().map(named("fault")));
    flags
}

/// `stem` starts the name of each file.
fn invocation(verb: &str, program: &Program, stage: &str, stem: &str) -> String {
    let stages = program.sources.iter().map(|source| &source.stage);
    let files = stages.filter(|it| program.has_stage(it)).map(|it| format!("{stem}.{}", word(it)));
    let mut words = vec![format!("slotscope {verb}")];
    words.extend(files);
    words.push(format!("-t {} -s {}", word(&program.target), word(stage)));
    words.extend(flags(&program.options));
    words.join(" ")
}

/// A whole program is compiled without what the other tabs hold.
fn compiled_state(session: &Session) -> Cow<'_, State> {
    let mut state = Cow::Borrowed(&session.state);
    if let Some(holder) = session.holder().filter(|_| state.program.sources.len() > 1) {
        state.to_mut().program.sources.retain(|it| it.stage == *holder);
    }
    state
}

fn compile(state: &State) -> String {
    invocation("compile", &state.program, &state.stage, "shader")
}

pub fn of_pane(session: &Session, pane: Pane) -> String {
    let state = &*compiled_state(session);
    let run = |verb| invocation(verb, &state.program, &state.stage, "shader");
    let after = |index: Option<usize>| {
        let run = session.results.passes().get(index?)?;
        Some(format!(" --after {}", run.name))
    };
    let chosen = after(session.pass_index()).unwrap_or_default();
    let emit = match (pane, session.view(pane), session.mode()) {
        (Pane::Passes, ..) => {
            return format!("slotscope passes -t {}", word(&state.program.target));
        }
        (Pane::Tool(_), _, Mode::Debug) => return run("check"),
        (Pane::Tool(pane), ..) if matches!(pane.name, "preview" | "uniforms") => {
            return run("run") + &picture_flags(&state.tune.setup) + " --png preview.png";
        }
        (Pane::Tool(pane), ..) if pane.name == "differences" => return difference(state),
        (Pane::Tool(_), _, Mode::Tune | Mode::Compare) => return run("stats"),
        _ if session.diff_pane() == Some(pane) => format!("ir{chosen} --diff"),
        (_, Some(View::GlslIr), _) => "glsl-ir".into(),
        (_, Some(View::Nir), _) => "nir".into(),
        (_, Some(View::NirGraph), _) => format!("nir{chosen}"),
        (_, Some(View::Lowered), _) => {
            let index = session.results.overview.as_ref().and_then(|it| it.value.lowered_by);
            format!("ir{}", after(index.map(|index| index as usize)).unwrap_or_default())
        }
        (_, Some(View::History), _) => "ir --diff".into(),
        (Pane::Tool(_), ..) | (_, Some(View::Schedule), _) => "schedule".into(),
        (_, Some(View::Registers), _) => "regalloc".into(),
        (_, Some(View::Encoding), _) => "hex".into(),
        _ => return compile(state),
    };
    format!("{} --emit {emit}", compile(state))
}

fn picture_flags(setup: &Setup) -> String {
    let name = |name: &str| {
        name.replace(|it: char| !it.is_ascii_alphanumeric() && !"_.[]".contains(it), "")
    };
    let size = setup.size.map(|[width, height]| format!(" --size {width}x{height}"));
    let shape = setup.shape.iter().map(|shape| format!(" --shape {}", word(shape)));
    let textures =
        setup.textures.iter().map(|it| format!(" --texture '{}={}'", name(it.0), word(it.1)));
    let values = setup.values.iter().map(|(uniform, values)| {
        let values: Vec<_> = values.iter().map(f64::to_string).collect();
        format!(" --set '{}={}'", name(uniform), values.join(","))
    });
    size.into_iter().chain(shape).chain(textures).chain(values).collect()
}

/// A pinned source is expected in files called `pinned`.
fn difference(state: &State) -> String {
    let Some(baseline) = state.compare.baseline_for(&state.program) else { return compile(state) };
    let stem = if baseline.sources == state.program.sources { "shader" } else { "pinned" };
    let (stage, before) =
        (word(&state.stage), invocation("compile", &baseline, &state.stage, stem));
    let emit = match word(&state.compare.view).as_str() {
        "source" => return format!("diff {stem}.{stage} shader.{stage}"),
        "" => String::new(),
        view => format!(" --emit {view}"),
    };
    format!("diff <({before}{emit}) <({}{emit})", compile(state))
}

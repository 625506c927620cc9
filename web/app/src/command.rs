//! The command lines that reproduce what the page shows, from the files that it downloads.

use protocol::compare::Subject;
use protocol::learn::Activity;
use protocol::message::View;
use protocol::tune::Setup;
use protocol::{Include, Options, Pane, Program, Stage, State};

use crate::session::Session;

/// The name under which a machine that is no preset is downloaded.
pub const MACHINE_FILE: &str = "custom.machine";

/// Names may come from a stranger's link, and the command is pasted into a shell.
fn only(text: &str, punctuation: &str) -> String {
    text.replace(|it: char| !it.is_ascii_alphanumeric() && !punctuation.contains(it), "")
}

fn word(name: &str) -> String {
    only(name.trim_start_matches('-'), "_-")
}

/// The name and the text of the file that the editor shows.
pub fn file(session: &Session) -> (String, String) {
    let name = match session.file() {
        Some(path) => only(path.rsplit('/').next().unwrap_or(path), "._-"),
        None => format!("shader.{}", session.source_stage().short_name()),
    };
    (name, session.shown_text().to_owned())
}

/// The flags that select these options, each with its value.
pub fn flags(options: &Options) -> Vec<String> {
    let named = |flag: &'static str| move |name: &String| format!("--{flag} {}", word(name));
    let mut flags: Vec<_> = options.disabled.iter().map(named("disable")).collect();
    let quoted = |text: &String| text.replace(char::is_control, " ").replace('\'', r"'\''");
    let defines = options.defines.iter().filter(|it| !it.is_empty());
    flags.extend(defines.map(|it| format!("-D'{}'", quoted(it))));
    let machine = |it: &String| {
        if word(it) == *it && !it.is_empty() { it.clone() } else { MACHINE_FILE.into() }
    };
    flags.extend(options.machine.iter().map(|it| format!("--machine {}", machine(it))));
    flags.extend(options.unroll.map(|factor| format!("--unroll {factor}")));
    flags.extend(options.register_limit.map(|limit| format!("--register-limit {limit}")));
    flags.extend(options.heuristic.map(|it| format!("--heuristic {}", it.name())));
    flags.extend(options.like_mesa.then(|| "--like-mesa".into()));
    flags.extend(options.one_per_word.then(|| "--one-per-word".into()));
    flags.extend(options.unoptimised.then(|| "--unoptimised".into()));
    flags.extend(options.input_kind.iter().map(named("as")));
    flags.extend(options.log_shader.map(|number| format!("--shader {number}")));
    flags.extend(options.fault.iter().map(named("fault")));
    flags
}

/// `stem` starts the name of each file.
fn invocation(verb: &str, program: &Program, stage: Option<Stage>, stem: &str) -> String {
    let stages = program.sources.iter().map(|source| source.stage);
    let files =
        stages.filter(|&it| program.has_stage(it)).map(|it| format!("{stem}.{}", it.short_name()));
    let mut words = vec![format!("slotscope {verb}")];
    words.extend(files);
    words.extend(program.include(Include::COMMON).map(|it| it.name.clone()));
    words.push(format!("-t {}", word(&program.target)));
    words.extend(stage.map(|stage| format!("-s {}", stage.short_name())));
    match program.options.external {
        true => words.push("--compiler 'COMMAND {}'".into()),
        false => words.extend(flags(&program.options)),
    }
    let is_patched = |stage| program.options.patches.iter().any(|it| it.stage == stage);
    words.extend(
        stage
            .filter(|&it| is_patched(it) && matches!(verb, "check" | "compile"))
            .map(|_| "--patch patch.s".into()),
    );
    words.join(" ")
}

/// The state as the compiler takes it. A whole program is compiled without what the other tabs hold,
/// and the command refuses the options that its target lacks.
fn compiled_state(session: &Session) -> State {
    let mut state = session.state.clone();
    if let Some(tab) = session.sole_tab() {
        state.program.sources.retain(|it| it.stage == tab);
    }
    for program in state.compare.baseline.iter_mut().chain([&mut state.program]) {
        program.options = session.effective_options(program);
        program.options.external &= session.is_external();
    }
    state.program.options.patches.retain(|it| session.is_patched(it.stage));
    // It answers for a log with Slotscope's code only if it is told to.
    if session.recognition().is_some_and(|it| it.is_substitute) {
        state.program.options.input_kind = Some(Options::NIR_INPUT.to_owned());
    }
    // The command also refuses to show a stage that has no text.
    if !session.has_stage(session.stage()) {
        state.stage = session.stages().into_iter().rfind(|&it| session.has_stage(it));
    }
    state
}

/// The check covers a whole log, whichever of its shaders is on show.
fn check(session: &Session, state: &State) -> String {
    let mut program = state.program.clone();
    let is_log = session.imported().is_some_and(|it| it.number.is_some());
    program.options.log_shader.take_if(|_| is_log && state.program.options.patches.is_empty());
    let inputs = program.options.inputs.iter().filter(|input| !input.is_empty());
    let inputs = inputs.map(|input| format!(" --set '{}'", only(input, "_.[]=,+-")));
    // The stage would narrow the check, so it is given only for a text that needs it to be read.
    let is_misplaced = session.recognition().is_some_and(|it| it.is_misplaced);
    let stage = Some(state.shown_stage()).filter(|&stage| {
        session.is_patched(stage)
            || is_misplaced
            || session.imported().is_some() && !is_log && !session.is_external()
    });
    invocation("check", &program, stage, "shader") + &inputs.collect::<String>()
}

fn compile(state: &State) -> String {
    invocation("compile", &state.program, Some(state.shown_stage()), "shader")
}

pub fn of_pane(session: &Session, pane: Pane) -> String {
    let state = &compiled_state(session);
    let run = |verb| invocation(verb, &state.program, Some(state.shown_stage()), "shader");
    let after = |index: Option<usize>| {
        let run = session.results.passes().get(index?)?;
        Some(format!(" --after {}", run.name))
    };
    // These commands take no patch.
    let unpatched =
        if session.is_patched(state.shown_stage()) { "  # without the patch" } else { "" };
    let chosen = after(session.pass_index()).unwrap_or_default();
    let emit = match (pane, session.view(pane)) {
        (Pane::Passes, _) => return format!("slotscope passes -t {}", word(&state.program.target)),
        (
            Pane::Check | Pane::Inputs | Pane::Reduce | Pane::Debugger | Pane::Kept | Pane::Patch,
            _,
        ) => {
            return check(session, state);
        }
        (Pane::Preview | Pane::Uniforms, _) => {
            return run("run")
                + &picture_flags(&state.tune.setup)
                + " --png preview.png"
                + unpatched;
        }
        (Pane::Differences, _) => return difference(state),
        (Pane::Verdict | Pane::Changes | Pane::Targets, _) => return run("stats") + unpatched,
        (Pane::Board | Pane::Why, _) if state.learn.activity == Activity::Loops => "loops".into(),
        (Pane::Lesson | Pane::Graph | Pane::Board | Pane::Why | Pane::Bound, _) => {
            "schedule".into()
        }
        _ if session.diff_pane() == Some(pane) => format!("ir{chosen} --diff"),
        (_, Some(View::GlslIr)) => "glsl-ir".into(),
        (_, Some(View::Nir)) => "nir".into(),
        (_, Some(View::NirGraph)) if runs_again(session) => format!("nir{chosen}  # its last run"),
        (_, Some(View::NirGraph)) => format!("nir{chosen}"),
        (_, Some(View::Lowered)) => {
            let index = session.results.overview.as_ref().and_then(|it| it.value.lowered_by);
            format!("ir{}", after(index.map(|index| index as usize)).unwrap_or_default())
        }
        (_, Some(View::History)) => "ir --diff".into(),
        (_, Some(View::Schedule)) => "schedule".into(),
        (_, Some(View::Registers)) => "regalloc".into(),
        (_, Some(View::Encoding)) => "hex".into(),
        _ => return compile(state),
    };
    format!("{} --emit {emit}", compile(state))
}

/// Whether the chosen pass has a later run, which is the one that `--after` prints.
fn runs_again(session: &Session) -> bool {
    let runs = session.pass_index().and_then(|index| session.results.passes().get(index..));
    matches!(runs, Some([chosen, later @ ..]) if later.iter().any(|it| it.name == chosen.name))
}

fn picture_flags(setup: &Setup) -> String {
    let name = |name: &str| only(name, "_.[]");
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
    let stem = if baseline.has_texts_of(&state.program) { "shader" } else { "pinned" };
    let (stage, before) = (
        state.shown_stage().short_name(),
        invocation("compile", &baseline, Some(state.shown_stage()), stem),
    );
    let emit = match state.compare.view {
        Subject::Source => return format!("diff {stem}.{stage} shader.{stage}"),
        Subject::Assembly => "",
        Subject::Schedule => " --emit schedule",
        Subject::Regalloc => " --emit regalloc",
        Subject::Hex => " --emit hex",
        Subject::Ir => " --emit ir",
        Subject::Nir => " --emit nir",
        Subject::GlslIr => " --emit glsl-ir",
    };
    format!("diff <({before}{emit}) <({}{emit})", compile(state))
}

//! Wraps each reader as a function of arbitrary bytes, for `./x fuzz-readers` and the seeded
//! property tests. A wrapper panics if its reader does, or if accepted input leads to an internal
//! error.

mod seeds;
#[cfg(test)]
mod tests;

use backend::Code;
use base::source::{Sources, Stage};
use driver::exec::shader_test::{self, TestError};
use driver::{Compilation, InputFile, Request, Target, compile};
use protocol::learn::lesson::Lesson;
use protocol::message::Pointer;
use protocol::{State, link, request};
use service::Service;

use crate::targets::{CAYMAN, EVERGREEN, MALI400, NIR, TARGETS, VLIW};

pub struct Reader {
    pub name: &'static str,
    pub read: fn(&[u8]),
    /// Good inputs, made from the project's own shaders.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

const CHIPS: [Target; 3] = [MALI400, EVERGREEN, CAYMAN];
const R600: [Target; 2] = [EVERGREEN, CAYMAN];

pub const READERS: &[Reader] = &[
    Reader { name: "preprocessor", read: preprocess, seeds: seeds::directives },
    Reader { name: "include", read: include_files, seeds: seeds::includes },
    Reader {
        name: "glsl",
        read: |bytes| text(bytes, &Vec::from_iter(TARGETS.all())),
        seeds: seeds::glsl,
    },
    Reader {
        name: "nir",
        read: |bytes| text(bytes, &Vec::from_iter(TARGETS.all())),
        seeds: seeds::nir,
    },
    Reader { name: "sfn", read: |bytes| text(bytes, &R600), seeds: seeds::sfn },
    Reader {
        name: "tint",
        read: |bytes| text(bytes, &Vec::from_iter(TARGETS.all())),
        seeds: seeds::tint,
    },
    Reader { name: "log", read: |bytes| text(bytes, &CHIPS), seeds: seeds::logs },
    Reader { name: "shader-test", read: run_shader_test, seeds: seeds::shader_tests },
    Reader { name: "link", read: open_link, seeds: seeds::links },
    Reader { name: "assembly", read: assemble, seeds: seeds::assembly },
    Reader { name: "machine", read: compile_for_machine, seeds: seeds::machines },
    Reader { name: "lesson", read: grade_lesson, seeds: seeds::lessons },
    Reader {
        name: "vliw",
        read: |bytes| decode(bytes, &[VLIW], Stage::Fragment),
        seeds: || seeds::words(&[VLIW], &[Stage::Vertex, Stage::Fragment]),
    },
    Reader {
        name: "mali-pp",
        read: |bytes| decode(bytes, &[MALI400], Stage::Fragment),
        seeds: || seeds::words(&[MALI400], &[Stage::Fragment]),
    },
    Reader {
        name: "mali-gp",
        read: |bytes| decode(bytes, &[MALI400], Stage::Vertex),
        seeds: || seeds::words(&[MALI400], &[Stage::Vertex]),
    },
    Reader {
        name: "r600",
        read: |bytes| decode(bytes, &R600, Stage::Fragment),
        seeds: || seeds::words(&R600, &Stage::ALL),
    },
];

/// The length chooses the target, so that every byte is left to the text.
/// Unlike a file's text, this may hold NUL characters, as the library's and the page's input can.
fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn request(bytes: &[u8], targets: &[Target]) -> Request {
    let file =
        InputFile { name: "input".into(), text: text_of(bytes), stage: Some(Stage::Fragment) };
    let mut request = Request::new(vec![file], targets[bytes.len() % targets.len()]);
    request.settings.validate = true;
    request
}

fn preprocess(bytes: &[u8]) {
    let mut sources = Sources::default();
    let file = sources.add("input", text_of(bytes));
    let mut diagnostics = Vec::new();
    glsl::preprocess_only(sources.whole(file), &sources, &mut diagnostics);
    for span in diagnostics.iter().filter_map(|diagnostic| diagnostic.span) {
        assert!(sources[file].text.get(span.bytes()).is_some(), "{span:?} is not in the text");
    }
}

/// Form feeds part the files. The first is the shader, and a later one's first line is its path.
fn include_files(bytes: &[u8]) {
    let text = text_of(bytes);
    let (shader, others) = text.split_once('\x0c').unwrap_or((&text, ""));
    let find = |path: &str| {
        let mut files = others.split('\x0c').filter_map(|file| file.split_once('\n'));
        Ok(files.find(|(name, _)| *name == path).map(|(_, text)| text.to_owned()))
    };
    let mut request = request(shader.as_bytes(), &[NIR]);
    request.library.folders.push("lib".into());
    if request.library.gather(("input", shader), find).is_ok() {
        read(&request);
        read(&request.self_contained());
    }
}

fn text(bytes: &[u8], targets: &[Target]) {
    read(&request(bytes, targets));
}

fn read(request: &Request) {
    let compilation = compile(request);
    assert_no_internal_error(&compilation);
    compilation.stages.iter().filter_map(|stage| stage.code()).for_each(make_views);
}

fn make_views(code: &dyn Code) {
    let _ = (code.assembly(), code.schedule(), code.registers(), code.encoding(), code.stats());
}

fn assert_no_internal_error(compilation: &Compilation) {
    assert!(!compilation.has_internal_error(), "{:?}", compilation.diagnostics);
    for span in compilation.diagnostics.iter().filter_map(|diagnostic| diagnostic.span) {
        let text = &compilation.sources[span.file].text;
        assert!(text.get(span.bytes()).is_some(), "{span:?} is not in the text");
    }
}

fn run_shader_test(bytes: &[u8]) {
    if let Err(TestError::Internal(message)) = shader_test::run(request(bytes, &[NIR])) {
        panic!("{message}");
    }
}

/// Random changes never get through a link's checksum, so the JSON inside is tried as well.
fn open_link(bytes: &[u8]) {
    let in_link = link::decode(&text_of(bytes)).ok();
    let Some(state) = in_link.or_else(|| serde_json::from_slice::<State>(bytes).ok()) else {
        return;
    };
    let (stage, mut service) = (state.shown_stage(), Service::new(TARGETS));
    if let Some(hand) = state.learn.hand {
        service.answer(request::Judge { program: state.program.clone(), stage, hand }.into());
    }
    service.answer(request::Compile { program: state.program }.into());
    service.answer(request::GetOverview { stage, file: None }.into());
    service.answer(request::GetRegisters { stage }.into());
    if let Some(pass) = state.pass {
        service.answer(request::GetPassDiff { stage, pass }.into());
    }
    if let Some(selection) = state.selection {
        service.answer(request::Explain { stage, pointer: Pointer::Saved(selection) }.into());
    }
}

fn compile_for_machine(bytes: &[u8]) {
    let shader = "uniform vec4 u[8]; uniform int n; void main() { float s = 0.0;
        for (int i = 0; i < n; i++) if (u[i].x > s) s += sqrt(u[i].y); gl_FragColor = vec4(s); }";
    let mut request = request(shader.as_bytes(), &[VLIW]);
    request.settings.machine = Some(text_of(bytes));
    read(&request);
}

fn grade_lesson(bytes: &[u8]) {
    let Ok(lesson) = Lesson::parse(&text_of(bytes)) else { return };
    let state = lesson.state(lesson.pages.len() - 1).expect("a lesson has a page");
    if let Ok(mut grader) = service::Grader::new(&state, TARGETS) {
        assert!(!grader.mark(&state).is_earned);
    }
}

fn decode(bytes: &[u8], targets: &[Target], stage: Stage) {
    let dwords: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    if let Some(backend) = targets[dwords.len() % targets.len()].backend(stage) {
        let _ = backend.disassemble(&dwords);
    }
    let hex: String = dwords.iter().map(|dword| format!("{dword:08x}\n")).collect();
    let mut request = request(hex.as_bytes(), targets);
    request.files[0].stage = Some(stage);
    read(&request);
}

/// The text goes to every assembler, and what one makes of it goes to its decoder.
fn assemble(bytes: &[u8]) {
    let mut sources = Sources::default();
    let file = sources.add("input", text_of(bytes));
    let lines = backend::log::lines(&sources[file].text, sources.whole(file));
    let units = CHIPS
        .into_iter()
        .chain([VLIW])
        .flat_map(|chip| [Stage::Vertex, Stage::Fragment].map(|it| chip.backend(it)));
    for backend in units.flatten() {
        let _ = backend.assemble(&lines).map(|it| backend.disassemble(&it.dwords));
    }
}

//! Text from outside the page: the site's examples and the user's files.

use js_sys::Uint8Array;
use protocol::message::File;
use protocol::{LoggedRun, Mode, Program, Source, Stage, State};
use serde::Deserialize;
use view::external::CompilerRun;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{FileList, RequestInit, Response};

use crate::window;

/// Far above any shader, and small enough for the editor.
const MAX_FILE_BYTES: u32 = 4 << 20;

/// An entry of `examples/index.json`.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Example {
    pub title: String,
    pub summary: String,
    pub group: String,
    target: String,
    stage: Stage,
    /// The mode that it opens in, if it is not the first.
    #[serde(default)]
    mode: Mode,
    files: Vec<ExampleFile>,
    /// The file with another compiler's log of the program, if that is the code to show.
    log: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct ExampleFile {
    stage: Stage,
    name: String,
}

impl Example {
    pub async fn all() -> Result<Vec<Example>, String> {
        serde_json::from_str(&fetch_example("index.json").await?)
            .map_err(|error| format!("The list of examples is damaged: {error}."))
    }

    pub async fn load(self) -> Result<State, String> {
        let mut program = Program { target: self.target, ..Program::default() };
        for ExampleFile { stage, name } in self.files {
            program.sources.push(Source { stage, text: fetch_example(&name).await? });
        }
        if let Some(name) = self.log {
            let run = CompilerRun { log: fetch_example(&name).await?, ..CompilerRun::default() };
            program.logged = Some(LoggedRun {
                sources: program.digest_of_sources(),
                target: program.target.clone(),
                run,
            });
            program.options.external = true;
        }
        Ok(State {
            title: self.title,
            program,
            stage: Some(self.stage),
            mode: self.mode,
            ..State::default()
        })
    }
}

async fn fetch_example(name: &str) -> Result<String, String> {
    fetch(format!("examples/{name}")).await
}

/// One of the site's own files.
pub async fn fetch(path: String) -> Result<String, String> {
    let text = async {
        let response = JsFuture::from(window().fetch_with_str(&path)).await.ok()?;
        let response = Some(response.unchecked_into::<Response>()).filter(Response::ok)?;
        JsFuture::from(response.text().ok()?).await.ok()?.as_string()
    };
    text.await.ok_or_else(|| format!("{path} could not be loaded. Is the server still running?"))
}

/// Sends bytes to the page's own server, and returns its answer.
pub async fn post(path: &str, body: &[u8]) -> Option<Vec<u8>> {
    let request = RequestInit::new();
    request.set_method("POST");
    request.set_body(&Uint8Array::from(body));
    let response = JsFuture::from(window().fetch_with_str_and_init(path, &request)).await.ok()?;
    let response = Some(response.unchecked_into::<Response>()).filter(Response::ok)?;
    Some(Uint8Array::new(&JsFuture::from(response.array_buffer().ok()?).await.ok()?).to_vec())
}

/// Takes the files at once: a browser empties the list when its event is over.
pub fn list(files: Option<FileList>) -> Vec<web_sys::File> {
    files
        .map_or_else(Vec::new, |files| (0..files.length()).filter_map(|at| files.get(at)).collect())
}

pub async fn of_folders(listing: js_sys::Promise) -> Result<Vec<web_sys::File>, String> {
    let files = JsFuture::from(listing).await.map_err(|error| {
        format!("Nothing was opened: {}", error.unchecked_into::<js_sys::Error>().message())
    })?;
    Ok(js_sys::Array::from(&files).iter().map(JsCast::unchecked_into).collect())
}

pub async fn read(files: Vec<web_sys::File>) -> Result<Vec<File>, String> {
    let mut contents = Vec::new();
    for file in files {
        let name = file.name();
        if file.size() > f64::from(MAX_FILE_BYTES) {
            return Err(format!("{name} is larger than {} MiB.", MAX_FILE_BYTES >> 20));
        }
        // The browser follows the same standard as `decode_text`, whose library has 120 KB of tables.
        let text = gloo_file::futures::read_as_text(&gloo_file::File::from(file)).await;
        let text = text.map_err(|_| format!("{name} could not be read."))?;
        contents.push(File { name, text });
    }
    Ok(contents)
}

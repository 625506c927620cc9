//! `--compiler`: runs the user's own compiler as a command.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io;
#[cfg(unix)]
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use base::source::limits;
use driver::external::Compiler;
use driver::log::Log;
use driver::{Request, Target};
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};
use slotscope::targets::{EVERGREEN, TARGETS};
use view::external::{CompilerRun, Ending};
use wait_timeout::ChildExt;

const PLACEHOLDER: &str = "{}";
/// A command often asks for the same program several times in a row.
const REMEMBERED: usize = 8;
/// How often the size of the output is looked at.
const POLL: Duration = Duration::from_millis(100);
/// A shell reports a child that a signal ended by this status plus the signal's number.
const SHELL_SIGNALS: i32 = 128;
const INTERRUPTED: i32 = 130;

/// The folder of each command that is running, by its process group.
static RUNNING: Mutex<BTreeMap<u32, PathBuf>> = Mutex::new(BTreeMap::new());

#[derive(clap::Args)]
pub struct ExternalOptions {
    /// Use this compiler's code. It gets a .shader_test for `{}`, and prints a driver's log
    #[arg(long, value_name = "COMMAND {}", value_parser = parse_command)]
    compiler: Option<Words>,
    /// Stop the compiler after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "compiler", value_parser = clap::value_parser!(u32).range(1..))]
    compiler_timeout: u32,
}

#[derive(Clone)]
struct Words(Vec<String>);

#[derive(Debug, Default)]
pub struct External {
    words: Vec<String>,
    seconds: u32,
    /// Each test, with the target that was asked for, and its run.
    recent: Mutex<VecDeque<(String, Option<Target>, CompilerRun)>>,
}

fn parse_command(text: &str) -> Result<Words, String> {
    let words = shlex::split(text).ok_or("a quotation mark is never closed")?;
    if !words.iter().skip(1).any(|word| word.contains(PLACEHOLDER)) {
        return Err(format!(
            "write {PLACEHOLDER} after the program, where the path of the .shader_test goes"
        ));
    }
    Ok(Words(words))
}

impl ExternalOptions {
    pub fn compiler(&self) -> Option<Arc<External>> {
        let words = self.compiler.as_ref()?.0.clone();
        Some(Arc::new(External { words, seconds: self.compiler_timeout, ..External::default() }))
    }
}

impl External {
    /// The chip that the command compiles a program for, if it is not told of any. Should it print no
    /// code, any chip will do to report that.
    pub fn own_target(&self, request: &Request) -> Target {
        let run = driver::external::shader_test(request).map(|test| self.remembered(&test, None));
        run.ok().and_then(|run| Log::of(&run.log, TARGETS)).map_or(EVERGREEN, |log| log.target)
    }

    fn remembered(&self, test: &str, target: Option<Target>) -> CompilerRun {
        let recent = || self.recent.lock().expect("nothing panics while it holds the lock");
        if let Some((.., run)) =
            recent().iter().find(|it| it.0 == test && it.1.is_none_or(|it| Some(it) == target))
        {
            return run.clone();
        }
        let run = self.execute(test, target).unwrap_or_else(|error| CompilerRun {
            ending: Ending::Broken(format!("cannot run the compiler `{}`: {error}", self.words[0])),
            ..CompilerRun::default()
        });
        let mut recent = recent();
        recent.truncate(REMEMBERED);
        recent.push_front((test.to_owned(), target, run.clone()));
        run
    }

    /// No shell is involved, and the file's name is our own, so nothing of a shader can become a command.
    fn execute(&self, test: &str, target: Option<Target>) -> io::Result<CompilerRun> {
        let folder = tempfile::Builder::new().prefix("slotscope-").tempdir()?;
        let [path, output, errors] =
            ["program.shader_test", "output", "errors"].map(|it| folder.path().join(it));
        fs::write(&path, test)?;
        let mut command = Command::new(&self.words[0]);
        command.args(
            self.words[1..].iter().map(|word| word.replace(PLACEHOLDER, &path.to_string_lossy())),
        );
        command.envs(target.map(|it| ("SLOTSCOPE_TARGET", it.name())));
        // In one file, the buffers of the two streams could cut each other's lines.
        command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let mut child = spawn(&mut command, folder.path())?;
        let ending = self.wait(&mut child, [&output, &errors]);
        stop(child.id());
        running().remove(&child.id());
        child.kill().and_then(|()| child.wait())?;
        let ending = ending?;
        let text =
            |path| Ok::<_, io::Error>(String::from_utf8_lossy(&fs::read(path)?).replace('\0', " "));
        let log = if matches!(ending, Ending::Broken(_)) {
            String::new()
        } else {
            format!("{}\n{}", text(&output)?, text(&errors)?)
        };
        Ok(CompilerRun { log, ending })
    }

    fn wait(&self, child: &mut Child, streams: [&Path; 2]) -> io::Result<Ending> {
        let start = Instant::now();
        loop {
            let status = child.wait_timeout(POLL)?;
            let size: u64 =
                streams.iter().filter_map(|path| path.metadata().ok()).map(|it| it.len()).sum();
            return Ok(match status.map(|it| (it.code(), it)) {
                _ if size > limits::LOG_BYTES as u64 => Ending::Broken(format!(
                    "the compiler printed more than {} MiB",
                    limits::LOG_BYTES >> 20
                )),
                Some((Some(0), _)) => Ending::Succeeded,
                Some((Some(code), _)) if (1..32).contains(&(code - SHELL_SIGNALS)) => {
                    Ending::Crashed(code - SHELL_SIGNALS)
                }
                Some((Some(code), _)) => Ending::Failed(code),
                #[cfg(unix)]
                Some((None, status)) if status.signal().is_some() => {
                    Ending::Crashed(status.signal().unwrap_or(0))
                }
                Some((None, _)) => Ending::Crashed(0),
                None if start.elapsed().as_secs() >= self.seconds.into() => {
                    Ending::TimedOut(self.seconds)
                }
                None => continue,
            });
        }
    }
}

impl Compiler for External {
    fn run(&self, test: &str, target: Target) -> CompilerRun {
        self.remembered(test, Some(target))
    }
}

fn running() -> std::sync::MutexGuard<'static, BTreeMap<u32, PathBuf>> {
    RUNNING.lock().expect("nothing panics while it holds the lock")
}

/// Starts a process group, so that all that a script starts can be stopped with it. The terminal's
/// interrupt does not reach such a group, so it is passed on.
fn spawn(command: &mut Command, folder: &Path) -> io::Result<Child> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        let interrupt = || {
            let running = running();
            for (&group, folder) in running.iter() {
                stop(group);
                let _ = fs::remove_dir_all(folder);
            }
            std::process::exit(INTERRUPTED)
        };
        ctrlc::set_handler(interrupt).expect("no other handler is set");
    });
    let mut running = running();
    #[cfg(unix)]
    command.process_group(0);
    let child = command.spawn()?;
    running.insert(child.id(), folder.to_owned());
    Ok(child)
}

fn stop(group: u32) {
    // It fails only if nothing of the group is left.
    #[cfg(unix)]
    let _ = Pid::from_raw(group as i32).map(|group| kill_process_group(group, Signal::KILL));
}

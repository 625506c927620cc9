//! The disassembler, the checker and the simulator, on the programs in Mesa's logs.

use std::path::Path;

use base::source::Stage;
use testing::{files_below, read_text, shared};

use super::super::isa::{self, Instruction};
use super::machine::simulate;

struct Logged {
    log: String,
    words: Vec<Instruction>,
    disassembly: String,
    /// The uniform memory of the first draw after the program.
    memory: Vec<f32>,
}

fn memory_row(line: &str) -> Option<Vec<f32>> {
    let (label, values) = line.split_once(':')?;
    label.trim().parse::<u32>().ok()?;
    values.split_whitespace().map(|value| value.parse().ok()).collect()
}

/// The log prints four decimals, which rounds a test's tolerance to 0, so the tolerance is read
/// from the test itself.
fn restore_tolerance(memory: &mut [f32], log_path: &Path, log: &str) -> Option<()> {
    let (_, place) = log.split_once(" float tolerance (")?;
    let slot: usize = place.split(", ").nth(1)?.parse().ok()?;
    let test_path =
        log_path.to_str()?.replace("mesa/logs/mali400/", "").replace("log.xz", "shader_test");
    let test = read_text(Path::new(&test_path));
    let (_, value) = test.split_once("\nuniform float tolerance ")?;
    *memory.get_mut(4 * slot)? = value.lines().next()?.parse().ok()?;
    Some(())
}

fn logged_programs() -> Option<Vec<Logged>> {
    let mut programs = Vec::new();
    for path in files_below(&shared("corpus/mesa/logs/mali400")?) {
        let text = read_text(&path);
        for (imported, part) in testing::code_in_log(&text, super::MALI400, Stage::Vertex) {
            let is_code = |line: &&str| line.starts_with('\t') || line.get(3..5) == Some(":\t");
            let code = part.lines().skip_while(|line| !is_code(line)).take_while(is_code);
            let draw = part.split_once("gp uniforms:\n").map_or("", |(_, draw)| draw);
            let mut memory: Vec<f32> = draw.lines().map_while(memory_row).flatten().collect();
            restore_tolerance(&mut memory, &path, &text);
            programs.push(Logged {
                log: path.file_name()?.to_string_lossy().into_owned(),
                words: isa::decode(imported.dwords()).unwrap(),
                disassembly: code.flat_map(|line| [line, "\n"]).collect(),
                memory,
            });
        }
    }
    Some(programs)
}

#[test]
fn every_program_disassembles_to_mesas_text_and_is_legal() {
    let Some(programs) = logged_programs() else { return };
    assert!(programs.len() >= 150, "only {} programs were found", programs.len());
    for Logged { log, words, disassembly, .. } in programs {
        // Mesa's syntax lacks the lists of fields.
        let lines =
            isa::disassemble(&words, &[]).lines.into_iter().filter(|it| !it.text.ends_with('}'));
        assert_eq!(lines.map(|it| it.text + "\n").collect::<String>(), disassembly, "{log}");
        assert_eq!(isa::violations(&words), [], "{log}");
    }
}

/// The tests of operators and built-in functions compare in the vertex shader, and pass on green.
/// Those whose expected values need more than the four decimals of the log are left out.
#[test]
fn mesas_programs_compute_what_their_tests_expect() {
    let Some(programs) = logged_programs() else { return };
    let families = ["vs-op-", "vs-sign-", "vs-floor-", "vs-fract-"];
    let mut checked = 0;
    for Logged { log, words, memory, .. } in programs.iter().filter(|it| !it.memory.is_empty()) {
        let varyings = simulate(words, [0.5, -0.25, 0.0, 1.0], memory).unwrap();
        assert!(varyings[0].iter().all(Option::is_some), "{log}");
        if families.iter().any(|family| log.starts_with(family)) {
            assert_eq!(varyings[0], [187.5, 93.75, 0.5, 1.0].map(Some), "{log}");
            assert_eq!(varyings[1], [0.0, 1.0, 0.0, 1.0].map(Some), "{log}");
            checked += 1;
        }
    }
    assert!(checked >= 7, "only {checked} programs were checked");
}

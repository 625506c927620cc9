//! Software pipelining: starts an iteration every few words, before the earlier ones have finished.
//!
//! `body.rs` finds the loop's counter and its dependences across iterations, `bounds.rs` the
//! shortest interval that could work, `table.rs` a schedule for an interval, and `expand.rs` the code.

mod body;
mod bounds;
mod counter;
mod expand;
mod table;

use base::trace::{Context, PassInfo, PassResult};
use view::counted;

use self::body::Body;
use self::expand::{Expansion, MAX_KERNEL_OPERATIONS};
use crate::ir::{Block, Lifetimes, Program};
use crate::isa::Register;
use crate::schedule::estimate;

pub const PIPELINE: PassInfo = PassInfo::optional(
    "pipeline",
    "Overlaps the iterations of a counted loop, by iterative modulo scheduling.",
);

/// The search gives up after so many intervals.
const MAX_ATTEMPTS: usize = 32;

pub fn pipeline(program: &mut Program, context: &mut Context, registers: u32) -> PassResult {
    let loops = program.innermost_loops();
    if loops.is_empty() || context.settings.one_per_word {
        return Ok(false);
    }
    let (lifetimes, starts) = (Lifetimes::new(program), program.starts());
    for blocks in loops.into_iter().rev() {
        let (position, mut notes) = (blocks.start, Vec::new());
        let is_needed = |register: Register| {
            [position, position + 1]
                .iter()
                .any(|&it| lifetimes.is_live_before(register, starts[it]))
        };
        let expansion = match Body::new(program, blocks) {
            Ok(body) => search(program, body, registers, &mut notes),
            Err(why) => {
                notes.push(format!("Not pipelined: {why}."));
                None
            }
        };
        let added: Vec<Block> = expansion
            .map(|it| it.blocks(program, context, position, is_needed))
            .unwrap_or_default();
        program.blocks.splice(position..position, added);
        program.blocks[position].notes.append(&mut notes);
    }
    Ok(true)
}

/// Tries one interval after another, from the lower bound up to the length of the plain loop.
fn search(
    program: &Program,
    body: Body,
    registers: u32,
    notes: &mut Vec<String>,
) -> Option<Expansion> {
    let bounds = [bounds::resources(&body), bounds::recurrences(&body, program.notation())];
    let least = bounds[0].words.max(bounds[1].words);
    notes.extend(bounds.map(|bound| bound.text));
    let plain = estimate(&body.machine, &[&body.insts[..], &[body.branch]].concat());
    for interval in (least..plain).take(MAX_ATTEMPTS) {
        let problem = match table::schedule(&body, interval).map(|it| Expansion::new(&body, it)) {
            None => "operations kept displacing each other in the table".to_owned(),
            Some(it) if it.pressure > registers => {
                format!(
                    "{} values would be live at once, and {registers} registers can be spared",
                    it.pressure
                )
            }
            Some(it) if it.copies as usize * body.insts.len() > MAX_KERNEL_OPERATIONS => {
                format!("the kernel would have more than {MAX_KERNEL_OPERATIONS} operations")
            }
            Some(it) => {
                notes.push(format!(
                    "Pipelined at an interval of {}, against {plain} without: {}, {} in the kernel, and {} live at once.",
                    counted(interval, "word"),
                    counted(it.stages, "stage"),
                    counted(it.copies, "iteration"),
                    counted(it.pressure, "value"),
                ));
                return Some(it);
            }
        };
        notes.push(format!("An interval of {interval} fails: {problem}."));
    }
    notes.push(format!(
        "Not pipelined: no interval was found below the plain loop's {}.",
        counted(plain, "word")
    ));
    None
}

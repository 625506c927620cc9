//! The log of `R600_DEBUG`. Unlike Lima's, it does not link machine words to IR nodes.

mod layout;
mod purposes;
mod steps;
mod words;

use backend::log::{
    Line, LogFormat, LoggedPass, LoggedShader, Printout, Purpose, Sections, section,
};
use base::source::{Diagnostic, Stage};
use base::trace::{Origins, PassInfo};
use view::Sort;

use crate::R600;
use crate::isa::{Opcode, PROGRAM_ALIGNMENT, rules};
use crate::sim::world::state;

const PASSES: &[PassInfo] = &[
    PassInfo::required("log_sfn", "The sfn that the driver made of the NIR."),
    PassInfo::required("log_sfn_optimiser", "The log's sfn after the driver's optimiser."),
    PassInfo::required("log_sfn_address_loads", "The log's sfn with address loads of their own."),
    PassInfo::required("log_sfn_scheduler", "The log's sfn after the driver's scheduler."),
    PassInfo::required("log_sfn_allocator", "The log's sfn after the driver's register allocator."),
    PassInfo::required("log_bytecode", "As much of the listing as the log has."),
];

/// The name of the chip's family in a line such as `shader 12 -- E`, where a letter stands for it,
/// or in the heading that sb prints, which ends in `PS/CYPRESS/EVERGREEN =====`.
fn family(line: &str) -> Option<&str> {
    if line.starts_with(words::SB_HEADING) {
        return line.trim_end_matches(['=', ' ']).rsplit('/').next();
    }
    let (_, letter) = line.strip_prefix("shader ")?.split_once(" -- ")?;
    let families = [("6", "R600"), ("7", "R700"), ("E", "EVERGREEN"), ("C", "CAYMAN")];
    families.into_iter().find(|it| it.0 == letter).map(|it| it.1)
}

impl LogFormat for R600 {
    fn signature(&self) -> &'static str {
        "gprs"
    }

    fn is_mark(&self, line: &str) -> bool {
        family(line) == Some(self.0.name)
    }

    fn unsupported_chip(&self, line: &str) -> Option<&'static str> {
        matches!(family(line)?, "R600" | "R700").then_some("R600 and R700")
    }

    fn complaint<'a>(&self, line: &'a str) -> Option<&'a str> {
        if let Some(error) = line.strip_prefix("EE ") {
            return Some(error.split_once(" - ").map_or(error, |it| it.1));
        }
        ["Unscheduled ", "R600: ", "ERROR: "]
            .iter()
            .any(|it| line.starts_with(it))
            .then(|| line.trim_end_matches(':'))
    }

    fn purpose(&self, operation: &str) -> Purpose {
        purposes::of(operation)
    }

    fn one_to_one(&self) -> Vec<&'static [nir::AluOp]> {
        let purposes = Opcode::ALL.iter().map(|op| purposes::of(op.name()));
        let mut lists = Vec::from_iter(
            purposes
                .filter_map(|it| if let Purpose::Computes(ops) = it { Some(ops) } else { None }),
        );
        lists.order_by_key(|ops| ops[0].name());
        lists.dedup();
        lists
    }

    fn passes(&self) -> &'static [PassInfo] {
        PASSES
    }

    fn depends_on_chip(&self, rule: &view::Rule) -> bool {
        rule == rules::PUSH_AT_BOUNDARY
    }

    fn loses_values(&self, rule: &view::Rule) -> bool {
        [rules::CLAUSE_TEMPORARY, rules::ADDRESS_REGISTER, rules::REPLICATION].contains(&rule)
    }

    fn read(&self, shader: &LoggedShader, origins: &mut Origins) -> Sections {
        let is_own = |line: &&Line| !line.text.starts_with("Vertex elements state");
        let lines = &shader.lines[..shader.lines.iter().take_while(is_own).count()];
        let mut found = Sections::default();
        let wanted = 1 + usize::from(shader.interface.stage == Stage::Geometry);
        let listings = Vec::from_iter(words::listings(lines).into_iter().take(wanted));
        let read =
            |listing: &&[Line]| words::read(self.0, listing, lines.last(), &mut found.diagnostics);
        let programs: Vec<_> = listings.iter().map_while(read).collect();
        let settings = section(lines, "memset(shader", |line| line.text.starts_with("shader->"));
        for lines in listings.iter().chain([&settings]) {
            found.keep(lines);
        }
        (found.layout, found.unread_outputs) = layout::data_layout(shader, settings);
        if shader.interface.stage == Stage::Fragment && !found.unread_outputs.is_empty() {
            let line = settings.iter().find(|it| it.text.contains("ps_color_export_mask"));
            let message = "this variant is for fewer colour buffers than the shader has colours";
            let warning = Diagnostic::warning(line.map(|it| it.span), message);
            found
                .diagnostics
                .push(warning.with_help("only the colours that it exports are checked"));
        }
        found.is_whole = programs.len() == wanted;
        for (index, program) in programs.into_iter().enumerate() {
            found.dwords.resize(found.dwords.len().next_multiple_of(PROGRAM_ALIGNMENT), 0);
            let start = found.dwords.len() as u32;
            let entries = match index {
                0 => [(state::REGISTERS, program.registers.max(1)), (state::STACK, program.stack)],
                _ => [(state::COPY_START, start), (state::COPY_REGISTERS, program.registers)],
            };
            found.layout.state.extend(entries.map(|(key, value)| (key.to_owned(), value)));
            found.word_lines.extend(program.lines.iter().map(|&(at, span)| (start + at, span)));
            found.dwords.extend(program.dwords);
        }
        steps::read(self.0, lines, shader.interface, &mut found, origins);
        if let (Some(partial), true) = (listings.first(), found.dwords.is_empty()) {
            found
                .listings
                .push(LoggedPass::text_only((PASSES[5], steps::listing(partial, origins))));
        }
        found
    }

    fn write(&self, printout: &Printout) -> String {
        let assembly = printout.code.assembly();
        let lines = assembly.lines.iter().filter(|line| !line.text.starts_with("copy shader"));
        let listing: String = lines.flat_map(|line| [&line.text, "\n"]).collect();
        let settings = if printout.is_like_mesa {
            layout::write_settings(printout.code.layout())
        } else {
            String::new()
        };
        format!("{}\n{listing}{settings}", "-".repeat(62))
    }
}

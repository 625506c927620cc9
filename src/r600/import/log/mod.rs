//! The log of `R600_DEBUG`. Unlike Lima's, it does not link machine words to IR nodes.

mod layout;

use backend::log::{
    self, Line, LogFormat, LoggedShader, Printout, Sections, hex_word, section, sections,
};
use base::source::{Span, Stage};
use base::trace::{Origins, PassInfo};
use view::{Listing, TokenKind};

use crate::R600;
use crate::isa::{Binary, Chip};
use crate::sim::world::state;

const WORDS: &str = "bytecode ";

const PASSES: &[PassInfo] = &[
    PassInfo::required("log_sfn", "The sfn that the log shows after one of the driver's steps."),
    PassInfo::required("log_bytecode", "As much of the listing as the log has."),
];

impl LogFormat for R600 {
    fn signature(&self) -> &'static str {
        "nstack"
    }

    /// The mark is a line such as `shader 12 -- E`, where the letter names the chip.
    fn is_mark(&self, line: &str) -> bool {
        let chip = line.strip_prefix("shader ").and_then(|rest| rest.split_once(" -- "));
        chip.is_some_and(|(_, letter)| letter == &self.0.name[..1])
    }

    fn passes(&self) -> &'static [PassInfo] {
        PASSES
    }

    fn depends_on_chip(&self, rule: &view::Rule) -> bool {
        *rule == crate::isa::rules::PUSH_AT_BOUNDARY
    }

    fn read(&self, shader: &LoggedShader, origins: &mut Origins) -> Sections {
        let is_own = |line: &&Line| !line.text.starts_with("Vertex elements state");
        let lines = &shader.lines[..shader.lines.iter().take_while(is_own).count()];
        let mut found = Sections::default();
        let is_sfn = |line: &Line| !line.is_rule(b'-') && !line.text.starts_with(WORDS);
        for sfn in sections(lines, "Shader after", is_sfn) {
            found.listings.push((PASSES[0], listing(sfn, origins)));
            found.keep(sfn);
        }
        let is_geometry = shader.interface.stage == Stage::Geometry;
        let wanted = 1 + usize::from(is_geometry);
        let listings: Vec<_> =
            sections(lines, WORDS, |it| !it.is_rule(b'-')).take(wanted).collect();
        let programs: Vec<_> = listings.iter().map_while(|it| Program::read(self.0, it)).collect();
        let settings = section(lines, "memset(shader", |line| line.text.starts_with("shader->"));
        for lines in listings.iter().chain([&settings]) {
            found.keep(lines);
        }
        let Some(main) = programs.first() else {
            found.listings.extend(listings.first().map(|it| (PASSES[1], listing(it, origins))));
            return found;
        };
        (found.layout, found.unread_outputs) = layout::data_layout(shader, settings);
        let mut set = |key: &str, value| found.layout.state.insert(key.to_owned(), value);
        set(state::REGISTERS, main.registers.max(1));
        set(state::STACK, main.stack);
        if let Some(copy) = programs.get(1) {
            set(state::COPY_START, main.dwords.len() as u32);
            set(state::COPY_REGISTERS, copy.registers);
        }
        found.is_whole = programs.len() == wanted;
        let own_start = log::own_layout::read(log::own_layout::find(lines))
            .and_then(|layout| layout.state.get(state::COPY_START).copied());
        for (index, program) in programs.into_iter().enumerate() {
            // Our own copy shader starts on an aligned boundary, which its listing does not show.
            if let Some(start) = own_start.filter(|&it| index == 1 && it < 1 << 20) {
                found.dwords.resize(found.dwords.len().max(start as usize), 0);
            }
            let start = found.dwords.len() as u32;
            found.word_lines.extend(program.lines.iter().map(|&(at, span)| (start + at, span)));
            found.dwords.extend(program.dwords);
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

/// The words of one listing.
struct Program {
    dwords: Vec<u32>,
    registers: u32,
    stack: u32,
    /// The span of each line, with the offset of its first dword.
    lines: Vec<(u32, Span)>,
}

impl Program {
    /// Reads a listing, or returns `None` if a line is missing. Padding appears in no line, and is
    /// set to zero.
    fn read(chip: Chip, listing: &[Line]) -> Option<Self> {
        let [size, registers, stack] = listing[0].numbers().collect::<Vec<_>>()[..] else {
            return None;
        };
        let size = Some(size as usize).filter(|&size| size <= 8 * listing.len())?;
        let (mut dwords, mut lines) = (vec![None; size], Vec::new());
        for line in listing {
            let mut words = line.words();
            let Some(at) = words.next().and_then(|it| it.parse::<u32>().ok()) else { continue };
            let slots = dwords.iter_mut().skip(at as usize);
            slots.zip(words.map_while(hex_word)).for_each(|(slot, dword)| *slot = Some(dword));
            lines.push((at, line.span));
        }
        let filled: Vec<_> = dwords.iter().map(|dword| dword.unwrap_or(0)).collect();
        let binary = Binary::decode(chip, &filled).ok()?;
        let fetches = binary.controls.iter().flat_map(|it| it.fetches()).map(|it| it.at..it.at + 3);
        let groups = binary.groups().map(|it| it.at..it.literals_at() + it.literals.len() as u32);
        let mut needed =
            (0..2 * binary.controls.len() as u32).chain(fetches.chain(groups).flatten());
        let is_whole = needed.all(|at| dwords[at as usize].is_some());
        is_whole.then_some(Self { dwords: filled, registers, stack, lines })
    }
}

fn listing(lines: &[Line], origins: &mut Origins) -> Listing {
    let classify = |word: &str, _: &[&str]| {
        let kind = match word {
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => TokenKind::Number,
            _ if word.contains('.') => TokenKind::Value,
            _ if word.len() > 1 && !word.contains(char::is_lowercase) => TokenKind::Opcode,
            _ => TokenKind::Plain,
        };
        (kind, None)
    };
    log::listing(lines, |line| Some(origins.source(line.span)), &classify)
}

//! Reads and prints the description of a machine. The presets show the syntax.

use std::fmt;
use std::ops::RangeInclusive;

use backend::MachineError;
use base::source::cursor::{Cursor, Parsed, require};
use base::source::lines;

use super::{Class, MAX_SLOTS, MIN_REGISTERS, Machine};

const LATENCIES: RangeInclusive<u32> = 1..=32;
const REGISTERS: RangeInclusive<u32> = MIN_REGISTERS..=256;
const BRANCH_DELAYS: RangeInclusive<u32> = 0..=4;

impl Machine {
    pub fn parse(text: &str) -> Result<Machine, MachineError> {
        let mut machine = Machine {
            accepted: [0; MAX_SLOTS],
            latencies: [1; Class::TIMED],
            registers: 64,
            branch_delay: 0,
            predication: true,
        };
        let mut given = Vec::new();
        for (line, whole) in lines(text).enumerate() {
            let content = whole.text.split_once('#').map_or(whole.text, |it| it.0);
            machine
                .read_line(Cursor(content), &mut given)
                .map_err(|message| MachineError { line: Some(line), message })?;
        }
        match Class::ALL.into_iter().find(|&class| machine.slots_for(class) == 0) {
            None => Ok(machine),
            Some(class) => {
                let name = class.name();
                let message = format!("no slot accepts `{name}`: add it to a `slot` line");
                Err(MachineError { line: None, message })
            }
        }
    }

    /// `given` holds the settings of the earlier lines.
    fn read_line(&mut self, mut line: Cursor, given: &mut Vec<String>) -> Parsed<()> {
        let start = line;
        let mut setting = line.name().to_owned();
        match setting.as_str() {
            "" => return Ok(()),
            "slot" => return self.read_slot(line),
            "latency" => {
                let class = read_class(&mut line, &Class::ALL[..Class::TIMED])?;
                self.latencies[class as usize] = read_number(&mut line, LATENCIES)?;
                setting = format!("latency {}", class.name());
            }
            "registers" => self.registers = read_number(&mut line, REGISTERS)?,
            "branch-delay" => self.branch_delay = read_number(&mut line, BRANCH_DELAYS)?,
            "predication" => {
                let before = line;
                self.predication = match line.name() {
                    "yes" => true,
                    "no" => false,
                    _ => return Err(before.expected("`yes` or `no`")),
                };
            }
            _ => {
                let settings = "`slot`, `latency`, `registers`, `branch-delay` or `predication`";
                return Err(start.expected(settings));
            }
        }
        require(!given.contains(&setting), || format!("`{setting}` is given twice"))?;
        given.push(setting);
        line.expect_end()
    }

    fn read_slot(&mut self, mut line: Cursor) -> Parsed<()> {
        let slot = self.accepted.iter_mut().find(|classes| **classes == 0);
        let slot = slot.ok_or_else(|| format!("a machine has at most {MAX_SLOTS} slots"))?;
        if line.rest() == "any" {
            *slot = Class::ANY;
            return Ok(());
        }
        while *slot == 0 || !line.rest().is_empty() {
            *slot |= read_class(&mut line, &Class::ALL)?.bit();
        }
        Ok(())
    }
}

fn read_class(line: &mut Cursor, choices: &[Class]) -> Parsed<Class> {
    let (before, name) = (*line, line.name());
    choices.iter().copied().find(|class| class.name() == name).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|class| class.name()).collect();
        before.expected(&format!("one of {}", names.join(", ")))
    })
}

fn read_number(line: &mut Cursor, range: RangeInclusive<u32>) -> Parsed<u32> {
    let (before, number) = (*line, line.name().parse().ok());
    let expected = || format!("a number from {} to {}", range.start(), range.end());
    number.filter(|it| range.contains(it)).ok_or_else(|| before.expected(&expected()))
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for slot in self.slots() {
            let names: Vec<_> = self.classes(slot).map(Class::name).collect();
            writeln!(formatter, "slot {}", names.join(" "))?;
        }
        for (class, latency) in Class::ALL.into_iter().zip(self.latencies) {
            writeln!(formatter, "latency {} {latency}", class.name())?;
        }
        writeln!(formatter, "registers {}", self.registers)?;
        writeln!(formatter, "branch-delay {}", self.branch_delay)?;
        writeln!(formatter, "predication {}", if self.predication { "yes" } else { "no" })
    }
}

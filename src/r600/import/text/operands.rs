//! Reads operands: values, array elements, constants and vectors.

use cranelift_entity::EntityRef;

use super::{Parsed, Reader, expected, number};
use crate::ir::{Array, Component, Kind, Operand, Phase, Source, Value, ValueInfo, Vector};
use crate::isa::{BUFFER_CONSTANTS, PARAMETERS, TRANS};

/// The highest number of a virtual register.
const NUMBERS: u32 = 1 << 19;
/// No further array may be declared once the arrays have this many channels.
const ARRAY_LANES: usize = 1024;

pub fn channel(letter: &str) -> Parsed<u8> {
    let position = ["x", "y", "z", "w"].iter().position(|&it| it == letter);
    position.map(|it| it as u8).ok_or_else(|| expected("a channel", letter))
}

/// Splits `name.channel@pin` into its three parts.
pub fn parts(word: &str) -> Parsed<(&str, &str, &str)> {
    // Braces hold flags that only Mesa's allocator needs.
    let word = word.strip_suffix('}').and_then(|it| it.rsplit_once('{')).map_or(word, |it| it.0);
    let (name, after) = word.rsplit_once('.').ok_or_else(|| expected("a value", word))?;
    let (letters, pin) = after.split_once('@').unwrap_or((after, ""));
    Ok((name, letters, pin))
}

/// Splits `name[inside]` into its two parts.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(']')?.split_once('[')
}

impl Reader {
    fn highest_number(&self) -> u32 {
        if self.program.phase == Phase::Allocated { 127 } else { NUMBERS }
    }

    /// The value in one channel of a register such as `S5` or `R2`.
    pub(super) fn named(&mut self, name: &str, channel: u8) -> Parsed<Value> {
        let digits = name.strip_prefix(['S', 'R']).ok_or_else(|| expected("a register", name))?;
        let (number, phase) = (number(digits, self.highest_number())?, self.program.phase);
        self.program.numbers = self.program.numbers.max(number + 1);
        let kind = if name.starts_with('S') { Kind::Ssa } else { Kind::Variable };
        let register = (phase == Phase::Allocated).then_some(number as u8);
        let info = ValueInfo {
            kind,
            number,
            channel,
            pinned: phase > Phase::Selected,
            grouped: false,
            register,
        };
        Ok(*self.names.entry((number, channel)).or_insert_with(|| self.program.values.push(info)))
    }

    pub(super) fn register(&mut self, word: &str) -> Parsed<Value> {
        let (name, letter, pin) = parts(word)?;
        let value = self.named(name, channel(letter)?)?;
        let info = &mut self.program[value];
        info.pinned |= matches!(pin, "chan" | "chgr" | "fully");
        info.grouped |= matches!(pin, "group" | "chgr" | "fully");
        Ok(value)
    }

    /// Declares an array such as `A2[4].xy`.
    pub(super) fn declare_array(&mut self, word: &str) -> Parsed<()> {
        let (name, letters, _) = parts(word)?;
        let (first, length) = bracketed(name).ok_or_else(|| expected("an array", word))?;
        let length = number(length, 123)?.max(1);
        let first = number(first.trim_start_matches('A'), self.highest_number() + 1 - length)?;
        let channels =
            letters.split_inclusive(|_| true).map(channel).collect::<Parsed<Vec<_>>>()?;
        if channels.is_empty() || !channels.is_sorted_by(|a, b| a < b) {
            return Err(expected("some channels in order", letters));
        }
        if self.arrays.len() >= ARRAY_LANES {
            return Err(format!("the arrays have more than {ARRAY_LANES} channels in all"));
        }
        let array =
            Array { first: self.program.values.next_key(), length, lanes: channels.len() as u8 };
        let kind = Kind::Element(self.program.arrays.push(array));
        for channel in channels {
            self.arrays.insert((first, channel), (self.program.values.next_key(), length));
            for number in first..first + length {
                let register = (self.program.phase == Phase::Allocated).then_some(number as u8);
                self.program.values.push(ValueInfo {
                    kind,
                    number,
                    channel,
                    pinned: true,
                    grouped: false,
                    register,
                });
            }
        }
        self.program.numbers = self.program.numbers.max(first + length);
        Ok(())
    }

    /// Renumbers each array whose register numbers other values also use.
    pub(super) fn separate_arrays(&mut self) {
        let mut taken: rustc_hash::FxHashSet<_> = self.names.keys().copied().collect();
        for array in self.program.arrays.values().copied().collect::<Vec<_>>() {
            let places = array
                .values()
                .map(|value| (self.program[value].number, self.program[value].channel));
            if places.filter(|&place| !taken.insert(place)).count() > 0 {
                let first = self.program.numbers;
                self.program.numbers += array.length;
                array
                    .values()
                    .for_each(|value| self.program[value].number = first + array.position(value).0);
            }
        }
    }

    /// Reads a register or an array element. A run-time index is stored in `index`.
    pub(super) fn place(&mut self, word: &str, index: &mut Option<Operand>) -> Parsed<Operand> {
        let Some(element) = word.strip_prefix('A') else {
            return self.register(word).map(Operand::Value);
        };
        let (name, letter, _) = parts(element)?;
        let (array, inside) = bracketed(name).ok_or_else(|| expected("an array element", word))?;
        let key = (number(array, NUMBERS)?, channel(letter)?);
        if self.is_logged && !self.arrays.contains_key(&key) {
            let length = 123.min((self.highest_number() + 1).saturating_sub(key.0));
            self.declare_array(&format!("A{array}[{length}].{letter}"))?;
        }
        let lane = self.arrays.get(&key).copied();
        let (first, length) =
            lane.ok_or_else(|| format!("`ARRAYS` does not declare `{word:.40}`"))?;
        let (base, addend) = match inside.split_once('+') {
            Some(both) => both,
            None if inside.starts_with(char::is_numeric) => (inside, ""),
            None => ("0", inside),
        };
        let element = Value::new(first.index() + number(base, length - 1)? as usize);
        let addend = match addend {
            "" => return Ok(Operand::Value(element)),
            "AR" if self.is_logged => return Ok(Operand::Indexed(element)),
            "AR" => self.address.ok_or("no `MOVA_INT` has loaded AR")?,
            _ if addend.starts_with('A') => {
                return Err(expected("a register as the index", addend));
            }
            _ => self.operand(addend, &mut None)?,
        };
        if addend == Operand::Queue || *index.get_or_insert(addend) != addend {
            return Err("an instruction can have only one index, which is a register".into());
        }
        Ok(Operand::Indexed(element))
    }

    fn operand(&mut self, word: &str, index: &mut Option<Operand>) -> Parsed<Operand> {
        if let Some((inside, _)) = word.strip_prefix("I[").and_then(|rest| rest.split_once(']')) {
            return Ok(match inside {
                "0" => Operand::Bits(0),
                "1" => Operand::Bits(1),
                "-1" => Operand::Bits(u32::MAX),
                "1.0" => Source::ONE.operand,
                "0.5" => Source::float(0.5).operand,
                "LDS_OQ_A_POP" => Operand::Queue,
                _ => return Err(expected("an inline constant", word)),
            });
        }
        if let Some(("L", inside)) = bracketed(word) {
            let float = if inside.contains('.') { inside.parse::<f32>().ok() } else { None };
            return float
                .map_or_else(|| number(inside, u32::MAX), |it| Ok(it.to_bits()))
                .map(Operand::Bits);
        }
        let (name, letter, _) = parts(word)?;
        if let Some((buffer, slot)) = name.strip_prefix("KC").and_then(bracketed) {
            let (buffer, slot) = (number(buffer, 15)?, number(slot, BUFFER_CONSTANTS - 1)?);
            self.header.reach(buffer, slot + 1);
            return Ok(Operand::Constant {
                buffer: buffer as u8,
                index: 4 * slot + u32::from(channel(letter)?),
            });
        }
        match name.strip_prefix("Param") {
            Some(index) => Ok(Operand::Parameter {
                index: number(index, PARAMETERS - 1)? as u8,
                channel: channel(letter)?,
            }),
            None => self.place(word, index),
        }
    }

    pub(super) fn source(&mut self, word: &str, index: &mut Option<Operand>) -> Parsed<Source> {
        let (negate, word) = word.strip_prefix('-').map_or((false, word), |rest| (true, rest));
        let (absolute, word) = (word.starts_with('|'), word.trim_matches('|'));
        let forwarded = match word.strip_prefix("I[PV].") {
            Some(letter) => Some(channel(letter)?),
            None => word.starts_with("I[PS]").then_some(TRANS),
        };
        let operand =
            if forwarded.is_some() { Operand::Bits(0) } else { self.operand(word, index)? };
        Ok(Source { operand, absolute, negate, forwarded })
    }

    /// A register's name, and its four selectors.
    fn selectors(word: &str) -> Parsed<(&str, Vec<&str>)> {
        let (name, letters, _) = parts(word)?;
        let letters: Vec<_> = letters.split_inclusive(|_| true).collect();
        if letters.len() == 4 { Ok((name, letters)) } else { Err(expected("four selectors", word)) }
    }

    fn member(&mut self, name: &str, channel: u8) -> Parsed<Value> {
        let value = self.named(name, channel)?;
        self.program[value].grouped = true;
        Ok(value)
    }

    pub(super) fn vector(&mut self, word: &str) -> Parsed<Vector> {
        let (name, letters) = Self::selectors(word)?;
        let mut vector = Vector::MASKED;
        for (component, letter) in vector.0.iter_mut().zip(letters) {
            *component = match letter {
                "0" => Component::Zero,
                "1" => Component::One,
                "_" => Component::Masked,
                _ => Component::Value(self.member(name, channel(letter)?)?),
            };
        }
        Ok(vector)
    }

    /// What receives each component of a fetch.
    pub(super) fn results(&mut self, word: &str) -> Parsed<[Option<Value>; 4]> {
        let (name, letters) = Self::selectors(word)?;
        let mut results = [None; 4];
        for (target, letter) in (0..).zip(letters).filter(|&(_, letter)| letter != "_") {
            if results[usize::from(channel(letter)?)].replace(self.member(name, target)?).is_some()
            {
                return Err("a component can go to only one channel; copy it with `MOV`".into());
            }
        }
        Ok(results)
    }
}

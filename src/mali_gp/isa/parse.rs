//! Reads the text of one operation, and finds the ports that can fetch a word's inputs.

use base::source::cursor::{Cursor, Parsed, lanes, require};

use super::disassemble::{EARLIER, raw_prefix};
use super::instruction::opcode_field;
use super::{Destination, Family, Input, Instruction, Opcode, Port0, Selector, Unit, field};

pub enum Statement {
    Operation(Operation),
    Branch(usize),
    Mode(u32),
    Nop,
}

pub struct Operation {
    unit: Unit,
    /// The opcode, or its raw code. An adder's or a multiplier's `mov` has none of its own.
    opcode: Option<Result<Opcode, u32>>,
    stores: Vec<(Destination, u8)>,
    pub inputs: Vec<Operand>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    source: Source,
    negate: bool,
}

/// The text names what is fetched, but not the port that fetches it.
#[derive(Clone, Copy)]
enum Source {
    Fetched(Port0, u8),
    FetchedEarlier(Port0, u8),
    /// The address and the code of its offset, and the lane.
    Memory([u32; 2], u8),
    Other(Selector),
}

/// Reads one line of the word at `at`. `position` gives the word that a label stands for.
pub fn statement(text: &str, at: usize, position: &dyn Fn(i32) -> i32) -> Parsed<Statement> {
    let mut cursor = Cursor(text);
    let statement = match cursor.name() {
        "nop" => Statement::Nop,
        "unknown_1" => Statement::Mode(cursor.digits(15)?),
        "branch" => {
            own_result(&mut cursor, Unit::Pass, at, position)?;
            Statement::Branch(position(cursor.digits(1 << 20)? as i32) as usize)
        }
        name => Statement::Operation(operation(name, &mut cursor, at, position)?),
    };
    cursor.expect_end().map(|()| statement)
}

/// Reads a result's name, and gives its unit and how many words back it was made.
fn result(cursor: &mut Cursor, at: usize, position: &dyn Fn(i32) -> i32) -> Parsed<(Unit, i32)> {
    cursor.expect("^")?;
    let number = cursor.signed_digits(1 << 23)?;
    Ok((Unit::ALL[number.rem_euclid(6) as usize], at as i32 - position(number.div_euclid(6))))
}

fn own_result(
    cursor: &mut Cursor,
    unit: Unit,
    at: usize,
    position: &dyn Fn(i32) -> i32,
) -> Parsed<()> {
    require(result(cursor, at, position)? == (unit, 0), || {
        format!(
            "the result of {} is named by six times the word's label, plus {}",
            unit.name(),
            unit as u8
        )
    })
}

fn operation(
    name: &str,
    cursor: &mut Cursor,
    at: usize,
    position: &dyn Fn(i32) -> i32,
) -> Parsed<Operation> {
    let unknown = || format!("there is no operation `{name:.40}`");
    let (mnemonic, unit) = name.split_once('.').ok_or_else(unknown)?;
    let unit = Unit::ALL
        .into_iter()
        .find(|it| it.name() == unit.replace("m01", "m0"))
        .ok_or_else(unknown)?;
    let family = Family::of(unit);
    let codes = 0..1 << opcode_field(family).width;
    let known = codes
        .clone()
        .filter_map(|code| Opcode::decode(family, code))
        .find(|it| it.name() == mnemonic);
    let raw =
        || mnemonic.strip_prefix(raw_prefix(family))?.parse().ok().filter(|it| codes.contains(it));
    let mut opcode = match known {
        None if mnemonic == "mov" => None,
        _ => Some(known.map(Ok).or_else(|| raw().map(Err)).ok_or_else(unknown)?),
    };
    own_result(cursor, unit, at, position)?;
    let mut stores = Vec::new();
    while cursor.eat("/") {
        let destination = if cursor.eat("addr") {
            let setter = Opcode::SET_ADDRESS[cursor.digits(3)? as usize];
            if (family, mnemonic) == (Family::Complex, "mov") {
                opcode = Some(Ok(setter));
            }
            continue;
        } else if cursor.eat("t[addr0]") {
            Destination::Temporary
        } else if cursor.eat("v") {
            Destination::Varying(cursor.digits(15)? as u8)
        } else {
            cursor.expect("$")?;
            Destination::Register(cursor.digits(15)? as u8)
        };
        cursor.expect(".")?;
        stores.extend(lanes(cursor.word())?.into_iter().map(|lane| (destination, lane)));
    }
    let mut inputs = Vec::new();
    while !cursor.rest().is_empty() {
        inputs.push(Operand {
            negate: cursor.eat("-"),
            source: source(cursor, family, at, position)?,
        });
    }
    if opcode.is_none() {
        require(inputs.len() == 1, || "`mov` takes one input".into())?;
        inputs.push(Operand {
            source: Source::Other(Selector::Identity),
            negate: family == Family::Adders,
        });
    }
    require(!inputs.is_empty(), || "expected an input".into())?;
    Ok(Operation { unit, opcode, stores, inputs })
}

fn source(
    cursor: &mut Cursor,
    family: Family,
    at: usize,
    position: &dyn Fn(i32) -> i32,
) -> Parsed<Source> {
    let lane = |cursor: &mut Cursor| {
        cursor.expect(".")?;
        let lanes = lanes(cursor.word())?;
        require(lanes.len() == 1, || "an input is one lane".into()).map(|()| lanes[0])
    };
    let fetched = |port, cursor: &mut Cursor| {
        lane(cursor).map(|lane| {
            if cursor.eat(EARLIER) {
                Source::FetchedEarlier(port, lane)
            } else {
                Source::Fetched(port, lane)
            }
        })
    };
    Ok(if cursor.eat("a") {
        fetched(Port0::Attribute(cursor.digits(15)? as u8), cursor)?
    } else if cursor.eat("$") {
        fetched(Port0::Register(cursor.digits(15)? as u8), cursor)?
    } else if cursor.eat("t[") {
        let address = cursor.digits(511)?;
        let has_offset = cursor.eat("+addr") || cursor.eat("+unk");
        let offset = if has_offset { cursor.digits(7)? } else { field::MEMORY_OFFSET.idle };
        cursor.expect("]")?;
        Source::Memory([address, offset], lane(cursor)?)
    } else if cursor.eat("unused") {
        Source::Other(Selector::Unused)
    } else if cursor.eat("unknown") {
        Source::Other(Selector::Unknown(cursor.digits(3)? as u8))
    } else if cursor.eat(if family == Family::Adders { "0" } else { "1" }) {
        Source::Other(Selector::Identity)
    } else {
        match result(cursor, at, position)? {
            (unit, distance @ 1..=2) if unit != Unit::Complex || distance == 1 => {
                Source::Other(Selector::Forward(unit, distance as u8))
            }
            _ => return Err("a result can be read in the next two words, and the complex unit's in the next one".into()),
        }
    })
}

/// What the three ports of a word fetch, and what port 0 fetched in the word before.
pub struct Ports {
    first: Option<Port0>,
    second: Option<u8>,
    memory: Option<[u32; 2]>,
    earlier: Port0,
}

/// Takes the first choice that serves all inputs.
pub fn choose_ports<'a>(
    inputs: impl Iterator<Item = &'a Operand> + Clone,
    earlier: Port0,
) -> Parsed<Ports> {
    let fetched = inputs
        .clone()
        .filter_map(|it| if let Source::Fetched(port, _) = it.source { Some(port) } else { None });
    let fetched: Vec<_> = fetched.take(32).collect();
    let registers = fetched
        .iter()
        .filter_map(|it| if let Port0::Register(number) = *it { Some(number) } else { None });
    let memory = inputs
        .clone()
        .find_map(|it| if let Source::Memory(place, _) = it.source { Some(place) } else { None });
    if inputs
        .clone()
        .any(|it| matches!(it.source, Source::FetchedEarlier(port, _) if port != earlier))
    {
        return Err(format!(
            "an input that ends in {EARLIER} must be what port 0 fetches in the word before"
        ));
    }
    for first in [None].into_iter().chain(fetched.iter().copied().map(Some)) {
        for second in [None].into_iter().chain(registers.clone().map(Some)) {
            let ports = Ports { first, second, memory, earlier };
            if inputs.clone().all(|&input| ports.input(input).is_some()) {
                return Ok(ports);
            }
        }
    }
    Err("a word fetches one vector of memory, one register, and one attribute or other register"
        .into())
}

impl Ports {
    fn input(&self, Operand { source, negate }: Operand) -> Option<Input> {
        let selector = match source {
            Source::Fetched(port, lane) if self.first == Some(port) => Selector::Port0(lane),
            Source::Fetched(port, lane) if self.second.map(Port0::Register) == Some(port) => {
                Selector::Port1(lane)
            }
            Source::FetchedEarlier(port, lane) if self.earlier == port => {
                Selector::EarlierPort0(lane)
            }
            Source::Memory(place, lane) if self.memory == Some(place) => Selector::Memory(lane),
            Source::Other(selector) => selector,
            _ => return None,
        };
        Some(Input { selector, negate })
    }

    pub fn set(&self, word: &mut Instruction) {
        self.first.into_iter().for_each(|port| word.set_port0(port));
        word.set(field::PORT1_ADDRESS, self.second.unwrap_or(0).into());
        if let Some([address, offset]) = self.memory {
            word.set(field::MEMORY_ADDRESS, address);
            word.set(field::MEMORY_OFFSET, offset);
        }
    }
}

impl Operation {
    fn inputs(&self, ports: &Ports) -> Vec<Input> {
        self.inputs.iter().filter_map(|&input| ports.input(input)).collect()
    }

    pub fn set(&self, word: &mut Instruction, ports: &Ports) -> Parsed<()> {
        let (family, inputs) = (Family::of(self.unit), self.inputs(ports));
        let shared = word.get(opcode_field(family));
        // This one has the same input fields as a move, or as an opcode of unknown meaning.
        let like = match (self.opcode, family) {
            (Some(Ok(opcode)), _) => opcode,
            (None, Family::Multipliers) => Opcode::Mul,
            (_, Family::Multipliers) => Opcode::Complex1,
            (_, Family::Adders) => Opcode::Add,
            (_, Family::Pass) => Opcode::PassMove,
            (_, Family::Complex) => Opcode::ComplexMove,
        };
        require(like != Opcode::Mul || inputs.len() == 2, || "`mul` takes two inputs".into())?;
        word.set_operation(self.unit, like, &inputs);
        match self.opcode {
            Some(Ok(Opcode::Complex2)) if inputs.len() == 2 => {
                word.set_operation(self.unit, Opcode::Mul, &inputs)
            }
            Some(Ok(_)) => {}
            Some(Err(code)) => word.set(opcode_field(family), code),
            None => word.set(opcode_field(family), shared),
        }
        self.stores
            .iter()
            .for_each(|&(destination, lane)| word.set_store(destination, lane, self.unit));
        Ok(())
    }

    /// Fails unless the finished word holds this operation, whatever shares its fields.
    pub fn verify(&self, word: Instruction, ports: &Ports) -> Parsed<()> {
        let is_held = match (word.operation(self.unit), self.opcode) {
            (Some(held), None) => {
                word.is_move(self.unit) && held.inputs[0] == self.inputs(ports)[0]
            }
            (Some(held), Some(opcode)) => {
                held.opcode == opcode && held.inputs[..] == self.inputs(ports)
            }
            (None, _) => false,
        };
        let name = self.unit.name();
        require(is_held, || {
            format!("the word cannot hold the operation of {name} as written. {}", self.unit.help())
        })?;
        let is_stored = |&(destination, lane): &(Destination, u8)| {
            word.stores().any(|it| it == (destination, lane, self.unit))
        };
        require(self.stores.iter().all(is_stored), || {
            format!(
                "a store of {name} clashes with another: x and y share a destination, and so do z and w"
            )
        })
    }
}

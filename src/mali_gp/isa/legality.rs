//! Checks words against the rules of the machine, knowing nothing of how they were made.
//!
//! Two rules depend on values and are left to the simulator: that the steps of a function all get
//! the same argument, and that an indexed fetch stays in memory and finds its store landed.

use backend::Violation;
use view::Rule;

use super::{
    Destination, Family, Function, Instruction, MEMORY_SLOTS, Opcode, Operation, Port0, Selector,
    Unit, WORD_LIMIT, field, latency, rules,
};

type Check = Result<(), &'static Rule>;

fn require(holds: bool, rule: &'static Rule) -> Check {
    if holds { Ok(()) } else { Err(rule) }
}

/// Reports the first rule that each word breaks.
pub fn violations(program: &[Instruction]) -> Vec<Violation> {
    let mut is_target = vec![false; program.len()];
    for target in program.iter().filter_map(|word| word.branch_target()) {
        if let Some(flag) = is_target.get_mut(target) {
            *flag = true;
        }
    }
    let operations = program.iter().map(|word| Unit::ALL.map(|unit| word.operation(unit)));
    let checker = Checker { program, operations: operations.collect(), is_target };
    let writes = checker.writes_on_every_path();
    let violation = |at: usize| {
        let rule = checker.word(at, &writes).err()?;
        Some(Violation { at: at as u32, rule: rule.clone() })
    };
    (0..program.len()).filter_map(violation).collect()
}

/// What a result is, as far as the words show.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Number,
    Converted,
    Seed,
    Helper,
    RawLogarithm,
}

/// The registers that have been written. Each mask has a bit for each register component, followed
/// by one for each address register.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Writes {
    readable: u128,
    /// The writes that are still pending, indexed by the number of words until they can be read.
    pending: [u128; latency::ADDRESS],
}

fn register_bit(register: u8, lane: u8) -> u128 {
    1 << (4 * register + lane)
}

fn address_bit(register: usize) -> u128 {
    1 << (64 + register)
}

impl Writes {
    fn start(&mut self, bit: u128, latency: usize) {
        self.readable &= !bit;
        self.pending.iter_mut().for_each(|bits| *bits &= !bit);
        self.pending[latency - 1] |= bit;
    }

    fn advance(&mut self) {
        self.readable |= std::mem::take(&mut self.pending[0]);
        self.pending.rotate_left(1);
    }

    /// Merges the states of two paths. A register is readable once it is readable on both.
    fn meet(self, other: Writes) -> Writes {
        let (mut ours, mut theirs) = (self.readable, other.readable);
        let mut met = Writes { readable: ours & theirs, ..Writes::default() };
        for step in 0..latency::ADDRESS {
            let before = ours & theirs;
            ours |= self.pending[step];
            theirs |= other.pending[step];
            met.pending[step] = ours & theirs & !before;
        }
        met
    }
}

struct Checker<'a> {
    program: &'a [Instruction],
    operations: Vec<[Option<Operation>; 6]>,
    is_target: Vec<bool>,
}

impl Checker<'_> {
    fn opcode(&self, at: usize, unit: Unit) -> Option<Opcode> {
        self.operations[at][unit as usize].as_ref()?.opcode.ok()
    }

    /// The state at the start of each word, or `None` for a word that is unreachable.
    fn writes_on_every_path(&self) -> Vec<Option<Writes>> {
        let mut states = vec![None; self.program.len()];
        let mut arrivals = vec![(0, Writes::default())];
        while let Some((at, arriving)) = arrivals.pop() {
            let Some(known) = states.get_mut(at) else { continue };
            let mut state = known.map_or(arriving, |known: Writes| known.meet(arriving));
            if known.replace(state) == Some(state) {
                continue;
            }
            for (destination, lane, _) in self.program[at].stores() {
                if let Destination::Register(register) = destination {
                    state.start(register_bit(register, lane), latency::REGISTER);
                }
            }
            if let Some(register) = self.address_set(at) {
                state
                    .start(address_bit(register), if register == 0 { 1 } else { latency::ADDRESS });
            }
            state.advance();
            if let Some(target) = self.program[at].branch_target() {
                state.pending = Default::default();
                arrivals.push((target, state));
            }
            if !self.is_jump(at) {
                arrivals.push((at + 1, state));
            }
        }
        states
    }

    fn address_set(&self, at: usize) -> Option<usize> {
        self.opcode(at, Unit::Complex)?.address_register()
    }

    /// Guesses whether a branch is unconditional. That is a branch on a constant, but the words do
    /// not say which scalars of memory are constants. So a branch on memory counts as unconditional
    /// if the next word is the target of some branch.
    fn is_jump(&self, at: usize) -> bool {
        let word = self.program[at];
        word.is_set(field::BRANCH)
            && matches!(Selector::decode(word.get(field::PASS_SOURCE)), Selector::Memory(_))
            && self.is_target.get(at + 1) == Some(&true)
    }

    fn word(&self, at: usize, writes: &[Option<Writes>]) -> Check {
        require(at != WORD_LIMIT, rules::PROGRAM_LENGTH)?;
        self.fields(at)?;
        for operation in self.operations[at].iter().flatten() {
            let opcode = operation.opcode.map_err(|_| rules::UNKNOWN_CODE)?;
            for (position, input) in operation.inputs.iter().enumerate() {
                self.fetch(at, input.selector, writes)?;
                let kind = self.input_kind(at, input.selector)?;
                require(accepts(opcode, position, kind), rules::FUNCTION_GROUP)?;
            }
        }
        self.stores(at, writes[at])
    }

    fn fields(&self, at: usize) -> Check {
        let word = self.program[at];
        require(word.memory_index().is_ok(), rules::UNKNOWN_CODE)?;
        require(word.mode_agrees(), rules::MODE)?;
        require((word.get(field::MEMORY_ADDRESS) as usize) < MEMORY_SLOTS, rules::MEMORY_RANGE)?;
        if let Some(target) = word.branch_target() {
            let tests_a_move = self.opcode(at, Unit::Pass) == Some(Opcode::PassMove);
            require(tests_a_move, rules::BRANCH_CONDITION)?;
            require(target <= self.program.len(), rules::BRANCH_TARGET)?;
        }
        let is_complex_on = word.is_set(field::COMPLEX_OPCODE);
        let has_complex_input = self.operations[at][Unit::Complex as usize].is_some();
        require(!is_complex_on || has_complex_input, rules::MISSING_INPUT)?;
        for (unit, negate) in [(Unit::Mul0, field::MUL0_NEGATE), (Unit::Mul1, field::MUL1_NEGATE)] {
            let is_product = self.opcode(at, unit) == Some(Opcode::Mul);
            require(is_product || !word.is_set(negate), rules::NEGATION)?;
            if let Ok(Opcode::Mul | Opcode::Complex2) = word.opcode(Family::Multipliers) {
                let [first, second] = word.selectors(unit).map(|it| it != Selector::Unused);
                require(second || !first, rules::MISSING_INPUT)?;
            }
        }
        if self.opcode(at, Unit::Mul0) == Some(Opcode::Complex1) {
            let (seed, helper) =
                (Selector::Forward(Unit::Complex, 1), Selector::Forward(Unit::Mul0, 1));
            let is_wired = word.selectors(Unit::Mul0) == [seed, helper]
                && word.selectors(Unit::Mul1)[0] == seed;
            require(is_wired, rules::FUNCTION_GROUP)?;
        }
        Ok(())
    }

    /// The word `distance` back, if every path to `at` comes straight from it.
    fn earlier(&self, at: usize, distance: u8) -> Result<usize, &'static Rule> {
        let earlier = at.checked_sub(distance.into()).ok_or(rules::FORWARDING)?;
        let is_broken =
            |word: usize| self.program[word].is_set(field::BRANCH) || self.is_target[word + 1];
        require(!(earlier..at).any(is_broken), rules::FORWARDING)?;
        Ok(earlier)
    }

    fn fetch(&self, at: usize, selector: Selector, writes: &[Option<Writes>]) -> Check {
        let is_readable = |at: usize, bit| writes[at].is_none_or(|it| it.readable & bit != 0);
        let through_port = |at: usize, port, lane| match port {
            Port0::Attribute(_) => Ok(()),
            Port0::Register(register) => {
                require(is_readable(at, register_bit(register, lane)), rules::REGISTER_LATENCY)
            }
        };
        let word = self.program[at];
        match selector {
            Selector::Port0(lane) => through_port(at, word.port0(), lane),
            Selector::Port1(lane) => {
                through_port(at, Port0::Register(word.get(field::PORT1_ADDRESS) as u8), lane)
            }
            Selector::EarlierPort0(lane) => {
                let earlier = self.earlier(at, 1)?;
                through_port(earlier, self.program[earlier].port0(), lane)
            }
            Selector::Memory(_) => match word.memory_index() {
                Ok(Some(register)) => {
                    require(is_readable(at, address_bit(register)), rules::ADDRESS_LATENCY)
                }
                _ => Ok(()),
            },
            Selector::Unused => Err(rules::MISSING_INPUT),
            Selector::Unknown(_) => Err(rules::UNKNOWN_CODE),
            Selector::Forward(..) | Selector::Identity => Ok(()),
        }
    }

    fn input_kind(&self, at: usize, selector: Selector) -> Result<Kind, &'static Rule> {
        let Selector::Forward(unit, distance) = selector else { return Ok(Kind::Number) };
        let earlier = self.earlier(at, distance)?;
        let is_unfinished = distance == 1 && self.opcode(earlier, unit) == Some(Opcode::Complex1);
        require(!is_unfinished, rules::FORWARDING)?;
        self.result_kind(earlier, unit).ok_or(rules::FORWARDING)
    }

    fn result_kind(&self, at: usize, unit: Unit) -> Option<Kind> {
        Some(match self.opcode(at, unit)? {
            Opcode::PreExp2 => Kind::Converted,
            Opcode::Complex2 => Kind::Helper,
            Opcode::Complex1
                if at > 0 && self.opcode(at - 1, Unit::Complex) == Some(Opcode::Log2) =>
            {
                Kind::RawLogarithm
            }
            opcode if Function::of_seed(opcode).is_some() => Kind::Seed,
            opcode if opcode.address_register().is_some() => return None,
            _ => Kind::Number,
        })
    }

    fn stores(&self, at: usize, writes: Option<Writes>) -> Check {
        let word = self.program[at];
        let both = |temporary, varying| word.is_set(temporary) && word.is_set(varying);
        let is_torn = both(field::STORE0_TEMPORARY, field::STORE0_VARYING)
            || both(field::STORE1_TEMPORARY, field::STORE1_VARYING);
        require(!is_torn, rules::STORE_DESTINATION)?;
        require(
            (0..4).all(|lane| !matches!(word.stored(lane), Some(Err(_)))),
            rules::UNKNOWN_CODE,
        )?;
        for (destination, _, unit) in word.stores() {
            let is_number = self.result_kind(at, unit) == Some(Kind::Number)
                && self.opcode(at, unit) != Some(Opcode::Complex1);
            require(is_number, rules::STORE_SOURCE)?;
            let has_address = self.address_set(at) == Some(0)
                || writes.is_none_or(|writes| writes.readable & address_bit(0) != 0);
            require(destination != Destination::Temporary || has_address, rules::ADDRESS_LATENCY)?;
        }
        Ok(())
    }
}

fn accepts(opcode: Opcode, position: usize, kind: Kind) -> bool {
    match (opcode, position) {
        (Opcode::Complex1, 0 | 2) => kind == Kind::Seed,
        (Opcode::Complex1, 1) => kind == Kind::Helper,
        (Opcode::Complex1 | Opcode::Complex2, _) => matches!(kind, Kind::Number | Kind::Converted),
        (Opcode::Exp2, _) => kind == Kind::Converted,
        (Opcode::PostLog2, _) => kind == Kind::RawLogarithm,
        _ => kind == Kind::Number,
    }
}

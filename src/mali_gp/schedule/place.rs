//! Whether an operation may start in a word, and if not, which rule forbids it.

use backend::schedule::OpId;

use super::graph::{Kind, Operation, Source};
use super::route::{Request, reads_complex};
use super::table::{LocationState, ReservationTable};
use super::word::{FROM_COMPLEX, Refusal, Role, Slot, Store};
use crate::ir::NodeId;
use crate::isa::{Destination, Function, Input, Opcode, Selector, Unit, rules};

/// An operation, and the word to try it in.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub id: OpId,
    pub operation: &'a Operation,
    pub at: usize,
    /// The first word that may fetch its mutable sources.
    pub floor: usize,
    /// The unit that arithmetic or a move must have, if not any that can do it.
    pub unit: Option<Unit>,
}

impl Placement<'_> {
    fn request(&self, position: usize, may_read_complex: bool) -> Request {
        let input = self.operation.inputs[position];
        Request { input, at: self.at, floor: self.floor, may_read_complex }
    }

    fn value(&self) -> Option<Source> {
        Some(Source::Value(self.id))
    }

    fn slot(&self, opcode: Opcode, inputs: &[Input], role: Role) -> Slot {
        Slot::new(Some(opcode), inputs, role, self.operation.node)
    }
}

impl ReservationTable {
    /// Places an operation whose predecessors are far enough back, with any moves that its inputs
    /// need. A refusal changes nothing.
    pub fn place(&mut self, placement: Placement) -> Result<(), Refusal> {
        self.attempt(|table| match placement.operation.kind {
            Kind::Alu(opcode) => table.place_arithmetic(placement, opcode),
            Kind::Move => table.place_move(placement),
            Kind::Function(function) => table.place_function(placement, function),
            Kind::SetAddress(register) => table.place_single(
                placement,
                Unit::Complex,
                Opcode::SET_ADDRESS[usize::from(register)],
            ),
            Kind::Store { destination, lane } => table.place_store(placement, destination, lane),
            Kind::Branch => table.place_branch(placement),
        })?;
        placement.operation.values_read().for_each(|value| self.count_read(value));
        if placement.operation.uses > 0 {
            self.change_value(placement.id).uses = placement.operation.uses;
            self.counts.live += 1;
            self.counts.in_flight += 1;
        }
        Ok(())
    }

    fn count_read(&mut self, value: OpId) {
        let state = self.change_value(value);
        state.uses -= 1;
        if state.uses == 0 {
            let storage = state.storage;
            self.counts.live -= 1;
            match storage {
                Some(storage) => {
                    let free_from = storage.last_fetch.max(storage.stored + 1);
                    *self.locations.change(storage.location.into()) =
                        LocationState { free_from, wanted_at: None };
                }
                None => self.counts.in_flight -= 1,
            }
        }
    }

    fn place_arithmetic(&mut self, placement: Placement, opcode: Opcode) -> Result<(), Refusal> {
        let word = &self.words[placement.at];
        let unit = placement
            .unit
            .map_or_else(|| word.unit_for(opcode), |it| word.named_unit(it, opcode))?;
        let count = placement.operation.inputs.len();
        let mut inputs = [Input::from(Selector::Unused); 3];
        for position in 0..count {
            let may_read_complex = match opcode {
                Opcode::Select => position > 0,
                _ => position == 0 || (opcode.commutes() && !reads_complex(inputs[0])),
            };
            inputs[position] = self.route(placement.request(position, may_read_complex))?;
        }
        if opcode.commutes() && reads_complex(inputs[1]) {
            inputs.swap(0, 1);
        }
        self.fill_operation(
            placement,
            unit,
            opcode,
            &inputs[..count],
            Role::Operation,
            placement.value(),
        );
        Ok(())
    }

    fn fill_operation(
        &mut self,
        placement: Placement,
        unit: Unit,
        opcode: Opcode,
        inputs: &[Input],
        role: Role,
        result: Option<Source>,
    ) {
        self.fill(placement.at, unit, placement.slot(opcode, inputs, role), result);
        if opcode.takes_both_multipliers() {
            self.fill(placement.at, Unit::Mul1, placement.slot(opcode, &[], Role::Partner), None);
        }
    }

    fn place_move(&mut self, placement: Placement) -> Result<(), Refusal> {
        let (word, negate) = (&self.words[placement.at], placement.operation.inputs[0].negate);
        let unit = placement.unit.or_else(|| word.unit_for_move(negate, false));
        let unit = unit.ok_or(rules::NO_MOVE)?;
        word.require_free(unit)?;
        if !word.can_move_on(unit, false) {
            return Err(rules::SHARED_OPCODE);
        }
        let may_read_complex = word.can_move_on(unit, true);
        let input = self.route(placement.request(0, may_read_complex))?;
        let slot = Slot::new(None, &[input], Role::Operation, placement.operation.node);
        self.fill(placement.at, unit, slot, placement.value());
        Ok(())
    }

    fn place_single(
        &mut self,
        placement: Placement,
        unit: Unit,
        opcode: Opcode,
    ) -> Result<(), Refusal> {
        self.words[placement.at].require_free(unit)?;
        let input = self.route(placement.request(0, true))?;
        self.fill_operation(placement, unit, opcode, &[input], Role::Operation, None);
        Ok(())
    }

    /// The branch has the last word to itself, since nobody knows what else takes effect there.
    fn place_branch(&mut self, placement: Placement) -> Result<(), Refusal> {
        if placement.at + 1 < self.counts.settled {
            return Err(rules::REGISTER_LATENCY);
        }
        if placement.at < self.counts.length {
            return Err(rules::BRANCH_WORD);
        }
        self.place_single(placement, Unit::Pass, Opcode::PassMove)
    }

    /// Places the whole group, which reaches up to three words ahead.
    fn place_function(&mut self, placement: Placement, function: Function) -> Result<(), Refusal> {
        let step = |offset| Placement { at: placement.at + offset, ..placement };
        let converts = function == Function::Exp2;
        let (start, finish) = (step(converts.into()), step(usize::from(converts) + 1));
        let complex = self.words[start.at].require_free(Unit::Complex);
        complex.map_err(|rule| if converts { rules::EXP2_COMPLEX } else { rule })?;
        if !self.words[start.at].is_free(Unit::Mul0) {
            return Err(rules::FUNCTION_START);
        } else if !self.words[finish.at].has_both_multipliers() {
            return Err(rules::FUNCTION_FINISH);
        } else if function == Function::Log2 && !self.words[step(3).at].is_free(Unit::Pass) {
            return Err(rules::LOG2_PASS);
        }
        let forward = |unit, distance| Input::from(Selector::Forward(unit, distance));
        let argument = if converts {
            self.place_single(placement, Unit::Pass, Opcode::PreExp2)?;
            forward(Unit::Pass, 1)
        } else {
            self.route(placement.request(0, false))?
        };
        let seed_role = if converts { Role::Step } else { Role::Operation };
        self.fill_operation(start, Unit::Complex, function.seed(), &[argument], seed_role, None);
        self.fill_operation(start, Unit::Mul0, Opcode::Complex2, &[argument; 2], Role::Step, None);
        let argument =
            if converts { forward(Unit::Pass, 2) } else { self.route(finish.request(0, false))? };
        let inputs = [FROM_COMPLEX.into(), forward(Unit::Mul0, 1), FROM_COMPLEX.into(), argument];
        let result = if function != Function::Log2 { placement.value() } else { None };
        self.fill_operation(finish, Unit::Mul0, Opcode::Complex1, &inputs, Role::Step, result);
        if function == Function::Log2 {
            let raw = [forward(Unit::Mul0, 2)];
            self.fill_operation(
                step(3),
                Unit::Pass,
                Opcode::PostLog2,
                &raw,
                Role::Step,
                placement.value(),
            );
        }
        Ok(())
    }

    fn place_store(
        &mut self,
        placement: Placement,
        destination: Destination,
        lane: u8,
    ) -> Result<(), Refusal> {
        let Placement { operation, at, .. } = placement;
        if !self.words[at].can_store(destination, lane) {
            return Err(rules::STORE_PAIR);
        }
        if destination == Destination::Temporary {
            self.set_store_address(placement.request(1, true), Role::Step, operation.node)?;
        }
        let unit = match self.words[at].storable(operation.inputs[0].source) {
            Some(unit) => unit,
            None => {
                let unit = self.unit_for_carry(at, true)?;
                let request = placement.request(0, matches!(unit, Unit::Pass | Unit::Complex));
                let input = self.route(request)?;
                self.carry(request, unit, input.selector);
                unit
            }
        };
        let store = Store { unit, node: operation.node, role: Role::Operation };
        self.words.change(at).add_store(destination, lane, store);
        self.counts.settled = self.counts.settled.max(at + operation.kind.latency());
        Ok(())
    }

    /// Has the complex unit set `addr0`, unless it already sets that address.
    pub fn set_store_address(
        &mut self,
        request: Request,
        role: Role,
        node: NodeId,
    ) -> Result<(), Refusal> {
        match self.words[request.at].store_address {
            Some(address) if address == request.input.source => return Ok(()),
            Some(_) => return Err(rules::STORE_PAIR),
            None => self.words[request.at].require_free(Unit::Complex)?,
        }
        let input = self.route(request)?;
        self.fill(
            request.at,
            Unit::Complex,
            Slot::new(Some(Opcode::SetAddress0), &[input], role, node),
            None,
        );
        self.words.change(request.at).store_address = Some(request.input.source);
        Ok(())
    }
}

//! Selects the loads and stores of inputs, uniforms, variables and outputs.

use std::ops::Range;

use base::machine::{Binding, Interpolation, Scalar, SystemValue, UniformWord, fragment_result};
use base::source::Failure;
use cranelift_entity::EntityRef;
use nir::{Io, Src, Value};

use super::operands::{Base, Input, Term, Terms};
use super::{Lowering, first_lanes};
use crate::ir::{Immediate, Op, Operand, Output, Reg, Register, Source, Target};
use crate::isa::{self, IDENTITY, Limit, Modifier, Opcode, VaryingInput};

/// Shifts `terms` so that lane `first` becomes lane 0.
fn from_lane(first: u8, terms: Terms) -> Terms {
    IDENTITY.map(|lane| terms.get(usize::from(first + lane)).copied().unwrap_or_default())
}

impl Lowering<'_> {
    /// A term is rounded to fp16, which misses integers above 2048, so NIR's own constant comes first.
    fn constant_index(&self, src: Src) -> Option<u32> {
        let term = self.read(src)[0];
        let value = self.shader.constant_lane(src, 0).map(f32::from_bits).or(term.value());
        if term.base == Base::Undefined { Some(0) } else { value.map(|value| value as u32) }
    }

    /// Gives the locations that are read consecutive slots.
    pub fn bind_inputs(&mut self) {
        for port in &self.shader.interface.inputs {
            let slot = match self.program.inputs.last() {
                Some(last) => last.slot + u32::from(last.location != port.location),
                None => 0,
            };
            let (location, component, scalar) = (port.location, port.component, port.scalar);
            self.program.inputs.push(Binding {
                location,
                component,
                slot,
                lane: component,
                scalar,
            });
        }
    }

    /// Fills uniform memory at once, if its layout is Mesa's.
    pub fn bind_fixed_uniforms(&mut self) {
        let interface = &self.shader.interface;
        let Some(layout) = &interface.mesa_layout else { return };
        let words = backend::log::layout::float_uniforms(&interface.uniforms);
        for (&slot, place) in layout.uniform_slots.iter().zip(0..) {
            self.program.uniforms.extend(&words[4 * slot as usize..][..4]);
            self.program
                .indexed_uniforms
                .push([0, 1, 2, 3].map(|lane| Immediate::FixedUniform(4 * place + lane)));
        }
    }

    pub fn load_input(&mut self, io: Io) -> Result<Terms, Failure> {
        let mut ports = self.shader.interface.inputs.iter().zip(&self.program.inputs);
        let found = ports.find(|(port, _)| port.location == io.location);
        let Some((port, &Binding { slot, .. })) = found else { return Ok(Terms::default()) };
        if port.interpolation == Interpolation::Flat {
            let instead =
                "remove `flat`, and give all vertices of a primitive the same float value";
            return Err(self.lacks("flat varyings", instead));
        }
        if slot >= isa::VARYING_SLOTS {
            self.check_limit(
                Limit::VARYINGS,
                self.program.inputs.last().map_or(0, |it| it.slot + 1),
            );
        }
        // Code that exceeds the limit is listed but never run, so the index may wrap.
        let input = Input::Slot((slot % 16) as u8);
        Ok(from_lane(io.component, Term::lanes_of(Base::Input(input))))
    }

    pub fn load_system_value(&mut self, which: SystemValue) -> Result<Terms, Failure> {
        let input = match which {
            SystemValue::FragCoord => VaryingInput::FragCoord,
            SystemValue::PointCoord => VaryingInput::PointCoord,
            SystemValue::FrontFacing => VaryingInput::FrontFacing,
            SystemValue::LastColor if self.shader.interface.is_like_mesa() => {
                return Err(self.lacks("framebuffer fetch under Mesa's driver", "use blending"));
            }
            SystemValue::LastColor => {
                let register = self.program.in_order_temporary();
                self.emit(Op::FrameColor, Target::Register(register), 15, []);
                return Ok(Term::lanes_of(Base::Register(register)));
            }
            _ => return Err(self.lacks("such built-in input", "pass the value in a varying")),
        };
        let mut terms = Term::lanes_of(Base::Input(Input::Special(input)));
        if input == VaryingInput::FragCoord && self.inst.width == 4 {
            // The chip gives clip w, and GLSL its reciprocal.
            terms[3] = self.operation(Opcode::Rcp, Modifier::None, &[[terms[3]; 4]], 1)[0];
        }
        Ok(terms)
    }

    fn uniform(&mut self, buffer: u32, index: u32, from: Scalar) -> Immediate {
        if let Some(layout) = &self.shader.interface.mesa_layout {
            // Only an index that is out of range can miss the layout.
            let place = layout.uniform_slot(index / 4);
            return place.map_or(Immediate::from_float(0.0), |it| {
                Immediate::FixedUniform(4 * it + index % 4)
            });
        }
        let (word, uniforms) =
            (UniformWord::Convert { buffer, index, from }, &mut self.program.uniforms);
        Immediate::Uniform(*self.uniform_numbers.entry(word).or_insert_with(|| {
            uniforms.push(word);
            uniforms.len() as u32 - 1
        }))
    }

    /// Loads lanes, starting at `component`, from the slot that `offset` chooses among `slots`.
    pub fn load_uniform(
        &mut self,
        buffer: u32,
        slots: Range<u32>,
        offset: Src,
        component: u8,
        stored: Scalar,
    ) -> Terms {
        let lanes = component..component + self.inst.width;
        let mut terms = Terms::default();
        if let Some(offset) = self.constant_index(offset) {
            for (term, lane) in terms.iter_mut().zip(lanes) {
                let index = slots.start.wrapping_add(offset).wrapping_mul(4) + u32::from(lane);
                *term = Term::new(Base::Immediate(self.uniform(buffer, index, stored)), 0);
            }
            return terms;
        }
        let slot = self.uniform_array(buffer, slots, lanes, stored);
        let (offset, register) = (self.scalar(self.read(offset)[0]), self.program.temporary());
        let mask = first_lanes(self.inst.width) << component;
        self.emit(Op::LoadUniform { slot }, Target::Register(register), mask, [offset]);
        from_lane(component, Term::lanes_of(Base::Register(register)))
    }

    /// Makes sure that uniform memory has a copy of these lanes of `slots`, and returns the copy's
    /// first row.
    fn uniform_array(
        &mut self,
        buffer: u32,
        slots: Range<u32>,
        lanes: Range<u8>,
        stored: Scalar,
    ) -> u32 {
        self.check_limit(Limit::INDEXED_UNIFORMS, slots.len() as u32);
        if let Some(layout) = &self.shader.interface.mesa_layout {
            return layout
                .uniform_slot(slots.start)
                .expect("the layout holds every uniform that is read");
        }
        let rows = &mut self.program.indexed_uniforms;
        let key = (buffer, slots.start, slots.end, stored);
        let first = *self.uniform_arrays.entry(key).or_insert_with(|| {
            rows.resize(rows.len() + slots.len(), [Immediate::Unused; 4]);
            (rows.len() - slots.len()) as u32
        });
        for lane in lanes.map(usize::from) {
            let rows = self.program.indexed_uniforms.get(first as usize);
            if rows.is_some_and(|row| row[lane] == Immediate::Unused) {
                for (row, slot) in (first as usize..).zip(slots.clone()) {
                    let value = self.uniform(buffer, slot * 4 + lane as u32, stored);
                    self.program.indexed_uniforms[row][lane] = value;
                }
            }
        }
        first
    }

    pub fn load_block(&mut self, component: u8, stored: Scalar) -> Result<Terms, Failure> {
        if self.shader.interface.is_like_mesa() {
            return Err(self.lacks("uniform blocks under Mesa's driver", "use plain uniforms"));
        }
        let buffer = self.constant_index(self.inst.srcs[0]).ok_or_else(|| {
            self.lacks("run-time choice of a uniform block", "index an array inside one block")
        })?;
        let slots = self.shader.interface.uniforms.buffer_slots.get(buffer as usize);
        Ok(self.load_uniform(buffer, 0..*slots.unwrap_or(&0), self.inst.srcs[1], component, stored))
    }

    pub fn declare_variable(&mut self, value: Value, elements: u32) {
        self.check_limit(Limit::ARRAY, elements);
        self.variables[value] = if elements == 0 {
            self.program.registers.push(Register { variable: true, ..Register::default() }).as_u32()
        } else {
            self.program.array_slots += elements;
            self.program.stack_slots = self.program.array_slots;
            self.program.array_slots - elements
        };
    }

    /// The register that a `DeclReg` stands for, unless it is an array.
    fn variable(&self, declaration: Value) -> Option<Reg> {
        let is_array = !matches!(self.shader[declaration].op, nir::Op::DeclReg { elements: 0, .. });
        (!is_array).then(|| Reg::new(self.variables[declaration] as usize))
    }

    /// The array, slot and run-time offset of an element. `srcs` starts at the declaration.
    fn element(&mut self, srcs: &[Src], base: u32) -> (u32, u32, Option<Operand>) {
        let array = self.variables[srcs[0].value];
        (array, array + base, srcs.get(1).map(|&index| self.scalar(self.read(index)[0])))
    }

    fn load_element(&mut self, srcs: &[Src], base: u32, mask: u8) -> Terms {
        let ((array, slot, offset), register) =
            (self.element(srcs, base), self.program.temporary());
        self.emit(Op::LoadStack { slot, array }, Target::Register(register), mask, offset);
        Term::lanes_of(Base::Register(register))
    }

    pub fn load_variable(&mut self, base: u32) -> Terms {
        let (srcs, mask) = (&self.inst.srcs, first_lanes(self.inst.width));
        let Some(variable) = self.variable(srcs[0].value) else {
            return self.load_element(srcs, base, mask);
        };
        let copy = self.program.temporary();
        self.copy(copy, &Term::lanes_of(Base::Register(variable)), mask);
        Term::lanes_of(Base::Register(copy))
    }

    pub fn store_variable(&mut self, base: u32, mask: u8) {
        let (value, place) = (self.inst.srcs[0], &self.inst.srcs[1..]);
        let mut terms = self.read(value);
        if let Some(variable) = self.variable(place[0].value) {
            self.copy(variable, &terms, mask);
            return;
        }
        // A store has no mask, so the lanes that must stay are loaded and stored again.
        let all = first_lanes(value.width());
        if all & !mask != 0 {
            let old = self.load_element(place, base, all & !mask);
            terms = std::array::from_fn(|it| if mask >> it & 1 != 0 { terms[it] } else { old[it] });
        }
        let data = self.program.in_order_temporary();
        let written = self.copy(data, &terms, all);
        if written != 0 {
            let (array, slot, offset) = self.element(place, base);
            let operands = [Operand::whole(Source::Register(data))].into_iter().chain(offset);
            self.emit(Op::StoreStack { slot, array }, Target::None, written, operands);
        }
    }

    pub fn store_output(&mut self, io: Io, mask: u8) -> Result<(), Failure> {
        if io.location > fragment_result::DATA {
            return Err(self.lacks("second render target", "write one colour in each pass"));
        }
        let known = self.program.outputs.iter().position(|output| output.location == io.location);
        let index = known.unwrap_or_else(|| {
            let register = Register { variable: true, in_order: true, place: None };
            let register = self.program.registers.push(register);
            self.program.outputs.push(Output { location: io.location, register, mask: 0 });
            self.program.outputs.len() - 1
        });
        let mut terms = self.read(self.inst.srcs[0]);
        terms.rotate_right(io.component.into());
        let written = self.copy(self.program.outputs[index].register, &terms, mask << io.component);
        self.program.outputs[index].mask |= written;
        Ok(())
    }
}

//! Selects accesses to constant buffers, variables, indexed register arrays and scratch.

use std::collections::BTreeMap;

use base::machine::{UniformWord, Vec4};
use base::source::Failure;
use nir::{Op, Src, mask_lanes};
use view::Sort;

use super::{Lanes, Selector, each_lane};
use crate::ir::{Array, Fetch, Inst, Kind, Operand, Sink, Source, Store, Value, ValueInfo, Vector};
use crate::isa::{BUFFER_CONSTANTS, FetchOp, Opcode, SCRATCH_LIMIT};

/// Arrays may fill this many registers; those that come later go to scratch.
const ARRAY_REGISTERS: u32 = 80;
/// The buffers after these belong to the driver.
const CONSTANT_BUFFERS: u32 = 15;

/// Where a NIR register lives.
#[derive(Clone, Copy)]
pub enum Storage {
    Variables([Option<Value>; 4]),
    Registers(Array),
    Scratch {
        first: u32,
        length: u32,
    },
    /// An array of constants, in these slots of buffer 0.
    Table {
        first: u32,
        length: u32,
    },
}

impl Selector<'_> {
    pub(super) fn load_constant(&mut self, inst: &nir::Inst) -> Result<Lanes, Failure> {
        let (buffer, base, range, component, offset) = match inst.op {
            Op::LoadUniform { base, range, component, .. } => {
                let base = self.shader.interface.driver_uniform_slot(base);
                (
                    0,
                    base.expect("the layout holds every uniform that is read"),
                    range,
                    component,
                    inst.srcs[0],
                )
            }
            Op::LoadUbo { component, .. } => {
                (self.block(inst.srcs[0])?, 0, 0, component, inst.srcs[1])
            }
            _ => return Err(Failure::internal("not a load from a constant buffer")),
        };
        let slots = self.shader.interface.uniforms.buffer_slots.get(buffer as usize);
        let slots = slots.copied().unwrap_or(0);
        if slots > BUFFER_CONSTANTS {
            let message =
                format!("the uniforms take {slots} vec4; a buffer holds {BUFFER_CONSTANTS}");
            return Err(self.refuse(message, "spread them over several uniform blocks"));
        }
        let offset = self.lane(offset, 0);
        if let Some(offset) = offset.known_bits() {
            let first =
                4 * base.wrapping_add(offset).min(BUFFER_CONSTANTS - 1) + u32::from(component);
            return Ok(each_lane(inst.width, |lane| {
                let operand =
                    Operand::Constant { buffer: buffer as u8, index: first + u32::from(lane) };
                self.emit(Opcode::Mov, &[operand.into()])
            }));
        }
        let index = self.gather([Some(offset), None, None, None]);
        let fetch = Fetch::new(FetchOp::Vertex, index, self.new_origin());
        Ok(self.emit_fetch(Fetch { resource: buffer, base, range, ..fetch }, component, inst.width))
    }

    fn block(&self, buffer: Src) -> Result<u32, Failure> {
        match self.lane(buffer, 0).known_bits() {
            Some(buffer) if buffer < CONSTANT_BUFFERS => Ok(buffer),
            Some(_) => {
                Err(self.refuse("the chip has room for 14 uniform blocks", "merge some blocks"))
            }
            None => Err(self.refuse(
                "an array of uniform blocks is indexed at run time",
                "index it with a constant, or put the array inside one block",
            )),
        }
    }

    pub(super) fn declare_register(
        &mut self,
        name: nir::Value,
        lanes: u8,
        length: u32,
    ) -> Result<(), Failure> {
        let is_first_array = self.program.arrays.is_empty()
            && self.program.scratch == 0
            && self.program.bindings.uniforms.is_empty();
        if length > 0 && is_first_array && !self.shader.interface.is_like_mesa() {
            self.place_tables();
        }
        if self.storage.contains_key(&name) {
            return Ok(());
        }
        let storage = if length == 0 {
            let variable = |lane| (lane < lanes).then(|| self.program.new_value(Kind::Variable));
            Storage::Variables([0, 1, 2, 3].map(variable))
        } else if let Some(array) = self.register_array(lanes, length) {
            Storage::Registers(array)
        } else {
            let first = self.program.scratch;
            self.program.scratch += length;
            if self.program.scratch > SCRATCH_LIMIT {
                let message =
                    format!("the indexed arrays exceed the {SCRATCH_LIMIT} vec4 of scratch");
                return Err(self.refuse(message, "use smaller arrays"));
            }
            Storage::Scratch { first, length }
        };
        self.storage.insert(name, storage);
        Ok(())
    }

    /// Appends the arrays of constants to the uniforms, where a fetch can index them.
    fn place_tables(&mut self) {
        let slots = self.shader.interface.uniforms.buffer_slots.first().copied().unwrap_or(0);
        let words = &mut self.program.bindings.uniforms;
        for (name, table) in constant_tables(self.shader) {
            let (first, length) = (slots.max(words.len() as u32 / 4), table.len() as u32);
            if first + length <= BUFFER_CONSTANTS {
                words.extend(
                    (words.len() as u32..4 * slots)
                        .map(|index| UniformWord::Copy { buffer: 0, index }),
                );
                words.extend(
                    table
                        .into_iter()
                        .flatten()
                        .map(|it| it.map_or(UniformWord::Unused, UniformWord::Constant)),
                );
                self.storage.insert(name, Storage::Table { first, length });
            }
        }
    }

    /// Allocates an array in the channels that other arrays use least, if there is room.
    pub(super) fn register_array(&mut self, lanes: u8, length: u32) -> Option<Array> {
        let limit = self.context.settings.register_limit.map(|limit| limit.saturating_sub(4) / 2);
        let mut channels = [0, 1, 2, 3];
        channels.order_by_key(|&channel| self.array_registers[usize::from(channel)]);
        let channels = &mut channels[..lanes.into()];
        let end = self.array_registers[usize::from(*channels.last()?)] + length;
        if end > limit.unwrap_or(ARRAY_REGISTERS).min(ARRAY_REGISTERS) {
            return None;
        }
        channels.order();
        let array = Array { first: self.program.values.next_key(), length, lanes };
        let (kind, first) = (Kind::Element(self.program.arrays.push(array)), self.program.numbers);
        self.program.numbers += length;
        for &mut channel in channels {
            self.array_registers[usize::from(channel)] = end;
            for number in first..first + length {
                let (pinned, grouped, register) = (true, false, None);
                self.program.values.push(ValueInfo {
                    kind,
                    number,
                    channel,
                    pinned,
                    grouped,
                    register,
                });
            }
        }
        Some(array)
    }

    /// Returns the constant element number, and the index that is added to it at run time.
    fn address(&self, base: u32, index: Option<&Src>, length: u32) -> (u32, Option<Source>) {
        let index = index.map_or(Source::ZERO, |&index| self.lane(index, 0));
        match index.known_bits() {
            Some(offset) => (base.wrapping_add(offset).min(length - 1), None),
            None => (base.min(length - 1), Some(index)),
        }
    }

    pub(super) fn load_register(&mut self, inst: &nir::Inst, base: u32) -> Lanes {
        match self.storage[&inst.srcs[0].value] {
            Storage::Variables(variables) => each_lane(inst.width, |lane| {
                let variable = variables[usize::from(lane)].map_or(Source::ZERO, Source::from);
                self.emit(Opcode::Mov, &[variable])
            }),
            Storage::Registers(array) => {
                let (element, index) = self.address(base, inst.srcs.get(1), array.length);
                let operand = if index.is_some() { Operand::Indexed } else { Operand::Value };
                each_lane(inst.width, |lane| {
                    let copy =
                        self.emit(Opcode::Mov, &[operand(array.element(element, lane)).into()]);
                    self.last_alu().index = index.map(|index| index.operand);
                    copy
                })
            }
            Storage::Table { first, length } => {
                match self.address(base, inst.srcs.get(1), length) {
                    (element, None) => each_lane(inst.width, |lane| {
                        match self.program.bindings.uniforms
                            [4 * (first + element) as usize + usize::from(lane)]
                        {
                            UniformWord::Constant(bits) => Source::bits(bits),
                            _ => Source::ZERO,
                        }
                    }),
                    (element, index) => {
                        let index = self.gather([index, None, None, None]);
                        let fetch = Fetch::new(FetchOp::Vertex, index, self.new_origin());
                        let (base, range) = (first + element, length - element);
                        self.emit_fetch(Fetch { resource: 0, base, range, ..fetch }, 0, inst.width)
                    }
                }
            }
            Storage::Scratch { first, length } => {
                let (element, index) = self.address(base, inst.srcs.get(1), length);
                let index = self.gather([index, None, None, None]);
                let fetch = Fetch::new(FetchOp::ReadScratch, index, self.new_origin());
                let (base, range) = (first + element, length - element);
                self.emit_fetch(Fetch { base, range, ..fetch }, 0, inst.width)
            }
        }
    }

    pub(super) fn store_register(&mut self, inst: &nir::Inst, base: u32, mask: u8) {
        let mut data = [None; 4];
        for lane in mask_lanes(mask) {
            data[usize::from(lane)] = Some(self.lane(inst.srcs[0], lane));
        }
        let written = (0..).zip(data).filter_map(|(lane, source)| Some((lane, source?)));
        match self.storage[&inst.srcs[1].value] {
            Storage::Table { .. } => {}
            Storage::Variables(variables) => written.for_each(|(lane, source)| {
                self.push(Opcode::Mov, variables[usize::from(lane)], &[source]);
            }),
            Storage::Registers(array) => {
                let (element, index) = self.address(base, inst.srcs.get(2), array.length);
                for (lane, source) in written {
                    self.push(Opcode::Mov, Some(array.element(element, lane)), &[source]);
                    let alu = self.last_alu();
                    (alu.dest_indexed, alu.index) = (index.is_some(), index.map(|it| it.operand));
                }
            }
            Storage::Scratch { first, length } => {
                let (element, index) = self.address(base, inst.srcs.get(2), length);
                let sources = [data, [index, None, None, None]].map(|it| self.gather_pinned(it));
                let (base, range, origin) = (first + element, length - element, self.new_origin());
                let store =
                    Store { sink: Sink::Scratch, sources, base, range, is_spill: false, origin };
                self.program.insts.push(Inst::Store(Box::new(store)));
            }
        }
    }

    pub(super) fn gather_pinned(&mut self, sources: [Option<Source>; 4]) -> Vector {
        let vector = self.gather(sources);
        vector.values().for_each(|value| self.program[value].pinned = true);
        vector
    }
}

/// Finds the arrays that are constant tables, because each of their scalars is only ever given one
/// constant.
fn constant_tables(shader: &nir::Shader) -> BTreeMap<nir::Value, Vec<Vec4>> {
    let mut tables = BTreeMap::new();
    for (value, inst) in shader.iter() {
        match inst.op {
            Op::DeclReg { elements: length @ 1..=BUFFER_CONSTANTS, .. } => {
                tables.insert(value, vec![[None; 4]; length as usize]);
            }
            Op::StoreReg { base, mask } => {
                let name = inst.srcs[1].value;
                let offset = inst.srcs.get(2).map_or(Some(0), |&index| shader.constant(index));
                let element = offset
                    .and_then(|it| tables.get_mut(&name)?.get_mut(base.wrapping_add(it) as usize));
                let keeps = |element: &mut Vec4| {
                    mask_lanes(mask).all(|lane| {
                        let bits = shader.constant_lane(inst.srcs[0], lane);
                        bits.is_some_and(|bits| {
                            *element[usize::from(lane)].get_or_insert(bits) == bits
                        })
                    })
                };
                if !element.is_some_and(keeps) {
                    tables.remove(&name);
                }
            }
            _ => {}
        }
    }
    tables
}

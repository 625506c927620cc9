//! Runs the control-flow program, and each clause for the lanes that are active.

use backend::DecodeError;
use base::machine::{
    Datum, Environment, Fault, Group, Interface, Invocation, Lane, Layout, POISON, State, StepRow,
    Storage, StorageKind, local_memory,
};
use base::source::Stage;

use super::copy;
use super::lane::{Clause, LaneState, select};
use super::masks::{Lanes, Masks, MissingFrame, each_lane};
use super::trace::{self, RowsBefore};
use super::world::{Preload, World, hardware_preloads, state};
use crate::isa::fields::{control, export};
use crate::isa::{
    self, Binary, Body, Chip, Control, ControlOp, FIRST_TEMPORARY, Fetch, FetchOp, Lock,
    SELECT_NONE, Word,
};

pub struct Wavefront<'a> {
    /// The program, or the reason that it cannot run.
    binary: Result<&'a Binary, String>,
    world: World<'a>,
    pub copy: Option<Box<Wavefront<'a>>>,
    /// What `TF_WRITE` has put in the factor buffer.
    factors: [Lane; 6],
    registers: u32,
    stack_entries: u32,
    /// The register, channel and contents of each preloaded value.
    preloads: Vec<(u32, u8, Preload)>,
    lanes: Vec<LaneState>,
    masks: Masks,
    /// The control-flow instruction to run; `None` before the start.
    counter: Option<usize>,
    /// The number of fetches that the current fetch clause has completed.
    fetches_done: usize,
    /// The lanes that await the next fetch's answer.
    waiting: Lanes,
    steps: u64,
    max_steps: u64,
    /// The grid position of each control-flow instruction, which a trace refers to.
    rows_before: Vec<RowsBefore>,
}

impl<'a> Wavefront<'a> {
    pub fn new(
        chip: Chip,
        binary: &'a Result<Binary, DecodeError>,
        layout: &'a Layout,
        interface: &'a Interface,
        environment: &'a Environment,
    ) -> Self {
        let world = World::new(chip, interface, layout, environment);
        let all = FIRST_TEMPORARY.into();
        let registers = world.state(state::REGISTERS).map_or(all, |count| count.min(all));
        let binary = match binary {
            Ok(binary) if binary.named_registers() > registers => {
                Err(format!("the code uses more than its {registers} registers"))
            }
            Ok(binary) => Ok(binary),
            Err(why) => Err(why.to_string()),
        };
        let mut preloads = preloads(layout, &world);
        preloads.retain(|&(register, channel, _)| register < registers && channel < 4);
        Self {
            rows_before: binary.as_ref().map(|it| trace::rows_before(it)).unwrap_or_default(),
            max_steps: environment.max_steps(),
            binary,
            copy: None,
            factors: [None; 6],
            registers,
            stack_entries: world.state(state::STACK).unwrap_or(32).min(256),
            world,
            preloads,
            lanes: Vec::new(),
            masks: Masks::default(),
            counter: None,
            fetches_done: 0,
            waiting: 0,
            steps: 0,
        }
    }

    fn launch(&mut self, group: &mut Group) -> Result<(), Fault> {
        if group.threads.len() > Lanes::BITS as usize {
            return Err(Fault::illegal(0, "a wavefront has at most 64 lanes"));
        }
        let mut active = 0;
        for (index, (lane, thread)) in self.lanes.iter_mut().zip(&group.threads).enumerate() {
            lane.reset(self.registers);
            for &(register, channel, preload) in &self.preloads {
                lane.registers[register as usize][usize::from(channel)] =
                    preload.value(self.world.interface, group, index);
            }
            active |= Lanes::from(thread.state.can_run()) << index;
        }
        self.masks.reset(active);
        self.factors = [None; 6];
        each_lane(active).take(1).for_each(|lane| self.world.enter(group, lane));
        if let Some(trace) = &mut group.trace
            && let Some(lane) = each_lane(active).find(|&lane| trace.records_thread(lane))
        {
            for &(register, channel, _) in &self.preloads {
                let value = self.lanes[lane].registers[register as usize][usize::from(channel)];
                let datum = Datum::in_lane(channel, value, None);
                trace.preloads.push(trace::register(register).holding(datum));
            }
        }
        Ok(())
    }

    /// Runs one control-flow instruction. Returns the index of the next, or `None` if lanes must
    /// wait.
    fn step(
        &mut self,
        binary: &Binary,
        index: usize,
        group: &mut Group,
    ) -> Result<Option<usize>, Fault> {
        let (control, at) = (&binary.controls[index], 2 * index as u32);
        let unbalanced =
            |MissingFrame| Fault::illegal(at, "the mask stack lacks the frame that this needs");
        let rows = self.rows_before[index];
        if self.waiting == 0
            && let Some(trace) = &mut group.trace
        {
            each_lane(self.masks.active)
                .for_each(|lane| trace.begin_step(lane, StepRow::Band(rows.bands), at));
        }
        if matches!(control.op, ControlOp::Push | ControlOp::AluPushBefore) {
            self.masks.push();
            self.check_stack(binary.chip, at)?;
        }
        match &control.body {
            Body::Alu { locks, groups } => {
                self.run_alu_clause(binary.chip, locks, (groups, rows), group)?
            }
            Body::Fetches(fetches) if !self.run_fetches(fetches, rows, group)? => return Ok(None),
            _ => {}
        }
        let jumps = match control.op {
            ControlOp::Export | ControlOp::ExportDone => {
                self.export(control, group);
                false
            }
            ControlOp::Scratch | ControlOp::Ring => {
                self.write_memory(control, at, group)?;
                false
            }
            ControlOp::EmitVertex | ControlOp::CutVertex => {
                if !self.emit(control.op, at, group)? {
                    return Ok(None);
                }
                false
            }
            ControlOp::WaitAck => {
                self.acknowledge();
                false
            }
            ControlOp::LoopStart if self.masks.active != 0 => {
                self.masks.enter_loop();
                self.check_stack(binary.chip, at)?;
                false
            }
            op if is_simulated(op) => self.branch(op, control.word).map_err(unbalanced)?,
            op => return Err(Fault::illegal(at, &format!("{} is not simulated", op.name()))),
        };
        Ok(Some(if jumps { control.word.get(control::ADDR) as usize } else { index + 1 }))
    }

    /// Updates the masks, and returns whether to jump.
    fn branch(&mut self, op: ControlOp, word: Word) -> Result<bool, MissingFrame> {
        let masks = &mut self.masks;
        let pops = word.get(control::POP_COUNT);
        match op {
            ControlOp::AluPopAfter => masks.pop(1)?,
            ControlOp::AluPop2After => masks.pop(2)?,
            ControlOp::Pop => masks.pop(pops)?,
            ControlOp::Jump | ControlOp::Else => {
                if op == ControlOp::Else {
                    masks.take_other_arm()?;
                }
                if masks.active == 0 {
                    return masks.pop(pops).map(|()| true);
                }
            }
            ControlOp::LoopStart => return Ok(true),
            ControlOp::LoopBreak => return masks.break_loop(),
            ControlOp::LoopContinue => return masks.continue_loop(),
            ControlOp::LoopEnd => return masks.end_iteration(),
            _ => {}
        }
        Ok(false)
    }

    fn check_stack(&self, chip: Chip, at: u32) -> Result<(), Fault> {
        let (pushes, loops) = self.masks.depth();
        let chip = Chip {
            loop_elements: self.world.state(state::LOOP_ELEMENTS).map_or(4, |it| it.min(8)),
            ..chip
        };
        if chip.stack_entries(pushes, loops) > self.stack_entries {
            return Err(Fault::illegal(at, "the mask stack overflows"));
        }
        Ok(())
    }

    fn run_alu_clause(
        &mut self,
        chip: Chip,
        locks: &[Lock; 4],
        (alu_groups, rows): (&[isa::Group], RowsBefore),
        group: &mut Group,
    ) -> Result<(), Fault> {
        let clause = Clause { chip, world: &self.world, locks, registers: self.registers };
        let active = self.masks.active;
        each_lane(active).for_each(|lane| self.lanes[lane].start_clause());
        for (word, alu_group) in (rows.words..).zip(alu_groups) {
            for lane in each_lane(active) {
                if let Some(trace) = &mut group.trace {
                    trace.begin_step(lane, StepRow::Word(word), alu_group.at);
                }
                self.lanes[lane].run_group(&clause, (group, lane), alu_group)?;
            }
        }
        self.steps += alu_groups.len() as u64;
        for lane in each_lane(active) {
            if self.lanes[lane].killed {
                self.masks.kill(1 << lane);
                group.threads[lane].state = State::Discarded;
            } else if self.lanes[lane].leaves {
                self.masks.active &= !(1 << lane);
            }
        }
        Ok(())
    }

    /// Runs a fetch clause as far as it can go, and returns whether it has finished.
    fn run_fetches(
        &mut self,
        fetches: &[Fetch],
        rows: RowsBefore,
        group: &mut Group,
    ) -> Result<bool, Fault> {
        while let Some(fetch) = fetches.get(self.fetches_done) {
            if self.waiting == 0 {
                let (register, selectors) = fetch.source();
                for index in each_lane(self.masks.active) {
                    let lane = &mut self.lanes[index];
                    let source = select(lane.registers[register as usize], selectors);
                    if fetch.op == FetchOp::WriteFactor {
                        let address = source[0].ok_or(Fault::PoisonAddress { at: fetch.at })?;
                        if let Some(position) =
                            local_memory::factor_at(self.world.interface, address)
                        {
                            self.factors[position] = source[1];
                        }
                        group.threads[index].state = State::Answered(POISON);
                        continue;
                    }
                    group.threads[index].state = lane.fetch_unit.run(
                        (&self.world, &group.vertices),
                        fetch.at,
                        (fetch.op, fetch.word),
                        source,
                    )?;
                }
                self.waiting = self.masks.active;
            }
            for index in each_lane(self.waiting) {
                if let State::Answered(components) = group.threads[index].state {
                    if let Some(trace) = &mut group.trace {
                        let band = rows.bands + 1 + self.fetches_done as u32;
                        trace.begin_step(index, StepRow::Band(band), fetch.at);
                        if trace.records_thread(index) {
                            trace.record_operation(
                                self.lanes[index].fetch_operation(fetch, components),
                            );
                        }
                    }
                    self.lanes[index].write_fetched(fetch.destination(), components);
                    group.threads[index].state = State::Ready;
                    self.waiting &= !(1 << index);
                }
            }
            if self.waiting != 0 {
                return Ok(false);
            }
            self.fetches_done += 1;
        }
        self.steps += std::mem::take(&mut self.fetches_done) as u64;
        self.lanes.iter_mut().for_each(|lane| lane.fetch_unit.gradients = [POISON; 2]);
        Ok(true)
    }

    fn export(&self, control: &Control, group: &mut Group) {
        let selectors = control.word.selectors(export::SELECTORS);
        let targets = control.word.get(export::ARRAY_BASE)..;
        for (target, register) in targets.zip(control.sent_registers()) {
            for lane in each_lane(self.masks.active) {
                if let Some(trace) = group.trace.as_mut().filter(|trace| trace.records_thread(lane))
                {
                    let storage = Storage::numbered(StorageKind::Output, "export", target);
                    trace.record_operation(
                        self.lanes[lane].send_operation((register, selectors), storage),
                    );
                }
                let contents = self.lanes[lane].registers.get(register as usize).unwrap_or(&POISON);
                self.world.export(
                    &mut group.threads[lane],
                    target,
                    0xf,
                    select(*contents, selectors),
                );
            }
        }
    }

    /// Emits vertices or ends strips. Returns whether the caller has taken them, so that the
    /// program can go on.
    fn emit(&mut self, op: ControlOp, at: u32, group: &mut Group) -> Result<bool, Fault> {
        if std::mem::take(&mut self.waiting) != 0 {
            return Ok(true);
        }
        let size = self.world.state(state::RING_VERTEX).unwrap_or(0);
        for lane in each_lane(self.masks.active) {
            let thread = &mut group.threads[lane];
            thread.state = State::EndPrimitive;
            if op == ControlOp::EmitVertex {
                let copy = self
                    .copy
                    .as_mut()
                    .ok_or_else(|| Fault::illegal(at, "there is no copy shader"))?;
                thread.outputs = copy::run(copy, self.lanes[lane].ring.emit(size))?;
                thread.state = State::EmitVertex;
            }
        }
        self.waiting = self.masks.active;
        Ok(self.waiting == 0)
    }

    /// The tessellator sees only what was written to the factor buffer.
    fn finish(&self, group: &mut Group) {
        if self.world.interface.stage == Stage::TessControl {
            let places = local_memory::factors(self.world.interface);
            for (&(location, component), level) in places.iter().zip(self.factors) {
                group.patch[location][usize::from(component)] = level;
            }
        }
        let running = group.threads.iter_mut().filter(|thread| thread.state.can_run());
        running.for_each(|thread| thread.state = State::Finished);
    }

    fn write_memory(&mut self, control: &Control, at: u32, group: &mut Group) -> Result<(), Fault> {
        let word = control.word;
        let is_ring = control.op == ControlOp::Ring;
        let first = word.get(export::ARRAY_BASE) / if is_ring { 4 } else { 1 };
        let size = self.world.state(state::RING_VERTEX).unwrap_or(0);
        for thread in each_lane(self.masks.active) {
            let lane = &mut self.lanes[thread];
            let index = match word.get(export::WRITE_TYPE) & export::INDEXED {
                0 => 0,
                _ => lane.registers[word.get(export::INDEX_GPR) as usize][0]
                    .ok_or(Fault::PoisonAddress { at })?,
            };
            let mask = word.get(export::COMP_MASK) as u8;
            for (base, register) in (first..).zip(control.sent_registers()) {
                let value = *lane.registers.get(register as usize).unwrap_or(&POISON);
                let address = base.wrapping_add(index);
                if let Some(trace) =
                    group.trace.as_mut().filter(|trace| trace.records_thread(thread))
                {
                    let name = if is_ring { "ring" } else { "scratch" };
                    let selectors =
                        [0, 1, 2, 3].map(|it| if mask >> it & 1 != 0 { it } else { SELECT_NONE });
                    let storage = Storage::numbered(StorageKind::Memory, name, address);
                    trace.record_operation(lane.send_operation((register, selectors), storage));
                }
                match self.world.interface.stage {
                    _ if !is_ring => lane.unacknowledged.push((address, mask, value)),
                    Stage::Geometry => lane.ring.write(size, address, mask, value),
                    _ => self.world.export(&mut group.threads[thread], address, mask, value),
                }
            }
        }
        Ok(())
    }

    /// Scratch writes take effect only here, so that a missing `WAIT_ACK` gives a wrong result.
    fn acknowledge(&mut self) {
        let size = self.world.state(state::SCRATCH).unwrap_or(u32::MAX);
        for lane in &mut self.lanes {
            for (address, mask, value) in lane.unacknowledged.drain(..) {
                lane.fetch_unit.write_scratch(size, address, mask, value);
            }
        }
    }
}

impl Invocation for Wavefront<'_> {
    fn restart(&mut self, threads: usize) {
        self.lanes.resize_with(threads.max(self.lanes.len()), LaneState::new);
        (self.counter, self.fetches_done, self.waiting, self.steps) = (None, 0, 0, 0);
    }

    fn resume(&mut self, group: &mut Group) -> Result<(), Fault> {
        let binary = self.binary.clone().map_err(|what| Fault::Illegal { at: 0, what })?;
        if self.counter.is_none() {
            self.launch(group)?;
        }
        loop {
            let index = *self.counter.get_or_insert(0);
            let Some(control) = binary.controls.get(index) else {
                return Err(Fault::illegal(2 * index as u32, "a jump leaves the program"));
            };
            self.steps += 1;
            if self.steps > self.max_steps {
                return Err(Fault::Endless);
            }
            let Some(next) = self.step(binary, index, group)? else { return Ok(()) };
            self.counter = Some(next);
            if control.ends_program(binary.chip) {
                self.finish(group);
                return Ok(());
            }
        }
    }
}

fn is_simulated(op: ControlOp) -> bool {
    use ControlOp::*;
    let is_clause =
        matches!(op, Tex | Vtx | Gds | Alu | AluPushBefore | AluPopAfter | AluPop2After);
    is_clause
        || (op.jumps() && op != Call)
        || matches!(op, Nop | Push | Pop | AluExtension | CallFetchShader | Return | End)
}

/// The fetch shader is not run: the attributes are put where it would leave them.
fn preloads(layout: &Layout, world: &World) -> Vec<(u32, u8, Preload)> {
    let mut preloads = hardware_preloads(world.interface.stage, layout);
    if world.interface.stage == Stage::Vertex {
        preloads.extend(layout.inputs.iter().map(|input| {
            (input.slot, input.lane, Preload::Attribute(input.location, input.component))
        }));
    }
    preloads
}

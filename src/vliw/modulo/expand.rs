//! Turns a modulo schedule into a prologue, a kernel and an epilogue.
//!
//! A value that lives longer than the interval needs a register for each iteration that holds one.
//! The kernel is unrolled until those come round again (Lam's modulo variable expansion). The
//! original loop stays, for counts too small to fill the pipeline and for the iterations left over.

use std::collections::BTreeMap;
use std::ops::Range;

use backend::schedule::modulo::Kernel;
use base::trace::Context;
use nir::AluOp;
use view::{IntoTree, Sort};

use super::body::Body;
use super::table::Table;
use crate::ir::{Block, Inst, Place, Program};
use crate::isa::{Opcode, Operand, Operation, Register};
use crate::schedule::Schedule;

pub struct Expansion {
    body: Body,
    table: Table,
    /// How many registers each renamed one needs at least.
    needs: BTreeMap<Register, u32>,
    stages: u32,
    /// The iterations in the kernel.
    pub copies: u32,
    /// The most values that the kernel keeps live at once.
    pub pressure: u32,
}

impl Expansion {
    pub fn new(body: &Body, table: Table) -> Self {
        let (interval, delay) = (table.interval, body.machine.branch_delay);
        let lifetimes = lifetimes(body, &table);
        let needs = lifetimes
            .iter()
            .map(|(&it, life)| (it, (life.len() as u32).div_ceil(interval)))
            .into_map();
        let mut rows = vec![0; interval as usize];
        lifetimes.into_values().flatten().for_each(|time| rows[(time % interval) as usize] += 1);
        let mentioned =
            body.insts.iter().flat_map(|it| it.operation.reads().chain(it.operation.dest));
        let fixed = mentioned.filter(|it| !needs.contains_key(it)).into_set();
        Self {
            body: body.clone(),
            stages: table.times.iter().fold(0, |last, time| last.max(time / interval)) + 1,
            // The kernel must be long enough to hold its branch's delay.
            copies: needs.values().copied().fold((delay + 1).div_ceil(interval), u32::max),
            // One more register holds the limit that the branch tests.
            pressure: rows.into_iter().fold(0, u32::max) + fixed.len() as u32 + 1,
            table,
            needs,
        }
    }

    pub fn kernel(&self) -> Kernel {
        let Self { table, stages, copies, pressure, .. } = self;
        let place = |(&word, &slot): (&u32, &u8)| (word, Some(slot.into())).into();
        let places = table.times.iter().zip(&table.slots).map(place).collect();
        Kernel { places, stages: *stages, copies: *copies, pressure: *pressure }
    }

    /// The blocks that go before the loop at `position`. `is_needed` says whether that loop or the
    /// code after it needs a register.
    pub fn blocks(
        &self,
        program: &mut Program,
        context: &mut Context,
        position: usize,
        is_needed: impl Fn(Register) -> bool,
    ) -> Vec<Block> {
        let (Body { branch, counter, machine, .. }, interval) = (&self.body, self.table.interval);
        let labels: [u32; 5] = std::array::from_fn(|_| program.new_label());
        let [prologue, kernel, epilogue, rest, plain] = labels;
        let (entry, exit) = (
            std::mem::replace(&mut program.blocks[position].label, plain),
            program.blocks[position + 1].label,
        );
        program.blocks[position].target_mut().into_iter().for_each(|target| *target = plain);
        let names = self.names(program);
        // Iteration -1 stands for what came before the loop, and has the original register.
        let name = |register, iteration: i32| {
            names.get(&register).map_or(register, |all| all[(iteration + 1) as usize % all.len()])
        };

        // The code is written as if the kernel ran once, in which case so many iterations start.
        let started = self.stages - 1 + self.copies;
        let (kernel_start, kernel_end) = ((self.stages - 1) * interval, started * interval);
        let mut instances = self.instances(started, context, name);
        let end = instances.iter().map(|it| it.place.word + machine.latency(it.operation.class()));
        let end = end.fold(kernel_end, u32::max);
        let mut part = |label, words: Range<u32>, note: &str| {
            let mut insts: Vec<_> =
                instances.extract_if(.., |it| it.place.word < words.end).collect();
            insts.iter_mut().for_each(|it| it.place.word -= words.start);
            Block { label, insts, length: Some(words.len() as u32), notes: vec![note.to_owned()] }
        };
        let prologue = part(prologue, 0..kernel_start, "The prologue fills the pipeline.");
        let mut kernel =
            part(kernel, kernel_start..kernel_end, "The kernel runs every stage at once.");
        let epilogue = part(
            epilogue,
            kernel_end..end,
            "The epilogue finishes the iterations that have started.",
        );

        let mut new = |operation| Inst::new(operation, context.origins.made_from(branch.origin));
        let mut entry = Block { label: entry, ..Block::default() };
        let mut compute = |op, operands: [Operand; 2]| {
            let dest = program.new_register();
            entry.insts.push(new(Operation::new(Opcode::Alu(op), Some(dest), &operands)));
            Operand::Register(dest)
        };
        // The test at the end of iteration k allows iteration k + 1, and iteration 0 needs none.
        let first = compute(
            AluOp::Iadd,
            [Operand::Register(counter.register), Operand::Constant(counter.offset as u32)],
        );
        let entry_limit = counter.limit_ahead(started.saturating_sub(2), &mut compute);
        let branch_word = kernel_end - 1 - machine.branch_delay;
        let testing = (branch_word - self.table.times[self.body.insts.len()]) / interval;
        let kernel_limit = counter.limit_ahead(started + self.copies - 2 - testing, &mut compute);
        entry.insts.extend(new(counter.branch_if_short(first, entry_limit, plain)).inverted(plain));

        let tested = Operand::Register(name(counter.tested, testing as i32));
        let place = Place {
            word: branch_word - kernel_start,
            slot: self.table.slots[self.body.insts.len()],
        };
        kernel.insts.push(Inst {
            place,
            ..new(counter.branch_if_short(tested, kernel_limit, kernel.label))
        });

        let last = |register| name(register, started as i32 - 1);
        let restored = names.keys().filter(|&&it| is_needed(it) && last(it) != it);
        let moves = restored.map(|&it| {
            Operation::new(Opcode::Alu(AluOp::Mov), Some(it), &[Operand::Register(last(it))])
        });
        let mut rest =
            Block { label: rest, insts: moves.map(&mut new).collect(), ..Block::default() };
        let mut test = branch.operation;
        test.rename_reads(last);
        rest.insts.extend(new(test).inverted(exit));
        program.blocks[position]
            .notes
            .push("The plain loop runs the iterations that the pipeline does not.".into());
        vec![entry, prologue, kernel, epilogue, rest]
    }

    /// The registers that take turns for each renamed one. Their number divides that of the copies.
    fn names(&self, program: &mut Program) -> BTreeMap<Register, Vec<Register>> {
        let names = |(&register, &need): (&Register, &u32)| {
            let count = (need..self.copies)
                .find(|&it| self.copies.is_multiple_of(it))
                .unwrap_or(self.copies);
            (
                register,
                [register].into_iter().chain((1..count).map(|_| program.new_register())).collect(),
            )
        };
        self.needs.iter().map(names).into_map()
    }

    /// Every instruction of so many iterations, in order of its word, and then as the loop ran them.
    fn instances(
        &self,
        iterations: u32,
        context: &mut Context,
        name: impl Fn(Register, i32) -> Register,
    ) -> Vec<Inst> {
        let (body, mut instances) = (&self.body, Vec::new());
        for iteration in 0..iterations {
            for (position, &Inst { mut operation, origin, .. }) in body.insts.iter().enumerate() {
                let is_carried =
                    |it| body.renamed.contains_key(&it) && body.is_carried(position, it);
                operation.rename_reads(|it| name(it, iteration as i32 - i32::from(is_carried(it))));
                operation.dest = operation.dest.map(|it| name(it, iteration as i32));
                let word = iteration * self.table.interval + self.table.times[position];
                let place = Place { word, slot: self.table.slots[position] };
                instances.push(Inst {
                    operation,
                    origin: context.origins.made_from(origin),
                    place,
                });
            }
        }
        instances.order_by_key(|it| it.place.word);
        instances
    }
}

/// The most values that the loop keeps live at once without overlap, counted as for a kernel.
pub fn plain_pressure(body: &Body, schedule: &Schedule) -> u32 {
    let times = schedule.places.values().map(|place| place.word).collect();
    Expansion::new(body, Table { interval: schedule.length, times, slots: Vec::new() }).pressure
}

/// The times at which one iteration's value occupies each renamed register.
fn lifetimes(body: &Body, table: &Table) -> BTreeMap<Register, Range<u32>> {
    let lifetime = |(&register, &first): (&Register, &usize)| {
        // The branch counts as reading until the kernel ends, since it is last in the IR's order.
        let branch_end = table.times[body.insts.len()] + body.machine.branch_delay + 1;
        let mut end = if register == body.counter.tested { branch_end } else { 0 };
        for (position, (inst, &time)) in body.insts.iter().zip(&table.times).enumerate() {
            if inst.operation.reads().any(|it| it == register) {
                end =
                    end.max(time + table.interval * u32::from(body.is_carried(position, register)));
            }
            if inst.operation.dest == Some(register) {
                end = end.max(time + body.latency(position));
            }
        }
        (register, table.times[first]..end)
    };
    body.renamed.iter().map(lifetime).into_map()
}

//! Turns loads and stores of temporaries into SSA values and phis.
//!
//! The unit is a *cell*: one scalar, vector or column of a variable. A cell that a run-time index
//! can reach stays in memory, until unrolling makes the index constant or `lower_indirect` takes it.

use base::machine::Scalar;
use base::trace::{Context, Origin, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::Sort;

use crate::path::{Path, remove_unused_derefs};
use crate::{Builder, Forwarding, Inst, Op, Shader, Src, Value, Var, follows_jump, phis_after};

pub const VARS_TO_SSA: Pass<Shader> = Pass::required(
    "vars_to_ssa",
    "Replaces loads and stores of local variables by SSA values, with phis where paths join.",
    run,
)
.without_restart();

type Cell = usize;
/// A list of cells, each with its value. `None` means that the cell is undefined.
type Assignments = Vec<(Cell, Option<Value>)>;

struct CellInfo {
    scalar: Scalar,
    width: u8,
    /// The origin of an access to the cell, which its phis are made from.
    origin: Origin,
}

#[derive(Default)]
struct Plan {
    cells: Vec<CellInfo>,
    /// The cell that each load or store accesses, indexed by position in the body.
    accesses: Vec<Option<Cell>>,
    /// For each loop, in order, the cells stored in it.
    stored_in_loop: Vec<Vec<Cell>>,
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if !shader.iter().any(|(_, inst)| matches!(inst.op, Op::DerefVar(_))) {
        return Ok(false);
    }
    let plan = plan(shader);
    if plan.cells.is_empty() {
        return Ok(remove_unused_derefs(shader));
    }
    let Some((body, builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    Promotion {
        builder,
        current: vec![None; plan.cells.len()],
        cells: &plan.cells,
        journal: Vec::new(),
        arms: Vec::new(),
        loops: Vec::new(),
        undefs: Vec::new(),
    }
    .run(&body, &plan);
    remove_unused_derefs(shader);
    Ok(true)
}

fn plan(shader: &Shader) -> Plan {
    let path_of = |inst: &Inst| match inst.op {
        Op::LoadDeref | Op::StoreDeref { .. } => Path::of(shader, inst.srcs[0].value),
        _ => None,
    };
    let mut in_memory = SecondaryMap::<Var, Vec<std::ops::Range<u32>>>::new();
    for path in shader.iter().filter_map(|(_, inst)| path_of(inst)) {
        if !path.dynamic.is_empty() && !in_memory[path.var].contains(&path.slots()) {
            in_memory[path.var].push(path.slots());
        }
    }
    let mut plan = Plan { accesses: Vec::with_capacity(shader.body.len()), ..Plan::default() };
    let mut numbers = FxHashMap::default();
    numbers.reserve(shader.variables.len());
    let mut open_loops: Vec<usize> = Vec::new();
    for (value, inst) in shader.iter() {
        let path = path_of(inst)
            .filter(|it| !in_memory[it.var].iter().any(|slots| slots.contains(&it.slot)));
        let cell = path.map(|path| {
            let data = &shader[inst.srcs.get(1).map_or(value, |stored| stored.value)];
            *numbers.entry((path.var, path.slot)).or_insert_with(|| {
                plan.cells.push(CellInfo {
                    scalar: data.scalar,
                    width: data.width,
                    origin: inst.origin,
                });
                plan.cells.len() - 1
            })
        });
        plan.accesses.push(cell);
        match (inst.op, cell, open_loops.last()) {
            (Op::StoreDeref { .. }, Some(cell), Some(&innermost)) => {
                plan.stored_in_loop[innermost].push(cell)
            }
            (Op::Loop, ..) => {
                open_loops.push(plan.stored_in_loop.len());
                plan.stored_in_loop.push(Vec::new());
            }
            (Op::EndLoop, _, Some(&ended)) => {
                open_loops.pop();
                let (earlier, rest) = plan.stored_in_loop.split_at_mut(ended);
                rest[0].order();
                rest[0].dedup();
                if let Some(&outer) = open_loops.last() {
                    earlier[outer].extend(&rest[0]);
                }
            }
            _ => {}
        }
    }
    plan
}

/// The state of an `if` that the sweep is inside.
struct Arms {
    journal_start: usize,
    /// Once the first arm is done, its edge. An arm that ends in a jump has none.
    first_edge: Option<Value>,
    first_changes: Assignments,
}

struct Promotion<'a> {
    builder: Builder<'a>,
    cells: &'a [CellInfo],
    current: Vec<Option<Value>>,
    /// Each assigned cell with the value that it had before, so that an arm's assignments can be
    /// undone.
    journal: Assignments,
    arms: Vec<Arms>,
    loops: Vec<&'a [Cell]>,
    /// The undefined values made so far. They go to the top of the function, where every edge can
    /// use them.
    undefs: Vec<Value>,
}

impl<'a> Promotion<'a> {
    fn run(mut self, body: &[Value], plan: &'a Plan) {
        let mut forwarding = Forwarding::default();
        let mut stored_in_loop = plan.stored_in_loop.iter();
        let mut next = 0;
        while let Some(&value) = body.get(next) {
            let position = next;
            next += 1;
            forwarding.apply(&mut self.builder.shader[value].srcs);
            let op = self.builder.shader[value].op;
            match (op, plan.accesses[position]) {
                (Op::LoadDeref, Some(cell)) => forwarding.set(value, self.read(cell).value),
                (Op::StoreDeref { mask }, Some(cell)) => self.store(value, cell, mask),
                _ if !op.is_control() => self.builder.body.push(value),
                _ => {
                    next = phis_after(self.builder.shader, body, position).end;
                    self.builder.body.extend(&body[position..next]);
                    if op == Op::Loop {
                        self.loops.extend(stored_in_loop.next().map(Vec::as_slice));
                    }
                    let taken = !follows_jump(self.builder.shader, body, position);
                    self.control(op, taken.then_some(value));
                }
            }
        }
        self.builder.body.splice(0..0, self.undefs);
        self.builder.finish();
    }

    /// Handles a control instruction. `edge` is that instruction, or `None` if a jump before it
    /// makes it unreachable.
    fn control(&mut self, op: Op, edge: Option<Value>) {
        match op {
            Op::If => {
                let journal_start = self.journal.len();
                self.arms.push(Arms { journal_start, first_edge: None, first_changes: Vec::new() });
            }
            Op::Else => {
                if let Some(mut arms) = self.arms.pop() {
                    (arms.first_edge, arms.first_changes) =
                        (edge, self.undo(arms.journal_start, edge));
                    self.arms.push(arms);
                }
            }
            Op::EndIf => {
                if let Some(arms) = self.arms.pop() {
                    let second_changes = self.undo(arms.journal_start, edge);
                    self.join([(arms.first_edge, arms.first_changes), (edge, second_changes)]);
                }
            }
            _ => {
                // Outside every loop, the only jump is a `Return`, which feeds no phis.
                let Some(&cells) = self.loops.last() else { return };
                for &cell in cells {
                    self.feed(edge, cell, self.current[cell]);
                    if matches!(op, Op::Loop | Op::EndLoop) {
                        self.add_phi(cell);
                    }
                }
                if op == Op::EndLoop {
                    self.loops.pop();
                }
            }
        }
    }

    /// Undoes an arm's assignments. If the arm's end is reachable, returns the final value of each
    /// cell that it assigned, sorted by cell.
    fn undo(&mut self, journal_start: usize, edge: Option<Value>) -> Assignments {
        let assigned = if edge.is_some() { &self.journal[journal_start..] } else { &[] };
        let mut changes: Vec<_> =
            assigned.iter().map(|&(cell, _)| (cell, self.current[cell])).collect();
        changes.order();
        changes.dedup();
        for (cell, previous) in self.journal.drain(journal_start..).rev() {
            self.current[cell] = previous;
        }
        changes
    }

    fn join(&mut self, arms: [(Option<Value>, Assignments); 2]) {
        let mut cells: Vec<Cell> =
            arms.iter().flat_map(|arm| &arm.1).map(|&(cell, _)| cell).collect();
        cells.order();
        cells.dedup();
        for cell in cells {
            for (edge, changes) in &arms {
                let changed = changes.binary_search_by_key(&cell, |&(cell, _)| cell);
                self.feed(
                    *edge,
                    cell,
                    changed.map_or(self.current[cell], |index| changes[index].1),
                );
            }
            self.add_phi(cell);
        }
    }

    fn feed(&mut self, edge: Option<Value>, cell: Cell, value: Option<Value>) {
        if let Some(edge) = edge {
            let src = self.or_undef(cell, value);
            self.builder.shader[edge].srcs.push(src);
        }
    }

    fn add_phi(&mut self, cell: Cell) {
        let CellInfo { scalar, width, origin } = self.cells[cell];
        self.builder.origin = origin;
        let phi = self.builder.emit(Op::Phi, &[], scalar, width);
        self.assign(cell, phi.value);
    }

    fn assign(&mut self, cell: Cell, value: Value) {
        self.journal.push((cell, self.current[cell].replace(value)));
    }

    fn read(&mut self, cell: Cell) -> Src {
        self.or_undef(cell, self.current[cell])
    }

    fn or_undef(&mut self, cell: Cell, value: Option<Value>) -> Src {
        let CellInfo { scalar, width, origin } = self.cells[cell];
        let shader = &*self.builder.shader;
        let fits = |undef: &Value| (shader[*undef].scalar, shader[*undef].width) == (scalar, width);
        if let Some(value) = value.or_else(|| self.undefs.iter().copied().find(fits)) {
            return shader.whole(value);
        }
        self.builder.origin = origin;
        let undef = self.builder.undef(scalar, width);
        self.undefs.extend(self.builder.body.pop());
        undef
    }

    fn store(&mut self, store: Value, cell: Cell, mask: u8) {
        let mut stored = self.builder.shader[store].srcs[1];
        if mask.count_ones() < stored.width().into() {
            let old = self.read(cell);
            let lanes: SmallVec<[Src; 4]> = (0..stored.width())
                .map(|lane| if mask >> lane & 1 != 0 { stored.lane(lane) } else { old.lane(lane) })
                .collect();
            self.builder.origin = self.builder.shader[store].origin;
            let merged = self.builder.vector(&lanes);
            stored = self.builder.materialize(merged);
        }
        self.assign(cell, stored.value);
    }
}

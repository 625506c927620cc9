//! Removes branches and loops that decide nothing, and brings the rest to one form: a jump ends
//! the first arm of an `if` whose second arm is empty, and an empty arm is the second.

use std::ops::Range;

use base::trace::{Context, Pass, PassResult};
use smallvec::SmallVec;

use crate::{
    AluOp, Builder, Forwarding, Op, Shader, Src, Structure, Value, follows_jump, phis_after,
};

pub const DEAD_CONTROL_FLOW: Pass<Shader> = Pass::optional(
    "dead_control_flow",
    "Removes branches with constant conditions, unreachable code, and ifs and loops that do nothing.",
    run,
);

/// A piece of work that remains. Tasks are kept on a stack, so deep nesting needs no recursion.
/// Positions are in the old body.
enum Task {
    Copy(Range<usize>),
    /// Emits the instruction that closes a region which is kept.
    Close(Value),
    /// Replaces the phis after `join` by `srcs`, the sources of the only edge that still leads
    /// there.
    Bind {
        join: usize,
        srcs: SmallVec<[Src; 3]>,
    },
}

struct Arm {
    contents: Range<usize>,
    edge: Value,
    jumps: bool,
}

struct Simplifier<'a> {
    builder: Builder<'a>,
    body: &'a [Value],
    structure: Structure,
    /// For each position, the number of earlier instructions that have a side effect. A loop
    /// without any can be removed.
    effects_before: Vec<u32>,
    tasks: Vec<Task>,
    forwarding: Forwarding,
    unreachable: bool,
    changed: bool,
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if !shader.iter().any(|(_, inst)| inst.op.is_control()) {
        return Ok(false);
    }
    let structure = Structure::new(shader, &shader.body);
    let mut effects_before = vec![0];
    for (position, (_, inst)) in shader.iter().enumerate() {
        effects_before
            .push(effects_before[position] + u32::from(inst.width == 0 && !inst.op.is_control()));
    }
    let Some((body, builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut simplifier = Simplifier {
        builder,
        body: &body,
        structure,
        effects_before,
        tasks: vec![Task::Copy(0..body.len())],
        forwarding: Forwarding::default(),
        unreachable: false,
        changed: false,
    };
    while let Some(task) = simplifier.tasks.pop() {
        simplifier.perform(task);
    }
    let changed = simplifier.changed || simplifier.builder.body.len() != body.len();
    simplifier.builder.finish();
    Ok(changed)
}

impl Simplifier<'_> {
    fn perform(&mut self, task: Task) {
        match task {
            Task::Close(closer) => self.close(closer),
            _ if self.unreachable => {}
            Task::Copy(range) => self.copy(range),
            Task::Bind { join, srcs } => {
                for (&phi, src) in self.body[join + 1..].iter().zip(srcs) {
                    self.forwarding.set(phi, self.forwarding.resolve(src.value));
                }
            }
        }
    }

    fn close(&mut self, closer: Value) {
        let shader = &mut *self.builder.shader;
        if std::mem::take(&mut self.unreachable) {
            let ends_loop = shader[closer].op == Op::EndLoop;
            let final_continue =
                self.builder.body.pop_if(|last| ends_loop && shader[*last].op == Op::Continue);
            shader[closer].srcs = match final_continue {
                Some(jump) => shader[jump].srcs.clone(),
                None => SmallVec::new(),
            };
        }
        self.forwarding.apply(&mut shader[closer].srcs);
        self.builder.body.push(closer);
    }

    fn copy(&mut self, range: Range<usize>) {
        for position in range.clone() {
            let value = self.body[position];
            self.forwarding.apply(&mut self.builder.shader[value].srcs);
            match self.builder.shader[value].op {
                Op::If => return self.simplify_if(position, range.end),
                Op::Loop => return self.simplify_loop(position, range.end),
                op => self.unreachable = op.is_jump(),
            }
            self.builder.body.push(value);
        }
    }

    fn simplify_loop(&mut self, start: usize, limit: usize) {
        let end = self.structure.partner(start);
        self.tasks.push(Task::Copy(end + 1..limit));
        let shader = &*self.builder.shader;
        let is_exit = |at: usize| {
            shader[self.body[at]].op == Op::Break && self.structure.partner(at) == start
        };
        let useless = self.effects_before[start] == self.effects_before[end]
            && phis_after(shader, self.body, end).is_empty()
            && (start..end).any(is_exit);
        if !useless {
            self.builder.body.push(self.body[start]);
            self.tasks.extend([Task::Close(self.body[end]), Task::Copy(start + 1..end)]);
        }
    }

    fn simplify_if(&mut self, start: usize, limit: usize) {
        let middle = self.structure.partner(start);
        let join = self.structure.partner(middle);
        let shader = &*self.builder.shader;
        let arm = |contents: Range<usize>| Arm {
            edge: self.body[contents.end],
            jumps: follows_jump(shader, self.body, contents.end),
            contents,
        };
        let (first, second) = (arm(start + 1..middle), arm(middle + 1..join));
        let phis = phis_after(shader, self.body, join);
        let condition = shader[self.body[start]].srcs[0];
        let is_empty = first.contents.is_empty() && second.contents.is_empty() && phis.is_empty();
        self.tasks.push(Task::Copy(phis.end..limit));
        if let Some(bits) = shader.constant(condition).or(is_empty.then_some(0)) {
            return self.splice(if bits != 0 { first } else { second }, join);
        }
        let (first, second) = self.order_arms(self.body[start], condition, first, second);
        let end = Task::Close(second.edge);
        if first.jumps {
            self.changed |= !second.contents.is_empty();
            self.splice(second, join);
            self.tasks.push(end);
        } else {
            self.tasks.extend([Task::Copy(phis), end, Task::Copy(second.contents)]);
        }
        self.tasks.extend([Task::Close(first.edge), Task::Copy(first.contents)]);
    }

    /// Moves an arm out of its `if`.
    fn splice(&mut self, arm: Arm, join: usize) {
        let srcs = std::mem::take(&mut self.builder.shader[arm.edge].srcs);
        self.tasks.extend([Task::Bind { join, srcs }, Task::Copy(arm.contents)]);
    }

    /// Emits the `If`, with its condition inverted if the arms should change places.
    fn order_arms(
        &mut self,
        opener: Value,
        condition: Src,
        mut first: Arm,
        mut second: Arm,
    ) -> (Arm, Arm) {
        let producer = &self.builder.shader[condition.value];
        let negated = (producer.op == Op::Alu(AluOp::Inot)).then(|| producer.srcs[0]);
        let swap = match (first.jumps, second.jumps) {
            (true, _) => false,
            (false, true) => true,
            _ => !second.contents.is_empty() && (first.contents.is_empty() || negated.is_some()),
        };
        if swap {
            self.builder.origin = self.builder.shader[opener].origin;
            let inverse = negated.unwrap_or_else(|| self.builder.alu(AluOp::Inot, &[condition]));
            self.builder.shader[opener].srcs[0] = self.builder.materialize(inverse);
            // `Else` and `EndIf` keep their order, so their phi sources are swapped along with the
            // arms.
            let shader = &mut *self.builder.shader;
            let first_srcs = std::mem::take(&mut shader[first.edge].srcs);
            shader[first.edge].srcs = std::mem::replace(&mut shader[second.edge].srcs, first_srcs);
            std::mem::swap(&mut first.contents, &mut second.contents);
            std::mem::swap(&mut first.jumps, &mut second.jumps);
            self.changed = true;
        }
        self.builder.body.push(opener);
        (first, second)
    }
}

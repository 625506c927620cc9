//! Unrolls a loop by the factor that a pragma or the settings ask for.
//!
//! A counted loop becomes two. The first holds the copies of the body, and tests once that all of
//! them will run. The original loop follows it, and runs the iterations that remain. In any other
//! loop, each copy keeps its tests.

mod counter;

use base::trace::{Context, Pass, PassResult};
use smallvec::SmallVec;
use view::counted;
use view::transformation::Transformation;

use self::counter::{Counter, invariant_sources};
use super::unroll::cost;
use crate::loops::{Loop, loops};
use crate::rewrite::check_size;
use crate::{AluOp, Builder, Forwarding, Op, Shader, Src, Value, follows_jump};

pub const PARTIAL_UNROLL: Pass<Shader> = Pass::optional(
    "partial_unroll",
    "Repeats a loop's body as often as a pragma or an option asks, with a loop for the remainder.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut changed = false;
    // Unrolling moves what follows, so the loops are found again each time.
    let mut all = loops(shader);
    let starts: Vec<Value> = all.iter().map(|it| shader.body[it.start]).collect();
    for start in starts {
        let found = all.iter().find(|it| shader.body[it.start] == start).expect("a loop stays");
        match factor(shader, context, found) {
            Ok(factor) => {
                unroll(shader, context, found, factor)?;
                (all, changed) = (loops(shader), true);
            }
            Err(why) => context.observer.report_transformation(|| {
                Transformation::new(shader[start].origin.id(), "not unrolled").step(why)
            }),
        }
    }
    Ok(changed)
}

/// The error says why the loop stays as it is.
fn factor(shader: &Shader, context: &Context, found: &Loop) -> Result<u32, &'static str> {
    let inside = &shader.body[found.start + 1..found.end];
    let has_pragma = shader.unroll_factors.contains_key(&shader.body[found.start]);
    match found.unroll_factor(shader, &context.settings) {
        None => {
            Err("It is too long to write out, or its count is not known. No factor was asked for.")
        }
        Some(1) => Err("The factor is 1, which keeps the loop as it is."),
        _ if follows_jump(shader, &shader.body, found.end) => Err("It never reaches its end."),
        _ if !has_pragma && inside.iter().any(|&it| shader[it].op == Op::Loop) => {
            Err("It holds another loop. Only a pragma unrolls such a loop.")
        }
        Some(factor) => Ok(factor),
    }
}

fn unroll(shader: &mut Shader, context: &mut Context, found: &Loop, factor: u32) -> PassResult {
    let counter = Counter::of(shader, found);
    let limit = counter.ok().and_then(|it| invariant_sources(shader, found, it.limit()));
    let Some((body, builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let origin = builder.shader[body[found.start]].origin;
    let report = Transformation::new(origin.id(), format!("unrolled by {factor}"));
    let mut unroller =
        Unroller { builder, body: &body, found, factor, copies: Forwarding::default() };
    unroller.builder.origin = origin;
    unroller.builder.body.extend(&body[..found.start]);
    let report = match counter {
        Ok(counter) => {
            unroller.with_remainder(counter, &limit.expect("a limit is fixed"), report)?
        }
        Err(why) => unroller.keeping_tests(why, report)?,
    };
    unroller.builder.body.extend(&body[found.end..]);
    unroller.builder.finish();
    context.observer.report_transformation(|| report);
    Ok(true)
}

/// It emits everything that goes before the original `EndLoop`.
struct Unroller<'a> {
    builder: Builder<'a>,
    body: &'a [Value],
    found: &'a Loop,
    factor: u32,
    copies: Forwarding,
}

type Sources = SmallVec<[Src; 3]>;
type Reported = Result<Transformation, base::source::Failure>;

impl Unroller<'_> {
    fn keeping_tests(&mut self, why: &str, report: Transformation) -> Reported {
        let (Loop { start, end, phis, .. }, body) = (self.found, self.body);
        let mut report = report.step(format!(
            "No test can be left out, because {why}. So every copy keeps its tests, and no \
             remainder loop is needed."
        ));
        self.builder.body.extend(&body[*start..phis.end]);
        let mut values = self.wholes(&body[phis.clone()]);
        for copy in 1..=self.factor {
            report = report.step(format!("Copy {copy} follows, with its own test."));
            report = self.copy_body(copy, &mut values, 0..0, report)?;
        }
        self.builder.shader[body[*end]].srcs = values;
        self.builder.shader.unroll_factors.insert(body[*start], 1);
        Ok(report.step("The loop jumps back less often, but it tests as often as before."))
    }

    fn with_remainder(
        &mut self,
        counter: Counter,
        limit: &[Value],
        report: Transformation,
    ) -> Reported {
        let (Loop { start, end, phis, jumps }, body, factor) = (self.found, self.body, self.factor);
        let initial = self.builder.shader[body[*start]].srcs.clone();
        let emitted = self.builder.body.len();
        self.builder.duplicate_all(limit, &mut self.copies);
        let first = self.tested(counter, &initial);
        let limit = self.copies.resolve(counter.limit());
        let ahead = counter.limit_ahead(&mut self.builder, factor, limit, first);
        let report = report.step(format!(
            "The loop has a counter with a step of {}, and a fixed limit. So one test can tell that \
             {factor} more iterations will run. The limit for that test is computed before the loop.",
            counter.step
        ));
        let mut report = self.part("Before", emitted, report);

        let unrolled = self.builder.effect(Op::Loop, &initial);
        self.builder.shader.unroll_factors.insert(unrolled, 1);
        let mut values = self.new_phis(&initial);
        let emitted = self.builder.body.len();
        let tested = self.tested(counter, &values);
        let goes_on = counter.is_short(&mut self.builder, tested, ahead);
        let ends = self.builder.alu(AluOp::Inot, &[goes_on]);
        self.builder.effect(Op::If, &[ends]);
        self.builder.effect(Op::Break, &values);
        self.builder.effect(Op::Else, &[]);
        self.builder.effect(Op::EndIf, &[]);
        report =
            report.step(format!("The new loop ends when fewer than {factor} iterations are left."));
        report = self.part("Test", emitted, report);
        let test =
            jumps[0].guard.expect("a counted loop's break has a guard")..jumps[0].position + 3;
        for copy in 1..=factor {
            let offset = i64::from(copy - 1) * i64::from(counter.step);
            report = report.step(format!(
                "Copy {copy} runs with the counter {offset:+}. It needs no test and no branch."
            ));
            report = self.copy_body(copy, &mut values, test.clone(), report)?;
        }
        self.builder.effect(Op::EndLoop, &values);

        let mut remaining = self.new_phis(&initial);
        // A known start lets the remainder be written out, or vanish.
        if let Some(known) = counter.after_groups(self.builder.shader, initial[counter.phi], factor)
        {
            remaining[counter.phi] = self.builder.int(known);
        }
        self.builder.shader[body[*start]].srcs = remaining;
        let emitted = self.builder.body.len() + phis.len();
        self.builder.body.extend(&body[*start..*end]);
        report = report.step(format!(
            "The original loop follows as the remainder loop. It runs the {} or fewer that are left.",
            counted(factor - 1, "iteration")
        ));
        Ok(self.part("Remainder", emitted, report))
    }

    /// Emits one iteration on `values`, without the positions `skipped`, and updates `values`.
    fn copy_body(
        &mut self,
        number: u32,
        values: &mut Sources,
        skipped: std::ops::Range<usize>,
        report: Transformation,
    ) -> Reported {
        let (Loop { end, phis, .. }, body) = (self.found, self.body);
        let emitted = self.builder.body.len();
        for (&phi, value) in body[phis.clone()].iter().zip(&*values) {
            self.copies.set(phi, value.value);
        }
        let kept = (phis.end..*end).filter(|position| !skipped.contains(position));
        let kept = Vec::from_iter(kept.map(|position| body[position]));
        self.builder.duplicate_all(&kept, &mut self.copies);
        values.clone_from(&self.builder.shader[body[*end]].srcs);
        self.copies.apply(values);
        check_size(&self.builder)?;
        let mut report = self.part(&format!("Copy {number}"), emitted, report);
        // The comparison of a test that is left out is dead, so it is not shown.
        if !skipped.is_empty() {
            let shader = &*self.builder.shader;
            let comparison =
                shader[self.copies.resolve(shader[body[skipped.start]].srcs[0].value)].origin.id();
            report
                .parts
                .last_mut()
                .expect("it was just added")
                .items
                .retain(|it| it.origin != comparison);
        }
        Ok(report)
    }

    fn wholes(&self, values: &[Value]) -> Sources {
        values.iter().map(|&value| self.builder.shader.whole(value)).collect()
    }

    fn new_phis(&mut self, like: &[Src]) -> Sources {
        let builder = &mut self.builder;
        let phi = |&src: &Src| builder.emit(Op::Phi, &[], builder.shader.scalar(src), src.width());
        like.iter().map(phi).collect()
    }

    /// Emits the value that the loop tests when its phis have these values.
    fn tested(&mut self, counter: Counter, values: &[Src]) -> Src {
        if counter.offset == 0 {
            return values[counter.phi];
        }
        let offset = self.builder.int(counter.offset);
        self.builder.alu(AluOp::Iadd, &[values[counter.phi], offset])
    }

    /// Adds to the report the operations that were emitted from this position on, and are read.
    fn part(&self, title: &str, from: usize, report: Transformation) -> Transformation {
        let insts = self.builder.body[from..].iter().map(|&value| &self.builder.shader[value]);
        let operations = insts.filter(|inst| cost(inst) > 0 && inst.op != Op::If);
        report.part(title, operations.map(|inst| (inst.short_name().to_owned(), inst.origin.id())))
    }
}

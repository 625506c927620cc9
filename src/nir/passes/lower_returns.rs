//! Removes `return`, so that a function's body can stand in for a call.

use base::machine::Scalar;
use base::trace::{Context, Origins, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use crate::{Builder, Mode, Op, Shader, Structure, Value, Var, Variable};

pub const LOWER_RETURNS: Pass<Shader> = Pass::required(
    "lower_returns",
    "Turns early returns into branches around the rest of their function.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut changed = false;
    shader.map_bodies(|shader, mut body| {
        changed |= lower(shader, &mut context.origins, &mut body);
        body
    });
    Ok(changed)
}

/// An arm, a loop body or the function itself.
#[derive(Default)]
struct Region {
    may_return: bool,
    /// If this is a second arm, how the first one returns.
    first_arm: Option<ArmReturns>,
    /// The `EndIf`s that are postponed until the region ends, so that its remaining code falls
    /// inside them.
    postponed: Vec<Value>,
}

#[derive(Clone, Copy)]
struct ArmReturns {
    /// The arm returns on every path, so the code after the `if` can move into the other arm.
    always: bool,
    /// The arm returns on at least one path.
    sometimes: bool,
}

struct Lowering<'a> {
    builder: Builder<'a>,
    flag: Var,
    region: Region,
    outer: Vec<Region>,
    loops: u32,
}

fn lower(shader: &mut Shader, origins: &mut Origins, body: &mut Vec<Value>) -> bool {
    let ends_in_return = body.pop_if(|last| shader[*last].op == Op::Return).is_some();
    let Some(&first_return) = body.iter().find(|&&value| shader[value].op == Op::Return) else {
        return ends_in_return;
    };
    phis_to_variables(shader, origins, body);
    let boolean = shader.types.vector(Scalar::Bool, 1);
    let flag = shader.variables.push(Variable::new("returned", boolean, Mode::Temporary));
    let origin = shader[first_return].origin;
    let builder = Builder::new(shader, origins, origin);
    let mut lowering =
        Lowering { builder, flag, region: Region::default(), outer: Vec::new(), loops: 0 };
    lowering.set_flag(false);
    let mut just_returned = false;
    for &value in body.iter() {
        lowering.visit(value, just_returned);
        just_returned = lowering.builder.shader[value].op == Op::Return;
    }
    lowering.close_region();
    *body = lowering.builder.body;
    true
}

/// Replaces each phi by a variable, since removing a `return` adds edges and moves joins. Only NIR
/// that was read from text has phis this early.
fn phis_to_variables(shader: &mut Shader, origins: &mut Origins, body: &mut Vec<Value>) {
    let mut variables = SecondaryMap::<Value, Option<Var>>::new();
    for &value in body.iter() {
        if shader[value].op == Op::Phi {
            let (scalar, width) = (shader[value].scalar, shader[value].width);
            let ty = shader.types.vector(scalar, width);
            variables[value] =
                Some(shader.variables.push(Variable::new("phi", ty, Mode::Temporary)));
        }
    }
    if variables.is_empty() {
        return;
    }
    let (structure, origin) = (Structure::new(shader, body), shader[body[0]].origin);
    let mut builder = Builder::new(shader, origins, origin);
    for (position, &value) in body.iter().enumerate() {
        builder.origin = builder.shader[value].origin;
        if let Some(var) = variables[value] {
            let deref = builder.deref_var(var);
            builder.shader[value].op = Op::LoadDeref;
            builder.shader[value].srcs.push(deref);
        } else if let Some(target) = structure.edge_target(builder.shader[value].op, position) {
            let srcs = std::mem::take(&mut builder.shader[value].srcs);
            for (src, &phi) in srcs.into_iter().zip(&body[target + 1..]) {
                let deref = builder.deref_var(variables[phi].expect("an edge feeds only phis"));
                builder.store(deref, src);
            }
        }
        builder.body.push(value);
    }
    *body = builder.body;
}

impl Lowering<'_> {
    fn visit(&mut self, value: Value, just_returned: bool) {
        match self.builder.shader[value].op {
            Op::Return => {
                self.builder.origin = self.builder.shader[value].origin;
                self.set_flag(true);
                if self.loops > 0 {
                    self.builder.effect(Op::Break, &[]);
                }
                self.region.may_return = true;
            }
            op @ (Op::If | Op::Loop) => {
                self.loops += u32::from(op == Op::Loop);
                self.outer.push(std::mem::take(&mut self.region));
                self.builder.body.push(value);
            }
            Op::Else => {
                let first = self.close_region();
                let always = just_returned && self.loops == 0;
                self.region.first_arm = Some(ArmReturns { always, sometimes: first.may_return });
                self.builder.body.push(value);
            }
            Op::EndIf => {
                let second = self.leave_region();
                let first = second.first_arm.expect("every `If` has an `Else`");
                self.region.may_return |= first.sometimes;
                if first.always {
                    self.region.postponed.push(value);
                } else {
                    self.builder.body.push(value);
                }
                if self.loops == 0 && (second.may_return || (first.sometimes && !first.always)) {
                    self.skip_rest_if_returned();
                }
            }
            Op::EndLoop => {
                self.loops -= 1;
                let body = self.leave_region();
                self.builder.body.push(value);
                if body.may_return {
                    self.skip_rest_if_returned();
                }
            }
            _ => self.builder.body.push(value),
        }
    }

    fn close_region(&mut self) -> Region {
        let mut region = std::mem::take(&mut self.region);
        self.builder.body.extend(region.postponed.drain(..).rev());
        region
    }

    fn leave_region(&mut self) -> Region {
        let inner = self.close_region();
        self.region = self.outer.pop().expect("regions are well nested");
        self.region.may_return |= inner.may_return;
        inner
    }

    fn set_flag(&mut self, returned: bool) {
        let (flag, returned) = (self.builder.deref_var(self.flag), self.builder.boolean(returned));
        self.builder.store(flag, returned);
    }

    fn skip_rest_if_returned(&mut self) {
        let flag = self.builder.deref_var(self.flag);
        let returned = self.builder.load(flag);
        self.builder.effect(Op::If, &[returned]);
        if self.loops > 0 {
            self.builder.effect(Op::Break, &[]);
        }
        self.builder.effect(Op::Else, &[]);
        self.builder.effect(Op::EndIf, &[]);
        if self.loops == 0 {
            self.region.postponed.extend(self.builder.body.pop());
        }
    }
}

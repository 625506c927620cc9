//! Replaces phis by registers.
//!
//! Each edge stores its sources, and a load takes the place of the phi. A load is a copy, so the
//! order of the stores does not matter. A phi that feeds another shares its register if neither is
//! live where the other is defined, and the store between them goes.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use crate::{Builder, Op, Shader, Src, Structure, Value};

pub const FROM_SSA: Pass<Shader> = Pass::required(
    "from_ssa",
    "Replaces phis by registers, which each path writes before the paths join.",
    run,
);

/// The limit on the phis in a web, which is a set of phis that share a register. Two webs are
/// compared phi by phi, so merging large ones would be slow.
const MAX_WEB: usize = 64;

/// Where a phi is live, as positions in the body.
#[derive(Clone, Copy, Default)]
struct Lifetime {
    /// The position of the control instruction that the phi follows.
    join: usize,
    last_use: usize,
}

impl Lifetime {
    fn overlaps(self, other: Lifetime) -> bool {
        let covers = |a: Lifetime, b: Lifetime| {
            a.join <= b.join && (a.join == b.join || b.join < a.last_use)
        };
        covers(self, other) || covers(other, self)
    }
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if !shader.iter().any(|(_, inst)| inst.op == Op::Phi) {
        return Ok(false);
    }
    let structure = Structure::new(shader, &shader.body);
    let webs = webs(shader, &structure);
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut register_of = SecondaryMap::<Value, Option<Src>>::new();
    for web in webs.iter().filter(|web| !web.is_empty()) {
        let first = &builder.shader[web[0]];
        let (lanes, scalar) = (first.width, first.scalar);
        builder.origin = first.origin;
        let register = builder.emit(Op::DeclReg { lanes, elements: 0 }, &[], scalar, 1);
        web.iter().for_each(|&phi| register_of[phi] = Some(register));
    }
    for (position, &value) in body.iter().enumerate() {
        let inst = &mut builder.shader[value];
        if let Some(register) = register_of[value] {
            inst.op = Op::LoadReg { base: 0 };
            inst.srcs.push(register);
        } else if let Some(target) = structure.edge_target(inst.op, position) {
            for (src, &phi) in std::mem::take(&mut inst.srcs).into_iter().zip(&body[target + 1..]) {
                let needless = builder.shader[src.value].op == Op::Undef
                    || register_of[src.value] == register_of[phi];
                if !needless && let Some(register) = register_of[phi] {
                    builder.origin = builder
                        .origins
                        .merge(builder.shader[src.value].origin, builder.shader[phi].origin);
                    builder.effect(
                        Op::StoreReg { base: 0, mask: (1 << src.width()) - 1 },
                        &[src, register],
                    );
                }
            }
        }
        builder.body.push(value);
    }
    builder.finish();
    super::dead_code::run(shader, context)?;
    Ok(true)
}

fn lifetimes(shader: &Shader, structure: &Structure) -> SecondaryMap<Value, Lifetime> {
    let mut lifetimes = SecondaryMap::<Value, Lifetime>::new();
    let (mut last_control, mut open_loops) = (0, Vec::new());
    for (position, (value, inst)) in shader.iter().enumerate() {
        for src in inst.srcs.iter().filter(|src| shader[src.value].op == Op::Phi) {
            let lifetime = &mut lifetimes[src.value];
            // A use in a loop that does not hold the phi keeps it live throughout that loop.
            let outermost =
                open_loops.get(open_loops.partition_point(|&start| start <= lifetime.join));
            let until = outermost.map_or(position, |&start| structure.partner(start));
            lifetime.last_use = lifetime.last_use.max(until);
        }
        match inst.op {
            Op::Phi => lifetimes[value].join = last_control,
            Op::Loop => open_loops.push(position),
            Op::EndLoop => drop(open_loops.pop()),
            _ => {}
        }
        if inst.op.is_control() {
            last_control = position;
        }
    }
    lifetimes
}

/// Groups the phis into webs. A web that was merged into another is left empty.
fn webs(shader: &Shader, structure: &Structure) -> Vec<Vec<Value>> {
    let lifetimes = lifetimes(shader, structure);
    let mut web_of = SecondaryMap::<Value, usize>::new();
    let mut webs = Vec::new();
    for (phi, _) in shader.iter().filter(|(_, inst)| inst.op == Op::Phi) {
        web_of[phi] = webs.len();
        webs.push(vec![phi]);
    }
    for (target, edge) in structure.edges(shader, &shader.body) {
        let pairs = shader[shader.body[edge]].srcs.iter().zip(&shader.body[target + 1..]);
        for (src, &phi) in pairs.filter(|(src, _)| shader[src.value].op == Op::Phi) {
            let (into, from) = (web_of[src.value], web_of[phi]);
            let interferes =
                |a: &Value| webs[from].iter().any(|&b| lifetimes[*a].overlaps(lifetimes[b]));
            if webs[into].len() + webs[from].len() <= MAX_WEB && !webs[into].iter().any(interferes)
            {
                let moved = std::mem::take(&mut webs[from]);
                moved.iter().for_each(|&member| web_of[member] = into);
                webs[into].extend(moved);
            }
        }
    }
    webs
}

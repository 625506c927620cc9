//! The invariants of NIR:
//!
//! - `If`, `Else`, `EndIf`, `Loop` and `EndLoop` nest properly; `Break` and `Continue` are in a loop.
//! - A jump is the last instruction of its arm or body.
//! - An instruction stands once, and its value is used only later in the same arm or body, or in
//!   one nested there. Values leave a region through phis.
//! - Phis follow `EndIf`, `Loop` or `EndLoop`, and each edge has a source of the right width for each.
//! - Only ALU instructions swizzle, and their sources are as many and as wide as the operation asks.
//! - Loads and stores through derefs are as wide as the type referred to.
//!
//! Scalar types are not checked: operations read bits.

use base::trace::InvalidIr;
use cranelift_entity::EntityRef;

use super::structure::{Structure, follows_jump, phis_after};
use super::{Inst, Op, Shader, Value};

/// An instruction that breaks an invariant.
pub struct InvalidInst {
    pub value: Value,
    /// The rest of a sentence that starts with the instruction, such as "follows a jump".
    pub problem: &'static str,
}

impl InvalidInst {
    pub fn new(value: Value, problem: &'static str) -> Self {
        Self { value, problem }
    }
}

pub fn validate(shader: &Shader) -> Result<(), InvalidIr> {
    check(shader).map_err(|InvalidInst { value, problem }| {
        InvalidIr::new(format_args!("{value} ({:?})", shader[value].op), problem)
    })
}

pub fn check(shader: &Shader) -> Result<(), InvalidInst> {
    let functions = shader.functions.values().map(|function| &function.body);
    functions.chain([&shader.body]).try_for_each(|body| {
        if check_regions(shader, body)? > 1 {
            check_edges(shader, body)?;
        }
        body.iter().try_for_each(|&value| {
            check_operands(shader, &shader[value])
                .map_err(|problem| InvalidInst::new(value, problem))
        })
    })
}

/// Returns the number of regions, which are the body itself, the arms and the loops.
fn check_regions(shader: &Shader, body: &[Value]) -> Result<usize, InvalidInst> {
    // A value that is not yet defined is in region 0, which is never open.
    let mut region_of = vec![0u32; shader.insts.len()];
    let mut is_open = vec![false, true];
    let mut open: Vec<(Op, u32)> = Vec::new();
    let mut loops = 0;
    for (position, &value) in body.iter().enumerate() {
        let inst = &shader[value];
        let fail = |problem| Err(InvalidInst::new(value, problem));
        if !inst.srcs.iter().all(|src| {
            region_of.get(src.value.index()).is_some_and(|&region| is_open[region as usize])
        }) {
            return fail("reads a value that is not defined there");
        }
        let opener = match inst.op {
            Op::Else => Some(Op::If),
            Op::EndIf => Some(Op::Else),
            Op::EndLoop => Some(Op::Loop),
            _ => None,
        };
        match opener {
            Some(opener) => match open.pop() {
                Some((op, region)) if op == opener => is_open[region as usize] = false,
                _ => return fail("closes nothing"),
            },
            None if follows_jump(shader, body, position) => return fail("follows a jump"),
            None => {}
        }
        let previous = || position.checked_sub(1).map(|before| shader[body[before]].op);
        match inst.op {
            Op::Loop => loops += 1,
            Op::EndLoop => loops -= 1,
            Op::Break | Op::Continue if loops == 0 => return fail("is outside any loop"),
            Op::Phi
                if !matches!(previous(), Some(Op::Phi | Op::EndIf | Op::Loop | Op::EndLoop)) =>
            {
                return fail("is not at a join");
            }
            _ => {}
        }
        if inst.op.opens_region() {
            open.push((inst.op, is_open.len() as u32));
            is_open.push(true);
        }
        let region = open.last().map_or(1, |&(_, region)| region);
        if std::mem::replace(&mut region_of[value.index()], region) != 0 {
            return fail("stands twice");
        }
    }
    match body.last() {
        Some(&last) if !open.is_empty() => {
            Err(InvalidInst::new(last, "ends a region that is never closed"))
        }
        _ => Ok(is_open.len() - 1),
    }
}

fn check_edges(shader: &Shader, body: &[Value]) -> Result<(), InvalidInst> {
    let structure = Structure::new(shader, body);
    for (position, &value) in body.iter().enumerate() {
        let Some(target) = structure.edge_target(shader[value].op, position) else { continue };
        let taken = !follows_jump(shader, body, position);
        let phis = if taken { &body[phis_after(shader, body, target)] } else { &[] };
        let widths = shader[value].srcs.iter().map(|src| src.width());
        if !widths.eq(phis.iter().map(|&phi| shader[phi].width)) {
            return Err(InvalidInst::new(value, "has sources that do not match its phis"));
        }
    }
    Ok(())
}

fn check_operands(shader: &Shader, inst: &Inst) -> Result<(), &'static str> {
    let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
    for &src in &inst.srcs {
        let width = shader[src.value].width;
        require(src.swizzle.highest_lane() < width, "reads a missing lane")?;
        require(inst.alu_op().is_some() || shader.is_whole(src), "swizzles a source")?;
    }
    let width_of = |index: usize| inst.srcs.get(index).map(|src| src.width());
    let pointee_width = || {
        let ty = shader.pointee(inst.srcs.first()?.value)?;
        Some(shader.types.shape(ty)?.1)
    };
    match inst.op {
        Op::Alu(op) => {
            let lanes = op.input_width().unwrap_or(inst.width);
            require(inst.srcs.len() == op.sources(), "has the wrong number of sources")?;
            require(
                inst.srcs.iter().all(|src| src.width() == lanes),
                "has a source of the wrong width",
            )?;
            require(op.output_width().unwrap_or(lanes) == inst.width, "has the wrong width")
        }
        Op::If | Op::TerminateIf => require(width_of(0) == Some(1), "needs one scalar condition"),
        Op::LoadDeref => require(pointee_width() == Some(inst.width), "loads the wrong width"),
        Op::StoreDeref { .. } => require(pointee_width() == width_of(1), "stores the wrong width"),
        Op::DerefArray(_) => require(width_of(1) == Some(1), "needs one scalar index"),
        Op::StoreOutput { io, mask } | Op::StorePerVertexOutput { io, mask } => {
            let width = width_of(0).unwrap_or(0);
            require(mask >> width == 0 && io.component + width <= 4, "writes a missing lane")
        }
        Op::Tex(tex) => {
            require(tex.roles().count() == inst.srcs.len(), "lacks a source for a role")
        }
        Op::Call(function) => {
            let parameters = shader.functions.get(function).map(|function| function.parameters);
            require(parameters == Some(inst.srcs.len() as u32), "has the wrong number of arguments")
        }
        _ => Ok(()),
    }
}

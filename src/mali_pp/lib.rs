//! The back end for the Mali-400's pixel processor, which runs fragment shaders.

mod budget;
mod chart;
mod code;
mod encode;
mod faults;
mod foreign;
mod glossary;
mod idioms;
mod ir;
mod isa;
mod limits;
mod log;
mod lower;
mod passes;
mod regalloc;
mod schedule;
mod sim;
#[cfg(test)]
mod tests;

use backend::log::LogFormat;
use backend::{Backend, Code, Foreign, OriginOf, Violation};
use base::machine::NumberModel;
use base::source::{Failure, Stage};
use base::trace::{Context, PassInfo, PlantedFault, Runner, Step, pass_infos};
use nir::{AluOp, AluOpSet, Shader, VaryingPacking};
use view::Listing;

use self::code::PixelCode;
use self::ir::Program;
use self::limits::Limit;
use self::regalloc::{ALLOCATE_HOMES, ASSIGN_REGISTERS, allocate_homes};
use self::schedule::SCHEDULE;

pub struct PixelProcessor;

const NIR_PASSES: &[Step<Shader>] = &[
    Step::Once(nir::passes::LOWER_SAMPLER_STATE),
    Step::Once(nir::passes::varyings::LOWER_NOPERSPECTIVE),
    Step::Once(nir::passes::INT_TO_FLOAT),
    Step::Once(nir::passes::BOOL_TO_FLOAT),
    Step::Once(nir::passes::LOWER_ALU),
    Step::Repeat(nir::passes::CLEANUP),
    Step::Once(idioms::IDIOMS),
    Step::Once(idioms::VECTORIZE),
    Step::Repeat(nir::passes::TIDY),
    Step::Once(nir::passes::FROM_SSA),
];

const SELECT: PassInfo = PassInfo::required(
    "to_ppir",
    "Selects the pixel processor's operations, folding swizzles, negations, constants and uniforms into operands.",
);

/// Fusing and folding move reads, so they come while each value still has a register of its own.
const PPIR_PASSES: &[Step<Program>] = &[
    Step::Once(passes::REMOVE_DEAD_LANES),
    Step::Once(passes::SIMPLIFY_BRANCHES),
    Step::Once(passes::FOLD_MODIFIERS),
    Step::Once(passes::FUSE_CONDITIONS),
    Step::Once(passes::REMOVE_DEAD_LANES),
    Step::Once(passes::FORWARD_COPIES),
    Step::Once(passes::COALESCE),
    Step::Once(passes::SIMPLIFY_BRANCHES),
    Step::Once(passes::LEGALIZE),
];

impl Backend for PixelProcessor {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Fragment]
    }

    fn number_model(&self) -> NumberModel {
        NumberModel::F16
    }

    fn log_format(&self) -> Option<&dyn LogFormat> {
        Some(self)
    }

    fn faults(&self) -> &'static [PlantedFault] {
        faults::ALL
    }

    fn nir_options(&self, _: Stage) -> nir::Options {
        use AluOp::*;
        nir::Options {
            scalar_fp32: false,
            lowered: AluOpSet::of(&[
                Bitcast, Fsub, Fdiv, Fmod, Fpow, Flrp, Ffma, Fsign, FroundEven, Fdot2, Fdot3,
                Fdot4, Fsin, Fcos,
            ]),
            // Every block starts a new instruction, and what crosses one is tied to its lanes.
            select_limit: 64,
            unroll_limit: 800,
            array_select_limit: 16,
            varying_packing: VaryingPacking::Dense { slots: isa::VARYING_SLOTS },
            always_perspective: true,
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        let last = [ALLOCATE_HOMES, SCHEDULE.info, ASSIGN_REGISTERS.info];
        pass_infos(NIR_PASSES).chain([SELECT]).chain(pass_infos(PPIR_PASSES)).chain(last).collect()
    }

    fn compile(&self, mut shader: Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        runner.run_steps(&mut shader, NIR_PASSES)?;
        let mut program = runner.translate(SELECT, |context| lower::lower(&shader, context))?;
        runner.run_steps(&mut program, PPIR_PASSES)?;
        allocate_and_schedule(&mut program, runner)?;
        runner.run(&mut program, &ASSIGN_REGISTERS)?;
        let (dwords, mut layout) = encode::encode(&program);
        layout.report_emulation(&program.interface);
        if let Some(violation) = isa::violations(&dwords).into_iter().next() {
            return Err(violation.into());
        }
        let code = PixelCode { dwords, layout, program };
        check_limits(&code, &mut runner.context);
        Ok(Box::new(code))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, String> {
        Ok(isa::disassemble(&decode(dwords)?, |_, _| None))
    }

    fn load(&self, words: Foreign, origin: OriginOf) -> Result<Box<dyn Code>, String> {
        let program = decode(&words.dwords)?;
        Ok(Box::new(foreign::ForeignCode::new(words, program, origin)))
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        isa::violations(dwords)
    }
}

fn decode(dwords: &[u32]) -> Result<Vec<isa::Decoded>, String> {
    isa::decode(dwords).map_err(|offset| {
        format!(
            "the instruction at word {offset} is cut short, or its count does not match its fields"
        )
    })
}

/// Values that cross blocks can leave one too few lanes to work in. Then more of them go to the stack.
fn allocate_and_schedule(program: &mut Program, runner: &mut Runner) -> Result<(), Failure> {
    let unallocated = (program.blocks.len() > 1).then(|| program.clone());
    let mut spare = 1;
    loop {
        runner
            .run_with(program, ALLOCATE_HOMES, |it, context| allocate_homes(it, context, spare))?;
        let mut is_stuck = false;
        let outcome = runner.run_with(program, SCHEDULE.info, |it, context| {
            (SCHEDULE.run)(it, context).inspect_err(|_| is_stuck = true)
        });
        match &unallocated {
            Some(start) if is_stuck && spare < isa::REGISTERS - 1 => program.clone_from(start),
            _ => return outcome.map(drop),
        }
        runner.discard_decisions();
        spare += 1;
    }
}

fn check_limits(code: &PixelCode, context: &mut Context) {
    let Some((_, last)) = code.program.iter().next_back() else { return };
    for (limit, needed) in [
        (Limit::INSTRUCTIONS, code.words().count() as u32),
        (Limit::UNIFORMS, code.layout.uniforms.len() as u32 / 4),
        (Limit::STACK, code.program.stack_slots),
    ] {
        limit.check(needed, code.program.nodes[last].origin, context);
    }
}

//! Holds each refusal to the instruction that was emitted.
//!
//! No instruction can be encoded that breaks most of these rules, so the checker never meets them.
//! Forcing the operation in must then find that the field which it needs is taken.

use std::collections::BTreeSet;

use backend::Code;
use base::machine::UniformWord;
use base::source::Stage;
use base::trace::Settings;
use testing::refusals::{Refused, assert_refusals_are_true};

use crate::isa::{Access, Decoded, Instruction, Operation, Unit, decode, encode, violations};
use crate::tests::MALI400;

/// The units whose fields can hold the operation.
fn able_units(own: &Instruction, unit: Unit) -> Vec<Unit> {
    match own.get(unit) {
        Some(Operation::Alu(alu)) => {
            let lanes = match (alu.destination.mask, unit) {
                (0, Unit::VectorMultiply) => 15,
                (0, _) => 1,
                (lanes, _) => lanes,
            };
            let others = alu.opcode(unit).unwrap().units(lanes);
            others.with(unit).iter().collect()
        }
        _ => vec![unit],
    }
}

/// The lanes of a pipeline register that these units read.
fn lanes_read(word: &Instruction, units: &[Unit], source: Unit) -> Vec<usize> {
    let reads = units.iter().filter_map(|&unit| Some(word.get(unit)?.reads(unit))).flatten();
    let own = reads.filter(|lanes| Some(lanes.register) == source.pipeline_register());
    let mask = own.fold(0, |mask, lanes| mask | lanes.mask);
    (0..4).filter(|lane| mask >> lane & 1 != 0).collect()
}

/// What these units take from the load unit; nothing if that is not a fixed row of uniforms.
fn uniforms(
    memory: &[UniformWord],
    word: &Instruction,
    units: &[Unit],
) -> Option<Vec<UniformWord>> {
    let Some(Operation::Load(load)) = word.get(Unit::Load) else { return Some(Vec::new()) };
    (load.memory == Access::UNIFORMS && load.address.offset.is_none()).then_some(())?;
    let row = &memory[4 * load.address.index as usize..];
    Some(lanes_read(word, units, Unit::Load).into_iter().map(|lane| row[lane]).collect())
}

fn constants(word: &Instruction, units: &[Unit], field: Unit) -> BTreeSet<u16> {
    let Some(Operation::Constant(row)) = word.get(field) else { return BTreeSet::new() };
    lanes_read(word, units, field).into_iter().map(|lane| row[lane]).collect()
}

/// Whether the checker rejects the store or load with the texel or loaded value as its operand.
fn cannot_read_pipeline(word: &Instruction, unit: Unit, mut operation: Operation) -> bool {
    let register = Unit::Texture.pipeline_register().unwrap();
    match &mut operation {
        Operation::Store(store) => store.data.register = register,
        Operation::Load(load) => load.address.offset.get_or_insert_default().register = register,
        Operation::Texture(fetch) => fetch.level.get_or_insert_default().register = register,
        _ => return false,
    }
    let mut forced = Instruction { stop: true, ..word.clone() };
    forced.operations[unit as usize] = Some(operation);
    let mut dwords = Vec::new();
    encode(&forced, &mut dwords);
    violations(&dwords).iter().any(|it| it.rule.name == "pipeline-register")
}

fn is_true(
    (program, memory): &(Vec<Decoded>, Vec<UniformWord>),
    refused: &Refused,
) -> Option<bool> {
    let [word, own] = [refused.word, refused.operation.word].map(|at| &program[at].instruction);
    let parts: Vec<_> = refused.operation.columns.iter().map(|&column| Unit::ALL[column]).collect();
    let unit = Unit::ALL[refused.operation.column];
    let free = |part: Unit| {
        // A condition or a coordinate has no choice of unit.
        let able = if part == unit { able_units(own, part) } else { vec![part] };
        able.into_iter().filter(|&it| word.get(it).is_none())
    };
    Some(match refused.rule.as_str() {
        "unit-busy" => parts.iter().any(|&part| free(part).next().is_none()),
        "stage-order" => {
            let inputs = refused.inputs.iter().filter(|input| input.word == refused.word);
            let latest = inputs.map(|input| Unit::ALL[input.column].stage()).max();
            let loads = word.get(Unit::Varying).map(|_| Unit::Varying.stage());
            parts.iter().any(|&part| free(part).all(|it| Some(it.stage()) <= latest.or(loads)))
        }
        "varying-port" => word.get(Unit::Varying).is_some(),
        "load-port" => {
            let both = uniforms(memory, word, &Unit::ALL).zip(uniforms(memory, own, &parts));
            let is_full = |(there, wanted): (Vec<UniformWord>, Vec<UniformWord>)| {
                there.len() + wanted.iter().filter(|it| !there.contains(it)).count() > 4
            };
            word.get(Unit::Load).is_some() && both.is_none_or(is_full)
        }
        rule @ ("constant-lanes" | "constant-for-copy") => {
            let fields = [Unit::Constant0, Unit::Constant1];
            let wanted: BTreeSet<_> =
                fields.iter().flat_map(|&it| constants(own, &parts, it)).collect();
            let room = 4 - usize::from(rule == "constant-for-copy");
            fields.iter().all(|&it| constants(word, &Unit::ALL, it).union(&wanted).count() > room)
        }
        "pipeline-register" => cannot_read_pipeline(word, unit, *own.get(unit)?),
        "kept-for-copy" => {
            let copied = [Unit::Texture, Unit::Load];
            copied.iter().any(|it| word.get(*it).is_some() || parts.contains(it))
        }
        _ => return None,
    })
}

/// Too many constants for a word, beside texels that need copying.
const RARE_CASES: &str = "precision mediump float; uniform sampler2D s; varying vec4 a;
    void main() {
        vec4 limited = min(a * vec4(1.5, 2.5, 3.5, 4.5), vec4(5.5, 6.5, 7.5, 8.5));
        vec4 raised = max(a, vec4(0.1, 0.2, 0.3, 0.4)) + vec4(0.6, 0.7, 0.8, 0.9);
        vec4 local[20];
        for (int i = 0; i < 20; i++) local[i] = texture2D(s, a.xy + float(i));
        gl_FragColor = limited * raised + local[int(a.w)]; }";

#[test]
fn each_refused_operation_finds_its_field_taken() {
    let stage = (MALI400, Stage::Fragment);
    let words = |code: &dyn Code| (decode(code.dwords()).unwrap(), code.layout().uniforms.clone());
    let confirmed =
        assert_refusals_are_true(stage, Settings::default(), RARE_CASES, words, is_true);
    for rule in ["unit-busy", "stage-order", "varying-port", "load-port", "constant-for-copy"] {
        assert!(confirmed.contains_key(rule), "{confirmed:?}");
    }
}

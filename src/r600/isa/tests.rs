//! The instruction set against Mesa's listings, and each legality rule against code that breaks it.

use std::collections::BTreeSet;

use proptest::prelude::*;
use testing::{files_below, read_text, shared};

use super::disassemble::{Provenance, listing};
use super::fields::{clause, control, export, fetch, texture};
use super::*;

const EVERGREEN: Chip = Chip::EVERGREEN;
const CAYMAN: Chip = Chip::CAYMAN;

/// One of Mesa's listings, from its `bytecode` line, and the words rebuilt from it.
pub struct MesaBinary<'a> {
    pub lines: Vec<&'a str>,
    pub dwords: Vec<u32>,
    pub registers: u32,
    pub stack: u32,
}

pub fn mesa_binaries(log: &str) -> impl Iterator<Item = MesaBinary<'_>> {
    log.split("\nbytecode ").skip(1).map(|text| {
        let header: Vec<u32> =
            text.lines().next().unwrap().split(' ').filter_map(|it| it.parse().ok()).collect();
        let lines: Vec<_> = text.lines().skip(2).take_while(|it| !it.starts_with("---")).collect();
        let mut dwords = vec![0; header[0] as usize];
        for line in &lines {
            let mut words = line.trim_start().split(' ');
            let at: usize = words.next().unwrap().parse().unwrap();
            for (index, word) in words.take_while(|word| word.len() == 8).enumerate() {
                dwords[at + index] = u32::from_str_radix(word, 16).unwrap();
            }
        }
        MesaBinary { lines, dwords, registers: header[1], stack: header[2] }
    })
}

fn check_mesa_logs(chip: Chip, folder: &str) {
    let Some(folder) = shared(folder) else { return };
    let (files, mut seen) = (files_below(&folder), BTreeSet::new());
    for path in &files {
        for mesa in mesa_binaries(&read_text(path)) {
            if !seen.insert(mesa.dwords.clone()) {
                continue;
            }
            // The Evergreen logs are of a Cypress, which has short loop frames and no push erratum.
            let binary = Binary::decode(Chip { loop_elements: 4, ..chip }, &mesa.dwords).unwrap();
            let ours = listing(&binary, &mesa.dwords, (0, 0), &Provenance::default());
            assert_eq!(ours.lines.len(), mesa.lines.len() + 3, "{path:?}");
            for (ours, theirs) in ours.lines[2..].iter().zip(&mesa.lines) {
                assert_eq!(ours.text, *theirs, "{path:?}");
            }
            let mut broken = violations(&binary);
            broken.retain(|it| it.rule != *super::rules::PUSH_AT_BOUNDARY);
            assert_eq!(broken, [], "{path:?}\n{ours}");
            assert_eq!(binary.stack_entries().max(1), mesa.stack.max(1), "{path:?}\n{ours}");
            assert!(binary.named_registers() <= mesa.registers.max(1), "{path:?}\n{ours}");
        }
    }
    assert!(seen.len() >= files.len());
}

#[test]
fn mesas_evergreen_binaries_are_listed_alike_and_legal() {
    check_mesa_logs(EVERGREEN, "corpus/mesa/logs/evergreen");
}

#[test]
fn mesas_cayman_binaries_are_listed_alike_and_legal() {
    check_mesa_logs(CAYMAN, "corpus/mesa/logs/cayman");
}

pub fn register(number: u8, channel: u8) -> Operand {
    Operand::new(Select::Register(number), channel)
}

fn constant(constant: u8, channel: u8) -> Operand {
    Operand::new(Select::Cache { set: 0, constant }, channel)
}

/// An instruction that writes this channel of R1.
pub fn alu(op: Opcode, channel: u8, sources: &[Operand]) -> Instruction {
    let mut inst = Instruction { register: 1, channel, writes: true, ..Instruction::new(op) };
    inst.operands[..sources.len()].copy_from_slice(sources);
    inst
}

fn mov(channel: u8, source: Operand) -> Instruction {
    alu(Opcode::Mov, channel, &[source])
}

pub enum Part<'a> {
    Plain(Word),
    /// A clause that locks the first 16 constants.
    Alu(ControlOp, &'a [&'a [Instruction]]),
    Fetches(&'a [Word]),
}

/// The parts, then the end of the program, then the clauses.
pub fn assemble(chip: Chip, parts: &[Part]) -> Vec<u32> {
    let start = (2 * parts.len() + 2).next_multiple_of(4);
    let (mut controls, mut bodies) = (Vec::new(), Vec::new());
    for part in parts {
        bodies.resize(bodies.len().next_multiple_of(4), 0);
        let (first, address) = (bodies.len(), (start + bodies.len()) as u32 / 2);
        controls.push(match *part {
            Part::Plain(word) => word,
            Part::Alu(op, groups) => {
                for group in groups {
                    for (index, inst) in group.iter().enumerate() {
                        let word = Instruction { last: index + 1 == group.len(), ..*inst }.encode();
                        bodies.extend([word.dword(0), word.dword(1)]);
                    }
                }
                let count = (bodies.len() - first) as u32 / 2 - 1;
                op.word()
                    .with(clause::ADDR, address)
                    .with(clause::COUNT, count)
                    .with(clause::MODE0, 1u8)
            }
            Part::Fetches(words) => {
                bodies.extend(words.iter().flat_map(|word| (0..4).map(|index| word.dword(index))));
                let count = words.len() as u32 - 1;
                ControlOp::Tex.word().with(control::ADDR, address).with(control::COUNT, count)
            }
        });
    }
    let end = ControlOp::Nop.word().with(control::END_OF_PROGRAM, true);
    controls.push(if chip.has_end_instruction { ControlOp::End.word() } else { end });
    let mut dwords: Vec<_> = controls.iter().flat_map(|it| [it.dword(0), it.dword(1)]).collect();
    dwords.resize(start, 0);
    dwords.extend(bodies);
    dwords
}

fn broken_by_words(chip: Chip, dwords: &[u32]) -> String {
    let binary = Binary::decode(chip, dwords).unwrap();
    violations(&binary)
        .into_iter()
        .map(|violation| violation.rule.name)
        .collect::<Vec<_>>()
        .join(" ")
}

fn broken_by(chip: Chip, parts: &[Part]) -> String {
    broken_by_words(chip, &assemble(chip, parts))
}

fn broken(chip: Chip, groups: &[&[Instruction]]) -> String {
    broken_by(chip, &[Part::Alu(ControlOp::Alu, groups)])
}

#[test]
fn slots_come_in_order_and_once() {
    let (x, y) = (mov(0, register(0, 0)), mov(1, register(0, 0)));
    let other_x = Instruction { register: 2, ..x };
    assert_eq!(broken(EVERGREEN, &[&[x, y, other_x]]), "");
    assert_eq!(broken(CAYMAN, &[&[x, y, other_x]]), rules::SLOTS.name);
    assert_eq!(broken(EVERGREEN, &[&[y, x]]), rules::SLOTS.name);
    assert_eq!(broken(EVERGREEN, &[&[x, x]]), rules::DOUBLE_WRITE.name);
    assert_eq!(broken(CAYMAN, &[&[alu(Opcode::RecipUint, 0, &[])]]), rules::CHIP.name);
}

#[test]
fn operations_that_span_slots_need_them_all() {
    let across = |op| [0, 1, 2, 3].map(|channel| alu(op, channel, &[]));
    assert_eq!(broken(CAYMAN, &[&across(Opcode::Sin)[..3]]), "");
    assert_eq!(broken(CAYMAN, &[&across(Opcode::Sin)[..2]]), rules::REPLICATION.name);
    assert_eq!(broken(CAYMAN, &[&across(Opcode::MulloInt)[..3]]), rules::REPLICATION.name);
    assert_eq!(broken(CAYMAN, &[&across(Opcode::Dot4Ieee)[..3]]), rules::JOINED_SLOTS.name);
    let link = alu(Opcode::DotIeee, 0, &[]);
    assert_eq!(broken(CAYMAN, &[&[link, alu(Opcode::MulIeee, 1, &[])]]), "");
    assert_eq!(broken(CAYMAN, &[&[link, alu(Opcode::MulIeee, 2, &[])]]), rules::DOT_CHAIN.name);
}

#[test]
fn interpolation_is_wired_one_way() {
    let parameter = |index, channel| Operand::new(Select::Parameter(index), channel);
    let [x, y] = [0, 1].map(|slot| Instruction {
        bank_swizzle: INTERPOLATION_SWIZZLE,
        writes: slot == 0,
        ..alu(Opcode::InterpX, slot, &[register(0, 1 - slot), parameter(0, slot)])
    });
    let flat = |index| alu(Opcode::InterpLoadP0, 2, &[parameter(index, 2)]);
    assert_eq!(broken(CAYMAN, &[&[x, y, flat(0)]]), "");
    assert_eq!(broken(CAYMAN, &[&[x, y, flat(1)]]), rules::ONE_PARAMETER.name);
    assert_eq!(
        broken(CAYMAN, &[&[x, Instruction { writes: true, ..y }]]),
        rules::INTERPOLATION.name
    );
}

#[test]
fn ports_are_limited() {
    let (first, second) = (mov(0, register(2, 0)), mov(1, register(3, 0)));
    assert_eq!(broken(CAYMAN, &[&[first, second]]), rules::READ_PORTS.name);
    assert_eq!(broken(CAYMAN, &[&[first, Instruction { bank_swizzle: 2, ..second }]]), "");
    let halves = [mov(0, constant(0, 0)), mov(1, constant(0, 2)), mov(2, constant(1, 0))];
    assert_eq!(broken(CAYMAN, &[&halves[..2]]), "");
    assert_eq!(broken(CAYMAN, &[&halves]), rules::CONSTANT_PORTS.name);
    assert_eq!(broken(CAYMAN, &[&[mov(0, constant(16, 0))]]), rules::CACHE_LOCK.name);
    let nop = Instruction::new(Opcode::Nop);
    let late = alu(Opcode::MulAdd, 0, &[constant(0, 0), constant(0, 1), register(2, 0)]);
    assert_eq!(broken(EVERGREEN, &[&[nop, late]]), rules::TRANS_CONSTANTS.name);
    assert_eq!(broken(EVERGREEN, &[&[nop, Instruction { bank_swizzle: 1, ..late }]]), "");
}

#[test]
fn clause_state_must_be_set_before_it_is_read() {
    let previous = |channel| mov(0, Operand::new(Select::PreviousVector, channel));
    let first = mov(0, register(0, 0));
    assert_eq!(broken(CAYMAN, &[&[first], &[previous(0)]]), "");
    assert_eq!(broken(CAYMAN, &[&[first], &[previous(1)]]), rules::FORWARDING.name);
    assert_eq!(broken(CAYMAN, &[&[mov(0, register(124, 0))]]), rules::CLAUSE_TEMPORARY.name);
    let load = Instruction::new(Opcode::MovaInt);
    let relative = mov(1, Operand { relative: true, ..register(2, 1) });
    assert_eq!(broken(CAYMAN, &[&[load], &[relative]]), "");
    assert_eq!(broken(CAYMAN, &[&[relative]]), rules::ADDRESS_REGISTER.name);
    assert_eq!(broken(CAYMAN, &[&[load], &[load, relative]]), rules::ADDRESS_REGISTER.name);
    let read = Instruction::new(Opcode::LdsReadRet);
    let pop = mov(0, Operand::new(Select::Queue { queue: 0, pops: true }, 0));
    assert_eq!(broken(CAYMAN, &[&[read], &[pop]]), "");
    assert_eq!(broken(CAYMAN, &[&[read]]), rules::LOCAL_QUEUE.name);
    assert_eq!(broken(CAYMAN, &[&[pop]]), rules::LOCAL_QUEUE.name);
}

#[test]
fn a_kill_stands_alone_at_the_end() {
    let (kill, predicate) = (alu(Opcode::KillE, 0, &[]), alu(Opcode::PredSetE, 1, &[]));
    assert_eq!(broken(CAYMAN, &[&[kill, predicate]]), rules::ONE_PREDICATE.name);
    assert_eq!(broken(CAYMAN, &[&[kill], &[predicate]]), rules::KILL_ENDS_CLAUSE.name);
}

#[test]
fn fetch_clauses_have_rules() {
    let sample = |from: u8, to: u8| {
        let word = FetchOp::Sample.word().with(fetch::SRC_GPR, from).with(fetch::DST_GPR, to);
        word.with_each(texture::SOURCE, [0, 1, 7, 7])
    };
    let clause = |words: &[Word]| broken_by(CAYMAN, &[Part::Fetches(words)]);
    assert_eq!(clause(&[sample(0, 1); 16]), "");
    assert_eq!(clause(&[sample(0, 1); 17]), rules::CLAUSE_LENGTH.name);
    assert_eq!(clause(&[sample(0, 1), sample(1, 2)]), rules::FETCH_DEPENDENCE.name);
    assert_eq!(clause(&[sample(0, 125)]), rules::CLAUSE_TEMPORARY.name);
    assert_eq!(clause(&[FetchOp::SampleGradients.word()]), rules::FETCH_STATE.name);
    let mut shifted = assemble(CAYMAN, &[Part::Fetches(&[sample(0, 1)])]);
    shifted.splice(4..4, [0, 0]);
    shifted[0] += 1;
    assert_eq!(broken_by_words(CAYMAN, &shifted), rules::FETCH_ALIGNMENT.name);
}

#[test]
fn control_flow_has_rules() {
    let plain = |words: &[Word]| {
        broken_by(EVERGREEN, &words.iter().map(|&word| Part::Plain(word)).collect::<Vec<_>>())
    };
    assert_eq!(plain(&[ControlOp::Export.word(), ControlOp::ExportDone.word()]), "");
    let position = ControlOp::Export.word().with(export::TYPE, 1u8);
    assert_eq!(plain(&[position, ControlOp::ExportDone.word()]), rules::EXPORT_DONE.name);
    let ending = ControlOp::CallFetchShader.word().with(control::END_OF_PROGRAM, true);
    assert_eq!(plain(&[ending]), rules::END_OF_PROGRAM.name);
    assert_eq!(plain(&[ControlOp::Jump.word().with(control::ADDR, 2u8)]), rules::JUMP_TARGET.name);
    assert_eq!(plain(&[ControlOp::AluExtension.word()]), rules::EXTENSION.name);
    assert_eq!(plain(&[ControlOp::Push.word()]), rules::STACK_BALANCE.name);
    let nested = [
        Part::Plain(ControlOp::LoopStart.word()),
        Part::Plain(ControlOp::LoopStart.word()),
        Part::Alu(ControlOp::AluPushBefore, &[&[alu(Opcode::PredSetE, 0, &[])]]),
        Part::Plain(ControlOp::Pop.word().with(control::POP_COUNT, 1u8)),
        Part::Plain(ControlOp::LoopEnd.word()),
        Part::Plain(ControlOp::LoopEnd.word()),
    ];
    assert_eq!(broken_by(EVERGREEN, &nested), "");
    assert_eq!(broken_by(CAYMAN, &nested), rules::NESTED_PUSH.name);
}

#[test]
fn the_fields_of_a_format_do_not_overlap() {
    use Format::*;
    let formats = [
        Plain,
        AluClause,
        AluExtension,
        Export,
        MemoryWrite,
        Op2,
        Op3,
        Lds,
        Texture,
        Vertex,
        Scratch,
        Factor,
    ];
    for format in formats {
        let mut taken = Word::default();
        for field in format.fields() {
            assert!(!taken.has(field), "{format:?} {}", field.name);
            taken = taken.with(field, u32::MAX);
        }
    }
}

#[test]
fn a_program_that_ends_before_the_padding_of_its_last_literal_is_refused() {
    // An ALU clause of two units at dword 4, the end, and a move of the literal 1.0.
    let dwords = [2, 0xa004_0000, 0, 0x8020_0000, 0x8000_00fd, 0x0000_0c90, 0x3f80_0000, 0];
    let whole = Binary::decode(Chip::EVERGREEN, &dwords).unwrap();
    assert_eq!(whole.groups().next().unwrap().literals[..], [0x3f80_0000]);
    assert!(
        Binary::decode(Chip::EVERGREEN, &dwords[..7])
            .unwrap_err()
            .to_string()
            .contains("past the end")
    );
}

proptest! {
    #[test]
    fn alu_instructions_survive_encoding(op in 0..Opcode::ALL.len(), noise: u64) {
        let word = Instruction::new(Opcode::ALL[op]).encode();
        let fields = Instruction::new(Opcode::ALL[op]).format().fields();
        let others = fields.filter(|field| field.meaning != Meaning::Operation);
        let word = others.fold(word, |word, field| word.with(field, Word(noise.into()).get(field)));
        let inst = Instruction::decode(word).unwrap();
        prop_assert_eq!(inst.op, Opcode::ALL[op]);
        prop_assert_eq!(Instruction::decode(inst.encode()), Some(inst));
    }
}

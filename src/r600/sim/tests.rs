//! The simulator on code that the compiler did not make: Mesa's, and some written by hand.

use std::sync::Arc;

use base::machine::{
    Binding, Environment, Executor, Fault, Group, Interface, Interpolation, Layout, Location, Port,
    Scalar, TRUE, Thread, UniformWord, float_lane,
};
use base::source::Stage;
use proptest::prelude::*;
use testing::{files_below, read_text, shared};

use super::Simulator;
use super::world::state;
use crate::isa::fields::{control, export};
use crate::isa::tests::{Part, alu, assemble, mesa_binaries, register};
use crate::isa::{
    Chip, ControlOp, INTERPOLATION_SWIZZLE, Inline, Instruction, Opcode, Operand, Select,
};

const SLOT: Location = Location(0);

/// Runs a fragment shader whose parameter 0 has these values in x, one for each lane.
fn run(
    chip: Chip,
    dwords: &[u32],
    uniforms: &[u32],
    inputs: &[f32],
) -> Result<Vec<[Option<f32>; 4]>, Fault> {
    let binding =
        |lane| Binding { location: SLOT, component: lane, slot: 0, lane, scalar: Scalar::Float };
    let layout = Layout {
        uniforms: uniforms.iter().copied().map(UniformWord::Constant).collect(),
        inputs: vec![binding(0)],
        outputs: (0..4).map(binding).collect(),
        state: [(state::PAIRS[0].0.into(), 0)].into(),
    };
    let mut interface = Interface::new(Stage::Fragment, Arc::default());
    let (scalar, interpolation) = (Scalar::Float, Interpolation::Smooth);
    interface.inputs.push(Port {
        name: "v".into(),
        lane: 0,
        location: SLOT,
        component: 0,
        scalar,
        interpolation,
    });
    let mut group = Group { threads: vec![Thread::default(); inputs.len()], ..Group::default() };
    for (thread, &input) in group.threads.iter_mut().zip(inputs) {
        thread.inputs[SLOT][0] = float_lane(input);
    }
    let (simulator, environment) =
        (Simulator::new(chip, dwords, &layout, &interface), Environment::default());
    let mut invocation = simulator.start(&environment);
    invocation.restart(inputs.len());
    invocation.resume(&mut group)?;
    Ok(group
        .threads
        .iter()
        .map(|it| it.outputs[SLOT].map(|lane| lane.map(f32::from_bits)))
        .collect())
}

/// R1.x becomes parameter 0's x, with these channels of R0 in slots x and y.
fn interpolation(channels: [u8; 2]) -> [Instruction; 2] {
    [0, 1].map(|slot| {
        let sources =
            [register(0, channels[usize::from(slot)]), Operand::new(Select::Parameter(0), slot)];
        Instruction {
            writes: slot == 0,
            bank_swizzle: INTERPOLATION_SWIZZLE,
            ..alu(Opcode::InterpX, slot, &sources)
        }
    })
}

fn export_r1() -> Part<'static> {
    Part::Plain(
        ControlOp::ExportDone
            .word()
            .with(export::GPR, 1u8)
            .with_each(export::SELECTORS, [0, 1, 2, 3]),
    )
}

#[test]
fn only_the_right_wiring_interpolates() {
    let result = |channels| {
        let parts = [Part::Alu(ControlOp::Alu, &[&interpolation(channels)]), export_r1()];
        run(Chip::CAYMAN, &assemble(Chip::CAYMAN, &parts), &[], &[0.0]).unwrap()[0]
    };
    assert_eq!(result([1, 0]), [Some(0.0), None, None, None]);
    assert_ne!(result([0, 1])[0], Some(0.0));
    assert_ne!(result([0, 0])[0], Some(0.0));
}

#[test]
fn lanes_leave_a_loop_one_by_one() {
    let inline = |inline| Operand::new(Select::Inline(inline), 0);
    let [input, count] = [register(1, 0), register(1, 1)];
    let has_reached = Instruction {
        updates_mask: true,
        writes: false,
        ..alu(Opcode::PredSetGe, 0, &[count, input])
    };
    let jump = |op: ControlOp, to: u8| Part::Plain(op.word().with(control::ADDR, to));
    let parts = [
        Part::Alu(
            ControlOp::Alu,
            &[&interpolation([1, 0]), &[alu(Opcode::Mov, 1, &[inline(Inline::Zero)])]],
        ),
        jump(ControlOp::LoopStart, 7),
        Part::Alu(ControlOp::AluPushBefore, &[&[has_reached]]),
        jump(ControlOp::LoopBreak, 6),
        Part::Plain(ControlOp::Pop.word().with(control::POP_COUNT, 1u8)),
        Part::Alu(ControlOp::Alu, &[&[alu(Opcode::Add, 1, &[count, inline(Inline::One)])]]),
        jump(ControlOp::LoopEnd, 2),
        export_r1(),
    ];
    let results =
        run(Chip::EVERGREEN, &assemble(Chip::EVERGREEN, &parts), &[], &[2.5, -1.0, 7.0, 0.5])
            .unwrap();
    assert_eq!(results.iter().map(|it| it[1]).collect::<Vec<_>>(), [3.0, 0.0, 7.0, 1.0].map(Some));
}

#[test]
fn a_branch_on_a_register_that_was_never_written_is_a_fault() {
    let test = Instruction { updates_mask: true, ..alu(Opcode::PredSetE, 0, &[register(5, 0); 2]) };
    let dwords = assemble(Chip::CAYMAN, &[Part::Alu(ControlOp::Alu, &[&[test]])]);
    assert!(matches!(run(Chip::CAYMAN, &dwords, &[], &[0.0]), Err(Fault::PoisonBranch { .. })));
}

/// Stores a `uniform TYPE NAME values` command where Mesa's NIR declares that uniform.
fn set_uniform(nir: &str, command: &[&str], uniforms: &mut [u32]) {
    let [ty, name, values @ ..] = command else { return };
    let mut declarations = nir.lines().filter(|line| line.starts_with("decl_var uniform"));
    let Some((declared, place)) =
        declarations.find_map(|line| line.split_once(&format!(" {name} (")))
    else {
        return;
    };
    let slot: usize = place.split(", ").nth(1).unwrap().parse().unwrap();
    let rows = ty.chars().last().and_then(|digit| digit.to_digit(10)).unwrap_or(1) as usize;
    let is_boolean = declared.rsplit(' ').next().unwrap().starts_with('b');
    for (index, text) in values.iter().enumerate() {
        uniforms[4 * (slot + index / rows) + index % rows] = match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
            None if is_boolean => TRUE * u32::from(*text != "0"),
            None if ty.starts_with(['i', 'u']) => text.parse::<i64>().unwrap() as u32,
            None => text.parse::<f32>().unwrap().to_bits(),
        };
    }
}

/// The tests of operators and built-in functions compute a colour from uniforms alone.
#[test]
fn mesas_fragment_shaders_draw_what_their_tests_probe() {
    for (chip, name) in [(Chip::EVERGREEN, "evergreen"), (Chip::CAYMAN, "cayman")] {
        let Some(corpus) = shared("corpus") else { return };
        let (logs, mut probes) = (corpus.join("mesa/logs").join(name), 0);
        for path in files_below(&logs)
            .iter()
            .filter(|it| it.to_string_lossy().contains("built-in-functions/fs-"))
        {
            let test = corpus.join(path.strip_prefix(&logs).unwrap()).with_extension("");
            let (log, test) = (read_text(path), read_text(&test.with_extension("shader_test")));
            let is_ours =
                |part: &&str| part.contains("MESA_SHADER_FRAGMENT") && part.contains("name: GLSL");
            let shader = log.rsplit("-- NIR --").find(is_ours).unwrap();
            let (dwords, mut uniforms) = (mesa_binaries(shader).next().unwrap().dwords, [0; 256]);
            for line in test
                .lines()
                .filter(|_| !shader.contains("INTERP_XY") && !shader.contains("frag_coord"))
            {
                match line.split_whitespace().collect::<Vec<_>>().as_slice() {
                    ["uniform", command @ ..] if !line.ends_with(';') => {
                        set_uniform(shader, command, &mut uniforms)
                    }
                    ["probe", .., red, green, blue, alpha] if line.contains("rgba") => {
                        let found = run(chip, &dwords, &uniforms, &[0.0]).unwrap()[0];
                        for (found, expected) in found.into_iter().zip([red, green, blue, alpha]) {
                            let error = found.unwrap().clamp(0.0, 1.0)
                                - expected.trim_matches(['(', ',', ')']).parse::<f32>().unwrap();
                            assert!(error.abs() < 0.01, "{path:?}: {line}");
                        }
                        probes += 1;
                    }
                    _ => {}
                }
            }
        }
        assert!(probes >= 50, "only {probes} probes were checked");
    }
}

proptest! {
    #[test]
    fn no_clause_of_random_bits_panics(bits in prop::collection::vec(any::<u32>(), 10), op in 0..Opcode::ALL.len()) {
        let group = [0, 1, 2, 3, 0].map(|channel| alu(Opcode::ALL[op], channel, &[]));
        let mut dwords = assemble(Chip::EVERGREEN, &[Part::Alu(ControlOp::Alu, &[&group]), export_r1()]);
        // The operands, the destinations and the flags change; the opcodes and the group's end stay.
        let masks = [0x7fff_ffff, 0xfffc_007f].into_iter().cycle();
        let first = dwords.len() - bits.len();
        dwords[first..].iter_mut().zip(bits).zip(masks).for_each(|((dword, bits), mask)| *dword ^= bits & mask);
        if let Ok(results) = run(Chip::EVERGREEN, &dwords, &[0; 64], &[0.0, 1.0]) {
            prop_assert_eq!(results.len(), 2);
        }
    }
}

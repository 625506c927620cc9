use std::sync::Arc;

use base::machine::{Interface, NumberModel, Scalar};
use base::source::Stage;
use base::trace::{Context, Ir};
use nir::passes::{CONSTANT_FOLD, LOWER_ALU};
use nir::{AluOp, AluOpSet, Builder, Op, Shader};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use slotscope::targets::MALI400;

use super::{Case, compile};

#[test]
fn scale_factors_merge_only_when_fp16_could_hold_their_product() {
    let products = |main| {
        let compilation = compile(&format!("uniform vec4 u; void main() {{ {main} }}"), MALI400);
        let last_shared = compilation.records.iter().rfind(|it| it.info.name == "prune_interface");
        last_shared.unwrap().snapshot.listing().to_string().matches("= fmul").count()
    };
    assert_eq!(products("gl_FragColor = u * 3.0 * 5.0;"), 1);
    assert_eq!(products("gl_FragColor = u * 300.0 * 500.0;"), 2);
}

#[test]
fn equal_expressions_and_equal_lanes_are_computed_once() {
    let case = Case::new("result = sqrt(vec4(u.x * u.y)) + sqrt(u.y * u.x);");
    assert_eq!(case.count(|op| op == Op::Alu(AluOp::Fmul)), 1);
    assert_eq!(case.count(|op| op == Op::Alu(AluOp::Fsqrt)), 1);
    case.gives("u=2,8", &[8.0; 4]);
}

/// What `op` gives once it has been lowered. With `hidden`, the lowering cannot see the constants.
fn lowered(op: AluOp, scalar: Scalar, operands: &[u32], hidden: bool) -> u32 {
    let mut shader = Shader::new(Interface::new(Stage::Fragment, Arc::default()));
    shader.options.lowered = AluOpSet::of(&[op]);
    let mut context = Context::default();
    let origin = context.origins.synthetic();
    let mut builder = Builder::new(&mut shader, &mut context.origins, origin);
    let operand = |&bits: &u32| {
        let constant = builder.constant(scalar, &[bits]);
        if hidden { builder.bitcast(constant, scalar) } else { constant }
    };
    let srcs: Vec<_> = operands.iter().map(operand).collect();
    let result = builder.alu(op, &srcs);
    let copy = builder.alu(AluOp::Mov, &[result]);
    builder.finish();
    assert!((LOWER_ALU.run)(&mut shader, &mut context).unwrap());
    shader.validate().unwrap();
    assert!(shader.iter().all(|(_, inst)| inst.op != Op::Alu(op)));
    (CONSTANT_FOLD.run)(&mut shader, &mut context).unwrap();
    shader.constant(copy).unwrap()
}

fn direct(op: AluOp, operands: &[u32]) -> u32 {
    let sources: Vec<_> = operands.iter().map(|&bits| [Some(bits); 4]).collect();
    op.evaluate(&sources, 1, NumberModel::F32)[0].unwrap()
}

/// Words of every magnitude, and their negations.
fn word() -> impl Strategy<Value = u32> {
    (prop_oneof![any::<u32>(), Just(u32::MAX), Just(1 << 31)], 0..32u32, any::<bool>()).prop_map(
        |(bits, shift, negate)| if negate { (bits >> shift).wrapping_neg() } else { bits >> shift },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn lowered_division_is_exact(dividend in word(), divisor in word(), hidden: bool) {
        prop_assume!(divisor != 0 && (dividend, divisor) != (1 << 31, u32::MAX));
        for op in [AluOp::Udiv, AluOp::Umod, AluOp::Idiv, AluOp::Irem] {
            let operands = [dividend, divisor];
            prop_assert_eq!(lowered(op, Scalar::Int, &operands, hidden), direct(op, &operands), "{:?}", op);
        }
    }

    #[test]
    fn lowered_rounding_is_exact(quarters in -40..40i8) {
        use AluOp::*;
        let operands = [(f32::from(quarters) / 4.0).to_bits()];
        for op in [Fsign, Ffract, Ftrunc, Fceil, FroundEven, Fsat, Fabs] {
            let results = [lowered(op, Scalar::Float, &operands, true), direct(op, &operands)];
            prop_assert_eq!(f32::from_bits(results[0]), f32::from_bits(results[1]), "{:?}", op);
        }
    }
}

#[test]
fn a_subnormal_compares_equal_to_zero() {
    assert_eq!(direct(AluOp::Feq, &[1, 0]), base::machine::TRUE);
    assert_eq!(direct(AluOp::Slt, &[0, 1]), 0);
}

#[test]
fn a_cancellation_in_the_source_is_kept() {
    let case =
        Case::new("result = vec4((u.x + 16777216.0) - 16777216.0, (u.y - u.z) + u.w, 0, 0);");
    case.gives("u=1,1e9,1e9,0.25", &[0.0, 0.25, 0.0, 0.0]);
}

//! The forms that the chip is thought to allow, but that Mesa's code never shows.

use smallvec::SmallVec;
use view::Rule;

use super::{
    Access, CombinerForm, Instruction, Lanes, Opcode, Operation, Preparation, REGISTERS, Unit,
    Varying, VaryingInput, selected_lanes,
};

view::rules! {
    LANE_WRITTEN_TWICE "lane-written-twice" "It writes a lane that an earlier stage of its instruction wrote. That the later stage wins follows from the reverse-engineering notes' model of the pipeline.";
    LANE_OVERWRITTEN "lane-overwritten" "It reads a lane that another unit of its stage overwrites. The reverse-engineering notes say that the two run in parallel.";
    PRODUCT_IN_REGISTER "product-in-register" "It reads a multiplier's result of the same instruction from a register. One sentence of the reverse-engineering notes allows that.";
    WIDE_COMBINER "wide-combiner" "The combiner multiplies several lanes. The encoding in the reverse-engineering notes allows that.";
    SHARED_TEXEL "shared-texel" "The texel is read by several units, or by the combiner, as the reverse-engineering notes allow.";
    SCALED_PRODUCT "scaled-product" "The product is scaled by a power of two, as the reverse-engineering notes describe. Mesa's encoder has the field, but never sets it.";
    COMBINER_BESIDE_BRANCH "combiner-beside-branch" "The branch shares its instruction with the combiner, as the reverse-engineering notes allow.";
    BRANCH_ON_LOAD "branch-on-load" "The branch reads a uniform or a texel directly, as the reverse-engineering notes allow.";
    VARYING_AS_OFFSET "varying-as-offset" "Its level or offset is a varying that the same instruction loads, as the reverse-engineering notes allow.";
    INDEXED_STACK "indexed-stack" "It indexes the stack at run time, as the reverse-engineering notes describe.";
    RARE_OPERATION "rare-operation" "This operation is known only from the reverse-engineering notes.";
    // Nobody has described these three, so our code never has them.
    COMBINER_COPY "combiner-copy" "The combiner copies a scalar. The reverse-engineering notes only guess at that opcode.";
    VARYING_MASK "varying-mask" "A varying is loaded with a mask other than x, xy, xyz or xyzw. The reverse-engineering notes list only those.";
    VARYING_COPY "varying-copy" "The varying unit copies between registers. The reverse-engineering notes describe that only for a texture coordinate.";
}

/// Whether the effect of a form is unknown, rather than just untested.
pub fn is_guessed(form: &Rule) -> bool {
    [COMBINER_COPY, VARYING_MASK, VARYING_COPY].contains(&form)
}

/// The forms that one unit's operation has.
pub fn of(instruction: &Instruction, unit: Unit) -> Vec<&'static Rule> {
    let Some(operation) = instruction.get(unit) else { return Vec::new() };
    let reads = lanes_read(instruction, unit, operation);
    let is_written_by = |lanes: &Lanes, is_writer: &dyn Fn(Unit) -> bool| {
        let writers = instruction.iter().filter(|&(other, _)| other != unit && is_writer(other));
        lanes.register < REGISTERS
            && writers.filter_map(|(_, it)| it.writes()).any(|it| it.overlaps(*lanes))
    };
    let reads_from =
        |is_writer: &dyn Fn(Unit) -> bool| reads.iter().any(|it| is_written_by(it, is_writer));
    let takes = |reader: Unit, from: Unit| {
        let reads = instruction.get(reader).map(|it| it.reads(reader)).unwrap_or_default();
        reads.iter().any(|lanes| Some(lanes.register) == from.pipeline_register())
    };
    let texel_readers = Unit::ALL.into_iter().filter(|&it| takes(it, Unit::Texture)).count();
    let is_adder = unit.forwarder().is_some();
    let is_earlier = |other: Unit| other.stage() < unit.stage();
    let between_units = [
        (LANE_WRITTEN_TWICE, operation.writes().is_some_and(|it| is_written_by(&it, &is_earlier))),
        (LANE_OVERWRITTEN, reads_from(&|other| other.stage() == unit.stage())),
        (
            PRODUCT_IN_REGISTER,
            is_adder && reads_from(&|other| other.stage() == Unit::VectorMultiply.stage()),
        ),
        (SHARED_TEXEL, takes(unit, Unit::Texture) && (texel_readers > 1 || unit == Unit::Combine)),
        (COMBINER_BESIDE_BRANCH, unit == Unit::Branch && instruction.get(Unit::Combine).is_some()),
        (
            BRANCH_ON_LOAD,
            unit == Unit::Branch && (takes(unit, Unit::Texture) || takes(unit, Unit::Load)),
        ),
        (
            VARYING_AS_OFFSET,
            matches!(unit, Unit::Texture | Unit::Load)
                && reads_from(&|other| other == Unit::Varying),
        ),
    ];
    let found = between_units.into_iter().filter(|&(_, is_used)| is_used).map(|(form, _)| form);
    found.chain(of_operation(operation, unit)).collect()
}

/// A vector product that goes to no register has no mask, so its adder shows which lanes matter.
fn lanes_read(
    instruction: &Instruction,
    unit: Unit,
    operation: &Operation,
) -> SmallVec<[Lanes; 2]> {
    match (unit, *operation, instruction.get(Unit::VectorAdd)) {
        (Unit::VectorMultiply, Operation::Alu(mut product), Some(Operation::Alu(sum)))
            if product.destination.mask == 0 =>
        {
            let summed = sum.opcode(Unit::VectorAdd).and_then(Opcode::summed_lanes);
            product.destination.mask =
                selected_lanes(sum.a.selectors, summed.unwrap_or(sum.destination.mask));
            Operation::Alu(product).reads(unit)
        }
        _ => operation.reads(unit),
    }
}

pub fn of_operation(operation: &Operation, unit: Unit) -> Option<&'static Rule> {
    Some(match operation {
        Operation::Alu(alu) => match alu.opcode(unit)? {
            Opcode::Mov if unit == Unit::Combine => COMBINER_COPY,
            Opcode::Mul
                if alu.form == CombinerForm::Multiply && alu.destination.mask.count_ones() > 1 =>
            {
                WIDE_COMBINER
            }
            Opcode::Mul if alu.scale(unit) != 0 => SCALED_PRODUCT,
            Opcode::Not | Opcode::And | Opcode::Or | Opcode::Xor => RARE_OPERATION,
            Opcode::Atan | Opcode::Atan2 | Opcode::AtanFinish => RARE_OPERATION,
            _ => return None,
        },
        Operation::Varying(load) => {
            let Lanes { register, mask } = load.destination;
            match (load.input(), load.preparation()) {
                (_, Preparation::Normalize) => RARE_OPERATION,
                (VaryingInput::Register, _) if register != Varying::NO_REGISTER => VARYING_COPY,
                _ if mask != Varying::loadable_mask(mask) => VARYING_MASK,
                _ => return None,
            }
        }
        Operation::Store(access) if access.reads_framebuffer() => RARE_OPERATION,
        Operation::Load(access) | Operation::Store(access)
            if access.memory == Access::STACK && access.address.offset.is_some() =>
        {
            INDEXED_STACK
        }
        _ => return None,
    })
}

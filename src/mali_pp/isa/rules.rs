//! The hardware's rules, as the legality checker and the scheduler name them.

view::rules! {
    LENGTH "length" "An instruction's count must be the length of its fields, and lie inside the program.";
    RESERVED_BITS "reserved-bits" "Padding and bits outside every field must be 0.";
    FALLS_OFF "falls-off-the-end" "The last instruction must stop or always branch.";
    PREFETCH "prefetch" "An instruction that can fall through must set prefetch and give the next one's length.";
    BRANCH_TARGET "branch-target" "A branch must land on the start of an instruction and give its length.";
    STOP_AND_BRANCH "stop-and-branch" "An instruction that stops must not branch too.";
    REGISTER_NUMBER "register-number" "Only $0 to $5 exist as general registers.";
    UNKNOWN_OPCODE "unknown-opcode" "The unit has no such operation.";
    PIPELINE_REGISTER "pipeline-register" "A pipeline register needs its unit in the same instruction, and only arithmetic and the branch may read it.";
    FORWARDING "forwarding" "An adder that reads a multiplier's result or selects on it needs that multiplier in the same instruction.";
    COORDINATE "coordinate" "A texture fetch takes its coordinate from the varying unit of the same instruction.";
    SYNC "sync" "A texture fetch or a derivative needs the sync bit, which lines the quad up.";
    WRITE_CONFLICT "write-conflict" "Two units of one stage must not write the same lane.";
    COMBINER_RESULT "combiner-result" "The store and the branch must not read a lane that the combiner writes in their instruction.";
    UNUSED_PRODUCT "unused-product" "A multiplier that writes no register must be read by an adder.";

    // No instruction can be encoded that breaks these, so only the scheduler meets them.
    UNIT_BUSY "unit-busy" "The operation, or a part of it such as a select's condition, needs a unit that other work in the instruction cannot give up.";
    STAGE_ORDER "stage-order" "A unit sees only the results of earlier stages, and no late enough unit is free.";
    KEPT_FOR_COPY "kept-for-copy" "No unit is free for it, counting one that is kept to copy a texel or a loaded value, which lasts only for its instruction, to a register.";
    CONSTANT_LANES "constant-lanes" "An instruction holds two sets of four constants, and an operand reads from one set.";
    CONSTANT_FOR_COPY "constant-for-copy" "An instruction's two sets of four constants have no room, counting a 1 that is kept so that the combiner could copy.";
    LOAD_PORT "load-port" "An instruction makes one load: four uniform values, or one slot of the stack.";
    VARYING_PORT "varying-port" "The varying unit does one thing in an instruction: one varying, or one texture coordinate.";
    OPERAND_ABSENT "operand-absent" "An operand must first be loaded into a register, since this operation cannot read it through the varying or load unit.";
    LIKE_MESA "like-mesa" "The chip could do it here, but in a form that Mesa's code never shows.";
    REGISTERS_FULL "registers-full" "No register has enough free lanes for the result.";
}

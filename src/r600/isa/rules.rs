//! The hardware's rules by name, for the legality checker and for the scheduler's refusals.

view::rules! {
    DECODING "decoding" "Every word must be a known instruction, inside its clause and inside the program.";
    CHIP "chip" "The instruction does not exist on this chip.";
    SLOTS "slots" "A group fills x, y, z, w and t at most once each and in that order, and a vector slot writes only its own channel.";
    REPLICATION "replication" "Cayman runs a transcendental as copies in x, y and z, and an integer multiply as copies in all four slots.";
    JOINED_SLOTS "joined-slots" "DOT4, MAX4, CUBE and interpolation need the same opcode in each of their slots.";
    DOT_CHAIN "dot-chain" "A link of a dot chain needs another link, or a multiply, in the next higher vector slot.";
    INTERPOLATION "interpolation" "Interpolation reads its own slot's channel of a parameter with bank swizzle 5, and writes only the channels that it yields.";
    ONE_PARAMETER "one-parameter" "A group reads at most one fragment parameter, and does not hold both INTERP_X and INTERP_Z.";
    DOUBLE_WRITE "double-write" "No two instructions of a group write the same channel of a register.";
    LITERALS "literals" "A group carries at most four literals.";
    READ_PORTS "read-ports" "In each of three cycles, each channel can be read from only one register.";
    CONSTANT_PORTS "constant-ports" "A group reads at most two halves (xy or zw) of constants.";
    TRANS_CONSTANTS "trans-constants" "Slot t reads at most two constants, and they take its first read cycles.";
    FORWARDING "forwarding" "PV and PS hold only what the previous group of the same clause computed.";
    ONE_PREDICATE "one-predicate" "A group holds at most one predicate or kill instruction.";
    KILL_ENDS_CLAUSE "kill-ends-clause" "A group with a kill instruction is the last of its clause.";
    ADDRESS_REGISTER "address-register" "A relative operand needs MOVA_INT in an earlier group of its clause, and none in its own.";
    CACHE_LOCK "cache-lock" "A constant must lie in one of the few cache lines that its clause locks.";
    CLAUSE_TEMPORARY "clause-temporary" "A clause temporary holds a value only inside the ALU clause that writes it.";
    CLAUSE_LENGTH "clause-length" "An ALU clause holds at most 128 instructions and literal pairs, and a fetch clause 16 fetches.";
    LOCAL_QUEUE "local-queue" "What a local memory read queues must be taken by a later group of the same clause.";
    FETCH_ALIGNMENT "fetch-alignment" "A fetch clause starts on a 16-byte boundary.";
    FETCH_DEPENDENCE "fetch-dependence" "A fetch cannot take its address from an earlier fetch of the same clause.";
    FETCH_STATE "fetch-state" "Gradients and offsets must be set in the clause of the fetch that uses them.";
    EXPORT_DONE "export-done" "The last export of each kind, and no other, is EXPORT_DONE.";
    END_OF_PROGRAM "end-of-program" "The end-of-program bit must not be on CALL_FS, POP or LOOP_END.";
    JUMP_TARGET "jump-target" "A jump goes to a control-flow instruction, and to the ALU_EXT prefix of one that has it.";
    EXTENSION "extension" "ALU_EXT comes directly before an ALU clause.";
    STACK_BALANCE "stack-balance" "Every push is popped and every loop is closed, and nothing else is.";
    COLOUR_EXPORT "colour-export" "A fragment shader exports a colour, if only a masked one, since the render state always announces one.";
    LOCAL_ACCESS "local-access" "A group holds at most one local memory operation or read of the queue, and the operation has bank swizzle 012.";
    FLOAT_SELECT "float-select" "A comparison's mask is a NaN when read as a float, so CNDE_INT must select on it, and not CNDE.";
    PUSH_AT_BOUNDARY "push-at-boundary" "On every Evergreen but Cypress, Hemlock and Juniper, ALU_PUSH_BEFORE fails at the start of a stack entry; PUSH and ALU replace it.";
    NESTED_PUSH "nested-push" "On Cayman, ALU_PUSH_BEFORE fails inside two or more loops; PUSH and ALU replace it.";
}

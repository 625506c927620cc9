//! The rules of the machine, by the names that the checker, simulator and scheduler all use.

view::rules! {
    PROGRAM_LENGTH "program-length" "A program has 1 to 512 words of four dwords each.";
    UNKNOWN_CODE "unknown-code" "A field holds a code whose meaning nobody knows.";
    MISSING_INPUT "missing-input" "An operation needs an input that its selector leaves unused.";
    MODE "mode" "The mode is 13 with a branch, 12 with a store to memory, and otherwise 0, so those two cannot share a word.";
    STORE_DESTINATION "store-destination" "A store writes memory or a varying, not both.";
    STORE_SOURCE "store-source" "A store takes a number that a unit computes in the same word.";
    BRANCH_CONDITION "branch-condition" "A branch tests a move on the pass unit of its own word.";
    BRANCH_TARGET "branch-target" "A branch cannot jump beyond the end of the program.";
    MEMORY_RANGE "memory-range" "Memory has 304 vec4s, and an address is a whole number.";
    NEGATION "negation" "A multiplier can negate only a product.";
    FUNCTION_GROUP "function-group" "The steps of rcp, rsqrt, exp2 and log2 stand in fixed slots of successive words, and nothing else may read their partial results.";
    FORWARDING "forwarding" "A result can be read one or two words later (only one from the complex unit, only two from complex1), and never across a branch.";
    REGISTER_LATENCY "register-latency" "A register can be fetched from the third word after its store, which must have landed before any branch.";
    ADDRESS_LATENCY "address-latency" "An address register indexes fetches from the fourth word after it is set; addr0 serves stores at once.";

    // No word can be encoded so as to break these, so only the scheduler meets them.
    TEMPORARY_LATENCY "temporary-latency" "A temporary can be fetched from the fourth word after its store.";
    UNIT_BUSY "unit-busy" "Every unit that can do this operation is taken in this word.";
    UNIT_TAKEN "unit-busy" "The unit that it needs has other work in this word.";
    UNIT_CARRIES "values-in-flight" "The unit that it needs holds a move, which keeps an earlier result from vanishing.";
    UNIT_IN_FUNCTION "function-units" "The unit that it needs holds a step of a function, such as rcp, which takes several units in successive words.";
    FUNCTION_START "function-units" "A function needs multiplier m0 as well, in the word in which it uses the complex unit, and that multiplier is taken.";
    FUNCTION_FINISH "function-units" "A function needs both multipliers in the word after it uses the complex unit, and one of them is taken.";
    EXP2_COMPLEX "function-units" "exp2 needs the complex unit one word after it starts on the pass unit, and the complex unit is taken there.";
    LOG2_PASS "function-units" "log2 needs the pass unit three words after it starts, and the pass unit is taken there.";
    BOTH_MULTIPLIERS "both-multipliers" "A select takes both multipliers, and no other operation can have one in its word.";
    NO_MOVE "no-move" "Its value must be brought by a move, and no unit is free for one.";
    SHARED_OPCODE "shared-opcode" "The two adders have one opcode between them, and so have the two multipliers.";
    READ_PORTS "read-ports" "A word fetches two registers, or one register and one attribute.";
    MEMORY_PORT "memory-port" "A word fetches one vec4 of uniforms, constants or temporaries.";
    STORE_PAIR "store-pair" "A word stores x and y to one place, and z and w to one place.";

    // Limits that the compiler keeps.
    DEPENDENCE "dependence" "An operation that this one depends on is not far enough back.";
    BRANCH_WORD "branch-word" "A branch ends its block in a word of its own, since nobody knows what else would take effect there.";
    IN_FLIGHT "values-in-flight" "A result that is still needed would vanish, so a move that repeats it comes first.";
    REGISTER_PRESSURE "register-pressure" "Registers are running out, so operations that add a live value wait their turn.";
    OLDEST_FIRST "oldest-first" "The first operation in order has waited too long, so the others wait for it.";
    REGISTERS_FULL "registers-full" "No register component is free for this value, so it goes to memory.";
}

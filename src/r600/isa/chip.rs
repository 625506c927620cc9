//! The two chips, their differences, and the sizes that they share.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    /// The name in sfn's `CHIPCLASS` line.
    pub name: &'static str,
    /// Without slot t, transcendentals are replicated across the vector slots.
    pub has_trans_slot: bool,
    /// `FLT_TO_INT` follows the rounding mode, so `TRUNC` must come first.
    pub conversion_rounds: bool,
    /// A gather gives its first three texels in another order than OpenGL.
    pub rotates_gathers: bool,
    /// Without vertex clauses, vertex fetches run in texture clauses.
    pub has_vertex_clause: bool,
    /// Without `CF_END`, a bit in the last control-flow instruction ends the program.
    pub has_end_instruction: bool,
    /// `MOVA_INT` names the register that it loads.
    pub names_address_register: bool,
    /// `ALU_PUSH_BEFORE` fails inside two or more loops.
    pub nested_push_erratum: bool,
    /// The stack elements that a loop takes on the chip of the family that needs most: 8 on Cedar
    /// and Palm, and 4 on all others.
    pub loop_elements: u32,
    /// The stack elements to reserve beyond the open frames, first when no push is open and then
    /// when one is.
    pub stack_reserve: [u32; 2],
}

impl Chip {
    pub const EVERGREEN: Chip = Chip {
        name: "EVERGREEN",
        has_trans_slot: true,
        conversion_rounds: true,
        rotates_gathers: true,
        has_vertex_clause: true,
        has_end_instruction: false,
        names_address_register: false,
        nested_push_erratum: false,
        loop_elements: 8,
        stack_reserve: [0, 1],
    };

    pub const CAYMAN: Chip = Chip {
        name: "CAYMAN",
        has_trans_slot: false,
        conversion_rounds: false,
        rotates_gathers: false,
        has_vertex_clause: false,
        has_end_instruction: true,
        names_address_register: true,
        nested_push_erratum: true,
        loop_elements: 4,
        stack_reserve: [2, 2],
    };

    pub fn slots(self) -> usize {
        4 + usize::from(self.has_trans_slot)
    }

    /// Stack entries needed while this many pushes and loops are open.
    pub fn stack_entries(self, pushes: u32, loops: u32) -> u32 {
        (pushes + self.loop_elements * loops + self.stack_reserve[usize::from(pushes > 0)])
            .div_ceil(4)
    }

    /// Whether `ALU_PUSH_BEFORE` fails on some chip of the family. `pushes` includes its own.
    pub fn push_before_fails(self, pushes: u32, loops: u32) -> bool {
        if self.nested_push_erratum {
            return loops >= 2;
        }
        // It fails in the first two elements of an entry. That covers Cedar's longer entries too.
        (pushes + self.stack_reserve[1]) % 4 < 2
    }
}

/// The index of slot t.
pub const TRANS: u8 = 4;
pub const SLOT_NAMES: [char; 5] = ['x', 'y', 'z', 'w', 't'];

/// Registers from here to 127 are the clause temporaries.
pub const FIRST_TEMPORARY: u8 = 124;
/// Mesa sends unwanted results here, and its listings print it as PV or PS.
pub const DISCARD_REGISTER: u8 = 123;

/// The maximum length of an ALU clause, in 64-bit units.
pub const CLAUSE_UNITS: usize = 128;
/// A program starts on a 256-byte boundary, which is this many dwords.
pub const PROGRAM_ALIGNMENT: usize = 64;
pub const CLAUSE_FETCHES: usize = 16;
pub const GROUP_LITERALS: usize = 4;
/// The number of halves of constants (xy or zw) that one group can read.
pub const CONSTANT_PORTS: usize = 2;
/// The number of constants in one line of the constant cache.
pub const LINE_CONSTANTS: u32 = 16;
pub const BUFFER_CONSTANTS: u32 = 4096;
/// Resources below this one are constant buffers.
pub const FIRST_TEXTURE: u32 = 18;
/// The most vec4s of scratch memory that a lane can have.
pub const SCRATCH_LIMIT: u32 = 4096;
pub const PARAMETERS: u32 = 32;

/// The selectors of exports and fetches that name no channel.
pub const SELECT_ZERO: u8 = 4;
pub const SELECT_ONE: u8 = 5;
pub const SELECT_NONE: u8 = 7;
pub const SELECTOR_NAMES: [char; 8] = ['x', 'y', 'z', 'w', '0', '1', '?', '_'];

/// For each bank swizzle, the cycles in which operands a, b and c are read.
pub const VECTOR_CYCLES: [[u8; 3]; 6] =
    [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
pub const TRANS_CYCLES: [[u8; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];
/// `VEC_210`, which interpolation requires.
pub const INTERPOLATION_SWIZZLE: u8 = 5;

pub fn channel_name(channel: u8) -> char {
    SELECTOR_NAMES[usize::from(channel)]
}

//! Every bit field of every instruction format, declared once.

/// One instruction: two dwords, or four for a fetch. Bit 32 is bit 0 of the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word(pub u128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub low: u32,
    pub width: u32,
    pub meaning: Meaning,
    pub help: &'static str,
}

/// How a field's value is explained to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Number,
    Signed,
    Flag,
    /// One less than a count.
    Count,
    /// An address in 64-bit units.
    Address,
    Register,
    Selector,
    /// The operand with this index.
    Source(u8),
    Operation,
    Names(&'static [&'static str]),
}

impl Word {
    pub fn from_dwords(dwords: &[u32]) -> Word {
        Word(dwords.iter().rfold(0, |bits, &dword| bits << 32 | u128::from(dword)))
    }

    pub fn dword(self, index: usize) -> u32 {
        (self.0 >> (32 * index)) as u32
    }

    #[inline]
    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.low) as u32 & field.mask()
    }

    pub fn signed(self, field: Field) -> i32 {
        let unused = 32 - field.width;
        (self.get(field) << unused) as i32 >> unused
    }

    #[inline]
    pub fn has(self, field: Field) -> bool {
        self.get(field) != 0
    }

    #[inline]
    pub fn with(self, field: Field, value: impl Into<u32>) -> Word {
        let others = self.0 & !(u128::from(field.mask()) << field.low);
        Word(others | u128::from(value.into() & field.mask()) << field.low)
    }

    pub fn selectors(self, fields: [Field; 4]) -> [u8; 4] {
        fields.map(|field| self.get(field) as u8)
    }

    pub fn with_each<const N: usize>(self, fields: [Field; N], values: [u8; N]) -> Word {
        fields.into_iter().zip(values).fold(self, |word, (field, value)| word.with(field, value))
    }
}

impl Field {
    /// The highest value that it holds.
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }
}

/// Declares fields as `NAME dword.bit:width meaning "help"`, and a list of them.
macro_rules! fields {
    ($list:ident: $($name:ident $dword:literal, $low:literal: $width:literal $meaning:expr, $help:literal;)*) => {
        $(pub const $name: Field = Field {
            name: stringify!($name),
            low: 32 * $dword + $low,
            width: $width,
            meaning: $meaning,
            help: $help,
        };)*
        pub const $list: &[Field] = &[$($name),*];
    };
}

const LOCK_MODES: Meaning = Meaning::Names(&["unused", "16 constants", "32 constants", "loop"]);
const INDEX_REGISTERS: Meaning = Meaning::Names(&["none", "CF_IDX0", "CF_IDX1"]);

/// Control-flow instructions other than ALU clauses.
pub mod control {
    use super::Field;
    use super::Meaning::*;

    fields! { COMMON:
        VALID_PIXEL_MODE 1, 20:1 Flag, "Treats helper and killed lanes as inactive.";
        END_OF_PROGRAM 1, 21:1 Flag, "On Evergreen, the program ends after this instruction.";
        CF_INST 1, 22:8 Operation, "The control-flow operation.";
        BARRIER 1, 31:1 Flag, "Waits for earlier control-flow instructions.";
    }
    fields! { PLAIN:
        ADDR 0, 0:24 Address, "The clause or the jump's target, in 64-bit units.";
        JUMPTABLE_SEL 0, 24:3 Number, "The source of a jump table's index; unused here.";
        POP_COUNT 1, 0:3 Number, "Masks to pop from the stack.";
        CF_CONST 1, 3:5 Number, "A boolean or loop constant; unused here.";
        COND 1, 8:2 Names(&["active", "false", "boolean", "not boolean"]), "Which lanes take part.";
        COUNT 1, 10:6 Number, "A clause's fetches minus one, or the stream of an emitted vertex.";
        WHOLE_QUAD_MODE 1, 30:1 Flag, "Runs all lanes of a quad if any is active.";
    }
}

/// The control-flow instruction of an ALU clause, and its `ALU_EXT` prefix.
pub mod clause {
    use super::Meaning::*;
    use super::{Field, INDEX_REGISTERS, LOCK_MODES};

    fields! { COMMON:
        BANK0 0, 22:4 Number, "The constant buffer of the word's first cache set.";
        BANK1 0, 26:4 Number, "The constant buffer of the word's second cache set.";
        MODE0 0, 30:2 LOCK_MODES, "How much the first set locks.";
        MODE1 1, 0:2 LOCK_MODES, "How much the second set locks.";
        LINE0 1, 2:8 Number, "Where the first set starts, in lines of 16 constants.";
        LINE1 1, 10:8 Number, "Where the second set starts, in lines of 16 constants.";
        CF_INST 1, 26:4 Operation, "What happens to the mask stack around the clause.";
        BARRIER 1, 31:1 Flag, "Waits for earlier control-flow instructions.";
    }
    fields! { MAIN:
        ADDR 0, 0:22 Address, "The clause's first group, in 64-bit units.";
        COUNT 1, 18:7 Count, "The clause's instructions and literal pairs, minus one.";
        ALT_CONST 1, 25:1 Flag, "Reads another stage's constants; unused here.";
        WHOLE_QUAD_MODE 1, 30:1 Flag, "Runs all lanes of a quad if any is active.";
    }
    fields! { EXTENSION:
        INDEX0 0, 4:2 INDEX_REGISTERS, "The register that is added to the bank of set 0.";
        INDEX1 0, 6:2 INDEX_REGISTERS, "The register that is added to the bank of set 1.";
        INDEX2 0, 8:2 INDEX_REGISTERS, "The register that is added to the bank of set 2.";
        INDEX3 0, 10:2 INDEX_REGISTERS, "The register that is added to the bank of set 3.";
    }
    /// The bank, mode and line of a word's two sets.
    pub const SETS: [[Field; 3]; 2] = [[BANK0, MODE0, LINE0], [BANK1, MODE1, LINE1]];
    pub const INDICES: [Field; 4] = [INDEX0, INDEX1, INDEX2, INDEX3];
}

/// Exports and memory writes.
pub mod export {
    use super::Field;
    use super::Meaning::*;

    fields! { COMMON:
        ARRAY_BASE 0, 0:13 Number, "The first target, or the address in memory.";
        GPR 0, 15:7 Register, "The first register to send.";
        GPR_REL 0, 22:1 Flag, "Adds the loop index to the register; unused here.";
        INDEX_GPR 0, 23:7 Register, "The register whose x is added to an indexed write's address.";
        ELEM_SIZE 0, 30:2 Count, "Dwords in an element, minus one.";
        BURST 1, 16:4 Count, "Consecutive registers to send, minus one.";
        MARK 1, 30:1 Flag, "Asks for the acknowledgement that WAIT_ACK awaits, according to AMD's manual.";
    }
    fields! { SWIZZLED:
        TYPE 0, 13:2 Names(&["PIXEL", "POS", "PARAM"]), "The kind of target.";
        SEL_X 1, 0:3 Selector, "What the target's x receives.";
        SEL_Y 1, 3:3 Selector, "What the target's y receives.";
        SEL_Z 1, 6:3 Selector, "What the target's z receives.";
        SEL_W 1, 9:3 Selector, "What the target's w receives.";
    }
    fields! { MEMORY:
        WRITE_TYPE 0, 13:2 Names(&WRITE_TYPES), "Whether the write is indexed, and acknowledged.";
        ARRAY_SIZE 1, 0:12 Number, "The largest index; 4095 means no bound.";
        COMP_MASK 1, 12:4 Number, "The channels to write, with x in bit 0.";
    }
    pub const SELECTORS: [Field; 4] = [SEL_X, SEL_Y, SEL_Z, SEL_W];
    pub const WRITE_TYPES: [&str; 4] = ["WRITE", "WRITE_IND", "WRITE_ACK", "WRITE_IND_ACK"];
    /// The bits of `WRITE_TYPE`.
    pub const INDEXED: u32 = 1;
    pub const ACKNOWLEDGED: u32 = 2;
    pub const UNBOUNDED: u32 = 0xfff;
}

pub mod alu {
    use super::Field;
    use super::Meaning::*;

    fields! { COMMON:
        SRC0_SEL 0, 0:9 Source(0), "Operand a: a register, a constant, a literal or a forwarded result.";
        SRC0_REL 0, 9:1 Flag, "Adds the address register to a's register number.";
        SRC0_CHAN 0, 10:2 Selector, "The channel of a, or the number of its literal.";
        SRC1_SEL 0, 13:9 Source(1), "Operand b: a register, a constant, a literal or a forwarded result.";
        SRC1_REL 0, 22:1 Flag, "Adds the address register to b's register number.";
        SRC1_CHAN 0, 23:2 Selector, "The channel of b, or the number of its literal.";
        INDEX_MODE 0, 26:3 Names(&["AR"]), "The register that relative operands add.";
        PRED_SEL 0, 29:2 Names(&["always", "reserved", "if false", "if true"]), "Runs only where the predicate bit has this value, according to AMD's manual.";
        LAST 0, 31:1 Flag, "Ends the group.";
        BANK_SWIZZLE 1, 18:3 Number, "The cycles in which a, b and c use the register read ports.";
        DST_CHAN 1, 29:2 Selector, "The channel to write, which also chooses the vector slot.";
    }
    fields! { ARITHMETIC:
        SRC0_NEG 0, 12:1 Flag, "Negates a.";
        SRC1_NEG 0, 25:1 Flag, "Negates b.";
        DST_GPR 1, 21:7 Register, "The register to write.";
        DST_REL 1, 28:1 Flag, "Adds the address register to the destination's number.";
        CLAMP 1, 31:1 Flag, "Clamps the result to 0..1.";
    }
    fields! { TWO_OPERANDS:
        SRC0_ABS 1, 0:1 Flag, "Takes the magnitude of a, before negation.";
        SRC1_ABS 1, 1:1 Flag, "Takes the magnitude of b, before negation.";
        UPDATE_EXEC_MASK 1, 2:1 Flag, "Lanes that compare false become inactive when the clause ends.";
        UPDATE_PRED 1, 3:1 Flag, "Sets the lane's predicate bit.";
        WRITE 1, 4:1 Flag, "Writes the register. Otherwise the result is only forwarded.";
        OMOD 1, 5:2 Names(&["none", "*2", "*4", "/2"]), "Scales the result, before clamping.";
        OP2 1, 7:11 Operation, "The operation, of at most two operands.";
    }
    fields! { THIRD_OPERAND:
        SRC2_SEL 1, 0:9 Source(2), "Operand c: a register, a constant, a literal or a forwarded result.";
        SRC2_REL 1, 9:1 Flag, "Adds the address register to c's register number.";
        SRC2_CHAN 1, 10:2 Selector, "The channel of c, or the number of its literal.";
        OP3 1, 13:5 Operation, "The operation, of three operands or on local memory.";
    }
    fields! { THIRD_MODIFIER:
        SRC2_NEG 1, 12:1 Flag, "Negates c.";
    }
    fields! { LOCAL_MEMORY:
        IDX_OFFSET_4 0, 12:1 Number, "Bit 4 of the dword offset.";
        IDX_OFFSET_5 0, 25:1 Number, "Bit 5 of the dword offset.";
        IDX_OFFSET_1 1, 12:1 Number, "Bit 1 of the dword offset.";
        LDS_OP 1, 21:6 Operation, "The operation on local memory.";
        IDX_OFFSET_0 1, 27:1 Number, "Bit 0 of the dword offset.";
        IDX_OFFSET_2 1, 28:1 Number, "Bit 2 of the dword offset.";
        IDX_OFFSET_3 1, 31:1 Number, "Bit 3 of the dword offset.";
    }
    /// The selector, relative bit, channel and negation of each operand.
    pub const SOURCES: [[Field; 4]; 3] = [
        [SRC0_SEL, SRC0_REL, SRC0_CHAN, SRC0_NEG],
        [SRC1_SEL, SRC1_REL, SRC1_CHAN, SRC1_NEG],
        [SRC2_SEL, SRC2_REL, SRC2_CHAN, SRC2_NEG],
    ];
    pub const ABSOLUTE: [Field; 2] = [SRC0_ABS, SRC1_ABS];
    pub const IDX_OFFSET: [Field; 6] =
        [IDX_OFFSET_0, IDX_OFFSET_1, IDX_OFFSET_2, IDX_OFFSET_3, IDX_OFFSET_4, IDX_OFFSET_5];
    /// The value of `OP3` that announces `LDS_OP`.
    pub const LDS_INDEX_OP: u32 = 0x11;
}

/// What texture, vertex and scratch fetches share.
pub mod fetch {
    use super::Field;
    use super::Meaning::*;

    fields! { OPERATION:
        OP 0, 0:5 Operation, "The fetch operation, which also chooses the format.";
    }
    fields! { REGISTERS:
        SRC_GPR 0, 16:7 Register, "The register with the address or the coordinates.";
        SRC_REL 0, 23:1 Flag, "Adds the loop index to the source; unused here.";
        DST_GPR 1, 0:7 Register, "The register to write.";
        DST_REL 1, 7:1 Flag, "Adds the loop index to the destination; unused here.";
        DST_SEL_X 1, 9:3 Selector, "The result's component that x receives.";
        DST_SEL_Y 1, 12:3 Selector, "The result's component that y receives.";
        DST_SEL_Z 1, 15:3 Selector, "The result's component that z receives.";
        DST_SEL_W 1, 18:3 Selector, "The result's component that w receives.";
    }
    fields! { BINDING:
        WHOLE_QUAD 0, 7:1 Flag, "Fetches for all lanes of a quad if any is active.";
        RESOURCE 0, 8:8 Number, "The resource: constant buffers from 0, textures from 18.";
    }
    fields! { BUFFER:
        SRC_SEL 0, 24:2 Selector, "The channel with the index.";
        DATA_FORMAT 1, 22:6 Number, "The element's format: 35 is four floats, 34 four integers.";
        NUM_FORMAT 1, 28:2 Names(&["normalised", "integer", "scaled"]), "How integers are converted.";
        SIGNED 1, 30:1 Flag, "The components are signed.";
        SRF_MODE 1, 31:1 Flag, "How the most negative normalised value is mapped.";
        ENDIAN 2, 16:2 Number, "The byte swap.";
    }
    fields! { MEMORY:
        MEM_OP 0, 8:3 Operation, "The memory operation.";
    }
    pub const DESTINATION: [Field; 4] = [DST_SEL_X, DST_SEL_Y, DST_SEL_Z, DST_SEL_W];
    /// Values of `DATA_FORMAT`.
    pub const FOUR_INTEGERS: u32 = 34;
    pub const FOUR_FLOATS: u32 = 35;
}

pub mod texture {
    use super::Meaning::*;
    use super::{Field, INDEX_REGISTERS};

    fields! { FIELDS:
        INST_MOD 0, 5:2 Number, "The gathered component, fine gradients, or the multisample map.";
        ALT_CONST 0, 24:1 Flag, "Uses another stage's resources; unused here.";
        RESOURCE_INDEX 0, 25:2 INDEX_REGISTERS, "The register that is added to the resource.";
        SAMPLER_INDEX 0, 27:2 INDEX_REGISTERS, "The register that is added to the sampler.";
        LOD_BIAS 1, 21:7 Signed, "A fixed bias of the level.";
        NORMALIZED_X 1, 28:1 Flag, "x runs from 0 to 1, not in texels.";
        NORMALIZED_Y 1, 29:1 Flag, "y runs from 0 to 1, not in texels.";
        NORMALIZED_Z 1, 30:1 Flag, "z runs from 0 to 1; a layer or a cube face does not.";
        NORMALIZED_W 1, 31:1 Flag, "w runs from 0 to 1, not in texels.";
        OFFSET_X 2, 0:5 Signed, "The offset along x, in half texels.";
        OFFSET_Y 2, 5:5 Signed, "The offset along y, in half texels.";
        OFFSET_Z 2, 10:5 Signed, "The offset along z, in half texels.";
        SAMPLER 2, 15:5 Number, "The sampler state.";
        SRC_SEL_X 2, 20:3 Selector, "The source of coordinate x.";
        SRC_SEL_Y 2, 23:3 Selector, "The source of coordinate y.";
        SRC_SEL_Z 2, 26:3 Selector, "The source of coordinate z, the layer or the cube face.";
        SRC_SEL_W 2, 29:3 Selector, "The source of the level, the bias or the reference.";
    }
    pub const SOURCE: [Field; 4] = [SRC_SEL_X, SRC_SEL_Y, SRC_SEL_Z, SRC_SEL_W];
    pub const NORMALIZED: [Field; 4] = [NORMALIZED_X, NORMALIZED_Y, NORMALIZED_Z, NORMALIZED_W];
    pub const OFFSETS: [Field; 3] = [OFFSET_X, OFFSET_Y, OFFSET_Z];
}

pub mod vertex {
    use super::Meaning::*;
    use super::{Field, INDEX_REGISTERS};

    fields! { FIELDS:
        FETCH_TYPE 0, 5:2 Names(&["base vertex", "start instance", "nothing"]), "What is added to the index.";
        MEGA_FETCH_COUNT 0, 26:6 Number, "On Evergreen, the size of the prefetch.";
        USE_CONST_FIELDS 1, 21:1 Flag, "Takes the format from the resource.";
        OFFSET 2, 0:16 Number, "Bytes added to the address.";
        NO_STRIDE 2, 18:1 Flag, "Ignores the resource's stride.";
        MEGA_FETCH 2, 19:1 Flag, "On Evergreen, prefetches.";
        ALT_CONST 2, 20:1 Flag, "Uses another stage's resources; unused here.";
        RESOURCE_INDEX 2, 21:2 INDEX_REGISTERS, "The register that is added to the resource.";
    }
    /// The `FETCH_TYPE` that adds nothing.
    pub const PLAIN_INDEX: u32 = 2;
}

pub mod scratch {
    use super::Field;
    use super::Meaning::*;

    fields! { FIELDS:
        ELEM_SIZE 0, 5:2 Count, "Dwords in an element, minus one.";
        UNCACHED 0, 11:1 Flag, "Bypasses the cache, so that the lane's own writes are seen.";
        INDEXED 0, 12:1 Flag, "Adds the source channel to the address.";
        SRC_SEL_Y 0, 13:2 Selector, "A second source channel; unused here.";
        BURST 0, 26:4 Count, "Consecutive elements to read, minus one.";
        ARRAY_BASE 2, 0:13 Number, "The address in the lane's private memory, in vec4.";
        ARRAY_SIZE 2, 20:12 Number, "The largest index.";
    }
}

/// `TF_WRITE`, which stores a tessellation factor.
pub mod factor {
    use super::Field;
    use super::Meaning::*;

    fields! { FIELDS:
        SRC_GPR 0, 11:7 Register, "The register with the address and the factor.";
        SRC_SEL_X 0, 20:3 Selector, "The source of the byte address.";
        SRC_SEL_Y 0, 23:3 Selector, "The source of the factor.";
        SRC_SEL_Z 0, 26:3 Selector, "A third source; unused here.";
        DST_SEL 2, 0:12 Number, "Four destination selectors, all masked.";
    }
    pub const SOURCE: [Field; 3] = [SRC_SEL_X, SRC_SEL_Y, SRC_SEL_Z];
}

//! The tables of control-flow and fetch operations, and the formats that they take.

use super::fields::{alu, clause, control, export, factor, fetch, scratch, texture, vertex};
use super::{Field, LINE_CONSTANTS, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    FetchClause,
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
}

impl Format {
    pub fn fields(self) -> impl Iterator<Item = Field> {
        let parts: &[&[Field]] = match self {
            Format::Plain | Format::FetchClause => &[control::COMMON, control::PLAIN],
            Format::AluClause => &[clause::COMMON, clause::MAIN],
            Format::AluExtension => &[clause::COMMON, clause::EXTENSION],
            Format::Export => &[control::COMMON, export::COMMON, export::SWIZZLED],
            Format::MemoryWrite => &[control::COMMON, export::COMMON, export::MEMORY],
            Format::Op2 => &[alu::COMMON, alu::ARITHMETIC, alu::TWO_OPERANDS],
            Format::Op3 => &[alu::COMMON, alu::ARITHMETIC, alu::THIRD_OPERAND, alu::THIRD_MODIFIER],
            Format::Lds => &[alu::COMMON, alu::THIRD_OPERAND, alu::LOCAL_MEMORY],
            Format::Texture => {
                &[fetch::OPERATION, fetch::REGISTERS, fetch::BINDING, texture::FIELDS]
            }
            Format::Vertex => {
                &[fetch::OPERATION, fetch::REGISTERS, fetch::BINDING, fetch::BUFFER, vertex::FIELDS]
            }
            Format::Scratch => {
                &[fetch::OPERATION, fetch::REGISTERS, fetch::MEMORY, fetch::BUFFER, scratch::FIELDS]
            }
            Format::Factor => &[fetch::OPERATION, fetch::MEMORY, factor::FIELDS],
        };
        parts.iter().flat_map(|part| part.iter().copied())
    }
}

macro_rules! operations {
    ($type:ident: $($op:ident $name:literal $code:literal $format:ident $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type { $(#[doc = $help] $op),* }

        impl $type {
            fn from_code(code: u32) -> Option<Self> {
                match code { $($code => Some(Self::$op),)* _ => None }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$op),)* _ => None }
            }

            fn code(self) -> u32 {
                match self { $(Self::$op => $code),* }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$op => $name),* }
            }

            pub fn format(self) -> Format {
                match self { $(Self::$op => Format::$format),* }
            }

            pub fn help(self) -> &'static str {
                match self { $(Self::$op => $help),* }
            }
        }
    };
}

// The code of an ALU clause is given as the eight-bit field reads it, with its lower half clear.
operations! { ControlOp:
    Nop "NOP" 0x00 Plain "Nothing. On Evergreen it can carry the end of the program.";
    Tex "TEX" 0x01 FetchClause "Runs a clause of fetches through the texture cache.";
    Vtx "VTX" 0x02 FetchClause "Runs a clause of fetches through Evergreen's vertex cache.";
    Gds "GDS" 0x03 FetchClause "Runs a clause of global data share operations.";
    LoopEnd "LOOP_END" 0x05 Plain "Jumps back while any lane is still in the loop.";
    LoopStart "LOOP_START_DX10" 0x06 Plain "Opens a loop, or skips it if no lane is active.";
    LoopContinue "LOOP_CONTINUE" 0x08 Plain "The active lanes wait for the next pass of the loop.";
    LoopBreak "LOOP_BREAK" 0x09 Plain "The active lanes wait for the end of the loop.";
    Jump "JUMP" 0x0a Plain "Jumps, and pops, if no lane is active.";
    Push "PUSH" 0x0b Plain "Saves the set of active lanes.";
    Else "ELSE" 0x0d Plain "Activates the other lanes of the saved set, or jumps if there are none.";
    Pop "POP" 0x0e Plain "Restores a saved set of active lanes.";
    Call "CALL" 0x12 Plain "Calls a subroutine.";
    CallFetchShader "CALL_FS" 0x13 Plain "Runs the fetch shader, which loads the attributes.";
    Return "RET" 0x14 Plain "Returns from the fetch shader.";
    EmitVertex "EMIT_VERTEX" 0x15 Plain "What was written to the ring is a vertex.";
    EmitCutVertex "EMIT_CUT_VERTEX" 0x16 Plain "Emits a vertex and ends the strip.";
    CutVertex "CUT_VERTEX" 0x17 Plain "Ends the strip.";
    Kill "KILL" 0x18 Plain "Discards the active lanes' fragments.";
    WaitAck "WAIT_ACK" 0x1a Plain "Waits until earlier memory writes have landed.";
    End "CF_END" 0x20 Plain "Ends a program on Cayman.";
    Stream0Buffer0 "MEM_STREAM0_BUF0" 0x40 MemoryWrite "Writes transform feedback.";
    Stream0Buffer1 "MEM_STREAM0_BUF1" 0x41 MemoryWrite "Writes transform feedback.";
    Stream0Buffer2 "MEM_STREAM0_BUF2" 0x42 MemoryWrite "Writes transform feedback.";
    Stream0Buffer3 "MEM_STREAM0_BUF3" 0x43 MemoryWrite "Writes transform feedback.";
    Stream1Buffer0 "MEM_STREAM1_BUF0" 0x44 MemoryWrite "Writes transform feedback.";
    Stream1Buffer1 "MEM_STREAM1_BUF1" 0x45 MemoryWrite "Writes transform feedback.";
    Stream1Buffer2 "MEM_STREAM1_BUF2" 0x46 MemoryWrite "Writes transform feedback.";
    Stream1Buffer3 "MEM_STREAM1_BUF3" 0x47 MemoryWrite "Writes transform feedback.";
    Stream2Buffer0 "MEM_STREAM2_BUF0" 0x48 MemoryWrite "Writes transform feedback.";
    Stream2Buffer1 "MEM_STREAM2_BUF1" 0x49 MemoryWrite "Writes transform feedback.";
    Stream2Buffer2 "MEM_STREAM2_BUF2" 0x4a MemoryWrite "Writes transform feedback.";
    Stream2Buffer3 "MEM_STREAM2_BUF3" 0x4b MemoryWrite "Writes transform feedback.";
    Stream3Buffer0 "MEM_STREAM3_BUF0" 0x4c MemoryWrite "Writes transform feedback.";
    Stream3Buffer1 "MEM_STREAM3_BUF1" 0x4d MemoryWrite "Writes transform feedback.";
    Stream3Buffer2 "MEM_STREAM3_BUF2" 0x4e MemoryWrite "Writes transform feedback.";
    Stream3Buffer3 "MEM_STREAM3_BUF3" 0x4f MemoryWrite "Writes transform feedback.";
    Scratch "MEM_SCRATCH" 0x50 MemoryWrite "Writes a register to the lane's private memory.";
    Ring "MEM_RING" 0x52 MemoryWrite "Writes a register to the ring between two stages.";
    Export "EXPORT" 0x53 Export "Sends a register to the next stage or to a render target.";
    ExportDone "EXPORT_DONE" 0x54 Export "The last export of its kind.";
    Ring1 "MEM_RING1" 0x58 MemoryWrite "Writes a register to the ring of stream 1.";
    Ring2 "MEM_RING2" 0x59 MemoryWrite "Writes a register to the ring of stream 2.";
    Ring3 "MEM_RING3" 0x5a MemoryWrite "Writes a register to the ring of stream 3.";
    Alu "ALU" 0x80 AluClause "Runs a clause of ALU groups.";
    AluPushBefore "ALU_PUSH_BEFORE" 0x90 AluClause "Saves the set of active lanes, then runs a clause.";
    AluPopAfter "ALU_POP_AFTER" 0xa0 AluClause "Runs a clause, then restores a saved set of active lanes.";
    AluPop2After "ALU_POP2_AFTER" 0xb0 AluClause "Runs a clause, then pops twice.";
    AluExtension "ALU_EXT" 0xc0 AluExtension "Gives the next clause two more constant cache sets.";
    AluContinue "ALU_CONTINUE" 0xd0 AluClause "A clause joined with LOOP_CONTINUE. Its details are uncertain.";
    AluBreak "ALU_BREAK" 0xe0 AluClause "A clause joined with LOOP_BREAK. Its details are uncertain.";
    AluElseAfter "ALU_ELSE_AFTER" 0xf0 AluClause "A clause joined with ELSE. Its details are uncertain.";
}

// The code of a memory operation has `MEM_OP` in its second byte, as the word does.
operations! { FetchOp:
    Vertex "VFETCH" 0x00 Vertex "Reads an element of a buffer.";
    Semantic "SEMFETCH" 0x01 Vertex "Reads an element of a buffer into the register that a table names.";
    ReadScratch "READ_SCRATCH" 0x02 Scratch "Reads a vec4 of the lane's private memory.";
    WriteFactor "TF_WRITE" 0x502 Factor "Stores a tessellation factor.";
    Load "LD" 0x03 Texture "One unfiltered texel, at integer coordinates, with the level or sample in w.";
    Size "GET_TEXTURE_RESINFO" 0x04 Texture "The size of a level, and the number of levels.";
    SampleCount "GET_NUMBER_OF_SAMPLES" 0x05 Texture "The samples in each texel.";
    Level "GET_LOD" 0x06 Texture "The level that a sample would use.";
    GradientsH "GET_GRADIENTS_H" 0x07 Texture "The change of each channel across the quad.";
    GradientsV "GET_GRADIENTS_V" 0x08 Texture "The change of each channel up the quad.";
    SetOffsets "SET_TEXTURE_OFFSETS" 0x09 Texture "Sets the texel offsets of a later gather in the clause.";
    SetGradientsH "SET_GRADIENTS_H" 0x0b Texture "Sets the horizontal gradients of a later sample in the clause.";
    SetGradientsV "SET_GRADIENTS_V" 0x0c Texture "Sets the vertical gradients of a later sample in the clause.";
    BufferSize "GET_BUFFER_RESINFO" 0x0e Vertex "The number of elements in a buffer.";
    Sample "SAMPLE" 0x10 Texture "Samples a texture, at the level that the quad's differences give.";
    SampleLevel "SAMPLE_L" 0x11 Texture "Samples at the level in w.";
    SampleBias "SAMPLE_LB" 0x12 Texture "Samples with the level biased by w.";
    SampleLevelZero "SAMPLE_LZ" 0x13 Texture "Samples at level 0.";
    SampleGradients "SAMPLE_G" 0x14 Texture "Samples with the gradients that were set earlier in the clause.";
    Gather "GATHER4" 0x15 Texture "One component of the four nearest texels.";
    GatherOffset "GATHER4_O" 0x17 Texture "A gather with the offsets that were set earlier in the clause.";
    Compare "SAMPLE_C" 0x18 Texture "Compares a depth texture with the reference in w.";
    CompareLevel "SAMPLE_C_L" 0x19 Texture "Compares with the reference in z, at the level in w.";
    CompareBias "SAMPLE_C_LB" 0x1a Texture "Compares with the reference in z, with the level biased by w.";
    CompareLevelZero "SAMPLE_C_LZ" 0x1b Texture "Compares with the reference in w, at level 0.";
    CompareGradients "SAMPLE_C_G" 0x1c Texture "Compares with the reference in w, with the gradients that were set.";
    GatherCompare "GATHER4_C" 0x1d Texture "Compares the four nearest texels with the reference in w.";
    GatherCompareOffset "GATHER4_C_O" 0x1f Texture "A comparing gather with the offsets that were set.";
}

impl ControlOp {
    pub fn of(word: Word) -> Option<ControlOp> {
        let code = word.get(control::CF_INST);
        Self::from_code(if code >= 0x80 { code & 0xf0 } else { code })
    }

    /// An instruction with every other field clear, but for the barrier.
    pub fn word(self) -> Word {
        Word::default().with(control::CF_INST, self.code()).with(control::BARRIER, true)
    }

    pub fn jumps(self) -> bool {
        use ControlOp::*;
        matches!(self, LoopEnd | LoopStart | LoopContinue | LoopBreak | Jump | Else | Call)
    }
}

impl FetchOp {
    pub fn of(word: Word) -> Option<FetchOp> {
        let code = word.get(fetch::OP);
        let is_memory = code == FetchOp::ReadScratch.code();
        Self::from_code(if is_memory { code | word.get(fetch::MEM_OP) << 8 } else { code })
    }

    pub fn word(self) -> Word {
        Word(self.code().into())
    }

    /// Whether it reads the other lanes of its quad.
    pub fn needs_quad(self) -> bool {
        use FetchOp::*;
        matches!(
            self,
            Level | GradientsH | GradientsV | Sample | SampleBias | Compare | CompareBias
        )
    }

    /// Whether it samples or gathers.
    pub fn is_lookup(self) -> bool {
        use FetchOp::*;
        matches!(self, Sample | SampleLevel | SampleBias | SampleLevelZero | SampleGradients)
            || matches!(self, Gather | GatherOffset)
            || self.compares()
    }

    /// Whether it compares a depth texture with a reference.
    pub fn compares(self) -> bool {
        use FetchOp::*;
        matches!(self, Compare | CompareLevel | CompareBias | CompareLevelZero | CompareGradients)
            || matches!(self, GatherCompare | GatherCompareOffset)
    }

    pub fn needs_gradients(self) -> bool {
        matches!(self, FetchOp::SampleGradients | FetchOp::CompareGradients)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExportKind {
    Pixel,
    Position,
    Parameter,
}

impl ExportKind {
    pub const ALL: [ExportKind; 3] = [Self::Pixel, Self::Position, Self::Parameter];
    /// The number of the first position target.
    pub const POSITION_BASE: u32 = 60;
    /// The pixel target with the depth in x.
    pub const DEPTH_TARGET: u32 = 61;

    pub fn name(self) -> &'static str {
        ["PIXEL", "POS", "PARAM"][self as usize]
    }
}

/// A set of the constant cache: part of a buffer, locked for one ALU clause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pub bank: u8,
    /// The number of cache lines that are locked, or 0 if the set is unused.
    pub lines: u8,
    pub first_line: u8,
    /// 1 or 2 adds CF_IDX0 or CF_IDX1 to the bank.
    pub index: u8,
}

impl Lock {
    /// The constants of its bank that it holds.
    pub fn constants(self) -> std::ops::Range<u32> {
        let first = u32::from(self.first_line) * LINE_CONSTANTS;
        first..first + u32::from(self.lines.min(2)) * LINE_CONSTANTS
    }
}

//! Which operations of NIR Mesa turns into each opcode.

use backend::log::Purpose::{self, *};
use nir::AluOp::*;

pub fn of(operation: &str) -> Purpose {
    let name = operation.split([' ', '*', '/']).next().unwrap_or_default().trim_end_matches("_sat");
    let comparison = ["PRED_SET", "SET", "KILL"].iter().find_map(|it| name.strip_prefix(it));
    if let Some(condition) = comparison {
        return MayCompute(match condition.trim_end_matches("_DX10") {
            "E" => &[Feq, Seq],
            "NE" => &[Fneu, Sne],
            "GT" => &[Flt, Slt],
            "GE" => &[Fge, Sge],
            "E_INT" => &[Ieq],
            "NE_INT" => &[Ine],
            "GT_INT" => &[Ilt],
            "GE_INT" => &[Ige],
            "GT_UINT" => &[Ult],
            "GE_UINT" => &[Uge],
            _ => return Other,
        });
    }
    Computes(match name {
        "MOV" => return Copies,
        "MOVA_INT" => return Indexes,
        _ if name.starts_with("CND") => {
            return MayCompute(&[Bcsel, Fcsel, FcselGt, FcselGe, IcselGt, IcselGe]);
        }
        // The last product of a dot product is a multiplication too.
        "MUL" | "MUL_IEEE" => return MayCompute(&[Fmul, Fmulz]),
        "RECIP_IEEE" => return MayCompute(&[Frcp]),
        "ADD" => &[Fadd, Fsub],
        "MULADD_IEEE" => &[Ffma],
        "MIN" | "MIN_DX10" => &[Fmin],
        "MAX" | "MAX_DX10" => &[Fmax],
        "FLOOR" => &[Ffloor],
        "CEIL" => &[Fceil],
        "FRACT" => &[Ffract],
        "SQRT_IEEE" => &[Fsqrt],
        "RECIPSQRT_IEEE" => &[Frsq],
        "EXP_IEEE" => &[Fexp2],
        "LOG_IEEE" | "LOG_CLAMPED" => &[Flog2],
        "ADD_INT" => &[Iadd],
        "SUB_INT" => &[Isub, Ineg],
        "MULLO_INT" | "MULLO_UINT" => &[Imul],
        "MULHI_UINT" => &[UmulHigh],
        "MIN_INT" => &[Imin],
        "MAX_INT" => &[Imax],
        "MIN_UINT" => &[Umin],
        "MAX_UINT" => &[Umax],
        "AND_INT" => &[Iand, B2f, B2i],
        "OR_INT" => &[Ior],
        "XOR_INT" => &[Ixor],
        "NOT_INT" => &[Inot],
        "LSHL_INT" => &[Ishl],
        "ASHR_INT" => &[Ishr],
        "LSHR_INT" => &[Ushr],
        "INT_TO_FLT" => &[I2f],
        "UINT_TO_FLT" => &[U2f],
        _ => return Other,
    })
}

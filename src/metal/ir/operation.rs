//! The table of operators and built-in functions: names, types and spelling in Metal.

use base::machine::{Axis, Scalar};

use super::Type;

/// How Metal writes an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// An infix operator, with its precedence in C++. A higher one binds tighter.
    Infix(&'static str, u8),
    Prefix(&'static str),
    Function(&'static str),
    /// Metal has none, so a transform must replace it.
    Unsupported,
}

/// Which operands an operation takes, and what it gives.
#[derive(Clone, Copy)]
enum Typing {
    /// Numbers, of which one may be a scalar beside a vector, or matrices.
    Arithmetic,
    /// This many operands of the result's type, whose lanes are of one of these types.
    Same(usize, &'static [Scalar]),
    Compare(&'static [Scalar]),
    Shift,
    /// This many operands of one type, to a scalar.
    Reduce(usize, Scalar),
    Mix,
    Select,
    Cross,
    Transpose,
    PackHalves,
    UnpackHalves,
}

macro_rules! operations {
    ($($operation:ident $name:literal $typing:expr, $spelling:expr, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation { $(#[doc = $help] $operation),* }

        static TABLE: &[(Operation, &str, Typing, Spelling, &str)] = {
            use {Scalar::*, Spelling::*, Typing::*};
            const FLOAT: &[Scalar] = &[Float];
            const SIGNED: &[Scalar] = &[Float, Int];
            const NUMBER: &[Scalar] = &[Float, Int, Uint];
            const BITS: &[Scalar] = &[Int, Uint, Bool];
            const ANY: &[Scalar] = &[Float, Int, Uint, Bool];
            &[$((Operation::$operation, $name, $typing, $spelling, $help)),*]
        };
    };
}

operations! {
    Add "add" Arithmetic, Infix("+", 11), "a + b; integers wrap.";
    Sub "sub" Arithmetic, Infix("-", 11), "a - b; integers wrap.";
    Mul "mul" Arithmetic, Infix("*", 12), "a * b; integers wrap.";
    Div "div" Arithmetic, Infix("/", 12), "a / b; an integer divided by 0 stays as it is.";
    Mod "mod" Arithmetic, Infix("%", 12), "The remainder of a / b, with the sign of a.";
    And "and" Same(2, BITS), Infix("&", 7), "a AND b, for bits or booleans.";
    Or "or" Same(2, BITS), Infix("|", 5), "a OR b, for bits or booleans.";
    Xor "xor" Same(2, BITS), Infix("^", 6), "a XOR b, for bits or booleans.";
    Shl "shl" Shift, Infix("<<", 10), "a shifted left by the low five bits of b.";
    Shr "shr" Shift, Infix(">>", 10), "a shifted right by the low five bits of b.";
    Eq "eq" Compare(ANY), Infix("==", 8), "a == b";
    Neq "neq" Compare(ANY), Infix("!=", 8), "a != b";
    Lt "lt" Compare(NUMBER), Infix("<", 9), "a < b";
    Gt "gt" Compare(NUMBER), Infix(">", 9), "a > b";
    Lte "lte" Compare(NUMBER), Infix("<=", 9), "a <= b";
    Gte "gte" Compare(NUMBER), Infix(">=", 9), "a >= b";
    Negation "negation" Same(1, SIGNED), Prefix("-"), "-a";
    Complement "complement" Same(1, &[Int, Uint]), Prefix("~"), "a with every bit inverted.";
    Not "not" Same(1, &[Bool]), Prefix("!"), "NOT a";

    Abs "abs" Same(1, NUMBER), Function("abs"), "The magnitude of a.";
    Sign "sign" Same(1, SIGNED), Function("sign"), "-1, 0 or 1, by the sign of a.";
    Min "min" Same(2, NUMBER), Function("min"), "The smaller of a and b.";
    Max "max" Same(2, NUMBER), Function("max"), "The larger of a and b.";
    Clamp "clamp" Same(3, NUMBER), Function("clamp"), "a clamped to b..c.";
    Saturate "saturate" Same(1, FLOAT), Function("saturate"), "a clamped to 0..1.";
    Floor "floor" Same(1, FLOAT), Function("floor"), "a rounded down.";
    Ceil "ceil" Same(1, FLOAT), Function("ceil"), "a rounded up.";
    Trunc "trunc" Same(1, FLOAT), Function("trunc"), "a rounded towards zero.";
    Round "round" Same(1, FLOAT), Unsupported, "a rounded to nearest, ties to even.";
    Fract "fract" Same(1, FLOAT), Function("fract"), "a - floor(a)";
    Sqrt "sqrt" Same(1, FLOAT), Function("sqrt"), "The square root of a.";
    InverseSqrt "inverseSqrt" Same(1, FLOAT), Function("rsqrt"), "1 / sqrt(a)";
    Exp "exp" Same(1, FLOAT), Function("exp"), "e to the power a.";
    Exp2 "exp2" Same(1, FLOAT), Function("exp2"), "2 to the power a.";
    Log "log" Same(1, FLOAT), Function("log"), "The natural logarithm of a.";
    Log2 "log2" Same(1, FLOAT), Function("log2"), "The logarithm of a to base 2.";
    Pow "pow" Same(2, FLOAT), Function("pow"), "a to the power b.";
    Sin "sin" Same(1, FLOAT), Function("sin"), "The sine of a radians.";
    Cos "cos" Same(1, FLOAT), Function("cos"), "The cosine of a radians.";
    Tan "tan" Same(1, FLOAT), Function("tan"), "The tangent of a radians.";
    Radians "radians" Same(1, FLOAT), Unsupported, "a degrees in radians.";
    Degrees "degrees" Same(1, FLOAT), Unsupported, "a radians in degrees.";
    Fma "fma" Same(3, FLOAT), Function("fma"), "a * b + c";
    Mix "mix" Mix, Function("mix"), "a * (1 - c) + b * c";
    Step "step" Same(2, FLOAT), Function("step"), "1 where b >= a, and 0 elsewhere.";
    Smoothstep "smoothstep" Same(3, FLOAT), Function("smoothstep"), "A smooth rise of c from a to b.";
    Select "select" Select, Function("select"), "b where c is true, and a elsewhere.";
    Any "any" Reduce(1, Bool), Function("any"), "Whether some lane is true.";
    All "all" Reduce(1, Bool), Function("all"), "Whether every lane is true.";
    Dot "dot" Reduce(2, Float), Function("dot"), "The dot product.";
    Length "length" Reduce(1, Float), Function("length"), "The length of a vector.";
    Distance "distance" Reduce(2, Float), Function("distance"), "The length of a - b.";
    Normalize "normalize" Same(1, FLOAT), Function("normalize"), "a scaled to length 1.";
    Reflect "reflect" Same(2, FLOAT), Function("reflect"), "a mirrored in the plane with normal b.";
    Cross "cross" Cross, Function("cross"), "The cross product.";
    Transpose "transpose" Transpose, Function("transpose"), "A matrix's rows as columns.";
    Pack2x16 "pack2x16float" PackHalves, Function("as_type<uint>"), "Two floats as the fp16 halves of a word.";
    Unpack2x16 "unpack2x16float" UnpackHalves, Function("float2"), "The fp16 halves of a word.";
    Dpdx "dpdx" Same(1, FLOAT), Function("dfdx"), "How a changes to the next pixel in x.";
    Dpdy "dpdy" Same(1, FLOAT), Function("dfdy"), "How a changes to the next pixel in y.";

    GlslMod "glsl.mod" Same(2, FLOAT), Unsupported, "a - b * floor(a / b), which has the sign of b.";
    MslFmod "msl.fmod" Same(2, FLOAT), Function("fmod"), "a - b * trunc(a / b), which has the sign of a.";
    MslRint "msl.rint" Same(1, FLOAT), Function("rint"), "a rounded to nearest, ties to even.";
}

impl Operation {
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn spelling(self) -> Spelling {
        TABLE[self as usize].3
    }

    pub fn help(self) -> &'static str {
        TABLE[self as usize].4
    }

    pub fn from_name(name: &str) -> Option<Operation> {
        TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn derivative_axis(self) -> Option<Axis> {
        match self {
            Operation::Dpdx => Some(Axis::X),
            Operation::Dpdy => Some(Axis::Y),
            _ => None,
        }
    }

    /// The type of the result, or `None` if the operation does not take such operands.
    pub fn result_type(self, operands: &[Type]) -> Option<Type> {
        use Scalar::*;
        use Type::*;
        let first = *operands.first()?;
        let alike = |count, scalars: &[Scalar]| {
            operands.len() == count
                && operands.iter().all(|&operand| operand == first)
                && first.scalar().is_some_and(|scalar| scalars.contains(&scalar))
        };
        let fits = |scalar, other| other == Vector(scalar, 1) || other == first.with_scalar(scalar);
        match (TABLE[self as usize].2, operands) {
            (Typing::Arithmetic, &[left, right]) => self.arithmetic_type(left, right),
            (Typing::Same(count, scalars), _) => alike(count, scalars).then_some(first),
            (Typing::Compare(scalars), _) => alike(2, scalars).then(|| first.with_scalar(Bool)),
            (Typing::Reduce(count, scalar), _) => {
                alike(count, &[scalar]).then_some(Vector(scalar, 1))
            }
            (Typing::Shift, &[Vector(Int | Uint, width), places]) => {
                (places == Vector(Uint, width)).then_some(first)
            }
            (Typing::Mix, &[Vector(Float, _), second, weight]) => {
                (second == first && fits(Float, weight)).then_some(first)
            }
            (Typing::Select, &[Vector(..), second, condition]) => {
                (second == first && fits(Bool, condition)).then_some(first)
            }
            (Typing::Cross, [Vector(Float, 3), Vector(Float, 3)]) => Some(first),
            (Typing::Transpose, &[Matrix { columns, rows }]) => {
                Some(Matrix { columns: rows, rows: columns })
            }
            (Typing::PackHalves, [Vector(Float, 2)]) => Some(Type::U32),
            (Typing::UnpackHalves, [Vector(Uint, 1)]) => Some(Vector(Float, 2)),
            _ => None,
        }
    }

    fn arithmetic_type(self, left: Type, right: Type) -> Option<Type> {
        use Operation::*;
        use Scalar::Float;
        use Type::*;
        match (self, left, right) {
            (_, Vector(scalar, first), Vector(other, second)) => {
                let fits = first == second || first.min(second) == 1;
                (fits && scalar == other && scalar != Scalar::Bool)
                    .then_some(Vector(scalar, first.max(second)))
            }
            (Add | Sub, Matrix { .. }, _) => (left == right).then_some(left),
            (Mul, Matrix { .. }, Vector(Float, 1)) => Some(left),
            (Mul, Vector(Float, 1), Matrix { .. }) => Some(right),
            (Mul, Matrix { columns, rows }, Vector(Float, width)) => {
                (width == columns).then_some(Vector(Float, rows))
            }
            (Mul, Vector(Float, width), Matrix { columns, rows }) => {
                (width == rows).then_some(Vector(Float, columns))
            }
            (Mul, Matrix { columns: inner, rows }, Matrix { columns, rows: other }) => {
                (inner == other).then_some(Matrix { columns, rows })
            }
            _ => None,
        }
    }
}

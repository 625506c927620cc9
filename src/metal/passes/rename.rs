//! Changes the names that Metal reserves, and those that would clash in its scopes.

use std::sync::Arc;

use base::trace::{Context, Pass, PassResult};

use crate::ir::{Module, NameSet, Op};

pub const RENAME_KEYWORDS: Pass<Module> = Pass::required(
    "rename_keywords",
    "Renames whatever has the name of a Metal keyword, type or function, or of something else in scope.",
    run,
);

/// The words of C++ and of Metal, and the names in `metal_stdlib` that the writer or a macro uses.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t \
    char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export \
    extern false final float for friend goto if inline int long main mutable namespace new noexcept \
    not not_eq nullptr operator or or_eq override private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union \
    unsigned using virtual void volatile wchar_t while xor xor_eq \
    access array as_type assert atomic bfloat compute constant device fragment half kernel matrix \
    mesh metal object object_data ptrdiff_t ray_data sampler size_t stage_in thread threadgroup \
    threadgroup_imageblock uchar uint ulong uniform ushort vec vertex visible \
    abs all any bias ceil clamp cos cross dfdx dfdy discard_fragment distance dot exp exp2 floor fma \
    fmod fract gradient2d gradient3d gradientcube length level log log2 max min mix normalize pow \
    reflect rint rsqrt saturate select sign sin smoothstep sqrt step tan transpose trunc \
    HUGE_VALF HUGE_VALH INFINITY MAXFLOAT MAXHALF NAN NULL";

/// Families of types and macros. A vector or matrix type is a scalar's name and then digits.
const RESERVED_PREFIXES: &[&str] = &[
    "__",
    "packed_",
    "texture1d",
    "texture2d",
    "texture3d",
    "texturecube",
    "texture_buffer",
    "depth2d",
    "depthcube",
    "METAL_",
    "M_",
    "FLT_",
    "HALF_",
    "DBL_",
    "INT_",
    "UINT_",
    "CHAR_",
    "FP_",
];
const SCALARS: &[&str] =
    &["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float"];

fn is_reserved(name: &str) -> bool {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == 'x');
    // The writer calls values that have no name `_1`, `_2` and so on.
    let after_underscore = name.strip_prefix('_').and_then(|rest| rest.chars().next());
    after_underscore.is_some_and(|letter| !letter.is_ascii_lowercase())
        || SCALARS.contains(&stem)
        || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || RESERVED.split(' ').any(|word| word == name)
}

/// Makes a name legal and unique in its scope, and returns whether it had to change.
fn make_unique(name: &mut Arc<str>, scope: &mut NameSet) -> bool {
    let allowed = if is_reserved(name) {
        format!("tint_{}", name.trim_start_matches('_')).into()
    } else {
        name.clone()
    };
    let unique = scope.claim(&allowed);
    std::mem::replace(name, unique) != *name
}

fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut globals, mut changed) = (NameSet::default(), false);
    // The entry point is first, since the host knows it by name.
    for &function in module.order.iter().rev() {
        changed |= make_unique(&mut module.functions[function].name, &mut globals);
    }
    for id in module.structs_in_use() {
        let declaration = &mut module.types[id];
        changed |= make_unique(&mut declaration.name, &mut globals);
        let mut members = NameSet::default();
        members.claim(&declaration.name);
        for member in &mut declaration.members {
            changed |= make_unique(&mut member.name, &mut members);
        }
    }
    for &function in &module.order {
        let function = &module.functions[function];
        let declarations =
            module.insts_within(function.body).filter(|it| matches!(it.op, Op::Let | Op::Var(_)));
        let parameters = function.parameters.iter().map(|parameter| parameter.value);
        let declared: Vec<_> = parameters.chain(declarations.map(|inst| inst.results[0])).collect();
        let mut locals = globals.clone();
        for value in declared {
            if let Some(name) = &mut module.values[value].name {
                changed |= make_unique(name, &mut locals);
            }
        }
    }
    Ok(changed)
}

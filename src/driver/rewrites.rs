//! What switching optimisation off leaves out.

/// The passes that fold, share or regroup arithmetic. Those that only remove copies and dead code
/// stay, so that what is left to schedule is the source's own operations. Constant folding stays too,
/// since a constant index must become a place, but it spares arithmetic on floats.
const REWRITES: [&str; 11] = [
    "cse",
    "algebraic",
    "reassociate",
    "gp_simplify",
    "gp_factor",
    "gp_balance",
    "pp_idioms",
    "vectorize",
    "number_values",
    "reassociate_sums",
    "distribute_products",
];

/// The passes that were switched off by name, and the rewrites if optimisation is off.
pub fn disabled_passes(named: &[String], unoptimised: bool) -> Vec<String> {
    let rewrites = REWRITES.into_iter().filter(|_| unoptimised).map(str::to_owned);
    named.iter().cloned().chain(rewrites).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::Target;

    #[test]
    fn every_rewrite_is_an_optional_pass_of_some_target() {
        let passes: Vec<_> = Target::ALL.into_iter().flat_map(Target::passes).collect();
        for name in REWRITES {
            assert!(passes.iter().any(|pass| pass.name == name && pass.optional), "{name}");
        }
    }
}

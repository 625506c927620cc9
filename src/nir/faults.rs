//! The faults that can be planted in the shared passes.

base::planted_faults! {
    UNTURNED_COMPARISON "unturned-comparison" ".frag" "algebraic"
        "A wrong algebraic rule: -a < -b becomes a < b.";
    SWAPPED_OPERANDS "swapped-operands" ".frag" "cse"
        "Subtractions and comparisons are taken to commute, so b - a reuses a - b.";
    LAST_TURN_LOST "last-turn-lost" ".frag" "unroll"
        "A loop is written out one turn short.";
}

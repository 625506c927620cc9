//! The faults that can be planted in this back end's passes.

base::planted_faults! {
    LOST_CLAMP "pp-lost-clamp" ".frag" "fold_modifiers"
        "A lost modifier: a clamp is removed, but the operation before it does not take it on.";
    INVERTED_DISCARD "pp-inverted-discard" ".frag" "fuse_conditions"
        "A comparison that moves into a discard gets the opposite condition.";
}

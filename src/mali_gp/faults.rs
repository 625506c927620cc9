//! The faults that can be planted in this back end's passes.

base::planted_faults! {
    LOST_NEGATION "gp-lost-negation" ".vert" "gp_simplify"
        "A lost modifier: the sign that is taken out of a product's factors is not put back.";
    FORWARDING_DISTANCE "gp-forwarding-distance" ".vert" "gp_schedule"
        "A forwarding distance is off by one: a result from two words back is read from one.";
}

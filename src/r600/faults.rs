//! The faults that can be planted in this back end's passes.

base::planted_faults! {
    LOST_MAGNITUDE "r600-lost-magnitude" ".frag" "copy_prop_forward"
        "A lost modifier: reading through a move forgets that it takes the magnitude.";
    DROPPED_DEPENDENCE "r600-dropped-dependence" ".frag" "schedule"
        "A write-after-read edge is dropped, so a variable can be overwritten before it is read.";
    MISSED_INTERFERENCE "r600-missed-interference" ".frag" "allocate_registers"
        "A missed interference: a register is handed on one group before its last read.";
}

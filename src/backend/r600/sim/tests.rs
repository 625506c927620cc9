//! The simulator on code written by hand.

//! The Mali-400 geometry processor.

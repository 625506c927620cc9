//! The Mali-400 pixel processor.

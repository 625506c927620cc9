//! Running whole draws over any executor.

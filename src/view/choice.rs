//! One entry in a list of things to choose from.

use serde::{Deserialize, Serialize};

/// A name for links and the command line, and one for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub name: String,
    pub label: String,
}

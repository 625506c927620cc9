//! The Learn mode's data: how a schedule was made, and making one by hand.

use serde::{Deserialize, Serialize};

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {}

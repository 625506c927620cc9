//! The Tune mode's data: whether a shader fits, what it costs, and what it draws.

use serde::{Deserialize, Serialize};

/// What a link keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {}

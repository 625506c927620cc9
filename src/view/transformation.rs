//! What a pass did with one loop or one `if`, or why it left it alone.

use serde::{Deserialize, Serialize};

use crate::OriginId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transformation {
    /// The loop or the branch.
    pub origin: OriginId,
    /// Such as `unrolled by 4` or `not if-converted`.
    pub outcome: String,
    /// The code that results, in the order in which it runs.
    pub parts: Vec<Part>,
    pub steps: Vec<TransformationStep>,
}

/// A stretch of code, such as one copy of a loop's body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub title: String,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub opcode: String,
    pub origin: OriginId,
    /// The index of the step that adds it.
    pub step: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TransformationStep {
    /// If set, `text` continues a sentence that starts with the name of the item of this origin.
    pub subject: Option<OriginId>,
    pub text: String,
}

impl Transformation {
    pub fn new(origin: OriginId, outcome: impl Into<String>) -> Self {
        Self { origin, outcome: outcome.into(), parts: Vec::new(), steps: Vec::new() }
    }

    pub fn step(mut self, text: impl Into<String>) -> Self {
        self.steps.push(TransformationStep { subject: None, text: text.into() });
        self
    }

    /// Adds a part, whose operations appear with the latest step.
    pub fn part(
        mut self,
        title: impl Into<String>,
        operations: impl IntoIterator<Item = (String, OriginId)>,
    ) -> Self {
        self.parts.push(Part { title: title.into(), items: Vec::new() });
        operations.into_iter().fold(self, |it, (opcode, origin)| it.item(opcode, origin))
    }

    /// Adds an operation to the last part. It appears with the latest step.
    pub fn item(mut self, opcode: String, origin: OriginId) -> Self {
        let step = self.steps.len().saturating_sub(1) as u32;
        let part = self.parts.last_mut().expect("a part was begun");
        part.items.push(Item { opcode, origin, step });
        self
    }
}

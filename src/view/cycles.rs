//! The cycles that a shader takes on a family of machines.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CycleChart {
    /// What is varied, such as `width`.
    pub label: String,
    /// What is varied and what stays, in a sentence.
    pub help: String,
    /// The figure that the chosen machine has.
    pub own: u32,
    /// Each figure with its machine's cycles. There are none if the shader does not fit or end.
    pub points: Vec<(u32, Option<u64>)>,
}

impl CycleChart {
    /// Two columns, with a tab between them.
    pub fn text(&self) -> String {
        let row = |(figure, cycles): &(u32, Option<u64>)| {
            format!("{figure}\t{}\n", cycles.map_or("-".to_owned(), |it| it.to_string()))
        };
        format!("{}\tcycles\n{}", self.label, self.points.iter().map(row).collect::<String>())
    }
}

//! Finds a listing's basic blocks from the labels and jumps that its printer reports.

use std::collections::BTreeMap;

use view::{Block, Sort};

/// How control leaves a line. The numbers are the printer's labels.
#[derive(Clone, Copy)]
pub enum Exit {
    /// Control goes to the label, and never to the next line. One line may have several jumps.
    Jump(u32),
    /// Control goes to the label or to the next line.
    Branch(u32),
    Stop,
}

/// The labels and exits that a printer reported. Each entry starts with its line, and both lists
/// are in order of line.
#[derive(Default)]
pub struct Marks {
    pub labels: Vec<(u32, u32)>,
    pub exits: Vec<(u32, Exit)>,
}

impl Marks {
    /// Splits the lines from the first label up to `end` into basic blocks.
    pub fn blocks(&self, end: u32) -> Vec<Block> {
        let Some(&(first, _)) = self.labels.first() else { return Vec::new() };
        // Each function numbers its labels afresh, and no jump leaves its function.
        let mut scopes = vec![(first, BTreeMap::new())];
        for &(line, label) in &self.labels {
            if scopes.last().is_some_and(|(_, lines)| lines.contains_key(&label)) {
                scopes.push((line, BTreeMap::new()));
            }
            let (_, lines) = scopes.last_mut().expect("the list starts with one scope");
            lines.insert(label, line);
        }
        let target = |&(line, exit): &(u32, Exit)| {
            let (Exit::Jump(label) | Exit::Branch(label)) = exit else { return None };
            let scope = scopes.partition_point(|scope| scope.0 <= line).checked_sub(1)?;
            scopes[scope].1.get(&label).copied()
        };
        let next_label = |line: u32| {
            self.labels.get(self.labels.partition_point(|it| it.0 <= line)).map(|it| it.0)
        };
        let leaders = self.exits.iter().flat_map(|exit| [target(exit), next_label(exit.0)]);
        let mut starts: Vec<_> =
            leaders.flatten().chain([first]).filter(|&line| line < end).collect();
        starts.order();
        starts.dedup();
        let block = |(index, &start): (usize, &u32)| {
            let end = starts.get(index + 1).copied().unwrap_or(end);
            let within = |line| self.exits.partition_point(|exit| exit.0 < line);
            let exits = &self.exits[within(start)..within(end)];
            let falls_through = exits.iter().all(|exit| matches!(exit.1, Exit::Branch(_)));
            let lines =
                falls_through.then_some(end).into_iter().chain(exits.iter().filter_map(target));
            let mut successors: Vec<_> =
                lines.filter_map(|line| Some(starts.binary_search(&line).ok()? as u32)).collect();
            successors.dedup();
            // What follows the last exit, such as a closing bracket, is never reached.
            Block { lines: start..exits.last().map_or(end, |exit| exit.0 + 1), successors }
        };
        starts.iter().enumerate().map(block).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_with_an_exit_has_four_blocks() {
        let labels = (0..6).map(|line| (line, 10 * line)).collect();
        let exits = vec![(1, Exit::Branch(40)), (3, Exit::Jump(10)), (5, Exit::Stop)];
        let blocks = Marks { labels, exits }.blocks(6);
        let shape: Vec<_> = blocks.into_iter().map(|it| (it.lines, it.successors)).collect();
        assert_eq!(shape, [(0..1, vec![1]), (1..2, vec![2, 3]), (2..4, vec![1]), (4..6, vec![])]);
    }
}

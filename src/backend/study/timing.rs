//! When each operation could run if units were never busy.
//!
//! A time is a word and a stage in it, so that chains of units within a word count exactly.

use base::trace::study::{Edge, Node, Problem};

/// More than twice the stages that a word has, so that no gap reaches into another word.
const TICKS: i32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i32);

impl Time {
    pub fn start_of(word: i32) -> Self {
        Self(word * TICKS)
    }

    pub fn word(self) -> i32 {
        self.0.div_euclid(TICKS)
    }

    fn end_of(word: i32) -> Self {
        Self(word * TICKS + TICKS - 1)
    }

    /// The first time that `edge` allows its later end, if its earlier end runs now.
    pub fn through(self, edge: &Edge) -> Self {
        Self(self.0 + edge.gap).max(Self::start_of(self.word() + edge.distance as i32))
    }

    fn back_through(self, edge: &Edge) -> Self {
        Self(self.0 - edge.gap).min(Self::end_of(self.word() - edge.distance as i32))
    }

    fn suits(self, node: &Node) -> bool {
        u32::from(node.stages) >> self.0.rem_euclid(TICKS) & 1 != 0
    }

    /// The first time from now at which the node can run.
    pub fn next_for(self, node: &Node) -> Self {
        (self.0..=self.0 + TICKS).map(Self).find(|time| time.suits(node)).unwrap_or(self)
    }

    fn previous_for(self, node: &Node) -> Self {
        (self.0 - TICKS..=self.0).map(Self).rfind(|time| time.suits(node)).unwrap_or(self)
    }
}

pub struct Timing {
    earliest: Vec<Time>,
    /// In a block that ends at word 0.
    latest: Vec<Time>,
    /// One longest chain of dependences, first to last.
    pub path: Vec<u32>,
    /// The words that it takes.
    pub length: u32,
}

impl Timing {
    pub fn of(problem: &Problem) -> Self {
        let (mut earliest, mut causes) = (Vec::<Time>::new(), Vec::new());
        for (index, node) in (0..).zip(&problem.nodes) {
            let edges = problem.edges_to(index).iter();
            let tightest = edges.map(|it| (earliest[it.from as usize].through(it), it.from)).max();
            earliest.push(tightest.map_or(Time::default(), |(time, _)| time).next_for(node));
            causes.push(tightest.map(|(_, from)| from));
        }
        let deadline = |node: &Node| Time::end_of(-(node.span as i32));
        let mut latest: Vec<Time> = problem.nodes.iter().map(deadline).collect();
        for (index, node) in problem.nodes.iter().enumerate().rev() {
            latest[index] = latest[index].previous_for(node);
            for edge in problem.edges_to(index as u32) {
                let from = edge.from as usize;
                latest[from] = latest[from].min(latest[index].back_through(edge));
            }
        }
        let end = |&node: &u32| earliest[node as usize].word() as u32 + problem.node(node).span;
        let last = (0..problem.nodes.len() as u32).max_by_key(end);
        let mut path: Vec<u32> = std::iter::successors(last, |&it| causes[it as usize]).collect();
        path.reverse();
        Self { length: last.as_ref().map_or(0, end), earliest, latest, path }
    }

    /// The words that must come before the node's first.
    pub fn head(&self, node: u32) -> u32 {
        self.earliest[node as usize].word() as u32
    }

    /// The words from the node's first to the end of the block.
    pub fn tail(&self, node: u32) -> u32 {
        self.latest[node as usize].word().unsigned_abs()
    }

    /// The node's last time in a block of so many words.
    pub fn deadline(&self, node: u32, words: u32) -> Time {
        Time(self.latest[node as usize].0 + Time::start_of(words as i32).0)
    }
}

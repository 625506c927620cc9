//! Turns a block's decisions into steps: one for each choice, and one for closing each word.

use std::cmp::Reverse;

use protocol::learn::{Candidate, Step, Word};
use view::{Decision, Rule, counted};

use super::prose::{agreeing, listed};
use super::record::Recorded;

struct Replay<'a> {
    block: &'a Recorded<'a>,
    steps: Vec<Step>,
    rules: Vec<Rule>,
    /// By node, and by word.
    chosen_at: Vec<Option<u32>>,
    closed_at: Vec<u32>,
    /// All that the scheduler lists for the open word, now or later.
    listed: Vec<Candidate>,
}

/// The steps, and the rules that they cite. Each slot of `words` is told its step.
pub fn steps(block: &Recorded, words: &mut [Word]) -> (Vec<Step>, Vec<Rule>) {
    let mut replay = Replay {
        block,
        steps: Vec::new(),
        rules: Vec::new(),
        chosen_at: vec![None; block.places.len()],
        closed_at: Vec::new(),
        listed: Vec::new(),
    };
    for round in block.decisions.split_inclusive(|it| matches!(it, Decision::Closed { .. })) {
        replay.play(round, words.len());
    }
    // An operation may reach into words that the scheduler never opens.
    while replay.closed_at.len() < words.len() {
        replay.close();
    }
    for (word, &closed) in words.iter_mut().zip(&replay.closed_at) {
        for slot in word.slots.iter_mut().flatten() {
            let chosen = slot.operation.and_then(|node| replay.chosen_at[node as usize]);
            slot.step =
                if slot.is_added { chosen.max(Some(closed)) } else { chosen }.unwrap_or(closed);
        }
    }
    (replay.steps, replay.rules)
}

impl Replay<'_> {
    /// The decisions up to the closing of a word.
    fn play(&mut self, round: &[Decision], words: usize) {
        let nodes = &self.block.nodes;
        self.listed.clear();
        for decision in round {
            if let Decision::Ready { node, priority, .. } = *decision
                && let Some(&operation) = nodes.get(&node)
                && self.listed.iter().all(|it| it.operation != operation)
            {
                self.listed.push(Candidate { operation, priority, refusal: None });
            }
        }
        self.listed.sort_by_key(|candidate| Reverse(candidate.priority));
        for decision in round {
            match decision {
                Decision::Refused { node, rule, .. } => self.refuse(nodes.get(node), rule),
                Decision::Chosen { node, .. } => {
                    nodes.get(node).into_iter().for_each(|&it| self.choose(it))
                }
                Decision::Closed { .. } if self.closed_at.len() < words => self.close(),
                _ => {}
            }
        }
    }

    fn refuse(&mut self, node: Option<&u32>, rule: &Rule) {
        let Some(candidate) = self.listed.iter_mut().find(|it| Some(&it.operation) == node) else {
            return;
        };
        let index = self.rules.iter().position(|known| known == rule).unwrap_or_else(|| {
            self.rules.push(rule.clone());
            self.rules.len() - 1
        });
        candidate.refusal = Some(index as u32);
    }

    fn ready(&self) -> Vec<Candidate> {
        let is_chosen = |node: u32| self.chosen_at[node as usize].is_some();
        let is_ready = |it: &Candidate| {
            let mut inputs = self.block.problem.edges_to(it.operation).iter();
            !is_chosen(it.operation) && inputs.all(|edge| is_chosen(edge.from))
        };
        self.listed.iter().copied().filter(is_ready).collect()
    }

    fn push(&mut self, choice: Option<u32>, ready: Vec<Candidate>, text: String) -> u32 {
        let word = (self.closed_at.len() as u32).min(self.block.finding.words.saturating_sub(1));
        self.steps.push(Step { word, choice, ready, text });
        self.steps.len() as u32 - 1
    }

    fn choose(&mut self, node: u32) {
        if self.chosen_at[node as usize].is_some() {
            return;
        }
        let mut ready = self.ready();
        ready.iter_mut().filter(|it| it.operation == node).for_each(|it| it.refusal = None);
        let text = format!("{} {}", self.whereabouts(node), self.standing(node, &ready));
        self.chosen_at[node as usize] = Some(self.push(Some(node), ready, text));
    }

    fn whereabouts(&self, node: u32) -> String {
        let block = self.block;
        let (name, place) = (block.name(node), block.places[node as usize]);
        match place.column.map(|column| block.column_name(column)) {
            Some(slot) => {
                format!("{name} goes into slot {slot} of word {}.", block.label(place.word))
            }
            None if place.word < block.finding.words => {
                format!("{name} runs before word {}.", block.label(place.word))
            }
            None => format!("{name} runs after the last word."),
        }
    }

    fn standing(&self, node: u32, ready: &[Candidate]) -> String {
        let Some(rank) = ready.iter().position(|it| it.operation == node) else {
            let node = self.block.problem.node(node);
            return match (node.has_slot(), node.restraint) {
                (true, Some(rule)) => rule.explanation.to_string(),
                (true, None) => "It does not queue, but follows what it depends on.".to_owned(),
                (false, _) => "It takes no slot.".to_owned(),
            };
        };
        let refused = self.refused(&ready[..rank]);
        match (ready.len(), refused) {
            (1, _) => "Nothing else is ready.".to_owned(),
            (_, Some(refused)) => format!("Ahead of it, {refused}."),
            (count, None) if rank == 0 => format!("It is first of the {count} that are ready."),
            (count, None) => format!("The scheduler tries it first of the {count} that are ready."),
        }
    }

    /// Such as `MUL 2 and ADD 5 were refused (slots)`.
    fn refused(&self, candidates: &[Candidate]) -> Option<String> {
        let refused = candidates.iter().filter_map(|it| Some((it.operation, it.refusal?)));
        let (nodes, mut rules): (Vec<u32>, Vec<u32>) = refused.unzip();
        rules.sort_unstable();
        rules.dedup();
        let rules = listed(rules.into_iter().map(|it| self.rules[it as usize].name.to_string()));
        let (names, verb) = (self.block.names(&nodes), agreeing(nodes.len(), "was", "were"));
        (!nodes.is_empty()).then(|| format!("{names} {verb} refused ({rules})"))
    }

    fn close(&mut self) {
        let (ready, word) = (self.ready(), self.closed_at.len() as u32);
        let left = self.chosen_at.iter().filter(|step| step.is_none()).count() as u32;
        let cause = match self.refused(&ready) {
            Some(refused) => refused,
            None if left == 0 => "every operation is placed".to_owned(),
            None => format!("nothing is ready for it, with {} to go", counted(left, "operation")),
        };
        let text = format!("Word {} is closed: {cause}.", self.block.label(word));
        let step = self.push(None, ready, text);
        self.closed_at.push(step);
    }
}

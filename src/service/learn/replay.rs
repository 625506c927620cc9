//! Turns a block's decisions into steps: one for each choice, and one for closing each word.

use std::cmp::Reverse;

use backend::schedule::{OpId, OpMap};
use protocol::learn::{Candidate, Step, Word};
use view::{Decision, Rule, Sort, counted};

use super::prose::{agreeing, listed};
use super::scheduled::ScheduledBlock;

struct Replay<'a> {
    block: &'a ScheduledBlock<'a>,
    steps: Vec<Step>,
    rules: Vec<Rule>,
    /// The step that chooses each operation.
    chosen_at: OpMap<Option<u32>>,
    /// The step that closes each word.
    closed_at: Vec<u32>,
    /// Every candidate for the open word, including those that become ready while it fills.
    listed: Vec<Candidate>,
}

/// Returns the steps and the rules that they cite, and notes in each slot of `words` the step that
/// fills it.
pub fn steps(block: &ScheduledBlock, words: &mut [Word]) -> (Vec<Step>, Vec<Rule>) {
    let mut replay = Replay {
        block,
        steps: Vec::new(),
        rules: Vec::new(),
        chosen_at: block.problem.graph.table(|_| None),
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
            let chosen = slot.operation.and_then(|node| replay.chosen_at[OpId::from_u32(node)]);
            slot.step =
                if slot.is_added { chosen.max(Some(closed)) } else { chosen }.unwrap_or(closed);
        }
    }
    (replay.steps, replay.rules)
}

fn op_of(candidate: &Candidate) -> OpId {
    OpId::from_u32(candidate.operation)
}

impl Replay<'_> {
    /// Plays the decisions up to the closing of a word.
    fn play(&mut self, round: &[Decision], words: usize) {
        let by_origin = &self.block.by_origin;
        self.listed.clear();
        for decision in round {
            if let Decision::Ready { node, priority, .. } = *decision
                && let Some(operation) = by_origin.get(&node).map(|op| op.as_u32())
                && self.listed.iter().all(|it| it.operation != operation)
            {
                self.listed.push(Candidate { operation, priority, refusal: None });
            }
        }
        self.listed.order_by_key(|candidate| Reverse(candidate.priority));
        for decision in round {
            match decision {
                Decision::Refused { node, rule, .. } => self.refuse(by_origin[node], rule),
                Decision::Chosen { node, .. } => self.choose(by_origin[node]),
                Decision::Closed { .. } if self.closed_at.len() < words => self.close(),
                _ => {}
            }
        }
    }

    fn refuse(&mut self, op: OpId, rule: &Rule) {
        let Some(candidate) = self.listed.iter_mut().find(|it| op_of(it) == op) else {
            return;
        };
        let index = self.rules.iter().position(|known| known == rule).unwrap_or_else(|| {
            self.rules.push(rule.clone());
            self.rules.len() - 1
        });
        candidate.refusal = Some(index as u32);
    }

    fn ready(&self) -> Vec<Candidate> {
        let is_chosen = |op: OpId| self.chosen_at[op].is_some();
        let is_ready = |it: &Candidate| {
            let mut inputs = self.block.problem.graph.predecessors(op_of(it));
            !is_chosen(op_of(it)) && inputs.all(is_chosen)
        };
        self.listed.iter().copied().filter(is_ready).collect()
    }

    fn push(&mut self, choice: Option<u32>, ready: Vec<Candidate>, text: String) -> u32 {
        let word = (self.closed_at.len() as u32).min(self.block.length().saturating_sub(1));
        self.steps.push(Step { word, choice, ready, text });
        self.steps.len() as u32 - 1
    }

    fn choose(&mut self, op: OpId) {
        if self.chosen_at[op].is_some() {
            return;
        }
        let mut ready = self.ready();
        ready.iter_mut().filter(|it| op_of(it) == op).for_each(|it| it.refusal = None);
        let mut text =
            format!("{} {}", self.describe_place(op), self.describe_priority(op, &ready));
        if let Some(input) = self.block.same_word_input(op) {
            let (input, how) = (self.block.name(input), self.block.problem.same_word_help);
            text += &format!(" It reads {input} in the same word. {how}");
        }
        self.chosen_at[op] = Some(self.push(Some(op.as_u32()), ready, text));
    }

    fn describe_place(&self, op: OpId) -> String {
        let block = self.block;
        let (name, place) = (block.name(op), block.places[op]);
        match place.column.map(|column| block.column_name(column)) {
            Some(slot) => {
                format!("{name} goes into slot {slot} of word {}.", block.label(place.word))
            }
            None if place.word < block.length() => {
                format!("{name} runs before word {}.", block.label(place.word))
            }
            None => format!("{name} runs after the last word."),
        }
    }

    fn describe_priority(&self, op: OpId, ready: &[Candidate]) -> String {
        let Some(rank) = ready.iter().position(|it| op_of(it) == op) else {
            let operation = &self.block.problem.operations[op];
            return match (operation.has_slot(), operation.deferral) {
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

    /// Names the candidates that were refused, and the rules that refused them.
    fn refused(&self, candidates: &[Candidate]) -> Option<String> {
        let refused = candidates.iter().filter_map(|it| Some((op_of(it), it.refusal?)));
        let (ops, mut rules): (Vec<OpId>, Vec<u32>) = refused.unzip();
        rules.order();
        rules.dedup();
        let rules = listed(rules.into_iter().map(|it| self.rules[it as usize].name.to_string()));
        let (names, verb) = (self.block.names(&ops), agreeing(ops.len(), "was", "were"));
        (!ops.is_empty()).then(|| format!("{names} {verb} refused ({rules})"))
    }

    fn close(&mut self) {
        let (ready, word) = (self.ready(), self.closed_at.len() as u32);
        let left = self.chosen_at.values().filter(|step| step.is_none()).count() as u32;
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

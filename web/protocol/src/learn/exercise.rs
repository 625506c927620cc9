//! A lesson's exercise, and what it says to each thing that a student may do.

use serde::Deserialize;
use view::counted;

use super::figures::Figures;
use super::{Block, Hand, Judgement, Start};
use crate::message::{PassRun, Verdict};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exercise {
    pub task: String,
    pub goal: Goal,
    /// They are shown one at a time. The last gives the answer away.
    #[serde(default)]
    pub hints: Vec<String>,
    /// What to say to a wrong number, or to wrong settings. The first that applies is taken.
    #[serde(default)]
    pub misses: Vec<Miss>,
    /// It is shown when the exercise is solved.
    pub moral: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Miss {
    /// Claims that must all hold, such as `answer < words`.
    pub when: Vec<String>,
    pub say: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Goal {
    /// Type the value of this fact.
    Number(String),
    Choice(Vec<Choice>),
    /// Select such an operation.
    Operation(Wanted),
    /// Make a correct schedule by hand, whose words or interval are at most this fact.
    Schedule(String),
    /// Make a move that this rule refuses.
    Refusal(String),
    /// Choose this pass.
    Pass(String),
    /// Change the options or the target until the claims hold, as they do in the scene `solution`.
    Settings {
        until: Vec<String>,
        solution: String,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub text: String,
    /// Why the choice is wrong. The right choice has none.
    pub objection: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    /// The one that the scheduler puts in a slot first.
    FirstChoice,
    /// One that can be delayed without lengthening the critical path.
    WithSlack,
}

/// Something that the student has done.
#[derive(Clone, Copy)]
pub enum Attempt<'a> {
    Number(u32),
    Choice(usize),
    Operation(&'a Block, u32),
    Move(&'a Hand, &'a Judgement),
    Pass(&'a PassRun),
    /// The options and the target, whose effects are in the facts of the scene `now`.
    Settings,
}

/// A miss has its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assessment {
    Met,
    Missed(String),
    /// There is nothing to say yet.
    Open,
}

use Assessment::{Met, Missed, Open};

impl Exercise {
    pub fn assess(&self, attempt: Attempt, figures: Figures) -> Assessment {
        match (&self.goal, attempt) {
            (Goal::Number(fact), Attempt::Number(number)) => {
                let side = match figures.value(fact).map(|right| number.cmp(&right)) {
                    None => return Open,
                    Some(std::cmp::Ordering::Equal) => return Met,
                    Some(std::cmp::Ordering::Less) => "low",
                    Some(std::cmp::Ordering::Greater) => "high",
                };
                let why =
                    self.miss(Figures { answer: Some(number), ..figures }).unwrap_or_default();
                Missed(format!("{number} is too {side}. {why}"))
            }
            (Goal::Choice(choices), Attempt::Choice(index)) => {
                choices.get(index).map_or(Open, |it| it.objection.clone().map_or(Met, Missed))
            }
            (Goal::Operation(wanted), Attempt::Operation(block, index)) => {
                wanted.assess(block, index).unwrap_or(Open)
            }
            (Goal::Schedule(most), Attempt::Move(hand, judgement)) => {
                figures.value(most).map_or(Open, |most| assess_schedule(hand, judgement, most))
            }
            (Goal::Refusal(name), Attempt::Move(_, judgement)) => assess_refusal(name, judgement),
            (Goal::Pass(name), Attempt::Pass(run)) if *name == run.name => Met,
            (Goal::Pass(_), Attempt::Pass(PassRun { name, changed, .. })) => {
                Missed(match changed {
                    true => format!(
                        "`{name}` changed the code, but the check does not blame it. Read the report in Problems."
                    ),
                    false => format!(
                        "This run of `{name}` changed nothing, so it cannot have made the code wrong."
                    ),
                })
            }
            (Goal::Settings { until, .. }, Attempt::Settings) => {
                match until.iter().find(|claim| !figures.holds(claim)) {
                    None => Met,
                    Some(claim) => self
                        .miss(figures)
                        .or_else(|| shortfall(claim, figures))
                        .map_or(Open, Missed),
                }
            }
            _ => Open,
        }
    }

    fn miss(&self, figures: Figures) -> Option<String> {
        let applies = |miss: &&Miss| miss.when.iter().all(|claim| figures.holds(claim));
        self.misses.iter().find(applies).map(|miss| figures.fill(&miss.say))
    }
}

/// Says how a claim such as `now.words <= 4` fails.
fn shortfall(claim: &str, figures: Figures) -> Option<String> {
    let (left, rest) = claim.split_once(' ')?;
    let (relation, right) = rest.split_once(' ')?;
    let (fact, has, wanted) =
        (left.rsplit('.').next()?, figures.value(left)?, figures.value(right)?);
    Some(format!(
        "With these settings `{fact}` is {has}, and the goal is `{fact} {relation} {wanted}`."
    ))
}

fn assess_schedule(hand: &Hand, judgement: &Judgement, most: u32) -> Assessment {
    let score = match judgement {
        Judgement::Scored(score) => score,
        Judgement::Refused(reason) => return Missed(reason.text.clone()),
        Judgement::Unfinished { .. } | Judgement::Outdated => return Open,
    };
    Missed(match (hand.start, &score.verdict) {
        (Start::Search, _) => {
            "That schedule comes from the search. Press Clear, and make your own.".to_owned()
        }
        (Start::Compiler, _) if score.compiler_words <= most => {
            "That schedule comes from the compiler. Press Clear, and make your own.".to_owned()
        }
        (_, Verdict::Differs(why) | Verdict::Inconclusive(why)) => why.clone(),
        _ if score.length <= most => return Met,
        _ if hand.interval > 0 => {
            format!("That is legal, but its interval is {}, and the goal is {most}.", score.length)
        }
        _ => format!(
            "That is legal, but it takes {}, and the goal is {most}.",
            counted(score.length, "word")
        ),
    })
}

fn assess_refusal(wanted: &str, judgement: &Judgement) -> Assessment {
    match judgement {
        Judgement::Refused(reason) if reason.rule.as_ref().is_some_and(|it| it.name == wanted) => {
            Met
        }
        Judgement::Refused(reason) => {
            Missed(format!("That is refused, but not by the rule `{wanted}`. {}", reason.text))
        }
        Judgement::Outdated => Open,
        _ => Missed(format!("That is legal. Look for a move that the rule `{wanted}` refuses.")),
    }
}

impl Wanted {
    fn assess(self, block: &Block, index: u32) -> Option<Assessment> {
        let (operation, name_of) =
            (block.operations.get(index as usize)?, |it: u32| &block.operations[it as usize].name);
        let (name, has_slot) =
            (&operation.name, |it: &u32| !block.operations[*it as usize].columns.is_empty());
        let first = block.steps.iter().find(|step| step.choice.as_ref().is_some_and(has_slot))?;
        let input =
            block.edges.iter().filter(|edge| edge.to == index).map(|it| it.from).find(has_slot);
        let priority = |it| Some(first.ready.iter().find(|ready| ready.operation == it)?.priority);
        Some(Missed(match (self, input) {
            _ if !has_slot(&index) => {
                format!("`{name}` needs no slot, so it does not compete for one.")
            }
            (Wanted::WithSlack, _) if operation.earliest < operation.latest => return Some(Met),
            (Wanted::WithSlack, _) => {
                format!("`{name}` is on a longest chain, so any delay makes the block longer.")
            }
            (Wanted::FirstChoice, _) if first.choice == Some(index) => return Some(Met),
            (Wanted::FirstChoice, Some(input)) => {
                format!(
                    "`{name}` is not ready at the start, because it waits for `{}`.",
                    name_of(input)
                )
            }
            (Wanted::FirstChoice, None) => match priority(index).zip(priority(first.choice?)) {
                Some((own, best)) if own < best => {
                    format!(
                        "`{name}` is ready, but its priority is {own}, and another's is {best}."
                    )
                }
                _ => format!("`{name}` is ready, but the scheduler tries another before it."),
            },
        }))
    }
}

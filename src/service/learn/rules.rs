//! Puts the rule that a place breaks into words. By hand and the reasons both say it this way.

use backend::schedule::{Edge, OpId, Rejection};
use cranelift_entity::EntityRef;
use protocol::learn::{Place, Reason};
use view::{DependenceKind, Rule};

use super::naming::OpNames;
use super::scheduled::ScheduledBlock;

pub static REGISTER_LIMIT: Rule = Rule::new(
    "register-limit",
    "The schedule keeps more values live than the registers hold, so it cannot be allocated as it stands.",
);

pub fn reason(
    text: String,
    rule: Option<&Rule>,
    subjects: impl IntoIterator<Item = OpId>,
    obstacles: impl IntoIterator<Item = OpId>,
) -> Reason {
    let subjects = subjects.into_iter().map(OpId::as_u32).collect();
    let obstacles = obstacles.into_iter().map(OpId::as_u32).collect();
    Reason { text, rule: rule.cloned(), subjects, obstacles }
}

/// Why the later of two operations depends on the earlier, as a clause about the earlier.
pub fn dependence_cause(kind: DependenceKind) -> &'static str {
    match kind {
        DependenceKind::ReadAfterWrite => "whose result it reads",
        DependenceKind::WriteAfterRead => "which reads what it overwrites",
        DependenceKind::WriteAfterWrite => "which writes the same place",
        DependenceKind::Order => "since their order matters",
    }
}

pub fn distance_text(distance: u32) -> String {
    match distance {
        0 => "cannot come before".to_owned(),
        1 => "must come in a later word than".to_owned(),
        distance => format!("must come at least {distance} words after"),
    }
}

/// States a dependence in one or two sentences.
pub fn dependence_text(names: &OpNames, edge: &Edge) -> String {
    let stages = match edge.gap > 0 && edge.distance > 0 {
        true => " A word's units run in a fixed order, and none that can do it comes late enough.",
        false => "",
    };
    let (when, why) = (distance_text(edge.distance), dependence_cause(edge.kind));
    format!("{} {when} {}, {why}.{stages}", names.of(edge.to), names.of(edge.from))
}

/// Explains why By hand refuses a schedule.
pub fn explain(block: &ScheduledBlock, places: &[Option<Place>], rejection: &Rejection) -> Reason {
    let Rejection { op, rule, edge } = rejection;
    let place = |op: OpId| places.get(op.index()).copied().flatten().filter(|_| block.has_slot(op));
    if let Some(edge) = edge {
        let is_missing = block.has_slot(edge.from) && place(edge.from).is_none();
        let advice = if is_missing { " Place that first." } else { "" };
        let text = dependence_text(block.op_names(), edge) + advice;
        return reason(text, Some(rule), [*op], [edge.from]);
    }
    let word = |op: OpId| place(op).map(|it| it.word);
    let others: Vec<OpId> =
        block.places.keys().filter(|it| it != op && word(*it) == word(*op)).collect();
    let shares_slot =
        |&&it: &&OpId| place(it) == place(*op) && place(it).is_some_and(|it| it.column.is_some());
    let name = block.name(*op);
    let (text, others) = match others.iter().find(shares_slot) {
        Some(&holder) => {
            (format!("{name} and {} cannot have the same slot.", block.name(holder)), vec![holder])
        }
        None if others.is_empty() => {
            (format!("{name} cannot stand there. {}", rule.explanation), others)
        }
        None => (
            format!(
                "{name} cannot stand there beside {}. {}",
                block.names(&others),
                rule.explanation
            ),
            others,
        ),
    };
    reason(text, Some(rule), [*op], others)
}

//! Drives a session against a scripted worker.

use protocol::message::{Answer, Outcome, Overview, Question, View};
use view::{Line, Listing};
use wasm_bindgen_test::wasm_bindgen_test;

use super::*;
use crate::connection::Reply;

/// Answers with listings of this many lines, or with none.
fn reply(questions: &[Question], lines: Option<usize>) -> Reply {
    let answer = |question: &Question| match (question, lines) {
        (Question::Catalog, _) => Answer::Catalog(Catalog::default()),
        (Question::Compile(_), _) => Answer::Compiled(Outcome::default()),
        (Question::Overview { .. }, Some(_)) => Answer::Overview(Overview::default()),
        (Question::View { .. }, Some(lines)) => {
            Answer::Listing(Listing::of(vec![Line::default(); lines]))
        }
        _ => Answer::Nothing,
    };
    Reply::Answers(questions.iter().map(answer).collect())
}

fn exchange(session: &mut Session, lines: Option<usize>) -> Vec<Question> {
    let questions = session.next_questions();
    session.hear(reply(&questions, lines));
    questions
}

fn started() -> Session {
    let mut session = Session::default();
    session.open(State { stage: "fs".into(), ..State::default() });
    assert_eq!(exchange(&mut session, None), [Question::Catalog]);
    exchange(&mut session, Some(1));
    session
}

/// The number of lines of NIR on show, and whether they are greyed.
fn nir(session: &Session) -> Option<(usize, bool)> {
    session.results.sheet(View::Nir).map(|kept| (kept.value.row_count(), kept.stale))
}

#[wasm_bindgen_test]
fn only_what_is_on_show_and_unanswered_is_asked() {
    let mut session = started();
    assert_eq!(session.next_questions(), []);
    session.act(Action::ShowTab(Pane::Nir, 1));
    assert_eq!(
        exchange(&mut session, Some(1)),
        [Question::View { stage: "fs".into(), view: View::GlslIr }]
    );
}

#[wasm_bindgen_test]
fn answers_about_older_text_are_dropped() {
    let mut session = started();
    session.act(Action::Edit("first".into()));
    let late = session.next_questions();
    session.act(Action::Edit("second".into()));
    session.hear(reply(&late, Some(2)));
    assert_eq!((nir(&session), session.is_current()), (Some((1, false)), false));
    exchange(&mut session, Some(3));
    assert_eq!((nir(&session), session.is_current()), (Some((3, false)), true));
}

#[wasm_bindgen_test]
fn the_last_good_output_stays_after_an_error_but_not_for_another_stage() {
    let mut session = started();
    session.act(Action::Edit("wrong".into()));
    exchange(&mut session, None);
    assert_eq!(nir(&session), Some((1, true)));
    session.act(Action::SetStage("vs".into()));
    exchange(&mut session, None);
    assert_eq!(nir(&session), None);
}

#[wasm_bindgen_test]
fn a_lost_worker_is_asked_again_but_a_crash_waits_for_an_edit() {
    let mut session = started();
    session.act(Action::Point(Some(Pointer::Origin(0))));
    session.next_questions();
    session.hear(Reply::Lost);
    assert!(matches!(session.next_questions()[0], Question::Compile(_)));
    session.hear(Reply::Failed("trap".into()));
    assert_eq!((session.next_questions(), session.results.error_count()), (vec![], 1));
    session.act(Action::Edit("other".into()));
    exchange(&mut session, Some(2));
    assert_eq!((nir(&session), session.results.error_count()), (Some((2, false)), 0));
}

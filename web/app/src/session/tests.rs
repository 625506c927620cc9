//! Drives a session against a scripted worker.

use protocol::message::{ListingKind, Opened, Outcome, Overview, View};
use protocol::request::{AnyRequest, GetCatalog, GetListing, GetOverview, Request};
use protocol::{Build, Source};
use view::{Line, Listing};
use wasm_bindgen_test::wasm_bindgen_test;

use super::*;
use crate::connection::Reply;

const STAGE: Stage = Stage::Fragment;

/// Responds with listings of this many lines, or as if the source had an error.
fn reply(requests: &[AnyRequest], lines: Option<usize>) -> Reply {
    let respond = |request: &AnyRequest| match request {
        AnyRequest::GetCatalog(request) => request.respond(Catalog::default()),
        AnyRequest::Recognise(request) => {
            let sources = vec![Source { stage: Stage::Vertex, text: "file".into() }];
            let title = request.files[0].name.clone();
            request.respond(Ok(Opened { sources, title, ..Opened::default() }))
        }
        AnyRequest::Compile(request) => request.respond(Outcome::default()),
        AnyRequest::GetOverview(request) => request.respond(lines.map(|_| Overview::default())),
        AnyRequest::GetListing(request) => {
            request.respond(lines.map(|lines| Listing::of(vec![Line::default(); lines])))
        }
        AnyRequest::GetSchedule(request) => request.respond(None),
        AnyRequest::GetRegisters(request) => request.respond(None),
        AnyRequest::GetEncoding(request) => request.respond(None),
        AnyRequest::GetRelatives(request) => request.respond(Some(Default::default())),
        other => panic!("the script has no response to {other:?}"),
    };
    Reply::Responses(requests.iter().map(respond).collect())
}

fn exchange(session: &mut Session, lines: Option<usize>) -> Vec<AnyRequest> {
    let requests = session.next_requests();
    session.receive(reply(&requests, lines));
    requests
}

fn started() -> Session {
    let mut session = Session::default();
    session.open(State { stage: Some(STAGE), ..State::default() });
    assert_eq!(exchange(&mut session, None), [GetCatalog {}.into()]);
    exchange(&mut session, Some(1));
    session
}

fn compiles(requests: &[AnyRequest]) -> bool {
    matches!(requests, [AnyRequest::Compile(_), ..])
}

/// The number of lines of NIR that are shown, and whether they are greyed.
fn nir(session: &Session) -> Option<(usize, bool)> {
    session.results.row_source(View::Nir).map(|last| (last.value.row_count(), last.stale))
}

#[wasm_bindgen_test]
fn only_what_is_visible_and_unanswered_is_requested() {
    let mut session = started();
    assert_eq!(session.next_requests(), []);
    session.act(Action::ShowTab(Pane::Nir, 1));
    let glsl_ir = GetListing { stage: STAGE, kind: ListingKind::GlslIr };
    assert_eq!(exchange(&mut session, Some(1)), [glsl_ir.into()]);
    session.act(Action::ShowTab(Pane::Nir, 0));
    assert_eq!(session.next_requests(), []);
}

#[wasm_bindgen_test]
fn responses_about_older_text_are_dropped() {
    let mut session = started();
    session.act(Action::Edit("first".into()));
    let late = session.next_requests();
    session.act(Action::Edit("second".into()));
    assert!(session.is_batch_outdated());
    session.receive(reply(&late, Some(2)));
    assert_eq!((nir(&session), session.is_current()), (Some((1, false)), false));
    exchange(&mut session, Some(3));
    assert_eq!((nir(&session), session.is_current()), (Some((3, false)), true));
}

#[wasm_bindgen_test]
fn an_undone_edit_is_compiled_again_only_if_the_worker_saw_the_edit() {
    let mut session = started();
    session.act(Action::Edit("first".into()));
    exchange(&mut session, Some(1));
    session.act(Action::Edit("second".into()));
    session.act(Action::Edit("first".into()));
    assert!(!compiles(&exchange(&mut session, Some(1))));

    session.act(Action::Edit("second".into()));
    let late = session.next_requests();
    session.act(Action::Edit("first".into()));
    session.receive(reply(&late, Some(2)));
    assert!(compiles(&session.next_requests()));
}

#[wasm_bindgen_test]
fn the_last_good_output_stays_after_an_error_but_not_for_another_stage() {
    let mut session = started();
    session.act(Action::Edit("wrong".into()));
    exchange(&mut session, None);
    assert_eq!(nir(&session), Some((1, true)));
    session.act(Action::SetStage(Stage::Vertex));
    exchange(&mut session, None);
    assert_eq!(nir(&session), None);
}

#[wasm_bindgen_test]
fn a_lost_worker_is_asked_again_but_a_crash_waits_for_an_edit() {
    let mut session = started();
    session.act(Action::Point(Some(Pointer::Origin(0))));
    session.next_requests();
    session.receive(Reply::Lost);
    assert!(session.is_current());
    assert!(compiles(&session.next_requests()));
    session.receive(Reply::Failed("trap".into()));
    assert_eq!((session.next_requests(), session.results.error_count()), (vec![], 1));
    session.act(Action::Edit("other".into()));
    exchange(&mut session, Some(2));
    assert_eq!((nir(&session), session.results.error_count()), (Some((2, false)), 0));
}

#[wasm_bindgen_test]
fn a_crash_on_older_text_is_not_reported() {
    let mut session = started();
    session.act(Action::Edit("first".into()));
    session.next_requests();
    session.act(Action::Edit("second".into()));
    session.receive(Reply::Failed("trap".into()));
    assert!(!session.has_failed() && compiles(&session.next_requests()));
}

#[wasm_bindgen_test]
fn a_response_that_is_no_longer_wanted_is_dropped() {
    let mut session = started();
    session.act(Action::Point(Some(Pointer::Origin(0))));
    let requests = session.next_requests();
    session.act(Action::Point(None));
    session.receive(reply(&requests, Some(1)));
    assert!(session.results.pointed.is_none());
}

#[wasm_bindgen_test]
fn files_outlive_a_lost_worker_and_an_edit() {
    let mut session = started();
    session.act(Action::OpenFiles(vec![File { name: "a.vert".into(), text: String::new() }]));
    session.next_requests();
    session.receive(Reply::Lost);
    let requests = session.next_requests();
    session.act(Action::Edit("typed".into()));
    let opened = session.receive(reply(&requests, None)).unwrap();
    assert_eq!((&*opened.title, opened.stage), ("a.vert", Some(Stage::Vertex)));
}

#[wasm_bindgen_test]
fn a_response_from_another_build_asks_for_a_reload() {
    let mut session = started();
    session.act(Action::Edit("first".into()));
    session.next_requests();
    session.receive(Reply::Responses(vec![GetOverview { stage: STAGE, file: None }.respond(None)]));
    assert!(session.has_failed() && session.results.problems()[0].message.contains("reload"));
}

#[wasm_bindgen_test]
fn a_link_to_other_machine_code_says_so() {
    let mut session = started();
    let build = Some(Build { version: "0.0.1".into(), digest: "other".into() });
    session.open_link(State { build, ..State::default() });
    exchange(&mut session, Some(1));
    assert!(session.notices[0].contains("0.0.1"), "{:?}", session.notices);
}

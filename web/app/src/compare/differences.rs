//! The diff of one view.

use protocol::DiffStyle;
use protocol::compare::{Measure, Subject};
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Action, figures};
use crate::action;
use crate::components::scroller::Scroller;
use crate::components::{Contents, Page, options, output, placeholder};

/// In the order of their tabs.
const SUBJECTS: [Subject; 8] = [
    Subject::Assembly,
    Subject::Schedule,
    Subject::Regalloc,
    Subject::Hex,
    Subject::Ir,
    Subject::Nir,
    Subject::GlslIr,
    Subject::Source,
];

fn title_of(subject: Subject) -> &'static str {
    match subject {
        Subject::Assembly => "Assembly",
        Subject::Schedule => "Schedule",
        Subject::Regalloc => "Registers",
        Subject::Hex => "Hex",
        Subject::Ir => "Lowered IR",
        Subject::Nir => "NIR",
        Subject::GlslIr => "GLSL IR",
        Subject::Source => "Source",
    }
}

pub fn draw(page: &Page) -> Contents {
    let (session, subject) = (page.session, page.session.state.compare.view);
    let (title, view) = (title_of(subject), subject.view());
    let style = session.fitting(session.state.compare.style.unwrap_or(DiffStyle::SideBySide));
    let tabs = Some(subjects(page, subject));
    let Some((_, kept)) = session.compare.diff.as_ref().filter(|diff| diff.0 == view) else {
        return Contents {
            tabs,
            body: placeholder(&why_empty(page, title)),
            ..Contents::default()
        };
    };
    let [old_name, new_name] = figures::names(page);
    let (removed, added) = kept.value.counts;
    let is_same = kept.value.counts == (0, 0);
    // Two instruction sets share no line, so there the source's colours say more than a diff's.
    let is_other_isa = session.state.compare.baseline.as_ref().is_some_and(|baseline| {
        baseline.target != session.state.program.target && 10 * kept.value.unchanged < removed
    });
    let caption = html! {
        <>
            if kept.stale {
                <span>{"last good output"}</span>
            } else if session.compare.differs_elsewhere {
                <button class="link" onclick={page.does(action::Action::Compare(Action::Show(Subject::Assembly)))}>
                    {"alike here, but Assembly differs"}
                </button>
            } else if is_same {
                <span data-help="Values, registers and labels may be numbered differently.">{"no differences"}</span>
            }
            {output::diff_styles(page, style, |style| action::Action::Compare(Action::SetStyle(style)))}
        </>
    };
    let body = html! {
        <>
            <div class={classes!("banner", "sides", is_other_isa.then_some("other-isa"))}>
                <div><i class="side">{"A"}</i><span>{old_name}</span><b class="fewer" hidden={is_same}>{format!("−{removed}")}</b></div>
                <div><i class="side">{"B"}</i><span>{new_name}</span><b class="more" hidden={is_same}>{format!("+{added}")}</b></div>
            </div>
            <><Scroller
                key={format!("{} {title} {style:?}", session.results.generation)}
                label="Differences rows"
                row_source={kept.value.row_source(style).clone()}
                marks={session.results.marks()}
                stale={kept.stale}
                is_diff=false
                act={&page.act}
            /></>
        </>
    };
    Contents { tabs, caption, body }
}

fn subjects(page: &Page, chosen: Subject) -> Html {
    let show = |subject| action::Action::Compare(Action::Show(subject));
    let choices =
        SUBJECTS.map(|it| Choice { name: title_of(it).into(), label: title_of(it).into() });
    let onchange = page.act.reform(move |event: Event| {
        let index = event.target_unchecked_into::<HtmlSelectElement>().selected_index();
        show(SUBJECTS[index as usize])
    });
    // The style sheet shows the tabs if there is room, and otherwise the list.
    html! {
        <>
            <div class="subjects">
                for subject in SUBJECTS {
                    {page.tab(html! { {title_of(subject)} }, subject == chosen, show(subject))}
                }
            </div>
            {options::select("What to compare", &choices, title_of(chosen), onchange)}
        </>
    }
}

fn why_empty(page: &Page, title: &str) -> String {
    let failure = |letter: char, measure: &Measure| {
        Some(format!("{letter} did not compile: {}.", measure.error.as_ref()?.replace('`', "")))
    };
    match &page.session.compare.measures {
        _ if page.session.state.compare.baseline.is_none() => {
            "Pin a result or choose another target under Figures, and the differences appear here."
                .into()
        }
        None => "Compiling…".into(),
        Some([before, after]) => {
            (failure('A', before).or(failure('B', after))).unwrap_or_else(|| {
                format!("Only one side, or neither, has a {title} view. Choose another above.")
            })
        }
    }
}

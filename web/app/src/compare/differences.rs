//! The diff of one view.

use protocol::DiffStyle;
use protocol::compare::Measure;
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Action, SUBJECTS, figures, subject};
use crate::action;
use crate::components::scroller::Scroller;
use crate::components::{Contents, Page, options, output, placeholder};
use crate::layout::ToolPane;

pub const PANE: ToolPane = ToolPane { name: "differences", title: "Differences", draw };

fn draw(page: &Page) -> Contents {
    let (session, (name, title, view)) = (page.session, subject(page.session));
    let usual = if session.narrow { DiffStyle::Inline } else { DiffStyle::SideBySide };
    let style = session.state.compare.style.unwrap_or(usual);
    let tabs = Some(subjects(page, name));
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
    let is_foreign = session.state.compare.baseline.as_ref().is_some_and(|baseline| {
        baseline.target != session.state.program.target && 10 * kept.value.unchanged < removed
    });
    let caption = html! {
        <>
            if kept.stale {
                <span>{"last good output"}</span>
            } else if is_same {
                <span data-help="Values, registers and labels may be numbered differently.">{"no differences"}</span>
            }
            {output::diff_styles(page, style, |style| action::Action::Compare(Action::SetStyle(style)))}
        </>
    };
    let body = html! {
        <>
            <div class={classes!("banner", "sides", is_foreign.then_some("foreign"))}>
                <div><i class="side">{"A"}</i><span>{old_name}</span><b class="fewer" hidden={is_same}>{format!("−{removed}")}</b></div>
                <div><i class="side">{"B"}</i><span>{new_name}</span><b class="more" hidden={is_same}>{format!("+{added}")}</b></div>
            </div>
            <><Scroller
                key={format!("{} {name} {style:?}", session.results.subject)}
                label="Differences rows"
                sheet={kept.value.sheet(style).clone()}
                marks={session.results.marks()}
                stale={kept.stale}
                is_diff=false
                act={&page.act}
            /></>
        </>
    };
    Contents { tabs, caption, body }
}

fn subjects(page: &Page, chosen: &str) -> Html {
    let show = |name: String| action::Action::Compare(Action::Show(name));
    let choices =
        SUBJECTS.map(|(name, title, _)| Choice { name: name.into(), label: title.into() });
    let onchange = page.act.reform(move |event: Event| {
        show(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    // The style sheet shows the tabs if there is room, and otherwise the list.
    html! {
        <>
            <div class="subjects">
                for (name, title, _) in SUBJECTS {
                    {page.tab(html! { {title} }, name == chosen, show(name.into()))}
                }
            </div>
            {options::select("What to compare", &choices, chosen, onchange)}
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

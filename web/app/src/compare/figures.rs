//! What is compared with what, and how the figures change.

use protocol::compare::Measure;
use protocol::{Options, Program, State};
use yew::prelude::*;

use super::table::{self, COLUMNS, Column};
use super::{Action, target_label, targets};
use crate::action;
use crate::app::Message;
use crate::components::{Contents, Page};

fn button(page: &Page, label: &'static str, help: &'static str, action: Action) -> Html {
    let onclick = page.does(action::Action::Compare(action));
    html! { <button class="control" data-help={help} {onclick}>{label}</button> }
}

pub fn draw(page: &Page) -> Contents {
    let (session, state) = (page.session, &page.session.state);
    let Some(baseline) = &state.compare.baseline else {
        return Contents { body: invitation(page), ..Contents::default() };
    };
    let [before, after] = [0, 1].map(|side| session.compare.measures.as_ref().map(|it| &it[side]));
    let [old_name, new_name] = names(page);
    let swapped = swapped(state, baseline);
    let swap = page.app.callback(move |_| Message::Swap(Box::new(swapped.clone())));
    let body = html! {
        <div class={classes!("prose", "tabular", super::is_stale(&session.compare).then_some("stale"))} tabindex="0">
            <table class="measures">
                {table::heading("Version")}
                <tbody>
                    <tr>{side("A", old_name)}{table::cells(before)}</tr>
                    <tr>{side("B", new_name)}{table::cells(after)}</tr>
                    <tr class="changes">
                        <th scope="row">{"Change"}</th>
                        {for COLUMNS.iter().map(|column| change(column, before, after))}
                    </tr>
                </tbody>
            </table>
            <div class="actions">
                {button(page, "Pin again", "Makes the present result A.", Action::Pin)}
                <button class="control" data-help="Opens A, and pins the present result." onclick={swap}>{"Swap"}</button>
                {button(page, "Unpin", "Ends the comparison. A text that you wrote stays among your drafts.", Action::Clear)}
            </div>
        </div>
    };
    Contents { body, ..Contents::default() }
}

fn invitation(page: &Page) -> Html {
    let target = &page.session.state.program.target;
    let other = targets::of(page.session).find(|it| it.name != *target).map(|it| it.name.clone());
    html! {
        <div class="invitation">
            <p>{"Choose a result to compare with. Then edit, switch passes off, change the target or open another file."}</p>
            <div class="actions">
                {button(page, "Pin this result", "Keeps the source, the target and the options as they are now.", Action::Pin)}
                {button(page, "Pin the options", "Both sides follow the editor, and differ in target or options only.", Action::Target(target.clone()))}
                {for other.map(|other| button(page, "Another target", "Both sides follow the editor.", Action::Target(other)))}
            </div>
        </div>
    }
}

fn side(letter: &'static str, name: String) -> Html {
    html! { <th scope="row" data-help={name.clone()}><span><i class="side">{letter}</i>{name}</span></th> }
}

/// What to call each side: its target, and whatever else tells it from the other.
pub fn names(page: &Page) -> [String; 2] {
    let (session, state) = (page.session, &page.session.state);
    let baseline = state.compare.baseline.as_ref().unwrap_or(&state.program);
    let is_pinned = !baseline.sources.is_empty();
    let is_other_file = state.compare.label != state.title;
    let sides = [(baseline, &state.compare.label, "pinned"), (&state.program, &state.title, "now")];
    [0, 1].map(|index| {
        let ((program, title, when), other) = (sides[index], sides[1 - index].0);
        let author = |side: usize| session.compare.measures.as_ref()?[side].author.clone();
        let author = author(index).or(author(1 - index).map(|_| "Slotscope's code".to_owned()));
        let text = if is_other_file && !title.is_empty() { title } else { when };
        // What tells the sides apart comes first, since a narrow place cuts the end off.
        let mut parts = Vec::from_iter(is_pinned.then(|| text.to_owned()));
        parts.extend(author);
        parts.push(target_label(session, &program.target));
        parts.extend(own_options(
            &session.effective_options(program),
            &session.effective_options(other),
        ));
        parts.join(" · ")
    })
}

/// The options that the other side does not share.
fn own_options(own: &Options, other: &Options) -> Vec<String> {
    let off: Vec<_> = own.disabled.iter().filter(|pass| !other.disabled.contains(pass)).collect();
    let mut parts = match off[..] {
        [] => Vec::new(),
        [pass] => vec![format!("{pass} off")],
        _ => vec![format!("{} passes off", off.len())],
    };
    let [own, other] = [own, other].map(|it| Options { disabled: Vec::new(), ..it.clone() });
    let (own, other) = (crate::command::flags(&own), crate::command::flags(&other));
    let flags = own.iter().filter(|flag| !other.contains(flag));
    parts.extend(flags.map(|flag| flag.trim_start_matches('-').to_owned()));
    parts
}

fn swapped(state: &State, baseline: &Program) -> State {
    let mut swapped =
        State { selection: None, pass: None, build: None, file: None, ..state.clone() };
    let mut pinned = std::mem::replace(&mut swapped.program, baseline.clone());
    if baseline.sources.is_empty() {
        std::mem::swap(&mut swapped.program.sources, &mut pinned.sources);
        std::mem::swap(&mut swapped.program.includes, &mut pinned.includes);
    } else {
        std::mem::swap(&mut swapped.title, &mut swapped.compare.label);
    }
    swapped.compare.baseline = Some(pinned);
    swapped
}

fn change(column: &Column, before: Option<&Measure>, after: Option<&Measure>) -> Html {
    let figure = |measure: Option<&Measure>| (column.of)(measure?.stats.as_ref()?);
    let (class, text, help) = match figure(before).zip(figure(after)) {
        None => ("none", "–".to_owned(), None),
        Some((then, now)) if then == now => ("none", "0".to_owned(), None),
        Some((then, now)) => {
            let (class, sign) = if now < then { ("good", '−') } else { ("warn", '+') };
            let percent = (100 * then.abs_diff(now) + then / 2).checked_div(then);
            (
                class,
                format!("{sign}{}", then.abs_diff(now)),
                percent.map(|it| format!("{sign}{it}%")),
            )
        }
    };
    html! { <td class={classes!(column.rank, class)} data-help={help}>{text}</td> }
}

//! The bar across the top: menus, the target, and the code's figures.

use protocol::message::Verdict;
use protocol::{Mode, Options, Pane};
use view::{Stats, counted};
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::icons::Icon;
use super::menu::Menu;
use super::{Page, keys, library, machine, options, share, source, theme};
use crate::action::Action;
use crate::app::Message;
use crate::{files, manual};

/// A larger limit on the program's length is mentioned only once it is half used.
const TIGHT_LIMIT: u32 = 1024;
const WORDS: &str = "The length of this stage's code. A word is one VLIW instruction, whose operations are issued together.";
const GROUPS: &str = "The length of this stage's arithmetic. A group is one VLIW instruction, whose operations are issued together.";

pub fn header(page: &Page) -> Html {
    let session = page.session;
    let changed_options =
        Options { machine: None, ..session.effective_options(&session.state.program) }
            != Options::default();
    html! {
        <header>
            <h1><img src="icon.svg" alt="" /><span>{"Slotscope"}</span></h1>
            {modes(page)}
            <Menu label="Examples" class="library">{library::library(page)}</Menu>
            {file_picker(page)}
            {target_picker(page)}
            {machine::menu(page)}
            <Menu
                label="Options"
                icon={Icon::Sliders}
                class={classes!("options", changed_options.then_some("altered"))}
            >{options::options(page)}</Menu>
            <Menu label="Panes" icon={Icon::Panes} class="panes">{options::panes(page)}</Menu>
            <div class="stages" role="group" aria-label="Stage" hidden={session.is_visible(Pane::Source)}>
                {source::stage_tabs(page)}
            </div>
            <div class="summary">{super::log::author(page)}{figures(page)}{status(page)}</div>
            {keys::menu()}
            <a class="icon manual" target="_blank" rel="noopener" aria-label="Manual" data-help="Manual" href={manual::address(manual::FIRST_PAGE)}>
                {Icon::Help.draw()}
            </a>
            <theme::ThemeButton />
            <Menu label="Share" icon={Icon::Link} class="share">{share::share(page)}</Menu>
        </header>
    }
}

fn modes(page: &Page) -> Html {
    html! {
        <nav class="modes" aria-label="Mode">
            for mode in Mode::ALL {
                <button
                    class="tab"
                    aria-pressed={(mode == page.session.mode()).to_string()}
                    data-help={crate::mode::help(mode)}
                    onclick={page.does(Action::SetMode(mode))}
                >{mode.title()}</button>
            }
        </nav>
    }
}

fn file_picker(page: &Page) -> Html {
    let onchange = page.app.callback(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = files::list(input.files());
        // Or choosing the same file again would be no change.
        input.set_value("");
        Message::ReadFiles(files)
    });
    html! {
        <label class="control picker">
            {Icon::Open.draw()}
            <span class="label">{"Open"}</span>
            <input type="file" multiple=true aria-label="Open files" {onchange} />
        </label>
    }
}

fn target_picker(page: &Page) -> Html {
    let onchange = page.act.reform(|event: Event| {
        Action::SetTarget(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    let targets = page.session.catalog.iter().flat_map(|catalog| &catalog.targets);
    let choices = targets.map(|target| &target.choice);
    options::select("Target", choices, &page.session.state.program.target, onchange)
}

fn figures(page: &Page) -> Html {
    let Some(measured) = &page.session.results.measured else { return Html::default() };
    let stats = measured.value.stats.unwrap_or_default();
    let figure = |class: &'static str, number: String, unit: &str, help: String| {
        html! { <span class={classes!("figure", class)} data-help={help}><b>{number}</b>{" "}{unit}</span> }
    };
    let tally = |number: u32, noun: &str, help: String| {
        let text = counted(number, noun);
        figure("", number.to_string(), text.split_once(' ').map_or("", |parts| parts.1), help)
    };
    let size = match stats {
        Stats { words: Some(words), word_limit: Some(limit), .. }
            if limit <= TIGHT_LIMIT.max(2 * words) =>
        {
            Some(figure(
                if words > limit { "over" } else { "" },
                words.to_string(),
                &format!("of {limit} words"),
                format!("{WORDS} The chip holds at most {limit}."),
            ))
        }
        Stats { words: Some(words), .. } => Some(tally(words, "word", WORDS.into())),
        _ => stats.alu_groups.map(|groups| tally(groups, "group", GROUPS.into())),
    };
    let filled =
        stats.alu_instrs.zip(stats.alu_slots.filter(|&slots| slots > 0)).map(|(used, slots)| {
            let help = format!("A slot is a place for one operation in an instruction. {used} of the {slots} slots for arithmetic are filled, moves included.");
            figure("", format!("{}%", (100 * used + slots / 2) / slots), "of slots", help)
        });
    let registers = stats.gprs.map(|gprs| {
        let holds = if page.session.target().is_some_and(|it| it.machines.is_empty()) {
            "four values"
        } else {
            "one value"
        };
        tally(gprs, "reg", format!("The registers that this stage uses. Each holds {holds}."))
    });
    let spills = stats.spills.map(|spills| {
        let fills = counted(stats.fills.unwrap_or(0), "fill");
        tally(spills, "spill", format!("A spill stores a value in memory because no register is free, and a fill loads it again. This stage has {fills}."))
    });
    let cycles = match crate::learn::cycles::last(page.session) {
        Some((Ok(cycles), true)) => {
            let help =
                "The words that one invocation executed, with the fixed inputs under Options.";
            Some(figure(
                "",
                cycles.count.to_string(),
                if cycles.count == 1 { "cycle" } else { "cycles" },
                help.into(),
            ))
        }
        _ => None,
    };
    html! {
        <div class={classes!("figures", measured.stale.then_some("stale"))}>
            {for [size, cycles, filled, registers, spills].into_iter().flatten()}
        </div>
    }
}

fn status(page: &Page) -> Html {
    let errors = page.session.results.error_count();
    let details = if errors == 0 && page.session.mode() == Mode::Debug {
        Pane::Check
    } else {
        Pane::Problems
    };
    let (class, icon, text, help) = match &page.verdict {
        _ if errors > 0 => ("bad", Some(Icon::Error), counted(errors, "error"), None),
        _ if !page.session.has_code() => ("", None, String::new(), None),
        None => ("", None, "checking…".into(), None),
        Some(Verdict::Agrees(how)) => ("good", Some(Icon::Check), "checked".into(), Some(how)),
        Some(Verdict::Differs(how)) => ("bad", Some(Icon::Error), "mismatch".into(), Some(how)),
        Some(Verdict::Inconclusive(why)) => {
            ("", Some(Icon::Warning), "unchecked".into(), Some(why))
        }
    };
    html! {
        <span class={classes!("status", class)} role="status">
            if !text.is_empty() {
                <button data-help={help.cloned()} onclick={page.does(Action::Reveal(details))}>
                    {for icon.map(Icon::draw)}{text}
                </button>
            }
        </span>
    }
}

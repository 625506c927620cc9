//! The verdict pane: the answer first, then the figures behind it.

use protocol::message::{LineCost, Pointer};
use protocol::tune::{Change, Figure, Fit, LiveValue, Peak, Verdict};
use view::{Gauge, Sort, counted};
use yew::prelude::*;

use crate::action::Action;
use crate::components::icons::Icon;
use crate::components::notes::with_code;
use crate::components::{Contents, Page, output, placeholder};
use crate::rows::tint;

const COSTLIEST_LINES: usize = 5;
/// A bar against a limit this many times larger would say nothing.
const FAR_LIMIT: u32 = 50;

pub fn pane(page: &Page) -> Contents {
    let body = match &page.session.tune.verdict {
        Some(verdict) => report(page, verdict),
        None if page.session.results.error_count() > 0 => {
            placeholder("There is a verdict once the problems are fixed.")
        }
        None if page.session.is_current() => placeholder("Paste a shader to see whether it fits."),
        None if page.session.results.outcome.is_none() => output::why_empty(page),
        None => Html::default(),
    };
    Contents { body, ..Contents::default() }
}

fn report(page: &Page, verdict: &Verdict) -> Html {
    let (class, icon) = match verdict.fit {
        Fit::Fits | Fit::Unmeasured => ("good", Icon::Check),
        Fit::Spills | Fit::Refused => ("warn", Icon::Warning),
        Fit::Fails => ("bad", Icon::Error),
    };
    let chip = page.session.target().map(|target| target.choice.label.as_str());
    let stage = view::capitalised(page.session.stage().name());
    let subject: Vec<_> = [stage.as_str()].into_iter().chain(chip).collect();
    html! {
        <div class="verdict" tabindex="0" role="group" aria-label="Figures">
            <div class={classes!("headline", class)}>
                {icon.draw()}
                <div><h3>{&verdict.headline}</h3><p>{subject.join(" stage on ")}</p></div>
            </div>
            for remark in verdict.driver.iter().map(|it| &it.text).chain(&verdict.remarks) {
                <p class="remark">{with_code(remark)}</p>
            }
            if !verdict.gauges.is_empty() {
                {section("Against the limits", verdict.gauges.iter().map(gauge).collect())}
                {advice(page)}
                {section("Estimates", verdict.estimates.iter().map(estimate).collect())}
                {costliest_lines(page)}
                {for verdict.peak.iter().map(|it| peak(page, it))}
                {section("Words that use each unit", verdict.units.iter().map(gauge).collect())}
                <p class="remark">{&verdict.attribution}</p>
            }
        </div>
    }
}

fn section(title: &str, rows: Html) -> Html {
    html! { <section><h3>{title.to_owned()}</h3>{rows}</section> }
}

fn bar(used: u32, whole: u32) -> Html {
    let share = (100.0 * f64::from(used) / f64::from(whole.max(1))).min(100.0);
    html! { <span class="meter"><i ~style={format!("width:{share}%")} /></span> }
}

fn gauge(gauge: &Gauge) -> Html {
    let Gauge { label, used, limit, help } = gauge;
    let is_over = limit.is_some_and(|limit| *used > limit);
    html! {
        <div class={classes!("gauge", is_over.then_some("bad"))} data-help={help.to_string()}>
            <span>{label.to_string()}</span>
            {limit.filter(|&limit| limit / FAR_LIMIT < (*used).max(20)).map_or(html! { <span /> }, |limit| bar(*used, limit))}
            <span><b>{used}</b>{for limit.map(|limit| format!(" of {limit}"))}</span>
        </div>
    }
}

fn estimate(figure: &Figure) -> Html {
    html! {
        <div class="estimate" data-help={figure.help.to_string()}>
            <span>{figure.label.to_string()}</span><b>{&figure.value}</b>
        </div>
    }
}

fn advice(page: &Page) -> Html {
    let Some(advice) = super::advice(page.session).filter(|it| !it.changes.is_empty()) else {
        return Html::default();
    };
    let row = |change: &Change| {
        html! {
            <button class="advice" onclick={change.span.clone().map(|span| page.does(Action::GoTo(span)))}>
                <b>{format!("{}: {}", view::capitalised(&change.place), change.gain)}</b>
                <code>{&change.expression}</code>
                <span>{with_code(&change.text)}</span>
            </button>
        }
    };
    let rows = html! {
        <>
            {for advice.changes.iter().map(row)}
            if advice.untried > 0 {
                <p>{format!("Not measured: {} that could move.", counted(advice.untried, "smaller expression"))}</p>
            }
        </>
    };
    section("Advice, each measured alone", rows)
}

fn costliest_lines(page: &Page) -> Html {
    let Some(overview) = &page.session.results.measured else { return Html::default() };
    let mut costs: Vec<_> = overview.value.costs.iter().enumerate().collect();
    costs.order_by_key(|(_, cost)| std::cmp::Reverse(cost.slots));
    let Some(&(_, &LineCost { slots: most, .. })) = costs.first() else { return Html::default() };
    let source = page.session.shown_text();
    let row = |&(index, cost): &(usize, &LineCost)| {
        let mut lines = source.split_inclusive('\n');
        let units = |text: &str| text.encode_utf16().count() as u32;
        let start = lines.by_ref().take(cost.line as usize - 1).map(units).sum();
        let text = lines.next().unwrap_or_default();
        let span = page.session.shown_span(start, start + units(text.trim_end()));
        html! {
            <button
                class={classes!("costly", tint(index))}
                data-help={format!("Line {} fills {} in {}.", cost.line, counted(cost.slots, "slot"), counted(cost.words, "word"))}
                onclick={page.does(Action::GoTo(span))}
            >
                <span>{cost.line}</span><code>{text.trim().to_owned()}</code>{bar(cost.slots, most)}<b>{cost.slots}</b>
            </button>
        }
    };
    section("Costliest lines, in slots", costs.iter().take(COSTLIEST_LINES).map(row).collect())
}

fn peak(page: &Page, peak: &Peak) -> Html {
    let value = |value: &LiveValue| {
        let pointer = value.origin.map(Pointer::Origin);
        let from = value.place.as_ref().map_or(String::new(), |place| format!(", from {place}"));
        html! {
            <button
                data-help={format!("{}{from}.", counted(value.scalars, "scalar"))}
                onclick={pointer.clone().map(|pointer| page.does(Action::Select(pointer)))}
                onpointerenter={page.does(Action::Point(pointer))}
                onpointerleave={page.does(Action::Point(None))}
            ><code>{&value.name}</code><span>{value.scalars}</span></button>
        }
    };
    let rows = html! {
        <>
            <p>{format!("{} of {} scalars, after word {}", peak.scalars, peak.capacity, peak.word)}</p>
            <div class="live">{for peak.values.iter().map(value)}</div>
        </>
    };
    section("Live at the pressure peak", rows)
}

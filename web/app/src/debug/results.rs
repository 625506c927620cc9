//! The outputs of one run, from the source and from the code.

use protocol::debug::Run;
use view::Sort;
use yew::prelude::*;

/// The source's results beside the code's, with a row for each lane. Wrong ones come first.
pub fn results(Run { expected, found, .. }: &Run, is_mismatch: bool) -> Html {
    let name = |line: &String| line.split_once(" = ").map(|parts| parts.0.to_owned());
    let lanes = |line: &String| match line.split_once(" = ") {
        Some((_, lanes)) => lanes.split(' ').map(str::to_owned).collect(),
        None => vec![line.clone()],
    };
    // Each output, and whether it is right.
    let output = |line: &String| {
        let of_code = found.iter().find(|it| name(it) == name(line));
        let of_code =
            of_code.or(found.first().filter(|it| name(it).is_none() || name(line).is_none()));
        let (right, made) = (lanes(line), of_code.map(lanes).unwrap_or_default());
        let count = right.len().max(made.len());
        let differs = |lane: usize| {
            is_mismatch
                && made
                    .get(lane)
                    .is_some_and(|made| !right.get(lane).is_some_and(|it| are_near(it, made)))
        };
        let row = |lane: usize| {
            // An outcome, such as a discard, stands for all lanes.
            let cell = |lanes: &[String], class: Option<&'static str>| match lanes {
                [_] if lane > 0 => Html::default(),
                [only] => html! { <td {class} rowspan={count.to_string()}>{only}</td> },
                _ => html! { <td {class}>{for lanes.get(lane)}</td> },
            };
            html! {
                <tr>
                    <th scope="row">{for "xyzw".chars().nth(lane).filter(|_| count > 1)}</th>
                    {cell(&right, None)}
                    {cell(&made, differs(lane).then_some("differs"))}
                </tr>
            }
        };
        let body = html! {
            <tbody>
                <tr>
                    <th scope="rowgroup" class="name">{name(line).or(of_code.and_then(name)).unwrap_or("Outcome".into())}</th>
                    <th scope="col" data-help="What the source computes. For a log, that is its NIR.">{"Source"}</th>
                    <th scope="col" data-help="What the final code computes.">{"Code"}</th>
                </tr>
                {for (0..count).map(row)}
            </tbody>
        };
        (body, !(0..count).any(differs))
    };
    let mut outputs: Vec<_> = expected.iter().map(output).collect();
    outputs.order_by_key(|&(_, is_right)| is_right);
    html! { <div><table class="results" aria-label="Results on these inputs">{for outputs.into_iter().map(|(body, _)| body)}</table></div> }
}

/// This only decides what is highlighted. The check decides what rounding explains.
fn are_near(a: &str, b: &str) -> bool {
    let (Ok(x), Ok(y)) = (a.parse::<f32>(), b.parse::<f32>()) else { return a == b };
    a == b || (x - y).abs() <= 0.004 * x.abs().max(1.0)
}

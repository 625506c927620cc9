//! Checks that the listings, the grid, the chart, the bit fields and the decisions agree with each
//! other.

use std::collections::BTreeMap;

use base::trace::Settings;
use driver::Compilation;
use view::{Decision, GridRow, TransferKind};

use super::{code, compile_cleanly};

const LIT: &str =
    "varying vec3 normal; varying vec2 uv; uniform vec3 light; uniform sampler2D image;
void main() {
    vec4 texel = texture2D(image, uv);
    if (texel.a < 0.5) discard;
    gl_FragColor = vec4(texel.rgb * max(dot(normalize(normal), light), 0.0), 1.0);
}";

const CROWDED: &str = "varying vec4 v; uniform int turns; uniform sampler2D image;
void main() {
    vec4 a = texture2D(image, v.xy), b = texture2D(image, v.zw), c = a * b, d = sqrt(a + b);
    for (int n = 0; n < turns; n++) { a = a * b + c; b = texture2D(image, a.xy) - d * a; }
    gl_FragColor = a * d + b * c;
}";

fn compile_crowded() -> Compilation {
    compile_cleanly(
        CROWDED,
        Settings { observe: true, register_limit: Some(3), ..Settings::default() },
    )
}

#[test]
fn each_form_prints() {
    let compilation = compile_cleanly(LIT, Settings::default());
    let after = |pass: &str| {
        compilation.records.iter().find(|it| it.info.name == pass).unwrap().snapshot.listing()
    };
    let forms =
        [after("legalize_operands"), after("assign_registers"), code(&compilation).assembly()];
    insta::assert_snapshot!(forms.map(|listing| listing.to_string()).join("\n"));
}

#[test]
fn replaying_the_decisions_gives_the_grid() {
    let compilation = compile_crowded();
    let (mut placed, mut block) = (BTreeMap::new(), 0);
    let mut kinds = [0; 3];
    for decision in compilation.records.iter().flat_map(|record| &record.decisions) {
        match *decision {
            Decision::Block { block: number } => block = number,
            Decision::Placed { node, word, slot } => {
                assert!(placed.insert(node, (block, word, slot)).is_none())
            }
            Decision::Refused { .. } => kinds[0] += 1,
            Decision::Assigned { .. } => kinds[1] += 1,
            Decision::Spilled { .. } => kinds[2] += 1,
            _ => {}
        }
    }
    assert!(kinds.iter().all(|&count| count > 0), "{kinds:?}");

    let (mut drawn, mut block, mut word) = (BTreeMap::new(), u32::MAX, 0);
    for row in code(&compilation).schedule().rows {
        let GridRow::Word { cells, .. } = row else {
            (block, word) = (block.wrapping_add(1), 0);
            continue;
        };
        let filled =
            (0..).zip(cells).filter_map(|(slot, cell)| Some((cell?.origin?, (block, word, slot))));
        drawn.extend(filled);
        word += 1;
    }
    assert_eq!(placed, drawn);
}

#[test]
fn observing_does_not_change_the_code() {
    let unobserved =
        compile_cleanly(CROWDED, Settings { register_limit: Some(3), ..Settings::default() });
    assert_eq!(code(&compile_crowded()).dwords(), code(&unobserved).dwords());
}

#[test]
fn the_views_agree_on_origins_and_counts() {
    let compilation = compile_crowded();
    let code = code(&compilation);
    let (stats, chart, encoding) = (code.stats(), code.registers(), code.encoding());
    let words = code.schedule().rows.into_iter().filter_map(|row| match row {
        GridRow::Word { cells, .. } => Some(cells),
        GridRow::Band { .. } => None,
    });
    for ((cells, line), row) in words.zip(code.assembly().lines).zip(&encoding.rows) {
        for cell in cells.into_iter().flatten() {
            assert!(line.text.contains(&cell.detail));
            assert!(line.tokens.iter().any(|token| token.origin == cell.origin));
            assert!(row.fields.iter().any(|field| field.origin == cell.origin));
        }
    }
    let dwords: Vec<u32> = encoding.rows.iter().flat_map(|row| row.dwords.clone()).collect();
    assert_eq!(dwords, code.dwords());
    assert_eq!((chart.lanes.len(), Some(chart.steps.len() as u32)), (12, stats.words));
    let spills = chart.transfers.iter().filter(|it| it.kind == TransferKind::Spill).count();
    assert_eq!((Some(spills as u32), stats.loops), (stats.spills, Some(1)));
    for (step, &pressure) in (0..).zip(&chart.pressure) {
        let drawn = chart.ranges.iter().filter(|it| (it.first_step..=it.last_step).contains(&step));
        assert!(drawn.count() as u32 >= pressure, "step {step}");
    }
}

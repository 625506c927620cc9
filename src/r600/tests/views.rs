//! What the page is given: sfn, the grid, the chart, the bit fields and the decisions.

use base::trace::Settings;
use view::{Cell, Decision, Grid, GridRow, TransferKind};

use super::shaders::{BRANCHY, CROWDED};
use super::{CHIPS, code, compile_plainly, compile_with};
use crate::tests::{CAYMAN, EVERGREEN};

fn cells(grid: &Grid) -> impl Iterator<Item = ((u32, u32), &Cell)> {
    (0..).zip(&grid.rows).flat_map(|(row, contents)| {
        let cells = if let GridRow::Word { cells, .. } = contents { cells.as_slice() } else { &[] };
        (0..).zip(cells).filter_map(move |(column, cell)| Some(((row, column), cell.as_ref()?)))
    })
}

#[test]
fn sfn_is_printed_before_and_after_scheduling() {
    let body = "in vec2 v; uniform sampler2D s; uniform float k;
        void main() { colour = vec4(texture(s, v / k).xy * -abs(v.x), 0, 1); }";
    let compilation = compile_plainly(CAYMAN, body);
    let listing = |name| {
        compilation.records.iter().find(|it| it.info.name == name).unwrap().snapshot.listing()
    };
    let assembly = code(&compilation).assembly();
    insta::assert_snapshot!(format!(
        "{}\n{}\n{assembly}",
        listing("select_instructions"),
        listing("schedule")
    ));
}

#[test]
fn every_forwarded_operand_has_an_arrow_from_a_filled_slot() {
    for target in CHIPS {
        let grid = code(&compile_plainly(target, BRANCHY)).schedule();
        assert!(!grid.forwards.is_empty());
        for (place, cell) in cells(&grid) {
            let reads_previous = cell.detail.contains("PV.") || cell.detail.contains("PS");
            assert_eq!(grid.forwards.iter().any(|it| it.to == place), reads_previous, "{cell:?}");
        }
        assert!(grid.forwards.iter().all(|it| cells(&grid).any(|(place, _)| place == it.from)));
    }
}

#[test]
fn the_decisions_place_every_cell_and_explain_refusals() {
    for target in CHIPS {
        let compilation =
            compile_with(target, BRANCHY, Settings { observe: true, ..Settings::default() });
        assert_eq!(code(&compilation).dwords(), code(&compile_plainly(target, BRANCHY)).dwords());
        let decisions = || compilation.records.iter().flat_map(|record| &record.decisions);
        let grid = code(&compilation).schedule();
        let slots =
            cells(&grid).filter(|((_, column), _)| *column as usize + 1 < grid.columns.len());
        let placed = decisions().filter_map(|decision| match *decision {
            Decision::Placed { node, slot, .. } => Some((Some(node), slot)),
            _ => None,
        });
        assert!(placed.eq(slots.map(|((_, column), cell)| (cell.origin, column))));
        assert!(
            decisions()
                .any(|it| matches!(it, Decision::Refused { rule, .. } if rule.name == "slots"))
        );
        assert!(decisions().any(|it| matches!(it, Decision::Assigned { .. })));
    }
}

#[test]
fn live_ranges_of_a_lane_do_not_overlap_and_spills_are_marked() {
    let settings = Settings { register_limit: Some(3), ..Settings::default() };
    let mut chart = code(&compile_with(EVERGREEN, CROWDED, settings)).registers();
    chart.ranges.sort_by_key(|range| (range.lane, range.first_step, range.last_step));
    for pair in chart.ranges.windows(2) {
        assert!(pair[0].lane < pair[1].lane || pair[0].last_step <= pair[1].first_step, "{pair:?}");
    }
    assert_eq!(chart.pressure.len(), chart.steps.len());
    for kind in [TransferKind::Spill, TransferKind::Fill] {
        assert!(chart.transfers.iter().any(|transfer| transfer.kind == kind));
    }
}

#[test]
fn the_fields_account_for_every_set_bit() {
    for target in CHIPS {
        let compilation = compile_plainly(target, BRANCHY);
        let mut unexplained = code(&compilation).dwords().to_vec();
        for row in code(&compilation).encoding().rows {
            for bit in
                row.fields.iter().flat_map(|field| field.low_bit..field.low_bit + field.width)
            {
                unexplained[(row.offset + bit / 32) as usize] &= !(1 << (bit % 32));
            }
        }
        assert!(unexplained.iter().all(|&dword| dword == 0));
    }
}

#[test]
fn a_fifth_operation_on_three_constants_is_refused_for_slot_t() {
    let body = "uniform vec4 u; out float other;
        void main() { colour = u * u.yzwx + u.zwxy; other = u.x * u.z + u.w; }";
    let compilation =
        compile_with(EVERGREEN, body, Settings { observe: true, ..Settings::default() });
    let decisions = compilation.records.iter().flat_map(|record| &record.decisions);
    let rules = decisions.filter_map(|decision| match decision {
        Decision::Refused { rule, .. } => Some(rule.name.to_string()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(rules), ["trans-constants"]);
}

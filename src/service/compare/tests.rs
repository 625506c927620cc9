//! Compares programs, and listings that are written by hand.

use base::trace::{Exit, ListingWriter};
use slotscope::targets::TARGETS;
use view::{DiffRow, Listing, TokenKind};

use super::*;

const SHADER: &str = "varying vec4 a, b;
uniform float limit;
void main() {
    vec4 low = floor(a);
    for (float i = 0.0; i < limit; i += 1.0) low *= b.yzwx;
    gl_FragColor = low * fract(b);
}";

fn program(text: &str, target: &str) -> Program {
    crate::fixtures::program(target, Stage::Fragment, text)
}

fn compared(baseline: Program, open: Program, view: Option<View>) -> (Analysis, Comparison) {
    let open = explore::compile(&open, TARGETS).0.unwrap();
    let comparison = Compare::new(TARGETS).compare(&baseline, Some(&open), Stage::Fragment, view);
    (open, comparison)
}

/// Each line is `opcode destination sources`, or `goto line`.
fn listing(text: &str) -> Listing {
    let mut out = ListingWriter::default();
    for (number, line) in (0..).zip(text.split("; ")) {
        let (opcode, operands) = line.split_once(' ').unwrap();
        out.label(number).token(TokenKind::Opcode, opcode);
        for (index, operand) in operands.split(' ').enumerate() {
            match (opcode, index) {
                ("goto", _) => out
                    .exit(Exit::Branch(operand.parse().unwrap()))
                    .token(TokenKind::Label, operand),
                (_, 0) => out.token(TokenKind::Value, operand).written(),
                _ => out.token(TokenKind::Value, operand),
            };
        }
        out.end_line(None);
    }
    out.finish()
}

fn counts(before: &str, after: &str) -> (usize, usize) {
    renumbering::diff(&listing(before), &listing(after)).counts()
}

#[test]
fn other_registers_are_no_difference_but_another_value_is() {
    let before = "ld r0.x in0; ld r1.x in1; sub r0.x r0.x r1.x; neg r1.x r0.x";
    assert_eq!(
        counts(before, "ld r5.x in0; ld r0.x in1; sub r2.x r5.x r0.x; neg r2.x r2.x"),
        (0, 0)
    );
    assert_eq!(
        counts(before, "ld r0.x in0; ld r1.x in1; sub r0.x r1.x r0.x; neg r1.x r0.x"),
        (1, 1)
    );
    assert_eq!(
        counts(before, "ld r0.x in0; ld r1.x in2; sub r0.x r0.x r1.x; neg r1.x r0.x"),
        (1, 1)
    );
}

#[test]
fn a_register_that_is_overwritten_too_early_shows_at_its_reader() {
    let before = "ld r0.x in0; ld r1.x in1; neg r2.x r0.x";
    assert_eq!(counts(before, "ld r0.x in0; ld r0.x in1; neg r2.x r0.x"), (1, 1));
}

#[test]
fn a_branch_differs_only_if_it_leads_elsewhere() {
    let before = "goto 2; ld r0 in0; neg r1 in1; abs r2 in2";
    assert_eq!(counts(before, "goto 3; ld r0 in0; sin r3 r0; neg r1 in1; abs r2 in2"), (0, 1));
    assert_eq!(counts(before, "goto 3; ld r0 in0; neg r1 in1; abs r2 in2"), (1, 1));
}

#[test]
fn dead_code_renumbers_everything_and_changes_nothing() {
    let longer = SHADER.replace("    vec4 low", "    vec4 unused = sin(a) * cos(a);\n    vec4 low");
    for target in ["mali400", "evergreen", "metal"] {
        for view in [View::Nir, View::Lowered, View::Assembly] {
            let (_, comparison) =
                compared(program(SHADER, target), program(&longer, target), Some(view));
            let diff = comparison.diff.unwrap();
            assert_eq!(diff.counts(), (0, 0), "{target} {view:?}\n{diff}");
            let is_renumbered =
                |row: &DiffRow| row.before().unwrap().text != row.after().unwrap().text;
            assert!(view != View::Nir || diff.rows.iter().any(is_renumbered));
        }
    }
}

#[test]
fn an_edit_shows_in_every_view_and_the_old_line_still_leads_to_the_source() {
    let edited = format!("// moved down\n{}", SHADER.replace("floor", "fract"));
    let compare = |view| compared(program(SHADER, "mali400"), program(&edited, "mali400"), view);
    for view in [View::GlslIr, View::Lowered, View::Assembly, View::Schedule, View::Encoding] {
        assert_ne!(compare(Some(view)).1.diff.unwrap().counts(), (0, 0), "{view:?}");
    }
    assert_eq!(compare(None).1.diff.unwrap().counts(), (1, 2));
    let (analysis, Comparison { diff, .. }) = compare(Some(View::Nir));
    let diff = diff.unwrap();
    assert_eq!(diff.counts(), (1, 1), "{diff}");
    let old = diff.rows.iter().find(|row| row.is_changed()).unwrap().before().unwrap();
    let span = analysis.compilation.origins.spans()[old.origin.unwrap() as usize];
    assert_eq!((old.text.contains("ffloor"), &edited[span.unwrap().bytes()]), (true, "fract(a)"));
}

#[test]
fn a_side_that_does_not_compile_says_why() {
    for (baseline, cause) in
        [(program("void main() { x; }", "cayman"), "`x`"), (program(SHADER, "z80"), "z80")]
    {
        let (_, comparison) = compared(baseline, program(SHADER, "cayman"), Some(View::Assembly));
        assert!(comparison.before.error.unwrap().contains(cause));
        assert!(comparison.after.stats.is_some() && comparison.diff.is_none());
    }
}

#[test]
fn the_schedule_differs_when_only_a_constant_or_a_sign_does() {
    let shader = |body| format!("varying vec4 a, b; void main() {{ gl_FragColor = {body}; }}");
    for target in ["mali400", "evergreen", "cayman"] {
        for other in ["a * 0.75 + b", "a * 0.625 - b"] {
            let [before, after] = ["a * 0.625 + b", other].map(|it| program(&shader(it), target));
            let diff = compared(before, after, Some(View::Schedule)).1.diff.unwrap();
            assert_ne!(diff.counts(), (0, 0), "{other} on {target}");
        }
    }
}

#[test]
fn a_view_that_hides_the_difference_says_so() {
    let [before, after] =
        [SHADER, &SHADER.replace("fract(b)", "-fract(b)")].map(|it| program(it, "mali400"));
    assert!(compared(before.clone(), after, Some(View::Registers)).1.differs_elsewhere);
    assert!(!compared(before.clone(), before, Some(View::Registers)).1.differs_elsewhere);
}

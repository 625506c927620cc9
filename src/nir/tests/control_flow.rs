use nir::Op;

use super::Case;

#[test]
fn an_early_return_skips_the_rest_even_from_nested_loops() {
    let case = Case::with_functions(
        "int find(int wanted, inout float steps) {
            if (wanted < 0) return -1;
            for (int i = 0; i < n.y; i++)
                for (int j = 0; j < n.y; j++) { steps += 1.0; if (i * j == wanted) return 10 * i + j; }
            steps = -steps;
            return 99;
        }",
        "float steps = 0.0; int at = find(n.x, steps); result = vec4(at, steps, 0, 0);",
    );
    case.gives("n=-5,4", &[-1.0, 0.0, 0.0, 0.0]).gives("n=6,4", &[23.0, 12.0, 0.0, 0.0]);
    case.gives("n=7,4", &[99.0, -16.0, 0.0, 0.0]);
}

#[test]
fn a_counted_loop_unrolls_with_its_break_and_its_continue() {
    let case = Case::new(
        "float sum = 0.0; int i;
        for (i = 0; i < 4; i++) { if (u[i] < 0.0) break; if (u[i] > 9.0) continue; sum += u[i]; }
        result = vec4(sum, i, 0, 0);",
    );
    assert_eq!(case.count(|op| op == Op::Loop), 0);
    case.gives("u=1,20,2,4", &[7.0, 4.0, 0.0, 0.0]).gives("u=1,2,-1,4", &[3.0, 2.0, 0.0, 0.0]);
}

#[test]
fn a_break_that_is_certain_in_one_iteration_stays_in_the_earlier_ones() {
    let case = Case::new(
        "float key = u.x; int i;
        for (i = 0; i < 3; i++) { if (key > 0.0) break; key = 1.0; }
        result = vec4(i);",
    );
    assert_eq!(case.count(|op| op == Op::Loop), 0);
    case.gives("u=1,0,0,0", &[0.0; 4]).gives("u=-1,0,0,0", &[1.0; 4]);
}

#[test]
fn a_long_loop_stays_and_its_phis_swap_all_at_once() {
    let case = Case::new(
        "float a = u.x, b = u.y; for (int i = 0; i < 101; i++) { float t = a; a = b; b = t; }
        result = vec4(a, b, 0, 0);",
    );
    assert_eq!(case.count(|op| op == Op::Loop), 1);
    case.gives("u=1,2", &[2.0, 1.0, 0.0, 0.0]);
}

#[test]
fn a_switch_leaves_no_loop() {
    let case = Case::new(
        "result = vec4(0); switch (n.x) { case 1: result.x = 1.0; case 2: result.y = 2.0; break; default: result.z = 3.0; }",
    );
    assert_eq!(case.count(|op| op == Op::Loop), 0);
    case.gives("n=1", &[1.0, 2.0, 0.0, 0.0]).gives("n=5", &[0.0, 0.0, 3.0, 0.0]);
}

#[test]
fn short_branches_become_selects_and_guarded_discards() {
    let case =
        Case::new("if (u.x > 0.0) result = u; else { if (u.y > 0.0) discard; result = -u; }");
    assert_eq!(case.count(|op| op == Op::If), 0);
    case.gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0]).gives("u=-1,2,3,4", &[]);
    case.gives("u=-1,-2,3,4", &[1.0, 2.0, -3.0, -4.0]);
}

#[test]
fn a_branch_that_guards_an_index_stays() {
    let case = Case::with_functions(
        "uniform float table[3] = float[3](5.0, 6.0, 7.0);",
        "result = vec4(0); if (n.x < 3) result.x = table[n.x];",
    );
    assert_eq!(case.count(|op| op == Op::If), 1);
    case.gives("n=2", &[7.0, 0.0, 0.0, 0.0]).gives("n=3", &[0.0; 4]);
}

#[test]
fn a_short_array_becomes_selects_and_a_long_one_a_register() {
    for (length, registers) in [(3, 0), (20, 1)] {
        let case = Case::new(&format!(
            "vec2 a[{length}]; for (int i = 0; i < {length}; i++) a[i] = vec2(i, -i);
            a[n.x].y = 50.0; result = vec4(a[n.y], a[1]);"
        ));
        assert_eq!(case.count(|op| matches!(op, Op::DeclReg { .. })), registers);
        case.gives("n=1,2", &[2.0, -2.0, 1.0, 50.0]).gives("n=2,2", &[2.0, 50.0, 1.0, -1.0]);
    }
}

#[test]
fn a_lane_that_only_feeds_itself_leaves_a_loop() {
    let case =
        Case::new("vec4 v = u; for (int i = 0; i < n.x; i++) v = v * v.xyzz; result = v.xxyy;");
    let shader = case.shader(base::source::Stage::Fragment);
    assert_eq!(
        shader.iter().filter(|(_, it)| it.op == Op::Phi).map(|(_, it)| it.width).max(),
        Some(2)
    );
    case.gives("u=2,3,4,5 n=2", &[16.0, 16.0, 81.0, 81.0]);
}

#[test]
fn a_chain_of_a_thousand_branches_needs_no_deep_stack() {
    let arms: String =
        (0..1000).map(|k| format!("if (n.x == {k}) result = u * {k}.0; else ")).collect();
    let compile_and_run = move || {
        Case::new(&format!("{arms} discard;")).gives("n=777 u=1,2,0,0", &[777.0, 1554.0, 0.0, 0.0]);
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(compile_and_run)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_choice_between_void_calls_needs_no_variable() {
    let case = Case::with_functions(
        "void set(float x) { result = vec4(x); }",
        "u.x > 0.0 ? set(1.0) : set(2.0);",
    );
    case.gives("u=1", &[1.0; 4]).gives("u=-1", &[2.0; 4]);
    assert!(!case.0.records[0].snapshot.listing().to_string().contains("void"));
}

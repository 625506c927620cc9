//! NIR text that cannot be compiled is refused at the line at fault.

use slotscope::targets::NIR;

use super::compile;

/// The message about a vertex shader, and the text that it points at.
fn refusal(text: &str) -> (String, String) {
    let compilation =
        compile(&format!("shader: MESA_SHADER_VERTEX\ntyped_values: true\n{text}"), NIR);
    let error = &compilation.diagnostics[0];
    (error.message.clone(), compilation.sources.text(error.span.unwrap()).to_owned())
}

#[test]
fn a_phi_cannot_choose_a_deref() {
    let (message, line) = refusal(
        "decl_var uniform INTERP_MODE_NONE none vec4 u (~0, 0, 0)
        impl main {
            block b0:
            32 %0 = deref_var &u
            loop {
                block b1:
                32 %1 = phi b0: %0
                break
            }
        }",
    );
    assert!(message.contains("deref") && line.contains("phi"), "{message} at {line}");
}

#[test]
fn an_array_of_vectors_cannot_be_compact() {
    let (message, line) = refusal(
        "decl_var shader_out INTERP_MODE_NONE none vec4[2] o (VARYING_SLOT_VAR0.xyzw, 0, 0) compact
        impl main {
        }",
    );
    assert!(message.contains("compact") && line.contains("vec4[2] o"), "{message} at {line}");
}

#[test]
fn a_recursion_is_reported_at_a_call_in_its_cycle() {
    let (message, line) = refusal(
        "decl_function middle (0 params)
        decl_function again (0 params)
        decl_function leaf (0 params)
        impl leaf {
        }
        impl middle {
            call leaf
        }
        impl again {
            call middle
            call again
        }
        impl main {
        }",
    );
    assert!(message.contains("recursion"), "{message}");
    assert_eq!(line, "call again");
}

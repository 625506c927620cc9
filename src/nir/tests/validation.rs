use base::source::Stage;
use base::trace::Ir;
use nir::{Op, Shader};

use super::Case;

type Damage = fn(&mut Shader);

fn position(shader: &Shader, op: Op) -> usize {
    shader.iter().position(|(_, inst)| inst.op == op).unwrap()
}

#[test]
fn the_validator_names_each_kind_of_damage() {
    let case = Case::new("vec4 v = u; for (int i = 0; i < n.x; i++) v *= v.yzwx; result = v;");
    let damages: [(Damage, &str); 6] = [
        (|shader| _ = shader.body.remove(0), "not defined there"),
        (|shader| shader.body.push(shader.body[0]), "stands twice"),
        (|shader| _ = shader.body.remove(position(shader, Op::Else)), "closes nothing"),
        (
            |shader| {
                let jump = shader.body[position(shader, Op::Break)];
                shader[jump].srcs.clear();
            },
            "do not match its phis",
        ),
        (
            |shader| {
                let (store, inside) =
                    (shader.body[shader.body.len() - 1], shader.body[position(shader, Op::Phi)]);
                shader[store].srcs[0] = shader.whole(inside);
            },
            "not defined there",
        ),
        (
            |shader| {
                let store = shader.body[shader.body.len() - 1];
                shader[store].srcs[0] = shader[store].srcs[0].pick([3, 2, 1, 0]);
            },
            "swizzles a source",
        ),
    ];
    for (damage, complaint) in damages {
        let mut shader = case.shader(Stage::Fragment).clone();
        damage(&mut shader);
        let message = shader.validate().unwrap_err().problem;
        assert!(message.contains(complaint), "{message}");
    }
}

//! The validator on small programs that are written out by hand.

use base::machine::{Scalar, Storage, StorageKind};

use super::{Builder, Exit, Laws, Operator, Proof, Site, Term, prove};

const RESULT: Storage = Storage::named(StorageKind::Output, "result");

fn register(name: &'static str) -> Storage {
    Storage::named(StorageKind::Register, name)
}

/// Builds a program from lines such as `a = add b c`, `if a 3` and `goto 1`. Each line is a block,
/// upper-case names are inputs, and the program ends by putting out `r`.
fn describe(builder: &mut Builder, lines: &[&'static str]) {
    for (label, line) in lines.iter().enumerate() {
        builder.site = Site { noun: "word", number: label as u32, unit: "" };
        let value = |builder: &mut Builder, name: &'static str| match name == name.to_uppercase() {
            true => builder.apply(Operator::new(name), &[]),
            false => builder.read(register(name), Builder::WHOLE),
        };
        let mut exit = Exit::Jump(label + 1);
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["goto", target] => exit = Exit::Jump(target.parse().unwrap()),
            ["if", name, target] => {
                exit = Exit::Branch(value(builder, name), [target.parse().unwrap(), label + 1]);
            }
            ["kill", name] => {
                let condition = value(builder, name);
                builder.discard_if(condition);
            }
            [target, "=", "element", index] => {
                let [index, elements @ ..] = [index, "X", "Y"].map(|it| value(builder, it));
                let element = builder.read_indexed(index, 0, &elements);
                builder.write(register(target), Builder::WHOLE, element);
            }
            [target, "=", name] => {
                let copied = value(builder, name);
                builder.write(register(target), Builder::WHOLE, copied);
            }
            [target, "=", name, ref operands @ ..] => {
                let operands: Vec<Term> = operands.iter().map(|it| value(builder, it)).collect();
                let laws = match name {
                    "add" => Laws::Sum,
                    "select" => Laws::Lazy,
                    _ => Laws::None,
                };
                let result = builder.apply(Operator::new(name).with_laws(laws), &operands);
                if name == "ddx" {
                    builder.reads_quad(result);
                }
                builder.write(register(target), Builder::WHOLE, result);
            }
            _ => panic!("{line}"),
        }
        builder.end_block(label, exit).unwrap();
    }
    let result = builder.read(register("r"), Builder::WHOLE);
    builder.write(RESULT, Builder::WHOLE, result);
    builder.end_block(lines.len(), Exit::Stop).unwrap();
}

fn proof(source: &[&'static str], machine: &[&'static str]) -> String {
    let proof: Proof = prove("schedule", Scalar::Int, |builder| {
        describe(builder, source);
        builder.begin_machine_code();
        describe(builder, machine);
        Ok(())
    });
    proof.to_string()
}

const PROVED: &str = "proved from schedule on";

#[test]
fn operations_may_move_and_commute_but_not_read_an_overwritten_value() {
    let source = ["a = f X", "b = g Y", "r = add a b"];
    assert_eq!(proof(&source, &["p = g Y", "r = f X", "r = add p r"]), PROVED);
    assert_eq!(
        proof(&source, &["p = f X", "q = g Y", "p = h Y", "r = add p q"]),
        "not proved: word 3 reads p after word 2 has overwritten the right value"
    );
}

#[test]
fn a_loop_is_proved_for_every_iteration() {
    let source = ["a = X", "b = X", "a = f a b", "b = g b", "if b 2", "r = a"];
    assert_eq!(proof(&source, &["r = X", "q = X", "r = f r q", "q = g q", "if q 2"]), PROVED);
    // This one is right in the first iteration only, when the two values are still equal.
    let late = proof(&source, &["r = X", "q = X", "r = f r r", "q = g q", "if q 2"]);
    assert!(late.starts_with("not proved"), "{late}");
}

#[test]
fn a_value_that_the_source_leaves_undefined_may_be_anything() {
    let source = ["if C 2", "r = X", "if D 3"];
    assert_eq!(proof(&source, &["r = Y", "if C 3", "r = X", "if D 4"]), PROVED);
    // Either of two cells may then stand for it.
    let copies = ["p = Y", "q = Z", "if C 5", "p = X", "q = X", "if D 6", "r = f q p"];
    assert_eq!(proof(&["if C 2", "a = X", "if D 3", "r = f a a"], &copies), PROVED);
    assert_ne!(proof(&["r = Y", "if C 3", "r = X", "if D 4"], &source), PROVED);
}

#[test]
fn an_undefined_operand_may_be_something_else_on_each_path() {
    let source = ["if C 2", "b = Y", "a = select E X u", "if D 4", "r = a"];
    let machine = |select| ["u = Z", "if C 3", "u = Y", select, "if D 5", "r = a"];
    assert_eq!(proof(&source, &machine("a = select E X u")), PROVED);
    assert_ne!(proof(&source, &machine("a = select E u X")), PROVED);
}

#[test]
fn only_an_index_of_the_source_is_assumed_to_stay_within_its_array() {
    assert_eq!(proof(&["a = element i"], &["a = element I"]), PROVED);
    assert_eq!(
        proof(&["a = element I"], &["a = element I", "b = element J"]),
        "not proved: word 1 assumes more than the IR does"
    );
}

#[test]
fn branches_and_discards_must_match() {
    let source = ["r = X", "if C 3", "r = Y"];
    assert_ne!(proof(&source, &["r = X", "if D 3", "r = Y"]), PROVED);
    assert_ne!(proof(&source, &["r = X", "if C 2", "r = Y"]), PROVED);
    assert_eq!(proof(&["kill C", "kill D"], &["kill D", "kill C"]), PROVED);
    assert_ne!(proof(&["kill C", "kill D"], &["kill D"]), PROVED);
}

#[test]
fn a_derivative_may_rise_above_a_discard_but_not_sink_below_one() {
    let (early, late) = (["r = ddx X", "kill C"], ["kill C", "r = ddx X"]);
    assert_eq!(proof(&late, &early), PROVED);
    assert!(proof(&early, &late).contains("word 1 reads its quad after a discard"));
}

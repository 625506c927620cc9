//! The passes at work: each test runs a shader after every pass, and looks at what is left.

mod arithmetic;
mod control_flow;
mod linking;
mod passes;
mod reading;
mod validation;

use base::machine::NumberModel;
use base::source::Stage;
use driver::exec::invoke::{Assignment, Assignments, NamedExecutor, plain_resources};
use driver::{Compilation, InputFile, Product, Request, Target};
use nir::{Op, Shader};
use slotscope::targets::NIR;

const DECLARATIONS: &str = "#version 330\nuniform vec4 u; uniform ivec4 n; out vec4 result;\n";

fn compile(text: &str, target: Target) -> Compilation {
    let file = InputFile { name: "test.frag".to_owned(), text: text.to_owned(), stage: None };
    let mut request = Request::new(vec![file], target);
    (request.settings.record, request.settings.validate) = (true, true);
    driver::compile(&request)
}

/// A fragment shader with the uniforms `u` and `n` and the output `result`.
struct Case(Compilation);

impl Case {
    fn new(main: &str) -> Self {
        Self::with_functions("", main)
    }

    fn with_functions(functions: &str, main: &str) -> Self {
        Self::of_program(&format!("{DECLARATIONS}{functions}\nvoid main() {{ {main} }}"))
    }

    fn of_program(text: &str) -> Self {
        let compilation = compile(text, NIR);
        assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
        Self(compilation)
    }

    fn shader(&self, stage: Stage) -> &Shader {
        match self.0.stage(stage).and_then(|compiled| compiled.product.as_ref()) {
            Some(Product::Nir(shader)) => shader,
            _ => panic!("there is no NIR"),
        }
    }

    fn count(&self, wanted: impl Fn(Op) -> bool) -> usize {
        self.shader(Stage::Fragment).iter().filter(|(_, inst)| wanted(inst.op)).count()
    }

    /// Asserts the lanes of the only output after every pass. No lanes at all mean a discard.
    #[track_caller]
    fn gives(&self, assignments: &str, expected: &[f64]) -> &Self {
        let assignments: Vec<Assignment> =
            assignments.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let records: Vec<_> = self.0.records_of(Stage::Fragment).collect();
        for index in (0..records.len()).filter(|&index| records[index].changed) {
            let subject = NamedExecutor::after_pass(&records, index, NumberModel::F32);
            let uniforms = &subject.interface().uniforms;
            let mut resources = plain_resources(uniforms);
            Assignments(&assignments).set_uniforms(uniforms, &mut resources.environment);
            let outputs =
                subject.run(&subject.plain_inputs(&Default::default()), &resources).unwrap();
            let lanes: Vec<_> =
                outputs[0].iter().flat_map(|it| it.values().copied().flatten()).collect();
            assert_eq!(lanes, expected, "after {}", records[index].info.name);
        }
        self
    }
}

#[test]
fn the_first_and_the_last_form_print_in_mesas_syntax() {
    let case = Case::of_program(
        "uniform sampler2D image; uniform int taps; varying vec2 uv;
        void main() {
            for (int i = 0; i < taps; i++) gl_FragColor += texture2D(image, uv * float(i));
        }",
    );
    let records: Vec<_> = case.0.records_of(Stage::Fragment).collect();
    insta::assert_snapshot!("with_derefs", records[0].snapshot.listing());
    insta::assert_snapshot!("optimised", records[records.len() - 1].snapshot.listing());
}

#[test]
fn every_instruction_points_into_the_expression_that_made_it() {
    let case = Case::with_functions(
        "float twice(float x) { return x + x; }",
        "result = vec4(sqrt(twice(u.y)));",
    );
    let text_of = |name: &str| {
        let mut insts = case.shader(Stage::Fragment).iter().map(|(_, inst)| inst);
        let inst = insts.find(|inst| inst.alu_op().is_some_and(|op| op.name() == name)).unwrap();
        case.0.sources.text(case.0.origins.span(inst.origin).unwrap())
    };
    assert_eq!(text_of("fadd"), "x + x");
    assert_eq!(text_of("fsqrt"), "sqrt(twice(u.y))");
}

#[test]
fn pixels_in_different_calls_of_a_function_are_not_neighbours() {
    let case = Case::of_program(
        "varying float v;
        float slope(bool wanted, float x) { float d = 0.0; if (wanted) d = dFdx(x); return d; }
        void main() { slope(v > 0.5, 100.0); gl_FragColor = vec4(slope(true, 3.0 * v)); }",
    );
    let subject = NamedExecutor::source(&case.0, Stage::Fragment).unwrap();
    let mut inputs = subject.plain_inputs(&Default::default());
    for (values, column) in inputs.values.iter_mut().zip([0.0, 1.0, 0.0, 1.0]) {
        values.insert(("v".into(), 0), Some(column));
    }
    let outputs = subject.run(&inputs, &plain_resources(&subject.interface().uniforms)).unwrap();
    let lanes: Vec<_> = outputs.iter().flatten().flat_map(|it| it.values().copied()).collect();
    assert_eq!(lanes, [Some(3.0); 16]);
}

#[test]
fn inlining_without_end_is_refused() {
    let levels: String =
        (1..40).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1)).collect();
    let text = format!("{DECLARATIONS}void f0() {{}}\n{levels}void main() {{ f39(); }}");
    let diagnostics = compile(&text, NIR).diagnostics;
    assert!(diagnostics[0].message.contains("limit"), "{diagnostics:?}");
}

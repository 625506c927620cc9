//! Random valid GLSL programs, for finding faults in the compiler.
//!
//! Every variable holds whole numbers from -8 to 8. Large and tiny floats, NaN, infinity and wide
//! integers arise only inside an expression, in ways that are exact in the target's numbers. So every
//! correct compiler must give exactly the same result.

mod expressions;
mod extremes;
mod mix;
mod statements;

use base::machine::NumberModel;
use base::source::Stage;

use self::mix::{Mix, Statement};
use super::random::Random;

const VARYINGS: usize = 3;
const UNIFORM_ELEMENTS: u32 = 5;

/// A variable or a member that generated code can read, and perhaps assign to.
#[derive(Clone)]
struct Variable {
    /// A name, or a path to a member.
    name: String,
    /// The number of float lanes, or 0 for an `int`.
    width: u32,
    /// The length of an array, or 0 if it is not one.
    elements: u32,
    writable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    result_width: u32,
    /// The widths of one `in` and one `inout` parameter.
    parameter_widths: [u32; 2],
}

/// What a program may expect of the compiler's floating-point arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// It is done as written, which is what Slotscope promises.
    AsWritten,
    /// It may be regrouped, and need not keep NaN or infinity, which is all that GLSL promises.
    Relaxed,
}

struct Generator {
    random: Random,
    stage: Stage,
    /// Whether the target has fp32 and 32-bit integers in every stage.
    is_wide: bool,
    arithmetic: Arithmetic,
    mix: Mix,
    text: String,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: u32,
    /// The width of the value that `return` needs; `None` in `main`.
    returns: Option<u32>,
    loops: u32,
    statements_left: u32,
}

/// Generates a `.shader_test` with a vertex and a fragment shader, which fills the frame with one
/// colour. The same seed and numbers always give the same text.
pub fn generate_program(
    seed: u64,
    fragment_numbers: NumberModel,
    arithmetic: Arithmetic,
) -> String {
    let mut random = Random(seed);
    // Another compiler is slow to start, and a reduction starts it for each candidate.
    let is_small = arithmetic == Arithmetic::Relaxed && seed % 16 != 15;
    let mut generator = Generator {
        mix: if is_small { Mix::small(&mut random) } else { Mix::EVERYTHING },
        random,
        stage: Stage::Vertex,
        is_wide: fragment_numbers != NumberModel::F16,
        arithmetic,
        text: "[require]\nGLSL >= 1.30\n".to_owned(),
        variables: Vec::new(),
        functions: Vec::new(),
        names: 0,
        returns: None,
        loops: 0,
        statements_left: 0,
    };
    let varying_widths = [(); VARYINGS].map(|()| generator.width());
    let uniforms = generator.uniforms();
    // The chip whose fragments are fp16 has room for only 512 words of vertex code.
    let statements = match (is_small, generator.is_wide) {
        (true, _) => [1, 10],
        (false, true) => [10, 30],
        (false, false) => [3, 30],
    };
    generator.shader(Stage::Vertex, &uniforms, varying_widths, statements[0]);
    generator.shader(Stage::Fragment, &uniforms, varying_widths, statements[1]);
    generator.text + "\n[test]\nclear color 0 0 0 0\nclear\ndraw rect -1 -1 2 2\n"
}

fn type_name(width: u32) -> &'static str {
    ["int", "float", "vec2", "vec3", "vec4"][width as usize]
}

impl Generator {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text.extend([text.as_ref(), "\n"]);
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.below(count) == 0
    }

    fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.below(choices.len() as u32) as usize].clone()
    }

    fn width(&mut self) -> u32 {
        1 + self.random.below(4)
    }

    fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn declare(&mut self, name: &str, width: u32, elements: u32) {
        self.variables.push(Variable { name: name.to_owned(), width, elements, writable: true });
    }

    /// Declares the uniforms. Their initialisers lie halfway between the eighths at which inputs are cut.
    fn uniforms(&mut self) -> String {
        let mut vector = |width| {
            let lanes = (0..width).map(|_| (f64::from(self.random.below(16)) - 7.5) / 8.0);
            format!(
                "{}({})",
                type_name(width),
                Vec::from_iter(lanes.map(|it| it.to_string())).join(", ")
            )
        };
        let table = Vec::from_iter((0..UNIFORM_ELEMENTS).map(|_| vector(4))).join(", ");
        format!(
            "uniform vec4 u = {}; uniform vec2 w = {};\nuniform vec4 table[{UNIFORM_ELEMENTS}] = vec4[]({table});",
            vector(4),
            vector(2)
        )
    }

    fn shader(
        &mut self,
        stage: Stage,
        uniforms: &str,
        varying_widths: [u32; VARYINGS],
        max_statements: u32,
    ) {
        (self.stage, self.variables, self.functions) = (stage, Vec::new(), Vec::new());
        self.line(format!("\n[{} shader]", stage.name()));
        self.line(uniforms);
        self.line("varying vec4 total;");
        let mut inputs = vec![("u".to_owned(), 4), ("w".to_owned(), 2)];
        for (index, width) in varying_widths.into_iter().enumerate() {
            self.line(format!("varying {} v{index};", type_name(width)));
            inputs.extend((stage == Stage::Fragment).then(|| (format!("v{index}"), width)));
        }
        if stage == Stage::Vertex {
            self.line("attribute vec4 piglit_vertex, position; attribute vec3 extra;");
            inputs.extend([("position".to_owned(), 4), ("extra".to_owned(), 3)]);
        }
        self.line("struct S { vec2 a; float b[3]; int c; };");
        self.line("vec4 global; float effects;");
        self.line("float count() { effects += 1.0; return 1.0; }");
        self.declare("global", 4, 0);
        let has_functions =
            self.mix.has(Statement::Call) && !(self.mix.is_small && stage == Stage::Vertex);
        for _ in 0..self.random.below(if has_functions { 3 } else { 1 }) {
            self.function();
        }

        self.line("void main() {");
        self.line("global = vec4(1.0, -2.0, 3.0, 5.0); effects = 0.0;");
        for (input, width) in inputs {
            let name = self.fresh_name("t");
            self.line(format!(
                "{} {name} = {};",
                type_name(width),
                expressions::to_small_integer(&input)
            ));
            self.declare(&name, width, 0);
        }
        // So few statements would seldom declare anything before they use it.
        if self.mix.is_small && stage == Stage::Fragment {
            self.declaration();
            for _ in 0..self.random.below(3) * u32::from(self.mix.has(Statement::Aggregate)) {
                self.aggregate();
            }
        }
        (self.returns, self.statements_left) = (None, 1 + self.random.below(max_statements));
        while self.statements_left > 0 {
            self.statement(0);
        }
        self.outputs(varying_widths);
        self.line("}");
    }

    fn function(&mut self) {
        let parameter_widths = [self.width(), self.width()];
        let function =
            Function { name: self.fresh_name("f"), result_width: self.width(), parameter_widths };
        let [first, second] = parameter_widths.map(type_name);
        let result = type_name(function.result_width);
        self.line(format!("{result} {}({first} p, inout {second} q) {{", function.name));
        let outer = self.variables.len();
        self.declare("p", parameter_widths[0], 0);
        self.declare("q", parameter_widths[1], 0);
        (self.returns, self.statements_left) = (Some(function.result_width), self.random.below(5));
        while self.statements_left > 0 {
            self.statement(1);
        }
        let value = self.small_value(function.result_width);
        self.line(format!("return {value};\n}}"));
        self.variables.truncate(outer);
        self.functions.push(function);
    }

    fn outputs(&mut self, varying_widths: [u32; VARYINGS]) {
        // Summing every variable keeps them all live, which raises the register pressure.
        let everything = self.one_in(2) || self.mix.is_small;
        self.line("vec4 sum = global;");
        for variable in self.variables.clone() {
            if everything || self.one_in(3) {
                let term = self.read_variable(&variable, 4, 1);
                self.line(format!("sum = sum.yzwx + {term};"));
            }
        }
        self.line("sum.x += effects;");
        if self.stage == Stage::Fragment {
            return self.line(
                "gl_FragColor = fract((sum + floor(clamp(total, 0.0, 1.0) * 64.0)) / 64.0);",
            );
        }
        self.line("total = fract(sum / 64.0) + 1.0 / 128.0;");
        self.line("gl_Position = vec4(piglit_vertex.xy, total.z * 0.5, 1.0);");
        for (index, width) in varying_widths.into_iter().enumerate() {
            let value = self.small_value(width);
            self.line(format!("v{index} = ({value} + 0.5) / 8.0;"));
        }
    }
}

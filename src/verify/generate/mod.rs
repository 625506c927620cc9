//! Random valid GLSL programs, for finding faults in the compiler.
//!
//! Every variable holds whole numbers from -8 to 8, and no expression can leave the range in which
//! fp16 is exact. So every target must give exactly the same result, however it reorders arithmetic.

mod expressions;
mod statements;

use base::source::Stage;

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

struct Generator {
    random: Random,
    stage: Stage,
    text: String,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: u32,
    /// The width of the value that `return` needs; `None` in `main`.
    returns: Option<u32>,
    loops: u32,
    statements_left: u32,
}

/// Generates a `.shader_test` with a vertex and a fragment shader. The same seed always gives the
/// same text.
pub fn generate_program(seed: u64) -> String {
    let mut generator = Generator {
        random: Random(seed),
        stage: Stage::Vertex,
        text: "[require]\nGLSL >= 1.20\n".to_owned(),
        variables: Vec::new(),
        functions: Vec::new(),
        names: 0,
        returns: None,
        loops: 0,
        statements_left: 0,
    };
    let varying_widths = [(); VARYINGS].map(|()| generator.width());
    generator.shader(Stage::Vertex, varying_widths, 10);
    generator.shader(Stage::Fragment, varying_widths, 30);
    generator.text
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

    fn shader(&mut self, stage: Stage, varying_widths: [u32; VARYINGS], max_statements: u32) {
        (self.stage, self.variables, self.functions) = (stage, Vec::new(), Vec::new());
        self.line(format!("\n[{} shader]", stage.name()));
        self.line(format!(
            "uniform vec4 u; uniform vec2 w; uniform vec4 table[{UNIFORM_ELEMENTS}];"
        ));
        let mut inputs = vec![("u".to_owned(), 4), ("w".to_owned(), 2)];
        for (index, width) in varying_widths.into_iter().enumerate() {
            self.line(format!("varying {} v{index};", type_name(width)));
            inputs.extend((stage == Stage::Fragment).then(|| (format!("v{index}"), width)));
        }
        if stage == Stage::Vertex {
            self.line("attribute vec4 position; attribute vec3 extra;");
            inputs.extend([("position".to_owned(), 4), ("extra".to_owned(), 3)]);
        }
        self.line("struct S { vec2 a; float b[3]; int c; };");
        self.line("vec4 global;");
        self.declare("global", 4, 0);
        for _ in 0..self.random.below(3) {
            self.function();
        }

        self.line("void main() {");
        self.line("global = vec4(1.0, -2.0, 3.0, 5.0);");
        for (input, width) in inputs {
            let name = self.fresh_name("t");
            self.line(format!(
                "{} {name} = {};",
                type_name(width),
                expressions::to_small_integer(&input)
            ));
            self.declare(&name, width, 0);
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
        let everything = self.one_in(2);
        self.line("vec4 sum = global;");
        for variable in self.variables.clone() {
            if everything || self.one_in(3) {
                let term = self.read_variable(&variable, 4, 1);
                self.line(format!("sum = sum.yzwx + {term};"));
            }
        }
        if self.stage == Stage::Fragment {
            return self.line("gl_FragColor = fract(sum / 64.0);");
        }
        self.line("gl_Position = vec4(sum.xy + sum.zw, sum.z, 1.0);");
        for (index, width) in varying_widths.into_iter().enumerate() {
            let value = self.small_value(width);
            self.line(format!("v{index} = {value} / 8.0;"));
        }
    }
}

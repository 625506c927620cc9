//! Generates expressions, and tracks a bound on the magnitude of each.

use super::{Generator, UNIFORM_ELEMENTS, Variable, type_name};

/// No variable's magnitude is larger than this.
const SMALL: u32 = 8;
/// With operands no larger than this, a product or a dot product is still a whole number that fp16
/// holds exactly.
const OPERAND: u32 = 22;

struct Expression {
    text: String,
    bound: u32,
}

/// Wraps an input in GLSL that turns it into a whole number from -8 to 8.
pub(super) fn to_small_integer(input: &str) -> String {
    format!("floor(clamp({input} * 8.0, -8.0, 8.0))")
}

impl Generator {
    /// Generates an expression that is small enough to store in a variable.
    pub(super) fn small_value(&mut self, width: u32) -> String {
        match width {
            0 => self.integer(self.mix.depth.max(2) - 1),
            _ => self.bounded(width, self.mix.depth, SMALL).text,
        }
    }

    fn bounded(&mut self, width: u32, depth: u32, limit: u32) -> Expression {
        let Expression { text, bound } = self.expression(width, depth);
        let text = match bound <= limit {
            true => return Expression { text, bound },
            false if self.one_in(3) => format!("clamp({text}, -8.0, 8.0)"),
            false => format!("(mod({text}, 16.0) - 8.0)"),
        };
        Expression { text, bound: SMALL }
    }

    fn expression(&mut self, width: u32, depth: u32) -> Expression {
        if depth == 0 || self.one_in(5) {
            return Expression { text: self.leaf(width, depth), bound: SMALL };
        }
        let ty = type_name(width);
        let Expression { text: a, bound: first } = self.bounded(width, depth - 1, OPERAND);
        let Expression { text: b, bound: second } = self.bounded(width, depth - 1, OPERAND);
        let larger = first.max(second);
        let (text, bound) = match self.random.below(19) {
            0 | 1 => (format!("({a} + {b})"), first + second),
            2 => (format!("({a} - {b})"), first + second),
            3 | 4 => (format!("({a} * {b})"), first * second),
            5 => (format!("({a} * {} + {b})", self.leaf(1, 0)), first * SMALL + second),
            6 => (format!("{}({a}, {b})", self.choose(&["min", "max"])), larger),
            7 => (format!("{}({a})", self.choose(&["abs", "-", "sign", "-abs"])), first),
            8 => (format!("{}({a} * 0.25)", self.choose(&["floor", "ceil"])), first),
            9 => (format!("(fract({a} * 0.25) * 4.0)"), 4),
            10 => (format!("({} ? {a} : {b})", self.condition(depth - 1)), larger),
            11 => (
                format!("mix({a}, {b}, step({}, {}))", self.leaf(width, 0), self.leaf(width, 0)),
                larger,
            ),
            12 => (format!("{ty}(dot({a}, {b}))"), width * first * second),
            13 => (format!("(clamp({a} * 0.125, 0.0, 1.0) * 8.0)"), SMALL),
            14 => (
                format!("({a} * {} - {b})", self.choose(&["2.0", "4.0", "-2.0"])),
                4 * first + second,
            ),
            15 => (self.scaled_sum(&a, &b), first + second),
            16 if width > 1 => {
                let (text, factor) = self.matrix_product(width, &a);
                (text, factor * first)
            }
            17 => (
                format!(
                    "({} + {b} * count())",
                    self.choose(&[format!("(effects++, {a})"), format!("count() * {a}")])
                ),
                first + second,
            ),
            _ => {
                let lanes: Vec<_> =
                    (0..width).map(|_| self.bounded(1, depth - 1, SMALL).text).collect();
                (format!("{ty}({})", lanes.join(", ")), SMALL)
            }
        };
        Expression { text: format!("({text})"), bound }
    }

    /// Multiplies a vector by a matrix. Also gives the factor by which its bound grows.
    fn matrix_product(&mut self, width: u32, vector: &str) -> (String, u32) {
        let columns = Vec::from_iter((0..width).map(|_| self.leaf(width, 0)));
        let matrix = format!("mat{width}({})", columns.join(", "));
        let text = match self.random.below(4) {
            0 => format!("({matrix} * {vector})"),
            1 => format!("({vector} * {matrix})"),
            2 => format!("(transpose({matrix}) * mat{width}(-1.0) * {vector})"),
            _ => format!("({matrix}[{}] * {vector})", self.index(width, 1)),
        };
        (text, width * SMALL)
    }

    pub(super) fn leaf(&mut self, width: u32, depth: u32) -> String {
        match self.random.below(12) {
            0 | 1 => {
                let lanes: Vec<_> = (0..width).map(|_| format!("{}.0", self.constant())).collect();
                format!("{}({})", type_name(width), lanes.join(", "))
            }
            2 => {
                let element = format!("table[{}]", self.index(UNIFORM_ELEMENTS, depth));
                to_small_integer(&format!("{element}.{}", self.swizzle(4, width)))
            }
            _ => {
                let variable = self.choose(&self.variables.clone());
                self.read_variable(&variable, width, depth)
            }
        }
    }

    fn constant(&mut self) -> i32 {
        if self.one_in(3) {
            self.choose(&[0, 1])
        } else {
            self.random.below(2 * SMALL + 1) as i32 - SMALL as i32
        }
    }

    fn swizzle(&mut self, from: u32, to: u32) -> String {
        (0..to).map(|_| self.choose(&['x', 'y', 'z', 'w'][..from as usize])).collect()
    }

    /// Generates the variable's name, with an index if it is an array.
    pub(super) fn element(&mut self, variable: &Variable, depth: u32) -> String {
        match variable.elements {
            0 => variable.name.clone(),
            elements => format!("{}[{}]", variable.name, self.index(elements, depth)),
        }
    }

    pub(super) fn read_variable(&mut self, variable: &Variable, width: u32, depth: u32) -> String {
        let element = self.element(variable, depth);
        match variable.width {
            0 | 1 => format!("{}({element})", type_name(width)),
            from if width == 1 && depth > 0 && self.one_in(4) => {
                format!("{element}[{}]", self.index(from, depth))
            }
            from => format!("{element}.{}", self.swizzle(from, width)),
        }
    }

    /// Generates an integer expression that is at least 0 and below `length`.
    pub(super) fn index(&mut self, length: u32, depth: u32) -> String {
        if depth == 0 || self.one_in(3) {
            return self.random.below(length).to_string();
        }
        if self.mix.prefers_integers {
            return format!("(({} & 7) % {length})", self.integer(depth - 1));
        }
        format!("int(clamp({} + 2.0, 0.0, {}.0))", self.leaf(1, depth - 1), length - 1)
    }

    pub(super) fn integer(&mut self, depth: u32) -> String {
        let integers: Vec<_> = self.variables.iter().filter(|it| it.width == 0).cloned().collect();
        if self.mix.prefers_integers && !integers.is_empty() && !self.one_in(4) {
            let variable = self.choose(&integers);
            if depth == 0 || self.one_in(3) {
                return self.element(&variable, depth);
            }
            let (first, operator) =
                (self.element(&variable, depth), self.choose(&['+', '-', '*', '^', '|']));
            return format!("(({first} {operator} {}) & 7)", self.integer(depth - 1));
        }
        match self.random.below(if depth == 0 { 3 } else { 8 }) {
            0 => format!("({})", self.constant()),
            1 if !integers.is_empty() => {
                let variable = self.choose(&integers);
                self.element(&variable, depth)
            }
            1 | 2 => format!("int({})", self.leaf(1, depth)),
            3 => format!("(({} + {}) / 2)", self.integer(depth - 1), self.integer(depth - 1)),
            4 => format!("({} * {} / 9)", self.integer(depth - 1), self.integer(depth - 1)),
            5 => self.quotient(depth - 1),
            6 if self.is_wide => format!("(int({} % 17u) - 8)", self.wide_integer(depth + 1)),
            _ => format!("({} ? -{} : 3)", self.condition(depth - 1), self.integer(depth - 1)),
        }
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let relation = self.choose(&["<", "<=", ">", ">=", "==", "!="]);
        let below = depth.saturating_sub(1);
        match self.random.below(if depth == 0 { 5 } else { 9 }) {
            0..=2 => format!(
                "({} {relation} {})",
                self.bounded(1, depth, SMALL).text,
                self.leaf(1, below)
            ),
            3 => format!("({} {relation} {})", self.integer(below), self.integer(0)),
            4 => {
                let (width, reduce) = (2 + self.random.below(3), self.choose(&["any", "all"]));
                let compare = self.choose(&["lessThan", "greaterThanEqual", "notEqual"]);
                format!("{reduce}({compare}({}, {}))", self.leaf(width, 0), self.leaf(width, 0))
            }
            5 => format!("!{}", self.condition(below)),
            6 => self.test_of_special_value(),
            _ => {
                let operator = self.choose(&["&&", "||", "^^"]);
                format!("({} {operator} {})", self.condition(below), self.condition(below))
            }
        }
    }
}

//! Generates declarations, assignments and control flow.

use base::source::Stage;

use super::mix::Statement::*;
use super::{Generator, Variable, type_name};

const MAX_NESTING: u32 = 4;
const MAX_LOOPS: u32 = 2;

impl Generator {
    pub(super) fn statement(&mut self, nesting: u32) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let (can_nest, mix) = (nesting < MAX_NESTING, self.mix);
        match self.random.below(21) {
            0..=3 if mix.has(Declaration) => self.declaration(),
            4 if mix.has(Aggregate) => self.aggregate(),
            5..=7 if can_nest && mix.has(Branch) => self.branch(nesting),
            8 | 9 if can_nest && self.loops < MAX_LOOPS && mix.has(Loop) => {
                self.loop_statement(nesting)
            }
            10 | 11 if !self.functions.is_empty() => self.call(),
            12 | 13 if mix.has(Jump) => {
                if let Some(jump) = self.jump() {
                    let condition = self.condition(1);
                    self.line(format!("if ({condition}) {jump}"));
                }
            }
            14 if can_nest && mix.has(Switch) => self.switch(nesting),
            _ => self.assignment(),
        }
    }

    pub(super) fn declaration(&mut self) {
        let (name, width) = (self.fresh_name("t"), self.random.below(5));
        let width = if self.mix.prefers_integers { 0 } else { width };
        let value = self.small_value(width);
        self.line(format!("{} {name} = {value};", type_name(width)));
        self.declare(&name, width, 0);
    }

    pub(super) fn aggregate(&mut self) {
        let name = self.fresh_name("a");
        if self.mix.is_small && !self.one_in(3) {
            let width = if self.mix.prefers_integers { 0 } else { self.width() };
            let (ty, elements) = (type_name(width), 2 + self.random.below(4));
            let values = Vec::from_iter((0..elements).map(|_| self.small_value(width))).join(", ");
            self.line(format!("{ty} {name}[{elements}] = {ty}[]({values});"));
            return self.declare(&name, width, elements);
        }
        if self.one_in(3) {
            let [a, b, c, d] = [2, 1, 1, 0].map(|width| self.small_value(width));
            self.line(format!("S {name} = S({a}, float[3]({b}, 2.0, {c}), {d});"));
            for (member, width, elements) in [("a", 2, 0), ("b", 1, 3), ("c", 0, 0)] {
                self.declare(&format!("{name}.{member}"), width, elements);
            }
            return;
        }
        let (width, elements) = (self.width(), self.choose(&[2, 3, 4, 6, 10]));
        let (ty, first) = (type_name(width), self.small_value(width));
        self.line(format!("{ty} {name}[{elements}];"));
        self.line(format!(
            "for (int k = 0; k < {elements}; k++) {name}[k] = max({first} - float(k), -8.0);"
        ));
        self.declare(&name, width, elements);
    }

    fn assignment(&mut self) {
        let writable: Vec<_> = self.variables.iter().filter(|it| it.writable).cloned().collect();
        // The latest declarations are the ones that a small program is about.
        let first = if self.mix.is_small { writable.len().saturating_sub(3) } else { 0 };
        let variable = self.choose(&writable[first..]);
        let (mut target, mut width) = (self.element(&variable, 2), variable.width);
        if width > 1 && self.one_in(8) {
            (target, width) = (format!("{target}[{}]", self.index(width, 2)), 1);
        } else if width > 1 && self.one_in(2) {
            let mut lanes = ['x', 'y', 'z', 'w'][..width as usize].to_vec();
            lanes.rotate_left(self.random.below(width) as usize);
            width = 1 + self.random.below(width);
            target = format!("{target}.{}", lanes[..width as usize].iter().collect::<String>());
        }
        let value = self.small_value(width);
        self.line(format!("{target} = {value};"));
    }

    fn call(&mut self) {
        let function = self.choose(&self.functions.clone());
        let [first, second] = function.parameter_widths.map(|width| self.small_value(width));
        let (changed, result) = (self.fresh_name("t"), self.fresh_name("t"));
        self.line(format!("{} {changed} = {second};", type_name(function.parameter_widths[1])));
        self.line(format!(
            "{} {result} = {}({first}, {changed});",
            type_name(function.result_width),
            function.name
        ));
        self.declare(&changed, function.parameter_widths[1], 0);
        self.declare(&result, function.result_width, 0);
    }

    fn jump(&mut self) -> Option<String> {
        if self.loops > 0 && !self.one_in(4) {
            return Some(self.choose(&["break;", "continue;"]).to_owned());
        }
        match self.returns {
            Some(width) => Some(format!("return {};", self.small_value(width))),
            None => {
                // A program that discards every fragment would leave nothing to compare.
                let discards = self.stage == Stage::Fragment && self.one_in(6);
                discards.then(|| "if (gl_FragCoord.y < 8.0) discard;".to_owned())
            }
        }
    }

    /// Generates the statements of a block, whose declarations go out of scope at its end.
    fn block(&mut self, nesting: u32, may_jump: bool) {
        let outer = self.variables.len();
        for _ in 0..=self.random.below(3) {
            self.statement(nesting + 1);
        }
        if may_jump
            && self.one_in(4)
            && let Some(jump) = self.jump()
        {
            self.line(jump);
        }
        self.variables.truncate(outer);
    }

    fn branch(&mut self, nesting: u32) {
        let condition = self.condition(2);
        self.line(format!("if ({condition}) {{"));
        self.block(nesting, true);
        if self.one_in(2) {
            self.line("} else {");
            self.block(nesting, true);
        }
        self.line("}");
    }

    /// Generates a `switch`, some of whose cases fall through.
    fn switch(&mut self, nesting: u32) {
        let selector = self.integer(1);
        self.line(format!("switch ({selector} / 3) {{"));
        let mut labels = ["case 0", "case -1", "default", "case 2"];
        labels.rotate_left(self.random.below(4) as usize);
        for label in &labels[..2 + self.random.below(2) as usize] {
            self.line(format!("{label}: {{"));
            self.block(nesting + 1, false);
            let end = if self.one_in(3) { "}" } else { "} break;" };
            self.line(end);
        }
        self.line("}");
    }

    fn loop_statement(&mut self, nesting: u32) {
        let counter = self.fresh_name("i");
        let (iterations, name) = (self.index(4, 1), self.fresh_name("n"));
        self.line(format!("int {name} = {iterations};"));
        let (opening, closing) = match self.random.below(4) {
            0 => (format!("int {counter} = 0; while ({counter}++ < {name}) {{"), "}".to_owned()),
            1 => (format!("int {counter} = 0; do {{"), format!("}} while (++{counter} < {name});")),
            _ => (
                format!("for (int {counter} = 0; {counter} < {name}; {counter}++) {{"),
                "}".to_owned(),
            ),
        };
        self.line(opening);
        self.variables.push(Variable { name: counter, width: 0, elements: 0, writable: false });
        self.loops += 1;
        self.block(nesting, false);
        self.loops -= 1;
        self.variables.pop();
        self.line(closing);
    }
}

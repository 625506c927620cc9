//! The IR as text, in Tint's syntax.

use std::sync::Arc;

use base::machine::{Interpolation, Scalar};
use base::trace::{ListingWriter, Origin};
use cranelift_entity::SecondaryMap;
use nir::Swizzle;
use view::{Listing, TokenKind};

use super::{
    Attributes, BlockId, Function, Inst, Module, NameSet, Op, Struct, Type, Value, ValueKind,
};
use crate::views::glossary::GLOSSARY;

/// The fewest digits that give the float back, with a point or an exponent.
pub fn float_text(bits: u32) -> String {
    format!("{:?}", f32::from_bits(bits))
}

pub fn lane_letters(swizzle: Swizzle) -> String {
    swizzle.lanes().map(|lane| ['x', 'y', 'z', 'w'][usize::from(lane)]).collect()
}

pub fn listing(module: &Module) -> Listing {
    let mut printer =
        Printer { module, out: ListingWriter::default(), names: SecondaryMap::new(), depth: 0 };
    for id in module.structs_in_use() {
        printer.structure(&module.types[id]);
    }
    let mut outer_names = NameSet::default();
    for &function in &module.order {
        outer_names.claim(&module.functions[function].name);
    }
    let variables = &module[module.root].insts;
    printer.name_all(variables.iter().map(|inst| inst.results[0]), &mut outer_names);
    if !variables.is_empty() {
        printer.block(module.root, "root");
        printer.out.end_line(None);
    }
    for &function in &module.order {
        let function = &module.functions[function];
        printer.name_all(module.values_of(function), &mut outer_names.clone());
        printer.function(function);
    }
    printer.out.finish_with(GLOSSARY)
}

struct Printer<'a> {
    module: &'a Module,
    out: ListingWriter,
    names: SecondaryMap<Value, Option<Arc<str>>>,
    depth: usize,
}

impl Printer<'_> {
    fn name_all(&mut self, values: impl IntoIterator<Item = Value>, names: &mut NameSet) {
        for value in values {
            self.names[value] = self.module[value].name.as_ref().map(|name| names.claim(name));
        }
    }

    fn indent(&mut self) -> &mut ListingWriter {
        self.out.pad_to(2 * self.depth)
    }

    fn close(&mut self, origin: Option<Origin>) {
        self.depth -= 1;
        self.indent().plain("}").end_line(origin);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.plain(", ");
            }
            print(self, item);
        }
    }

    fn ty(&mut self, ty: Type) {
        self.out.token(TokenKind::Type, self.module.types.name(ty));
    }

    fn structure(&mut self, declaration: &Struct) {
        self.out.token(TokenKind::Type, &declaration.name).plain(" = ");
        self.out.token(TokenKind::Keyword, "struct");
        self.out.plain(format_args!(" @align({}) {{", declaration.align)).end_line(None);
        for member in &declaration.members {
            self.out.plain("  ").token(TokenKind::Name, &member.name).plain(":");
            self.ty(member.ty);
            self.out.plain(format_args!(" @offset({})", member.offset));
            let size = member.size.map(|size| format!("@size({size})"));
            for attribute in size.into_iter().chain(attribute_texts(member.attributes)) {
                self.out.plain(", ").token(TokenKind::Keyword, attribute);
            }
            self.out.end_line(member.origin);
        }
        self.out.plain("}").end_line(None);
        self.out.end_line(None);
    }

    fn bracketed(&mut self, attributes: Attributes, origin: Option<Origin>) {
        let texts = attribute_texts(attributes);
        if !texts.is_empty() {
            self.out.plain(" [").linked(origin, |out| {
                out.token(TokenKind::Keyword, texts.join(", "));
            });
            self.out.plain("]");
        }
    }

    fn function(&mut self, function: &Function) {
        self.out.token(TokenKind::Value, format_args!("%{}", function.name)).plain(" = ");
        if function.body == self.module.entry().body {
            let stage = self.module.interface.stage.name();
            self.out.token(TokenKind::Keyword, format_args!("@{stage}")).plain(" ");
        }
        self.out.token(TokenKind::Keyword, "func").plain("(");
        self.list(&function.parameters, |printer, parameter| {
            printer.definition(parameter.value);
            printer.bracketed(parameter.attributes, printer.module[parameter.value].origin);
        });
        self.out.plain("):");
        self.ty(function.result);
        self.bracketed(function.result_attributes, None);
        self.out.plain(" {").end_line(function.origin);
        self.depth += 1;
        self.block(function.body, "");
        self.close(None);
    }

    fn label(&mut self, block: BlockId) {
        self.out.token(TokenKind::Label, format_args!("$B{}", block.as_u32() + 1));
    }

    fn block(&mut self, block: BlockId, role: &str) {
        let module = self.module;
        self.indent();
        self.label(block);
        if !module[block].parameters.is_empty() {
            self.out.plain(" (");
            self.list(&module[block].parameters, |printer, &value| printer.definition(value));
            self.out.plain(")");
        }
        self.out.plain(": {");
        if !role.is_empty() {
            self.out.plain("  ").token(TokenKind::Comment, format_args!("# {role}"));
        }
        self.out.end_line(None);
        self.depth += 1;
        module[block].insts.iter().for_each(|inst| self.inst(inst));
        self.close(None);
    }

    fn definition(&mut self, value: Value) {
        self.value(value);
        self.out.written().plain(":");
        self.ty(self.module.ty(value));
    }

    fn values(&mut self, values: &[Value]) {
        self.list(values, |printer, &value| printer.value(value));
    }

    fn value(&mut self, value: Value) {
        let data = &self.module[value];
        match (&data.kind, data.ty) {
            (ValueKind::Defined, _) => {
                self.out.linked(data.origin, |out| {
                    match &self.names[value] {
                        Some(name) => out.token(TokenKind::Value, format_args!("%{name}")),
                        None => out.token(TokenKind::Value, value),
                    };
                });
            }
            (ValueKind::Lanes(lanes), Type::Vector(scalar, 1)) => self.scalar(scalar, lanes[0]),
            (ValueKind::Lanes(lanes), ty) => {
                let lanes = &lanes[..usize::from(ty.width())];
                let shown =
                    if lanes.iter().all(|&lane| lane == lanes[0]) { 1 } else { lanes.len() };
                self.ty(ty);
                self.out.plain("(");
                let scalar = ty.scalar().unwrap_or(Scalar::Uint);
                self.list(&lanes[..shown], |printer, &bits| printer.scalar(scalar, bits));
                self.out.plain(")");
            }
            (ValueKind::Composite(parts), ty) => {
                self.ty(ty);
                self.out.plain("(");
                self.values(parts);
                self.out.plain(")");
            }
            (ValueKind::Undef, _) => _ = self.out.token(TokenKind::Keyword, "undef"),
            (ValueKind::Unused, _) => _ = self.out.token(TokenKind::Keyword, "unused"),
        }
    }

    fn scalar(&mut self, scalar: Scalar, bits: u32) {
        let text = match scalar {
            Scalar::Float => format!("{}f", float_text(bits)),
            Scalar::Int => format!("{}i", bits as i32),
            Scalar::Uint => format!("{bits}u"),
            Scalar::Bool => (bits != 0).to_string(),
        };
        self.out.token(TokenKind::Number, text);
    }

    fn inst(&mut self, inst: &Inst) {
        self.indent();
        if !inst.results.is_empty() {
            self.list(&inst.results, |printer, &value| printer.definition(value));
            self.out.plain(" = ");
        }
        let (name, help) = inst.op.name_and_help();
        self.out.token(TokenKind::Opcode, name).help(help);
        self.operands(inst);
        let blocks = self.block_labels(inst);
        self.out.end_line(inst.origin);
        if !blocks.is_empty() {
            self.depth += 1;
            blocks.into_iter().for_each(|(block, role)| self.block(block, role));
            self.close(None);
        }
    }

    fn operands(&mut self, inst: &Inst) {
        let mut operands = inst.operands.as_slice();
        if let Op::Call(function) = inst.op {
            let name = &self.module.functions[function].name;
            self.out.plain(" ").token(TokenKind::Value, format_args!("%{name}"));
            self.out.plain(if operands.is_empty() { "" } else { "," });
        } else if let Op::BreakIf { .. } = inst.op {
            operands = &operands[..1];
        }
        if !operands.is_empty() {
            self.out.plain(" ");
            self.values(operands);
        }
        match inst.op {
            Op::Swizzle(swizzle) => _ = self.out.plain(", ").plain(lane_letters(swizzle)),
            Op::Var(binding) => {
                for text in attribute_texts(Attributes { binding, ..Attributes::default() }) {
                    self.out.plain(" ").token(TokenKind::Keyword, text);
                }
            }
            Op::BreakIf { carried } => {
                let (next, exit) = inst.operands[1..].split_at(carried);
                for (label, values) in [("next_iteration", next), ("exit_loop", exit)] {
                    if !values.is_empty() {
                        self.out.plain(format_args!(" {label}: [ "));
                        self.values(values);
                        self.out.plain(" ]");
                    }
                }
            }
            _ => {}
        }
    }

    /// Prints the bracket that names an instruction's blocks, and returns each with its role.
    fn block_labels(&mut self, inst: &Inst) -> Vec<(BlockId, &'static str)> {
        let roles = match inst.op {
            Op::If { accept, reject } => vec![(Some(accept), "true"), (reject, "false")],
            Op::Loop { initializer, body, continuing } => {
                vec![(initializer, "initializer"), (Some(body), "body"), (continuing, "continuing")]
            }
            Op::Switch(ref cases) => cases.iter().map(|case| (Some(case.block), "case")).collect(),
            _ => return Vec::new(),
        };
        let blocks: Vec<_> = roles.into_iter().filter_map(|(it, role)| Some((it?, role))).collect();
        self.out.plain(" [");
        self.list(blocks.iter().enumerate(), |printer, (index, &(block, role))| {
            printer.out.plain(format_args!("{}: ", &role[..1]));
            let Op::Switch(cases) = &inst.op else { return printer.label(block) };
            let scalar = printer.module.ty(inst.operands[0]).scalar().unwrap_or(Scalar::Int);
            for (position, selector) in cases[index].selectors.iter().enumerate() {
                printer.out.plain(if position == 0 { "(" } else { " " });
                match *selector {
                    Some(bits) => printer.scalar(scalar, bits),
                    None => _ = printer.out.token(TokenKind::Keyword, "default"),
                }
            }
            printer.out.plain(", ");
            printer.label(block);
            printer.out.plain(")");
        });
        self.out.plain("] {");
        blocks
    }
}

fn attribute_texts(attributes: Attributes) -> Vec<String> {
    let interpolation = match attributes.interpolation {
        Interpolation::Smooth => None,
        Interpolation::NoPerspective => Some("@interpolate(linear)".to_owned()),
        Interpolation::Flat => Some("@interpolate(flat)".to_owned()),
        Interpolation::Centroid => Some("@interpolate(perspective, centroid)".to_owned()),
        Interpolation::NoPerspectiveCentroid => Some("@interpolate(linear, centroid)".to_owned()),
    };
    let texts = [
        attributes.invariant.then(|| "@invariant".to_owned()),
        attributes.location.map(|location| format!("@location({location})")),
        interpolation,
        attributes.built_in.map(|built_in| format!("@builtin({})", built_in.name())),
        attributes.binding.map(|it| format!("@binding_point({}, {})", it.group, it.number)),
    ];
    texts.into_iter().flatten().collect()
}

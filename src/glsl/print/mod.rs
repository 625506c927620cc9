//! GLSL IR as the s-expressions that Mesa prints.
//!
//! In that form an expression has no side effects. So assignments, calls and lazy operators are
//! first written as statements of their own, and a temporary then stands in their place.

mod effects;
mod expressions;
mod glossary;
mod statements;

use std::fmt::Display;

use base::source::Span;
use base::trace::{ListingWriter, Origins};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use view::{Listing, TokenKind};

use super::ir::{
    ConstantId, ExprId, Function, Initializer, Module, Statement, Storage, Variable, VariableId,
};
use super::types::{Summary, Type};
use super::words::{interpolation_keyword, precision_keyword};

/// Deeper lines are indented no further, or a long `else if` chain would take quadratic space.
const MAX_INDENT: usize = 40;

pub fn listing(module: &Module, origins: &mut Origins) -> Listing {
    let mut printer = Printer {
        module,
        origins,
        out: ListingWriter::default(),
        depth: 0,
        names: SecondaryMap::new(),
        name_counts: FxHashMap::default(),
        temporaries: FxHashMap::default(),
        tables: FxHashMap::default(),
        breakables: Vec::new(),
    };
    printer.program();
    printer.out.finish_with(glossary::GLOSSARY)
}

struct Printer<'a> {
    module: &'a Module,
    origins: &'a mut Origins,
    out: ListingWriter,
    depth: usize,
    names: SecondaryMap<VariableId, Option<String>>,
    name_counts: FxHashMap<String, u32>,
    /// The temporaries that hold the values of expressions already written as statements.
    temporaries: FxHashMap<ExprId, String>,
    /// The `const` arrays and structs, which are written out once and then named.
    tables: FxHashMap<(ConstantId, Summary), VariableId>,
    breakables: Vec<Breakable<'a>>,
}

#[derive(Clone)]
enum Breakable<'a> {
    Loop {
        step: &'a [Statement],
    },
    /// A `switch` is written as a loop that runs once. A `continue` inside it sets this flag and
    /// breaks.
    Switch {
        continued: String,
    },
}

impl<'a> Printer<'a> {
    fn program(&mut self) {
        let module = self.module;
        self.line(None, |this| this.plain("("));
        for (id, variable) in &module.variables {
            let table = match variable.initializer {
                Some(Initializer::Constant(constant))
                    if variable.is_const && variable.ty.shape().is_none() =>
                {
                    Some(constant)
                }
                _ => None,
            };
            self.tables.extend(table.map(|constant| ((constant, variable.ty.summary()), id)));
            if table.is_some()
                || (variable.is_global() && (variable.used || !variable.is_built_in()))
            {
                self.declare(id);
            }
        }
        self.statements(&module.prologue.statements);
        for function in module.functions.values().filter(|function| function.code.is_some()) {
            self.function(function);
        }
        self.line(None, |this| this.plain(")"));
    }

    fn function(&mut self, function: &'a Function) {
        let span = function.span;
        self.line(span, |this| {
            this.out.plain("( ").token(TokenKind::Keyword, "function").plain(" ");
            this.out.token(TokenKind::Name, &function.name);
        });
        self.indented(|this| {
            this.line(span, |this| {
                this.open("signature");
                this.ty(&function.result);
            });
            this.indented(|this| {
                this.line(span, |this| {
                    _ = this.out.plain("(").token(TokenKind::Keyword, "parameters")
                });
                this.indented(|this| function.parameters.iter().for_each(|&it| this.declare(it)));
                this.line(None, |this| this.plain(")"));
                this.line(None, |this| this.plain("("));
                this.indented(|this| {
                    function.code.iter().for_each(|it| this.statements(&it.statements))
                });
                this.line(None, |this| this.plain("))"));
            });
        });
        for text in ["", ")", ""] {
            self.line(None, |this| this.plain(text));
        }
    }

    fn declare(&mut self, id: VariableId) {
        let (variable, name) = (&self.module.variables[id], self.name(id));
        self.declaration(&qualifiers(variable), &variable.ty, &name, variable.span, |this| {
            if (variable.is_const || variable.storage == Storage::Uniform)
                && let Some(scalars) = this.module.initial(variable)
            {
                this.plain(" ");
                this.constant(&variable.ty, scalars);
            }
        });
    }

    fn declaration(
        &mut self,
        qualifiers: &str,
        ty: &Type,
        name: &str,
        span: Span,
        after: impl FnOnce(&mut Self),
    ) {
        self.line(span, |this| {
            this.open("declare");
            this.out.plain("(").token(TokenKind::Keyword, qualifiers).plain(") ");
            this.ty(ty);
            this.out.plain(" ").token(TokenKind::Name, name).plain(")");
            after(this);
        });
    }

    /// Declares a variable that the source does not have.
    fn temporary(&mut self, stem: &str, ty: &Type, span: Span) -> String {
        let name = self.unique(stem);
        self.declaration("temporary ", ty, &name, span, |_| {});
        name
    }

    fn name(&mut self, id: VariableId) -> String {
        if let Some(name) = &self.names[id] {
            return name.clone();
        }
        let variable = &self.module.variables[id];
        let name =
            match variable.block.and_then(|block| self.module.blocks[block].instance.as_ref()) {
                Some(instance) => self.unique(&format!("{instance}.{}", variable.name)),
                None if variable.name.is_empty() => self.unique("parameter"),
                None => self.unique(&variable.name),
            };
        self.names[id].insert(name).clone()
    }

    /// Makes a name unique. Later variables with the same name become `name@2`, `name@3` and so on.
    fn unique(&mut self, stem: &str) -> String {
        let count = self.name_counts.entry(stem.to_owned()).or_default();
        *count += 1;
        if *count == 1 { stem.to_owned() } else { format!("{stem}@{count}") }
    }

    fn line(&mut self, span: impl Into<Option<Span>>, write: impl FnOnce(&mut Self)) {
        self.out.pad_to(2 * self.depth.min(MAX_INDENT));
        write(self);
        self.out.end_line(span.into().map(|span| self.origins.source(span)));
    }

    fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    fn plain(&mut self, text: impl Display) {
        self.out.plain(text);
    }

    fn open(&mut self, keyword: &str) {
        self.out.plain("(").token(TokenKind::Keyword, keyword).plain(" ");
    }

    fn ty(&mut self, ty: &Type) {
        let Some(array) = ty.as_array() else {
            self.out.token(TokenKind::Type, ty);
            return;
        };
        self.open("array");
        self.ty(&array.element);
        self.out.plain(" ").token(TokenKind::Number, array.length.unwrap_or(0)).plain(")");
    }
}

fn qualifiers(variable: &Variable) -> String {
    let decorations = variable.decorations;
    let is_placed = matches!(variable.storage, Storage::Input | Storage::Output) && variable.used;
    let mut text = if is_placed {
        format!("location={} ", variable.placement.position)
    } else {
        String::new()
    };
    let flags = [
        (decorations.centroid, "centroid "),
        (decorations.patch, "patch "),
        (decorations.invariant, "invariant "),
        (decorations.precise, "precise "),
    ];
    text.extend(flags.iter().filter(|(set, _)| *set).map(|(_, word)| *word));
    text += match variable.storage {
        Storage::Local | Storage::Global => "",
        Storage::Parameter { copied_out: false, .. } if variable.is_const => "const_in ",
        Storage::Parameter { copied_out: false, .. } => "in ",
        Storage::Parameter { copied_in: false, .. } => "out ",
        Storage::Parameter { .. } => "inout ",
        Storage::Input => "shader_in ",
        Storage::Output => "shader_out ",
        Storage::Uniform => "uniform ",
        Storage::System(_) => "sys ",
    };
    text.extend(decorations.precision.into_iter().flat_map(|it| [precision_keyword(it), " "]));
    text.extend(decorations.interpolation.map(interpolation_keyword));
    text
}

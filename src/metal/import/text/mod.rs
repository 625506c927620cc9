//! Reads the IR's text, whether ours or a dump from Tint with the rest of a bug report around it.

mod instruction;
mod interface;
mod lexer;
mod restrictions;
mod types;

use std::sync::Arc;

use base::machine::Interface;
use base::source::{Diagnostic, FileId, Sources, Span, Stage, limits};
use base::trace::{Origin, Origins, PassInfo};
use cranelift_entity::{EntitySet, SecondaryMap};
pub use lexer::stages_in;
use lexer::{LINE_END, Token};
use rustc_hash::FxHashMap;
use view::Sort;

use crate::ir::{
    Attributes, Function, FunctionId, Module, Op, Parameter, Type, ValidationError, Value, validate,
};

pub const READ_TINT: PassInfo = PassInfo::required("read_tint", "Reads the text of Tint's IR.");

type Read<T = ()> = Result<T, Diagnostic>;

/// Returns a valid module for each entry point, in the order of the stages.
pub fn read(sources: &Sources, file: FileId, origins: &mut Origins) -> Read<Vec<Module>> {
    let text = &sources[file].text;
    let mut reader = Reader {
        file,
        tokens: lexer::tokens(text),
        next: 0,
        origins,
        module: Module::new(Interface::new(Stage::Fragment, Arc::default())),
        structs: FxHashMap::default(),
        type_depths: FxHashMap::default(),
        functions: FxHashMap::default(),
        globals: FxHashMap::default(),
        locals: FxHashMap::default(),
        entry_points: Vec::new(),
        depth: 0,
        slots: 0,
    };
    reader.declare_functions()?;
    while !reader.peek().is_empty() {
        reader.item()?;
    }
    reader.finish()
}

struct Reader<'a> {
    file: FileId,
    tokens: Vec<Token<'a>>,
    next: usize,
    origins: &'a mut Origins,
    module: Module,
    structs: FxHashMap<&'a str, Type>,
    /// How deep each array and struct nests.
    type_depths: FxHashMap<Type, usize>,
    functions: FxHashMap<&'a str, FunctionId>,
    globals: FxHashMap<&'a str, Value>,
    locals: FxHashMap<&'a str, Value>,
    entry_points: Vec<(Stage, FunctionId)>,
    depth: usize,
    /// The number of vectors in all values and variables so far.
    slots: usize,
}

/// The name in `%name`, unless it is a number.
fn given_name(word: &str) -> Option<Arc<str>> {
    Some(&word[1..]).filter(|name| name.starts_with(|it: char| !it.is_ascii_digit())).map(Arc::from)
}

impl<'a> Reader<'a> {
    /// The next token, or an empty string at the end of the text.
    fn peek(&self) -> &'a str {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |token| token.text)
    }

    fn take(&mut self) -> &'a str {
        let text = self.peek();
        self.next += 1;
        text
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        // Rust 1.95 and 1.96 miscompile `+= usize::from(found)` here, so this stays an `if`.
        if found {
            self.next += 1;
        }
        found
    }

    /// The span from the token at `first` through the last that was taken, or of that first token
    /// alone.
    fn span_from(&self, first: usize) -> Span {
        let token = |index: usize| self.tokens.get(index).or(self.tokens.last());
        let last = token(first.max(self.next.saturating_sub(1)));
        let end =
            last.map_or(0, |it| it.start + if it.text == LINE_END { 0 } else { it.text.len() });
        Span::new(self.file, token(first).map_or(0, |token| token.start)..end)
    }

    fn origin_from(&mut self, first: usize) -> Origin {
        let span = self.span_from(first);
        self.origins.source(span)
    }

    /// An error at the last token that was taken.
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span_from(self.next.saturating_sub(1)), message)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.peek() {
            "" => "the end of the text".to_owned(),
            LINE_END => "the end of the line".to_owned(),
            text => format!("`{text}`"),
        };
        Diagnostic::error(self.span_from(self.next), format!("expected {what}, but found {found}"))
    }

    fn expect(&mut self, text: &str) -> Read {
        match text {
            _ if self.accept(text) => Ok(()),
            LINE_END => Err(self.expected("the end of the line")),
            _ => Err(self.expected(&format!("`{text}`"))),
        }
    }

    fn expect_all(&mut self, texts: &[&str]) -> Read {
        texts.iter().try_for_each(|text| self.expect(text))
    }

    /// Takes the next token, if `parse` accepts it.
    fn parsed<T>(&mut self, what: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Read<T> {
        let parsed = parse(self.peek()).ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(parsed)
    }

    fn word(&mut self, what: &str) -> Read<&'a str> {
        let is_word =
            |it: &&str| it.starts_with(|first: char| first.is_alphabetic() || first == '_');
        self.parsed(what, |text| Some(text).filter(is_word))
    }

    fn with_sigil(&mut self, sigil: char, what: &str) -> Read<&'a str> {
        self.parsed(what, |text| Some(text).filter(|it| it.starts_with(sigil) && it.len() > 1))
    }

    fn number(&mut self) -> Read<u32> {
        self.parsed("a number", |text| text.parse().ok())
    }

    /// Reads a comma-separated list that ends with `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(self.error(format!("this nests more than {} deep", limits::NESTING)));
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Declares all functions in a first pass, so that a call may precede its callee's definition.
    fn declare_functions(&mut self) -> Read {
        while !self.peek().is_empty() {
            let (first, name) = (self.next, self.take());
            let is_function = name.starts_with('%')
                && self.accept("=")
                && (self.peek() == "func" || self.peek().starts_with('@'));
            if is_function {
                let function = Function {
                    name: given_name(name)
                        .unwrap_or_else(|| format!("function_{}", &name[1..]).into()),
                    parameters: Vec::new(),
                    result: Type::Void,
                    result_attributes: Attributes::default(),
                    body: self.module.new_block(),
                    origin: self.origin_from(first),
                };
                if self.functions.insert(name, self.module.functions.push(function)).is_some() {
                    return Err(self.error(format!("`{name}` is defined twice")));
                }
            }
        }
        self.next = 0;
        Ok(())
    }

    fn item(&mut self) -> Read {
        match self.peek().as_bytes()[0] {
            b'%' => self.function(),
            b'$' => {
                self.take();
                self.locals.clear();
                self.block(self.module.root)?;
                self.globals.extend(self.locals.drain());
                Ok(())
            }
            _ => self.structure(),
        }
    }

    fn function(&mut self) -> Read {
        let id = self.functions.get(self.peek()).copied();
        let id = self.parsed("a function", |_| id)?;
        self.expect("=")?;
        if self.peek().starts_with('@') {
            let stage = self.parsed("`@vertex` or `@fragment`", |text| {
                [Stage::Vertex, Stage::Fragment]
                    .into_iter()
                    .find(|stage| text[1..] == *stage.name())
            })?;
            if self.entry_points.iter().any(|&(other, _)| other == stage) {
                return Err(self.error(format!("this is a second {} entry point", stage.name())));
            }
            self.entry_points.push((stage, id));
        }
        self.locals.clear();
        self.expect_all(&["func", "("])?;
        let parameters = self.list(")", |reader| {
            let (name, value) = reader.definition()?;
            reader.bind(name, value)?;
            Ok(Parameter { value, attributes: reader.bracketed_attributes()? })
        })?;
        self.expect(":")?;
        let (result, result_attributes) = (self.ty()?, self.bracketed_attributes()?);
        let function = &mut self.module.functions[id];
        (function.parameters, function.result) = (parameters, result);
        function.result_attributes = result_attributes;
        self.expect_all(&["{", LINE_END])?;
        self.with_sigil('$', "a block")?;
        self.block(self.module.functions[id].body)?;
        self.expect_all(&["}", LINE_END])
    }

    fn finish(mut self) -> Read<Vec<Module>> {
        if self.entry_points.is_empty() {
            return Err(Diagnostic::error(self.span_from(0), "this IR has no entry point")
                .with_help("mark a function `@vertex` or `@fragment`"));
        }
        self.entry_points.order_by_key(|&(stage, _)| stage);
        let entries: Vec<_> = self.entry_points.iter().map(|&(_, entry)| entry).collect();
        let origins = &*self.origins;
        let at = |ValidationError { origin, entity, problem }| {
            Diagnostic::error(origins.span(origin), format!("{entity} {problem}"))
        };
        interface::declare_resources(&mut self.module, &entries).map_err(at)?;
        let module_of = |&(stage, entry): &(Stage, FunctionId)| {
            let mut module = self.module.clone();
            module.interface.stage = stage;
            module.order = call_order(&module, entry).map_err(at)?;
            validate(&module).map_err(at)?;
            restrictions::check(&module).map_err(at)?;
            interface::declare_ports(&mut module);
            Ok(module)
        };
        self.entry_points.iter().map(module_of).collect()
    }
}

/// The functions that `entry` reaches, each before its callers.
fn call_order(module: &Module, entry: FunctionId) -> Result<Vec<FunctionId>, ValidationError> {
    let calls_of = |function: FunctionId| -> Vec<_> {
        let insts = module.insts_within(module.functions[function].body);
        let calls = insts.filter_map(|inst| match inst.op {
            Op::Call(callee) => Some((callee, inst.origin)),
            _ => None,
        });
        calls.collect()
    };
    let (mut order, mut entered) = (Vec::new(), EntitySet::new());
    let mut is_done = SecondaryMap::<FunctionId, bool>::new();
    entered.insert(entry);
    let mut stack = vec![(entry, calls_of(entry).into_iter())];
    while let Some((function, calls)) = stack.last_mut() {
        match calls.next() {
            Some((callee, _)) if entered.insert(callee) => {
                stack.push((callee, calls_of(callee).into_iter()))
            }
            Some((callee, _)) if is_done[callee] => {}
            Some((_, origin)) => {
                return Err(ValidationError::new(origin, "this call", "is recursive"));
            }
            None => {
                is_done[*function] = true;
                order.push(*function);
                stack.pop();
            }
        }
    }
    Ok(order)
}

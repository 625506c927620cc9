//! The checker: applies the rules of the unit's GLSL version to the syntax tree, and builds GLSL IR.
//!
//! An error ends the statement or declaration that it is in. A name whose declaration failed is
//! remembered as broken, so that its uses add no further messages.

mod access;
mod blocks;
mod calls;
mod constructors;
mod expressions;
mod functions;
mod interface;
mod layout;
mod qualifiers;
mod scopes;
mod separate;
mod statements;
mod type_names;
mod variables;

use base::source::{Span, Stage};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use self::scopes::Scopes;
use self::separate::Pair;
use super::ast::{Ast, Identifier};
use super::builtins::Folder;
use super::ir::*;
use super::language::{Language, Since, since};
use super::names::{Name, Names};
use super::recursion;
use super::report::{Checked, Report, Reported};

/// The limit on the members of a struct or block, the overloads of a name, and the blocks of a
/// unit. These lists are searched linearly, so the limit bounds the checker's time.
const MAX_LIST_LENGTH: usize = 1024;

pub fn check(
    ast: &Ast,
    names: &Names,
    language: Language,
    start: Span,
    report: &mut Report,
) -> Module {
    let module = Module {
        language,
        span: start,
        variables: PrimaryMap::with_capacity(32),
        blocks: PrimaryMap::new(),
        functions: PrimaryMap::new(),
        expressions: PrimaryMap::with_capacity(ast.nodes.len() + 16),
        constants: Vec::with_capacity(ast.nodes.len()),
        prologue: Code::default(),
        layout: StageLayout::default(),
    };
    let mut checker = Checker {
        ast,
        names,
        language,
        report,
        module,
        scopes: Scopes::new(&language, names),
        overloads: SecondaryMap::new(),
        built_ins: Vec::new(),
        pairs: Vec::new(),
        folder: None,
        folded_scalars: 0,
        body: Body::default(),
        uniform_defaults: UniformDefaults::default(),
    };
    if language.stage == Stage::Geometry {
        _ = checker.require(since(150, 320), start, "geometry shaders");
    }
    let mut prologue = Vec::new();
    checker.statements(&ast.items, &mut prologue);
    checker.check_fragment_outputs();
    checker.add_pair_parameters();
    let Checker { mut module, body, report, .. } = checker;
    module.prologue = Code { statements: prologue, calls: body.calls };
    _ = recursion::callees_first(&module, module.functions.keys(), report);
    module
}

struct Checker<'a, 'd> {
    ast: &'a Ast,
    names: &'a Names<'a>,
    language: Language,
    report: &'a mut Report<'d>,
    module: Module,
    scopes: Scopes,
    /// The functions that the shader declares, by name.
    overloads: SecondaryMap<Name, SmallVec<[FunctionId; 2]>>,
    /// The built-in variables made so far, apart from the members of `gl_in` and `gl_out`.
    built_ins: Vec<VariableId>,
    /// The samplers that have been made from separate textures and samplers.
    pairs: Vec<Pair>,
    folder: Option<Folder>,
    folded_scalars: usize,
    body: Body,
    /// The layout of the uniform blocks that declare none.
    uniform_defaults: UniformDefaults,
}

/// What `layout(...) uniform;` has declared so far.
#[derive(Default)]
struct UniformDefaults {
    packing: Packing,
    row_major: bool,
}

/// What is known about the function being checked, or about the code outside all functions.
#[derive(Default)]
struct Body {
    function: Option<FunctionId>,
    calls: Vec<(FunctionId, Span)>,
    has_return: bool,
    /// The number of `if`, loop and `switch` statements around the current one.
    control_depth: u32,
    in_loop: bool,
    /// The number of `break` statements so far in the innermost loop or `switch`, or `None` outside
    /// both.
    breaks: Option<u32>,
}

impl<'a> Checker<'a, '_> {
    fn spelling(&self, name: Name) -> &'a str {
        &self.names[name]
    }

    fn error(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Reported {
        self.report.error(span, message, help)
    }

    fn fail<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Checked<T> {
        Err(self.error(span, message, help))
    }

    /// Reports an error if this version lacks `feature`. `what` completes the message "GLSL 1.10
    /// has no ...".
    fn require(&mut self, feature: Since, span: Span, what: &str) -> Checked<()> {
        if self.language.has(feature) {
            return Ok(());
        }
        self.fail(
            span,
            format!("{} has no {what}", self.language.version),
            self.language.how_to_get(feature),
        )
    }

    fn unsupported(&mut self, word: Identifier, feature: &str) -> Reported {
        self.report.unsupported(word.span, &self.names[word.name], feature)
    }

    fn check_count(&mut self, count: usize, span: Span, what: &str) -> Checked<()> {
        if count < MAX_LIST_LENGTH {
            return Ok(());
        }
        self.fail(span, format!("this passes the limit of {MAX_LIST_LENGTH} {what}"), "use fewer")
    }

    fn at_global_scope(&self) -> bool {
        self.body.function.is_none()
    }

    fn check_fragment_outputs(&mut self) {
        if self.language.stage != Stage::Fragment {
            return;
        }
        let written = |variable: &&Variable| {
            variable.storage == Storage::Output
                && variable.written
                && !variable.name.starts_with("gl_FragDepth")
        };
        let outputs = || self.module.variables.values().filter(written);
        if let Some(built_in) = outputs().find(|output| output.is_built_in())
            && let Some(other) = outputs().find(|output| output.name != built_in.name)
        {
            let message =
                format!("this shader writes both `{}` and `{}`", built_in.name, other.name);
            self.report.error(other.span, message, "write only one of them");
        }
    }
}

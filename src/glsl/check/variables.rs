//! Declarations and redeclarations of variables.

use base::machine::{Scalar, SystemValue};
use base::source::{Span, Stage};

use super::Checker;
use super::expressions::ARRAY_VALUES;
use super::layout::{FRAG_COORD_LAYOUT, Subject};
use super::qualifiers::Qualified;
use super::scopes::Binding;
use crate::ast::{Declaration, Declarator, Identifier, NodeId, Qualifier, Qualifiers};
use crate::builtins::Operation;
use crate::builtins::variables::length_limit;
use crate::ir::*;
use crate::language::{Extension, NEVER, Since, since};
use crate::report::Checked;
use crate::types::Type;

impl Checker<'_, '_> {
    /// Checks a declaration, and returns the last variable that it declares.
    pub(super) fn declaration(
        &mut self,
        declaration: &Declaration,
        code: &mut Vec<Statement>,
    ) -> Checked<Option<VariableId>> {
        let head = self.declaration_head(declaration);
        let mut last = head.as_ref().map(|_| None).map_err(|&reported| reported);
        for declarator in &declaration.declarators {
            last = match &head {
                Ok((qualified, storage, base)) => {
                    self.declarator(declarator, qualified, *storage, base, code).map(Some)
                }
                &Err(reported) => Err(reported),
            };
            if let Err(reported) = last {
                self.declare_broken(declarator.name, reported);
            }
        }
        last
    }

    fn declaration_head(
        &mut self,
        declaration: &Declaration,
    ) -> Checked<(Qualified, Storage, Type)> {
        let written = &declaration.ty;
        let base = self.full_type(written)?;
        let mut qualified = if self.at_global_scope() {
            let fetches = self.language.enabled(Extension::FramebufferFetch)
                && self.language.stage == Stage::Fragment;
            self.qualifiers(&written.qualifiers, "a global variable", |it| {
                fetches || it != Qualifier::InOut
            })?
        } else {
            let allowed =
                |it| matches!(it, Qualifier::Const | Qualifier::Precise | Qualifier::Precision(_));
            self.qualifiers(&written.qualifiers, "a local variable", allowed)?
        };
        if declaration.declarators.is_empty() {
            if self.language.es() && base.is_unsized() {
                self.check_complete(&base, written.span, "this type")?;
            }
            if qualified.decorations.precision.is_none() {
                return Ok((qualified, Storage::Local, base));
            }
        }
        qualified.decorations.precision =
            self.precision(qualified.decorations.precision, &base, written.span)?;
        let storage = self.storage(&qualified, written.span)?;
        Ok((qualified, storage, base))
    }

    fn storage(&mut self, qualified: &Qualified, span: Span) -> Checked<Storage> {
        let (language, stage) = (self.language, self.language.stage);
        let Some(keyword) = qualified.storage else {
            return Ok(if self.at_global_scope() { Storage::Global } else { Storage::Local });
        };
        if qualified.is_const {
            return self.fail(
                span,
                "an input, output or uniform cannot be `const`",
                "remove `const`",
            );
        }
        let has_layouts = language.enabled(Extension::ExplicitAttribLocation)
            || language.enabled(Extension::FragmentCoordConventions);
        let is_old = matches!(keyword, Qualifier::Attribute | Qualifier::Varying);
        if is_old
            && (qualified.decorations.interpolation.is_some()
                || qualified.layout.location.is_some())
        {
            return self.fail(
                span,
                "`attribute` and `varying` take no interpolation or location",
                "write `in` or `out`",
            );
        }
        match (keyword, stage) {
            (Qualifier::Uniform, _) => Ok(Storage::Uniform),
            (Qualifier::Attribute, Stage::Vertex) | (Qualifier::Varying, Stage::Fragment) => {
                Ok(Storage::Input)
            }
            (Qualifier::Varying, Stage::Vertex) => Ok(Storage::Output),
            _ if is_old => {
                let help = if language.has(Since::MODERN) {
                    "write `in` or `out`"
                } else {
                    "write `varying`"
                };
                self.fail(span, format!("a {} shader cannot declare this", stage.name()), help)
            }
            _ if !language.has(Since::MODERN) && !has_layouts => {
                let help = format!(
                    "write `attribute` or `varying`, or {}",
                    language.how_to_get(Since::MODERN)
                );
                self.fail(
                    span,
                    format!("{} has no `in` or `out` variables", language.version),
                    help,
                )
            }
            (Qualifier::In, _) => Ok(Storage::Input),
            _ => Ok(Storage::Output),
        }
    }

    fn declarator(
        &mut self,
        declarator: &Declarator,
        qualified: &Qualified,
        storage: Storage,
        base: &Type,
        code: &mut Vec<Statement>,
    ) -> Checked<VariableId> {
        let name = declarator.name;
        let ty = self.with_dimensions(base.clone(), &declarator.dimensions, name.span)?;
        let mut variable = Variable::new(self.spelling(name.name), ty, name.span, storage);
        (variable.decorations, variable.is_const) = (qualified.decorations, qualified.is_const);
        if variable.is_built_in()
            && self.at_global_scope()
            && declarator.initializer.is_none()
            && let Some(earlier) = self.built_in_variable(self.spelling(name.name), name.span)
        {
            return self.redeclare_built_in(earlier, &variable, qualified).map(|()| earlier);
        }
        self.check_storage(&mut variable, &qualified.layout)?;
        let value =
            declarator.initializer.map(|node| self.initialize(&mut variable, node)).transpose()?;
        if variable.is_const && value.is_none() {
            return self.fail(name.span, "a `const` variable needs a value", "add `= ...`");
        }
        let may_lack_size = !self.language.es() || variable.per_vertex;
        let sized_part =
            if may_lack_size { variable.ty.without_outer_array() } else { &variable.ty };
        self.check_complete(sized_part, name.span, "a variable")?;
        let id = match self.scopes.in_this_scope(name.name) {
            Some(&Binding::Variable(earlier)) if self.gives_size(earlier, &variable) => {
                self.resize(earlier, &variable)?;
                self.module.variables[earlier].initializer = variable.initializer;
                earlier
            }
            _ => {
                let id = self.module.variables.push(variable);
                self.declare(name, Binding::Variable(id))?;
                id
            }
        };
        self.size_per_vertex(id, name.span)?;
        if qualified.storage == Some(Qualifier::InOut) {
            code.push(self.start_from_frame(id, name.span)?);
        }
        let variable = &self.module.variables[id];
        let folded = variable.is_const && variable.initializer != Some(Initializer::Computed);
        let starts_defined = value.is_some() || self.module.language.zeroes_variables();
        if !folded && (storage == Storage::Local || (storage == Storage::Global && starts_defined))
        {
            let span = declarator
                .initializer
                .map_or(name.span, |node| name.span.to(self.ast.nodes[node].span));
            code.push(Statement { kind: StatementKind::Declare(id, value), span });
        }
        Ok(id)
    }

    /// The statement that gives an `inout` output the colour that the frame holds.
    fn start_from_frame(&mut self, output: VariableId, span: Span) -> Checked<Statement> {
        let Variable { ty, decorations, .. } = self.module.variables[output].clone();
        let is_colour = ty.shape().is_some_and(|it| it.scalar == Scalar::Float);
        let frame = self.built_in_variable("gl_LastFragData", span);
        let Some(frame) = frame.filter(|_| is_colour && decorations.location.unwrap_or(0) == 0)
        else {
            let message = "framebuffer fetch is supported only for floats at location 0";
            return self.fail(span, message, "declare this output `out`");
        };
        let [target, frame] = [output, frame].map(|it| self.reference(it, span));
        let zero = self.literal(Scalar::Int, 0, span);
        let colour = self.element(frame, zero, span)?;
        let operands = [target, self.apply(Operation::Construct, &[colour], ty.clone(), span)];
        self.write_to(target)?;
        let assignment =
            self.push(ExprKind::Assign { op: None, operands, gives_old: false }, ty, span);
        Ok(Statement { kind: StatementKind::Evaluate(assignment), span })
    }

    fn initialize(&mut self, variable: &mut Variable, node: NodeId) -> Checked<ExprId> {
        let span = self.ast.nodes[node].span;
        if variable.ty.has_sampler() || matches!(variable.storage, Storage::Input | Storage::Output)
        {
            return self.fail(
                span,
                "inputs, outputs and samplers cannot have initialisers",
                "remove it",
            );
        }
        if variable.storage == Storage::Uniform {
            self.require(since(120, NEVER), span, "initialisers for uniforms")?;
        }
        if variable.ty.is_array() {
            self.require(ARRAY_VALUES, span, "initialisers for arrays")?;
        }
        let value = self.initializer(node, &variable.ty)?;
        variable.ty = self.ty(value).clone();
        variable.initializer =
            Some(self.constant_id(value).map_or(Initializer::Computed, Initializer::Constant));
        let needs_constant = match variable.storage {
            Storage::Local => variable.is_const && !self.language.has(since(420, NEVER)),
            Storage::Global => variable.is_const || !self.language.computes_globals(),
            _ => true,
        };
        if needs_constant && self.constant_id(value).is_none() {
            return Err(
                self.not_constant(value, &format!("the initialiser of `{}`", variable.name))
            );
        }
        Ok(value)
    }

    /// Whether `later` redeclares an array that had no size.
    fn gives_size(&self, earlier: VariableId, later: &Variable) -> bool {
        let earlier = &self.module.variables[earlier];
        let arrays = earlier.ty.as_array().zip(later.ty.as_array());
        earlier.storage == later.storage
            && earlier.block.is_none()
            && arrays.is_some_and(|(earlier, later)| {
                earlier.length.is_none() && earlier.element == later.element
            })
    }

    fn resize(&mut self, earlier: VariableId, later: &Variable) -> Checked<()> {
        let Some(Some(length)) = later.ty.dimensions().next() else { return Ok(()) };
        self.check_built_in_length(&later.name, length, later.span)?;
        let used_length = self.module.variables[earlier].used_lengths[0];
        if length < used_length {
            let message =
                format!("`{}` has already been used with index {}", later.name, used_length - 1);
            return self.fail(
                later.span,
                message,
                format!("give it a size of at least {used_length}"),
            );
        }
        self.module.variables[earlier].ty = later.ty.clone();
        Ok(())
    }

    pub(super) fn check_built_in_length(
        &mut self,
        name: &str,
        length: u32,
        span: Span,
    ) -> Checked<()> {
        match length_limit(name) {
            Some(limit) if length > limit => self.fail(
                span,
                format!("`{name}` has at most {limit} elements"),
                format!("use a size up to {limit}"),
            ),
            _ => Ok(()),
        }
    }

    fn redeclare_built_in(
        &mut self,
        id: VariableId,
        later: &Variable,
        qualified: &Qualified,
    ) -> Checked<()> {
        let (earlier, name, span) = (&self.module.variables[id], &*later.name, later.span);
        let is_frag_coord = earlier.storage == Storage::System(SystemValue::FragCoord);
        let storage = if is_frag_coord { Storage::Input } else { earlier.storage };
        let (resizes, used) = (self.gives_size(id, later), earlier.used);
        // It is redeclared to give it a precision, with no storage and a size of gl_MaxDrawBuffers.
        if storage == Storage::System(SystemValue::LastColor)
            && earlier.ty.innermost() == later.ty.innermost()
        {
            return Ok(());
        }
        if storage != later.storage
            || earlier.block.is_some()
            || !(resizes || earlier.ty == later.ty)
        {
            return self.fail(
                span,
                format!("this does not match the built-in `{name}`"),
                "remove the declaration",
            );
        }
        self.restrict_layout(
            &qualified.layout,
            if is_frag_coord { &[Subject::FragCoord] } else { &[] },
            "this variable",
        )?;
        if is_frag_coord {
            self.require(FRAG_COORD_LAYOUT, span, "redeclaration of `gl_FragCoord`")?;
            if used && self.module.layout.frag_coord.is_none() {
                return self.fail(
                    span,
                    "`gl_FragCoord` is redeclared after it was used",
                    "move this up",
                );
            }
            let frag_coord = Some(qualified.layout.stage.frag_coord.unwrap_or_default());
            let merged =
                self.module.layout.merge(&StageLayout { frag_coord, ..StageLayout::default() });
            return merged.or_else(|_| {
                self.fail(
                    span,
                    "`gl_FragCoord` was declared with another layout",
                    "make them agree",
                )
            });
        }
        let is_colour = name.ends_with("Color")
            && name != "gl_FragColor"
            && !(storage == Storage::Input && self.language.stage == Stage::Vertex);
        if resizes {
            self.resize(id, later)?;
        } else if is_colour {
            self.require(since(130, NEVER), span, "redeclaration of the built-in colours")?;
        } else {
            return self.fail(
                span,
                format!("`{name}` is built in, and cannot be declared again"),
                "remove the declaration",
            );
        }
        let decorations = &mut self.module.variables[id].decorations;
        decorations.interpolation = later.decorations.interpolation;
        decorations.invariant |= later.decorations.invariant;
        Ok(())
    }

    /// Checks `invariant a, b;` or `precise a, b;`.
    pub(super) fn requalify(
        &mut self,
        qualifiers: &Qualifiers,
        names: &[Identifier],
    ) -> Checked<()> {
        let added = self.qualifiers(qualifiers, "a redeclaration", |_| true)?.decorations;
        for &name in names {
            let Binding::Variable(id) = self.look_up(name)? else {
                return self.fail(
                    name.span,
                    "this is not a variable",
                    "name a variable that is already declared",
                );
            };
            let variable = &self.module.variables[id];
            if variable.used {
                return self.fail(
                    name.span,
                    format!("`{}` has already been used", variable.name),
                    "move this up",
                );
            }
            if added.invariant {
                self.check_invariant(variable.storage, name.span)?;
            }
            let decorations = &mut self.module.variables[id].decorations;
            decorations.invariant |= added.invariant;
            decorations.precise |= added.precise;
        }
        Ok(())
    }
}

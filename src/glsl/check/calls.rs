//! Calls, and the choice among overloads.

use base::source::Span;
use nir::{Op, TexOp};
use smallvec::SmallVec;

use super::Checker;
use super::scopes::{Binding, suggest};
use crate::ast::{BinaryOp, Identifier, NodeId};
use crate::builtins::variables::{GATHER_OFFSETS, TEXEL_OFFSETS};
use crate::builtins::{self, Callee, Operation, Overload, Signature, TextureCall};
use crate::ir::{ExprId, ExprKind, ExprList, FunctionId, Storage};
use crate::language::{Extension, NEVER, Since, since};
use crate::report::{Checked, Reported};
use crate::types::Type;
use crate::words;

enum Target {
    Own(FunctionId),
    BuiltIn(Callee, Signature),
}

/// The best candidate so far, by the number of implicit conversions that it needs.
#[derive(Default)]
struct Choice {
    best: Option<(usize, Target)>,
    candidates: usize,
    tied: bool,
}

impl Choice {
    fn offer(&mut self, conversions: Option<usize>, target: Target) {
        let Some(conversions) = conversions else { return };
        self.candidates += 1;
        match self.best {
            Some((fewest, _)) if fewest <= conversions => self.tied |= fewest == conversions,
            _ => (self.best, self.tied) = (Some((conversions, target)), false),
        }
    }

    fn is_exact(&self) -> bool {
        matches!(self.best, Some((0, _)))
    }
}

const IN: Storage = Storage::Parameter { copied_in: true, copied_out: false };
const OUT: Storage = Storage::Parameter { copied_in: false, copied_out: true };

fn parameters_of(signature: &Signature) -> impl ExactSizeIterator<Item = (&Type, Storage)> {
    let direction = |index: usize| if signature.outputs >> index & 1 != 0 { OUT } else { IN };
    signature.parameters.iter().enumerate().map(move |(index, ty)| (ty, direction(index)))
}

fn list<'t>(name: &str, types: impl Iterator<Item = &'t Type>) -> String {
    format!("`{name}({})`", types.map(Type::to_string).collect::<Vec<_>>().join(", "))
}

impl Checker<'_, '_> {
    pub(super) fn call(
        &mut self,
        name: Identifier,
        arguments: &[NodeId],
        span: Span,
    ) -> Checked<ExprId> {
        let spelling = self.spelling(name.name);
        let mut arguments = self.values(arguments)?;
        match self.scopes.get(name.name) {
            None => {}
            Some(Binding::Variable(_)) if self.functions_have_own_names() => {}
            Some(Binding::Type(ty)) => return self.construct(ty.clone(), arguments, span),
            Some(&Binding::Broken(reported)) => return Err(reported),
            Some(_) => {
                let message = format!("`{spelling}` is a variable here, not a function");
                return self.fail(name.span, message, "rename the variable");
            }
        }
        if self.language.is_vulkan() && self.overloads[name.name].is_empty() {
            if spelling == "subpassLoad" {
                return self.load_attachment(&arguments, span);
            }
            self.supply_sampler(spelling, &mut arguments)?;
        }
        let types: SmallVec<[Type; 4]> =
            arguments.iter().map(|&argument| self.ty(argument).clone()).collect();
        match self.resolve(name, &types, span)? {
            Target::Own(id) => {
                for (position, argument) in arguments.iter_mut().enumerate() {
                    let parameter =
                        &self.module.variables[self.module.functions[id].parameters[position]];
                    *argument = self.pass(*argument, &parameter.ty.clone(), parameter.storage)?;
                }
                self.pass_pairs(id, &mut arguments, span)?;
                self.body.calls.push((id, span));
                Ok(self.push(
                    ExprKind::Call(id, arguments),
                    self.module.functions[id].result.clone(),
                    span,
                ))
            }
            Target::BuiltIn(callee, signature) => {
                for (argument, (ty, direction)) in
                    arguments.iter_mut().zip(parameters_of(&signature))
                {
                    *argument = self.pass(*argument, ty, direction)?;
                }
                self.call_built_in(callee, arguments, signature.result, span)
            }
        }
    }

    fn pass(&mut self, argument: ExprId, ty: &Type, direction: Storage) -> Checked<ExprId> {
        if direction == IN {
            self.convert(argument, ty)
        } else {
            self.write_to(argument).map(|()| argument)
        }
    }

    fn own_parameters(&self, id: FunctionId) -> impl ExactSizeIterator<Item = (&Type, Storage)> {
        let parameters =
            self.module.functions[id].parameters.iter().map(|&id| &self.module.variables[id]);
        parameters.map(|parameter| (&parameter.ty, parameter.storage))
    }

    /// The number of arguments that need an implicit conversion, or `None` if the arguments do not
    /// fit.
    fn fit<'t>(
        &self,
        parameters: impl ExactSizeIterator<Item = (&'t Type, Storage)>,
        arguments: &[Type],
    ) -> Option<usize> {
        if parameters.len() != arguments.len() {
            return None;
        }
        let conversion =
            |((parameter, direction), argument): ((&Type, Storage), &Type)| match direction {
                _ if parameter == argument => Some(0),
                IN => self.converts(argument, parameter).then_some(1),
                OUT => self.converts(parameter, argument).then_some(1),
                _ => None,
            };
        parameters.zip(arguments).map(conversion).sum()
    }

    /// In desktop GLSL, a function of the shader's own hides all built-ins of its name.
    fn hides_built_ins(&self, name: Identifier) -> bool {
        !self.overloads[name.name].is_empty() && !self.language.es()
    }

    fn resolve(&mut self, name: Identifier, arguments: &[Type], span: Span) -> Checked<Target> {
        let (spelling, own) = (self.spelling(name.name), &self.overloads[name.name]);
        let mut choice = Choice::default();
        for &id in own {
            choice.offer(self.fit(self.own_parameters(id), arguments), Target::Own(id));
        }
        if !choice.is_exact() && !self.hides_built_ins(name) {
            let built_in =
                self.choose_built_in(spelling, arguments, |it| it.is_available(&self.language));
            if built_in.is_exact() || choice.best.is_none() {
                choice = built_in;
            }
        }
        let ranks = self.language.has(since(400, NEVER).or(Extension::ImplicitConversions));
        let ambiguous =
            !choice.is_exact() && if ranks { choice.tied } else { choice.candidates > 1 };
        match choice.best {
            Some(_) if ambiguous => {
                let message =
                    format!("{} fits several overloads", list(spelling, arguments.iter()));
                self.fail(
                    span,
                    message,
                    "convert the arguments to the types of the one that you mean",
                )
            }
            Some((_, target)) => Ok(target),
            None => self
                .tolerated(name, arguments, span)
                .ok_or_else(|| self.no_overload(name, arguments, span)),
        }
    }

    fn choose_built_in(
        &self,
        name: &str,
        arguments: &[Type],
        admits: impl Fn(&Overload) -> bool,
    ) -> Choice {
        let mut choice = Choice::default();
        builtins::overloads(name, arguments, &self.language, &mut |overload| {
            if admits(&overload) {
                let conversions = self.fit(parameters_of(&overload.signature), arguments);
                choice.offer(conversions, Target::BuiltIn(overload.callee, overload.signature));
            }
        });
        choice
    }

    /// Finds a built-in function that this version lacks but that drivers accept, and warns about
    /// it.
    fn tolerated(&mut self, name: Identifier, arguments: &[Type], span: Span) -> Option<Target> {
        let (spelling, language) = (self.spelling(name.name), self.language);
        let admits = |it: &Overload| {
            it.since.is_tolerated && it.suits(language.stage) && !self.hides_built_ins(name)
        };
        let (_, target) = self.choose_built_in(spelling, arguments, admits).best?;
        let message = format!(
            "{} has no {}, though many drivers accept it",
            language.version,
            list(spelling, arguments.iter())
        );
        let help = builtins::glsl_spelling(spelling)
            .map_or_else(|| language.how_to_get(Since::MODERN), |it| format!("write `{it}`"));
        self.report.warning(span, message, help);
        Some(target)
    }

    fn no_overload(&mut self, name: Identifier, arguments: &[Type], span: Span) -> Reported {
        let (spelling, language) = (self.spelling(name.name), self.language);
        let mut overloads = Vec::new();
        builtins::overloads(spelling, arguments, &language, &mut |overload| {
            overloads.push(overload)
        });
        if self.hides_built_ins(name) {
            overloads.clear();
        }
        let (available, unavailable): (Vec<Overload>, _) =
            overloads.into_iter().partition(|it| it.is_available(&language));
        let call = list(spelling, arguments.iter());
        let own = self.overloads[name.name]
            .iter()
            .map(|&id| list(spelling, self.own_parameters(id).map(|it| it.0)));
        let candidates: Vec<_> = own
            .chain(available.iter().map(|it| list(spelling, it.signature.parameters.iter())))
            .collect();
        let fitting = unavailable
            .iter()
            .find(|it| self.fit(parameters_of(&it.signature), arguments).is_some());
        let explanation =
            if candidates.is_empty() { fitting.or(unavailable.first()) } else { fitting };
        let (message, help) = match explanation {
            Some(&Overload { stage: Some(stage), .. }) if stage != language.stage => (
                format!("{call} exists only in {} shaders", stage.name()),
                format!("remove it from the {} shader", language.stage.name()),
            ),
            Some(overload) => {
                (format!("{} has no {call}", language.version), language.how_to_get(overload.since))
            }
            None if candidates.is_empty() => return self.unknown_function(name),
            None if self.hides_built_ins(name) && builtins::NAMES.contains(&spelling) => (
                format!("no overload fits {call}"),
                format!("the shader's own `{spelling}` hides the built-in function: rename it"),
            ),
            None => (
                format!("no overload fits {call}"),
                format!("there is {}", candidates[..candidates.len().min(8)].join(", ")),
            ),
        };
        self.error(span, message, help)
    }

    fn unknown_function(&mut self, name: Identifier) -> Reported {
        let (spelling, language) = (self.spelling(name.name), self.language);
        let (message, help) = if let Some(since) = words::keyword_since(spelling) {
            (format!("{} has no `{spelling}`", language.version), language.how_to_get(since))
        } else if let Some(feature) = builtins::unsupported_function(spelling) {
            return self.unsupported(name, feature);
        } else {
            let own = self
                .names
                .iter()
                .filter(|&(other, _)| !self.overloads[other].is_empty())
                .map(|it| it.1);
            let help = builtins::glsl_spelling(spelling)
                .map(|proper| format!("write `{proper}`"))
                .or_else(|| {
                    suggest(
                        spelling,
                        own.chain(builtins::NAMES.iter().copied()).chain(["texture2D"]),
                    )
                });
            (
                format!("there is no function `{spelling}`"),
                help.unwrap_or_else(|| "declare it before its first call".into()),
            )
        };
        self.error(name.span, message, help)
    }

    fn call_built_in(
        &mut self,
        callee: Callee,
        mut arguments: ExprList,
        result: Type,
        span: Span,
    ) -> Checked<ExprId> {
        let kind = match callee {
            Callee::Function(function) => {
                let value =
                    self.apply(Operation::Function(function), &arguments, result.clone(), span);
                if self.constant_id(value).is_none() || self.language.has(since(120, 100)) {
                    return Ok(value);
                }
                // In GLSL 1.10 no call is a constant expression, though its value is known.
                ExprKind::Apply(Operation::Construct, ExprList::from_slice(&[value]))
            }
            Callee::Texture(mut call) => {
                if arguments.len() > 1 + call.roles().len()
                    && let Some(component) = arguments.pop()
                {
                    call.op = TexOp::Gather(self.gathered_component(component)?);
                }
                self.check_texel_offset(call, &arguments[1..])?;
                ExprKind::Texture(call, arguments)
            }
            Callee::Effect(op) => {
                if op == Op::Barrier {
                    self.check_barrier(span)?;
                }
                ExprKind::Effect(op)
            }
            Callee::FixedTransform => {
                let names = ["gl_ModelViewProjectionMatrix", "gl_Vertex"];
                let [Some(matrix), Some(vertex)] =
                    names.map(|name| self.built_in_variable(name, span))
                else {
                    return self.fail(
                        span,
                        "there is no fixed-function transform",
                        "multiply by a matrix of your own",
                    );
                };
                let operands = [matrix, vertex].map(|variable| self.reference(variable, span));
                return self.binary(BinaryOp::Multiply, operands, span);
            }
        };
        Ok(self.push(kind, result, span))
    }

    fn gathered_component(&mut self, component: ExprId) -> Checked<u8> {
        match self.module.constant(component) {
            None => Err(self.not_constant(component, "the component of a gather")),
            Some(&[number @ 0..=3]) => Ok(number as u8),
            Some(_) => self.fail(self.span(component), "there is no such component", "use 0 to 3"),
        }
    }

    fn check_texel_offset(&mut self, call: TextureCall, arguments: &[ExprId]) -> Checked<()> {
        let Some(position) = call.roles().iter().position(Option::is_none) else { return Ok(()) };
        let offset = arguments[position];
        let is_gather = matches!(call.op, TexOp::Gather(_));
        let range = if is_gather { GATHER_OFFSETS } else { TEXEL_OFFSETS };
        match self.module.constant(offset) {
            None if is_gather && call.offsets == 1 && self.language.has(Since::GPU_SHADER_5) => {
                Ok(())
            }
            None => Err(self.not_constant(offset, "a texel offset")),
            Some(lanes) if lanes.iter().all(|&lane| range.contains(&(lane as i32))) => Ok(()),
            Some(_) => {
                let message =
                    format!("texel offsets run from {} to {}", range.start(), range.end());
                self.fail(self.span(offset), message, "add the offset to the coordinate instead")
            }
        }
    }

    fn check_barrier(&mut self, span: Span) -> Checked<()> {
        let in_main =
            self.body.function.is_some_and(|id| &*self.module.functions[id].name == "main");
        if in_main && self.body.control_depth == 0 && !self.body.has_return {
            return Ok(());
        }
        let help = "call it in `main`, outside all control flow and before any `return`";
        self.fail(span, "every invocation must reach `barrier()`", help)
    }
}

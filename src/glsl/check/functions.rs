//! Function prototypes and definitions.

use super::expressions::ARRAY_VALUES;
use super::scopes::Binding;
use super::{Body, Checker};
use crate::ast::{self, Declaration, Qualifier, TypeName};
use crate::builtins;
use crate::ir::{Code, Function, FunctionId, Storage, Variable, VariableId};
use crate::language::{NEVER, since};
use crate::report::Checked;
use crate::types::Type;

impl Checker<'_, '_> {
    pub(super) fn function(&mut self, function: &ast::Function) -> Checked<()> {
        let (name, span) = (function.name, function.name.span);
        if !self.at_global_scope()
            && (function.body.is_some() || self.language.has(since(120, 100)))
        {
            return self.fail(
                span,
                "a function cannot be declared inside another",
                "move it out, or add the missing `}`",
            );
        }
        let id = self.prototype(function).inspect_err(|&reported| {
            if self.overloads[name.name].is_empty() {
                self.declare_broken(name, reported);
            }
        })?;
        let Some(statements) = &function.body else { return Ok(()) };
        let outside =
            std::mem::replace(&mut self.body, Body { function: Some(id), ..Body::default() });
        let mut code = Vec::new();
        self.scoped(|this| {
            for (position, parameter) in function.parameters.iter().enumerate() {
                let variable = this.module.functions[id].parameters[position];
                match parameter.declarators.first() {
                    Some(declarator) => {
                        _ = this.declare(declarator.name, Binding::Variable(variable))
                    }
                    None => {
                        _ = this.error(
                            parameter.ty.span,
                            "this parameter has no name",
                            "give it one",
                        )
                    }
                }
            }
            this.statements(statements, &mut code);
        });
        let body = std::mem::replace(&mut self.body, outside);
        let function = &mut self.module.functions[id];
        function.code = Some(Code { statements: code, calls: body.calls });
        if function.result != Type::Void && !body.has_return {
            let message = format!("`{}` never returns its `{}`", function.name, function.result);
            return self.fail(span, message, "add a `return` statement");
        }
        Ok(())
    }

    fn prototype(&mut self, function: &ast::Function) -> Checked<FunctionId> {
        let (name, span) = (function.name, function.name.span);
        let result = self.result_type(&function.result)?;
        let parameters = function.parameters.iter().map(|parameter| self.parameter(parameter));
        let parameters: Vec<VariableId> = parameters.collect::<Checked<_>>()?;
        self.check_spelling(name)?;
        match self.scopes.get(name.name) {
            None | Some(Binding::Broken(_)) => {}
            Some(Binding::Variable(_)) if self.functions_have_own_names() => {}
            Some(_) => return Err(self.already_declared(name)),
        }
        let spelling = self.spelling(name.name);
        if spelling == "main" && (result != Type::Void || !parameters.is_empty()) {
            return self.fail(span, "`main` takes and returns nothing", "write `void main()`");
        }
        let declared = Function { name: spelling.into(), span, result, parameters, code: None };
        if self.language.es() {
            self.check_not_built_in(&declared)?;
        }
        let same = |&id: &FunctionId| {
            self.module
                .parameter_types(&self.module.functions[id])
                .eq(self.module.parameter_types(&declared))
        };
        let Some(id) = self.overloads[name.name].iter().copied().find(same) else {
            self.check_count(self.overloads[name.name].len(), span, "overloads")?;
            let id = self.module.functions.push(declared);
            self.overloads[name.name].push(id);
            return Ok(id);
        };
        self.check_against_earlier(id, &declared, function.body.is_some())?;
        if function.body.is_some() {
            self.module.functions[id] = declared;
        }
        Ok(id)
    }

    fn check_against_earlier(
        &mut self,
        id: FunctionId,
        later: &Function,
        defines: bool,
    ) -> Checked<()> {
        let (earlier, name) = (&self.module.functions[id], &later.name);
        let qualifiers = |&id: &VariableId| {
            let parameter = &self.module.variables[id];
            (parameter.storage, parameter.is_const, parameter.decorations.precision)
        };
        let is_es_100 = self.language.es() && !self.language.has(since(NEVER, 300));
        let (message, help) = if earlier.result != later.result {
            (
                format!("`{name}` was declared to return `{}`", earlier.result),
                "overloads must differ in their parameters",
            )
        } else if !earlier
            .parameters
            .iter()
            .map(qualifiers)
            .eq(later.parameters.iter().map(qualifiers))
        {
            (
                format!("the parameters of `{name}` were declared with other qualifiers"),
                "make them agree",
            )
        } else if defines && earlier.code.is_some() {
            (format!("`{name}` is already defined"), "rename or remove one definition")
        } else if is_es_100 && !defines && earlier.code.is_none() {
            (format!("`{name}` already has a prototype"), "GLSL ES 1.00 allows only one")
        } else {
            return Ok(());
        };
        self.fail(later.span, message, help)
    }

    /// ES 1.00 lets a shader overload a built-in function but not replace it. ES 3.00 allows neither.
    fn check_not_built_in(&mut self, function: &Function) -> Checked<()> {
        let types: Vec<Type> = self.module.parameter_types(function).cloned().collect();
        let (language, mut clashes) = (&self.language, false);
        builtins::overloads(&function.name, &types, language, &mut |overload| {
            clashes |= overload.is_available(language)
                && (language.has(since(NEVER, 300))
                    || overload.signature.parameters[..] == types[..]);
        });
        if clashes {
            let message = format!(
                "`{}` is built in, and {} does not let a shader redefine it",
                function.name, language.version
            );
            return self.fail(function.span, message, "choose another name");
        }
        Ok(())
    }

    fn result_type(&mut self, written: &ast::FullType) -> Checked<Type> {
        let allowed = |it| matches!(it, Qualifier::Precision(_) | Qualifier::Precise);
        let qualified = self.qualifiers(&written.qualifiers, "a function's result", allowed)?;
        let (ty, span) = (self.full_type(written)?, written.span);
        self.precision(qualified.decorations.precision, &ty, span)?;
        if ty.has_sampler() {
            return self.fail(
                span,
                "a function cannot return a sampler",
                "pass the sampler in, and return the lookup",
            );
        }
        if ty.is_array() || (self.language.es() && ty.summary().has_array) {
            self.require(ARRAY_VALUES, span, "functions that return arrays")?;
            self.check_complete(&ty, span, "a function's result")?;
        }
        Ok(ty)
    }

    fn parameter(&mut self, parameter: &Declaration) -> Checked<VariableId> {
        use Qualifier::{Const, In, InOut, Out, Precise, Precision};
        let written = &parameter.ty;
        let allowed = |it| matches!(it, Const | In | Out | InOut | Precise | Precision(_));
        let mut qualified = self.qualifiers(&written.qualifiers, "a parameter", allowed)?;
        if matches!(written.name, TypeName::Struct(_)) && self.language.es() {
            return self.fail(
                written.span,
                "a struct cannot be defined in a parameter list",
                "define it before the function",
            );
        }
        let (mut ty, mut name, mut span) = (self.full_type(written)?, "", written.span);
        qualified.decorations.precision =
            self.precision(qualified.decorations.precision, &ty, span)?;
        if let Some(declarator) = parameter.declarators.first() {
            (name, span) = (self.spelling(declarator.name.name), declarator.name.span);
            ty = self.with_dimensions(ty, &declarator.dimensions, span)?;
        }
        self.check_complete(&ty, span, "a parameter")?;
        let (copied_in, copied_out) =
            (qualified.storage != Some(Out), matches!(qualified.storage, Some(Out | InOut)));
        if copied_out && (qualified.is_const || ty.has_sampler()) {
            return self.fail(
                span,
                "an output parameter cannot be `const` or hold a sampler",
                "make it an `in` parameter",
            );
        }
        if copied_out && ty.is_array() {
            self.require(since(120, 100), span, "arrays as output parameters")?;
        }
        let mut variable =
            Variable::new(name, ty, span, Storage::Parameter { copied_in, copied_out });
        (variable.is_const, variable.decorations) = (qualified.is_const, qualified.decorations);
        Ok(self.module.variables.push(variable))
    }
}

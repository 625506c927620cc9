//! What each name means at the current place, and the default precisions there.

use base::machine::{Dimension, SamplerType, Scalar};
use base::source::{Span, Stage};
use cranelift_entity::SecondaryMap;
use nir::Precision;

use super::Checker;
use crate::ast::Identifier;
use crate::builtins::variables;
use crate::ir::{BlockId, Initializer, Storage, Variable, VariableId};
use crate::language::{Extension, Language, NEVER, Version, since};
use crate::names::{Name, Names};
use crate::report::{Checked, Reported};
use crate::types::{Shape, Type};
use crate::words;

#[derive(Clone)]
pub enum Binding {
    Variable(VariableId),
    Type(Type),
    /// The instance name of an interface block.
    Instance(BlockId),
    /// The name of an interface block, which nothing else may take.
    BlockName,
    /// A name whose declaration had an error. Its uses add no further messages.
    Broken(Reported),
}

type Entry = Option<(Binding, usize)>;

pub struct Scopes {
    /// The innermost binding of each name, and the depth of its scope.
    entries: SecondaryMap<Name, Entry>,
    shadowed: Vec<(Name, Entry)>,
    precisions: Vec<(Type, Precision)>,
    /// For each open scope, the lengths of `shadowed` and `precisions` at its start.
    starts: Vec<(usize, usize)>,
}

impl Scopes {
    pub fn new(language: &Language, names: &Names) -> Self {
        let mut precisions = Vec::new();
        if language.es() {
            let sampler =
                |dimension| Type::Sampler(SamplerType { dimension, ..SamplerType::PLAIN });
            precisions.extend(
                [Dimension::D2, Dimension::Cube]
                    .map(|dimension| (sampler(dimension), Precision::Low)),
            );
            if language.enabled(Extension::ShadowSamplers) {
                let shadow = SamplerType { shadow: true, ..SamplerType::PLAIN };
                precisions.push((Type::Sampler(shadow), Precision::Low));
            }
            match language.stage {
                Stage::Fragment => precisions.push((Type::INT, Precision::Medium)),
                _ => precisions
                    .extend([(Type::INT, Precision::High), (Type::FLOAT, Precision::High)]),
            }
        }
        let mut entries = SecondaryMap::new();
        entries.resize(names.iter().len());
        Self { entries, shadowed: Vec::new(), precisions, starts: Vec::new() }
    }

    pub fn enter(&mut self) {
        self.starts.push((self.shadowed.len(), self.precisions.len()));
    }

    pub fn leave(&mut self) {
        let Some((shadowed, precisions)) = self.starts.pop() else { return };
        for (name, entry) in self.shadowed.drain(shadowed..).rev() {
            self.entries[name] = entry;
        }
        self.precisions.truncate(precisions);
    }

    pub fn get(&self, name: Name) -> Option<&Binding> {
        self.entries[name].as_ref().map(|(binding, _)| binding)
    }

    pub fn in_this_scope(&self, name: Name) -> Option<&Binding> {
        self.entries[name]
            .as_ref()
            .filter(|(_, depth)| *depth == self.starts.len())
            .map(|(binding, _)| binding)
    }

    pub fn bind(&mut self, name: Name, binding: Binding) {
        let before = self.entries[name].replace((binding, self.starts.len()));
        if !self.starts.is_empty() {
            self.shadowed.push((name, before));
        }
    }

    /// Binds a name in the global scope. No inner scope may have a binding of it.
    fn bind_globally(&mut self, name: Name, binding: Binding) {
        self.entries[name] = Some((binding, 0));
    }

    pub fn set_precision(&mut self, ty: Type, precision: Precision) {
        let start = self.starts.last().map_or(0, |&(_, start)| start);
        match self.precisions[start..].iter_mut().find(|(other, _)| *other == ty) {
            Some(entry) => entry.1 = precision,
            None => self.precisions.push((ty, precision)),
        }
    }

    /// Gives a default precision, in every scope, to a type that has none.
    pub fn assume_precision(&mut self, ty: Type) {
        self.precisions.insert(0, (ty, Precision::Medium));
        self.starts.iter_mut().for_each(|(_, start)| *start += 1);
    }

    pub fn precision(&self, ty: &Type) -> Option<Precision> {
        self.precisions.iter().rfind(|(other, _)| other == ty).map(|&(_, precision)| precision)
    }
}

/// The type whose default precision applies to `ty`, if it can have a precision.
pub fn precision_class(ty: &Type) -> Option<Type> {
    match ty.innermost() {
        Type::Numeric(Shape { scalar: Scalar::Float, .. }) => Some(Type::FLOAT),
        Type::Numeric(shape) if shape.is_integer() => Some(Type::INT),
        sampler @ Type::Sampler(_) => Some(sampler.clone()),
        Type::Separate(_) => Some(Type::Sampler(SamplerType::PLAIN)),
        _ => None,
    }
}

impl Checker<'_, '_> {
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.enter();
        let result = check(self);
        self.scopes.leave();
        result
    }

    /// GLSL 1.10 alone lets a function and a variable share a name.
    pub(super) fn functions_have_own_names(&self) -> bool {
        self.language.version == Version::DESKTOP_110
    }

    pub(super) fn check_spelling(&mut self, name: Identifier) -> Checked<()> {
        let spelling = self.spelling(name.name);
        if spelling.starts_with("gl_") {
            let message =
                format!("`{spelling}` cannot be declared here: the prefix `gl_` is reserved");
            return self.fail(name.span, message, "choose another name");
        }
        if spelling.len() > 1024 && self.language.has(since(NEVER, 300)) {
            return self.fail(name.span, "this name is longer than 1024 characters", "shorten it");
        }
        Ok(())
    }

    pub(super) fn already_declared(&mut self, name: Identifier) -> Reported {
        let message = format!("`{}` is already declared in this scope", self.spelling(name.name));
        self.error(name.span, message, "choose another name, or remove one declaration")
    }

    pub(super) fn declare(&mut self, name: Identifier, binding: Binding) -> Checked<()> {
        self.check_spelling(name)?;
        let may_share = matches!(binding, Binding::Variable(_)) && self.functions_have_own_names();
        let taken = match self.scopes.in_this_scope(name.name) {
            None | Some(Binding::Broken(_)) => {
                self.at_global_scope() && !may_share && !self.overloads[name.name].is_empty()
            }
            // An input and an output block may share a name. Desktop drivers let an instance share it too.
            Some(Binding::BlockName) => match binding {
                Binding::Instance(_) => self.language.es(),
                _ => !matches!(binding, Binding::BlockName),
            },
            Some(Binding::Instance(_))
                if matches!(binding, Binding::BlockName) && !self.language.es() =>
            {
                return Ok(());
            }
            Some(_) => true,
        };
        if taken {
            return Err(self.already_declared(name));
        }
        self.scopes.bind(name.name, binding);
        Ok(())
    }

    /// Keeps the uses of a name whose declaration failed from being reported too.
    pub(super) fn declare_broken(&mut self, name: Identifier, reported: Reported) {
        if self.scopes.in_this_scope(name.name).is_none()
            && !self.spelling(name.name).starts_with("gl_")
        {
            self.scopes.bind(name.name, Binding::Broken(reported));
        }
    }

    pub(super) fn look_up(&mut self, name: Identifier) -> Checked<Binding> {
        let binding = match self.scopes.get(name.name) {
            Some(binding) => binding.clone(),
            None => {
                let spelling = self.spelling(name.name);
                let binding = self.built_in(spelling, name.span);
                let binding = binding.unwrap_or_else(|| Binding::Broken(self.undeclared(name)));
                match binding {
                    Binding::Broken(_) => self.scopes.bind(name.name, binding.clone()),
                    _ => self.scopes.bind_globally(name.name, binding.clone()),
                }
                binding
            }
        };
        if let Binding::Broken(reported) = binding { Err(reported) } else { Ok(binding) }
    }

    fn built_in(&mut self, name: &str, span: Span) -> Option<Binding> {
        if !name.starts_with("gl_") {
            return None;
        }
        if let Some(variable) = self.built_in_variable(name, span) {
            return Some(Binding::Variable(variable));
        }
        if let Some(value) = variables::constant(name, &self.language) {
            let mut variable = Variable::new(name, Type::INT, span, Storage::Local);
            variable.is_const = true;
            variable.initializer =
                Some(Initializer::Constant(self.store_constant(&[value as u32])));
            return Some(Binding::Variable(self.module.variables.push(variable)));
        }
        let block = self.built_in_block(name, span).map(Binding::Instance);
        block.or_else(|| variables::state_type(name, &self.language).map(Binding::Type))
    }

    pub(super) fn built_in_variable(&mut self, name: &str, span: Span) -> Option<VariableId> {
        let known =
            self.built_ins.iter().find(|&&known| &*self.module.variables[known].name == name);
        if let Some(&known) = known {
            return Some(known);
        }
        let mut variable = variables::variable(name, &self.language, span)?;
        if variable.storage == Storage::Output {
            if variables::PER_VERTEX.contains(&name)
                && self.per_vertex_block(Storage::Output).is_some()
            {
                return None;
            }
            variable.decorations.invariant = self.language.all_invariant;
        }
        let id = self.module.variables.push(variable);
        self.built_ins.push(id);
        Some(id)
    }

    fn undeclared(&mut self, name: Identifier) -> Reported {
        let (spelling, language) = (self.spelling(name.name), self.language);
        if let Some(since) = words::keyword_since(spelling) {
            let message = format!("{} has no `{spelling}`", language.version);
            return self.error(name.span, message, language.how_to_get(since));
        }
        if let Some(feature) = variables::unsupported_variable(spelling) {
            return self.unsupported(name, feature);
        }
        let help = self.where_built_in_exists(spelling, name.span).unwrap_or_else(|| {
            let visible = self.names.iter().filter(|&(other, _)| {
                !matches!(self.scopes.get(other), None | Some(Binding::Broken(_)))
            });
            let usual =
                ["gl_Position", "gl_FragColor", "gl_FragCoord", "float", "vec2", "vec3", "vec4"];
            suggest(spelling, visible.map(|(_, other)| other).chain(usual))
                .unwrap_or_else(|| "declare it before its first use".into())
        });
        self.error(name.span, format!("`{spelling}` is not declared"), help)
    }

    /// Explains a built-in variable of another stage or version.
    fn where_built_in_exists(&self, name: &str, span: Span) -> Option<String> {
        let exists = |language: &Language| variables::variable(name, language, span).is_some();
        let language = self.language;
        if exists(&language) {
            return Some("add it to the redeclaration of `gl_PerVertex`".into());
        }
        let versions = [110, 130, 140, 150].map(|number| Version { number, es: false });
        if let Some(version) =
            versions.into_iter().find(|&version| exists(&Language::new(version, language.stage)))
        {
            let own = language.version;
            return Some(format!(
                "{version} has it, but {own} does not: declare a variable of your own"
            ));
        }
        let stage = Stage::ALL.into_iter().find(|&stage| exists(&language.in_stage(stage)))?;
        Some(format!(
            "it belongs to {} shaders: pass its value on in a variable of your own",
            stage.name()
        ))
    }
}

/// Suggests the candidate that is nearest to a misspelt name, if one is near enough.
pub fn suggest<'c>(misspelt: &str, candidates: impl Iterator<Item = &'c str>) -> Option<String> {
    let tolerance = (misspelt.len() / 3).min(3);
    let near = candidates
        .filter(|other| other.len() <= 64 && other.len().abs_diff(misspelt.len()) <= tolerance);
    let (distance, nearest) =
        near.map(|other| (strsim::osa_distance(misspelt, other), other)).min()?;
    (1..=tolerance).contains(&distance).then(|| format!("did you mean `{nearest}`?"))
}

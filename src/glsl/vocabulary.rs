//! Lists what the language offers in one stage and version, for an editor's completion. Every name
//! is put to the tables that the compiler itself uses.

use base::source::{FileId, Sources, Span, Stage};
use cranelift_entity::EntityRef;

use super::builtins::{self, Overload, variables};
use super::ir::Storage;
use super::language::{Language, Version};
use super::names::Names;
use super::report::Report;
use super::types::Type;
use super::words::{self, Word};
use super::{Unit, preprocess};

pub struct Vocabulary {
    language: Language,
}

/// One overload of a built-in function. `T`, `I`, `U` and `B` stand for a scalar or any vector of
/// float, int, uint and bool, and a type without its size, such as `vec` or `mat`, for any size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prototype {
    pub result: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: String,
    pub is_output: bool,
}

impl Vocabulary {
    /// `directives` are the shader's `#version` and `#extension` lines. A shader without a valid
    /// version may be a Shadertoy or be given one elsewhere, so it is offered everything.
    pub fn new(stage: Stage, directives: &str) -> Self {
        const UNSTATED: Version = Version { number: u16::MAX - 1, es: false };
        let mut sources = Sources::default();
        let file = sources.add("", directives);
        let span = sources.whole(file);
        let unit = Unit { default_version: Some(UNSTATED), ..Unit::new(stage, span) };
        let (mut names, mut diagnostics) = (Names::new(), Vec::new());
        let mut report = Report::new(&mut diagnostics);
        let mut language = preprocess::preprocess(&unit, &sources, &mut names, &mut report)
            .map_or(Language::new(UNSTATED, stage), |it| it.language);
        language.compatibility_profile |= language.version == UNSTATED;
        Self { language }
    }

    pub fn is_type(&self, spelling: &str) -> bool {
        matches!(words::classify(spelling, &self.language), Word::Type(_))
    }

    /// Qualifiers count as keywords, and types do not.
    fn is_keyword(&self, spelling: &str) -> bool {
        matches!(words::classify(spelling, &self.language), Word::Keyword(_) | Word::Qualifier(_))
    }

    pub fn types(&self) -> impl Iterator<Item = String> {
        words::candidates().filter(|spelling| self.is_type(spelling))
    }

    pub fn keywords(&self) -> impl Iterator<Item = String> {
        words::candidates().filter(|spelling| self.is_keyword(spelling))
    }

    /// The name and type of each built-in variable.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let span = Span::new(FileId::new(0), 0..0);
        let plain = variables::candidates().filter_map(move |name| {
            let ty = variables::variable(&name, &self.language, span)?.ty.to_string();
            Some((name, ty))
        });
        let blocks = [Storage::Input, Storage::Output]
            .into_iter()
            .filter_map(|storage| variables::per_vertex_instance(self.language.stage, storage));
        plain.chain(blocks.map(|name| (name.to_owned(), "gl_PerVertex[]".to_owned())))
    }

    /// Each built-in function with its overloads, of which it has at least one.
    pub fn functions(&self) -> impl Iterator<Item = (String, Vec<Prototype>)> {
        builtins::function_candidates().filter_map(|name| {
            let prototypes = self.prototypes(&name);
            (!prototypes.is_empty()).then_some((name, prototypes))
        })
    }

    /// The overloads of a built-in function. One that takes any sampler is shown for `sampler2D`.
    pub fn prototypes(&self, name: &str) -> Vec<Prototype> {
        let mut prototypes = Vec::new();
        builtins::overloads(name, &[], &self.language, &mut |overload| {
            let is_unknown =
                |ty: &Type| !ty.to_string().split('[').take(1).all(|it| self.is_type(it));
            if overload.is_available(&self.language)
                && !overload.signature.parameters.iter().any(is_unknown)
            {
                prototypes.push(prototype(&overload));
            }
        });
        prototypes
    }
}

fn prototype(Overload { signature, pattern, .. }: &Overload) -> Prototype {
    let mut types: Vec<String> = match pattern {
        Some(pattern) => builtins::generic_types(pattern).into_iter().map(String::from).collect(),
        None => [&signature.result]
            .into_iter()
            .chain(&signature.parameters)
            .map(Type::to_string)
            .collect(),
    };
    let result = types.remove(0);
    let parameter = |(index, ty)| Parameter { ty, is_output: signature.outputs >> index & 1 != 0 };
    Prototype { result, parameters: types.into_iter().enumerate().map(parameter).collect() }
}

#[cfg(test)]
mod tests {
    use base::source::Sources;

    use super::*;

    fn names(vocabulary: &Vocabulary) -> Vec<String> {
        let functions = vocabulary.functions().map(|(name, _)| name);
        let variables = vocabulary.variables().map(|(name, _)| name);
        functions.chain(variables).chain(vocabulary.types()).chain(vocabulary.keywords()).collect()
    }

    #[test]
    fn the_stage_the_version_and_the_extensions_decide_what_is_offered() {
        let offers = |stage, directives, name: &str| {
            names(&Vocabulary::new(stage, directives)).iter().any(|offered| offered == name)
        };
        let derivatives = "#version 100\n#extension GL_OES_standard_derivatives : enable\n";
        for name in ["dFdx", "texture", "texture3D", "uvec2", "switch", "gl_FragDepth"] {
            assert!(!offers(Stage::Fragment, "#version 100\n", name), "{name}");
            assert!(offers(Stage::Fragment, "", name), "{name}");
        }
        assert!(offers(Stage::Fragment, derivatives, "dFdx"));
        assert!(!offers(Stage::Vertex, derivatives, "dFdx"));
        assert!(!offers(Stage::Fragment, "#version 300 es\n", "gl_FragColor"));
        assert!(offers(Stage::Fragment, "#version 1\n", "gl_FragColor"));
    }

    #[test]
    fn every_variable_that_the_table_names_is_a_candidate() {
        let candidates: Vec<_> = variables::candidates().collect();
        let table = include_str!("builtins/variables.rs");
        let span = Span::new(FileId::new(0), 0..0);
        let names: Vec<_> = table.split('"').filter(|text| text.starts_with("gl_")).collect();
        assert!(names.len() > 50);
        for stage in Stage::ALL {
            let language = Vocabulary::new(stage, "").language;
            for name in names.iter().filter(|it| variables::variable(it, &language, span).is_some())
            {
                assert!(candidates.iter().any(|candidate| candidate == name), "{name}");
            }
        }
    }

    #[test]
    fn the_compiler_accepts_every_function_and_variable_that_is_offered() {
        let concrete = |ty: &str| match ty {
            "T" | "vec" => "vec3".to_owned(),
            "I" | "ivec" => "ivec3".to_owned(),
            "U" | "uvec" => "uvec3".to_owned(),
            "B" | "bvec" => "bvec3".to_owned(),
            "mat" => "mat3".to_owned(),
            _ => ty.to_owned(),
        };
        let argument = |Parameter { ty, is_output }: &Parameter| match ty {
            _ if *is_output => "whole".to_owned(),
            _ if ty.starts_with("sampler") => format!("a_{ty}"),
            _ if ty == "ivec2[4]" => format!("{ty}({})", ["ivec2(1)"; 4].join(", ")),
            _ => format!("{}(1)", concrete(ty)),
        };
        for (stage, header) in [
            (Stage::Vertex, "#version 120\n"),
            (Stage::TessControl, "#version 420\nlayout(vertices = 3) out;\n"),
            (Stage::TessEval, "#version 420\nlayout(triangles) in;\n"),
            (Stage::Geometry, "#version 420\nlayout(points) in;\n"),
            (Stage::Fragment, "#version 100\nprecision mediump float;\n"),
            (Stage::Fragment, "#version 460 compatibility\n"),
        ] {
            let vocabulary = Vocabulary::new(stage, header);
            let samplers = vocabulary.types().filter(|ty| ty.starts_with("sampler"));
            let mut text = header.to_owned();
            text.extend(samplers.map(|ty| format!("uniform {ty} a_{ty};\n")));
            text += "void main() {\nvec3 whole;\n";
            for (name, prototypes) in vocabulary.functions() {
                for Prototype { result, parameters } in prototypes {
                    let arguments = Vec::from_iter(parameters.iter().map(argument)).join(", ");
                    text += &match concrete(&result).as_str() {
                        "void" => format!("{name}({arguments});\n"),
                        ty => format!("{{ {ty} result = {name}({arguments}); }}\n"),
                    };
                }
            }
            text.extend(vocabulary.variables().map(|(name, ty)| match ty.as_str() {
                "gl_PerVertex[]" => format!("{name}[0].gl_Position;\n"),
                _ if ty.ends_with(']') => format!("{name}[0];\n"),
                _ => format!("{name};\n"),
            }));
            let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
            let file = sources.add("shader", text + "}\n");
            let module =
                crate::compile(&Unit::new(stage, sources.whole(file)), &sources, &mut diagnostics);
            assert!(module.is_some(), "{header}: {diagnostics:#?}");
        }
    }
}

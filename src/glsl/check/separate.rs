//! Vulkan's separate textures and samplers, and its input attachments.
//!
//! Each pair of a texture and a sampler that the shader combines becomes a sampler of its own. If
//! one half is a parameter, the function takes the pair as a further parameter. SPIRV-Cross does
//! the same for OpenGL.

use base::machine::{Dimension, SamplerType, Scalar};
use base::source::Span;
use nir::TexOp;

use super::Checker;
use crate::builtins::{Operation, TextureCall};
use crate::ir::{ExprId, ExprKind, ExprList, FunctionId, Storage, Variable, VariableId};
use crate::report::Checked;
use crate::types::{Separate, Type};

#[derive(Clone, Copy, PartialEq)]
struct Halves {
    texture: VariableId,
    /// A lookup that does not filter needs none.
    sampler: Option<VariableId>,
    ty: SamplerType,
}

#[derive(Clone, Copy)]
pub struct Pair {
    halves: Halves,
    /// It has the texture's array dimensions, and then the sampler's.
    variable: VariableId,
    /// The function whose parameter it is, or `None` for a uniform.
    function: Option<FunctionId>,
}

impl Checker<'_, '_> {
    pub(super) fn construct_sampler(
        &mut self,
        ty: SamplerType,
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<ExprId> {
        let wanted = Type::Separate(Separate::Texture(SamplerType { shadow: false, ..ty }));
        match *arguments {
            [texture, sampler]
                if *self.ty(texture) == wanted
                    && matches!(self.ty(sampler), Type::Separate(Separate::Sampler { .. })) =>
            {
                self.combine(texture, Some(sampler), ty, span)
            }
            _ => {
                let message = format!("a `{}` is made of a `{wanted}` and a `sampler`", ty.name());
                self.fail(span, message, "pass those two, in this order")
            }
        }
    }

    /// Lets the built-in functions that do not filter take a bare texture.
    pub(super) fn supply_sampler(
        &mut self,
        function: &str,
        arguments: &mut ExprList,
    ) -> Checked<()> {
        let needs_none = matches!(
            function,
            "texelFetch" | "texelFetchOffset" | "textureSize" | "textureQueryLevels"
        );
        if let Some(first) = arguments.first_mut().filter(|_| needs_none)
            && let Type::Separate(Separate::Texture(ty)) = *self.ty(*first)
        {
            *first = self.combine(*first, None, ty, self.span(*first))?;
        }
        Ok(())
    }

    /// Adds the arguments for the pairs that `callee` takes.
    pub(super) fn pass_pairs(
        &mut self,
        callee: FunctionId,
        arguments: &mut ExprList,
        span: Span,
    ) -> Checked<()> {
        let function = &self.module.functions[callee];
        if !self.module.parameter_types(function).any(Type::is_separate) {
            return Ok(());
        }
        if function.code.is_none() {
            let message =
                "a function that takes a separate texture or sampler is called before its body";
            return self.fail(span, message, "define it before its first call");
        }
        let parameters = function.parameters.clone();
        let pairs = self.pairs.iter().filter(|pair| pair.function == Some(callee));
        for Halves { texture, sampler, ty } in Vec::from_iter(pairs.map(|pair| pair.halves)) {
            let mut actual = |half| match parameters.iter().position(|&it| it == half) {
                Some(position) => arguments[position],
                None => self.reference(half, span),
            };
            let (texture, sampler) = (actual(texture), sampler.map(actual));
            arguments.push(self.combine(texture, sampler, ty, span)?);
        }
        Ok(())
    }

    /// Appends each pair to its function's parameters. This runs last, since the choice among
    /// overloads must not see them.
    pub(super) fn add_pair_parameters(&mut self) {
        for pair in &self.pairs {
            if let Some(function) = pair.function {
                self.module.functions[function].parameters.push(pair.variable);
            }
        }
    }

    fn combine(
        &mut self,
        texture: ExprId,
        sampler: Option<ExprId>,
        ty: SamplerType,
        span: Span,
    ) -> Checked<ExprId> {
        let mut indices = Vec::new();
        let (is_array, texture) = (self.ty(texture).is_array(), self.half(texture, &mut indices)?);
        let of_texture = indices.len();
        let sampler = sampler.map(|it| self.half(it, &mut indices)).transpose()?;
        if is_array && indices.len() > of_texture {
            let message = "an array of textures cannot be paired with one of an array of samplers in a function";
            return self.fail(span, message, "pass the function the one texture");
        }
        let variable = self.pair(Halves { texture, sampler, ty }, span)?;
        let whole = self.reference(variable, span);
        indices.into_iter().try_fold(whole, |array, index| self.element(array, index, span))
    }

    /// The variable that holds one half of a pair. The indices into it are added to `indices`.
    fn half(&mut self, expr: ExprId, indices: &mut Vec<ExprId>) -> Checked<VariableId> {
        match self.module.expressions[expr].kind {
            ExprKind::Variable(variable) => Ok(variable),
            // An index is evaluated once for each pair that it is part of, so it must have no effect.
            ExprKind::Index([array, index]) if !self.has_side_effects(index) => {
                let variable = self.half(array, indices)?;
                indices.push(index);
                Ok(variable)
            }
            _ => self.fail(
                self.span(expr),
                "a separate texture or sampler must be a variable, or an element of one",
                "keep it out of structs, and compute its index in a statement before",
            ),
        }
    }

    fn pair(&mut self, halves: Halves, span: Span) -> Checked<VariableId> {
        if let Some(known) = self.pairs.iter().find(|pair| pair.halves == halves) {
            return Ok(known.variable);
        }
        self.check_count(self.pairs.len(), span, "pairs of a texture and a sampler")?;
        let ids = std::iter::once(halves.texture).chain(halves.sampler);
        let parts = Vec::from_iter(ids.map(|id| &self.module.variables[id]));
        let lengths = Vec::from_iter(parts.iter().flat_map(|it| it.ty.dimensions()));
        let ty = lengths.into_iter().rfold(Type::Sampler(halves.ty), Type::array);
        // Names with two underscores are reserved, so this is no name of the shader's own.
        let words = parts.iter().map(|it| &*it.name).chain(halves.ty.shadow.then_some("shadow"));
        let name =
            Vec::from_iter(words.chain(halves.sampler.is_none().then_some("texels"))).join("__");
        let function = self.body.function.filter(|_| !parts.iter().all(|it| it.is_global()));
        let storage = match function {
            Some(_) => Storage::Parameter { copied_in: true, copied_out: false },
            None => Storage::Uniform,
        };
        let mut variable = Variable::new(name, ty, parts[0].span, storage);
        variable.decorations = parts[0].decorations;
        self.check_size(&variable.ty, span)?;
        let variable = self.module.variables.push(variable);
        self.pairs.push(Pair { halves, variable, function });
        Ok(variable)
    }

    /// Checks a call of `subpassLoad`, which fetches the texel at the pixel's own place.
    pub(super) fn load_attachment(&mut self, arguments: &[ExprId], span: Span) -> Checked<ExprId> {
        let types = Vec::from_iter(arguments.iter().map(|&it| self.ty(it).clone()));
        let sampler = match types[..] {
            [Type::Sampler(it)] if it.dimension == Dimension::D2 => Some(it),
            [Type::Sampler(it), Type::INT] if it.dimension == Dimension::Multisample => Some(it),
            _ => None,
        };
        let sampler = sampler.filter(|it| !it.array && !it.shadow);
        let Some((sampler, position)) = sampler.zip(self.built_in_variable("gl_FragCoord", span))
        else {
            let help =
                "in a fragment shader, pass a `subpassInput`, or a `subpassInputMS` and a sample";
            return self.fail(span, "this is no call of `subpassLoad`", help);
        };
        let position = self.reference(position, span);
        let texel =
            self.apply(Operation::Construct, &[position], Type::vector(Scalar::Int, 2), span);
        let mut operands = ExprList::from_slice(arguments);
        operands.insert(1, texel);
        let call = TextureCall::plain(TexOp::Fetch, sampler);
        Ok(self.push(ExprKind::Texture(call, operands), Type::vector(sampler.scalar, 4), span))
    }
}

//! The sweep that most passes are made of.

use base::source::{Diagnostic, Failure, limits};
use base::trace::{Context, PassResult};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::structure::{Structure, phis_after};
use super::{AluOp, Builder, Shader, Src, Value};

/// What becomes of an instruction. Whatever the visitor emitted goes before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    Keep,
    /// The visitor edited it in place.
    Changed,
    /// The instruction's readers get this source instead. If it is the instruction just emitted, it
    /// takes over the old number, which keeps diffs small. The visitor must therefore not keep it
    /// for later.
    Replace(Src),
    /// The instruction is deleted. Nothing may read it.
    Remove,
}

/// A map from values to their replacements. Uses follow definitions, so one sweep applies them all.
#[derive(Default)]
pub struct Forwarding(SecondaryMap<Value, PackedOption<Value>>);

impl Forwarding {
    pub fn set(&mut self, from: Value, to: Value) {
        self.0[from] = to.into();
    }

    pub fn resolve(&self, value: Value) -> Value {
        self.0[value].expand().unwrap_or(value)
    }

    pub fn apply(&self, srcs: &mut [Src]) {
        if !self.0.is_empty() {
            srcs.iter_mut().for_each(|src| src.value = self.resolve(src.value));
        }
    }
}

/// Visits the entry point's instructions in order, each with its sources already brought up to date
/// and with the builder set to its origin. The visitor must not emit anything for a phi.
pub fn rewrite(
    shader: &mut Shader,
    context: &mut Context,
    mut visit: impl FnMut(&mut Builder, Value) -> Rewrite,
) -> PassResult {
    try_rewrite(shader, context, |builder, value| Ok(visit(builder, value)))
}

/// [`rewrite`] with a visitor that can refuse the shader.
pub fn try_rewrite(
    shader: &mut Shader,
    context: &mut Context,
    mut visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite, Failure>,
) -> PassResult {
    let Some((body, mut builder)) = Builder::rebuild(shader, &mut context.origins) else {
        return Ok(false);
    };
    let mut forwarding = Forwarding::default();
    let mut changed = false;
    for value in body {
        let inst = &mut builder.shader[value];
        forwarding.apply(&mut inst.srcs);
        (builder.origin, builder.exact) = (inst.origin, inst.exact);
        let emitted = builder.body.len();
        let outcome = visit(&mut builder, value)?;
        changed |= !matches!(outcome, Rewrite::Keep);
        match outcome {
            Rewrite::Keep | Rewrite::Changed => builder.body.push(value),
            Rewrite::Remove => {}
            Rewrite::Replace(src) if !builder.shader.is_whole(src) => {
                builder.shader[value].scalar = builder.shader.scalar(src);
                builder.shader[value].become_alu(AluOp::Mov, &[src]);
                builder.body.push(value);
            }
            Rewrite::Replace(src) if builder.body[emitted..].last() == Some(&src.value) => {
                builder.shader[value] = builder.shader[src.value].clone();
                builder.body.pop();
                builder.body.push(value);
            }
            Rewrite::Replace(src) => forwarding.set(value, src.value),
        }
        check_size(&builder)?;
    }
    builder.finish();
    Ok(changed)
}

/// Refuses a shader that a pass has made too large.
#[inline]
pub fn check_size(builder: &Builder) -> Result<(), Failure> {
    if builder.body.len() <= limits::INSTRUCTIONS { Ok(()) } else { Err(too_large(builder)) }
}

#[cold]
fn too_large(builder: &Builder) -> Failure {
    let message =
        format!("the shader grows past the limit of {} instructions", limits::INSTRUCTIONS);
    let diagnostic = Diagnostic::error(builder.origins.span(builder.origin), message);
    diagnostic.with_help("call large functions from fewer places, or use smaller arrays").into()
}

/// How many sources in the entry point name each value.
pub fn use_counts(shader: &Shader) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::new();
    counts.resize(shader.insts.len());
    for src in shader.iter().flat_map(|(_, inst)| &inst.srcs) {
        counts[src.value] += 1;
    }
    counts
}

/// Drops, from every edge, the sources of the phis that fail `keep`. The phis themselves stay.
pub fn drop_phi_sources(shader: &mut Shader, keep: impl Fn(Value) -> bool) {
    let structure = Structure::new(shader, &shader.body);
    for (target, edge) in structure.edges(shader, &shader.body) {
        let mut phis = shader.body[phis_after(shader, &shader.body, target)].iter();
        shader.insts[shader.body[edge]].srcs.retain(|_| phis.next().is_some_and(|&phi| keep(phi)));
    }
}

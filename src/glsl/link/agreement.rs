//! Whether two declarations of one variable or block agree.

use base::machine::Interpolation;
use base::source::Span;

use crate::builtins::variables::PER_VERTEX;
use crate::ir::{Block, Module, Storage, Variable};
use crate::language::{Language, NEVER, since};
use crate::report::{Checked, Report, Reported};
use crate::types::Type;

/// Reports that two declarations differ. `difference` completes the message "is declared elsewhere
/// with ...".
pub fn disagree(report: &mut Report, span: Span, name: &str, difference: &str) -> Reported {
    let message = format!("`{name}` is declared elsewhere in the program with {difference}");
    report.error(span, message, "make the declarations agree, or rename one")
}

/// Checks that two declarations of a variable agree, and merges `later` into `first`. `initials`
/// are their constant initial values.
pub fn reconcile(
    first: &mut Variable,
    later: &Variable,
    initials: [Option<&[u32]>; 2],
    language: &Language,
    report: &mut Report,
) -> Checked<()> {
    let (ours, theirs) = (first.decorations, later.decorations);
    let Some(ty) = common_type(first, later) else {
        return Err(disagree(
            report,
            later.span,
            &later.name,
            &format!("the type `{}`, or with indices that need it", first.ty),
        ));
    };
    let precision_matters = language.has(since(NEVER, 300)) || (first.used && later.used);
    let both_initialized = first.initializer.is_some() && later.initializer.is_some();
    let differences = [
        (
            first.storage != later.storage || first.is_const != later.is_const,
            "another storage qualifier",
        ),
        (
            both_initialized && (initials[0].is_none() || initials[0] != initials[1]),
            "another initialiser",
        ),
        (ours.invariant != theirs.invariant && !later.is_built_in(), "or without `invariant`"),
        (
            ours.centroid != theirs.centroid || ours.patch != theirs.patch,
            "or without `centroid` or `patch`",
        ),
        (
            ours.interpolation != theirs.interpolation && !later.is_built_in(),
            "another interpolation",
        ),
        (ours.location.zip(theirs.location).is_some_and(|(a, b)| a != b), "another location"),
        (ours.binding.zip(theirs.binding).is_some_and(|(a, b)| a != b), "another binding"),
        (
            (ours.precision != theirs.precision || !same_member_precisions(&first.ty, &later.ty))
                && precision_matters
                && later.block.is_none(),
            "another precision",
        ),
    ];
    if let Some((_, difference)) = differences.iter().find(|(differs, _)| *differs) {
        return Err(disagree(report, later.span, &later.name, difference));
    }
    first.ty = ty;
    first.used_lengths =
        [0, 1].map(|depth| first.used_lengths[depth].max(later.used_lengths[depth]));
    first.used |= later.used;
    first.written |= later.written;
    first.initializer = first.initializer.or(later.initializer);
    first.decorations.invariant |= theirs.invariant;
    first.decorations.interpolation = ours.interpolation.or(theirs.interpolation);
    first.decorations.location = ours.location.or(theirs.location);
    first.decorations.binding = ours.binding.or(theirs.binding);
    Ok(())
}

/// Compares the members of two types that are otherwise the same, at every depth.
fn same_member_precisions(a: &Type, b: &Type) -> bool {
    let mut pairs = a.innermost().members().iter().zip(b.innermost().members());
    pairs.all(|(a, b)| a.precision == b.precision && same_member_precisions(&a.ty, &b.ty))
}

/// The type that fits both declarations. An array without a size takes the other's, if its indices
/// fit.
fn common_type(first: &Variable, later: &Variable) -> Option<Type> {
    let (mut ours, mut theirs) = (first.ty.clone(), later.ty.clone());
    for (depth, lengths) in first.ty.dimensions().zip(later.ty.dimensions()).enumerate().take(2) {
        match lengths {
            (None, Some(length)) if first.used_lengths[depth] <= length => {
                ours = ours.with_length(depth, length)
            }
            (Some(length), None) if later.used_lengths[depth] <= length => {
                theirs = theirs.with_length(depth, length)
            }
            _ => {}
        }
    }
    (ours == theirs).then_some(ours)
}

/// Whether two variables are interpolated alike, as far as their GLSL version cares.
pub fn same_interpolation(a: &Variable, b: &Variable, language: &Language) -> bool {
    let [a, b] = [a, b].map(|variable| variable.decorations.interpolation);
    let effective = |mode: Option<Interpolation>| mode.unwrap_or(Interpolation::Smooth);
    a == b || language.has(since(440, NEVER)) || (language.es() && effective(a) == effective(b))
}

/// Compares the packing, and the members' names and order. The caller compares their types.
pub fn match_blocks(
    first: (&Module, &Block),
    later: (&Module, &Block),
    report: &mut Report,
) -> Checked<()> {
    let members = |(module, block): (&Module, &Block)| {
        let members = block.members.iter().map(|&member| &module.variables[member]);
        let has_matrix = |ty: &Type| ty.innermost().shape().is_none_or(|shape| shape.is_matrix());
        // ES compares the order even where no matrix has it.
        let has_order = |ty: &Type| has_matrix(ty) || module.language.es();
        members
            .map(|it| (it.name.clone(), it.decorations.row_major && has_order(&it.ty)))
            .collect::<Vec<_>>()
    };
    let (ours, theirs) = (first.1, later.1);
    let same_stage = first.0.language.stage == later.0.language.stage;
    let same_instance = match ours.storage {
        Storage::Uniform => ours.instance.is_some() == theirs.instance.is_some(),
        _ => ours.instance == theirs.instance || !same_stage,
    };
    let difference = if members(first) != members(later) {
        "other members"
    } else if ours.packing != theirs.packing {
        "another layout"
    } else if !same_instance {
        "another instance name"
    } else {
        return Ok(());
    };
    Err(disagree(report, theirs.span, &theirs.name, difference))
}

/// Once one shader redeclares `gl_PerVertex`, all that use the same variables must do so too.
pub fn check_per_vertex(sides: [(&Module, Storage); 2], report: &mut Report) -> Checked<()> {
    let redeclared = |(module, storage): (&Module, Storage)| {
        module.blocks.values().any(|block| {
            block.declared && &*block.name == "gl_PerVertex" && block.storage == storage
        })
    };
    for (this, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
        let is_member = |variable: &&Variable| {
            variable.used && variable.storage == this.1 && PER_VERTEX.contains(&&*variable.name)
        };
        if redeclared(other)
            && !redeclared(this)
            && let Some(member) = this.0.variables.values().find(is_member)
        {
            let message =
                "another shader redeclares `gl_PerVertex`, but this one uses it without doing so";
            return Err(report.error(member.span, message, "copy the redeclaration here"));
        }
    }
    Ok(())
}

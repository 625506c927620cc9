//! Interface blocks, including `gl_PerVertex`.

use std::ops::Range;

use base::source::{Span, Stage, limits};
use rustc_hash::FxHashSet;

use super::Checker;
use super::layout::Subject;
use super::qualifiers::Qualified;
use super::scopes::Binding;
use crate::ast::{Declaration, Identifier, InterfaceBlock, Qualifier, TypeName};
use crate::block_layout::{self, BlockLayout};
use crate::builtins::variables::{self, PER_VERTEX};
use crate::ir::{Block, BlockId, Packing, Storage, Variable};
use crate::language::{Since, since};
use crate::report::Checked;
use crate::types::Type;

const PER_VERTEX_NAME: &str = "gl_PerVertex";

/// The part of a block's declaration that its members inherit.
struct BlockHeader {
    id: BlockId,
    qualified: Qualified,
    storage: Storage,
    /// For an array of blocks, its length. The inner `None` is an array without a size.
    dimension: Option<Option<u32>>,
    built_in: bool,
}

impl Checker<'_, '_> {
    pub(super) fn per_vertex_block(&self, storage: Storage) -> Option<BlockId> {
        let mut blocks = self.module.blocks.iter();
        Some(
            blocks
                .find(|(_, block)| &*block.name == PER_VERTEX_NAME && block.storage == storage)?
                .0,
        )
    }

    /// The instance name of this stage's `gl_PerVertex`, if it has one.
    fn per_vertex_instance(&self, storage: Storage) -> Option<&'static str> {
        variables::per_vertex_instance(self.language.stage, storage)
    }

    /// Creates the block `gl_in` or `gl_out`, for a shader that has not redeclared it.
    pub(super) fn built_in_block(&mut self, name: &str, span: Span) -> Option<BlockId> {
        let storage = [Storage::Input, Storage::Output]
            .into_iter()
            .find(|&it| self.per_vertex_instance(it) == Some(name))?;
        let (id, mut members) = (self.module.blocks.next_key(), Vec::new());
        for member in PER_VERTEX {
            let Some(mut variable) = variables::per_vertex(member, &self.language, storage, span)
            else {
                continue;
            };
            variable.ty = Type::array(variable.ty, None);
            (variable.block, variable.per_vertex) = (Some(id), true);
            let variable = self.module.variables.push(variable);
            self.size_per_vertex(variable, span).ok()?;
            members.push(variable);
        }
        let (name, instance, packing) =
            (PER_VERTEX_NAME.into(), Some(name.into()), Packing::default());
        Some(self.module.blocks.push(Block {
            name,
            instance,
            span,
            storage,
            is_array: true,
            packing,
            members,
            declared: false,
        }))
    }

    pub(super) fn interface_block(&mut self, block: &InterfaceBlock) -> Checked<()> {
        let outcome = self.declare_block(block);
        if let Err(reported) = outcome {
            let members = block.members.iter().flat_map(|member| &member.declarators);
            match &block.instance {
                Some(instance) => self.declare_broken(instance.name, reported),
                None => members.for_each(|member| self.declare_broken(member.name, reported)),
            }
        }
        outcome
    }

    fn declare_block(&mut self, block: &InterfaceBlock) -> Checked<()> {
        self.check_count(self.module.blocks.len(), block.name.span, "blocks")?;
        let header = self.header(block)?;
        let (mut members, mut taken) = (Vec::new(), FxHashSet::default());
        for declaration in &block.members {
            self.block_members(declaration, &header, &mut members)?;
        }
        if let Some(&(name, _)) = members.iter().find(|(name, _)| !taken.insert(name.name)) {
            return Err(self.already_declared(name));
        }
        let (names, variables): (Vec<Identifier>, Vec<Variable>) = members.into_iter().unzip();
        if variables.iter().any(|it| it.decorations.offset.is_some()) {
            self.check_offsets(&variables, header.dimension.is_some())?;
        }
        let members: Vec<_> =
            variables.into_iter().map(|variable| self.module.variables.push(variable)).collect();
        self.module.blocks.push(Block {
            name: self.spelling(block.name.name).into(),
            instance: block
                .instance
                .as_ref()
                .map(|instance| self.spelling(instance.name.name).into()),
            span: block.name.span,
            storage: header.storage,
            is_array: header.dimension.is_some(),
            packing: self.packing(&header),
            members: members.clone(),
            declared: true,
        });
        let bindings: Vec<_> = match &block.instance {
            Some(instance) => vec![(instance.name, Binding::Instance(header.id))],
            None => names
                .into_iter()
                .zip(members.iter().map(|&member| Binding::Variable(member)))
                .collect(),
        };
        for (name, binding) in bindings {
            if !header.built_in {
                self.declare(name, binding)?;
                continue;
            }
            if let Binding::Variable(member) = binding {
                self.built_ins.push(member);
            }
            self.scopes.bind(name.name, binding);
        }
        members.into_iter().try_for_each(|member| self.size_per_vertex(member, block.name.span))
    }

    fn packing(&self, header: &BlockHeader) -> Packing {
        let packing = header.qualified.layout.packing.unwrap_or(self.uniform_defaults.packing);
        if header.storage == Storage::Uniform { packing } else { Packing::default() }
    }

    /// Refuses an `offset` that is not aligned, or that puts one member over another.
    fn check_offsets(&mut self, members: &[Variable], is_array: bool) -> Checked<()> {
        let mut places: Vec<Range<u32>> = Vec::new();
        for member in members {
            let (offset, span) = (member.decorations.offset.unwrap_or(0), member.span);
            let ty = if is_array { member.ty.without_outer_array() } else { &member.ty };
            let alignment = 4 * BlockLayout::of(member).alignment(ty);
            if !offset.is_multiple_of(alignment) || offset as usize > 4 * limits::VARIABLE_SCALARS {
                let help = format!(
                    "use a multiple of {alignment}, up to {}",
                    4 * limits::VARIABLE_SCALARS
                );
                return self.fail(span, format!("a `{ty}` cannot start at offset {offset}"), help);
            }
            let place = block_layout::place(member, is_array, places.last().map_or(0, |it| it.end));
            if let Some(other) =
                places.iter().position(|it| it.start < place.end && place.start < it.end)
            {
                let message = format!("`{}` overlaps `{}`", member.name, members[other].name);
                return self.fail(span, message, "give one of them another offset");
            }
            places.push(place);
        }
        Ok(())
    }

    fn header(&mut self, block: &InterfaceBlock) -> Checked<BlockHeader> {
        use Qualifier::{In, Layout, Out, Patch, Uniform};
        let (name, span) = (self.spelling(block.name.name), block.name.span);
        let qualified = self.qualifiers(&block.qualifiers, "a block", |it| {
            matches!(it, In | Out | Uniform | Patch | Layout)
        })?;
        let storage = match (qualified.storage, self.language.stage) {
            _ if !self.at_global_scope() => {
                return self.fail(span, "a block cannot be declared in a function", "move it out");
            }
            (Some(Uniform), _) => Storage::Uniform,
            (Some(In), stage) if stage != Stage::Vertex => Storage::Input,
            (Some(Out), stage) if stage != Stage::Fragment => Storage::Output,
            _ => {
                return self.fail(
                    span,
                    "a block holds uniforms, or passes between two stages",
                    "declare plain variables",
                );
            }
        };
        if storage == Storage::Uniform {
            self.require(Since::UNIFORM_BLOCKS, span, "uniform blocks")?;
            self.restrict_layout(
                &qualified.layout,
                &[Subject::Packing, Subject::MatrixOrder, Subject::Binding],
                "a block",
            )?;
        } else {
            self.require(since(150, 320), span, "input or output blocks")?;
            self.restrict_layout(&qualified.layout, &[Subject::Location], "a block")?;
        }
        let mut dimension = None;
        if let Some(instance) = &block.instance {
            let span = instance.name.span;
            self.require(since(150, 300), span, "instance names for blocks")?;
            let ty = self.with_dimensions(Type::FLOAT, &instance.dimensions, span)?;
            if instance.dimensions.len() > 1 {
                return self.fail(
                    span,
                    "arrays of arrays of blocks are not supported",
                    "use one dimension",
                );
            }
            if !self.is_per_vertex(storage) || qualified.decorations.patch {
                self.check_complete(&ty, span, "an array of blocks")?;
            }
            dimension = ty.dimensions().next();
        }
        if self.is_per_vertex(storage) && !qualified.decorations.patch && dimension.is_none() {
            let message = "this block must be an array, with an element for each vertex";
            return self.fail(span, message, "give it an instance name and `[]`");
        }
        let built_in = name == PER_VERTEX_NAME
            && storage != Storage::Uniform
            && self.language.stage != Stage::Fragment;
        if built_in {
            self.check_per_vertex_header(block, storage)?;
        } else if self
            .module
            .blocks
            .values()
            .any(|other| &*other.name == name && other.storage == storage)
        {
            return Err(self.already_declared(block.name));
        } else {
            self.declare(block.name, Binding::BlockName)?;
        }
        Ok(BlockHeader {
            id: self.module.blocks.next_key(),
            qualified,
            storage,
            dimension,
            built_in,
        })
    }

    fn check_per_vertex_header(&mut self, block: &InterfaceBlock, storage: Storage) -> Checked<()> {
        let (expected, span) = (self.per_vertex_instance(storage), block.name.span);
        if block.instance.as_ref().map(|instance| self.spelling(instance.name.name)) != expected {
            let help = expected
                .map_or("give it no instance name".into(), |name| format!("call it `{name}[]`"));
            return self.fail(span, "`gl_PerVertex` has the wrong instance name", help);
        }
        let mut built_ins = self.built_ins.iter().map(|&id| &self.module.variables[id]);
        if self.per_vertex_block(storage).is_some()
            || built_ins.any(|it| it.storage == storage && PER_VERTEX.contains(&&*it.name))
        {
            let message =
                "`gl_PerVertex` or one of its members has already been used or redeclared";
            return self.fail(span, message, "redeclare it once, before any use");
        }
        Ok(())
    }

    fn block_members(
        &mut self,
        declaration: &Declaration,
        header: &BlockHeader,
        members: &mut Vec<(Identifier, Variable)>,
    ) -> Checked<()> {
        let (written, outer) = (&declaration.ty, &header.qualified);
        if matches!(written.name, TypeName::Struct(_)) {
            return self.fail(
                written.span,
                "a struct cannot be defined inside a block",
                "define it before the block",
            );
        }
        let allowed = |it| {
            use Qualifier::*;
            Some(it) == outer.storage
                || !matches!(it, Const | Attribute | Varying | Uniform | In | Out | InOut)
        };
        let mut qualified =
            self.qualifiers(&written.qualifiers, "a member of this block", allowed)?;
        let base = self.full_type(written)?;
        let decorations = &mut qualified.decorations;
        decorations.precision = self.precision(decorations.precision, &base, written.span)?;
        decorations.patch |= outer.decorations.patch;
        decorations.std430 = self.packing(header) == Packing::Std430;
        decorations.row_major = header.storage == Storage::Uniform
            && outer.layout.row_major.unwrap_or(self.uniform_defaults.row_major);
        for declarator in &declaration.declarators {
            let name = declarator.name;
            let ty = self.with_dimensions(base.clone(), &declarator.dimensions, name.span)?;
            let sized_part = if self.language.es() { &ty } else { ty.without_outer_array() };
            self.check_complete(sized_part, name.span, "a block member")?;
            let mut variable =
                Variable::new(self.spelling(name.name), ty, name.span, header.storage);
            if header.built_in {
                self.place_per_vertex_member(&mut variable)?;
            } else {
                self.check_spelling(name)?;
            }
            if let Some(length) = header.dimension {
                variable.ty = Type::array(variable.ty, length);
                self.check_size(&variable.ty, name.span)?;
            }
            (variable.block, variable.decorations) = (Some(header.id), qualified.decorations);
            self.check_storage(&mut variable, &qualified.layout)?;
            if self.language.is_vulkan() {
                variable.decorations.binding = outer.layout.binding;
            }
            let after_previous = |(_, previous): &(_, Variable)| {
                Some(
                    previous
                        .decorations
                        .location?
                        .saturating_add(previous.type_per_vertex().summary().vectors),
                )
            };
            let inherited = members.last().map_or(outer.layout.location, after_previous);
            variable.decorations.location = variable.decorations.location.or(inherited);
            self.check_count(members.len(), name.span, "members")?;
            members.push((name, variable));
        }
        Ok(())
    }

    fn place_per_vertex_member(&mut self, variable: &mut Variable) -> Checked<()> {
        let original =
            variables::per_vertex(&variable.name, &self.language, variable.storage, variable.span);
        let matches = |original: &Variable| {
            original.ty.innermost() == variable.ty.innermost()
                && original.ty.is_array() == variable.ty.is_array()
        };
        let Some(original) = original.filter(matches) else {
            let message =
                format!("`gl_PerVertex` has no member `{} {}`", variable.ty, variable.name);
            return self.fail(
                variable.span,
                message,
                "list only built-in members, with their usual types",
            );
        };
        variable.placement = original.placement;
        let length = variable.ty.dimensions().next().flatten();
        self.check_built_in_length(&variable.name, length.unwrap_or(0), variable.span)
    }
}

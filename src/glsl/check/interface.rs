//! The rules for inputs, outputs and uniforms: their types, qualifiers and per-vertex sizes.

use base::machine::{Interpolation, Primitive, SystemValue};
use base::source::{Span, Stage};

use super::Checker;
use super::layout::{Layout, Subject};
use crate::builtins::variables::MAX_PATCH_VERTICES;
use crate::ir::{Storage, Variable, VariableId};
use crate::language::{NEVER, Since, since};
use crate::report::Checked;
use crate::types::Type;

impl Checker<'_, '_> {
    /// Whether variables with this storage pass between two stages.
    fn is_varying(&self, storage: Storage) -> bool {
        match storage {
            Storage::Input => self.language.stage != Stage::Vertex,
            Storage::Output => self.language.stage != Stage::Fragment,
            _ => false,
        }
    }

    /// Whether such a variable, unless it is `patch`, has an element for each vertex.
    pub(super) fn is_per_vertex(&self, storage: Storage) -> bool {
        crate::builtins::variables::per_vertex_instance(self.language.stage, storage).is_some()
    }

    /// Checks a new variable's type and qualifiers against its storage, and completes them.
    pub(super) fn check_storage(
        &mut self,
        variable: &mut Variable,
        layout: &Layout,
    ) -> Checked<()> {
        let (span, storage, decorations) = (variable.span, variable.storage, variable.decorations);
        if variable.ty.has_sampler() && (storage != Storage::Uniform || variable.block.is_some()) {
            return self.fail(
                span,
                "a sampler must be a uniform outside any block, or a parameter",
                "declare it `uniform`",
            );
        }
        if (decorations.interpolation.is_some() || decorations.centroid)
            && !self.is_varying(storage)
        {
            let message = "only variables that pass between stages are interpolated";
            return self.fail(span, message, "remove the interpolation qualifier");
        }
        let has_patches = matches!(
            (self.language.stage, storage),
            (Stage::TessControl, Storage::Output) | (Stage::TessEval, Storage::Input)
        );
        if decorations.patch && !has_patches {
            let message = "`patch` is for control shaders' outputs and evaluation shaders' inputs";
            return self.fail(span, message, "remove it");
        }
        if decorations.invariant {
            self.check_invariant(storage, span)?;
        }
        self.apply_layout(variable, layout)?;
        if !matches!(storage, Storage::Input | Storage::Output) {
            return Ok(());
        }
        variable.decorations.invariant |= self.language.all_invariant && storage == Storage::Output;
        variable.per_vertex = self.is_per_vertex(storage) && !decorations.patch;
        if variable.per_vertex && !variable.ty.is_array() {
            let message = format!(
                "this must be an array in a {} shader, with an element for each vertex",
                self.language.stage.name()
            );
            return self.fail(
                span,
                message,
                "add `[]` after its name, or after its block's instance name",
            );
        }
        self.check_interface_type(variable)
    }

    fn apply_layout(&mut self, variable: &mut Variable, layout: &Layout) -> Checked<()> {
        let allowed: &[Subject] = match variable.storage {
            Storage::Uniform if variable.block.is_some() => {
                &[Subject::MatrixOrder, Subject::Offset]
            }
            Storage::Global if variable.is_const => &[Subject::Specialisation],
            Storage::Uniform if variable.ty.has_sampler() => &[Subject::Location, Subject::Binding],
            Storage::Uniform | Storage::Input | Storage::Output => &[Subject::Location],
            _ => &[],
        };
        self.restrict_layout(layout, allowed, "this variable")?;
        if layout.location.is_some() && variable.storage == Storage::Uniform {
            self.require(since(430, 310), variable.span, "locations for uniforms")?;
        } else if layout.location.is_some() && self.is_varying(variable.storage) {
            self.require(
                since(410, 310),
                variable.span,
                "locations for variables that pass between stages",
            )?;
        }
        variable.decorations.location = layout.location;
        if layout.is_second_source {
            let is_result =
                (self.language.stage, variable.storage) == (Stage::Fragment, Storage::Output);
            if !is_result || layout.location != Some(0) || variable.ty.summary().vectors > 1 {
                let message =
                    "only a fragment shader's one output at location 0 can have `index = 1`";
                return self.fail(
                    variable.span,
                    message,
                    "write `layout(location = 0, index = 1) out`",
                );
            }
            // Hardware takes the second source of blending from the second colour output.
            variable.decorations.location = Some(1);
            variable.decorations.is_second_source = true;
        }
        variable.decorations.binding = layout.binding;
        variable.decorations.offset = layout.offset;
        variable.decorations.row_major = layout.row_major.unwrap_or(variable.decorations.row_major);
        Ok(())
    }

    pub(super) fn check_invariant(&mut self, storage: Storage, span: Span) -> Checked<()> {
        let allowed = match storage {
            Storage::Output => self.is_varying(storage) || self.language.has(since(130, 100)),
            Storage::Input => self.is_varying(storage) && !self.language.has(since(NEVER, 300)),
            Storage::System(SystemValue::FragCoord | SystemValue::PointCoord) => {
                !self.language.has(since(NEVER, 300))
            }
            _ => false,
        };
        if allowed && self.at_global_scope() {
            return Ok(());
        }
        self.fail(
            span,
            "this cannot be declared `invariant` here",
            "use it on outputs, outside functions",
        )
    }

    fn check_interface_type(&mut self, variable: &Variable) -> Checked<()> {
        let (ty, span) = (variable.type_per_vertex(), variable.span);
        let (summary, is_struct) = (ty.summary(), matches!(ty.innermost(), Type::Struct(_)));
        if summary.has_bool {
            return self.fail(
                span,
                "inputs and outputs cannot hold booleans",
                "pass a number instead",
            );
        }
        if summary.has_integer {
            self.require(Since::MODERN, span, "integer inputs or outputs")?;
        }
        let is_input = variable.storage == Storage::Input;
        if !self.is_varying(variable.storage) {
            if is_struct
                || (!is_input && ty.innermost().shape().is_some_and(|shape| shape.is_matrix()))
            {
                let what =
                    if is_input { "a vertex shader's input" } else { "a fragment shader's output" };
                return self.fail(
                    span,
                    format!("{what} cannot be `{ty}`"),
                    "declare separate vectors",
                );
            }
            if is_input && ty.is_array() {
                self.require(since(150, NEVER), span, "arrays as vertex inputs")?;
            }
            return Ok(());
        }
        if is_struct {
            self.require(since(150, 300), span, "structs as inputs or outputs")?;
            if self.language.es() && summary.depth > 1 && variable.block.is_none() {
                let message = "in GLSL ES, structs and arrays cannot nest in an input or output";
                return self.fail(span, message, "declare separate variables");
            }
        }
        let interpolated = self.language.stage == Stage::Fragment
            || (self.language.es() && self.language.version.number == 300);
        if summary.has_integer
            && interpolated
            && variable.decorations.interpolation != Some(Interpolation::Flat)
        {
            return self.fail(span, "integers cannot be interpolated", "declare it `flat`");
        }
        Ok(())
    }

    /// Sizes a per-vertex array once a layout has given the number of vertices, or checks the size
    /// that it has.
    pub(super) fn size_per_vertex(&mut self, id: VariableId, span: Span) -> Checked<()> {
        let variable = &self.module.variables[id];
        if !variable.per_vertex {
            return Ok(());
        }
        let declared_length = |variable: &Variable| variable.ty.dimensions().next().flatten();
        let from_layout = match (self.language.stage, variable.storage) {
            (Stage::Geometry, _) => self.module.layout.input_primitive.map(Primitive::vertices),
            (_, Storage::Output) => self.module.layout.patch_vertices,
            _ => Some(MAX_PATCH_VERTICES),
        };
        let peers = || {
            self.module
                .variables
                .values()
                .filter(|other| other.per_vertex && other.storage == variable.storage)
        };
        let expected = from_layout
            .or_else(|| declared_length(variable).and_then(|_| peers().find_map(declared_length)));
        match expected.map(|vertices| self.module.variables[id].set_vertices(vertices)) {
            Some(Err(mismatch)) => self.fail(
                span,
                mismatch.to_string(),
                "declare it with `[]`, and keep its indices below that number",
            ),
            _ => Ok(()),
        }
    }
}

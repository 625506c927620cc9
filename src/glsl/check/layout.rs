//! `layout(...)` qualifiers, and the declarations that consist of nothing else.

use base::machine::{Domain, Primitive, Spacing};
use base::source::{Span, Stage};
use smallvec::SmallVec;

use super::Checker;
use crate::ast::{LayoutItem, NodeKind, Qualifier, Qualifiers};
use crate::builtins::variables::{
    MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_OUTPUT_VERTICES, MAX_PATCH_VERTICES,
};
use crate::ir::{Packing, StageLayout};
use crate::language::{Extension, NEVER, Since, since};
use crate::report::Checked;

pub const FRAG_COORD_LAYOUT: Since = since(150, NEVER).or(Extension::FragmentCoordConventions);

/// What a layout qualifier is about, which decides where it may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Location,
    /// A sampler's texture unit. A block's binding point is accepted, but only the API uses it.
    Binding,
    Packing,
    MatrixOrder,
    FragCoord,
    Stage,
    /// A member's place in its block.
    Offset,
    /// The number by which Vulkan's API sets a constant. The constant has the value in the text.
    Specialisation,
}

#[derive(Default)]
pub struct Layout {
    subjects: SmallVec<[(Subject, Span); 2]>,
    pub location: Option<u32>,
    pub binding: Option<u32>,
    pub offset: Option<u32>,
    /// It has `index = 1`.
    pub is_second_source: bool,
    pub packing: Option<Packing>,
    pub row_major: Option<bool>,
    pub stage: StageLayout,
}

/// What is known about one item of a `layout(...)` once it has been stored.
struct AppliedItem {
    subject: Subject,
    /// The versions that have the item.
    since: Since,
    /// The list had not given this setting before.
    new: bool,
}

/// Stores a setting, and returns whether it had not been given before.
fn set<T>(slot: &mut Option<T>, value: T) -> bool {
    slot.replace(value).is_none()
}

impl Checker<'_, '_> {
    pub(super) fn layout(
        &mut self,
        items: &[LayoutItem],
        storage: Option<Qualifier>,
    ) -> Checked<Layout> {
        let mut layout = Layout::default();
        for item in items {
            let written = self.spelling(item.name.name);
            let name =
                if self.language.es() { written.to_owned() } else { written.to_ascii_lowercase() };
            let value = self.layout_value(item)?;
            let known = general_item(&mut layout, &name, value).or_else(|| {
                let new =
                    stage_item(&mut layout.stage, &name, value, self.language.stage, storage?)?;
                Some(AppliedItem { subject: Subject::Stage, since: Since::ALWAYS, new })
            });
            let Some(AppliedItem { subject, since, new }) = known else {
                if let Some(feature) = unsupported_item(&name) {
                    return Err(self.unsupported(item.name, feature));
                }
                let stage = self.language.stage.name();
                let message = format!(
                    "this layout qualifier `{written}` is not supported here in a {stage} shader"
                );
                return self.fail(
                    item.name.span,
                    message,
                    "check its spelling and value, and `in` against `out`",
                );
            };
            self.require(since, item.name.span, &format!("layout qualifier `{written}`"))?;
            if !new && !self.language.has(self::since(420, 310)) {
                return self.fail(
                    item.name.span,
                    "this setting is given twice",
                    "keep one of them",
                );
            }
            layout.subjects.push((subject, item.name.span));
        }
        Ok(layout)
    }

    fn layout_value(&mut self, item: &LayoutItem) -> Checked<Option<u32>> {
        let Some(node) = item.value else { return Ok(None) };
        let span = self.ast.nodes[node].span;
        let Ok(value) = u32::try_from(self.constant_integer(node, "a layout value")?) else {
            return self.fail(span, "a layout value cannot be negative", "use 0 or more");
        };
        if !matches!(self.ast.nodes[node].kind, NodeKind::Literal(..)) {
            self.require(since(440, NEVER), span, "expressions in layout qualifiers")?;
        }
        Ok(Some(value))
    }

    /// Refuses the layout qualifiers whose subject is not `allowed`. `place` completes the message
    /// "not allowed on ...".
    pub(super) fn restrict_layout(
        &mut self,
        layout: &Layout,
        allowed: &[Subject],
        place: &str,
    ) -> Checked<()> {
        match layout.subjects.iter().find(|(subject, _)| !allowed.contains(subject)) {
            Some(&(_, span)) => self.fail(
                span,
                format!("this layout qualifier is not allowed on {place}"),
                "remove it",
            ),
            None => Ok(()),
        }
    }

    pub(super) fn default_layout(&mut self, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        use Qualifier::{In, Out, Uniform};
        let place = "a declaration without a type";
        let qualified = self.qualifiers(qualifiers, place, |it| {
            matches!(it, Qualifier::Layout | In | Out | Uniform)
        })?;
        let layout = &qualified.layout;
        if !self.at_global_scope() || qualified.storage.is_none() || layout.subjects.is_empty() {
            let help = "outside functions, write `layout(...)` and then `in`, `out` or `uniform`";
            return self.fail(span, "this declares nothing", help);
        }
        if qualified.storage == Some(Uniform) {
            self.restrict_layout(layout, &[Subject::Packing, Subject::MatrixOrder], place)?;
            let defaults = &mut self.uniform_defaults;
            defaults.packing = layout.packing.unwrap_or(defaults.packing);
            defaults.row_major = layout.row_major.unwrap_or(defaults.row_major);
            return Ok(());
        }
        self.restrict_layout(layout, &[Subject::Stage], place)?;
        let counts = [
            ("max_vertices", layout.stage.max_vertices, 0..=MAX_GEOMETRY_OUTPUT_VERTICES),
            ("invocations", layout.stage.invocations, 1..=MAX_GEOMETRY_INVOCATIONS),
            ("vertices", layout.stage.patch_vertices, 1..=MAX_PATCH_VERTICES),
        ];
        for (name, count, range) in counts {
            if count.is_some_and(|count| !range.contains(&count)) {
                let help = format!("use a number from {} to {}", range.start(), range.end());
                return self.fail(span, format!("`{name}` is out of range"), help);
            }
        }
        if layout.stage.invocations.is_some() {
            self.require(Since::LATE_GPU_SHADER_5, span, "geometry shader invocations")?;
        }
        let vertex_counts = |layout: &StageLayout| (layout.input_primitive, layout.patch_vertices);
        let before = vertex_counts(&self.module.layout);
        if let Err(setting) = self.module.layout.merge(&layout.stage) {
            return self.fail(
                span,
                format!("the {setting} differs from an earlier declaration"),
                "make them agree",
            );
        }
        if before == vertex_counts(&self.module.layout) {
            return Ok(());
        }
        self.module.variables.keys().try_for_each(|variable| self.size_per_vertex(variable, span))
    }
}

/// The feature that a layout item belongs to, if it is not implemented.
fn unsupported_item(name: &str) -> Option<&'static str> {
    Some(match name {
        "scalar" => "the scalar block layout",
        "component" | "align" => "the enhanced layouts of GLSL 4.40",
        "stream" => "vertex streams",
        "descriptor_heap" => "descriptor heaps",
        _ if name.starts_with("xfb_") => "transform feedback layouts",
        _ if name.starts_with("local_size") => "compute shaders",
        _ if name.starts_with("buffer_reference") => "buffer references",
        _ if name.starts_with("depth_") => "conservative depth",
        _ => return None,
    })
}

/// Applies a layout item that belongs to no particular stage. Returns `None` if it is not one.
fn general_item(layout: &mut Layout, name: &str, value: Option<u32>) -> Option<AppliedItem> {
    let locations = since(330, 300).or(Extension::ExplicitAttribLocation);
    let (subject, since, new) = match (name, value) {
        ("location", Some(value)) => {
            (Subject::Location, locations, set(&mut layout.location, value))
        }
        ("index", Some(0)) => (Subject::Location, locations, true),
        ("index", Some(1)) => {
            layout.is_second_source = true;
            (Subject::Location, since(330, NEVER).or(Extension::DualSource), true)
        }
        ("binding", Some(value)) => {
            (Subject::Binding, since(420, 310), set(&mut layout.binding, value))
        }
        ("set" | "input_attachment_index", Some(_)) => (Subject::Binding, Since::VULKAN, true),
        ("constant_id", Some(_)) => (Subject::Specialisation, Since::VULKAN, true),
        ("push_constant" | "std430", None) => {
            // A push constant block is std430, unless it says otherwise.
            layout.packing = layout.packing.filter(|_| name != "std430").or(Some(Packing::Std430));
            (Subject::Packing, Since::VULKAN, true)
        }
        ("offset", Some(value)) => (
            Subject::Offset,
            since(440, NEVER).or(Extension::Vulkan),
            set(&mut layout.offset, value),
        ),
        ("shared" | "packed" | "std140", None) => {
            layout.packing = Some(match name {
                "shared" => Packing::Shared,
                "packed" => Packing::Packed,
                _ => Packing::Std140,
            });
            (Subject::Packing, Since::UNIFORM_BLOCKS, true)
        }
        ("row_major" | "column_major", None) => {
            layout.row_major = Some(name == "row_major");
            (Subject::MatrixOrder, Since::UNIFORM_BLOCKS, true)
        }
        ("origin_upper_left" | "pixel_center_integer", None) => {
            let conventions = layout.stage.frag_coord.get_or_insert_default();
            let flag = match name {
                "origin_upper_left" => &mut conventions.origin_upper_left,
                _ => &mut conventions.pixel_center_integer,
            };
            (Subject::FragCoord, FRAG_COORD_LAYOUT, !std::mem::replace(flag, true))
        }
        _ => return None,
    };
    Some(AppliedItem { subject, since, new })
}

/// Applies a layout item of this stage's inputs or outputs, and returns whether it had not been
/// given before. Returns `None` if the stage has no such item.
fn stage_item(
    layout: &mut StageLayout,
    name: &str,
    value: Option<u32>,
    stage: Stage,
    storage: Qualifier,
) -> Option<bool> {
    use Qualifier::{In, Out};
    use Stage::{Geometry, TessControl, TessEval};
    Some(match (stage, storage, name, value) {
        (Geometry, In, "points", None) => set(&mut layout.input_primitive, Primitive::Points),
        (Geometry, In, "lines", None) => set(&mut layout.input_primitive, Primitive::Lines),
        (Geometry, In, "lines_adjacency", None) => {
            set(&mut layout.input_primitive, Primitive::LinesAdjacency)
        }
        (Geometry, In, "triangles", None) => set(&mut layout.input_primitive, Primitive::Triangles),
        (Geometry, In, "triangles_adjacency", None) => {
            set(&mut layout.input_primitive, Primitive::TrianglesAdjacency)
        }
        (Geometry, In, "invocations", Some(count)) => set(&mut layout.invocations, count),
        (Geometry, Out, "points", None) => set(&mut layout.output_primitive, Primitive::Points),
        (Geometry, Out, "line_strip", None) => {
            set(&mut layout.output_primitive, Primitive::LineStrip)
        }
        (Geometry, Out, "triangle_strip", None) => {
            set(&mut layout.output_primitive, Primitive::TriangleStrip)
        }
        (Geometry, Out, "max_vertices", Some(count)) => set(&mut layout.max_vertices, count),
        (TessControl, Out, "vertices", Some(count)) => set(&mut layout.patch_vertices, count),
        (TessEval, In, "triangles", None) => set(&mut layout.domain, Domain::Triangles),
        (TessEval, In, "quads", None) => set(&mut layout.domain, Domain::Quads),
        (TessEval, In, "isolines", None) => set(&mut layout.domain, Domain::Isolines),
        (TessEval, In, "equal_spacing", None) => set(&mut layout.spacing, Spacing::Equal),
        (TessEval, In, "fractional_even_spacing", None) => {
            set(&mut layout.spacing, Spacing::FractionalEven)
        }
        (TessEval, In, "fractional_odd_spacing", None) => {
            set(&mut layout.spacing, Spacing::FractionalOdd)
        }
        (TessEval, In, "cw" | "ccw", None) => set(&mut layout.clockwise, name == "cw"),
        (TessEval, In, "point_mode", None) => set(&mut layout.point_mode, true),
        // It concerns the depth test, which is the pipeline's state and not the shader's code.
        (Stage::Fragment, In, "early_fragment_tests", None) => true,
        _ => return None,
    })
}

//! Where a value lives: finding a variable or a part of one, and loading and storing it.

use base::machine::{Scalar, SystemValue};
use base::source::Stage;
use nir::{AluOp, Builder, Op, Src, Swizzle, Var};
use smallvec::smallvec;

use super::{Translated, Translator};
use crate::ast::BinaryOp;
use crate::block_layout::BlockLayout;
use crate::builtins::{self, Vectors};
use crate::ir::{ConstantId, ExprId, ExprKind, Storage, VariableId};
use crate::types::Type;

pub enum Place {
    Deref(Src),
    /// Some lanes of a vector.
    Lanes(Src, Swizzle),
    /// The lane that a run-time index chooses among some lanes of a vector.
    ChosenLane(Src, Swizzle, Src),
    Buffer(BufferPlace),
    /// A value that is stored nowhere.
    Value(Vectors),
}

/// A part of a uniform block.
#[derive(Clone, Copy)]
pub struct BufferPlace {
    buffer: Src,
    /// The next index chooses among an array of blocks.
    is_block_array: bool,
    /// The constant offset in the buffer, in scalars.
    offset: u32,
    /// A number of slots to add to the offset at run time.
    slots: Option<Src>,
    /// The first and the last slot of the outermost array that has a run-time index.
    bounds: Option<[u16; 2]>,
    layout: BlockLayout,
    /// The distance in scalars from one lane of a vector to the next.
    lane_step: u32,
}

impl BufferPlace {
    fn plus(self, scalars: u32) -> Self {
        Self { offset: self.offset + scalars, ..self }
    }

    /// The place of the first element of an array or matrix, and the distance in scalars to the
    /// next.
    fn elements(self, ty: &Type, element: &Type) -> (Self, u32) {
        match ty.shape() {
            Some(shape) => {
                let (column_step, lane_step) = self.layout.steps(shape);
                (Self { lane_step, ..self }, column_step)
            }
            None => (self, self.layout.stride(element)),
        }
    }

    fn load(self, b: &mut Builder, ty: &Type, vectors: &mut Vectors) {
        if let Some(shape) = ty.shape().filter(|shape| !shape.is_matrix()) {
            let (pieces, width) =
                if self.lane_step == 1 { (1, shape.rows) } else { (shape.rows, 1) };
            let piece = |index: u8| {
                self.plus(u32::from(index) * self.lane_step).load_lanes(b, shape.scalar, width)
            };
            let pieces: Vectors = (0..pieces).map(piece).collect();
            vectors.push(if pieces.len() == 1 { pieces[0] } else { b.vector(&pieces) });
        } else if let Some((element, length)) = ty.elements() {
            let (first, step) = self.elements(ty, &element);
            (0..length.unwrap_or(0))
                .for_each(|index| first.plus(index * step).load(b, &element, vectors));
        } else {
            for (member, offset) in ty.members().iter().zip(self.layout.member_offsets(ty)) {
                self.plus(offset).load(b, &member.ty, vectors);
            }
        }
    }

    fn load_lanes(self, b: &mut Builder, scalar: Scalar, width: u8) -> Src {
        let fixed = b.int((self.offset / 4) as i32);
        let slot = self.slots.map_or(fixed, |slots| b.alu(AluOp::Iadd, &[slots, fixed]));
        b.emit(
            Op::LoadUbo { component: (self.offset % 4) as u8, stored: scalar, bounds: self.bounds },
            &[self.buffer, slot],
            scalar,
            width,
        )
    }
}

/// Visits the deref of each scalar, vector and matrix column below `deref`.
fn for_each_leaf(b: &mut Builder, deref: Src, visit: &mut impl FnMut(&mut Builder, Src)) {
    let Some(ty) = b.shader.pointee(deref.value) else { return };
    if b.shader.types.shape(ty).is_some() {
        return visit(b, deref);
    }
    for index in 0..b.shader.types.elements(ty).map_or(0, |(_, length)| length) {
        let index = b.int(index as i32);
        let element = b.deref_array(deref, index);
        for_each_leaf(b, element, visit);
    }
    for member in 0..b.shader.types.members(ty).len() {
        let member = b.deref_struct(deref, member as u32);
        for_each_leaf(b, member, visit);
    }
}

impl Translator<'_> {
    pub(super) fn place(&mut self, expr: ExprId) -> Translated<Place> {
        let expressions = &self.module.expressions;
        let span = expressions[expr].span;
        Ok(match expressions[expr].kind {
            ExprKind::Variable(variable) => {
                self.at(span);
                self.variable_place(variable)
            }
            ExprKind::Index([base, index]) => self.element(base, index, expr)?,
            ExprKind::Member(base, member) => {
                let (place, ty) = (self.place(base)?, &expressions[base].ty);
                self.at(span);
                match place {
                    Place::Deref(deref) => Place::Deref(self.b.deref_struct(deref, member)),
                    Place::Buffer(place) => Place::Buffer(
                        place.plus(
                            place
                                .layout
                                .member_offsets(ty)
                                .nth(member as usize)
                                .expect("the checker found this member"),
                        ),
                    ),
                    other => self.part(
                        &other,
                        ty,
                        ty.before_member(member, |size| size.vectors),
                        &expressions[expr].ty,
                    ),
                }
            }
            ExprKind::Swizzle(base, swizzle) => {
                let place = self.place(base)?;
                self.lanes(place, &expressions[base].ty, swizzle)
            }
            // A sampler is no value, so a sequence that ends in one keeps its place.
            ExprKind::Binary(BinaryOp::Comma, [effects, last])
                if expressions[expr].ty.has_sampler() =>
            {
                self.effects(effects)?;
                self.place(last)?
            }
            _ => Place::Value(self.value(expr)?),
        })
    }

    /// Evaluates an expression only for what it changes.
    pub(super) fn effects(&mut self, expr: ExprId) -> Translated<()> {
        let (first, links) = self.module.chain(expr);
        // The commas at the end of a chain may be thousands, so they are walked in a loop.
        let commas = links.iter().rev().take_while(|link| link.1 == BinaryOp::Comma).count();
        let (operators, commas) = links.split_at(links.len() - commas);
        self.place(operators.last().map_or(first, |link| link.0))?;
        commas.iter().try_for_each(|link| self.effects(link.2))
    }

    fn variable_place(&mut self, id: VariableId) -> Place {
        let variable = &self.module.variables[id];
        match (variable.storage, variable.block, self.by_reference[id]) {
            (_, _, Some(deref)) => Place::Deref(deref),
            (Storage::System(value), ..) => Place::Value(smallvec![self.system_value(value)]),
            (Storage::Uniform, Some(block), _) => Place::Buffer(BufferPlace {
                buffer: self.b.int(variable.placement.buffer as i32),
                is_block_array: self.module.blocks[block].is_array,
                offset: variable.placement.position,
                slots: None,
                bounds: None,
                layout: BlockLayout::of(variable),
                lane_step: 1,
            }),
            _ => {
                let variable = self.variable(id);
                Place::Deref(self.b.deref_var(variable))
            }
        }
    }

    fn system_value(&mut self, value: SystemValue) -> Src {
        let named = &mut self.b.shader.interface.system_values;
        if !named.contains(&value) {
            named.push(value);
        }
        let (scalar, width) = value.shape();
        let loaded = self.b.emit(Op::LoadSystemValue(value), &[], scalar, width);
        if value == SystemValue::FragCoord { self.frag_coord(loaded) } else { loaded }
    }

    /// Extracts from a value the part of type `part` that starts at its vector number `first`.
    fn part(&mut self, whole: &Place, ty: &Type, first: u32, part: &Type) -> Place {
        let vectors = self.load(whole, ty);
        Place::Value(vectors[first as usize..][..part.summary().vectors as usize].into())
    }

    fn lanes(&mut self, place: Place, ty: &Type, swizzle: Swizzle) -> Place {
        match place {
            Place::Deref(deref) => Place::Lanes(deref, swizzle),
            Place::Lanes(deref, outer) => {
                Place::Lanes(deref, Swizzle::new(swizzle.lanes().map(|lane| outer.lane(lane))))
            }
            Place::ChosenLane(..) if swizzle.width() == 1 => place,
            other => Place::Value(smallvec![self.load(&other, ty)[0].through(swizzle)]),
        }
    }

    fn element(&mut self, base: ExprId, index: ExprId, expr: ExprId) -> Translated<Place> {
        let expressions = &self.module.expressions;
        let (ty, element) = (&expressions[base].ty, &expressions[expr].ty);
        let fixed = self.module.constant(index).map(|scalars| scalars[0]);
        let lanes = ty
            .shape()
            .filter(|shape| !shape.is_matrix())
            .map(|shape| Swizzle::identity(shape.rows));
        let place = match (lanes, &expressions[base].kind) {
            (None, &ExprKind::Constant(constant)) => self.table(base, constant),
            _ => self.place(base)?,
        };
        if let (Some(_), Some(lane)) = (lanes, fixed) {
            return Ok(self.lanes(place, ty, Swizzle::new([lane as u8])));
        }
        let index = self.value(index)?[0];
        self.at(expressions[expr].span);
        Ok(match (place, lanes, fixed) {
            (Place::Deref(deref), Some(lanes), _) | (Place::Lanes(deref, lanes), ..) => {
                Place::ChosenLane(deref, lanes, index)
            }
            (place, Some(_), _) => {
                let vector = self.load(&place, ty)[0];
                Place::Value(smallvec![self.b.extract(vector, index)])
            }
            (Place::Deref(deref), ..) => Place::Deref(self.b.deref_array(deref, index)),
            (Place::Buffer(place), ..) if place.is_block_array => {
                let buffer = self.b.alu(AluOp::Iadd, &[place.buffer, index]);
                Place::Buffer(BufferPlace { buffer, is_block_array: false, ..place })
            }
            (Place::Buffer(place), _, Some(fixed)) => {
                let (first, step) = place.elements(ty, element);
                Place::Buffer(first.plus(fixed * step))
            }
            (Place::Buffer(place), ..) if place.elements(ty, element).1.is_multiple_of(4) => {
                let (first, step) = place.elements(ty, element);
                let length = ty.elements().and_then(|it| it.1).unwrap_or(1);
                let [start, end] = [first.offset, first.offset + length * step - 4]
                    .map(|it| u16::try_from(it / 4).ok());
                let bounds = first.bounds.or(start.zip(end).map(Into::into));
                let step = self.b.int(step as i32 / 4);
                let slots = self.b.alu(AluOp::Imul, &[index, step]);
                let slots =
                    first.slots.map_or(slots, |earlier| self.b.alu(AluOp::Iadd, &[earlier, slots]));
                Place::Buffer(BufferPlace { slots: Some(slots), bounds, ..first })
            }
            (place, _, Some(fixed)) => {
                self.part(&place, ty, fixed * element.summary().vectors, element)
            }
            (place, ..) => {
                let (vectors, copy) = (self.load(&place, ty), self.temporary("indexed_value", ty));
                self.store_variable(copy, &vectors);
                let deref = self.b.deref_var(copy);
                Place::Deref(self.b.deref_array(deref, index))
            }
        })
    }

    /// The place of a variable that holds a constant array or matrix. It is filled in at the top of
    /// the entry point.
    fn table(&mut self, expr: ExprId, constant: ConstantId) -> Place {
        let expression = &self.module.expressions[expr];
        let key = (constant, self.nir_type(&expression.ty));
        self.at(expression.span);
        let table = self.tables.get(&key).copied().unwrap_or_else(|| {
            let table = self.temporary("constant_table", &expression.ty);
            std::mem::swap(&mut self.b.body, &mut self.table_stores);
            let vectors = builtins::constant(
                &mut self.b,
                &expression.ty,
                self.module.scalars(constant, &expression.ty),
            );
            self.store_variable(table, &vectors);
            std::mem::swap(&mut self.b.body, &mut self.table_stores);
            self.tables.insert(key, table);
            table
        });
        Place::Deref(self.b.deref_var(table))
    }

    pub(super) fn load(&mut self, place: &Place, ty: &Type) -> Vectors {
        let (b, mut vectors) = (&mut self.b, Vectors::new());
        match *place {
            Place::Deref(deref) => {
                for_each_leaf(b, deref, &mut |b, leaf| vectors.push(b.load(leaf)))
            }
            Place::Lanes(deref, lanes) => vectors.push(b.load(deref).through(lanes)),
            Place::ChosenLane(deref, lanes, index) => {
                let vector = b.load(deref).through(lanes);
                vectors.push(b.extract(vector, index));
            }
            Place::Buffer(place) => place.load(b, ty, &mut vectors),
            Place::Value(ref value) => vectors.clone_from(value),
        }
        vectors
    }

    pub(super) fn load_variable(&mut self, variable: Var) -> Vectors {
        let deref = self.b.deref_var(variable);
        self.load(&Place::Deref(deref), &Type::Void)
    }

    pub(super) fn store_variable(&mut self, variable: Var, vectors: &[Src]) {
        let deref = self.b.deref_var(variable);
        self.store(&Place::Deref(deref), vectors);
    }

    pub(super) fn store(&mut self, place: &Place, vectors: &[Src]) {
        match *place {
            Place::Deref(deref) => {
                let mut vectors = vectors.iter();
                for_each_leaf(&mut self.b, deref, &mut |b, leaf| {
                    if let Some(&vector) = vectors.next() {
                        b.store(leaf, vector);
                    }
                });
            }
            Place::Lanes(deref, lanes) => self.store_lanes(deref, lanes, vectors[0]),
            // Other invocations may be writing the other lanes, so those must not be written back.
            Place::ChosenLane(deref, lanes, index)
                if self.module.language.stage == Stage::TessControl =>
            {
                for (position, lane) in lanes.lanes().enumerate() {
                    let position = self.b.int(position as i32);
                    let chosen = self.b.alu(AluOp::Ieq, &[index, position]);
                    self.b.effect(Op::If, &[chosen]);
                    self.store_lanes(deref, Swizzle::new([lane]), vectors[0]);
                    self.end_if();
                }
            }
            Place::ChosenLane(deref, lanes, index) => {
                let before = self.b.load(deref).through(lanes);
                let after = self.b.insert(before, index, vectors[0]);
                self.store_lanes(deref, lanes, after);
            }
            // The checker allows no assignment to these.
            Place::Buffer(_) | Place::Value(_) => {}
        }
    }

    fn store_lanes(&mut self, deref: Src, lanes: Swizzle, value: Src) {
        let shape = self.b.shader.pointee(deref.value).and_then(|ty| self.b.shader.types.shape(ty));
        let source = |lane| lanes.lanes().position(|written| written == lane).unwrap_or(0) as u8;
        let spread = value.pick((0..shape.map_or(1, |(_, width)| width)).map(source));
        self.b.store_masked(deref, spread, lanes.lanes().fold(0, |mask, lane| mask | 1 << lane));
    }
}

//! One stage's Metal source, and the module that it was written from.

use backend::Code;
use base::machine::{Binding, Direction, Executor, Layout, NumberModel, Port};
use base::source::Diagnostic;
use base::trace::{Context, Snapshot};
use view::{Encoding, Grid, IntoTree, Listing, RegisterChart, Stats};

use crate::encode;
use crate::ir::io::Place;
use crate::ir::{Attributes, Module, Op};

pub struct MetalCode {
    module: Module,
    source: Listing,
    layout: Layout,
}

impl MetalCode {
    pub fn new(module: Module, context: &Context) -> Result<Self, Diagnostic> {
        let source = encode::write(&module, context)?;
        Ok(Self { layout: layout(&module), module, source })
    }
}

/// Builds the layout. Its state holds each resource's index, under a name such as `texture.albedo`.
fn layout(module: &Module) -> Layout {
    let bindings = |ports: &[Port], direction| {
        let binding = |&Port { location, component, scalar, .. }: &Port| {
            let attributes =
                Attributes::of(Place::Slot(location), module.interface.stage, direction)?;
            Some(Binding {
                location,
                component,
                slot: attributes.location?,
                lane: component,
                scalar,
            })
        };
        ports.iter().filter_map(binding).collect()
    };
    let resources = module.inputs().filter_map(|input| {
        let name = format!("{}.{}", input.ty.resource_kind(), input.name);
        Some((name, input.attributes.binding?.number))
    });
    Layout {
        inputs: bindings(&module.interface.inputs, Direction::Input),
        outputs: bindings(&module.interface.outputs, Direction::Output),
        state: resources.into_map(),
        ..Layout::default()
    }
}

impl Code for MetalCode {
    fn dwords(&self) -> &[u32] {
        &[]
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn stats(&self) -> Stats {
        let insts = self.module.all_blocks().into_iter().flat_map(|it| &self.module[it].insts);
        let loops = insts.filter(|inst| matches!(inst.op, Op::Loop { .. })).count();
        Stats { loops: Some(loops as u32), ..Stats::default() }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        self.module.executor(NumberModel::F32)
    }

    fn assembly(&self) -> Listing {
        self.source.clone()
    }

    fn schedule(&self) -> Grid {
        Grid::default()
    }

    fn registers(&self) -> RegisterChart {
        RegisterChart::default()
    }

    fn encoding(&self) -> Encoding {
        Encoding::default()
    }
}

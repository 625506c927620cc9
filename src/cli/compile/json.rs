//! `--emit json`: the words, and all that a driver needs in order to run them.

use std::collections::BTreeMap;

use base::machine::{Binding, Interface, Layout, Port, Uniform, UniformWord};
use base::source::Stage;
use driver::{Compilation, CompiledStage};
use serde_json::{Value, json};

/// A stage without code prints nothing.
pub fn print(compilation: &Compilation, stages: &[Stage]) -> String {
    let described = stages.iter().filter_map(|&stage| describe(compilation.stage(stage)?));
    match (&described.collect::<Vec<_>>()[..], stages) {
        ([], _) => String::new(),
        ([only], [_]) => format!("{only}\n"),
        (all, _) => format!("{}\n", json!({ "stages": all })),
    }
}

fn describe(compiled: &CompiledStage) -> Option<Value> {
    let code = compiled.code()?;
    let executor = code.executor();
    let interface = executor.interface();
    let table = &interface.uniforms;
    let samplers = table.samplers.iter().zip(0..).map(|(sampler, index)| {
        json!({ "name": sampler.name, "type": sampler.ty.name(), "index": index, "unit": sampler.unit })
    });
    let mut stage = json!({
        "stage": compiled.stage.short_name(),
        "dwords": code.dwords(),
        "layout": named_layout(code.layout(), interface),
        "uniforms": Vec::from_iter(table.uniforms.iter().map(declaration)),
        "samplers": Vec::from_iter(samplers),
        "stats": code.stats(),
    });
    if let Some(imported) = &compiled.imported {
        stage["imported"] = imported.author.label().into();
    }
    Some(stage)
}

/// Says where a uniform lies in the API's buffers, to which the layout's indices refer.
fn declaration(uniform: &Uniform) -> Value {
    json!({
        "name": uniform.name,
        "scalar": uniform.scalar,
        "rows": uniform.rows,
        "columns": uniform.columns,
        "elements": uniform.elements,
        "buffer": uniform.buffer,
        "offset": uniform.offset,
        "element_stride": uniform.element_stride,
        "column_stride": uniform.column_stride,
        "row_stride": uniform.row_stride,
        "initial": uniform.initial,
    })
}

/// The layout, with the GLSL name of each scalar that has one.
fn named_layout(layout: &Layout, interface: &Interface) -> Value {
    let uniforms = interface.uniforms.uniforms.iter();
    let names =
        uniforms.flat_map(|it| it.indices().map(|index| (it.buffer, index)).zip(it.scalar_names()));
    let names: BTreeMap<_, _> = names.collect();
    let mut named = json!(layout);
    for (place, word) in layout.uniforms.iter().enumerate() {
        let (kind, key) = match *word {
            UniformWord::Copy { buffer, index } => ("copy", (buffer, index)),
            UniformWord::Convert { buffer, index, .. } => ("convert", (buffer, index)),
            _ => continue,
        };
        named["uniforms"][place][kind]["name"] = json!(names.get(&key));
    }
    name_bindings(&mut named["inputs"], &layout.inputs, &interface.inputs);
    name_bindings(&mut named["outputs"], &layout.outputs, &interface.outputs);
    named
}

fn name_bindings(entries: &mut Value, bindings: &[Binding], ports: &[Port]) {
    for (place, binding) in bindings.iter().enumerate() {
        let is_bound =
            |port: &&Port| (port.location, port.component) == (binding.location, binding.component);
        if let Some(port) = ports.iter().find(is_bound) {
            entries[place]["name"] = json!(*port.name);
            entries[place]["name_lane"] = port.lane.into();
            entries[place]["interpolation"] = json!(port.interpolation);
        }
    }
}

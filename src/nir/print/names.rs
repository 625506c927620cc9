//! Names that are unique in the text. As in Mesa's dumps, a repeated one gets a suffix such as `#3`.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionId, Mode, Op, Shader, Type, TypeId, Types, Value, Var};

pub struct Names {
    pub variables: SecondaryMap<Var, String>,
    pub functions: SecondaryMap<FunctionId, String>,
    /// The variables that some instruction names, in order of first mention.
    pub mentioned: Vec<Var>,
    /// The struct types in use. Each comes after the structs that its members have.
    pub structs: Vec<TypeId>,
    struct_names: FxHashMap<TypeId, String>,
}

fn unique(taken: &mut FxHashSet<String>, name: &str, number: u32) -> String {
    let is_first = !name.is_empty() && taken.insert(name.to_owned());
    if is_first { name.to_owned() } else { format!("{name}#{number}") }
}

/// The variables that these instructions name, in order of first mention.
pub fn mentioned_in(shader: &Shader, values: impl Iterator<Item = Value>) -> Vec<Var> {
    let mut seen = EntitySet::new();
    let named = values.filter_map(|value| match shader[value].op {
        Op::DerefVar(var) => Some(var),
        _ => None,
    });
    named.filter(|&var| seen.insert(var)).collect()
}

impl Names {
    pub fn new(shader: &Shader) -> Self {
        let mut names = Names {
            variables: SecondaryMap::new(),
            functions: SecondaryMap::new(),
            mentioned: mentioned_in(shader, shader.all_values()),
            structs: Vec::new(),
            struct_names: FxHashMap::default(),
        };
        let table = &shader.interface.uniforms;
        let uniforms = table.uniforms.iter().map(|it| it.name.clone());
        let samplers = table.samplers.iter().map(|it| it.name.clone());
        let ports = shader.interface.inputs.iter().chain(&shader.interface.outputs);
        let mut taken =
            uniforms.chain(samplers).chain(ports.map(|it| it.name.to_string())).collect();
        for (var, variable) in &shader.variables {
            let name = unique(&mut taken, &variable.name, var.as_u32());
            let is_in_table = variable.mode == Mode::Uniform;
            names.variables[var] = if is_in_table { variable.name.to_string() } else { name };
        }
        let mut taken = FxHashSet::from_iter(["main".to_owned()]);
        for (id, function) in &shader.functions {
            names.functions[id] = unique(&mut taken, &function.name, id.as_u32());
        }
        let mut taken = FxHashSet::default();
        for ty in shader.all_values().filter_map(|value| shader.pointee(value)) {
            names.add_structs(&shader.types, ty, &mut taken);
        }
        names
    }

    fn add_structs(&mut self, types: &Types, ty: TypeId, taken: &mut FxHashSet<String>) {
        match &types[ty] {
            Type::Array { element, .. } => self.add_structs(types, *element, taken),
            Type::Struct { name, members } if !self.struct_names.contains_key(&ty) => {
                members.iter().for_each(|member| self.add_structs(types, member.ty, taken));
                let name = unique(taken, &name.replace(' ', "_"), ty.as_u32());
                self.struct_names.insert(ty, name);
                self.structs.push(ty);
            }
            _ => {}
        }
    }

    pub fn of_type(&self, types: &Types, mut ty: TypeId) -> String {
        let mut lengths = String::new();
        while let Type::Array { element, length } = types[ty] {
            lengths += &format!("[{length}]");
            ty = element;
        }
        self.struct_names.get(&ty).cloned().unwrap_or_else(|| types.name(ty)) + &lengths
    }
}

//! The nodes of Lima's IRs, and the NIR instruction behind each.
//!
//! A node names the NIR value that it computes, unless Lima's back end added it. An added node is
//! attributed to the NIR instruction of a neighbouring node.

use std::collections::BTreeMap;

use base::source::Span;
use base::trace::{Origin, Origins};
use nir::{Op, Shader, Value};
use view::IntoTree;

use super::{Line, Link, LoggedShader};

/// How far a node without a name looks for a neighbour that has one.
const REACH: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Name {
    #[default]
    New,
    Value(u32),
    /// It writes the NIR register that this value declares.
    Register(u32),
}

impl Name {
    /// Parses `ssa7`, `ssa7.x`, `reg3` or `new`.
    pub fn parse(text: &str) -> Self {
        let number = |prefix| text.strip_prefix(prefix)?.split('.').next()?.parse().ok();
        number("ssa").map(Name::Value).or(number("reg").map(Name::Register)).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// An unnamed computation is attributed to the node that reads it.
    #[default]
    Computes,
    /// An unnamed copy is attributed to its operand.
    Copies,
    StoresOutput,
    /// The node is a conditional branch.
    Branches,
}

#[derive(Default)]
pub struct Node {
    pub name: Name,
    pub role: Role,
    pub operands: Vec<u32>,
}

#[derive(Default)]
pub struct Nodes {
    nodes: BTreeMap<u32, Node>,
    lines: BTreeMap<u32, Vec<Span>>,
}

/// The nodes that write one NIR register, and the values that the NIR stores to it.
#[derive(Default)]
struct RegisterStores {
    nodes: Vec<u32>,
    values: Vec<u32>,
}

impl Nodes {
    /// Records a node. The first description wins, because it is the closest to the NIR.
    pub fn describe(&mut self, number: u32, node: Node) {
        self.nodes.entry(number).or_insert(node);
    }

    /// Notes a line that shows the node.
    pub fn mention(&mut self, number: u32, line: &Line) {
        self.lines.entry(number).or_default().push(line.span);
    }

    pub fn name(&self, number: u32) -> Name {
        self.nodes.get(&number).map_or(Name::New, |node| node.name)
    }

    /// Gives an origin to each node that has been mentioned.
    pub fn link(&self, shader: &LoggedShader, origins: &mut Origins) -> BTreeMap<u32, Link> {
        let values = shader.nir.map(|nir| self.values(nir, shader.lines)).unwrap_or_default();
        let attributions =
            shader.nir.map(|nir| self.attributions(nir, &values)).unwrap_or_default();
        let link = |(&number, lines): (&u32, &Vec<Span>)| {
            let mut parts = attributions.get(&number).cloned().unwrap_or_default();
            parts.extend(lines.iter().map(|&span| origins.source(span)));
            let origin = parts.into_iter().reduce(|all, part| origins.merge(all, part))?;
            Some((number, Link { origin, value: values.get(&number).copied() }))
        };
        self.lines.iter().filter_map(link).into_map()
    }

    fn with_role(&self, role: Role) -> Vec<u32> {
        self.nodes.iter().filter(|(_, node)| node.role == role).map(|(&it, _)| it).collect()
    }

    /// The value that each node makes or stores. Nodes are numbered in the order of the NIR, so the
    /// nth that writes a register does what the nth `store_reg` of it does.
    fn values(&self, nir: &Shader, lines: &[Line]) -> BTreeMap<u32, Value> {
        let mut stores = BTreeMap::<u32, RegisterStores>::new();
        for line in lines.iter().filter(|line| line.text.starts_with("@store_reg")) {
            if let [value, register, ..] = value_numbers(&line.text)[..] {
                stores.entry(register).or_default().values.push(value);
            }
        }
        let mut numbers = BTreeMap::new();
        for (&number, node) in &self.nodes {
            match node.name {
                Name::Value(value) => _ = numbers.insert(number, value),
                Name::Register(register) => stores.entry(register).or_default().nodes.push(number),
                Name::New => {}
            }
        }
        for RegisterStores { nodes, values } in stores.into_values() {
            if nodes.len() == values.len() {
                numbers.extend(nodes.into_iter().zip(values));
            }
        }
        for store in self.with_role(Role::StoresOutput) {
            let stored =
                self.nodes[&store].operands.first().and_then(|it| numbers.get(it).copied());
            numbers.extend(stored.map(|value| (store, value)));
        }
        let defined = nir.iter().map(|(value, _)| (value.as_u32(), value)).into_map();
        numbers.into_iter().filter_map(|(node, it)| Some((node, *defined.get(&it)?))).into_map()
    }

    /// The origins of the NIR instructions to which each node is attributed.
    fn attributions(
        &self,
        nir: &Shader,
        values: &BTreeMap<u32, Value>,
    ) -> BTreeMap<u32, Vec<Origin>> {
        let mut attributions =
            values.iter().map(|(&node, &value)| (node, vec![nir[value].origin])).into_map();
        let role_of = |op| match op {
            Op::StoreOutput { .. } => Role::StoresOutput,
            Op::If | Op::TerminateIf => Role::Branches,
            _ => Role::Computes,
        };
        for role in [Role::StoresOutput, Role::Branches] {
            let insts: Vec<_> = nir.iter().filter(|(_, inst)| role_of(inst.op) == role).collect();
            let nodes = self.with_role(role);
            if nodes.len() != insts.len() {
                continue;
            }
            for (node, (_, inst)) in nodes.into_iter().zip(insts) {
                attributions.insert(node, vec![inst.origin, nir[inst.srcs[0].value].origin]);
            }
        }
        let mut readers = BTreeMap::new();
        for (&reader, node) in &self.nodes {
            node.operands.iter().for_each(|&operand| _ = readers.entry(operand).or_insert(reader));
        }
        let neighbour = |number: &u32| {
            let node = self.nodes.get(number)?;
            let operand = node.operands.first().copied();
            let reader = readers.get(number).copied();
            if node.role == Role::Computes { reader.or(operand) } else { operand.or(reader) }
        };
        let named = attributions.keys().copied().into_set();
        for &number in self.nodes.keys().filter(|number| !named.contains(number)) {
            let mut chain = std::iter::successors(Some(number), neighbour).take(REACH);
            if let Some(found) = chain.find(|it| named.contains(it)) {
                attributions.insert(number, attributions[&found].clone());
            }
        }
        attributions
    }
}

/// Each `%n` in a line of NIR.
fn value_numbers(text: &str) -> Vec<u32> {
    let digits =
        text.split('%').skip(1).filter_map(|it| it.split(|c: char| !c.is_numeric()).next());
    digits.filter_map(|digits| digits.parse().ok()).collect()
}

//! Compiles MSL as C++, many shaders to a process, and calls entry points as their attributes ask.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use base::machine::{Direction, Environment, Interface, TRUE};

use super::reference::{Results, input_lanes, system_lanes};
use crate::ir::io::Place;
use crate::ir::{Attributes, BuiltIn};

const PRELUDE: &str = r#"
#include <metal_stdlib>
extern "C" int printf(const char*, ...);
struct Bits {
    uint v[4];
    template <class T> operator T() const { T t; __builtin_memcpy(&t, v, sizeof t); return t; }
};
struct Buffer {
    const uint* words;
    template <class T> operator const T*() const { return reinterpret_cast<const T*>(words); }
};
template <class T> void show(const T& value) {
    uint v[8] = {};
    __builtin_memcpy(v, &value, sizeof value);
    for (int i = 0; i < 4; i++) printf(" %u", v[i]);
}
"#;

/// What C++ leaves undefined stops the program.
const TRAPS: [&str; 2] = [
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,float-cast-overflow,bounds",
    "-fsanitize-trap=all",
];

/// Shaders, each in a namespace of its own.
#[derive(Default)]
pub struct Batch {
    source: String,
    /// For each call, where each member of its result goes.
    outputs: Vec<Vec<Option<Place>>>,
    shaders: usize,
}

/// A parameter or member: what stands before its name, the name, and its first attribute.
fn declaration(text: &str) -> Option<(&str, &str, &str)> {
    let (before, attributes) = text.split_once(" [[")?;
    let (ty, name) = before.trim().rsplit_once(' ')?;
    Some((ty, name, attributes.split_once("]]")?.0))
}

fn members<'a>(
    msl: &'a str,
    ty: &str,
) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> + use<'a> {
    let body = msl.split_once(&format!("struct {ty} {{")).map_or("", |it| it.1);
    body.split("};").next().unwrap().lines().filter_map(declaration)
}

fn number_in(text: &str) -> Option<u32> {
    text.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
}

fn place(attribute: &str, interface: &Interface, direction: Direction) -> Option<Place> {
    // As an input, a colour is the built-in that fetches it.
    let is_target = direction == Direction::Output && attribute.starts_with("color");
    let built_in = BuiltIn::all().find(|built_in| built_in.metal_name() == attribute && !is_target);
    Attributes { built_in, location: number_in(attribute), ..Attributes::default() }
        .place(interface, direction)
}

fn input(attribute: &str, interface: &Interface) -> String {
    let lanes = match place(attribute, interface, Direction::Input).expect(attribute) {
        Place::Slot(location) => input_lanes(interface, location),
        Place::System(value) => system_lanes(value),
    };
    let [x, y, z, w] = lanes.map(|lane| lane.map_or(0, |bits| if bits == TRUE { 1 } else { bits }));
    format!("Bits{{{x}u, {y}u, {z}u, {w}u}}")
}

fn sampler_number(name: &str, interface: &Interface) -> usize {
    let letters =
        |name: &str| name.trim_start_matches("tint_").replace(|it: char| !it.is_alphanumeric(), "");
    let samplers = &interface.uniforms.samplers;
    samplers.iter().position(|sampler| letters(&sampler.name) == letters(name)).expect(name)
}

impl Batch {
    pub fn add(&mut self, name: &str, msl: &str) {
        self.shaders += 1;
        writeln!(self.source, "namespace shader{} {{\n#line 1 {name:?}\n{msl}}}", self.shaders)
            .unwrap();
    }

    /// Adds a call of the last shader's entry point.
    pub fn call(&mut self, msl: &str, interface: &Interface, environment: &Environment) {
        let signature = msl.rsplit_once(&format!("\n{} ", interface.stage.name())).unwrap().1;
        let (head, parameters) = signature.split_once(") {").unwrap().0.split_once('(').unwrap();
        let (result, function) = head.split_once(' ').unwrap();
        let mut body = String::from("metal::fragment_is_discarded = false;\n");
        for (number, words) in environment.buffers.iter().enumerate() {
            let words: String = words.iter().map(|word| format!("{word}u,")).collect();
            writeln!(body, "alignas(16) static const uint buffer{number}[] = {{{words} 0}};")
                .unwrap();
        }
        let argument = |(ty, name, attribute): (&str, &str, &str)| match attribute
            .split('(')
            .next()
            .unwrap()
        {
            "stage_in" => {
                let inputs: Vec<_> =
                    members(msl, ty).map(|member| input(member.2, interface)).collect();
                format!("{{{}}}", inputs.join(", "))
            }
            "buffer" if name == "uniforms" => "Buffer{buffer0}".to_owned(),
            "buffer" => {
                let number = name.strip_prefix("block").and_then(number_in);
                format!("Buffer{{buffer{}}}", number.unwrap_or(number_in(attribute).unwrap() + 1))
            }
            "texture" => format!("{{{}}}", sampler_number(name, interface)),
            "sampler" => "{}".to_owned(),
            _ => input(attribute, interface),
        };
        let arguments: Vec<_> = parameters.lines().filter_map(declaration).map(argument).collect();
        let keep = if result == "void" { "" } else { "auto result =" };
        writeln!(body, "{keep} shader{}::{function}({});", self.shaders, arguments.join(", "))
            .unwrap();
        body += "printf(\"%d\", metal::fragment_is_discarded);\n";
        let mut places = Vec::new();
        for (_, name, attribute) in members(msl, result) {
            writeln!(body, "show(result.{name});").unwrap();
            places.push(place(attribute, interface, Direction::Output));
        }
        writeln!(self.source, "void call{}() {{\n{body}printf(\"\\n\");\n}}", self.outputs.len())
            .unwrap();
        self.outputs.push(places);
    }

    fn clang(&self, folder: &Path, options: &[&str]) {
        let calls: String =
            (0..self.outputs.len()).map(|index| format!("call{index}();")).collect();
        let source = format!("{PRELUDE}{}int main() {{ {calls} }}", self.source);
        std::fs::write(folder.join("metal_stdlib"), include_str!("metal_stdlib")).unwrap();
        std::fs::write(folder.join("shaders.cpp"), source).unwrap();
        let run = |program| {
            let mut command = Command::new(program);
            command.args([
                "-std=c++17",
                "-fdeclspec",
                "-fno-exceptions",
                "-ffp-contract=off",
                "-w",
                "-I.",
            ]);
            command.args(options).arg("shaders.cpp").current_dir(folder).output()
        };
        let output = run("clang++-19").or_else(|_| run("clang++")).expect("clang++ on PATH");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn check_syntax(&self) {
        self.clang(tempfile::tempdir().unwrap().path(), &["-fsyntax-only"]);
    }

    /// What each call gave.
    pub fn run(&self) -> Vec<Results> {
        let folder = tempfile::tempdir().unwrap();
        self.clang(folder.path(), &["-o", "shaders", TRAPS[0], TRAPS[1]]);
        let output = Command::new(folder.path().join("shaders")).output().unwrap();
        assert!(output.status.success(), "the shaders did something undefined: {}", output.status);
        let results = |(line, places): (&str, &Vec<Option<Place>>)| {
            let words: Vec<u32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            let mut slots = base::machine::Slots::default();
            for (lanes, place) in words[1..].chunks(4).zip(places) {
                if let Some(Place::Slot(location)) = *place {
                    slots[location] = [0, 1, 2, 3].map(|lane| Some(lanes[lane]));
                }
            }
            (words[0] == 0).then_some(slots)
        };
        String::from_utf8(output.stdout).unwrap().lines().zip(&self.outputs).map(results).collect()
    }
}

//! Vertex attributes: the `[vertex data]` table, and the corners of `draw rect`.

use base::machine::{Interface, Port, Scalar, Slots, attribute};

use crate::exec::words::{Line, bits, named};

const SCALARS: &[(&str, Scalar)] =
    &[("float", Scalar::Float), ("int", Scalar::Int), ("uint", Scalar::Uint)];
const COUNTS: &[(&str, usize)] = &[("1", 1), ("2", 2), ("3", 3), ("4", 4)];

#[derive(Default)]
pub struct VertexData {
    columns: Vec<Column>,
}

struct Column {
    name: String,
    scalar: Scalar,
    count: usize,
    /// The column's values, `count` for each vertex.
    values: Vec<u32>,
}

impl VertexData {
    pub fn parse<'a>(mut lines: impl Iterator<Item = Line<'a>>) -> Result<Self, String> {
        let Some(header) = lines.next() else { return Ok(Self::default()) };
        let columns = header.words.iter().map(|word| Column::parse(word));
        let columns =
            columns.collect::<Result<_, _>>().map_err(|message| header.locate(message))?;
        let mut data = Self { columns };
        for line in lines {
            data.push_row(&line.words).map_err(|message| line.locate(message))?;
        }
        Ok(data)
    }

    fn push_row(&mut self, words: &[&str]) -> Result<(), String> {
        let expected: usize = self.columns.iter().map(|column| column.count).sum();
        if words.len() < expected {
            return Err(format!("expected {expected} numbers, found {}", words.len()));
        }
        let mut words = words.iter();
        for column in &mut self.columns {
            for word in words.by_ref().take(column.count) {
                column.values.push(bits(word, column.scalar)?);
            }
        }
        Ok(())
    }

    /// The four corners of a rectangle, in the order of a triangle strip.
    pub fn rectangle(shader: &Interface, position: [f32; 4], texture: Option<[f32; 4]>) -> Self {
        let column = |name: &str, [x, y, width, height]: [f32; 4]| {
            let values = [x, y, x + width, y, x, y + height, x + width, y + height];
            let values = values.map(f32::to_bits).to_vec();
            Column { name: name.to_owned(), scalar: Scalar::Float, count: 2, values }
        };
        let find = |wanted: &dyn Fn(&Port) -> bool| shader.inputs.iter().find(|port| wanted(port));
        let fed = find(&|port| &*port.name == "piglit_vertex")
            .or_else(|| find(&|port| port.location == attribute::VERTEX))
            .or_else(|| find(&|port| port.location >= attribute::GENERIC));
        let position = fed.map(|port| column(&port.name, position));
        let texture = texture.map(|texture| column("gl_MultiTexCoord0", texture));
        Self { columns: position.into_iter().chain(texture).collect() }
    }

    /// The inputs of vertex `index`.
    pub fn fetch(&self, shader: &Interface, index: u32) -> Result<Slots, String> {
        let mut inputs = Slots::default();
        for port in &shader.inputs {
            let lane = usize::from(port.lane);
            let column = self.columns.iter().find(|column| column.name == *port.name);
            let value = match column {
                Some(column) if lane < column.count => {
                    let bits = column.values.get(index as usize * column.count + lane);
                    let bits =
                        *bits.ok_or_else(|| format!("[vertex data] has no vertex {index}"))?;
                    if port.scalar == Scalar::Float {
                        column.scalar.to_float(bits).to_bits()
                    } else {
                        bits
                    }
                }
                _ => {
                    let is_one = match port.location {
                        attribute::COLOR if column.is_none() => true,
                        attribute::NORMAL => lane == 2,
                        _ => lane == 3,
                    };
                    if port.scalar == Scalar::Float {
                        f32::from(is_one).to_bits()
                    } else {
                        is_one.into()
                    }
                }
            };
            inputs[port.location][usize::from(port.component)] = Some(value);
        }
        Ok(inputs)
    }
}

impl Column {
    fn parse(word: &str) -> Result<Self, String> {
        let [name, scalar, count] = word.split('/').collect::<Vec<_>>()[..] else {
            return Err(format!("write `{word}` as name/type/count"));
        };
        let (scalar, count) = (named(SCALARS, scalar)?, named(COUNTS, count)?);
        Ok(Self { name: name.to_owned(), scalar, count, values: Vec::new() })
    }
}

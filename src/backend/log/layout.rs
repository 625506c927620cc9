//! Reconstructs where Mesa puts a shader's data, from the NIR in its log and the conventions that
//! its drivers share.

use std::collections::BTreeMap;

use base::machine::{Binding, Direction, Location, Port, Scalar, UniformTable, UniformWord};
use view::IntoTree;

use super::{Line, LoggedShader};

/// The value of `key=` in an intrinsic's line.
pub fn index<'a>(line: &'a Line, key: &str) -> Option<&'a str> {
    line.text.split([' ', '(', ')', ',']).find_map(|it| it.strip_prefix(key)?.strip_prefix('='))
}

/// The driver's number for each location that the NIR declares, or that its loads or stores can reach.
pub fn bases(lines: &[Line], direction: Direction) -> BTreeMap<Location, u32> {
    let access = |line: &Line| {
        // Only the intrinsic's name counts, since a comment names the variable.
        let is_store = line.text.split_once('(')?.0.contains("store_");
        let location = nir::read::location(index(line, "location")?).ok()?;
        let base: u16 = index(line, "base")?.parse().ok()?;
        let slots = index(line, "slots").and_then(|it| it.parse::<u8>().ok()).unwrap_or(1);
        let slots = (0..slots.into()).map(move |it| (location.plus(it), u32::from(base) + it));
        (is_store == (direction == Direction::Output)).then_some(slots)
    };
    let declaration = |line: &Line| {
        let mode = if direction == Direction::Input { "shader_in " } else { "shader_out " };
        let (_, place) =
            line.text.strip_prefix("decl_var ")?.split_once(mode)?.1.split_once(" (")?;
        let mut items = place.split(", ");
        let location = nir::read::location(items.next()?.split('.').next()?).ok()?;
        Some((location, items.next()?.parse::<u16>().ok()?.into()))
    };
    lines.iter().filter_map(declaration).chain(lines.iter().filter_map(access).flatten()).into_map()
}

/// The driver's number for each location of a shader. If the log names none, locations are numbered
/// in order.
pub fn slots(shader: &LoggedShader, direction: Direction) -> BTreeMap<Location, u32> {
    let interface = shader.interface;
    let ports = if direction == Direction::Input { &interface.inputs } else { &interface.outputs };
    let named = bases(shader.lines, direction);
    if !named.is_empty() {
        return named;
    }
    let mut locations: Vec<_> = ports.iter().map(|port| port.location).collect();
    locations.dedup();
    locations.into_iter().zip(0..).into_map()
}

/// Binds each port to the slot that `slot_of` gives its location, keeping its component as the
/// lane.
pub fn bind(ports: &[Port], slot_of: impl Fn(Location) -> Option<u32>) -> Vec<Binding> {
    let bind = |&Port { location, component, scalar, .. }: &Port| {
        Some(Binding { location, component, slot: slot_of(location)?, lane: component, scalar })
    };
    ports.iter().filter_map(bind).collect()
}

/// The number of slots that the uniforms outside any block take.
pub fn uniform_slots(table: &UniformTable) -> u32 {
    table.buffer_slots.first().copied().unwrap_or(0)
}

/// Lima's uniform memory: the API's buffer slot for slot, with every value as a float.
pub fn float_uniforms(table: &UniformTable) -> Vec<UniformWord> {
    let convert = |index, from| UniformWord::Convert { buffer: 0, index, from };
    let mut words: Vec<_> =
        (0..4 * uniform_slots(table)).map(|index| convert(index, Scalar::Float)).collect();
    for uniform in table.uniforms.iter().filter(|uniform| uniform.buffer == 0) {
        for index in uniform.indices() {
            if let Some(word) = words.get_mut(index as usize) {
                *word = convert(index, uniform.scalar);
            }
        }
    }
    words
}

/// The two vec4s that follow the uniforms in the memory of Lima's geometry processor.
pub const LIMA_VIEWPORT: [UniformWord; 8] = {
    use UniformWord::{Unused, ViewportOffset as Offset, ViewportScale as Scale};
    [Scale(0), Scale(1), Scale(2), Unused, Offset(0), Offset(1), Offset(2), Unused]
};

#[cfg(test)]
mod tests {
    use base::source::Sources;

    use super::*;

    #[test]
    fn the_name_of_a_variable_does_not_make_a_load_a_store() {
        let text = "32 %1 = @load_input (%0) (base=3, io location=32 slots=1)  // restore_point";
        let mut sources = Sources::default();
        let file = sources.add("test.log", text);
        let lines = crate::log::lines(text, sources.whole(file));
        assert_eq!(Vec::from_iter(bases(&lines, Direction::Input)), [(Location(32), 3)]);
        assert!(bases(&lines, Direction::Output).is_empty());
    }
}

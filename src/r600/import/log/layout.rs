//! Reconstructs where Mesa's r600 driver puts a shader's data.

use std::collections::BTreeMap;

use backend::log::layout::{bases, bind, index, slots, uniform_slots};
use backend::log::{Line, LoggedShader};
use base::machine::{
    Binding, Direction, Interpolation, Layout, Location, SystemValue, UniformWord, fragment_result,
    varying,
};
use base::source::Stage;
use nir::read::FACE;
use view::IntoTree;

use crate::isa::{ExportKind, PARAMETERS};
use crate::select::export_targets;
use crate::sim::world::state;

/// The assignments that follow a listing, such as `shader->input[0].lds_pos=2;`. Mesa omits those
/// of zero.
struct Settings(BTreeMap<String, i64>);

impl Settings {
    fn of(lines: &[Line]) -> Self {
        let assignment = |line: &Line| {
            let (key, value) = line.text.strip_prefix("shader->")?.split_once('=')?;
            Some((key.trim().to_owned(), value.trim_matches([' ', ';']).parse().ok()?))
        };
        Self(lines.iter().filter_map(assignment).into_map())
    }

    fn get(&self, key: &str) -> i64 {
        self.0.get(key).copied().unwrap_or(0)
    }

    /// A field of the `input` or `output` at a location.
    fn of_location(&self, list: &str, location: Location, field: &str) -> Option<u32> {
        let get = |entry, field| self.get(&format!("{list}[{entry}].{field}"));
        let mut entries = 0..self.get(&format!("n{list}")).min(128);
        let entry = entries.find(|&entry| get(entry, "varying_slot") == i64::from(location.0))?;
        get(entry, field).try_into().ok()
    }
}

/// Returns the layout, and the outputs that the code is not expected to write.
pub fn data_layout(shader: &LoggedShader, settings: &[Line]) -> (Layout, Vec<Location>) {
    let (interface, settings) = (shader.interface, Settings::of(settings));
    let scalars = 0..4 * uniform_slots(&interface.uniforms);
    let uniforms = scalars.map(|index| UniformWord::Copy { buffer: 0, index }).collect();
    let mut layout = Layout { uniforms, ..Layout::default() };
    let numbers = slots(shader, Direction::Input);
    let number = |location| numbers.get(&location).copied();
    layout.inputs = match interface.stage {
        Stage::Vertex => bind(&interface.inputs, |location| Some(number(location)? + 1)),
        Stage::Geometry => bind(&interface.inputs, number),
        Stage::Fragment => fragment_inputs(shader, &settings, &mut layout.state),
        Stage::TessControl | Stage::TessEval => Vec::new(),
    };
    if interface.stage == Stage::Geometry {
        let size = slots(shader, Direction::Output).into_values().max().map_or(0, |last| last + 1);
        layout.state.insert(state::RING_VERTEX.into(), size);
    }
    let mentions = |text| shader.lines.iter().any(|line| line.text.contains(text));
    if interface.stage == Stage::TessControl && !mentions("store_tf") {
        // Its NIR leaves the levels in local memory, where the tessellator does not look.
        return (layout, vec![varying::TESS_LEVEL_OUTER, varying::TESS_LEVEL_INNER]);
    }
    if interface.stage == Stage::TessControl || mentions("store_local_shared") {
        return (layout, Vec::new());
    }
    if mentions("MEM_RING") && interface.stage != Stage::Geometry {
        let mut ring = bases(shader.consumer, Direction::Input);
        if shader.consumer.is_empty() {
            ring = slots(shader, Direction::Output);
        }
        layout.outputs = bind(&interface.outputs, |location| ring.get(&location).copied());
        let locations = interface.outputs.iter().map(|port| port.location);
        return (layout, locations.filter(|location| !ring.contains_key(location)).collect());
    }
    layout.outputs = exports(shader, &settings);
    if interface.stage == Stage::Fragment {
        return (layout, colours_without_buffers(shader, &settings));
    }
    // The clip vertex is read only by user clip planes, which Mesa lowers to distances in another
    // variant.
    (layout, vec![varying::CLIP_VERTEX])
}

/// The driver compiles a variant for each number of colour buffers, and the first is for one.
fn colours_without_buffers(shader: &LoggedShader, settings: &Settings) -> Vec<Location> {
    let Some(highest_bit) = settings.get("ps_color_export_mask").checked_ilog2() else {
        return Vec::new();
    };
    let last = u32::from(fragment_result::DATA.0) + highest_bit / 4;
    let mut locations = shader.interface.locations(Direction::Output);
    locations.retain(|it| u32::from(it.0) > last);
    locations
}

fn exports(shader: &LoggedShader, settings: &Settings) -> Vec<Binding> {
    let ports = &shader.interface.outputs;
    let locations = ports.iter().map(|port| port.location).into_set();
    let locations: Vec<_> =
        locations.into_iter().filter(|&it| it != varying::CLIP_VERTEX).collect();
    let targets = export_targets(shader.interface.stage, &locations);
    let target = |location| Some(targets[locations.binary_search(&location).ok()?]);
    let slot = |location| match target(location)? {
        (ExportKind::Parameter, rank, _) => {
            settings.of_location("output", location, "export_param").or(Some(rank))
        }
        (_, slot, _) => Some(slot),
    };
    let shift = |binding: Binding| {
        let first_lane = target(binding.location).map_or(0, |it| it.2);
        Binding { lane: binding.lane + first_lane, ..binding }
    };
    bind(ports, slot).into_iter().map(shift).collect()
}

/// Binds a fragment shader's inputs. The first registers hold the pairs of barycentrics, then the
/// position, then the face.
fn fragment_inputs(
    shader: &LoggedShader,
    settings: &Settings,
    state: &mut BTreeMap<String, u32>,
) -> Vec<Binding> {
    let pair = |line: &Line| {
        let (_, place) = line.text.split_once("load_barycentric_")?;
        // Up to Mesa 24.1, the mode is printed as a number.
        let is_linear =
            index(line, "interp_mode").is_some_and(|it| it.ends_with("NOPERSPECTIVE") || it == "3");
        let place = ["sample", "pixel", "centroid"].iter().position(|it| place.starts_with(it));
        Some((is_linear, place.unwrap_or(1)))
    };
    let mut pairs = shader.lines.iter().filter_map(pair).into_set();
    let has_sprite = shader.interface.system_values.contains(&SystemValue::PointCoord);
    // Our own NIR loads no barycentrics, so its declarations say which are needed.
    if shader.lines.iter().any(|line| line.text.starts_with(nir::LIKE_MESA)) {
        let modes = shader.interface.inputs.iter().map(|port| port.interpolation);
        let modes = modes
            .chain(has_sprite.then_some(Interpolation::Smooth))
            .filter(|&it| it != Interpolation::Flat);
        pairs.extend(modes.map(|it| {
            (it.at_centre() == Interpolation::NoPerspective, 1 + usize::from(it.is_centroid()))
        }));
    }
    for (number, &(is_linear, place)) in (0..).zip(&pairs) {
        let (key, _) = state::PAIRS[2 * usize::from(is_linear) + usize::from(place == 2)];
        let key = if state.contains_key(key) { format!("{key}_{number}") } else { key.to_owned() };
        state.insert(key, number);
    }
    let mut read = slots(shader, Direction::Input);
    if has_sprite {
        read.entry(varying::POINT_COORD).or_default();
    }
    let mut registers = pairs.len().div_ceil(2) as u32..;
    for (key, location, intrinsic) in [
        (state::POSITION_REGISTER, varying::POSITION, "load_frag_coord"),
        (state::FACE_REGISTER, FACE, "load_front_face"),
    ] {
        if read.remove(&location).is_some()
            || shader.lines.iter().any(|it| it.text.contains(intrinsic))
        {
            state.extend(registers.next().map(|register| (key.into(), register)));
        }
    }
    let parameter = |location| {
        let rank = read.keys().position(|&it| it == location)? as u32;
        settings.of_location("input", location, "lds_pos").or(Some(rank))
    };
    state.extend(
        parameter(varying::POINT_COORD).map(|number| (state::POINT_PARAMETER.into(), number)),
    );
    bind(&shader.interface.inputs, parameter)
}

/// Prints the assignments that say which parameter carries each output.
pub fn write_settings(layout: &Layout) -> String {
    let mut outputs: Vec<_> = layout
        .outputs
        .iter()
        .filter(|it| it.slot < PARAMETERS)
        .map(|it| (it.location, it.slot))
        .collect();
    outputs.dedup();
    let mut text = format!(
        "memset(shader, 0, sizeof(struct r600_shader));\nshader->noutput={};\n",
        outputs.len()
    );
    for (entry, (location, slot)) in outputs.into_iter().enumerate() {
        text += &format!("shader->output[{entry}].varying_slot={};\n", location.0);
        text += &format!("shader->output[{entry}].export_param={slot};\n");
    }
    text
}

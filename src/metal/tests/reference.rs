//! Runs one thread of an executor, with the inputs, textures and derivatives that MSL gets under clang.

use base::machine::{
    Axis, Dimension, Environment, Executor, Fault, Group, Interface, Lane, Location, POISON,
    SampleKind, SampleRequest, SamplerType, Scalar, Slots, State, SystemValue, TRUE, Thread,
    UniformTable, Vec4, float_lane,
};

/// The outputs, unless the fragment was discarded.
pub type Results = Option<Slots>;

/// Floats between 0.1 and 0.9, and small integers.
fn arbitrary(seed: u32, scalar: Scalar) -> u32 {
    let hash = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9) >> 20;
    match scalar {
        Scalar::Float => (0.1 + 0.8 * hash as f32 / 4096.0).to_bits(),
        Scalar::Bool => TRUE * (hash & 1),
        Scalar::Int | Scalar::Uint => 1 + hash % 3,
    }
}

pub fn arbitrary_uniforms(table: &UniformTable) -> Environment {
    let mut environment = Environment::new(table);
    for uniform in &table.uniforms {
        for index in uniform.indices() {
            environment.buffers[uniform.buffer as usize][index as usize] =
                arbitrary(index, uniform.scalar);
        }
    }
    environment
}

pub fn input_lanes(interface: &Interface, location: Location) -> Vec4 {
    let mut lanes = POISON;
    for port in interface.inputs.iter().filter(|port| port.location == location) {
        let seed = 1000 + 4 * u32::from(location.0) + u32::from(port.component);
        lanes[usize::from(port.component)] = Some(arbitrary(seed, port.scalar));
    }
    lanes
}

pub fn system_lanes(value: SystemValue) -> Vec4 {
    [0, 1, 2, 3].map(|lane| Some(arbitrary(500 + 4 * value as u32 + lane, value.shape().0)))
}

/// The formula of the stand-in's `texture::texel`.
fn texel(request: &SampleRequest, ty: SamplerType) -> Option<Vec4> {
    let is_fetch = matches!(request.kind, SampleKind::Fetch { .. });
    let float = |lane: Lane| Some(if is_fetch { lane? as f32 } else { f32::from_bits(lane?) });
    let lanes = usize::from(ty.dimension.coordinates());
    let weigh = |vector: Vec4| -> Option<f32> {
        (0..lanes).map(|lane| Some(float(vector[lane])? / (lane + 2) as f32)).sum()
    };
    let option = match request.kind {
        SampleKind::Size { level } => {
            let height = if ty.dimension == Dimension::D1 { 16 } else { 32 >> (level? % 4) };
            return Some([64 >> (level? % 4), height, 16, 0].map(Some));
        }
        SampleKind::Levels => return Some([Some(5); 4]),
        SampleKind::LevelOfDetail { .. } => {
            let sum = weigh(request.coordinate)?;
            return Some([sum, sum * 2.0, 0.0, 0.0].map(float_lane));
        }
        SampleKind::Gather { component, .. } => f32::from(component) * 0.625,
        SampleKind::Implicit { bias } => float(bias)? * 0.25,
        SampleKind::Level(level) => float(level)? * 0.125,
        SampleKind::Gradients { ddx, ddy } => weigh(ddx)? - weigh(ddy)? * 0.5,
        SampleKind::Fetch { level } => float(level)? * 0.375,
    };
    let mut sum = weigh(request.coordinate)?;
    if ty.dimension == Dimension::D1 && !is_fetch {
        sum += 0.5 / 3.0;
    }
    if ty.array {
        sum += (float(request.coordinate[lanes])? + 0.5).floor().max(0.0) * 0.375;
    }
    sum += request.reference.map_or(Some(0.0), float)? * 0.75;
    sum += option;
    sum +=
        (0..lanes).map(|lane| request.texel_offset[lane] as f32 / (lane + 2) as f32).sum::<f32>();
    let texel = [0.0, 0.5, 1.0, 1.5].map(|shift| {
        let t = sum + request.sampler as f32 * 0.5 - shift;
        let value = 0.5 + 0.5 * t / (1.0 + t.abs());
        if ty.scalar == Scalar::Float { float_lane(value) } else { Some((value * 16.0) as u32) }
    });
    let is_gather = matches!(request.kind, SampleKind::Gather { .. });
    Some(if ty.shadow && !is_gather {
        [texel[0], texel[0], texel[0], float_lane(1.0)]
    } else {
        texel
    })
}

pub fn run(executor: &dyn Executor, environment: &Environment) -> Result<Results, Fault> {
    use SystemValue::*;
    let (interface, mut thread) = (executor.interface(), Thread::default());
    for port in &interface.inputs {
        thread.inputs[port.location] = input_lanes(interface, port.location);
    }
    for value in [FragCoord, FrontFacing, PointCoord, VertexId, InstanceId, LastColor] {
        thread.system_values[value as usize] = system_lanes(value);
    }
    let mut group = Group { threads: vec![thread], ..Group::default() };
    let mut invocation = executor.start(environment);
    invocation.restart(1);
    loop {
        invocation.resume(&mut group)?;
        let thread = &mut group.threads[0];
        thread.state = State::Answered(match thread.state {
            State::Sample { request, .. } => {
                texel(&request, interface.uniforms.samplers[request.sampler as usize].ty)
                    .unwrap_or(POISON)
            }
            State::Derivative { axis, high, .. } => {
                let factor = if axis == Axis::X { 0.25 } else { 0.125 };
                high.map(|lane| float_lane(f32::from_bits(lane?) * factor))
            }
            state => return Ok((state == State::Finished).then(|| thread.outputs.clone())),
        });
    }
}

/// The first output in which `actual` differs by more than rounding from one that is defined.
pub fn difference(interface: &Interface, expected: &Results, actual: &Results) -> Option<String> {
    let (Some(expected), Some(actual)) = (expected, actual) else {
        return (expected.is_some() != actual.is_some()).then(|| "only one discards".to_owned());
    };
    interface.outputs.iter().find_map(|port| {
        let [expected, actual] =
            [expected, actual].map(|it| it[port.location][usize::from(port.component)]);
        let [wanted, got] =
            [expected?, actual.unwrap_or(TRUE)].map(|bits| port.scalar.to_float(bits));
        let is_close = !wanted.is_finite() || (wanted - got).abs() <= 1e-4 * wanted.abs().max(1.0);
        let agrees = if port.scalar == Scalar::Float { is_close } else { expected == actual };
        (!agrees).then(|| format!("{} lane {}: {got} for {wanted}", port.name, port.lane))
    })
}

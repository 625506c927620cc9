//! The text of GLSL IR.

use base::source::Stage;
use base::trace::Origins;

use super::fragment;

pub const SAMPLE: &str = "#version 300 es
precision mediump float;
#define SCALE(x) ((x) * 2.0)
uniform sampler2D image;
uniform Lights { vec4 colours[2]; int count; } lights;
centroid in vec3 uv;
layout(location = 1) out vec4 colour;
struct Tap { float weight; vec2 offset; };
const Tap taps[2] = Tap[](Tap(0.25, vec2(-1, 0)), Tap(0.75, vec2(1e-7)));
bool advance(inout float t, const float limit) { return t++ < limit; }
void main() {
    float t = 0.0;
    colour = textureProjLod(image, uv, 1.0);
    for (int i = 0; i < lights.count && advance(t, 4.0); i++) {
        switch (i) {
        case 0: continue;
        default: colour.zx += taps[i].offset * lights.colours[i].xy; break;
        }
    }
    if (t == 0.0) discard;
    else colour.a = t > 2.0 ? SCALE(t) : mix(t, float(lights.count), 0.5);
}
";

#[test]
fn side_effects_become_statements() {
    let listing =
        fragment(SAMPLE).program().listing(Stage::Fragment, &mut Origins::default()).to_string();
    assert_eq!(listing.matches('(').count(), listing.matches(')').count());
    insta::assert_snapshot!(listing.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"));
}

#[test]
fn lines_and_operators_lead_back_to_the_source() {
    let (outcome, mut origins) =
        (fragment("uniform vec4 a; void main() { gl_FragColor = -a * a; }"), Origins::default());
    let listing = outcome.program().listing(Stage::Fragment, &mut origins);
    let line = listing.lines.iter().find(|line| line.text.contains("assign")).unwrap();
    let linked = line.origin.into_iter().chain(line.tokens.iter().filter_map(|token| token.origin));
    let spans = origins.spans();
    let sources: Vec<_> =
        linked.map(|id| outcome.sources.text(spans[id as usize].unwrap())).collect();
    assert_eq!(sources, ["gl_FragColor = -a * a", "gl_FragColor", "-a * a", "-a", "a", "a"]);
}

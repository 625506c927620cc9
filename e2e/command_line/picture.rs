//! `run --png` and `run --pixel`.

use crate::workspace::{Workspace, assert_contains, project};

const COPY: &str = "uniform sampler2D image; uniform float gain; varying vec2 uv;
    void main() { gl_FragColor = gain * texture2D(image, uv); }";

#[test]
fn a_written_picture_can_be_read_back_as_a_texture() {
    let workspace = Workspace::new();
    workspace.write("ramp.frag", "varying vec2 uv; void main() { gl_FragColor = vec4(uv, 0, 1); }");
    workspace.write("copy.frag", COPY);
    workspace.output("run ramp.frag -t cayman --size 5x5 --png ramp.png");
    let options = "--size 5x5 --texture image=ramp.png --set gain=2 --pixel 1,2";
    let output = workspace.output(&format!("run copy.frag -t evergreen {options}"));
    assert_eq!(output, "colour = 0.5961 1.004 0 2\n");
}

#[test]
fn a_pixel_of_the_hash_example_names_the_line_of_the_hash() {
    let workspace = Workspace::new();
    let text = std::fs::read_to_string(project("static/examples/clouds.glsl")).unwrap();
    let line = text.lines().position(|line| line.contains("fract(sin(")).unwrap() + 1;
    workspace.write("clouds.glsl", text);
    let reports = (0..8)
        .map(|x| workspace.output(&format!("run clouds.glsl -t mali400 --pixel {},60", 40 * x)));
    let blamed: Vec<_> = reports.filter(|report| report.contains("\nline ")).collect();
    assert!(blamed.len() >= 2);
    blamed.iter().for_each(|report| assert_contains(report, &format!("\nline {line}: ")));
}

#[test]
fn a_picture_that_cannot_be_drawn_says_why_and_writes_nothing() {
    let workspace = Workspace::new();
    workspace.write("copy.frag", COPY);
    workspace.write("only.vert", "void main() { gl_Position = vec4(1); }");
    for (arguments, status, message) in [
        ("only.vert", 1, "add a fragment shader"),
        ("copy.frag --texture other=noise", 1, "no such sampler2D"),
        ("copy.frag --texture image=copy.frag", 1, "as a PNG"),
        ("copy.frag --size 0x4", 2, "1 to 4096"),
    ] {
        let run =
            workspace.run(&format!("run {arguments} -t mali400 --png out.png")).expect(status);
        assert_contains(&run.stderr, message);
        assert!(!workspace.path("out.png").exists());
    }
}

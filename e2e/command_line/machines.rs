//! `--machine`, and the cycles that `run` counts.

use crate::workspace::{Workspace, assert_contains};

const CHAIN: &str = "varying float v; void main() { gl_FragDepth = fract(v * v); }";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("chain.frag", CHAIN);
    workspace
}

#[test]
fn the_cycles_are_the_latencies_of_the_chain() {
    let workspace = workspace();
    let run =
        |machine: &str| workspace.output(&format!("run chain.frag -t vliw --set v=1.5 {machine}"));
    // A load, two operations and a store.
    assert_eq!(run(""), "gl_FragDepth = 0.25\n# cycles: 9\n");
    assert_eq!(run("--machine one-slot"), run(""));
    for text in [
        "slot any\nlatency float 5\n",
        "\u{feff}# Mine\r\n\r\nslot  any \r\n\tlatency float 5 # slow",
    ] {
        workspace.write("my.machine", text);
        assert_contains(&run("--machine my.machine"), "# cycles: 12\n");
    }
    let chart = run("--cycles-by float");
    assert!(chart.starts_with("float latency\tcycles\n1\t5\n2\t7\n3\t9\n"), "{chart}");
    assert!(!workspace.output("run chain.frag -t cayman").contains("cycles"));
}

#[test]
fn an_impossible_machine_gets_an_error_at_its_line() {
    let workspace = workspace();
    for (text, message) in [
        ("slot any\nlatency float 0", "my.machine:2: expected a number from 1 to 32"),
        ("slot any\n\nregisters 4", "my.machine:3: expected a number from 8 to 256"),
        ("slot load store", "my.machine: no slot accepts `move`"),
        ("", "my.machine: no slot accepts"),
    ] {
        workspace.write("my.machine", text);
        assert_contains(
            &workspace.run("compile chain.frag -t vliw --machine my.machine").expect(1).stderr,
            message,
        );
    }
    assert_contains(
        &workspace.run("compile chain.frag -t vliw --machine six-slot").expect(1).stderr,
        "the presets are five-slot",
    );
    for arguments in [
        "-t cayman --machine one-slot",
        "-t cayman --cycles-by width",
        "-t vliw --cycles-by colour",
    ] {
        workspace.run(&format!("run chain.frag {arguments}")).expect(2);
    }
}

#[test]
fn a_link_carries_the_description_and_not_its_file_s_name() {
    let workspace = workspace();
    workspace.write("my.machine", "slot any\nlatency load 7\n");
    let link = workspace.output("link chain.frag -t vliw --machine my.machine");
    let state = workspace.output(&format!("link --decode {link}"));
    assert!(state.contains("latency load 7") && !state.contains("my.machine"), "{state}");
}

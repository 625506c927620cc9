//! Shows what one pass does to a shader.

use driver::Compilation;

/// The IR before and after the first run of `pass` that changes it, as text for a snapshot.
///
/// The compilation must have recorded its passes. The test fails if the pass changes nothing.
#[track_caller]
pub fn before_and_after(compilation: &Compilation, pass: &str) -> String {
    let records = &compilation.records;
    let Some(index) = records.iter().position(|it| it.info.name == pass && it.changed) else {
        panic!("{pass} does not change this shader");
    };
    let [before, after] = [index - 1, index].map(|it| records[it].snapshot.listing().to_string());
    assert_ne!(before, after, "{pass} reports a change that its listing does not show");
    format!("# before\n{before}\n# after\n{after}")
}

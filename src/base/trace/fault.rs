//! Planted faults: mistakes that a pass can be told to make on purpose. They serve for teaching,
//! and they prove that the check can fail.

/// One planted fault. The pass that it breaks tests for it with
/// [`Settings::has`](super::Settings::has), in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlantedFault {
    /// The name on the command line and in links.
    pub name: &'static str,
    pub pass: &'static str,
    /// What goes wrong, in one sentence.
    pub description: &'static str,
    /// The path in the project of a shader that shows the fault.
    pub example_path: &'static str,
    /// The text of that shader.
    pub example: &'static str,
}

/// Declares a constant for each fault of a crate, and `ALL` for the list of them. Each fault's
/// example is the file in `static/faults` that has its name.
#[macro_export]
macro_rules! planted_faults {
    ($($fault:ident $name:literal $extension:literal $pass:literal $description:literal;)*) => {
        pub const ALL: &[$crate::trace::PlantedFault] = &[$($fault),*];

        $(pub const $fault: $crate::trace::PlantedFault = $crate::trace::PlantedFault {
            name: $name,
            pass: $pass,
            description: $description,
            example_path: concat!("static/faults/", $name, $extension),
            example: include_str!(concat!("../../static/faults/", $name, $extension)),
        };)*
    };
}

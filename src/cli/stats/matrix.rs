//! The sets of macros with which each shader is measured.

use std::str::FromStr;

use crate::cli::Error;

const MOST_VARIANTS: usize = 4096;

/// A macro and its values.
#[derive(Clone)]
pub struct Axis(String, Vec<String>);

/// One value for each macro. A macro whose value is empty is left undefined.
pub type Variant = Vec<(String, String)>;

impl FromStr for Axis {
    type Err = String;

    /// A bare name stands for the macro undefined, and defined as 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = driver::parse_define(text)?;
        let values = if text.contains('=') { &values } else { ",1" };
        Ok(Self(name, values.split(',').map(|it| it.trim().to_owned()).collect()))
    }
}

pub fn variants(axes: &[Axis]) -> Result<Vec<Variant>, Error> {
    axes.iter().try_fold(vec![Variant::new()], |variants, Axis(name, values)| {
        if variants.len() * values.len() > MOST_VARIANTS {
            return Err(Error::usage(format!(
                "--matrix passes the limit of {MOST_VARIANTS} variants"
            )));
        }
        let with = |variant: &Variant, value: &String| {
            let own = (!value.is_empty()).then(|| (name.clone(), value.clone()));
            variant.iter().cloned().chain(own).collect()
        };
        Ok(variants.iter().flat_map(|it| values.iter().map(move |value| with(it, value))).collect())
    })
}

/// The macros are sorted, so that two tables match whatever the order of their options.
pub fn label(variant: &Variant) -> String {
    let mut macros = Vec::from_iter(variant.iter().map(|(name, value)| format!("{name}={value}")));
    macros.sort();
    macros.join(" ")
}

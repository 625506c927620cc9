//! Reads names that this version may not know. A link from another version must still open, so
//! whatever has an unknown name is left out, like an unknown field.

use std::collections::BTreeSet;

use serde::de::value::{Error, StrDeserializer};
use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use serde::ser::Serializer;
use view::IntoTree;

use crate::{Source, SourceSpan, Stage};

fn parse<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(name)).ok()
}

/// A name, or `None` if it is unknown. JSON can be tried both ways, but the worker's binary format
/// cannot, and never has an unknown name.
struct Known<T>(Option<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Known<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(if deserializer.is_human_readable() {
            parse(&String::deserialize(deserializer)?)
        } else {
            Some(T::deserialize(deserializer)?)
        }))
    }
}

pub fn option<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(Option::<Known<T>>::deserialize(deserializer)?.and_then(|name| name.0))
}

pub fn set<'de, T: DeserializeOwned + Ord, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeSet<T>, D::Error> {
    Ok(Vec::<Known<T>>::deserialize(deserializer)?.into_iter().filter_map(|name| name.0).into_set())
}

pub fn sources<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Source>, D::Error> {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Stored {
        stage: String,
        text: String,
    }
    let source = |Stored { stage, text }| Some(Source { stage: parse(&stage)?, text });
    Ok(Vec::deserialize(deserializer)?.into_iter().filter_map(source).collect())
}

pub fn span<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SourceSpan>, D::Error> {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Stored {
        stage: String,
        file: Option<String>,
        start: u32,
        end: u32,
    }
    let span = |Stored { stage, file, start, end }| {
        Some(SourceSpan { stage: parse(&stage)?, file, start, end })
    };
    Ok(Option::deserialize(deserializer)?.and_then(span))
}

/// An optional stage, which is stored as the empty string when there is none.
pub mod stage {
    use super::*;

    pub fn serialize<S: Serializer>(stage: &Option<Stage>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(stage.map_or("", Stage::short_name))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Stage>, D::Error> {
        Ok(parse(&String::deserialize(from)?))
    }
}

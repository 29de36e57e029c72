//! Which label, if any, is the space between segments.

use std::fmt::{self, Display};
use std::str::FromStr;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Runs;
use crate::grid::Label;

/// With fewer labels beside it, a small 0 may well be the gap between a few large objects.
const FEWEST_OTHER_TILES: usize = 4;

/// The user's choice of background, written `auto`, `none` or as an id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Background {
    /// 0 if it occurs, unless it is plainly one more segment of a tiling that is numbered from 0.
    #[default]
    Auto,
    None,
    Id(Label),
}

impl Background {
    /// The background of `labels`. An id that was given stands even if it does not occur.
    pub fn resolve(self, labels: &Runs) -> Option<Label> {
        match self {
            Self::Auto => zero_is_background(labels).then_some(Label(0)),
            Self::None => None,
            Self::Id(id) => Some(id),
        }
    }
}

fn zero_is_background(labels: &Runs) -> bool {
    let (pieces, ids) = labels.pieces();
    let (zeros, others): (Vec<_>, Vec<_>) =
        ids.into_iter().zip(pieces.areas()).partition(|&(id, _)| id == Label(0));
    let [(_, area)] = zeros[..] else { return !zeros.is_empty() };
    let other_ids: FxHashSet<Label> = others.iter().map(|&(id, _)| id).collect();
    other_ids.len() < FEWEST_OTHER_TILES || others.iter().all(|&(_, other)| other < area)
}

impl FromStr for Background {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            id => id.parse().map(|id| Self::Id(Label(id))).map_err(|_| {
                format!(
                    "a background is auto, none or an id from 0 to {}, not {:?}",
                    Label::MAX,
                    excerpt(id)
                )
            }),
        }
    }
}

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(40)]
}

impl Display for Background {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => out.write_str("auto"),
            Self::None => out.write_str("none"),
            Self::Id(id) => id.fmt(out),
        }
    }
}

impl Serialize for Background {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Background {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a background is auto, none or an id")]
        enum Written {
            Id(Label),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Id(id) => Ok(Self::Id(id)),
            Written::Text(text) => text.parse().map_err(de::Error::custom),
        }
    }
}

#[cfg(feature = "interface")]
impl utoipa::PartialSchema for Background {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .description(Some("`auto`, `none` or an id."))
            .pattern(Some("^(auto|none|[0-9]+)$"))
            .into()
    }
}

#[cfg(feature = "interface")]
impl utoipa::ToSchema for Background {}

#[cfg(test)]
mod tests {
    use ndarray::aview2;
    use serde::de::IntoDeserializer;

    use super::*;

    fn resolve<const N: usize>(choice: Background, row: [u32; N]) -> Option<u32> {
        choice.resolve(&Runs::from(&aview2(&[row]).mapv(Label))).map(u32::from)
    }

    #[test]
    fn zero_is_the_background_unless_it_is_one_more_tile() {
        assert_eq!(resolve(Background::Auto, [1, 2, 3]), None);
        assert_eq!(resolve(Background::Auto, [0, 0, 1, 1, 2, 3, 4]), None);
        assert_eq!(resolve(Background::Auto, [0, 0, 1, 2, 3, 4]), Some(0), "the largest");
        assert_eq!(resolve(Background::Auto, [0, 1, 1, 2, 3, 4, 0]), Some(0), "in two pieces");
        assert_eq!(resolve(Background::Auto, [0, 1, 1, 2, 3, 1]), Some(0), "among three labels");
        assert_eq!(resolve(Background::None, [0, 0, 1]), None);
        assert_eq!(resolve(Background::Id(Label(7)), [0, 0, 1]), Some(7));
    }

    #[test]
    fn it_is_read_from_text_or_a_number() {
        fn read<'a>(value: impl IntoDeserializer<'a>) -> Option<Background> {
            Background::deserialize(value.into_deserializer()).ok()
        }
        for choice in [Background::Auto, Background::None, Background::Id(Label::MAX)] {
            assert_eq!(read(choice.to_string()), Some(choice));
        }
        assert_eq!(read(7u64), Some(Background::Id(Label(7))));
        assert_eq!([read("black"), read("4294967296"), read(-1i64), read(0.5)], [None; 4]);
    }
}

//! What the user may say about how to read a stack.

use serde::{Deserialize, Serialize};

use crate::{Crop, Spacing};

/// Each field overrides what would be found from the files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::Args))]
pub struct StackOptions {
    /// The order of the slices.
    #[cfg_attr(feature = "interface", arg(long))]
    pub order: Option<Order>,
    /// The channel to use, counted from 0, where the files have several.
    #[cfg_attr(feature = "interface", arg(long))]
    pub channel: Option<usize>,
    /// The time point to use, counted from 0, where the files have both depth and time.
    #[cfg_attr(feature = "interface", arg(long))]
    pub time: Option<usize>,
    /// What a file's planes are, where tifffile has marked them as RGB or as channels.
    #[cfg_attr(feature = "interface", arg(long))]
    pub planes: Option<Planes>,
    /// The part of each slice to use, as `x,y,width,height`, or `none` to keep a microscope's banner.
    #[cfg_attr(feature = "interface", arg(long))]
    pub crop: Option<Crop>,
    /// The pixel size, as `size`, `x,y` or `x,y,z`, in micrometers or followed by a unit.
    #[cfg_attr(feature = "interface", arg(long))]
    pub spacing: Option<Spacing>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// As given, unless numbered names arrive jumbled or in a shell's alphabetical order.
    #[default]
    Auto,
    /// As given.
    Upload,
    /// By name, with numbers compared as numbers.
    Name,
    /// The reverse of `auto`.
    Reverse,
}

/// Unless it is told otherwise, tifffile marks any three or four planes as RGB, and any planes that
/// it writes for ImageJ as channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema, clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Planes {
    /// As for the same array in a .npy file. It is the default for planes marked as RGB.
    Slices,
    /// Red, green and blue.
    Color,
}

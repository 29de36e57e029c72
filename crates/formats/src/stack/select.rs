//! Which of a file's planes are slices.

use super::{Planes, StackOptions};
use crate::read::{ColorModel, Header};
use crate::{ErrorKind, Result};

/// Where a slice is in its file.
#[derive(Clone, Copy, Debug)]
pub(super) struct SliceAddress {
    pub page: usize,
    /// The one sample of each pixel to use, if not all of them.
    pub sample: Option<usize>,
}

pub(super) fn color_is_slices(header: &Header, options: &StackOptions) -> bool {
    header.axes.color_may_be_slices
        && options.planes != Some(Planes::Color)
        && options.channel.is_none()
}

pub(super) fn places(header: &Header, options: &StackOptions) -> Result<Vec<SliceAddress>> {
    let Header { axes, layout, .. } = header;
    if color_is_slices(header, options) {
        return Ok((0..layout.samples)
            .map(|sample| SliceAddress { page: 0, sample: Some(sample) })
            .collect());
    }
    // tifffile names the first of three axes as channels when it writes for ImageJ.
    if options.channel.is_none() && axes.channels > 1 && axes.depth * axes.times == 1 {
        if options.planes != Some(Planes::Slices) {
            let message = format!(
                "it has {} channels; set `channel` to a number from 0 to {} or, if they are \
                 slices, set planes=slices",
                axes.channels,
                axes.channels - 1
            );
            return Err(ErrorKind::Ambiguous.because(message).settled_by("channel"));
        }
        return Ok(axes
            .planes
            .iter()
            .map(|plane| SliceAddress { page: plane.page, sample: None })
            .collect());
    }
    let (channel, sample) = match layout.color {
        _ if axes.channels > 1 => (choose("channel", options.channel, axes.channels)?, None),
        ColorModel::Rgb if options.channel.is_none() => (0, None),
        ColorModel::Rgb | ColorModel::Bands => {
            (0, Some(choose("channel", options.channel, layout.channels())?))
        }
        _ => (choose("channel", options.channel, 1)?, None),
    };
    // A movie without depth is a stack through time.
    let time = match options.time {
        None if axes.depth == 1 => None,
        chosen => Some(choose("time", chosen, axes.times)?),
    };
    let mut planes = axes.planes.clone();
    planes.retain(|plane| plane.channel == channel && time.is_none_or(|time| plane.time == time));
    planes.sort_by_key(|plane| (plane.z, plane.time));
    Ok(planes.iter().map(|plane| SliceAddress { page: plane.page, sample }).collect())
}

fn choose(field: &'static str, chosen: Option<usize>, count: usize) -> Result<usize> {
    let things = if field == "time" { "time point(s)" } else { "channel(s)" };
    let kind = match chosen {
        None if count == 1 => return Ok(0),
        Some(chosen) if chosen < count => return Ok(chosen),
        None => ErrorKind::Ambiguous,
        Some(_) => ErrorKind::InvalidValue,
    };
    let message =
        format!("it has {count} {things}; set `{field}` to a number from 0 to {}", count - 1);
    Err(kind.because(message).settled_by(field))
}

//! From stored values or colors to ids.

use ndarray::{Array2, Zip};
use ringcut_engine::labels::Runs;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kind::{TemplateKind, Values};
use crate::read::{ColorModel, Pixels, SampleBuffer};
use crate::{ErrorKind, Result};

pub(super) struct StoredIds {
    pub map: Values,
    /// The ids were given out here, one for each color.
    pub from_colors: bool,
}

impl StoredIds {
    pub fn read(pixels: &Pixels, kind: TemplateKind) -> Result<Self> {
        let color = &pixels.layout.color;
        if *color == ColorModel::Bands {
            let message =
                format!("it has {} channels; save the labels alone", pixels.layout.channels());
            return Err(ErrorKind::Ambiguous.because(message));
        }
        let opacity = pixels.opacity().filter(|_| !matches!(color, ColorModel::Palette(_)));
        if *color == ColorModel::Rgb || kind == TemplateKind::Colors {
            let planes = pixels.shown();
            if kind == TemplateKind::Colors || Pixels::has_color(&planes) {
                return Ok(Self {
                    map: number_colors(&planes, opacity.as_ref()),
                    from_colors: true,
                });
            }
        }
        let mut map = stored(&pixels.samples, kind)?;
        if let Some(opacity) = opacity {
            // Black paint on a clear layer would otherwise be 0 on 0.
            if Zip::from(&map).and(&opacity).any(|&id, &opacity| id == 0 && opacity > 0.0) {
                return Ok(Self {
                    map: number_colors(&pixels.shown(), Some(&opacity)),
                    from_colors: true,
                });
            }
            map.zip_mut_with(&opacity, |id, &opacity| *id = if opacity > 0.0 { *id } else { 0 });
        }
        Ok(Self { map, from_colors: false })
    }
}

pub(super) fn count_ids(labels: &Values) -> usize {
    let mut ids = FxHashSet::default();
    Runs::from(labels).for_each(|id, _| _ = ids.insert(id));
    ids.len()
}

fn stored(samples: &SampleBuffer, kind: TemplateKind) -> Result<Values> {
    // OpenCV's watershed marks its lines with -1, and ImageJ marks what is unset with NaN.
    let is_line = |value: f64| kind == TemplateKind::ZeroLines && (value < 0.0 || value.is_nan());
    let is_valid = |value: f64| f64::from(value as u32) == value || is_line(value);
    if matches!(samples, SampleBuffer::F32(_) | SampleBuffer::F64(_))
        && samples.map(0, is_valid).iter().any(|valid| !valid)
    {
        let values = samples.map(0, |value| value);
        let ((y, x), &value) =
            values.indexed_iter().find(|(_, value)| !is_valid(**value)).expect("one was seen");
        let message = format!(
            "the value at x={x}, y={y} is {value}, and ids are whole numbers from 0 to {}",
            u32::MAX
        );
        return Err(if value < 0.0 || value.is_nan() {
            let message =
                message + "; if it marks the lines between segments, set template_kind=zero_lines";
            ErrorKind::InvalidLabels.because(message).settled_by("template_kind")
        } else {
            ErrorKind::InvalidLabels.because(message)
        });
    }
    Ok(samples.map(0, |value| value as u32))
}

/// Numbers colors from 1 in the order that they first appear. The one that most likely means
/// "nothing" is 0: transparent, or else black, or else white.
fn number_colors(planes: &[Array2<f32>], opacity: Option<&Array2<f32>>) -> Values {
    type ColorKey = [u32; 4];
    const CLEAR: ColorKey = [0; 4];
    let solid = |value: f32| -> ColorKey { [value.to_bits(), value.to_bits(), value.to_bits(), 1] };
    let channel = |index: usize| &planes[index.min(planes.len() - 1)];
    let mut numbers = FxHashMap::<ColorKey, u32>::default();
    let mut last = None;
    let mut map = Values::from_shape_fn(planes[0].dim(), |at| {
        let [red, green, blue] = [0, 1, 2].map(|index| channel(index)[at].to_bits());
        let key = if opacity.is_some_and(|opacity| opacity[at] == 0.0) {
            CLEAR
        } else {
            [red, green, blue, 1]
        };
        if last.is_none_or(|(known, _)| known != key) {
            let next = numbers.len() as u32 + 1;
            last = Some((key, *numbers.entry(key).or_insert(next)));
        }
        last.map_or(0, |(_, number)| number)
    });
    let nothing = [CLEAR, solid(0.0), solid(255.0), solid(65535.0)];
    if let Some(&nothing) = nothing.iter().find_map(|key| numbers.get(key)) {
        map.mapv_inplace(|id| if id == nothing { 0 } else { id - u32::from(id > nothing) });
    }
    map
}

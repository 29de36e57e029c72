//! The sampler's inputs, whose values are taken as stored: no lines and no numbering.

use ndarray::Array2;

use super::open::read_plane;
use crate::read::{ColorModel, Pixels};
use crate::{ErrorKind, Frame, Result, Source};

/// Stored values or palette indices: 0 is unmarked, 1 the object and 2 the background.
pub fn read_scribbles(source: &Source, frame: Frame) -> Result<Array2<u8>> {
    source.blame(|| {
        let planes = stored_planes(&exact_pixels(source, frame)?);
        let advice = "scribbles hold 0 (unmarked), 1 (object) or 2 (background), as values or palette indices";
        if Pixels::has_color(&planes) {
            return Err(ErrorKind::InvalidValue.because(format!("it is in color; {advice}")));
        }
        match planes[0].indexed_iter().find(|(_, value)| ![0.0, 1.0, 2.0].contains(*value)) {
            Some(((y, x), value)) => {
                let message = format!("the value at x={x}, y={y} is {value}; {advice}");
                Err(ErrorKind::InvalidValue.because(message))
            }
            None => Ok(planes[0].mapv(|value| value as u8)),
        }
    })
}

/// True where the stored value or palette index is not 0.
pub fn read_shape(source: &Source, frame: Frame) -> Result<Array2<bool>> {
    source.blame(|| {
        let pixels = exact_pixels(source, frame)?;
        let mut shape = Array2::from_elem(frame.dim(), false);
        for plane in stored_planes(&pixels) {
            shape.zip_mut_with(&plane, |inside, value| *inside |= value.abs() > 0.0);
        }
        // Black paint on a clear layer.
        Ok(match pixels.opacity().filter(|_| !shape.iter().any(|&inside| inside)) {
            Some(opacity) => opacity.mapv(|opacity| opacity > 0.0),
            None => shape,
        })
    })
}

fn exact_pixels(source: &Source, frame: Frame) -> Result<Pixels> {
    let pixels = read_plane(source, frame)?.pixels;
    if pixels.layout.lossy {
        let message =
            "JPEG compression has changed its values; draw it again and save it as PNG or TIFF";
        return Err(ErrorKind::InvalidLabels.because(message));
    }
    Ok(pixels)
}

/// Each channel but alpha, with 0 where it is transparent.
fn stored_planes(pixels: &Pixels) -> Vec<Array2<f32>> {
    if matches!(pixels.layout.color, ColorModel::Palette(_)) {
        return vec![pixels.channel(0)];
    }
    let opacity = pixels.opacity();
    let plane = |channel: usize| {
        let mut plane = pixels.channel(channel);
        if let Some(opacity) = &opacity {
            plane.zip_mut_with(opacity, |value, &opacity| *value *= f32::from(opacity > 0.0));
        }
        plane
    };
    (0..pixels.layout.channels()).map(plane).collect()
}

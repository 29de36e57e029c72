//! A decoded plane, and its reading as a picture.

use ndarray::{Array2, Axis, Zip};
use ringcut_engine::Image;

use super::{ColorModel, Layout, Number, SampleBuffer, with_samples};
use crate::Result;
use crate::tiff_directory::ByteOrder;

pub struct Pixels {
    pub samples: SampleBuffer,
    pub layout: Layout,
}

fn brightness(red: f32, green: f32, blue: f32) -> f32 {
    green + 0.299 * (red - green) + 0.114 * (blue - green)
}

impl Pixels {
    pub fn grey(values: Array2<f64>) -> Self {
        let layout = Layout::plain(values.dim(), 1, Number::Float(64));
        Self { samples: SampleBuffer::F64(values.insert_axis(Axis(0))), layout }
    }

    pub(super) fn interleaved(bytes: Vec<u8>, layout: &Layout, order: ByteOrder) -> Result<Self> {
        Ok(Self {
            samples: SampleBuffer::interleaved(bytes, layout, order)?,
            layout: layout.clone(),
        })
    }

    /// How opaque each pixel is, or `None` if all are alike. Some programs leave alpha at 0.
    pub fn opacity(&self) -> Option<Array2<f32>> {
        self.opacity_varies().then(|| self.stored_opacity()).flatten()
    }

    pub fn opacity_varies(&self) -> bool {
        self.alpha().is_some_and(|(sample, opacity)| self.samples.varies(sample, opacity))
    }

    /// How opaque the file says that each pixel is, even if all are alike.
    pub fn stored_opacity(&self) -> Option<Array2<f32>> {
        self.alpha().map(|(sample, opacity)| self.samples.map(sample, opacity))
    }

    /// The sample that tells a pixel's opacity, and the opacity for each of its values.
    fn alpha(&self) -> Option<(usize, impl Fn(f64) -> f32)> {
        let (sample, palette) = match &self.layout.color {
            _ if self.layout.alpha => (self.layout.samples - 1, None),
            ColorModel::Palette(colors) if colors.iter().any(|color| color[3] != u8::MAX) => {
                (0, Some(colors))
            }
            _ => return None,
        };
        Some((sample, move |value: f64| match palette {
            Some(colors) => colors.get(value as usize).map_or(0.0, |color| color[3].into()),
            None => value as f32,
        }))
    }

    fn looked_up(&self, colors: &[[u8; 4]], value: impl Fn([f32; 4]) -> f32) -> Array2<f32> {
        let table: Vec<f32> = colors.iter().map(|color| value(color.map(f32::from))).collect();
        self.samples.map(0, |index| table.get(index as usize).copied().unwrap_or(0.0))
    }

    /// One stored channel. Infinities are missing data, like NaN.
    pub fn channel(&self, channel: usize) -> Array2<f32> {
        if self.layout.number.full_scale().is_some() {
            return self.samples.map(channel, |value| value as f32);
        }
        self.samples.map(
            channel,
            |value| {
                if (value as f32).is_finite() { value as f32 } else { f32::NAN }
            },
        )
    }

    /// Drops the other samples, which leaves a grey plane.
    pub fn keep_sample(&mut self, sample: usize) {
        with_samples!(&mut self.samples, array => array.collapse_axis(Axis(0), sample));
        self.layout = Layout { samples: 1, color: ColorModel::Grey, alpha: false, ..self.layout };
    }

    /// The planes that a viewer shows: one for grey, or three.
    pub fn shown(&self) -> Vec<Array2<f32>> {
        match &self.layout.color {
            ColorModel::Grey | ColorModel::Bands => vec![self.channel(0)],
            ColorModel::WhiteIsZero => {
                let white = self.layout.full_scale().unwrap_or(1.0);
                vec![self.channel(0).mapv_into(|value| white - value)]
            }
            ColorModel::Rgb => (0..3).map(|channel| self.channel(channel)).collect(),
            ColorModel::Palette(colors) => {
                // Electron microscopes give a few entries of a grey ramp to colored annotations.
                let greys = colors.iter().filter(|c| c[0] == c[1] && c[1] == c[2]).count();
                if 10 * greys >= 9 * colors.len() {
                    return vec![self.looked_up(colors, |[r, g, b, _]| brightness(r, g, b))];
                }
                (0..3).map(|channel| self.looked_up(colors, |color| color[channel])).collect()
            }
        }
    }

    /// The brightness of one plane or three. It is exact where they are equal.
    pub fn luma(mut planes: Vec<Array2<f32>>) -> Array2<f32> {
        if let [red, green, blue] = &mut planes[..] {
            Zip::from(red).and(&*green).and(&*blue).for_each(|red, &green, &blue| {
                *red = brightness(*red, green, blue);
            });
        }
        planes.swap_remove(0)
    }

    /// Whether planes differ anywhere. Missing data is equal to itself here.
    pub fn has_color(planes: &[Array2<f32>]) -> bool {
        planes
            .windows(2)
            .any(|pair| !Zip::from(&pair[0]).and(&pair[1]).all(|a, b| a.to_bits() == b.to_bits()))
    }

    /// Makes planes into an image. What is fully transparent has no meaning, so it is missing.
    pub fn image(mut planes: Vec<Array2<f32>>, opacity: Option<Array2<f32>>) -> Image {
        if let Some(opacity) = opacity {
            for plane in &mut planes {
                plane.zip_mut_with(&opacity, |value, &opacity| {
                    *value = if opacity == 0.0 { f32::NAN } else { *value };
                });
            }
        }
        if planes.len() == 1 {
            return Image::grey(planes.remove(0));
        }
        let views: Vec<_> = planes.iter().map(|plane| plane.view()).collect();
        Image::new(ndarray::stack(Axis(0), &views).expect("the planes of one image are alike"))
    }
}

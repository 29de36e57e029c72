//! Decodes a stack's slices as images, probabilities or labels.

use ndarray::Array2;
use ringcut_engine::grid::{Rect, Size};
use ringcut_engine::{Image, LabelMap};

use super::ImageStack;
use crate::read::{ColorModel, ImageFile, Pixels};
use crate::source::{SliceSource, check_bounds};
use crate::template::{TemplateKind, into_labels, labels_of};
use crate::{ErrorKind, Result};

impl SliceSource for ImageStack {
    fn slices(&self) -> usize {
        self.slices.len()
    }

    fn size(&self) -> Size {
        self.dim().into()
    }

    /// Decodes the slice's whole plane, and converts only the part.
    fn read(&self, slice: usize, part: Rect) -> Result<Image> {
        check_bounds(self, slice, part)?;
        let mut pixels = self.pixels(slice)?;
        // Asked before the cut: a part that is all transparent would look like unused alpha.
        let uses_alpha = pixels.opacity_varies();
        pixels.samples.crop(part);
        let opacity = if uses_alpha { pixels.stored_opacity() } else { None };
        let mut planes = pixels.shown();
        let whole_slice = (part.size == self.size()).then_some((slice, &planes[..]));
        if !self.has_color(whole_slice)? {
            planes = vec![Pixels::luma(planes)];
        } else if planes.len() == 1 {
            planes.resize(3, planes[0].clone());
        }
        // Where 8-bit and 16-bit files are mixed, white must be the same in both.
        let whites = pixels.layout.full_scale().zip(self.files[0].header.layout.full_scale());
        if let Some((own, usual)) = whites.filter(|(own, usual)| own != usual) {
            planes.iter_mut().for_each(|plane| plane.mapv_inplace(|value| value * usual / own));
        }
        Ok(Pixels::image(planes, opacity))
    }
}

impl ImageStack {
    /// A slice's values as stored. All slices of a stack have the same number of channels.
    pub fn image(&self, slice: usize) -> Result<Image> {
        self.read_whole(slice)
    }

    /// Floats as they are, and 1 to 16 bits over their full range. NaN is missing data.
    pub fn probability(&self, slice: usize) -> Result<Array2<f32>> {
        let mut pixels = self.pixels(slice)?;
        // How a map is shown does not change its probabilities.
        if pixels.layout.color == ColorModel::WhiteIsZero {
            pixels.layout.color = ColorModel::Grey;
        }
        self.file(slice).source.blame(|| {
            let planes = pixels.shown();
            if Pixels::has_color(&planes) {
                let message =
                    "a probability map is gray, and this is in color; set `channel` to use one";
                return Err(ErrorKind::Ambiguous.because(message).settled_by("channel"));
            }
            let white = pixels.layout.full_scale().unwrap_or(1.0);
            let image = Pixels::image(vec![Pixels::luma(planes)], pixels.opacity());
            let values = image.plane(0).mapv(|value| value / white);
            // A softmax in single precision may overshoot by a rounding error.
            match values.indexed_iter().find(|(_, value)| (**value - 0.5).abs() > 0.500_01) {
                Some(((y, x), value)) => Err(ErrorKind::InvalidValue.because(format!(
                    "the value at x={x}, y={y} is {value}; probabilities lie between 0 and 1"
                ))),
                None => Ok(values.mapv_into(|value| value.clamp(0.0, 1.0))),
            }
        })
    }

    /// A slice read by the rules for templates.
    pub fn labels(&self, slice: usize) -> Result<LabelMap> {
        self.labels_as(slice, TemplateKind::Auto)
    }

    pub fn labels_as(&self, slice: usize, kind: TemplateKind) -> Result<LabelMap> {
        let pixels = self.pixels(slice)?;
        self.file(slice).source.blame(|| Ok(into_labels(labels_of(&pixels, kind)?.labels)))
    }

    fn file(&self, slice: usize) -> &ImageFile {
        &self.files[self.slices[slice].file]
    }

    fn pixels(&self, slice: usize) -> Result<Pixels> {
        let place = self.slices[slice].place;
        let mut pixels = self.file(slice).pixels(place.page)?;
        self.frame.cut(&mut pixels.samples);
        if let Some(sample) = place.sample {
            pixels.keep_sample(sample);
        }
        Ok(pixels)
    }

    /// Grey is often saved as RGB, so the first slice that is not blank decides for the stack.
    /// `decoded` is a whole slice with its planes, which need not be decoded again.
    fn has_color(&self, decoded: Option<(usize, &[Array2<f32>])>) -> Result<bool> {
        if let Some(&known) = self.has_color.get() {
            return Ok(known);
        }
        let verdict = |planes: &[Array2<f32>]| {
            let blank =
                planes[0].iter().all(|value| value.to_bits() == planes[0][[0, 0]].to_bits());
            if Pixels::has_color(planes) { Some(true) } else { (!blank).then_some(false) }
        };
        let mut found = None;
        for slice in 0..self.slices() {
            let color = &self.file(slice).header.layout.color;
            found = match color {
                ColorModel::Rgb | ColorModel::Palette(_) => match decoded {
                    Some((known, planes)) if known == slice => verdict(planes),
                    _ => verdict(&self.pixels(slice)?.shown()),
                },
                _ => Some(false),
            };
            if found.is_some() {
                break;
            }
        }
        Ok(*self.has_color.get_or_init(|| found.unwrap_or(false)))
    }
}

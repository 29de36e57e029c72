//! A stack of slices, in one file or many.

mod files;
mod options;
mod order;
mod reading;
mod select;
mod slices;

use std::sync::OnceLock;

pub use options::{Order, Planes, StackOptions};
pub use order::slice_order;
pub use reading::StackReading;

use self::files::Files;
use self::select::SliceAddress;
use super::limits::{MAX_SLICES, check_count};
use super::read::ImageFile;
use super::{Crop, ErrorKind, Frame, Result, Source};

/// Opening reads headers. A slice is decoded each time it is asked for, by any thread.
pub struct ImageStack {
    files: Vec<ImageFile>,
    slices: Vec<SliceEntry>,
    frame: Frame,
    reading: StackReading,
    warnings: Vec<String>,
    has_color: OnceLock<bool>,
}

#[derive(Clone, Copy)]
struct SliceEntry {
    file: usize,
    /// Among several of its file.
    number: Option<usize>,
    place: SliceAddress,
    origin: (usize, usize),
}

impl ImageStack {
    /// Opens a file that must hold one image.
    pub fn single(source: Source, options: &StackOptions) -> Result<Self> {
        let stack = Self::open(vec![source.clone()], options)?;
        let refusal = |advice: &str| {
            let message = format!("it holds {} slices; {advice}", stack.slices());
            ErrorKind::Ambiguous.because(message).in_file(source.name())
        };
        if select::color_is_slices(&stack.files[0].header, options) {
            return Err(
                refusal("if they are red, green and blue, set planes=color").settled_by("planes")
            );
        }
        if stack.slices() > 1 { Err(refusal("send one")) } else { Ok(stack) }
    }

    pub fn open(sources: Vec<Source>, options: &StackOptions) -> Result<Self> {
        let order = options.order.unwrap_or_default();
        let Files { files, uploads, sorted, mut warnings, .. } = Files::open(&sources, order)?;
        let mut slices = list_slices(&files, &uploads, options)?;
        if order == Order::Reverse {
            slices.reverse();
        }
        let first = &files[0];
        let (header, name) = (&first.header, first.source.name());
        let whole = common_dim(&files)?;
        warnings.extend(reading::file_warnings(&files));
        if options.planes.is_none() && select::color_is_slices(header, options) {
            warnings.push(format!(
                "{name}: tifffile marks any array of {} planes as RGB, so they were read as slices; \
                 for a color image, set planes=color",
                header.layout.samples
            ));
        }
        let banner = if options.crop.is_none() { first.rows_above_banner()? } else { None };
        let banner =
            banner.map(|rows| Crop::Box { x: 0, y: 0, width: whole.1 as u32, height: rows as u32 });
        if let Some(crop) = banner {
            warnings.push(format!(
                "{name}: crop={crop} leaves out its banner; set crop=none to keep it"
            ));
        }
        let crop = options.crop.or(banner).unwrap_or(Crop::None);
        let frame = Frame::new(whole, crop)?;
        let spacing = options.spacing.map(|spacing| (spacing, "field")).or(header.spacing);

        let mut used: Vec<usize> = slices.iter().map(|slice| slice.file).collect();
        used.dedup();
        let formats: std::collections::BTreeSet<_> = files.iter().map(|file| file.format).collect();
        let reading = StackReading {
            slices: slices.len(),
            width: frame.dim().1,
            height: frame.dim().0,
            formats: formats.into_iter().collect(),
            sample_type: header.layout.number.to_string(),
            color: header.layout.color.name().to_owned(),
            order: match order {
                Order::Auto if sorted => Order::Name,
                Order::Auto => Order::Upload,
                chosen => chosen,
            },
            files: used.iter().map(|&file| files[file].source.name().to_owned()).collect(),
            channel: options.channel,
            time: options.time,
            orientation: header.layout.orientation,
            crop,
            spacing: spacing.map(|(spacing, _)| spacing),
            spacing_from: spacing.map(|(_, from)| from.to_owned()),
        };
        Ok(Self { files, slices, frame, reading, warnings, has_color: OnceLock::new() })
    }

    pub fn slices(&self) -> usize {
        self.slices.len()
    }

    /// `(height, width)` after the crop.
    pub fn dim(&self) -> (usize, usize) {
        self.frame.dim()
    }

    /// The memory that decoding a slice takes beyond 16 bytes for each pixel that is kept.
    pub fn excess_bytes(&self) -> u64 {
        // Samples are held as they were stored and as numbers.
        let decoded = self.files.iter().map(|file| &file.header.layout).map(|layout| {
            2 * layout.dim.0 * layout.dim.1 * layout.samples * layout.number.bits().div_ceil(8)
        });
        decoded.max().unwrap_or(0).saturating_sub(16 * self.dim().0 * self.dim().1) as u64
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    pub fn reading(&self) -> &StackReading {
        &self.reading
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The name of a slice's file, with `#` and the slice's number in it if it holds several.
    pub fn slice_name(&self, slice: usize) -> String {
        let SliceEntry { file, number, .. } = self.slices[slice];
        let name = self.files[file].source.name();
        number.map_or_else(|| name.to_owned(), |number| format!("{name}#{number}"))
    }

    /// The source that a slice came in, counted as given, and its number among that source's slices.
    pub fn origin(&self, slice: usize) -> (usize, usize) {
        self.slices[slice].origin
    }
}

fn list_slices(
    files: &[ImageFile],
    uploads: &[usize],
    options: &StackOptions,
) -> Result<Vec<SliceEntry>> {
    let mut slices: Vec<SliceEntry> = Vec::new();
    for (file, (image, &upload)) in files.iter().zip(uploads).enumerate() {
        let places = image.source.blame(|| select::places(&image.header, options))?;
        for (number, &place) in places.iter().enumerate() {
            let before =
                slices.last().map(|slice| slice.origin).filter(|origin| origin.0 == upload);
            slices.push(SliceEntry {
                file,
                number: (places.len() > 1).then_some(number),
                place,
                origin: (upload, before.map_or(0, |origin| origin.1 + 1)),
            });
        }
        image.source.blame(|| check_count(slices.len(), MAX_SLICES, "slices"))?;
    }
    if slices.is_empty() {
        return Err(ErrorKind::Empty.because("the files hold no slice"));
    }
    Ok(slices)
}

fn common_dim(files: &[ImageFile]) -> Result<(usize, usize)> {
    let dim = |file: &ImageFile| file.header.layout.shown_dim();
    let (height, width) = dim(&files[0]);
    let Some(odd) = files.iter().find(|file| dim(file) != (height, width)) else {
        return Ok((height, width));
    };
    let ((rows, columns), first) = (dim(odd), files[0].source.name());
    let message = format!(
        "it is {columns} x {rows} pixels and {first} is {width} x {height}; send slices of one size"
    );
    Err(ErrorKind::SizeMismatch.because(message).in_file(odd.source.name()))
}

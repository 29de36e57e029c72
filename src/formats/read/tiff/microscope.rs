//! The pixel size and the banner of an FEI (Thermo Fisher) or Zeiss electron micrograph.

use encoding_rs::WINDOWS_1252;
use ndarray::{Array2, ArrayView1};
use tiff::tags::Tag;

use super::imagej::value_of;
use crate::formats::read::{Header, Pixels};
use crate::formats::spacing::micrometers;
use crate::formats::tiff_directory::Directory;
use crate::formats::{Result, Source, Spacing};

const FEI_HELIOS: Tag = Tag::Unknown(34682);
const FEI_SFEG: Tag = Tag::Unknown(34680);
const ZEISS_SEM: Tag = Tag::Unknown(34118);
/// A Zeiss banner is found in the pixels, and opening a file must stay cheap.
const MAX_SEARCHED_PIXELS: usize = 8192 * 6144;

pub(super) fn read(tags: &mut Directory<'_>, source: &Source, header: &mut Header) -> Result<()> {
    let mut text = |tag| -> Result<_> {
        Ok(tags.bytes(tag)?.map(|bytes| WINDOWS_1252.decode(&bytes).0.into_owned()))
    };
    let (height, width) = header.layout.dim;
    let (spacing, rows) = if let Some(fei) = text(FEI_HELIOS)?.or(text(FEI_SFEG)?) {
        let number = |key: &str| value_of(&fei, key)?.parse::<f64>().ok();
        let size = number("PixelWidth").zip(number("PixelHeight"));
        let spacing = size.and_then(|(x, y)| Spacing::new(x * 1e6, y * 1e6, None));
        // Programs that resize an image keep its tags, which then describe another one.
        if number("ResolutionX").is_some_and(|columns| columns != width as f64) {
            return Ok(());
        }
        (spacing.map(|spacing| (spacing, "fei")), number("ResolutionY").map(|rows| rows as usize))
    } else if let Some(zeiss) = text(ZEISS_SEM)? {
        let spacing =
            zeiss_pixel_size(&zeiss, width).and_then(|size| Spacing::new(size, size, None));
        let mut rows = None;
        if height * width <= MAX_SEARCHED_PIXELS {
            let pixels = header.decoder.decode(source, &header.layout, 0)?;
            rows = zeiss_banner(
                &Pixels::luma(pixels.shown()),
                pixels.layout.full_scale().unwrap_or(1.0),
            );
        }
        (spacing.map(|spacing| (spacing, "zeiss")), rows)
    } else {
        return Ok(());
    };
    header.spacing = header.spacing.or(spacing);
    header.rows_above_banner =
        rows.filter(|rows| (1..height).contains(rows) && header.layout.orientation == 1);
    Ok(())
}

fn zeiss_pixel_size(text: &str, width: usize) -> Option<f64> {
    let length = |key: &str| {
        let mut lines = text.lines().skip_while(|line| line.trim() != key);
        let (number, unit) = lines.nth(1)?.split_once('=')?.1.trim().split_once(' ')?;
        Some(number.parse::<f64>().ok()? * micrometers(unit)?)
    };
    // `AP_PIXEL_SIZE` is that of an image 1024 pixels wide, whatever the real width.
    length("AP_IMAGE_PIXEL_SIZE")
        .or_else(|| Some(length("AP_WIDTH")? / width as f64))
        .or_else(|| Some(length("AP_PIXEL_SIZE")? * 1024.0 / width as f64))
}

/// Zeiss draws its banner over the image and does not record where. It is a box of black and white
/// in the bottom quarter, with a ruled top edge.
fn zeiss_banner(image: &Array2<f32>, white: f32) -> Option<usize> {
    let drawn = |row: ArrayView1<'_, f32>| {
        row.iter().filter(|&&value| value == 0.0 || value == white).count() as f32
            / row.len() as f32
    };
    let height = image.nrows();
    let ruled = |&row: &usize| drawn(image.row(row)) > 0.95;
    let bottom = (height * 15 / 16..height).rfind(ruled)?;
    let top =
        (0..=bottom).rev().take_while(|&row| drawn(image.row(row)) > 0.6).filter(ruled).last()?;
    (top >= height * 3 / 4 && bottom - top >= 8).then_some(top)
}

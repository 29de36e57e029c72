//! The pixel size and the banner of an FEI (Thermo Fisher) or Zeiss electron micrograph.

use encoding_rs::WINDOWS_1252;
use ringcut_engine::grid::{Point, Rect, Size};
use tiff::tags::Tag;

use super::imagej::value_of;
use crate::read::{Banner, Header, Pixels};
use crate::spacing::micrometers;
use crate::tiff_directory::Directory;
use crate::{Result, Spacing};

const FEI_HELIOS: Tag = Tag::Unknown(34682);
const FEI_SFEG: Tag = Tag::Unknown(34680);
const ZEISS_SEM: Tag = Tag::Unknown(34118);

pub(super) fn read(tags: &mut Directory<'_>, header: &mut Header) -> Result<()> {
    let mut text = |tag| -> Result<_> {
        Ok(tags.bytes(tag)?.map(|bytes| WINDOWS_1252.decode(&bytes).0.into_owned()))
    };
    let (height, width) = header.layout.dim;
    let (spacing, banner) = if let Some(fei) = text(FEI_HELIOS)?.or(text(FEI_SFEG)?) {
        let number = |key: &str| value_of(&fei, key)?.parse::<f64>().ok();
        // Programs that resize an image keep its tags, which then describe another one.
        if number("ResolutionX").is_some_and(|columns| columns != width as f64) {
            return Ok(());
        }
        let size = number("PixelWidth").zip(number("PixelHeight"));
        let spacing = size.and_then(|(x, y)| Spacing::new(x * 1e6, y * 1e6, None));
        let rows = number("ResolutionY")
            .map(|rows| rows as usize)
            .filter(|rows| (1..height).contains(rows));
        (spacing.map(|spacing| (spacing, "fei")), rows.map(Banner::Below))
    } else if let Some(zeiss) = text(ZEISS_SEM)? {
        let spacing =
            zeiss_pixel_size(&zeiss, width).and_then(|size| Spacing::new(size, size, None));
        (spacing.map(|spacing| (spacing, "zeiss")), Some(Banner::Drawn))
    } else {
        return Ok(());
    };
    header.spacing = header.spacing.or(spacing);
    header.banner = banner.filter(|_| header.layout.orientation == 1);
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

/// The first row of a Zeiss banner: a box of black and white in the bottom quarter, ruled above
/// and below.
pub fn drawn_banner(mut pixels: Pixels) -> Option<usize> {
    let (height, width) = pixels.samples.dim();
    let skipped = height * 3 / 4;
    let size = Size { width, height: height - skipped };
    pixels.samples.crop(Rect { origin: Point::new(0, skipped), size });
    let (quarter, white) = (Pixels::luma(pixels.shown()), pixels.layout.full_scale()?);
    let drawn = |row: usize| {
        let pure = quarter.row(row).into_iter().filter(|&&value| value == 0.0 || value == white);
        pure.count() as f32 / width as f32
    };
    let ruled = |&row: &usize| drawn(row) > 0.95;
    let bottom = (quarter.nrows() * 3 / 4..quarter.nrows()).rfind(ruled)?;
    let top = (0..=bottom).rev().take_while(|&row| drawn(row) > 0.6).filter(ruled).last()?;
    // What reaches the top of the quarter is the specimen's own black or white.
    (top > 0 && bottom - top >= 8).then_some(skipped + top)
}

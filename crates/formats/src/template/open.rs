//! Hands a template's file to the reader of its format.

use super::plane::{TemplatePlane, more_than_one};
use super::text;
use crate::read::{Format, ImageFile, Unzipper};
use crate::{ErrorKind, Frame, Result, Source};

/// The one plane of a file, cropped to the frame.
pub(super) fn read_plane(source: &Source, frame: Frame) -> Result<TemplatePlane> {
    let mut plane = match Format::of(source)? {
        Format::Zip => match &Unzipper::default().members(source)?[..] {
            [only] if Format::of(only)? != Format::Zip => return read_plane(only, frame),
            members if members.iter().any(|file| file.name().contains("/xl/")) => {
                return Err(
                    ErrorKind::Unsupported.because("it is a workbook; save the sheet as CSV")
                );
            }
            members => return Err(more_than_one(members.len(), "files")),
        },
        Format::Text => text::read(source, frame)?,
        format => {
            let file = ImageFile::open(source.clone(), format)?;
            let [plane] = file.header.axes.planes[..] else {
                return Err(more_than_one(file.header.axes.planes.len(), "planes"));
            };
            frame.check(file.header.layout.shown_dim())?;
            let warnings = file.header.warnings.iter().cloned();
            let warnings = warnings.chain(file.header.turn_warning()).collect();
            TemplatePlane { pixels: file.pixels(plane.page)?, format, warnings }
        }
    };
    frame.check(plane.pixels.samples.dim())?;
    frame.cut(&mut plane.pixels.samples);
    Ok(plane)
}

//! Tells formats apart by content. Names and extensions are not trusted.

use serde::{Deserialize, Serialize};

use crate::tiff_directory::TiffVariant;
use crate::{Error, ErrorKind, Result, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "interface", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Png,
    Jpeg,
    Bmp,
    Tiff,
    Npy,
    Zip,
    /// A matrix of numbers.
    Text,
    Geojson,
    Coco,
}

/// Formats that are not read, but that people may well send.
const FOREIGN: [(&[u8], &str); 9] = [
    (b"GIF8", "a GIF"),
    (b"RIFF", "a WebP or AVI file"),
    (b"%PDF", "a PDF"),
    (b"\x89HDF", "an HDF5 file"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"MATLAB", "a MATLAB file"),
    (b"ZISRAW", "a Zeiss CZI file"),
    (b"8BPS", "a Photoshop file"),
    (b"version https://git-lfs", "a Git LFS pointer"),
];

impl Format {
    /// Whatever has no known signature is [`Format::Text`].
    pub fn of(source: &Source) -> Result<Self> {
        source.blame(|| match &source.read(0, 32)?[..] {
            [] => Err(ErrorKind::Empty.because("the file is empty")),
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Ok(Self::Jpeg),
            [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, _, 0, 0, 0, ..] => Ok(Self::Bmp),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(Self::Npy),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Ok(Self::Zip),
            head if TiffVariant::from_header(head).is_some() => Ok(Self::Tiff),
            head => match FOREIGN.iter().find(|(signature, _)| head.starts_with(signature)) {
                Some((_, what)) => Err(not_an_image(&format!("the file is {what}"))),
                None => Ok(Self::Text),
            },
        })
    }
}

pub(super) fn not_an_image(cause: &str) -> Error {
    ErrorKind::NotAnImage.because(format!("{cause}; send PNG, JPEG, BMP, TIFF or npy"))
}

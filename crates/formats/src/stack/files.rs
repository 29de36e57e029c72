//! From uploads to image files in slice order, with zips opened.

use super::Order;
use super::order::{Arrangement, arrange_members, arrange_uploads};
use crate::limits::{MAX_PLANES, MAX_SLICES, check_count};
use crate::read::{Format, ImageFile, Unzipper};
use crate::{ErrorKind, Result, Source};

/// A member with one of these extensions is meant as a slice, so it may not be passed over.
const IMAGE_EXTENSIONS: [&str; 7] = ["png", "jpg", "jpeg", "bmp", "tif", "tiff", "npy"];

#[derive(Default)]
pub(super) struct Files {
    pub files: Vec<ImageFile>,
    /// For each file, the upload that it came in.
    pub uploads: Vec<usize>,
    /// Names decided the order.
    pub sorted: bool,
    pub warnings: Vec<String>,
    unzipper: Unzipper,
    planes: usize,
}

impl Files {
    pub fn open(sources: &[Source], order: Order) -> Result<Self> {
        check_count(sources.len(), MAX_SLICES, "slices")?;
        let mut found = Self::default();
        let names: Vec<&str> = sources.iter().map(Source::name).collect();
        for upload in found.follow(arrange_uploads(&names, order)) {
            let source = &sources[upload];
            match Format::of(source)? {
                Format::Zip => source.blame(|| found.add_zip(source, order))?,
                format => {
                    let file = found.admit(source, format)?;
                    found.files.push(file);
                }
            }
            found.uploads.resize(found.files.len(), upload);
        }
        Ok(found)
    }

    fn admit(&mut self, source: &Source, format: Format) -> Result<ImageFile> {
        let file = ImageFile::open(source.clone(), format)?;
        self.planes += file.header.axes.planes.len();
        source.blame(|| check_count(self.planes, MAX_PLANES, "planes"))?;
        Ok(file)
    }

    fn follow(&mut self, arrangement: Arrangement) -> Vec<usize> {
        self.sorted |= arrangement.sorted;
        self.warnings.extend(arrangement.warnings);
        arrangement.order
    }

    fn add_zip(&mut self, zip: &Source, order: Order) -> Result<()> {
        let (mut images, mut others) = (Vec::new(), Vec::new());
        for member in self.unzipper.members(zip)? {
            let extension = member.name().rsplit('.').next().unwrap_or_default().to_lowercase();
            match Format::of(&member).and_then(|format| self.admit(&member, format)) {
                Ok(file) => images.push(Some(file)),
                Err(error)
                    if matches!(error.kind, ErrorKind::NotAnImage | ErrorKind::Empty)
                        && !IMAGE_EXTENSIONS.contains(&extension.as_str()) =>
                {
                    others.push(member);
                }
                Err(error) => return Err(error),
            }
            check_count(self.files.len() + images.len(), MAX_SLICES, "slices")?;
        }
        if images.is_empty() {
            let message = "the zip holds no PNG, JPEG, BMP, TIFF or npy file";
            return Err(ErrorKind::NotAnImage.because(message));
        }
        if let Some(first) = others.first() {
            let (count, first) = (others.len(), first.name());
            self.warnings.push(format!(
                "{count} file(s) that are not images were left out, such as {first}"
            ));
        }
        let names: Vec<&str> = images.iter().flatten().map(|file| file.source.name()).collect();
        let order = self.follow(arrange_members(&names, order)?);
        self.files.extend(order.into_iter().filter_map(|member| images[member].take()));
        Ok(())
    }
}

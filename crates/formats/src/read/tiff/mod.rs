//! TIFF and BigTIFF: which pages are planes, and what ImageJ, OME and microscopes say about them.

mod axes;
mod chunk;
mod decode;
mod imagej;
mod microscope;
mod ome;
mod page;

use rustc_hash::FxHashSet;
use tiff::tags::Tag;

use self::decode::Tiff;
use self::imagej::ImageJ;
pub(super) use self::microscope::drawn_banner;
use self::page::TiffPage;
use super::{Axes, ColorModel, Header, Layout};
use crate::input_file::SourceReader;
use crate::limits::{MAX_PLANES, check_count};
use crate::tiff_directory::{Directory, TiffVariant};
use crate::{Error, ErrorKind, Result, Source};

pub(super) fn open(source: &Source) -> Result<Header> {
    let (variant, first) = TiffVariant::from_header(&source.read(0, 16)?)
        .ok_or_else(|| Error::damaged("its header is not whole"))?;
    let mut reader = source.reader()?;
    let PageList { mut layout, offsets, others } =
        PageList::read(&mut reader, variant, first, source.len())?;
    let mut tags = Directory::read(&mut reader, variant, offsets[0])?;
    let description = tags.bytes(Tag::ImageDescription)?.unwrap_or_default();
    let description = String::from_utf8_lossy(&description);
    let description = description.trim_end_matches('\0');

    let mut tiff = Tiff { variant, offsets, contiguous: false };
    let mut pages = tiff.offsets.len();
    let mut warnings = Vec::new();
    let (axes, spacing) = if let Some(ome) = ome::read(description, layout.samples)? {
        warnings.extend(ome.warning);
        (ome.axes, ome.spacing.map(|spacing| (spacing, "ome")))
    } else if let Some(imagej) = ImageJ::read(description) {
        let mut axes = imagej.axes(pages)?;
        if pages == 1 && imagej.images() > 1 {
            let page = TiffPage::read(&mut tags, source.len())?;
            if page.is_alone(tiff.offsets[0], source.len()) {
                // Programs that split a stack into files copy its description to each.
                warnings.push(format!(
                    "it is one plane of the {} that its description lists; check that each file \
                     is a slice of one channel",
                    imagej.images()
                ));
                axes = Axes::slices(1);
            } else {
                // Past 4 GB ImageJ writes one directory, and the planes one after another.
                pages = page.contiguous_planes(source.len());
                tiff.contiguous = true;
            }
        } else if axes.planes.len() < pages {
            return Err(ErrorKind::Ambiguous.because(format!(
                "it holds {pages} pages and its ImageJ description lists {}; save the stack again",
                axes.planes.len()
            )));
        } else {
            warnings.extend(explain_others(&layout, pages, &others)?);
        }
        // A lookup table only tints or inverts measured intensities.
        if let ColorModel::Palette(colors) = &layout.color {
            let is_inverted = colors[0] == [u8::MAX; 4] && colors[colors.len() - 1][..3] == [0; 3];
            layout.color = if is_inverted { ColorModel::WhiteIsZero } else { ColorModel::Grey };
        }
        (axes, imagej.spacing(&mut tags)?.map(|spacing| (spacing, "imagej")))
    } else {
        warnings.extend(explain_others(&layout, pages, &others)?);
        (axes::from_tifffile(description, &layout, pages)?.unwrap_or(Axes::slices(pages)), None)
    };
    if axes.planes.iter().any(|plane| plane.page >= pages) {
        let planes = axes.planes.len();
        return Err(Error::damaged(format!("it lists {planes} planes and holds {pages}")));
    }
    let mut header = Header { axes, spacing, warnings, ..Header::new(layout, tiff)? };
    microscope::read(&mut tags, &mut header)?;
    Ok(header)
}

/// A file's pages, without those that it marks as thumbnails or masks.
struct PageList {
    layout: Layout,
    /// The directories of the first page and of those like it.
    offsets: Vec<u64>,
    /// The number and layout of each page that is unlike the first.
    others: Vec<(usize, Layout)>,
}

impl PageList {
    fn read(
        reader: &mut SourceReader,
        variant: TiffVariant,
        first: u64,
        file_len: u64,
    ) -> Result<Self> {
        const REDUCED_OR_MASK: u64 = 0b101;
        let (mut next, mut seen, mut found) = (first, FxHashSet::default(), None::<Self>);
        // Pages may share tables, but not so that a small file takes long to read.
        let mut allowance = 2 * file_len + (32 << 20);
        while next != 0 {
            if !seen.insert(next) {
                return Err(Error::damaged("its pages form a loop"));
            }
            check_count(seen.len(), MAX_PLANES, "pages")?;
            let offset = next;
            let mut tags = Directory::read(reader, variant, offset)?;
            next = tags.next;
            let is_only_choice = next == 0 && found.is_none();
            let is_plane =
                tags.number(Tag::NewSubfileType, 0)? & REDUCED_OR_MASK == 0 || is_only_choice;
            let page = is_plane.then(|| TiffPage::read(&mut tags, file_len)).transpose()?;
            allowance = allowance
                .checked_sub(tags.fetched)
                .ok_or_else(|| Error::damaged("its directories overlap"))?;
            let Some(TiffPage { layout, .. }) = page else { continue };
            match &mut found {
                None => found = Some(Self { layout, offsets: vec![offset], others: Vec::new() }),
                Some(pages) if pages.is_like(&layout) => pages.offsets.push(offset),
                Some(pages) => pages
                    .others
                    .push((seen.len() - 1, Layout { color: ColorModel::Grey, ..layout })),
            }
        }
        found.ok_or_else(|| ErrorKind::Empty.because("the TIFF has no pages"))
    }

    /// Palettes may differ: programs that save a stack of colors choose one for each page.
    fn is_like(&self, page: &Layout) -> bool {
        let kind = |of: &Layout| (of.dim, of.samples, of.number, of.orientation, of.color.name());
        kind(page) == kind(&self.layout)
    }
}

/// Passes over previews. Any other odd page may be a slice, which must not go missing.
fn explain_others(
    layout: &Layout,
    pages: usize,
    others: &[(usize, Layout)],
) -> Result<Option<String>> {
    let describe =
        |of: &Layout| format!("{} x {} x {} {}", of.dim.1, of.dim.0, of.samples, of.number);
    let is_preview = |other: &Layout| {
        let small =
            other.dim.0 <= layout.dim.0.div_ceil(2) && other.dim.1 <= layout.dim.1.div_ceil(2);
        small || (pages + others.len() == 2 && other.dim == layout.dim)
    };
    if let Some((page, other)) = others.iter().find(|(_, other)| !is_preview(other)) {
        return Err(ErrorKind::SizeMismatch.because(format!(
            "page {page} is {} and the first is {}; save slices of one size and type",
            describe(other),
            describe(layout)
        )));
    }
    Ok(others.first().map(|(page, other)| {
        format!(
            "pages unlike the first ({}) are not slices and were left out, such as page {page} ({})",
            describe(layout),
            describe(other)
        )
    }))
}

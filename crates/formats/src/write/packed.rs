//! Label maps as runs, for storage: small, and faster than any general compressor.
//!
//! After the height and width (u32 each) come the runs in raster order, each an id (u32) and a
//! length (u16), all little-endian.

use ndarray::Array2;
use ringcut_engine::grid::{Id, Label, LabelMap};
use ringcut_engine::labels::Runs;

use crate::limits::check_dim;
use crate::tiff_directory::ByteOrder;
use crate::{Error, Result};

/// Takes labels, or any other values of 32 bits that come in long runs.
pub fn pack_labels<T: Id + Into<u32>>(labels: &Array2<T>) -> Vec<u8> {
    let mut out = [labels.nrows(), labels.ncols()].map(|side| (side as u32).to_le_bytes()).concat();
    Runs::new(labels.view()).for_each(|id, span| {
        let length = u16::try_from(span.x.len()).expect("no side is above MAX_SIDE");
        out.extend(id.into().to_le_bytes());
        out.extend(length.to_le_bytes());
    });
    out
}

pub fn unpack_runs(bytes: &[u8]) -> Result<Runs> {
    let damaged = || Error::damaged("stored labels do not fill their slice");
    let number = |bytes: &[u8]| ByteOrder::Little.read(bytes) as usize;
    let (header, runs) = bytes.split_at_checked(8).ok_or_else(damaged)?;
    let dim = (number(&header[..4]), number(&header[4..]));
    check_dim(dim)?;
    let runs = runs.as_chunks::<6>().0.iter();
    Runs::from_lengths(dim.1, runs.map(|run| (Label(number(&run[..4]) as u32), number(&run[4..]))))
        .filter(|runs| runs.dim() == dim)
        .ok_or_else(damaged)
}

pub fn unpack_labels(bytes: &[u8]) -> Result<LabelMap> {
    Ok(unpack_runs(bytes)?.to_array())
}

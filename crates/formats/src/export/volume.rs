//! The labels themselves, as one volume.

use std::io::Write;

use ringcut_engine::Label;

use super::label_stack::{LabelStack, each_slice};
use crate::Result;
use crate::write::npy::write_header;
use crate::write::tiff::{EncodedPage, PageWriter};

pub(super) fn tiff(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let mut pages = PageWriter::new(stack.slices(), stack.spacing());
    each_slice(stack, |_, runs| Ok(EncodedPage::of_labels(&runs)), |page| pages.write(page, out))
}

pub(super) fn npy(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let (height, width) = stack.labels(0)?.dim();
    write_header::<u32>(&[stack.slices(), height, width], out)?;
    voxels(stack, |label| label.0.to_ne_bytes(), out)
}

/// Legacy structured points. The ids belong to cells, since values at points are interpolated.
pub(super) fn vtk(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let (depth, (height, width)) = (stack.slices(), stack.labels(0)?.dim());
    let (x, y, z) = stack.spacing().map_or((1.0, 1.0, 1.0), |s| (s.x, s.y, s.z.unwrap_or(s.x)));
    writeln!(out, "# vtk DataFile Version 3.0\nringcut labels\nBINARY\nDATASET STRUCTURED_POINTS")?;
    writeln!(out, "DIMENSIONS {} {} {}", width + 1, height + 1, depth + 1)?;
    writeln!(out, "SPACING {x} {y} {z}\nORIGIN 0 0 0\nCELL_DATA {}", width * height * depth)?;
    writeln!(out, "SCALARS labels unsigned_int 1\nLOOKUP_TABLE default")?;
    voxels(stack, |label| label.0.to_be_bytes(), out)?;
    Ok(writeln!(out)?)
}

/// Every id in raster order, laid out a row at a time.
fn voxels(
    stack: &dyn LabelStack,
    bytes: impl Fn(Label) -> [u8; 4],
    out: &mut dyn Write,
) -> Result<()> {
    for slice in 0..stack.slices() {
        let runs = stack.labels(slice)?;
        let (mut row, mut written) = (vec![[0; 4]; runs.dim().1], Ok(()));
        runs.for_each(|id, span| {
            row[span.x.clone()].fill(bytes(id));
            if span.x.end == row.len() && written.is_ok() {
                written = out.write_all(row.as_flattened());
            }
        });
        written?;
    }
    Ok(())
}

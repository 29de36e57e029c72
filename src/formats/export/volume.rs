//! The labels themselves, as one volume.

use std::io::Write;

use tiff::tags::SampleFormat;

use super::LabelStack;
use crate::Label;
use crate::formats::Result;
use crate::formats::write::npy::{write_header, write_plane};
use crate::formats::write::tiff::Pages;

pub(super) fn tiff(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let mut pages = Pages::new(stack.slices(), SampleFormat::Uint, stack.spacing());
    (0..stack.slices()).try_for_each(|slice| pages.write(stack.labels(slice)?.view(), out))
}

pub(super) fn npy(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    for slice in 0..stack.slices() {
        let labels = stack.labels(slice)?;
        if slice == 0 {
            write_header::<Label>(&[stack.slices(), labels.nrows(), labels.ncols()], out)?;
        }
        write_plane(labels.view(), out)?;
    }
    Ok(())
}

/// Legacy structured points. The ids belong to cells, since values at points are interpolated.
pub(super) fn vtk(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let depth = stack.slices();
    let (x, y, z) = stack.spacing().map_or((1.0, 1.0, 1.0), |s| (s.x, s.y, s.z.unwrap_or(s.x)));
    for slice in 0..depth {
        let labels = stack.labels(slice)?;
        if slice == 0 {
            writeln!(
                out,
                "# vtk DataFile Version 3.0\nringcut labels\nBINARY\nDATASET STRUCTURED_POINTS"
            )?;
            writeln!(
                out,
                "DIMENSIONS {} {} {}",
                labels.ncols() + 1,
                labels.nrows() + 1,
                depth + 1
            )?;
            writeln!(out, "SPACING {x} {y} {z}\nORIGIN 0 0 0\nCELL_DATA {}", labels.len() * depth)?;
            writeln!(out, "SCALARS labels unsigned_int 1\nLOOKUP_TABLE default")?;
        }
        write_plane(labels.mapv_into(Label::to_be).view(), out)?;
    }
    Ok(writeln!(out)?)
}

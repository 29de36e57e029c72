//! A whole stack's results, streamed to a writer with one slice in memory.

mod archive;
mod coco;
mod geojson;
mod summary;
mod tables;
mod volume;

use std::io::{BufWriter, Write};

pub use geojson::regions_geojson;

use super::{Result, Spacing};
use crate::LabelMap;

/// Where an export gets its labels. There is at least one slice, and all are of one size.
pub trait LabelStack: Sync {
    fn slices(&self) -> usize;

    fn labels(&self, slice: usize) -> Result<LabelMap>;

    fn spacing(&self) -> Option<Spacing>;

    /// The name of the file that the slice's image came in.
    fn image_name(&self, slice: usize) -> String;

    /// Other files for [`Export::Zip`] to hold, by name.
    fn attachments(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    Tiff,
    Npy,
    Vtk,
    Coco,
    /// A row for each label on each slice.
    Regions,
    /// A row for each label through the stack.
    Grains,
    /// A row for each pair of neighbors on each slice.
    Adjacency,
    Summary,
    /// The TIFF, the tables and the summary.
    Zip,
}

impl Export {
    pub const ALL: [Self; 9] = [
        Self::Tiff,
        Self::Npy,
        Self::Vtk,
        Self::Coco,
        Self::Regions,
        Self::Grains,
        Self::Adjacency,
        Self::Summary,
        Self::Zip,
    ];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Tiff => "labels.tif",
            Self::Npy => "labels.npy",
            Self::Vtk => "labels.vtk",
            Self::Coco => "coco.json",
            Self::Regions => "regions.csv",
            Self::Grains => "grains.csv",
            Self::Adjacency => "adjacency.csv",
            Self::Summary => "summary.json",
            Self::Zip => "results.zip",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Tiff => "image/tiff",
            Self::Npy | Self::Vtk => "application/octet-stream",
            Self::Coco | Self::Summary => "application/json",
            Self::Regions | Self::Grains | Self::Adjacency => "text/csv; charset=utf-8",
            Self::Zip => "application/zip",
        }
    }

    pub fn write(self, stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
        let out = &mut BufWriter::with_capacity(1 << 16, out);
        match self {
            Self::Tiff => volume::tiff(stack, out),
            Self::Npy => volume::npy(stack, out),
            Self::Vtk => volume::vtk(stack, out),
            Self::Coco => coco::write(stack, out),
            Self::Regions => tables::regions(stack, out),
            Self::Grains => tables::grains(stack, out),
            Self::Adjacency => tables::adjacency(stack, out),
            Self::Summary => summary::write(stack, out),
            Self::Zip => archive::write(stack, out),
        }?;
        Ok(out.flush()?)
    }
}

//! A whole stack's results, streamed to a writer with a few slices' runs in memory.

mod archive;
mod coco;
mod geojson;
mod label_stack;
mod summary;
mod tables;
mod volume;

use std::io::{BufWriter, Write};

pub use geojson::regions_geojson;
pub use label_stack::LabelStack;

use super::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    Tiff,
    Npy,
    Vtk,
    Coco,
    Regions,
    Grains,
    Adjacency,
    Summary,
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

    pub fn summary(self) -> &'static str {
        match self {
            Self::Tiff => {
                "All labels as a 32-bit multi-page TIFF with spacing, for Fiji and napari"
            }
            Self::Npy => "All labels as a NumPy array of (slices, rows, columns)",
            Self::Vtk => "All labels as VTK cells, for ParaView and DREAM.3D",
            Self::Coco => "All labels as COCO masks, for CVAT",
            Self::Regions => "The size, shape and neighbors of each label on each slice",
            Self::Grains => "The volume, extent and faces of each label through the stack",
            Self::Adjacency => "Each pair of neighbors on each slice, with their boundary's length",
            Self::Summary => "The size distribution and, given a spacing, the ASTM E112 grain size",
            Self::Zip => "The TIFF, the tables, the summary and the settings in one zip",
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

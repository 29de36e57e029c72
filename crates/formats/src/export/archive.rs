//! The results that most people want, in one zip.

use std::io::{self, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Export, LabelStack};
use crate::Result;

const MEMBERS: [Export; 5] =
    [Export::Tiff, Export::Regions, Export::Grains, Export::Adjacency, Export::Summary];
/// From here a member might pass 4 GB. Some programs stumble on ZIP64, so it is not used sooner.
const LARGE_VOXELS: usize = 1 << 28;

pub(super) fn write(stack: &dyn LabelStack, out: &mut dyn Write) -> Result<()> {
    let (height, width) = stack.labels(0)?.dim();
    let large = height * width * stack.slices() >= LARGE_VOXELS;
    let options = SimpleFileOptions::default().compression_level(Some(1)).large_file(large);
    let mut zip = ZipWriter::new_stream(out);
    for member in MEMBERS {
        zip.start_file(member.file_name(), options).map_err(io::Error::from)?;
        member.write(stack, &mut zip)?;
    }
    for name in stack.attachments() {
        zip.start_file(name, options).map_err(io::Error::from)?;
        stack.write_attachment(name, &mut zip)?;
    }
    zip.finish().map_err(io::Error::from)?;
    Ok(())
}

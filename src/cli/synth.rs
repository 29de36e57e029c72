//! `ringcut synth`.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::local::check_empty;
use crate::formats;
use crate::synth::{Settings, Volume};

#[derive(clap::Args)]
pub struct SynthArgs {
    /// A new or empty directory, for images/000.png, truth/000.png and so on, and parents.csv if cells divide
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(SynthArgs { output, settings }: SynthArgs) -> anyhow::Result<()> {
    settings.check().map_err(anyhow::Error::msg)?;
    check_empty(&output)?;
    let volume = Volume::new(&settings);
    let fits_png = volume.largest_id() <= u16::MAX.into();
    let digits = (settings.slices - 1).to_string().len().max(3);
    let bar = ProgressBar::new(settings.slices as u64);
    let write = |folder: &str, slice: usize, ending: &str, content: Vec<u8>| {
        let path = output.join(folder).join(format!("{slice:0digits$}.{ending}"));
        let written =
            fs::create_dir_all(output.join(folder)).and_then(|()| fs::write(&path, content));
        written.with_context(|| format!("cannot write {}", path.display()))
    };
    (0..settings.slices).into_par_iter().try_for_each(|slice| {
        let section = volume.slice(slice);
        write("images", slice, "png", formats::grey_png(section.image.view())?)?;
        match fits_png {
            true => write("truth", slice, "png", formats::labels_png(&section.truth)?)?,
            false => write("truth", slice, "tif", formats::labels_tiff(&section.truth, None)?)?,
        }
        bar.inc(1);
        anyhow::Ok(())
    })?;
    bar.finish_and_clear();
    let parents = volume.parents();
    if !parents.is_empty() {
        let rows: String = parents.iter().map(|(id, parent)| format!("{id},{parent}\n")).collect();
        fs::write(output.join("parents.csv"), format!("id,parent\n{rows}"))
            .context("cannot write parents.csv")?;
    }
    eprintln!("Wrote {} slices and their truth to {}", settings.slices, output.display());
    Ok(())
}

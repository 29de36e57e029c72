//! `ringcut sample`.

use std::path::PathBuf;

use super::local::{self, LocalService};
use crate::formats::StackOptions;
use crate::kinds::sample::{self, SampleForm, SampleOptions};
use crate::runtime::Output;

#[derive(clap::Args)]
pub struct SampleArgs {
    /// A grey or color image
    #[arg(required_unless_present = "probability", conflicts_with = "probability")]
    image: Option<PathBuf>,

    /// P(foreground) from any classifier, in place of an image
    #[arg(long, short, value_name = "FILE")]
    probability: Option<PathBuf>,

    /// A rough starting shape, in which anything but 0 is foreground
    #[arg(long, short, value_name = "FILE")]
    template: Option<PathBuf>,

    /// Pixels that stay fixed: 1 on the object, 2 on the background, and 0 elsewhere
    #[arg(long, short, value_name = "FILE")]
    scribbles: Option<PathBuf>,

    /// A new or empty directory for the results
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    /// The results to write, such as marginal.npy, boundary.png, samples.tif or trace.json
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = local::output)]
    #[arg(default_value = "marginal.tif,heatmap.png,mask.png,best.png,area.json")]
    write: Vec<&'static Output>,

    /// The least marginal of the pixels in mask.png
    #[arg(long, default_value_t = 0.5, value_name = "PROBABILITY", value_parser = probability)]
    level: f64,

    #[command(flatten)]
    options: SampleOptions,
    #[command(flatten)]
    reading: StackOptions,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|level| (0.0..=1.0).contains(level)).ok_or("it must be from 0 to 1")
}

pub async fn run(args: SampleArgs) -> anyhow::Result<()> {
    local::check_empty(&args.output)?;
    let local = LocalService::start().await?;
    let file = |path: Option<PathBuf>| path.map(|path| local.file(&path)).transpose();
    let form = SampleForm {
        image: file(args.image)?,
        probability: file(args.probability)?,
        template: file(args.template)?,
        scribbles: file(args.scribbles)?,
        options: args.options,
        reading: args.reading,
    };
    let mut job = local.run(|intake| sample::prepare(form, intake)).await?;
    job.wanted.numbers.insert("level", args.level);
    job.write(args.output, args.write).await
}

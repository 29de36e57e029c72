//! `ringcut segment`.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::local::{self, LocalService};
use crate::edit::Click;
use crate::formats::StackOptions;
use crate::kinds::segment::{self, Clicks, SegmentForm, SegmentOptions};
use crate::runtime::Output;

#[derive(clap::Args)]
pub struct SegmentArgs {
    /// One image
    image: PathBuf,

    /// A JSON file such as [{"x":10,"y":20,"label":1}]. Without it, a segmentation is proposed
    #[arg(long, value_name = "FILE")]
    points: Option<PathBuf>,

    /// A new or empty directory for the results
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    /// The results to write, such as regions.csv or start/graph.json
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = local::output)]
    #[arg(default_value = "labels.tif,slices/overlay.png")]
    write: Vec<&'static Output>,

    #[command(flatten)]
    options: SegmentOptions,
    #[command(flatten)]
    reading: StackOptions,
}

pub async fn run(args: SegmentArgs) -> anyhow::Result<()> {
    local::check_empty(&args.output)?;
    let read = |path: &Path| {
        read_points(path).with_context(|| format!("cannot read points from {}", path.display()))
    };
    let points = args.points.as_deref().map(read).transpose()?.unwrap_or_default();
    let local = LocalService::start().await?;
    let form = SegmentForm {
        image: local.file(&args.image)?,
        clicks: Clicks { points, options: args.options },
        reading: args.reading,
    };
    let job = local.run(|intake| segment::prepare(form, intake)).await?;
    job.write(args.output, args.write).await
}

fn read_points(path: &Path) -> anyhow::Result<Vec<Click>> {
    Ok(serde_json::from_str(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)?)
}

//! `ringcut propagate`.

use std::path::PathBuf;

use super::local::{self, LocalService};
use crate::formats::{StackOptions, TemplateKind};
use crate::kinds::propagate::{self, PropagateForm, PropagateOptions, TemplateFields};
use crate::runtime::Output;

#[derive(clap::Args)]
pub struct PropagateArgs {
    /// The slices: images, a multi-page TIFF, a 3D .npy or a zip
    #[arg(required = true)]
    images: Vec<PathBuf>,

    /// Labels to start from. Repeat it, each time with --template-slice, to give several
    #[arg(long, short, required = true, value_name = "FILE")]
    template: Vec<PathBuf>,

    /// The slice that the template labels, from 0. Without it, an unseen slice before the first
    #[arg(long, value_name = "N")]
    template_slice: Vec<usize>,

    /// How to read the templates
    #[arg(long, value_enum, default_value = "auto")]
    template_kind: TemplateKind,

    /// A new or empty directory for the results
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    /// The results to write, such as labels.tif, regions.csv or slices/overlay.png
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = local::output)]
    #[arg(default_value = "slices/labels.tif,slices.json,events.json")]
    #[arg(default_value_if(
        "uncertainty",
        "true",
        "slices/labels.tif,slices/confidence.tif,slices/areas.json,slices.json,events.json"
    ))]
    write: Vec<&'static Output>,

    #[command(flatten)]
    options: PropagateOptions,
    #[command(flatten)]
    reading: StackOptions,
}

pub async fn run(args: PropagateArgs) -> anyhow::Result<()> {
    local::check_empty(&args.output)?;
    let local = LocalService::start().await?;
    let templates = TemplateFields {
        template: local.files(&args.template)?,
        template_from: Vec::new(),
        template_slice: args.template_slice,
        template_kind: args.template_kind,
    };
    let images = local.files(&args.images)?;
    let form = PropagateForm {
        images,
        templates,
        options: args.options,
        model_from: None,
        reading: args.reading,
    };
    let job = local.run(|intake| propagate::prepare(form, intake)).await?;
    job.write(args.output, args.write).await
}

//! `ringcut evaluate`.

use std::io::{self, Write};
use std::path::PathBuf;

use super::local::{self, LocalService};
use crate::kinds::evaluate::{
    self, EvaluateForm, EvaluateOptions, Evaluation, MistakeRates, SliceScores,
};
use crate::measure::MeanScores;
use crate::runtime::Wanted;

#[derive(clap::Args)]
pub struct EvaluateArgs {
    /// The labels to score: a file for each slice, a multi-page TIFF, a 3D .npy or a zip
    #[arg(long, required = true, num_args = 1.., value_name = "FILES")]
    labels: Vec<PathBuf>,

    /// The true labels, in the same forms or as text or polygons
    #[arg(long, required = true, num_args = 1.., value_name = "FILES")]
    truth: Vec<PathBuf>,

    /// Print every score as JSON, in place of the table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    options: EvaluateOptions,
}

pub async fn run(args: EvaluateArgs) -> anyhow::Result<()> {
    let local = LocalService::start().await?;
    let (labels, truth) = (local.files(&args.labels)?, local.files(&args.truth)?);
    let form = EvaluateForm { truth, labels, job: None, options: args.options };
    let job = local.run(|intake| evaluate::prepare(form, intake)).await?;
    let (output, mut json) =
        (local::output("scores.json").map_err(anyhow::Error::msg)?, Vec::new());
    tokio::task::block_in_place(|| output.render(&job.results, &Wanted::default(), &mut json))?;
    let out = &mut io::stdout().lock();
    if args.json {
        out.write_all(&json)?;
        return Ok(writeln!(out)?);
    }
    let Evaluation { mean, slices } = serde_json::from_slice(&json)?;
    writeln!(out, "{:7}{:-^32}", "", " per 100 true segments ")?;
    writeln!(
        out,
        "slice  mistakes  missed   extra slipped  background  precision  recall       F  cardinality  VI (bits)  topology"
    )?;
    for SliceScores { slice, rates, scores, .. } in slices {
        write_mistakes(out, &slice.to_string(), rates)?;
        write_scores(out, &MeanScores::of(&[scores]), 0)?;
    }
    write_mistakes(out, "mean", mean.rates)?;
    Ok(write_scores(out, &mean.scores, 1)?)
}

fn write_mistakes(out: &mut impl Write, name: &str, rates: MistakeRates) -> io::Result<()> {
    let MistakeRates { mistakes, missed, extra, slipped, background_error } = rates;
    let slipped = slipped.map_or("-".into(), |rate| format!("{rate:.1}"));
    let background = background_error.map_or("-".into(), |share| format!("{share:.4}"));
    write!(out, "{name:>5}{mistakes:10.1} {missed:7.1} {extra:7.1} {slipped:>7}{background:>12}")
}

/// `decimals` is for the two columns that count.
fn write_scores(out: &mut impl Write, row: &MeanScores, decimals: usize) -> io::Result<()> {
    let MeanScores {
        precision,
        recall,
        f,
        cardinality_difference: count,
        variation_of_information: bits,
        ..
    } = row;
    let topology = row.topology_differences;
    writeln!(
        out,
        "{precision:11.4}{recall:8.4}{f:8.4}{count:13.decimals$}{bits:11.4}{topology:10.decimals$}"
    )
}

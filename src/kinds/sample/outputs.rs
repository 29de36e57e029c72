//! The files of a sample job.

use ndarray::Array2;

use crate::formats::{self, Export, LabelStack, Spacing};
use crate::kinds::shared::maps::{self, load_bits, load_floats};
use crate::labels::Runs;
use crate::runtime::{Code, Kind, Output, ProblemDetails, Result, Results};
use crate::sample::{Area, Convergence, Samples, Trace};

pub const MARGINAL: &str = "marginal";
pub const BOUNDARY: &str = "boundary";
pub const BEST: &str = "best";
pub const SAMPLES: &str = "samples";
pub const AREA: &str = "area";
pub const TRACE: &str = "trace";
pub const CONVERGENCE: &str = "convergence";

pub fn outputs() -> Vec<Output> {
    let marginals = maps::outputs(
        ["marginal.png", "marginal.tif", "marginal.npy"],
        "P(foreground) of each pixel; while the job runs, the estimate so far",
        |results, _| marginal(results),
    );
    let boundaries = maps::outputs(
        ["boundary.png", "boundary.tif", "boundary.npy"],
        "The probability that each pixel shares a side with one of the other label",
        |results, _| load_floats(results, BOUNDARY, 0),
    );
    let json = |path, name: &'static str, summary| {
        Output::new(path, "application/json", summary, move |results, _| {
            Ok(results.bytes(name, 0)?.into())
        })
    };
    let others = [
        Output::new(
            "heatmap.png",
            "image/png",
            "The marginal, drawn on the image",
            |results, _| {
                let marginal = marginal(results)?;
                Ok(formats::heat_png(&results.images()?.image(0)?, marginal.view())?)
            },
        ),
        Output::new(
            "mask.png",
            "image/png",
            "The pixels whose marginal is at least `level`",
            |results, wanted| {
                let level = wanted.numbers.get("level").copied().unwrap_or(0.5) as f32;
                mask(&marginal(results)?.mapv(|chance| chance >= level))
            },
        )
        .parameter("level", "By default 0.5", [0.0, 1.0]),
        Output::new("best.png", "image/png", "The shape of lowest energy", |results, _| {
            mask(&load_bits(results, BEST, 0)?.mapv(|inside| inside == 1))
        }),
        Output::new(
            "samples/{n}/mask.png",
            "image/png",
            "One sample, counted from 0",
            |results, wanted| {
                let samples = Drawn::of(results)?.samples;
                let (n, last) = (wanted.n, samples.count - 1);
                let absent = format!("There is no sample {n}: this job's are 0 to {last}.");
                mask(&samples.get(n).ok_or_else(|| Code::NotFound.because(absent))?)
            },
        ),
        Output::streamed(
            "samples.tif",
            "image/tiff",
            "The samples as pages of 0 and 1",
            |results, _, out| Ok(Export::Tiff.write(&Drawn::of(results)?, out)?),
        ),
        json("area.json", AREA, "The distribution of the area in pixels, with a credible interval")
            .schema::<Area>(),
        json("trace.json", TRACE, "The energy of each chain as it ran").schema::<Trace>(),
        json(
            "convergence.json",
            CONVERGENCE,
            "The standard error, R-hat and effective sample size so far",
        )
        .schema::<Convergence>(),
    ];
    let all = marginals.into_iter().chain(boundaries).chain(others);
    all.map(|output| output.when(|job| job.kind == Kind::Sample)).collect()
}

/// A job that was canceled or failed may have left a running estimate, which is no result.
fn marginal(results: &Results) -> Result<Array2<f32>> {
    if results.record.row.status.has_ended() {
        results.require_success()?;
    }
    load_floats(results, MARGINAL, 0)
}

fn mask(shape: &Array2<bool>) -> Result<Vec<u8>> {
    Ok(formats::mask_png(shape.view())?)
}

struct Drawn {
    samples: Samples,
    spacing: Option<Spacing>,
}

impl Drawn {
    fn of(results: &Results) -> Result<Self> {
        results.require_success()?;
        let count = results.record.outcome()?.sample_count;
        let count = count
            .ok_or_else(|| ProblemDetails::internal("a sample job has no count of samples"))?;
        let samples = Samples { count, bits: load_bits(results, SAMPLES, 0)? };
        // The pages are alternatives, so no distance lies between them.
        let spacing = results.description().grid.spacing.map(|all| Spacing { z: None, ..all });
        Ok(Self { samples, spacing })
    }
}

impl LabelStack for Drawn {
    fn slices(&self) -> usize {
        self.samples.count
    }

    fn labels(&self, number: usize) -> formats::Result<Runs> {
        Ok(Runs::from(
            &self
                .samples
                .get(number)
                .unwrap_or_default()
                .mapv(|inside| crate::Label(inside.into())),
        ))
    }

    fn spacing(&self) -> Option<Spacing> {
        self.spacing
    }

    fn image_name(&self, number: usize) -> formats::Result<String> {
        Ok(format!("sample {number}"))
    }
}

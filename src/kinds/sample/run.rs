//! Runs the sampler, and saves its marginal as it settles.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::outputs::{AREA, BEST, BOUNDARY, CONVERGENCE, MARGINAL, SAMPLES, TRACE};
use super::{STEPS, SamplePlan};
use crate::formats::pack_labels;
use crate::kinds::shared::maps::pack_floats;
use crate::runtime::{Outcome, Result, Run};
use crate::sample::{self, Convergence, Posterior, Progress, ShapeTopology};
use crate::store::Artifact;

/// The least time from one running marginal to the next.
const REFRESH: Duration = Duration::from_millis(200);

/// The `result` of the job.
#[derive(Serialize)]
struct SampleResult {
    #[serde(flatten)]
    convergence: Convergence,
    /// In pixels.
    area_mean: f64,
    area_interval: [usize; 2],
    best_energy: f64,
    /// The number of single samples that can be fetched.
    samples: usize,
    /// What the constraint keeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<ShapeTopology>,
}

pub fn run(run: &Run) -> Result<Outcome> {
    let plan: SamplePlan = run.plan()?;
    let settings = plan.options.settings()?;
    let problem = plan.read(&*run.images()?, |file| run.source(file))?;
    let mut next = Instant::now() + REFRESH;
    let watch = |progress: &Progress| {
        run.progress((progress.done * (STEPS - 1) as f64) as u64, STEPS);
        let began = Instant::now();
        if began >= next
            && let Ok(convergence) = serde_json::to_vec(&progress.convergence)
        {
            let marginal = Artifact::new(MARGINAL, 0, pack_floats(&progress.marginal()));
            run.save(vec![marginal, Artifact::new(CONVERGENCE, 0, convergence)]);
            // Showing a large marginal must not take much of the time limit.
            next = Instant::now() + REFRESH.max(10 * began.elapsed());
        }
    };
    let Posterior { estimate, best, best_energy, start, trace } =
        sample::sample(&problem, &settings, &run.cancel, watch)?;

    let convergence = estimate.convergence;
    run.save(vec![
        Artifact::new(MARGINAL, 0, pack_floats(&estimate.marginal)),
        Artifact::new(BOUNDARY, 0, pack_floats(&estimate.boundary)),
        Artifact::new(BEST, 0, pack_labels(&best.mapv(u32::from))),
        Artifact::new(SAMPLES, 0, pack_labels(&estimate.samples.bits)),
        Artifact::new(AREA, 0, serde_json::to_vec(&estimate.area)?),
        Artifact::new(TRACE, 0, serde_json::to_vec(&trace)?),
        Artifact::new(CONVERGENCE, 0, serde_json::to_vec(&convergence)?),
    ]);
    run.progress(STEPS, STEPS);
    let mut outcome = Outcome::of(&SampleResult {
        convergence,
        area_mean: estimate.area.mean,
        area_interval: estimate.area.interval,
        best_energy,
        samples: estimate.samples.count,
        start,
    })?;
    outcome.sample_count = Some(estimate.samples.count);
    outcome.converged = Some(convergence.converged);
    if !convergence.converged {
        outcome.warnings.push(format!(
            "The chains did not converge within `max_seconds` ({}). After {} sweeps the worst \
            pixel's standard error is {:.3} (`tolerance` is {}) and its R-hat is {:.2} (1.1 passes). \
            Allow more time, or scribble where the marginal is undecided.",
            settings.max_seconds,
            convergence.sweeps,
            convergence.standard_error,
            settings.tolerance,
            convergence.r_hat,
        ));
    }
    Ok(outcome)
}

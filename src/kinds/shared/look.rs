//! What a job learned of its images' look, which `model_from` lends to another.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::evidence::Detector;
use crate::runtime::{Code, Draft, Intake, OpenImages, Result, Results, Run};

const LOOK: &str = "look";
/// The parts: what the job learned, and what it was lent.
const LEARNED: usize = 0;
const LENT: usize = 1;

#[derive(Serialize, Deserialize)]
pub struct Look {
    pub detector: Detector,
}

impl Look {
    /// What job `id` learned, if it suits these images.
    pub fn borrow(intake: &Intake, id: &str, images: &OpenImages) -> Result<Self> {
        let job = intake.job(id)?;
        job.require_success()?;
        if !job.parts(LOOK)?.contains(&LEARNED) {
            return Err(Code::InvalidValue.because(format!(
                "Job {id} has no look to lend. Name a segment job, or a propagate job with adaptive \
                topology, from release 0.2 on."
            )));
        }
        let look: Self = job.json(LOOK, LEARNED)?;
        if look.detector.channels() != images.image(0)?.channels() {
            let [theirs, ours] = if look.detector.channels() == 1 {
                ["gray", "in color"]
            } else {
                ["in color", "gray"]
            };
            return Err(Code::InvalidValue
                .because(format!("The images of job {id} are {theirs}, and these are {ours}.")));
        }
        Ok(look)
    }

    pub fn lend_to(&self, draft: &mut Draft) -> Result<()> {
        draft.keep(LOOK, LENT, Bytes::from(serde_json::to_vec(self)?));
        Ok(())
    }

    /// For a job that was submitted with `model_from`.
    pub fn lent(job: &Results) -> Result<Self> {
        job.json(LOOK, LENT)
    }

    pub fn save(run: &Run, detector: Detector) -> Result<()> {
        run.save_json(LOOK, LEARNED, &Self { detector })
    }
}

/// Adds the memory that the networks need, on images that are enlarged by `zoom`.
pub fn add_networks(draft: &mut Draft, zoom: f32) {
    const BYTES_A_PIXEL: u64 = 80;
    /// The U-Net works on one tile at a time.
    const TILE_PIXELS: u64 = 1152 * 1152;
    /// For the slices ahead, the last good one and the template's.
    const WINDOW_BYTES_A_PIXEL: u64 = 24;
    let pixels = draft.description.grid.pixels();
    let enlarged = (pixels as f32 * zoom.max(1.0).powi(2)) as u64;
    draft.memory += BYTES_A_PIXEL * (enlarged.saturating_sub(pixels) + enlarged.min(TILE_PIXELS));
    draft.memory += WINDOW_BYTES_A_PIXEL * pixels;
}

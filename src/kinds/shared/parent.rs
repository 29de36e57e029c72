//! An earlier job whose images a new one starts from.

use crate::formats;
use crate::runtime::{
    Code, Draft, Intake, ProblemDetails, Result, Results, SourceSlice, StackGeometry,
};

/// One slice of an earlier job, which a job of one slice is made from.
pub struct ParentSlice {
    pub job: Results,
    pub slice: usize,
}

impl ParentSlice {
    pub fn find(intake: &Intake, id: &str, slice: Option<usize>) -> Result<Self> {
        let job = with_images(intake, id)?;
        let last = job.description().grid.slices - 1;
        match slice {
            None if last > 0 => Err(Code::MissingField
                .because(format!("Say which slice, from 0 to {last}, with `slice`."))
                .in_field("slice")),
            Some(slice) if slice > last => Err(ProblemDetails::invalid(
                "slice",
                format!("`slice` is {slice}, but the job's slices are 0 to {last}."),
            )),
            _ => Ok(Self { job, slice: slice.unwrap_or(0) }),
        }
    }

    pub fn grid(&self) -> StackGeometry {
        StackGeometry { slices: 1, ..self.job.description().grid }
    }

    /// Makes the slice's image the draft's only one.
    pub fn pass_on(&self, draft: &mut Draft) -> Result<()> {
        let source = SourceSlice {
            job: self.job.image_holder().into(),
            slice: self.job.first_image() + self.slice,
        };
        let images = self.job.images()?;
        let files = vec![images.slice_name(source.slice)];
        let reading = formats::StackReading { slices: 1, files, ..images.reading().clone() };
        draft.report("image", &reading, &[])?;
        draft.report("source", &source, &[])?;
        draft.descend_from(&self.job);
        draft.description.source = Some(source);
        Ok(())
    }
}

pub fn with_images(intake: &Intake, id: &str) -> Result<Results> {
    let job = intake.job(id)?;
    let kind = job.description().kind;
    if !kind.has_images() {
        let detail = format!("An {} job has no images to start from.", kind.as_str());
        return Err(Code::InvalidValue.because(detail));
    }
    Ok(job)
}

//! Pairs the truth's slices with the labels'.

use bytes::Bytes;

use super::{EvaluateForm, EvaluateOptions, EvaluatePlan, MAX_TOLERANCE, TRUTH, advise};
use crate::formats::{self, Format, Frame, StackOptions};
use crate::kinds::propagate;
use crate::runtime::{
    Code, Draft, InputFile, Intake, Kind, LABELS, OpenImages, ProblemDetails, Result, Results,
    StackGeometry,
};

enum Scored {
    Job(Box<Results>),
    Files(Box<OpenImages>),
}

enum Truth {
    Stack(Box<OpenImages>),
    /// Packed labels, with how each was read.
    Drawn(Vec<(Bytes, formats::TemplateReading)>),
}

pub fn prepare(form: EvaluateForm, intake: &Intake) -> Result<Draft> {
    let EvaluateForm { truth, labels, job, mut options } = form;
    if !(0.0..=MAX_TOLERANCE).contains(&options.tolerance) {
        return Err(ProblemDetails::invalid(
            "tolerance",
            format!("`tolerance` is from 0 to {MAX_TOLERANCE} pixels."),
        ));
    }
    let scored = Scored::open(labels, job, &options, intake)?;
    let grid = match &scored {
        Scored::Job(job) => job.description().grid,
        Scored::Files(files) => files.grid(),
    };
    let truth = Truth::open(truth, &options, grid, intake)?;
    let (count, stack) = match &truth {
        Truth::Stack(stack) => (stack.slices(), Some(stack.images.clone())),
        Truth::Drawn(slices) => (slices.len(), None),
    };
    let shown = options.clone();
    options.truth_slice = paired_slices(options.truth_slice, count, grid.slices)?;
    let (labels, templates) = match &scored {
        Scored::Job(job) => (None, template_slices(job)?),
        Scored::Files(files) => (Some(files.images.clone()), Vec::new()),
    };

    let mut draft = Draft::new(
        Kind::Evaluate,
        grid,
        &shown,
        &EvaluatePlan { options, labels, truth: stack, templates },
    )?;
    (draft.steps, draft.cost) = (count as u64, count as u64 * grid.pixels());
    match &scored {
        Scored::Job(job) => {
            draft.description.parent = Some(job.id().into());
            draft.share(job, &[LABELS], 0..=usize::MAX);
        }
        Scored::Files(files) => draft.report("labels", files.reading(), files.warnings())?,
    }
    match truth {
        Truth::Stack(stack) => draft.report("truth", stack.reading(), stack.warnings())?,
        Truth::Drawn(slices) => {
            let (packed, readings): (Vec<_>, Vec<_>) = slices.into_iter().unzip();
            let warnings: Vec<_> =
                readings.iter().flat_map(|reading| reading.warnings.clone()).collect();
            draft.report("truth", &readings, &warnings)?;
            packed
                .into_iter()
                .enumerate()
                .for_each(|(part, labels)| draft.keep(TRUTH, part, labels));
        }
    }
    Ok(draft)
}

impl Scored {
    fn open(
        files: Vec<InputFile>,
        job: Option<String>,
        options: &EvaluateOptions,
        intake: &Intake,
    ) -> Result<Self> {
        match (files.is_empty(), job) {
            (false, None) => {
                let reading =
                    StackOptions { order: Some(options.order), ..StackOptions::default() };
                Ok(Self::Files(intake.images("labels", files, reading)?.into()))
            }
            (true, Some(id)) => {
                let job = intake.job(&id).map_err(|problem| problem.in_field("job"))?;
                if !job.description().kind.has_labels() {
                    return Err(ProblemDetails::invalid(
                        "job",
                        format!("Job {id} has no label maps."),
                    ));
                }
                job.require_success().map_err(|problem| problem.in_field("job"))?;
                intake.reserve(job.description().grid);
                Ok(Self::Job(job.into()))
            }
            (true, None) => {
                let detail = "There is nothing to score. Send `labels`, or the id of a `job`.";
                Err(Code::MissingField.because(detail).in_field("labels"))
            }
            (false, Some(_)) => {
                Err(ProblemDetails::invalid("job", "Send `labels` or `job`, not both."))
            }
        }
    }
}

impl Truth {
    fn open(
        files: Vec<InputFile>,
        options: &EvaluateOptions,
        grid: StackGeometry,
        intake: &Intake,
    ) -> Result<Self> {
        let sources = files.iter().map(|file| intake.source(file)).collect::<Result<Vec<_>>>()?;
        let dim = (grid.height, grid.width);
        if sources.first().is_some_and(|first| Format::of(first) == Ok(Format::Text)) {
            let names: Vec<&str> = sources.iter().map(formats::Source::name).collect();
            let read = |index: usize| {
                let read =
                    formats::read_template(&sources[index], options.truth_kind, Frame::whole(dim));
                let (labels, reading) = read.map_err(|error| advise("truth", error))?;
                Ok((formats::pack_labels(&labels).into(), reading))
            };
            let order = formats::slice_order(&names, options.order);
            return order.into_iter().map(read).collect::<Result<_>>().map(Self::Drawn);
        }
        let reading = StackOptions {
            order: Some(options.order),
            crop: options.crop,
            ..StackOptions::default()
        };
        let stack = intake.images("truth", files, reading)?;
        if stack.dim() != dim {
            let ((height, width), name) = (stack.dim(), stack.slice_name(0));
            let detail = format!(
                "The truth ({name}) is {width} x {height} and the labels are {} x {}. If they cover a part of it, set `crop`.",
                grid.width, grid.height
            );
            return Err(Code::SizeMismatch.because(detail).in_field("truth"));
        }
        Ok(Self::Stack(stack.into()))
    }
}

fn template_slices(job: &Results) -> Result<Vec<usize>> {
    match job.description().kind {
        Kind::Propagate => propagate::template_slices(job),
        Kind::Stack | Kind::Segment | Kind::Edit | Kind::Sample | Kind::Evaluate => Ok(Vec::new()),
    }
}

fn paired_slices(given: Vec<usize>, truths: usize, slices: usize) -> Result<Vec<usize>> {
    let given = if given.is_empty() && truths == slices { (0..slices).collect() } else { given };
    let detail = if given.len() != truths {
        format!(
            "The truth has {truths} slice(s) and the labels {slices}, with {} value(s) of `truth_slice`. Give one for each true slice.",
            given.len()
        )
    } else if let Some(beyond) = given.iter().find(|&&slice| slice >= slices) {
        format!("`truth_slice` is {beyond}, but the slices are 0 to {}.", slices - 1)
    } else {
        return Ok(given);
    };
    Err(ProblemDetails::invalid("truth_slice", detail))
}

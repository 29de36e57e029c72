//! From a request to a job that is ready to be stored.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;

use super::description::object;
use super::files::{PACKS, Packs};
use super::results::{IMAGES, PLAN};
use super::{
    Description, Images, InputFile, Kind, OpenImages, Owner, ProblemDetails, Result, Results,
    Service, StackGeometry,
};
use crate::formats::{self, ImageStack, Source, StackOptions};
use crate::store::{Artifact, Inheritance};

/// What a job holds while it runs, unless its kind says otherwise. It decodes two slices at once.
fn running_memory(grid: StackGeometry) -> u64 {
    const BYTES_A_PIXEL: u64 = 64;
    const OVERHEAD: u64 = 16 << 20;
    BYTES_A_PIXEL * grid.pixels() + 2 * grid.excess + OVERHEAD
}

pub struct Draft {
    pub description: Description,
    /// The steps that progress counts. It starts as the number of slices.
    pub steps: u64,
    /// Roughly, the pixels to work through. Cheap jobs do not wait for costly ones.
    pub cost: u64,
    /// The bytes that it needs while it runs.
    pub memory: u64,
    pub(super) artifacts: Vec<Artifact>,
    pub(super) inherits: Vec<Inheritance>,
}

impl Draft {
    /// `settings` is shown to the user. `plan` is what [`Results::plan`] gives the run.
    pub fn new(
        kind: Kind,
        grid: StackGeometry,
        settings: &impl Serialize,
        plan: &impl Serialize,
    ) -> Result<Self> {
        let description = Description {
            kind,
            grid,
            parent: None,
            source: None,
            has_uncertainty: false,
            settings: object(settings)?,
            input: Default::default(),
            warnings: Vec::new(),
            metadata: Default::default(),
        };
        let mut draft = Self {
            description,
            steps: grid.slices as u64,
            cost: grid.pixels() * grid.slices as u64,
            memory: running_memory(grid),
            artifacts: Vec::new(),
            inherits: Vec::new(),
        };
        draft.keep(PLAN, 0, serde_json::to_vec(plan)?);
        Ok(draft)
    }

    /// Makes these the job's images, which [`Results::images`] opens and overlays are drawn on.
    pub fn show(&mut self, field: &str, images: &OpenImages) -> Result<()> {
        self.keep(IMAGES, 0, serde_json::to_vec(&images.images)?);
        self.report(field, images.reading(), images.warnings())
    }

    /// Tells the user how a field's file was read.
    pub fn report(
        &mut self,
        field: &str,
        reading: &impl Serialize,
        warnings: &[String],
    ) -> Result<()> {
        self.description.input.insert(field.into(), serde_json::value::to_raw_value(reading)?);
        self.description.warnings.extend_from_slice(warnings);
        Ok(())
    }

    /// Stores an artifact with the job.
    pub fn keep(&mut self, name: &'static str, part: usize, content: impl Into<Bytes>) {
        self.artifacts.push(Artifact::new(name, part, content));
    }

    /// Makes `parent` the job's parent, and shares its uploaded files and its images.
    pub fn descend_from(&mut self, parent: &Results) {
        self.description.parent = Some(parent.id().into());
        self.share(parent, &[PACKS, IMAGES], 0..=usize::MAX);
    }

    /// Shares artifacts of another job, except where this one keeps its own.
    pub fn share(&mut self, from: &Results, names: &[&'static str], parts: RangeInclusive<usize>) {
        self.inherits.push(Inheritance { job: from.id().into(), names: names.to_vec(), parts });
    }
}

/// What preparing a job may read: the request's files, and the owner's other jobs. All of it blocks.
pub struct Intake {
    service: Service,
    owner: Owner,
    packs: RefCell<Packs>,
    memory: RefCell<Option<OwnedSemaphorePermit>>,
}

impl Intake {
    pub(super) fn new(service: Service, owner: Owner, packs: Packs) -> Self {
        Self { service, owner, packs: packs.into(), memory: RefCell::default() }
    }

    pub fn source(&self, file: &InputFile) -> Result<Source> {
        self.packs.borrow_mut().source(file, |pack| {
            self.service
                .lent(pack)
                .ok_or_else(|| ProblemDetails::internal("a file of another request"))
        })
    }

    /// Reads the headers of a stack, then waits for the memory to decode one of its slices.
    pub fn images(
        &self,
        field: &str,
        files: Vec<InputFile>,
        options: StackOptions,
    ) -> Result<OpenImages> {
        let sources = files.iter().map(|file| self.source(file)).collect::<Result<_>>()?;
        let stack = ImageStack::open(sources, &options);
        self.admit(field, Images { files, options }, stack)
    }

    /// The same for a file that must hold a single slice.
    pub fn image(&self, field: &str, file: InputFile, options: StackOptions) -> Result<OpenImages> {
        let stack = ImageStack::single(self.source(&file)?, &options);
        self.admit(field, Images { files: vec![file], options }, stack)
    }

    fn admit(
        &self,
        field: &str,
        images: Images,
        stack: formats::Result<ImageStack>,
    ) -> Result<OpenImages> {
        let stack = stack.map_err(|error| ProblemDetails::from(error).in_field(field))?;
        let opened = OpenImages { images, stack, packs: self.packs.borrow().clone() };
        let grid = opened.grid();
        let limits = self.service.limits();
        limits.check_job_memory(running_memory(grid)).map_err(|problem| problem.in_field(field))?;
        self.reserve(grid);
        Ok(opened)
    }

    /// Waits for the memory to handle a slice of this size, in place of any reserved before.
    pub fn reserve(&self, grid: StackGeometry) {
        self.memory.take();
        self.memory.replace(Some(self.service.block_on(self.service.reserve(grid))));
    }

    /// One of the owner's jobs.
    pub fn job(&self, id: &str) -> Result<Results> {
        self.service.block_on(self.service.results(&self.owner, id))
    }

    /// The images of an earlier job, whose files can then be opened along with the request's.
    pub fn adopt_images(&self, job: &Results) -> Result<Arc<OpenImages>> {
        let images = job.images()?;
        self.packs.borrow_mut().extend(&images.packs);
        Ok(images)
    }
}

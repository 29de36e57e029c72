//! Reads what one job has stored. All of it blocks.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::files::{PACKS, Packs};
use super::{
    Code, Description, Images, InputFile, Job, OpenImages, Output, ProblemDetails, Record, Result,
    Service,
};
use crate::formats::{self, ImageStack, Source};
use crate::labels::Runs;
use crate::store::{Local, Status};
use crate::{Image, LabelMap};

pub const PLAN: &str = "plan";
pub const IMAGES: &str = "images";
pub const LABELS: &str = "labels";

pub struct Results {
    pub record: Record,
    service: Service,
    packs: Mutex<Packs>,
}

impl Results {
    pub(super) fn new(service: Service, record: Record) -> Self {
        Self { record, service, packs: Mutex::default() }
    }

    pub fn id(&self) -> &str {
        &self.record.row.id
    }

    pub fn description(&self) -> &Description {
        &self.record.description
    }

    /// The job as clients see it.
    pub fn job(&self) -> Result<Job> {
        self.service.show(self.record.clone())
    }

    /// The files that can be asked of this job.
    pub fn outputs(&self) -> impl Iterator<Item = &'static Output> {
        self.service.catalog().outputs.iter().filter(|output| output.is_offered(self.description()))
    }

    /// For results that need the whole job.
    pub fn require_success(&self) -> Result<()> {
        if self.record.row.status == Status::Succeeded { Ok(()) } else { Err(self.absence()) }
    }

    /// An artifact, or the reason why the job has no such thing.
    pub fn bytes(&self, name: &str, part: usize) -> Result<Bytes> {
        let found = self.service.block_on(self.service.store().artifact(self.id(), name, part))?;
        found.ok_or_else(|| self.absence())
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str, part: usize) -> Result<T> {
        Ok(serde_json::from_slice(&self.bytes(name, part)?)?)
    }

    pub fn plan<T: DeserializeOwned>(&self) -> Result<T> {
        self.json(PLAN, 0)
    }

    pub fn labels(&self, slice: usize) -> Result<LabelMap> {
        Ok(self.runs(slice)?.to_array())
    }

    pub fn runs(&self, slice: usize) -> Result<Runs> {
        self.check_slice(slice)?;
        formats::unpack_runs(&self.bytes(LABELS, slice)?).map_err(ProblemDetails::internal)
    }

    /// The numbers under which artifacts of this name are stored, in order.
    pub fn parts(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.service.block_on(self.service.store().parts(self.id(), name))?)
    }

    /// Visits every artifact of this name in order, holding only a few at a time.
    pub fn each(
        &self,
        name: &str,
        mut visit: impl FnMut(usize, Bytes) -> Result<()>,
    ) -> Result<()> {
        const PAGE: usize = 64;
        let mut first = 0;
        loop {
            let page = self.service.store().artifacts(self.id(), name, first, PAGE);
            let page = self.service.block_on(page)?;
            let next = page.get(PAGE - 1).map(|(part, _)| part + 1);
            page.into_iter().try_for_each(|(part, content)| visit(part, content))?;
            let Some(next) = next else { return Ok(()) };
            first = next;
        }
    }

    /// The images that the draft was [shown](super::Draft::show).
    pub fn images(&self) -> Result<Arc<OpenImages>> {
        self.service.open_stacks().get(self.image_holder(), || self.open(self.json(IMAGES, 0)?))
    }

    /// The job that [`Self::images`] first belonged to. It may have been deleted since.
    pub fn image_holder(&self) -> &str {
        self.description().source.as_ref().map_or(self.id(), |source| &source.job)
    }

    /// Which of [`Self::images`] is the job's slice 0.
    pub fn first_image(&self) -> usize {
        self.description().source.as_ref().map_or(0, |source| source.slice)
    }

    pub fn image(&self, slice: usize) -> Result<Image> {
        Ok(self.images()?.image(self.first_image() + slice)?)
    }

    /// Any other stack among the job's files.
    pub fn open(&self, images: Images) -> Result<OpenImages> {
        let mut packs = Packs::default();
        let source = |file| packs.source(file, |pack| self.pack(pack));
        let sources = images.files.iter().map(source).collect::<Result<_>>()?;
        Ok(OpenImages { stack: ImageStack::open(sources, &images.options)?, images, packs })
    }

    /// One of the job's files, readable for as long as `self` lives.
    pub fn source(&self, file: &InputFile) -> Result<Source> {
        let mut packs = self.packs.lock().unwrap_or_else(PoisonError::into_inner);
        packs.source(file, |pack| self.pack(pack))
    }

    pub fn check_slice(&self, slice: usize) -> Result<()> {
        let last = self.description().grid.slices.saturating_sub(1);
        if slice > last {
            let detail = format!("There is no slice {slice}: this job's are 0 to {last}.");
            return Err(Code::NotFound.because(detail));
        }
        Ok(())
    }

    fn pack(&self, pack: usize) -> Result<Local> {
        let at_hand = self.service.lent(pack).or_else(|| self.service.open_stacks().pack(pack));
        if let Some(content) = at_hand {
            return Ok(content);
        }
        let found = self.service.store().local_artifact(self.id(), PACKS, pack);
        self.service.block_on(found)?.ok_or_else(|| self.absence())
    }

    fn absence(&self) -> ProblemDetails {
        match self.record.row.status {
            Status::Queued | Status::Running => Code::NotReady.because(
                "This result is not ready. Wait for the job with the header `Prefer: wait=30`.",
            ),
            Status::Failed => Code::NoResult
                .because("The job failed before it made this result. Its `error` says why."),
            Status::Canceled => {
                Code::NoResult.because("The job was canceled before it made this result.")
            }
            Status::Succeeded => Code::NotFound.because("The job has no such result."),
        }
    }
}

//! A new propagate job from an earlier one, with corrected templates or more images.

use serde::Deserialize;
use utoipa::ToSchema;

use super::propagate::{self, EVENTS, PropagatePlan, REPORTS, TRACKS, TemplateFields, uncertainty};
use super::shared::look::Look;
use super::shared::templates::{self, Templates};
use crate::propagate::{Settings, Tracks, leader, unchanged_slices};
use crate::runtime::{Code, Draft, InputFile, Intake, LABELS, ProblemDetails, Result, Results};

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct ReviseForm {
    /// Slices to add after the last one.
    #[serde(default)]
    pub images: Vec<InputFile>,
    #[serde(flatten)]
    pub templates: TemplateFields,
}

pub fn prepare(parent: &str, form: ReviseForm, intake: &Intake) -> Result<Draft> {
    let parent = intake.job(parent)?;
    let (kind, old_slices) = (parent.description().kind, parent.description().grid.slices);
    if !kind.can_be_revised() {
        return Err(Code::InvalidValue.because(format!(
            "Only a propagate job can be revised, and this one's kind is {}. \
            To start from its labels, give its id as `template_from`.",
            kind.as_str()
        )));
    }
    if form.images.is_empty() && form.templates.count() == 0 {
        let detail = "There is nothing to change. Send `template`, `template_from` or `images`.";
        return Err(Code::MissingField.because(detail).in_field("template"));
    }

    let old = intake.adopt_images(&parent)?;
    let mut all = old.images.clone();
    all.files.extend(form.images);
    let images = intake.images("images", all.files, all.options)?;
    if images.dim() != old.dim() || (0..old_slices).any(|n| images.origin(n) != old.origin(n)) {
        let detail = "With these images, the job's slices would be in another order. \
            Name them so that they come last, or submit the whole stack with `order=upload`.";
        return Err(ProblemDetails::invalid("images", detail));
    }

    let plan: PropagatePlan = parent.plan()?;
    let old_templates = templates::load(&parent, plan.templates)?;
    let corrections = form.templates.read(intake, &images)?;
    if corrections.contains_key(&None) && !old_templates.contains_key(&None) {
        let detail = "Say which slice the template labels, with `template_slice`.";
        return Err(Code::MissingField.because(detail).in_field("template_slice"));
    }
    let mut new_templates = old_templates.clone();
    new_templates.extend(corrections);

    let lent = plan.model_from.map(|id| Look::lent(&parent).map(|look| (id, look))).transpose()?;
    let mut draft = propagate::draft(&images, &new_templates, plan.options, lent)?;
    draft.descend_from(&parent);
    if plan.version == env!("CARGO_PKG_VERSION") {
        let [old, new] = [(&old_templates, old_slices), (&new_templates, images.slices())];
        let unchanged = reusable(&parent, plan.options.settings(), old, new)?;
        let names = [&[LABELS, REPORTS, EVENTS, TRACKS], uncertainty::ARTIFACTS].concat();
        for stretch in unchanged.chunk_by(|a, b| a + 1 == *b) {
            draft.share(&parent, &names, stretch[0]..=stretch[stretch.len() - 1]);
        }
        let reused =
            parent.parts(LABELS)?.into_iter().filter(|n| unchanged.binary_search(n).is_ok());
        draft.cost = draft.cost / draft.steps * (draft.steps - reused.count() as u64);
    }
    Ok(draft)
}

/// The parent's slices that the revision would label in the same way, in order.
fn reusable(
    parent: &Results,
    settings: Settings,
    (old, old_slices): (&Templates, usize),
    (new, new_slices): (&Templates, usize),
) -> Result<Vec<usize>> {
    let [before, after] = [templates::unpack(old)?, templates::unpack(new)?];
    let mut unchanged = unchanged_slices(settings, (&before, old_slices), (&after, new_slices));
    unchanged.sort_unstable();
    let [old_leader, new_leader] = [old, new].map(|templates| {
        let slices = Vec::from_iter(templates.keys().copied());
        slices[leader(&slices, &templates::generated(templates))..].first().copied().flatten()
    });
    if old_leader != new_leader || new_leader > unchanged.last().copied() {
        return Ok(Vec::new());
    }
    // A newborn there must not have an id that a template has now, nor have passed over one that none has.
    let changed = &templates::ids(old)? ^ &templates::ids(new)?;
    let mut stored = parent.parts(TRACKS)?;
    stored.retain(|slice| unchanged.binary_search(slice).is_ok());
    for &end in stored.first().into_iter().chain(stored.last()) {
        let ids = parent.json::<Tracks>(TRACKS, end)?.ids;
        if changed.iter().any(|&id| ids.has_spent(id)) {
            return Ok(Vec::new());
        }
    }
    Ok(unchanged)
}

//! What a person should know before trusting a propagated volume.

use super::PropagateOptions;
use crate::propagate::{Flag, SliceReport, Summary, Topology};

/// A warning names at most this many slices. `slices.json` has them all.
const MOST_NAMED: usize = 20;

pub fn warnings(
    reports: &[SliceReport],
    summary: &Summary,
    options: PropagateOptions,
) -> Vec<String> {
    let mut warnings = Vec::from_iter(summary.misfits.iter().map(|(slice, misfit)| match slice {
        Some(slice) => format!("The template of slice {slice} {misfit}."),
        None => format!("The template {misfit}."),
    }));
    if summary.partial {
        warnings.push(
            "The template's 0 is full of segments that were not drawn, so only the drawn ones are followed. \
             Send unlabeled=0 to segment them all, or background=0 if they are none."
                .into(),
        );
    }
    let mut warn = |test: &dyn Fn(&SliceReport) -> bool, before: &str, after: &str| {
        let slices = Vec::from_iter(reports.iter().filter(|one| test(one)).map(|one| one.slice));
        let (named, rest) = slices.split_at(slices.len().min(MOST_NAMED));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        warnings.extend((!named.is_empty()).then(|| format!("{before}: {named:?}{more}. {after}")));
    };
    warn(
        &|report| matches!(report.flag, Some(Flag::Blank | Flag::Blurred | Flag::BadlyLit)),
        "These slices are blank, blurred or badly lit",
        "slices.json says which.",
    );
    warn(
        &|report| report.flag == Some(Flag::Duplicate),
        "These slices are exact copies of their neighbors",
        "Check that no file was sent twice.",
    );
    warn(
        &|report| report.flag == Some(Flag::Foreign),
        "These slices do not continue the stack",
        "They have their neighbor's labels.",
    );
    warn(
        &|report| report.flag == Some(Flag::Break),
        "Continuity is lost at these slices",
        "All segments have new ids from there on. If the images look different too, add a template there.",
    );
    warn(
        &|report| !report.renumbered.is_empty(),
        "The templates of these slices give other ids to the same segments, or the same ids to others, than another template does",
        "They were renumbered, and slices.json lists each change.",
    );
    warn(
        &|report| options.topology == Topology::Strict && report.seam_events > 0,
        "The templates differ in topology, so it changes where their walks meet, beside these slices",
        "events.json lists the changes.",
    );
    warnings
}

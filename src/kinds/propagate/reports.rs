//! What a propagate job says about its slices, for as many of them as are final.

use std::io::Write;

use crate::propagate::{Event, SliceReport};
use crate::runtime::{Description, Kind, Output, Result, Results};

pub const REPORTS: &str = "reports";
pub const EVENTS: &str = "events";
pub const TRACKS: &str = "tracks";

pub fn outputs() -> Vec<Output> {
    let propagates = |job: &Description| job.kind == Kind::Propagate;
    vec![
        Output::streamed(
            "slices.json",
            "application/json",
            "Each final slice's shift, energies, quality and flag",
            |results, _, out| write_list(results, REPORTS, |report| report, out),
        )
        .when(propagates)
        .list_of::<SliceReport>(),
        Output::streamed(
            "events.json",
            "application/json",
            "The changes of topology between final slices",
            |results, _, out| write_list(results, EVENTS, |list| &list[1..list.len() - 1], out),
        )
        .when(propagates)
        .list_of::<Event>(),
    ]
}

/// Joins the JSON that `items` finds in each stored artifact into one array.
fn write_list(
    results: &Results,
    name: &str,
    items: fn(&[u8]) -> &[u8],
    out: &mut dyn Write,
) -> Result<()> {
    let mut separator = "";
    out.write_all(b"[")?;
    results.each(name, |_, stored| {
        if items(&stored).is_empty() {
            return Ok(());
        }
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        Ok(out.write_all(items(&stored))?)
    })?;
    Ok(out.write_all(b"]\n")?)
}

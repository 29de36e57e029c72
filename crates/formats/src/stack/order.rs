//! Puts files in slice order by their names.

use std::cmp::Ordering;

use super::Order;
use crate::{ErrorKind, Result};

/// An order of names, with what was noticed about them.
pub(super) struct Arrangement {
    /// Indices into the names.
    pub order: Vec<usize>,
    /// The order is by name and not as given.
    pub sorted: bool,
    pub warnings: Vec<String>,
}

/// The indices of files in the order that a stack would give them.
pub fn slice_order(names: &[&str], order: Order) -> Vec<usize> {
    let mut indices = arrange_uploads(names, order).order;
    if order == Order::Reverse {
        indices.reverse();
    }
    indices
}

/// The order of files that were uploaded one by one.
pub(super) fn arrange_uploads(names: &[&str], order: Order) -> Arrangement {
    let series = Series::of(names);
    let sort = match (order, &series) {
        (Order::Name, _) => true,
        (Order::Upload, _) | (_, None) => false,
        (Order::Auto | Order::Reverse, Some(series)) => {
            let jumbled = series.counter().is_some() && !series.runs(Ordering::Greater);
            !series.runs(Ordering::Less)
                && !series.has_repeats()
                && (jumbled || is_alphabetical(names))
        }
    };
    arrange(names, series, sort)
}

/// The order of a zip's members, whose order in the archive is an accident.
pub(super) fn arrange_members(names: &[&str], order: Order) -> Result<Arrangement> {
    let series = Series::of(names);
    let folder = |name: &str| name.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    let stray = names.iter().find(|name| folder(name) != folder(names[0]));
    let counted = series.as_ref().is_some_and(|series| series.counter().is_some());
    if let Some(stray) = stray.filter(|_| !counted && matches!(order, Order::Auto | Order::Reverse))
    {
        let message = format!(
            "the zip has images in several folders, such as {} and {stray}; zip one folder, or set \
             order=name to take them all as one stack",
            names[0]
        );
        return Err(ErrorKind::Ambiguous.because(message).settled_by("order"));
    }
    let unrelated = series.is_none() && names.len() > 1;
    let mut arrangement = arrange(names, series, order != Order::Upload);
    if unrelated {
        let warning =
            "the names in the zip are not one numbered series; check that each is a slice";
        arrangement.warnings.push(warning.to_owned());
    }
    Ok(arrangement)
}

fn arrange(names: &[&str], series: Option<Series>, sort: bool) -> Arrangement {
    let mut order: Vec<usize> = (0..names.len()).collect();
    match &series {
        Some(series) if sort => order.sort_by(|&a, &b| series.compare(a, b)),
        None if sort => order.sort_by(|&a, &b| alphanumeric_sort::compare_str(names[a], names[b])),
        _ => {}
    }
    let warnings = series.map_or_else(Vec::new, |series| series.warnings(names, &order));
    Arrangement { order, sorted: sort, warnings }
}

/// As a shell sorts: by bytes or, in most locales, without regard to punctuation.
fn is_alphabetical(names: &[&str]) -> bool {
    let letters = |name: &&str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    names.is_sorted() || names.is_sorted_by_key(letters)
}

/// Names that differ only in their numbers.
struct Series {
    /// For each name, the numbers that are not the same in all of them.
    numbers: Vec<Vec<f64>>,
}

impl Series {
    fn of(names: &[&str]) -> Option<Self> {
        let (texts, numbers): (Vec<_>, Vec<_>) = names.iter().map(|name| split(name)).unzip();
        if texts.iter().any(|text| *text != texts[0]) {
            return None;
        }
        let first = numbers.first()?;
        let varies = |&place: &usize| numbers.iter().any(|other| other[place] != first[place]);
        let places: Vec<usize> = (0..first.len()).filter(varies).collect();
        let numbers = numbers.iter().map(|all| places.iter().map(|&place| all[place]).collect());
        (!places.is_empty()).then(|| Self { numbers: numbers.collect() })
    }

    /// Each name's number, if only one varies.
    fn counter(&self) -> Option<Vec<f64>> {
        (self.numbers[0].len() == 1).then(|| self.numbers.concat())
    }

    fn compare(&self, a: usize, b: usize) -> Ordering {
        self.numbers[a].partial_cmp(&self.numbers[b]).unwrap_or(Ordering::Equal)
    }

    fn runs(&self, step: Ordering) -> bool {
        (1..self.numbers.len()).all(|next| self.compare(next - 1, next) == step)
    }

    /// Whoever sends a slice twice has an order in mind.
    fn has_repeats(&self) -> bool {
        let mut order: Vec<usize> = (0..self.numbers.len()).collect();
        order.sort_by(|&a, &b| self.compare(a, b));
        order.windows(2).any(|pair| self.compare(pair[0], pair[1]).is_eq())
    }

    fn warnings(&self, names: &[&str], order: &[usize]) -> Vec<String> {
        let Some(counter) = self.counter() else {
            let warning = "the file names differ in more than one number; check their order, and \
                           that none is another channel";
            return vec![warning.to_owned()];
        };
        let steps: Vec<f64> =
            order.windows(2).map(|pair| counter[pair[1]] - counter[pair[0]]).collect();
        let mut warnings = Vec::new();
        if steps.iter().all(|&step| step < 0.0) {
            let (first, last) = (names[order[0]], names[order[steps.len()]]);
            warnings.push(format!(
                "the files were sent in descending order, from {first} to {last}; set order=name to sort them"
            ));
        } else if !steps.iter().all(|&step| step > 0.0) {
            return vec!["the numbers in the file names repeat or change direction".to_owned()];
        }
        let usual = steps.iter().fold(f64::INFINITY, |least, step| least.min(step.abs()));
        let mut gaps = (0..steps.len()).filter(|&at| steps[at].abs() > 1.5 * usual);
        if let Some(at) = gaps.next() {
            let (before, after, count) = (names[order[at]], names[order[at + 1]], 1 + gaps.count());
            warnings.push(format!(
                "slices may be missing: the numbering has {count} gap(s), first between {before} and {after}"
            ));
        }
        warnings
    }
}

/// The text between a name's numbers, without its extension, and the numbers. `z0.25` has one.
fn split(name: &str) -> (Vec<String>, Vec<f64>) {
    let is_extension = |part: &str| part.starts_with(char::is_alphabetic) && !part.contains('/');
    let mut rest =
        name.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(name, |(stem, _)| stem);
    let (mut texts, mut numbers) = (Vec::new(), Vec::new());
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        texts.push(rest[..start].to_lowercase());
        rest = &rest[start..];
        let run = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or(rest);
        let run = run.trim_end_matches('.');
        // Two points make a date or a version, not a fraction.
        let parts = if run.matches('.').count() > 1 { run.split('.').collect() } else { vec![run] };
        texts.extend((1..parts.len()).map(|_| ".".to_owned()));
        numbers.extend(parts.iter().map(|part| part.parse().unwrap_or(0.0)));
        rest = &rest[run.len()..];
    }
    texts.push(rest.to_lowercase());
    (texts, numbers)
}

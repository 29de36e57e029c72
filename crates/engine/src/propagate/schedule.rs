//! Which slices are labeled from which template, and in what order.
//!
//! The slices before the first template are walked backward and those after the last one forward.
//! Between two templates, each walks to the middle. All starts from the template whose numbering leads.

use super::{Settings, Template};

/// Slices in the order in which a walk meets them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub slices: Vec<usize>,
    /// How many of them it labels. The rest are only looked ahead to.
    pub labeled: usize,
}

/// One part of a job. Each starts from the latest template that has been reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leg {
    /// To an end of the stack.
    Outward(Route),
    Bridge(Bridge),
}

/// To the next template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bridge {
    /// From the earlier template. It ends with the later one's slice.
    pub forward: Route,
    /// From the later template.
    pub backward: Route,
    /// The first slice that the forward walk leaves to the other side.
    pub seam: usize,
    /// Which end is the latest that has been reached: 0 for the earlier and 1 for the later.
    pub settled: usize,
    /// The other end's place among the templates.
    pub template: usize,
}

impl Route {
    fn whole(slices: impl Iterator<Item = usize>) -> Self {
        let slices: Vec<usize> = slices.collect();
        Self { labeled: slices.len(), slices }
    }

    pub fn lowest(&self) -> usize {
        self.slices[0].min(self.slices[self.slices.len() - 1])
    }

    pub fn skip(&self, done: usize) -> Self {
        Self { slices: self.slices[done..].to_vec(), labeled: self.labeled - done }
    }
}

/// The place among the templates of the first whose ids were not `generated`, or else 0.
pub fn leader(templates: &[Option<usize>], generated: &[Option<usize>]) -> usize {
    templates.iter().position(|slice| !generated.contains(slice)).unwrap_or(0)
}

/// The legs from the leader to the start of a stack of that many slices, and those to its end.
/// The templates are of these slices, in ascending order.
pub fn schedule(templates: &[Option<usize>], leader: usize, slices: usize) -> [Vec<Leg>; 2] {
    let bridge = |earlier: usize| {
        let first = after(templates[earlier]);
        let last = templates[earlier + 1].expect("only the first template may be unseen");
        let (seam, settled) = (first + (last - first).div_ceil(2), usize::from(earlier < leader));
        Leg::Bridge(Bridge {
            forward: Route { slices: (first..=last).collect(), labeled: seam - first },
            backward: Route { slices: (first..last).rev().collect(), labeled: last - seam },
            seam,
            settled,
            template: earlier + 1 - settled,
        })
    };
    let [first, last] = [templates.first(), templates.last()].map(|slice| slice.copied().flatten());
    let [back, on] =
        [Route::whole((0..first.unwrap_or(0)).rev()), Route::whole(after(last)..slices)]
            .map(|route| (route.labeled > 0).then_some(Leg::Outward(route)));
    [
        (0..leader).rev().map(bridge).chain(back).collect(),
        (leader..templates.len() - 1).map(bridge).chain(on).collect(),
    ]
}

/// The slices whose results stay the same when a job's templates change or images are appended.
///
/// That holds if the same template leads, and the ids that came or went with the templates are none that
/// those slices' [`IdSupply`](super::IdSupply) has spent.
pub fn unchanged_slices(
    settings: Settings,
    (old_templates, old_slices): (&[Template], usize),
    (new_templates, new_slices): (&[Template], usize),
) -> Vec<usize> {
    let (old, new) = (in_order(old_templates), in_order(new_templates));
    let shared = old.iter().zip(&new).take_while(|(old, new)| old == new);
    let settled = after(shared.last().and_then(|(template, _)| template.slice));
    let end = match (old == new, new_slices > old_slices) {
        (false, _) => settled,
        (true, false) => old_slices,
        (true, true) => old_slices.saturating_sub(settings.look_ahead()).max(settled),
    };
    // Two images may have been a stereo pair, which more are not.
    let was_pair = old_slices == 2 && new_slices > 2;
    (0..if was_pair { 0 } else { end.min(new_slices) }).collect()
}

pub fn in_order(templates: &[Template]) -> Vec<&Template> {
    let mut sorted: Vec<&Template> = templates.iter().collect();
    sorted.sort_by_key(|template| template.slice);
    sorted
}

/// The slice after a template's.
fn after(template: Option<usize>) -> usize {
    template.map_or(0, |slice| slice + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slice_is_labeled_once() {
        for templates in [
            vec![None],
            vec![Some(8)],
            vec![None, Some(0), Some(1), Some(6)],
            vec![Some(2), Some(5)],
        ] {
            let routes = schedule(&templates, templates.len() / 2, 9)
                .concat()
                .into_iter()
                .flat_map(|leg| match leg {
                    Leg::Outward(route) => vec![route],
                    Leg::Bridge(bridge) => vec![bridge.forward, bridge.backward],
                });
            let labeled = routes.flat_map(|route| route.slices.into_iter().take(route.labeled));
            let mut all: Vec<usize> = labeled.chain(templates.iter().flatten().copied()).collect();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..9));
        }
    }
}

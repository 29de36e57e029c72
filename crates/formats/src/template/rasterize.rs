//! Paints polygons and masks into a label map.

use ndarray::s;
use rustc_hash::FxHashSet;

use super::kind::Values;
use super::shapes::{Geometry, LabeledShape, LinearRing, malformed};
use crate::{ErrorKind, Result};

/// How many times over the image may be painted. It bounds the time that a small file can take.
const MAX_COATS: usize = 16;

/// Gives labels of this `(height, width)`, and warnings.
pub(super) fn rasterize(
    shapes: &[LabeledShape],
    dim: (usize, usize),
) -> Result<(Values, Vec<String>)> {
    let mut canvas = Canvas {
        labels: Values::zeros(dim),
        budget: MAX_COATS * dim.0 * dim.1 + (1 << 22),
        overlap: 0,
    };
    let mut areas: Vec<(u32, &Geometry)> = Vec::new();
    let mut unused = shapes.iter().filter_map(|shape| shape.id).max().unwrap_or(0);
    for shape in shapes {
        if shape.id.is_none() {
            unused = unused
                .checked_add(1)
                .ok_or_else(|| malformed("no id is left for a shape without one"))?;
        }
        areas.extend(shape.areas.iter().map(|area| (shape.id.unwrap_or(unused), area)));
    }
    // The largest goes first, so that it hides none that lie inside it.
    areas.sort_by_cached_key(|(_, area)| std::cmp::Reverse(area.size()));
    let mut missed = 0;
    for &(id, area) in &areas {
        missed += usize::from(canvas.paint(id, area)? == 0);
    }
    if missed == areas.len() {
        return Err(malformed(&format!(
            "no polygon covers a pixel of the {} x {} images",
            dim.1, dim.0
        )));
    }
    let ids: Vec<u32> = shapes.iter().filter_map(|shape| shape.id).collect();
    let repeats = ids.len() - ids.iter().collect::<FxHashSet<_>>().len();
    let outside = areas.iter().filter(|(_, area)| area.leaves(dim)).count();
    let warnings = [
        (repeats > 0)
            .then(|| format!("{repeats} shape(s) repeat an id, and are one label with it")),
        (outside > 0).then(|| {
            format!(
                "{outside} polygon(s) reach outside the image; check that they are in its pixels"
            )
        }),
        (missed > 0).then(|| format!("{missed} polygon(s) cover no pixel")),
        (canvas.overlap > 0)
            .then(|| format!("shapes overlap on {} pixels, where the smaller won", canvas.overlap)),
    ];
    Ok((canvas.labels, warnings.into_iter().flatten().collect()))
}

fn edges(ring: &LinearRing) -> impl Iterator<Item = (&[f64; 2], &[f64; 2])> {
    ring.iter().zip(ring.iter().cycle().skip(1))
}

impl Geometry {
    /// Tools that trace pixel centers pass the edge by up to a pixel.
    fn leaves(&self, (height, width): (usize, usize)) -> bool {
        let Self::Polygon(rings) = self else { return false };
        let within = |at: f64, size: usize| (-1.0..=size as f64 + 1.0).contains(&at);
        rings.iter().flatten().any(|&[x, y]| !within(x, width) || !within(y, height))
    }

    fn size(&self) -> usize {
        match self {
            Self::Polygon(rings) => rings.first().map_or(0, |outline| {
                (edges(outline).map(|(a, b)| a[0] * b[1] - b[0] * a[1]).sum::<f64>().abs() / 2.0)
                    as usize
            }),
            Self::Runs(runs) => runs.iter().skip(1).step_by(2).sum(),
        }
    }
}

struct Canvas {
    labels: Values,
    /// The pixels and edge crossings that may still be worked on.
    budget: usize,
    overlap: usize,
}

impl Canvas {
    fn spend(&mut self, work: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(work).ok_or_else(|| {
            ErrorKind::TooLarge
                .because("its shapes cover the image many times over; send those of one slice")
        })?;
        Ok(())
    }

    /// Gives the number of pixels covered.
    fn paint(&mut self, id: u32, area: &Geometry) -> Result<usize> {
        let height = self.labels.nrows();
        let (mut covered, mut overlap) = (0, 0);
        let mut set = |label: &mut u32| {
            overlap += usize::from(*label != 0 && *label != id);
            covered += 1;
            *label = id;
        };
        match area {
            Geometry::Polygon(rings) => {
                for &[(y, from), (_, to)] in self.crossings(rings)?.as_chunks().0 {
                    self.spend((to - from).into())?;
                    self.labels
                        .slice_mut(s![usize::from(y), usize::from(from)..usize::from(to)])
                        .map_inplace(&mut set);
                }
            }
            Geometry::Runs(runs) => {
                self.spend(area.size())?;
                let mut at = 0;
                for &[outside, inside] in runs.as_chunks().0 {
                    at += outside + inside;
                    (at - inside..at)
                        .for_each(|at| set(&mut self.labels[[at % height, at / height]]));
                }
            }
        }
        self.overlap += overlap;
        Ok(covered)
    }

    /// For each edge and each row of pixel centers that it crosses, the row and the first column
    /// at or past the edge, in raster order.
    fn crossings(&mut self, rings: &[LinearRing]) -> Result<Vec<(u16, u16)>> {
        let (height, width) = self.labels.dim();
        let first_center = |at: f64, size: usize| ((at - 0.5).ceil() as usize).min(size);
        let mut crossings = Vec::new();
        for (a, b) in rings.iter().flat_map(edges) {
            // Both polygons along a shared edge then do the same arithmetic.
            let (top, bottom) = if a[1] < b[1] { (a, b) } else { (b, a) };
            let rows = first_center(top[1], height)..first_center(bottom[1], height);
            self.spend(4 * rows.len())?;
            crossings.extend(rows.map(|y| {
                let along = (y as f64 + 0.5 - top[1]) / (bottom[1] - top[1]);
                (y as u16, first_center(top[0] + along * (bottom[0] - top[0]), width) as u16)
            }));
        }
        crossings.sort_unstable();
        Ok(crossings)
    }
}

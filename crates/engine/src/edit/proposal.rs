//! A whole segmentation of an image of which nothing is known.
//!
//! The unaided networks try several scales. The surest result is then the template that teaches the
//! image's own look, with which it is segmented as a propagated slice is.

use crate::agglomerate::{self, Ancestry, Belief, Context, Networks, Prediction, Style, Weights};
use crate::evidence::{
    Boundary, Detector, Effort, Lesson, PreparedSlice, girth, zoom_for, zoomed, zoomed_dim,
};
use crate::grid::{Image, Label, flat};
use crate::labels::{Mark, Runs};
use crate::{Cancel, Canceled};

/// Scales are tried from this one down, each this many times smaller, while the shorter side has this many pixels.
const LARGEST_ZOOM: f32 = 2.0;
const ZOOM_STEP: f32 = std::f32::consts::SQRT_2;
const SHORTEST_SIDE: usize = 64;
/// No trial is larger than this.
const MOST_PIXELS: usize = 2 << 20;
/// A smaller share of background is taken for a few segments that look dark.
const LEAST_BACKGROUND: f32 = 0.2;
/// On a background, this many of the surest scales teach a look each.
const FINALISTS: usize = 3;

/// Segments, and what they rest on. All is at the scale of `slice`.
pub struct Proposal {
    pub marks: Runs<Mark>,
    pub slice: PreparedSlice,
    pub belief: Belief,
    pub detector: Detector,
}

impl Proposal {
    pub fn find(
        image: &Image,
        boundary: Boundary,
        weights: &Weights,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let mut trials = Self::trials(image, weights, cancel)?;
        trials.sort_by(|a, b| b.0.total_cmp(&a.0));
        // In a tiling, a look that was taught false lines is as sure of them as of true ones.
        let finalists = if trials[0].1.ids().contains(&Mark::Background) { FINALISTS } else { 1 };
        let mut best: Option<(f32, Self)> = None;
        for (_, marks) in trials.into_iter().take(finalists) {
            let taught = Self::taught(image, &marks, boundary, weights, cancel)?;
            let sureness = taught.sureness();
            best = best.filter(|best| best.0 >= sureness).or(Some((sureness, taught)));
        }
        Ok(best.expect("some scale was tried").1)
    }

    /// The sureness and the marks at each scale.
    fn trials(
        image: &Image,
        weights: &Weights,
        cancel: &Cancel,
    ) -> Result<Vec<(f32, Runs<Mark>)>, Canceled> {
        let zooms = std::iter::successors(Some(LARGEST_ZOOM), |zoom| Some(zoom / ZOOM_STEP));
        let mut zooms = zooms
            .map(|zoom| (zoom, zoomed_dim(image.dim(), zoom)))
            .skip_while(|(_, dim)| dim.0 * dim.1 > MOST_PIXELS);
        let zooms = zooms
            .next()
            .into_iter()
            .chain(zooms.take_while(|(_, dim)| dim.0.min(dim.1) >= SHORTEST_SIDE));
        let trial = |(zoom, _)| {
            Self::unaided(image, zoom, weights, cancel)
                .map(|one| (one.sureness(), without_scant_background(one.marks)))
        };
        zooms.map(trial).collect()
    }

    pub fn unaided(
        image: &Image,
        zoom: f32,
        weights: &Weights,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let (slice, detector) = PreparedSlice::plain(zoomed(image, zoom), Boundary::Step);
        Self::segment(slice, detector, None, &weights.unaided, cancel)
    }

    /// With the look that these marks teach, which may be at any scale.
    pub fn taught(
        image: &Image,
        marks: &Runs<Mark>,
        boundary: Boundary,
        weights: &Weights,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let scale = image.dim().1 as f32 / marks.dim().1 as f32;
        let zoom = girth(marks)
            .map_or(scale.recip().min(1.0), |girth| zoom_for(girth * scale, image.dim()));
        let seen = zoomed(image, zoom);
        let marks = &marks.resized(seen.dim());
        let detector =
            Detector::learn(&[Lesson { image: &seen, marks }], boundary, Effort::Full, zoom);
        let slice = PreparedSlice::new(image.clone(), &detector);
        let networks =
            weights.networks(detector.has_background()).adapted(&slice, marks, 1.0, cancel)?;
        let style = Style::of(marks, slice.strength());
        Self::segment(slice, detector, Some(style), &networks, cancel)
    }

    /// With no `style`, nothing has been learned.
    fn segment(
        slice: PreparedSlice,
        detector: Detector,
        style: Option<Style>,
        networks: &Networks,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let is_unaided = style.is_none();
        let prediction = Prediction {
            style: style.unwrap_or_default(),
            ..Prediction::unknown(slice.strength().dim())
        };

        let found = agglomerate::segment(
            &Context { is_unaided, ..Context::alone(&slice, &prediction) },
            networks,
            None,
            cancel,
        )?;
        let marks = found.regions.map.map(|region| match found.ancestries[region] {
            Ancestry::Background => Mark::Background,
            _ => Mark::Segment(Label(region.0 + 1)),
        });
        Ok(Self { marks, slice, belief: found.belief, detector })
    }

    /// From 0 to 1: how well its boundaries and the belief in boundaries agree, and 0 at a scale that does not suit them.
    pub fn sureness(&self) -> f32 {
        let (outline, belief) =
            (crate::evidence::outline(&self.marks), flat(&self.belief.boundary));
        let pairs = flat(&outline)
            .iter()
            .zip(belief)
            .map(|(&mark, &odds)| [mark & odds, mark, odds].map(u64::from));
        let [shared, drawn, believed] =
            pairs.fold([0; 3], |sums, one| [0, 1, 2].map(|i| sums[i] + one[i]));
        let suits = girth(&self.marks).map_or(0.0, |girth| {
            let off = zoom_for(girth, (1 << 10, 1 << 10));
            off.min(off.recip())
        });
        suits * 2.0 * shared as f32 / (drawn + believed).max(1) as f32
    }
}

fn without_scant_background(marks: Runs<Mark>) -> Runs<Mark> {
    let mut background = 0;
    marks.for_each(|mark, span| background += span.x.len() * usize::from(mark == Mark::Background));
    if background as f32 >= LEAST_BACKGROUND * (marks.dim().0 * marks.dim().1) as f32 {
        return marks;
    }
    marks.pieces().0.map.map(|region| Mark::Segment(Label(region.0 + 1)))
}

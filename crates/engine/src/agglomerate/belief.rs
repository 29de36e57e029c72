//! What each pixel is taken to be, before any decision.

use ndarray::{Array2, Zip};

use super::{Context, NetworkInput, Networks};
use crate::evidence::{PreparedSlice, Strength, fragments, resized_bytes};
use crate::grid::gaussian;
use crate::labels::Regions;
use crate::{Cancel, Canceled};

/// In the watershed's relief, beside 1 for the boundary.
const DEPTH_WEIGHT: f32 = 0.4;
const PLAIN_DEPTH_WEIGHT: f32 = 2.0;

/// Each map is from 0 to 255.
#[derive(Clone)]
pub struct Belief {
    pub boundary: Strength,
    /// From 0 on a segment's outline to 255 at its middle. It parts objects that show no line between them.
    pub depth: Array2<u8>,
    pub background: Option<Array2<u8>>,
    depth_weight: f32,
}

impl Belief {
    pub(super) fn of(
        context: &Context<'_>,
        input: &NetworkInput,
        networks: &Networks,
        cancel: &Cancel,
    ) -> Result<Self, Canceled> {
        let between = context.second_opinion.and(networks.pixels_between.as_ref());
        let Some(network) = between.or(networks.pixels.as_ref()) else {
            return Ok(Self::plain(context.slice));
        };
        let has_background = context.is_unaided || context.slice.background.is_some();
        let planes: Vec<_> = input.planes.iter().map(|plane| plane.view()).collect();
        let [boundary, depth, background] = network.maps(&planes, &input.conditions, cancel)?;
        Ok(Self {
            boundary,
            depth,
            background: has_background.then_some(background),
            depth_weight: DEPTH_WEIGHT,
        })
    }

    /// The detector's word alone. Wide blurs raise a pass across each gap in a line, and smooth away hollows of noise.
    pub fn plain(slice: &PreparedSlice) -> Self {
        let medium = gaussian(slice.strength().mapv(f32::from).view(), 2.0);
        let depth = Zip::from(&medium)
            .and(&gaussian(medium.view(), 4.0))
            .map_collect(|medium, large| !((0.75 * medium + 0.25 * large + 0.5) as u8));
        Self {
            boundary: slice.strength().clone(),
            depth,
            background: slice.background.clone(),
            depth_weight: PLAIN_DEPTH_WEIGHT,
        }
    }

    /// Two templates that differ in scale or in having a background teach beliefs that cannot be compared.
    pub fn suits(&self, slice: &PreparedSlice) -> bool {
        self.boundary.dim() == slice.strength().dim()
            && self.background.is_some() == slice.background.is_some()
    }

    /// At another size, and with no background.
    pub fn as_tiling(&self, dim: (usize, usize)) -> Self {
        let [boundary, depth] = [&self.boundary, &self.depth].map(|map| resized_bytes(map, dim));
        Self { boundary, depth, background: None, ..*self }
    }

    /// Regions so small that each true boundary runs along theirs, and whether each is background.
    /// `guide` marks more places for their edges, with its weight.
    pub fn fragments(&self, guide: Option<(&Array2<u8>, f32)>) -> (Regions, Vec<bool>) {
        // The background is raised, so that the rim of an object drains inward.
        let raised = self.background.as_ref().map(|background| (background, 1.5));
        let relief: Vec<_> = [(&self.boundary, 1.0), (&self.depth, -self.depth_weight)]
            .into_iter()
            .chain(raised)
            .chain(guide)
            .collect();
        fragments(&relief, self.background.as_ref())
    }
}

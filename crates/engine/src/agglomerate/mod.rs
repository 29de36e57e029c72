//! Finds a slice's segments, and says which segment of the slice before each one is.
//!
//! 1. A U-Net turns the slice's [`Context`] into a [`Belief`] about every pixel.
//! 2. A watershed cuts that into fragments, which a [`FragmentGraph`] joins again wherever a classifier
//!    finds no boundary. A second one prunes what is no segment, so the last word is about whole segments.
//! 3. A third picks among the [`Link`]s from segments to the [`Prediction`].
//!
//! Together they are a [`Networks`], which `xtask` fits to generated stacks.

mod adaptation;
mod belief;
mod bounds;
mod context;
mod edge_features;
mod edges;
mod graph;
mod links;
mod networks;
mod prediction;
mod pruning;
mod relation;
mod shape;
mod style;

pub use belief::Belief;
pub use context::{Aligned, Context, LOOK_AHEAD, NetworkInput};
pub use edge_features::EDGE_FEATURES;
pub use edges::Edge;
pub use graph::FragmentGraph;
pub use links::{Ancestry, LINK_FEATURES, Link};
pub use networks::{Networks, Weights};
pub use prediction::{Past, Prediction};
pub use pruning::SEGMENT_FEATURES;
pub(crate) use shape::Moments;
pub use style::{Style, inner_lines};

use crate::labels::Regions;
use crate::{Cancel, Canceled};

/// A slice's segments, each in one piece, and its background.
pub struct Segmentation {
    pub regions: Regions,
    pub ancestries: Vec<Ancestry>,
    pub belief: Belief,
    /// How far boundaries were expected to be from their predicted places, in pixels.
    pub shift: usize,
}

/// What went into each decision about one slice. The networks are fitted to these.
pub struct Workings<'a> {
    pub input: &'a NetworkInput,
    pub prediction: &'a Prediction,
    pub fragments: &'a Regions,
    /// Before any fragments were joined.
    pub graph: FragmentGraph<'a>,
    pub links: &'a [Link],
    pub found: &'a Segmentation,
}

pub fn segment(
    context: &Context<'_>,
    networks: &Networks,
    observer: Option<&dyn Fn(Workings<'_>)>,
    cancel: &Cancel,
) -> Result<Segmentation, Canceled> {
    let Context { slice, prediction, .. } = *context;
    let input = context.input();
    let belief = Belief::of(context, &input, networks, cancel)?;
    (context.on_serial)();
    let (fragments, is_background) = belief.fragments(None);
    cancel.check()?;
    let mut graph =
        FragmentGraph::new((&fragments, &is_background), (slice, &belief), prediction, &input);
    let unjoined = observer.map(|_| graph.clone());
    graph.resolve(networks);
    cancel.check()?;

    let regions = graph.regions(&fragments);
    let (links, ancestries) = links::trace(&graph, &regions, networks.links.as_ref());
    let found = Segmentation { regions, ancestries, belief, shift: input.shift };
    if let Some((observer, graph)) = observer.zip(unjoined) {
        observer(Workings {
            input: &input,
            prediction,
            fragments: &fragments,
            graph,
            links: &links,
            found: &found,
        });
    }
    Ok(found)
}

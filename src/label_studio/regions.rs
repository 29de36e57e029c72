//! Label Studio's polygon regions, whose coordinates are percentages, to and from label maps.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::config::Config;
use super::simplify::simplified;
use crate::{Label, LabelMap, measure};

/// A region's id is this, its label, a dash and its piece, so that a label outlives an annotation.
const ID_PREFIX: &str = "ringcut-";

#[derive(Clone, Deserialize)]
struct DrawnPolygon {
    points: Vec<[f64; 2]>,
    #[serde(default)]
    polygonlabels: Vec<String>,
}

/// The polygons of an annotation, by label. What they leave out is label 0.
#[derive(Clone)]
pub struct Annotated {
    polygons: BTreeMap<Label, Vec<DrawnPolygon>>,
    commonest_class: String,
}

impl Annotated {
    /// `None` if it has no polygon.
    pub fn read(regions: &[Value], config: &Config) -> Option<Self> {
        let own = regions.iter().filter(|region| region["from_name"] == *config.from_name);
        let read = |region: &Value| {
            let id =
                region["id"].as_str().and_then(|id| id.strip_prefix(ID_PREFIX)?.split_once('-'));
            let label = id.and_then(|(label, _)| label.parse().ok().map(Label));
            Some((label, DrawnPolygon::deserialize(&region["value"]).ok()?))
        };
        let drawn: Vec<_> = own.filter_map(read).collect();
        let uses = |class: &&String| {
            drawn.iter().filter(|(_, polygon)| polygon.polygonlabels.contains(class)).count()
        };
        let commonest_class = config.classes.iter().rev().max_by_key(uses)?.clone();
        let mut largest = drawn.iter().filter_map(|(label, _)| *label).max().unwrap_or_default();
        let mut polygons = BTreeMap::<_, Vec<_>>::new();
        for (label, polygon) in drawn {
            largest.0 = largest.0.checked_add(label.is_none().into())?;
            polygons.entry(label.unwrap_or(largest)).or_default().push(polygon);
        }
        (!polygons.is_empty()).then_some(Self { polygons, commonest_class })
    }

    /// A segment that is born later gets the commonest class.
    pub fn class(&self, label: Label) -> Option<&str> {
        let own = self.polygons.get(&label).and_then(|pieces| pieces[0].polygonlabels.first());
        (label.0 != 0).then(|| own.unwrap_or(&self.commonest_class).as_str())
    }

    pub fn geojson(&self, (height, width): (usize, usize)) -> Value {
        let pixel = |[x, y]: &[f64; 2]| [x / 100.0 * width as f64, y / 100.0 * height as f64];
        let rings = |polygon: &DrawnPolygon| [polygon.points.iter().map(pixel).collect::<Vec<_>>()];
        let feature = |(label, pieces): (&Label, &Vec<DrawnPolygon>)| {
            let coordinates: Vec<_> = pieces.iter().map(rings).collect();
            json!({"id": label, "geometry": {"type": "MultiPolygon", "coordinates": coordinates}})
        };
        self.polygons.iter().map(feature).collect()
    }
}

/// A region for each piece of each label that has a class. Label Studio's polygons have no holes.
pub fn of_labels<'a>(
    labels: &LabelMap,
    config: &Config,
    class_of: impl Fn(Label) -> Option<&'a str>,
) -> Vec<Value> {
    let (height, width) = labels.dim();
    let percent = |along: u32, side: usize| (1e6 * f64::from(along) / side as f64).round() / 1e4;
    let mut regions = Vec::new();
    for (label, pieces) in measure::outlines(labels) {
        let Some(class) = class_of(label) else { continue };
        for (piece, rings) in pieces.iter().enumerate() {
            let points = simplified(&rings[0], labels).into_iter();
            let points: Vec<_> =
                points.map(|[x, y]| [percent(x, width), percent(y, height)]).collect();
            regions.push(json!({
                "id": format!("{ID_PREFIX}{label}-{piece}"),
                "type": "polygonlabels",
                "from_name": config.from_name,
                "to_name": config.to_name,
                "original_width": width,
                "original_height": height,
                "image_rotation": 0,
                "value": {"points": points, "closed": true, "polygonlabels": [class]},
            }));
        }
    }
    regions
}

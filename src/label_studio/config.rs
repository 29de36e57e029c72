//! The names that a project's labeling config gives to its image and its polygons.

use super::studio::Task;
use crate::runtime::{ProblemDetails, Result};

pub struct Config {
    /// The name of the `PolygonLabels` tag.
    pub from_name: String,
    /// The name of the `Image` tag that it labels.
    pub to_name: String,
    /// Never empty.
    pub classes: Vec<String>,
    /// The key of a task's data that holds the image's address.
    image_key: String,
}

impl Config {
    pub fn read(xml: &str) -> Result<Self> {
        let refusal = || {
            let detail = "The labeling config needs an <Image value=\"$...\">, and \
                <PolygonLabels> for it with at least one <Label>.";
            ProblemDetails::invalid("label_config", detail)
        };
        roxmltree::Document::parse(xml).ok().and_then(|xml| Self::find(&xml)).ok_or_else(refusal)
    }

    fn find(xml: &roxmltree::Document<'_>) -> Option<Self> {
        let tags = |name: &'static str| {
            xml.descendants().filter(move |node| node.tag_name().name().eq_ignore_ascii_case(name))
        };
        let polygons = tags("PolygonLabels").next()?;
        let to_name = polygons.attribute("toName")?;
        let image = tags("Image").find(|image| image.attribute("name") == Some(to_name))?;
        let classes: Vec<String> = tags("Label")
            .filter(|label| label.ancestors().any(|ancestor| ancestor == polygons))
            .filter_map(|label| Some(label.attribute("alias").or(label.attribute("value"))?.into()))
            .collect();
        Some(Self {
            from_name: polygons.attribute("name")?.into(),
            to_name: to_name.into(),
            image_key: image.attribute("value")?.strip_prefix('$')?.into(),
            classes: Some(classes).filter(|classes| !classes.is_empty())?,
        })
    }

    pub fn image_of<'a>(&self, task: &'a Task) -> Result<&'a str> {
        // Files that were imported before the config was saved are kept under this key.
        let address = task.data[&self.image_key].as_str().or(task.data["$undefined$"].as_str());
        address.ok_or_else(|| {
            ProblemDetails::invalid(
                "tasks",
                format!("Task {} has no `{}`.", task.id, self.image_key),
            )
        })
    }
}

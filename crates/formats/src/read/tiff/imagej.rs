//! The `key=value` lines that ImageJ puts in a TIFF's description.

use tiff::tags::Tag;

use super::axes::grid;
use crate::read::Axes;
use crate::spacing::micrometers;
use crate::tiff_directory::Directory;
use crate::{Result, Spacing};

pub(super) struct ImageJ<'a>(&'a str);

/// The value of the first line that reads `key=value`.
pub(super) fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

impl<'a> ImageJ<'a> {
    pub fn read(description: &'a str) -> Option<Self> {
        (description.starts_with("ImageJ=") || description.starts_with("SCIFIO="))
            .then_some(Self(description))
    }

    fn count(&self, key: &str) -> usize {
        value_of(self.0, key).and_then(|count| count.parse().ok()).unwrap_or(1)
    }

    pub fn images(&self) -> usize {
        self.count("images")
    }

    pub fn axes(&self, pages: usize) -> Result<Axes> {
        let named = [('C', "channels"), ('Z', "slices"), ('T', "frames")];
        let axes = grid(&named.map(|(letter, key)| (letter, self.count(key))))?;
        if axes.planes.len() > 1 && axes.planes.len() >= pages.min(self.images()) {
            return Ok(axes);
        }
        grid(&[('Z', if self.images() > 1 { self.images() } else { pages })])
    }

    /// The resolution tags count pixels in a unit that the description names.
    pub fn spacing(&self, tags: &mut Directory<'_>) -> Result<Option<Spacing>> {
        let unit = |key: &str| micrometers(value_of(self.0, key).or(value_of(self.0, "unit"))?);
        let size = |resolution: Vec<u64>, key: &str| match resolution[..] {
            [pixels, units] => Some(units as f64 / pixels as f64 * unit(key)?),
            _ => None,
        };
        let x = size(tags.numbers(Tag::XResolution)?, "unit");
        let y = size(tags.numbers(Tag::YResolution)?, "yunit");
        let z = value_of(self.0, "spacing")
            .and_then(|z| Some(z.parse::<f64>().ok()?.abs() * unit("zunit")?));
        Ok(x.and_then(|x| Spacing::new(x, y.unwrap_or(x), z)))
    }
}

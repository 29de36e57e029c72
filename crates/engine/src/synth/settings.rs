//! What the caller chooses.

/// How etched boundaries look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "interface", derive(clap::ValueEnum))]
pub enum Lines {
    #[default]
    Bright,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "interface", derive(clap::Args))]
pub struct Settings {
    /// In pixels.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.width))]
    pub width: usize,
    /// In pixels.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.height))]
    pub height: usize,
    /// The number of slices.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.slices))]
    pub slices: usize,
    /// The square root of a segment's mean area, in pixels.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.grain))]
    pub grain: f32,
    /// The distance between slices, in pixels.
    // Other commands give `RINGCUT_SPACING` and `RINGCUT_BOUNDARY` other meanings.
    #[cfg_attr(feature = "interface", arg(long, env = "RINGCUT_SLICE_SPACING", default_value_t = DEFAULT.spacing))]
    pub spacing: f32,
    /// The standard deviation of the stage's position, in pixels.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.drift))]
    pub drift: f32,
    /// Scales every fault: noise, pits, faint boundaries, scratches and uneven light. 0 is clean.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.noise))]
    pub noise: f32,
    /// How boundaries look.
    #[cfg_attr(
        feature = "interface",
        arg(long, env = "RINGCUT_LINES", value_enum, default_value_t)
    )]
    pub boundary: Lines,
    /// The same seed gives the same stack.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.seed))]
    pub seed: u64,
}

/// The size of the paper's titanium stack.
const DEFAULT: Settings = Settings {
    width: 750,
    height: 525,
    slices: 11,
    grain: 28.0,
    spacing: 2.5,
    drift: 0.5,
    noise: 1.0,
    boundary: Lines::Bright,
    seed: 1,
};

impl Default for Settings {
    fn default() -> Self {
        DEFAULT
    }
}

impl Settings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), String> {
        let ranges = [
            ("width", self.width as f32, 1.0..=16_384.0),
            ("height", self.height as f32, 1.0..=16_384.0),
            ("slices", self.slices as f32, 1.0..=10_000.0),
            ("grain", self.grain, 4.0..=16_384.0),
            ("spacing", self.spacing, 0.0..=1_000.0),
            ("drift", self.drift, 0.0..=100.0),
            ("noise", self.noise, 0.0..=10.0),
        ];
        if let Some((name, value, range)) =
            ranges.iter().find(|(_, value, range)| !range.contains(value))
        {
            return Err(format!(
                "{name} is {value}; choose from {} to {}",
                range.start(),
                range.end()
            ));
        }
        if super::grains::Lattice::new(self).cells() > u32::MAX.into() {
            return Err(
                "the volume has more grains than there are ids; make it smaller or grain larger"
                    .into(),
            );
        }
        Ok(())
    }
}

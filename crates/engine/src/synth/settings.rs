//! What the caller chooses.

/// What the stack shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "interface", derive(clap::ValueEnum))]
pub enum Scene {
    /// Sections of etched metal, with grains of about one size.
    #[default]
    Grains,
    /// Sections of grains or bubbles of many sizes.
    Foam,
    /// Sections of grains with twins.
    Twins,
    /// Sections of packed tubes, as in nervous tissue.
    Tubes,
    /// Sections of grains with pores or resin around them.
    Porous,
    /// Sections of separate particles that touch.
    Particles,
    /// A movie of a sheet of cells.
    Epithelium,
    /// A movie of nuclei that divide.
    Nuclei,
    /// A movie of colonies of bacteria.
    Rods,
    /// A movie of sparse spots that move further than their own width.
    Spots,
}

impl Scene {
    /// Whether id 0 lies between the segments.
    pub fn has_background(self) -> bool {
        matches!(self, Self::Porous | Self::Particles | Self::Nuclei | Self::Rods | Self::Spots)
    }

    pub fn is_movie(self) -> bool {
        matches!(self, Self::Epithelium | Self::Nuclei | Self::Rods | Self::Spots)
    }
}

/// How boundaries look, or on a background how objects do.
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
    /// What the stack shows.
    #[cfg_attr(feature = "interface", arg(long, value_enum, default_value_t))]
    pub scene: Scene,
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
    /// How many times larger the segments are on the last slice than on the first. Not for movies or `grains`.
    #[cfg_attr(feature = "interface", arg(long, default_value_t = DEFAULT.gradient))]
    pub gradient: f32,
    /// Let the seed choose the shapes, the motion and the optics too, from wide ranges.
    #[cfg_attr(feature = "interface", arg(long))]
    pub varied: bool,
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

const MOST_BODIES: f32 = 2e6;

/// The size of the paper's titanium stack.
const DEFAULT: Settings = Settings {
    scene: Scene::Grains,
    gradient: 1.0,
    varied: false,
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
            ("gradient", self.gradient, 0.25..=4.0),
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
        if self.gradient != 1.0 && (self.scene == Scene::Grains || self.scene.is_movie()) {
            return Err("a gradient needs the scene foam, twins, tubes, porous or particles".into());
        }
        // The paper's grains are made as they are cut. Every other scene is held in memory.
        let finest = self.grain * self.gradient.min(1.0);
        let depth = if self.scene.is_movie() {
            self.slices as f32
        } else {
            4.0 + self.slices as f32 * self.spacing / finest
        };
        let bodies =
            (self.width as f32 / finest + 4.0) * (self.height as f32 / finest + 4.0) * depth;
        if (self.scene != Scene::Grains || self.varied) && bodies > MOST_BODIES {
            return Err(format!(
                "the scene has about {bodies:.0} segments, and {MOST_BODIES} fit; make it smaller or grain larger"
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

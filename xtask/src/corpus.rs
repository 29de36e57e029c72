//! Generated stacks of every kind, with templates as people might draw them.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rand::seq::IndexedRandom;
use ringcut_engine::labels::Runs;
use ringcut_engine::propagate::{Background, Boundary, Settings, Template};
use ringcut_engine::sample::Random;
use ringcut_engine::synth::{self, Lines, Scene, Volume};
use ringcut_engine::{Image, Label, LabelMap};

/// A scene stands as often as it is to be drawn.
pub const TILINGS: &[Scene] = {
    use Scene::{Epithelium, Foam, Grains, Tubes, Twins};
    &[Grains, Foam, Foam, Foam, Twins, Tubes, Tubes, Tubes, Tubes, Epithelium, Epithelium]
};
pub const OBJECTS: &[Scene] = {
    use Scene::{Nuclei, Particles, Porous, Rods, Spots};
    &[
        Particles, Particles, Particles, Particles, Nuclei, Nuclei, Nuclei, Nuclei, Rods, Rods,
        Rods, Porous, Porous, Spots,
    ]
};

/// What can be told from one image, without knowing that its dark grains are pores.
pub const PLAIN_OBJECTS: &[Scene] = {
    use Scene::{Nuclei, Particles, Rods};
    &[
        Particles, Particles, Particles, Particles, Particles, Particles, Nuclei, Nuclei, Nuclei,
        Rods, Rods,
    ]
};

pub struct Case {
    pub scene: Scene,
    pub images: Vec<Image>,
    pub truths: Vec<LabelMap>,
    pub parents: BTreeMap<Label, Label>,
    /// Of slice 0.
    pub template: Template,
    pub settings: Settings,
}

impl Case {
    pub fn draw(scenes: &[Scene], slices: usize, random: &mut Random) -> Self {
        let scene = *scenes.choose(random).expect("some scene");
        let mut wide = |low: f32, high: f32| low * (high / low).powf(random.random());
        let grain = if scene == Scene::Spots { wide(5.0, 12.0) } else { wide(9.0, 40.0) };
        let side = (grain * wide(5.5, 9.0)).clamp(100.0, 250.0) as usize;
        let has_gradient = scene != Scene::Grains && !scene.is_movie();
        let settings = synth::Settings {
            scene,
            width: side,
            height: side,
            slices,
            grain,
            spacing: grain * wide(0.025, if scene == Scene::Tubes { 0.9 } else { 0.22 }),
            drift: wide(0.1, 3.0),
            noise: if slices == 1 { wide(0.35, 1.2) } else { wide(0.45, 1.4) },
            gradient: if has_gradient { wide(0.75, 1.25) } else { 1.0 },
            varied: scene != Scene::Grains || random.random_bool(0.6),
            boundary: if random.random() { Lines::Bright } else { Lines::Dark },
            seed: random.random(),
        };
        let volume = Volume::new(&settings);
        let sections = (0..slices).map(|slice| volume.slice(slice));
        let (images, truths): (_, Vec<_>) =
            sections.map(|one| (Image::grey(one.image.mapv(f32::from)), one.truth)).unzip();
        let template = Template { slice: Some(0), labels: truths[0].clone() };
        let background =
            if scene.has_background() { Background::Id(Label(0)) } else { Background::None };
        Self {
            scene,
            images,
            truths,
            parents: volume.parents(),
            template,
            settings: Settings { background, ..Settings::default() },
        }
    }

    /// Gives it the habits of real templates and settings, each now and then.
    pub fn with_habits(mut self, random: &mut Random) -> Self {
        if self.scene.is_movie() && random.random_bool(0.15) {
            self.images.reverse();
            self.truths.reverse();
            self.parents.clear();
        }
        if random.random_bool(0.4) {
            self.merge_some(random.random_range(0.005..0.03), random);
        }
        self.template.labels = self.truths[0].clone();
        match random.random_range(0..100) {
            0..8 => self.leave_a_part_undrawn(random),
            8..14 => self.draw_only_a_few(random),
            14..18 => self.settings.boundary = Boundary::Step,
            _ => {}
        }
        self
    }

    /// As a user does who takes a twin boundary for none.
    fn merge_some(&mut self, share: f64, random: &mut Random) {
        let (mut names, mut involved) = (BTreeMap::new(), BTreeSet::from([Label(0)]));
        for (a, b, &length) in Runs::from(&self.truths[0]).contact_lengths().all_edges() {
            if length > 8 && random.random_bool(share) && involved.insert(a) && involved.insert(b) {
                names.insert(b, a);
            }
        }
        for truth in &mut self.truths {
            *truth = Runs::from(&*truth).map(|id| *names.get(&id).unwrap_or(&id)).to_array();
        }
    }

    fn leave_a_part_undrawn(&mut self, random: &mut Random) {
        let labels = &mut self.template.labels;
        let (edge, whole_segments) = (
            (labels.ncols() as f32 * random.random_range(0.3..0.7)) as usize,
            random.random::<bool>(),
        );
        let begun: BTreeSet<Label> = labels
            .slice(ndarray::s![.., ..edge])
            .iter()
            .copied()
            .filter(|id| whole_segments && id.0 > 0)
            .collect();
        labels
            .slice_mut(ndarray::s![.., edge..])
            .mapv_inplace(|id| if begun.contains(&id) { id } else { Label::MAX });
        self.settings.unlabeled = Some(Label::MAX);
    }

    fn draw_only_a_few(&mut self, random: &mut Random) {
        let ids: BTreeSet<Label> = self.template.labels.iter().copied().collect();
        let drawn: BTreeSet<Label> = ids.into_iter().filter(|_| random.random_bool(0.15)).collect();
        self.template.labels.mapv_inplace(|id| if drawn.contains(&id) { id } else { Label(0) });
        self.settings.background = Background::Auto;
    }
}

//! A picture of any scene, as one of many microscopes might take it.

use ndarray::{Array2, Zip};
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::chance::{Chooser, SolidNoise, Subject, normal, stream};
use super::micrograph::{clouds, etched_boundaries, scratch};
use super::specimen::Cut;
use super::{Lines, Scene, Settings};
use crate::Label;
use crate::grid::gaussian;
use crate::labels::Runs;
use crate::sample::Random;

/// Brightness is in units of a usual line's or object's.
pub(super) struct Optics {
    settings: Settings,
    /// The lines between segments. Against a background they are `rims` times as bright.
    lines: f32,
    rims: f32,
    line_width: f32,
    /// Cells shrink from each other by up to this many pixels, most at their corners, and the gap looks like a line.
    rounding: f32,
    /// The share of the faces that meet the slice at a slant, and so are smeared.
    slanted: f32,
    /// The share of the faces that hardly show, and how much the rest differ.
    faint: f32,
    unequal: f32,
    /// How deeply lines are broken, and how much of that lasts from slice to slice.
    gaps: f32,
    lasting: f32,
    /// Each segment's own brightness: the usual, and its spread.
    tone: f32,
    tone_spread: f32,
    /// How much darker an object is at its edge, and how sharply that sets in.
    falloff: (f32, f32),
    /// The strength and size of the texture in segments, and on the background.
    texture: (f32, f32),
    backdrop: (f32, f32),
    /// The brightness of inclusions, inside and along their edge.
    inclusions: (f32, f32),
    /// A little dirt on the background is this much brighter than the other inclusions.
    glare: f32,
    /// The brightness of objects just outside the slice, which show faintly on the background.
    ghosts: f32,
    pits: f32,
    scratches: f32,
    blur: f32,
    /// Light that is spread wide, or below 0 taken from there, as in phase contrast.
    glow: f32,
    glow_width: f32,
    /// How uneven the light is, in gain and in level, and how its gain differs from slice to slice.
    shading: (f32, f32),
    flicker: f32,
    /// The logarithms of the factors by which gain, blur and noise change from the first slice to the last.
    aging: [f32; 3],
    /// How much glow is added by the last slice, and how much contrast objects lose where they crowd.
    later_glow: f32,
    dimming: f32,
    noise: f32,
    shot_noise: f32,
    noise_width: f32,
    /// How far the picture is from the truth, in pixels, as if that were drawn by hand.
    tracing_error: f32,
    /// The brightness that is white.
    white: f32,
}

impl Optics {
    pub fn new(settings: &Settings) -> Self {
        let choose = &mut Chooser {
            rng: stream(settings.seed, Subject::Optics, 0),
            varied: settings.varied,
        };
        let (faults, grain, scene) = (settings.noise, settings.grain, settings.scene);
        let is_tiling = !scene.has_background() || scene == Scene::Porous;
        let has_lines = choose.flag(
            is_tiling,
            if scene == Scene::Tubes {
                1.0
            } else if is_tiling {
                0.88
            } else {
                0.08
            },
        );
        let has_steps = !has_lines || choose.flag(scene == Scene::Twins, 0.35);
        let is_organic = matches!(scene, Scene::Tubes | Scene::Epithelium | Scene::Nuclei);
        Self {
            settings: *settings,
            lines: if has_lines {
                1.0
            } else {
                -choose.sometimes(0.0, 0.5, if is_tiling { 0.1 } else { 0.9 })
            },
            rims: if has_lines { choose.even(1.0, 0.5, 1.0) } else { 0.0 },
            line_width: choose.wide(0.7, 0.35, (0.07 * grain).max(0.7)),
            rounding: if has_lines && is_tiling {
                choose.sometimes(0.0, if is_organic { 0.8 } else { 0.25 }, 0.13 * grain)
            } else {
                0.0
            },
            slanted: if scene == Scene::Tubes {
                choose.sometimes(0.1, 0.7, 0.3)
            } else {
                choose.sometimes(0.0, 0.15, 0.2)
            },
            faint: faults * choose.sometimes(0.04, if is_organic { 0.15 } else { 0.65 }, 0.1),
            unequal: choose.even(0.5, 0.1, 0.75),
            gaps: faults * choose.even(0.3, 0.05, if scene == Scene::Tubes { 0.35 } else { 0.5 }),
            lasting: choose.even(0.5, 0.0, 1.0),
            tone: match (is_tiling, has_lines) {
                (false, false) => 1.0,
                _ if scene.has_background() => choose.even(0.5, -0.6, 0.8),
                _ => 0.0,
            },
            tone_spread: if has_steps {
                choose.wide(
                    0.25,
                    if is_tiling {
                        0.12
                    } else if scene == Scene::Particles {
                        0.015
                    } else {
                        0.05
                    },
                    if scene == Scene::Nuclei { 0.9 } else { 0.6 },
                )
            } else {
                choose.wide(0.03, 0.01, 0.1)
            },
            falloff: (
                if is_tiling {
                    0.0
                } else {
                    choose.sometimes(0.3, 0.7, 0.85) - choose.sometimes(0.0, 0.2, 0.4)
                },
                choose.wide(4.0, 2.0, 10.0),
            ),
            texture: (
                faults * choose.wide(0.04, 0.01, if is_organic { 0.3 } else { 0.15 }),
                choose.wide(3.0, 1.5, 7.0),
            ),
            backdrop: (faults * choose.wide(0.02, 0.005, 0.18), choose.wide(10.0, 3.0, 40.0)),
            inclusions: (choose.even(0.5, -0.6, 1.0), choose.sometimes(0.0, 0.6, 0.9)),
            glare: if is_tiling { 0.0 } else { choose.sometimes(0.0, 0.2, 6.0) },
            ghosts: match scene {
                Scene::Particles | Scene::Nuclei => faults * choose.sometimes(0.0, 0.45, 0.55),
                _ => 0.0,
            },
            pits: faults
                * choose.sometimes(0.0, if is_organic { 0.25 } else { 0.6 }, 1.0).powi(2)
                * 0.004,
            scratches: if is_tiling && !is_organic {
                faults * choose.sometimes(0.5, 0.65, 2.5)
            } else {
                0.0
            },
            blur: choose.wide(
                0.7,
                if is_tiling { 0.3 } else { 0.5 },
                (if is_tiling { 0.04 } else { 0.13 } * grain).max(1.0),
            ),
            glow: choose.sometimes(0.0, 0.3, 0.8)
                - choose.sometimes(0.0, if scene == Scene::Rods { 0.7 } else { 0.25 }, 0.8),
            shading: (
                faults * choose.wide(0.1, 0.03, 0.5),
                faults * choose.sometimes(0.0, 0.5, 0.2),
            ),
            glow_width: choose.wide(0.2, 0.15, 0.8),
            flicker: faults * choose.sometimes(0.0, 0.5, 0.12),
            aging: [(); 3]
                .map(|()| choose.sometimes(0.0, 0.35, 0.7) - choose.sometimes(0.0, 0.35, 0.7)),
            later_glow: if is_tiling {
                0.0
            } else {
                choose.sometimes(0.0, 0.3, 0.5) - choose.sometimes(0.0, 0.3, 0.5)
            },
            dimming: if is_tiling {
                0.0
            } else {
                choose.sometimes(0.0, if scene == Scene::Rods { 0.8 } else { 0.25 }, 1.2)
            },
            noise: faults
                * choose.wide(0.07, 0.015, if is_tiling { 0.22 } else { 0.6 })
                * if has_lines || !is_tiling { 1.0 } else { 0.5 },
            shot_noise: choose.sometimes(0.5, 0.5, 2.0),
            noise_width: choose.sometimes(0.0, 0.5, 0.9),
            tracing_error: choose.sometimes(0.0, 0.4, 1.3),
            white: choose.even(1.7, 1.0, 2.8),
        }
    }

    pub fn photograph(
        &self,
        cut: &Cut,
        solid: &SolidNoise,
        slice: usize,
        rng: &mut Random,
    ) -> Array2<u8> {
        let dim = cut.visible.dim();
        let [gain, softer, noisier] =
            self.aging.map(|rate| (rate * slice as f32 / self.settings.slices as f32).exp());
        let mut scene = gaussian(
            (self.surfaces(cut, solid) + self.lines(cut, solid, rng)).view(),
            self.blur * softer,
        );
        let progress = slice as f32 / self.settings.slices as f32;
        if self.dimming > 0.0 {
            let crowding = gaussian(
                cut.visible.mapv(|id| f32::from(id.0 != 0)).view(),
                0.7 * self.settings.grain,
            );
            scene -= &(crowding.mapv(|share| self.dimming * progress * share * share));
        }
        let glow = (self.glow + progress * self.later_glow).max(-0.9);
        if glow != 0.0 {
            let wide = gaussian(scene.view(), self.glow_width * self.settings.grain);
            scene.scaled_add(glow, &wide);
            scene /= 1.0 + 0.6 * glow;
        }
        if self.tracing_error > 0.0 {
            let [dx, dy] = [(); 2].map(|()| self.tracing_error * clouds(dim, 12.0, rng));
            let from =
                |at: usize, by: f32, side: usize| ((at as f32 + by + 0.5) as usize).min(side - 1);
            scene = Array2::from_shape_fn(dim, |(y, x)| {
                scene[[from(y, dy[[y, x]], dim.0), from(x, dx[[y, x]], dim.1)]]
            });
        }
        let mut grit = Array2::from_shape_simple_fn(dim, || normal(rng));
        if self.noise_width > 0.3 {
            grit = gaussian(grit.view(), self.noise_width) * (2.2 * self.noise_width).max(1.0);
        }
        let (gain, black) = (
            gain * (self.flicker * normal(rng)).exp(),
            0.15 + 2.0 * self.tone_spread.min(0.4) * f32::from(self.tone < 1.0),
        );
        let light = clouds(
            dim,
            5.0 * self.settings.grain,
            &mut stream(self.settings.seed, Subject::Optics, 1),
        );
        Zip::from(&scene).and(&light).and(&grit).map_collect(|scene, light, grit| {
            let lit = scene * gain * (2.0 * self.shading.0 * light).exp() + self.shading.1 * light;
            let noise = noisier * self.noise * (1.0 + self.shot_noise * lit.max(0.0)).sqrt();
            let value = (255.0 * (black + self.noise + lit + noise * grit)
                / (self.white + black + 3.0 * self.noise)
                + 0.5) as u8;
            if self.settings.boundary == Lines::Bright { value } else { u8::MAX - value }
        })
    }

    /// Each segment's own tone, with its texture and inclusions.
    fn surfaces(&self, cut: &Cut, solid: &SolidNoise) -> Array2<f32> {
        let mut tones = FxHashMap::default();
        let mut tone_of = |id: Label| {
            *tones.entry(id).or_insert_with(|| {
                let own = normal(&mut stream(self.settings.seed, Subject::Surface, id.into()))
                    .clamp(-2.2, 2.2);
                let luck = self.tone_spread
                    * (own
                        + 0.3
                            * solid.at(7, [id.0 as f32 % 997.0, 0.0, cut.z / self.settings.grain]));
                if self.tone == 1.0 { luck.exp() } else { self.tone + luck }
            })
        };
        let mut surfaces = Array2::zeros(cut.visible.dim());
        Zip::from(&mut surfaces)
            .and(&cut.visible)
            .and(&cut.remoteness)
            .and(&cut.places)
            .and(&cut.inclusions)
            .for_each(|out, &id, remoteness, &[x, y], &in_inclusion| {
                let textured = |(strength, size): (f32, f32)| {
                    strength * solid.at(8, [x, y, cut.z].map(|at| at / size))
                };
                *out = if id.0 == 0 {
                    textured(self.backdrop)
                } else if self.tone == 1.0 {
                    tone_of(id)
                        * (1.0 - self.falloff.0 * remoteness.min(1.0).powf(self.falloff.1))
                        * (1.0 + textured(self.texture))
                } else {
                    // Some cells are full of granules, and others clear.
                    tone_of(id) + textured(self.texture) * [0.6, 1.0, 1.0, 1.8][id.0 as usize % 4]
                };
                if in_inclusion < 1.0 {
                    let weight = if self.tone == 1.0 { 0.5 } else { 1.0 };
                    *out += self.glare * f32::from(id.0 == 0) * (1.0 - in_inclusion.powi(4));
                    *out += weight
                        * (self.inclusions.0 * 0.7
                            + self.inclusions.1 * f32::from(in_inclusion > 0.7));
                }
            });
        if self.ghosts > 0.0 {
            // The slice's own objects, turned around, stand in for those of another.
            let others =
                cut.visible.slice(ndarray::s![..;-1, ..;-1]).mapv(|id| (id.0 % 3) as f32 / 2.0);
            let others = gaussian(others.as_standard_layout().view(), 0.08 * self.settings.grain);
            Zip::from(&mut surfaces)
                .and(&cut.visible)
                .and(&others)
                .for_each(|out, id, other| *out += self.ghosts * other * f32::from(id.0 == 0));
        }
        surfaces
    }

    /// The boundaries, and the marks that look like them.
    fn lines(&self, cut: &Cut, solid: &SolidNoise, rng: &mut Random) -> Array2<f32> {
        let truth = &cut.visible;
        let depth = |pair: (Label, Label), luck: f32| {
            let depth = if luck < self.faint { 0.1 } else { 1.0 - self.unequal * (1.0 - luck) };
            if pair.0.0 == 0 { self.rims * depth } else { depth }
        };
        let mut lines = etched_boundaries(&Runs::from(truth), self.settings.seed, depth);
        if self.rounding > 0.5 {
            let crowding = gaussian(lines.mapv(|line| f32::from(line > 0.0)).view(), self.rounding)
                * self.rounding;
            let widths = clouds(truth.dim(), 0.8 * self.settings.grain, rng);
            Zip::from(&mut lines).and(&crowding).and(&widths).for_each(|line, crowding, width| {
                // A lone line crowds its own place by 0.8, and a junction by 1.2.
                *line = line.max((3.0 * (crowding - 0.85 + 0.45 * width)).min(0.85));
            });
        }
        let passing = clouds(truth.dim(), 9.0, rng);
        Zip::from(&mut lines).and(&passing).and(&cut.places).for_each(|line, passing, &[x, y]| {
            if *line > 0.0 {
                let lasting = solid.at(9, [x, y, cut.z].map(|at| at / 9.0));
                let luck = self.lasting * lasting + (1.0 - self.lasting) * 2.0 * passing;
                *line *= self.lines * (1.0 + self.gaps * luck).clamp(0.0, 1.3);
            }
        });
        if self.slanted > 0.0 {
            let slanted = etched_boundaries(&Runs::from(truth), !self.settings.seed, |_, luck| {
                f32::from(luck < self.slanted)
            }) * &lines;
            let width = 0.1 * self.settings.grain;
            lines = lines - &slanted + gaussian(slanted.view(), width) * (0.5 * width).max(1.0);
        }
        scratch(truth, &mut lines, &Settings { noise: self.scratches, ..self.settings }, rng);
        if self.pits > 0.0 {
            Zip::from(&mut lines).and(truth).for_each(|line, id| {
                let pits = if id.0 % 12 == 5 { 8.0 * self.pits } else { self.pits };
                *line += if rng.random::<f32>() < pits { 2.5 } else { 0.0 };
            });
        }
        gaussian(lines.view(), self.line_width)
            * (1.25 * self.line_width.hypot(self.blur) / (1.0 + 0.15 * self.rounding)).max(1.0)
    }
}

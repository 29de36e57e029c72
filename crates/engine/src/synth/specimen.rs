//! What each scene is made of, and the map of a cut through it.

use std::collections::BTreeMap;

use ndarray::{Array2, Zip};
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::bodies::{Body, Sharing, paint};
use super::chance::{Chooser, SolidNoise, Subject, normal, stream};
use super::grains::{PowerDiagram, without_crumbs};
use super::movie::{Culture, Movie};
use super::packing::{Packing, directions};
use super::{Scene, Settings};
use crate::evidence::outline_by;
use crate::grid::gaussian;
use crate::labels::Runs;
use crate::{Label, LabelMap};

pub(super) struct Specimen {
    settings: Settings,
    matter: Matter,
    sharing: Sharing,
    /// How far outlines wander, in grains, and how far a section is distorted, in pixels.
    wiggle: f32,
    distortion: f32,
    /// How far the tissue flows in a frame, in grains.
    flow: f32,
    /// The share of the grains that have twins.
    twinned: f32,
    /// Pores or resin begin at this level of a noise. They take whole grains or cut through them.
    solid_below: f32,
    whole_pores: bool,
    /// Smaller pieces are no segments.
    crumb: u32,
    /// The share of an object's radius that is left out of the truth, and whether its contacts are.
    undrawn: f32,
    parted: bool,
    /// Jammed particles are the cells of a foam, worn down at their corners over this many pixels.
    wear: f32,
    /// The share of those cells that hold no particle.
    vacant: f32,
    /// Things in and between the segments that are no segments, and last from slice to slice.
    inclusions: Vec<Body>,
    /// Segments that lie inside others. Their ids follow those of the rest.
    islands: Vec<Body>,
    pub noise: SolidNoise,
}

enum Matter {
    Lattice(PowerDiagram),
    Packed(Vec<Body>),
    Filmed(Movie),
}

/// What there is to photograph on one slice.
pub(super) struct Cut {
    pub truth: LabelMap,
    /// What the camera sees. People draw objects a little smaller than that, or leave a gap between them.
    pub visible: LabelMap,
    /// From 0 at the center of a pixel's body to 1 on its surface, and the same for inclusions.
    pub remoteness: Array2<f32>,
    pub inclusions: Array2<f32>,
    /// Where each pixel is in the specimen, and how deep the slice is.
    pub places: Array2<[f32; 2]>,
    pub z: f32,
}

impl Specimen {
    pub fn new(settings: &Settings) -> Self {
        let Settings { scene, grain, gradient, varied, seed, .. } = *settings;
        let choose = &mut Chooser { rng: stream(seed, Subject::Specimen, 0), varied };
        let size = [
            settings.width as f32,
            settings.height as f32,
            settings.spacing * (settings.slices - 1) as f32,
        ];
        let wear = if scene == Scene::Particles && choose.flag(false, 0.45) {
            grain * choose.even(0.1, 0.08, 0.2)
        } else {
            0.0
        };
        let foam = Packing {
            radius: 0.5 * grain,
            gradient,
            spread: choose.even(0.3, 0.1, 0.55),
            oblong: choose.even(0.1, 0.0, 0.25),
            stretch: 1.0,
            tilt: 100.0,
            separation: choose.even(0.7, 0.55, 0.85),
            tries: 4.0,
            facets: choose.sometimes(0.0, 0.3, 0.6),
            branching: match scene {
                Scene::Tubes => choose.even(0.3, 0.05, 0.65),
                Scene::Twins => 0.0,
                _ => choose.sometimes(0.0, 0.25, 0.4),
            },
        };
        let nuclei = Culture {
            radius: 0.6 * grain,
            spread: choose.even(0.12, 0.03, 0.3),
            oblong: choose.even(0.15, 0.02, 0.25),
            shaft: 0.0,
            cover: choose.wide(0.2, 0.02, 0.6),
            clumps: choose.sometimes(0.0, 0.4, 6.0) as usize,
            speed: choose.wide(0.15, 0.03, 0.5),
            persistence: choose.even(0.6, 0.0, 0.9),
            darting: choose.sometimes(0.0, 0.6, 0.12),
            condensing: choose.sometimes(0.0, 0.6, 0.4),
            growth: choose.sometimes(0.03, 0.8, 0.1),
            waist: choose.sometimes(0.0, 0.25, 0.4),
            turnover: choose.sometimes(0.003, 0.35, 0.015),
            separation: choose.even(0.97, 0.85, 1.15),
        };
        let rng = &mut stream(seed, Subject::Specimen, 1);
        let mut film = |culture: Culture| {
            Matter::Filmed(culture.film([size[0], size[1]], settings.slices, rng))
        };
        let pack = |packing: Packing| {
            Matter::Packed(packing.bodies(size, &mut stream(seed, Subject::Specimen, 2)))
        };
        let matter = match scene {
            Scene::Grains => Matter::Lattice(PowerDiagram::new(settings)),
            Scene::Foam | Scene::Twins | Scene::Porous => pack(foam),
            Scene::Tubes => {
                let (stretch, tilt) = (choose.even(4.0, 2.0, 8.0), choose.wide(0.5, 0.25, 2.5));
                pack(Packing {
                    spread: foam.spread + 0.2,
                    oblong: foam.oblong + 0.1,
                    radius: (0.44 - 0.15 * foam.branching) * grain,
                    stretch,
                    tilt,
                    ..foam
                })
            }
            Scene::Particles if wear > 0.0 => pack(Packing { radius: 0.62 * grain, ..foam }),
            Scene::Particles => pack(Packing {
                radius: 0.65 * grain,
                separation: choose.even(0.92, 0.68, 1.0),
                tries: choose.wide(6.0, 0.7, 40.0),
                facets: choose.sometimes(0.4, 0.7, 1.0),
                ..foam
            }),
            Scene::Epithelium => film(Culture {
                cover: 0.9,
                clumps: 0,
                radius: 0.55 * grain,
                speed: 0.5 * nuclei.speed,
                darting: 0.0,
                condensing: 0.0,
                growth: 0.5 * nuclei.growth,
                separation: 1.0,
                ..nuclei
            }),
            Scene::Nuclei => film(nuclei),
            Scene::Rods => film(Culture {
                radius: 0.27 * grain,
                spread: 0.04,
                oblong: 0.0,
                shaft: choose.even(1.5, 0.8, 3.0),
                cover: 0.4 * nuclei.cover,
                clumps: choose.even(2.0, 0.5, 4.0) as usize,
                speed: 0.5 * nuclei.speed,
                growth: choose.even(0.1, 0.02, 0.35),
                turnover: 0.0,
                darting: 0.0,
                condensing: 0.0,
                waist: choose.even(0.4, 0.15, 0.75),
                separation: nuclei.separation + 0.04,
                ..nuclei
            }),
            Scene::Spots => film(Culture {
                cover: choose.wide(0.01, 0.003, 0.03),
                clumps: 0,
                speed: choose.even(2.0, 0.5, 3.0),
                growth: 0.0,
                ..nuclei
            }),
        };
        let inclusions = Packing {
            radius: grain * choose.even(0.15, 0.07, 0.25),
            gradient: 1.0,
            stretch: choose.even(2.0, 1.0, 5.0),
            tilt: 0.5,
            oblong: 0.25,
            separation: 1.0,
            ..foam
        };
        let tries =
            choose.sometimes(0.0, if scene == Scene::Tubes { 0.85 } else { 0.45 }, 1.0).powi(2)
                * if scene.has_background() { 0.015 } else { 0.08 };
        let islands = Packing {
            radius: grain * choose.even(0.2, 0.12, 0.35),
            tries: choose.sometimes(0.0, 0.9, 0.06)
                * f32::from(matches!(scene, Scene::Foam | Scene::Twins) && tries == 0.0),
            separation: 1.5,
            branching: 0.0,
            ..foam
        };
        Self {
            islands: islands.bodies(size, &mut stream(seed, Subject::Specimen, 4)),
            settings: *settings,
            matter,
            sharing: if scene.has_background() && scene != Scene::Porous && wear == 0.0 {
                Sharing::Apart
            } else {
                Sharing::Tiling(choose.even(
                    0.2,
                    0.0,
                    if scene == Scene::Tubes { 1.0 } else { 0.5 },
                ))
            },
            wiggle: match scene {
                Scene::Rods => choose.wide(0.02, 0.008, 0.03),
                Scene::Tubes => choose.even(0.08, 0.04, 0.16),
                _ => choose.wide(0.03, 0.008, 0.11),
            },
            distortion: choose.sometimes(0.0, 0.4, 0.1 * grain),
            flow: if scene.is_movie() { choose.sometimes(0.05, 0.6, 0.25) } else { 0.0 },
            twinned: match scene {
                Scene::Twins => choose.even(0.5, 0.2, 0.8),
                Scene::Foam => choose.sometimes(0.0, 0.7, 0.3),
                _ => 0.0,
            },
            solid_below: if scene == Scene::Porous {
                choose.even(0.7, -0.3, 1.3)
            } else {
                f32::MAX
            },
            whole_pores: choose.flag(true, 0.5),
            vacant: if wear > 0.0 { choose.sometimes(0.0, 0.7, 0.25) } else { 0.0 },
            wear,
            undrawn: choose.sometimes(0.0, 0.35, 0.22),
            parted: choose.flag(false, if scene == Scene::Rods { 0.5 } else { 0.15 }),
            crumb: 7 + if scene.has_background() {
                0.0
            } else {
                choose.sometimes(0.0, 0.6, 0.14 * grain * grain)
            } as u32,
            inclusions: Packing { tries, ..inclusions }
                .bodies(size, &mut stream(seed, Subject::Specimen, 3)),
            noise: SolidNoise::new(seed),
        }
    }

    pub fn largest_id(&self) -> u64 {
        self.largest_host() + self.islands.len() as u64
    }

    fn largest_host(&self) -> u64 {
        let whole = match &self.matter {
            Matter::Lattice(diagram) => diagram.largest_id(),
            // One more fills what no body claims.
            Matter::Packed(bodies) => bodies.len() as u64 + 1,
            Matter::Filmed(movie) => u64::from(movie.largest_id) + 1,
        };
        if self.twinned > 0.0 { 3 * whole } else { whole }
    }

    pub fn parents(&self) -> BTreeMap<Label, Label> {
        match &self.matter {
            Matter::Filmed(movie) => movie.parents.clone(),
            Matter::Lattice(_) | Matter::Packed(_) => BTreeMap::new(),
        }
    }

    /// The labels of [`Self::cut`] alone.
    pub fn truth(&self, slice: usize, shift: [f32; 2]) -> LabelMap {
        match &self.matter {
            Matter::Lattice(diagram) => {
                diagram.section(slice as f32 * self.settings.spacing, shift)
            }
            Matter::Packed(_) | Matter::Filmed(_) => self.cut(slice, shift).truth,
        }
    }

    /// As seen from a stage that is off by `shift`.
    pub fn cut(&self, slice: usize, shift: [f32; 2]) -> Cut {
        let z = slice as f32 * self.settings.spacing;
        let (places, slack) = self.places(slice, shift);
        let painted = |bodies: &[Body], sharing, z| {
            paint(bodies.iter().copied(), sharing, (&places, z), (shift, slack))
        };
        let (mut truth, remoteness) = match &self.matter {
            Matter::Lattice(diagram) => (diagram.section(z, shift), Array2::zeros(places.dim())),
            Matter::Packed(bodies) => painted(bodies, self.sharing, z),
            Matter::Filmed(movie) => painted(&movie.frames[slice], self.sharing, 0.0),
        };
        if let (Sharing::Tiling(_), Matter::Packed(_) | Matter::Filmed(_)) =
            (self.sharing, &self.matter)
        {
            let last = self.largest_host() as u32 / if self.twinned > 0.0 { 3 } else { 1 };
            truth.mapv_inplace(|id| if id.0 == 0 { Label(last) } else { id });
            self.add_twins(&mut truth, &places, z, last);
            let islands = painted(&self.islands, Sharing::Apart, z).0;
            truth.zip_mut_with(&islands, |id, island| {
                *id = if island.0 > 0 { Label(self.largest_host() as u32 + island.0) } else { *id }
            });
            self.add_pores(&mut truth, &places, z);
            self.wear_down(&mut truth, &places, z);
        }
        let mut truth = if matches!(self.matter, Matter::Lattice(_)) {
            truth
        } else {
            without_crumbs(&truth, self.crumb)
        };
        let visible = truth.clone();
        if matches!(self.sharing, Sharing::Apart) && (self.parted || self.undrawn > 0.0) {
            let contacts = outline_by(&Runs::from(&truth), |ids| {
                u8::from(self.parted && !ids.contains(&Label(0)))
            });
            Zip::from(&mut truth).and(&remoteness).and(&contacts).for_each(
                |id, &remoteness, &contact| {
                    *id =
                        if remoteness > 1.0 - self.undrawn || contact > 0 { Label(0) } else { *id };
                },
            );
        }
        Cut {
            truth,
            visible,
            remoteness,
            inclusions: painted(&self.inclusions, Sharing::Apart, z).1,
            places,
            z,
        }
    }

    /// Also gives the longest way that a pixel is displaced, beyond the shift.
    fn places(&self, slice: usize, shift: [f32; 2]) -> (Array2<[f32; 2]>, f32) {
        let Settings { width, height, grain, spacing, .. } = self.settings;
        let (time, mut slack) = (slice as f32, 0.0f32);
        // The flow swings back, so that the field never empties.
        let flowed = self.flow * grain * 8.0 * (time / 8.0).sin();
        let places = Array2::from_shape_fn((height, width), |(y, x)| {
            let place = [x as f32 + shift[0], y as f32 + shift[1]];
            let at = |layer: usize, size: f32, z: f32| {
                self.noise.at(layer, [place[0] / size, place[1] / size, z])
            };
            [0, 1].map(|axis| {
                let mut moved = self.wiggle * grain * at(axis, 0.7 * grain, time * spacing / grain);
                if self.distortion + self.flow > 0.0 {
                    moved += self.distortion * at(2 + axis, 4.0 * grain, time)
                        + 0.5 * flowed * at(4 + axis, 12.0 * grain, 0.0);
                }
                slack = slack.max(moved.abs());
                place[axis] + moved
            })
        });
        (places, slack)
    }

    /// Two parallel planes cut a twinned grain into three, and one cuts a foam's cell into two.
    fn add_twins(&self, truth: &mut LabelMap, places: &Array2<[f32; 2]>, z: f32, ids: u32) {
        let Matter::Packed(bodies) = &self.matter else { return };
        let mut planes = FxHashMap::default();
        Zip::from(truth).and(places).for_each(|id, &[x, y]| {
            let plane = planes.entry(*id).or_insert_with(|| {
                let rng = &mut stream(self.settings.seed, Subject::Twin, (*id).into());
                let body =
                    bodies.get(id.0 as usize - 1).filter(|_| rng.random::<f32>() < self.twinned)?;
                let offset = 0.4 * body.radius * normal(rng);
                // A foam's cell is parted all at once by a new wall, from some depth on.
                let is_foam = self.settings.scene == Scene::Foam;
                if is_foam && z < body.center[2] + offset {
                    return None;
                }
                Some((
                    body.center,
                    directions(100.0, rng)[2],
                    offset,
                    if is_foam {
                        f32::MAX
                    } else {
                        offset + body.radius * rng.random_range(0.3..1.0)
                    },
                ))
            });
            if let Some(([cx, cy, cz], [a, b, c], first, second)) = *plane {
                let height = a * (x - cx) + b * (y - cy) + c * (z - cz);
                id.0 += ids * (u32::from(height > first) + u32::from(height > second));
            }
        });
    }

    fn wear_down(&self, truth: &mut LabelMap, places: &Array2<[f32; 2]>, z: f32) {
        if self.wear > 0.0 {
            // A lone boundary crowds its own place by 0.8, and a junction by 1.2.
            let crowding =
                gaussian(outline_by(&Runs::from(&*truth), |_| 1).mapv(f32::from).view(), self.wear)
                    * self.wear;
            Zip::from(truth).and(&crowding).and(places).for_each(|id, crowding, &[x, y]| {
                let luck = id.0.wrapping_mul(0x9E37_79B9) as f32 / u32::MAX as f32;
                if luck < self.vacant
                    || *crowding
                        > 0.85
                            + 0.17 * self.noise.at(6, [x, y, z].map(|at| at / self.settings.grain))
                {
                    *id = Label(0);
                }
            });
        }
    }

    fn add_pores(&self, truth: &mut LabelMap, places: &Array2<[f32; 2]>, z: f32) {
        let (Matter::Packed(bodies), Scene::Porous) = (&self.matter, self.settings.scene) else {
            return;
        };
        Zip::from(truth).and(places).for_each(|id, &[x, y]| {
            let body = bodies.get(id.0 as usize - 1).filter(|_| self.whole_pores);
            let place = body.map_or([x, y, 2.0 * z], |body| body.center);
            if self.noise.at(6, place.map(|at| at / (3.5 * self.settings.grain))) > self.solid_below
            {
                *id = Label(0);
            }
        });
    }
}

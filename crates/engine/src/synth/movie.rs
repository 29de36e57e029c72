//! Cells that wander, grow, divide, die, push each other, and cross the edge of the field.

use std::collections::BTreeMap;
use std::f32::consts::PI;

use rand::RngExt;

use super::bodies::{Body, Cells};
use super::normal;
use crate::Label;
use crate::sample::Random;

#[derive(Clone, Copy, Debug)]
pub(super) struct Culture {
    pub radius: f32,
    /// The standard deviations of the logarithms of the radius and of the aspect.
    pub spread: f32,
    pub oblong: f32,
    /// The straight half of a newborn rod, in radii. Rods grow in length alone.
    pub shaft: f32,
    /// The share of the field that is covered at first.
    pub cover: f32,
    /// They start in this many clumps, or anywhere if it is 0.
    pub clumps: usize,
    /// In radii a frame, and the share of a step that is repeated in the next.
    pub speed: f32,
    pub persistence: f32,
    /// A cell's chance in each frame to dart by about its radius.
    pub darting: f32,
    /// The share of its radius that a cell loses as it rounds up to divide.
    pub condensing: f32,
    /// The share of a cell cycle that passes in a frame.
    pub growth: f32,
    /// The share of its width that a cell has lost at its middle when it divides.
    pub waist: f32,
    /// A cell's chance in each frame to fade away. As many others appear.
    pub turnover: f32,
    /// They are pushed apart until their centers are this share of the sum of their radii apart.
    pub separation: f32,
}

pub(super) struct Movie {
    pub frames: Vec<Vec<Body>>,
    /// Of each daughter.
    pub parents: BTreeMap<Label, Label>,
    pub largest_id: u32,
}

#[derive(Clone, Copy)]
struct Agent {
    id: Label,
    place: [f32; 2],
    velocity: [f32; 2],
    angle: f32,
    radius: f32,
    aspect: f32,
    /// From 0 to 1, at which it divides.
    phase: f32,
    /// From 0 to 1 of its full size, and how that changes in a frame.
    presence: f32,
    waxing: f32,
}

/// Cells stop dividing at this many times their first number, unless the field is still mostly empty.
const CROWDED: f32 = 1.5;
/// The phase from which a cell is rounded up.
const MITOSIS: f32 = 0.9;

impl Culture {
    pub fn film(&self, [width, height]: [f32; 2], frames: usize, rng: &mut Random) -> Movie {
        let margin = 2.0 * self.radius;
        let sides = [width, height].map(|side| side + 2.0 * margin);
        let area = PI * self.radius.powi(2) * (1.0 + 2.0 * self.shaft);
        let count = (self.cover * sides[0] * sides[1] / area).max(2.0);
        let anywhere = |rng: &mut Random| sides.map(|side| rng.random_range(0.0..side) - margin);
        let clumps: Vec<_> = (0..self.clumps)
            .map(|_| [width, height].map(|side| side * rng.random_range(0.2..0.8)))
            .collect();
        let mut movie = Movie { frames: Vec::new(), parents: BTreeMap::new(), largest_id: 0 };
        let mut agents: Vec<Agent> = (0..count as usize)
            .map(|index| {
                let width = (if self.shaft > 0.0 { 0.25 } else { 0.45 })
                    * (count * area / clumps.len().max(1) as f32).sqrt();
                let place = match clumps.get(index % clumps.len().max(1)) {
                    Some(clump) => clump.map(|at| at + width * normal(rng)),
                    None => anywhere(rng),
                };
                let agent = self.agent(movie.fresh(), place, rng);
                // The rods of a colony lie side by side.
                let heading = clumps.get(index % clumps.len().max(1)).filter(|_| self.shaft > 0.0);
                Agent {
                    angle: heading.map_or(agent.angle, |clump| clump[0] + 0.3 * normal(rng)),
                    ..agent
                }
            })
            .collect();
        self.push_apart(&mut agents, 30);
        for _ in 0..frames {
            movie.frames.push(agents.iter().map(|agent| self.body(agent)).collect());
            let has_room = (agents.len() as f32) < (CROWDED * count).max(0.5 * count / self.cover);
            let mut newcomers = Vec::new();
            for agent in &mut agents {
                self.advance(agent, has_room, rng);
                if agent.phase >= 1.0 {
                    newcomers.push(self.divide(agent, &mut movie));
                }
                if rng.random::<f32>() < self.turnover {
                    agent.waxing = -rng.random_range(0.2..1.0);
                    let newcomer = self.agent(movie.fresh(), anywhere(rng), rng);
                    let waxing = rng.random_range(0.2..1.0);
                    newcomers.push(Agent { presence: waxing, waxing, ..newcomer });
                }
                // One that has left the field comes back on the other side, as another cell.
                let place = [0, 1]
                    .map(|axis| (agent.place[axis] + margin).rem_euclid(sides[axis]) - margin);
                if (0..2).any(|axis| (place[axis] - agent.place[axis]).abs() > 1.0) {
                    *agent = self.agent(movie.fresh(), place, rng);
                }
            }
            agents.retain(|agent| agent.presence > 0.1);
            agents.extend(newcomers);
            self.push_apart(&mut agents, if self.shaft > 0.0 { 20 } else { 8 });
        }
        movie
    }

    fn agent(&self, id: Label, place: [f32; 2], rng: &mut Random) -> Agent {
        let mut varied = |by: f32| (by * normal(rng).clamp(-2.0, 2.0)).exp();
        let (radius, aspect) = (self.radius * varied(self.spread), varied(self.oblong));
        let velocity = [(); 2].map(|()| self.speed * self.radius * normal(rng));
        let (angle, phase) = (rng.random_range(0.0..PI), rng.random());
        Agent { id, place, velocity, angle, radius, aspect, phase, presence: 1.0, waxing: 0.0 }
    }

    fn advance(&self, agent: &mut Agent, has_room: bool, rng: &mut Random) {
        let kick = self.speed * self.radius * (1.0 - self.persistence.powi(2)).sqrt();
        agent.velocity = agent.velocity.map(|speed| self.persistence * speed + kick * normal(rng));
        agent.place = [0, 1].map(|axis| agent.place[axis] + agent.velocity[axis]);
        if self.darting > 0.0 && (rng.random::<f32>() < self.darting || self.is_condensed(agent)) {
            agent.place = agent.place.map(|at| at + 0.7 * self.radius * normal(rng));
        }
        agent.angle += 0.5 * self.speed.min(1.0) * normal(rng);
        agent.aspect = agent.aspect.powf(0.95) * (0.3 * self.oblong * normal(rng)).exp();
        agent.phase += if has_room { self.growth * rng.random_range(0.5..1.5) } else { 0.0 };
        agent.presence = (agent.presence + agent.waxing).min(1.0);
    }

    /// Turns the mother into one daughter, and gives the other.
    fn divide(&self, agent: &mut Agent, movie: &mut Movie) -> Agent {
        let mother = Agent { phase: 0.0, ..*agent };
        let (radius, shaft) = self.shape(&mother);
        let [first, second] = [-1.0, 1.0].map(|side: f32| {
            let id = movie.fresh();
            movie.parents.insert(id, mother.id);
            Agent { id, place: along(&mother, side * (0.9 * radius + shaft)), ..mother }
        });
        *agent = first;
        second
    }

    fn is_condensed(&self, agent: &Agent) -> bool {
        agent.phase > MITOSIS && self.growth * self.condensing > 0.0
    }

    /// Its radius now, and the straight half of its length.
    fn shape(&self, agent: &Agent) -> (f32, f32) {
        let radius = agent.radius * agent.presence.max(0.1).sqrt();
        if self.shaft > 0.0 {
            (radius, radius * (self.shaft + (self.shaft + 1.0) * agent.phase))
        } else {
            (
                radius
                    * (0.8 + 0.35 * agent.phase)
                    * (1.0 - self.condensing * f32::from(self.is_condensed(agent))),
                0.0,
            )
        }
    }

    fn body(&self, agent: &Agent) -> Body {
        let ((radius, shaft), (sin, cos)) = (self.shape(agent), agent.angle.sin_cos());
        let directions = [[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]];
        let lengths = [radius * agent.aspect, radius / agent.aspect, radius];
        let whole = Body::new(
            agent.id,
            [agent.place[0], agent.place[1], 0.0],
            directions,
            lengths,
            shaft / lengths[0],
            0.0,
        );
        Body { waist: self.waist * agent.phase.powi(3), ..whole }
    }

    /// Each cell is a row of discs along its axis, and discs that overlap push and turn their cells.
    fn push_apart(&self, agents: &mut [Agent], rounds: usize) {
        for _ in 0..rounds {
            let mut discs = Vec::new();
            for (owner, agent) in agents.iter().enumerate() {
                let (radius, shaft) = self.shape(agent);
                let steps = (shaft / radius).ceil() as i32;
                let offsets =
                    (-steps..=steps).map(|step| shaft * step as f32 / steps.max(1) as f32);
                discs.extend(
                    offsets
                        .map(|offset| (owner, along(agent, offset), radius, offset, shaft, steps)),
                );
            }
            let mut cells = Cells::new(
                2.0 * self.separation * discs.iter().fold(1.0, |most, disc| disc.2.max(most)),
            );
            discs
                .iter()
                .enumerate()
                .for_each(|(index, disc)| cells.insert([disc.1[0], disc.1[1], 0.0], index));
            for &(owner, [x, y], radius, offset, shaft, steps) in &discs {
                for other in cells
                    .near([x, y, 0.0])
                    .map(|index| discs[index])
                    .filter(|other| other.0 != owner)
                {
                    let (dx, dy) = (x - other.1[0], y - other.1[1]);
                    let distance = dx.hypot(dy).max(1e-3);
                    let overlap = (self.separation * (radius + other.2) - distance).max(0.0);
                    let [push_x, push_y] =
                        [dx, dy].map(|part| 0.35 * overlap * part / distance / (1 + steps) as f32);
                    let agent = &mut agents[owner];
                    let (sin, cos) = agent.angle.sin_cos();
                    agent.place = [agent.place[0] + push_x, agent.place[1] + push_y];
                    agent.angle +=
                        1.5 * offset * (cos * push_y - sin * push_x) / (shaft + radius).powi(2);
                }
            }
        }
    }
}

impl Movie {
    fn fresh(&mut self) -> Label {
        self.largest_id += 1;
        Label(self.largest_id)
    }
}

fn along(agent: &Agent, offset: f32) -> [f32; 2] {
    let (sin, cos) = agent.angle.sin_cos();
    [agent.place[0] + offset * cos, agent.place[1] + offset * sin]
}

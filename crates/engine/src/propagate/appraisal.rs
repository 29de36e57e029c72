//! Whether a slice's image can be trusted, and how it continues the stack.

use super::noise::differ_only_by_noise;
use super::reader::{Ready, Seen};
use super::step::Front;
use super::{Flag, Method, MotionKind, Settings, Topology};
use crate::evidence::{PreparedSlice, Pyramid, outline};
use crate::motion::{Matched, Motion, Reference};

/// Bad light has done no harm if the mean strength stays within these multiples of the last good slice's.
const USUAL_DENSITY: std::ops::Range<f32> = 0.8..1.25;
/// Below this share of the expected agreement, a slice is sought further away. Below the second, it is not there.
const SUSPECT: f32 = 0.7;
const LOST: f32 = 0.4;
/// Unrelated slices agree by up to half of this. Where less is expected, or segments are fewer, agreement proves nothing.
const TELLING: f32 = 0.25;
const FEWEST_SEGMENTS: usize = 8;
/// Some pose lays a few segments on each other by chance. They then agree by up to this, over the root of their number.
const CHANCE: f32 = 1.7;
/// A distant match must be this many times better than the near one.
const CLEARLY: f32 = 1.25;
/// A turn by more than this, in radians, that the next slice does not share is an accident.
const UPSET: f32 = std::f32::consts::FRAC_PI_4;

/// What is to be done with a slice.
pub struct Verdict {
    pub flag: Option<Flag>,
    pub method: Method,
    /// Its image is too poor to change the topology on, or to guide another slice.
    pub is_poor: bool,
    /// From the slice that the labels are of, in the image's own pixels.
    pub motion: Motion,
    /// With that slice's image, and what was to be expected.
    pub agreement: Option<f32>,
    pub expected: Option<f32>,
}

impl Verdict {
    fn copied(flag: Option<Flag>) -> Self {
        let (method, motion) = (Method::Copied, Motion::still());
        Self { flag, method, is_poor: false, motion, agreement: None, expected: None }
    }

    /// Whether two neighbors that agree this well are of different places.
    pub fn is_lost(&self, agreement: f32) -> bool {
        self.expected.is_some_and(|expected| agreement < LOST * expected)
    }

    /// From 0 to 1: how far the slice is like its neighbor, as others of the stack are.
    pub fn continuity(&self) -> f32 {
        match (self.flag, self.agreement.zip(self.expected)) {
            (Some(Flag::Blank | Flag::Foreign | Flag::Break), _) => 0.0,
            (_, Some((found, expected))) => (found / (SUSPECT * expected)).clamp(0.0, 1.0),
            (_, None) => 1.0,
        }
    }
}

/// The fault of an image beside a good one, and whether that makes it too poor to trust.
pub fn fault(slice: &PreparedSlice, good: &PreparedSlice) -> Option<(Flag, bool)> {
    match slice.statistics.fault(&good.statistics)? {
        // Objects come and go, and the contrast with them.
        Flag::BadlyLit if slice.background.is_some() => None,
        Flag::BadlyLit => {
            let has_lost_lines = !USUAL_DENSITY.contains(&(slice.density() / good.density()));
            Some((Flag::BadlyLit, has_lost_lines || slice.statistics.is_patchy(&good.statistics)))
        }
        flag => Some((flag, true)),
    }
}

/// A walk's means of judging slices.
pub struct Appraiser {
    pub settings: Settings,
    pub slices: usize,
    /// The detector's.
    pub zoom: f32,
}

impl Appraiser {
    /// Judges `ready` by the recent slices, so that a slow change is no fault, and by those `ahead` of it.
    pub fn appraise(&self, front: &Front, ready: &Ready, ahead: &[Ready]) -> Verdict {
        let (slice, before) = (&*ready.seen.slice, front.decided.as_ref());
        // A change of light that was harmless once is no fault the second time.
        let fault = fault(slice, &front.last_good.slice)
            .filter(|_| before.is_none_or(|before| fault(slice, &before.slice).is_some()));
        let (flag, is_poor) = (fault.map(|fault| fault.0), fault.is_some_and(|fault| fault.1));
        if flag == Some(Flag::Blank) {
            return Verdict::copied(flag);
        }
        if ready.link.as_ref().is_some_and(|link| link.is_duplicate) {
            return Verdict::copied(Some(Flag::Duplicate));
        }
        if before.is_some_and(|before| {
            differ_only_by_noise(before.slice.full_image(), slice.full_image())
        }) {
            return Verdict::copied(flag);
        }
        let is_strict = self.settings.topology == Topology::Strict;
        let method = if is_strict || is_poor { Method::Cut } else { Method::Segmented };
        let verdict = Verdict { method, is_poor, ..Verdict::copied(flag) };

        let drawn;
        let reference = match before {
            Some(before) => Reference::from(&*before.slice),
            None => {
                drawn = Pyramid::new(outline(&front.labels.resized(slice.strength().dim())));
                Reference { pyramid: &drawn, tone: None }
            }
        };
        let link = ready
            .link
            .as_ref()
            .filter(|link| before.is_some_and(|before| before.number == link.from));
        let near =
            link.map_or_else(|| Matched::nearby(reference, slice), |link| link.matched.clone());
        let ordinary = near.motion.zoomed(self.zoom.recip());
        if let Some(motion) =
            before.and_then(|before| self.stereo(front, [&before.slice, slice], &ordinary))
        {
            return Verdict { method: Method::Stereo, motion, ..verdict };
        }
        if flag == Some(Flag::Blurred) || front.labels.ids().len() < FEWEST_SEGMENTS {
            return Verdict { motion: ordinary, ..verdict };
        }
        self.follow(front, (&ready.seen, ahead), (reference, near), verdict)
    }

    fn stereo(
        &self,
        front: &Front,
        pair: [&PreparedSlice; 2],
        ordinary: &Motion,
    ) -> Option<Motion> {
        let pair = pair.map(PreparedSlice::full_image);
        match self.settings.motion {
            MotionKind::Stereo => Some(Motion::stereo(pair, &front.labels)),
            MotionKind::Auto if self.slices == 2 => {
                Motion::stereo_if_better(pair, &front.labels, ordinary)
            }
            MotionKind::Auto | MotionKind::Smooth => None,
        }
    }

    /// Where the `near` match with `before` is worse than usual, seeks a better one or flags the slice.
    fn follow(
        &self,
        front: &Front,
        (seen, ahead): (&Seen, &[Ready]),
        (before, near): (Reference<'_>, Matched),
        verdict: Verdict,
    ) -> Verdict {
        let links = || ahead.iter().filter_map(|next| Some(next.link.as_ref()?.matched.agreement));
        let from_before = |other: &Ready| Matched::nearby(before, &other.seen.slice).agreement;
        // On a walk's first step, only the slices ahead can say what is usual.
        let usual = front.tracks.agreement.or_else(|| {
            let beyond = ahead.first().filter(|_| near.agreement < TELLING).map(from_before);
            links().chain(beyond).reduce(f32::max)
        });
        let is_adjacent =
            front.decided.as_ref().is_some_and(|one| one.number.abs_diff(seen.number) == 1);
        let expected = usual.map(|usual| if is_adjacent { usual } else { usual * usual.abs() });
        let mut found = near;
        if expected.map_or(found.agreement < TELLING, |expected| {
            expected >= TELLING && found.agreement < SUSPECT * expected
        }) {
            let by_chance = TELLING.max(CHANCE / (front.labels.ids().len() as f32).sqrt());
            let least =
                (CLEARLY * found.agreement).max(by_chance).max(SUSPECT * expected.unwrap_or(0.0));
            found = Matched::anywhere(before, &seen.slice)
                .filter(|far| far.agreement > least)
                .unwrap_or(found);
        }
        let expected = expected.filter(|&expected| expected >= TELLING);
        let verdict = Verdict { agreement: Some(found.agreement), expected, ..verdict };
        let is_lost = |agreement: f32| verdict.is_lost(agreement);
        let is_continued = links().next().map(|agreement| !is_lost(agreement));
        let is_upset = found.motion.pose().is_some_and(|pose| pose.turn.abs() > UPSET)
            && is_continued == Some(false);
        if !is_lost(found.agreement) && !is_upset {
            return Verdict { motion: found.motion.zoomed(self.zoom.recip()), ..verdict };
        }
        if is_continued == Some(true)
            && verdict.method == Method::Segmented
            && ahead.iter().all(|next| is_lost(from_before(next)))
        {
            return Verdict { flag: Some(Flag::Break), ..verdict };
        }
        // A fault that was found already explains it.
        let flag = verdict.flag.filter(|_| verdict.is_poor).or(Some(Flag::Foreign));
        Verdict { flag, method: Method::Copied, ..verdict }
    }
}

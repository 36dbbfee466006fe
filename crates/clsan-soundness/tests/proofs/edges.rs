//! Turns one number of a launch until a site starts to fail. A proof that is wrong by one shows
//! only there.

use clsan_judge::Random;
use clsan_soundness::{Buffer, MAX_N, Scalar};

use crate::case::Case;
use crate::device::Expanse;
use crate::oracle::{Oracle, Outcome};

/// Launches that one search may make, since some sites fail at every other value.
const PATIENCE: usize = 150;

#[derive(Clone, Copy)]
pub enum Knob {
    /// Of the buffers in this mask.
    Size(usize),
    Offset(usize),
    Scalar(Scalar),
    Groups,
}

impl Knob {
    pub fn some(random: &mut Random) -> [Self; 4] {
        let mut mask =
            || if random.one_in(2) { usize::MAX } else { random.below(1 << Buffer::ALL.len()) };
        let (size, offset) = (Self::Size(mask()), Self::Offset(mask()));
        let scalar = *random.pick(&[Scalar::S0, Scalar::S1, Scalar::S2, Scalar::S3, Scalar::N]);
        let last = if random.one_in(6) { Self::Groups } else { Self::Scalar(scalar) };
        [size, offset, Self::Scalar(Scalar::Bias), last]
    }

    pub const OF_A_DISH: [Self; 2] = [Self::Size(usize::MAX), Self::Offset(usize::MAX)];

    /// Where the search starts. It goes on between neighbours that have different faults.
    fn stops(self, case: &Case) -> Vec<i64> {
        match self {
            Self::Size(_) => vec![1, 32, 256, 1 << 12, 1 << 20, Expanse::AFTER as i64],
            Self::Offset(_) => vec![0, 8, 256, 1 << 16, 1 << 26],
            Self::Scalar(Scalar::N) => vec![0, MAX_N],
            Self::Scalar(Scalar::Bias) => vec![-260, -40, -20, -12, -8, -5, -2, 0, 3, 6, 12, 130],
            Self::Scalar(scalar) => {
                let middle = case.plan.scalars[scalar as usize].clamp(i64::MIN + 20, i64::MAX - 20);
                [-20, -4, 0, 4, 20].map(|step| middle + step).to_vec()
            }
            Self::Groups => vec![1, case.plan.groups[0] as i64],
        }
    }

    fn turned(self, case: &Case, value: i64) -> Case {
        let mut case = case.clone();
        let extents = case.plan.extents.iter_mut().enumerate();
        let masked = |mask: usize| extents.filter(move |(index, _)| mask >> index & 1 == 1);
        match self {
            Self::Size(mask) => {
                masked(mask).for_each(|(_, extent)| extent.bytes_after = value as u64)
            }
            Self::Offset(mask) => {
                masked(mask).for_each(|(_, extent)| extent.elements_before = value as u64)
            }
            Self::Scalar(scalar) => case.plan.scalars[scalar as usize] = value,
            Self::Groups => case.plan.groups[0] = value as u64,
        }
        case
    }

    /// The launches at both ends of the knob's range, and on both sides of every edge found.
    pub fn search(self, oracle: &mut Oracle, case: &Case) -> Vec<(Case, Outcome)> {
        let mut run = |value| (value, oracle.run(&self.turned(case, value)));
        let mut points: Vec<_> = self.stops(case).into_iter().map(&mut run).collect();
        let differ = |pair: &[(i64, Outcome)]| !pair[0].1.faults.keys().eq(pair[1].1.faults.keys());
        while points.len() < PATIENCE
            && let Some(at) =
                points.windows(2).position(|pair| pair[1].0 - pair[0].0 > 1 && differ(pair))
        {
            points.insert(at + 1, run(points[at].0.midpoint(points[at + 1].0)));
        }
        let is_wanted = |&at: &usize| {
            at == 0 || at == points.len() - 1 || points[at - 1..=at + 1].windows(2).any(differ)
        };
        let wanted = (0..points.len()).filter(is_wanted).map(|at| &points[at]);
        wanted.map(|(value, outcome)| (self.turned(case, *value), outcome.clone())).collect()
    }
}

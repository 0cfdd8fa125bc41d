//! Times pieces of work against each other on a machine that may be busy.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::cases::Work;

pub const ROUNDS: u32 = 12;
pub const ROUND: Duration = Duration::from_millis(150);

/// The fastest run of each in one round. Take the best of [`ROUNDS`], spread over time, so that a busy
/// spell meets all work alike.
pub fn round<const N: usize>(works: [&mut Work; N], out: &mut Vec<u8>) -> Result<[Duration; N]> {
    let mut fastest = [Duration::MAX; N];
    for (work, fastest) in works.into_iter().zip(&mut fastest) {
        let (round, mut runs) = (Instant::now(), 0);
        while runs < 2 || round.elapsed() < ROUND {
            out.clear();
            let start = Instant::now();
            work(std::hint::black_box(out))?;
            *fastest = start.elapsed().min(*fastest);
            runs += 1;
        }
    }
    Ok(fastest)
}

pub fn keep_fastest<const N: usize>(best: &mut [Duration; N], latest: [Duration; N]) {
    best.iter_mut().zip(latest).for_each(|(best, latest)| *best = latest.min(*best));
}

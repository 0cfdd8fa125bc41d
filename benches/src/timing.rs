//! Times pieces of work against each other on a machine that may be busy.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::cases::Work;

pub const ROUNDS: u32 = 8;
pub const ROUND: Duration = Duration::from_millis(150);

/// The fastest run of each. They take turns, so that a busy spell meets all of them.
pub fn fastest<const N: usize>(mut works: [&mut Work; N]) -> Result<[Duration; N]> {
    let (mut fastest, mut out) = ([Duration::MAX; N], Vec::new());
    for _ in 0..ROUNDS {
        for (work, fastest) in works.iter_mut().zip(&mut fastest) {
            let (round, mut runs) = (Instant::now(), 0);
            while runs < 2 || round.elapsed() < ROUND {
                out.clear();
                let start = Instant::now();
                work(std::hint::black_box(&mut out))?;
                *fastest = start.elapsed().min(*fastest);
                runs += 1;
            }
        }
    }
    Ok(fastest)
}

//! `sonic-peer cut-json|keep-json MILLISECONDS < LIST` prints the nanoseconds of its fastest run.

use std::error::Error;
use std::io::Read;
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn Error>> {
    let (rule, milliseconds) = match &std::env::args().collect::<Vec<_>>()[..] {
        [_, case, time] if case == "cut-json" => (sonic_peer::CUT, time.parse()?),
        [_, case, time] if case == "keep-json" => (sonic_peer::KEEP, time.parse()?),
        _ => return Err("usage: sonic-peer cut-json|keep-json MILLISECONDS < LIST".into()),
    };
    let (mut json, mut out, mut fastest) = (Vec::new(), Vec::new(), Duration::MAX);
    std::io::stdin().read_to_end(&mut json)?;
    let end = Instant::now() + Duration::from_millis(milliseconds);
    while Instant::now() < end {
        out.clear();
        let start = Instant::now();
        sonic_peer::apply(rule, &json, &mut out)?;
        fastest = fastest.min(start.elapsed());
    }
    println!("{}", fastest.as_nanos());
    Ok(())
}

//! `sonic-peer CASE MILLISECONDS < LIST` prints the nanoseconds of its fastest run.

use std::error::Error;
use std::io::Read;
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn Error>> {
    let (rule, milliseconds) = match &std::env::args().collect::<Vec<_>>()[..] {
        [_, case, time] if case == "cut-json" => (Some(sonic_peer::CUT), time.parse()?),
        [_, case, time] if case == "keep-json" => (Some(sonic_peer::KEEP), time.parse()?),
        [_, case, time] if case == "read-indented-json" => (None, time.parse()?),
        _ => return Err("usage: sonic-peer cut-json|keep-json|read-indented-json MILLISECONDS < LIST".into()),
    };
    let (mut json, mut out, mut fastest) = (Vec::new(), Vec::new(), Duration::MAX);
    std::io::stdin().read_to_end(&mut json)?;
    if rule.is_none() {
        json = sonic_peer::indent(&json)?;
    }
    let end = Instant::now() + Duration::from_millis(milliseconds);
    while Instant::now() < end {
        out.clear();
        let start = Instant::now();
        match rule {
            Some(rule) => sonic_peer::apply(rule, &json, &mut out)?,
            None => sonic_peer::compact(&json, &mut out)?,
        }
        fastest = fastest.min(start.elapsed());
    }
    println!("{}", fastest.as_nanos());
    Ok(())
}

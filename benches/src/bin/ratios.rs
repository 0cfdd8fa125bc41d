//! `ratios [CASE…]` times each case against its peer, and writes `target/bench/`: `ratios.tsv`, its chart
//! and `per-byte.tsv`. `NATIVE_SONIC` names a build of `sonic-peer` for this very processor.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kubecodec_benches::cases::{self, Case};
use kubecodec_benches::chart::{self, Bar};
use kubecodec_benches::pods::Pods;
use kubecodec_benches::timing::{ROUND, ROUNDS, keep_fastest, round};

/// These measure a limit and a growth, and compare with no other library.
const NOT_IN_CHART: [&str; 2] = ["held-json-limit", "fan-out-selected"];

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let wanted = |name: &str| chosen.is_empty() || chosen.iter().any(|choice| choice == name);
    let pods = Pods::from_environment()?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/bench");
    std::fs::create_dir_all(&folder)?;
    println!("{} bytes of JSON, {} bytes of protobuf\n", pods.json.len(), pods.protobuf.len());

    let measured = measure(cases::all(&pods)?.into_iter().filter(|case| wanted(case.name)), &pods)?;
    std::fs::write(folder.join("ratios.tsv"), ratios(&measured)?)?;
    std::fs::write(folder.join("ratios.svg"), chart::draw(&bars(&measured))?)?;
    if wanted("per-byte") {
        std::fs::write(folder.join("per-byte.tsv"), per_byte(&pods)?)?;
    }
    Ok(())
}

fn ratios(measured: &[(Case, [Duration; 2])]) -> Result<String> {
    let mut table = String::from("case\tpeer\tours_ns\tpeer_ns\tratio\n");
    println!("{:<18} {:<21} {:>9} {:>9} {:>7}  work", "case", "peer", "ours ms", "peer ms", "ratio");
    for (Case { name, label, peer_name, .. }, [ours, peer]) in measured {
        let ratio = peer.div_duration_f64(*ours);
        let [ours_ms, peer_ms] = [ours, peer].map(|time| time.as_secs_f64() * 1e3);
        println!("{name:<18} {peer_name:<21} {ours_ms:>9.4} {peer_ms:>9.4} {ratio:>7.2}  {label}");
        writeln!(table, "{name}\t{peer_name}\t{}\t{}\t{ratio:.2}", ours.as_nanos(), peer.as_nanos())?;
    }
    Ok(table)
}

fn bars(measured: &[(Case, [Duration; 2])]) -> Vec<Bar> {
    let bar = |(case, [ours, peer]): &(Case, [Duration; 2])| Bar {
        label: case.label,
        peer: case.peer_name,
        ratio: peer.div_duration_f64(*ours),
    };
    measured.iter().filter(|(case, _)| !NOT_IN_CHART.contains(&case.name)).map(bar).collect()
}

/// Each case with our fastest time and its peer's.
fn measure(cases: impl Iterator<Item = Case>, pods: &Pods) -> Result<Vec<(Case, [Duration; 2])>> {
    let mut measured: Vec<_> = cases.map(|case| (case, [Duration::MAX; 2])).collect();
    measured.iter_mut().try_for_each(|(case, _)| case.check())?;
    let mut out = Vec::new();
    for _ in 0..ROUNDS {
        for (case, best) in &mut measured {
            keep_fastest(best, round([&mut case.ours, &mut case.peer], &mut out)?);
            if case.peer_name == "sonic-rs"
                && let Some(native) = native_sonic(case.name, &pods.json)?
            {
                best[1] = native.min(best[1]);
            }
        }
    }
    Ok(measured)
}

fn native_sonic(case: &str, json: &[u8]) -> Result<Option<Duration>> {
    let Some(program) = std::env::var_os("NATIVE_SONIC") else { return Ok(None) };
    let mut command = Command::new(program);
    command.args([case, &ROUND.as_millis().to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().context("cannot start NATIVE_SONIC")?;
    child.stdin.take().context("no pipe to NATIVE_SONIC")?.write_all(json)?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "NATIVE_SONIC failed");
    Ok(Some(Duration::from_nanos(String::from_utf8(output.stdout)?.trim().parse()?)))
}

fn per_byte(pods: &Pods) -> Result<String> {
    let mut sizes = cases::sizes(pods)?;
    let (mut times, mut out) = ([Duration::MAX; 4], Vec::new());
    for _ in 0..ROUNDS {
        keep_fastest(&mut times, round(sizes.each_mut().map(|size| &mut size.work), &mut out)?);
    }
    let costs: [f64; 4] =
        std::array::from_fn(|index| times[index].as_nanos() as f64 / sizes[index].bytes as f64);
    let mut table = String::from("input\tns_per_byte\n");
    println!("\n{:<24} {:>11}", "cut-json of a", "ns per byte");
    for (size, cost) in sizes.iter().zip(costs) {
        println!("{:<24} {cost:>11.3}", size.name);
        writeln!(table, "{}\t{cost:.3}", size.name)?;
    }
    Ok(table)
}

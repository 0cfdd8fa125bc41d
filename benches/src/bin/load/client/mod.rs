//! What `Packed` and the client layer save a kube-rs reflector, against what `.modify` already does.

pub mod reflector;
mod replay;

use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Result, ensure};
use reflector::Outcome;
use replay::Replay;
use tokio::net::TcpListener;

use crate::listen;
use crate::process::this_program;
use crate::report::{MIB, Report, median};

const PODS: usize = 20_000;
const ROUNDS: usize = 3;

/// What is cached and how managedFields are left out, each as an argument and as a label.
type Setup = [(&'static str, &'static str); 2];

const POD: (&str, &str) = ("full", "`Pod`");
const PACKED: (&str, &str) = ("packed", "`Packed<Pod>`");
const METADATA: (&str, &str) = ("metadata", "`PartialObjectMeta<Pod>`");
const NEITHER: (&str, &str) = ("neither", "Kept");
const MODIFY: (&str, &str) = ("modify", "`.modify`");
const LAYER: (&str, &str) = ("layer", "The layer");
/// Each group holds the same data, and is compared with its first.
const GROUPS: [&[Setup]; 2] = [
    &[[POD, MODIFY], [POD, NEITHER], [POD, LAYER], [PACKED, NEITHER], [PACKED, MODIFY], [PACKED, LAYER]],
    &[[METADATA, MODIFY], [METADATA, NEITHER], [METADATA, LAYER]],
];

pub async fn run() -> Result<Report> {
    let replay = Arc::new(Replay::new(PODS)?);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(listen::serve(listener, move |request| replay.respond(&request)));

    let mut report = Report::default();
    report.table(
        "Cached type | managedFields | Memory | Against `.modify` | Sync time | Against `.modify` | Clone or decode one",
    );
    for setups in GROUPS {
        let mut outcomes = Vec::from_iter(setups.iter().map(|_| Vec::new()));
        for _ in 0..ROUNDS {
            for ([(view, _), (variant, _)], outcomes) in setups.iter().zip(&mut outcomes) {
                outcomes.push(reflect(&url, view, variant).await?);
            }
        }
        judge(&mut report, setups, &outcomes);
    }
    Ok(report)
}

async fn reflect(url: &str, view: &str, variant: &str) -> Result<Outcome> {
    let mut command = this_program("reflect")?;
    let child = command.args([url, view, variant]).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let output = child.wait_with_output().await?;
    ensure!(output.status.success(), "the reflector failed ({view}, {variant})");
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn judge(report: &mut Report, setups: &[Setup], outcomes: &[Vec<Outcome>]) {
    let medians = |rounds: &[Outcome]| {
        let of = |figure: fn(&Outcome) -> f64| median(rounds.iter().map(figure));
        (of(|round| round.bytes / MIB), of(|round| round.seconds), of(|round| round.read_seconds * 1e6))
    };
    let ((base_memory, base_time, _), digest) = (medians(&outcomes[0]), outcomes[0][0].digest);
    let mut agreeing = 0;
    for (&[view, variant], rounds) in setups.iter().zip(outcomes) {
        let ((memory, time, read), name) = (medians(rounds), format!("{} | {}", view.1, variant.1));
        let (memory_share, time_share) = (100.0 * memory / base_memory, 100.0 * time / base_time);
        report.row(format!(
            "{name} | {memory:.0} MiB | {memory_share:.0}% | {time:.2} s | {time_share:.0}% | {read:.0} µs"
        ));
        if view == PACKED && variant != NEITHER {
            let target = format!("{}, {}: at most a third of the memory", view.1, variant.1);
            report.target(target, format!("{memory_share:.0}%"), 3.0 * memory <= base_memory);
        }
        if variant == LAYER {
            let target = format!("{}, {}: a shorter sync than with `.modify`", view.1, variant.1);
            report.target(target, format!("{time_share:.0}%"), time < base_time);
        }
        let expected = (PODS, if variant == NEITHER { PODS } else { 0 }, digest);
        let agrees = |round: &&Outcome| (round.objects, round.with_managed_fields, round.digest) == expected;
        agreeing += rounds.iter().filter(agrees).count();
    }
    let ([(_, name), _], runs) = (setups[0], ROUNDS * setups.len());
    let target = format!("{name}: the same {PODS} objects, minus managedFields");
    report.target(target, format!("{agreeing} of {runs} runs"), agreeing == runs);
}

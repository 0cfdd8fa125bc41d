//! What the client layer saves a kube-rs reflector.

pub mod reflector;
mod replay;

use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Result, ensure};
use reflector::Outcome;
use replay::Replay;
use tokio::net::TcpListener;
use tokio::process::Command;

use crate::listen;
use crate::process::this_program;
use crate::report::{MIB, Report, median};

const PODS: usize = 20_000;
const ROUNDS: usize = 3;
/// Each as an argument and as a label.
const VARIANTS: [(&str, &str); 3] = [("neither", "Neither"), ("modify", "`.modify`"), ("layer", "The layer")];

pub async fn run() -> Result<Report> {
    let replay = Arc::new(Replay::new(PODS)?);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(listen::serve(listener, move |request| replay.respond(&request)));

    let mut report = Report::default();
    report.table("Watch | With | Memory | Sync time");
    for (view, label) in [("full", "Full"), ("metadata", "Metadata only")] {
        let mut outcomes = VARIANTS.map(|_| Vec::new());
        for _ in 0..ROUNDS {
            for ((variant, _), outcomes) in VARIANTS.iter().zip(&mut outcomes) {
                outcomes.push(reflect(&url, view, variant).await?);
            }
        }
        judge(&mut report, label, &outcomes);
    }
    Ok(report)
}

async fn reflect(url: &str, view: &str, variant: &str) -> Result<Outcome> {
    let mut command = Command::from(this_program("reflect")?);
    let child = command.args([url, view, variant]).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let output = child.wait_with_output().await?;
    ensure!(output.status.success(), "the reflector failed ({view}, {variant})");
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn judge(report: &mut Report, view: &str, outcomes: &[Vec<Outcome>; 3]) {
    let memory = outcomes.each_ref().map(|rounds| median(rounds.iter().map(|round| round.bytes)) / MIB);
    let time = outcomes.each_ref().map(|rounds| median(rounds.iter().map(|round| round.seconds)));
    for (index, (_, variant)) in VARIANTS.iter().enumerate() {
        report.row(format!("{view} | {variant} | {:.0} MiB | {:.2} s", memory[index], time[index]));
    }
    let ([plain_memory, _, layer_memory], [_, modify_time, layer_time]) = (memory, time);
    let saved = 100.0 * (1.0 - layer_memory / plain_memory);
    report.target(format!("{view}: memory falls by at least 30%"), format!("{saved:.0}%"), saved >= 30.0);
    let speed = modify_time / layer_time;
    report.target(
        format!("{view}: sync is faster than with `.modify`"),
        format!("{speed:.2} times"),
        speed > 1.0,
    );

    let digest = outcomes[0][0].digest;
    let agreeing = |(rounds, owned): (&Vec<Outcome>, usize)| {
        let expected = (PODS, owned, digest);
        rounds
            .iter()
            .filter(|round| (round.objects, round.with_managed_fields, round.digest) == expected)
            .count()
    };
    let (agree, runs) =
        (outcomes.iter().zip([PODS, 0, 0]).map(agreeing).sum::<usize>(), ROUNDS * VARIANTS.len());
    let target = format!("{view}: the same {PODS} objects, minus managedFields");
    report.target(target, format!("{agree} of {runs} runs"), agree == runs);
}

//! `kubecodec convert` on long lists, and on files that swell.

use std::path::Path;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::inputs::{FORMATS, Inputs};
use crate::process::{Usage, kubecodec_path};
use crate::report::{MIB, Report};

struct Run {
    output: Output,
    seconds: f64,
    peak_mib: f64,
}

/// `cap` is the most address space in KiB, as `ulimit` takes it.
async fn convert(file: &Path, to: &str, cap: &str) -> Result<Run> {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v "$0" && exec "$@""#, cap]).arg(kubecodec_path()?);
    command.args(["convert", "-o"]).args(to.split(' ')).arg(file);
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
    let (usage, mut peak) = (Usage(child.id().context("it has ended")?), 0.0_f64);
    let mut output = std::pin::pin!(child.wait_with_output());
    loop {
        peak = peak.max(usage.peak_bytes().unwrap_or_default());
        if let Ok(output) = tokio::time::timeout(Duration::from_millis(2), &mut output).await {
            return Ok(Run { output: output?, seconds: start.elapsed().as_secs_f64(), peak_mib: peak / MIB });
        }
    }
}

pub async fn lists(report: &mut Report, inputs: &Inputs) -> Result<()> {
    report.table("Pods | From | MiB | To json | To protobuf | To yaml | To cbor");
    let mut most = 0.0_f64;
    for count in [10_000, 100_000] {
        for (from, format) in FORMATS {
            let file = inputs.pods(count, format)?;
            let (size, mut cells) = (file.metadata()?.len() as f64 / MIB, String::new());
            for (to, _) in FORMATS {
                let run = convert(&file, to, "unlimited").await?;
                ensure!(run.output.status.success(), "{from} to {to}: {:?}", run.output);
                most = most.max(run.peak_mib / (1.5 * size + 64.0));
                cells += &format!(" | {:.0} MiB, {:.1} s", run.peak_mib, run.seconds);
            }
            report.row(format!("{count} | {from} | {size:.0}{cells}"));
        }
    }
    let target = "`convert` takes at most 1.5 times its input plus 64 MiB";
    report.target(target, format!("at most {:.0}% of that", most * 100.0), most <= 1.0);
    Ok(())
}

pub async fn swelling(report: &mut Report, inputs: &Inputs) -> Result<()> {
    report.table("File | To json | To pretty json | To protobuf | To yaml | To cbor");
    let (mut slowest, mut failed) = (0.0_f64, 0);
    for file in inputs.swelling()? {
        let mut cells = file.file_name().unwrap_or_default().display().to_string();
        for to in ["json", "json --pretty", "protobuf", "yaml", "cbor"] {
            let run = convert(&file, to, "1048576").await?;
            let error = String::from_utf8_lossy(&run.output.stderr);
            let outcome = match run.output.status.code() {
                Some(0) => "Result",
                Some(1) if error.contains(" limit of ") => "Limit",
                Some(1) if error.contains("406 Not Acceptable") => "No such form",
                _ => "FAILED",
            };
            failed += usize::from(outcome == "FAILED");
            slowest = slowest.max(run.seconds);
            cells += &format!(" | {outcome}, {:.0} MiB, {:.1} s", run.peak_mib, run.seconds);
        }
        report.row(cells);
    }
    let target =
        "Each file that swells ends within 10 s and 1 GiB of address space, with a result or a named limit";
    report.target(target, format!("at most {slowest:.1} s; {failed} failed"), slowest < 10.0 && failed == 0);
    Ok(())
}

//! What it costs to publish a change that concerns none of the watchers.

use std::time::Instant;

use anyhow::Result;
use kubecodec::{Broadcaster, Change, Resource};
use kubecodec_benches::pods::copies;

use crate::report::Report;

const CHANGES: usize = 1000;

pub fn run(report: &mut Report) -> Result<()> {
    report.table("µs to publish a change, with watchers of other | 1 watcher | 100 | 5,000");
    let mut most = 0.0_f64;
    for (name, path) in [
        ("Namespaces", "namespaces/other-#/pods?watch"),
        ("Names", "pods?watch&fieldSelector=metadata.name=other-#"),
        ("Nodes", "pods?watch&fieldSelector=spec.nodeName=other-#"),
        ("Labels", "pods?watch&labelSelector=app=other-#"),
    ] {
        let (one, hundred, many) =
            (microseconds(path, 1)?, microseconds(path, 100)?, microseconds(path, 5000)?);
        report.row(format!("{name} | {one:.1} | {hundred:.1} | {many:.1}"));
        most = most.max(many / one);
    }
    let target =
        "5,000 watchers of other namespaces, names, nodes or labels cost under 3 times as much as one";
    report.target(target, format!("at most {most:.1} times"), most < 3.0);
    Ok(())
}

/// The fastest of three rounds, each with objects that nobody has looked into.
fn microseconds(path: &str, watchers: usize) -> Result<f64> {
    let pods = Resource::builder("", "v1", "Pod").selectable_fields(["spec.nodeName"]).build();
    let broadcaster = Broadcaster::new();
    let subscribe = |index: usize| {
        let request =
            http::Request::get(format!("/api/v1/{}", path.replace('#', &index.to_string()))).body(())?;
        anyhow::Ok(pods.negotiate_request(&request)?.subscribe("1", [], &broadcaster))
    };
    let _subscriptions = (0..watchers).map(subscribe).collect::<Result<Vec<_>>>()?;
    (0..3).try_fold(f64::INFINITY, |fastest, _| {
        let changes = Vec::from_iter(copies(CHANGES)?.into_iter().map(Change::added));
        let start = Instant::now();
        changes.iter().for_each(|change| broadcaster.publish(change));
        Ok(fastest.min(start.elapsed().as_secs_f64() * 1e6 / CHANGES as f64))
    })
}

//! Writes through the public API.

mod bad_input;
mod cost;
mod hooks;
mod ownership;
mod properties;
mod reading;
mod replay;
mod stages;
mod support;

/// `scripts/e2e writes` records them.
#[tokio::test]
async fn recorded_histories_get_kube_apiservers_answers() {
    let file = std::fs::File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/writes.json.gz"))
        .unwrap();
    let reader = std::io::BufReader::new(flate2::read::GzDecoder::new(file));
    let histories: Vec<replay::History> = serde_json::from_reader(reader).unwrap();
    assert!(!histories.is_empty());
    for history in histories {
        let differences = history.differences(replay::with_deployment_defaults).await;
        assert!(differences.is_empty(), "{}", differences.join("\n\n"));
    }
}

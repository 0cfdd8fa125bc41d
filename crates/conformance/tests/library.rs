//! The checker as a server's own tests call it, with no socket.

use std::io;

use kubecodec::{Object, Resource};
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use kubecodec_conformance::{Checker, Report, Verdict};
use serde_json::json;

async fn server(names: &[&str]) -> ApiServer {
    let kind = Kind::new(Resource::builder("example.com", "v1", "Gadget"));
    let server = ApiServer::builder(Memory::new()).kind(kind).without_authentication().build();
    for name in names {
        let metadata = json!({"namespace": "shop", "name": name});
        let gadget = json!({"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": metadata});
        server.import(&Object::from_serde(&gadget).unwrap()).await.unwrap();
    }
    server
}

fn verdict(report: &Report, check: &str) -> Option<Verdict> {
    report.entries().iter().find(|entry| entry.check == check).map(|entry| entry.result)
}

#[tokio::test]
async fn a_server_in_this_process_passes() {
    let checker = Checker::for_service(server(&["a", "b"]).await).with_resources(["gadgets"]);
    let report = checker.with_writes(true).run().await;
    assert!(report.conclusion().is_ok(), "{report}");
    for check in ["encodings/watch/json", "pages/continue", "writes/apply/conflict", "openapi/v2"] {
        assert_eq!(verdict(&report, check), Some(Verdict::Pass), "{check}");
    }
}

#[tokio::test]
async fn a_missing_resource_or_an_empty_server_is_no_pass() {
    let checker = Checker::for_service(server(&[]).await);
    assert!(
        checker.run().await.conclusion().unwrap_err().to_string().starts_with("nothing could be checked")
    );
    let report = checker.with_resources(["widgets"]).run().await;
    assert_eq!(report.conclusion().unwrap_err().to_string(), "1 of 1 checks failed");
    assert!(report.to_string().starts_with("fail         widgets  discovery\n"), "{report}");
}

#[tokio::test]
async fn a_run_that_is_cut_short_is_no_pass() {
    let checker = Checker::for_service(server(&["a"]).await);
    let stopped = checker.run_until(async {}, |_| Ok(())).await;
    assert_eq!(stopped.conclusion().unwrap_err().to_string(), "interrupted");
    let unobserved = checker.run_until(std::future::pending(), |_| Err(io::Error::other("disk full"))).await;
    assert_eq!(unobserved.conclusion().unwrap_err().to_string(), "disk full");
}

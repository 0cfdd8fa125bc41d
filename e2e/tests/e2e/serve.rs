//! kubectl against `kubecodec serve` and its samples.

use kubecodec_e2e::{Kubectl, Server, kubecodec};

async fn start() -> (Server, Kubectl) {
    let server = Server::start(kubecodec().args(["serve", "--listen", "127.0.0.1:0"])).await;
    let kubectl = Kubectl::from_url(server.url());
    (server, kubectl)
}

#[tokio::test]
async fn get_prints_tables_by_short_name_in_pages_and_by_label() {
    let (_server, kubectl) = start().await;
    let widgets = kubectl.run(&["get", "wd", "--selector=line=deluxe"]).await;
    let rows: Vec<Vec<_>> = widgets.lines().map(|line| line.split_whitespace().take(2).collect()).collect();
    assert_eq!(rows, [["NAME", "COLOR"], ["flange", "red"]]);

    let pods = kubectl.run(&["get", "po", "--all-namespaces", "--output=name"]).await;
    assert_eq!(pods.lines().count(), 4);
    assert_eq!(kubectl.run(&["get", "pods", "--chunk-size=1", "--output=name"]).await, pods);
    assert!(kubectl.run(&["get", "all"]).await.contains("deployment.apps/storefront"));
}

#[tokio::test]
async fn get_as_yaml_has_the_whole_object() {
    let (_server, kubectl) = start().await;
    let yaml = kubectl.run(&["get", "cm", "storefront", "--output=yaml", "--show-managed-fields"]).await;
    assert!(yaml.contains("  GIFT_WRAP: \"on\"\n") && yaml.contains("  managedFields:\n"), "{yaml}");
}

#[tokio::test]
async fn get_with_watch_prints_a_collection_or_one_object() {
    let (_server, kubectl) = start().await;
    let mut all = kubectl.start(&["get", "widgets", "--watch"]);
    assert!(all.line().await.starts_with("NAME"));
    assert!(all.line_containing("flange").await.contains("red"));
    let mut one = kubectl.start(&["get", "widget", "flange", "--watch", "--output-watch-events"]);
    assert!(one.line_containing("flange").await.starts_with("ADDED"));
}

#[tokio::test]
async fn refusals_reach_the_user() {
    let (_server, kubectl) = start().await;
    assert!(kubectl.fail(&["get", "pod", "absent"]).await.contains("(NotFound)"));
    assert!(kubectl.fail(&["delete", "widget", "flange"]).await.contains("(MethodNotAllowed)"));
    assert!(
        kubectl.fail(&["get", "pods", "--field-selector=spec.priority=1"]).await.contains("(BadRequest)")
    );
}

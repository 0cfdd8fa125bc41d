use kubecodec_e2e::{eventually, output};
use serde_json::json;

use super::fixture::{Workshop, gadget, manifest};

#[tokio::test]
async fn everyday_commands_work() {
    let workshop = Workshop::start().await;
    let kubectl = workshop.kubectl();
    // Explain and apply go by OpenAPI, which the aggregator fetches in the background.
    for form in ["--output=plaintext", "--output=plaintext-openapiv2"] {
        let explain = ["explain", "gadgets.spec.size", form];
        let text = eventually("OpenAPI", async || kubectl.try_run(&explain).await).await;
        assert!(text.contains("The width in centimetres."), "{text}");
    }

    workshop.create(&gadget("big", 10)).await;
    let mut watch = kubectl.start(&["get", "gadgets", "--watch", "--output-watch-events"]);
    assert_eq!(words(&watch.line().await), ["EVENT", "NAME", "SIZE", "COLOR", "AGE"]);
    assert_eq!(words(&watch.line().await)[..4], ["ADDED", "big", "10", "teal"]);

    for (size, outcome, event) in [(1, "created", "ADDED"), (2, "configured", "MODIFIED")] {
        let manifest = gadget("small", size).to_string();
        let applied = output(&mut kubectl.command(&["apply", "--filename=-"]), manifest.as_bytes()).await;
        assert_eq!(String::from_utf8_lossy(&applied.stderr), "");
        assert_eq!(words(&String::from_utf8_lossy(&applied.stdout))[1], outcome);
        assert_eq!(words(&watch.line().await)[..3], [event, "small", &size.to_string()]);
    }
    assert!(kubectl.apply(&gadget("small", 2).to_string()).await.contains("unchanged"));

    let sorted = kubectl.run(&["get", "gadgets", "--sort-by=.spec.size", "--no-headers"]).await;
    assert_eq!(Vec::from_iter(sorted.lines().map(|line| words(line)[0])), ["small", "big"]);

    kubectl.run(&["label", "gadget/big", "shelf=top"]).await;
    assert_eq!(words(&watch.line().await)[..2], ["MODIFIED", "big"]);
    let selected = kubectl.run(&["get", "gadgets", "--selector=shelf=top", "--output=name"]).await;
    assert_eq!(selected, "gadget.workshop.example.com/big\n");
    assert_eq!(
        workshop.field("gadget/big", ".metadata.managedFields[*].manager").await,
        "kubectl-create kubectl-label"
    );

    kubectl.run(&["delete", "gadget/big"]).await;
    assert_eq!(words(&watch.line().await)[..2], ["DELETED", "big"]);
    assert!(kubectl.fail(&["get", "gadget/big"]).await.contains("NotFound"));
}

#[tokio::test]
async fn writes_are_checked() {
    let workshop = Workshop::start().await;
    let kubectl = workshop.kubectl();
    let stale = workshop.create(&gadget("gear", 1)).await;
    let operations = r#"--patch=[{"op":"replace","path":"/spec/size","value":2}]"#;
    kubectl.run(&["patch", "gadget/gear", "--type=json", operations]).await;

    let (mut misspelt, mut elsewhere) = (gadget("cog", 1), gadget("cog", 1));
    misspelt["spec"]["colour"] = json!("red");
    elsewhere["metadata"]["namespace"] = json!("default");
    let mut colourless = gadget("cog", 1);
    colourless["spec"]["color"] = json!("");
    let raw_create = format!("create --raw={}", workshop.collection());
    for (command, body, expected) in [
        ("replace", stale, "Conflict"),
        ("create", gadget("gear", 1), "AlreadyExists"),
        ("create", gadget("cog", -1), "must not be negative"),
        ("create", colourless, "name a colour, or leave it out"),
        ("create", misspelt.clone(), r#"unknown field "spec.colour""#),
        ("create --namespace=no-such-namespace", gadget("cog", 1), "NotFound"),
        (&raw_create, elsewhere, "BadRequest"),
        ("apply --server-side", gadget("gear", 3), "conflict with \"kubectl-patch\""),
    ] {
        let arguments = [words(command), vec!["--filename=-"]].concat();
        let error = kubectl.try_run_with_stdin(&arguments, &body.to_string()).await.unwrap_err();
        assert!(error.contains(expected), "{command}: {error}");
    }

    let mut create = kubectl.command(&["create", "--filename=-", "--validate=warn", "--dry-run=server"]);
    let warned = output(&mut create, misspelt.to_string().as_bytes()).await;
    assert_eq!(String::from_utf8_lossy(&warned.stderr), "Warning: unknown field \"spec.colour\"\n");
    kubectl
        .run(&["patch", "gadget/gear", "--type=merge", r#"--patch={"spec":{"size":9}}"#, "--dry-run=server"])
        .await;
    kubectl.run(&["delete", "gadget/gear", "--dry-run=server"]).await;
    assert_eq!(workshop.field("gadgets", ".items[*].spec.size").await, "2");
}

#[tokio::test]
async fn status_pages_and_the_computed_kind_are_served() {
    let workshop = Workshop::start().await;
    let kubectl = workshop.kubectl();
    for name in ["cog", "gear"] {
        kubectl
            .run_with_stdin(&["apply", "--server-side", "--filename=-"], &gadget(name, 1).to_string())
            .await;
    }
    let ready = r#"--patch={"status":{"ready":true}}"#;
    kubectl.run(&["patch", "gadget/gear", "--subresource=status", "--type=merge", ready]).await;
    let paged = ["get", "gadgets", "--chunk-size=1", "--output=jsonpath={..spec.size} {..status.ready}"];
    assert_eq!(kubectl.run(&paged).await, "1 1 true");
    assert!(workshop.field("gauges.workshop.example.com/uptime", ".seconds").await.parse::<u64>().is_ok());
}

#[tokio::test]
async fn the_deployment_manifest_is_valid() {
    let cluster = kubecodec_e2e::Cluster::connect().await;
    let namespace = cluster.namespace("aggregated").await;
    let manifest = manifest("in-cluster.yaml").replace("workshop}", &format!("{}}}", namespace.name()));
    let created =
        namespace.kubectl().run_with_stdin(&["create", "--dry-run=server", "--filename=-"], &manifest).await;
    assert!(created.contains("deployment.apps/gadgets created"), "{created}");
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

use serde_json::{Value, json};

use super::fixture::{Workshop, gadget};

#[tokio::test]
async fn a_log_is_followed_and_a_gauge_is_watched() {
    let workshop = Workshop::start().await;
    let kubectl = workshop.kubectl();
    workshop.create(&gadget("gear", 1)).await;
    let spec = |line: String| serde_json::from_str::<Value>(&line).unwrap();
    let log = format!("--raw={}/gear/log", workshop.collection());
    assert_eq!(spec(kubectl.run(&["get", &log]).await), json!({"size": 1, "color": "teal"}));

    let mut followed = kubectl.start(&["get", &format!("{log}?follow=true")]);
    assert_eq!(spec(followed.line().await)["size"], 1);
    kubectl.run(&["patch", "gadget/gear", "--type=merge", r#"--patch={"spec":{"size":2}}"#]).await;
    assert_eq!(spec(followed.line().await)["size"], 2);

    for target in ["gauges", "gauge/uptime"] {
        let mut watch = kubectl.start(&["get", target, "--watch", r#"--output=jsonpath={.seconds}{"\n"}"#]);
        let [first, second] =
            [watch.line().await, watch.line().await].map(|line| line.trim().parse::<u64>().unwrap());
        assert!(first < second, "{first} {second}");
    }
}

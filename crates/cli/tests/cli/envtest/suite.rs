//! What a suite does with envtest's own flags.

use serde_json::{Value, json};

use super::plane::{Files, Plane};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

#[tokio::test]
async fn both_answer_their_probes_and_stop_at_a_signal() {
    let mut plane = Plane::start().await;
    assert_eq!(plane.etcd_client().get("/health").await, (200, json!({"health": "true"})));
    assert_eq!(plane.etcd_client().send("POST", "/v3/kv/range", json!({})).await.0, 501);
    assert_eq!(plane.stranger().get("/healthz").await, (200, json!("ok")));
    assert_eq!(plane.admin().get("/api/v1/namespaces/default").await.0, 200);
    plane.apiserver.process.terminate().await;
    plane.etcd.process.terminate().await;
    assert!(!plane.files.path("data").exists());
}

/// envtest passes `--insecure-port` only if the help has it, and gives up if the help fails.
#[tokio::test]
async fn the_help_and_the_version_are_as_envtest_and_suites_read_them() {
    let plane = Plane::start().await;
    let printed = async |program, flag| {
        let output = plane.files.run(program, flag).await;
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let lists = |help: &str, flag| help.lines().any(|line| line.trim_start().starts_with(flag));
    let help = printed("kube-apiserver", "--help").await;
    assert!(lists(&help, "--secure-port") && !lists(&help, "--insecure-port"), "{help}");
    assert!(lists(&printed("etcd", "--help").await, "--unsafe-no-fsync"));
    let (_, about) = plane.stranger().get("/version").await;
    let version = about["gitVersion"].as_str().unwrap();
    assert_eq!(printed("kube-apiserver", "--version").await, format!("Kubernetes {version}\n"));
}

#[tokio::test]
async fn users_have_the_rights_that_they_are_given() {
    let plane = Plane::start().await;
    let (admin, developer) = (plane.admin(), plane.user("dev", "team"));
    assert_eq!(plane.stranger().get(CONFIG_MAPS).await.0, 403);
    assert_eq!(plane.holder_of("made-up").get(CONFIG_MAPS).await.0, 401);
    assert_eq!(developer.get(CONFIG_MAPS).await.0, 403);

    let rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}]);
    admin.create(&format!("{rbac}/roles"), json!({"metadata": {"name": "reader"}, "rules": rules})).await;
    let binding = json!({
        "metadata": {"name": "readers"}, "roleRef": {"kind": "Role", "name": "reader"},
        "subjects": [{"kind": "Group", "name": "team"}, {"kind": "ServiceAccount", "name": "robot"}],
    });
    admin.create(&format!("{rbac}/rolebindings"), binding).await;
    let accounts = "/api/v1/namespaces/default/serviceaccounts";
    admin.create(accounts, json!({"metadata": {"name": "robot"}})).await;
    let issued = admin.create(&format!("{accounts}/robot/token"), json!({"spec": {}})).await;
    assert_eq!(issued["spec"]["audiences"], json!(["https://127.0.0.1:6443/"]));

    for caller in [developer, plane.holder_of(issued["status"]["token"].as_str().unwrap())] {
        assert_eq!(caller.get(CONFIG_MAPS).await.0, 200);
        assert_eq!(caller.get("/api/v1/namespaces/default/secrets").await.0, 403);
    }
}

#[tokio::test]
async fn no_controller_cleans_up() {
    let plane = Plane::start().await;
    let admin = plane.admin();
    let in_shop = "/api/v1/namespaces/shop/configmaps";
    admin.create("/api/v1/namespaces", json!({"metadata": {"name": "shop"}})).await;
    let owner = admin.create(in_shop, json!({"metadata": {"name": "owner"}})).await;
    let reference =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]});
    admin.create(in_shop, json!({"metadata": {"name": "owned", "ownerReferences": [reference]}})).await;
    for target in [&format!("{in_shop}/owner"), "/api/v1/namespaces/shop"] {
        assert_eq!(admin.send("DELETE", target, Value::Null).await.0, 200);
    }

    // The watch lasts long enough for a controller to act, and shows only the object as it is.
    let (_, event) = admin.get(&format!("{in_shop}?watch=1&timeoutSeconds=1")).await;
    assert_eq!(event["object"]["metadata"]["name"], "owned", "{event}");
    assert_eq!(admin.get("/api/v1/namespaces/shop").await.1["status"]["phase"], "Terminating");
}

#[tokio::test]
async fn pods_need_their_service_account_unless_that_plugin_is_disabled() {
    let pod = json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    for (plane, code) in [(Plane::start().await, 201), (Files::new().start("").await, 403)] {
        assert_eq!(plane.admin().send("POST", "/api/v1/namespaces/default/pods", pod.clone()).await.0, code);
    }
}

#[tokio::test]
async fn the_server_publishes_its_address_and_the_authorities_of_its_users() {
    const ENDPOINTS: &str = "/api/v1/namespaces/default/endpoints/kubernetes";
    let plane = Plane::start().await;
    let admin = plane.admin();
    let ports = json!([{"name": "https", "port": plane.apiserver.address().port(), "protocol": "TCP"}]);
    let subsets = json!([{"addresses": [{"ip": "127.0.0.1"}], "ports": ports}]);
    assert_eq!(admin.get(ENDPOINTS).await.1["subsets"], subsets);
    let (_, slice) =
        admin.get("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes").await;
    assert_eq!(json!([slice["endpoints"][0]["addresses"], slice["ports"]]), json!([["127.0.0.1"], ports]));
    let (_, map) =
        admin.get("/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication").await;
    let authorities = std::fs::read_to_string(plane.files.path("client-cert-auth-ca.crt")).unwrap();
    assert_eq!(map["data"], json!({"client-ca-file": authorities}));

    let plane = Files::new().start("--advertise-address=127.0.0.2").await;
    assert_eq!(plane.admin().get(ENDPOINTS).await.1["subsets"][0]["addresses"][0]["ip"], "127.0.0.2");
    let plane = Files::new().start("--endpoint-reconciler-type=none").await;
    assert_eq!(plane.admin().get(ENDPOINTS).await.0, 404);
}

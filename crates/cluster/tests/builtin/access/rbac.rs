//! Roles, bindings, escalation and the access reviews.

use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};

use super::{Caller, MAPS, RBAC};
use crate::{get, object, seeded, send, succeed, wait};

const VERSION: &str = "rbac.authorization.k8s.io/v1";
const REVIEWS: &str = "/apis/authorization.k8s.io/v1";

fn rule(verbs: &[&str], resources: &[&str]) -> Value {
    json!({"verbs": verbs, "apiGroups": ["", "rbac.authorization.k8s.io"], "resources": resources})
}

fn role(kind: &str, name: &str, rules: &[Value]) -> Value {
    object(VERSION, kind, name, json!({"rules": rules}))
}

/// Of a ClusterRole, whose name it has.
fn binding(kind: &str, role: &str, user: &str) -> Value {
    let fields = json!({"roleRef": {"kind": "ClusterRole", "name": role}, "subjects": [{"kind": "User", "name": user}]});
    object(VERSION, kind, role, fields)
}

fn in_default(plural: &str) -> String {
    format!("{RBAC}/namespaces/default/{plural}")
}

#[tokio::test]
async fn each_write_of_a_role_or_a_binding_counts_at_once_in_every_replica() {
    let storage = Memory::new();
    let writer = Cluster::builder().storage(storage.clone()).start().await.unwrap();
    let replica = Cluster::builder().storage(storage).start().await.unwrap();
    let dev = Caller::impersonating(&replica, "dev");
    for _ in 0..10 {
        succeed(&writer, "POST", &in_default("rolebindings"), binding("RoleBinding", "reader", "dev")).await;
        let refusal = dev.send("GET", MAPS, Value::Null).await.1;
        let missing = r#"RBAC: clusterrole.rbac.authorization.k8s.io "reader" not found"#;
        assert!(refusal["message"].as_str().unwrap().ends_with(missing), "{refusal}");
        let reader = role("ClusterRole", "reader", &[rule(&["list"], &["configmaps"])]);
        succeed(&writer, "POST", &format!("{RBAC}/clusterroles"), reader).await;
        assert_eq!([dev.code(MAPS).await, dev.code("/api/v1/configmaps").await], [200, 403]);
        succeed(&writer, "DELETE", &in_default("rolebindings/reader"), Value::Null).await;
        assert_eq!(dev.code(MAPS).await, 403);
        succeed(&writer, "DELETE", &format!("{RBAC}/clusterroles/reader"), Value::Null).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_labelled_role_joins_view_edit_and_admin() {
    let cluster = seeded(&[binding("ClusterRoleBinding", "admin", "dev")]).start().await.unwrap();
    let (dev, admin) = (Caller::impersonating(&cluster, "dev"), format!("{RBAC}/clusterroles/admin"));
    let before = get(&cluster, &admin).await;
    wait(5).await;
    assert_eq!(get(&cluster, &admin).await, before);

    let nodes = rule(&["list"], &["nodes"]);
    let mut added = role("ClusterRole", "nodes", std::slice::from_ref(&nodes));
    added["metadata"]["labels"] = json!({"rbac.authorization.k8s.io/aggregate-to-view": "true"});
    succeed(&cluster, "POST", &format!("{RBAC}/clusterroles"), added).await;
    assert_eq!(dev.code("/api/v1/nodes").await, 200);
    wait(5).await;
    assert!(get(&cluster, &admin).await["rules"].as_array().unwrap().contains(&nodes));
    succeed(&cluster, "DELETE", &format!("{RBAC}/clusterroles/nodes"), Value::Null).await;
    assert_eq!([dev.code("/api/v1/nodes").await, dev.code(MAPS).await], [403, 200]);
}

#[tokio::test(start_paused = true)]
async fn seeded_roles_stay_as_they_are_and_a_shared_storage_gets_none() {
    let rules = [rule(&["get"], &["nodes"])];
    let mut orphan = role("ClusterRole", "partial", &rules);
    orphan["aggregationRule"] = json!({"clusterRoleSelectors": [{"matchLabels": {"not": "dumped"}}]});
    let cluster = seeded(&[role("ClusterRole", "view", &rules), orphan]).start().await.unwrap();
    wait(5).await;
    for name in ["view", "partial"] {
        assert_eq!(get(&cluster, &format!("{RBAC}/clusterroles/{name}")).await["rules"], json!(rules));
    }
    let shared = Cluster::builder().storage(Memory::new()).shared(true).start().await.unwrap();
    assert_eq!(get(&shared, &format!("{RBAC}/clusterroles")).await["items"], json!([]));
}

#[tokio::test]
async fn nobody_grants_more_than_they_have_or_may_bind() {
    let mut bind_view = rule(&["bind"], &["clusterroles"]);
    bind_view["resourceNames"] = json!(["view"]);
    let rules =
        [rule(&["create"], &["roles", "rolebindings"]), rule(&["get"], &["pods", "*/scale"]), bind_view];
    let seeds = [role("ClusterRole", "own", &rules), binding("RoleBinding", "own", "dev")];
    let cluster = seeded(&seeds).start().await.unwrap();
    let dev = Caller::impersonating(&cluster, "dev");
    let create = async |name, rule| dev.send("POST", &in_default("roles"), role("Role", name, &[rule])).await;
    assert_eq!(create("held", rule(&["get"], &["pods", "pods/scale"])).await.0, 201);
    let (code, refusal) = create("more", rule(&["get", "list", "watch"], &["pods"])).await;
    let expected = r#"roles.rbac.authorization.k8s.io "more" is forbidden: user "dev" (groups=["system:authenticated"]) is attempting to grant RBAC permissions not currently held:
{APIGroups:[""], Resources:["pods"], Verbs:["list" "watch"]}
{APIGroups:["rbac.authorization.k8s.io"], Resources:["pods"], Verbs:["list" "watch"]}"#;
    assert_eq!((code, refusal["message"].as_str().unwrap()), (403, expected));
    for (role, code) in [("view", 201), ("edit", 403), ("missing", 404)] {
        let sent = binding("RoleBinding", role, "other");
        assert_eq!(dev.send("POST", &in_default("rolebindings"), sent).await.0, code, "{role}");
    }
}

#[tokio::test]
async fn a_rule_that_stands_for_a_trillion_rights_is_judged() {
    let own = json!({"verbs": ["create", "get"], "apiGroups": ["*"], "resources": ["*"]});
    let seeds = [role("ClusterRole", "own", &[own]), binding("RoleBinding", "own", "dev")];
    let cluster = seeded(&seeds).start().await.unwrap();
    let many = Vec::from_iter((0..10_000).map(|number| format!("n{number}")));
    for (verb, code) in [("get", 201), ("list", 403)] {
        let rule = json!({"verbs": [verb], "apiGroups": many, "resources": many, "resourceNames": many});
        let sent = role("Role", verb, &[rule]);
        assert_eq!(
            Caller::impersonating(&cluster, "dev").send("POST", &in_default("roles"), sent).await.0,
            code
        );
    }
}

#[tokio::test]
async fn the_reviews_tell_what_rbac_decides() {
    let cluster = seeded(&[binding("RoleBinding", "view", "dev")]).start().await.unwrap();
    let dev = Caller::impersonating(&cluster, "dev");
    let local = format!("{REVIEWS}/namespaces/default/localsubjectaccessreviews");
    let allowed = json!({"allowed": true, "reason": r#"RBAC: allowed by RoleBinding "view/default" of ClusterRole "view" to User "dev""#});
    for (resource, status) in [("pods", allowed), ("secrets", json!({"allowed": false}))] {
        let mut review = json!({"spec": {"resourceAttributes": {"verb": "get", "resource": resource, "namespace": "default"}}});
        let own = dev.send("POST", &format!("{REVIEWS}/selfsubjectaccessreviews"), review.clone()).await.1;
        assert_eq!(own["status"], status);
        assert_eq!(send(&cluster, "POST", &local, review.clone()).await.0, 422);
        review["spec"]["user"] = "dev".into();
        for path in [&local, &format!("{REVIEWS}/subjectaccessreviews")] {
            assert_eq!(succeed(&cluster, "POST", path, review.clone()).await["status"], status);
        }
    }
    let review = json!({"spec": {"namespace": "default"}});
    let rules =
        dev.send("POST", &format!("{REVIEWS}/selfsubjectrulesreviews"), review).await.1["status"].to_string();
    assert!(rules.contains("pods/log") && rules.contains("/apis/*") && !rules.contains("secrets"), "{rules}");
}

#[tokio::test]
async fn an_admission_policy_asks_rbac_about_the_caller() {
    const ADMISSION: &str = "admissionregistration.k8s.io/v1";
    let rules = json!([{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}]);
    let expression = "authorizer.group('').resource('nodes').check('get').allowed()";
    let policy =
        json!({"matchConstraints": {"resourceRules": rules}, "validations": [{"expression": expression}]});
    let enforced = json!({"policyName": "nodes", "validationActions": ["Deny"]});
    let seeds = [
        object(ADMISSION, "ValidatingAdmissionPolicy", "nodes", json!({"spec": policy})),
        object(ADMISSION, "ValidatingAdmissionPolicyBinding", "nodes", json!({"spec": enforced})),
        binding("RoleBinding", "edit", "dev"),
    ];
    let cluster = seeded(&seeds).start().await.unwrap();
    let map = json!({"metadata": {"name": "settings"}});
    assert_eq!(Caller::impersonating(&cluster, "dev").send("POST", MAPS, map.clone()).await.0, 422);
    succeed(&cluster, "POST", MAPS, map).await;
}

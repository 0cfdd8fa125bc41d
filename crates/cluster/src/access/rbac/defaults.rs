//! The roles and bindings that a cluster starts with. They give the rights that those of Kubernetes 1.34 give.

use kubecodec::Object;
use serde_json::{Value, json};

use super::{GROUP, Rule};
use crate::json::now;

/// The verbs, the API group and the resources of a rule. A list has spaces between its words.
type Row = [&'static str; 3];

/// In place of a group, for paths that are no resource's.
const PATHS: &str = "/";
const READ: &str = "get list watch";
const WRITE: &str = "create delete deletecollection patch update";
const READ_WRITE: &str = "create delete deletecollection get list patch update watch";
const AUTHENTICATION: &str = "authentication.k8s.io";
const AUTHORIZATION: &str = "authorization.k8s.io";

#[rustfmt::skip]
const VIEW: &[Row] = &[
    [READ, "", "bindings configmaps endpoints events limitranges namespaces namespaces/status serviceaccounts"],
    [READ, "", "persistentvolumeclaims persistentvolumeclaims/status resourcequotas resourcequotas/status"],
    [READ, "", "pods pods/log pods/status services services/status"],
    [READ, "", "replicationcontrollers replicationcontrollers/scale replicationcontrollers/status"],
    [READ, "apps", "controllerrevisions statefulsets statefulsets/scale statefulsets/status"],
    [READ, "apps extensions", "daemonsets daemonsets/status deployments deployments/scale deployments/status"],
    [READ, "apps extensions", "replicasets replicasets/scale replicasets/status"],
    [READ, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"],
    [READ, "batch", "cronjobs cronjobs/status jobs jobs/status"],
    [READ, "discovery.k8s.io", "endpointslices"],
    [READ, "extensions", "replicationcontrollers/scale"],
    [READ, "extensions networking.k8s.io", "ingresses ingresses/status networkpolicies"],
    [READ, "policy", "poddisruptionbudgets poddisruptionbudgets/status"],
    [READ, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates"],
];

#[rustfmt::skip]
const EDIT: &[Row] = &[
    [READ_WRITE, "", "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"],
    [READ_WRITE, "coordination.k8s.io", "leases"],
    ["create", "", "pods/eviction serviceaccounts/token"],
    ["impersonate", "", "serviceaccounts"],
    [WRITE, "", "configmaps events persistentvolumeclaims pods serviceaccounts services"],
    [WRITE, "", "replicationcontrollers replicationcontrollers/scale"],
    [WRITE, "apps", "statefulsets statefulsets/scale"],
    [WRITE, "apps extensions", "daemonsets deployments deployments/rollback deployments/scale"],
    [WRITE, "apps extensions", "replicasets replicasets/scale"],
    [WRITE, "autoscaling", "horizontalpodautoscalers"],
    [WRITE, "batch", "cronjobs jobs"],
    [WRITE, "extensions", "replicationcontrollers/scale"],
    [WRITE, "extensions networking.k8s.io", "ingresses networkpolicies"],
    [WRITE, "policy", "poddisruptionbudgets"],
    [WRITE, "resource.k8s.io", "resourceclaims resourceclaimtemplates"],
];

const ADMIN: &[Row] =
    &[["create", AUTHORIZATION, "localsubjectaccessreviews"], [READ_WRITE, GROUP, "rolebindings roles"]];

/// Each with what it has beyond the one before.
const AGGREGATED: [(&str, &[Row]); 3] = [("view", VIEW), ("edit", EDIT), ("admin", ADMIN)];

/// The name, the groups that a binding of that name gives it to, and the rules.
#[rustfmt::skip]
const PLAIN: [(&str, &str, &[Row]); 7] = [
    ("cluster-admin", "system:masters", &[["*", "*", "*"], ["*", PATHS, "*"]]),
    ("system:auth-delegator", "", &[
        ["create", AUTHENTICATION, "tokenreviews"],
        ["create", AUTHORIZATION, "subjectaccessreviews"],
    ]),
    ("system:basic-user", "system:authenticated", &[
        ["create", AUTHENTICATION, "selfsubjectreviews"],
        ["create", AUTHORIZATION, "selfsubjectaccessreviews selfsubjectrulesreviews"],
    ]),
    ("system:discovery", "system:authenticated", &[
        ["get", PATHS, "/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/"],
    ]),
    ("system:monitoring", "system:monitoring", &[
        ["get", PATHS, "/healthz /healthz/* /livez /livez/* /metrics /metrics/slis /readyz /readyz/*"],
        ["get", "", "nodes/metrics"],
    ]),
    ("system:public-info-viewer", "system:authenticated system:unauthenticated", &[
        ["get", PATHS, "/healthz /livez /readyz /version /version/"],
    ]),
    ("system:service-account-issuer-discovery", "system:serviceaccounts", &[
        ["get", PATHS, "/.well-known/openid-configuration /.well-known/openid-configuration/"],
        ["get", PATHS, "/openid/v1/jwks /openid/v1/jwks/"],
    ]),
];

/// Each has a uid, so that it is stored as it is, which costs far less than a create.
pub(crate) fn objects() -> Vec<Object> {
    let mut objects = Vec::new();
    for (name, groups, rows) in PLAIN {
        objects.push(object("ClusterRole", name, json!({"rules": rules(rows)})));
        if !groups.is_empty() {
            let subject = |group| json!({"kind": "Group", "apiGroup": GROUP, "name": group});
            let role = json!({"apiGroup": GROUP, "kind": "ClusterRole", "name": name});
            let subjects = Vec::from_iter(groups.split(' ').map(subject));
            objects.push(object("ClusterRoleBinding", name, json!({"subjects": subjects, "roleRef": role})));
        }
    }
    let label = |target: &str| json!({format!("{GROUP}/aggregate-to-{target}"): "true"});
    let mut gathered = Vec::new();
    for (position, (name, rows)) in AGGREGATED.into_iter().enumerate() {
        let source = json!({"metadata": {"labels": label(name)}, "rules": rules(rows)});
        objects.push(object("ClusterRole", &format!("system:aggregate-to-{name}"), source));
        gathered.extend(rules(rows));
        let selectors = json!([{"matchLabels": label(name)}]);
        let mut role = json!({"rules": gathered, "aggregationRule": {"clusterRoleSelectors": selectors}});
        if let Some((next, _)) = AGGREGATED.get(position + 1) {
            role["metadata"]["labels"] = label(next);
        }
        objects.push(object("ClusterRole", name, role));
    }
    let settings =
        Rule { names: words("extension-apiserver-authentication"), ..rule(&[READ, "", "configmaps"]) };
    let reader = json!({"metadata": {"namespace": "kube-system"}, "rules": [settings]});
    objects.push(object("Role", "extension-apiserver-authentication-reader", reader));
    objects
}

fn object(kind: &str, name: &str, mut fields: Value) -> Object {
    fields["apiVersion"] = format!("{GROUP}/v1").into();
    fields["kind"] = kind.into();
    let metadata = &mut fields["metadata"];
    metadata["name"] = name.into();
    metadata["uid"] = uuid::Uuid::new_v4().to_string().into();
    metadata["creationTimestamp"] = now();
    metadata["labels"]["kubernetes.io/bootstrapping"] = "rbac-defaults".into();
    Object::from_serde(&fields).expect("these roles and bindings are objects")
}

fn rules(rows: &[Row]) -> Vec<Rule> {
    rows.iter().map(rule).collect()
}

fn rule(&[verbs, groups, targets]: &Row) -> Rule {
    let rule = Rule { verbs: words(verbs), ..Rule::default() };
    match groups {
        PATHS => Rule { paths: words(targets), ..rule },
        _ => Rule { groups: words(groups), resources: words(targets), ..rule },
    }
}

fn words(list: &str) -> Vec<String> {
    list.split(' ').map(str::to_owned).collect()
}

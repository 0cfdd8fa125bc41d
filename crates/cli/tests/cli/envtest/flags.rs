//! The flags that suites add.

use std::fs;

use serde_json::{Value, json};

use super::plane::Files;

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

#[tokio::test]
async fn flags_are_read_as_go_reads_them() {
    let flags =
        "--service-cluster-ip-range 172.20.3.9/16 --anonymous_auth=F --allow-privileged -v 4 -v=2 -v3 --v=5
        --profiling --insecure-port=0 --request-timeout=1m30s --max-requests-inflight=0
        --feature-gates=WatchList=true, --feature-gates kube:APIServerIdentity=false,ImageVolume=false
        --runtime-config=api/alpha=false,apps/v1=true,api/v1 --disable-admission-plugins=
        --enable-admission-plugins=LimitRanger,MutatingAdmissionWebhook --emulated-version=kube=1.33";
    let plane = Files::new().start(flags).await;
    let (_, service) = plane.admin().get("/api/v1/namespaces/default/services/kubernetes").await;
    assert_eq!(service["spec"]["clusterIP"], "172.20.0.1");
    assert_eq!(plane.admin().get("/version").await.1["minor"], "33");
    assert_eq!(plane.stranger().get(CONFIG_MAPS).await.0, 401);

    let mut etcd = plane.files.command("etcd");
    etcd.args(["-listen-client-urls", "http://localhost:0", "", "--debug"]);
    assert!(kubecodec_harness::Server::start(&mut etcd).await.address().ip().is_loopback());
}

#[tokio::test]
async fn what_cannot_be_honoured_is_an_error() {
    let files = Files::new();
    files.write("tokens.csv", "a,b,c\nd,e\n");
    fs::create_dir_all(files.path("used/member")).unwrap();
    let of_apiserver = [
        ("--oidc-client-id=x", "cannot honour the flag --oidc-client-id"),
        ("--bind-address=0.0.0.0", "loopback only"),
        ("--insecure-port=8080", "takes only 0"),
        ("--allow-privileged=false", "takes only true"),
        ("--profiling false", "a switch needs ="),
        ("--authorization-mode=RBAC,Webhook", "has only RBAC"),
        ("--feature-gates=ImageVolume=true", "ImageVolume=true: the stand-in cannot switch"),
        ("--feature-gates=SidecarContainers=false", "cannot switch this gate"),
        ("--feature-gates=Typo=true", "no such gate"),
        ("--feature-gates=WatchList=yes", "expected true or false"),
        ("--runtime-config=api/all=true", "every alpha or beta version"),
        ("--runtime-config=batch/v1/cronjobs=false", "cannot switch off"),
        ("--runtime-config=resource.k8s.io/v1beta2", "cannot be switched on"),
        ("--enable-admission-plugins=PodSecurity", "PodSecurity"),
        (
            "--enable-admission-plugins=Priority --disable-admission-plugins=Priority",
            "both enabled and disabled",
        ),
        ("--service-cluster-ip-range=10.0.0.0/24,fd00::/108", "no IPv6"),
        ("--client-ca-file=missing.crt", "--client-ca-file: missing.crt"),
        ("--token-auth-file=tokens.csv", "tokens.csv: line 2"),
        ("--audit-log-path=- --audit-policy-file=tokens.csv", "cannot use the audit policy tokens.csv"),
    ];
    let of_etcd = [
        ("--listen-client-urls=http://0.0.0.0:0", "loopback only"),
        ("--listen-client-urls=https://127.0.0.1:0", "expected http://"),
        ("--client-cert-auth", "cannot honour the flag --client-cert-auth"),
        ("--data-dir=used", "data of a real etcd"),
    ];
    for (program, usual, cases) in [
        ("kube-apiserver", "--secure-port=0 --cert-dir=.", &of_apiserver[..]),
        ("etcd", "--listen-client-urls=http://127.0.0.1:0", &of_etcd),
    ] {
        for (flags, message) in cases {
            let output = files.run(program, &format!("{usual} {flags}")).await;
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(!output.status.success() && said.contains(message), "{flags}: {said}");
        }
    }
}

#[tokio::test]
async fn mutating_policies_need_their_version_and_their_gate() {
    let api = "admissionregistration.k8s.io/v1beta1";
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]});
    let mutation = json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": "Object{data: {'a': 'b'}}"}});
    let policy = json!({"metadata": {"name": "fill"}, "spec": {
        "matchConstraints": {"resourceRules": [rule]}, "mutations": [mutation], "reinvocationPolicy": "Never",
    }});
    for (gate, data) in [(true, json!({"a": "b"})), (false, Value::Null)] {
        let flags = format!("--runtime-config={api}=true --feature-gates=MutatingAdmissionPolicy={gate}");
        let plane = Files::new().start(&flags).await;
        let admin = plane.admin();
        admin.create(&format!("/apis/{api}/mutatingadmissionpolicies"), policy.clone()).await;
        let binding = json!({"metadata": {"name": "fill"}, "spec": {"policyName": "fill"}});
        admin.create(&format!("/apis/{api}/mutatingadmissionpolicybindings"), binding).await;
        assert_eq!(admin.create(CONFIG_MAPS, json!({"metadata": {"name": "a"}})).await["data"], data);
    }
}

#[tokio::test]
async fn owner_references_can_be_made_to_need_rights() {
    let plane = Files::new().start("--enable-admission-plugins=OwnerReferencesPermissionEnforcement").await;
    let (admin, operator) = (plane.admin(), plane.user("operator", "operators"));
    let grant = async |verb: &str, resource: &str| {
        let rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
        let metadata = json!({"name": format!("{verb}-{}", resource.replace('/', "-"))});
        let rules = json!([{"apiGroups": [""], "resources": [resource], "verbs": [verb]}]);
        admin.create(&format!("{rbac}/roles"), json!({"metadata": metadata, "rules": rules})).await;
        let (role, user) =
            (json!({"kind": "Role", "name": metadata["name"]}), json!({"kind": "User", "name": "operator"}));
        let binding = json!({"metadata": metadata, "roleRef": role, "subjects": [user]});
        admin.create(&format!("{rbac}/rolebindings"), binding).await;
    };
    let owned = |blocks: bool| {
        let owner = json!({"apiVersion": "v1", "kind": "Secret", "name": "s", "uid": "1", "blockOwnerDeletion": blocks});
        json!({"metadata": {"name": "owned", "ownerReferences": [owner]}})
    };
    let replace = async |blocks| operator.send("PUT", &format!("{CONFIG_MAPS}/owned"), owned(blocks)).await;
    grant("create", "configmaps").await;
    grant("update", "configmaps").await;
    operator.create(CONFIG_MAPS, owned(false)).await;
    assert_eq!(replace(false).await.0, 200);

    for (lack, verb, resource) in [
        ("you can't delete", "delete", "configmaps"),
        ("can't set finalizers on", "update", "secrets/finalizers"),
    ] {
        let (code, refusal) = replace(true).await;
        assert!(code == 403 && refusal["message"].as_str().unwrap().contains(lack), "{refusal}");
        grant(verb, resource).await;
    }
    assert_eq!(replace(true).await.0, 200);
}

#[tokio::test]
async fn a_token_file_gives_users_and_a_missing_certificate_is_made() {
    let files = Files::new();
    files.write("tokens.csv", "\u{feff}secret,ann,7,\"team,system:masters\"\r\n\r\nother,bob,8\r\n");
    for name in ["apiserver.crt", "apiserver.key"] {
        fs::remove_file(files.path(name)).unwrap();
    }
    let plane = files.start("--token-auth-file=tokens.csv").await;
    let reviews = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
    let review = plane.holder_of("secret").create(reviews, json!({})).await;
    let groups = ["team", "system:masters", "system:authenticated"];
    assert_eq!(review["status"]["userInfo"], json!({"username": "ann", "uid": "7", "groups": groups}));
    assert_eq!(plane.holder_of("other").get(CONFIG_MAPS).await.0, 403);
}

#[tokio::test]
async fn the_audit_log_has_what_its_policy_chooses() {
    let files = Files::new();
    let policy = "
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, userGroups: [quiet]}
- {level: None, resources: [{resources: [configmaps], resourceNames: [hidden]}]}
- {level: Metadata, verbs: [get], namespaces: [default], resources: [{resources: [configmaps, pods/*]}]}
- {level: Metadata, users: [admin], nonResourceURLs: [/ver*]}
";
    files.write("policy.yaml", policy);
    let plane =
        files.start("--audit-policy-file=policy.yaml --audit-log-path=logs/audit --audit-log-maxage=1").await;
    let shown = format!("{CONFIG_MAPS}/shown");
    let recorded = [&shown, "/api/v1/namespaces/default/pods/web/status", "/version"];
    let others =
        [CONFIG_MAPS, &format!("{CONFIG_MAPS}/hidden"), "/api/v1/namespaces/shop/configmaps/a", "/apis"];
    for target in recorded.iter().chain(&others) {
        plane.admin().get(target).await;
    }
    plane.user("dev", "quiet").get(&shown).await;
    plane.user("dev", "team").get("/version").await;

    let log = fs::read_to_string(plane.files.path("logs/audit")).unwrap();
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(Vec::from_iter(events.map(|event| event["requestURI"].clone())), recorded);
}

#[tokio::test]
async fn the_manual_lists_every_flag() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/envtest.md")).unwrap();
    let files = Files::new();
    for program in ["kube-apiserver", "etcd"] {
        let help = String::from_utf8(files.run(program, "--help").await.stdout).unwrap();
        let flags = Vec::from_iter(help.lines().filter_map(|line| line.trim_start().strip_prefix("--")));
        assert!(flags.len() > 20, "{help}");
        for name in flags.iter().filter_map(|flag| flag.split([' ', '[']).next()) {
            assert!(manual.contains(&format!("`--{name}`")), "{program} --{name}");
        }
    }
}

//! CRDs and objects from typed values, files and folders.

use std::fs;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, CustomResourceExt, ResourceExt};
use kubecodec_cluster::{Builder, Cluster};
use serde_json::json;
use tempfile::TempDir;

use crate::{Gadget, GadgetStatus, config_map, create, gadget, with_gadgets};

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn yaml(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

async fn map_names(cluster: &Cluster) -> Vec<String> {
    let maps = Api::<ConfigMap>::all(cluster.client()).list(&ListParams::default()).await.unwrap();
    maps.iter().map(ResourceExt::name_any).collect()
}

async fn failure(builder: Builder) -> String {
    builder.start().await.unwrap_err().to_string()
}

#[tokio::test]
async fn typed_seeds_may_come_before_their_crd_and_keep_a_status_with_a_uid() {
    let mut restored = gadget("restored", 2);
    (restored.metadata.uid, restored.status) = (Some("1".into()), Some(GadgetStatus { size: 2 }));
    let builder = Cluster::builder().seed(gadget("new", 1)).seed(&restored).crd(Gadget::crd());
    let gadgets = Api::<Gadget>::default_namespaced(builder.start().await.unwrap().client());
    assert_eq!(gadgets.get("new").await.unwrap().spec.size, 1);
    assert_eq!(gadgets.get("restored").await.unwrap().status.unwrap().size, 2);
}

#[tokio::test]
async fn a_folder_gives_documents_and_lists_however_they_were_saved() {
    let several =
        format!("\u{feff}---\n{}---\n# nothing\n---\n{}", yaml("a"), yaml("b")).replace('\n', "\r\n");
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [config_map("c"), config_map("a")]});
    let typed = json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "d"}}]});
    let utf16 = Vec::from_iter(format!("\u{feff}{}", yaml("e")).encode_utf16().flat_map(u16::to_le_bytes));
    let files = folder(&[
        ("several.yaml", several.as_bytes()),
        ("list.json", list.to_string().as_bytes()),
        ("deep/er/typed.JSON", typed.to_string().as_bytes()),
        ("powershell.yml", &utf16),
        ("empty.yaml", b""),
        ("README.md", b"# Samples: {"),
        ("._several.yaml", b"\0\x05\x16\x07"),
        (".git/other.yaml", yaml("hidden").as_bytes()),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", files.path().join(".#several.yaml")).unwrap();
    let cluster = Cluster::builder().seed_files(files.path()).start().await.unwrap();
    assert_eq!(map_names(&cluster).await, ["a", "b", "c", "d", "e"]);
}

#[tokio::test]
async fn only_the_crds_of_a_bundle_are_installed() {
    let bundle = format!("{}---\n{}\n", yaml("other"), json!(Gadget::crd()));
    let files =
        folder(&[("install.yaml", bundle.as_bytes()), ("kustomization.yaml", b"resources: [install.yaml]")]);
    for path in [files.path().to_owned(), files.path().join("install.yaml")] {
        let cluster = Cluster::builder().crd_files(path).start().await.unwrap();
        create(&Api::default_namespaced(cluster.client()), "lamp", 1).await.unwrap();
        assert!(map_names(&cluster).await.is_empty());
    }
}

#[tokio::test]
async fn an_error_names_the_file_and_the_place() {
    let good = yaml("good");
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [config_map("a"), config_map("B")]});
    for (content, expected) in [
        (format!("{good}---\na: b\nc: d: e\n"), "line 7"),
        ("{\n\"kind\": \"ConfigMap\",\n\"data\": {]\n}".into(), "(line 3)"),
        (format!("{good}---\n{}", yaml("Bad")), "document 2: ConfigMap \"Bad\" is invalid"),
        (list.to_string(), "item 2: ConfigMap \"B\" is invalid"),
        (format!("{good}---\nreplicas: 1\n"), "document 2: it has no kind"),
        (
            format!("{good}---\n{good}data: {{a: b}}\n"),
            "document 2: another ConfigMap \"good\" was given before",
        ),
        ("# nothing\n".into(), "it holds no object"),
    ] {
        let files = folder(&[("seeds.yaml", content.as_bytes())]);
        let path = files.path().join("seeds.yaml");
        let error = failure(Cluster::builder().seed_files(&path)).await;
        assert!(error.starts_with(&format!("{}: ", path.display())) && error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn what_gives_no_kind_to_serve_is_an_error() {
    let old =
        "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}";
    let files = folder(&[("maps/a.yaml", yaml("a").as_bytes()), ("old.yaml", old.as_bytes())]);
    for (name, expected) in
        [("maps", "it holds no CustomResourceDefinition"), ("old.yaml", "v1beta1"), ("missing", "os error")]
    {
        let error = failure(Cluster::builder().crd_files(files.path().join(name))).await;
        assert!(error.contains(&format!("{name}: ")) && error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn an_error_names_the_typed_value() {
    let error = failure(Cluster::builder().crd(gadget("lamp", 1))).await;
    assert_eq!(error, r#"the Gadget "lamp": it is no CustomResourceDefinition"#);
    let error = failure(with_gadgets().seed(gadget("lamp", 13))).await;
    assert!(error.starts_with(r#"the Gadget "lamp": "#) && error.ends_with("unlucky"), "{error}");
    let error = failure(Cluster::builder().seed(7_u8)).await;
    assert!(error.starts_with("the value of type u8: "), "{error}");
}

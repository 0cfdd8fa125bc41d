//! From Go import paths to API groups and message names.

/// Import paths under which each `GROUP/VERSION` folder holds API types.
const API_ROOTS: [&str; 6] = [
    "k8s.io/api/",
    "k8s.io/apimachinery/pkg/apis/",
    "k8s.io/apiextensions-apiserver/pkg/apis/",
    "k8s.io/kube-aggregator/pkg/apis/",
    "k8s.io/metrics/pkg/apis/",
    "k8s.io/apiserver/pkg/apis/",
];

pub struct ApiPackage<'a> {
    folder: &'a str,
    version: &'a str,
}

impl<'a> ApiPackage<'a> {
    pub fn parse(import_path: &'a str) -> Option<Self> {
        let (folder, version) =
            API_ROOTS.iter().find_map(|root| import_path.strip_prefix(root))?.split_once('/')?;
        (version.starts_with('v') && !version.contains('/')).then_some(Self { folder, version })
    }

    pub fn message_name(&self, type_name: &str) -> String {
        format!("{}.{}.{type_name}", self.folder, self.version)
    }

    pub fn api_version(&self) -> String {
        let Self { folder, version } = *self;
        match folder {
            "core" => version.to_owned(),
            "apps" | "autoscaling" | "batch" | "extensions" | "policy" => format!("{folder}/{version}"),
            "rbac" => format!("rbac.authorization.k8s.io/{version}"),
            "flowcontrol" => format!("flowcontrol.apiserver.k8s.io/{version}"),
            "apiserverinternal" => format!("internal.apiserver.k8s.io/{version}"),
            _ => format!("{}.k8s.io/{version}", folder.replace('_', ".")),
        }
    }
}

/// The table's name for a struct that the transcoder treats as one value.
pub fn special_type(import_path: &str, type_name: &str) -> Option<&'static str> {
    Some(match (import_path.strip_prefix("k8s.io/")?, type_name) {
        ("apimachinery/pkg/apis/meta/v1", "Time") => "Time",
        ("apimachinery/pkg/apis/meta/v1", "MicroTime") => "MicroTime",
        ("apimachinery/pkg/apis/meta/v1", "Duration") => "Duration",
        ("apimachinery/pkg/api/resource", "Quantity") => "Quantity",
        ("apimachinery/pkg/util/intstr", "IntOrString") => "IntOrString",
        ("apimachinery/pkg/apis/meta/v1", "FieldsV1") | ("apimachinery/pkg/runtime", "RawExtension") => {
            "Json"
        }
        ("apimachinery/pkg/runtime", "Unknown") => "TypedJson",
        (path, "JSON") if path.starts_with("apiextensions-apiserver/") => "Json",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derives_the_api_version_from_the_import_path() {
        let api_version = |path| ApiPackage::parse(path).map(|package| package.api_version());
        assert_eq!(api_version("k8s.io/api/core/v1").unwrap(), "v1");
        assert_eq!(api_version("k8s.io/api/node/v1beta1").unwrap(), "node.k8s.io/v1beta1");
        assert_eq!(
            api_version("k8s.io/metrics/pkg/apis/custom_metrics/v1beta2").unwrap(),
            "custom.metrics.k8s.io/v1beta2"
        );
        assert_eq!(api_version("k8s.io/apimachinery/pkg/apis/meta/internalversion"), None);
        assert_eq!(api_version("k8s.io/kubernetes/pkg/apis/core/v1"), None);
    }
}

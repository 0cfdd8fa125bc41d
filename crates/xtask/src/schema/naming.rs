//! Which Go packages hold API types, and what the table calls them.

/// The repositories under `k8s.io/`, each with the folder in which every `GROUP/VERSION` holds API types.
pub const REPOSITORIES: [(&str, &str); 6] = [
    ("api", ""),
    ("apimachinery", "pkg/apis/"),
    ("apiextensions-apiserver", "pkg/apis/"),
    ("kube-aggregator", "pkg/apis/"),
    ("metrics", "pkg/apis/"),
    ("apiserver", "pkg/apis/"),
];

/// Groups that exist only for upstream's tests.
const TEST_GROUPS: [&str; 3] = ["example", "example2", "testapigroup"];

/// Has the string types, such as `UID`, that API types use.
pub const HELPER_PACKAGE: &str = "k8s.io/apimachinery/pkg/types";

pub struct ApiPackage<'a> {
    pub folder: &'a str,
    pub version: &'a str,
}

impl<'a> ApiPackage<'a> {
    pub fn parse(import_path: &'a str) -> Option<Self> {
        let (repository, path) = import_path.strip_prefix("k8s.io/")?.split_once('/')?;
        let (_, root) = REPOSITORIES.iter().find(|(name, _)| *name == repository)?;
        let (folder, version) = path.strip_prefix(root)?.split_once('/')?;
        let is_version = version.strip_prefix('v')?.starts_with(|first: char| first.is_ascii_digit());
        (is_version && !version.contains('/') && !TEST_GROUPS.contains(&folder))
            .then_some(Self { folder, version })
    }

    /// What the names of its messages start with.
    pub fn prefix(&self) -> String {
        format!("{}.{}", self.folder, self.version)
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
    fn tells_api_packages_by_their_import_path() {
        let prefix = |path| ApiPackage::parse(path).map(|package| package.prefix());
        assert_eq!(prefix("k8s.io/api/core/v1").unwrap(), "core.v1");
        assert_eq!(
            prefix("k8s.io/metrics/pkg/apis/custom_metrics/v1beta2").unwrap(),
            "custom_metrics.v1beta2"
        );
        assert_eq!(prefix("k8s.io/apimachinery/pkg/apis/meta/internalversion"), None);
        assert_eq!(prefix("k8s.io/apiserver/pkg/apis/audit/validation"), None);
        assert_eq!(prefix("k8s.io/apiserver/pkg/apis/example/v1"), None);
        assert_eq!(prefix("k8s.io/kubernetes/pkg/apis/core/v1"), None);
    }
}

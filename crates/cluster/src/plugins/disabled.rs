//! The plugins that are left out, by kube-apiserver's names.

use kubecodec_apiserver::{AdmissionPlugin, Builder};

use crate::error::Error;

const OF_THE_SERVER: [(&str, AdmissionPlugin); 5] = [
    ("MutatingAdmissionPolicy", AdmissionPlugin::MutatingAdmissionPolicy),
    ("MutatingAdmissionWebhook", AdmissionPlugin::MutatingAdmissionWebhook),
    ("NamespaceLifecycle", AdmissionPlugin::NamespaceLifecycle),
    ("ValidatingAdmissionPolicy", AdmissionPlugin::ValidatingAdmissionPolicy),
    ("ValidatingAdmissionWebhook", AdmissionPlugin::ValidatingAdmissionWebhook),
];

/// The others that run here unless they are left out.
const BY_DEFAULT: &str = "DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds LimitRanger \
    PersistentVolumeClaimResize Priority RuntimeClass StorageObjectInUseProtection TaintNodesByCondition";
/// Those that can be switched on. AlwaysAdmit does nothing.
const OPTIONAL: [&str; 3] = ["AlwaysAdmit", "OwnerReferencesPermissionEnforcement", "ServiceAccount"];
/// All others that kube-apiserver has. They never run here, but scripts that leave them out should work.
const ABSENT: &str = "AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning \
    CertificateSubjectRestriction ClusterTrustBundleAttest DenyServiceExternalIPs EventRateLimit \
    ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology NamespaceAutoProvision \
    NamespaceExists NodeRestriction PodNodeSelector PodSecurity \
    PodTolerationRestriction PodTopologyLabels ResourceQuota";

#[derive(Clone, Debug)]
pub(crate) struct Disabled(Vec<String>);

impl Disabled {
    /// A plugin in both lists is left out.
    pub(crate) fn new(disabled: &[String], enabled: &[String]) -> Result<Self, Error> {
        let of_the_server = OF_THE_SERVER.map(|(name, _)| name);
        let is_present = |name: &str| {
            BY_DEFAULT.split(' ').chain(OPTIONAL).chain(of_the_server).any(|known| known == name)
        };
        let is_known = |name: &str| is_present(name) || ABSENT.split(' ').any(|known| known == name);
        if let Some(unknown) = disabled.iter().find(|name| !is_known(name)) {
            return Err(Error::UnknownPlugin(unknown.clone()));
        }
        if let Some(absent) = enabled.iter().find(|name| !is_present(name)) {
            return Err(Error::UnsupportedPlugin(absent.clone()));
        }
        let left_off = OPTIONAL.map(str::to_owned).into_iter().filter(|name| !enabled.contains(name));
        Ok(Self(left_off.chain(disabled.iter().cloned()).collect()))
    }

    pub(crate) fn runs(&self, plugin: &str) -> bool {
        !self.0.iter().any(|name| name == plugin)
    }

    pub(crate) fn apply<const HAS_ACCESS: bool>(
        &self,
        mut server: Builder<HAS_ACCESS>,
    ) -> Builder<HAS_ACCESS> {
        for (name, plugin) in OF_THE_SERVER {
            if !self.runs(name) {
                server = server.disable_admission_plugin(plugin);
            }
        }
        server
    }
}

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

/// All others that kube-apiserver has. Most never run here, but scripts that leave them out should work.
const OTHERS: &str = "AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning \
    CertificateSubjectRestriction ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass \
    DefaultTolerationSeconds DenyServiceExternalIPs EventRateLimit ExtendedResourceToleration ImagePolicyWebhook \
    LimitPodHardAntiAffinityTopology LimitRanger NamespaceAutoProvision NamespaceExists NodeRestriction \
    OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize PodNodeSelector PodSecurity \
    PodTolerationRestriction PodTopologyLabels Priority ResourceQuota RuntimeClass ServiceAccount \
    StorageObjectInUseProtection TaintNodesByCondition";

#[derive(Clone, Debug)]
pub(crate) struct Disabled(Vec<String>);

impl Disabled {
    pub(crate) fn new(names: &[String]) -> Result<Self, Error> {
        let known = || OF_THE_SERVER.iter().map(|(name, _)| *name).chain(OTHERS.split(' '));
        match names.iter().find(|name| !known().any(|known| known == *name)) {
            Some(unknown) => Err(Error::UnknownPlugin(unknown.clone())),
            None => Ok(Self(names.to_vec())),
        }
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

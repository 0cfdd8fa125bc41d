//! `--feature-gates`. The rules here are those of 1.34 with its default gates.

use anyhow::Result;
use kubecodec::schema::Release;

use crate::BadUsage;
use crate::envtest::go_flags;

const MUTATING_POLICIES: &str = "MutatingAdmissionPolicy";
/// On in 1.34, and here for good.
const ALWAYS_ON: &str = "AggregatedDiscoveryRemoveBetaType AllowParsingUserUIDFromCertAuth
    AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors AuthorizeWithSelectors
    CRDValidationRatcheting CSIMigrationPortworx ComponentSLIs CustomResourceFieldSelectors DRAAdminAccess
    DRAPrioritizedList DRAResourceClaimDeviceStatus DRASchedulerFilterTimeout DisableAllocatorDualWrite
    DynamicResourceAllocation ExternalServiceAccountTokenSigner InPlacePodVerticalScaling JobBackoffLimitPerIndex
    JobManagedBy JobPodReplacementPolicy JobSuccessPolicy LoadBalancerIPMode MatchLabelKeysInPodAffinity
    MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge MultiCIDRServiceAllocator
    NodeInclusionPolicyInPodTopologySpread OpenAPIEnums PodDeletionCost PodLevelResources PodLifecycleSleepAction
    PodLifecycleSleepActionAllowZero PodObservedGenerationTracking PodReadyToStartContainersCondition
    PodSchedulingReadiness PortForwardWebsockets PreferSameTrafficDistribution PreventStaticPodAPIReferences
    ProbeHostPodSecurityStandards ProcMountType RecoverVolumeExpansionFailure RecursiveReadOnlyMounts
    RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation RemoteRequestHeaderUID RetryGenerateName
    SELinuxChangePolicy SELinuxMountReadWriteOncePod ServiceAccountNodeAudienceRestriction ServiceAccountTokenJTI
    ServiceAccountTokenNodeBinding ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo
    ServiceTrafficDistribution SidecarContainers StatefulSetAutoDeletePVC StatefulSetSemanticRevisionComparison
    StorageVersionHash StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks
    StructuredAuthenticationConfiguration StructuredAuthenticationConfigurationEgressSelector
    StructuredAuthorizationConfiguration SupplementalGroupsPolicy TokenRequestServiceAccountUIDValidation
    TopologyAwareHints TranslateStreamCloseWebsocketRequests UserNamespacesSupport VolumeAttributesClass WatchList";
/// Off in 1.34, and here for good.
const ALWAYS_OFF: &str = "AllAlpha AllowDNSOnlyNodeCSR AllowInsecureKubeletCertificateSigningRequests
    AllowOverwriteTerminationGracePeriodSeconds AllowServiceLBStatusOnNonLB AllowUnsafeMalformedObjectDeletion
    ClearingNominatedNodeNameAfterBinding ClusterTrustBundle ClusterTrustBundleProjection ComponentFlagz
    ComponentStatusz ContainerRestartRules ContainerStopSignals CoordinatedLeaderElection
    CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DRAConsumableCapacity DRADeviceBindingConditions
    DRADeviceTaints DRAExtendedResource DRAPartitionableDevices DeploymentReplicaSetTerminatingReplicas EnvFiles
    GitRepoVolumeDriver HPAConfigurableTolerance HPAScaleToZero HostnameOverride ImageVolume
    InPlacePodVerticalScalingAllocatedStatus InTreePluginPortworxUnregister KMSv1 MaxUnavailableStatefulSet
    MutableCSINodeAllocatableCount NominatedNodeNameForExpectation PodCertificateRequest PodLogsQuerySplitStreams
    PodTopologyLabelsAdmission RelaxedServiceNameValidation ResourceHealthStatus SELinuxMount StorageVersionAPI
    StorageVersionMigrator StrictIPCIDRValidation UserNamespacesPodSecurityStandards";
/// Those of other components and of kube-apiserver's insides. CBOR is served in any case.
const WITHOUT_EFFECT: &str = "APIResponseCompression APIServerIdentity APIServerTracing APIServingWithRoutine
    BtreeWatchCache CBORServingAndStorage CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions
    CPUManagerPolicyOptions CSIVolumeHealth ClientsAllowCBOR ClientsPreferCBOR CloudControllerManagerWebhook
    ConcurrentWatchObjectDecode ConsistentListFromCache ContainerCheckpoint ContextualLogging
    CronJobsScheduledAnnotation DeclarativeValidation DeclarativeValidationTakeover DetectCacheInconsistency
    DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion EventedPLEG ExecProbeTimeout GracefulNodeShutdown
    GracefulNodeShutdownBasedOnPodPriority HonorPVReclaimPolicy ImageMaximumGCAge InOrderInformers
    InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory InformerResourceVersion
    KubeletCgroupDriverFromCRI KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletFineGrainedAuthz
    KubeletInUserNamespace KubeletPSI KubeletPodResourcesDynamicResources KubeletPodResourcesGet
    KubeletPodResourcesListUseActivePods KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC
    KubeletServiceAccountTokenForCredentialProviders KubeletTracing ListFromCacheSnapshot
    LocalStorageCapacityIsolationFSQuotaMonitoring LogarithmicScaleDown LoggingAlphaOptions LoggingBetaOptions
    MemoryManager MemoryQoS NFTablesProxyMode NodeLogQuery NodeSwap OrderedNamespaceDeletion
    PodAndContainerStatsFromCRI PodIndexLabel QOSReserved ReduceDefaultCrashLoopBackOffDecay
    ReloadKubeletServerCertificateFile ResilientWatchCacheInitialization RotateKubeletServerCertificate
    RuntimeClassInImageCriApi SchedulerAsyncAPICalls SchedulerAsyncPreemption SchedulerPopFromBackoffQ
    SchedulerQueueingHints SeparateCacheWatchRPC SeparateTaintEvictionController SizeBasedListCostEstimate
    SizeMemoryBackedVolumes StorageCapacityScoring StorageNamespaceIndex StreamingCollectionEncodingToJSON
    StreamingCollectionEncodingToProtobuf SystemdWatchdog TopologyManagerPolicyAlphaOptions
    TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions UnauthenticatedHTTP2DOSMitigation
    UnknownVersionInteroperabilityProxy WatchCacheInitializationPostStartHook WatchFromStorageWithoutResourceVersion
    WatchListClient WinDSR WinOverlay WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork";

/// The gates that can be switched.
pub struct Gates {
    pub has_mutating_policies: bool,
}

impl Gates {
    pub fn parse(list: &[String], release: Release) -> Result<Self> {
        let mut gates = Self { has_mutating_policies: "1.36".parse().is_ok_and(|first| release >= first) };
        for (stated, is_on) in go_flags::settings("feature-gates", list)? {
            let name = stated.strip_prefix("kube:").unwrap_or(stated);
            let is_in = |names: &str| names.split_whitespace().any(|known| known == name);
            let why = if name == MUTATING_POLICIES {
                gates.has_mutating_policies = is_on;
                continue;
            } else if is_in(WITHOUT_EFFECT) || is_in(if is_on { ALWAYS_ON } else { ALWAYS_OFF }) {
                continue;
            } else if is_in(ALWAYS_ON) || is_in(ALWAYS_OFF) || name == "AllBeta" {
                "the stand-in cannot switch this gate from its default in 1.34"
            } else {
                "kube-apiserver 1.34 has no such gate"
            };
            return Err(BadUsage(format!("--feature-gates={stated}={is_on}: {why}")).into());
        }
        Ok(gates)
    }
}

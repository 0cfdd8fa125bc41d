//! The flags of kube-apiserver that the stand-in takes.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;
use kubecodec::schema::Release;

use crate::envtest::go_flags::{Accepted, SWITCH, boolean};
use crate::envtest::{KUBE_APISERVER, socket};

pub const ACCEPTED: Accepted = Accepted {
    values: "audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-max-wait
        audit-log-maxage audit-log-maxbackup audit-log-maxsize audit-log-mode default-watch-cache-size
        delete-collection-workers encryption-provider-config etcd-cafile etcd-certfile
        etcd-compaction-interval etcd-count-metric-poll-period etcd-db-metric-poll-interval
        etcd-healthcheck-timeout etcd-keyfile etcd-prefix etcd-readycheck-timeout etcd-servers
        etcd-servers-overrides external-hostname goaway-chance http2-max-streams-per-connection
        kubelet-certificate-authority kubelet-client-certificate kubelet-client-key kubelet-preferred-address-types
        kubelet-timeout lease-reuse-duration-seconds livez-grace-period log-flush-frequency logging-format
        max-mutating-requests-inflight max-requests-inflight min-request-timeout proxy-client-cert-file
        proxy-client-key-file shutdown-delay-duration shutdown-watch-termination-grace-period storage-backend
        storage-initialization-timeout storage-media-type v vmodule watch-cache-sizes",
    switches: "audit-log-compress contention-profiling enable-aggregator-routing enable-priority-and-fairness
        permit-address-sharing profiling shutdown-send-retry-after watch-cache",
    fixed: &[
        ("allow-privileged", "true"),
        ("audit-log-format", "json"),
        ("audit-log-version", "audit.k8s.io/v1"),
        ("enable-bootstrap-token-auth", "false"),
        ("enable-garbage-collector", "true"),
        ("insecure-port", "0"),
        ("service-account-lookup", "true"),
        ("service-node-port-range", "30000-32767"),
        ("tls-min-version", "VersionTLS12"),
    ],
};

/// kubecodec in the place of kube-apiserver, for envtest. It keeps its data in memory.
#[derive(clap::Parser)]
#[command(name = KUBE_APISERVER)]
pub struct Flags {
    /// The loopback address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", value_parser = socket::loopback_address)]
    pub bind_address: IpAddr,
    /// The port to listen on
    #[arg(long, value_name = "PORT", default_value_t = 6443)]
    pub secure_port: u16,
    /// The address in the endpoints of the Service kubernetes [default: --bind-address]
    #[arg(long, value_name = "IP")]
    pub advertise_address: Option<IpAddr>,
    /// With none, the Service kubernetes has no endpoints
    #[arg(long, value_name = "TYPE", default_value = "lease", value_parser = ["lease", "master-count", "none"])]
    pub endpoint_reconciler_type: String,
    /// Has apiserver.crt and apiserver.key, which are made if they are missing
    #[arg(long, value_name = "DIR", default_value = "/var/run/kubernetes")]
    pub cert_dir: PathBuf,
    /// A PEM certificate chain to serve with, in place of that in --cert-dir
    #[arg(long, value_name = "FILE", requires = "tls_private_key_file")]
    pub tls_cert_file: Option<PathBuf>,
    /// The PEM private key of --tls-cert-file
    #[arg(long, value_name = "FILE", requires = "tls_cert_file")]
    pub tls_private_key_file: Option<PathBuf>,
    /// Answer 504 if a response has not begun after this long
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration)]
    pub request_timeout: Duration,

    #[command(flatten)]
    pub access: super::access::Flags,

    /// Admission plugins to run besides the default ones
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub enable_admission_plugins: Vec<String>,
    /// Admission plugins to leave out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub disable_admission_plugins: Vec<String>,
    /// MutatingAdmissionPolicy can be switched. Other gates that change answers must have their default
    #[arg(long, value_name = "GATE=BOOL", value_delimiter = ',')]
    pub feature_gates: Vec<String>,
    /// The versions of mutating admission policies can be switched on. Others must have their default
    #[arg(long, value_name = "API=BOOL", value_delimiter = ',')]
    pub runtime_config: Vec<String>,
    /// Serve the resources and fields of this release, such as 1.33
    #[arg(long, value_name = "RELEASE", value_parser = release)]
    pub emulated_version: Option<Release>,
    /// The IPv4 range of cluster IPs
    #[arg(long, value_name = "CIDR", default_value = "10.0.0.0/24", value_parser = ipv4_range)]
    pub service_cluster_ip_range: String,

    /// Append audit events to this file. - is standard output
    #[arg(long, value_name = "FILE")]
    pub audit_log_path: Option<PathBuf>,
    /// Chooses the audit events. Without it there are none
    #[arg(long, value_name = "FILE")]
    pub audit_policy_file: Option<PathBuf>,
    /// Print the version
    #[arg(long, value_name = SWITCH, value_parser = boolean, default_value = "false")]
    pub version: bool,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<SignedDuration>().ok().filter(SignedDuration::is_positive);
    duration.map(SignedDuration::unsigned_abs).ok_or("expected a duration such as 1m30s")
}

fn release(text: &str) -> Result<Release, String> {
    text.strip_prefix("kube=").unwrap_or(text).parse::<Release>().map_err(|error| error.to_string())
}

fn ipv4_range(text: &str) -> Result<String, &'static str> {
    let wrong = "expected one IPv4 range such as 10.0.0.0/24, since the stand-in gives no IPv6 addresses";
    let (address, length) = text.split_once('/').ok_or(wrong)?;
    let address: Ipv4Addr = address.parse().map_err(|_| wrong)?;
    let length: u32 = length.parse().map_err(|_| wrong)?;
    if !(1..=29).contains(&length) {
        return Err("expected a prefix length from 1 to 29");
    }
    // A ServiceCIDR must name the network, where the flag may name any of its addresses.
    let network = Ipv4Addr::from_bits(address.to_bits() & !(u32::MAX >> length));
    Ok(format!("{network}/{length}"))
}

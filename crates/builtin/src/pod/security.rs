//! Security contexts, host namespaces, and what each operating system lacks.

use super::container::TRIMMED;
use super::parts::all_containers;
use crate::form::*;
use crate::shared::*;

const MAX_ID: i64 = i32::MAX as i64;

/// For a pod's spec.
pub(super) const POD_SECURITY: &[Rule] = &[
    pointer("securityContext").fields(POD_CONTEXT),
    pointer("os").fields(&[field("name").required(), field("name").at("").one_of(&["linux", "windows"])]),
    include(ON_LINUX).when("os.name", &["linux"]),
    include(ON_WINDOWS).when("os.name", &["windows"]),
    include(IN_USER_NAMESPACE).when("hostUsers", &["false"]),
    check(proc_is_masked).unless("hostUsers", &["false"]),
    check(process_namespace_is_one),
    check(sysctls_spare_the_host),
    check(host_processes_are_all_or_none),
];

const POD_CONTEXT: &[Rule] = &[
    include(CONTEXT),
    pointer("fsGroup").range(0, MAX_ID),
    pointer("fsGroupChangePolicy").one_of(&["Always", "OnRootMismatch"]),
    field("supplementalGroups").each(&[this().range(0, MAX_ID)]),
    pointer("supplementalGroupsPolicy").one_of(&["Merge", "Strict"]),
    pointer("seLinuxChangePolicy").one_of(&["Recursive"]),
    field("sysctls").unique_by(&["name"]).each(&[field("name").required().is(SYSCTL)]),
];

const CONTEXT: &[Rule] = &[
    pointer("runAsUser").range(0, MAX_ID),
    pointer("runAsGroup").range(0, MAX_ID),
    pointer("seccompProfile").fields(SECCOMP_PROFILE),
    pointer("appArmorProfile").fields(APP_ARMOR_PROFILE),
    pointer("windowsOptions").fields(WINDOWS_OPTIONS),
];

pub(super) const CONTAINER_SECURITY: &[Rule] = &[
    include(CONTEXT),
    pointer("procMount").one_of(&["Default", "Unmasked"]),
    check(has_no_privileges).when("allowPrivilegeEscalation", &["false"]),
];

const PROFILE: &[Rule] = &[
    field("type").required().one_of(&["Localhost", "RuntimeDefault", "Unconfined"]),
    pointer("localhostProfile").unless("type", &["Localhost"]).forbidden(NOT_LOCAL).reason(Reason::Invalid),
];

const SECCOMP_PROFILE: &[Rule] = &[
    include(PROFILE),
    pointer("localhostProfile").when("type", &["Localhost"]).required().is(DESCENDING_PATH),
];

const APP_ARMOR_PROFILE: &[Rule] = &[
    include(PROFILE),
    pointer("localhostProfile").is(TRIMMED).max_length(4095),
    check(names_a_local_profile).when("type", &["Localhost"]),
];

const WINDOWS_OPTIONS: &[Rule] = &[
    pointer("gmsaCredentialSpecName").is(DNS_SUBDOMAIN),
    pointer("gmsaCredentialSpec").is(CREDENTIAL_SPEC),
    pointer("runAsUserName").is(WINDOWS_USER),
];

const ON_LINUX: &[Rule] = &[
    include(WITHOUT_WINDOWS_OPTIONS),
    check(|spec| all_containers(spec).for_each(|container| container.apply(WITHOUT_WINDOWS_OPTIONS))),
];

const WITHOUT_WINDOWS_OPTIONS: &[Rule] =
    &[pointer("securityContext").fields(&[pointer("windowsOptions").forbidden(NOT_ON_LINUX)])];

const ON_WINDOWS: &[Rule] = &[
    pointer("hostUsers").forbidden(NOT_ON_WINDOWS),
    field("hostPID").forbidden(NOT_ON_WINDOWS),
    field("hostIPC").forbidden(NOT_ON_WINDOWS),
    pointer("shareProcessNamespace").forbidden(NOT_ON_WINDOWS),
    pointer("resources").forbidden(NOT_ON_WINDOWS),
    check(has_no_linux_options),
];

/// The fields of both kinds of security context.
const LINUX_OPTIONS: [&str; 16] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
];

const IN_USER_NAMESPACE: &[Rule] = &[
    field("hostNetwork").forbidden(NO_HOST_USERS),
    field("hostPID").at("HostPID").forbidden(NO_HOST_USERS),
    field("hostIPC").at("HostIPC").forbidden(NO_HOST_USERS),
    check(|spec| all_containers(spec).for_each(|container| container.apply(WITHOUT_DEVICES))),
];

const WITHOUT_DEVICES: &[Rule] = &[field("volumeDevices").forbidden(NO_HOST_USERS)];

const NOT_LOCAL: &str = "the type is not Localhost";
const NOT_ON_LINUX: &str = "a Linux pod cannot have it";
const NOT_ON_WINDOWS: &str = "a Windows pod cannot have it";
const NO_HOST_USERS: &str = "hostUsers is false";

const SYSCTL: Format =
    Format::new("up to 253 lower-case letters, digits, '-' and '_', in parts between '.' or '/'", |name| {
        (DNS_SUBDOMAIN.test)(&name.replace('/', ".").replace('_', "-"))
    });

const CREDENTIAL_SPEC: Format =
    Format::new("from 1 byte to 64 KiB", |spec| (1..=64 << 10).contains(&spec.len()));

const WINDOWS_USER: Format =
    Format::new("a Windows user name, with an optional domain and '\\' before it", |name| {
        let (domain, user) =
            name.split_once('\\').map_or((None, name), |(domain, user)| (Some(domain), user));
        !name.contains(|c: char| c.is_ascii_control())
            && domain.is_none_or(is_windows_domain)
            && user.len() <= 104
            && !user.trim_matches(['.', ' ']).is_empty()
            && !user.contains(|c| "\"/\\:;|=,+*?<>@[]".contains(c))
    });

fn is_windows_domain(domain: &str) -> bool {
    let is_net_bios = (1..=15).contains(&domain.chars().count())
        && !domain.starts_with('.')
        && !domain.contains(|c| "\\/:*?\"<>|".contains(c));
    let is_dns = domain.split('.').all(|label| (DNS_LABEL.test)(&label.to_ascii_lowercase()));
    domain.len() < 256 && (is_net_bios || is_dns)
}

fn names_a_local_profile(profile: At<'_>) {
    if profile.get("localhostProfile").is_zero() {
        profile.get("localhostProfile").required("the type is Localhost");
    }
}

fn has_no_privileges(context: At<'_>) {
    if context.get("privileged").is_true() {
        context.invalid("allowPrivilegeEscalation must not be false if privileged is true");
    }
    if context.get("capabilities.add").items().any(|added| added.text() == "CAP_SYS_ADMIN") {
        context.invalid("allowPrivilegeEscalation must not be false if CAP_SYS_ADMIN is added");
    }
}

fn has_no_linux_options(spec: At<'_>) {
    for owner in all_containers(spec).chain([spec]) {
        let options = LINUX_OPTIONS.into_iter().map(|name| owner.get("securityContext").get(name));
        options.filter(|option| option.exists()).for_each(|option| option.forbidden(NOT_ON_WINDOWS));
    }
}

fn proc_is_masked(spec: At<'_>) {
    for mount in all_containers(spec).map(|container| container.get("securityContext.procMount")) {
        if mount.text() == "Unmasked" {
            mount.invalid("hostUsers must be false for it");
        }
    }
}

fn process_namespace_is_one(spec: At<'_>) {
    let shares = spec.get("shareProcessNamespace");
    if shares.is_true() && spec.get("hostPID").is_true() {
        spec.get("securityContext.shareProcessNamespace")
            .with(shares.value)
            .invalid("hostPID is true already");
    }
}

fn sysctls_spare_the_host(spec: At<'_>) {
    const OF_IPC: [&str; 10] =
        ["sem", "shm", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msg", "msgmax", "msgmnb", "msgmni"];
    for name in spec.get("securityContext.sysctls").items().map(|sysctl| sysctl.get("name")) {
        let dotted = name.text().replace('/', ".");
        let is_of_ipc = dotted.starts_with("fs.mqueue.")
            || dotted.strip_prefix("kernel.").is_some_and(|rest| OF_IPC.contains(&rest));
        if dotted.starts_with("net.") && spec.get("hostNetwork").is_true() {
            name.invalid("must not be set if hostNetwork is true");
        } else if is_of_ipc && spec.get("hostIPC").is_true() {
            name.invalid("must not be set if hostIPC is true");
        }
    }
}

fn host_processes_are_all_or_none(spec: At<'_>) {
    const FLAG: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = spec.get(FLAG);
    let (mut has_host_process, mut has_other) = (false, false);
    for own in all_containers(spec).map(|container| container.get(FLAG)) {
        if own.exists() && of_pod.exists() && own.value != of_pod.value {
            own.invalid("must be the same as the pod's");
        }
        let is_host_process = if own.exists() { own.is_true() } else { of_pod.is_true() };
        has_host_process |= is_host_process;
        has_other |= !is_host_process;
    }
    if has_host_process && has_other {
        spec.with(&"".into()).invalid("if one container is a host process, all must be");
    }
    if has_host_process && !spec.get("hostNetwork").is_true() {
        spec.get("hostNetwork").with(&false.into()).invalid("must be true for host processes");
    }
}

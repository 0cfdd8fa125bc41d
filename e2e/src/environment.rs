//! What `scripts/e2e` hands to the tests.

use tokio::process::Command;

pub(crate) fn variable(name: &str) -> String {
    let get = |name| {
        std::env::var(name).unwrap_or_else(|_| {
            panic!("{name} is not set: these tests need a control plane, so run them with `make e2e` or `scripts/e2e [FILTER]`")
        })
    };
    // Without the script, KUBECONFIG and its like could name somebody's real cluster.
    get("E2E_KUBECODEC");
    get(name)
}

/// A command for the `kubecodec` binary.
pub fn kubecodec() -> Command {
    Command::new(variable("E2E_KUBECODEC"))
}

/// A command for the `aggregated-example` binary.
pub fn aggregated_example() -> Command {
    Command::new(variable("E2E_AGGREGATED_EXAMPLE"))
}

/// A command for `kube-scheduler` or `kube-controller-manager` as a client of `url`, with no port and no election.
pub fn component(program: &str, url: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["--master", url, "--secure-port=0", "--leader-elect=false"]).env_remove("KUBECONFIG");
    command
}

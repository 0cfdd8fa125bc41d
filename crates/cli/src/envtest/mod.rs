//! The command in the place of the two programs that controller-runtime's envtest starts.

mod apiserver;
pub mod assets;
mod etcd;
mod go_flags;
mod socket;

use std::ffi::OsString;
use std::path::Path;

const KUBE_APISERVER: &str = "kube-apiserver";
const ETCD: &str = "etcd";

/// Runs as the program whose name the command was started under. `None` if that is neither of the two.
pub fn stand_in(mut command_line: impl Iterator<Item = OsString>) -> Option<anyhow::Result<()>> {
    let program = command_line.next()?;
    match Path::new(&program).file_stem()?.to_str()? {
        KUBE_APISERVER => Some(apiserver::run(command_line)),
        ETCD => Some(etcd::run(command_line)),
        _ => None,
    }
}

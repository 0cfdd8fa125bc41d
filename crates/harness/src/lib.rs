//! Programs on loopback that stop when they are dropped, for the tests, the benchmarks and the recorder.
//!
//! A wait that fails panics with a clear message, and none lasts longer than [`TIMEOUT`].

mod control_plane;
mod etcd;
mod process;
mod wait;

pub use control_plane::{ControlPlane, project_path};
pub use etcd::{EtcdServer, free_ports};
pub use process::{Process, Server, command_line};
pub use wait::{TIMEOUT, eventually, within_timeout};

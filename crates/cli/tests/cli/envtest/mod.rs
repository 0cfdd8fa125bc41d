//! The command in the place of kube-apiserver and etcd.

mod assets;
mod flags;
mod plane;
mod suite;

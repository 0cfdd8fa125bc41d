//! `kubecodec envtest`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use crate::support::assert_fails;

const PROGRAM: &str = env!("CARGO_BIN_EXE_kubecodec");

#[test]
fn the_folder_gets_its_links_and_its_absolute_path_is_printed() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path().canonicalize().unwrap();
    let (assets, kubectl) = (root.join("bin/env test"), root.join("kubectl"));
    let make = || {
        let mut command = Command::new(PROGRAM);
        let output = command.args(["envtest", "bin/env test"]).current_dir(&root).env("PATH", &root).output();
        assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), format!("{}\n", assets.display()));
        for name in ["kube-apiserver", "etcd"] {
            assert_eq!(fs::read_link(assets.join(name)).unwrap(), Path::new(PROGRAM).canonicalize().unwrap());
        }
    };
    make();
    assert_eq!(fs::read_dir(&assets).unwrap().count(), 2);

    // Since then kubecodec has moved, and kubectl has been installed.
    fs::remove_file(assets.join("etcd")).unwrap();
    symlink(root.join("earlier/kubecodec"), assets.join("etcd")).unwrap();
    fs::write(&kubectl, "").unwrap();
    fs::set_permissions(&kubectl, fs::Permissions::from_mode(0o755)).unwrap();
    make();
    assert_eq!(fs::read_link(assets.join("kubectl")).unwrap(), kubectl);
    assert_eq!(fs::read_dir(&assets).unwrap().count(), 3);
}

#[test]
fn a_real_program_or_a_link_to_one_is_never_replaced() {
    let (real, linked) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(real.path().join("etcd"), "real").unwrap();
    symlink(real.path().join("etcd"), linked.path().join("etcd")).unwrap();
    for folder in [real.path(), linked.path()] {
        assert_fails(&["envtest", folder.to_str().unwrap()], "", 1, "etcd is not a link to kubecodec");
        assert_eq!(fs::read_to_string(folder.join("etcd")).unwrap(), "real");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    }
}

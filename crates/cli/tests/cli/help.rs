use std::{env, fs};

use crate::support::*;

#[test]
fn help_matches_the_snapshot() {
    let top = text(&["--help"], "");
    let listed =
        top.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let mut all = format!("$ kubecodec --help\n{top}");
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help") {
        all += &format!("\n$ kubecodec {command} --help\n{}", text(&[command, "--help"], ""));
    }
    let snapshot = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/help.txt");
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(snapshot, &all).unwrap();
    }
    let advice = "if the change is meant, run this test with UPDATE_SNAPSHOTS=1";
    assert!(fs::read_to_string(snapshot).unwrap() == all, "--help has changed; {advice}:\n{all}");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(text(&["completions", shell], "").contains("allow-filters"), "{shell}");
    }
    assert_fails(&["completions", "csh"], "", 2, "possible values");
}

#[cfg(unix)]
#[test]
fn works_under_the_name_of_a_kubectl_plugin() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = folder.path().join("kubectl-codec");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_kubecodec"), &plugin).unwrap();
    let stdout = |arguments: &[&str]| {
        String::from_utf8(std::process::Command::new(&plugin).args(arguments).output().unwrap().stdout)
            .unwrap()
    };
    assert_eq!(stdout(&["convert", path(&file(SECRET))]), TRIMMED_SECRET);
    assert!(stdout(&["convert", "--help"]).contains("Usage: kubectl codec convert"));
}

//! Holds the source to the layout in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may use only those before it. Of `endpoint`'s modules, the same holds among themselves.
const ORDER: [&str; 24] = [
    "format",
    "object",
    "fieldset",
    "encode",
    "pattern",
    "cel",
    "structural",
    "decode",
    "patch",
    "endpoint::url",
    "endpoint::fallback",
    "endpoint::resource",
    "endpoint::request",
    "endpoint::reply",
    "endpoint::etag",
    "endpoint::registry",
    "endpoint::discovery",
    "endpoint::openapi",
    "endpoint::broadcast",
    "endpoint::negotiated",
    "endpoint",
    "stream",
    "client",
    "server",
];

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn rank(path: &str) -> Option<usize> {
    ORDER.iter().position(|layer| path.starts_with(layer))
}

#[test]
fn a_folder_uses_only_those_before_it_and_no_root_re_export() {
    let (source, mut uses) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), 0);
    for file in files(&source) {
        let parts = file.strip_prefix(&source).unwrap().iter().map(|part| part.to_str().unwrap());
        let module = Vec::from_iter(parts).join("::");
        let Some(own) = rank(&module).filter(|_| !module.contains("test")) else { continue };
        let text = fs::read_to_string(&file).unwrap();
        let code =
            text.lines().take_while(|line| *line != "mod tests {").filter(|line| !line.contains("///"));
        for used in
            code.filter(|line| !line.starts_with("//!")).flat_map(|line| line.split("crate::").skip(1))
        {
            let is_below =
                ["error::", "limits::", "steps::", "budget"].iter().any(|file| used.starts_with(file))
                    || (used.starts_with("codec::") && own > 0)
                    || rank(used).is_some_and(|used| used <= own);
            assert!(is_below, "{module} uses crate::{used}");
            uses += 1;
        }
    }
    assert!(uses > 0);
}

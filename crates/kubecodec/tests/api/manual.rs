//! No Rust example of the manual escapes the compiler.

use std::fs;
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_page_with_rust_in_it_is_a_doctest() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let crates = entries(&root.join("crates")).chain([root.join("e2e")]);
    let sources: String =
        crates.filter_map(|path| fs::read_to_string(path.join("src/lib.rs")).ok()).collect();
    let included: Vec<_> = sources.lines().filter(|line| line.starts_with("#[doc = include_str!(")).collect();

    let mut examples = 0;
    for page in entries(&root.join("docs")).chain([root.join("README.md")]) {
        let name = page.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let text = if name.ends_with(".md") { fs::read_to_string(&page).unwrap() } else { continue };
        let fences = text.lines().filter_map(|line| line.trim().strip_prefix("```"));
        for language in fences.filter(|language| language.starts_with("rust") || *language == "rs") {
            assert!(matches!(language, "rust" | "rust,no_run"), "{name}: `{language}` is not compiled");
            let is_included = included.iter().any(|line| line.contains(&format!("../{name}\"")));
            assert!(is_included, "{name} has Rust in it: include it in the `Manual` of a lib.rs");
            examples += 1;
        }
    }
    assert!(examples > 0);
}

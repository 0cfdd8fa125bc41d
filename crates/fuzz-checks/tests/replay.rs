//! Replays the checked-in corpus and the recorded responses through each target.

use std::fs;
use std::path::Path;

fn replay(target: &str, check: fn(&[u8])) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for directory in [root.join("fuzz/corpus").join(target), root.join("conformance/recorded")] {
        let files: Vec<_> = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(!files.is_empty(), "{} is empty", directory.display());
        for file in files {
            let input = fs::read(&file).unwrap();
            assert!(std::panic::catch_unwind(|| check(&input)).is_ok(), "{}", file.display());
        }
    }
}

macro_rules! targets {
    ($($target:ident),*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), kubecodec_fuzz_checks::$target::check);
        }
    )*};
}

targets!(
    accept,
    apply,
    cbor,
    field_set,
    fields_v1,
    filter,
    json,
    json_patch,
    jsonpath,
    merge_patch,
    protobuf,
    request_body,
    resource_path,
    rules,
    strategic_patch,
    transformer,
    watch,
    yaml
);

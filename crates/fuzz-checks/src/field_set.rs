//! Field sets: two lines of FieldsV1 read back as they are written, and obey the laws of sets.

use kubecodec::fieldset::FieldSet;

pub fn check(input: &[u8]) {
    let mut sets = input.split(|&byte| byte == b'\n').filter_map(|line| FieldSet::from_json(line).ok());
    let Some(left) = sets.next() else { return };
    let right = sets.next().unwrap_or_default();
    assert_eq!(FieldSet::from_json(left.to_json()).unwrap(), left);
    assert_eq!(left.paths().collect::<FieldSet>(), left);

    let (both, only_left) = (left.intersection(&right), left.difference(&right));
    assert_eq!(both, right.intersection(&left));
    assert_eq!(only_left.union(&both), left);
    assert_eq!(left.union(&right).len(), only_left.len() + right.len());
    assert!(only_left.paths().all(|path| !right.contains(&path)));
}

//! The functions that Kubernetes 1.34 declares in `k8s.io/apiserver/pkg/cel/environment`.

mod authorizer;
mod conversions;
mod formats;
mod lists;
mod network;
mod operators;
mod optionals;
mod printf;
mod quantity;
mod regex;
mod semver;
mod strings;
mod time;
mod url;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use authorizer::{REQUEST_RESOURCE, authorizer, request_resource};
pub(super) use conversions::to_text;
pub(super) use lists::sorted_by;

use super::call::Overload;

static FUNCTIONS: LazyLock<HashMap<&str, Vec<Overload>>> = LazyLock::new(|| {
    let libraries = [
        operators::FUNCTIONS,
        operators::COMPARISONS.as_flattened(),
        authorizer::FUNCTIONS,
        conversions::FUNCTIONS,
        formats::FUNCTIONS,
        lists::FUNCTIONS,
        network::FUNCTIONS,
        optionals::FUNCTIONS,
        printf::FUNCTIONS,
        quantity::FUNCTIONS,
        regex::FUNCTIONS,
        semver::FUNCTIONS,
        strings::FUNCTIONS,
        time::FUNCTIONS,
        time::PARTS,
        url::FUNCTIONS,
    ];
    let mut functions: HashMap<_, Vec<_>> = HashMap::new();
    for (name, overload) in libraries.concat().into_iter().map(Overload::declared) {
        functions.entry(name).or_default().push(overload);
    }
    functions
});

/// The name of a method starts with a dot, and that of an operator is its symbol.
pub(super) fn overloads(name: &str) -> Option<&'static [Overload]> {
    FUNCTIONS.get(name).map(Vec::as_slice)
}

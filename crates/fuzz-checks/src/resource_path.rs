//! Request paths. The input is a path, and perhaps a query.

use http::Method;
use kubecodec::{ResourcePath, Shape, Verb};

pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let (text, query) = text.split_once('?').map_or((text, None), |(text, query)| (text, Some(query)));
    let parsed = ResourcePath::parse(text);
    if !text.contains('%') {
        let escaped: String = text.bytes().map(|byte| format!("%{byte:02x}")).collect();
        assert_eq!(ResourcePath::parse(&escaped), parsed);
    }
    assert_eq!(ResourcePath::parse(&format!("/{text}/")), parsed);
    let Some(path) = parsed else { return };
    assert!(parts(&path).iter().all(|part| !part.contains('/')), "{path:?}");

    for method in [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
        let (verb, shape) = (path.verb(&method, query).unwrap(), path.shape(&method, query));
        assert_eq!(shape == Shape::Watch, verb == Verb::Watch);
        assert!(shape != Shape::List || path.name().is_none());
    }

    // Under `watch`, no name can be mistaken for a verb.
    let [group, version, namespace, resource, name, subresource] =
        parts(&path).map(|part| part.replace('%', "%25"));
    let root = if group.is_empty() { "api".to_owned() } else { format!("apis/{group}") };
    if !resource.is_empty() && !matches!(&*resource, "namespaces" | "status" | "finalize") {
        let written =
            format!("/{root}/{version}/watch/namespaces/{namespace}/{resource}/{name}/{subresource}");
        assert_eq!(parts(&ResourcePath::parse(&written).unwrap()), parts(&path), "{written}");
    }
}

fn parts(path: &ResourcePath) -> [&str; 6] {
    let [namespace, name, subresource] =
        [path.namespace(), path.name(), path.subresource()].map(Option::unwrap_or_default);
    [path.group(), path.version(), namespace, path.resource(), name, subresource]
}

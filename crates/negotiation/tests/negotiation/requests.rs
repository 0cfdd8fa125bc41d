//! What the rest of a request adds to Accept, and the other headers.

use http::{HeaderValue, Request};
use kubecodec_negotiation::{
    Format, IncludeObject, MetaVersion, Offer, PatchType, Representation, Shape, View, accepts_gzip,
    negotiate_error,
};

use crate::{METADATA, METADATA_LIST, PROTOBUF, TABLE};

fn get(query: &str, headers: &[(&str, &str)]) -> Request<()> {
    let request = Request::get(format!("/?{query}"));
    headers.iter().fold(request, |request, &(name, value)| request.header(name, value)).body(()).unwrap()
}

fn best(request: &Request<()>, shape: Shape) -> Representation {
    Offer::new().negotiate(request, shape).unwrap().best().clone()
}

#[test]
fn all_accept_lines_count_and_share_the_limits() {
    let request = get("", &[("accept", ""), ("accept", "text/html"), ("accept", "application/yaml")]);
    assert_eq!(best(&request, Shape::List).format(), Format::Yaml);
    assert!(Offer::new().with_max_accept_clauses(1).negotiate(&request, Shape::List).is_err());
    assert!(Offer::new().with_max_accept_bytes(24).negotiate(&request, Shape::List).is_err());
}

#[test]
fn pretty_comes_from_the_clause_then_the_query_then_the_user_agent() {
    let cases = [
        ("application/json;pretty=1", "pretty=false", "", true),
        ("", "pretty=T", "", true),
        ("*/*", "pretty=true&pretty=false", "", true),
        ("", "pretty=yes", "curl/8", false),
        ("", "pretty=", "Wget/1", true),
        ("", "", "Mozilla/5.0 (X11)", true),
        ("", "", "Curl/8", false),
        ("application/yaml;pretty=1", "pretty=1", "curl/8", false),
    ];
    for (accept, query, user_agent, expected) in cases {
        let request = get(query, &[("accept", accept), ("user-agent", user_agent)]);
        assert_eq!(best(&request, Shape::Object).is_pretty(), expected, "{accept} {query} {user_agent}");
        assert_eq!(negotiate_error(&request).unwrap().is_pretty(), expected);
        assert!(
            !Offer::new().negotiate(&request, Shape::Watch).is_ok_and(|choices| choices.best().is_pretty())
        );
    }
}

#[test]
fn include_object_is_read_only_for_a_table() {
    let table = format!("application/json;{TABLE}");
    let included = |query, accept| best(&get(query, &[("accept", accept)]), Shape::List).include_object();
    assert_eq!(included("includeObject=Object", &table), IncludeObject::Object);
    assert_eq!(included("includeObject=", &table), IncludeObject::Metadata);
    assert_eq!(included("includeObject=None", "application/json"), IncludeObject::Metadata);

    let negotiate =
        |accept| Offer::new().negotiate(&get("includeObject=none", &[("accept", accept)]), Shape::List);
    assert_eq!(negotiate(&table).unwrap_err().code(), 400);
    let table_as_fallback = format!("{PROTOBUF},{table}");
    assert_eq!(negotiate(&table_as_fallback).unwrap().iter().count(), 1);
}

#[test]
fn a_delete_gets_the_metadata_view_that_fits() {
    for view in [METADATA, METADATA_LIST] {
        let request = Request::delete("/").header("accept", format!("{PROTOBUF};{view}")).body(()).unwrap();
        assert_eq!(best(&request, Shape::Object).view(), View::Metadata(MetaVersion::V1));
        assert_eq!(best(&request, Shape::List).view(), View::MetadataList(MetaVersion::V1));
    }
}

#[test]
fn errors_skip_views_and_ignore_filters() {
    let error = |accept: &str| negotiate_error(&get("", &[("accept", accept)]));
    assert_eq!(
        error(&format!("application/json;{TABLE},{PROTOBUF}")),
        Some(Representation::new(Format::Protobuf))
    );
    assert_eq!(error("application/yaml;omit=kind"), Some(Representation::new(Format::Yaml)));
    for nothing in ["text/html", "*/*;v=v1", "*/*;sv=v1", "application/yaml;stream=watch", &"*/*,".repeat(65)]
    {
        assert_eq!(error(nothing), None, "{nothing}");
    }
}

#[test]
fn gzip_needs_to_be_named_with_some_weight() {
    let gzip =
        |value| accepts_gzip(get("", &[("accept-encoding", "br"), ("accept-encoding", value)]).headers());
    for yes in ["gzip", "GZIP", "deflate, gzip ; q=0.5 ", "gzip;q=1"] {
        assert!(gzip(yes), "{yes}");
    }
    for no in ["", "*", "gzipped", "gzip;q=0", "gzip;Q=0.000", "gzip;q=x", "gzip,gzip;q=0"] {
        assert!(!gzip(no), "{no}");
    }
}

#[test]
fn a_body_type_is_a_mime_type() {
    let format = |value| Format::from_content_type(Some(&HeaderValue::from_static(value)));
    assert_eq!((Format::from_content_type(None), format("")), (Ok(Format::Json), Ok(Format::Json)));
    for yaml in ["Application/YAML", "application/yaml ; a = b;", r#"application/yaml;a="b";A=b;c=";""#] {
        assert_eq!(format(yaml), Ok(Format::Yaml), "{yaml}");
    }
    let bad = "*/* text/yaml application/cbor-seq application/json,application/yaml application/json;a \
        application/json;a= application/json;a=b;A=c application/json;a=b,application/yaml";
    for value in bad.split(' ') {
        assert_eq!(format(value).unwrap_err().code(), 415, "{value}");
    }
}

#[test]
fn a_patch_type_is_matched_exactly() {
    let patch = |value| PatchType::from_content_type(Some(&HeaderValue::from_static(value)));
    assert_eq!(patch("application/apply-patch+cbor;junk"), Ok(PatchType::ApplyCbor));
    for bad in ["", "application/json", "application/Merge-patch+json", "application/merge-patch+json ;a=b"] {
        assert_eq!(patch(bad).unwrap_err().code(), 415, "{bad}");
    }
}

#[test]
fn response_types_are_read_back() {
    for format in Format::all() {
        assert_eq!(Format::from_media_type(format.media_type()), Some(format));
        assert_eq!(Format::from_media_type(&format.watch_media_type().to_uppercase()), Some(format));
    }
    assert_eq!(Format::from_media_type("text/plain; a=application/json"), None);
}

#[test]
fn other_media_types_are_chosen_by_the_same_order() {
    let choose = |accept: &str| {
        let request = http::Request::get("/").header("accept", accept).body(()).unwrap();
        kubecodec_negotiation::negotiate_media_type(&request, &["text/plain", "image/png"])
    };
    for (accept, chosen) in [
        ("", Some("text/plain")),
        ("*/*", Some("text/plain")),
        ("image/*", Some("image/png")),
        ("*/*, Image/PNG", Some("image/png")),
        ("text/plain;q=0.5, image/png", Some("image/png")),
        (r#"text/html;a="b,text/plain;""#, None),
    ] {
        assert_eq!(choose(accept), Ok(chosen), "{accept}");
    }
    assert_eq!(choose(&"a/b,".repeat(65)).unwrap_err().code(), 406);
}

#[test]
fn parameters_of_a_body_type_follow_go() {
    for value in [r#"application/yaml;a="""#, r#"application/yaml;a="\"""#, "application/yaml;\ta=b"] {
        assert_eq!(Format::from_content_type(Some(&HeaderValue::from_static(value))), Ok(Format::Yaml));
    }
}

//! Paths, filters and the allow-list.

use kubecodec_negotiation::{AllowedFilters, FieldPath, Filter, Offer, Representation, Shape};

use crate::{best, open_offer, path, refusal};

fn filter(parameters: &str) -> Option<Filter> {
    best(&format!("application/json;{parameters}")).map(|best| best.filter().clone())
}

#[test]
fn every_spelling_omits_managed_fields() {
    let spellings = [
        "omit=metadata.managedFields",
        "drop=metadata.managedFields",
        "managedFields=omit",
        r#"OMIT="metadata.%6danagedFields""#,
        "omit=status;omit=metadata.managedFields",
        "omit=metadata.managedFields.time+metadata.managedFields;drop=metadata.managedFields;managedFields=omit",
    ];
    for spelling in spellings {
        let choices = Offer::new().negotiate_accept(&format!("*/*;{spelling}"), Shape::Watch).unwrap();
        assert_eq!(choices.best().filter(), &Filter::without_managed_fields(), "{spelling}");
    }
    assert_eq!(filter("drop="), Some(Filter::new()));
    assert!(!Filter::without_managed_fields().is_free_form());
}

#[test]
fn version_v1_pins_managed_fields() {
    let pinned = best("application/json;managedFields=v1;omit=status").unwrap();
    assert!(pinned.pins_managed_fields() && !best("application/json").unwrap().pins_managed_fields());
    assert_eq!(best(&pinned.to_string()).as_ref(), Some(&pinned));
    assert!(!pinned.with_filter(Filter::without_managed_fields()).pins_managed_fields());
}

#[test]
fn filters_are_normalised() {
    let filter = filter("omit=b.c+a+b+metadata.managedFields+a+ab;keep=x.y+x.z+x.y.w;manager=m%20n").unwrap();
    assert!(filter.omits_managed_fields() && filter.is_free_form());
    assert_eq!(filter.omitted(), [path("a"), path("ab"), path("b")]);
    assert_eq!(filter.kept(), [path("x.y"), path("x.z")]);
    assert_eq!(filter.manager(), Some("m n"));
}

#[test]
fn a_bad_filter_skips_its_clause_and_the_refusal_says_why() {
    let cases = [
        ("omit=a..b", r#"path "a..b" has an empty field name"#),
        ("keep=a+", r#"path "" has an empty field name"#),
        ("omit=a.b/c", "must be written %2F"),
        ("omit=a%2", "two hexadecimal digits"),
        ("omit=%FF", "not UTF-8"),
        ("manager=%", "two hexadecimal digits"),
        ("omit=status+metadata", r#"path "metadata" cannot be omitted"#),
        ("managedFields=v2", "must be omit or v1"),
        ("managedFields=v1;drop=metadata.managedFields", "contradicts"),
        ("drop=metadata.managedFields+metadata.managedFields", "twice"),
    ];
    for (parameters, why) in cases {
        let message = refusal(&open_offer(), &format!("application/yaml;{parameters}"));
        assert!(message.contains(why), "{message}");
        assert_eq!(best(&format!("application/yaml;{parameters},application/json")), best(""));
    }
}

#[test]
fn identity_can_be_kept_but_not_omitted() {
    let identity =
        "apiVersion kind metadata metadata.name metadata.namespace metadata.uid metadata.resourceVersion";
    for spelling in identity.split(' ') {
        assert_eq!(Filter::new().omit(path(spelling)).unwrap_err().path(), spelling);
        assert_eq!(filter(&format!("drop={spelling}")), None);
        assert_eq!(filter(&format!("keep={spelling}")), Some(Filter::new().keep(path(spelling))));
    }
    assert!(filter("omit=spec.kind+spec.metadata.name+metadata.generation").is_some());
}

#[test]
fn the_alias_is_told_from_a_field_of_that_name() {
    let annotation = "metadata.annotations.kubectl%2Ekubernetes%2Eio%2Flast-applied-configuration";
    assert_eq!(path(annotation).to_string(), "lastApplied");
    let field = FieldPath::new(["lastApplied"]).unwrap();
    assert_ne!(field, FieldPath::last_applied());
    assert_eq!(path(&field.to_string()), field);
}

#[test]
fn a_path_needs_names() {
    assert!(FieldPath::new([""; 0]).is_err());
    assert!(FieldPath::new(["a", ""]).is_err());
    assert!("a+b".parse::<FieldPath>().is_err());
}

#[test]
fn the_allow_list_covers_listed_paths_and_those_below() {
    let allows = |allowed: &AllowedFilters, parameters: &str| {
        Offer::new()
            .with_filters(allowed.clone())
            .negotiate_accept(&format!("*/*;{parameters}"), Shape::List)
            .is_ok()
    };
    let listed = AllowedFilters::paths([path("spec.a"), path("status")]);
    for parameters in ["omit=status", "drop=spec.a.b+metadata.managedFields", "keep=status.phase"] {
        assert!(
            allows(&listed, parameters) && !allows(&AllowedFilters::default(), parameters),
            "{parameters}"
        );
    }
    for parameters in ["omit=spec", "omit=status+spec.ab", "keep=metadata.managedFields", "manager=m"] {
        assert!(!allows(&listed, parameters) && allows(&AllowedFilters::any(), parameters), "{parameters}");
    }
}

#[test]
fn a_refusal_escapes_and_shortens_the_clients_text() {
    let message = refusal(&Offer::new(), &format!("*/*;omit=a\x1b{}", "b".repeat(10_000)));
    assert!(message.len() < 600 && !message.contains('\x1b'), "{message}");
}

#[test]
fn a_representation_is_small() {
    assert!(size_of::<Representation>() <= 24);
}

//! The schema of each release, the merge rules and the catalogue.

use kubecodec_schema::{
    BuiltinResource, Field, FieldSpec, Layout, ListType, MapType, PatchStrategy, Release, Schema, ValueType,
};

fn release(name: &str) -> Release {
    name.parse().unwrap()
}

fn field<'a>(schema: &'a Schema, message: &str, name: &str) -> Option<&'a Field> {
    schema[schema.message(message)?].field_named(name)
}

#[test]
fn a_release_parses_from_its_name_or_a_full_version() {
    for text in ["1.36", "v1.36", "1.36.0", "v1.36.2-gke.100"] {
        assert_eq!(release(text).to_string(), "1.36");
    }
    for text in ["", "1", "1.3", "1.360", "1.36.", "2.36", "latest"] {
        assert!(text.parse::<Release>().unwrap_err().to_string().contains("1.33, 1.34, 1.35"), "{text}");
    }
}

#[test]
fn each_release_has_exactly_its_own_kinds_and_fields() {
    let all = Schema::builtin();
    for release in Release::all() {
        let schema = Schema::builder().release(release).build().unwrap();
        assert_eq!(schema.only_release(), Some(release));
        assert!(Schema::release(release).kinds().eq(all.kinds().filter(|&(.., id)| all[id].is_in(release))));
        for (own, default) in schema.messages().iter().zip(all.messages()) {
            assert_eq!(schema.message(own.name()).is_some(), own.is_in(release));
            if own.is_in(release) {
                let expected = default.fields().iter().filter(|field| field.is_in(release));
                assert!(own.fields().iter().map(Field::name).eq(expected.map(Field::name)), "{}", own.name());
            }
        }
    }
}

#[test]
fn the_default_schema_is_1_34_with_other_fields_only_when_present() {
    let (all, baseline) = (Schema::builtin(), release("1.34"));
    let exact = Schema::release(baseline);
    for (message, own) in all.messages().iter().zip(exact.messages()).filter(|(_, own)| own.is_in(baseline)) {
        assert_eq!(message.map_type(), own.map_type());
        for field in message.fields() {
            match own.field(field.number()) {
                Some(own) => assert_eq!(format!("{field:?}"), format!("{own:?}")),
                None => assert!(field.omits_empty() && !field.writes_zero() && !field.is_required()),
            }
        }
    }
    let newest = Schema::release(release("1.37"));
    let layout = |schema| field(schema, "storage.v1.CSINode", "status").unwrap().layout();
    assert_eq!([&all, &newest].map(layout), [Layout::Optional, Layout::Plain]);
}

#[test]
fn a_description_replaces_what_1_34_lacks() {
    let schema = Schema::builder()
        .fields(
            "core.v1.PodSpec",
            [FieldSpec::new(42, "workloadRef", "core.v1.WorkloadReference").optional()],
        )
        .message("core.v1.WorkloadReference", [FieldSpec::new(1, "name", "string")])
        .kind("scheduling.k8s.io/v1alpha1", "Workload", "Workload")
        .message("Workload", [FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta")])
        .build()
        .unwrap();
    let ValueType::Message(id) = field(&schema, "core.v1.PodSpec", "workloadRef").unwrap().value_type()
    else {
        panic!("not a message");
    };
    assert_eq!(schema[id].fields().len(), 1);
    let workloads =
        schema.kinds().filter(|kind| kind.0.ends_with("/v1alpha1") && kind.1.starts_with("Workload"));
    assert_eq!(workloads.map(|(.., id)| schema[id].name()).collect::<Vec<_>>(), ["Workload", "WorkloadList"]);
    assert!(Schema::builder().fields("core.v1.PodSpec", [FieldSpec::new(10, "a", "bool")]).build().is_err());
}

#[test]
fn built_in_fields_have_their_merge_rules() {
    let schema = Schema::builtin();
    let field = |message, name| field(&schema, message, name).unwrap();
    let volumes = field("core.v1.PodSpec", "volumes");
    assert_eq!(volumes.patch_strategies(), [PatchStrategy::Merge, PatchStrategy::RetainKeys]);
    assert_eq!((volumes.is_required(), field("core.v1.PodSpec", "containers").is_required()), (false, true));
    assert_eq!(field("meta.v1.ObjectMeta", "finalizers").list_type(), Some(ListType::Set));
    assert_eq!(field("core.v1.ServiceSpec", "selector").map_type(), Some(MapType::Atomic));
    assert_eq!(field("core.v1.ContainerPort", "protocol").default_json(), Some(r#""TCP""#));
    let selector = &schema[schema.message("meta.v1.LabelSelector").unwrap()];
    assert_eq!(selector.map_type(), Some(MapType::Atomic));
    assert_eq!(selector.go_package(), Some("k8s.io/apimachinery/pkg/apis/meta/v1"));
}

#[test]
fn described_fields_have_merge_rules_that_are_checked() {
    let build = |spec| {
        let part = FieldSpec::new(1, "id", "int32").default_json("7").required();
        Schema::builder().message("Part", [part]).atomic("Part").message("Toy", [spec]).build()
    };
    let parts = || FieldSpec::new(1, "parts", "Part");
    let merged = parts().repeated().patch_strategy(PatchStrategy::Merge).patch_merge_key("id");
    let schema = build(merged.list_map_keys(["id"])).unwrap();
    let (built, id) = (field(&schema, "Toy", "parts").unwrap(), field(&schema, "Part", "id").unwrap());
    assert!(built.has_patch_strategy(PatchStrategy::Merge) && built.list_map_keys().eq(["id"]));
    assert_eq!((built.list_type(), built.patch_merge_key()), (Some(ListType::Map), Some("id")));
    assert_eq!((id.default_json(), id.is_required()), (Some("7"), true));
    assert_eq!(schema[schema.message("Part").unwrap()].map_type(), Some(MapType::Atomic));

    for (spec, cause) in [
        (parts().list_type(ListType::Set), "has a list type or merge key, but is not repeated"),
        (
            parts().repeated().list_type(ListType::Map),
            "needs both the list type Map and list map keys, or neither",
        ),
        (parts().repeated().list_map_keys(["name"]), "has the key `name`, which its elements lack"),
        (parts().repeated().patch_merge_key("name"), "has the key `name`, which its elements lack"),
        (
            FieldSpec::new(1, "parts", "bool").map_type(MapType::Atomic),
            "has a map type, but is not an object",
        ),
    ] {
        assert_eq!(build(spec).unwrap_err().to_string(), format!("Toy: field `parts` {cause}"));
    }
}

#[test]
fn the_catalogue_follows_the_releases() {
    let served = |group, version, plural| {
        let resource = BuiltinResource::find(group, version, plural).unwrap();
        let state = |release| {
            u8::from(resource.is_served(release)) + u8::from(resource.is_served_by_default(release))
        };
        Release::all().take(5).map(state).collect::<Vec<_>>()
    };
    assert_eq!(served("resource.k8s.io", "v1", "resourceclaims"), [0, 2, 2, 2, 2]);
    assert_eq!(served("networking.k8s.io", "v1beta1", "ipaddresses"), [1, 1, 1, 1, 0]);
    assert_eq!(served("apps", "v1beta1", "deployments"), [0; 5]);
    assert_eq!(served("metrics.k8s.io", "v1beta1", "pods"), [0; 5]);

    let [status] = BuiltinResource::of_kind("storage.k8s.io", "v1", "CSINode").unwrap().subresources() else {
        panic!("not one subresource");
    };
    assert_eq!(["1.36", "1.37"].map(|name| status.is_in(release(name))), [false, true]);
}

//! Look-ups in the built-in table, and the builder.

use kubecodec_schema::{FieldSpec, Layout, Schema, SchemaBuilder, ValueType};

fn name_of(api_version: &str, kind: &str) -> Option<String> {
    let schema = Schema::builtin();
    schema.kind(api_version, kind).map(|id| schema[id].name().to_owned())
}

fn widgets() -> SchemaBuilder {
    Schema::builder()
        .kind("example.com/v1", "Widget", "Widget")
        .message("Widget", [FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta")])
}

fn fault(builder: SchemaBuilder) -> String {
    builder.build().unwrap_err().to_string()
}

#[test]
fn has_the_kinds_of_every_source() {
    for (api_version, kind, message) in [
        ("v1", "Pod", "core.v1.Pod"),
        ("v1", "List", "core.v1.List"),
        ("rbac.authorization.k8s.io/v1", "RoleList", "rbac.v1.RoleList"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "apiextensions.v1.CustomResourceDefinition"),
        ("apiregistration.k8s.io/v1", "APIService", "apiregistration.v1.APIService"),
        ("metrics.k8s.io/v1beta1", "PodMetrics", "metrics.v1beta1.PodMetrics"),
        ("audit.k8s.io/v1", "Event", "audit.v1.Event"),
        ("meta.k8s.io/v1", "PartialObjectMetadata", "meta.v1.PartialObjectMetadata"),
        ("meta.k8s.io/v1beta1", "PartialObjectMetadata", "meta.v1.PartialObjectMetadata"),
        ("meta.k8s.io/v1beta1", "PartialObjectMetadataList", "meta.v1beta1.PartialObjectMetadataList"),
    ] {
        assert_eq!(name_of(api_version, kind).as_deref(), Some(message));
    }
}

#[test]
fn shared_kinds_do_not_capture_custom_resources() {
    assert_eq!(name_of("v1", "Status").unwrap(), "meta.v1.Status");
    assert_eq!(name_of("apps/v1", "Status").unwrap(), "meta.v1.Status");
    assert_eq!(name_of("", "APIVersions").unwrap(), "meta.v1.APIVersions");
    assert_eq!(name_of("example.com/v1", "DeleteOptions").unwrap(), "meta.v1.DeleteOptions");
    for kind in ["Table", "Status", "Pod", "List", "APIGroup", "PartialObjectMetadata"] {
        assert_eq!(name_of("example.com/v1", kind), None);
    }
    assert_eq!(name_of("meta.k8s.io/v1", "Table"), None);
    assert_eq!(name_of("", "Pod"), None);
}

#[test]
fn tells_which_kinds_have_object_meta() {
    let schema = Schema::builtin();
    let has = |kind| schema[schema.kind("v1", kind).unwrap()].has_object_meta();
    assert_eq!(["Pod", "PodList", "Status", "DeleteOptions"].map(has), [true, false, false, false]);
}

#[test]
fn the_builtin_table_passes_the_checks_of_the_builder() {
    let schema = Schema::builder().build().unwrap();
    for (api_version, kind, id) in schema.kinds() {
        assert_eq!(Schema::builtin().kind(api_version, kind), Some(id));
        assert_eq!(schema.message(schema[id].name()), Some(id));
    }
}

#[test]
fn each_schema_has_its_own_id_and_derived_values() {
    let (first, second) = (widgets().build().unwrap(), widgets().build().unwrap());
    assert_eq!(Schema::default().id(), 0);
    assert!(first.id() != 0 && first.id() != second.id() && first.id() == first.clone().id());
    assert_eq!(
        (first.derived(|| 1_u8), first.derived(|| "a"), first.clone().derived(|| 2_u8)),
        (&1, &"a", &1)
    );
    assert_eq!(second.derived(|| 3_u8), &3);
}

#[test]
fn derives_the_list_kind() {
    let schema = widgets().kind("example.com/v2", "Widget", "Widget").build().unwrap();
    let widget = schema.kind("example.com/v1", "Widget").unwrap();
    let list = schema.kind("example.com/v1", "WidgetList").unwrap();
    let items = schema[list].field(2).unwrap();
    assert_eq!((items.value_type(), items.layout()), (ValueType::Message(widget), Layout::Repeated));
    assert_eq!(schema.kind("example.com/v2", "WidgetList"), Some(list));
}

#[test]
fn extends_a_builtin_message_in_one_schema_only() {
    let field = FieldSpec::new(900, "newer", "string").after("volumes");
    let schema = Schema::builder().fields("core.v1.PodSpec", [field]).build().unwrap();
    let spec = schema.message("core.v1.PodSpec").unwrap();
    assert_eq!(schema[spec].fields()[1].name(), "newer");
    assert!(Schema::builtin()[spec].field(900).is_none());
}

#[test]
fn faults_in_fields_are_named() {
    let new = |number, name, type_name| FieldSpec::new(number, name, type_name);
    for (field, cause) in [
        (new(1, "a", "bool"), "fields `metadata` and `a` both have number 1"),
        (new(0, "a", "bool"), "field `a` has number 0, outside 1 to 536870911"),
        (new(2, "metadata", "bool"), "the JSON name `metadata` is used twice"),
        (new(2, "kind", "string"), "the JSON name `kind` is used twice"),
        (new(2, "a", "core.v1.PodTemplateSpec").inline(), "the JSON name `metadata` is used twice"),
        (new(2, "", "bool"), "field 2 has no JSON name"),
        (new(2, "a", "Gadget"), "field `a` has the unknown type or message `Gadget`"),
        (new(2, "a", "Time").inline(), "field `a` is inline, but is not a JSON object"),
        (
            new(2, "a", "bool").map().repeated(),
            "field `a` can be only one of optional, repeated, map and inline",
        ),
        (new(2, "a", "bool").after("b"), "field `a` is placed after the unknown field `b`"),
        (
            new(2, "a", "Widget"),
            "the message always contains itself; make a field on the way optional or repeated",
        ),
    ] {
        assert_eq!(fault(widgets().fields("Widget", [field])), format!("Widget: {cause}"));
    }
}

#[test]
fn faults_in_messages_and_kinds_are_named() {
    assert_eq!(fault(widgets().fields("Gadget", [])), "Gadget: unknown message");
    assert_eq!(fault(widgets().kind("example.com/v1", "Gadget", "Gadget")), "Gadget: unknown message");
    assert_eq!(fault(widgets().kind("v1", "Pod", "Widget")), "v1 Pod: this kind already exists");
    assert_eq!(
        fault(widgets().message("Widget", [])),
        "Widget: a message or type of this name already exists"
    );
}

use serde_json::{Value, json};

use super::fixture::{Workshop, gadget};

const OLD_GEAR: &str = "gadgets.v1beta1.workshop.example.com/gear";

fn old_gadget(spec: Value) -> Value {
    json!({"apiVersion": "workshop.example.com/v1beta1", "kind": "Gadget", "metadata": {"name": "gear"}, "spec": spec})
}

#[tokio::test]
async fn two_versions_share_their_objects_rules_and_owners() {
    let workshop = Workshop::start().await;
    let apply = async |manager: &str, object: Value| {
        let arguments = ["apply", "--server-side", "--filename=-", "--field-manager", manager];
        workshop.kubectl().try_run_with_stdin(&arguments, &object.to_string()).await
    };
    apply("old", old_gadget(json!({"width": 3, "paint": "teal"}))).await.unwrap();
    assert_eq!(workshop.field("gadget/gear", ".spec").await, r#"{"color":"teal","size":3}"#);

    for (object, expected) in [
        (old_gadget(json!({"width": 3_000_000_000_u32})), "spec.width"),
        (old_gadget(json!({"width": -1})), "must not be negative"),
        (old_gadget(json!({"paint": ""})), "name a colour, or leave it out"),
    ] {
        let error = apply("old", object).await.unwrap_err();
        assert!(error.contains("is invalid") && error.contains(expected), "{error}");
    }
    let conflict = apply("new", gadget("gear", 4)).await.unwrap_err();
    assert!(conflict.contains(".spec.width"), "{conflict}");

    let mut sized = gadget("gear", 3);
    sized["spec"] = json!({"size": 3});
    apply("new", sized).await.unwrap();
    apply("old", old_gadget(json!({}))).await.unwrap();
    assert_eq!(workshop.field(OLD_GEAR, ".spec").await, r#"{"width":3}"#);
}

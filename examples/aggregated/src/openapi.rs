//! OpenAPI, which kubectl reads. The aggregator fetches it and serves it with its own.

use kubecodec::endpoint::OpenApi;
use serde_json::json;

use crate::gadget::{GADGETS, GROUP, VERSION};
use crate::patch;

/// The fields come from the schema. Only the words that `kubectl explain` prints are added here.
pub fn documents() -> OpenApi {
    let descriptions = json!({"definitions": {
        "com.example.workshop.v1.Gadget": {
            "description": "A Gadget is a thing made in the workshop.",
            "properties": {"spec": {"description": "What to make."}},
        },
        "com.example.workshop.v1.Gadget.GadgetSpec": {"properties": {
            "size": {"description": "The width in centimetres."},
            "color": {"description": "The color of the casing."},
        }},
    }});
    let builder = OpenApi::builder().info(GROUP, VERSION).patch_types(patch::ACCEPTED);
    builder.descriptions(descriptions.to_string()).expect("it has definitions").build([GADGETS.clone()])
}

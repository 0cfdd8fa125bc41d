//! The crate through its public API.

mod accept;
mod filters;
mod headers;
mod properties;
mod requests;

use kubecodec_negotiation::{AllowedFilters, FieldPath, Offer, Representation, Shape};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const TABLE: &str = "as=Table;g=meta.k8s.io;v=v1";
const METADATA: &str = "as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const METADATA_LIST: &str = "as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

fn open_offer() -> Offer {
    Offer::new().with_filters(AllowedFilters::any())
}

/// The best choice for one object, on a server that allows everything.
fn best(accept: &str) -> Option<Representation> {
    open_offer().negotiate_accept(accept, Shape::Object).ok().map(|choices| choices.best().clone())
}

/// The message of the 406 that `offer` gives.
fn refusal(offer: &Offer, accept: &str) -> String {
    let refusal = offer.negotiate_accept(accept, Shape::Object).unwrap_err();
    assert_eq!(refusal.code(), 406);
    refusal.to_string()
}

fn path(spelling: &str) -> FieldPath {
    spelling.parse().unwrap()
}

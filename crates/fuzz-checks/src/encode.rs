//! Encoding what was read.

use kubecodec::object::Document;
use kubecodec::{
    AllowedFilters, Cache, Codec, Encoder, Error, Format, Limits, Object, Offer, Representation, Shape,
};

use crate::tree;

/// With no cache, so that each call does its work, and a low limit, so that alias bombs end soon.
pub fn codec() -> Codec {
    let limits = Limits::new().with_object_size(256 << 10);
    Codec::new().with_cache(Cache::new(0)).with_limits(limits).with_write_guard(false)
}

pub fn open_offer() -> Offer {
    Offer::new().with_filters(AllowedFilters::any())
}

pub fn object(object: &Object, representation: Representation) -> Result<Vec<u8>, Error> {
    codec().encoder(representation).object(object).map(Vec::from)
}

pub fn plain(document: &Document, format: Format) -> Result<Vec<u8>, Error> {
    whole(&codec().encoder(Representation::new(format)), document)
}

pub fn whole(encoder: &Encoder, document: &Document) -> Result<Vec<u8>, Error> {
    Ok(encoder.document(document)?.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Reads a body that has the shape of `original`.
pub fn read_like(original: &Document, body: Vec<u8>, format: Format) -> Result<Document, Error> {
    match original {
        Document::List(_) => codec().read_list(body, format).map(Document::List),
        _ => codec().read_object(body, format).map(Document::Object),
    }
}

/// The JSON of the object and of the list that `body` reads as.
pub fn readings(body: &[u8], format: Format) -> [Option<Vec<u8>>; 2] {
    let object = codec().read_object(body.to_vec(), format).map(Document::Object);
    let list = codec().read_list(body.to_vec(), format).map(Document::List);
    [object, list].map(|document| plain(&document.ok()?, Format::Json).ok())
}

/// Any representation may be refused, but none may panic or be malformed JSON.
/// One is picked for each input, which keeps runs short.
pub fn check_a_representation(document: &Document, pick: usize) {
    const PARAMETERS: [&str; 7] = [
        "pretty=1",
        "omit=metadata.managedFields",
        "omit=spec.containers.image+metadata.labels.app",
        "keep=spec.containers.name+data",
        "as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
        "as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
        "as=Table;g=meta.k8s.io;v=v1",
    ];
    let format = Format::all().nth(pick % Format::all().len()).unwrap();
    let accept = format!("{};{}", format.media_type(), PARAMETERS[pick % PARAMETERS.len()]);
    let shape = if matches!(document, Document::List(_)) { Shape::List } else { Shape::Object };
    let Ok(choices) = open_offer().negotiate_accept(&accept, shape) else { return };
    let encoder = codec().with_write_guard(true).encoder(choices.best().clone());
    if let (Ok(json), Format::Json) = (whole(&encoder, document), format) {
        tree::assert_well_formed(&json);
    }
}

//! Every format and view holds the same objects as the plain JSON list.

use kubecodec::Format::{Cbor, Json, Protobuf, Yaml};
use kubecodec::negotiation::IncludeObject;
use kubecodec::negotiation::MetaVersion::{V1, V1beta1};
use kubecodec::{Format, Shape};

use crate::form::{Form, View};
use crate::probe::Probe;

const VIEWS: [(View, &[Format]); 7] = [
    (View::Full, &[Json, Yaml, Protobuf, Cbor]),
    (View::Metadata(V1), &[Json, Yaml, Protobuf, Cbor]),
    (View::Metadata(V1beta1), &[Protobuf]),
    (View::Table(V1, IncludeObject::Metadata), &[Json, Yaml]),
    (View::Table(V1, IncludeObject::Object), &[Json]),
    (View::Table(V1, IncludeObject::None), &[Json]),
    (View::Table(V1beta1, IncludeObject::Metadata), &[Json]),
];

pub async fn check(probe: &mut Probe<'_>) {
    for (view, formats) in VIEWS {
        let family = if view == View::Full { "encodings" } else { "views" };
        for shape in [Shape::Object, Shape::List, Shape::Watch] {
            for form in formats.iter().map(|&format| Form::new(shape, format).with_view(view)).filter(exists)
            {
                if probe.check(format!("{family}/{form}"), async |probe| probe.agree(form).await).await {
                    probe.offered.push(form);
                }
            }
        }
    }
}

/// YAML has no watch form, and an event whose row has no object cannot be matched with one.
fn exists(form: &Form) -> bool {
    form.shape != Shape::Watch
        || (form.format != Yaml && !matches!(form.view, View::Table(_, IncludeObject::None)))
}

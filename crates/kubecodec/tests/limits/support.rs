use std::fmt::Display;
use std::io::Write;

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::FutureExt;
use http::Request;
use http_body_util::Full;
use kubecodec::{
    AllowedFilters, Cache, Codec, Encoder, Error, Event, Format, Limits, List, Object, Offer, Representation,
    Shape, Status,
};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

pub fn codec(limits: Limits) -> Codec {
    Codec::new().with_cache(Cache::new(0)).with_limits(limits)
}

/// Writes the input that other codecs refuse.
pub fn lenient() -> Codec {
    codec(Limits::new().with_nesting(usize::MAX).with_object_size(usize::MAX))
}

pub fn encoder(codec: &Codec, format: Format, parameters: &str, shape: Shape) -> Option<Encoder> {
    let accept = format!("{};{parameters}", format.media_type());
    let choices = Offer::new().with_filters(AllowedFilters::any()).negotiate_accept(&accept, shape).ok()?;
    Some(codec.encoder(choices.best().clone()))
}

pub fn write_list(encoder: &Encoder, list: &List) -> Result<Vec<u8>, Error> {
    Ok(encoder.list(list)?.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Fails unless `work` holds at most `cap` bytes at once.
#[track_caller]
pub fn within<T>(cap: usize, work: impl FnOnce() -> T) -> T {
    let mut result = None;
    let peak = allocation_counter::measure(|| result = Some(work())).bytes_max;
    assert!(peak <= cap as u64, "{peak} bytes were held, and the cap is {cap}");
    result.unwrap()
}

#[track_caller]
pub fn assert_names<T>(result: Result<T, impl Display>, limit: &str, case: impl std::fmt::Debug) {
    let Err(error) = result else { panic!("{case:?} was accepted") };
    let message = error.to_string();
    assert!(message.contains(limit) && message.len() < 2 * KIB, "{case:?}: {message:.2000}");
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn receive(
    codec: &Codec,
    format: Format,
    headers: &[(&str, &str)],
    body: Bytes,
) -> Result<Object, Status> {
    let request = Request::post("/").header("content-type", format.media_type());
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    let (head, ()) = request.body(()).unwrap().into_parts();
    Ok(codec.receive(&head, Full::new(body)).now_or_never().unwrap()?.object()?.0)
}

/// Where in a body an object sits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Object,
    Item,
    Event,
    Request,
}

pub fn every_place() -> impl Iterator<Item = (Format, Place)> {
    let places = [Place::Object, Place::Item, Place::Event, Place::Request];
    let pairs = Format::all().flat_map(move |format| places.map(|place| (format, place)));
    pairs.filter(|&pair| pair != (Format::Yaml, Place::Event))
}

/// A kind that holds any JSON in every format.
pub fn revision(data: &str) -> String {
    format!(
        r#"{{"kind":"ControllerRevision","apiVersion":"apps/v1","metadata":{{"name":"a"}},"data":{data}}}"#
    )
}

/// A body that holds the object `json` at `place`.
pub fn body(json: &str, format: Format, place: Place) -> Bytes {
    let (codec, text) = (lenient(), json.to_owned());
    let object = codec.read_object(text, Format::Json).unwrap();
    let (version, kind) = (object.api_version().unwrap(), object.kind().unwrap());
    let list =
        format!(r#"{{"kind":"{kind}List","apiVersion":"{version}","metadata":{{}},"items":[{json}]}}"#);
    let encoder = codec.encoder(Representation::new(format));
    match (format, place) {
        // The flow style of YAML, since indenting a deep object takes 100 MB.
        (Format::Json | Format::Yaml, Place::Object | Place::Request) => json.to_owned().into(),
        (Format::Json | Format::Yaml, Place::Item) => list.into(),
        (_, Place::Object | Place::Request) => encoder.object(&object).unwrap(),
        (_, Place::Item) => {
            write_list(&encoder, &codec.read_list(list, Format::Json).unwrap()).unwrap().into()
        }
        (_, Place::Event) => {
            encoder.events().unwrap().encode(&Event::added(object)).unwrap().flatten().collect()
        }
    }
}

/// The JSON of the object at `place`. Protobuf is only checked in full as it is converted.
pub fn read(
    codec: &Codec,
    body: &Bytes,
    format: Format,
    place: Place,
) -> Result<Bytes, Box<dyn std::error::Error>> {
    let object = match place {
        Place::Object => codec.read_object(body.clone(), format)?,
        Place::Item => codec.read_list(body.clone(), format)?.items()[0].clone(),
        Place::Request => receive(codec, format, &[], body.clone())?,
        Place::Event => read_event(codec, body, format)?.ok_or("no event")?.object().clone(),
    };
    Ok(codec.encoder(Representation::new(Format::Json)).object(&object)?)
}

fn read_event(codec: &Codec, body: &[u8], format: Format) -> Result<Option<Event>, Error> {
    let mut reader = codec.event_reader(format)?;
    for chunk in body.chunks(16 * KIB) {
        reader.push(chunk.to_vec());
        if let Some(event) = reader.next_event()? {
            return Ok(Some(event));
        }
    }
    reader.finish().map(|()| None)
}

//! Ways to break a server on purpose.

use bytes::Bytes;
use futures_util::stream;
use http::{Method, Request, Response, StatusCode};
use http_body::Frame;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use kubecodec::{Body, Format, Status};
use serde_json::Value;

use crate::server::PASSWORD;

pub type AnyBody = UnsyncBoxBody<Bytes, kubecodec::Error>;

const OMITS: [&str; 3] =
    [";omit=metadata.managedFields", ";drop=metadata.managedFields", ";managedFields=omit"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    AltersSecretInYaml,
    BareYamlBoolean,
    ChangesOften,
    EchoesSecret,
    EchoesToken,
    EndlessBody,
    ErrorsAsText,
    ErrorsUnder200,
    EventsWithoutLength,
    EventsWithoutNewline,
    IgnoresAccept,
    IgnoresOmit,
    IgnoresOmitInProtobuf,
    IgnoresOmitInWatches,
    IgnoresOmitInWrites,
    IgnoresQuality,
    IgnoresTimeout,
    IgnoresViews,
    IndentsEvents,
    LeavesEmptyArray,
    NeverAnswersGets,
    OmitErasesTheStore,
    ProtobufWithoutMagic,
    RefusesDeletes,
    SurplusCell,
    ThrottlesOnce,
    TrimsLists,
    WritesBeforeNegotiating,
}

pub fn accept<B>(request: &Request<B>) -> String {
    request.headers().get("accept").map_or("*/*", |value| value.to_str().unwrap()).to_owned()
}

fn query_has<B>(request: &Request<B>, text: &str) -> bool {
    request.uri().query().is_some_and(|query| query.contains(text))
}

impl Fault {
    pub fn spoil_request(self, request: &mut Request<Bytes>) {
        let (asked, is_watch) = (accept(request), query_has(request, "watch=true"));
        let plain = OMITS.iter().fold(asked.clone(), |accept, modifier| accept.replace(modifier, ""));
        let accept = match self {
            Self::IgnoresAccept => "application/json".to_owned(),
            Self::IgnoresQuality => asked.replace(";q=0.5", ""),
            Self::IgnoresViews => asked.replace(";as=", ";a=").replace(";g=", ";b=").replace(";v=", ";c="),
            Self::IgnoresOmit => plain,
            Self::IgnoresOmitInProtobuf if asked.contains("protobuf") => plain,
            Self::IgnoresOmitInWatches if is_watch => plain,
            Self::IgnoresOmitInWrites if request.method() != Method::GET => plain,
            Self::TrimsLists
                if (is_watch || query_has(request, "limit")) && !asked.contains("managedFields") =>
            {
                asked.split(',').map(|clause| format!("{clause}{}", OMITS[0])).collect::<Vec<_>>().join(",")
            }
            _ => asked,
        };
        request.headers_mut().insert("accept", accept.parse().unwrap());

        // The checker waits for the end of a broken event, so shorter watches make for quicker tests.
        let timeout = if self == Self::IgnoresTimeout { "ignored=1" } else { "timeoutSeconds=1" };
        let uri = request.uri().to_string().replace("timeoutSeconds=10", "timeoutSeconds=1");
        *request.uri_mut() = uri.replace("timeoutSeconds=1", timeout).parse().unwrap();
    }

    pub async fn spoil_response(
        self,
        request: &Request<Bytes>,
        mut response: Response<Body>,
    ) -> Response<AnyBody> {
        let is_get = ["/first", "/gear"].iter().any(|name| request.uri().path().ends_with(name));
        let is_error = !response.status().is_success();
        match self {
            Self::NeverAnswersGets if is_get => std::future::pending().await,
            Self::EchoesToken if is_get => {
                response = Status::internal(format!("{:?}", request.headers())).into()
            }
            Self::EchoesSecret if is_get => response = Status::internal(PASSWORD).into(),
            Self::ErrorsUnder200 if is_error => *response.status_mut() = StatusCode::OK,
            Self::ErrorsAsText if is_error => {
                response.headers_mut().insert("content-type", "text/plain".parse().unwrap());
            }
            _ => {}
        }
        response.headers_mut().remove("content-length");
        if self == Self::EndlessBody && is_get {
            let spaces = stream::repeat_with(|| Ok(Frame::data(Bytes::from_static(&[b' '; 4096]))));
            return response.map(|_| StreamBody::new(spaces).boxed_unsync());
        }
        let format = Format::from_media_type(response.headers()["content-type"].to_str().unwrap());
        let request = request.clone();
        let spoil =
            move |frame: Frame<Bytes>| frame.map_data(|chunk| self.spoil_chunk(&request, format, chunk));
        response.map(|body| body.map_frame(spoil).boxed_unsync())
    }

    fn spoil_chunk(self, request: &Request<Bytes>, format: Option<Format>, chunk: Bytes) -> Bytes {
        let replace = |from, to| Bytes::from(str::from_utf8(&chunk).unwrap().replace(from, to));
        let is_watch = query_has(request, "watch=true");
        match (self, format) {
            (Self::BareYamlBoolean, Some(Format::Yaml)) => replace("\"off\"", "off"),
            (Self::AltersSecretInYaml, Some(Format::Yaml)) => replace("password: ", "password: AAAA"),
            (Self::ProtobufWithoutMagic, _) if chunk.starts_with(b"k8s\0") => chunk.slice(4..),
            (Self::SurplusCell, Some(Format::Json)) => replace("\"cells\":[", "\"cells\":[0,"),
            (Self::EventsWithoutNewline, Some(Format::Json)) if is_watch => replace("\n", ""),
            (Self::EventsWithoutLength, Some(Format::Protobuf)) if is_watch => chunk.slice(4..),
            (Self::IndentsEvents, Some(Format::Json)) if is_watch && query_has(request, "pretty") => {
                let events = serde_json::Deserializer::from_slice(&chunk).into_iter::<Value>();
                events.map(|event| format!("{:#}\n", event.unwrap())).collect::<String>().into()
            }
            (Self::LeavesEmptyArray, Some(Format::Json)) if accept(request).contains("omit") => {
                replace("\"metadata\":{\"name\"", "\"metadata\":{\"managedFields\":[],\"name\"")
            }
            _ => chunk,
        }
    }
}

//! Replays pages of pods. Like kube-apiserver 1.34, it ignores the modifier.

use std::convert::Infallible;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::stream;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Incoming;
use kubecodec::negotiation::MetaVersion;
use kubecodec::{Format, ListMeta, ListOptions, Representation, View};
use kubecodec_benches::pods::{Pods, resource};

use crate::connection::JSON;

/// What a kube-rs watcher asks for by default.
const PAGE: usize = 500;

pub struct Replay {
    full: Vec<Bytes>,
    metadata: Vec<Bytes>,
}

impl Replay {
    pub fn new(count: usize) -> Result<Self> {
        let pods = Pods::generate(count)?.objects()?;
        let pages = |representation| {
            let encoder = resource().encoder(representation);
            let page = |(items, next): (&[kubecodec::Object], usize)| {
                let meta = ListMeta::new("1");
                let meta = if next * PAGE < count { meta.with_continue(next.to_string()) } else { meta };
                let chunks = encoder.list(&resource().list(meta, items.iter().cloned()))?;
                Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat().into())
            };
            pods.chunks(PAGE).zip(1..).map(page).collect::<Result<Vec<Bytes>>>()
        };
        let json = Representation::new(Format::Json);
        Ok(Self {
            full: pages(json.clone())?,
            metadata: pages(json.with_view(View::Metadata(MetaVersion::V1)))?,
        })
    }

    pub fn respond(&self, request: &Request<Incoming>) -> Response<BoxBody<Bytes, Infallible>> {
        self.answer(request).unwrap_or_else(|error| {
            let mut response = Response::new(Full::from(error.to_string()).boxed());
            *response.status_mut() = StatusCode::BAD_REQUEST;
            response
        })
    }

    fn answer(&self, request: &Request<Incoming>) -> Result<Response<BoxBody<Bytes, Infallible>>> {
        let options = ListOptions::from_query(request.uri().query())?;
        let response = Response::builder().header(CONTENT_TYPE, JSON);
        if options.shape() == kubecodec::Shape::Watch {
            return Ok(response.body(StreamBody::new(stream::pending()).boxed())?);
        }
        let accept = request.headers().get(ACCEPT).map_or(Ok(""), |accept| accept.to_str())?;
        let pages = if accept.contains("as=PartialObjectMetadata") { &self.metadata } else { &self.full };
        let index: usize = options.continue_token().unwrap_or("0").parse()?;
        Ok(response.body(Full::new(pages.get(index).context("no such page")?.clone()).boxed())?)
    }
}
